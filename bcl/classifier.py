"""The one classifier that every reasoner compiles to."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import starmap
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np

from bcl import implicants
from bcl.encoding import check_names, proposition
from bcl.errors import InputError, listing
from bcl.formula import TRUE as TRUE_FORMULA
from bcl.formula import Formula, as_formula, disjunction
from bcl.states import State
from bcl.structure import Structure
from bcl.terms import Bound, Term, TermLike, as_term_formula
from bcl.verdict import Verdict
from bcl.vocabulary import OPEN, Situation, SituationLike, Vocabulary
from solvers.bitsets import Array, from_flags, to_flags
from solvers.circuit import TRUE, Circuit
from solvers.focused import FocusedSession
from solvers.limits import (
    Enumeration,
    OutOfEffort,
    Stopped,
    progress,
    time_limit,
    without_collection,
)
from solvers.locks import exclusive, exclusive_property
from solvers.sat import Session
from solvers.truth_table import truth_table

if TYPE_CHECKING:
    from bcl.decision import Decision
    from bcl.sensitivity import Completions


_FOCUSED = 2500  # gates, beyond which it pays to encode only the live ones
_BATCH = 1 << 14  # situations evaluated together


@dataclass(frozen=True)
class Holds(Verdict):
    """`witness` is a state where the formula fails. `because` are the states that its
    diamonds, or its failed boxes, point to."""

    witness: Situation | None = None
    because: Sequence[Situation] = ()


def _copied(source: State, roots: Sequence[int], state: State) -> list[int]:
    """Literals about one state, said of another."""
    return state.circuit.copy(source.circuit, roots, dict(zip(source.flat, state.flat)))


def _copied_one(source: State, root: int, state: State) -> int:
    return _copied(source, [root], state)[0]


class Classifier:
    """Features, a circuit for each outcome, and a domain constraint: a BCL model.

    `outcomes` builds the literals for t(0) and t(1), which must exclude each other, on a fresh
    state; `domain` likewise says which situations exist. `examples` are rows of ranks from which
    a search for rules may start. Threads may share one: they take turns, by its `lock`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        outcomes: Callable[[State], tuple[int, int]],
        domain: Callable[[State], int] | Formula | None = None,
        structure: Structure | None = None,
        examples: Array | None = None,
    ) -> None:
        self.vocabulary, self.structure = vocabulary, structure
        self.examples = vocabulary.matrix([]) if examples is None else examples
        if isinstance(domain, Formula):
            domain = None if domain is TRUE_FORMULA else partial(proposition, domain)
        self._outcomes, self._domain = outcomes, domain
        self.circuit, self.lock = Circuit(), RLock()
        self._tables: dict[tuple[int, int], int] = {}

    def __repr__(self) -> str:
        names, outcomes = listing(self.vocabulary.names), " / ".join(self.vocabulary.outcomes)
        return f"<Classifier from {names or 'no features'} to {outcomes}>"

    @exclusive
    def __reduce__(self) -> tuple[Any, ...]:
        """As its circuit, since neither a closure nor a solver can be pickled."""
        circuit = Circuit()
        state = State.fresh(circuit, self.vocabulary)
        outcomes = partial(_copied, state, self.outcomes_at(state))
        domain = self._domain and partial(_copied_one, state, self.exists_at(state))
        return Classifier, (self.vocabulary, outcomes, domain, self.structure, self.examples)

    @exclusive_property
    def state(self) -> State:
        return State.fresh(self.circuit, self.vocabulary)

    @exclusive_property
    def inputs(self) -> list[int]:
        return self.state.flat

    @exclusive_property
    def between(self) -> Callable[[int, int, int], int]:
        """The literal for a bound."""
        return cache(self.state.between)

    @exclusive_property
    def t(self) -> tuple[int, int, int]:
        """The literals for t(0), t(1) and t(?)."""
        with without_collection():
            zero, one = self._outcomes(self.state)
        return zero, one, self.circuit.and_(-zero, -one)

    @exclusive_property
    def domain(self) -> int:
        return TRUE if self._domain is None else self._domain(self.state)

    @exclusive_property
    def session(self) -> Session:
        size = max(map(abs, self.t))
        session = FocusedSession(self.circuit) if size > _FOCUSED else Session(self.circuit)
        session.add(self.state.valid())
        return session

    @exclusive
    def exists_at(self, state: State) -> int:
        """The domain constraint, copied to a state of any circuit."""
        return _copied_one(self.state, self.domain, state)

    @exclusive
    def outcomes_at(self, state: State) -> tuple[int, int]:
        zero, one = _copied(self.state, self.t[:2], state)
        return zero, one

    @exclusive
    def table(self, literal: int, inputs: Sequence[int], patience: int = 1) -> int | None:
        """The literal's truth table, or None where a solver would be quicker."""
        key, bits = (literal, len(inputs)), min(len(inputs), 64)
        if key not in self._tables:
            if (sum(map(len, self.circuit.gates)) + 16 * bits) << bits > patience << 29:
                return None
            self._tables[key] = truth_table(self.circuit, literal, inputs)
        return self._tables[key]

    def false_inputs(self, situation: Situation) -> set[int]:
        if not self.vocabulary.valued:
            return {-bit if rank else bit for bit, rank in zip(self.inputs, situation.ranks)}
        return {-literal for literal in self.state.literals(situation.ranks)}

    def admits(self, situation: Situation) -> bool:
        return not self._domain or self.circuit.value(self.domain, self.false_inputs(situation))

    def situation(self, given: SituationLike) -> Situation:
        """The given situation, which must meet the constraints."""
        situation = self.vocabulary.situation(given)
        if not self.admits(situation):
            raise InputError(
                f"the case {situation} breaks the constraints, or is no state of the model."
                " Correct it."
            )
        return situation

    @exclusive
    def outcome(self, situation: Situation) -> int:
        """0, 1 or OPEN."""
        if self.structure:
            return self.structure.outcome(situation.ranks)
        false, t = self.false_inputs(situation), self.t
        if self.circuit.value(t[0], false):
            return 0
        return 1 if self.circuit.value(t[1], false) else OPEN

    def predict(self, case: SituationLike) -> str | None:
        """The outcome's name, or None for t(?)."""
        return self.vocabulary.label(self.outcome(self.situation(case)))

    @exclusive
    def evaluate(self, literals: Sequence[int], ranks: Array) -> list[Array]:
        """Each literal's truth on each row of ranks."""
        bits = [(index, at) for index, f in enumerate(self.vocabulary) for at in range(f.width)]
        index, place = np.array(bits, int).reshape(-1, 2).T
        results = [np.zeros(len(ranks), bool) for _ in literals]
        for start in range(0, len(ranks), _BATCH):
            progress("predicting", start / len(ranks))
            batch = ranks[start : start + _BATCH]
            columns = from_flags(batch.T[index] >> place[:, None].astype(batch.dtype) & 1)
            inputs = dict(zip(self.inputs, columns))
            values = self.circuit.values(literals, inputs, (1 << len(batch)) - 1)
            for result, value in zip(results, values):
                result[start : start + _BATCH] = to_flags(value, len(batch))
        return results

    @exclusive
    def outcomes(self, ranks: Array) -> Array:
        """0, 1 or OPEN for each row of ranks."""
        if self.structure:
            return self.structure.outcomes(ranks)
        zero, one = self.evaluate(self.t[:2], ranks)
        return np.where(zero, 0, np.where(one, 1, OPEN))

    @exclusive
    def find(self, *literals: int) -> Situation | None:
        """A situation of the domain at which the literals hold."""
        if not self.session.solve([self.domain, *literals]):
            return None
        return self.vocabulary.at(self.state.read(self.session))

    @exclusive
    def within(self, bounds: Iterable[Bound], goal: int = TRUE) -> Situation | None:
        """Likewise, within the bounds."""
        return self.find(goal, *starmap(self.between, bounds))

    @exclusive
    def escape(self, bounds: Collection[Bound], x: int) -> Situation | None:
        """A situation of the domain within the bounds, whose outcome is not x."""
        if any(low > high for _, low, high in bounds):
            return None
        if self.structure:
            with suppress(OutOfEffort):
                ranks = self.structure.escape(bounds, x)
                return None if ranks is None else self.vocabulary.at(ranks)
        return self.within(bounds, -self.t[x])

    def situations(self, *literals: int) -> Iterator[Situation]:
        """All the situations that `find` could give."""
        active = self.circuit.input()
        while found := self.find(active, *literals):
            self.session.add(-active, *(-x for x in self.state.literals(found.ranks)))
            yield found

    @exclusive
    def counts(self, literals: Sequence[int]) -> list[int]:
        """How many situations of the domain each literal holds at."""
        from solvers.counting import count_models

        roots = [self.circuit.and_(x, self.domain, self.state.valid()) for x in literals]
        return count_models(
            self.circuit, roots, [b for bits in self.state.bits for b in bits[::-1]]
        )

    def over(self, vocabulary: Vocabulary) -> "Classifier":
        """The same function in a vocabulary with more features or more known values."""
        if vocabulary is self.vocabulary:
            return self
        return Classifier(
            vocabulary,
            lambda state: self.outcomes_at(state.seen_as(self.vocabulary)),
            self._domain and (lambda state: self.exists_at(state.seen_as(self.vocabulary))),
        )

    def knowing(self, formula: Formula) -> "Classifier":
        """The same function in a vocabulary that can express the formula."""
        vocabulary = self.vocabulary.knowing(formula.thresholds())
        check_names(formula, vocabulary)
        return self.over(vocabulary)

    def with_term(self, term: TermLike) -> tuple["Classifier", Term]:
        if isinstance(term, Term) and term.vocabulary is self.vocabulary:
            return self, term
        formula = as_term_formula(term)
        classifier = self.knowing(formula)
        return classifier, Term.from_formula(classifier.vocabulary, formula)

    def holds(
        self, formula: Formula | str, at: SituationLike | None = None, timeout: float | None = None
    ) -> Holds:
        """Model checking: is the formula true at this state, or at every state?"""
        from bcl.expansion import Checker

        formula = as_formula(formula, self.vocabulary)
        model = self.knowing(formula)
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

    def explain(self, case: SituationLike) -> "Decision":
        """The decision on one case, with every query about it."""
        from bcl.decision import Decision

        return Decision(self, self.situation(case))

    @exclusive
    def completions(self, case: SituationLike, unknown: Iterable[str]) -> "Completions":
        """For a case with unknown features: the outcomes still possible, and what still matters."""
        from bcl.sensitivity import completions

        return completions(self, case, unknown)

    @exclusive
    def is_implicant(self, term: TermLike, outcome: object) -> bool:
        """Does the term hold somewhere, and only where the outcome is this one?"""
        classifier, resolved = self.with_term(term)
        return implicants.is_implicant(classifier, resolved, self.vocabulary.outcome(outcome))

    @exclusive
    def is_prime_implicant(self, term: TermLike, outcome: object) -> bool:
        """Is it an implicant from which no literal can be dropped, and no range widened?"""
        classifier, resolved = self.with_term(term)
        return implicants.is_prime(classifier, resolved, self.vocabulary.outcome(outcome))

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
        from bcl.exchange import to_sympy

        return to_sympy(disjunction(term.formula() for term in self.cover(outcome)))

    def bias(self, protected: Iterable[str]) -> tuple[Situation, Situation] | None:
        """Two situations that differ only in protected features and get different outcomes."""
        from bcl.sensitivity import differing_pair

        return differing_pair(self, self.vocabulary.indices(protected))

    @classmethod
    def from_states(
        cls, vocabulary: Vocabulary | Iterable[str], states: Mapping[Any, object] | Iterable[Any]
    ) -> "Classifier":
        """An explicit model, from (situation, outcome) pairs. No other state exists."""
        from bcl.models import ABSENT, Candidate

        known = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)
        table: dict[tuple[int, ...], int] = {}
        for given, label in states.items() if isinstance(states, Mapping) else states:
            situation, x = known.situation(given), known.outcome(label)
            if table.setdefault(situation.ranks, x) != x:
                raise InputError(f"the state {situation} has two outcomes. Keep one.")
        if not table:
            raise InputError("a model needs at least one state.")
        return Candidate(known, table, (ABSENT,)).classifier
