"""The minimal sets to keep, so that the other elements stay within some budgets.

Each element has a whole weight in each budget. The budgets are small, so the cheapest sets are
found by dynamic programming, as for a knapsack.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from solvers.dominance.bitsets import bitset, members
from solvers.minimal.sets import Dual, MinimalSets
from solvers.runtime.limits import check_time


class Budget(NamedTuple):
    """The `weights` of the elements that are left out may add up to at most the `limit`, which is
    not negative."""

    weights: Sequence[int]
    limit: int


class WithinBudgets(MinimalSets):
    """The predicate on sets of `size` elements that the rest exceed none of the `budgets`."""

    def __init__(self, size: int, budgets: Iterable[Budget]) -> None:
        super().__init__(size)
        self.budgets = [budget for budget in budgets if sum(budget.weights) > budget.limit]
        self.weighing = bitset(e for e in range(size) if any(b.weights[e] for b in self.budgets))
        self.dual = _OverBudget(self)

    def test(self, subset: int) -> tuple[bool, int]:
        rest = members(self.weighing & ~subset)
        for weights, left in self.budgets:
            heaviest = 0
            for element in sorted(rest, key=weights.__getitem__, reverse=True):
                heaviest, left = heaviest | 1 << element, left - weights[element]
                if left < 0:
                    return False, heaviest
        return True, subset & self.weighing

    def shrink(self, subset: int, order: Sequence[int] | None = None) -> int:
        """Return a minimal set within a `subset`. Without an `order`, the lightest elements are
        dropped first, so that few are left."""
        if order is None:
            order = sorted(members(subset), key=lambda e: sum(b.weights[e] for b in self.budgets))
        return super().shrink(subset, order)

    def _less(self, left: Sequence[int], element: int) -> tuple[int, ...]:
        """Return what remains of each budget once an `element` is paid from what is `left`."""
        return tuple(own - budget.weights[element] for own, budget in zip(left, self.budgets))

    def _packings(
        self, elements: int, costs: Sequence[int]
    ) -> dict[tuple[int, ...], tuple[int, int]]:
        """Map what can be left of the budgets, once some of the `elements` are paid, to the
        greatest cost of such a set, and that set."""
        best = {tuple(budget.limit for budget in self.budgets): (0, 0)}
        for element in members(elements):
            check_time()
            for left, (cost, taken) in list(best.items()):
                after, reached = self._less(left, element), cost + costs[element]
                if min(after) >= 0 and reached > best.get(after, (-1, 0))[0]:
                    best[after] = reached, taken | 1 << element
        return best

    def _cheapest(self, allowed: int, costs: Sequence[int]) -> int | None:
        if not self.holds(allowed):
            return None
        barred, free = members(self.weighing & ~allowed), self.weighing & allowed
        rest = WithinBudgets(
            self.size, (Budget(w, limit - sum(w[e] for e in barred)) for w, limit in self.budgets)
        )
        return free ^ max(rest._packings(free, costs).values())[1]

    def relevant(self, candidates: int) -> int:
        """Return the elements that are in some minimal set: those that break a budget when they
        join some set that keeps within all."""
        nothing = [0] * self.size
        return bitset(
            element
            for element in members(self.weighing)
            if any(
                min(self._less(left, element)) < 0
                for left in self._packings(self.weighing ^ 1 << element, nothing)
            )
        )


class _OverBudget(Dual):
    """The sets that exceed some budget."""

    dual: WithinBudgets

    def _cheapest(self, allowed: int, costs: Sequence[int]) -> int | None:
        found = []
        for weights, limit in self.dual.budgets:
            best = {0: (0, 0)}  # by weight, which counts only up to just over the limit
            for element in members(allowed & self.dual.weighing):
                for weight, (cost, taken) in list(best.items()):
                    after = min(weight + weights[element], limit + 1)
                    reached = cost + costs[element], taken | 1 << element
                    best[after] = min(reached, best.get(after, reached))
            if limit + 1 in best:
                found.append(best[limit + 1])
        return min(found)[1] if found else None
