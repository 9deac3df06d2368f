"""Precedent's definition as a circuit, with only the landmarks encoded."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bcl.space.states import State
from bcl.syntax.terms import Bound
from cbr.definitions.algebra import Cases, Definition, Point, Truth
from cbr.definitions.language import Property
from cbr.definitions.monotone import MonotoneForcing, MonotoneWorld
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


def around_cases(reasoner: "Precedent") -> Iterator[tuple["Precedent", list[Bound]]]:
    """Yield small parts of the problem, to search first: one around a case with fewest conflicts,
    and one around a case with most.

    A part covers the situations that have that case's values and some of its factors. It keeps only
    the precedents that force one of those situations.
    """
    casebase, counts = reasoner.casebase, reasoner.conflict_counts
    for row in dict.fromkeys([counts.argmin(), counts.argmax()] if len(counts) else []):
        high = casebase.ranks[row].tolist()
        free = [f.kind == "factor" and f.name != casebase.within for f in reasoner.vocabulary]
        group = reasoner.group_of(reasoner.vocabulary.at(high))
        assert group is not None
        rows = []
        for x in (0, 1):
            best = zip(high, free, group.casebase.vocabulary)
            corner = reasoner.vocabulary.at(0 if may and f.side != x else r for r, may, f in best)
            rows.append(reasoner.forcing_in(group, corner, x))
        bounds = [(i, 0 if may else rank, rank) for i, (rank, may) in enumerate(zip(high, free))]
        yield reasoner.on(casebase.take(np.union1d(np.concatenate(rows), [row]))), bounds


def follows_from_monotonicity(property: Property, reasoner: "Precedent") -> bool:
    """Return whether the `property` follows from the monotonicity of forcing alone, knowing nothing
    of the precedents except whether they are consistent."""
    real, base = reasoner.definition, SymbolicWorld(reasoner)
    assert isinstance(real, Precedents)
    vague = MonotoneForcing(real.orders, real.reasons, None, reasoner.consistent)
    world = MonotoneWorld(vague, reasoner.cases(base.algebra), lambda: vague)
    states = [base.possible_state() for _ in property.situations]
    outcomes = [world.any_outcome() for _ in property.outcomes]
    failing = property.violation(world, list(map(base.point, states)), outcomes)
    return not base.session.solve([base.settled(failing)])
