"""A table from a sheet of a workbook."""

import io
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, time
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from bcl.errors import InputError, suggestion
from cbr.reading.header import SAMPLE, find_header, first_full_row, rows_naming_outcome
from cbr.reading.marks import WRITER
from cbr.reading.schema import Schema
from cbr.reading.table import Table, by_library, named_table, require_polars

_MAX_UNPACKED = 2 << 30  # bytes; a stated limit

Cells = list[list[Any]]


def _cell(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _texts(rows: Cells) -> list[list[str]]:
    return [list(map(_cell, row)) for row in rows]


def _is_ours(data: bytes) -> bool:
    """Did this program save it last? It also refuses what would unpack to too much."""
    import zipfile

    if not data.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED:
            raise InputError("it unpacks to more than 2 GB. Save the sheet as CSV.")
        part = "docProps/core.xml"
        return part in archive.namelist() and f"By>{WRITER}<".encode() in archive.read(part)


def _cells(book: Any, name: str) -> Cells:
    """A merged range has its value in each of its cells, unless it is a title across a row."""
    from python_calamine import MergedCellsNotSupported

    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows: Cells = sheet.to_python(skip_empty_area=False)
    with suppress(MergedCellsNotSupported):
        ranges = sheet.merged_cell_ranges
        # A row with no cell of its own only makes the one above it taller.
        own = [any(cell != "" for cell in row) for row in rows] if ranges else []
        for (top, left), (bottom, right) in ranges:
            for row in compress(rows[top : bottom + 1], own[top : bottom + 1]):
                if left < len(row) and (left == right or any(c != "" for c in row[:left])):
                    row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return rows


def _choose(book: Any, schema: Schema) -> tuple[str, Cells]:
    """The first visible sheet that has the outcome column, or failing that, a table."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if schema.sheet is not None:
        if schema.sheet not in (names := [sheet.name for sheet in sheets]):
            hint = suggestion(schema.sheet, names)
            raise InputError(f"there is no sheet {schema.sheet!r} with cells. {hint}")
        return schema.sheet, _cells(book, schema.sheet)
    visible = []
    for sheet in sheets:
        if sheet.visible == SheetVisibleEnum.Visible:
            rows = _cells(book, sheet.name)
            if (likeness := _likeness(_texts(rows[:SAMPLE]), schema))[0] == 3:
                return sheet.name, rows
            visible.append((likeness, sheet.name, rows))
    if not visible:
        raise InputError("it has no visible sheet with cells. Name a hidden one with --sheet.")
    return max(visible, key=lambda entry: entry[0])[1:]


def _likeness(sample: Sequence[Sequence[str]], schema: Schema) -> tuple[int, int]:
    """How like a table of cases a sheet is, from 0 to 3, and then how full it is.

    A cover or a legend may name the outcome too, but not in its header; a summary, not above
    outcomes that repeat.
    """
    size = sum(n for row in sample if (n := sum(map(bool, row))) > 1)
    naming, full = rows_naming_outcome(sample, schema), first_full_row(sample)
    if not naming:
        return 0, size
    row = sample[naming[0]]
    at = next(at for at, cell in enumerate(row) if rows_naming_outcome([[cell, cell]], schema))
    below = [other[at] for other in sample[naming[0] + 1 :] if other[at]]
    repeating = len(set(below)) < len(below)
    return 1 + (naming[0] <= full or repeating) + repeating, size


def _as_shown(column: Sequence[Any]) -> Sequence[Any]:
    """Spreadsheets work to 15 digits, so 0.1 + 0.2 is 0.3 there. Digits past those are dropped
    where they hide a short number, or are all that tells two numbers apart."""
    shown = {v: float(f"{v:.15g}") for v in set(column) if type(v) is float and not v.is_integer()}
    alike = Counter(shown.values())
    noisy = {v: s for v, s in shown.items() if s != v and (alike[s] > 1 or float(f"{s:.12g}") == s)}
    return [noisy.get(value, value) for value in column] if noisy else column


def read_workbook(data: bytes, schema: Schema) -> Table:
    """From .xlsx, .xlsm, .xls or .ods."""
    from python_calamine import CalamineWorkbook

    require_polars()
    with by_library("it is not a workbook that can be read ({}). Save it again, or as CSV."):
        exact = _is_ours(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name, rows = _choose(book, schema)
    notes = []
    if schema.sheet is None and len(book.sheet_names) > 1:
        notes.append(f"Read the sheet {name!r}. Choose another with --sheet.")
    sample = _texts(rows[: SAMPLE + (schema.header_row or 0)])
    header = find_header(sample, range(1, len(sample) + 1), schema)
    columns: list[Any] = list(zip(*rows[header.above :])) or [() for _ in header.names]
    for at, column in enumerate(columns, 1):
        if time(0) in column and any(isinstance(value, date) for value in column):
            notes.append(
                f"Line {column.index(time(0)) + header.above + 1}, column {at}: a date before 1900"
                " is read, and written, as 00:00:00. Enter it as text to keep it."
            )
    columns = columns if exact else list(map(_as_shown, columns))
    frame = pl.DataFrame(
        [pl.Series(str(at), list(map(_cell, c)), pl.String) for at, c in enumerate(columns)]
    )
    lines = np.arange(frame.height) + header.above + 1
    table = named_table(header.names, frame, columns, lines=lines, notes=[*header.notes, *notes])
    return replace(table, sheet=name, outcome_last=schema.no_header)
