"""Which outcomes a casebase has, and in which order."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations
from operator import ge, gt, itemgetter, le, lt

import numpy as np

from bcl.errors import InputError, listing, suggestion
from bcl.options import either, option
from bcl.space.features import YES_NO
from bcl.space.numbers import EXACT
from cbr.reading.contents import UNDECIDED
from cbr.reading.known_words import OUTCOME_PAIRS
from cbr.reading.schema import Schema

_RELATIONS = {">=": ge, "≥": ge, ">": gt, "<=": le, "≤": le, "<": lt}
_CUT_OFF = re.compile(r"(>=|<=|[≥≤<>])\s*(.+)")


def _key(label: str) -> str | bool:
    """Return the key that all spellings of one outcome share."""
    folded = re.sub(r"^(-?\d+)\.0+$", r"\1", label.casefold())
    return YES_NO.get(folded, folded)


def _pair(labels: list[str]) -> tuple[tuple[str, ...], bool]:
    """Return two outcomes from at most two `labels`, and whether they have a known order."""
    spelt = {_key(label): label for label in labels}
    exact = [pair for pair in OUTCOME_PAIRS if {label.casefold() for label in labels} <= set(pair)]
    for pair in [*exact, *OUTCOME_PAIRS]:
        if spelt.keys() <= set(map(_key, pair)):
            return tuple(spelt.get(_key(word), word) for word in pair), True
    if len(labels) == 1:
        return (f"not {labels[0]}", labels[0]), False
    return tuple(sorted(labels, key=str.casefold)), False


def _bare(label: str) -> str:
    """Return a `label` without the spacing and punctuation in which spellings may differ."""
    return re.sub(r"""[\s_]+|(?<=\w)-(?=\w)|^['"*]+|[.,;:!'"*]+$""", "", label.casefold())


def _numbers(labels: Sequence[str]) -> list[float] | None:
    """Return the `labels` as numbers, if they all are. A blank is NaN."""
    try:
        found = np.array([label or "nan" for label in labels], float)
    except ValueError:
        return None
    if (huge := np.isfinite(found) & (abs(found) >= EXACT)).any():
        raise InputError(f"the outcome {labels[huge.argmax()]} cannot be compared exactly.")
    return found.tolist() if np.isfinite(found).sum() == sum(map(bool, labels)) else None


def _positive(schema: Schema, labels: Sequence[str], place: Callable[[int], str]) -> list[bool]:
    """Flag the `labels` that count as 1: those named, or those beyond a cut-off like >=0.7."""
    named, known = schema.positive, {_key(label) for label in labels}
    cut = _CUT_OFF.fullmatch(named[0]) if len(named) == 1 and _key(named[0]) not in known else None
    if cut and schema.reference is None and len(schema.outcomes) > 2 and not _numbers([cut[2]]):
        grades = [outcome_named(label, schema.outcomes) for label in (cut[2], *labels)]
        return [_RELATIONS[cut[1]](grade, grades[0]) for grade in grades[1:]]
    if cut and (values := _numbers([cut[2], *labels])):
        return [_RELATIONS[cut[1]](value, values[0]) for value in values[1:]]
    if cut and schema.reference is None:
        needs = f"needs outcomes that are numbers, or {option('outcomes')} with their order"
        raise InputError(f"the cut-off {named[0]} {needs}.")
    for label in named if schema.reference is None else ():
        if _key(label) not in known:
            raise InputError(f"no case has the outcome {label!r}. {suggestion(label, labels)}")
    positive, alike = set(map(_key, named)), {_bare(label): label for label in named}
    for at, label in enumerate(labels):
        if _key(label) not in positive and (twin := alike.get(_bare(label))):
            raise InputError(
                f"{place(at)}: the outcome {label!r} is nearly {twin!r}, but would count as the"
                f" other one. Correct it, or name both"
                f" {either('in `positive`', 'after --positive')}."
            )
        if cut and label and _key(label) not in positive | set(map(_key, schema.outcomes)):
            raise InputError(f"{place(at)}: {label!r} cannot be compared with {named[0]}.")
    return [_key(label) in positive for label in labels]


def outcome_notes(
    schema: Schema, labels: Sequence[str], outcomes: Sequence[str], codes: Sequence[int]
) -> list[str]:
    """Return a note on labels that `positive` merged, or on grades that nobody declared."""
    if schema.reference is not None or not (schema.positive or len(outcomes) > 2):
        return []
    if schema.positive:
        ones, zeros = ([repr(x) for x, c in zip(labels, codes) if c == y] for y in (1, 0))
        other = listing(zeros, 20) or "unused"
        return [f"One outcome is {listing(ones, 20) or 'unused'}. The other is {other}."]
    graded = f"The outcomes are numbers from {outcomes[0]} to {outcomes[-1]}, compared by size."
    split = f"add {option('positive')} with a cut-off such as '>={outcomes[len(outcomes) // 2]}'"
    return [] if schema.outcomes else [f"{graded} To split them in two, {split}."]


def _grades(schema: Schema, labels: Sequence[str]) -> tuple[tuple[str, ...], list[int]] | None:
    """Return the grades and each label's, if the outcomes are three or more numbers."""
    if len(schema.outcomes) == 2 or not (values := _numbers([*schema.outcomes, *labels])):
        return None
    declared, values = values[: len(schema.outcomes)], values[len(schema.outcomes) :]
    scale = sorted({*declared, *(value for value in values if value == value)})
    extended = schema.reference is not None and declared == sorted(declared)
    if len(scale) < 3 or (declared and not extended and declared != scale):
        return None
    names = dict(zip(declared, schema.outcomes))
    index = {value: grade for grade, value in enumerate(scale)}
    outcomes = tuple(names.get(v) or str(int(v) if v % 1 == 0 else v) for v in scale)
    return outcomes, [index.get(value, UNDECIDED) for value in values]


def resolve(
    schema: Schema, labels: Sequence[str], place: Callable[[int], str]
) -> tuple[tuple[str, ...], bool, list[int]]:
    """Return the outcomes, whether their order is known, and each label's outcome.

    `labels` are those that the cases use, commonest first; `place` finds one's first use.
    """
    if schema.positive:
        name, flags = " or ".join(schema.positive), _positive(schema, labels, place)
        codes = [int(flag) if label else UNDECIDED for label, flag in zip(labels, flags)]
        return schema.outcomes if len(schema.outcomes) == 2 else (f"not {name}", name), True, codes
    if graded := _grades(schema, labels):
        return graded[0], True, graded[1]
    words = [at for at, label in enumerate(labels) if not _numbers([label])]
    if words and len(labels) > 3 * len(words) and not schema.outcomes:
        raise InputError(
            f"{place(words[0])}: the outcome {labels[words[0]]!r} is not a number like the others."
            f" Correct it, or list every grade with {option('outcomes')}."
        )
    outcomes, ordered = schema.outcomes, True
    if not outcomes:
        used = [*filter(None, labels), *schema.favours.values(), *filter(None, [schema.default])]
        spellings: dict[str | bool, str] = {}
        for label in used:
            spellings.setdefault(_key(label), label)
        pairs = (_pair(list(two)) for two in combinations(list(spellings.values())[:8], 2))
        outcomes, ordered = next(filter(itemgetter(1), pairs), _pair(list(spellings.values())[:2]))
    index = {_key(label): x for x, label in enumerate(outcomes)} | {"": UNDECIDED}
    if len(index) <= len(outcomes):
        twin = next(label for x, label in enumerate(outcomes) if index[_key(label)] != x)
        other = outcomes[index[_key(twin)]]
        raise InputError(f"the outcomes {twin!r} and {other!r} mean the same. Keep one.")
    if schema.reference is not None:
        index.setdefault("?", UNDECIDED)
    for at, label in enumerate(labels):
        if _key(label) not in index and len(outcomes) > 2:
            hint = suggestion(label, outcomes)
            raise InputError(f"{place(at)}: {label!r} is not one of the outcomes. {hint}")
        if _key(label) not in index:
            raise InputError(
                f"{place(at)}: {label!r} is a third outcome, beside {outcomes[0]!r} and"
                f" {outcomes[1]!r}. Correct it; or list the outcomes"
                f" ({listing(filter(None, labels))}) as grades, lowest first, with"
                f" {either('`outcomes`', '--outcomes A,B,C')}; or split them in two with"
                f" {either('`positive`', '--positive OUTCOME[,OUTCOME]')}."
            )
    return outcomes, ordered, [index[_key(label)] for label in labels]


def outcome_named(label: str, outcomes: Sequence[str]) -> int:
    """Return the number of the outcome with this `label`, or refuse it with a suggestion."""
    keys = list(map(_key, outcomes))
    if _key(label) not in keys:
        raise InputError(f"{label!r} is not an outcome. {suggestion(label, outcomes)}")
    return keys.index(_key(label))
