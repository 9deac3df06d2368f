"""What every reasoner answers, and how it does so from its definition alone.

A family of reasoners may override the hooks that begin with an underscore by something quicker,
which the conformance tests hold to its definition. What speeds up verification is in `Speedups`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from types import MappingProxyType
from typing import ClassVar, Self, TypeVar

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.classifiers.importers import tabulated
from bcl.errors import InputError, expect
from bcl.explaining.decision import Decision
from bcl.options import option
from bcl.space.merging import rerank
from bcl.space.states import State
from bcl.space.vocabulary import Situation, SituationLike, Vocabulary, as_values
from cbr.casebase import Casebase, Row
from cbr.definitions.algebra import Algebra, Truth
from cbr.definitions.built_in import definition
from cbr.definitions.cases import Cases, Definition
from cbr.reading.contents import UNDECIDED, Case
from cbr.reasoners.answers import Consistency, Prediction, Predictions, no_opponents
from cbr.reasoners.asserting import facts_and_findings, rows_by_assertion
from cbr.reasoners.conflicts.base import Conflicts
from cbr.reasoners.conflicts.twins import Twins
from cbr.reasoners.directions import Direction
from cbr.reasoners.encoding import as_cases, as_point
from cbr.reasoners.forcing import Forcing
from cbr.reasoners.registry import MODELS
from cbr.reasoners.speedups import AddedCase, Speedups
from solvers.dominance import pairwise
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped, time_limit

MAX_TABULATED = 1 << 16  # situations, for a reasoner that can only be run; a stated limit
_NOT_PICKLED = ("classifier", "conflicts", "definition", "speedups", "_compiled", "_domain")


@dataclass(frozen=True)
class Takes:
    """What a kind of reasoner accepts in a casebase: `grades` beyond two outcomes, `blanks`, and
    groups that are compared `within` themselves. If it compares only `merits`, it sets aside any
    column whose name marks it as protected. If it takes `unseen` values of a category in new cases,
    they are blanks."""

    grades: bool = True
    blanks: bool = False
    within: bool = False
    merits: bool = False
    unseen: bool = False


@dataclass(frozen=True)
class _Parameters:
    """The `arguments` and `keywords` that a reasoner was made with, apart from its casebase."""

    arguments: tuple[object, ...]
    keywords: Mapping[str, object]


class Reasoner:
    """A model fitted to a `casebase`. Make one with `cbr.fit`."""

    how_to_get = "Use cbr.fit(casebase)."
    takes: ClassVar[Takes] = Takes()
    model = "own"  # its name in the registry
    learned: Sequence[Direction] = ()
    findings: Sequence[str] = ()  # those of its hierarchy, which a new case may assert
    asserted: Mapping[str, bool] = MappingProxyType({})  # the findings that it takes as given
    learns = True  # Whether a case that is added can change its predictions.
    _encoded: ClassVar[bool] = False
    _parameters: _Parameters

    def __init_subclass__(cls, encoded: bool = False) -> None:
        """Record whether the subclass is `encoded`, that is, predicts as its definition does. This
        is never inherited, since a subclass may predict otherwise."""
        super().__init_subclass__()
        cls._encoded = encoded

    def __new__(cls, *arguments: object, **keywords: object) -> Self:
        """Record the parameters, so that any subclass can be fitted again to other cases."""
        reasoner = super().__new__(cls)
        own = {k: v for k, v in keywords.items() if arguments or not isinstance(v, Casebase)}
        own.pop("like", None)
        reasoner._parameters = _Parameters(arguments[1:], own)
        return reasoner

    def __init__(self, casebase: Casebase) -> None:
        expect(casebase, Casebase, Casebase.how_to_get)
        if (casebase.outcomes == UNDECIDED).any():
            place = casebase.origin.place(int(casebase.positions[casebase.outcomes.argmin()]))
            raise InputError(f"{place}: a past case needs an outcome. Give it one.")
        if casebase.courts and not casebase.in_force:
            raise InputError(
                "this casebase has courts, so some of its cases may not be good law. Use"
                " casebase.law(), or cbr.fit(casebase, model)."
            )
        if casebase.within is not None and not self.takes.within:
            raise InputError(
                f"this casebase is compared within {casebase.within!r}, which takes a reasoner for"
                " each group. Make them with cbr.fit(casebase, model)."
            )
        marked = casebase.marked if self.takes.merits else ()
        casebase = casebase.set_aside((*casebase.protected, *casebase.by, *marked))
        if casebase.blanks is not None and not self.takes.blanks:
            casebase.require_no_blanks(self.title)
        if casebase.vocabulary.graded and not self.takes.grades:
            raise InputError(
                f"{self.title} takes two outcomes, and there are"
                f" {len(casebase.vocabulary.outcomes):,}. Split them with {option('positive')}, or"
                f" use {option('model', 'result')}."
            )
        self.casebase = self.given = casebase  # `casebase` may gain learned directions

    def __getstate__(self) -> dict[str, object]:
        """Return the state to pickle, without the circuits, which are compiled again on demand."""
        return {key: value for key, value in vars(self).items() if key not in _NOT_PICKLED}

    def __repr__(self) -> str:
        return f"<{self.title} on {len(self.casebase):,} cases>"

    @property
    def title(self) -> str:
        """The model's name as it reads in a sentence, such as "the reason model"."""
        built_in = self.is_encoded and self.model in MODELS
        return MODELS[self.model].title if built_in else type(self).__name__

    @property
    def vocabulary(self) -> Vocabulary:
        """The features and outcomes of its casebase."""
        return self.casebase.vocabulary

    @property
    def size(self) -> tuple[int, str]:
        """The size of the fitted model, as a count and its unit, such as (12, "landmarks")."""
        return len(self.casebase), "cases"

    # Its definition.

    @property
    def is_encoded(self) -> bool:
        """Whether it predicts exactly as its definition does, so that proofs about the definition
        apply to it. If not, it can only be tested by running it."""
        return self._encoded

    def settings(self) -> dict[str, object]:
        """Return, as plain data, everything that its definition needs besides the cases."""
        return {}

    @cached_property
    def definition(self) -> Definition:
        """The model's `Definition`, which states its conclusions over a Boolean algebra."""
        return definition(self.vocabulary, self.model, self.settings())

    def cases(self, algebra: Algebra, presence: Sequence[Truth] | None = None) -> Cases:
        """Return the cases that its definition sees, as values of an `algebra`. `presence` gives
        the condition under which each case is in the casebase; by default all are."""
        return as_cases(self.casebase, algebra, presence)

    def _speedups(self) -> Speedups["Reasoner"]:
        return Speedups(self)

    @cached_property
    def speedups(self) -> Speedups["Reasoner"]:
        """What verification may use to search it faster. None of it changes an answer."""
        return self._speedups()

    # The same kind of reasoner on other cases.

    def refit(self, casebase: Casebase) -> Self:
        """Return the same model fitted to another `casebase`. Any directions and thresholds that
        are not declared are learned again."""
        return type(self)(casebase, *self._parameters.arguments, **self._parameters.keywords)

    def on(self, casebase: Casebase) -> Self:
        """Return the same model on another `casebase`, keeping its directions and thresholds."""
        return self.refit(casebase)

    def without(self, *ids: str) -> Self:
        """Return the model refitted without the cases with these `ids`. Nothing is learned from
        those cases, so it can judge them fairly."""
        return self.refit(self.given.without(*ids).unlearned())

    def with_cases(self, added: Sequence[AddedCase]) -> Self:
        """Return the same model with each `added` pair of a situation and an outcome as a new
        case."""
        casebase = self.casebase
        for situation, label in added:
            casebase = casebase.with_case(situation, self.vocabulary.outcome(label))
        return self.on(casebase) if added else self

    # Its past cases.

    @property
    def audited(self) -> "Reasoner":
        """The reasoner by which its past decisions are audited. That is itself, unless it has no
        conflicts of its own, as a trained model has not. Then they are audited as precedents."""
        return self

    @cached_property
    def precedents(self) -> Forcing:
        """Its cases read as precedents, whichever model it is."""
        return Forcing(self.casebase)

    def _conflicts(self) -> Conflicts:
        return Twins(self.casebase)

    @cached_property
    def conflicts(self) -> Conflicts:
        """Which of its past cases conflict. Every audit is computed from this. By default, cases
        conflict when they have the same facts and different outcomes."""
        return self._conflicts() if self.audited is self else self.audited.conflicts

    @property
    def conflict_counts(self) -> Array:
        """For each row, the number of cases that it conflicts with."""
        return self.conflicts.counts

    def opponents(self, row: int) -> Array:
        """Return the rows that conflict with this `row`."""
        return self.conflicts.opponents(row)

    def _check(self, engine: str) -> Consistency:
        # A second opinion keeps nothing that the order index found.
        own = self._conflicts() if engine == "smt" else self.conflicts
        return Consistency(
            not own.size, casebase=self.casebase, counts=own.counts, opponents=own.opponents
        )

    def check(self, engine: str = "sat", timeout: float | None = None) -> Consistency:
        """Return whether the casebase is consistent (for AA-CBR: coherent), with its conflicts.

        The `engine` is "sat", or "smt" for a second opinion that does not use the order index.
        After `timeout` seconds the answer is unknown.
        """
        if engine not in ("sat", "smt"):
            raise InputError(f"{engine!r} is not an engine. Choose 'sat' or 'smt'.")
        try:
            with time_limit(timeout), pairwise.instead_of_index(engine == "smt"):
                return self.audited._check(engine)
        except Stopped as stop:
            casebase, none = self.audited.casebase, np.zeros(0, int)
            return Consistency(
                None, str(stop), casebase=casebase, counts=none, opponents=no_opponents
            )

    # The reasoner as a Boolean function.

    def _conclusions(self, state: State) -> list[int]:
        """Return, for each outcome, a literal that is true when the definition concludes that
        outcome at the symbolic `state`."""
        algebra = Algebra(state.circuit, self.vocabulary)
        found = self.definition.conclusions(self.cases(algebra), as_point(algebra, state))
        return [truth.literal for truth in found]

    def _compile(self) -> Classifier:
        def decided(state: State) -> list[int]:
            found = [Truth(state.circuit, literal) for literal in self._conclusions(state)]
            return [t.literal for t in Algebra(state.circuit, self.vocabulary).exactly_one(found)]

        casebase = self.casebase
        return Classifier(self.vocabulary, decided, casebase.constraint, None, casebase.ranks)

    @cached_property
    def _compiled(self) -> Classifier:
        return self._compile()

    @cached_property
    def classifier(self) -> Classifier:
        """The reasoner as a Boolean function. If it has no encoding, it is run on every situation
        and the answers are tabulated."""
        if self.is_encoded:
            return self._compiled
        if (why := self.speedups.why_not_listed(MAX_TABULATED)) is not None:
            raise InputError(
                f"{self.title} can only be run, and {why}. To explain or compare it, write it"
                " with cbr.definition."
            )
        every = list(map(self.vocabulary.at, product(*map(range, self.vocabulary.sizes))))
        possible = list(filter(self.admits, every))
        labels = dict(zip(possible, self.speedups.predictor()(possible)))
        column = [self.vocabulary.outcome(labels.get(situation)) for situation in every]
        return tabulated(self.vocabulary, column, self.casebase.constraint)

    # New cases.

    @cached_property
    def _domain(self) -> Classifier:
        return Classifier(self.vocabulary, lambda _: (), self.casebase.constraint)

    def admits(self, situation: Situation) -> bool:
        """Return whether the `situation` meets the casebase's constraints."""
        return self._domain.admits(situation)

    def situation(self, case: SituationLike) -> Situation:
        """Convert a `case` to a `Situation`. It may be a set of the factors present, a mapping of
        features to values, or a row of a data frame."""
        schema = self.casebase.origin.schema
        if isinstance(case, dict) and schema and schema.outcome_column in case:  # a whole row
            case = self.casebase.new_cases(Row({n: [v] for n, v in case.items()}))[0].situation
        elif not isinstance(case, Situation | set | frozenset | dict):
            if isinstance(case, Case):
                case = case.situation
            elif (values := as_values(case)) is not case:
                row = Row({name: [value] for name, value in values.items()})
                case = self.casebase.new_cases(row)[0].situation
        constrained = self.casebase.constraints
        return self._domain.situation(case) if constrained else self.vocabulary.situation(case)

    def asserting(self, findings: Mapping[str, object]) -> Self:
        """Return the same model for new cases that assert these `findings`: each is then true or
        false as given, whatever the facts. The past cases keep their own."""
        if findings:
            raise InputError(
                f"{self.title} has no findings to assert. Use {option('model', 'hierarchy')}."
            )
        return self

    def judging(self, case: SituationLike) -> tuple[Self, Situation]:
        """Return the model that takes as given any findings that a `case` asserts, and the case's
        situation."""
        if not self.findings:
            return self, self.situation(case)
        schema = self.casebase.origin.schema
        column = schema.outcome_column if schema else None
        facts, asserted = facts_and_findings(case, self.findings, column)
        return self.asserting(asserted), self.situation(facts)

    def _predict(self, situation: Situation) -> Prediction:
        return self._predict_all(self.vocabulary.matrix([situation.ranks]), ["new"])[0]

    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        """Predict each row of `ranks` by evaluating the definition's circuit on all rows at
        once."""
        function = Classifier(self.vocabulary, self._conclusions)
        reached = np.array(function.evaluate(function.t[:-1], ranks)).T
        return [
            Prediction.of(np.compress(row, self.vocabulary.outcomes).tolist(), id)
            for row, id in zip(reached, ids)
        ]

    def _predict_incomplete(self, cases: Casebase) -> list[Prediction]:
        """Predict `cases` that have blanks. By default they are refused."""
        cases.require_no_blanks(self.title)
        return []

    def predict(self, case: SituationLike) -> Prediction:
        """Return the prediction for a new `case`."""
        judge, situation = self.judging(case)
        return judge._predict(situation)

    def predict_all(self, cases: object) -> Predictions:
        """Return a prediction for each of the `cases`. They may come from `load_cases`, be a data
        frame, or be an iterable of what `predict` takes."""
        if not isinstance(cases, Casebase):
            cases = self.casebase.new_cases(cases, self.takes.unseen)
        cases = cases.set_aside(self.vocabulary.aside)
        if self.findings and (groups := rows_by_assertion(cases)):
            by_row: dict[int, Prediction] = {}
            for asserted, rows in groups.items():
                facts = replace(cases.take(rows), findings=None)
                by_row.update(zip(rows, self.asserting(dict(asserted)).predict_all(facts)))
            found = [by_row[row] for row in range(len(cases))]
        elif cases.blanks is not None:
            found = self._predict_incomplete(cases)
        elif self.is_encoded:
            ranks = rerank(cases.ranks, cases.vocabulary, self.vocabulary)
            found = self._predict_all(ranks, cases.ids())
        else:
            outcomes = self.speedups.predictor()([case.situation for case in cases])
            found = [Prediction.of([x] if x else [], id) for x, id in zip(outcomes, cases.ids())]
        return Predictions(found, cases, self.casebase)

    def explain(self, case: SituationLike) -> Decision:
        """Return the decision on a `case`, which gives its AXps, CXps and other explanations."""
        judge, situation = self.judging(case)
        return judge.classifier.explain(situation)


def _first_at_least(casebase: Casebase, grade: object) -> int:
    """Return the number of the lowest outcome that is at least this `grade` or amount."""
    try:
        amount = float(str(grade))
    except ValueError:
        return casebase.vocabulary.outcome(grade)
    if not casebase.has_amounts:
        return casebase.vocabulary.outcome(grade)
    if not amount <= casebase.scale[-1]:
        raise InputError(f"no outcome is at least {grade}. Name a lower amount.")
    return int(np.searchsorted(casebase.scale, amount))


def split_at(casebase: Casebase, grade: object) -> Casebase:
    """Return a `casebase` with two outcomes: below the `grade` with this label, and at least it.
    Where the outcomes are amounts, it may be any amount."""
    if (number := _first_at_least(casebase, grade)) < 1:
        raise InputError(f"every outcome is at least {grade}. Name a higher grade.")
    if casebase.tolerance:
        raise InputError(
            f"a split has two outcomes, and so no tolerance. Leave out {option('tolerance')}."
        )
    return casebase.split(number)


Family = TypeVar("Family", bound=Reasoner)


def require(reasoner: Reasoner, family: type[Family], purpose: str) -> Family:
    """Return the `reasoner` if it is of this `family`. Otherwise raise `InputError`, saying that a
    `purpose` needs another model."""
    if isinstance(reasoner, family):
        return reasoner
    title = MODELS[family.model].title
    if reasoner.casebase.within is not None and not family.takes.within:
        raise InputError(
            f"{purpose} needs {title} or the like, on one group of cases. Leave out"
            f" {option('within')}, or see {option('model')}."
        )
    raise InputError(
        f"{purpose} needs {title} or the like, but this is {reasoner.title}."
        f" Use {option('model', family.model)}."
    )
