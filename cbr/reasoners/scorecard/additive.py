"""A card's explanations, which follow from how many points each feature can lose and gain."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bcl.circuits.structure import Structure
from bcl.space.vocabulary import Ranks
from bcl.syntax.terms import Bound
from cbr.reasoners.scorecard.card import Card
from solvers.dominance.bitsets import Array
from solvers.minimal.knapsack import Budget, WithinBudgets
from solvers.minimal.sets import MinimalSets


class Additive(Structure):
    """The function that a `card` computes. The least and the greatest total in a box are at two of
    its corners, so those tell whether all of it has one outcome."""

    total = True

    def __init__(self, card: Card) -> None:
        self._card, self._used = card, card.used
        self._rising = np.array([feature.side == 1 for feature in card.vocabulary], bool)

    def outcomes(self, ranks: Array) -> Array:
        return self._card.outcomes(self._card.totals(ranks))

    def outcome(self, ranks: Ranks) -> int:
        return int(self._card.outcomes(np.array(sum(self._points(ranks)))))

    def _points(self, ranks: Sequence[int]) -> list[int]:
        points = [0] * len(ranks)
        for index in self._used:
            points[index] = self._card.steps[index].of(ranks[index])
        return points

    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        card, points, x, budgets = self._card, self._points(ranks), self.outcome(ranks), []
        if x > 0:
            budgets.append(Budget(points, sum(points) - int(card.cuts[x - 1])))
        if x < len(card.cuts):
            gains = [int(steps.points.max()) - own for steps, own in zip(card.steps, points)]
            budgets.append(Budget(gains, int(card.cuts[x]) - 1 - sum(points)))
        return x, WithinBudgets(len(ranks), budgets)

    def find_counterexample(
        self, bounds: Iterable[Bound], x: int, near: Ranks | None = None
    ) -> Ranks | None:
        low, high = np.zeros(len(self._rising), int), self._card.vocabulary.sizes - 1
        for index, first, last in bounds:
            low[index], high[index] = first, last
        for strongest in (False, True):
            corner = low.copy() if near is None else np.clip(near, low, high)
            corner[self._used] = np.where(self._rising == strongest, high, low)[self._used]
            if self.outcome(ranks := tuple(corner.tolist())) != x:
                return ranks
        return None
