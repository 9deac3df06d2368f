"""The one classifier that every reasoner compiles to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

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
from bcl.syntax.sympy_forms import to_sympy
from bcl.syntax.terms import Bound, Term, TermLike
from bcl.syntax.text import as_formula
from bcl.verdict import Verdict
from solvers.runtime.limits import Enumeration, Stopped, time_limit
from solvers.runtime.locks import exclusive

if TYPE_CHECKING:
    from sympy.logic.boolalg import Boolean

Case = TypeVar("Case", bound=SituationLike)


@dataclass(frozen=True)
class Holds(Verdict):
    """The answer to whether a formula holds. Its `result` is None if a limit `stopped` the check.

    `witness` is a state at which the formula fails. `because` lists the states that make its
    diamonds true, or its boxes false.
    """

    witness: Situation | None = None
    because: Sequence[Situation] = ()


class Classifier(Function):
    """A function from the situations of a `vocabulary` to outcomes, with every query about it. It
    is a model of Liu and Lorini's binary-input classifier logic (BCL).

    `outcomes` takes a symbolic state and returns a literal for each outcome; no two may hold
    together. `domain` says which situations exist, as a formula or as such a function with one
    literal. A `structure` may answer questions without the solver. `examples` are rows of ranks
    from which a search for rules may start.
    """

    def holds(
        self, formula: Formula | str, at: SituationLike | None = None, timeout: float | None = None
    ) -> Holds:
        """Check whether a `formula` is true `at` one state or, by default, at every state. The
        answer is unknown if that takes over `timeout` seconds."""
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
                    if self._domain is not None and self.find() is None:
                        raise InputError("no state meets the constraints, so anything would hold.")
                    return Holds(True)
                state = here.changed if here else model.vocabulary.at
                because = list(filter(model.admits, map(state, checker.shown_by())))
        except Stopped as stop:
            return Holds(None, str(stop))
        return Holds(failure is None, "", None if failure is None else state(failure), because)

    def explain(self, case: SituationLike) -> Decision:
        """Return the decision on one `case`, which answers every query about it."""
        return Decision(self, self.situation(case))

    @exclusive
    def completions(self, case: SituationLike, unknown: Unknown) -> Completions:
        """Return the outcomes that a `case` with `unknown` features can still get, and which of
        those features still matter.

        `unknown` lists names, or maps each to a range (lowest, highest), with None for an open end.
        """
        return completions(self, case, unknown)

    @exclusive
    def is_implicant(self, term: TermLike, outcome: object) -> bool:
        """Return whether a `term` holds of some situation, and only of those with this
        `outcome`."""
        classifier, resolved = self.with_term(term)
        return boxes.is_implicant(classifier, resolved, self.vocabulary.outcome(outcome))

    @exclusive
    def is_prime_implicant(self, term: TermLike, outcome: object) -> bool:
        """Return whether a `term` is an implicant of an `outcome` from which no condition can be
        dropped, and in which no range can be widened."""
        classifier, resolved = self.with_term(term)
        return boxes.is_prime(classifier, resolved, self.vocabulary.outcome(outcome))

    def implicants(
        self, outcome: object, limit: int | None = None, timeout: float | None = None
    ) -> Enumeration[Term]:
        """List up to `limit` prime implicants of an `outcome`, within `timeout` seconds."""
        return Enumeration(
            implicants.primes(self, self.vocabulary.outcome(outcome)), limit, timeout, self.lock
        )

    @exclusive
    def cover(self, outcome: object) -> list[Term]:
        """Return prime implicants that together cover an `outcome`, none of which can be left
        out."""
        return implicants.cover(self, self.vocabulary.outcome(outcome))

    def to_sympy(self, outcome: object) -> "Boolean":
        """Return the `cover` of an `outcome` as a SymPy expression."""

        return to_sympy(disjunction(term.formula() for term in self.cover(outcome)))

    def bias(
        self, protected: Iterable[str], decided: bool = False
    ) -> tuple[Situation, Situation] | None:
        """Return two situations that differ only in `protected` features and get different
        outcomes, or None if there are none. If both must be `decided`, becoming undecided does not
        count."""
        return differing_pair(self, self.vocabulary.indices(protected), decided=decided)

    @exclusive
    def reach(
        self, bounds: Collection[Bound], outcomes: Collection[int], near: Situation | None = None
    ) -> Situation | None:
        """Return a situation within the `bounds` that has one of these `outcomes`, given by number,
        or None if there is none. Some classifiers prefer one that is `near` another."""
        return self.within(bounds, self.circuit.any(self.t[x] for x in outcomes))

    def plainly_keeps(self, ways: Mapping[int, int]) -> bool:
        """Return True if the classifier's form shows, without a search, that `against` would find
        nothing for these `ways`. False means only that it does not show it."""
        return False

    @exclusive
    def against(
        self, ways: Mapping[int, int], near: Situation | None = None
    ) -> tuple[Situation, Situation] | None:
        """Return two situations whose outcomes go against the `ways` of some features, and which
        agree on all other features, or None if there are none. Some classifiers prefer a pair
        `near` a situation.

        `ways` maps the index of a feature to a number. Either all are 0, for features that should
        change nothing. Or each is 1 or -1, for a feature whose higher or lower ranks should favour
        higher outcomes; the weaker situation then comes first.
        """
        if not any(ways.values()):
            return differing_pair(self, list(ways))
        return falling_pair(self, [ways.get(index, 0) for index in range(len(self.vocabulary))])

    @classmethod
    def from_states(
        cls,
        vocabulary: Vocabulary | Iterable[str],
        states: Mapping[Case, object] | Iterable[tuple[SituationLike, object]],
    ) -> "Classifier":
        """Return the model over a `vocabulary` that has just these `states`, which are given as
        pairs of a situation and its outcome, or as a mapping."""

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
