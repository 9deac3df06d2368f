"""The questions of the order index, answered by comparing every pair.

A second opinion uses these, so that a fault in the index cannot reach its answer. Each function
takes and returns what its namesake in `order.py` does.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress, setting

_ROWS, _QUERIES = 4096, 256  # compared at once: a megabyte of flags
_required: ContextVar[bool] = ContextVar("pairwise", default=False)


def instead_of_index(wanted: bool = True) -> AbstractContextManager[None]:
    """Switch the order index off within the block, if that is `wanted`."""
    return setting(_required, wanted or _required.get())


def required() -> bool:
    """Return whether the order index is switched off."""
    return _required.get()


def comparisons(rows: Array, queries: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Yield row numbers, query numbers, and for each of those queries a flag for each of those
    rows that says whether the row is at or above it. Rows come in ascending order."""
    for first in range(0, len(rows), _ROWS):
        columns = np.ascontiguousarray(rows[first : first + _ROWS].T)
        row_ids = np.arange(first, min(first + _ROWS, len(rows)))
        for start in range(0, len(queries), _QUERIES):
            progress("comparing", first / len(rows))
            asked = queries[start : start + _QUERIES]
            flags = np.ones((len(asked), len(row_ids)), bool)
            for column, needed in zip(columns, asked.T):
                flags &= column >= needed[:, None]
            yield row_ids, np.arange(start, start + len(asked)), flags


def count_pairs(rows: Array, queries: Array) -> tuple[Array, Array]:
    """Count the queries at or below each row, and the rows at or above each query."""
    below, above = np.zeros(len(rows), np.int64), np.zeros(len(queries), np.int64)
    for row_ids, query_ids, flags in comparisons(rows, queries):
        below[row_ids] += flags.sum(axis=0)
        above[query_ids] += flags.sum(axis=1)
    return below, above


def count_above(rows: Array, queries: Array) -> Array:
    """Count the rows at or above each query."""
    return count_pairs(rows, queries)[1]


def first_above(rows: Array, queries: Array) -> Array:
    """Return the first row at or above each query, or -1 if there is none."""
    first = np.full(len(queries), -1)
    for row_ids, query_ids, flags in comparisons(rows, queries):
        new = flags.any(axis=1) & (first[query_ids] < 0)
        first[query_ids[new]] = row_ids[flags.argmax(axis=1)[new]]
    return first


def minimal(rows: Array) -> Array:
    """Return the rows that have no other below them. Of equal rows, only the first counts."""
    first = np.sort(np.unique(rows, axis=0, return_index=True)[1])
    kept: Array = first[count_above(-rows[first], -rows[first]) == 1]
    return kept


def rows_above(rows: Array, query: Array) -> Array:
    """Return the rows at or above one query, for which no index would pay."""
    return np.flatnonzero((rows >= query).all(axis=1))


def confirm(rows: Array, queries: Array) -> None:
    """Raise unless each row is at or above the query in the same place, as the index claimed.

    A search that adds a clause or an edge for a false pair would be given it again for ever.
    """
    if not (rows >= queries).all():
        raise AssertionError("the order index found a row that is not above its query")
