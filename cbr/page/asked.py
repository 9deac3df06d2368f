"""The section on a case that the user asked about."""

from dataclasses import dataclass, replace
from typing import Any, Self

from bcl.explaining.decision import Kind
from bcl.space.vocabulary import Situation
from cbr.page.section import Section
from cbr.page.subject import Subject
from cbr.reasoners.answers import Prediction
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import wording
from cbr.report import explanation, prediction
from cbr.text import words
from cbr.text.blocks import Heading, Items, Text

_DRAWN = 16  # nodes: about a screen


def _reasons(section: Section, judge: Reasoner, case: Situation, kind: Kind, title: str) -> None:
    """One explanation in words. Its formula, and the terms for it, are for the terminal."""
    reply = explanation.explanations(judge, judge.explain(case), kind, {}, False, None)
    worded = [block for block in reply.blocks if isinstance(block, Items)]
    section.blocks += [Heading(title), *worded] if worded else []


def _range(section: Section, judge: Any, case: Situation, predicted: Prediction) -> None:
    """Each end of a range of grades is a decision between two outcomes."""
    scale = judge.vocabulary.outcomes
    low, high = map(judge.vocabulary.outcome, (predicted.at_least, predicted.at_most))
    ends = (1, low, f"Why at least {scale[low]}?"), (0, high + 1, f"Why at most {scale[high]}?")
    for x, cut, title in ends:
        if 0 < cut < len(scale):
            _reasons(section, judge.split(scale[cut]).only(x), case, "axp", title)


@dataclass(frozen=True)
class Asked:
    """The case with this `name` and `situation`, and the reasoner that is its `judge`. One of the
    casebase's `own` is judged by the others."""

    name: str
    judge: Reasoner
    situation: Situation
    own: bool = False

    @classmethod
    def of_id(cls, reasoner: Reasoner, id: str) -> Self:
        """The case of a `reasoner` with this `id`."""
        judge, facts = reasoner.without(id), reasoner.casebase[id].situation
        blank = judge.vocabulary.indices(facts.unknown)
        return cls(
            id, judge, replace(judge.vocabulary.situation(facts, blank), blank=tuple(blank)), True
        )

    @property
    def title(self) -> str:
        """That of its section."""
        return "The new case" if self.name == "new" and not self.own else f"Case {self.name}"

    def write(self, section: Section, subject: Subject) -> None:
        """What follows for it and why, beside any real decision."""
        judge, case = self.judge, self.situation
        if judge.can("precedents"):
            section.meaning = (
                "A precedent forces its outcome on any case at least as strong for it."
            )
        section.blocks += words.facts(case)
        if self.own:
            real = subject.outcome(str(subject.casebase[self.name].outcome))
            section.blocks += [
                Heading("Its real decision"),
                Text("Case ", words.link(self.name), f" got {real}."),
            ]
        section.blocks.append(Heading("What the other cases imply" if self.own else "What follows"))
        if unknown := dict.fromkeys(case.unknown):
            if judge.vocabulary.graded and judge.can("precedents"):
                section.say(explanation.incomplete_range(judge, case, unknown))
            else:
                section.say(
                    explanation.incomplete(judge, judge.classifier.completions(case, unknown))
                )
            return
        predicted, own = judge.predict(case), wording(judge)
        section.blocks += prediction.verdict(judge, case, predicted)
        section.say(own.account(case, predicted))
        section.draw(own.picture(case, _DRAWN))
        if predicted.at_least is not None and judge.can("precedents"):
            _range(section, judge, case, predicted)
        else:
            _reasons(section, judge, case, "axp", "Why?")
            _reasons(section, judge, case, "cxp", "What would change it?")
