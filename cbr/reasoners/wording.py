"""How a reasoner's answers are put in words. A family of reasoners may say more."""

from bcl.explaining.decision import Decision
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Term
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.contract import Reasoner
from cbr.text.blocks import Block
from cbr.text.drawing import FONT, LOOKS, SIDES, Drawing, dot_label
from cbr.text.reply import Reply


class Wording:
    consistent = "coherent"
    no_conflict = "no two have the same features and opposite outcomes"
    conflict = "Two cases conflict when they have the same features and opposite outcomes."
    open = "nothing leads to any outcome"
    torn = "more than one outcome follows"
    structure_title, structure_meaning = "Cases", ""

    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner, self.casebase = reasoner, reasoner.casebase

    def settings(self) -> str:
        """What follows its title in its name."""
        return ""

    def name(self) -> str:
        """Which reasoner answered, and under which directions."""
        learned = self.reasoner.learned or self.casebase.solved
        source = ", under directions learned from the data" if learned else ""
        return f"{self.reasoner.title}{self.settings()}{source}"

    def notes(self) -> list[str]:
        """What to know before trusting it on this casebase."""
        return []

    def check(self, result: Consistency) -> Reply:
        """What it adds to the verdict on consistency."""
        return Reply()

    def clash(self, higher: int, lower: int) -> list[Block]:
        """Why the cases in these rows conflict."""
        return [f"Both have the features {self.casebase[higher].situation}."]

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        """What a prediction rests on, in a line or two."""
        return []

    def account(self, situation: Situation, prediction: Prediction) -> Reply:
        """Its own explanation of a prediction."""
        return Reply()

    def backing(self, decision: Decision, axp: Term) -> list[int] | None:
        """The rows that back an AXp, if it has such a notion."""
        return None

    def structure(self, limit: int | None) -> Reply:
        """What it has made of the cases."""
        return Reply()

    def coverage(self) -> Reply:
        """How much it decides."""
        return Reply()

    def triviality(self) -> str:
        """Why adding a predicted case could not have changed anything, where that is so."""
        return ""

    def picture(self, situation: Situation | None, most: int) -> Drawing | None:
        """Of how it decides a situation or, without one, of its structure."""
        return None

    def panel(self, situation: Situation, most: int, prefix: str) -> list[str]:
        """The nodes and edges that show a prediction, in a few cases."""
        lines = [f"{prefix}new [label={dot_label('new case: ?', repr(situation))} {LOOKS['']}]"]
        forcing = self.reasoner.predict(situation).forcing or {}
        for row, case in zip(range(most), self.casebase):
            text = dot_label(f"{case.id}: {case.outcome}", repr(case.situation))
            lines.append(f"{prefix}{row} [label={text} {SIDES[bool(self.casebase.outcomes[row])]}]")
            if any(case.id in ids for ids in forcing.values()):
                lines.append(f'{prefix}{row} -> {prefix}new [label="forces" {FONT} fontsize=10]')
        return lines
