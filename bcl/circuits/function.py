"""A function from situations to outcomes, as a circuit with a solver on it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import starmap
from threading import RLock
from typing import Self

import numpy as np

from bcl.circuits.encoding import check_names, proposition
from bcl.circuits.forbidden import Box, forbidden
from bcl.circuits.structure import Structure
from bcl.errors import InputError, listing
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Ranks, Situation, SituationLike, Vocabulary
from bcl.syntax.formula import TRUE as TRUE_FORMULA
from bcl.syntax.formula import Formula
from bcl.syntax.terms import Bound, Term, TermLike, as_term_formula
from solvers.boolean.circuit import TRUE, Circuit
from solvers.boolean.counting import count_models
from solvers.boolean.truth_table import truth_table
from solvers.dominance.bitsets import Array, from_flags, to_flags
from solvers.engines.sat import Session
from solvers.runtime.limits import OutOfEffort, progress, without_collection
from solvers.runtime.locks import exclusive, exclusive_property

_BATCH = 1 << 14  # This many situations are evaluated together; a guess.


def _copied(source: State, roots: Sequence[int], state: State) -> list[int]:
    """Return the literals `roots`, which speak of the state `source`, rebuilt for another
    `state`."""
    return state.circuit.copy(source.circuit, roots, dict(zip(source.flat, state.flat)))


def _copied_one(source: State, root: int, state: State) -> int:
    return _copied(source, [root], state)[0]


class Function:
    """A function from situations to outcomes, with the queries that explanations and model checking
    are built on. Users hold its subclass `Classifier`, which describes the parameters.

    Threads may share one, since they take turns by its `lock`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        outcomes: Callable[[State], Sequence[int]],
        domain: Callable[[State], int] | Formula | None = None,
        structure: Structure | None = None,
        examples: Array | None = None,
    ) -> None:
        self.vocabulary, self.structure = vocabulary, structure
        self.examples = vocabulary.matrix([]) if examples is None else examples
        self._constraint = domain if isinstance(domain, Formula) else None
        if isinstance(domain, Formula):
            domain = None if domain is TRUE_FORMULA else partial(proposition, domain)
        self._outcomes, self._domain = outcomes, domain
        self.circuit, self.lock = Circuit(), RLock()
        self._tables: dict[tuple[int, int], int] = {}

    def __repr__(self) -> str:
        names, outcomes = listing(self.vocabulary.names), self.vocabulary.scale
        return f"<Classifier from {names or 'no features'} to {outcomes}>"

    @exclusive
    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the function as its circuit, since neither a closure nor a solver can be
        pickled."""
        circuit = Circuit()
        state = State.fresh(circuit, self.vocabulary)
        outcomes = partial(_copied, state, self.outcomes_at(state))
        domain = self._domain and partial(_copied_one, state, self.exists_at(state))
        return type(self), (self.vocabulary, outcomes, domain, self.structure, self.examples)

    @exclusive_property
    def state(self) -> State:
        """The symbolic situation whose bits are the circuit's inputs."""
        return State.fresh(self.circuit, self.vocabulary)

    @exclusive_property
    def inputs(self) -> list[int]:
        """The circuit's inputs."""
        return self.state.flat

    @exclusive_property
    def between(self) -> Callable[[int, int, int], int]:
        """A cached function from a feature's index and two ranks to the literal that says that the
        feature's rank lies between those."""
        return cache(self.state.between)

    @exclusive_property
    def t(self) -> tuple[int, ...]:
        """The literal for each outcome, followed by the one for "undecided", whose index is
        OPEN."""
        with without_collection():
            decided = self._outcomes(self.state)
        return *decided, -self.circuit.any(decided)

    @exclusive_property
    def domain(self) -> int:
        """The literal that holds of the situations that meet the constraints."""
        return TRUE if self._domain is None else self._domain(self.state)

    @exclusive_property
    def session(self) -> Session:
        """The incremental SAT solver that is loaded with the circuit."""
        session = Session(self.circuit)
        session.add(self.state.valid())
        return session

    @exclusive
    def exists_at(self, state: State) -> int:
        """Return a literal that says that a `state`, of any circuit, meets the constraints."""
        return _copied_one(self.state, self.domain, state)

    @exclusive
    def outcomes_at(self, state: State) -> Sequence[int]:
        """Return the literal for each outcome at a `state` of any circuit."""
        return _copied(self.state, self.t[:OPEN], state)

    @exclusive
    def outcomes_within(self, state: State) -> Sequence[int]:
        """Return the literal for each outcome at a `state` whose vocabulary may have more features
        or more known values than this one."""
        return state.copied(self.state, self.t[:OPEN])

    @exclusive
    def table(self, literal: int, inputs: Sequence[int], patience: int = 1) -> int | None:
        """Return the truth table of a `literal` over some `inputs`, or None if a solver would be
        quicker. A `patience` above 1 allows that many times more work."""
        key, bits = (literal, len(inputs)), min(len(inputs), 64)
        if key not in self._tables:
            if (sum(map(len, self.circuit.gates)) + 16 * bits) << bits > patience << 29:
                return None
            self._tables[key] = truth_table(self.circuit, literal, inputs)
        return self._tables[key]

    def false_inputs(self, situation: Situation) -> set[int]:
        """Return the input literals that are false of a `situation`."""
        if not self.vocabulary.valued:
            return {-bit if rank else bit for bit, rank in zip(self.inputs, situation.ranks)}
        return {-literal for literal in self.state.literals(situation.ranks)}

    @property
    def forbidden(self) -> list[Box] | None:
        """The boxes that the constraints rule out, or None unless those are known and few."""
        return None if self._constraint is None else forbidden(self._constraint, self.vocabulary)

    def admits(self, situation: Situation) -> bool:
        """Return whether a `situation` meets the constraints."""
        if not self._domain:
            return True
        if (boxes := self.forbidden) is None:
            return self.circuit.value(self.domain, self.false_inputs(situation))
        ranks = situation.ranks
        for box in boxes:
            for index, low, high in box:
                if not low <= ranks[index] <= high:
                    break
            else:
                return False
        return True

    def situation(self, given: SituationLike) -> Situation:
        """Return the `given` case as a `Situation`. It is an error if it breaks the constraints."""
        situation = self.vocabulary.situation(given)
        if not self.admits(situation):
            raise InputError(
                f"the case {situation} breaks the constraints, or is no state of the model."
                " Correct it."
            )
        return situation

    @exclusive
    def outcome(self, situation: Situation) -> int:
        """Return the number of the outcome of a `situation`, or OPEN if it is undecided."""
        if self.structure:
            return self.structure.outcome(situation.ranks)
        false, t = self.false_inputs(situation), self.t
        return next((x for x in range(len(t) - 1) if self.circuit.value(t[x], false)), OPEN)

    def predict(self, case: SituationLike) -> str | None:
        """Return the name of the outcome of a `case`, or None if it is undecided."""
        return self.vocabulary.label(self.outcome(self.situation(case)))

    @exclusive
    def evaluate(self, literals: Sequence[int], ranks: Array) -> list[Array]:
        """Return, for each of the `literals`, flags on the rows of `ranks` at which it holds."""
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
        """Return the number of the outcome, or OPEN, for each row of `ranks`."""
        if self.structure:
            return self.structure.outcomes(ranks)
        found = np.array(self.evaluate(self.t[:OPEN], ranks))
        return np.where(found.any(axis=0), found.argmax(axis=0), OPEN)

    @exclusive
    def find(self, *literals: int) -> Situation | None:
        """Return a situation that meets the constraints and all the `literals`, or None if none
        does."""
        if not self.session.solve([self.domain, *literals]):
            return None
        return self.vocabulary.at(self.state.read(self.session))

    @exclusive
    def within(self, bounds: Iterable[Bound], goal: int = TRUE) -> Situation | None:
        """Return a situation within the `bounds` that meets the constraints and the literal `goal`,
        or None if there is none."""
        return self.find(goal, *starmap(self.between, bounds))

    @exclusive
    def find_counterexample(
        self, bounds: Collection[Bound], x: int, near: Ranks | None = None
    ) -> Situation | None:
        """Return a situation within the `bounds` that meets the constraints and whose outcome is
        not `x`, or None if there is none. One that is `near` some ranks may be preferred."""
        if any(low > high for _, low, high in bounds):
            return None
        if self.structure:
            with suppress(OutOfEffort):
                ranks = self.structure.find_counterexample(bounds, x, near)
                return None if ranks is None else self.vocabulary.at(ranks)
        return self.within(bounds, -self.t[x])

    def situations(self, *literals: int) -> Iterator[Situation]:
        """Yield every situation that meets the constraints and all the `literals`."""
        active = self.circuit.input()
        while found := self.find(active, *literals):
            self.session.add(-active, *(-x for x in self.state.literals(found.ranks)))
            yield found

    @exclusive
    def counts(self, literals: Sequence[int], quick: bool = False) -> list[int]:
        """Return, for each of the `literals`, how many situations meet it and the constraints. If
        the count must be `quick`, `OutOfEffort` is raised after about a second's work."""

        roots = [self.circuit.and_(x, self.domain, self.state.valid()) for x in literals]
        return count_models(
            self.circuit, roots, [b for bits in self.state.bits for b in bits[::-1]], quick
        )

    def with_vocabulary(self, vocabulary: Vocabulary) -> Self:
        """Return the same function in a `vocabulary` with more features or more known values."""
        if vocabulary is self.vocabulary:
            return self
        return type(self)(
            vocabulary,
            self.outcomes_within,
            self._domain and (lambda state: self.exists_at(state.seen_as(self.vocabulary))),
        )

    def expressing(self, formula: Formula) -> Self:
        """Return the same function in a vocabulary that knows every number in a `formula`."""
        vocabulary = self.vocabulary.with_values(formula.thresholds())
        check_names(formula, vocabulary)
        return self.with_vocabulary(vocabulary)

    def with_term(self, term: TermLike) -> tuple[Self, Term]:
        """Return the same function in a vocabulary that can express a `term`, and that as a
        `Term`."""
        if isinstance(term, Term) and term.vocabulary is self.vocabulary:
            return self, term
        formula = as_term_formula(term)
        classifier = self.expressing(formula)
        return classifier, Term.from_formula(classifier.vocabulary, formula)
