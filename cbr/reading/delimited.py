"""A table from CSV or TSV."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from bcl.errors import InputError
from cbr.reading.cells import ID_NAME
from cbr.reading.decoding import as_utf_8
from cbr.reading.header import SAMPLE, Header, Rows, find_header, first_full_row
from cbr.reading.marks import ESCAPED_TEXT
from cbr.reading.rows import FOOTNOTE
from cbr.reading.schema import Schema
from cbr.reading.table import Table, folded, named_table, require_polars
from solvers.dominance.bitsets import Array

TYPED_FROM = 1 << 20  # bytes; below it, parsing numbers with the file would save no time; a guess
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,8})?")
_DECIMAL = re.compile(r"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)?")
_NO_THOUSANDS = re.compile(r".*\.(?!\d{3}$).*|-?0\..*")


def _sample(data: bytes, separator: str, count: int) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts, with one more for their end."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows, lines = [], [1]
    for row in islice(reader, count):
        rows.append(row)
        lines.append(reader.line_num + 1)
    return rows, lines


def _regularity(rows: Rows) -> tuple[float, int]:
    """How much the rows look like a table: (the share as wide as its first rows, that width)."""
    body = [row for row in rows[first_full_row(rows) :] if row]
    width = len(body[0]) if body else 0
    regular = sum(width <= len(row) <= width + 1 for row in body)
    return (regular / len(rows) if width > 1 else 0), width


def _separator(data: bytes) -> str:
    scores = {}
    for separator in ",;\t|":
        with suppress(csv.Error):  # a cell past its size limit, as under a wrong separator
            scores[separator] = _regularity(_sample(data, separator, SAMPLE)[0])
    if not scores:
        raise InputError("a cell near the top never ends. Look for an unclosed quote.")
    best = max(scores, key=scores.__getitem__)
    return " " if scores[best][1] < 2 and re.match(rb'"[^"\n]*" "', data) else best  # as R writes


def _with_row_names(header: Header, rows: Rows) -> Header:
    """R leaves the column of row names out of the header."""
    body = [row for row in rows[header.above :] if row]
    first = [row[0] for row in body]
    if (
        any(len(row) != len(header.names) + 1 for row in body)
        or not any(row[-1].strip() for row in body)
        or len(set(first)) < len(first)
        or ID_NAME.fullmatch(header.names[0])
    ):
        return header
    note = "The header is one cell short, so the first column is taken as row names, as R writes."
    return Header(["", *header.names], header.above, [*header.notes, note])


def _types(names: Sequence[str], body: Rows, schema: Schema) -> list[type[pl.DataType]]:
    """Numbers where the first rows show that they are plainly written, and otherwise text."""
    words = {folded(f.name) for f in schema.features.values() if f.kind in ("ordered", "category")}
    types: list[type[pl.DataType]] = []
    for at, name in enumerate(names):
        cells = [row[at] for row in body if at < len(row)]
        if folded(name) in words or ID_NAME.fullmatch(name) or name == schema.id_column:
            types.append(pl.String)
        elif any(cells) and all(map(_WHOLE.fullmatch, cells)):
            types.append(pl.Int32)
        elif all(map(_DECIMAL.fullmatch, cells)) and any(map(_NO_THOUSANDS.fullmatch, cells)):
            types.append(pl.String if schema.decimal == "," else pl.Float64)
        else:
            types.append(pl.String)
    return types


def _widest(text: str, separator: str, width: int, skipped: int) -> int:
    """The width with trailing separators, if only they kept the table from being read."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    line, stray, physical, widest = 0, None, text.split("\n"), width
    try:
        for row in reader:
            if line >= skipped:
                widest = max(widest, len(row))
                if "".join(row[width:]).strip() and not FOOTNOTE.match(row[0]):
                    raise InputError(
                        f"line {line + 1}: it has {len(row)} cells, but the header has {width}. "
                        f"Put quotes around any cell that contains {separator!r}."
                    )
                if stray is None and any('"' in c and c in physical[line] for c in row):
                    stray = line  # had it been quoted, its quotes would be doubled
            line = reader.line_num
    except csv.Error:
        stray = line
    if stray is not None:
        raise InputError(
            f"line {stray + 1}: a quote is not closed, or is not around its whole cell. Put quotes "
            'around the cell, and double those inside it, as in "5"" pipe".'
        )
    return widest


def _lines(frame: pl.DataFrame, skipped: int, separator: str, quoting: bool) -> Array:
    """Each row's line. A quoted cell may span lines."""
    lines = np.arange(skipped + 1, frame.height + skipped + 1, dtype=np.int32)
    if not (quoting and frame.height and pl.String in frame.dtypes):
        return lines
    cell = pl.col(pl.String).str
    breaks = frame.select(pl.sum_horizontal(cell.count_matches("\n"))).to_series()
    lines[1:] += breaks.to_numpy().cumsum()[:-1].astype(np.int32)
    if breaks.sum() and frame.width > 1:
        # Two cells that are a lone quote read as one cell that swallows the rows between.
        spanned = cell.count_matches("\n") * (frame.width - 1)
        whole_rows = cell.count_matches(separator, literal=True) == spanned
        ditto = frame.select(pl.any_horizontal(cell.contains(f"^[\n{separator}]") & whole_rows))
        if len(rows := ditto.to_series().arg_true()):
            raise InputError(
                f"line {lines[rows[0]]}: a lone quote swallows the next rows. Write the value out."
            )
    return lines


def read_delimited(given: bytes, schema: Schema, typed: bool = True) -> Table:
    """Without `typed`, every cell is text, as it was written."""
    require_polars()
    data, notes = as_utf_8(given, schema.encoding)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator = _separator(data)
    rows, starts = _sample(data, separator, SAMPLE + (schema.header_row or 0))
    header = _with_row_names(find_header(rows, starts[:-1], schema), rows)
    names, body, skipped = header.names, rows[header.above :], starts[header.above] - 1
    # Trailing separators leave empty cells beyond the header.
    width = max(len(row) for row in [names, *body] if not "".join(row[len(names) :]).strip())
    mark = re.escape(separator).encode()
    quoting = b'"' in data and bool(re.search(rb'(?m)(^|%s *)"' % mark, data))  # 5" is no quote
    if quoting and separator != " " and re.search(rb'%s +"' % mark, data[: 1 << 16]):
        data = re.sub(rb'("[^"]*")|(?<=%s) +(?=")' % mark, rb"\1", data)  # as in "a", "b"
    pad = int(
        data.startswith((b"x^", b"x\1"))
    )  # Polars takes "x^" for the start of compressed data

    def parse(types: Sequence[type[pl.DataType]]) -> pl.DataFrame | None:
        try:
            return pl.read_csv(
                b"\n" + data if pad else data,
                has_header=False,
                skip_lines=skipped + pad,
                quote_char='"' if quoting else None,
                separator=separator,
                schema={str(at): kind for at, kind in enumerate(types)},
                raise_if_empty=False,
                missing_columns="insert",
            )
        except pl.exceptions.PolarsError:
            return None

    frame = reread = None
    if typed and len(data) >= TYPED_FROM:
        frame = parse(_types([*names, *[""] * (width - len(names))], body, schema))
        reread = None if frame is None else partial(read_delimited, given, schema, False)
    frame = parse([pl.String] * width) if frame is None else frame
    if frame is None and (widest := _widest(data.decode(), separator, width, skipped)) > width:
        frame = parse([pl.String] * widest)
    if frame is None:
        raise InputError("it cannot be read as a table. Save it again as CSV or xlsx.")
    lines = _lines(frame, skipped, separator, quoting)
    names = [re.sub(ESCAPED_TEXT, r"\1", name) for name in names]
    if b"'" in data:
        frame = frame.with_columns(pl.col(pl.String).str.replace(ESCAPED_TEXT, "$1"))
    table = named_table(
        [*names, *[""] * (frame.width - len(names))],
        frame,
        lines=lines,
        separator=separator,
        notes=[*notes, *header.notes],
        outcome_last=schema.no_header,
    )
    return replace(table, reread=reread)
