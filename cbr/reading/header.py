"""Which of a table's first rows is its header, if any is."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bcl.errors import InputError
from bcl.options import option
from cbr.reading.known_words import ID_NAME
from cbr.reading.numbers import NUMBER
from cbr.reading.schema import Schema, folded
from cbr.reading.table import EMPTY

SAMPLE = 60  # lines in which the header and the separator are sought; a guess

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    """The columns' names, and the number of rows that come before the cases."""

    names: Sequence[str]
    above: int
    notes: Sequence[str] = ()


def first_full_row(rows: Rows) -> int:
    """Return the index of the first row that has about as many filled cells as most rows have.
    Any rows above it are a title."""
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    usual = Counter(count for count in filled if count).most_common(1)
    needed = max(min(2, usual[0][0]), usual[0][0] - 1, usual[0][0] * 0.6) if usual else 1
    return next((at for at, count in enumerate(filled) if count >= needed), 0)


def rows_naming_outcome(rows: Rows, schema: Schema) -> list[int]:
    """Return the places of the `rows` that have the outcome column's name beside other cells."""
    wanted, cells = schema.outcome_names, ({folded(c) for c in {*row}} - {""} for row in rows)
    full = (sum(map(bool, map(str.strip, row))) > 1 for row in rows)
    return [at for at, (own, several) in enumerate(zip(cells, full)) if own & wanted and several]


def _like_the_rest(row: Sequence[str], rest: Rows) -> bool:
    """Tell whether a `row` looks like a case rather than a header. It does if it has numbers where
    the `rest` do or, in a table of words, values that the `rest` repeat."""
    columns = [
        (cell.strip(), [other[at].strip() for other in rest if at < len(other)])
        for at, cell in enumerate(row[:200])
    ]
    numeric = [
        bool(NUMBER.fullmatch(cell))
        for cell, others in columns
        if cell and 2 * sum(map(bool, map(NUMBER.fullmatch, others))) > len(others)
    ]
    repeated = sum(bool(cell) and cell in others for cell, others in columns)
    return all(numeric) and (bool(numeric) or 2 * repeated > len(columns))


def _joined(top: Sequence[str], below: Sequence[str], schema: Schema) -> list[str] | None:
    """Return the names in a header of two levels, where titles span the columns `below`."""
    pairs = [(a.strip(), b.strip()) for a, b in zip(top, below)]
    spanned = [b for at, (a, b) in enumerate(pairs) if at and b and a in ("", pairs[at - 1][0])]
    under_outcome = [b in ("", a) for a, b in pairs if folded(a) in schema.outcome_names]
    if spanned and under_outcome == [True] and not any(map(NUMBER.fullmatch, below)):
        return [*(b or a for a, b in pairs), *top[len(pairs) :]]
    return None


def _with_row_names(rows: Rows, start: int, notes: list[str]) -> Header:
    """Return the header in the row at `start`. R leaves the column of row names out of it."""
    names, body = rows[start], [row for row in rows[start + 1 :] if row]
    longer = all(len(row) == len(names) + 1 for row in body)
    named = len({row[0] for row in body}) == len(body) and not ID_NAME.fullmatch(names[0])
    if not (longer and named and any(row[-1].strip() for row in body)):
        return Header(names, start + 1, notes)
    note = "The header is one cell short, so the first column is taken as row names, as R writes."
    return Header(["", *names], start + 1, [*notes, note])


def find_header(rows: Rows, lines: Sequence[int], schema: Schema) -> Header:
    """Return the header among the first `rows`, which start on these `lines`."""
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(EMPTY)
    start = first_full_row(rows)
    if schema.no_header:
        if {"c1", "c2"} <= set(rows[start]):  # a file that was written from such a table
            return Header(rows[start], start + 1)
        return Header([f"c{at + 1}" for at in range(max(map(len, rows)))], 0)
    if schema.header_row is not None:
        if schema.header_row not in lines or not any(rows[lines.index(schema.header_row)]):
            remedy = f"Correct {option('header_row')}."
            raise InputError(f"no header starts on line {schema.header_row}. {remedy}")
        start = lines.index(schema.header_row)
        return _with_row_names(rows, start, [])
    naming, full = rows_naming_outcome(rows, schema), start
    for at in naming:
        # A row of codes or of group titles may stand above the names; a sparse header, above data.
        below = start < at <= full + 3 and (start not in naming or at == start + 1)
        other = at < start and len(rows[at]) >= len(rows[start]) and at == naming[-1]
        wordy = not any(map(NUMBER.fullmatch, rows[at])) and rows[at] != rows[start]
        if wordy and (other or (below and not _like_the_rest(rows[at], rows[at + 1 :]))):
            start = at
    if start + 2 < len(rows) and (joined := _joined(rows[start], rows[start + 1], schema)):
        note = f"Lines {lines[start]} and {lines[start + 1]} are taken together as the header."
        return Header(joined, start + 2, [note])
    header = rows[start]
    rest = [row for row in rows[start + 1 :] if any(row) and row != header]
    own = [at for at, cell in enumerate(header) if folded(cell) in schema.outcome_names]
    recurs = any(row[at : at + 1] == header[at : at + 1] for row in rest for at in own)
    counted = [cell.strip() for cell in header if cell] == list(map(str, range(len(header))))
    unnamed = not own or recurs or all(NUMBER.fullmatch(header[at].strip()) for at in own)
    if unnamed and not counted and _like_the_rest(header, rest):
        raise InputError(
            f"there seems to be no header: line {lines[start]} looks like a case. Add"
            f" {option('no_header', True)}, and the columns are c1, c2, …; or"
            f" {option('header_row', lines[start])} if it is one."
        )
    note = f"Row {lines[start]} is taken as the header, and the text above it as a title."
    titled = any(cell.strip() for row in rows[:start] for cell in row)
    return _with_row_names(rows, start, [note] if titled else [])
