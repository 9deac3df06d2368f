"""The sections of the report on the cases that the user asked about, and on a trained model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from bcl.explaining.decision import Kind
from bcl.space.vocabulary import Situation, SituationLike
from cbr.casebase import Casebase
from cbr.inquiries import accounts, courts, explanations, predictions, trained
from cbr.predictors.held import Held
from cbr.present.answers.standing import law_notes
from cbr.present.html.section import Section
from cbr.present.html.steps import steps
from cbr.present.html.subject import Subject
from cbr.present.html.trained import answer_columns, change_columns, section_on
from cbr.present.text.blocks import Heading, Items, Table
from cbr.present.text.reply import Reply
from cbr.present.text.words import facts
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import seen_by
from cbr.reasoners.hierarchy.reasoner import Hierarchical
from cbr.reasoners.precedent.goals import End
from cbr.reasoners.within import Within

_DRAWN = 16  # nodes: about a screen


@dataclass(frozen=True)
class Asked:
    """A case that the user asked about: its `name`, its `situation`, and the reasoner that is its
    `judge`. If it is one of the casebase's `own` cases, the other cases judge it. A new case may
    be `whole`, with the columns that only a trained model reads."""

    name: str
    judge: Reasoner
    situation: Situation
    own: bool = False
    whole: Situation | None = None

    @classmethod
    def of_whole(cls, name: str, reasoner: Reasoner, whole: Situation) -> Self:
        """Return the question about a new case, of whose `whole` facts a `reasoner` sees only its
        own features."""
        vocabulary, facts = reasoner.vocabulary, dict.fromkeys(whole.facts, True) | whole.values
        blank = vocabulary.indices(own for own in whole.unknown if own in vocabulary)
        merits = vocabulary.situation({k: v for k, v in facts.items() if k in vocabulary}, blank)
        return cls(name, reasoner, replace(merits, blank=tuple(blank)), whole=whole)

    @classmethod
    def of_facts(
        cls, name: str, reasoner: Reasoner, held: Held | None, case: SituationLike
    ) -> Self:
        """Return the question about a new `case`. It may give the further columns that a `held`
        model reads."""
        if (
            held is None
            or not isinstance(case, Mapping)
            or all(k in reasoner.vocabulary for k in case)
        ):
            return cls(name, reasoner, reasoner.situation(case))
        view, taken = held.taking(case)
        return cls.of_whole(name, reasoner, view.in_base(taken))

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


def _with_steps(judge: Reasoner, case: Situation, said: Reply) -> Reply:
    """Return what was `said` of a `case`, with every step of a hierarchy in place of the short
    chain that a terminal gets."""
    own = judge.part(case) if isinstance(judge, Within) and judge.findings else judge
    if not isinstance(own, Hierarchical) or (own.why_searched and own.conflicts.fitting is None):
        return said
    blocks = said.blocks.copy()
    chain = next((at for at, block in enumerate(blocks) if isinstance(block, Table)), None)
    place = slice(1, 1) if chain is None else slice(chain - 1, chain + 1)  # with its title
    blocks[place] = steps(own, case)
    return Reply(said.data, blocks, said.status)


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
    section.say(said if predicted is None or unknown else _with_steps(judge, case, said))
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
    """Write what the trained model makes of a case that was `asked` about. A new case may lack a
    column that the model reads."""
    judge = held.without(asked.name) if asked.own else held
    case = held.casebase[asked.name].situation if asked.own else asked.whole or asked.situation
    section.blocks.append(Heading(f"{asked.title}, as the trained model sees it"))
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


def trained_model(held: Held, asked: Sequence[Asked], subject: Subject, section: Section) -> None:
    """Verify a `held` model, and write what it makes of the cases that were `asked` about. Its
    answers join the `subject`'s table of cases."""
    audit = trained.measure(held)  # first, so that a long proof cannot cost the table its columns
    same_cases = held.casebase.ids() == subject.casebase.ids()
    if audit is not None and same_cases:
        subject.columns.extend(answer_columns(audit))
    found = trained.examine(held, trained.questions(held), audit=audit)
    if same_cases:
        subject.columns.extend(change_columns(found))
    section_on(section, found, [column for column in subject.columns if column.role == "trained"])
    for case in asked:
        _case(section, held, case)
