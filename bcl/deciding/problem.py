"""Satisfiability, validity and entailment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from bcl.circuits.encoding import vocabulary_of
from bcl.circuits.expansion import Checker
from bcl.classifiers.classifier import Classifier
from bcl.deciding import second_opinion, smtlib
from bcl.deciding.models import ABSENT, Candidate, Model, label_text
from bcl.deciding.refinement import Search
from bcl.errors import InputError, checking_types
from bcl.explaining.implicants import cover
from bcl.space.vocabulary import OPEN, Ranks, Vocabulary
from bcl.syntax.formula import COMPL, FALSE, TRUE, TWO_MON, Formula, conjunction, disjunction
from bcl.syntax.observations import Observations, gather
from bcl.syntax.text import as_formula
from bcl.verdict import Verdict
from solvers.dominance import pairwise
from solvers.runtime.limits import Stopped, time_limit

Engine = Literal["sat", "smt"]
Models = Literal["CM", "CMprec"]
Goal = tuple[Formula, bool]


@dataclass(frozen=True)
class Answer(Verdict):
    """An answer in the logic. Its `result` is None if a limit `stopped` the search. `model`
    satisfies the formula, or is a countermodel to the validity or entailment."""

    model: Model | None = None


@dataclass(frozen=True)
class Problem:
    """The `goals`, each a formula with a truth value, that one state of one model must meet. If
    Compl and 2Mon are among them, the goals that are observations are kept apart as `observed`."""

    vocabulary: Vocabulary
    goals: list[Goal]
    observed: Observations | None = None

    @classmethod
    def of(
        cls,
        true: Formula,
        false: Formula | None = None,
        vocabulary: Vocabulary | Iterable[str] | None = None,
    ) -> "Problem":
        """Return the problem of making one formula `true` and another `false`."""
        goals = [(part, True) for part in dict.fromkeys(true.conjuncts())]
        refuted = [] if false is None else [(false, False)]
        vocabulary = vocabulary_of(conjunction(f for f, _ in goals + refuted), vocabulary)
        if (COMPL, True) not in goals or (TWO_MON, True) not in goals:
            return cls(vocabulary, goals + refuted)
        observed, others = gather([formula for formula, _ in goals], vocabulary)
        return cls(vocabulary, [(formula, True) for formula in others] + refuted, observed)

    @property
    def complete(self) -> bool:
        """Whether Compl is one of the goals."""
        return (COMPL, True) in self.goals

    def shown_by(
        self, model: Classifier, at: Ranks, skip: Sequence[Goal] = ()
    ) -> list[Ranks] | None:
        """Check the goals in a `model`. Return the witnesses that they rest on, or None if one
        fails."""
        shown, checker = [], Checker(model)
        for goal in self.goals:
            if goal not in skip:
                checker = Checker(model, checker)
                if checker.find(*goal, at) is None:
                    return None
                shown += checker.shown_by()
        return shown

    def _checked(self, candidate: Candidate, at: Ranks) -> Model:
        """Check that a `candidate` meets the goals `at` a state, and return it as a model without
        the rows that a short table can spare."""

        def check(model: Candidate) -> list[Ranks] | None:
            # The order index has checked 2Mon on the observations and the table.
            known = (
                [(COMPL, True), (TWO_MON, True)] if self.observed and model.surely_monotone else []
            )
            return self.shown_by(model.classifier, at, known)

        shown = check(candidate)
        if shown is None:
            raise AssertionError("the model found does not satisfy the formula")
        for ranks in list(candidate.table) if len(candidate.table) <= 12 else ():
            if ranks != at and ranks not in shown:  # short enough to read, so worth making shorter
                smaller = candidate.without(ranks)
                if (fewer := check(smaller)) is not None:
                    candidate, shown = smaller, fewer
        return candidate.model(at, shown[:12])

    def _search(self, engine: Engine) -> tuple[Classifier | Candidate, Ranks] | None:
        """Return an unchecked model and its state, found by an `engine`, or None if there is
        none."""
        if engine not in ("sat", "smt"):
            raise InputError(f"{engine!r} is not an engine. Choose 'sat' or 'smt'.")
        if engine == "sat":
            return Search(self.vocabulary, self.complete, self.observed).run(self.goals)

        if self.observed and set(self.goals) == {(COMPL, True), (TWO_MON, True)}:
            if second_opinion.observations_clash(self.observed):
                return None
            canonical = Candidate(self.vocabulary, {}, (OPEN,), True, self.observed)
            return canonical, (0,) * len(self.vocabulary)
        return smtlib.solve(self.vocabulary, self.goals, self.observed)

    def has_model(self, engine: Engine = "sat") -> bool:
        """Return whether there is a model, without checking it or writing it out."""
        return self._search(engine) is not None

    def solve(self, engine: Engine = "sat") -> Model | None:
        """Return a checked model, or None if there is none. Raise `Stopped` at a limit."""
        found = self._search(engine)
        if found is None:
            return None
        model, at = found
        if isinstance(model, Candidate):
            return self._checked(model, at)
        if self.shown_by(model, at) is None:
            raise Stopped("Z3's model fails the model check")
        return _described(model, at)


def _described(classifier: Classifier, at: Ranks) -> Model:
    """Return Z3's model, as its states if they are few, and otherwise as rules."""

    vocabulary, here = classifier.vocabulary, classifier.vocabulary.at(at)
    states = [here, *(s for s in islice(classifier.situations(), 17) if s != here)]
    if len(states) <= 16:
        table = {state: classifier.outcome(state) for state in states}
        return Model(classifier, here, table, "There is no other state.")
    rules = []
    everywhere = Classifier(vocabulary, classifier.outcomes_at)
    outside = Classifier(
        Vocabulary(vocabulary), lambda s: (classifier.exists_at(s), -classifier.exists_at(s))
    )
    covers = (cover(everywhere, x) for x in range(len(vocabulary.outcomes)))
    for label, terms in ((ABSENT, cover(outside, 1)), *enumerate(covers)):
        if terms:
            where = disjunction(term.formula() for term in terms).unicode()
            rules.append(f"{label_text(vocabulary, label)} where {where}")
    rule = f"Every other situation is {', else '.join([*rules, label_text(vocabulary, OPEN)])}."
    return Model(classifier, here, {here: classifier.outcome(here)}, rule)


class Contradictory(InputError):
    """Raised when the premises of a question have no model."""


def require_model(found: bool) -> None:
    """Refuse premises unless a model of them was `found`."""
    if not found:
        raise Contradictory(
            "the premises are true at no state of any model, so everything would follow from them."
            " Correct or remove one."
        )


def _decide(
    true: Formula,
    false: Formula | None,
    vocabulary: Vocabulary | Iterable[str] | None,
    models: Models,
    engine: Engine,
    timeout: float | None,
) -> Answer:
    """Decide whether the formula `true` is satisfiable or, if `false` is given, whether it entails
    that."""
    if models not in ("CM", "CMprec"):
        raise InputError(f"{models!r} is not a class of models. Choose 'CM' or 'CMprec'.")
    try:
        with time_limit(timeout), pairwise.instead_of_index(engine == "smt"):
            given = COMPL & TWO_MON & true if models == "CMprec" else true
            problem = Problem.of(given, false, vocabulary)
            model = problem.solve(engine)
            # To ask whether `false` follows is to ask whether the premises contradict each other.
            if model is None and false not in (None, FALSE) and true is not TRUE:
                require_model(Problem.of(given, None, problem.vocabulary).has_model(engine))
    except Stopped as stop:
        return Answer(None, str(stop))
    return Answer((model is not None) == (false is None), model=model)


@checking_types
def satisfiable(
    formula: Formula | str,
    vocabulary: Vocabulary | Iterable[str] | None = None,
    *,
    models: Models = "CM",
    engine: Engine = "sat",
    timeout: float | None = None,
) -> Answer:
    """Decide whether the `formula` is true at some state of some model.

    The `vocabulary` defaults to the atoms used. `models` is "CM" or "CMprec". The `engine` is "sat"
    or "smt", and after `timeout` seconds the answer is unknown.
    """
    return _decide(as_formula(formula, vocabulary), None, vocabulary, models, engine, timeout)


@checking_types
def entails(
    premises: Iterable[Formula | str],
    conclusion: Formula | str,
    vocabulary: Vocabulary | Iterable[str] | None = None,
    *,
    models: Models = "CM",
    engine: Engine = "sat",
    timeout: float | None = None,
) -> Answer:
    """Decide whether the `conclusion` is true at every state, of every model, at which the
    `premises` are. Premises that are true at no such state are refused, unless the conclusion is
    `false`.

    The `vocabulary` defaults to the atoms used. `models` is "CM" or "CMprec". The `engine` is "sat"
    or "smt", and after `timeout` seconds the answer is unknown.
    """
    listed = [premises] if isinstance(premises, str | Formula) else premises
    true = conjunction(as_formula(premise, vocabulary) for premise in listed)
    return _decide(true, as_formula(conclusion, vocabulary), vocabulary, models, engine, timeout)


@checking_types
def valid(
    formula: Formula | str,
    vocabulary: Vocabulary | Iterable[str] | None = None,
    *,
    models: Models = "CM",
    engine: Engine = "sat",
    timeout: float | None = None,
) -> Answer:
    """Decide whether the `formula` is true at every state of every model.

    The `vocabulary` defaults to the atoms used. `models` is "CM" or "CMprec". The `engine` is "sat"
    or "smt", and after `timeout` seconds the answer is unknown.
    """
    return entails((), formula, vocabulary, models=models, engine=engine, timeout=timeout)
