"""Dividing the cases into groups: by a protected column, or by who decided, where or when."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bcl.errors import InputError
from bcl.space.numbers import number
from bcl.space.vocabulary import Value
from cbr.audits.caching import remembered
from cbr.casebase import Casebase
from cbr.reading.known_words import CODE_NAME, ID_NAME, LABEL_NAME
from cbr.reading.protected import marks_protected
from cbr.reading.schema import words
from cbr.reasoners.forcing import MAX_GROUPS
from solvers.dominance import order
from solvers.dominance.bitsets import Array

BLANK = "(blank)"
AGE_NAME = r"\b(age|alter|edad|idade|eta|leeftijd)\b"
_AGES = 12  # distinct ages, beyond which the groups are fifths
_BANDED = 100  # distinct numbers, beyond which the groups are fifths; a guess


def protected_columns(casebase: Casebase) -> list[str]:
    """Return the columns that were named as protected, and those that are set aside because their
    names mark them."""
    marked = (name for name in casebase.marked if name not in casebase.vocabulary)
    schema = casebase.origin.schema
    cluster = schema.cluster if schema and schema.protected != () else None
    clustering = [cluster] if cluster and marks_protected(cluster) else []
    return list(dict.fromkeys([*casebase.protected, *marked, *clustering]))


def group_columns(casebase: Casebase) -> list[str]:
    """Return the protected columns, and then those that say who decided, where or when."""
    return list(dict.fromkeys([*protected_columns(casebase), *casebase.by]))


def _is_quantity(casebase: Casebase, column: str, values: Sequence[float]) -> bool:
    """Say whether a `column` with these distinct `values` is grouped in fifths. The numbers of many
    judges are labels, by the column's name or because they run on with few gaps."""
    if re.search(AGE_NAME, name := words(column)):
        return len(values) > _AGES
    if len(values) <= _BANDED:
        return False
    whole = len(values) <= MAX_GROUPS and not any(value % 1 for value in values)
    named = ID_NAME.fullmatch(column) or re.search(rf"\b({LABEL_NAME}|{CODE_NAME})\b", name)
    running = column in casebase.by and np.ptp(values) < 1.2 * len(values)
    return not (whole and (named or running))


@remembered
def grouped(casebase: Casebase, column: str) -> tuple[list[str], Array]:
    """Return the groups that a `column` makes, in order, and each row's place among them."""
    table = casebase.origin.table
    if table is not None and table.find(column):
        cells, codes = table.distinct(column, casebase.positions)
    else:
        index: dict[Value | None, int] = {}
        codes = np.array([index.setdefault(v, len(index)) for v in casebase.column(column)], int)
        cells = list(index)
    numeric = all(type(cell) in (int, float, type(None)) for cell in cells)
    if numeric and _is_quantity(casebase, column, [cell for cell in cells if cell is not None]):
        values = np.array(cells, float)
        cuts = np.unique(np.nanquantile(values[codes], np.linspace(0, 1, 6), method="lower"))
        names = [
            f"{number(a)} to {'under ' if b < cuts[-1] else ''}{number(b)}"
            for a, b in pairwise(cuts)
        ]
        names = names or [str(number(cuts[0]))]
        bands = np.where(np.isnan(values), len(names), np.searchsorted(cuts[1:-1], values, "right"))
        used, places = np.unique(bands, return_inverse=True)
        return [[*names, BLANK][band] for band in used.tolist()], places[codes]
    truths = {True: "yes", False: "no"}
    texts = [
        BLANK
        if cell in (None, "")
        else truths[cell]
        if isinstance(cell, bool)
        else str(number(cell) if numeric else cell)
        for cell in cells
    ]
    counts, spelling = np.bincount(codes, minlength=len(texts)), dict[str, str]()
    for code in np.argsort(-counts, kind="stable").tolist():
        spelling.setdefault(texts[code].casefold(), texts[code])
    keys = sorted(
        spelling, key=lambda k: (k == BLANK, float(k) if numeric and k != BLANK else 0, k)
    )
    if len(keys) > MAX_GROUPS:
        raise InputError(f"{column!r} makes more than {MAX_GROUPS:,} groups. Choose another.")
    place = {key: at for at, key in enumerate(keys)}
    return [spelling[key] for key in keys], np.array([place[t.casefold()] for t in texts], int)[
        codes
    ]


def twins(casebase: Casebase, columns: Sequence[str]) -> tuple[Array, Array]:
    """Return two numbers for each row: one that it shares with the complete cases that
    have the same features outside these `columns`, and one for its values in them."""
    rest = casebase.set_aside(columns)
    kind = order.distinct(rest.ranks)[1]
    blank, codes = np.zeros(len(kind), bool), []
    for values, own in (grouped(casebase, column) for column in columns):
        blank |= np.array([value == BLANK for value in values], bool)[own]
        codes.append(own)
    blank |= rest.blanks is not None and rest.blanks.any(axis=1)
    kind = np.where(blank, len(kind) + np.arange(len(kind)), kind)
    return kind, order.distinct(np.transpose(codes))[1]
