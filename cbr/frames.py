"""Results as data frames that join to the one that the cases came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar, cast

import numpy as np

from bcl.errors import InputError
from cbr.casebase import Casebase
from cbr.reading.labels import OutcomeColumn, OwnLabels
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Frame: TypeAlias = "pd.DataFrame | pl.DataFrame"
Columns: TypeAlias = "Mapping[str, Sequence[object] | Array]"
Entry = TypeVar("Entry")


def row_keys(casebase: Casebase) -> "Array | pd.Index":
    """Return each case's label in its pandas frame, or else its row in its source, from 0."""
    table = casebase.origin.table
    rows = casebase.positions if table is None else table.source_rows[casebase.positions]
    return rows if table is None or table.index is None else table.index[rows]


def _for_pandas(cells: Sequence[object] | Array) -> object:
    import pandas as pd

    dtype = cells.dtype if isinstance(cells, OutcomeColumn) else None
    if isinstance(dtype, pd.CategoricalDtype) and not {*cells} <= {None, *dtype.categories}:
        return cells  # pandas would blank an outcome that is not among the categories
    own_type = isinstance(dtype, pd.api.extensions.ExtensionDtype)
    return pd.array(list(cells), dtype) if own_type else cells


def _for_polars(cells: Sequence[object] | Array) -> object:
    import polars as pl

    if isinstance(cells, OutcomeColumn) and isinstance(cells.dtype, pl.DataType):
        typed = pl.Series(cells).cast(cells.dtype, strict=False)
        return typed if typed.null_count() == cells.count(None) else cells
    return list(cells) if hasattr(cells, "is_unique") else cells  # a pandas index


def to_frame(
    casebase: Casebase | None, columns: Columns, library: str | None = None, by_case: bool = True
) -> Frame:
    """Return the `columns` as a frame of the `library`, which is "pandas" or "polars". By default
    it is pandas if the cases of the `casebase` came from a pandas frame.

    If the columns are `by_case`, the frame has `row_keys` as its index or as its column "row".
    """
    table = None if casebase is None else casebase.origin.table
    keys = row_keys(casebase) if casebase is not None and by_case else None
    own = table.frame.columns if table is not None and table.index is not None else []
    library = library or ("pandas" if own else "polars")
    if library == "pandas":
        import pandas as pd

        # A column that the user's frame has already would keep the two from being joined.
        new = {n: _for_pandas(c) for n, c in columns.items() if not by_case or n not in own}
        return pd.DataFrame(new, index=keys)
    if library != "polars":
        raise InputError(f"{library!r} is not a library of frames. Choose 'pandas' or 'polars'.")
    import polars as pl

    keyed = columns if keys is None else {"row": keys, **columns}
    # Not strict, since a column of numbers may start with whole ones.
    return pl.DataFrame({name: _for_polars(c) for name, c in keyed.items()}, strict=False)


def own_outcomes(casebase: Casebase | None, labels: Iterable[str | None]) -> OutcomeColumn:
    """Return outcomes, given by their `labels`, in the type that they had in the frame that the
    `casebase` came from."""
    return (OwnLabels() if casebase is None else casebase.origin.labels).column(labels)


class Findings(dict[str, list[object]]):
    """A dict of named `columns`, each with an entry for every case of the `casebase`."""

    def __init__(self, casebase: Casebase, columns: Mapping[str, list[object]]) -> None:
        super().__init__(columns)
        self.casebase = casebase

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each case, which joins to the cases' own frame. The
        `library` is "pandas" or "polars"."""
        columns = dict(self)
        if "outcome" in columns:
            columns["outcome"] = own_outcomes(self.casebase, map(str, columns["outcome"]))
        return to_frame(self.casebase, columns, library)

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())


class Entries(list[Entry], Generic[Entry]):
    """A list of `entries` about a `casebase`, such as its groups, that can be had as a frame.

    Each entry is a dataclass or a named tuple of one `kind`. The fields named in `outcomes` hold
    outcomes.
    """

    def __init__(
        self,
        casebase: Casebase,
        entries: Iterable[Entry] = (),
        *,
        kind: type[Entry],
        outcomes: Sequence[str] = (),
    ) -> None:
        super().__init__(entries)
        self.casebase, self._kind, self._outcomes = casebase, kind, outcomes

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each entry, and a column for each of its figures. The
        `library` is "pandas" or "polars"; by default, that of the cases' own frame."""
        shown = [f.name for f in fields(self._kind) if f.repr] if is_dataclass(self._kind) else []
        columns: dict[str, Sequence[object]] = {}
        for name in shown or getattr(self._kind, "_fields", []):
            cells = [getattr(entry, name) for entry in self]
            if not any(isinstance(cell, Mapping | list | tuple) for cell in cells):
                own = name in self._outcomes
                columns[name] = own_outcomes(self.casebase, cells) if own else cells
        return to_frame(self.casebase, columns, library, by_case=False)


class PairCounts(dict[str, int]):
    """A dict of `counts` of pairs, one for each feature of a `casebase`."""

    def __init__(self, casebase: Casebase, counts: Mapping[str, int]) -> None:
        super().__init__(counts)
        self.casebase = casebase

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with the columns "feature" and "pairs". The `library` is "pandas" or
        "polars"; by default, that of the cases' own frame."""
        columns: Columns = {"feature": list(self), "pairs": list(self.values())}
        return to_frame(self.casebase, columns, library, by_case=False)


class Statuses(np.ndarray[tuple[int], np.dtype[np.str_]]):
    """An array with a status for each case of a casebase. Indexing it or computing with it gives a
    plain array."""

    casebase: Casebase

    @classmethod
    def of(cls, casebase: Casebase, statuses: Array) -> "Statuses":
        """Return the `statuses` of the cases of a `casebase`, in the order of its rows."""
        array = statuses.view(cls)
        array.casebase = casebase
        return array

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each case, which joins to the cases' own frame. The
        `library` is "pandas" or "polars"."""
        columns = {"id": self.casebase.ids(), "earlier_cases": self.tolist()}
        return to_frame(self.casebase, columns, library)

    def __getitem__(self, index: object) -> Array:
        return np.asarray(self).__getitem__(cast(slice, index))

    def __array_wrap__(  # type: ignore[override]
        self, array: Array, context: object = None, scalar: bool = False
    ) -> Array:
        return np.asarray(array)[()] if scalar else np.asarray(array)

    def __reduce__(self) -> str | tuple[object, ...]:
        plain = np.asarray(self)
        return (Statuses.of, (self.casebase, plain)) if vars(self) else plain.__reduce__()

    def __repr__(self) -> str:
        return repr(np.asarray(self))
