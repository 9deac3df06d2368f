"""A table from a sheet of a workbook."""

import io
from datetime import date, time

import numpy as np
import polars as pl

from bcl.errors import InputError, suggestion
from cbr.files.table import SAMPLE, Table, finish, header_row, title_note

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_MAX_UNPACKED = 2 << 30


def _cell(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def read_workbook(data: bytes, sheet: str | None) -> Table:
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
    except (
        CalamineError,
        zipfile.BadZipFile,
        IndexError,
        NotImplementedError,
        OSError,
        OverflowError,
    ) as error:
        raise InputError(
            f"it is not a workbook that can be read ({error}). Save it again."
        ) from None
    rows = [list(map(_cell, row)) for row in typed] or [[]]
    start = header_row(rows[:SAMPLE])
    schema = {str(at): pl.String for at in range(len(rows[start]))}
    frame = pl.DataFrame(rows[start + 1 :], schema=schema, orient="row")
    frame, lines = finish(rows[start], frame, np.arange(frame.height) + start + 2)
    notes = title_note(rows[:start])
    if sheet is None and len(book.sheet_names) > 1:
        notes.append(f"Read the first sheet, {name!r}. Choose another with --sheet.")
    for at, column in enumerate(zip(*typed[start + 1 :]), 1):
        if time(0) in column and any(isinstance(value, date) for value in column):
            notes.append(
                f"Line {column.index(time(0)) + start + 2}, column {at}: a date before 1900 is "
                "read, and written, as 00:00:00. Enter it as text to keep it."
            )
    used = [at for at in range(len(schema)) if any(row[at].strip() for row in rows[start:])]
    return Table(
        frame, lines, None, notes, [[typed[line - 1][at] for at in used] for line in lines]
    )
