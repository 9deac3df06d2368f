"""A trained model's answers, in words."""

from bcl.space.vocabulary import Situation
from cbr.reasoners.answers import Prediction
from cbr.reasoners.trained.model import Held
from cbr.reasoners.wording import Wording
from cbr.text.blocks import Block, Forewarning, Meaning, Text
from cbr.text.numbers import percent
from cbr.text.reply import Reply
from cbr.text.words import cite_all, count
from solvers.dominance.bitsets import Array

FORCES = Meaning(
    "A past case forces its outcome on any case that is at least as strong for that outcome on"
    " every merit."
)


class Words(Wording):
    reasoner: Held

    def name(self) -> str:
        return f"the model ({self.reasoner.title})"

    def terms(self) -> list[Block]:
        return [FORCES]

    def agreement(self) -> tuple[int, int]:
        """How many past cases it predicts as they were decided, and how many it predicts."""
        predicted = self.reasoner.outcomes(self.casebase)
        return int((predicted == self.casebase.outcomes).sum()), int((predicted >= 0).sum())

    def notes(self) -> list[str]:
        (same, total), notes = self.agreement(), list(self.reasoner.matched.notes)
        if total >= 20 and same * len(self.casebase.vocabulary.outcomes) < total:
            notes.append(
                Forewarning(
                    f"The model matches only {percent(same / total)} of the real decisions, which"
                    " is worse than guessing. Its columns or its classes may be in another order."
                    " Give the order of its classes with --outcomes."
                )
            )
        return notes

    def _citing(self, situation: Situation, prediction: Prediction) -> tuple[Array, Array]:
        return self.reasoner.citing(situation, self.casebase.vocabulary.outcome(prediction.outcome))

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        backing, against = self._citing(situation, prediction)
        learned = ", by directions learned from the data" * bool(self.reasoner.learned)
        if not len(backing) and not len(against):
            return [f"No past case forces an outcome here{learned}.", FORCES]

        def cited(rows: Array, verb: str, what: str) -> Text:
            if not len(rows):
                return Text(f"No past case {verb}s it.")
            agree = "s" * (len(rows) == 1)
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

    def account(self, situation: Situation, prediction: Prediction) -> Reply:
        backing, against = map(self.casebase.ids, self._citing(situation, prediction))
        return Reply({"backed_by": backing, "contradicted_by": against})
