"""Results as data frames that join to the one that the cases came from."""

from collections.abc import Mapping, Sequence
from typing import Any

from bcl.errors import InputError
from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array


def row_keys(casebase: Casebase) -> Any:
    """Each case's label in its pandas frame or else its row, from 0, in its frame or file."""
    table = casebase.origin.table
    rows = casebase.positions if table is None else table.source_rows[casebase.positions]
    return rows if table is None or table.index is None else table.index[rows]


def to_frame(
    casebase: Casebase,
    columns: Mapping[str, Sequence[Any] | Array],
    library: str | None = None,
    by_case: bool = True,
) -> Any:
    """A pandas frame if the cases came from one, and otherwise a Polars frame.

    `by_case`, it has a row for each case, with `row_keys` as its index or as its column "row".
    """
    table = casebase.origin.table
    library = library or ("polars" if table is None or table.index is None else "pandas")
    if library == "pandas":
        import pandas

        # What the frame has already would keep the two from being joined.
        own = table.frame.columns if table is not None and table.index is not None else ()
        return pandas.DataFrame(
            {n: c for n, c in columns.items() if n not in own},
            index=row_keys(casebase) if by_case else None,
        )
    if library != "polars":
        raise InputError(f"{library!r} is not a library of frames. Choose 'pandas' or 'polars'.")
    import polars

    keyed = {"row": row_keys(casebase), **columns} if by_case else columns
    return polars.DataFrame(
        {
            name: list(cells) if hasattr(cells, "is_unique") else cells
            for name, cells in keyed.items()
        }
    )


class Findings(dict[str, list[Any]]):
    """A dict of named `columns`, each with an entry for every case of the `casebase`."""

    def __init__(self, casebase: Casebase, columns: Mapping[str, list[Any]]) -> None:
        super().__init__(columns)
        self.casebase = casebase

    def to_frame(self, library: str | None = None) -> Any:
        """As a frame that joins to the cases' own: `library` is "pandas" or "polars"."""
        return to_frame(self.casebase, self, library)

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())
