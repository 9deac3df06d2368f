"""A table from text that is separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, repeat, zip_longest

import numpy as np
import polars as pl

from bcl.errors import InputError
from cbr.reading.decoding import as_utf_8
from cbr.reading.header import SAMPLE, Rows, find_header, first_full_row, rows_naming_outcome
from cbr.reading.known_words import DOTTED_NAME, ID_NAME
from cbr.reading.non_cases import FOOTNOTE
from cbr.reading.saved_marks import ESCAPED_TEXT
from cbr.reading.schema import Schema, folded, words
from cbr.reading.table import Table, named_table
from solvers.dominance.bitsets import Array

TYPED_FROM = 1 << 20  # bytes; below it, parsing numbers with the file would save no time; a guess
_LONGEST = 2**31 - 1  # characters in a cell, which may hold a whole judgment
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,8})?")
_DECIMAL = re.compile(r"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)?")
_NO_THOUSANDS = re.compile(r".*\.(?!\d{3}$).*|-?0\..*")


def _sample(data: bytes, separator: str, count: int) -> tuple[list[list[str]], list[int]]:
    """Return the first rows, and the line on which each starts, with one more for their end."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n")
    source = (line.strip(" \n") + "\n" for line in text) if separator == " " else text
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    rows, lines, limit = [], [1], csv.field_size_limit(_LONGEST)
    for row in islice(reader, count):
        rows.append(row)
        lines.append(reader.line_num + 1)
    csv.field_size_limit(limit)
    return rows, lines


def _regularity(rows: Rows) -> tuple[float, int]:
    """Return the share of `rows` that are as wide as the first full one, and that width."""
    body = [row for row in rows[first_full_row(rows) :] if row]
    width = len(body[0]) if body else 0
    regular = sum(width <= len(row) <= width + 1 for row in body)
    return (regular / len(rows) if width > 1 else 0), width


def _separator(data: bytes, schema: Schema) -> tuple[str, list[list[str]], list[int]]:
    """Return the separator under which the first rows are most regular, and their `_sample`.

    Spaces occur inside cells too, so they separate only where nothing else gives a table.
    """
    samples = {mark: _sample(data, mark, SAMPLE + (schema.header_row or 0)) for mark in ",;\t| "}
    scores = {mark: _regularity(rows) for mark, (rows, _) in samples.items()}
    best = max(",;\t|", key=scores.__getitem__)
    named = rows_naming_outcome(samples[" "][0], schema) and scores[" "] >= scores[best]
    if scores[" "][0] and (scores[best][1] < 2 or named):
        cells = {folded(cell) for row in samples[best][0] for cell in row}
        best = best if cells & {*map(folded, schema.features), *schema.outcome_names} else " "
    return best, *samples[best]


def _type(name: str, cells: list[str], schema: Schema) -> type[pl.DataType]:
    """Return the type in which to parse a column: a numeric one if its first `cells` are plain
    numbers, and otherwise text."""
    # Digits of one width may be codes, some of which have zeros in front further down.
    even = len(widths := {len(cell) for cell in cells if cell}) == 1 and min(widths) > 2
    if ID_NAME.fullmatch(name) or name == schema.id_column or re.search(DOTTED_NAME, words(name)):
        return pl.String
    if any(cells) and all(map(_WHOLE.fullmatch, cells)):
        return pl.String if even else pl.Int32
    decimals = all(map(_DECIMAL.fullmatch, cells)) and any(map(_NO_THOUSANDS.fullmatch, cells))
    return pl.Float64 if decimals and schema.decimal != "," else pl.String


def _check_rows(text: str, separator: str, width: int, skipped: int) -> None:
    """Refuse, with its line, a row that has too many cells or a stray quote."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    line, stray, physical, limit = 0, 0, text.split("\n"), csv.field_size_limit(_LONGEST)
    try:
        for row in reader:
            if line >= skipped and "".join(row[width:]).strip() and not FOOTNOTE.match(row[0]):
                raise InputError(
                    f"line {line + 1}: it has {len(row)} cells, but the header has {width}. "
                    f"Put quotes around any cell that contains {separator!r}."
                )
            # Had a cell been quoted, its quotes would be doubled.
            if not stray and line >= skipped and any('"' in c and c in physical[line] for c in row):
                stray = line + 1
            line = reader.line_num
    except csv.Error:
        stray = line + 1
    finally:
        csv.field_size_limit(limit)
    if stray:
        raise InputError(
            f"line {stray}: a quote is not closed, or is not around its whole cell. Put quotes "
            'around the cell, and double those inside it, as in "5"" pipe".'
        )


def _lines(frame: pl.DataFrame, skipped: int, separator: str, quoting: bool) -> Array:
    """Return the line on which each row starts. A quoted cell may span lines."""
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


def _short_rows(
    data: bytes, frame: pl.DataFrame, lines: Array, names: Sequence[str], separator: str
) -> dict[int, str]:
    """Return the rows that Polars padded, each with a message."""
    width = max((at for at, name in enumerate(names, 1) if name.strip()), default=1)
    if width < 2 or not len(rows := frame.to_series(width - 1).is_null().arg_true().to_numpy()):
        return {}
    starts = np.r_[0, np.flatnonzero(np.frombuffer(data, np.uint8) == 10) + 1, len(data)]
    ends = starts[np.r_[lines - 1, -1]]
    spans = ends[rows].tolist(), ends[rows + 1].tolist()
    counts = 1 + np.fromiter(map(data.count, repeat(ord(separator)), *spans), int)
    if b'"' in data and pl.String in frame.dtypes:
        quoted = pl.sum_horizontal(pl.col(pl.String).str.count_matches(separator, literal=True))
        counts -= frame[rows].select(quoted).to_series().to_numpy()
    fault = "it has {} cells, but the header has {}. Add the missing ones, or write n/a for them."
    short = zip(rows[counts < width].tolist(), counts[counts < width].tolist())
    return {row: fault.format(count, width) for row, count in short}


def read_delimited(given: bytes, schema: Schema, typed: bool = True) -> Table:
    """Read delimited text. Without `typed`, every cell is text, as it was written.

    The body is parsed once, and in a large file its numbers are converted on the way. It is parsed
    again only if a later row belies the first ones, as a word among numbers or an extra cell does.
    """
    data, notes = as_utf_8(given, schema.encoding)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator, rows, starts = _separator(data, schema)
    if separator == " ":  # columns may be aligned by several spaces
        data = re.sub(rb'(?m)("[^"]*")|^ +| +$| +(?= )', rb"\1", data)
    header = find_header(rows, starts[:-1], schema)
    names, body, skipped = header.names, rows[header.above :], starts[header.above] - 1
    # Trailing separators leave empty cells beyond the header.
    width = max(len(row) for row in [names, *body] if not "".join(row[len(names) :]).strip())
    mark = re.escape(separator).encode()
    quoting = b'"' in data and bool(re.search(rb'(?m)(^|%s *)"' % mark, data))  # 5" is no quote
    if quoting and separator != " " and re.search(rb'%s +"' % mark, data[: 1 << 16]):
        data = re.sub(rb'("[^"]*")|(?<=%s) +(?=")' % mark, rb"\1", data)  # as in "a", "b"
    pad = int(data.startswith((b"x^", b"x\1")))  # which Polars takes for compressed data

    def parse(types: Sequence[type[pl.DataType]], ragged: bool = False) -> pl.DataFrame | None:
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                b"\n" + data if pad else data,
                has_header=False,
                skip_lines=skipped + pad,
                quote_char='"' if quoting else None,
                separator=separator,
                schema={str(at): kind for at, kind in enumerate(types)},
                raise_if_empty=False,
                missing_columns="insert",
                truncate_ragged_lines=ragged,
            )
        return None

    frame, names = None, [*names, *[""] * (width - len(names))]
    if typed and len(data) >= TYPED_FROM:
        named = {folded(n) for n, f in schema.features.items() if f.kind in ("ordered", "category")}
        first = zip_longest(names, *(row[:width] for row in body), fillvalue="")
        frame = parse([pl.String if folded(n) in named else _type(n, c, schema) for n, *c in first])
    reread = None if frame is None else partial(read_delimited, given, schema, False)
    if frame is None and (frame := parse([pl.String] * width)) is None:
        _check_rows(data.decode(), separator, width, skipped)
        if (frame := parse([pl.String] * width, ragged=True)) is None:
            raise InputError("it cannot be read as a table. Save it again as CSV or xlsx.")
    lines = _lines(frame, skipped, separator, quoting)
    short = _short_rows(data, frame, lines, names, separator)
    names = [re.sub(ESCAPED_TEXT, r"\1", name) for name in names]
    if b"'" in data:
        frame = frame.with_columns(pl.col(pl.String).str.replace(ESCAPED_TEXT, "$1"))
    table = named_table(names, frame, lines, [*notes, *header.notes])
    return replace(table, separator=separator, reread=reread, short=short)
