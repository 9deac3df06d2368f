"""The section on a trained model."""

from collections.abc import Sequence
from functools import partial

from cbr.predictors.held import Held
from cbr.present.answers import explanation, prediction, trained
from cbr.present.html.asked import Asked
from cbr.present.html.section import Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Heading, Items
from cbr.present.wording.trained import Words
from cbr.verification.asking import verify

_TITLES = {
    "respects-precedent": "Does it respect the precedents?",
    "a-fortiori": "Is it monotone?",
    "no-bias": "Can a protected column alone change its answer?",
}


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
    section.blocks += prediction.verdict(judge, case, judge.predict(case))
    if held.matched.classifier is not None and not case.blank:
        section.say(explanation.explanations(judge, judge.explain(case), "axp", {}, False, None))


def _write(held: Held, asked: Sequence[Asked], section: Section, subject: Subject) -> None:
    section.meaning = "A model that was trained elsewhere is held to the past decisions."
    section.say(trained.agreement(held)).blocks.append(Items(Words(held).notes()))
    for question in trained.questions(held):
        result = verify(held, question)
        blocks = trained.finding(held, question, result).blocks
        section.blocks += [Heading(_TITLES[question.name]), *blocks]
        if not result.holds:
            section.findings.append(Finding("Trained model", str(blocks[0]), True))
    if not section.findings:
        text = "No fault in any of the properties that were tested."
        section.findings.append(Finding("Trained model", text))
    for case in asked:
        _case(section, held, case)


def section(subject: Subject, held: Held, asked: Sequence[Asked]) -> Section:
    """Return the section on a `held` model, and on what it makes of the cases that were `asked`
    about."""
    return subject.section("The trained model", partial(_write, held, asked))
