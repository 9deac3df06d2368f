"""A table's header and cells, before any meaning is given to them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from bcl.errors import InputError, suggestion
from cbr.files.limits import check_size
from cbr.files.numbers import convention, numbers
from solvers.bitsets import Array

SAMPLE = 60  # lines in which the header and the separator are sought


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


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row about as full as the rows of data. Above it is a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(count for count in filled if count).most_common(1)
    needed = max(min(2, usual[0][0]), usual[0][0] - 1, usual[0][0] * 0.6) if usual else 1
    return next((at for at, count in enumerate(filled) if count >= needed), 0)


def finish(header: Sequence[str], frame: pl.DataFrame, lines: Array) -> tuple[pl.DataFrame, Array]:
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


def title_note(above: Sequence[Sequence[str]]) -> list[str]:
    titled = any(cell.strip() for row in above for cell in row)
    return [
        f"Row {len(above) + 1} is taken as the header, and the text above it as a title."
    ] * titled
