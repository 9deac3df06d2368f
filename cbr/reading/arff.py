"""A table from Weka's ARFF, dense or sparse."""

import re
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from bcl.errors import InputError, at
from bcl.options import option
from cbr.reading.decoding import as_utf_8
from cbr.reading.known_words import DATE_FIELDS
from cbr.reading.schema import Schema, folded
from cbr.reading.table import Table, named_table

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_UNCOMMENTED = re.compile(rf"(?:(?<![^\s,{{]){_QUOTED}|[^%])*+")
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+({_QUOTED}|[^,\t]*+)(?:\s*+(?:,|$)| *+\t)")
_ENTRY = re.compile(rf"\s*+(\d++\s++{_QUOTED}|[^,]*+)\s*+(?:,|$)")
_INDEXED = re.compile(r"([0-9]{1,9})\s++(.+)")
_WEIGHT = re.compile(r",\s*+\{[^{}]*+\}$")
_ISO_8601 = "yyyy-MM-dd'T'HH:mm:ss"
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Attribute(NamedTuple):
    """One column. A sparse row that leaves it out means `zero`. A nominal attribute lists its
    `values`, and a date has a `pattern` in Java's notation."""

    name: str
    dtype: type[pl.DataType]
    zero: str | None = None
    values: frozenset[str | None] | None = None
    pattern: str | None = None


def _cells(text: str, pattern: re.Pattern[str] = _CELL) -> list[str]:
    return [match[1].rstrip() for match in pattern.finditer(text) if match[0]]


def _unquoted(cell: str) -> str | None:
    if not cell.startswith(("'", '"')):
        return None if cell == "?" else cell
    if not re.fullmatch(_QUOTED, cell):
        raise InputError(f"the quote in {cell!r} does not close at the end of its value.")
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])


def _braced(text: str) -> str:
    if not text.endswith("}"):
        raise InputError("it opens a { and does not end with }. Is it cut short, or a % unquoted?")
    return text[1:-1].strip()


def _attribute(name: str, kind: str, schema: Schema) -> _Attribute:
    name, word = _unquoted(name) or "", kind.lower()
    if kind.startswith("{"):
        values = list(map(_unquoted, _cells(_braced(kind)))) or [None]
        return _Attribute(name, pl.Categorical, values[0], frozenset([*values, None, ""]))
    if not word.startswith(("string", "date")):
        return _Attribute(name, pl.String, "0")
    if word.startswith("s") or folded(name) in map(folded, [*schema.features, *schema.ignore]):
        return _Attribute(name, pl.Categorical if word == "string" else pl.String)
    return _Attribute(name, pl.Datetime, pattern=_unquoted(kind[4:].strip()) or _ISO_8601)


def _sparse(text: str, count: int) -> dict[int, str | None]:
    given: dict[int, str | None] = {}
    for entry in _cells(_braced(text), _ENTRY):
        if not (match := _INDEXED.fullmatch(entry)) or (index := int(match[1])) >= count:
            raise InputError(f"{entry!r} is not an attribute's number and a value.")
        if index in given:
            raise InputError(f"it gives attribute {index} twice. Keep one.")
        given[index] = _unquoted(match[2])
    return given


def _value(cell: str | None, own: _Attribute) -> str | datetime | None:
    if own.values is not None and cell not in own.values:
        raise InputError(f"{cell!r} is not a value of {own.name!r}. Correct it, or its @attribute.")
    if own.pattern is None:
        return cell
    runs = re.findall(r"'([^']+)'|((.)\3*)", own.pattern)
    form = "".join(text or DATE_FIELDS.get(run, DATE_FIELDS.get(c, run)) for text, run, c in runs)
    try:
        return datetime.strptime(cell, form) if cell else None
    except (ValueError, re.error):
        remedy = f"Correct it, or {option('ignore', own.name)}."
        raise InputError(f"{cell!r} is no date like {own.pattern}. {remedy}") from None


def _row(text: str, attributes: list[_Attribute]) -> list[str | datetime | None]:
    if _WEIGHT.search(text):
        raise InputError("it has a weight, which is not read. Make that an attribute.")
    if text.startswith("{"):
        given = _sparse(text, len(attributes))
    elif len(given := dict(enumerate(map(_unquoted, _cells(text))))) != len(attributes):
        raise InputError(f"it has {len(given)} values, for {len(attributes)} attributes.")
    return [_value(given[at], a) if at in given else a.zero for at, a in enumerate(attributes)]


def read_arff(data: bytes, schema: Schema) -> Table:
    """Read ARFF. A nominal or string attribute is a category even if its values are numbers."""
    data, notes = as_utf_8(data, schema.encoding)
    attributes: list[_Attribute] = []
    rows, lines, started = [], [], False
    for line, text in enumerate(map(bytes.decode, data.splitlines()), 1):
        if "%" in text and (code := _UNCOMMENTED.match(text)):
            text = code[0]
        if not (text := text.strip()):
            continue
        with at(f"line {line}"):
            if started:
                rows.append(_row(text, attributes))
                lines.append(line)
            elif match := _ATTRIBUTE.fullmatch(text):
                attributes.append(_attribute(match[1], match[2], schema))
            elif not (started := text.lower() == "@data") and text[:9].lower() != "@relation":
                raise InputError("ARFF has @relation, @attribute NAME TYPE or a lone @data here.")
    names = [own.name for own in attributes]
    frame = pl.DataFrame(rows, {str(at): a.dtype for at, a in enumerate(attributes)}, orient="row")
    return replace(named_table(names, frame, np.array(lines, int), notes), outcome_last=True)
