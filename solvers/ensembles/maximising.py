"""Best-first branch and bound for the greatest rise of a function of a sum of trees.

One sum gives the *level* at a point, and another the *gain* that some change adds to it. What is
maximised is the rise of an increasing function, such as the logistic, from level to level + gain.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.ensembles.bounding import Bounding, Sum
from solvers.runtime.limits import check_time

_BATCH = 1 << 15  # boxes × words in one turn, as in `Bounding`
_PIECES = 8  # of a batch, which wait in the queue each on its own
_TRIED, _PAUSE = 4, 16  # points that a turn gives the judge, and turns between calls to the judge
# A change in the level matters about this much, for each unit of gain, beside one in the gain.
_LEVEL_WEIGHT = 0.3

Rise = Callable[[Array, Array, Array], Array]


class Peak(NamedTuple):
    """The best `point` that is known, the `height` of the rise there, and a `bound` that the rise
    exceeds nowhere."""

    point: Array
    height: float
    bound: float


class _Boxes(NamedTuple):
    """Boxes with the leaves that they have `met`, their corners, the `best` and `worst` leaves of
    the tree at which each is to be cut, and a `bound` on the rise in each."""

    met: Array
    low: Array
    high: Array
    best: Array
    worst: Array
    bound: Array

    def take(self, rows: Array) -> "_Boxes":
        return _Boxes(*(own[rows] for own in self))


class Maximising(Bounding):
    """A search for the point at which a `gain` makes the greatest `rise` from a `level`.

    `rise(lowest, highest, gain)` bounds the rise from any level in that range by at most that gain.
    If the level is None, it is taken to range over all numbers.
    """

    def __init__(self, gain: Sum, level: Sum | None, rise: Rise) -> None:
        super().__init__([gain] if level is None else [gain, level], 0)
        self._rise, self._levelled = rise, level is not None

    def _bounded(self, met: Array, low: Array, high: Array) -> _Boxes:
        best, worst = self._best(met), self._worst(met)
        top, bottom = self._value.take(best), self._value.take(worst)
        upper, spread = top @ self._member + self._base, top - bottom
        lowest, highest = np.full(len(met), -np.inf), np.full(len(met), np.inf)
        if self._levelled:
            lowest, highest = bottom @ self._member[:, 1] + self._base[1], upper[:, 1]
            weight = np.minimum(1, _LEVEL_WEIGHT * np.abs(upper[:, :1]))
            spread = spread * np.where(self._member[:, 1], weight, 1)
        rows, tree = np.arange(len(met)), spread.argmax(axis=1)
        best = best[rows, tree]
        worst = np.where(spread[rows, tree] > 0, worst[rows, tree], best)
        bound = np.where(upper[:, 0] > 0, self._rise(lowest, highest, upper[:, 0]), 0)
        return _Boxes(met, low, high, best[:, None], worst[:, None], bound)

    def peak(
        self, start: Peak, judge: Callable[[Array], Array], closeness: float, turns: int
    ) -> Peak:
        """Improve on a `start` for at most so many `turns`, or until the bound exceeds the height
        by at most the share `closeness`. `judge` gives the true rise at some points."""
        point, height, _ = start
        low, high = 0 * point, (self.sizes - 1).astype(point.dtype)
        reach = self._reaching(self._first + low, True) & self._reaching(self._first + high, False)
        boxes = self._bounded(np.bitwise_and.reduce(reach)[None], low[None], high[None])
        queue: list[tuple[float, int, _Boxes]] = []
        size, ticket = _BATCH // len(self._offset) // _PIECES + 1, count()
        closed, trials = 0.0, []  # the best bound of a box that is cut no further
        for turn in range(turns + 1):
            check_time(1 + boxes.met.size // 3000)
            order = np.argsort(-boxes.bound, kind="stable")
            flat = (boxes.best == boxes.worst)[order, 0]
            tried = np.r_[order[:_TRIED], order[flat][:_TRIED]]
            trials.append(np.clip(point, boxes.low[tried], boxes.high[tried]))
            done = flat | (boxes.bound[order] <= height * (1 + closeness))
            closed, order = boxes.bound[order[done]].max(initial=closed), order[~done]
            for at in range(0, len(order), size):
                piece = boxes.take(order[at : at + size])
                heappush(queue, (-piece.bound[0], -next(ticket), piece))
            if turn % _PAUSE == 0 or turn == turns or not queue:
                points, trials = np.vstack(trials), []
                heights = judge(points)
                if heights.max() > height:
                    point, height = points[heights.argmax()], float(heights.max())
                if not queue or -queue[0][0] <= height * (1 + closeness) or turn == turns:
                    break
            pieces = [heappop(queue)[2] for _ in range(min(_PIECES, len(queue)))]
            chosen = _Boxes(*map(np.concatenate, zip(*pieces)))
            boxes = self._bounded(*self._parts(*chosen[:5]))
        bound = max(closed, -queue[0][0]) if queue else closed
        return Peak(point, height, float(min(bound, start.bound)))
