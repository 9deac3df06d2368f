"""The one classifier that every reasoner compiles to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bcl.circuits.expansion import Checker
from bcl.circuits.function import Function
from bcl.classifiers.monotone import falling_pair
from bcl.errors import InputError
from bcl.explaining import boxes, implicants
from bcl.explaining.decision import Decision
from bcl.explaining.sensitivity import Completions, Unknown, completions, differing_pair
from bcl.space.states import State
from bcl.space.vocabulary import Situation, SituationLike, Vocabulary
from bcl.syntax.formula import Formula, disjunction
from bcl.syntax.terms import Bound, Term, TermLike
from bcl.syntax.text import as_formula
from bcl.verdict import Verdict
from solvers.runtime.limits import (
    Enumeration,
    Stopped,
    time_limit,
)
from solvers.runtime.locks import exclusive


@dataclass(frozen=True)
class Holds(Verdict):
    """Whether a formula holds: its `result` is None if a limit `stopped` the check. `witness` is
    a state where it fails. `because` are the states that its diamonds, or its failed boxes,
    point to."""

    witness: Situation | None = None
    because: Sequence[Situation] = ()


class Classifier(Function):
    """A BCL model over `vocabulary`, with every query about it.

    `outcomes` builds, on a symbolic state, a literal for each outcome; they must exclude each
    other. `domain` likewise says which situations exist. `structure` may spare the solver, and
    `examples` are rows of ranks from which a search for rules may start.
    """

    def holds(
        self, formula: Formula | str, at: SituationLike | None = None, timeout: float | None = None
    ) -> Holds:
        """Model checking: is the formula true at this state, or at every state?"""
        formula = as_formula(formula, self.vocabulary)
        model = self.expressing(formula)
        here = None if at is None else model.situation(at)
        try:
            with time_limit(timeout):
                checker = Checker(model)
                failure = checker.find(formula, False, here.ranks if here else None)
                if failure is None and here is not None:
                    checker.find(formula, True, here.ranks)
                elif failure is None:
                    return Holds(True)
                state = here.changed if here else model.vocabulary.at
                because = list(filter(model.admits, map(state, checker.shown_by())))
        except Stopped as stop:
            return Holds(None, str(stop))
        return Holds(failure is None, "", None if failure is None else state(failure), because)

    def explain(self, case: SituationLike) -> Decision:
        """The decision on one case, with every query about it."""
        return Decision(self, self.situation(case))

    @exclusive
    def completions(self, case: SituationLike, unknown: Unknown) -> Completions:
        """For a `case` with `unknown` features: the outcomes still possible, and what still
        matters.
        A mapping may give a feature a range, as (lowest, highest) with None for an open end."""
        return completions(self, case, unknown)

    @exclusive
    def is_implicant(self, term: TermLike, outcome: object) -> bool:
        """Does the term hold somewhere, and only where the outcome is this one?"""
        classifier, resolved = self.with_term(term)
        return boxes.is_implicant(classifier, resolved, self.vocabulary.outcome(outcome))

    @exclusive
    def is_prime_implicant(self, term: TermLike, outcome: object) -> bool:
        """Is it an implicant from which no literal can be dropped, and no range widened?"""
        classifier, resolved = self.with_term(term)
        return boxes.is_prime(classifier, resolved, self.vocabulary.outcome(outcome))

    def implicants(
        self, outcome: object, limit: int | None = None, timeout: float | None = None
    ) -> Enumeration[Term]:
        """The prime implicants for an outcome."""
        return Enumeration(
            implicants.primes(self, self.vocabulary.outcome(outcome)), limit, timeout, self.lock
        )

    @exclusive
    def cover(self, outcome: object) -> list[Term]:
        """Prime implicants that cover the outcome, none of which can be left out."""
        return implicants.cover(self, self.vocabulary.outcome(outcome))

    def to_sympy(self, outcome: object) -> Any:
        """An irredundant cover of the outcome, as a SymPy expression."""
        from bcl.syntax.sympy_forms import to_sympy

        return to_sympy(disjunction(term.formula() for term in self.cover(outcome)))

    def bias(
        self, protected: Iterable[str], decided: bool = False
    ) -> tuple[Situation, Situation] | None:
        """Two situations that differ only in `protected` features and get different outcomes. If
        both must be `decided`, becoming undecided does not count."""
        return differing_pair(self, self.vocabulary.indices(protected), decided=decided)

    @exclusive
    def reach(
        self, bounds: Collection[Bound], outcomes: Collection[int], near: Situation | None = None
    ) -> Situation | None:
        """A situation within the `bounds` that has one of these `outcomes`, given by number. Some
        classifiers find one `near` another."""
        return self.within(bounds, self.circuit.any(self.t[x] for x in outcomes))

    def plainly_keeps(self, ways: Mapping[int, int]) -> bool:
        """Does its form show, with no search, that nothing goes `against` these `ways`?"""
        return False

    @exclusive
    def against(
        self, ways: Mapping[int, int], near: Situation | None = None
    ) -> tuple[Situation, Situation] | None:
        """Two situations that go against the `ways` of some features, given by index, and agree
        on the others. Some classifiers find them `near` another.

        Either each way is 0, for a feature that should change nothing. Or it is 1 or -1, for one
        whose higher or lower ranks favour higher outcomes; then the weaker situation comes first.
        """
        if not any(ways.values()):
            return differing_pair(self, list(ways))
        return falling_pair(self, [ways.get(index, 0) for index in range(len(self.vocabulary))])

    @classmethod
    def from_states(
        cls, vocabulary: Vocabulary | Iterable[str], states: Mapping[Any, object] | Iterable[Any]
    ) -> "Classifier":
        """An explicit model, from (situation, outcome) pairs. No other state exists."""

        known = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)
        table: dict[tuple[int, ...], int] = {}
        for given, label in states.items() if isinstance(states, Mapping) else states:
            situation, x = known.situation(given), known.outcome(label)
            if table.setdefault(situation.ranks, x) != x:
                raise InputError(f"the state {situation} has two outcomes. Keep one.")
        if not table:
            raise InputError("a model needs at least one state.")

        def listed(state: State, x: int | None = None) -> int:
            rows = (ranks for ranks, label in table.items() if x in (None, label))
            return state.circuit.any(state.circuit.all(state.literals(ranks)) for ranks in rows)

        return cls(known, lambda s: [listed(s, x) for x in range(len(known.outcomes))], listed)
