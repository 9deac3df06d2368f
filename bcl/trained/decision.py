"""Explanations of one decision of a trained model."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from bcl.explaining.advice import Limits
from bcl.explaining.boxes import Finder, stretch
from bcl.explaining.decision import Choice, Decision, Kind
from bcl.space.vocabulary import OPEN, Situation
from bcl.syntax.terms import Bound, Term
from bcl.trained.ensemble import Ensemble
from solvers.minimal.sets import MinimalSets

if TYPE_CHECKING:
    from bcl.trained.classifier import TrainedModel


class TrainedDecision(Decision):
    """A decision whose explanations and advice come from a search on the model's trees. The ranges
    of an AXp are widened only as far as a short search can prove them safe."""

    classifier: "TrainedModel"

    def _find(
        self, ensemble: Ensemble, wanted: Sequence[int], bounds: Collection[Bound]
    ) -> Situation | None:
        found = ensemble.find(bounds, wanted, self.situation.ranks)
        return None if found is None else self.vocabulary.at(found)

    def _changes(self, wanted: Sequence[int], limits: Limits | None) -> tuple[MinimalSets, Finder]:
        if not self.classifier.structure:
            return super()._changes(wanted, limits)
        ensemble, ranks = self.classifier.ensemble, self.situation.ranks
        if limits:
            ensemble = ensemble.limited(list(map(limits.allowed, range(len(ranks)))))
        decided = [x for x in wanted if x != OPEN]
        if ensemble.continuous:  # "no change gives it" must hold between the known numbers too
            ensemble.find((), decided)
        return ensemble.barring(ranks, decided).dual, partial(self._find, ensemble, decided)

    def _sets(self, kind: Kind, many: bool, choice: Choice) -> Iterator[int]:
        # A missing feature holds a stand-in value, which is no fact of the case.
        flags = ((column.feature, column.missing) for column in self.classifier.reads.columns)
        gone = [name for name, flag in flags if flag and flag in self.situation.facts]
        if kind == "axp" and gone:
            avoided = self._names(self._mask(choice.get("avoid", ())))
            choice = {**choice, "avoid": [*avoided, *gone]}
        return super()._sets(kind, many, choice)

    def _terms(self, kind: Kind, sets: Iterator[int], choice: Choice) -> Iterator[Term]:
        if kind == "cxp" or not choice.get("ranges", True) or not self.classifier.structure:
            return super()._terms(kind, sets, choice)
        narrow = super()._terms(kind, sets, {"ranges": False})
        find = partial(self.classifier.shortly, x=self.x, near=self.situation.ranks)
        return (
            self.classifier.on_real_values(stretch(term, find), self.situation) for term in narrow
        )
