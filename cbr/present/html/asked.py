"""The section on a case that the user asked about."""

from dataclasses import dataclass
from typing import Self, cast

from bcl.explaining.decision import Kind
from bcl.space.vocabulary import Situation
from cbr.present.answers import explanation, prediction
from cbr.present.html.section import Section
from cbr.present.html.subject import Subject
from cbr.present.text import words
from cbr.present.text.blocks import Heading, Items
from cbr.present.text.reply import Reply
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import seen_by, wording
from cbr.reasoners.precedent.reasoner import Precedent

_DRAWN = 16  # nodes: about a screen


def _reasons(judge: Reasoner, case: Situation, *kinds: Kind) -> list[Reply]:
    decision = judge.explain(case)
    return [explanation.explanations(judge, decision, kind, {}, False, None) for kind in kinds]


def _range(section: Section, judge: Precedent, case: Situation, predicted: Prediction) -> None:
    """Explain each end of a range of grades, as a decision between two outcomes."""
    scale = judge.vocabulary.outcomes
    low, high = map(judge.vocabulary.outcome, (predicted.at_least, predicted.at_most))
    for x, cut in ((1, low), (0, high + 1)):
        if 0 < cut < len(scale):
            section.say(*_reasons(judge.split(scale[cut]).only(x), case, "axp"))


@dataclass(frozen=True)
class Asked:
    """A case that the user asked about: its `name`, its `situation`, and the reasoner that is its
    `judge`. If it is one of the casebase's `own` cases, the other cases judge it."""

    name: str
    judge: Reasoner
    situation: Situation
    own: bool = False

    @classmethod
    def of_id(cls, reasoner: Reasoner, id: str) -> Self:
        """Return the question about the case of a `reasoner` with this `id`."""
        judge = reasoner.without(id)
        return cls(id, judge, seen_by(judge, reasoner.casebase[id].situation), True)

    @property
    def title(self) -> str:
        """The title of its section of the page."""
        return "The new case" if self.name == "new" and not self.own else f"Case {self.name}"

    def write(self, section: Section, subject: Subject) -> None:
        """Write what follows for the case and why, beside any real decision, into a `section`."""
        judge, case = self.judge, self.situation
        unknown = dict.fromkeys(case.unknown)
        predicted, own = None if unknown else judge.predict(case), wording(judge)
        if self.own:
            section.blocks += prediction.really(subject.casebase, self.name, predicted)
        title = "What the other cases imply" if self.own else "What follows"
        section.blocks += [Heading("The facts"), Items(words.facts(case)), Heading(title)]
        ranged = judge.vocabulary.graded and judge.can("precedents")
        if predicted is None:
            section.say(
                explanation.incomplete_range(cast(Precedent, judge), case, unknown)
                if ranged
                else explanation.incomplete(judge, judge.classifier.completions(case, unknown))
            )
            return
        section.blocks += prediction.verdict(judge, case, predicted)
        section.say(own.account(case, predicted))
        section.draw(own.picture(case, _DRAWN))
        if ranged:
            _range(section, cast(Precedent, judge), case, predicted)
        else:
            section.say(*_reasons(judge, case, "axp", "cxp"))
