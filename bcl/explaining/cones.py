"""The function that observations force by 2Mon: each outcome's cones, less the other's.

It is monotone in strength, with ? between 0 and 1, so two corners speak for a whole box.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from bcl.circuits.structure import Structure
from bcl.space.vocabulary import OPEN, Ranks
from bcl.syntax.observations import Observations
from bcl.syntax.terms import Bound
from solvers.dominance import order
from solvers.dominance.bitsets import Array, from_flags, split
from solvers.minimal.listed import Both, Listed, antichain
from solvers.minimal.sets import MinimalSets
from solvers.runtime.limits import check_time

_PAIRS = 5000  # of forcing landmarks, up to which their unions are listed; a guess


class Cones(Structure):
    """Pre: every feature is ordered, and has a side."""

    def __init__(self, observed: Observations) -> None:
        self._observed, self._strength = observed, observed.strength
        self._vocabulary = observed.vocabulary

    @cached_property
    def _consistent(self) -> bool:
        """It compares every case, which predictions do not need."""
        return not self._observed.opposed.any()

    def _shortfalls(self, ranks: Ranks | Array, x: int) -> Array:
        """Where the situation is weaker for x than each landmark."""
        own = self._strength.favour(np.array(ranks, self._vocabulary.dtype)[None], x)
        flags: Array = self._observed.demands(x) > own
        return flags

    def outcome(self, ranks: Ranks | Array) -> int:
        zero, one = (not self._shortfalls(ranks, x).any(axis=1).all() for x in (0, 1))
        return OPEN if zero == one else int(one)

    def outcomes(self, ranks: Array) -> Array:
        zero, one = (
            order.count_above(-self._observed.demands(x), -self._strength.favour(ranks, x)) > 0
            for x in (0, 1)
        )
        return np.where(zero == one, OPEN, one)

    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        """Each outcome must stay forced, or stay out of reach, as it is now."""
        size, forced, unforced = len(ranks), {}, []
        for x in (0, 1):
            short = self._shortfalls(ranks, x)
            forcing = self._observed.demands(x)[~short.any(axis=1)]
            if not len(forcing):
                unforced.append(short)
                continue
            forced[x] = Listed(size, antichain(from_flags(forcing > 0), size))
            if self._consistent:  # what forces x then keeps the other out of reach
                return x, forced[x]
        if len(forced) == 2:
            zero, one = forced[0].sets, forced[1].sets
            if len(zero) * len(one) > _PAIRS:
                return OPEN, Both(forced[0], forced[1])
            return OPEN, Listed(size, antichain([a | b for a in zero for b in one], size))
        distinctions = [found for short in unforced for found in from_flags(short)]
        barred = Listed(size, antichain(distinctions, size)).dual
        for x, sure in forced.items():
            return x, Both(barred, sure)
        return OPEN, barred

    def find_counterexample(self, bounds: Iterable[Bound], x: int) -> Ranks | None:
        low, high = np.zeros(len(self._vocabulary), int), self._vocabulary.sizes - 1
        for index, first, last in bounds:
            low[index], high[index] = first, last
        rising = self._strength.signs > 0
        for top in (False, True) if x == OPEN else (x == 0,):
            corner = np.where(rising == top, high, low)
            if self.outcome(corner) != x:
                return tuple(corner.tolist())
        return None

    def primes(self, x: int) -> Iterator[tuple[Bound, ...]] | None:
        return self._cones(x) if self._consistent and x != OPEN else None

    def _cones(self, x: int) -> Iterator[tuple[Bound, ...]]:
        """Shortest first."""
        landmarks, binding = self._observed.landmarks(x), self._observed.demands(x) > 0
        by_size = np.argsort(binding.sum(axis=1), kind="stable")
        for start in range(0, len(by_size), 64):
            check_time()
            rows = by_size[start : start + 64]
            low, high = self._strength.boxes(
                self._observed.filled(x, landmarks[rows]), upward=x == 1
            )
            at = np.nonzero(binding[rows])
            parts = (split(part, at[0], len(rows)) for part in (at[1], low[at], high[at]))
            yield from (tuple(zip(*bounds)) for bounds in zip(*parts))
