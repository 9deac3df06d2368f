"""A function made of rules with exceptions: the default outcome holds where rule 0 stands."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from bcl.circuits.structure import Structure
from bcl.space.order import Order
from bcl.space.vocabulary import OPEN, Ranks
from bcl.syntax.terms import Bound
from solvers.dominance.bitsets import Array
from solvers.minimal.by_rules import Sufficient
from solvers.minimal.rules import Rules, RuleSource
from solvers.minimal.sets import MinimalSets
from solvers.minimal.tableau import Effort, Tableau


class Defeasible(Structure):
    """The rules' levels are those of `order`. Pre: no feature must merely agree."""

    total = True

    def __init__(self, order: Order, source: RuleSource, default: int) -> None:
        self.order, self._source, self._default = order, source, default
        self._rules = Rules(source, order.top.tolist())
        self._effort = Effort(self._rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return Defeasible, (self.order, self._source, self._default)

    @property
    def comparisons(self) -> int:
        """Roughly how many distinct thresholds the circuit has, each of which takes a few gates."""
        return int(np.minimum(self.order.top.astype(int), self._rules.count).sum())

    def corners(self) -> Array:
        """The least situation at which each rule that matters applies."""
        return self.order.levels(self._source.levels[self._source.connected])

    def _point(self, ranks: Ranks | Array) -> int:
        return self._rules.point(self.order.levels(np.array(ranks, self.order.top.dtype)[None])[0])

    def outcome(self, ranks: Ranks | Array) -> int:
        return self._default ^ (not self._rules.standing(1, self._point(ranks)))

    def outcomes(self, ranks: Array) -> Array:
        if len(ranks) < 4:  # a batch visits every rule, and one point only those that apply
            return np.array([self.outcome(row) for row in ranks], int)
        return np.where(
            self._rules.stands_at(self.order.levels(ranks)), self._default, 1 - self._default
        )

    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        sets = Sufficient(self._rules, self._point(ranks), by_solver)
        return self._default ^ (not sets.stands), sets

    def find_counterexample(self, bounds: Iterable[Bound], x: int) -> Ranks | None:
        return self.counterexample_near(bounds, x, None)

    def counterexample_near(
        self, bounds: Iterable[Bound], x: int, near: Ranks | None
    ) -> Ranks | None:
        low, high = np.zeros_like(self.order.top), self.order.top.copy()
        for index, first, last in bounds:
            low[index], high[index] = first, last
        corners = self._point(low), self._point(high)
        least, most = corners[0] & corners[1], corners[0] | corners[1]
        point: int | None = least
        if x != OPEN:
            rules, stands = self._rules, x != self._default
            # The search is quickest from the bottom, so it leaves that only where the box is short.
            short = 0 if near is None else rules.columns(self._point(near) & ~most)
            start = least | most & rules.atoms(short)
            point = next(Tableau(rules, least, most, stands, start, self._effort).points(), None)
        if point is None:
            return None
        # Mirroring a column twice gives it back.
        return tuple(self.order.levels(np.array([self._rules.levels(point)], int))[0].tolist())
