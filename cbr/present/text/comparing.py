"""Situations side by side."""

from collections.abc import Sequence

from bcl.space.differences import differing
from bcl.space.vocabulary import Situation
from cbr.present.text.blocks import Block
from cbr.present.text.details import several
from cbr.present.text.words import columns, facts, named
from cbr.rounding import apart


def cells(situations: Sequence[Situation], index: int) -> list[str]:
    """Return the value of the feature at `index` in each of the `situations`, as text. Different
    numbers are never rounded to the same text."""
    values = [situation.value(index) for situation in situations]
    numbers = iter(apart([value for value in values if not isinstance(value, str | bool)]))
    return [
        ("absent", "present")[v]
        if isinstance(v, bool)
        else v
        if isinstance(v, str)
        else next(numbers)
        for v in values
    ]


def shared_facts(situations: Sequence[Situation]) -> list[Block]:
    """Return, as lists, the facts that all the `situations` share."""
    alike = {*range(len(situations[0].vocabulary))} - {*differing(situations)}
    return facts(situations[0], sorted(alike))


def side_by_side(situations: Sequence[Situation], names: Sequence[str]) -> list[Block]:
    """Return a table of the facts in which the `situations` with these `names` differ."""
    vocabulary = situations[0].vocabulary
    rows = [(named(vocabulary[i]), *cells(situations, i)) for i in differing(situations)]
    return columns(rows, ("fact", *names))


def briefly(situations: Sequence[Situation], described: bool = True) -> list[str]:
    """Return one line for each of the `situations`, with its factors and then its values. Features
    go by their descriptions if `described` is set, and otherwise by their names."""
    lines: list[list[str]] = [[] for _ in situations]
    features = list(situations[0].vocabulary if situations else ())
    for index, feature in sorted(enumerate(features), key=lambda entry: entry[1].kind != "factor"):
        name = named(feature) if described else feature.name
        for line, cell in zip(lines, cells(situations, index)):
            if feature.kind != "factor" or cell == "?":
                line.append(f"{name} {cell}")
            elif cell == "present":
                line.append(name)
    long = described and any(feature.description for feature in features)
    return [several(line, "; " if long else ", ") or "no factor" for line in lines]
