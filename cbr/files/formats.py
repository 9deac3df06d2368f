"""Choosing the reader of a table by the ending of its file's name."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cbr.reading.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_BYTES, read_bytes
from cbr.reading.schema import Schema

if TYPE_CHECKING:
    from cbr.reading.table import Table

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_table(data: bytes, suffix: str, schema: Schema) -> "Table":
    """By the format that the file's name ends in; any other is delimited text."""
    if suffix in WORKBOOKS:
        from cbr.reading.workbook import read_workbook

        return read_workbook(data, schema)
    if suffix == ".arff":
        from cbr.reading.arff import read_arff

        return read_arff(data, schema)
    if suffix in (".parquet", ".pq"):
        from cbr.reading.frames import read_parquet

        return replace(read_parquet(data), outcome_last=schema.no_header)
    from cbr.reading.delimited import read_delimited

    return read_delimited(data, schema)


def open_table(path: Path, schema: Schema) -> "Table":
    """Read the table in a file, unless the file is past the limit of its format."""
    suffix = path.suffix.lower()
    most = MAX_DOCUMENT_BYTES if suffix in WORKBOOKS else MAX_TABLE_BYTES
    return read_table(read_bytes(path, most), suffix, schema)
