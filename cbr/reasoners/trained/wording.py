"""A trained model's answers, in words."""

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.reasoners.answers import Prediction
from cbr.reasoners.trained.model import Held
from cbr.reasoners.wording import Wording
from cbr.text.blocks import Block, Forewarning, Meaning, Text
from cbr.text.numbers import percent
from cbr.text.reply import Reply
from cbr.text.words import cite_all, count
from solvers.dominance.bitsets import Array

# Judged so that chance seldom raises the warning: the fewest cases, and a share of them.
_FEW, _GAIN = 20, 0.1
FORCES = Meaning(
    "A past case forces its outcome on any case that is at least as strong for that outcome on"
    " every merit."
)


class Words(Wording):
    """How a trained model's answers are put into words."""

    reasoner: Held

    def name(self) -> str:
        return f"the model ({self.reasoner.title})"

    def terms(self) -> list[Block]:
        return [FORCES]

    def agreement(self) -> tuple[int, int]:
        """How many past cases it predicts as they were decided, and how many it predicts."""
        predicted = self.reasoner.own_outcomes
        return int((predicted == self.casebase.outcomes).sum()), int((predicted >= 0).sum())

    def _misread(self) -> list[str]:
        """A warning, if its predictions fit so badly that it may be matched wrongly."""
        predicted, outcomes = self.reasoner.own_outcomes, self.casebase.vocabulary.outcomes
        counts, known = np.zeros((len(outcomes),) * 2, int), predicted >= 0
        np.add.at(counts, (predicted[known], self.casebase.outcomes[known]), 1)
        same, total = counts.trace(), counts.sum()
        # Swapping two classes gains little unless they were mixed up.
        gains = counts + counts.T - counts.diagonal() - counts.diagonal()[:, None]
        if total < _FEW or (same * len(outcomes) >= total and gains.max() <= _GAIN * total):
            return []
        return [
            Forewarning(
                f"The model matches only {percent(same / total)} of the real decisions, so its"
                " columns or its classes may be in another order. Classes numbered from 0 must be"
                f" {', '.join(outcomes)}, in that order. Give another with --classes."
            )
        ]

    def notes(self) -> list[str]:
        unread = self.reasoner.disregarded
        flat = [f"The model is held to the precedents without their {unread}."] if unread else []
        return [*self.reasoner.matched.notes, *flat, *self._misread()]

    def _citing(self, situation: Situation, prediction: Prediction) -> tuple[Array, Array]:
        return self.reasoner.citing(situation, self.casebase.vocabulary.outcome(prediction.outcome))

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        backing, against = self._citing(situation, prediction)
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

    def account(self, situation: Situation, prediction: Prediction) -> Reply:
        backing, against = map(self.casebase.ids, self._citing(situation, prediction))
        return Reply({"backed_by": backing, "contradicted_by": against})
