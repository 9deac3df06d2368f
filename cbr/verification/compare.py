"""Where two classifiers differ."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from typing import Any, cast

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, checking_types
from bcl.explaining.implicants import prime_cover
from bcl.space.merging import merged, rerank
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Situation, Vocabulary
from bcl.syntax.terms import Term
from cbr.reasoners.contract import Reasoner
from cbr.text.words import series
from solvers.boolean.circuit import TRUE
from solvers.runtime.limits import Enumeration
from solvers.runtime.locks import exclusive_property

MAX_GRADES = 100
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


def _widened(side: Reasoner | Classifier, other: Reasoner | Classifier) -> Reasoner | Classifier:
    """The side, with an answer for each value that the other has on a scale or in a category."""
    own, theirs = side.vocabulary.unlearned(), other.vocabulary.unlearned()
    theirs = theirs.with_features(f for f in theirs if f.name not in own.aside)
    if missing := [f.name for f in own if f.name in other.vocabulary.aside]:
        raise InputError(
            f"only one side sets {missing[0]!r} aside. Add --protected {missing[0]} for both to,"
            ' or --protected "" for neither.'
        )
    wider = merged(own, theirs, factors=False)
    new = [f for f, old in zip(wider, own) if f.kind != "numeric" and f.size > old.size]
    if isinstance(side, Reasoner):
        return (
            side.on(side.given.with_vocabulary(wider))
            if new or wider.outcomes != own.outcomes
            else side
        )
    if new:
        raise InputError(
            f"one classifier has no answer for some of the other's values of {new[0].name!r}."
            " Compare the reasoners, or declare the same values in both."
        )
    return side


def _views(*sides: Reasoner | Classifier) -> list[list[Classifier]]:
    """What is compared of both. Graded precedents must agree on each end of the range."""
    if all(isinstance(s, Reasoner) and s.can("precedents") and s.vocabulary.graded for s in sides):
        return [[cast(Any, side).bound(x) for side in sides] for x in (1, 0)]
    return [[side.classifier if isinstance(side, Reasoner) else side for side in sides]]


def _places(first: Vocabulary, second: Vocabulary) -> list[int]:
    """The second's number for each outcome of the first. Numbers stand for any that are in
    order."""
    for own, other in ((first, second), (second, first)):
        with suppress(InputError):
            order = list(map(own.outcome, other.outcomes))
            if sorted(order) == list(range(len(own.outcomes))):
                return order if own is second else np.argsort(order).tolist()
    names = (series(vocabulary.outcomes[:20]) for vocabulary in (first, second))
    raise InputError(f"the outcomes differ: {' against '.join(names)}. Give them the same names.")


class Comparison:
    """Of a `first` and a `second` classifier, over the features of both, and the situations that
    meet the constraints of both."""

    def __init__(self, first: Reasoner | Classifier, second: Reasoner | Classifier) -> None:
        self._sides = first, second
        views = _views(_widened(first, second), _widened(second, first))
        one, other = views[0]
        if len(one.vocabulary.outcomes) > MAX_GRADES:
            raise InputError(
                f"it compares at most {MAX_GRADES} grades. Split them with --at-least."
            )
        self.vocabulary = vocabulary = merged(one.vocabulary, other.vocabulary)
        self._examples = np.vstack(
            [rerank(side.examples[:_TRIED], side.vocabulary, vocabulary) for side in (one, other)]
        )
        one, other = (side.with_vocabulary(vocabulary) for side in (one, other))

        def domain(state: State) -> int:
            return state.circuit.and_(one.exists_at(state), other.exists_at(state))

        self._both = both = Classifier(vocabulary, one.outcomes_at, domain)
        self.lock = both.lock
        self._changes: dict[Change, int] = {}
        for pair in views:
            agreed = -both.circuit.any(self._changes.values())  # so that no situation counts twice
            mine, theirs = (
                side.with_vocabulary(vocabulary.with_outcomes(side.vocabulary.outcomes))
                for side in pair
            )
            ours, others = (list(side.outcomes_at(both.state)) for side in (mine, theirs))
            others = [others[x] for x in _places(mine.vocabulary, theirs.vocabulary)]
            for own in (ours, others):
                own.append(-both.circuit.any(own))
            for x, y in permutations(range(OPEN, len(ours) - 1), 2):
                change = mine.vocabulary.label(x), mine.vocabulary.label(y)
                if len(views) == 1 or None not in change:
                    self._changes[change] = both.circuit.and_(agreed, ours[x], others[y])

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
