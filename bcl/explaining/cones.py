"""The function that observations force by 2Mon, answered from the cones of their landmarks.

The floor and the ceiling of a situation both rise with its strength, even if the observations are
inconsistent. So the weakest and the strongest corner of a box tell whether all of it has one grade.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce

import numpy as np

from bcl.circuits.structure import Allowed, Changes, Structure
from bcl.explaining.forced import Forced
from bcl.space.vocabulary import OPEN, Ranks
from bcl.syntax.observations import Observations
from bcl.syntax.terms import Bound
from solvers.dominance import order
from solvers.dominance.bitsets import Array, from_flags, split
from solvers.minimal.listed import Both, Listed, antichain
from solvers.minimal.sets import MinimalSets
from solvers.runtime.limits import check_time

_PAIRS = 5000  # Unions of two forcing landmarks are listed up to this many pairs; a guess.


def _both(first: MinimalSets, second: MinimalSets) -> MinimalSets:
    """Return the minimal sets that satisfy two predicates at once, as a list if that is short."""
    if (
        isinstance(first, Listed)
        and isinstance(second, Listed)
        and len(first.sets) * len(second.sets) <= _PAIRS
    ):
        unions = [a | b for a in first.sets for b in second.sets]
        return Listed(first.size, antichain(unions, first.size))
    return Both(first, second)


class Cones(Structure):
    """The function that gives a situation the one grade that the `observed` cases allow, and
    otherwise leaves it open. Every feature must be ordered and have a side.

    Side 1 stands for the floors, and side 0 for the ceilings.
    """

    def __init__(self, observed: Observations) -> None:
        self._observed, self._strength = observed, observed.strength
        self._vocabulary, self._top = observed.vocabulary, observed.top

    @cached_property
    def _consistent(self) -> bool:
        # Lazy, since it compares every case, which predictions do not need.
        return not self._observed.opposed.any()

    @cached_property
    def _grades(self) -> list[Array]:
        """The grades of the landmarks of each side."""
        return [self._observed.outcomes[self._observed.landmarks(x)] for x in (0, 1)]

    @cached_property
    def _as_rules(self) -> Forced:
        """The same function as rules. With over two grades the open situations lie on both sides
        of a decided one, so questions about them need a search."""
        return Forced(self._vocabulary, [(self._observed, None)], [])

    @property
    def comparisons(self) -> int:
        """An estimate of the circuit's size: the number of distinct thresholds that it tests."""
        count = sum(len(self._observed.landmarks(x)) for x in (0, 1))
        return int(np.minimum(self._vocabulary.sizes - 1, count).sum())

    def corners(self) -> Array:
        """Return the ranks of the landmarks, each of which is the tip of a cone."""
        return np.vstack([self._observed.filled(x, self._observed.landmarks(x)) for x in (0, 1)])

    def _shortfalls(self, ranks: Ranks | Array, x: int) -> Array:
        """Return, for each landmark of side `x`, flags on the features on which the situation with
        these `ranks` is less favourable to `x`. A landmark with no flag forces the situation."""
        own = self._strength.favour(np.array(ranks, self._vocabulary.dtype)[None], x)
        flags: Array = self._observed.demands(x) > own
        return flags

    def _range(self, ranks: Ranks | Array) -> tuple[int, int]:
        """Return the floor and the ceiling of a situation."""
        ceilings, floors = (
            self._grades[x][~self._shortfalls(ranks, x).any(axis=1)] for x in (0, 1)
        )
        return int(floors.max(initial=0)), int(ceilings.min(initial=self._top))

    def outcome(self, ranks: Ranks | Array) -> int:
        floor, ceiling = self._range(ranks)
        return floor if floor == ceiling else OPEN

    def outcomes(self, ranks: Array) -> Array:
        ends = []
        for x, grades in enumerate(self._grades):
            tightest = np.argsort(-grades if x else grades, kind="stable")
            first = order.first_above(
                -self._observed.demands(x)[tightest], -self._strength.favour(ranks, x)
            )
            ends.append(np.r_[grades[tightest], 0 if x else self._top][first].astype(int))
        return np.where(ends[0] == ends[1], ends[0], OPEN)

    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        """Return the outcome at these `ranks`, and the sets of features that guarantee it.

        For a decided case, the outcome stays just if the floor and the ceiling both do. With two
        outcomes, that is so for any case. So some landmark that sets each must still apply, and
        every tighter landmark must stay out of reach.
        """
        size, (floor, ceiling) = len(ranks), self._range(ranks)
        if floor != ceiling and self._top > 1:
            return self._as_rules.axps(ranks, by_solver)
        parts: list[MinimalSets] = []
        distinctions: list[int] = []
        for x, end in enumerate((ceiling, floor)):
            short, grades = self._shortfalls(ranks, x), self._grades[x]
            setting = self._observed.demands(x)[(grades == end) & ~short.any(axis=1)]
            if len(setting):
                parts.append(Listed(size, antichain(from_flags(setting > 0), size)))
            # Without conflicts, what forces a grade also keeps the tighter landmarks out of reach.
            if floor != ceiling or not self._consistent:
                distinctions += from_flags(short[grades > end if x else grades < end])
        if distinctions or not parts:
            parts.append(Listed(size, antichain(distinctions, size)).dual)
        sets = reduce(_both, parts)
        return floor if floor == ceiling else OPEN, sets

    def find_counterexample(
        self, bounds: Iterable[Bound], x: int, near: Ranks | None = None
    ) -> Ranks | None:
        if x == OPEN and self._top > 1:
            return self._as_rules.find_counterexample(bounds, x, near)
        low, high = np.zeros(len(self._vocabulary), int), self._vocabulary.sizes - 1
        for index, first, last in bounds:
            low[index], high[index] = first, last
        rising = self._strength.signs > 0
        # Nothing lies below the lowest grade or above the highest, so those need only one corner.
        for strongest in (x == 0,) if x in (0, self._top) else (False, True):
            corner = np.where(rising == strongest, high, low)
            if self.outcome(corner) != x:
                return tuple(corner.tolist())
        return None

    def changes_to(self, x: int, ranks: Ranks, allowed: Allowed) -> Changes | None:
        return self._as_rules.changes_to(x, ranks, allowed)

    def primes(self, x: int) -> Iterator[tuple[Bound, ...]] | None:
        return self._cones(min(x, 1)) if x in (0, self._top) and self._consistent else None

    def _cones(self, x: int) -> Iterator[tuple[Bound, ...]]:
        """Yield the cones that force the end of the scale on side `x`, shortest first."""
        landmarks, binding = self._observed.landmarks(x), self._observed.demands(x) > 0
        by_size = np.argsort(binding.sum(axis=1), kind="stable")
        by_size = by_size[self._grades[x][by_size] == x * self._top]
        for start in range(0, len(by_size), 64):
            check_time()
            rows = by_size[start : start + 64]
            low, high = self._strength.boxes(
                self._observed.filled(x, landmarks[rows]), upward=x == 1
            )
            at = np.nonzero(binding[rows])
            parts = (split(part, at[0], len(rows)) for part in (at[1], low[at], high[at]))
            yield from (tuple(zip(*bounds)) for bounds in zip(*parts))
