"""A search for situations whose floor and ceiling lie in given ranges of grades.

It works on the landmarks as arrays, so its cost does not depend on how many values a feature has.
Where they have few, minimal sets come sooner from the search on rules (see `forced`), which learns
from a failure which features matter.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from bcl.circuits.forbidden import Box
from bcl.circuits.structure import Allowed, Changes
from bcl.space.vocabulary import Ranks, Vocabulary
from bcl.syntax.observations import Observations
from bcl.syntax.terms import Bound
from solvers.dominance.bitsets import Array, bitset
from solvers.dominance.cone_search import Bracket, Corners, at_or_above, at_or_below, find_point
from solvers.minimal.by_search import Searched
from solvers.minimal.sets import MinimalSets
from solvers.runtime.limits import check_time

# A group's observations, and the rank of one feature that all its situations have, if any.
Group = tuple[Observations, Bound | None]
# Rows of four grades: the least and the greatest floor, then the least and the greatest ceiling.
# A situation is in a target if it is within all four of some row.
Target = Array

_SHORT = 4  # Up to this many ranks a feature, on average, the search on rules is the quicker.
_FEW_GRADES = 8  # Up to this many grades are searched one by one without ruling any out first.
_PAIRS = 10_000_000  # The most pairs of landmarks that are compared to do so, in about 0.1 s.


def suits(vocabulary: Vocabulary) -> bool:
    """Return whether this search, rather than that on rules, should list minimal sets."""
    return int(vocabulary.sizes.sum()) > _SHORT * len(vocabulary)


def decided(grades: range) -> Target:
    """Return the target of the situations that are decided as one of the `grades`."""
    return np.repeat(np.array(grades, int)[:, None], 4, axis=1)


def unconflicted(lowest: range, highest: range) -> Target:
    """Return the target of the situations whose floor is in `lowest`, whose ceiling is in
    `highest`, and which are not in conflict: some grade lies between the two."""
    first = max(lowest.start, highest.start)
    between = range(first, max(first, min(lowest[-1], highest[-1])) + 1)
    rows = [(lowest[0], min(lowest[-1], m), max(highest[0], m), highest[-1]) for m in between]
    return np.array([row for row in rows if row[2] <= row[3]], int).reshape(-1, 4)


class _GroupSearch:
    """The search among one group's situations, in its own levels of strength."""

    def __init__(self, vocabulary: Vocabulary, observed: Observations) -> None:
        self._observed, strength = observed, observed.strength
        self._top, self._rising = strength.top, strength.signs > 0
        # A group may order the values of a category in its own way.
        self._places = {
            index: observed.vocabulary[index].ranks_of(vocabulary[index])
            for index in vocabulary.valued
            if vocabulary[index].kind != "numeric"
            and observed.vocabulary[index].values != vocabulary[index].values
        }

    @cached_property
    def _landmarks(self) -> list[tuple[Array, Array]]:
        """The grades of each side's landmarks in ascending order, and their levels by column."""
        found = []
        for x in (0, 1):
            grades = self._observed.outcomes[self._observed.landmarks(x)]
            by_grade = np.argsort(grades, kind="stable")
            demands = self._observed.demands(x).T.take(by_grade, axis=1)
            found.append((grades[by_grade], demands if x else self._top[:, None] - demands))
        return found

    @cached_property
    def _hulls(self) -> tuple[Array, Array, Array] | None:
        """Boxes that hold all the situations that are decided as a grade inside the scale: their
        grades, lowest corners and highest corners. It is None if finding them would take long."""
        (upper, ceilings), (lower, floors) = self._landmarks
        scale = self._observed.top + 1
        if np.bincount(upper, minlength=scale) @ np.bincount(lower, minlength=scale) > _PAIRS:
            return None
        tops = np.full_like(floors, -1)
        for grade in np.intersect1d(upper, lower).tolist():
            check_time()
            own = slice(*lower.searchsorted([grade, grade + 1]))
            above = ceilings[:, None, slice(*upper.searchsorted([grade, grade + 1]))]
            paired = (floors[:, own, None] <= above).all(axis=0)
            tops[:, own] = np.where(paired, above, -1).max(axis=2)
        kept = (tops >= 0).all(axis=0)
        return lower[kept], floors.compress(kept, axis=1), tops.compress(kept, axis=1)

    def _within_reach(self, target: Target, box: Corners) -> Target:
        """Return the rows of a `target`, less some that no point of the `box` meets."""
        # The floor and the ceiling rise with strength, so the corners bound them.
        weakest, strongest = map(self._range, box)
        target = target[((target[:, 0::2] <= strongest) & (target[:, 1::2] >= weakest)).all(axis=1)]
        if len(target) <= _FEW_GRADES or self._hulls is None:
            return target
        grades, low, high = self._hulls
        met = grades[at_or_below(low, box[1]) & at_or_above(high, box[0])]
        one_grade = (target == target[:, :1]).all(axis=1)
        kept = ~one_grade | np.isin(target[:, 0], np.r_[met, 0, self._observed.top])
        return target.compress(kept, axis=0)

    def _levels(self, ranks: Ranks | Array) -> Array:
        own = np.array(ranks, self._top.dtype)
        for index, places in self._places.items():
            own[index] = places[own[index]]
        return np.where(self._rising, own, self._top - own)

    def _ranks(self, levels: Array) -> Array:
        own = np.where(self._rising, levels, self._top - levels)
        for index, places in self._places.items():
            own[index] = (places == own[index]).argmax()
        return own

    def _box(self, bounds: Iterable[Bound], around: Array | None = None) -> Corners:
        """Return the `bounds` as a box of levels. On a reordered category they are no interval:
        the box then holds them all or, given a point `around` which it lies, only its value."""
        low, high = np.zeros_like(self._top), self._top.copy()
        for index, first, last in bounds:
            if index in self._places:
                own = self._places[index][first : last + 1]
                first, last = own.min(), own.max()
            if not self._rising[index]:
                first, last = self._top[index] - last, self._top[index] - first
            if index in self._places and around is not None:
                first = last = around[index]
            low[index], high[index] = max(low[index], first), min(high[index], last)
        return low, high

    def _range(self, point: Array) -> tuple[int, int]:
        """Return the floor and the ceiling at a `point`."""
        (upper, ceilings), (lower, floors) = self._landmarks
        floor = lower[at_or_below(floors, point)].max(initial=0)
        return floor, upper[at_or_above(ceilings, point)].min(initial=self._observed.top)

    def _bracket(self, grades: Sequence[int], box: Corners) -> Bracket:
        """Return the landmarks that bring about, or that spoil, one row of a target."""
        (upper, ceilings), (lower, floors) = self._landmarks
        least_floor, most_floor, least_ceiling, most_ceiling = grades
        a, b = lower.searchsorted(least_floor), lower.searchsorted(most_floor, "right")
        c, d = upper.searchsorted(least_ceiling), upper.searchsorted(most_ceiling, "right")
        return Bracket(
            floors[:, a:b] if least_floor > 0 else box[0][:, None],
            ceilings[:, c:d] if most_ceiling < self._observed.top else box[1][:, None],
            floors[:, b:],
            ceilings[:, :c],
        )

    def find(
        self,
        target: Target,
        bounds: Sequence[Bound],
        near: Ranks | None,
        obstacle: Callable[[Array], Box | None],
    ) -> Ranks | None:
        """Return a situation in the `target` and the `bounds` that meets no `obstacle`, if any."""
        box = self._box(bounds)
        if (box[0] > box[1]).any():
            return None

        def in_the_way(point: Array) -> Corners | None:
            ranks = self._ranks(point)
            for index, first, last in bounds if self._places else ():
                if not first <= ranks[index] <= last:
                    return self._box([(index, ranks[index], ranks[index])], point)
            found = obstacle(ranks)
            return None if found is None else self._box(found, point)

        start = box[0] if near is None else self._levels(near)
        for grades in self._within_reach(target, box).tolist():
            point = find_point(self._bracket(grades, box), box, start, in_the_way)
            if point is not None:
                return tuple(self._ranks(point).tolist())
        return None


class GradeSearch:
    """Searches the situations of the `groups` that lie in no `forbidden` box. A situation that is
    in no group is never found."""

    def __init__(
        self, vocabulary: Vocabulary, groups: Sequence[Group], forbidden: Sequence[Box]
    ) -> None:
        self._groups = [(_GroupSearch(vocabulary, own), member) for own, member in groups]
        self._forbidden = forbidden

    def _obstacle(self, allowed: Allowed, ranks: Array) -> Box | None:
        """Return a box of situations that may not be used, around these `ranks`, if they are so."""
        for index, flags in allowed.items():
            if not flags[rank := int(ranks[index])]:
                below, above = np.flatnonzero(flags[:rank]), np.flatnonzero(flags[rank:])
                first = int(below[-1]) + 1 if len(below) else 0
                return ((index, first, rank + int(above[0]) - 1 if len(above) else len(flags) - 1),)
        own = ranks.tolist()
        inside = (box for box in self._forbidden if all(a <= own[i] <= b for i, a, b in box))
        return next(inside, None)

    def find(
        self,
        target: Target,
        bounds: Iterable[Bound],
        near: Ranks | None,
        allowed: Allowed | None = None,
    ) -> Ranks | None:
        """Return a situation in the `target` and within the `bounds` that has only `allowed`
        ranks, or None if there is none. One that is `near` some ranks is preferred."""
        bounds, obstacle = list(bounds), partial(self._obstacle, allowed or {})
        for group, member in self._groups:
            found = group.find(target, [*bounds, member] if member else bounds, near, obstacle)
            if found is not None:
                return found
        return None

    def barring(self, target: Target, ranks: Ranks, allowed: Allowed | None = None) -> MinimalSets:
        """Return the minimal sets of features whose `ranks` keep a situation out of the `target`,
        where the other features may take any `allowed` ranks."""

        def changed(fixed: Sequence[int]) -> int | None:
            found = self.find(target, [(i, ranks[i], ranks[i]) for i in fixed], ranks, allowed)
            if found is None:
                return None
            return bitset(i for i, (new, old) in enumerate(zip(found, ranks)) if new != old)

        return Searched(len(ranks), changed)

    def changes(self, target: Target, ranks: Ranks, allowed: Allowed) -> Changes:
        """Return the ways to bring a situation with these `ranks` into the `target`, by changes to
        `allowed` ranks."""
        find = partial(self.find, target, near=ranks, allowed=allowed)
        return self.barring(target, ranks, allowed).dual, find
