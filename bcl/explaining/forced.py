"""The outcomes that observations force, written as rules with exceptions.

This form serves where the corners of a box do not settle a question (see `cones`): under
constraints, where each group of situations has its own observations and directions, and in the
search for a situation that gets some particular grade.

Each landmark is a rule that applies in its cone. A rule that applies everywhere stands just where
none of its exceptions does, so it acts as a NOR gate. Such rules say, for each cut of the scale,
whether a situation is forced above it or below it. A grade is decided by the two cuts beside it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from bcl.circuits.forbidden import Box
from bcl.circuits.structure import Allowed, Changes
from bcl.explaining import grades
from bcl.explaining.grades import GradeSearch, Group
from bcl.explaining.rule_structure import RuleStructure
from bcl.space.merging import rerank
from bcl.space.order import Order
from bcl.space.vocabulary import OPEN, Ranks, Vocabulary
from bcl.syntax.terms import Bound
from solvers.dominance.bitsets import Array, bitset, from_flags
from solvers.minimal.sets import MinimalSets
from solvers.runtime.limits import OutOfEffort


def bounds(vocabulary: Vocabulary, groups: Sequence[Group], ranks: Array) -> tuple[Array, Array]:
    """Return the lowest and the highest grade that its group allows each row of `ranks`."""
    floor, ceiling = np.repeat([[0], [len(vocabulary.outcomes) - 1]], len(ranks), axis=1)
    for observed, member in groups:
        rows = slice(None) if member is None else ranks[:, member[0]] == member[1]
        own = rerank(ranks[rows], vocabulary, observed.vocabulary)
        floor[rows], ceiling[rows] = observed.bounds(own)
    return floor, ceiling


def _beyond_allowed(allowed: Allowed) -> list[Box]:
    """Return boxes that hold the ranks below and above all those `allowed`, feature by feature."""
    boxes: list[Box] = []
    for index, flags in allowed.items():
        first, last = np.flatnonzero(flags)[[0, -1]].tolist()
        ends = (0, first - 1), (last + 1, len(flags) - 1)
        boxes += [((index, low, high),) for low, high in ends if low <= high]
    return boxes


def _give_up() -> MinimalSets:
    raise OutOfEffort


class Forced(RuleStructure):
    """The function that gives a situation the one grade that its group's observations allow, and
    otherwise leaves it open. Each group's features must be ordered and have sides.

    Cut k lies between the grades k - 1 and k. The rules are numbered in this order: rule 0, for
    "no grade is decided"; one for "this grade is decided"; one for "it is forced both ways across
    this cut"; one for "it is not forced to this side of this cut"; the landmarks of each side by
    grade; and the values of reordered categories.
    """

    def __init__(
        self, vocabulary: Vocabulary, groups: Sequence[Group], forbidden: Sequence[Box]
    ) -> None:
        self._given = vocabulary, groups, forbidden
        order = Order(vocabulary, [1] * len(vocabulary))
        # A group's own order of a category makes its cones no boxes. So each value has a rule,
        # which is an exception to the landmarks that it does not reach.
        grouping = {member[0] for _, member in groups if member}
        reordered = [
            i
            for i in vocabulary.valued
            if i not in grouping
            and vocabulary[i].kind != "numeric"
            and any(own.vocabulary[i].values != vocabulary[i].values for own, _ in groups)
        ]
        values = [(index, rank) for index in reordered for rank in range(vocabulary[index].size)]
        self._scale = len(vocabulary.outcomes)
        graded = [
            [grade for own, _ in groups for grade in own.outcomes[own.landmarks(x)].tolist()]
            for x in (0, 1)
        ]
        first = 4 * self._scale - 2
        self._ends = ends = list(accumulate(map(len, graded), initial=first))
        low, high = np.zeros((2, len(vocabulary), ends[2] + len(values)), order.top.dtype)
        high[:] = order.top[:, None]
        unreached, at = [0] * ends[0], ends[0]
        for x in (0, 1):
            for observed, member in groups:
                demands = observed.demands(x).T
                span = slice(at, at := at + demands.shape[1])
                rising = observed.strength.signs == 2 * x - 1
                np.multiply(demands, rising[:, None], out=low[:, span])
                high[:, span] -= demands - low[:, span]
                if member is not None:
                    low[member[0], span] = high[member[0], span] = member[1]
                flags = []
                for index in reordered:
                    place = observed.vocabulary[index].ranks_of(vocabulary[index])[:, None]
                    flags.append((place < low[index, span]) | (place > high[index, span]))
                    low[index, span], high[index, span] = 0, order.top[index]
                unreached += from_flags(np.vstack(flags).T) if flags else ()
        for rule, (index, rank) in enumerate(values, ends[2]):
            low[index, rule] = high[index, rule] = rank
        # Sorted by grade, the landmarks beyond a cut are one run of bits.
        by_grade = np.arange(low.shape[1])
        for x in (0, 1):
            by_grade[ends[x] : ends[x + 1]] = ends[x] + np.argsort(graded[x], kind="stable")
        self._grades = list(map(sorted, graded))
        if vocabulary.graded:
            low, high = low.take(by_grade, axis=1), high.take(by_grade, axis=1)

        def exceptions(rule: int) -> int:
            if rule < first:
                return self._exceptions(rule)
            return unreached[by_grade[rule]] << ends[2] if rule < len(unreached) else 0

        super().__init__(order, low.T, high.T, exceptions, forbidden)

    @cached_property
    def _consistent(self) -> bool:
        # Lazy, since it compares every case, which predictions do not need.
        return not any(observed.opposed.any() for observed, _ in self._given[1])

    def __reduce__(self) -> tuple[object, ...]:
        return Forced, self._given

    def _unforced(self, x: int, cut: int) -> int:
        """Return the number of the rule that stands where nothing forces side `x` of a `cut`."""
        return 2 * self._scale + 2 * (cut - 1) + x

    def _beyond(self, x: int, cut: int) -> int:
        """Return the bitset of the landmarks that force side `x` of a `cut`."""
        split = self._ends[x] + bisect_left(self._grades[x], cut)
        return (1 << self._ends[2]) - (1 << split) if x else (1 << split) - (1 << self._ends[0])

    def _outside(self, lowest: range, highest: range) -> int:
        """Return rules of which one stands just where the situation's floor is not among the
        grades `lowest`, or its ceiling is not among the grades `highest`."""
        found = self._beyond(1, lowest.stop) | self._beyond(0, highest.start)
        if lowest.start > 0:
            found |= 1 << self._unforced(1, lowest.start)
        if highest.stop < self._scale:
            found |= 1 << self._unforced(0, highest.stop)
        return found

    def _exceptions(self, rule: int) -> int:
        """Return the exceptions of a `rule` that applies everywhere."""
        scale = self._scale
        if rule == 0:
            return (1 << scale) - 1 << 1
        if rule <= scale:
            return self._outside(range(rule - 1, rule), range(rule - 1, rule))
        if rule < 2 * scale:
            return bitset(self._unforced(x, rule - scale) for x in (0, 1))
        cut, x = divmod(rule - 2 * scale, 2)
        return self._beyond(x, cut + 1)

    def _outcome(self, point: int) -> int:
        standing = self._rules.standing(self._rules.exceptions[0], point)
        return standing.bit_length() - 2 if standing else OPEN

    def _sign(self, x: int) -> tuple[int, bool] | None:
        if x == OPEN:
            return 0, True
        if x in (0, self._scale - 1) and self._consistent:  # one cut then settles it
            return self._unforced(min(x, 1), max(x, 1)), False
        return 1 + x, True

    @cached_property
    def _search(self) -> GradeSearch:
        return GradeSearch(*self._given)

    def _on_arrays(self, x: int) -> bool:
        """Return whether a `GradeSearch` should look for situations whose outcome is not `x`."""
        return x == OPEN and self._scale > 2

    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        if self._on_arrays(OPEN) and grades.suits(self._given[0]) and self.outcome(ranks) == OPEN:
            return OPEN, self._search.barring(grades.decided(range(self._scale)), ranks)
        return super().axps(ranks, by_solver)

    def find_counterexample(
        self, bounds: Iterable[Bound], x: int, near: Ranks | None = None
    ) -> Ranks | None:
        if self._on_arrays(x):
            return self._search.find(grades.decided(range(self._scale)), bounds, near)
        return super().find_counterexample(bounds, x, near)

    def changes_to(self, x: int, ranks: Ranks, allowed: Allowed) -> Changes | None:
        grade = range(x, x + 1)
        return None if x == OPEN else self._changes_into(grade, grade, ranks, allowed)

    def _changes_into(
        self, lowest: range, highest: range, ranks: Ranks, allowed: Allowed
    ) -> Changes:
        """Return the ways to change a situation so that it meets the `Goal` of these ranges."""
        vocabulary, groups, forbidden = self._given
        # A situation in no group is bound by nothing, and the search on arrays does not see it.
        unbound = 0 in lowest and self._scale - 1 in highest
        if grades.suits(vocabulary) and not (unbound and any(member for _, member in groups)):
            return self._search.changes(grades.unconflicted(lowest, highest), ranks, allowed)
        goal = Goal(vocabulary, groups, [*forbidden, *_beyond_allowed(allowed)], lowest, highest)
        changes = goal.axps(ranks, _give_up)[1].dual
        return changes, partial(goal.find_counterexample, x=0, near=ranks)

    def outcomes(self, ranks: Array) -> Array:
        floor, ceiling = bounds(*self._given[:2], ranks)
        return np.where(floor == ceiling, floor, OPEN)


class Goal(Forced):
    """The function that gives 1 to the situations that are not in conflict, whose floor is among
    the grades `lowest` and whose ceiling is among the grades `highest`. It gives 0 to all others.
    Rule 0 stands where it gives 1."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        groups: Sequence[Group],
        forbidden: Sequence[Box],
        lowest: range,
        highest: range,
    ) -> None:
        self._ranges = lowest, highest
        super().__init__(vocabulary, groups, forbidden)

    def __reduce__(self) -> tuple[object, ...]:
        return Goal, (*self._given, *self._ranges)

    def _exceptions(self, rule: int) -> int:
        if rule:
            return super()._exceptions(rule)
        lowest, highest = self._ranges
        crossed = range(highest.start + 1, lowest.stop)  # the cuts that the ranges leave unguarded
        conflicts = bitset(self._scale + cut for cut in crossed if not self._consistent)
        return self._outside(lowest, highest) | conflicts

    def _outcome(self, point: int) -> int:
        return self._rules.standing(1, point)

    def _sign(self, x: int) -> tuple[int, bool] | None:
        return None if x == OPEN else (0, x == 1)

    def _on_arrays(self, x: int) -> bool:
        return False

    def changes_to(self, x: int, ranks: Ranks, allowed: Allowed) -> Changes | None:
        return self._changes_into(*self._ranges, ranks, allowed) if x == 1 else None

    def outcomes(self, ranks: Array) -> Array:
        floor, ceiling = bounds(*self._given[:2], ranks)
        lowest, highest = self._ranges
        met = np.isin(floor, lowest) & np.isin(ceiling, highest) & (floor <= ceiling)
        return np.where(met, 1, 0)
