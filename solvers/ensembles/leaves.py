"""Trees as the boxes of their leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

_PAIRS = 1 << 20  # This many pairs of leaves are compared at once, to bound the memory.


@dataclass(frozen=True, eq=False)
class Leaves:
    """The leaves of some trees, as boxes on a grid with `sizes` cells along each axis.

    Each leaf has corners `low` and `high`, the number of its `tree`, and its `scores`. The boxes of
    one tree hold every point exactly once.
    """

    low: Array
    high: Array
    tree: Array
    scores: Array
    sizes: Array

    def take(self, rows: Array) -> "Leaves":
        """Return only the leaves at these `rows`."""
        return Leaves(
            self.low[rows], self.high[rows], self.tree[rows], self.scores[rows], self.sizes
        )

    @cached_property
    def by_axis(self) -> tuple[Array, Array]:
        """The corners `low` and `high`, with a row for each axis."""
        return self.low.T.copy(), self.high.T.copy()

    def missed(self, low: Array, high: Array) -> Array:
        """Return, for each leaf, on how many axes it lies apart from the box from `low` to
        `high`."""
        check_time(1 + self.low.size // 500_000)
        count, (lows, highs) = np.zeros(len(self.tree), np.min_scalar_type(len(low))), self.by_axis
        for axis in np.flatnonzero((low > 0) | (high < self.sizes - 1)).tolist():
            count += (lows[axis] > int(high[axis])) | (highs[axis] < int(low[axis]))
        return count

    def only(self, cells: Sequence[Array]) -> "Leaves":
        """Return the leaves on the smaller grid that has just these `cells` of each axis."""
        low, high = self.low.copy(), self.high.copy()
        for axis, kept in enumerate(cells):
            low[:, axis] = np.searchsorted(kept, low[:, axis])
            high[:, axis] = np.searchsorted(kept, high[:, axis], "right") - 1
        fewer = replace(self, low=low, high=high, sizes=np.array(list(map(len, cells))))
        return fewer.take(np.flatnonzero((low <= high).all(axis=1)))

    def at(self, axis: int, cell: int) -> "Leaves":
        """Return the leaves that meet one `cell` of an `axis`, each stretched along that whole
        axis."""
        found = self.take((self.low[:, axis] <= cell) & (cell <= self.high[:, axis]))
        found.low[:, axis], found.high[:, axis] = 0, self.sizes[axis] - 1
        return found

    def touching(self, axis: int) -> Iterator[tuple[Array, Array]]:
        """Yield, in batches, the pairs of leaves of one tree such that one step up the `axis` can
        lead from the first into the second."""
        start = self.tree * (int(self.sizes[axis]) + 1)
        upper = np.flatnonzero(self.low[:, axis] > 0)
        upper = upper[np.argsort((start + self.low[:, axis])[upper])]
        faces, wanted = (start + self.low[:, axis])[upper], start + self.high[:, axis] + 1
        first = np.searchsorted(faces, wanted)
        counts = np.searchsorted(faces, wanted, "right") - first
        lower = np.flatnonzero(counts)
        batches = np.flatnonzero(np.diff(counts[lower].cumsum() // _PAIRS)) + 1
        for batch in np.split(lower, batches):
            check_time()
            own = counts[batch]
            below = np.repeat(batch, own)
            above = upper[np.arange(len(below)) + np.repeat(first[batch] - own.cumsum() + own, own)]
            for other in np.flatnonzero(
                (self.low[below] > 0).any(0) | (self.low[above] > 0).any(0)
            ):
                low, high = self.low[:, other], self.high[:, other]
                if other != axis:
                    meet = (low[below] <= high[above]) & (low[above] <= high[below])
                    below, above = below[meet], above[meet]
            yield below, above

    def step(self, axis: int, cell: int, below: Array, above: Array) -> "Leaves":
        """Return leaves whose scores are the gain from the step up the `axis` into a `cell`.
        `below` and `above` are the pairs of leaves that touch there."""
        same = self.take((self.low[:, axis] < cell) & (cell <= self.high[:, axis]))
        low = np.r_[same.low, np.maximum(self.low[below], self.low[above])]
        high = np.r_[same.high, np.minimum(self.high[below], self.high[above])]
        low[:, axis], high[:, axis] = 0, self.sizes[axis] - 1
        scores = np.r_[0 * same.scores, self.scores[above] - self.scores[below]]
        return Leaves(low, high, np.r_[same.tree, self.tree[below]], scores, self.sizes)
