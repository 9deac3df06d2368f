"""The minimal sets of a monotone predicate, such as minimal unsatisfiable or correction sets.

The *dual* of a predicate holds of a set when the predicate fails on its complement, and a *dual
set* is one of which the dual holds. The minimal sets of the two are each other's minimal hitting
sets (Reiter, 1987), so each algorithm here serves both.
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

_PATIENCE = 20  # After this many failed candidates, one set is found by shrinking instead; a guess.
# Listing stops after this many dual sets in a row with no new relevant element; a guess.
_STALE = 3000
_NEARLY = 3  # A set that is at most this many elements over the bound is worth paring; a guess.
# With more elements than this to choose among, integer programming repays importing SciPy; a guess.
_WIDE = 200
_PRICE = 10_000  # This is the highest cost that is safe within the tolerance of an integer program.
# Before the first integer program, this many dual sets are listed for each one known; a guess.
_SEEDS = 4


def total_cost(subset: int, costs: Sequence[int]) -> int:
    """Return the sum of the `costs` of the elements of a `subset`."""
    return sum(map(costs.__getitem__, members(subset)))


class MinimalSets(ABC):
    """A monotone predicate on the subsets of `size` elements, with ways to find its minimal sets.

    Sets are bitsets. A subclass defines `test` and sets `dual`, and may override the rest for
    speed.
    """

    dual: "MinimalSets"

    def __init__(self, size: int) -> None:
        self.size = size
        self.everything = (1 << size) - 1
        self._confirmed: set[int] = set()

    @abstractmethod
    def test(self, subset: int) -> tuple[bool, int]:
        """Return whether the predicate holds of a `subset`, and the evidence.

        If it holds, the evidence is a part of the `subset` of which it also holds. Otherwise it is
        a dual set that is disjoint from the `subset`.
        """

    def enough(self, subset: int) -> int | None:
        """Return a part of a `subset` of which the predicate holds, or None if it fails there."""
        holds, part = self.test(subset)
        return part if holds else None

    def missing(self, subset: int) -> int | None:
        """Return a dual set disjoint from a `subset`, or None if the predicate holds of the
        `subset`."""
        holds, part = self.test(subset)
        return None if holds else part

    def plainly_necessary(self, element: int) -> bool:
        """Return True if a cheap test shows an `element` to be in every minimal set. False means
        only that the test did not show it."""
        return False

    def holds(self, subset: int) -> bool:
        """Return whether the predicate holds of a `subset`."""
        return self.missing(subset) is None

    def shrink(self, subset: int, order: Sequence[int] | None = None) -> int:
        """Return a minimal set within a `subset` of which the predicate holds.

        This is the deletion algorithm with clause-set refinement, as in Marques-Silva, Janota and
        Belov (2013). Given an `order`, it tries to drop the elements in that order, and does not
        refine.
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
        """Return a minimal set within `allowed`, or None if there is none."""
        part = self.enough(allowed)
        return None if part is None else self.shrink(part)

    def first(self, allowed: int, order: Sequence[int]) -> int | None:
        """Return the minimal set within `allowed` that is left when elements are dropped in this
        `order` wherever they can be, or None if there is none."""
        return self.shrink(allowed, order) if self.holds(allowed) else None

    def is_only(self, found: int, allowed: int) -> bool:
        """Return whether the minimal set `found` is the only one within `allowed`."""
        return not any(self.holds(allowed ^ 1 << element) for element in members(found))

    def necessary(self) -> int:
        """Return the elements that are in every minimal set."""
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
        """Return dual sets that are known before any search. By default these are the necessary
        elements, each alone, which spare the search its costliest tests."""
        return (1 << element for element in members(self.necessary()))

    def _trimmed(self, dual: int) -> int:
        """Return a dual set within the `dual` set that `missing` gave, shrunk as far as is
        worthwhile."""
        return self.dual.shrink(dual)

    def _mended(self, candidate: int, thorough: bool = True) -> int | None:
        """Test a `candidate` that hits the known dual sets, and return it if the predicate holds.

        Otherwise a new dual set is learned. If `thorough`, an element of that is added to the
        candidate, and so on until the predicate holds. If not, or if it never can, the result is
        None.
        """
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
        """Yield every minimal set within `allowed` that costs at most `bound[0]`, some more than
        once. The candidates are the minimal hitting sets of the dual sets that have been
        learned."""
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
                # The search may take long, so give the caller something meanwhile.
                if not failures % _PATIENCE:
                    yield from islice(assorted, 1)
                if len(graph.edges) > 2 * known + 16:
                    break  # Start again, since the search so far branched on few of the dual sets.

    def _pared(self, enough: int) -> int:
        """Return the set `enough` without the elements that it can spare. Only those are tried
        whose removal leaves every known dual set hit."""
        graph = self._known_duals
        for element in members(enough):
            rest = enough ^ 1 << element
            if all(edge & rest for edge in graph.edges) and self._mended(rest, False) is not None:
                enough = rest
        return enough

    def _cheapest(self, allowed: int, costs: Sequence[int]) -> int | None:
        """Return a cheapest minimal set within `allowed`, or None if there is none.

        It is a cheapest hitting set of the dual sets, which are learned as they are needed. This is
        the implicit hitting set method of Davies and Bacchus (2011).
        """
        best = self.enough(allowed)
        if not best:
            return best
        graph, bound = self._known_duals, [total_cost(best, costs) - 1]

        def wide() -> bool:
            choices = (edge for edge in graph.edges if edge.bit_count() > 1)
            return self.size > _WIDE < reduce(or_, choices, 0).bit_count() and max(costs) <= _PRICE

        for found in cheaper_sets(graph, allowed, costs, lambda: bound[0]):
            mended = self._mended(found)
            if wide():
                return self._by_programming(allowed, costs)
            if mended is not None and total_cost(mended, costs) <= bound[0] + _NEARLY * min(costs):
                mended = self._pared(mended)
                if not mended & ~allowed and total_cost(mended, costs) <= bound[0]:
                    best, bound[0] = mended, total_cost(mended, costs) - 1
        return best

    def _by_programming(self, allowed: int, costs: Sequence[int]) -> int:
        """Return a cheapest minimal set within `allowed`, with an integer program for each
        candidate. Each program is slow, so many more dual sets are listed before the first."""
        graph = self._known_duals
        for dual in islice(self.dual.all(self.everything), _SEEDS * len(graph.edges)):
            graph.add(dual)
        while True:
            found = by_programming([edge & allowed for edge in graph.edges], costs)
            if self._mended(found) == found:
                return found

    def _assorted(self, allowed: int) -> Iterator[int]:
        """Yield minimal sets within `allowed` at a steady pace, possibly with repeats: first any
        one, then one without each of its elements, and so on, as in Reiter's hitting set tree."""
        queue = deque([[allowed]])
        while queue:
            for within in queue.popleft():
                if (found := self.some(within)) is not None:
                    yield found
                    queue.append([within ^ 1 << element for element in members(found)])

    def all(self, allowed: int) -> Iterator[int]:
        """Yield each minimal set within `allowed` once."""
        seen = set()
        for found in self._search(allowed, None, [inf]):
            if found not in seen:
                seen.add(found)
                yield found

    def cheapest_first(self, allowed: int, costs: Sequence[int]) -> Iterator[int]:
        """Yield each minimal set within `allowed`, in ascending order of the sum of its `costs`,
        which must be positive."""
        seen: set[int] = set()
        best = self._cheapest(allowed, costs)
        while best is not None:
            seen.add(best)
            yield best
            for found in self._search(allowed, costs, [total_cost(best, costs)]):
                if found not in seen:
                    seen.add(found)
                    yield found
            best, bound = None, [inf]
            for found in self._search(allowed, costs, bound):
                if found not in seen:
                    best, bound[0] = found, total_cost(found, costs) - 1

    def relevant(self, candidates: int) -> int:
        """Return the elements that are in some minimal set. All of them must be among the
        `candidates`.

        They are also the elements in some minimal dual set, so those sets are listed first.
        """
        found = stale = 0
        for known in self.dual.all(candidates):
            stale = 0 if known & ~found else stale + 1
            found |= known
            if found == candidates or stale > _STALE:
                return self._relevant_beyond(found, candidates)
        return found

    def _relevant_beyond(self, found: int, candidates: int) -> int:
        """Return the relevant elements among the `candidates`, given those `found` so far.

        An element is relevant if adding it to some set makes the predicate hold. A SAT solver
        proposes such sets, and each proposal teaches it a minimal set or a minimal dual set to
        avoid.
        """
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
    """The dual of a `primal` predicate. It holds of a set when the primal fails on the
    complement."""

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
        """Return a minimal set within `allowed`, given that no cheap test found one of size 1."""
        return super().some(allowed)

    def all(self, allowed: int) -> Iterator[int]:
        for element in filter(self.dual.plainly_necessary, members(allowed)):
            yield 1 << element
            allowed ^= 1 << element
        yield from self._others(allowed)

    def _others(self, allowed: int) -> Iterator[int]:
        """Yield each minimal set within `allowed`, given that no cheap test found one of size 1."""
        return super().all(allowed)
