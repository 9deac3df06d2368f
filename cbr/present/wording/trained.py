"""A trained model's answers, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeGuard

from cbr.phrases import count
from cbr.present.text.blocks import Block, Forewarning, Meaning, Text
from cbr.present.text.scores import score
from cbr.present.text.words import cite_all
from cbr.present.wording.base import Wording
from cbr.reasoners.base import Reasoner
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.predictors.held import Held


FORCES = Meaning(
    "A past case forces its outcome on any case that is at least as strong for that outcome on"
    " every merit."
)


def is_trained(reasoner: Reasoner) -> TypeGuard[Held]:
    """Return whether a `reasoner` is a trained model, without importing all that reads models."""
    return not reasoner.learns


class TrainedWording(Wording):
    """How a trained model's answers are put into words."""

    reasoner: Held

    def name(self) -> str:
        cut = "" if self.reasoner.cut in (None, 0.5) else f", cut at {self.reasoner.cut:g}"
        return f"the model ({self.reasoner.title}{cut})"

    def cut(self) -> str:
        """Return the sentence that says at which cut a verdict was reached."""
        if (cut := self.reasoner.cut) is None:
            return "This is about the model's own answers, and not about a score at another cut."
        higher = self.outcome(self.casebase.vocabulary.outcomes[-1])
        return (
            f"This is at a cut of {cut:g} on the probability of {higher}. Another cut may give"
            " another verdict."
        )

    def score_meaning(self) -> list[Block]:
        if not self.reasoner.has_scores:
            return []
        higher, cut = self.outcome(self.casebase.vocabulary.outcomes[-1]), self.reasoner.cut
        answer = "" if cut is None else f", which is its answer above a cut of {cut:g}"
        return [Meaning(f"The score is the model's probability of {higher}{answer}.")]

    def scored(self, value: float | None) -> list[Block]:
        """Give the score of one case, if it has a `value`."""
        if value is None:
            return []
        return [f"Score: {score(value, self.reasoner.cut)}.", *self.score_meaning()]

    def terms(self) -> list[Block]:
        return [FORCES]

    def notes(self) -> list[str]:
        doubts = {doubt.text for doubt in self.reasoner.doubts}
        return [Forewarning(note) if note in doubts else note for note in self.reasoner.notes]

    def cited(self, backing: Array, against: Array) -> list[Block]:
        """Cite the rows that are `backing` an answer of the model, and those `against` it."""
        learned = ", by directions learned from the data" if self.reasoner.learned else ""
        if not len(backing) and not len(against):
            return [f"No past case forces an outcome here{learned}.", FORCES]

        def cited(rows: Array, verb: str, what: str) -> Text:
            if not len(rows):
                return Text(f"No past case {verb}s it.")
            agree = "s" if len(rows) == 1 else ""
            lead = f"{count(len(rows), 'past case')} {verb}{agree} it, and {what}: "
            return lead + cite_all(self.casebase, rows, 3) + "."

        graded = self.casebase.vocabulary.graded
        return [
            cited(
                backing,
                "back",
                "got that grade on comparable merits" if graded else "would force it",
            ),
            cited(against, "contradict", "would force another outcome"),
            Text(FORCES.removesuffix("."), learned, "."),
        ]
