"""The rules that say what an undeclared column is. The first that holds decides."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from bcl.errors import listing
from bcl.options import option
from bcl.space.features import YES_NO
from cbr.reading import known_words as known
from cbr.reading.assemble import Column
from cbr.reading.bands import FEW, on_a_scale, own_order
from cbr.reading.cells import Cells, among
from cbr.reading.dates import are_dates, are_numbered_dates
from cbr.reading.numbers import is_padded, lengths
from cbr.reading.protected import marks_protected
from cbr.reading.schema import folded, words
from solvers.dominance.bitsets import Array

_BLANK_CODE = re.compile(r"(7+|8+|9+)[6-9]|-(1|[7-9]|7{2,}|8{2,}|9+[6-9])")
_YES_NO = [*YES_NO, *known.NO_VALUE]
_WITH_UNIT = r"^[-\p{Sc}]*\d[\d.,]* ?(\p{L}*)$"
_TIME = r"(?i)^([01]?\d|2[0-3])(:[0-5]\d){1,2}(\.\d+)?( ?[ap]m)?$"


def _named(cells: Cells, endings: str, whole: str = "$^") -> bool:
    """Tell whether the column's name ends in one of the `endings`, or is one of the `whole` names.
    An ending after a preposition, as in "income by zip", does not count."""
    form = rf"((?!.*\b(of|by|per|in|to|from)\b).* )?({endings})|({whole})"
    return bool(re.fullmatch(rf"({form})( (no|nr|nbr|num|number|\d+))?", words(cells.name)))


def _whole(cells: Cells) -> Array:
    """Return the column's distinct numbers if all are whole, and otherwise none."""
    values = np.zeros(0) if cells.amounts is None else cells.amounts
    return values if all((v == v.round()).all() for v in (values[:64], values)) else values[:0]


def _is_identifier(cells: Cells) -> bool:
    """Tell whether a column identifies the cases: it has such a name, or it is a run of distinct
    whole numbers with few gaps."""
    group = marks_protected(cells.name) and len(_whole(cells)) <= 12  # as gender_id is
    named, count = bool(known.ID_NAME.fullmatch(cells.name)) and not group, cells.count
    if len(values := _whole(cells)) < (1 if named else max(1, count)):
        return named and cells.amounts is None
    low, high = float(values.min()), float(values.max())
    run = count >= 10 and high - low < 1.5 * count and not 1 < low < 1000
    return (low < 0 or high > 1 or count <= 2) if named else run


def _holds_years(cells: Cells) -> bool:
    """Tell whether a column holds calendar years, by its name and its values."""
    years = _whole(cells) if _named(cells, "year|yr") else np.zeros(0)
    return len(years) > 1 and years.min() >= 1700 and years.max() <= 2100


def _is_postal(cells: Cells) -> bool:
    named = _named(cells, known.POSTAL_NAME)
    return named and (cells.given.str.contains(r"\d").any() or _whole(cells).max(initial=0) > 99)


def _is_code(cells: Cells) -> bool:
    """Tell whether a column's numbers are labels with no order, as those of districts are."""
    named = _named(cells, f"{known.POSTAL_NAME}|{known.CODE_NAME}", known.LABEL_NAME)
    values = cells.amounts if named and _named(cells, known.DOTTED_NAME) else _whole(cells)
    ranked = re.search(known.RANK_NAME, words(cells.name))
    return named and not ranked and values is not None and len(values) > 2 and values.min() >= 0


def _cell_with_list(cells: Cells) -> str | None:
    """Return a cell that lists several values, or None. A cell counts as a list only if its values
    recur in other cells, in another order or beside other values."""
    listed = cells.given.str.contains(r"\D[,/+& ]\D|[|;]").any() and not cells.order
    texts = cells.given.head(FEW).to_list() if listed and not marks_protected(cells.name) else []
    for mark in (mark for mark in "|;,/+& " if any(mark in text for text in texts)):
        lists = {tuple(p.strip(" '\"[]{}").casefold() for p in text.split(mark)) for text in texts}
        first, later = {own[0] for own in lists}, {p for own in lists for p in own[1:]}
        shared = 2 * len(first & later) >= len(later) and mark != " "
        shared |= mark in "|;" and len(first | later) < sum(map(len, lists))
        reordered = len({tuple(sorted(own)) for own in lists}) < len(lists)
        if (shared or reordered) and len(first | later) <= min(2 * len(texts), 200):
            return repr(next(text for text in texts if mark in text))
    return None


def _is_scattered(cells: Cells) -> bool:
    """Tell whether a column is text that seldom repeats and has no order, as names do."""
    distinct, count = len(cells.given), cells.count
    seldom = (distinct == count >= 6 or 20 <= count < 2 * distinct) and cells.amounts is None
    return seldom and not cells.order and 2 * lengths(cells.given)[0].count() <= distinct


def _off_the_scale(cells: Cells) -> str | None:
    """Return a list of the texts that have no place on a scale, if the column's other texts are
    bands or lie on a known scale. Otherwise return None."""
    if cells.order or len(given := cells.given) > 30:
        return None
    none = given.str.contains(f"(?i)^({known.NON_ANSWER})$") | among(given, known.NO_VALUE)
    answers = given.filter(~none)
    scale = own_order(answers) or (on_a_scale(answers) if cells.amounts is None else [])
    others = given.filter(~among(given, scale))
    enough = 2 if among(answers, scale).all() else max(3, len(others) + 1)
    return listing(map(repr, others)) if len(scale) >= enough else None


def _only_like_quantities(cells: Cells) -> bool:
    """Tell whether most of a column's texts start with a digit, yet cannot be read as amounts."""
    given, read = cells.given, 0 if cells.amounts is None else len(cells.amounts)
    digits = given.str.contains(r"^\W*\d").sum() >= 0.6 * len(given) > 0 and read < len(given)
    return digits and not (cells.order or cells.categorical) and lengths(given)[0].has_nulls()


class Rule(NamedTuple):
    """A test of a column. If `holds` returns a true value, the column is of this `kind`, and the
    user is told `text`. A column of plain numbers is tested only if `numbers` is set."""

    kind: Literal["left out", "category", "feature", "refused"]
    holds: Callable[[Cells], object]
    text: str = ""
    numbers: bool = False


_IF_NOT = "(if not, declare it under `dimensions`)"
_OR = "declare it under `categories` in a schema; or leave it out with {ignore}."
IDENTIFIER = Rule("left out", _is_identifier, "looks like an identifier", numbers=True)
CODE = Rule("category", _is_code, f"seems to hold codes {_IF_NOT}: it is a category.", numbers=True)
_RULES = (
    Rule("feature", lambda c: c.plain is not None and c.count > 2
         and {*c.numbers.values[:3]} <= {0, 1}, numbers=True),
    Rule("left out", lambda c: c.dtype.is_temporal(), "holds dates"),
    Rule("left out", lambda c: c.count and not len(c.given), "is empty"),
    Rule("feature", lambda c: folded(c.name) != "id" and among(c.given, _YES_NO).all()),
    Rule("left out", lambda c: are_dates(c.given.filter(~among(c.given, known.NO_VALUE))),
         "holds dates"),
    Rule("left out", lambda c: c.given.str.contains(_TIME).all()
         and not re.search(known.LENGTH_NAME, words(c.name)), f"holds times of day {_IF_NOT}"),
    Rule("left out", lambda c: folded(c.name) in known.DETAILS
         or (folded(c.name) in known.REMARKS and c.amounts is None), "describes the case"),
    Rule("left out", lambda c: c.amounts is not None and are_numbered_dates(c.name, c.amounts),
         f"seems to hold dates as numbers {_IF_NOT}", numbers=True),
    Rule("left out", _is_postal, "holds postal codes (to use them, declare it under `categories`)",
         numbers=True),
    IDENTIFIER,
    CODE,
    Rule("left out", lambda c: known.DECISION_YEAR.fullmatch(words(c.name)),
         f"seems to say when a case was decided {_IF_NOT}", numbers=True),
    # Another year may be a merit, as a car's is, so it cannot be left out as dates are.
    Rule("feature", _holds_years, "is compared like any other fact. If it says when a case was"
         " decided, that can hide conflicts: add {ignore}.", numbers=True),
    Rule("refused", lambda c: is_padded(c.given) and c.amounts is not None
         and not known.AMOUNT_NAME.search(c.name), "has zeros in front, so it may hold codes. If it"
         f" holds quantities, declare it under `dimensions`; if codes, {_OR}"),
    Rule("refused", _cell_with_list, "has several values in one cell, as in {found}. To read"
         " each as a factor, separate them by ; or | and call the column `facts`, or name it by"
         f" `facts_column`. Otherwise {_OR}"),
    Rule("refused", lambda c: _is_scattered(c) and c.given.str.contains(_WITH_UNIT).all()
         and c.given.str.extract(_WITH_UNIT).n_unique() <= 3, "holds quantities that cannot be"
         " read. Write them as plain numbers, or leave it out with {ignore}."),
    Rule("left out", _is_scattered, IDENTIFIER.text),
    Rule("refused", _off_the_scale, "holds a scale, on which {found} has no place. If that means no"
         " answer, name it with {blank_values}. Otherwise list the column's values in order under"
         f" `dimensions`; {_OR}"),
    Rule("feature", lambda c: len(_whole(c)) == c.count >= 30,
         "differs in every case. If it is an identifier, add {ignore}.", numbers=True),
    Rule("feature", _only_like_quantities,
         "looks like quantities but is read as a category. Declare its order under `dimensions`."),
    Rule("feature", lambda c: listing(map(repr, c.given.filter(among(c.given, known.NO_VALUE)))),
         "has {found}, which is read as a value like the others, not as missing."),
)  # fmt: skip


def rule_for(cells: Cells, groups: bool) -> tuple[Rule | None, str]:
    """Return the first rule that holds of a column, if any does, and what it says of it. A column
    that makes the `groups` is never left out."""
    for rule in [CODE] if groups else (r for r in _RULES if r.numbers or cells.plain is None):
        if found := rule.holds(cells) or (groups and is_padded(cells.given)):
            ignore, blanks = option("ignore", cells.name), option("blank_values")
            return rule, rule.text.format(found=found, ignore=ignore, blank_values=blanks)
    return None, ""


def likely_codes(column: Column) -> list[int]:
    """Return those of a column's numbers that, like 9999 or -1, lie far from the rest."""
    values = np.zeros(0) if isinstance(column.values, list) else column.values
    ends = {*values[:4].tolist(), *values[-4:].tolist()}
    codes = sorted(int(v) for v in ends if v % 1 == 0 and _BLANK_CODE.fullmatch(str(int(v))))
    rest, high = values[~np.isin(values, [c for c in codes if c < 0])] if codes else values, []
    while len(rest) > 2 and rest[-1] in codes and rest[-1] > 0:
        high.append(int(rest[-1]))
        rest = rest[:-1]
    low = [code for code in codes if code < 0] if len(rest) > 2 and rest[0] >= 0 else []
    return low + sorted(code for code in high if code > 2.5 * rest[-1])
