"""Precedent's definition as a circuit, with only the landmarks encoded."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bcl.space.states import State
from cbr.definitions.algebra import Cases, Definition, Point, Truth
from cbr.definitions.language import Property
from cbr.definitions.monotone import MonotoneForcing, MonotoneWorld
from cbr.definitions.precedent import Precedents
from cbr.reasoners.worlds import SymbolicWorld

if TYPE_CHECKING:
    from cbr.reasoners.precedent.model import Precedent


@dataclass(frozen=True, eq=False)
class _Landmarks(MonotoneForcing):
    """Without the lemmas."""

    def stored_bound(self, cases: Cases, query: Point, grade: int, upward: bool) -> Truth:
        assert self.exactly is not None
        return self.exactly(query, grade, upward)


class PrecedentWorld(SymbolicWorld):
    reasoner: "Precedent"

    def _exactly(self, query: Point, grade: int, upward: bool) -> Truth:
        return self.truth(self.reasoner.forced(self.states[query], int(upward))[grade - upward])

    def definition(self) -> Definition:
        real = self.reasoner.definition
        assert isinstance(real, Precedents)
        if self.selecting:
            return real
        if self.lemmas and real.within is None:
            return MonotoneForcing(
                real.orders, real.reasons, None, self.reasoner.consistent, self._exactly
            )
        return _Landmarks(real.orders, real.reasons, real.within, False, self._exactly)

    def forced(self, case: State, x: int) -> int:
        return self.settled(
            self.defined.definition.conclusions(self.defined.cases, self.point(case))[x].literal
        )


def follows_from_monotonicity(property: Property, reasoner: "Precedent") -> bool:
    """Does it hold whatever the precedents are, given only whether they are consistent?"""
    real, base = reasoner.definition, SymbolicWorld(reasoner)
    assert isinstance(real, Precedents)
    vague = MonotoneForcing(real.orders, real.reasons, None, reasoner.consistent)
    world = MonotoneWorld(vague, reasoner.cases(base.algebra), lambda: vague)
    states = [base.possible_state() for _ in property.situations]
    outcomes = [world.any_outcome() for _ in property.outcomes]
    failing = property.violation(world, list(map(base.point, states)), outcomes)
    return not base.session.solve([base.settled(failing)])
