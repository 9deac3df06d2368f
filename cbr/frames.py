"""Results as data frames that join to the one that the cases came from."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any, Generic, TypeVar

from bcl.errors import InputError
from bcl.space.features import YES_NO
from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array

Entry = TypeVar("Entry")


def row_keys(casebase: Casebase) -> Any:
    """Each case's label in its pandas frame or else its row, from 0, in its frame or file."""
    table = casebase.origin.table
    rows = casebase.positions if table is None else table.source_rows[casebase.positions]
    return rows if table is None or table.index is None else table.index[rows]


def own_labels(casebase: Casebase) -> dict[str | None, object]:
    """Return each outcome as the number or the truth value that it was in the user's frame. If it
    was text, or the cases came from a file, return none."""
    table, schema = casebase.origin.table, casebase.origin.schema
    if table is None or casebase.origin.path or schema is None or schema.positive:
        return {}
    cells = table.frame[str(schema.outcome_column)].drop_nulls()
    if not (len(cells) and isinstance(first := cells[0], int | float)):
        return {}
    labels = casebase.vocabulary.outcomes
    if isinstance(first, bool):
        return {label: YES_NO.get(label.casefold(), label) for label in labels}
    with suppress(ValueError):  # an outcome that no case has may be named in words
        return {label: type(first)(label) for label in labels}
    return {}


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
            {n: c for n, c in columns.items() if not by_case or n not in own},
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
        labels, columns = own_labels(self.casebase), dict(self)
        if "outcome" in columns:
            columns["outcome"] = [labels.get(label, label) for label in columns["outcome"]]
        return to_frame(self.casebase, columns, library)

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())


class Entries(list[Entry], Generic[Entry]):
    """A list of `entries` about a `casebase`, such as its groups, that can be had as a frame."""

    def __init__(self, casebase: Casebase, entries: Iterable[Entry] = ()) -> None:
        super().__init__(entries)
        self.casebase = casebase

    def to_frame(self, library: str | None = None) -> Any:
        """Return a frame with a row for each entry, and a column for each of its figures. The
        `library` is "pandas" or "polars"; by default, that of the cases' own frame."""
        names = [field.name for field in fields(self[0]) if field.repr] if self else []  # type: ignore[arg-type]
        columns = {name: [getattr(entry, name) for entry in self] for name in names}
        flat = {n: c for n, c in columns.items() if not isinstance(c[0], Mapping | list | tuple)}
        return to_frame(self.casebase, flat, library, by_case=False)
