"""A table from Weka's ARFF, dense or sparse."""

import re

import numpy as np
import polars as pl

from bcl.errors import InputError, at
from cbr.reading.decoding import as_utf_8
from cbr.reading.schema import Schema
from cbr.reading.table import Table, named_table, require_polars

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*?)\s*(?:[,\t]|$|(%.*))")


def _cells(text: str) -> list[str]:
    cells, start = [], 0
    while start < len(text) and (match := _CELL.match(text, start)):
        cells.append(match[1])
        start = match.end()
    return cells


def _unquoted(cell: str) -> str | None:
    if cell.startswith(("'", '"')):
        return re.sub(r"\\(.)", r"\1", cell[1:-1])
    return None if cell == "?" else cell


def _row(text: str, zeros: list[str | None]) -> list[str | None]:
    """`zeros` are the values that a sparse row leaves out."""
    if not text.startswith("{"):
        row = list(map(_unquoted, _cells(text)))
        if len(row) == len(zeros) + 1 and str(row[-1]).startswith("{"):
            raise InputError("it has a weight, which is not read. Make that an attribute.")
        if len(row) != len(zeros):
            raise InputError(f"it has {len(row)} values, for {len(zeros)} attributes.")
        return row
    row = zeros.copy()
    for entry in _cells(text[1:].rpartition("}")[0]):
        index, _, value = entry.partition(" ")
        if not index.isdecimal() or int(index) >= len(row):
            raise InputError(f"{entry!r} is not an attribute's number and a value.")
        row[int(index)] = _unquoted(value.strip())
    return row


def read_arff(data: bytes, schema: Schema) -> Table:
    """A nominal attribute is a category even if its values are numbers."""
    require_polars()
    data, notes = as_utf_8(data, schema.encoding)
    names, nominal, rows, lines, started = [], [], [], [], False
    zeros: list[str | None] = []
    for line, text in enumerate(map(str.strip, data.decode().splitlines()), 1):
        if not text or text.startswith("%"):
            continue
        if started:
            with at(f"line {line}"):
                rows.append(_row(text, zeros))
            lines.append(line)
        elif match := _ATTRIBUTE.fullmatch(text):
            names.append(_unquoted(match[1]) or "")
            nominal.append(match[2].startswith("{"))
            zeros.append(_unquoted(_cells(match[2][1:])[0].rstrip("}")) if nominal[-1] else "0")
        elif not (started := text.lower().startswith("@data")) and text[:9].lower() != "@relation":
            raise InputError(f"line {line}: ARFF has @relation, @attribute or @data here.")
    types = {str(at): pl.Categorical if listed else pl.String for at, listed in enumerate(nominal)}
    frame = pl.DataFrame(rows, dict.fromkeys(types, pl.String), orient="row").cast(types)  # type: ignore[arg-type]
    return named_table(names, frame, lines=np.array(lines, int), notes=notes, outcome_last=True)
