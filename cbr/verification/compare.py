"""Where two classifiers differ."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from bcl.classifier import Classifier
from bcl.errors import InputError
from bcl.implicants import prime_cover
from bcl.merging import merged, rerank
from bcl.states import State
from bcl.terms import Term
from bcl.vocabulary import OPEN, Situation
from cbr.reasoner import Reasoner
from solvers.circuit import TRUE
from solvers.limits import Enumeration

_TRIED = 2000  # examples of each side, before the solver

Label = str | None
Change = tuple[Label, Label]


@dataclass(frozen=True)
class Difference:
    """A situation, or a rule for many, with the first and the second classifier's outcome."""

    where: Situation | Term
    first: Label
    second: Label


class Comparison:
    """Over the features of both, and the situations that meet the constraints of both."""

    def __init__(self, first: Reasoner | Classifier, second: Reasoner | Classifier) -> None:
        one, other = (
            side if isinstance(side, Classifier) else side.classifier for side in (first, second)
        )
        self.vocabulary = vocabulary = merged(one.vocabulary, other.vocabulary)
        self._examples = vocabulary.matrix([])
        for side in (one, other):
            with suppress(InputError):  # the second may order values that the first does not know
                rows = rerank(side.examples[:_TRIED], side.vocabulary, vocabulary)
                self._examples = np.vstack([self._examples, rows])
        one, other = one.over(vocabulary), other.over(vocabulary)
        swapped = vocabulary.outcome(second.vocabulary.outcomes[0]) == 1
        vocabulary.outcome(second.vocabulary.outcomes[1])

        def domain(state: State) -> int:
            return state.circuit.and_(one.exists_at(state), other.exists_at(state))

        self._both = both = Classifier(vocabulary, one.outcomes_at, domain)
        zero, t1 = other.outcomes_at(both.state)[:: -1 if swapped else 1]
        theirs = zero, t1, both.circuit.and_(-zero, -t1)
        self._changes = {
            (vocabulary.label(x), vocabulary.label(y)): both.circuit.and_(both.t[x], theirs[y])
            for x, y in permutations((OPEN, 0, 1), 2)
        }

    def _occurring(self) -> Iterator[tuple[Change, int]]:
        """The changes that some situation shows. Proving that the others never occur comes last."""
        circuit, left = self._both.circuit, dict(self._changes)
        *shown, possible = self._both.evaluate([*left.values(), self._both.domain], self._examples)
        for change, rows in zip(self._changes, shown):
            if (rows & possible).any():
                yield change, left.pop(change)
        while found := self._both.find(circuit.any(left.values())):
            false = self._both.false_inputs(found)
            change = next(change for change, x in left.items() if circuit.value(x, false))
            yield change, left.pop(change)

    @cached_property
    def equivalent(self) -> bool:
        return next(self._occurring(), None) is None

    @property
    def constrained(self) -> bool:
        return self._both.domain != TRUE

    def __bool__(self) -> bool:
        return self.equivalent

    @cached_property
    def counts(self) -> dict[Change, int]:
        """Exactly how many situations get each pair of different outcomes."""
        counts = [] if self.equivalent else self._both.counts(list(self._changes.values()))
        return {change: count for change, count in zip(self._changes, counts) if count}

    def differences(
        self, limit: int | None = None, timeout: float | None = None
    ) -> Enumeration[Difference]:
        changes = self._occurring()
        found = (Difference(s, *change) for change, x in changes for s in self._both.situations(x))
        return Enumeration(found, limit, timeout)

    def rules(
        self, limit: int | None = None, timeout: float | None = None
    ) -> Enumeration[Difference]:
        """Prime implicants that together cover the differences."""
        changes = self._occurring()
        found = (
            Difference(t, *change) for change, x in changes for t in prime_cover(self._both, x)
        )
        return Enumeration(found, limit, timeout)


def compare(first: Reasoner | Classifier, second: Reasoner | Classifier) -> Comparison:
    """Two models of one casebase, two versions of a casebase, or any two classifiers."""
    return Comparison(first, second)
