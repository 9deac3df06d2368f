"""Which features can change an outcome: bias, and cases with unknown features."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, starmap

from bcl.circuits.function import Function
from bcl.errors import InputError
from bcl.explaining.implicants import prime_cover
from bcl.space.numbers import number
from bcl.space.states import State, spelling
from bcl.space.vocabulary import OPEN, Situation, SituationLike, Value
from bcl.syntax.terms import Bound, Term
from solvers.boolean.circuit import Circuit
from solvers.engines.sat import Session


def find_pair(
    classifier: Function,
    varied: Container[int],
    conditions: Callable[[State, State], list[int]],
    known: Mapping[int, int] | None = None,
) -> tuple[Situation, Situation] | None:
    """Return two situations that differ only in the features `varied`, have the `known` ranks, and
    meet the constraints and the literals that `conditions` returns. Return None if none do."""
    vocabulary, circuit = classifier.vocabulary, Circuit()
    pinned = {index: spelling(vocabulary[index], rank) for index, rank in (known or {}).items()}
    first = State.fresh(circuit, vocabulary, pinned)
    shared = {index: bits for index, bits in enumerate(first.bits) if index not in varied}
    second = State.fresh(circuit, vocabulary, shared)
    wanted, session = conditions(first, second), Session(circuit)
    wanted += [x for state in (first, second) for x in (state.valid(), classifier.exists_at(state))]
    if not session.solve(wanted):
        return None
    return vocabulary.at(first.read(session)), vocabulary.at(second.read(session))


def differing_pair(
    classifier: Function,
    varied: Sequence[int],
    known: Mapping[int, int] | None = None,
    ranges: Sequence[Bound] = (),
    decided: bool = False,
) -> tuple[Situation, Situation] | None:
    """Return two situations that differ only in the features `varied` and get different outcomes,
    or None if there are none.

    Both have the `known` ranks and lie within the `ranges`. If both must be `decided`, becoming
    undecided does not count.
    """

    def differ(first: State, second: State) -> list[int]:
        circuit, (before, after) = first.circuit, map(classifier.outcomes_at, (first, second))
        wanted = [circuit.any(circuit.and_(one, -other) for one, other in zip(before, after))]
        wanted += [state.between(*bound) for state in (first, second) for bound in ranges]
        return [*wanted, circuit.any(after)] if decided else wanted

    return find_pair(classifier, varied, differ, known)


@dataclass(frozen=True)
class Completions:
    """What can still happen to a case with unknown features.

    `possible` maps each outcome that it can get, with None for undecided, to a completion that gets
    it. `matters` maps each unknown feature that can change the outcome to two completions that
    differ only in it.

    `to_establish` has, for each outcome, terms on the unknown features that would guarantee it.
    They cover all the ways to that outcome, unless it is among those whose lists were `cut` short.
    """

    possible: dict[str | None, Situation]  # each outcome (None for ?) with a completion
    matters: dict[str, tuple[Situation, Situation]]  # completions that differ only in it
    to_establish: dict[str | None, list[Term]] = field(default_factory=dict)
    cut: tuple[str | None, ...] = ()

    @property
    def stable(self) -> bool:
        """Whether every completion has the same outcome."""
        return len(self.possible) == 1


Unknown = Iterable[str] | Mapping[str, tuple[Value | None, Value | None] | None]
_TERMS = 5  # At most this many terms are listed that would establish each outcome.


def _ranged(classifier: Function, unknown: Unknown) -> tuple[Function, list[Bound]]:
    """Return the `classifier` in a vocabulary that can express the ranges of the `unknown`
    features, and those ranges as bounds."""
    given = unknown.items() if isinstance(unknown, Mapping) else ()
    ends = {
        name: {key: end for key, end in zip(("min", "max"), pair) if end is not None}
        for name, pair in given
        if pair
    }
    for name, own in ends.items():
        feature = classifier.vocabulary[classifier.vocabulary.index(name)]
        if feature.kind == "factor" or feature.given_kind == "category":
            raise InputError(f"{name!r} has no scale, so it takes no range. Name it alone.")
        own |= {key: number(end) for key, end in own.items() if feature.kind == "numeric"}
    classifier, term = classifier.with_term(ends)
    if empty := [index for index, low, high in term.bounds if low > high]:
        raise InputError(f"the range of {term.vocabulary.names[empty[0]]!r} holds no value.")
    return classifier, list(term.bounds)


def completions(classifier: Function, case: SituationLike, unknown: Unknown) -> Completions:
    """Return what can still happen to a `case` whose `unknown` features have no value."""
    names = [unknown] if isinstance(unknown, str) else list(unknown)
    classifier, ranges = _ranged(classifier, unknown)
    vocabulary = classifier.vocabulary
    missing = vocabulary.indices(names)
    given = vocabulary.situation(case, missing)
    known = {index: rank for index, rank in enumerate(given.ranks) if index not in missing}
    bounds = [*((index, rank, rank) for index, rank in known.items()), *ranges]
    possible = {
        vocabulary.label(x): given.changed(found.ranks)
        for x in (*range(len(vocabulary.outcomes)), OPEN)
        if (found := classifier.within(bounds, classifier.t[x]))
    }
    if not possible:
        raise InputError("every completion of the case breaks the constraints. Correct the case.")
    if len(possible) == 1:
        return Completions(possible, {})
    matters = {
        vocabulary.names[index]: (given.changed(pair[0].ranks), given.changed(pair[1].ranks))
        for index in missing
        if (pair := differing_pair(classifier, [index], known, ranges))
    }
    assumed = classifier.circuit.all(starmap(classifier.between, bounds))
    terms = {}
    for label in possible:
        goal = classifier.t[vocabulary.outcome(label)]
        terms[label] = list(islice(prime_cover(classifier, goal, (), assumed), _TERMS + 1))
    cut = tuple(label for label, own in terms.items() if len(own) > _TERMS)
    return Completions(
        possible, matters, {x: sorted(own[:_TERMS], key=len) for x, own in terms.items()}, cut
    )
