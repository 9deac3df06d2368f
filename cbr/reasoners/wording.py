"""How a reasoner's answers are put in words. A family of reasoners may say more."""

from itertools import islice
from typing import Self

from bcl.explaining.decision import Decision
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Term
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.contract import Reasoner
from cbr.text.blocks import Block, Items, Meaning
from cbr.text.comparing import briefly
from cbr.text.drawing import LOOKS, SIDES, Drawing, Panel, dot_label
from cbr.text.reply import Reply
from cbr.text.words import (
    case_link,
    facts,
    outcome,
)

_WIDTH = 36  # characters in a node: a name and an outcome with its column


class Wording:
    """A reasoner's answers in words. Each reasoner's package overrides what it says its own way."""

    consistent = "coherent"
    no_conflict = "no two have the same features and opposite outcomes"
    conflict = "Two cases conflict when they have the same features and different outcomes."
    open = "nothing leads to any outcome"
    torn = "more than one outcome follows"
    structure_title, structure_meaning = "Cases", ""

    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner, self.casebase = reasoner, reasoner.casebase

    def outcome(self, label: str | None) -> str:
        """An outcome as it reads in a sentence."""
        return outcome(self.casebase, label)

    def undecided(self, *labels: str | None) -> list[Block]:
        """What "undecided" means, if that is among these `labels`."""
        return (
            [Meaning(f"Undecided means that {self.open}, or that {self.torn}.")]
            if None in labels
            else []
        )

    def terms(self) -> list[Block]:
        """What the words of its reasons mean."""
        return []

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
        return ["Both have the same facts:", Items(facts(self.casebase[higher].situation))]

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        """What a prediction rests on, in a line or two."""
        return []

    def reason(self, situation: Situation) -> str:
        """The same as one clause, if it gives reasons."""
        return ""

    def changes(self, before: Self, situation: Situation) -> list[Block]:
        """How its added cases changed the reasoning on a `situation`, from that of `before`."""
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

    def panel(self, situation: Situation, most: int, name: str) -> Panel:
        """A prediction for the `situation` with this `name`, in at `most` so many cases. A case's
        node is named after its row."""
        casebase, predicted = self.casebase, self.reasoner.predict(situation)
        forcing = {id for ids in (predicted.forcing or {}).values() for id in ids}
        cases = list(islice(casebase, most))
        own, *others = briefly([situation, *(case.situation for case in cases)], described=False)
        text = dot_label(f"{name}: {self.outcome(predicted.outcome)}", own, width=_WIDTH)
        panel = Panel(
            {"new": f"label={text} {LOOKS['']}"},
            boxes={LOOKS[""]: "The situation that is predicted."},
        )
        for row, (case, listing) in enumerate(zip(cases, others)):
            look = SIDES[0 if casebase.vocabulary.graded else int(casebase.outcomes[row])]
            text = dot_label(
                f"{case_link(case.id)}: {self.outcome(case.outcome)}", listing, width=_WIDTH
            )
            panel.nodes[f"c{row}"] = f"label={text} {look}"
            decided = (
                "" if casebase.vocabulary.graded else f", decided {self.outcome(case.outcome)}"
            )
            panel.boxes[look] = f"A past case{decided}."
            if case.id in forcing:
                panel.edges[f"c{row}", "new"] = ""
                panel.arrows[""] = "Forces: the situation is at least as strong for that outcome."
        if len(cases) < len(casebase):
            panel.left_out = f"Shown: the first {len(cases):,} of {len(casebase):,} cases."
        return panel
