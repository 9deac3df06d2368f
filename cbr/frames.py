"""Results as data frames that join to the one that the cases came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar

from bcl.errors import InputError
from cbr.casebase import Casebase
from cbr.reading.labels import OutcomeColumn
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
    casebase: Casebase, columns: Columns, library: str | None = None, by_case: bool = True
) -> Frame:
    """Return the `columns` as a frame of the `library`, which is "pandas" or "polars". By default
    it is pandas if the cases came from a pandas frame.

    If the columns are `by_case`, the frame has `row_keys` as its index or as its column "row".
    """
    table = casebase.origin.table
    own = table.frame.columns if table is not None and table.index is not None else []
    library = library or ("pandas" if own else "polars")
    if library == "pandas":
        import pandas as pd

        # A column that the user's frame has already would keep the two from being joined.
        new = {n: _for_pandas(c) for n, c in columns.items() if not by_case or n not in own}
        return pd.DataFrame(new, index=row_keys(casebase) if by_case else None)
    if library != "polars":
        raise InputError(f"{library!r} is not a library of frames. Choose 'pandas' or 'polars'.")
    import polars as pl

    keyed = {"row": row_keys(casebase), **columns} if by_case else columns
    return pl.DataFrame({name: _for_polars(cells) for name, cells in keyed.items()})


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
            columns["outcome"] = self.casebase.origin.labels.column(map(str, columns["outcome"]))
        return to_frame(self.casebase, columns, library)

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())


class Entries(list[Entry], Generic[Entry]):
    """A list of `entries` about a `casebase`, such as its groups, that can be had as a frame."""

    def __init__(self, casebase: Casebase, entries: Iterable[Entry] = ()) -> None:
        super().__init__(entries)
        self.casebase = casebase

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each entry, and a column for each of its figures. The
        `library` is "pandas" or "polars"; by default, that of the cases' own frame."""
        names = [f.name for e in self[:1] if is_dataclass(e) for f in fields(e) if f.repr]
        columns = {name: [getattr(entry, name) for entry in self] for name in names}
        flat = {n: c for n, c in columns.items() if not isinstance(c[0], Mapping | list | tuple)}
        return to_frame(self.casebase, flat, library, by_case=False)
