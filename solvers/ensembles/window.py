"""A box of a grid, seen as a smaller grid of its own."""

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.ensembles.leaves import Leaves
from solvers.runtime.limits import check_time

_LEAVES_PER_STEP = 60  # It takes a step of work to prepare a search on so many leaves.


class Window:
    """The part of some `leaves` that lies in the box from `low` to `high`.

    Its own `leaves` are on a grid with only the axes along which they differ, and a cell for each
    run of cells that they do not separate.
    """

    def __init__(self, leaves: Leaves, low: Array, high: Array) -> None:
        rows = np.flatnonzero(leaves.missed(low, high) == 0)
        check_time(len(rows) // _LEAVES_PER_STEP)
        self._low, self._high, met = low, high, leaves.take(rows)
        # Where one leaf ends another starts, so the starts are all the cuts.
        cuts = {
            axis: np.unique(np.maximum(met.low[:, axis], low[axis]))
            for axis in np.flatnonzero(low < high).tolist()
        }
        self._starts = {axis: own for axis, own in cuts.items() if len(own) > 1} or {0: low[:1]}
        corners = self.inner(met.low), self.inner(met.high)
        sizes = np.array([len(own) for own in self._starts.values()])
        self.leaves = Leaves(*corners, met.tree, met.scores, sizes)

    def inner(self, points: Array) -> Array:
        """Return the window's cells that are nearest to one point of the whole grid, or to each of
        many `points`."""
        found = np.empty((*points.shape[:-1], len(self._starts)), points.dtype)
        for at, (axis, starts) in enumerate(self._starts.items()):
            found[..., at] = starts[1:].searchsorted(points[..., axis], "right")
        return found

    def outer(self, points: Array, near: Array) -> Array:
        """Return the point of the whole grid that is closest to `near` among those that one of the
        window's points stands for, or that each of many `points` does."""
        found = np.empty((*points.shape[:-1], len(near)), near.dtype)
        found[...] = np.clip(near, self._low, self._high)
        for at, (axis, starts) in enumerate(self._starts.items()):
            ends, cell = np.r_[starts[1:] - 1, self._high[axis]], points[..., at]
            found[..., axis] = np.clip(found[..., axis], starts[cell], ends[cell])
        return found
