"""The cells of a casebase's table as the user wrote them, before the reader tidied them."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array

Cell = str | float | bool | None


def blank_flags(casebase: Casebase, name: str) -> Array:
    """Return a flag for each case that has no value for this feature."""
    if casebase.blanks is None:
        return np.zeros(len(casebase), bool)
    return casebase.blanks[:, casebase.vocabulary.index(name)]


def cells(casebase: Casebase, name: str, rows: Array) -> list[Cell]:
    """Return the cells of these `rows` in one column, or nothing if no table has that column."""
    table = casebase.origin.table
    if table is None or (column := table.find(name)) is None:
        return []
    return table.frame[column].gather(casebase.positions[rows]).to_list()


def commonest_first(found: Iterable[Cell]) -> list[Cell]:
    """Return the distinct cells, with the commonest first."""
    return [cell for cell, _ in Counter(found).most_common()]


def blank_cells(casebase: Casebase, name: str) -> list[Cell]:
    """Return the ways in which a feature's blanks are written, with the commonest first."""
    return commonest_first(cells(casebase, name, np.flatnonzero(blank_flags(casebase, name))))


def as_number(cell: Cell) -> float:
    """Return the number that a cell plainly holds, or else NaN."""
    with suppress(TypeError, ValueError):
        return float(cell)  # type: ignore[arg-type]
    return np.nan


def in_percent(casebase: Casebase, name: str) -> bool:
    """Say whether a feature's numbers are written like 22.3%, which the reader takes as 0.223."""
    if casebase.vocabulary[casebase.vocabulary.index(name)].kind != "numeric":
        return False
    first = cells(casebase, name, np.flatnonzero(~blank_flags(casebase, name))[:100])
    return any(isinstance(cell, str) and "%" in cell for cell in first)
