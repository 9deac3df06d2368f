"""The sections of the report on the cases that the user asked about, and on a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from bcl.explaining.decision import Kind
from bcl.space.vocabulary import Situation
from cbr.casebase import Casebase
from cbr.inquiries import accounts, courts, explanations, predictions, trained
from cbr.predictors.held import Held
from cbr.present.answers.standing import law_notes
from cbr.present.answers.trained import QUESTIONS
from cbr.present.html.section import Finding, Section
from cbr.present.text.blocks import Heading, Items
from cbr.present.text.reply import Reply
from cbr.present.text.words import facts
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import seen_by
from cbr.reasoners.precedent.goals import End
from cbr.verification.asking import verify

_DRAWN = 16  # nodes: about a screen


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
        if law := reasoner.casebase.in_force:  # the case may be no part of that law
            whole = law.standing.casebase
            judge = reasoner.refit(whole.law(model=law.standing.rule, before=id))
            return cls(id, judge, seen_by(judge, whole[id].situation), True)
        judge = reasoner.without(id)
        return cls(id, judge, seen_by(judge, reasoner.casebase[id].situation), True)

    @property
    def title(self) -> str:
        """The title of its section of the page."""
        return "The new case" if self.name == "new" and not self.own else f"Case {self.name}"


def _reasons(judge: Reasoner, case: Situation, *kinds: Kind) -> list[Reply]:
    decision = judge.explain(case)
    return [explanations.explain(judge, decision, kind) for kind in kinds]


def asked_case(casebase: Casebase, asked: Asked, section: Section) -> None:
    """Write what follows for a case that was `asked` about and why, beside any real decision in the
    `casebase`."""
    judge, case = asked.judge, asked.situation
    unknown = dict.fromkeys(case.unknown)
    words = wording(judge)
    if unknown:
        predicted, said = predictions.with_blanks(judge, case)
    else:
        said = predictions.verdict(judge, case, predicted := judge.predict(case))
    if law := judge.casebase.in_force:
        casebase = law.standing.casebase
        section.blocks.append(law_notes(law)[0])
    if asked.own:
        section.blocks.append(predictions.really(casebase, asked.name, judge, predicted))
    title = "What the other cases imply" if asked.own else "What follows"
    section.blocks += [Heading("The facts"), Items(facts(case)), Heading(title)]
    section.say(said)
    if predicted is None or unknown:
        section.say(explanations.incomplete(judge, case, unknown))
        return
    section.blocks += words.explained(predicted)
    section.say(courts.cited(judge.casebase, judge, case))
    section.say(accounts.account(words, case, predicted))
    section.draw(words.picture(case, _DRAWN))
    if not explanations.has_range(judge):
        section.say(*_reasons(judge, case, "axp", "cxp"))
        return
    low, high = map(judge.vocabulary.outcome, (predicted.at_least, predicted.at_most))
    for x, cut in ((1, low), (0, high + 1)):  # each end is a decision between two outcomes
        if 0 < cut < len(judge.vocabulary.outcomes):
            section.say(*_reasons(End(judge, x, cut).reasoner, case, "axp"))


def _case(section: Section, held: Held, asked: Asked) -> None:
    """Write what the trained model makes of a case that was `asked` about. A new case gives only
    the merits, so it may lack a column that the model reads."""
    judge = held.without(asked.name) if asked.own else held
    case = held.casebase[asked.name].situation if asked.own else asked.situation
    section.blocks.append(Heading(f"{asked.title}, as the model sees it"))
    names = (held.vocabulary.names[index] for index in held.read)
    lacking = [name for name in names if name not in case.vocabulary]
    if not lacking:
        judge, case = judge.taking(case)
        lacking = case.unknown if not all(map(judge.matched.takes_blank, case.unknown)) else []
    if lacking:
        section.blocks.append(f"Not worked out: it has no value here for {', '.join(lacking)}.")
        return
    section.say(predictions.verdict(judge, case, judge.predict(case)))
    if held.matched.classifier is not None and not case.blank:
        section.say(*_reasons(judge, case, "axp"))


def trained_model(held: Held, asked: Sequence[Asked], section: Section) -> None:
    """Verify a `held` model, and write what it makes of the cases that were `asked` about."""
    section.meaning = "A model that was trained elsewhere is held to the past decisions."
    section.say(trained.agreement(held)).blocks.append(Items(wording(held).notes()))
    for question in trained.questions(held):
        result = verify(held, question)
        blocks = trained.finding(held, question, result).blocks
        section.blocks += [Heading(QUESTIONS[question.name]), *blocks]
        if not result.holds:
            section.findings.append(Finding("Trained model", str(blocks[0]), True))
    if not section.findings:
        text = "No fault in any of the properties that were tested."
        section.findings.append(Finding("Trained model", text))
    for case in asked:
        _case(section, held, case)
