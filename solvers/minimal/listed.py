"""Minimal sets that are known from a list, directly or as its hitting sets."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import chain
from operator import or_

from solvers.dominance.bitsets import Unions, members
from solvers.minimal.cheapest import by_programming
from solvers.minimal.hitting import Hypergraph
from solvers.minimal.sets import Dual, MinimalSets, total_cost
from solvers.runtime.limits import check_time


def antichain(sets: Iterable[int], size: int) -> list[int]:
    """Return those of the `sets`, over `size` elements, that contain no other, smallest first."""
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


class Listed(MinimalSets):
    """A predicate whose minimal `sets` are given as a list.

    The minimal sets of its dual are their minimal hitting sets. These are searched for on demand,
    unless they are given as `duals`.
    """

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

    def some(self, allowed: int) -> int | None:
        return next(self.all(allowed), None)

    def all(self, allowed: int) -> Iterator[int]:
        return (known for known in self.sets if known & allowed == known)

    def cheapest_first(self, allowed: int, costs: Sequence[int]) -> Iterator[int]:
        return iter(sorted(self.all(allowed), key=lambda s: total_cost(s, costs)))

    def relevant(self, candidates: int) -> int:
        return reduce(or_, self.sets, 0)


class _HittingSets(MinimalSets):
    """The predicate that a set meets every set of a `Listed` predicate."""

    def __init__(self, listed: Listed) -> None:
        super().__init__(listed.size)
        self._edges = listed.sets
        self._support = listed.relevant(listed.everything)

    def test(self, subset: int) -> tuple[bool, int]:
        if unhit := (1 << len(self._edges)) - 1 & ~self._hit(subset):
            return False, self._edges[(unhit & -unhit).bit_length() - 1]
        return True, subset & self._support

    @cached_property
    def _hit(self) -> Unions:
        return Unions(self._known_duals.edges_of)

    def _evident_duals(self) -> Iterable[int]:
        return self._edges

    def _by_programming(self, allowed: int, costs: Sequence[int]) -> int:
        return by_programming([edge & allowed for edge in self._edges], costs)

    def _search(
        self, allowed: int, costs: Sequence[int] | None, bound: list[float]
    ) -> Iterator[int]:
        assorted = self._assorted(allowed) if costs is None else ()
        return self._known_duals.hitting_sets(allowed, costs, lambda: bound[0], assorted)

    def relevant(self, candidates: int) -> int:
        return self._support


class Both(MinimalSets):
    """The conjunction of two predicates, `first` and `second`, on the same elements."""

    def __init__(self, first: MinimalSets, second: MinimalSets) -> None:
        super().__init__(first.size)
        self.parts = first, second
        self.dual = _Either(self)

    def test(self, subset: int) -> tuple[bool, int]:
        enough = 0
        for part in self.parts:
            holds, found = part.test(subset)
            if not holds:
                return False, found
            enough |= found
        return True, enough

    def _evident_duals(self) -> Iterable[int]:
        return chain.from_iterable(part._evident_duals() for part in self.parts)


class _Either(Dual):
    """The dual of `Both`, which holds of a set when the dual of either part does."""

    dual: Both

    def _others(self, allowed: int) -> Iterator[int]:
        first, second = (part.dual for part in self.dual.parts)
        for found in first.all(allowed):
            if not second.holds(found) or second.shrink(found) == found:
                yield found
        for found in second.all(allowed):
            if not first.holds(found):
                yield found
