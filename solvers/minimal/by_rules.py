"""Minimal sets for rules with exceptions: the columns whose levels settle whether a rule stands,
and the columns whose change can alter that."""

from collections.abc import Callable, Iterator, Sequence

from solvers.dominance.bitsets import Lookup
from solvers.minimal.rules import Rules
from solvers.minimal.sets import Dual, MinimalSets, total_cost
from solvers.minimal.tableau import Effort, Node, Tableau
from solvers.runtime.limits import OutOfEffort

# The nodes that wait for a higher bound may take this many bits, which is 128 MB.
_WAITING = 1 << 30


class Sufficient(MinimalSets):
    """The sets of columns that settle whether a `rule` stands, if they keep their levels at
    `point`.

    The sets are found by a `Tableau`. Once that runs out of effort, they come from `by_solver()`,
    which must describe the same predicate.
    """

    def __init__(
        self, rules: Rules, point: int, by_solver: Callable[[], MinimalSets], rule: int = 0
    ) -> None:
        super().__init__(rules.width)
        self.rules, self.point, self._rule = rules, point, rule
        self.stands = bool(rules.standing(1 << rule, point))
        self._by_solver = by_solver
        self.solved: MinimalSets | None = None
        self._flips, self._harmless = Lookup(self._flip), set[int]()
        self._flipping: Callable[[int], int] | None = None
        self._effort, self._tried = Effort(rules), 0
        self.dual = _Changes(self)

    def give_up(self) -> MinimalSets:
        """Hand all further questions to the solver, and return its minimal sets."""
        self.solved = self.solved or self._by_solver()
        return self.solved

    def _flip(self, column: int) -> bool:
        """Return whether a `column` has two levels, and flipping it alone alters the rule."""
        if (atom := self.rules.atoms(1 << column)).bit_count() != 1:
            return False
        self._flipping = self._flipping or self.rules.flipping(self.point)
        return self._alters(self._flipping(atom.bit_length() - 1))

    def _alters(self, applying: int) -> bool:
        """Return whether a point at which just these rules are `applying` exists, and gives the
        rule the opposite status to the one that it has at our point."""
        mark = 1 << self._rule
        found = self.rules.standing_among(mark | self.rules.forbidden, applying)
        return found == (0 if self.stands else mark)

    def plainly_necessary(self, element: int) -> bool:
        return bool(self._flips[element])

    def search(self, free: int, effort: Effort | None = None) -> Tableau:
        """Return a search for a point that alters the rule by changing only the `free` columns."""
        atoms, point, effort = self.rules.atoms(free), self.point, effort or self._effort
        low, high = point & ~atoms, point | atoms
        return Tableau(self.rules, low, high, not self.stands, point, effort, self._rule)

    def enough(self, subset: int) -> int | None:
        """Return a part of a `subset` that settles the rule, or None if it does not settle it.

        While a set is being shrunk, the answer is usually None. So one likely point is tried first:
        the nearest at which a rule applies that the last sufficient set kept out.
        """
        rules, point = self.rules, self.point
        if self._tried and not self.solved:
            atoms, own = rules.atoms(self.everything ^ subset), rules.exceptions[self._rule]
            fresh = rules.applying(point & ~atoms, point | atoms) & ~(self._tried | rules.forbidden)
            if fresh := fresh & (own if self.stands else ~own):
                rule = (fresh & -fresh).bit_length() - 1
                other = (point | rules.needs[rule]) & ~(rules.barrable and rules.bars[rule])
                if self._alters(rules.applying(other, other)):
                    return None
        holds, part = self.test(subset)
        return part if holds else None

    def test(self, subset: int, with_core: bool = True) -> tuple[bool, int]:
        if self.solved:
            return self.solved.test(subset)
        search = self.search(self.everything ^ subset)
        search.tried = self._tried
        try:
            other = next(search.points(), None)
        except OutOfEffort:
            return self.give_up().test(subset)
        if other is None:
            self._tried = search.possible
            return True, search.core() if with_core else subset
        return False, self.rules.columns(other ^ self.point)

    def _trimmed(self, dual: int) -> int:
        """Return the `dual` set as it is if the tableau found it, since that changes few
        columns."""
        return super()._trimmed(dual) if self.solved else dual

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
    """The sets of columns whose change can alter the rule."""

    dual: Sufficient

    def _others(self, allowed: int) -> Iterator[int]:
        # On short columns the search was measured to list them four times as fast as the solver.
        # On long ones, a search that does not end early is slower than the solver.
        patience = 0.25 if self.dual.rules.long else 4
        ones, least = [1] * self.size, 2 if self.dual.rules.flat else 1
        return self._deepening(allowed, ones, least, patience, lambda dual: dual.all(allowed))

    def cheapest_first(self, allowed: int, costs: Sequence[int]) -> Iterator[int]:
        # The solver is slow to find a cheapest set, so the search gets more patience.
        patience, least = 30 if self.dual.rules.flat else 1, min(costs, default=0)
        return self._deepening(
            allowed, costs, least, patience, lambda dual: dual.cheapest_first(allowed, costs)
        )

    def _deepening(
        self,
        allowed: int,
        costs: Sequence[int],
        bound: float,
        patience: float,
        otherwise: Callable[[MinimalSets], Iterator[int]],
    ) -> Iterator[int]:
        """Yield the minimal sets within `allowed`, cheapest first, by iterative deepening (Korf,
        1985).

        The search allows ever costlier changes, and prunes any that contain a set already found, so
        whatever it finds is minimal. No set may cost less than `bound`. If the effort runs out, the
        remaining sets come from `otherwise`, which is given the solver's predicate.
        """
        primal, columns = self.dual, self.dual.rules.columns
        found: dict[int, list[int]] = {}  # The sets found, by their highest element.
        # The nodes that were put off, by their cost.
        waiting: dict[float, list[Node]] = {bound: []}
        search = primal.search(allowed, Effort(primal.rules, patience))
        held, room = 0, _WAITING // (2000 + 3 * primal.rules.count + 2 * primal.rules.size)
        least, highest = min(costs, default=0), 0
        uniform = least == max(costs, default=0)

        def futile(atoms: int, node: Node) -> bool:
            nonlocal held
            changed = columns(atoms)
            heads = changed & highest
            while heads:
                heads ^= 1 << (head := heads.bit_length() - 1)
                for known in found[head]:
                    if known & changed == known:
                        return True
            cost = least * changed.bit_count() if uniform else total_cost(changed, costs)
            if cost > bound:
                later, held = waiting.setdefault(cost, []), held + 1
                later += [node] if held <= room else ()
            return cost > bound

        try:
            while waiting and allowed:
                nodes = waiting.pop(bound := min(waiting))
                if held > room:  # some were not kept, so it starts again from the root
                    nodes, held, waiting = [], 0, {}
                for other in search.points(futile, nodes):
                    minimal = columns(other ^ primal.point)
                    found.setdefault(minimal.bit_length() - 1, []).append(minimal)
                    highest |= 1 << minimal.bit_length() - 1
                    yield minimal
        except OutOfEffort:
            for minimal in otherwise(primal.give_up().dual):
                if minimal not in found.get(minimal.bit_length() - 1, ()):
                    yield minimal
