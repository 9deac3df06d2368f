"""What speeds up the verification of precedent."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Bound
from cbr.definitions.language import Property
from cbr.definitions.monotone import MonotoneForcing, MonotoneWorld
from cbr.definitions.precedent import Precedents
from cbr.definitions.properties import PROPERTIES
from cbr.reasoners.precedent.world import PrecedentWorld
from cbr.reasoners.speedups import Proof, Speedups
from cbr.reasoners.worlds import SymbolicWorld

if TYPE_CHECKING:
    from cbr.reasoners.precedent.reasoner import Precedent


class PrecedentSpeedups(Speedups["Precedent"]):
    """Verification of precedent, which needs only the landmarks, and often not even those."""

    ignores_gaps = True

    def bearing_on(self, situation: Situation) -> list[int]:
        return [row for x in (0, 1) for row in self.reasoner.forcing(situation, x).tolist()]

    def world(self, selecting: bool = False, lemmas: bool = False) -> SymbolicWorld:
        return PrecedentWorld(self.reasoner, selecting, lemmas)

    def parts(self) -> Iterator[tuple["Precedent", list[Bound]]]:
        """Yield two small parts: around a case with fewest conflicts, and around one with most.

        A part covers the situations that have that case's values and some of its factors. It keeps
        only the precedents that force one of those situations.
        """
        reasoner = self.reasoner
        casebase, counts = reasoner.casebase, reasoner.conflict_counts
        for row in dict.fromkeys([counts.argmin(), counts.argmax()] if len(counts) else []):
            high = casebase.ranks[row].tolist()
            free = [f.kind == "factor" and f.name != casebase.within for f in reasoner.vocabulary]
            group = reasoner.group_of(reasoner.vocabulary.at(high))
            assert group is not None
            rows = []
            for x in (0, 1):
                best = zip(high, free, group.casebase.vocabulary)
                corner = reasoner.vocabulary.at(
                    0 if may and f.side != x else r for r, may, f in best
                )
                rows.append(reasoner.forcing_in(group, corner, x))
            bounds = [
                (i, 0 if may else rank, rank) for i, (rank, may) in enumerate(zip(high, free))
            ]
            yield reasoner.on(casebase.take(np.union1d(np.concatenate(rows), [row]))), bounds

    def _on_few_grades(self, property: Property) -> "Precedent":
        """Return a stand-in, for a proof that reads no case, with no more grades than it needs.

        A built-in `property` sees only the order of the two ends of the scale, its own outcomes,
        and each situation's floor and ceiling. So if it fails, it fails with so many grades.
        """
        reasoner, scale = self.reasoner, self.reasoner.vocabulary.outcomes
        needed = 2 + len(property.outcomes) + 2 * len(property.situations)
        if len(scale) <= needed or property not in PROPERTIES.values():
            return reasoner
        vocabulary = reasoner.vocabulary.with_outcomes(scale[:needed])
        return reasoner.on(replace(reasoner.casebase.take([]), vocabulary=vocabulary))

    def short_proof(self, property: Property, quick: bool = False) -> Proof | None:
        """Return a proof if the `property` follows from the monotonicity of forcing alone, knowing
        nothing of the precedents except whether they are consistent."""
        reasoner = self.reasoner
        if reasoner.casebase.within is not None or reasoner.casebase.blanks is not None:
            return None
        real, base = reasoner.definition, SymbolicWorld(self._on_few_grades(property))
        assert isinstance(real, Precedents)
        vague = MonotoneForcing(real.orders, real.reasons, None, reasoner.consistent)
        world = MonotoneWorld(vague, base.reasoner.cases(base.algebra), lambda: vague)
        states = [base.possible_state() for _ in property.situations]
        outcomes = [world.any_outcome() for _ in property.outcomes]
        failing = property.violation(world, list(map(base.point, states)), outcomes)
        if base.session.solve([base.settled(failing)]):
            return None
        evidence = {"method": "monotone_forcing", "consistent": reasoner.consistent}
        return Proof("SAT, from the monotonicity of forcing", evidence)
