"""The minimal sets of a monotone predicate, such as minimal unsatisfiable or correction sets.

The *dual* of a predicate holds of a set when the predicate fails on its complement. The minimal
sets of the two are each other's minimal hitting sets, so each algorithm here serves both.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, reduce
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

    def enough(self, subset: int) -> int | None:
        """A part of `subset` of which the predicate holds, if there is one."""
        holds, part = self.test(subset)
        return part if holds else None

    def plainly_necessary(self, element: int) -> bool:
        """A cheap test that may show an element to be in every minimal set."""
        return False

    def holds(self, subset: int) -> bool:
        return self.enough(subset) is not None

    def shrink(self, subset: int, order: Sequence[int] | None = None) -> int:
        """A minimal set within `subset`, of which the predicate must hold.

        With an `order`, elements are given up in just that order.
        """
        for element in members(subset) if order is None else order:
            if subset >> element & 1 and not self.plainly_necessary(element):
                part = self.enough(subset ^ 1 << element)
                if part is not None:
                    subset = part if order is None else subset ^ 1 << element
        return subset

    def one(self, allowed: int, order: Sequence[int] | None = None) -> int | None:
        part = self.enough(allowed)
        return None if part is None else self.shrink(part if order is None else allowed, order)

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
        return Hypergraph(self.size)

    def _confirm(self, candidate: int) -> bool:
        """Test a minimal hitting set of the known dual sets; a failure teaches a new one."""
        if candidate not in self._confirmed:
            holds, other = self.test(candidate)
            if not holds:
                # Near the empty set, trying each candidate costs less than shrinking would.
                self._known_duals.add(
                    self.dual.shrink(other) if candidate.bit_count() > 1 else other
                )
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
        if best:  # so the empty set will not do
            self._known_duals.add(self.everything)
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
    """Sets of soft literals that cannot hold together with the `hard` ones.

    `corrects(e)` may tell, without the solver, that giving up just e leaves them satisfiable,
    where all of them together are not.
    """

    def __init__(
        self,
        session: Session,
        hard: Sequence[int],
        soft: Sequence[int],
        corrects: Callable[[int], bool] = lambda _: False,
    ) -> None:
        super().__init__(len(soft))
        self.session, self.hard, self.soft = session, list(hard), soft
        self._element = {literal: element for element, literal in enumerate(soft)}
        if len(self._element) < len(soft):  # cores must tell equal literals apart
            self.soft = [session.circuit.gate([literal, TRUE]) for literal in soft]
            self._element = {literal: element for element, literal in enumerate(self.soft)}
        self._corrects = cache(corrects)
        self.dual = _Corrections(self)

    def plainly_necessary(self, element: int) -> bool:
        return self._corrects(element)

    @cached_property
    def _preferring(self) -> Session:
        self.session.prefer(self.soft)
        return self.session

    def refuted(self, subset: int, *extra: int) -> bool:
        return not self._preferring.solve(
            [*self.hard, *extra, *map(self.soft.__getitem__, members(subset))]
        )

    def core(self, subset: int) -> int:
        """After a refutation: the part of `subset` that it used."""
        return bitset(self._element[x] for x in self.session.core() if x in self._element) & subset

    def broken(self, subset: int) -> int:
        """After a model: the part of `subset` that is false in it."""
        return bitset(e for e in members(subset) if not self.session.really_holds(self.soft[e]))

    def test(self, subset: int) -> tuple[bool, int]:
        if self.refuted(subset):
            return True, self.core(subset)
        return False, self.broken(self.everything ^ subset)

    def enough(self, subset: int) -> int | None:
        return self.core(subset) if self.refuted(subset) else None

    @cached_property
    def _known_duals(self) -> Hypergraph:
        """Starting from the necessary elements spares the search its widest questions."""
        return Hypergraph(self.size, (1 << element for element in members(self.necessary())))


class _Corrections(MinimalSets):
    dual: Unsatisfiable

    def __init__(self, unsatisfiable: Unsatisfiable) -> None:
        super().__init__(unsatisfiable.size)
        self.dual = unsatisfiable

    def test(self, subset: int) -> tuple[bool, int]:
        refuted, part = self.dual.test(self.everything ^ subset)
        return not refuted, part

    def enough(self, subset: int, *extra: int) -> int | None:
        return (
            None
            if self.dual.refuted(self.everything ^ subset, *extra)
            else self.dual.broken(subset)
        )

    def _some(self, allowed: int, *extra: int, free: int = 0) -> int | None:
        """Frees ever more of each core, so that small sets are found with most literals fixed."""
        dual = self.dual
        dual.session.prefer(dual.soft)
        while dual.refuted(self.everything ^ free, *extra):
            blamed = members(dual.core(allowed ^ free))
            if not blamed:
                return None
            free |= bitset(blamed[: 3 * free.bit_count() + 2])
        return dual.broken(free)

    def one(self, allowed: int, order: Sequence[int] | None = None) -> int | None:
        if order is not None:
            return super().one(allowed, order)
        for element in filter(self.dual.plainly_necessary, members(allowed)):
            return 1 << element
        part = self._some(allowed)
        return None if part is None else self.shrink(part)

    def all(self, allowed: int) -> Iterator[int]:
        """By blocking each set found, which needs no knowledge of the dual."""
        for element in filter(self.dual.plainly_necessary, members(allowed)):
            yield 1 << element
            allowed ^= 1 << element
        session = self.dual.session
        active, used = session.circuit.input(), 0
        while (smaller := self._some(allowed, active, free=used)) is not None:
            used |= smaller
            while smaller is not None:
                found = smaller
                session.add(-active, *(self.dual.soft[element] for element in members(found)))
                smaller = self.enough(found, active)
            yield found
        session.add(-active)
