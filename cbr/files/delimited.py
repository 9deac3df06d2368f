"""A table from CSV or TSV."""

import codecs
import csv
import io
import logging
import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
import polars as pl

from bcl.errors import InputError
from cbr.files.table import SAMPLE, Table, finish, header_row, title_note
from solvers.bitsets import Array

_UTF_8 = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80|\xef\xbb\xbf")  # no one types these in 1252


def _regularity(rows: Sequence[Sequence[str]]) -> tuple[float, int]:
    """How much the rows look like a table: (the share as wide as the header, that width)."""
    start = header_row(rows)
    body = [row for row in rows[start:] if row]
    width = len(body[0]) if body else 0
    return (sum(len(row) == width for row in body) / len(rows) if width > 1 else 0), width


def _explain_failure(text: str, separator: str, width: int, skipped: int) -> InputError:
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    line, stray, physical = 0, None, text.split("\n")
    try:
        for row in reader:
            if line >= skipped and len(row) > width:
                return InputError(
                    f"line {line + 1}: it has {len(row)} cells, but the header has {width}. "
                    f"Put quotes around any cell that contains {separator!r}."
                )
            if (
                line >= skipped
                and stray is None
                and any('"' in c and c in physical[line] for c in row)
            ):
                stray = line  # had it been quoted, its quotes would be doubled
            line = reader.line_num
    except csv.Error:
        stray = line
    if stray is None:
        return InputError("it cannot be read as a table. Save it again as CSV or xlsx.")
    return InputError(
        f"line {stray + 1}: a quote is not closed, or is not around its whole cell. Put quotes "
        'around the cell, and double those inside it, as in "5"" pipe".'
    )


def _text(data: bytes) -> str:
    """A misread letter could make two values one, or one value two, so that is refused."""
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # the error below says it better
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf"
    if "\0" in text:
        raise InputError("it is not text. Give a .csv, .tsv, .xlsx, .yaml or .json file.")
    legacy = encoding == "windows-1252" and not _UTF_8.search(data)
    if decoded.contains_replacement_characters or not (encoding.startswith("utf") or legacy):
        raise InputError("it is neither all UTF-8 nor all Windows-1252. Save it as UTF-8.")
    return text


def _refuse_ditto_marks(frame: pl.DataFrame, lines: Array, separator: str) -> None:
    """Two cells that are a lone quote read as one cell that swallows the rows between."""
    cell = pl.all().str
    whole_rows = cell.count_matches(separator, literal=True) == cell.count_matches("\n") * (
        frame.width - 1
    )
    swallowing = frame.select(pl.any_horizontal(cell.contains(f"^[\n{separator}]") & whole_rows))
    if len(rows := swallowing.to_series().arg_true()):
        raise InputError(
            f"line {lines[rows[0]]}: a lone quote swallows the next rows. Write the value out."
        )


def read_delimited(data: bytes) -> Table:
    text = _text(data) if data not in (b"", codecs.BOM_UTF8) else ""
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
    quoting = '"' in body and re.search(rf'(?m)(^|[{separator}])"', body)  # 5" alone is no quote
    pad = int(body.startswith("x"))  # Polars takes "x^" for the start of compressed data
    try:
        frame = pl.read_csv(
            ("\n" * pad + body).encode(errors="replace"),
            has_header=False,
            skip_lines=skipped + pad,
            quote_char='"' if quoting else None,
            separator=separator,
            schema={str(at): pl.String for at in range(width)},
            raise_if_empty=False,
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        raise _explain_failure(text, separator, width, skipped) from None
    lines = np.arange(frame.height) + skipped + 1
    if quoting and frame.height:  # a quoted cell may span lines
        breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series()
        lines[1:] += breaks.to_numpy().cumsum()[:-1].astype(int)
        if breaks.sum() and frame.width > 1:
            _refuse_ditto_marks(frame, lines, separator)
    return Table(*finish(header, frame, lines), separator, title_note(rows[:start]))
