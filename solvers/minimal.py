"""The minimal sets of a monotone predicate, such as minimal unsatisfiable or correction sets.

The *dual* of a predicate holds of a set when the predicate fails on its complement. The minimal
sets of the two are each other's minimal hitting sets, so each algorithm here serves both.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from math import inf
from operator import or_

from solvers.bitsets import bitset, members
from solvers.circuit import TRUE, Circuit
from solvers.hitting import Hypergraph
from solvers.limits import check_time
from solvers.sat import Session


def antichain(sets: Iterable[int], size: int) -> list[int]:
    """The subset-minimal ones, smallest first."""
    ordered = sorted(sorted(set(sets)), key=int.bit_count)
    containing = Hypergraph(size, ordered).edges_of
    kept, rest = [], (1 << len(ordered)) - 1
    while rest:
        check_time()
        kept.append(ordered[(rest & -rest).bit_length() - 1])
        supersets = rest
        for element in members(kept[-1]):
            supersets &= containing[element]
        rest ^= supersets
    return kept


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

    def holds(self, subset: int) -> bool:
        return self.test(subset)[0]

    def shrink(self, subset: int, order: Sequence[int] | None = None) -> int:
        """A minimal set within `subset`, of which the predicate must hold.

        With an `order`, elements are given up in just that order.
        """
        for element in members(subset) if order is None else order:
            if subset >> element & 1:
                holds, part = self.test(subset ^ 1 << element)
                if holds:
                    subset = part if order is None else subset ^ 1 << element
        return subset

    def one(self, allowed: int, order: Sequence[int] | None = None) -> int | None:
        holds, part = self.test(allowed)
        return self.shrink(part if order is None else allowed, order) if holds else None

    def is_only(self, found: int, allowed: int) -> bool:
        """Is this minimal set the only one within `allowed`?"""
        return not any(self.holds(allowed ^ 1 << element) for element in members(found))

    def necessary(self) -> int:
        """The elements in every minimal set."""
        holds, part = self.test(self.everything)
        elements = members(part) if holds else []
        return bitset(e for e in elements if not self.holds(self.everything ^ 1 << e))

    @cached_property
    def _known_duals(self) -> Hypergraph:
        return Hypergraph(self.size)

    def _confirm(self, candidate: int) -> bool:
        """Test a minimal hitting set of the known dual sets; a failure teaches a new one."""
        if candidate not in self._confirmed:
            holds, other = self.test(candidate)
            if not holds:
                self._known_duals.add(self.dual.shrink(other))
                return False
            self._confirmed.add(candidate)
        return True

    def _search(
        self, allowed: int, costs: Sequence[int] | None, bound: list[float]
    ) -> Iterator[int]:
        """Every minimal set that costs at most `bound[0]`, some of them more than once."""
        known = -1
        # A pass that learns nothing has seen every hitting set, and found each of them good.
        while known != len(self._known_duals.edges):
            known = len(self._known_duals.edges)
            graph = self._known_duals = Hypergraph(
                self.size, sorted(self._known_duals.edges, key=int.bit_count)
            )
            for candidate in graph.hitting_sets(allowed, costs, lambda: bound[0]):
                if self._confirm(candidate):
                    yield candidate
                elif len(graph.edges) > 2 * known + 16:
                    break  # the search so far branched on poor knowledge

    def all(self, allowed: int) -> Iterator[int]:
        seen = set()
        for found in self._search(allowed, None, [inf]):
            if found not in seen:
                seen.add(found)
                yield found

    def cheapest_first(self, allowed: int, costs: Sequence[int]) -> Iterator[int]:
        """All minimal sets within `allowed`, by ascending sum of positive costs."""

        def cost(subset: int) -> int:
            return sum(map(costs.__getitem__, members(subset)))

        seen: set[int] = set()
        best = self.one(allowed)
        while True:
            bound = [inf if best is None else cost(best) - 1]
            for found in self._search(allowed, costs, bound):
                if found not in seen:
                    best, bound[0] = found, cost(found) - 1
            if best is None:
                return
            seen.add(best)
            yield best
            for found in self._search(allowed, costs, [cost(best)]):
                if found not in seen:
                    seen.add(found)
                    yield found
            best = None

    def relevant(self, candidates: int) -> int:
        """The elements in some minimal set, given that all of them are among `candidates`.

        An element matters when adding it to some set makes the predicate hold. A second solver
        proposes such sets, and each wrong proposal teaches it a minimal set of either kind.
        """
        circuit = Circuit()
        picker = Session(circuit)
        taken = {element: circuit.input() for element in members(candidates)}
        added = {element: circuit.input() for element in taken}
        found = 0
        for element in taken:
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


class Listed(MinimalSets):
    """The minimal sets are known. Those of the dual are their hitting sets, unless given."""

    def __init__(self, size: int, sets: list[int], duals: list[int] | None = None) -> None:
        super().__init__(size)
        self.sets = sets
        self.dual = _HittingSets(self) if duals is None else Listed(size, duals)
        self.dual.dual = self

    def test(self, subset: int) -> tuple[bool, int]:
        outside = self.everything ^ subset
        for known in self.sets:
            if not known & outside:
                return True, known
        return False, outside

    def one(self, allowed: int, order: Sequence[int] | None = None) -> int | None:
        if order is not None:
            return super().one(allowed, order)
        return next(self.all(allowed), None)

    def all(self, allowed: int) -> Iterator[int]:
        return (known for known in self.sets if known & allowed == known)

    def cheapest_first(self, allowed: int, costs: Sequence[int]) -> Iterator[int]:
        return iter(sorted(self.all(allowed), key=lambda s: sum(costs[e] for e in members(s))))

    def relevant(self, candidates: int) -> int:
        return reduce(or_, self.sets, 0)


class _HittingSets(MinimalSets):
    def __init__(self, listed: Listed) -> None:
        super().__init__(listed.size)
        self._edges = listed.sets
        self._support = listed.relevant(listed.everything)

    def test(self, subset: int) -> tuple[bool, int]:
        for edge in self._edges:
            if not edge & subset:
                return False, edge
        return True, subset & self._support

    @cached_property
    def _known_duals(self) -> Hypergraph:
        return Hypergraph(self.size, self._edges)

    def _search(
        self, allowed: int, costs: Sequence[int] | None, bound: list[float]
    ) -> Iterator[int]:
        return self._known_duals.hitting_sets(allowed, costs, lambda: bound[0])

    def relevant(self, candidates: int) -> int:
        return self._support


class Unsatisfiable(MinimalSets):
    """Sets of soft literals that cannot hold together with the `hard` ones."""

    def __init__(self, session: Session, hard: Sequence[int], soft: Sequence[int]) -> None:
        super().__init__(len(soft))
        self.session, self.hard, self.soft = session, list(hard), soft
        self._element = {literal: element for element, literal in enumerate(soft)}
        if len(self._element) < len(soft):  # cores must tell equal literals apart
            self.soft = [session.circuit.gate([literal, TRUE]) for literal in soft]
            self._element = {literal: element for element, literal in enumerate(self.soft)}
        self.dual = _Corrections(self)

    def test(self, subset: int, *extra: int) -> tuple[bool, int]:
        session, soft = self.session, self.soft
        if session.solve([*self.hard, *extra, *map(soft.__getitem__, members(subset))]):
            outside = members(self.everything ^ subset)
            return False, bitset(e for e in outside if not session.really_holds(soft[e]))
        core = (self._element[literal] for literal in session.core() if literal in self._element)
        return True, bitset(core) & subset


class _Corrections(MinimalSets):
    dual: Unsatisfiable

    def __init__(self, unsatisfiable: Unsatisfiable) -> None:
        super().__init__(unsatisfiable.size)
        self.dual = unsatisfiable

    def test(self, subset: int, *extra: int) -> tuple[bool, int]:
        self.dual.session.prefer(self.dual.soft)
        refuted, part = self.dual.test(self.everything ^ subset, *extra)
        return not refuted, part

    def all(self, allowed: int) -> Iterator[int]:
        """By blocking each set found, which needs no knowledge of the dual."""
        session = self.dual.session
        active = session.circuit.input()
        while (answer := self.test(allowed, active))[0]:
            while answer[0]:
                found = answer[1]
                session.add(-active, *(self.dual.soft[element] for element in members(found)))
                answer = self.test(found, active)
            yield found
        session.add(-active)
