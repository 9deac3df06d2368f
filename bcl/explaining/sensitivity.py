"""Which features can change an outcome: bias, and cases with unknown features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bcl.circuits.function import Function
from bcl.errors import InputError
from bcl.space.states import State, spelling
from bcl.space.vocabulary import OPEN, Situation, SituationLike
from solvers.boolean.circuit import Circuit
from solvers.engines.sat import Session


def differing_pair(
    classifier: Function, varied: Sequence[int], known: Mapping[int, int] | None = None
) -> tuple[Situation, Situation] | None:
    """Situations with the `known` ranks that differ only in `varied`, and in their outcome."""
    vocabulary, circuit = classifier.vocabulary, Circuit()
    pinned = {index: spelling(vocabulary[index], rank) for index, rank in (known or {}).items()}
    first = State.fresh(circuit, vocabulary, pinned)
    shared = {index: bits for index, bits in enumerate(first.bits) if index not in varied}
    second = State.fresh(circuit, vocabulary, shared)
    outcomes = zip(classifier.outcomes_at(first), classifier.outcomes_at(second))
    differ = circuit.any(circuit.and_(one, -other) for one, other in outcomes)
    possible = [
        x for state in (first, second) for x in (state.valid(), classifier.exists_at(state))
    ]
    session = Session(circuit)
    if not session.solve([differ, *possible]):
        return None
    return vocabulary.at(first.read(session)), vocabulary.at(second.read(session))


@dataclass(frozen=True)
class Completions:
    """What can still happen to a case with unknown features: each `possible` outcome with a
    completion, and for each feature that `matters`, two completions that differ only in it."""

    possible: dict[str | None, Situation]  # each outcome (None for ?) with a completion
    matters: dict[str, tuple[Situation, Situation]]  # completions that differ only in it

    @property
    def stable(self) -> bool:
        """Every completion has the same outcome."""
        return len(self.possible) == 1


def completions(classifier: Function, case: SituationLike, unknown: Iterable[str]) -> Completions:
    vocabulary = classifier.vocabulary
    missing = vocabulary.indices(unknown)
    given = vocabulary.situation(case, missing)
    known = {index: rank for index, rank in enumerate(given.ranks) if index not in missing}
    fixed = [classifier.state.between(index, rank, rank) for index, rank in known.items()]
    possible = {
        vocabulary.label(x): given.changed(found.ranks)
        for x in (*range(len(vocabulary.outcomes)), OPEN)
        if (found := classifier.find(classifier.t[x], *fixed))
    }
    if not possible:
        raise InputError("every completion of the case breaks the constraints. Correct the case.")
    matters = {
        vocabulary.names[index]: (given.changed(pair[0].ranks), given.changed(pair[1].ranks))
        for index in (missing if len(possible) > 1 else ())
        if (pair := differing_pair(classifier, [index], known))
    }
    return Completions(possible, matters)
