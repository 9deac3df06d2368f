"""A table from Weka's ARFF, dense or sparse."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from bcl.errors import InputError, at
from cbr.reading.decoding import as_utf_8
from cbr.reading.schema import Schema, folded
from cbr.reading.table import Table, named_table, require_polars
from cbr.reading.words import DATE_FIELDS

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_IS_QUOTED = re.compile(_QUOTED)
_UNCOMMENTED = re.compile(rf"(?:(?<![^\s,{{]){_QUOTED}|[^%])*+")
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|[^,\t]*+)(?:\s*+(?:,|$)| *+\t)")
_ENTRY = re.compile(rf"\s*+(\d++\s++{_QUOTED}|[^,]*+)\s*+(?:,|$)")
_INDEXED = re.compile(r"([0-9]{1,9})\s++(.+)")
_WEIGHT = re.compile(r",\s*+\{[^{}]*+\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

Row = list[str | None]


@dataclass(frozen=True)
class _Attribute:
    """`values` are those of a nominal one, and a sparse row that leaves it out means `zero`."""

    name: str
    values: frozenset[str | None] | None
    zero: str | None
    kind: str = "nominal"


def _cells(text: str, pattern: re.Pattern[str] = _CELL) -> list[str]:
    return [match[1].rstrip() for match in pattern.finditer(text) if match[0]]


def _unquoted(cell: str) -> str | None:
    if not cell.startswith(("'", '"')):
        return None if cell == "?" else cell
    if not _IS_QUOTED.fullmatch(cell):
        raise InputError(f"the quote in {cell!r} does not close at the end of its value.")
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])


def _braced(text: str) -> str:
    if not text.endswith("}"):
        raise InputError("it opens a { and does not end with }. Is it cut short, or a % unquoted?")
    return text[1:-1].strip()


def _attribute(name: str, kind: str) -> _Attribute:
    name = _unquoted(name) or ""
    if not kind.startswith("{"):
        zero = None if kind.lower().startswith(("string", "date")) else "0"
        return _Attribute(name, None, zero, kind)
    values = list(map(_unquoted, _cells(_braced(kind))))
    return _Attribute(name, frozenset([*values, None, ""]), values[0] if values else None)


def _sparse(text: str, count: int) -> dict[int, str | None]:
    given: dict[int, str | None] = {}
    for entry in _cells(_braced(text), _ENTRY):
        if not (match := _INDEXED.fullmatch(entry)) or (index := int(match[1])) >= count:
            raise InputError(f"{entry!r} is not an attribute's number and a value.")
        if index in given:
            raise InputError(f"it gives attribute {index} twice. Keep one.")
        given[index] = _unquoted(match[2])
    return given


def _row(text: str, attributes: list[_Attribute], zeros: Row) -> Row:
    if _WEIGHT.search(text):
        raise InputError("it has a weight, which is not read. Make that an attribute.")
    if text.startswith("{"):
        given = _sparse(text, len(zeros))
    elif len(given := dict(enumerate(map(_unquoted, _cells(text))))) != len(zeros):
        raise InputError(f"it has {len(given)} values, for {len(zeros)} attributes.")
    row = zeros.copy()
    for index, value in given.items():
        if (own := attributes[index]).values is not None and value not in own.values:
            raise InputError(
                f"{value!r} is not a value of {own.name!r}. Correct it, or its @attribute."
            )
        row[index] = value
    return row


def _dates(cells: pl.Series, own: _Attribute, lines: list[int]) -> pl.Series:
    """Return the `cells` of a date attribute as dates. Its pattern is written as in Java."""
    pattern, moments = _unquoted(own.kind[4:].strip()) or "yyyy-MM-dd'T'HH:mm:ss", []
    runs = re.finditer(r"'([^']+)'|(.)\2*", pattern)
    form = "".join(r[1] or DATE_FIELDS.get(r[0], DATE_FIELDS.get(r[2], r[0])) for r in runs)
    for cell, line in zip(cells, lines):
        try:
            moments.append((cell and datetime.strptime(cell, form)) or None)
        except (ValueError, re.error):
            remedy = f"Correct it, or --ignore {own.name!r}."
            raise InputError(f"line {line}: {cell!r} is no date like {pattern}. {remedy}") from None
    return pl.Series(cells.name, moments, pl.Datetime)


def read_arff(data: bytes, schema: Schema) -> Table:
    """Read ARFF. A nominal or string attribute is a category even if its values are numbers."""
    require_polars()
    data, notes = as_utf_8(data, schema.encoding)
    attributes: list[_Attribute] = []
    zeros: Row = []
    rows, lines, started = [], [], False
    for line, text in enumerate(map(bytes.decode, data.splitlines()), 1):
        if "%" in text and (code := _UNCOMMENTED.match(text)):
            text = code[0]
        if not (text := text.strip()):
            continue
        with at(f"line {line}"):
            if started:
                rows.append(_row(text, attributes, zeros))
                lines.append(line)
            elif match := _ATTRIBUTE.fullmatch(text):
                attributes.append(_attribute(*match.groups()))
                zeros.append(attributes[-1].zero)
            elif not (started := text.lower() == "@data") and text[:9].lower() != "@relation":
                raise InputError("ARFF has @relation, @attribute NAME TYPE or a lone @data here.")
    names = [own.name for own in attributes]
    frame = pl.DataFrame(rows, {str(at): pl.String for at in range(len(names))}, orient="row")
    listed = [at for at, own in enumerate(attributes) if own.kind.lower() in ("nominal", "string")]
    frame = frame.cast({str(at): pl.Categorical for at in listed})
    kept = {*map(folded, [*schema.features, *schema.ignore])}  # dates that stay as they are written
    for cells, own in zip(frame.get_columns(), attributes):
        if own.kind.lower().startswith("date") and folded(own.name) not in kept:
            frame = frame.with_columns(_dates(cells, own, lines))
    return named_table(names, frame, lines=np.array(lines, int), notes=notes, outcome_last=True)
