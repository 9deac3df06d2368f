"""Which two outcomes a casebase has, and which of them is the logic's 1."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations
from operator import itemgetter

from bcl.errors import InputError, listing, suggestion
from bcl.space.vocabulary import YES_NO
from cbr.reading.contents import UNDECIDED
from cbr.reading.schema import Schema

_ORDERED = [("0", "1"), ("-", "+"), ("no", "yes"), ("n", "y"), ("false", "true"), ("f", "t")]
_ORDERED += [("defendant", "plaintiff"), ("d", "p"), ("−", "+"), ("-1", "1")]


def _key(label: str) -> str | bool:
    """Spellings of one outcome share a key."""
    folded = re.sub(r"^(-?\d+)\.0+$", r"\1", label.casefold())
    return YES_NO.get(folded, folded)


def _pair(labels: list[str]) -> tuple[tuple[str, ...], bool]:
    """Two outcomes from at most two labels, and whether they have an order of their own."""
    spelt = {_key(label): label for label in labels}
    exact = [pair for pair in _ORDERED if {label.casefold() for label in labels} <= set(pair)]
    for pair in [*exact, *_ORDERED]:
        if spelt.keys() <= set(map(_key, pair)):
            return tuple(spelt.get(_key(word), word) for word in pair), True
    if len(labels) == 1:
        return (f"not {labels[0]}", labels[0]), False
    return tuple(sorted(labels, key=str.casefold)), False


def _bare(label: str) -> str:
    """Without the spacing and punctuation that one file's spelling may add to another's."""
    return re.sub(r"""[\s_]+|(?<=\w)-(?=\w)|^['"*]+|[.,;:!'"*]+$""", "", label.casefold())


def merged_labels(schema: Schema, labels: Sequence[str]) -> list[str]:
    """A note on which labels `positive` made into each of the two outcomes."""
    if not schema.positive or schema.reference is not None:
        return []
    positive = set(map(_key, schema.positive))
    ones, zeros = ([repr(x) for x in labels if (_key(x) in positive) == y] for y in (True, False))
    return [f"One outcome is {listing(ones, 20)}. The other is {listing(zeros, 20) or 'unused'}."]


def resolve(
    schema: Schema, labels: Sequence[str], place: Callable[[int], str]
) -> tuple[tuple[str, ...], bool, list[int]]:
    """(the outcomes, whether their order is known, each label's outcome).

    `labels` are those that the cases use, commonest first; `place` finds one's first use.
    """
    if schema.positive:
        known = {_key(label) for label in labels}
        for label in schema.positive if schema.reference is None else ():
            if _key(label) not in known:
                raise InputError(f"no case has the outcome {label!r}. {suggestion(label, labels)}")
        positive, name = set(map(_key, schema.positive)), " or ".join(schema.positive)
        alike = {_bare(label): label for label in schema.positive}
        for at, label in enumerate(labels):
            if _key(label) not in positive and (twin := alike.get(_bare(label))):
                raise InputError(
                    f"{place(at)}: the outcome {label!r} is nearly {twin!r}, but would count as the"
                    " other one. Correct it, or name both after --positive."
                )
        codes = [int(_key(label) in positive) if label else UNDECIDED for label in labels]
        return schema.outcomes or (f"not {name}", name), True, codes
    outcomes, ordered = schema.outcomes, True
    if not outcomes:
        used = [*filter(None, labels), *schema.favours.values(), *filter(None, [schema.default])]
        spellings: dict[str | bool, str] = {}
        for label in used:
            spellings.setdefault(_key(label), label)
        pairs = (_pair(list(two)) for two in combinations(list(spellings.values())[:8], 2))
        outcomes, ordered = next(filter(itemgetter(1), pairs), _pair(list(spellings.values())[:2]))
    index = {_key(label): x for x, label in enumerate(outcomes)} | {"": UNDECIDED}
    if len(index) < 3:
        raise InputError(f"the outcomes {outcomes[0]!r} and {outcomes[1]!r} mean the same.")
    if schema.reference is not None:
        index.setdefault("?", UNDECIDED)
    for at, label in enumerate(labels):
        if _key(label) not in index:
            raise InputError(
                f"{place(at)}: {label!r} is a third outcome, beside {outcomes[0]!r} and"
                f" {outcomes[1]!r}. Correct it, or split the outcomes"
                f" ({listing(filter(None, labels))}) in two with --positive OUTCOME[,OUTCOME]."
            )
    return outcomes, ordered, [index[_key(label)] for label in labels]


def outcome_named(label: str, outcomes: Sequence[str]) -> int:
    keys = list(map(_key, outcomes))
    if _key(label) not in keys:
        raise InputError(f"{label!r} is not an outcome. {suggestion(label, outcomes)}")
    return keys.index(_key(label))
