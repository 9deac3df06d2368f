"""The minimal sets of a monotone predicate, such as minimal unsatisfiable or correction sets.

The *dual* of a predicate holds of a set when the predicate fails on its complement. The minimal
sets of the two are each other's minimal hitting sets (Reiter), so each algorithm here serves both.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import islice
from math import inf
from operator import or_

from solvers.boolean.circuit import Circuit
from solvers.dominance.bitsets import bitset, members
from solvers.engines.sat import Session
from solvers.minimal.cheapest import by_programming, cheaper_sets
from solvers.minimal.hitting import Hypergraph

_PATIENCE = 20  # failed candidates, for each set that is found another way meanwhile; a guess
_STALE = 3000  # dual sets in a row that show no new element to be relevant; a guess
_NEARLY = 3  # elements too many, which paring a set may well save; a guess
_WIDE = 200  # elements to choose among, beyond which linear bounds repay importing SciPy; a guess
_PRICE = 10_000  # the highest cost that is safe within the tolerance of an integer program
_SEEDS = 4  # dual sets listed for each one that the first answer took; a guess


def _cost(subset: int, costs: Sequence[int]) -> int:
    return sum(map(costs.__getitem__, members(subset)))


class MinimalSets(ABC):
    """Sets are bitsets over `size` elements."""

    dual: "MinimalSets"

    def __init__(self, size: int) -> None:
        self.size = size
        self.everything = (1 << size) - 1
        self._confirmed: set[int] = set()

    @abstractmethod
    def test(self, subset: int) -> tuple[bool, int]:
        """(True, a part of `subset` that is enough), or (False, a dual set outside `subset`)."""

    def enough(self, subset: int) -> int | None:
        """A part of `subset` of which the predicate holds, if there is one."""
        holds, part = self.test(subset)
        return part if holds else None

    def missing(self, subset: int) -> int | None:
        """A dual set outside `subset`, if the predicate fails on it."""
        holds, part = self.test(subset)
        return None if holds else part

    def plainly_necessary(self, element: int) -> bool:
        """A cheap test that may show an element to be in every minimal set."""
        return False

    def holds(self, subset: int) -> bool:
        return self.missing(subset) is None

    def shrink(self, subset: int, order: Sequence[int] | None = None) -> int:
        """A minimal set within `subset`, of which the predicate must hold: deletion, with
        clause-set refinement (as in Marques-Silva, Janota and Belov's work on monotone
        predicates).

        With an `order`, elements are given up in just that order.
        """
        for element in members(subset) if order is None else order:
            if subset >> element & 1 and not self.plainly_necessary(element):
                rest = subset ^ 1 << element
                if order is not None:
                    subset = rest if self.holds(rest) else subset
                elif (part := self.enough(rest)) is not None:
                    subset = part
        return subset

    def some(self, allowed: int) -> int | None:
        """A minimal set within `allowed`, if there is one."""
        part = self.enough(allowed)
        return None if part is None else self.shrink(part)

    def first(self, allowed: int, order: Sequence[int]) -> int | None:
        """The one that is left when elements are given up in just this order."""
        return self.shrink(allowed, order) if self.holds(allowed) else None

    def is_only(self, found: int, allowed: int) -> bool:
        """Is this minimal set the only one within `allowed`?"""
        return not any(self.holds(allowed ^ 1 << element) for element in members(found))

    def necessary(self) -> int:
        """The elements in every minimal set."""
        elements = members(self.enough(self.everything) or 0)
        return bitset(
            e
            for e in elements
            if self.plainly_necessary(e) or not self.holds(self.everything ^ 1 << e)
        )

    @cached_property
    def _known_duals(self) -> Hypergraph:
        return Hypergraph(self.size, self._evident_duals())

    def _evident_duals(self) -> Iterable[int]:
        """Dual sets to start a search from. Necessary elements spare it its widest questions."""
        return (1 << element for element in members(self.necessary()))

    def _trimmed(self, dual: int) -> int:
        """A part of a dual set that `missing` gave, as small as is worth the work."""
        return self.dual.shrink(dual)

    def _mended(self, candidate: int, thorough: bool = True) -> int | None:
        """Test a hitting set of the known dual sets; a failure teaches a new one. A `thorough`
        test adds an element of that and goes on, until it has a set that is enough."""
        graph = self._known_duals
        while candidate not in self._confirmed and (other := self.missing(candidate)) is not None:
            # Near the empty set, trying each candidate costs less than shrinking would.
            if candidate.bit_count() > 1:
                other = self._trimmed(other) if thorough else self.dual.shrink(other)
            graph.add(other)
            if not other or not thorough:
                return None
            candidate |= 1 << max(members(other), key=lambda e: graph.edges_of[e].bit_count())
        self._confirmed.add(candidate)
        return candidate

    def _search(
        self, allowed: int, costs: Sequence[int] | None, bound: list[float]
    ) -> Iterator[int]:
        """Every minimal set that costs at most `bound[0]`, some of them more than once."""
        known, failures = -1, 0
        assorted = self._assorted(allowed) if costs is None else iter(())
        # A pass that learns nothing has seen every hitting set, and found each of them good.
        while known != len(self._known_duals.edges):
            known = len(self._known_duals.edges)
            graph = self._known_duals = Hypergraph(
                self.size, sorted(self._known_duals.edges, key=int.bit_count)
            )
            for candidate in graph.hitting_sets(allowed, costs, lambda: bound[0], assorted):
                if self._mended(candidate, thorough=costs is not None) == candidate:
                    yield candidate
                    continue
                failures += 1
                if not failures % _PATIENCE:  # there may be much more to learn
                    yield from islice(assorted, 1)
                if len(graph.edges) > 2 * known + 16:
                    break  # the search so far branched on poor knowledge

    def _pared(self, enough: int) -> int:
        """Without those elements that the known dual sets suggest it can spare, and it can."""
        graph = self._known_duals
        for element in members(enough):
            rest = enough ^ 1 << element
            if all(edge & rest for edge in graph.edges) and self._mended(rest, False) is not None:
                enough = rest
        return enough

    def _cheapest(self, allowed: int, costs: Sequence[int]) -> int | None:
        """The cheapest hitting set of the dual sets, which are learned as they are needed (the
        implicit hitting set method of Davies and Bacchus)."""
        best = self.enough(allowed)
        if not best:
            return best
        graph, bound = self._known_duals, [_cost(best, costs) - 1]

        def wide() -> bool:
            choices = (edge for edge in graph.edges if edge.bit_count() > 1)
            return self.size > _WIDE < reduce(or_, choices, 0).bit_count() and max(costs) <= _PRICE

        for found in cheaper_sets(graph, allowed, costs, lambda: bound[0]):
            mended = self._mended(found)
            if wide():
                return self._by_programming(allowed, costs)
            if mended is not None and _cost(mended, costs) <= bound[0] + _NEARLY * min(costs):
                mended = self._pared(mended)
                if not mended & ~allowed and _cost(mended, costs) <= bound[0]:
                    best, bound[0] = mended, _cost(mended, costs) - 1
        return best

    def _by_programming(self, allowed: int, costs: Sequence[int]) -> int:
        """Each program is dear, so the first one is given many more dual sets."""
        graph = self._known_duals
        for dual in islice(self.dual.all(self.everything), _SEEDS * len(graph.edges)):
            graph.add(dual)
        while True:
            found = by_programming([edge & allowed for edge in graph.edges], costs)
            if self._mended(found) == found:
                return found

    def _assorted(self, allowed: int) -> Iterator[int]:
        """Minimal sets at a steady pace: one, then some without each of its elements, and so on."""
        queue = deque([[allowed]])
        while queue:
            for within in queue.popleft():
                if (found := self.some(within)) is not None:
                    yield found
                    queue.append([within ^ 1 << element for element in members(found)])

    def all(self, allowed: int) -> Iterator[int]:
        seen = set()
        for found in self._search(allowed, None, [inf]):
            if found not in seen:
                seen.add(found)
                yield found

    def cheapest_first(self, allowed: int, costs: Sequence[int]) -> Iterator[int]:
        """All minimal sets within `allowed`, by ascending sum of positive costs."""
        seen: set[int] = set()
        best = self._cheapest(allowed, costs)
        while best is not None:
            seen.add(best)
            yield best
            for found in self._search(allowed, costs, [_cost(best, costs)]):
                if found not in seen:
                    seen.add(found)
                    yield found
            best, bound = None, [inf]
            for found in self._search(allowed, costs, bound):
                if found not in seen:
                    best, bound[0] = found, _cost(found, costs) - 1

    def relevant(self, candidates: int) -> int:
        """The elements in some minimal set, given that all of them are among `candidates`.

        They are also the elements in some minimal dual set.
        """
        found = stale = 0
        for known in self.dual.all(candidates):
            stale = 0 if known & ~found else stale + 1
            found |= known
            if found == candidates or stale > _STALE:
                return self._relevant_beyond(found, candidates)
        return found

    def _relevant_beyond(self, found: int, candidates: int) -> int:
        """An element matters when adding it to some set makes the predicate hold. A second solver
        proposes such sets, and each wrong proposal teaches it a minimal set of either kind."""
        circuit = Circuit()
        picker = Session(circuit)
        taken = {element: circuit.input() for element in members(candidates)}
        added = {element: circuit.input() for element in taken}
        for element in members(candidates & ~found):
            focus = [added[e] if e == element else -added[e] for e in taken]
            while not found >> element & 1 and picker.solve([*focus, -taken[element]]):
                subset = bitset(e for e in taken if picker.holds(taken[e]))
                holds, part = self.test(subset | 1 << element)
                part = self.shrink(part) if holds else self.dual.shrink(part)
                found |= part
                if holds:
                    picker.add(*(-taken[e] for e in members(part)))
                else:
                    picker.add(*(chosen[e] for e in members(part) for chosen in (taken, added)))
        return found


class Dual(MinimalSets):
    """Holds of a set when `dual` fails without it."""

    def __init__(self, primal: MinimalSets) -> None:
        super().__init__(primal.size)
        self.dual = primal

    def test(self, subset: int) -> tuple[bool, int]:
        holds, part = self.dual.test(self.everything ^ subset)
        return not holds, part

    def enough(self, subset: int) -> int | None:
        return self.dual.missing(self.everything ^ subset)

    def holds(self, subset: int) -> bool:
        return not self.dual.holds(self.everything ^ subset)

    def _evident_duals(self) -> Iterable[int]:
        return ()

    def some(self, allowed: int) -> int | None:
        singles = filter(self.dual.plainly_necessary, members(allowed))
        return next((1 << element for element in singles), None) or self._several(allowed)

    def _several(self, allowed: int) -> int | None:
        """Like `some`, where no element is plainly enough by itself."""
        return super().some(allowed)

    def all(self, allowed: int) -> Iterator[int]:
        for element in filter(self.dual.plainly_necessary, members(allowed)):
            yield 1 << element
            allowed ^= 1 << element
        yield from self._others(allowed)

    @abstractmethod
    def _others(self, allowed: int) -> Iterator[int]:
        """Like `all`, where no element is plainly enough by itself."""
