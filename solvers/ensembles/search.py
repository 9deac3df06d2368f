"""Finding a point at which sums of trees are positive, and the least changes that lead to one."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import inf

import numpy as np

from solvers.dominance.bitsets import Array, bitset, to_flags
from solvers.ensembles.bounding import Bounding, Sum
from solvers.ensembles.climbing import Climbing, Foothold
from solvers.minimal.sets import Dual, MinimalSets
from solvers.runtime.limits import OutOfEffort

# Both were chosen on boosted trees and forests, with numeric and with binary features.
# The first climb comes after this many steps of bounding, and each later one half as late again.
_FIRST_PAUSE = 6
# This many minimal sets are guessed by climbing before each element gets an exact test.
_GUESSES = 6

Judge = Callable[[Array], Array]  # flags the points that are really wanted


def nearest(points: Array, near: Array) -> Array | None:
    """Return the one of the `points` that differs from `near` on fewest axes, or None if none."""
    return points[(points != near).sum(axis=1).argmin()] if len(points) else None


class Goal:
    """The set of the points at which all `sums` are positive. Where a sum is within `slack` of 0,
    `judge` decides whether a point belongs."""

    def __init__(self, sums: Sequence[Sum], slack: float, judge: Judge) -> None:
        self._sums, self._slack, self.judge = sums, slack, judge

    @cached_property
    def bounding(self) -> Bounding:
        """The exact search for this goal."""
        return Bounding(self._sums, self._slack)

    @cached_property
    def climbing(self) -> Climbing | None:
        """The local search for this goal, or None if the goal has several sums."""
        return Climbing(self._sums[0], self._slack) if len(self._sums) == 1 else None

    def _climbed(self, start: Array, low: Array, high: Array) -> Array | None:
        """Return a point of the goal that a climb from `start` reaches within a box, if it does."""
        if (hill := self.climbing) is None:
            return None
        allowed = (low[hill.axis] <= hill.cell) & (hill.cell <= high[hill.axis])
        top = hill.climb(hill.survey(start), allowed)
        return top.point if top.height > self._slack else None

    def _judged(self, doubtful: list[Array], near: Array) -> Array | None:
        """Return the `doubtful` point nearest to `near` that the judge accepts, if any, and empty
        the list. The judge may be slow to start, so it is asked about all of them at once."""
        if not doubtful:
            return None
        points = np.vstack(doubtful)
        doubtful.clear()
        return nearest(points[self.judge(points)], near)

    def find(self, low: Array, high: Array, near: Array, effort: float = inf) -> Array | None:
        """Return a point of the goal in the box from `low` to `high`, or None if there is none.

        It tends to be close to `near`. `OutOfEffort` is raised once the branch and bound has
        processed more than `effort` words.
        """
        doubtful, pause = [], _FIRST_PAUSE
        for at, step in enumerate(self.bounding.steps(low, high), 1):
            if (effort := effort - step.work) < 0:
                raise OutOfEffort
            if len(step.low):
                doubtful.append(points := np.clip(near, step.low, step.high))
                if step.sure.any():
                    return nearest(points[step.sure], near)
            if at == pause:
                pause += pause // 2
                found = self._climbed(np.clip(near, *step.promising), low, high)
                if found is not None or (found := self._judged(doubtful, near)) is not None:
                    return found
        return self._judged(doubtful, near)


class Guarantees(MinimalSets):
    """The sets of elements that, while their axes stay as at `point`, keep it out of all the
    `goals`.

    There are `size` elements. `elements` gives the element of each axis, and `sizes` its number of
    cells. An element with no axis never matters.
    """

    def __init__(
        self, size: int, elements: Array, sizes: Array, point: Array, goals: Sequence[Goal]
    ) -> None:
        super().__init__(size)
        self.elements, self.point, self.goals = elements, point, goals
        self._top = (sizes - 1).astype(point.dtype)
        self._changes: list[int] = []  # sets of elements whose change is known to reach a goal
        self._proved = [bitset(elements.tolist())]
        self.dual = Dual(self)

    def learn(self, reached: Array) -> int:
        """Record that a point in a goal was `reached`, and return the elements in which it
        differs."""
        self._changes.append(change := bitset(self.elements[reached != self.point].tolist()))
        return change

    def known_change(self, subset: int) -> int | None:
        """Return the latest recorded change that reaches a goal and avoids a `subset`, if any."""
        return next((change for change in reversed(self._changes) if not change & subset), None)

    def test(self, subset: int) -> tuple[bool, int]:
        if (change := self.known_change(subset)) is not None:
            return False, change
        if (part := next((p for p in reversed(self._proved) if not p & ~subset), None)) is not None:
            return True, part
        fixed, point = to_flags(subset, self.size)[self.elements], self.point
        for goal in self.goals:
            found = goal.find(point * fixed, np.where(fixed, point, self._top), point)
            if found is not None:
                return False, self.learn(found)
        self._proved.append(subset & self._proved[0])
        return True, self._proved[-1]

    @cached_property
    def footholds(self) -> list[tuple[Climbing, Foothold]]:
        """The local search of each goal that has one, with its survey of our point."""
        hills = filter(None, (goal.climbing for goal in self.goals))
        return [(hill, hill.survey(self.point)) for hill in hills]

    @cached_property
    def _alone(self) -> int:
        """The bitset of the elements whose change alone is seen to reach a goal."""
        rising = (
            h.axis[f.height + f.gains > h.slack] for h, f in self.footholds if f.gains is not None
        )
        return bitset(element for axes in rising for element in self.elements[axes].tolist())

    def plainly_necessary(self, element: int) -> bool:
        return bool(self._alone >> element & 1)

    def shrink(self, subset: int, order: Sequence[int] | None = None) -> int:
        """Return a minimal set within a `subset`.

        A successful climb is enough to show that an element is needed. So the set is first shrunk
        by climbing alone, and then one exact search may prove the result sufficient.
        """
        if order is None and self.footholds:
            guesses = _Unclimbed(self)
            for _ in range(_GUESSES):
                if self.holds(guess := guesses.shrink(subset & self._proved[0])):
                    return guess
        return super().shrink(subset, order)


class _Unclimbed(MinimalSets):
    """An optimistic guess at the predicate `exact`: it holds of a set if no climb reaches a goal.
    Each climb resumes from where it ended for the last superset that held."""

    def __init__(self, exact: Guarantees) -> None:
        super().__init__(exact.size)
        self._exact, self._held = exact, {self.everything: exact.footholds}
        self._owner = exact.elements[exact.footholds[0][0].axis]

    def test(self, subset: int) -> tuple[bool, int]:
        if (change := self._exact.known_change(subset)) is not None:
            return False, change
        if subset in self._held:
            return True, subset
        free, higher = to_flags(self.everything ^ subset, self.size).take(self._owner), []
        for hill, start in next(own for s, own in reversed(self._held.items()) if not subset & ~s):
            higher.append((hill, top := hill.climb(start, free)))
            if top.height > hill.slack:
                return False, self._exact.learn(top.point)
        self._held[subset] = higher
        return True, subset
