"""The base of the structures whose outcomes depend on which rules with exceptions stand."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import starmap

import numpy as np

from bcl.circuits.forbidden import Box
from bcl.circuits.structure import Structure
from bcl.space.order import Order
from bcl.space.vocabulary import Ranks
from bcl.syntax.terms import Bound
from solvers.dominance.bitsets import Array
from solvers.minimal.by_rules import Sufficient
from solvers.minimal.rules import Rules
from solvers.minimal.sets import MinimalSets
from solvers.minimal.tableau import Effort, Tableau


class RuleStructure(Structure):
    """A function that is given by rules with exceptions, and explained by a search on them.

    Each rule has a row of `levels`, and may have a row of `ceilings`, both in an `order`.
    `exceptions(rule)` returns a bitset of rules. No situation exists in the `forbidden` boxes.
    """

    def __init__(
        self,
        order: Order,
        levels: Array,
        ceilings: Array | None,
        exceptions: Callable[[int], int],
        forbidden: Sequence[Box],
    ) -> None:
        self.order, self._width, heights = order, len(order.top), order.top.tolist()
        self._down = order.signs < 0
        self._mirrors = np.count_nonzero(self._down)
        if forbidden and self._mirrors:
            signs = order.signs.tolist()

            def mirror(i: int, low: int, high: int) -> Bound:
                return (i, heights[i] - high, heights[i] - low) if signs[i] < 0 else (i, low, high)

            forbidden = [tuple(starmap(mirror, box)) for box in forbidden]
        self._rules = Rules(levels, heights, exceptions, ceilings, forbidden)
        self._effort = Effort(self._rules)

    @abstractmethod
    def _outcome(self, point: int) -> int:
        """Return the number of the outcome at a `point` of the rules, or OPEN."""

    @abstractmethod
    def _sign(self, x: int) -> tuple[int, bool] | None:
        """Return a rule that applies everywhere, and the status (True for standing) that it has
        just where the outcome is `x`. Return None if no situation has that outcome."""

    def _mirrored(self, row: Ranks | Sequence[int] | Array) -> Array:
        """Return a `row` of ranks as levels of the order, or a row of levels as ranks."""
        own = np.fromiter(row, self.order.top.dtype, self._width)
        return np.where(self._down, self.order.top - own, own) if self._mirrors else own

    def _point(self, ranks: Ranks | Array) -> int:
        return self._rules.point(self._mirrored(ranks))

    def outcome(self, ranks: Ranks | Array) -> int:
        return self._outcome(self._point(ranks))

    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        x = self._outcome(point := self._point(ranks))
        sign = self._sign(x)
        assert sign is not None
        return x, Sufficient(self._rules, point, by_solver, sign[0])

    def find_counterexample(
        self, bounds: Iterable[Bound], x: int, near: Ranks | None = None
    ) -> Ranks | None:
        rules, low, high = self._rules, np.zeros_like(self.order.top), self.order.top.copy()
        for index, first, last in bounds:
            low[index], high[index] = first, last
        corners = self._point(low), self._point(high)
        least, most = corners[0] & corners[1], corners[0] | corners[1]
        start = least if near is None else self._point(near)
        # The search is quickest from the bottom of the box. But a column that cannot reach `near`
        # starts at its top.
        if not rules.barrable:
            start = least | most & rules.atoms(rules.columns(start & ~most))
        rule, stands = (0, None) if (sign := self._sign(x)) is None else (sign[0], not sign[1])
        point = next(Tableau(rules, least, most, stands, start, self._effort, rule).points(), None)
        return None if point is None else tuple(self._mirrored(rules.levels(point)).tolist())
