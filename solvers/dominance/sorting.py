"""Ranks of numbers and of rows. Sorting keys that carry their own row is several times quicker
than `argsort`."""

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.dominance.blocks import by_column
from solvers.runtime.limits import check_time

# Up to this many possible values for each key, a table of them all is quicker than sorting; a
# guess.
_DENSE = 4


def ranked(numbers: Array) -> tuple[Array, Array]:
    """Return the distinct `numbers` in ascending order, and each number's position among them."""
    bits, spread = len(numbers).bit_length(), np.ptp(numbers) if len(numbers) else 0
    # Under 2,048 numbers, NumPy's own way is as quick.
    if bits < 12 or not 1e-200 < spread < 1e200:
        values, places = np.unique(numbers, return_inverse=True)
        return values, places.astype(np.int32)
    rows = ((numbers - numbers.min()) * (2.0 ** (62 - bits) / spread)).astype(np.int64)
    rows <<= bits
    rows |= np.arange(len(rows), dtype=np.int32)
    rows.sort()
    rows &= (1 << bits) - 1
    values = numbers.take(rows)
    if (values[1:] < values[:-1]).any():  # numbers too close for their keys to tell apart
        nearly = np.argsort(values, kind="stable")
        rows, values = rows.take(nearly), values.take(nearly)
    new = np.r_[True, values[1:] != values[:-1]]
    places = np.empty(len(rows), np.int32)
    places[rows] = new.cumsum(dtype=np.int32) - 1
    return values[new], places


def _kinds(keys: Array, span: int) -> tuple[Array, Array]:
    """Return what `distinct` does, for one column of `keys` below `span`. It may overwrite them."""
    bits = len(keys).bit_length()
    if span <= _DENSE * len(keys):
        first = np.full(span, len(keys))
        np.minimum.at(first, keys, np.arange(len(keys)))
        used = np.flatnonzero(first < len(keys))
        first, kind = first.take(used), first
        kind[used] = np.arange(len(used))
        return first, kind.take(keys)
    if span << bits > 1 << 63:
        return np.unique(keys, return_index=True, return_inverse=True)[1:]
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    rows, new = keys & (1 << bits) - 1, np.ones(len(keys), bool)
    keys >>= bits
    np.not_equal(keys[1:], keys[:-1], out=new[1:])
    keys[rows] = new.cumsum() - 1
    return rows[new], keys


def distinct(rows: Array) -> tuple[Array, Array]:
    """Return the number of the first of each kind of equal `rows`, and the kind of each row.

    Kinds are numbered in lexicographic order, which puts a row before every row above it, and does
    not depend on the order in which the rows are given.
    """
    key, span, room = np.zeros(len(rows), np.int64), 1, 1 << 63 - len(rows).bit_length()
    if len(rows):
        columns, tried = by_column(rows), False
        bounds = zip(columns.min(axis=1).tolist(), columns.max(axis=1).tolist())
        for column, (low, high) in zip(columns, bounds):
            size = high - low + 1
            # If the keys so far all differ, the other columns do not matter. That is tested once
            # while it is cheap, and whenever the keys would overflow.
            if span * size > room or (not tried and len(rows) <= span <= _DENSE * len(rows)):
                tried = True
                check_time()
                first, key = _kinds(key, span)
                if (span := len(first)) == len(rows):
                    return first, key
            key *= size
            key += column
            key -= low
            span *= size
    return _kinds(key, span)


def mid_ranks(counts: Array) -> Array:
    """Return the mid-rank of each value, given the `counts` of the values in ascending order. That
    is the number of items below the value, plus half of those that have it."""
    middles: Array = counts.cumsum() - counts / 2
    return middles


def equal_pairs(*columns: Array) -> int:
    """Count the pairs of rows that agree in all the `columns`, which may be given as a matrix."""
    sizes = np.bincount(distinct(np.column_stack(columns))[1])
    return int(sizes @ (sizes - 1)) // 2
