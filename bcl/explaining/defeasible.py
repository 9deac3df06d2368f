"""A function made of rules with exceptions: the default outcome holds where rule 0 stands."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from bcl.circuits.forbidden import Box
from bcl.explaining.rule_structure import RuleStructure
from bcl.space.order import Order
from bcl.space.vocabulary import OPEN
from solvers.dominance.bitsets import Array, bitset
from solvers.dominance.standing_rules import first_stands

# If under this share of the rules matter, they are renumbered to make the bitsets shorter; a guess.
_DENSE = 2 / 3


class RuleSource(Protocol):
    """Rules with exceptions, each with a row of `levels`. A rule comes before its exceptions."""

    levels: Array

    def exceptions(self, rule: int, /) -> Sequence[int]:
        """Return the numbers of the exceptions of a `rule`."""

    @property
    def connected(self) -> list[int]:
        """The numbers of the rules that rule 0 depends on, in ascending order."""


class Defeasible(RuleStructure):
    """The function that gives the `default` outcome where rule 0 of a `source` stands, and the
    other outcome elsewhere.

    The rules' levels are those of an `order`. No situation exists in the `forbidden` boxes.
    """

    total = True

    def __init__(
        self, order: Order, source: RuleSource, default: int, forbidden: Sequence[Box] = ()
    ) -> None:
        self._source, self._default, self._forbidden = source, default, forbidden
        levels, width, ceilings = source.levels, len(order.top), None
        kept = source.connected

        def exceptions(rule: int) -> int:
            if len(levels) == len(source.levels):
                return bitset(source.exceptions(rule))
            return bitset([bisect_left(kept, other) for other in source.exceptions(kept[rule])])

        if len(kept) < _DENSE * len(levels):
            levels = levels.T.take(kept, axis=1).T
        if levels.shape[1] > width:  # a feature that must agree has a second, mirrored column
            ceilings = np.empty((width, len(levels)), levels.dtype).T
            ceilings[:] = order.top
            ceilings.T[order.signs == 0] -= np.maximum(levels.T[width:], 1) - 1
        super().__init__(order, levels[:, :width], ceilings, exceptions, forbidden)

    def __reduce__(self) -> tuple[object, ...]:
        return Defeasible, (self.order, self._source, self._default, self._forbidden)

    @property
    def comparisons(self) -> int:
        """An estimate of the circuit's size: the number of distinct thresholds that it tests."""
        return int(np.minimum(self.order.top.astype(int), self._rules.count).sum())

    def corners(self) -> Array:
        """Return, for each rule that rule 0 depends on, the least situation at which it applies."""
        levels = self._source.levels[self._source.connected, : self._width]
        return self.order.levels(levels)[:, : self._width]

    def _outcome(self, point: int) -> int:
        return self._default ^ (not self._rules.standing(1, point))

    def _sign(self, x: int) -> tuple[int, bool] | None:
        return None if x == OPEN else (0, x == self._default)

    def outcomes(self, ranks: Array) -> Array:
        if len(ranks) < 4:  # a batch visits every rule, and one point only those that apply
            return np.array([self.outcome(row) for row in ranks], int)
        source = self._source
        stands, _ = first_stands(source.levels, source.exceptions, self.order.levels(ranks))
        return np.where(stands, self._default, 1 - self._default)
