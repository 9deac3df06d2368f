"""What speeds up the verification of AA-CBR and its variants."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Bound
from cbr.definitions.language import Property
from cbr.reasoners.aacbr.lemmas import short_proof
from cbr.reasoners.aacbr.parts import by_dimension, by_factors
from cbr.reasoners.aacbr.pieces import reduction
from cbr.reasoners.aacbr.world import ArgumentWorld, VariantWorld, quickest
from cbr.reasoners.base import Reasoner
from cbr.reasoners.speedups import AddedCase, Predictor, Proof, Reduction, Speedups
from cbr.reasoners.worlds import SymbolicWorld
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.reasoners.aacbr.reasoner import AACBR


class ArgumentSpeedups(Speedups["AACBR"]):
    """Verification of AA-CBR. Most of it rests on Lemma 9 of Paulino-Passos and Toni (2020): a case
    that a situation does not include makes no difference to its prediction."""

    reasoner: "AACBR"
    ignores_gaps = True

    def predictor(self, added: Sequence[AddedCase] = ()) -> Predictor:
        """Return a function that fits only the cases that the situations include. For a few
        predictions, the grounded extension is quicker than a circuit."""
        reasoner = self.reasoner

        def outcomes(situations: Sequence[Situation]) -> list[str | None]:
            asked = map(reasoner.vocabulary.situation, situations)
            rows = sorted(set[int]().union(*map(self.bearing_on, asked)))
            fitted = reasoner.on(reasoner.casebase.take(rows)).with_cases(added)
            return [fitted.dispute(situation).outcome for situation in situations]

        return outcomes

    def case_predictions(self, rows: Array) -> Array:
        reasoner = self.reasoner
        found = reasoner.predict_all(reasoner.casebase.take(rows))
        return np.array([p.outcome == reasoner.vocabulary.outcomes[1] for p in found], int)

    def bearing_on(self, situation: Situation) -> list[int]:
        return list(self.reasoner.included_in(situation).tolist())

    def nearest(self, situation: Situation) -> list[int]:
        return self.reasoner.nearest(situation)

    def examined(self) -> Reasoner:
        """Return the reasoner on the cases left after twins are resolved. That is done once, before
        the search, so a case that verification adds is always kept."""
        own = self.reasoner
        if own.incoherent == "keep":
            return own
        return type(own)(own.casebase.take(own.admitted), own.cautious, thresholds=own.thresholds)

    def world(self, selecting: bool = False, lemmas: bool = False) -> SymbolicWorld:
        kind = ArgumentWorld if self.reasoner.plain else VariantWorld
        return kind(self.reasoner, selecting, lemmas)

    def world_for(self, property: Property) -> SymbolicWorld:
        return quickest(property, self.reasoner)

    def parts(self) -> Iterator[tuple[Reasoner, list[Bound]]]:
        return chain(by_factors(self.reasoner), by_dimension(self.reasoner))

    def reduction(self, property: Property) -> Reduction | None:
        return reduction(property, self.reasoner)

    def short_proof(self, property: Property, quick: bool = False) -> Proof | None:
        return short_proof(property, self.reasoner, quick)
