"""Precedent's definition as a circuit, with only the landmarks encoded."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bcl.space.states import State
from cbr.definitions.algebra import Point, Truth
from cbr.definitions.cases import Cases, Definition
from cbr.definitions.monotone import MonotoneForcing
from cbr.definitions.precedent import Precedents
from cbr.reasoners.worlds import SymbolicWorld

if TYPE_CHECKING:
    from cbr.reasoners.precedent.reasoner import Precedent


@dataclass(frozen=True, eq=False)
class _Landmarks(MonotoneForcing):
    """Forcing that is encoded exactly from the landmarks, without the monotonicity lemmas."""

    def stored_bound(self, cases: Cases, query: Point, grade: int, upward: bool) -> Truth:
        assert self.exactly is not None
        return self.exactly(query, grade, upward)


class PrecedentWorld(SymbolicWorld):
    """Precedential constraint as a circuit, for verification."""

    reasoner: "Precedent"

    def _exactly(self, query: Point, grade: int, upward: bool) -> Truth:
        cuts = self.reasoner.forced(self.states[query], int(upward), finely=True)
        return self.truth(cuts[grade - upward])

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
        """Return a literal that is true when the precedents force outcome `x` on a `case`."""
        return self.settled(
            self.defined.definition.conclusions(self.defined.cases, self.point(case))[x].literal
        )
