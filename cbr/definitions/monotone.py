"""Precedent, knowing only that forcing is monotone. What cannot fail there holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from cbr.definitions.algebra import Point, Ranks, Truth
from cbr.definitions.cases import Cases
from cbr.definitions.language import Change, Literals
from cbr.definitions.meaning import DefinedWorld
from cbr.definitions.precedent import Precedents


@dataclass(frozen=True, eq=False)
class MonotoneForcing(Precedents):
    """Precedent in which what the stored cases force is unknown, but monotone. If `consistent`, it
    never goes both ways. `exactly(query, grade, upward)` may say what they force."""

    consistent: bool = False
    exactly: Callable[[Point, int, bool], Truth] | None = None

    @cached_property
    def _bounds(self) -> dict[Ranks, list[list[Truth]]]:
        return {}

    def stored_bound(self, cases: Cases, query: Point, grade: int, upward: bool) -> Truth:
        algebra, known, ranks = cases.algebra, self._bounds, query.ranks
        if ranks not in known:  # for each cut of the scale: forced below it; forced above it
            cuts = algebra.vocabulary.outcomes[1:]
            bound = self.exactly or (lambda *_: algebra.variable())
            known[ranks] = [
                [bound(query, cut + up, up) for cut in range(len(cuts))] for up in (False, True)
            ]
            for upper, lower in (pair for pair in product(known, known) if ranks in pair):
                for low, high in product(range(len(cuts)), repeat=2):
                    below, above = known[upper][0][low], known[lower][1][high]
                    kept = below.implies(known[lower][0][high]) & above.implies(
                        known[upper][1][low]
                    )
                    kept &= ~(below & above & algebra.constant(self.consistent))
                    if low <= high:
                        stronger = self.stronger(Point(algebra, upper), Point(algebra, lower))
                        algebra.assumed.append(stronger.implies(kept))
        return known[ranks][upward][grade - upward]


class MonotoneWorld(DefinedWorld):
    """A world that knows of a stored case only that it forces its own outcome."""

    def changed(self, changes: Sequence[Change], case: Point) -> Literals:
        if all(change.kind == "add" for change in changes):
            return super().changed(changes, case)
        # Nothing is known of what the remaining cases force.
        return tuple(self.algebra.variable().literal for _ in self.vocabulary.outcomes)

    def contains(self, case: Point, x: int) -> int:
        return (self.algebra.variable() & self.truth(self.forced(case, x))).literal
