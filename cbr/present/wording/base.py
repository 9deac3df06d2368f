"""How a reasoner's answers are put in words. A family of reasoners may say more.

A wording may ask its fitted reasoner how it decides one case. Whatever takes a search, or a count
over the casebase, is worked out in `cbr.inquiries.accounts` and handed to it.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Self

from bcl.space.features import Feature
from bcl.space.vocabulary import Situation
from cbr.present.text.blocks import Block, Items, Meaning
from cbr.present.text.comparing import briefly, side_by_side
from cbr.present.text.drawing import LOOKS, SIDES, Drawing, Panel, dot_label
from cbr.present.text.reply import Reply
from cbr.present.text.words import (
    case_link,
    facts,
    outcome,
)
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.base import Reasoner

_WIDTH = 36  # characters in a node: a name and an outcome with its column


class Wording:
    """The default wording of a reasoner's answers. Each family of reasoners overrides the parts
    that it words differently."""

    consistent = "coherent"
    no_conflict = "no two have the same features and opposite outcomes"
    conflict = "Two cases conflict when they have the same features and different outcomes."
    open = "nothing leads to any outcome"
    torn = "more than one outcome follows"
    structure_title, structure_meaning = "Cases", ""
    in_brief = ""  # how the model decides, for a reader who has not met it
    own_picture = "conflicts"  # what `cbr draw` draws unless it is told
    # The pairs that could conflict, in brief and in full.
    comparable = comparable_in_full = "with the same features"
    shuffled = "the outcomes shuffled"
    fitted = "thresholds chosen by the outcomes"  # what may have been fitted to the outcomes
    forced = "an earlier case with the same features had that outcome"
    unsettled = "no earlier case with the same features settled it"
    binding = (
        "An earlier decision forces its outcome on a case with the same features, and forbids any"
        " other. It leaves every other case open."
    )
    # Whether precedents bind it, so that it decides nothing where they conflict.
    bound_by_precedents = False
    conflicts_refute_own_cases = False  # whether a conflict costs a past case its real outcome
    draws_added_cases = False  # whether a picture helps to show what an added case changes
    suggests = False  # whether its outcomes are only suggestions, which no precedent forces
    audit_caveat = ""  # why its past cases are audited in another model, if they are
    reported_properties: Sequence[str] = ("own-cases", "cautious-monotonicity")

    grouped_by: str | None = None  # the feature by which a wrapper keeps its cases apart

    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner, self.casebase = reasoner, reasoner.casebase

    def outcome(self, label: str | None) -> str:
        """Return an outcome as it reads in a sentence."""
        return outcome(self.casebase, label)

    def undecided(self, *labels: str | None) -> list[Block]:
        """Return a note on what "undecided" means, if any of these `labels` is None."""
        return (
            [Meaning(f"Undecided means that {self.open}, or that {self.torn}.")]
            if None in labels
            else []
        )

    def terms(self) -> list[Block]:
        """Return notes that define the terms used in its explanations."""
        return []

    def settings(self) -> str:
        """Return the text that follows the model's title in its name, such as ", within court"."""
        return ""

    def name(self) -> str:
        """Return the reasoner's full name, which says so if its directions were learned."""
        learned = self.reasoner.learned or self.casebase.solved
        source = ", under directions learned from the data" if learned else ""
        return f"{self.reasoner.title}{self.settings()}{source}"

    def notes(self) -> list[str]:
        """Return warnings that a user should read before trusting it on this casebase."""
        return []

    def check(self, result: Consistency) -> Reply:
        """Return what this model adds to the report of a consistency check."""
        return Reply()

    def clash(self, higher: int, lower: int) -> list[Block]:
        """Explain why the cases in the rows `higher` and `lower` conflict."""
        return ["Both have the same facts:", Items(facts(self.casebase[higher].situation))]

    def answer(self, prediction: Prediction) -> str:
        """Return the first line on a `prediction`, or "" for the usual one."""
        return ""

    def beside_real(self, real: str, prediction: Prediction) -> str:
        """Return the end of a sentence that compares the `real` outcome of a case with the
        `prediction` that the other cases give, or "" for the usual one."""
        return ""

    def explained(self, prediction: Prediction) -> list[Block]:
        """Return what a reader should know before the AXps and CXps of a `prediction`."""
        return []

    def listing(self, predictions: Sequence[Prediction]) -> list[Block]:
        """Return its own table of many `predictions`, or nothing for the usual one."""
        return []

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        """Say in a line or two what a prediction rests on."""
        return []

    def reason(self, situation: Situation) -> str:
        """Say in one clause what the prediction for a `situation` rests on, or return "" if the
        model gives no reasons."""
        return ""

    def changes(self, before: Self, situation: Situation) -> list[Block]:
        """Describe how added cases changed the reasoning on a `situation`. `before` is the wording
        of the reasoner without them."""
        return []

    def account(self, situation: Situation, prediction: Prediction) -> Reply:
        """Return the model's own kind of explanation of a prediction, such as a dispute."""
        return Reply()

    def declared_directions(self) -> list[Feature] | None:
        """Return the features whose declared directions the model uses, or None if a hierarchy
        gives its directions."""
        learned = {direction.feature.name for direction in self.reasoner.learned}
        return [f for f in self.reasoner.vocabulary if f.side is not None and f.name not in learned]

    def why_no_trial(self) -> str:
        """Return why the report's scripts cannot predict a new case, or "" if they can."""
        return f"The predictions of {self.reasoner.title} come from code that this page cannot run."

    def compared(self) -> Sequence[str]:
        """Return the names of the features on which the model compares cases."""
        return self.casebase.vocabulary.names

    def findings(self) -> Sequence[str]:
        """Return the names of the findings that the model uses between facts and outcome."""
        return ()

    def structure(self, limit: int | None) -> Reply:
        """Describe what the model has built from the cases, listing at most `limit` entries."""
        return Reply()

    def picture(self, situation: Situation | None, most: int) -> Drawing | None:
        """Draw how it decides a `situation` or, without one, its structure, in at `most` so many
        nodes. Return None if the model has no picture."""
        return None

    def panel(self, situation: Situation, most: int, name: str) -> Panel:
        """Draw the prediction for a `situation`, labelled `name`, beside at `most` so many past
        cases. Each case's node is named after its row."""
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


class DefinedWording(Wording):
    """The default wording for a user's model whose conflicts are not only between twins."""

    consistent, no_conflict = "consistent", "no conflict"
    conflict = "Two cases conflict when the model's definition does not let both of them stand."
    comparable = comparable_in_full = "that can be compared"
    fitted = "directions chosen by the outcomes"
    unsettled = "no earlier case settled it"
    forced = "every other outcome would conflict with an earlier case"
    binding = (
        "A decision is forbidden if it conflicts with an earlier case, and forced if every other"
        " outcome would. Otherwise it is open."
    )

    def clash(self, higher: int, lower: int) -> list[Block]:
        cases = self.casebase[higher], self.casebase[lower]
        table = side_by_side([case.situation for case in cases], [case_link(c.id) for c in cases])
        return ["They differ in these facts:", *table] if table else super().clash(higher, lower)
