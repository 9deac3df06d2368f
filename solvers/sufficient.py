"""The sets of columns whose levels settle rule 0, and those whose change can alter it."""

from collections.abc import Callable, Iterator, Sequence
from math import inf

from solvers.bitsets import Lookup, members
from solvers.limits import OutOfEffort
from solvers.minimal import Dual, MinimalSets
from solvers.rules import Rules
from solvers.tableau import Effort, Tableau


class Sufficient(MinimalSets):
    """Once a search runs out of effort, the same sets `by_solver` take over."""

    def __init__(self, rules: Rules, point: int, by_solver: Callable[[], MinimalSets]) -> None:
        super().__init__(rules.width)
        self.rules, self.point, self.stands = rules, point, bool(rules.standing(1, point))
        self._by_solver, self.solved = by_solver, None
        self._flips, self._harmless = Lookup(self._flip), set[int]()
        self._effort = Effort(rules)
        self.dual = _Changes(self)

    solved: MinimalSets | None

    def give_up(self) -> MinimalSets:
        self.solved = self.solved or self._by_solver()
        return self.solved

    def _flip(self, column: int) -> bool:
        atom = self.rules.atoms(1 << column)
        return atom.bit_count() == 1 and self.rules.standing(1, self.point ^ atom) != self.stands

    def plainly_necessary(self, element: int) -> bool:
        return bool(self._flips[element])

    def search(self, free: int, effort: Effort | None = None) -> Tableau:
        atoms, point = self.rules.atoms(free), self.point
        return Tableau(
            self.rules,
            point & ~atoms,
            point | atoms,
            not self.stands,
            point,
            effort or self._effort,
        )

    def test(self, subset: int, with_core: bool = True) -> tuple[bool, int]:
        if self.solved:
            return self.solved.test(subset)
        search = self.search(self.everything ^ subset)
        try:
            other = next(search.points(), None)
        except OutOfEffort:
            return self.give_up().test(subset)
        if other is None:
            return True, search.core() if with_core else subset
        return False, self.rules.columns(other ^ self.point)

    def missing(self, subset: int) -> int | None:
        free = self.everything ^ subset
        if self.rules.flat and free.bit_count() == 1:
            return free if self._flips[free.bit_length() - 1] else None
        if free not in self._harmless:
            holds, part = self.test(subset, with_core=False)
            if not holds:
                return part
            self._harmless.add(free)
        return None


class _Changes(Dual):
    dual: Sufficient

    def _others(self, allowed: int) -> Iterator[int]:
        return self._search(allowed, None, [inf])

    def _search(
        self, allowed: int, costs: Sequence[int] | None, bound: list[float]
    ) -> Iterator[int]:
        """One search, which turns back once it has changed too much, or all of a set found."""
        primal, columns = self.dual, self.dual.rules.columns
        found: dict[int, list[int]] = {}  # by highest element

        def futile(atoms: int) -> bool:
            elements = members(changed := columns(atoms))
            for element in elements:
                for known in found.get(element, ()):
                    if known & changed == known:
                        return True
            return costs is not None and sum(map(costs.__getitem__, elements)) > bound[0]

        try:
            # The solver's way to the cheapest set is a long one.
            effort = Effort(primal.rules, patience=30) if costs else None
            for other in primal.search(allowed, effort).points(futile):
                minimal = self.shrink(columns(other ^ primal.point))
                found.setdefault(minimal.bit_length() - 1, []).append(minimal)
                yield minimal
        except OutOfEffort:
            dual = primal.give_up().dual
            for minimal in dual._search(allowed, costs, bound) if costs else dual.all(allowed):
                if minimal not in found.get(minimal.bit_length() - 1, ()):
                    yield minimal
