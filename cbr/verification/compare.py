"""Where two classifiers differ."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, checking_types
from bcl.explaining.implicants import prime_cover
from bcl.space.merging import merged, rerank
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Situation, Vocabulary
from bcl.syntax.terms import Term
from cbr.reasoners.contract import Reasoner
from solvers.boolean.circuit import TRUE
from solvers.runtime.limits import Enumeration
from solvers.runtime.locks import exclusive_property

_TRIED = 2000  # examples of each side, before the solver

Label = str | None
Change = tuple[Label, Label]


@dataclass(frozen=True)
class Difference:
    """`where` is a situation, or a rule for many, with the `first` and the `second` classifier's
    outcome."""

    where: Situation | Term
    first: Label
    second: Label


def _classifier(side: Reasoner | Classifier, other: Reasoner | Classifier) -> Classifier:
    """The side, with an answer for each value that the other has on a scale or in a category."""
    own = side.vocabulary.unlearned()
    wider = merged(own, other.vocabulary.unlearned(), factors=False)
    new = [f for f, old in zip(wider, own) if f.kind != "numeric" and f.size > old.size]
    if isinstance(side, Reasoner):
        return (side.on(side.given.with_vocabulary(wider)) if new else side).classifier
    if new:
        raise InputError(
            f"one classifier has no answer for some of the other's values of {new[0].name!r}."
            " Compare the reasoners, or declare the same values in both."
        )
    return side


def _swapped(first: Vocabulary, second: Vocabulary) -> bool:
    """Has the second its outcomes in the other order? 0 and 1 stand for any that are in order."""
    for own, other in ((first, second), (second, first)):
        with suppress(InputError):
            if sorted(order := list(map(own.outcome, other.outcomes))) == [0, 1]:
                return order[0] == 1
    names = (" and ".join(vocabulary.outcomes) for vocabulary in (first, second))
    raise InputError(f"the outcomes differ: {' against '.join(names)}. Give them the same names.")


class Comparison:
    """Of a `first` and a `second` classifier, over the features of both, and the situations that
    meet the constraints of both."""

    def __init__(self, first: Reasoner | Classifier, second: Reasoner | Classifier) -> None:
        self._sides = first, second
        one, other = _classifier(first, second), _classifier(second, first)
        self.vocabulary = vocabulary = merged(one.vocabulary, other.vocabulary)
        self._examples = np.vstack(
            [rerank(side.examples[:_TRIED], side.vocabulary, vocabulary) for side in (one, other)]
        )
        one, other = one.with_vocabulary(vocabulary), other.with_vocabulary(vocabulary)
        swapped = _swapped(vocabulary, second.vocabulary)

        def domain(state: State) -> int:
            return state.circuit.and_(one.exists_at(state), other.exists_at(state))

        self._both = both = Classifier(vocabulary, one.outcomes_at, domain)
        self.lock = both.lock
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

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparison, self._sides

    def __repr__(self) -> str:
        if self.equivalent:
            return "<Equivalent>"
        found = next(iter(self.differences(1)))
        return f"<Not equivalent: at {found.where}, {found.first} against {found.second}>"

    @exclusive_property
    def equivalent(self) -> bool:
        """Do they agree everywhere?"""
        return next(self._occurring(), None) is None

    @property
    def constrained(self) -> bool:
        """Does either have constraints?"""
        return self._both.domain != TRUE

    def __bool__(self) -> bool:
        return self.equivalent

    @exclusive_property
    def counts(self) -> dict[Change, int]:
        """Exactly how many situations get each pair of different outcomes."""
        counts = [] if self.equivalent else self._both.counts(list(self._changes.values()))
        return {change: count for change, count in zip(self._changes, counts) if count}

    def differences(
        self, limit: int | None = None, timeout: float | None = None
    ) -> Enumeration[Difference]:
        """Up to `limit` situations on which they differ, within `timeout` seconds."""
        changes = self._occurring()
        found = (Difference(s, *change) for change, x in changes for s in self._both.situations(x))
        return Enumeration(found, limit, timeout, self.lock)

    def rules(
        self, limit: int | None = None, timeout: float | None = None
    ) -> Enumeration[Difference]:
        """Prime implicants that together cover the differences."""
        changes = self._occurring()
        found = (
            Difference(t, *change) for change, x in changes for t in prime_cover(self._both, x)
        )
        return Enumeration(found, limit, timeout, self.lock)


@checking_types
def compare(first: Reasoner | Classifier, second: Reasoner | Classifier) -> Comparison:
    """Where the `first` and the `second` differ: two models of one casebase, two versions of a
    casebase, or any two classifiers."""
    return Comparison(first, second)
