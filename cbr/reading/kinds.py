"""The rules that say what an undeclared column is. The first that holds decides."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from bcl.errors import listing
from bcl.space.features import YES_NO
from cbr.reading.cells import Cells, own_order, spellings
from cbr.reading.dates import AMOUNT_NAME, are_dates, are_numbered_dates
from cbr.reading.numbers import is_padded, lengths
from cbr.reading.protected import marks_protected
from cbr.reading.scales import on_a_scale
from cbr.reading.schema import folded, words
from cbr.reading.words import CODE_NAME, LABEL_NAME, LENGTH_NAME, NO_VALUE, NON_ANSWER, POSTAL_NAME
from solvers.dominance.bitsets import Array

DETAILS = ("name", "citation", "note")
_REMARKS = ("notes", "remark", "remarks", "comment", "comments", "description")
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|identifier|ref\.?|reference|no\.|nr\.?)|.*#|index|unnamed.*|row.?names?"
    r"|(case|row|record|docket|file|serial|ref|reference|account)([\W_]?(no|nr|num|number))?)"
    r"|.*[a-z](ID|Id)"
)
_BLANK_CODE = re.compile(r"(7+|8+|9+)[6-9]|-(1|[7-9]|7{2,}|8{2,}|9+[6-9])")


def _named(cells: Cells, endings: str, whole: str = "$^") -> bool:
    """Tell whether the name ends in such a word, unless it is like "income by zip"."""
    form = rf"((?!.*\b(of|by|per|in|to|from)\b).* )?({endings})|({whole})"
    return bool(re.fullmatch(rf"({form})( (no|nr|num|number|\d+))?", words(cells.name)))


def _whole(cells: Cells) -> Array:
    """Return the column's numbers if all are whole, and otherwise none."""
    values = cells.amounts
    if values is None or (
        values.dtype.kind == "f" and ((values[:64] % 1).any() or (values % 1).any())
    ):
        return np.zeros(0)
    return values


def _is_factor(cells: Cells) -> bool:
    marked = cells.given.str.to_lowercase().is_in([*YES_NO, *NO_VALUE])
    return cells.plain is None and marked.all() and folded(cells.name) != "id"


def _are_dates(cells: Cells) -> bool:
    return are_dates(cells.given.filter(~cells.given.str.to_lowercase().is_in(NO_VALUE)))


def _are_times(cells: Cells) -> bool:
    clock = cells.given.str.contains(r"(?i)^([01]?\d|2[0-3])(:[0-5]\d){1,2}(\.\d+)?( ?[ap]m)?$")
    return cells.plain is None and clock.all() and not re.search(LENGTH_NAME, words(cells.name))


def _describes(cells: Cells) -> bool:
    names = (*DETAILS, *_REMARKS) if cells.amounts is None else DETAILS
    return cells.plain is None and folded(cells.name) in names


def _is_postal(cells: Cells) -> bool:
    if not _named(cells, POSTAL_NAME):
        return False
    return bool(cells.given.str.contains(r"\d").any() or _whole(cells).max(initial=0) >= 100)


def _are_distinct(values: Array, count: int) -> bool:
    # The start of a long column usually shows a repeat without sorting all of it.
    return all(len(np.unique(values[:n])) == n for n in (min(count, 2000), count))


def _is_identifier(cells: Cells) -> bool:
    """Tell by its name, or from its being a run of distinct whole numbers with few gaps."""
    named, count = bool(ID_NAME.fullmatch(cells.name)), cells.count
    if not len(values := _whole(cells)) or not (named or _are_distinct(values, count)):
        return named and cells.amounts is None
    low, high = float(values.min()), float(values.max())
    run = count >= 10 and high - low < 1.5 * count and not 1 < low < 1000
    return (low < 0 or high > 1 or count <= 2) if named else run


def _is_code(cells: Cells) -> bool:
    named = _named(cells, f"{POSTAL_NAME}|{CODE_NAME}", LABEL_NAME)
    return named and len(values := np.unique(_whole(cells))) > 2 and values[0] >= 0


def _is_padded(cells: Cells) -> bool:
    return (
        cells.amounts is not None and is_padded(cells.given) and not AMOUNT_NAME.search(cells.name)
    )


def _a_set(cells: Cells) -> str | None:
    """Return a cell that lists several values, if those recur in other company or order."""
    if cells.amounts is not None or not cells.given.str.contains(r"\D *[|;,/+] *\D|[|;]").any():
        return None
    texts = cells.given.head(5000).to_list()
    for mark in "" if marks_protected(cells.name) or cells.order else "|;,/+":
        lists = [[p.strip(" '\"[]{}").casefold() for p in text.split(mark)] for text in texts]
        first, later = {own[0] for own in lists}, {p for own in lists for p in own[1:]}
        parts = len(first | later)
        shared = (
            parts < sum(map(len, lists)) if mark in "|;" else 2 * len(first & later) >= len(later)
        )
        if later and shared and parts <= 2 * len(texts):
            return repr(next(text for text in texts if mark in text))
    return None


def _is_scattered(cells: Cells) -> bool:
    distinct, count = len(cells.given), cells.count
    if not (distinct == count >= 6 or (count >= 20 and 2 * distinct > count)):
        return False
    return (
        cells.amounts is None
        and not cells.order
        and 2 * lengths(cells.given)[0].count() <= distinct
    )


def _off_the_scale(cells: Cells) -> str | None:
    """Return the texts that keep the others from being bands or a known scale."""
    if cells.amounts is not None or cells.order or not (texts := spellings(cells.given)):
        return None
    lower = cells.given.str.to_lowercase()
    answers = cells.given.filter(~(lower.str.contains(f"^({NON_ANSWER})$") | lower.is_in(NO_VALUE)))
    scale = own_order(answers) or on_a_scale(spellings(answers))
    others = [text for text in texts if text.casefold() not in map(str.casefold, scale)]
    if len(scale) > max(2, len(others)) or len(scale) == len(spellings(answers)) > 1:
        return listing(map(repr, others))
    return None


class Rule(NamedTuple):
    """Where `holds` finds something, the column is of this `kind`, and the user is told `text`."""

    holds: Callable[[Cells], object]
    kind: Literal["left out", "category", "feature", "refused"]
    text: str = ""


_OR = "declare it under `categories` in a schema; or leave it out with --ignore {name}."
IDENTIFIER = Rule(_is_identifier, "left out", "looks like an identifier")
CODE = Rule(
    _is_code,
    "category",
    "seems to hold codes, so it is a category. If it is a quantity, declare it under `dimensions`.",
)
_RULES = (
    Rule(lambda c: c.dtype.is_temporal(), "left out", "holds dates"),
    Rule(lambda c: c.plain is None and c.count and not len(c.given), "left out", "is empty"),
    Rule(_is_factor, "feature"),
    Rule(_are_dates, "left out", "holds dates"),
    Rule(_are_times, "left out", "holds times of day (if not, declare it under `dimensions`)"),
    Rule(_describes, "left out", "describes the case"),
    Rule(
        lambda c: c.amounts is not None and are_numbered_dates(c.name, c.amounts),
        "left out",
        "seems to hold dates as numbers (if not, declare it under `dimensions`)",
    ),
    Rule(_is_postal, "left out", "holds postal codes (to use them, declare it under `categories`)"),
    IDENTIFIER,
    CODE,
    Rule(
        _is_padded,
        "refused",
        "has zeros in front, so it may hold codes. If it holds quantities, declare it under"
        " `dimensions`; if codes, " + _OR,
    ),
    Rule(
        _a_set,
        "refused",
        "has several values in one cell, as in {found}. To read each as a factor, separate them by"
        " ; or | and call the column `facts`, or name it by `facts_column`. Otherwise " + _OR,
    ),
    IDENTIFIER._replace(holds=_is_scattered),
    Rule(
        _off_the_scale,
        "refused",
        "holds a scale, on which {found} has no place. If that means no answer, name it with"
        " --blank-values. Otherwise list the column's values in order under `dimensions`; " + _OR,
    ),
    Rule(
        lambda c: c.count >= 30 and _are_distinct(_whole(c), c.count),
        "feature",
        "differs in every case. If it is an identifier, add --ignore {name}.",
    ),
)


def rule_for(cells: Cells) -> tuple[Rule | None, object]:
    """Return the first rule that holds of a column, if any does, and what that rule found."""
    return next(((rule, found) for rule in _RULES if (found := rule.holds(cells))), (None, None))


def likely_codes(values: Array) -> list[int]:
    """Return those of some sorted distinct numbers that, like 9999 or -1, lie far from the rest."""
    ends = {*values[:4].tolist(), *values[-4:].tolist()}
    codes = sorted(int(v) for v in ends if v % 1 == 0 and _BLANK_CODE.fullmatch(str(int(v))))
    rest = values[~np.isin(values, [code for code in codes if code < 0])] if codes else values[:0]
    high = []
    while len(rest) > 2 and rest[-1] in codes and rest[-1] > 0:
        high.append(int(rest[-1]))
        rest = rest[:-1]
    low = [code for code in codes if code < 0] if len(rest) > 2 and rest[0] >= 0 else []
    return low + sorted(code for code in high if code > 2.5 * rest[-1])
