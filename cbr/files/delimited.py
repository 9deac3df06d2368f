"""A table from CSV or TSV."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
import polars as pl

from bcl.errors import InputError
from cbr.files.table import SAMPLE, Table, finish, header_row, title_note


def _regularity(rows: Sequence[Sequence[str]]) -> tuple[float, int]:
    """How much the rows look like a table: (the share as wide as the header, that width)."""
    start = header_row(rows)
    body = [row for row in rows[start:] if row]
    width = len(body[0]) if body else 0
    return (sum(len(row) == width for row in body) / len(rows) if width > 1 else 0), width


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


def read_delimited(data: bytes) -> Table:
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
            samples[separator] = [(row, reader.line_num) for row in islice(reader, SAMPLE)]
    except csv.Error:
        if not samples:
            raise InputError(
                "a cell near the top never ends. Look for an unclosed quote."
            ) from None
    separator = max(samples, key=lambda s: _regularity([row for row, _ in samples[s]]))
    rows = [row for row, _ in samples[separator]]
    if not rows:
        raise InputError("it is empty. A table needs a header, and then a row a case.")
    start = header_row(rows)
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
    return Table(*finish(header, frame, lines), separator, title_note(rows[:start]))
