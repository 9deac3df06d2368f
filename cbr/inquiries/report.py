"""The HTML report: which analyses each section runs, and within which limits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from bcl.errors import InputError, checking_types
from bcl.explaining.implicants import explaining
from bcl.space.vocabulary import SituationLike
from cbr.audits.grouping import group_columns, grouped, protected_columns
from cbr.audits.held_out import as_scorecard, held_out
from cbr.audits.history import places_in_time, statuses_at
from cbr.audits.repair import repair
from cbr.definitions.properties import PROPERTIES
from cbr.inquiries import accounts, audit, groups, verification
from cbr.inquiries.attempts import attempt
from cbr.inquiries.counterexamples import counterexample_graph
from cbr.inquiries.report_cases import Asked, asked_case, trained_model
from cbr.inquiries.review import reviewed
from cbr.predictors.held import Held, hold
from cbr.present.answers.verdict import Tested
from cbr.present.html import (
    building,
    conflicts,
    courts,
    periods,
    reasoning,
    review,
    script_data,
    verdict,
)
from cbr.present.html import groups as group_charts
from cbr.present.html.columns import Column
from cbr.present.html.record import record
from cbr.present.html.section import Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Heading
from cbr.present.text.reply import Listed
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import fit
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.reasoners.scorecard.reasoner import Scorecard
from cbr.verification.asking import verify
from solvers.runtime.limits import Stopped, progress, share_of_limits, time_limit, work_limit

# Sizes decide what is attempted. A solver's work has no bound in them, so a section also ends after
# so many steps of work, and more for each case. No section on the benchmarks' shapes takes 35,000.
LAST_RESORT, _PER_CASE = 500_000, 10
_CUT = 200_000  # the `repair_work` that takes some seconds
# Limits on the model's size times its features. At each, the work takes some seconds.
_EXHAUSTED, _EXPLAINED, _VERIFIED = 2000, 5 * 10**7, 5 * 10**7
_GRADES = 500  # Proving that an added case changes nothing takes time with their square.
_REVIEWED = 2 * 10**6  # cases × features, which take a second or two


class Report:
    """The audit of a `reasoner`, section by section. `budget` is the number of seconds for each
    section, if the user gave one, and `order_by` names any column of time."""

    def __init__(self, reasoner: Reasoner, budget: float | None, order_by: str | None) -> None:
        # The past decisions may be audited in another model than the one that predicts.
        self.model, reasoner = reasoner, reasoner.audited
        self.reasoner, self.casebase, self.words = reasoner, reasoner.casebase, wording(reasoner)
        self.times = None if order_by is None else places_in_time(self.casebase, order_by)
        self.result, protected = reasoner.check(), protected_columns(self.casebase)
        self.subject = Subject(reasoner, self.words, self.result, budget, order_by, protected)
        self.predicting = replace(self.subject, reasoner=self.model, wording=wording(self.model))
        # What one section finds and a later one uses.
        self.test = Tested(None, "a limit stopped the test")
        self.repaired: int | None = None
        self.reviewed = False

    def page(self, asked: Sequence[Asked] = (), held: Held | None = None) -> str:
        """Return the HTML page. The cases that were `asked` about come first, and then any trained
        model that is `held` to the casebase."""
        if held is not None:
            self.subject = replace(self.subject, trained=held.title)
            self.predicting = replace(self.predicting, trained=held.title)
        subject = self.subject
        rule = script_data.conflict_rule(self.reasoner.conflicts) if subject.counted else None
        overview = self._section("Overview", self._overview)
        sections = [self._section(c.title, partial(asked_case, self.casebase, c)) for c in asked]
        if held is not None:
            write = partial(trained_model, held, asked, subject)
            sections.append(self._section("The trained model", write))
        sections += [*self._sections(), record(self.predicting, held)]
        own = attempt(lambda: accounts.notes(self.words)) or []
        cautions = [*audit.cautions(self.reasoner)[1], *own]
        model, card = self.predicting.wording, self._card()
        no_trial = model.why_no_trial()
        if model.suggests and card is None:
            no_trial = no_trial or "A limit stopped the test of the scorecard."
        return building.page(subject, overview, sections, cautions, rule, no_trial, card)

    def _card(self) -> dict[str, object] | None:
        """Describe the card that the page tries new facts on: the model, or else the one that made
        the review, if that is a single card."""
        words = self.predicting.wording
        if words.why_no_trial() or not (words.suggests or self.reviewed):
            return None
        card = as_scorecard(self.model)
        if not isinstance(card, Scorecard) or (trust := attempt(lambda: held_out(card))) is None:
            return None
        return script_data.card(card, self.reasoner.vocabulary, trust, words.suggests)

    def _sections(self) -> Iterator[Section]:
        writers: dict[str, Callable[[Section], None]] = {
            "Courts": partial(courts.courts, self.casebase.in_force),
            "Groups": self._groups,
            "Review": self._review,
            "Scorecard": self._scorecard,
            "Conflicts": self._conflicts,
            "Repair": self._repair,
            "Time": self._time,
            "Distances": self._distances,
            "Blanks": self._blanks,
        }
        technical: dict[str, Callable[[Section], None]] = {
            "Properties": self._properties,
            "Rules": self._rules,
            self.predicting.wording.structure_title: self._structure,
            "Directions": partial(reasoning.directions, subject=self.subject),
        }
        if self.predicting.wording.suggests:  # its structure is the scorecard
            writers["Scorecard"] = technical.pop("Scorecard")
        for done, (title, write) in enumerate(every := [*writers.items(), *technical.items()]):
            attempt(partial(progress, "writing the report", done / len(every)))
            yield replace(self._section(title, write), technical=done >= len(writers))

    def _section(self, title: str, write: Callable[[Section], None]) -> Section:
        """Return a section with this `title`, filled in by `write` within the budget. A limit or a
        refusal is recorded in the section rather than raised."""
        section, budget = Section(title), self.subject.budget
        steps = LAST_RESORT + _PER_CASE * len(self.casebase)
        try:
            with work_limit(steps) if budget is None else time_limit(budget):
                write(section)
        except Stopped:
            section.cut = True
        except InputError as refusal:
            section.blocks.append(f"Not worked out: {refusal}")
        return section

    def _affords(self, most: int, size: int | None = None) -> bool:
        """Return whether work of this `size`, by default the model's, should be attempted. With a
        budget it always is, and otherwise only up to the size `most`."""
        size = self.model.size[0] * len(self.reasoner.vocabulary) if size is None else size
        return self.subject.budget is not None or size <= most

    def _overview(self, section: Section) -> None:
        if self.subject.counted:
            try:
                self.test = audit.against_chance(self.reasoner)
            finally:  # the first screen has a chart, even if a limit stops the test
                verdict.overview(section, self.subject, self.test)

    def _review(self, section: Section) -> None:
        if not len(self.casebase) or not (
            self.casebase.origin.table or self.predicting.wording.suggests
        ):
            return
        if self._affords(_REVIEWED, len(self.casebase) * len(self.casebase.vocabulary)):
            review.review(section, *reviewed(self.model, review.LISTED))
            self.reviewed = True
        else:
            section.blocks.append(
                "None was made. " + reasoning.too_large(self.subject, "cbr.review", "review")
            )

    def _scorecard(self, section: Section) -> None:
        """Write the card that made the review, if it is a single one."""
        if self.reviewed and isinstance(card := as_scorecard(self.model), Scorecard):
            section.meaning = (
                "This card was fitted to the past decisions, and shows what they tend to follow. It"
                " finds the surprising ones. It binds nobody, and the conflicts do not rest on it."
            )
            review.weights(section, card)
            section.say(accounts.structure(wording(card), reasoning.LISTED))

    def _conflicts(self, section: Section) -> None:
        if self.subject.counted:
            section.say(accounts.check(self.words, self.result))
            conflicts.breaches(section, self.subject)
        if self.result.conflict_pairs:
            pairs = audit.telling_pairs(self.result, conflicts.PAIRS)
            conflicts.conflicts(section, self.subject, pairs)

    def _repair(self, section: Section) -> None:
        if self.result.result is not False:
            return
        affordable = self._affords(_CUT, self.reasoner.conflicts.repair_work)
        fix = repair(self.reasoner) if affordable else None
        conflicts.repair(section, self.subject, fix)
        if fix is not None:
            self.repaired = len(fix.rows)
            section.say(audit.repaired(self.reasoner, fix, conflicts.LISTED))

    def _groups(self, section: Section) -> None:
        columns = []
        for name in group_columns(self.casebase):
            values, places = grouped(self.casebase, name)
            columns.append(Column(name, "group", values, places + 1))
        self.subject.columns.extend(c for c in columns if c.name not in self.casebase.vocabulary)
        if measured := groups.measure_gaps(self.reasoner, self.subject.order_by):
            group_charts.groups(section, self.subject, columns, measured)

    def _time(self, section: Section) -> None:
        subject, name = self.subject, self.subject.order_by
        if name is not None and self.times is not None and subject.counted:
            period = periods.periods(subject, name, self.times)
            periods.trend(section, *groups.trends(self.reasoner, name))
            periods.history(section, subject, name, period, statuses_at(self.reasoner, self.times))

    def _distances(self, section: Section) -> None:
        if self.subject.counted:
            section.meaning = "A conflict matters more, the further apart its two outcomes are."
            section.say(audit.distances(self.reasoner, self.result, self.test, self.repaired))

    def _blanks(self, section: Section) -> None:
        if self.result.possible is not None:
            conflicts.blanks(section, self.subject)
            section.say(audit.blanks(self.reasoner, conflicts.LISTED))

    def _properties(self, section: Section) -> None:
        section.meaning = (
            f"A property is a promise about {self.subject.called}'s predictions. One that holds is"
            " proved for every case in its stated scope, and one that fails comes with a"
            " counterexample."
        )
        if not self._affords(_VERIFIED):
            section.findings.append(Finding("Not verified", "Any property of the predictions."))
            section.blocks.append(
                "None was verified. " + reasoning.too_large(self.subject, "cbr.verify", "verify")
            )
            return
        names = self.predicting.wording.reported_properties
        for done, name in enumerate(names):
            question = reasoning.question(self.subject, name)[0]
            section.blocks.append(Heading(question))
            try:
                self._property(section, name, 1 / (len(names) - done))
            except InputError as refusal:
                section.blocks.append(f"Not verified: {refusal}")
                section.findings.append(Finding("Not verified", question))

    def _property(self, section: Section, name: str, share: float) -> None:
        """Verify the property with this `name`, within a `share` of the section's limits."""
        own, result = name == "own-cases", None
        if isinstance(self.model, Precedent) and self.casebase.within is not None and not own:
            raise InputError("an added case needs one set of directions for all.")
        grades = len(self.casebase.vocabulary.outcomes)
        if isinstance(self.model, Precedent) and not own and not self._affords(_GRADES, grades):
            how = reasoning.too_large(self.subject, "cbr.verify", "verify")
            raise InputError(f"there are {grades:,} different outcomes. {how}")
        if self.casebase.blanks is None or not own:
            with share_of_limits(share):
                result = verify(self.model, name)
            section.blocks += verification.of_reasoner(self.model, PROPERTIES[name], result).blocks
        elif self.result.result is not False or not self.words.conflicts_refute_own_cases:
            raise InputError("a case with blanks has no single prediction.")
        reasoning.verified(section, self.predicting, name, result)
        found = None if result is None else result.counterexample
        if found and found.added and self.words.draws_added_cases:
            section.draw(counterexample_graph(found))

    def _rules(self, section: Section) -> None:
        section.meaning = "Each rule guarantees its outcome, and has no needless condition."
        if not self._affords(_EXPLAINED):
            how = reasoning.too_large(self.subject, "reasoner.classifier.implicants", "implicants")
            section.blocks.append(f"No rules were sought. {how}")
            return
        for x in reasoning.open_rules(section, self.predicting):
            self._rules_for(section, x)

    def _rules_for(self, section: Section, x: int) -> None:
        """Write all the rules for the outcome numbered `x` if they are few, and otherwise some that
        explain real cases."""
        classifier, label = self.model.classifier, self.casebase.vocabulary.outcomes[x]
        outcome, most = self.words.outcome(label), reasoning.RULES
        some = list(islice(explaining(classifier, self.casebase.ranks, x), most + 1))
        if len(some) <= most and self._affords(_EXHAUSTED):
            with share_of_limits(0.5):
                every = Listed.of(classifier.implicants(label, most))
            section.cut |= every.stopped
            if every.complete:
                section.blocks += reasoning.all_rules(self.subject, outcome, every.entries)
                return
        section.blocks += reasoning.some_rules(self.subject, outcome, some)

    def _structure(self, section: Section) -> None:
        words = self.predicting.wording
        if isinstance(self.model, Scorecard):
            review.weights(section, self.model)
        reasoning.structure(section, self.predicting, accounts.structure(words, reasoning.LISTED))
        if words.audit_caveat:
            tested = " ".join(map(str, accounts.record(words).blocks))
            section.findings.append(Finding(section.title, f"{tested} {words.audit_caveat}"))


@checking_types
def html_report(
    reasoner: Reasoner,
    cases: Mapping[str, SituationLike] | None = None,
    ids: Sequence[str] = (),
    budget: float | None = None,
    order_by: str | None = None,
    predictor: object = None,
) -> str:
    """Return the audit of a `reasoner` as one HTML page.

    It explains the named new `cases`, and the cases with these `ids`. It shows conflicts over time
    if there is a column to `order_by`. With a `budget` of seconds for each section, it attempts
    work that it would otherwise skip as too large. A `predictor`, as for `hold`, gets a section of
    its own.
    """
    held = None if predictor is None else hold(predictor, reasoner.given)
    if isinstance(reasoner, Held):
        held, reasoner = reasoner, fit(reasoner.given, reasoner.precedents.model)
    asked = [Asked.of_facts(name, reasoner, held, case) for name, case in (cases or {}).items()]
    asked += [Asked.of_id(reasoner, str(id)) for id in ([ids] if isinstance(ids, str) else ids)]
    return Report(reasoner, budget, order_by).page(asked, held)
