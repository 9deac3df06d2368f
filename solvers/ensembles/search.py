"""Finding a point at which sums of trees are positive, and the least changes that lead to one."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import inf

import numpy as np

from solvers.dominance.bitsets import Array, bitset, to_flags
from solvers.ensembles.bounding import Bounding, Sum
from solvers.ensembles.climbing import Climbing, Foothold
from solvers.minimal.sets import Dual, MinimalSets
from solvers.runtime.limits import OutOfEffort

# Both were chosen on boosted trees and forests, with numeric and with binary features.
_FIRST_PAUSE = 6  # steps of bounding before a climb; the pauses then grow by half
_GUESSES = 6  # at a minimal set, before each element is tested by a proof of its own

Judge = Callable[[Array], Array]  # flags the points that are really wanted


def nearest(points: Array, near: Array) -> Array | None:
    """The point that differs from `near` in the fewest features, if there is any point."""
    return points[(points != near).sum(axis=1).argmin()] if len(points) else None


class Goal:
    """The points at which all `sums` are positive. Within `slack` of 0, `judge` has the word."""

    def __init__(self, sums: Sequence[Sum], slack: float, judge: Judge) -> None:
        self._sums, self._slack, self.judge = sums, slack, judge

    @cached_property
    def bounding(self) -> Bounding:
        """The exact search for this goal."""
        return Bounding(self._sums, self._slack)

    @cached_property
    def climbing(self) -> Climbing | None:
        """The local search, which only a goal of one sum has."""
        return Climbing(self._sums[0], self._slack) if len(self._sums) == 1 else None

    def _climbed(self, start: Array, low: Array, high: Array) -> Array | None:
        if (hill := self.climbing) is None:
            return None
        allowed = (low[hill.axis] <= hill.cell) & (hill.cell <= high[hill.axis])
        top = hill.climb(hill.survey(start), allowed)
        return top.point if top.height > self._slack else None

    def _judged(self, doubtful: list[Array], near: Array) -> Array | None:
        """The judge may be slow to start, so it gets all that have gathered."""
        if not doubtful:
            return None
        points = np.vstack(doubtful)
        doubtful.clear()
        return nearest(points[self.judge(points)], near)

    def find(self, low: Array, high: Array, near: Array, effort: float = inf) -> Array | None:
        """One in the box, if there is any. It tends to be `near` a given point. Past an `effort`,
        in words of bounding, it raises `OutOfEffort`."""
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
    """Sets of elements that keep a `point` from all `goals` while they stay as they are. Each axis
    is one of the `elements`, and the others do not matter."""

    def __init__(
        self, size: int, elements: Array, sizes: Array, point: Array, goals: Sequence[Goal]
    ) -> None:
        super().__init__(size)
        self.elements, self.point, self.goals = elements, point, goals
        self._top = (sizes - 1).astype(point.dtype)
        self._changes: list[int] = []  # that are known to reach a goal
        self._proved = [bitset(elements.tolist())]
        self.dual = _Changes(self)

    def learn(self, reached: Array) -> int:
        """Remember where a point that was `reached` differs, and return those elements."""
        self._changes.append(change := bitset(self.elements[reached != self.point].tolist()))
        return change

    def known_change(self, subset: int) -> int | None:
        """The latest remembered change that leaves the `subset` alone, if any."""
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
        """Where the local search for each goal starts."""
        hills = filter(None, (goal.climbing for goal in self.goals))
        return [(hill, hill.survey(self.point)) for hill in hills]

    @cached_property
    def _alone(self) -> int:
        rising = (
            h.axis[f.height + f.gains > h.slack] for h, f in self.footholds if f.gains is not None
        )
        return bitset(element for axes in rising for element in self.elements[axes].tolist())

    def plainly_necessary(self, element: int) -> bool:
        return bool(self._alone >> element & 1)

    def shrink(self, subset: int, order: Sequence[int] | None = None) -> int:
        """Climbing alone shows that an element is needed, so one proof may serve for the set."""
        if order is None and self.footholds:
            guesses = _Unclimbed(self)
            for _ in range(_GUESSES):
                if self.holds(guess := guesses.shrink(subset & self._proved[0])):
                    return guess
        return super().shrink(subset, order)


class _Unclimbed(MinimalSets):
    """Holds where climbing reaches no goal. It goes on from the last larger set that held."""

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


class _Changes(Dual):
    def _others(self, allowed: int) -> Iterator[int]:
        return MinimalSets.all(self, allowed)
