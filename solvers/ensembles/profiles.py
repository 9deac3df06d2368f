"""The value of a sum of trees along every axis through each of many points.

As in QuickScorer (Lucchese et al., 2015), the leaves that fit a point on one axis are bits. Moving
along an axis can reach only the leaves that the point misses on that axis alone.
"""

from collections.abc import Iterator

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.ensembles.leaves import Leaves
from solvers.runtime.limits import check_time

_BATCH = 1 << 16  # A batch has this many points × words or cells, which stay in the cache.
_TABLE = 1 << 21  # An axis keeps the leaves that each cell misses if they take so many words.


def _set_bits(words: Array) -> tuple[Array, Array]:
    """Return the row and the place in it of each set bit in a matrix of 64-bit `words`."""
    at = np.flatnonzero(words != 0)
    rest, (rows, first) = words.ravel().take(at), np.divmod(at, words.shape[1])
    found, first = [(rows[:0], first[:0])], 64 * first - 1
    while len(rest):
        less = rest - np.uint64(1)
        found.append((rows, first + np.bitwise_count(rest ^ less)))
        rest &= less
        more = np.flatnonzero(rest != 0)
        rest, rows, first = rest.take(more), rows.take(more), first.take(more)
    all_rows, places = map(np.concatenate, zip(*found))
    return all_rows, places


class Profiles:
    """Sums over some `leaves`, one for each column of their `values`. `batch` is a good number of
    points to ask about at once."""

    def __init__(self, leaves: Leaves, values: Array) -> None:
        self._leaves, self._values = leaves, np.ascontiguousarray(values.T)
        self._tree = np.unique(leaves.tree, return_inverse=True)[1]
        self._trees = int(self._tree.max()) + 1
        self._all = self._packed(np.ones((1, len(leaves.tree)), bool))
        self.batch = max(16, _BATCH // max(self._all.size, self._trees, int(leaves.sizes.max())))
        self._tables = {
            axis: self._compared(axis, np.arange(size))
            for axis, size in enumerate(leaves.sizes.tolist())
            if size * self._all.size <= _TABLE
        }

    @staticmethod
    def _packed(flags: Array) -> Array:
        found = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
        found[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1, bitorder="little")
        return found.view("<u8")

    def _compared(self, axis: int, cells: Array) -> Array:
        """Return, for each of the `cells` of an `axis`, the bitset of the leaves that miss it."""
        low, high = (corner[axis] for corner in self._leaves.by_axis)
        pieces = np.array_split(cells.astype(low.dtype), 1 + len(cells) * len(low) // (8 * _BATCH))
        return np.vstack([self._packed((low > c[:, None]) | (high < c[:, None])) for c in pieces])

    def _missing(self, axis: int, cells: Array) -> Array:
        table = self._tables.get(axis)
        return self._compared(axis, cells) if table is None else table.take(cells, 0)

    def through(self, points: Array) -> tuple[Array, Iterator[Array]]:
        """Return the sums at the `points`, by column and point. Also return, for each axis in turn,
        how they change with a move to each of its cells, by column, point and cell."""
        missed = [self._missing(axis, cells) for axis, cells in enumerate(points.T)]
        once, twice = np.zeros((2, *missed[0].shape), np.uint64)
        for own in missed:
            twice |= once & own
            once |= own
        check_time(1 + len(missed) * once.size // 20_000)
        rows, leaves = _set_bits(~once & self._all)
        reached = np.empty((len(self._values), len(points) * self._trees))
        reached[:, rows * self._trees + self._tree.take(leaves)] = self._values.take(leaves, 1)
        alone = ~twice
        changes = (self._along(axis, own & alone, reached) for axis, own in enumerate(missed))
        return reached.reshape(len(reached), len(points), -1).sum(axis=2), changes

    def _along(self, axis: int, near: Array, reached: Array) -> Array:
        """Return the changes along an `axis`. On its cells, each of a point's `near` leaves takes
        the place of the value that the point has `reached` in that tree."""
        (rows, leaves), width = _set_bits(near), int(self._leaves.sizes[axis]) + 1
        check_time(1 + (len(rows) + len(near) * width) // 5000)
        low, high = (rows * width + corner[axis].take(leaves) for corner in self._leaves.by_axis)
        own, size = rows * self._trees + self._tree.take(leaves), len(near) * width
        edges = np.empty((len(reached), size))
        for column, change in enumerate(self._values.take(leaves, 1) - reached.take(own, 1)):
            edges[column] = np.bincount(low, change, size) - np.bincount(high + 1, change, size)
        found: Array = edges.reshape(len(reached), len(near), width)[..., :-1].cumsum(axis=2)
        return found
