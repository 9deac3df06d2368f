"""Minimal unsatisfiable sets and minimal correction sets, by SAT."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from solvers.boolean.circuit import TRUE
from solvers.dominance.bitsets import bitset, members
from solvers.engines.sat import Session
from solvers.minimal.sets import Dual, MinimalSets


class Unsatisfiable(MinimalSets):
    """The sets of `soft` literals that cannot hold together with the `hard` ones in a `session`.

    `corrects(e)` is an optional cheap test. It may return True only if all the soft literals
    together contradict the hard ones, and dropping just the one numbered e ends that.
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
        """Return whether a `subset` of the soft literals contradicts the hard and the `extra`
        ones."""
        return not self._preferring.solve(
            [*self.hard, *extra, *map(self.soft.__getitem__, members(subset))]
        )

    def core(self, subset: int) -> int:
        """After `refuted` returned True, return the part of the `subset` that the refutation
        used."""
        return bitset(self._element[x] for x in self.session.core() if x in self._element) & subset

    def broken(self, subset: int) -> int:
        """After `refuted` returned False, return the part of a `subset` that is false in the
        model."""
        return bitset(e for e in members(subset) if not self.session.really_holds(self.soft[e]))

    def test(self, subset: int) -> tuple[bool, int]:
        if self.refuted(subset):
            return True, self.core(subset)
        return False, self.broken(self.everything ^ subset)

    def enough(self, subset: int) -> int | None:
        return self.core(subset) if self.refuted(subset) else None

    def holds(self, subset: int) -> bool:
        return self.refuted(subset)


class _Corrections(Dual):
    """The correction sets: sets of soft literals without which the rest can be satisfied."""

    dual: Unsatisfiable

    def enough(self, subset: int, *extra: int) -> int | None:
        return (
            None
            if self.dual.refuted(self.everything ^ subset, *extra)
            else self.dual.broken(subset)
        )

    def _freeing(self, allowed: int, *extra: int, free: int = 0) -> int | None:
        """Return a correction set within `allowed`, or None if there is none.

        Starting from those that are `free`, it frees ever more literals of each unsatisfiable core.
        Most literals thus stay fixed, and the set that it finds is small.
        """
        dual = self.dual
        dual.session.prefer(dual.soft)
        while dual.refuted(self.everything ^ free, *extra):
            blamed = members(dual.core(allowed ^ free))
            if not blamed:
                return None
            free |= bitset(blamed[: 3 * free.bit_count() + 2])
        return dual.broken(free)

    def _several(self, allowed: int) -> int | None:
        part = self._freeing(allowed)
        return None if part is None else self.shrink(part)

    def _others(self, allowed: int) -> Iterator[int]:
        """Yield each minimal correction set within `allowed`. A clause blocks each one that is
        found, as in Liffiton and Sakallah (2008), so no unsatisfiable set need be known."""
        session = self.dual.session
        active, used = session.circuit.input(), 0
        while (smaller := self._freeing(allowed, active, free=used)) is not None:
            used |= smaller
            while smaller is not None:
                found = smaller
                session.add(-active, *(self.dual.soft[element] for element in members(found)))
                smaller = self.enough(found, active)
            yield found
        session.add(-active)
