"""A table's cells, from CSV, TSV or a workbook, before any meaning is given to them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from bcl.errors import InputError, suggestion
from cbr.files.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_BYTES, check_size, read_bytes
from cbr.files.numbers import convention, numbers
from solvers.bitsets import Array

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SAMPLE = 60  # lines in which the header and the separator are sought
_MAX_UNPACKED = 2 << 30


def folded(name: str) -> str:
    """Headers match whatever their letter case and spacing."""
    return " ".join(name.split()).casefold()


@dataclass(frozen=True, eq=False)
class Table:
    frame: pl.DataFrame  # a row a case, without empty rows; cells are text or numbers
    lines: Array | None = None
    separator: str | None = None
    notes: Sequence[str] = ()
    typed_rows: Sequence[Sequence[Any]] = field(default=())  # a workbook's own values

    def find(self, name: str) -> str | None:
        if name in self.frame.schema:
            return name
        return next((c for c in self.frame.columns if folded(c) == folded(name)), None)

    def named(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            raise InputError(f"there is no column {name!r}. {suggestion(name, self.frame.columns)}")
        return found

    def values(self, name: str, rows: Array) -> list[Any]:
        """A column's cells, as numbers if they all are."""
        cells = self.frame[self.named(name)].gather(rows).cast(pl.String).str.strip_chars()
        mark = convention(cells, self.separator == ";")
        values: list[Any] = (numbers(cells, mark) if mark in (".", ",") else cells).to_list()
        return values


def _header_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row about as full as the rows of data. Above it is a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(count for count in filled if count).most_common(1)
    needed = max(min(2, usual[0][0]), usual[0][0] - 1, usual[0][0] * 0.6) if usual else 1
    return next((at for at, count in enumerate(filled) if count >= needed), 0)


def _regularity(rows: Sequence[Sequence[str]]) -> tuple[float, int]:
    """How much the rows look like a table: (the share as wide as the header, that width)."""
    start = _header_row(rows)
    body = [row for row in rows[start:] if row]
    width = len(body[0]) if body else 0
    return (sum(len(row) == width for row in body) / len(rows) if width > 1 else 0), width


def _finish(header: Sequence[str], frame: pl.DataFrame, lines: Array) -> tuple[pl.DataFrame, Array]:
    """Name the columns, and drop the rows, and unnamed columns, that hold nothing."""
    check_size(frame.height, frame.width)
    names: dict[str, str] = {}
    for at, (given, column) in enumerate(zip(header, frame.columns)):
        name = normalize("NFC", " ".join(given.split()))
        if name or frame[column].str.strip_chars().fill_null("").ne("").any():
            names[column] = name or f"unnamed {at + 1}"
    if not names:
        raise InputError("it is empty. A table needs a header, and then a row a case.")
    counts = Counter(map(folded, names.values()))
    if twice := [name for name in names.values() if counts[folded(name)] > 1]:
        raise InputError(f"two columns are named {twice[0]!r}. Rename one.")
    frame = frame.select(frame[column].alias(name) for column, name in names.items())
    empty = np.arange(frame.height)
    for series in frame.iter_columns():
        cells = series if len(empty) == frame.height else series.gather(empty)
        empty = empty[cells.str.strip_chars().fill_null("").eq("").to_numpy()]
        if not len(empty):
            return frame, lines
    kept = np.delete(np.arange(frame.height), empty)
    return frame[kept], lines[kept]


def _explain_failure(text: str, separator: str, width: int, skipped: int) -> InputError:
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    line = 0
    try:
        for row in reader:
            if line >= skipped and len(row) > width:
                return InputError(
                    f"line {line + 1}: it has {len(row)} cells, but the header has {width}. "
                    f"Put quotes around any cell that contains {separator!r}."
                )
            line = reader.line_num
    except csv.Error:
        return InputError(f'line {line + 1}: a quote is not closed. Close it, or double it as "".')
    return InputError("it cannot be read as a table. Save it again as CSV or xlsx.")


def _read_text(data: bytes) -> Table:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("it is not text. Give a .csv, .tsv, .xlsx, .yaml or .json file.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    samples = {}
    try:
        for separator in ",;\t|":
            reader = csv.reader(
                io.StringIO(text[: 1 << 20]), delimiter=separator, skipinitialspace=True
            )
            samples[separator] = [(row, reader.line_num) for row in islice(reader, _SAMPLE)]
    except csv.Error:
        if not samples:
            raise InputError(
                "a cell near the top never ends. Look for an unclosed quote."
            ) from None
    separator = max(samples, key=lambda s: _regularity([row for row, _ in samples[s]]))
    rows = [row for row, _ in samples[separator]]
    if not rows:
        raise InputError("it is empty. A table needs a header, and then a row a case.")
    start = _header_row(rows)
    header, skipped = rows[start], samples[separator][start][1]
    # Trailing separators leave empty cells beyond the header.
    width = max(len(row) for row in rows[start:] if not "".join(row[len(header) :]).strip())
    header = [*header, *[""] * (width - len(header))]
    last = text[: 1 << 20].split("\n", skipped)[skipped - 1]
    spaced = f'{separator} "' in last  # as in "a", "b"
    body = re.sub(rf'(?<=[{separator}]) +(?=")', "", text) if spaced else text
    try:
        frame = pl.read_csv(
            body.encode(errors="replace"),
            has_header=False,
            skip_lines=skipped,
            separator=separator,
            schema={str(at): pl.String for at in range(width)},
            raise_if_empty=False,
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        raise _explain_failure(text, separator, width, skipped) from None
    lines = np.arange(frame.height) + skipped + 1
    if '"' in body and frame.height:  # a quoted cell may span lines
        breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series()
        lines[1:] += breaks.to_numpy().cumsum()[:-1].astype(int)
    return Table(*_finish(header, frame, lines), separator, _title_note(rows[:start]))


def _title_note(above: Sequence[Sequence[str]]) -> list[str]:
    titled = any(cell.strip() for row in above for cell in row)
    return [
        f"Row {len(above) + 1} is taken as the header, and the text above it as a title."
    ] * titled


def _cell(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _read_workbook(data: bytes, sheet: str | None) -> Table:
    import zipfile

    from python_calamine import CalamineError, CalamineWorkbook

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist() if data.startswith(b"PK") else []
        if sum(part.file_size for part in parts) > _MAX_UNPACKED:
            raise InputError("it unpacks to more than 2 GB. Save the sheet as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"there is no sheet {sheet!r}. {suggestion(sheet, book.sheet_names)}")
        name = sheet or book.sheet_names[0]
        typed = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    except (CalamineError, zipfile.BadZipFile, IndexError, NotImplementedError, OSError) as error:
        raise InputError(
            f"it is not a workbook that can be read ({error}). Save it again."
        ) from None
    rows = [list(map(_cell, row)) for row in typed] or [[]]
    start = _header_row(rows[:_SAMPLE])
    schema = {str(at): pl.String for at in range(len(rows[start]))}
    frame = pl.DataFrame(rows[start + 1 :], schema=schema, orient="row")
    frame, lines = _finish(rows[start], frame, np.arange(frame.height) + start + 2)
    notes = _title_note(rows[:start])
    if sheet is None and len(book.sheet_names) > 1:
        notes.append(f"Read the first sheet, {name!r}. Choose another with --sheet.")
    used = [at for at in range(len(schema)) if any(row[at].strip() for row in rows[start:])]
    return Table(
        frame, lines, None, notes, [[typed[line - 1][at] for at in used] for line in lines]
    )


def read_table(path: Path, sheet: str | None) -> Table:
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(read_bytes(path, MAX_DOCUMENT_BYTES), sheet)
    return _read_text(read_bytes(path, MAX_TABLE_BYTES))
