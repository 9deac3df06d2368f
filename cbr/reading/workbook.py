"""A table from a sheet of a workbook."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import compress
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

import numpy as np
import polars as pl
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bcl.errors import InputError, suggestion
from bcl.options import option
from cbr.reading.header import SAMPLE, find_header, first_full_row, rows_naming_outcome
from cbr.reading.limits import MAX_TABLE_BYTES
from cbr.reading.opendocument import layout
from cbr.reading.saved_marks import WRITER
from cbr.reading.schema import Schema, folded
from cbr.reading.table import Table, by_library, named_table

Cells = Sequence[Sequence[object]]


def _cell(value: object) -> str:
    value = value / timedelta(days=1) if isinstance(value, timedelta) else value
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _texts(rows: Cells) -> list[list[str]]:
    return [list(map(_cell, row)) for row in rows]


def _archive(data: bytes) -> ZipFile | None:
    """Open a workbook that is a zip archive, as all but .xls are, unless it unpacks to too much."""
    archive = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if archive and sum(part.file_size for part in archive.infolist()) > MAX_TABLE_BYTES:
        raise InputError("it unpacks to more than 2 GB. Save the sheet as CSV.")
    return archive


def _part(archive: ZipFile | None, name: str) -> bytes:
    return archive.read(name) if archive and name in archive.namelist() else b""


def _hidden_lines(archive: ZipFile | None, name: str) -> list[int]:
    """Return the hidden and filtered rows of a sheet, of which calamine says nothing."""
    if not (book := _part(archive, "xl/workbook.xml")):
        return layout(_part(archive, "content.xml"), name).hidden
    own = next(s for s in fromstring(book).iterfind(".//{*}sheet") if s.get("name") == name)
    links = fromstring(_part(archive, "xl/_rels/workbook.xml.rels"))
    path = next(link.attrib["Target"] for link in links if link.get("Id") in own.attrib.values())
    sheet = _part(archive, path[1:] if path.startswith("/") else f"xl/{path}")
    row = rb'row(?=[^>]* hidden="[1t])[^>]* r="(\d+)"'
    return list(map(int, re.findall(row, sheet))) if b" hidden=" in sheet else []


def _cells(book: CalamineWorkbook, archive: ZipFile | None, name: str) -> Cells:
    """Return a sheet's rows. A merged range fills its cells, unless it is a title across a row."""
    content = _part(archive, "content.xml")
    sheet = book.get_sheet_by_name(name, load_merged_cells=not content)
    rows = sheet.to_python(skip_empty_area=False)
    ranges = layout(content, name).merged if content else sheet.merged_cell_ranges or []
    # A row with no cell of its own only makes the one above it taller.
    own = [any(cell != "" for cell in row) for row in rows] if ranges else []
    for (top, left), (bottom, right) in ranges:
        for row in compress(rows[top : bottom + 1], own[top : bottom + 1]):
            if left < len(row) and (left == right or any(c != "" for c in row[:left])):
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return rows


def _choose(book: CalamineWorkbook, archive: ZipFile | None, schema: Schema) -> tuple[str, Cells]:
    """Return the first visible sheet with the outcome column, or else the most like a table."""
    sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    names, best = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible], []
    if schema.sheet is not None and schema.sheet not in (known := [s.name for s in sheets]):
        hint = suggestion(schema.sheet, known)
        raise InputError(f"there is no sheet {schema.sheet!r} with cells. {hint}")
    for name in names if schema.sheet is None else [schema.sheet]:
        rows = _cells(book, archive, name)
        if (likeness := _likeness(_texts(rows[:SAMPLE]), schema))[0] == 3:
            return name, rows
        best.append((likeness, name, rows))
    if not best:
        remedy = f"Name a hidden one with {option('sheet')}."
        raise InputError(f"it has no visible sheet with cells. {remedy}")
    return max(best, key=lambda entry: entry[0])[1:]


def _likeness(sample: Sequence[Sequence[str]], schema: Schema) -> tuple[int, int]:
    """Return a score from 0 to 3 for how much a sheet looks like a table of cases, and its size.

    A sheet scores for naming the outcome column, for doing so in its header, and for having
    outcomes that repeat below it. A cover, a legend or a summary does only some of these.
    """
    size = sum(n for row in sample if (n := sum(map(bool, row))) > 1)
    naming, full = rows_naming_outcome(sample, schema), first_full_row(sample)
    if not naming:
        return 0, size
    at = next(at for at, c in enumerate(sample[naming[0]]) if folded(c) in schema.outcome_names)
    below = [other[at] for other in sample[naming[0] + 1 :] if other[at]]
    repeating = len(set(below)) < len(below)
    return 1 + (naming[0] <= full or repeating) + repeating, size


def _as_shown(column: Sequence[object]) -> Sequence[object]:
    """Return a `column` with its numbers rounded to the 15 digits that a spreadsheet shows, so that
    0.1 + 0.2 is 0.3. A number is rounded only if that makes it short, or equal to another."""
    shown = {v: float(f"{v:.15g}") for v in set(column) if type(v) is float and not v.is_integer()}
    alike = Counter(shown.values())
    noisy: dict[object, float] = {
        v: s for v, s in shown.items() if s != v and (alike[s] > 1 or float(f"{s:.12g}") == s)
    }
    return [noisy.get(value, value) for value in column] if noisy else column


def read_workbook(data: bytes, schema: Schema) -> Table:
    """Read one sheet of an .xlsx, .xlsm, .xlsb, .xls or .ods file. A duration is in days."""
    with by_library("it is not a workbook that can be read ({}). Save it again, or as CSV."):
        archive = _archive(data)
        exact = f"By>{WRITER}<".encode() in _part(archive, "docProps/core.xml")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name, rows = _choose(book, archive, schema)
        hidden = _hidden_lines(archive, name)
    notes = []
    if schema.sheet is None and len(book.sheet_names) > 1:
        notes.append(f"Read the sheet {name!r}. Choose another with {option('sheet')}.")
    sample = _texts(rows[: SAMPLE + (schema.header_row or 0)])
    header = find_header(sample, range(1, len(sample) + 1), schema)
    columns: list[Sequence[object]] = list(zip(*rows[header.above :])) or [() for _ in header.names]
    for at, column in enumerate(columns, 1):
        if timedelta in map(type, column):  # among durations, 02:00 is one too
            columns[at - 1] = [
                datetime.combine(date.min, v) - datetime.min if isinstance(v, time) else v
                for v in column
            ]
        if time(0) in column and any(isinstance(value, date) for value in column):
            notes.append(
                f"Line {column.index(time(0)) + header.above + 1}, column {at}: a date before 1900"
                " is read, and written, as 00:00:00. Enter it as text to keep it."
            )
    columns = columns if exact else list(map(_as_shown, columns))
    frame = pl.DataFrame(pl.Series(str(at), c, pl.String) for at, c in enumerate(_texts(columns)))
    lines = np.arange(frame.height) + header.above + 1
    table = named_table(header.names, frame, lines, [*header.notes, *notes], columns)
    if len(unseen := np.flatnonzero(np.isin(np.asarray(table.lines), hidden))):
        note = f"Hidden rows are read like the others: {table.where(unseen)}."
        table = table.noting(f"{note} To leave them out, delete them.")
    return replace(table, sheet=name)
