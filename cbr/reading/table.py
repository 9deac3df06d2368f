"""A table's header and cells, before any meaning is given to them."""

import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np
import polars as pl

from bcl.errors import InputError, listing, suggestion
from bcl.options import option
from bcl.space.numbers import EXACT
from bcl.space.vocabulary import Value
from cbr.reading.limits import check_size
from cbr.reading.numbers import convention, is_padded, numbers
from cbr.reading.schema import folded
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    import pandas as pd

EMPTY = "it is empty. A table needs a header, and then a row for each case."
_polars_ran_in: list[int] = []


@contextmanager
def by_library(failure: str) -> Iterator[None]:
    """Raise whatever a library raises in this block as an `InputError`. Its message is `failure`,
    with the library's own words in place of {}."""
    try:
        yield
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise InputError(failure.format(error)) from None


def require_polars() -> None:
    """Refuse to use Polars after a fork, where a call would wait for its lost threads."""
    _polars_ran_in[:] = _polars_ran_in or [os.getpid()]
    if _polars_ran_in != [os.getpid()]:
        raise InputError(
            "a table cannot be read in a process that was forked after its parent read one. Start"
            ' the workers with multiprocessing.get_context("spawn"), or read it in the parent.'
        )


def is_blank(series: pl.Series) -> pl.Series:
    """Flag the cells that are empty."""
    if series.dtype == pl.String:
        return series.str.strip_chars().fill_null("") == ""
    return series.is_null()


def is_flat(series: pl.Series) -> bool:
    """Tell whether each cell is one number, word or date, and no list, record or run of bytes."""
    kind = series.dtype
    return not (kind.is_nested() or isinstance(kind, pl.Binary | pl.BaseExtension))


def numbered(ids: pl.Series) -> list[str]:
    """Make `ids` distinct. A repeated 17 becomes 17, 17#2, 17#3 and so on."""
    while ids.n_unique() < len(ids):  # again if the table has a 17#2 of its own
        turn = pl.int_range(1, pl.len() + 1).over("id")
        marked = pl.when(turn > 1).then(pl.format("{}#{}", "id", turn)).otherwise("id")
        ids = pl.DataFrame({"id": ids}).select(marked).to_series()
    return ids.to_list()


@dataclass(frozen=True, eq=False)
class Table:
    """A table with a row for each case, and no empty rows. Its columns keep the types that their
    source gave them."""

    stored: pl.DataFrame | bytes  # bytes once pickled, so that a forked worker can hold it
    source_rows: Array  # each row's place in its source
    lines: Array | None = None
    separator: str | None = None
    notes: Sequence[str] = ()
    namesakes: Mapping[str, str] = field(default_factory=dict)  # renamed column: the first one
    outcome_last: bool = False  # the format puts the outcome in the last column
    sheet: str | None = None
    native: Mapping[str, Sequence[object]] = field(default_factory=dict)  # a workbook's own values
    reread: Callable[[], "Table"] | None = None  # with every cell as it was written
    id_column: str | None = None  # that the format itself names
    index: "pd.Index | None" = None
    short: Mapping[int, str] = field(default_factory=dict)  # source rows with too few cells

    @cached_property
    def _frame(self) -> pl.DataFrame:
        stored = self.stored
        return pl.read_ipc(io.BytesIO(stored)) if isinstance(stored, bytes) else stored

    @property
    def frame(self) -> pl.DataFrame:
        """Return the cells."""
        require_polars()
        return self._frame

    def __getstate__(self) -> dict[str, object]:
        state = {key: value for key, value in vars(self).items() if key != "_frame"}
        packed = isinstance(self.stored, bytes)
        return state if packed else state | {"stored": self.frame.write_ipc(None).getvalue()}

    def __len__(self) -> int:
        return len(self.source_rows)

    @cached_property
    def _names(self) -> dict[str, str]:
        columns = self.frame.columns
        return {folded(name): name for name in reversed(columns)} | dict(zip(columns, columns))

    def find(self, name: str) -> str | None:
        """Return the column's own spelling of this `name`, or None if there is no such column."""
        return self._names.get(name) or self._names.get(folded(name))

    def named(self, name: str) -> str:
        """Return the column's own spelling of this `name`, or refuse it with a suggestion."""
        if (found := self.find(name)) is None:
            raise InputError(f"there is no column {name!r}. {suggestion(name, self.frame.columns)}")
        return found

    def where(self, rows: Sequence[int] | Array) -> str:
        """Return the places of some `rows` in words, such as "lines 4, 9"."""
        word = ("row" if self.lines is None else "line") + ("s" if len(rows) > 1 else "")
        more = f" and {len(rows) - 12:,} more" if len(rows) > 12 else ""
        places = self.source_rows[rows[:12]] + 1 if self.lines is None else self.lines[rows[:12]]
        return f"{word} {listing(places, 12)}{more}"

    def flat(self, name: str) -> pl.Series:
        """Return a column, or refuse it by name if its cells are not single values."""
        if is_flat(series := self.frame[self.named(name)]):
            return series
        what = "records, nested lists or bytes. Give each part a column of its own"
        if series.dtype == pl.List(pl.String):
            what = "lists. If they are the factors, call it `facts`, or name it by facts_column"
        raise InputError(f"the column {name!r} holds {what}; or add {option('ignore', name)}.")

    def texts(self, name: str) -> pl.Series:
        """Return a column's cells as text, with "" for a blank."""
        return self.flat(name).cast(pl.String).str.strip_chars().fill_null("")

    def without(self, rows: Sequence[int] | Array) -> "Table":
        """Return the table without these `rows`."""
        return self.take(np.delete(np.arange(len(self)), np.asarray(rows, int)))

    def take(self, kept: Array) -> "Table":
        """Return the table with only the rows that are `kept`, which may repeat."""
        lines = None if self.lines is None else self.lines[kept]
        places = self.source_rows[kept]
        return replace(self, stored=self.frame[kept], source_rows=places, lines=lines)

    def noting(self, *notes: str) -> "Table":
        """Return the table with more `notes` for the user."""
        return replace(self, notes=(*self.notes, *notes))

    def distinct(self, name: str, rows: Array) -> tuple[list[Any], Array]:
        """Return the `values` of a column's distinct cells, and each row's place among them."""
        cells = self.flat(name).gather(rows).cast(pl.String).fill_null("")
        first = cells.arg_unique().to_numpy()
        codes = cells.cast(pl.Enum(cells.gather(first))).to_physical().to_numpy()
        return self.values(name, rows[first]), codes

    def values(self, name: str, rows: Array) -> list[Value | None]:
        """Return a column's cells, as numbers if they all are and none would lose a digit."""
        cells = self.flat(name).gather(rows).cast(pl.String).str.strip_chars()
        mark = None if is_padded(cells) else convention(cells, self.separator == ";")
        parsed = numbers(cells, mark) if mark in (".", ",") else None
        return (parsed if parsed is not None and parsed.abs().lt(EXACT).all() else cells).to_list()


def named_table(
    header: Sequence[str],
    frame: pl.DataFrame,
    lines: Array | None = None,
    notes: Sequence[str] = (),
    native: Sequence[Sequence[object]] = (),
) -> Table:
    """Return the `frame` as a table whose columns have the names in `header`. Empty columns with no
    name are dropped, and so are empty rows if the table has the `lines` of a file."""
    check_size(frame.height, frame.width - 2)  # an id and an outcome are no features
    names = [normalize("NFC", " ".join(given.split())) for given in header]
    taken, first = set(map(folded, names)), dict[str, pl.Series]()
    kept, own, namesakes, notes = [], dict[str, Sequence[object]](), {}, list(notes)
    for at, (name, series) in enumerate(zip(names, frame.iter_columns())):
        if not name and is_blank(series).all():
            continue
        name = name or f"unnamed {at + 1}"
        if (other := first.get(folded(name))) is None:
            first[folded(name)] = series.alias(name)
        elif series.equals(other):
            notes.append(f"Column {other.name!r} is there twice, with the same cells. One is read.")
            continue
        else:
            while folded(name) in taken:
                name += "'"
            taken.add(folded(name))
            namesakes[name] = other.name
        kept.append(series.alias(name))
        own |= {name: native[at]} if native else {}
    if not kept:
        raise InputError(EMPTY)
    empty = np.arange(frame.height)
    table = Table(pl.DataFrame(kept), empty, lines, notes=notes, namesakes=namesakes, native=own)
    if lines is None:
        return table
    for series in kept:
        cells = series if len(empty) == frame.height else series.gather(empty)
        if not len(empty := empty[is_blank(cells).to_numpy()]):
            return table
    return table.without(empty)
