"""Finding a point at which sums of trees are positive, and the least changes that lead to one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf

import numpy as np

from solvers.dominance.bitsets import Array, bitset, to_flags
from solvers.ensembles.bounding import WORDS_PER_STEP, Bounding, Sum
from solvers.ensembles.climbing import Climbing, Foothold
from solvers.ensembles.voting import LEAVES_PER_STEP, Voting, votes_per_tree
from solvers.ensembles.window import Window
from solvers.minimal.sets import Dual, MinimalSets
from solvers.runtime.limits import OutOfEffort

# Both were chosen on boosted trees and forests, with numeric and with binary features.
# The first climb comes after this many steps of bounding, and each later one half as late again.
_FIRST_PAUSE = 6
# This many minimal sets are guessed by climbing before each element gets an exact test.
_GUESSES = 6
# SAT gets this many steps for each one of the branch and bound. It starts when that share would pay
# for its clauses and for _FIRST_TURN steps more.
_SAT_SHARE, _FIRST_TURN = 0.25, 50
_OVERHEAD = WORDS_PER_STEP  # A step of the branch and bound costs this much beyond its words.

Judge = Callable[[Array], Array]  # flags the points that are really wanted


def nearest(points: Array, near: Array) -> Array | None:
    """Return the one of the `points` that differs from `near` on fewest axes, or None if none."""
    return points[(points != near).sum(axis=1).argmin()] if len(points) else None


class Goal:
    """The set of the points at which all `sums` are positive. Where a sum is within `slack` of 0,
    `judge` decides whether a point belongs.

    If `by_count` is set, there are two classes, and the judge treats alike all points at which
    they get the same numbers of whole votes.
    """

    def __init__(
        self, sums: Sequence[Sum], slack: float, judge: Judge, by_count: bool = False
    ) -> None:
        self._sums, self._slack, self.judge, self._by_count = sums, slack, judge, by_count
        self._untied: Goal | None = None  # the same goal, once ties are known not to belong

    @cached_property
    def bounding(self) -> Bounding:
        """The exact search for this goal."""
        return Bounding(self._sums, self._slack)

    @cached_property
    def climbing(self) -> Climbing | None:
        """The local search for this goal, or None if the goal has none."""
        return Climbing(self._sums[0], self._slack) if len(self._sums) == 1 else None

    @cached_property
    def _votes(self) -> int | None:
        """How many votes a tree has, or None if the goal does not suit SAT."""
        return votes_per_tree(self._sums[0]) if len(self._sums) == 1 else None

    @cached_property
    def _ties_alike(self) -> bool:
        """Whether the judge's answer for one tie holds for all."""
        scores = self._sums[0].leaves.scores
        if not self._by_count or self._slack >= 0.5:
            return False
        return bool((np.sort(scores, axis=1) == (0, 1)).all())

    def _within(self, low: Array, high: Array) -> tuple["Goal", Window]:
        """Return this goal on the window from `low` to `high`, and that window. All the sums must
        have the same leaves."""
        window = Window(self._sums[0].leaves, low, high)
        sums = [own._replace(leaves=window.leaves) for own in self._sums]

        def judge(points: Array) -> Array:
            return self.judge(window.outer(points, low))

        return Goal(sums, self._slack, judge, self._by_count), window

    def climbed(self, start: Array, low: Array, high: Array) -> Array | None:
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
        return nearest(points[self._judge_ties(points)], near)

    def _judge_ties(self, points: Array) -> Array:
        """Flag the `points` that the judge accepts, and learn what a refusal says of other ties."""
        accepted = self.judge(points)
        if not accepted.all() and self._ties_alike:
            # One vote moves the lead by 2, so this leaves ties below 0 and all wins above it.
            lowered = [own._replace(base=own.base - 1) for own in self._sums]
            self._untied = Goal(lowered, self._slack, self.judge)
        return accepted

    def _by_sat(self, low: Array, high: Array, near: Array) -> Callable[[float], Array | None]:
        """Return a SAT search of a box, which goes on for the steps that each call gives it."""
        assert self._votes
        window = Window(self._sums[0].leaves, low, high)

        def judge(points: Array) -> Array:
            return self._judge_ties(window.outer(points, near))

        own = self._sums[0]._replace(leaves=window.leaves)
        voting = Voting(own, self._votes, self._slack, judge)

        def search(steps: float) -> Array | None:
            found = voting.search(steps)
            return None if found is None else window.outer(found, near)

        return search

    def find(self, low: Array, high: Array, near: Array, effort: float = inf) -> Array | None:
        """Return a point of the goal in the box from `low` to `high`, or None if there is none.

        It tends to be close to `near`. `OutOfEffort` is raised once the branch and bound has
        processed more than `effort` words. With no such limit, SAT takes turns with it on a forest,
        since each is far quicker than the other on some boxes.
        """
        if self._untied:
            return self._untied.find(low, high, near, effort)
        doubtful, pause, work, by_sat = [], _FIRST_PAUSE, 0, None
        loading = len(self._sums[0].leaves.tree) / LEAVES_PER_STEP
        turn = WORDS_PER_STEP * (_FIRST_TURN + loading) / _SAT_SHARE if effort == inf else inf
        for at, step in enumerate(self.bounding.steps(low, high), 1):
            if (work := work + step.work + (_OVERHEAD if turn < inf else 0)) > effort:
                raise OutOfEffort
            if len(step.low):
                doubtful.append(points := np.clip(near, step.low, step.high))
                if step.sure.any():
                    return nearest(points[step.sure], near)
            if at == pause:
                pause += pause // 2
                found = self.climbed(np.clip(near, *step.promising), low, high)
                if found is not None or (found := self._judged(doubtful, near)) is not None:
                    return found
            if work > turn and self._votes:
                by_sat, turn = by_sat or self._by_sat(low, high, near), 2 * turn
                with suppress(OutOfEffort):
                    return by_sat(_SAT_SHARE * work / 2 / WORDS_PER_STEP)
            if self._untied:
                return self.find(low, high, near, effort - work)
        return self._judged(doubtful, near)

    def climbing_from(self, point: Array) -> Climbing | None:
        """Return a local search that is right about single moves from a `point`, if any is."""
        return self.climbing


class DeepGoal(Goal):
    """A goal on trees with many leaves, which all its sums share. A box meets few of the leaves, so
    each search starts by setting the others aside."""

    climbing = None  # A survey of all the leaves takes longer than most exact searches.

    def find(self, low: Array, high: Array, near: Array, effort: float = inf) -> Array | None:
        goal, window = self._within(low, high)
        start, top = window.inner(near), (window.leaves.sizes - 1).astype(low.dtype)
        found = goal.climbed(start, 0 * top, top)
        if found is None:
            found = goal.find(0 * top, top, start, effort)
        return None if found is None else window.outer(found, near)

    def climbing_from(self, point: Array) -> Climbing | None:
        if len(self._sums) > 1:
            return None
        own = self._sums[0]
        close = own.leaves.take(np.flatnonzero(own.leaves.missed(point, point) <= 1))
        return Climbing(own._replace(leaves=close), self._slack)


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

    def least_proved(self, allowed: int) -> int:
        """Return the smallest set within `allowed` that has been proved to hold, or else
        `allowed`."""
        within = (subset for subset in self._proved if not subset & ~allowed)
        return min(within, key=int.bit_count, default=allowed)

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
        others = [goal for goal in self.goals if goal.climbing is None]
        hills = filter(None, (goal.climbing_from(self.point) for goal in others))
        surveys = [*self.footholds, *((hill, hill.survey(self.point)) for hill in hills)]
        rising = (h.axis[f.height + f.gains > h.slack] for h, f in surveys if f.gains is not None)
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
