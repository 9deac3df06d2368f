"""A SAT search on a sum of trees whose leaves are nearly all plain votes, as a forest's are.

The encoding follows Izza and Marques-Silva (2021): a clause for each leaf, and a bound on the count
of votes. Each leaf is rounded up to a whole number of votes, so no positive point is lost. A point
that passes only through that rounding is ruled out when it turns up, so the search is exact.
"""

from collections.abc import Callable
from math import ceil

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.engines.sat import Clause, Glucose
from solvers.ensembles.bounding import Sum
from solvers.runtime.limits import OutOfEffort, check_time

_PLAIN = 0.9  # With a smaller share of leaves that need no rounding, most models would be false.
LEAVES_PER_STEP = 25  # So many leaves are encoded in a step of work.
_JUDGING = 100  # A call of the judge counts as this many steps, since it runs the real model.


def votes_per_tree(own: Sum) -> int | None:
    """Return the number of equal steps from the lowest leaf to the highest on which nearly all
    leaves lie, or None. It is 1 for a forest of two classes, and 2 for one of more."""
    value = own.leaves.scores @ own.weights
    if not np.ptp(value):
        return None
    share = (value - value.min()) / np.ptp(value)
    return next((votes for votes in (1, 2) if (share * votes % 1 == 0).mean() >= _PLAIN), None)


class Voting:
    """A search of the whole grid for a point at which the sum `own` is positive, where a tree has
    so many `votes`. If the sum is within `slack` of 0, `judge` decides."""

    def __init__(self, own: Sum, votes: int, slack: float, judge: Callable[[Array], Array]) -> None:
        from pysat.card import CardEnc, EncType

        leaves = self._leaves = own.leaves
        check_time(len(leaves.tree) // LEAVES_PER_STEP)
        self._value, self._base = leaves.scores @ own.weights, own.base
        self._slack, self._judge, self._solver = slack, judge, Glucose()
        trees, tree = np.unique(leaves.tree, return_inverse=True)
        least, count = self._value.min(), votes * len(trees)
        unit = np.ptp(self._value) / votes or 1
        # Variable `votes` × t + v says that tree t gives at least v votes, and `_first`[a] + c that
        # axis a is at cell c or above.
        self._first = count + (leaves.sizes - 1).cumsum() - (leaves.sizes - 1)
        runs = [(votes * t, votes) for t in range(len(trees))]
        runs += zip(self._first.tolist(), (leaves.sizes - 1).tolist())
        self._solver.add([(-v - 1, v) for first, n in runs for v in range(first + 1, first + n)])
        given = np.ceil((self._value - least) / unit).astype(int)
        short = given < votes
        denied = -(votes * tree + given + 1)[short]
        outside = self._outside(leaves.low[short], leaves.high[short])
        self._solver.add([[vote, *rest] for vote, rest in zip(denied.tolist(), outside)])
        needed = ceil((-slack - own.base - least * len(trees)) / unit - 1e-9)
        self._impossible = needed > count
        if 0 < needed <= count:
            last = count + int((leaves.sizes - 1).sum())
            counted = list(range(1, count + 1))
            bound = CardEnc.atleast(counted, needed, last, encoding=EncType.totalizer)
            self._solver.add(bound.clauses)

    def _outside(self, low: Array, high: Array) -> list[Clause]:
        """Return, for each box from `low` to `high`, the clause that a point is outside it."""
        below = np.where(low > 0, -(self._first + low), 0)
        above = np.where(high < self._leaves.sizes - 1, self._first + high + 1, 0)
        return [list(filter(None, row)) for row in np.c_[below, above].tolist()]

    def _point(self) -> Array:
        """Return the point of the solver's model. A variable that no clause has is false."""
        true = np.array(self._solver.model())
        true = true[true > 0]
        ends = self._first, self._first + self._leaves.sizes - 1
        start, end = (true.searchsorted(own, "right") for own in ends)
        found: Array = (end - start).astype(self._leaves.low.dtype)
        return found

    def search(self, steps: float) -> Array | None:
        """Return a positive point, or None if there is none. After about so many `steps` it raises
        `OutOfEffort`, and another call goes on from there."""
        leaves, end = self._leaves, self._solver.steps + steps
        while not self._impossible:
            if self._solver.steps > end:
                raise OutOfEffort
            if (answer := self._solver.solve_briefly([])) is None:
                continue
            if not answer:
                break
            point = self._point()
            reached = ((leaves.low <= point) & (point <= leaves.high)).all(axis=1)
            total = self._value @ reached + self._base
            tied = abs(total) <= self._slack
            if total > self._slack or (tied and self._judge(point[None])[0]):
                return point
            spent = 1 + len(leaves.tree) // 1000 + (_JUDGING if tied else 0)
            check_time(spent)
            end -= spent
            alike = leaves.low[reached].max(axis=0), leaves.high[reached].min(axis=0)
            self._solver.add(self._outside(alike[0][None], alike[1][None]))
        return None
