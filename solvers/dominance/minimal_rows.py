"""Shortcuts to the minimal rows. Matrices have a column of the data in each line."""

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time


def heights(columns: Array) -> Array:
    """Return a score for each row that is greater for a row above another. The `columns` are
    weighted so that they count about equally."""
    spread = 1 + np.ptp(columns[:, :: columns.shape[1] // 256 + 1].astype(int), axis=1)
    found = np.zeros(columns.shape[1], np.int64)
    for column, weight in zip(columns, (spread.max(initial=0) // spread).tolist()):
        found += column if weight == 1 else np.multiply(column, weight, dtype=np.int64)
    return found


def past_pivots(columns: Array) -> Array:
    """Return the numbers of the rows that may be minimal, after comparing all rows with a few low
    ones, the pivots."""
    ids, pivots = np.arange(columns.shape[1]), []
    score = heights(columns)
    while len(ids) > 256:  # fewer are compared all at once in the time of one more round
        check_time()
        pivot = score.argmin()  # a minimal row, and the first of its equals
        left = np.flatnonzero((columns < columns[:, pivot, None]).any(axis=0))
        if 4 * len(left) > 3 * len(ids):  # the index strikes out a quarter as cheaply
            break
        pivots.append(ids[pivot])
        columns, ids, score = columns.take(left, axis=1), ids[left], score[left]
    return np.concatenate([np.array(pivots, int), ids])


def minimal_in_sequence(y: Array, z: Array) -> Array | None:
    """Return the positions of the pairs (`y`, `z`) that have no earlier pair at or below them, or
    None if the keys for sorting them would need over 63 bits.

    For rows in lexicographic order, this finds the minimal rows on three columns in O(n log n), the
    bound of Kung, Luccio and Preparata (1975). A radix sort splits the pairs by each bit of y.
    Within a part, a pair with the bit set is beaten if an earlier one without it has no greater z,
    which a running minimum tells.
    """
    y, z = (np.subtract(column, column.min(), dtype=np.int64) for column in (y, z))
    y_bits, z_bits, place_bits = (int(n).bit_length() for n in (y.max(), z.max(), len(y) - 1))
    low_bits = z_bits + place_bits
    if y_bits + low_bits > 63:
        return None
    # With y's bits reversed, the parts stay in falling order, and each restarts the minimum.
    mirror = np.zeros(1 << y_bits, np.int64)
    for bit in range(y_bits):
        mirror[1 << bit : 2 << bit] = mirror[: 1 << bit] | 1 << low_bits + y_bits - 1 - bit
    keys = mirror.take(y) | z << place_bits | np.arange(len(y))
    for bit in (1 << at for at in range(low_bits, low_bits + y_bits)):
        check_time()
        seen = keys & 2 * bit - 1
        least = np.fmin.accumulate(seen)  # on integers, five times as quick as `minimum`
        seen -= bit
        unset = seen < 0
        keys = keys.take(
            np.concatenate([((seen < least) ^ unset).nonzero()[0], unset.nonzero()[0]])
        )
    places: Array = keys[np.fmin.accumulate(keys) == keys] & (1 << place_bits) - 1
    return places
