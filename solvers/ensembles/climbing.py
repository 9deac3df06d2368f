"""Hill climbing on a sum of trees. It usually finds a positive point quickly, but failing to find
one proves nothing."""

from typing import NamedTuple

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.ensembles.bounding import Sum


class Foothold(NamedTuple):
    """A `point`, the `height` of the sum there, and the `gains` from moving one axis to each cell.
    The gains are None once the climb has succeeded."""

    point: Array
    height: float
    gains: Array | None


class Climbing:
    """A local search for a point at which the sum `own` is above `slack`."""

    def __init__(self, own: Sum, slack: float) -> None:
        leaves, sizes = own.leaves, own.leaves.sizes
        self._value, self._base, self.slack = leaves.scores @ own.weights, own.base, slack
        self._first = sizes.cumsum() - sizes
        self.axis = np.repeat(np.arange(len(sizes)), sizes)
        self.cell = np.arange(len(self.axis)) - self._first[self.axis]
        # A leaf's conditions are its bounds that exclude something. Many leaves share each.
        self._leaf, axis = np.nonzero((leaves.low > 0) | (leaves.high < sizes - 1))
        ends = (self._first[axis] + bound[self._leaf, axis] for bound in (leaves.low, leaves.high))
        shared, self._condition = np.unique(
            next(ends) * len(self.axis) + next(ends), return_inverse=True
        )
        self._start, self._end = np.divmod(shared, len(self.axis))
        self._along, self._worth = self.axis[self._start], self._value[self._leaf]

    def survey(self, point: Array) -> Foothold:
        """Return the height of the sum at a `point`, and the gain from each move along one axis. A
        leaf counts towards an axis when the point meets its conditions on all the other axes."""
        at, size = point + self._first, len(self.axis) + 1
        own = at.take(self._along)
        fails = ((own < self._start) | (own > self._end)).astype(float).take(self._condition)
        failed = np.bincount(self._leaf, fails, len(self._value))
        counted = self._worth * (failed.take(self._leaf) == fails)
        worth = np.bincount(self._condition, counted, len(own))
        edges = np.bincount(self._start, worth, size) - np.bincount(self._end + 1, worth, size)
        along = edges[:-1].cumsum()
        height = float(self._value @ (failed == 0)) + self._base
        return Foothold(point, height, along - along.take(at).take(self.axis))

    def climb(self, start: Foothold, allowed: Array) -> Foothold:
        """Climb from `start` by the best single moves to `allowed` cells, until the sum is above
        the slack or no move gains. Return where the climb ends."""
        point, height, gains = start
        while gains is not None and height <= self.slack:
            move = (gains * allowed).argmax()
            if not allowed[move] or gains[move] <= self.slack + 1e-9 * abs(height):
                break
            point, height = point.copy(), height + gains[move]
            point[self.axis[move]], before = self.cell[move], height - gains[move]
            if height > self.slack:
                return Foothold(point, height, None)
            point, height, gains = self.survey(point)
            if height <= before:  # the gain was only rounding
                break
        return Foothold(point, height, gains)
