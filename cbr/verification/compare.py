"""Where two classifiers differ."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import permutations
from operator import or_
from typing import Protocol, runtime_checkable

import numpy as np

from bcl.circuits.sampling import Estimate, Sample, Shares, sample
from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, checking_types
from bcl.explaining.implicants import prime_cover
from bcl.options import either
from bcl.space.merging import merged, rerank
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Situation, Vocabulary
from bcl.syntax.terms import Term
from bcl.trained.classifier import TrainedModel
from cbr.phrases import series
from cbr.predictors.held import Held
from cbr.reasoners.base import Reasoner
from cbr.reasoners.hierarchy.fits import Fits
from cbr.verification.differences import Change, ChangeCounts, Difference, Differences
from cbr.verification.predictors.proof_caveats import constant, doubted, left_out, misfed
from cbr.verification.sampled import Pair, Sampled
from cbr.verification.scope import cut
from solvers.boolean.circuit import FALSE, TRUE
from solvers.runtime.limits import OutOfEffort, Stopped, check_time
from solvers.runtime.locks import exclusive, exclusive_property

MAX_GRADES = 100  # a stated limit
_TRIED = 2000  # examples of each side, before the solver; a guess


@runtime_checkable
class Ranged(Protocol):
    """A reasoner that answers with a range of outcomes, as precedent does."""

    def bound(self, x: int) -> Classifier:
        """Return the classifier for the lower end of the range (`x` is 1), or the upper (0)."""


def _widened(side: Reasoner | Classifier, other: Reasoner | Classifier) -> Reasoner | Classifier:
    """Return the side, with an answer for each value that the other has on a scale or in a
    category."""
    own, theirs = side.vocabulary.unlearned(), other.vocabulary.unlearned()
    theirs = theirs.with_features(f for f in theirs if f.name not in own.aside)
    if missing := [f.name for f in own if f.name in other.vocabulary.aside]:
        raise InputError(
            f"only one side sets {missing[0]!r} aside. "
            + either(
                f"Load both with protected=[{missing[0]!r}], or with protected=[].",
                f'Add --protected {missing[0]} for both to, or --protected "" for neither.',
            )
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


def _above_floors(own: Vocabulary, other: Vocabulary) -> Vocabulary:
    """Return a vocabulary without the numbers that a trained model with the `other` does not
    take."""
    floors = {f.name: f.minimum for f in other if f.declared_minimum is not None}
    return own.with_features(
        f if f.kind != "numeric" or (floor := floors.get(f.name)) is None else f.with_floor(floor)
        for f in own
    )


def _beside(held: Reasoner, *sides: Classifier) -> tuple[Vocabulary, Vocabulary]:
    """Return vocabularies to merge, for a trained model that may read columns which the other side
    ignores. That side's orders come first, since the model can take any."""
    other = next((side for side in sides if side is not held.classifier), sides[0]).vocabulary
    own = held.classifier.vocabulary
    features = [*other, *(feature for feature in own if feature.name not in other)]
    known = [*own, *(feature for feature in other if feature.name not in own)]
    first = sides[0].vocabulary.with_features(features)
    second = sides[1].vocabulary.with_features(known)
    return _above_floors(first, second), _above_floors(second, first)


def _views(*sides: Reasoner | Classifier) -> list[list[Classifier]]:
    """Return the pairs of classifiers to compare. Graded precedents must agree on each end of the
    range."""
    ranged = [side for side in sides if isinstance(side, Ranged) and side.vocabulary.graded]
    if len(ranged) == len(sides):
        return [[side.bound(x) for side in ranged] for x in (1, 0)]
    return [[side.classifier if isinstance(side, Reasoner) else side for side in sides]]


def _places(first: Vocabulary, second: Vocabulary) -> list[int]:
    """Return the second's number for each outcome of the first. Numbers stand for any that are in
    order."""
    for own, other in ((first, second), (second, first)):
        with suppress(InputError):
            order = list(map(own.outcome, other.outcomes))
            if sorted(order) == list(range(len(own.outcomes))):
                return order if own is second else np.argsort(order).tolist()
    names = (series(vocabulary.outcomes[:20]) for vocabulary in (first, second))
    raise InputError(f"the outcomes differ: {' against '.join(names)}. Give them the same names.")


class Comparison:
    """A comparison of a `first` and a `second` classifier, over the features of both, and the
    situations that meet the constraints of both."""

    def __init__(self, first: Reasoner | Classifier, second: Reasoner | Classifier) -> None:
        self._sides = first, second
        self._casebase = first.casebase if isinstance(first, Reasoner) else None
        self._held = held = [side for side in self._sides if isinstance(side, Held)]
        views = _views(
            *(self._sides if held else (_widened(first, second), _widened(second, first)))
        )
        one, other = views[0]
        if len(one.vocabulary.outcomes) > MAX_GRADES:
            raise InputError(
                f"it compares at most {MAX_GRADES} grades. Split them with"
                f" {either('reasoner.split(grade)', '--at-least')}."
            )
        both = _beside(held[-1], one, other) if held else (one.vocabulary, other.vocabulary)
        self.vocabulary = vocabulary = merged(*both)
        self._views = views
        self._places = _places(one.vocabulary, other.vocabulary)

        def domain(state: State) -> int:
            limited = (side for side in (one, other) if side.domain != TRUE)
            return state.circuit.all(s.exists_at(state.seen_as(s.vocabulary)) for s in limited)

        self._both = Classifier(vocabulary, partial(self._outcomes, one), domain)
        if self.constrained and self._both.find() is None:
            raise InputError(
                "no situation meets the constraints of both, so there is nothing to compare."
                " Correct one of them."
            )
        self.lock = self._both.lock
        self._sampled = (
            None if views[1:] else Sampled.where_quicker(vocabulary, views[0], self._places)
        )

    def _outcomes(self, side: Classifier, state: State) -> list[int]:
        """Return the literal for each outcome of one `side` at a `state`. A trained model may tell
        more values apart once it knows them."""
        finer = not np.array_equal(side.vocabulary.sizes, self.vocabulary.sizes)
        if finer and isinstance(side, TrainedModel):
            side = side.with_vocabulary(self.vocabulary.with_outcomes(side.vocabulary.outcomes))
        return list(side.outcomes_within(state))

    @exclusive_property
    def _changes(self) -> dict[Change, int]:
        """The literal for each pair of different outcomes."""
        circuit, changes = self._both.circuit, dict[Change, int]()
        for mine, theirs in self._views:
            agreed = -circuit.any(changes.values())  # so that no situation counts twice
            state, built = self._both.state, mine is self._views[0][0]
            ours = list(self._both.t[:OPEN]) if built else self._outcomes(mine, state)
            others = self._outcomes(theirs, state)
            others = [others[x] for x in _places(mine.vocabulary, theirs.vocabulary)]
            for own in (ours, others):
                own.append(-circuit.any(own))
            for x, y in permutations(range(OPEN, len(ours) - 1), 2):
                change = mine.vocabulary.label(x), mine.vocabulary.label(y)
                if len(self._views) == 1 or None not in change:
                    same = ours[x] == others[x] or ours[y] == others[y]  # needs no solver
                    changes[change] = FALSE if same else circuit.and_(agreed, ours[x], others[y])
        return changes

    @exclusive_property
    def _sample(self) -> Sample:
        return sample(self._both)

    def _change(self, pair: Pair) -> Change:
        label = self._views[0][0].vocabulary.label
        return label(pair[0]), None if pair[1] == OPEN else label(self._places.index(pair[1]))

    @exclusive_property
    def _seen(self) -> dict[Situation, Pair]:
        """The differences that were found by running both sides on a sample, with no circuit."""
        if self._sampled:
            return self._sampled.differences(self._sample.ranks)
        sides = self._views[0]
        # Where findings are searched for, the circuit may be out of reach.
        if all(isinstance(side.structure, Fits) for side in sides) and not self.constrained:
            return Sampled(self.vocabulary, sides, self._places).at_unshared_cases()
        return {}

    def _seen_where(self, decided: bool) -> dict[Situation, Pair]:
        return {s: pair for s, pair in self._seen.items() if not (decided and OPEN in pair)}

    def _occurring(self, decided: bool = False) -> Iterator[tuple[Change, int]]:
        """Yield the changes that some situation shows. Proving that the others never occur comes
        last. With `decided`, those to or from undecided are left out."""
        circuit = self._both.circuit
        left = {
            change: x for change, x in self._changes.items() if not (decided and None in change)
        }
        examples = np.vstack(
            [rerank(s.examples[:_TRIED], s.vocabulary, self.vocabulary) for s in self._views[0]]
        )
        *shown, possible = self._both.evaluate([*left.values(), self._both.domain], examples)
        for change, rows in zip(list(left), shown):
            if (rows & possible).any():
                yield change, left.pop(change)
        while found := self._both.find(circuit.any(left.values())):
            false = self._both.false_inputs(found)
            change = next(change for change, x in left.items() if circuit.value(x, false))
            yield change, left.pop(change)

    def __reduce__(self) -> tuple[object, ...]:
        return Comparison, self._sides

    def __repr__(self) -> str:
        try:
            if self.equivalent:
                return "<Equivalent>"
        except Stopped as stop:
            return f"<Unknown: {stop}>"
        found = next(iter(self.differences(1)))
        return f"<Not equivalent: at {found.where}, {found.first} against {found.second}>"

    @exclusive_property
    def equivalent(self) -> bool:
        """Whether they agree everywhere in the `scope`. It raises `Stopped` if a trained model may
        not be run as its user runs it, or agrees only by giving one answer."""
        same = not self._seen and next(self._occurring(), None) is None
        for held in self._held:
            if why := (doubted(held) or constant(held, by_form=True)) if same else misfed(held):
                raise Stopped(why)
        return same

    @property
    def constrained(self) -> bool:
        """Whether either side has constraints."""
        return self._both.domain != TRUE

    @property
    def scope(self) -> str:
        """The situations on which they are compared, and what the comparison leaves out."""
        reasoners = [side for side in self._sides if isinstance(side, Reasoner)]
        parts = [f"all {self.vocabulary.noun}"]
        if self.constrained:
            parts[0] += " that meet the constraints of both"
        if any(side.casebase.blanks is not None for side in reasoners):
            parts.append("with no value missing")
        parts += [part for held in self._held for part in left_out(held)]
        scope = ", ".join(dict.fromkeys(parts))
        if reasoners:
            scope += cut(reasoners[0].casebase)
        binding = (r for r in reasoners if isinstance(r, Ranged) and not r.vocabulary.graded)
        if any(side.conflict_counts.any() for side in binding):
            scope += ", where open and in conflict both count as undecided"
        return scope

    def __bool__(self) -> bool:
        return self.equivalent

    @exclusive_property
    def counts(self) -> ChangeCounts:
        """Exactly how many situations get each pair of different outcomes."""
        return ChangeCounts(self._counts(quick=False), self._casebase)

    def _counts(self, quick: bool) -> dict[Change, int]:
        if self.equivalent:
            return {}
        if quick and self._sampled:
            raise OutOfEffort
        counts = self._both.counts(list(self._changes.values()), quick)
        return {change: count for change, count in zip(self._changes, counts) if count}

    @exclusive
    def measure(self) -> dict[Change, int] | Shares[Change]:
        """Return the `counts`, if about a second's work gives them, and otherwise the
        `estimate`."""
        try:
            return self._counts(quick=True)
        except OutOfEffort:
            return self.estimate()

    @exclusive
    def estimate(self) -> Shares[Change]:
        """Return the share of situations on which they differ, from a seeded uniform sample:
        overall, and for each pair of outcomes that the sample shows. Others may occur too."""
        ranks = self._sample.ranks
        if self._sampled:
            first, second, differ = self._sampled.outcomes(ranks)
            pairs = sorted(set(zip(first[differ].tolist(), second[differ].tolist())))
            flags = {self._change((x, y)): (first == x) & (second == y) for x, y in pairs}
        else:
            flags = dict(zip(self._changes, self._both.evaluate([*self._changes.values()], ranks)))
            differ = reduce(or_, flags.values())
        parts = {change: Estimate.of(own) for change, own in flags.items() if own.any()}
        return Shares(self._sample.total, parts, Estimate.of(differ))

    def differences(
        self, limit: int | None = None, timeout: float | None = None, decided: bool = False
    ) -> Differences:
        """Return up to `limit` situations on which they differ, within `timeout` seconds. With
        `decided`, only those that both decide count."""

        def search() -> Iterator[Difference]:
            seen = self._seen_where(decided)
            for situation, pair in seen.items():
                yield Difference(situation, *self._change(pair))
            for change, x in self._occurring(decided):
                yield from (
                    Difference(s, *change) for s in self._both.situations(x) if s not in seen
                )

        return Differences(search(), limit, timeout, self.lock, casebase=self._casebase)

    def rules(
        self, limit: int | None = None, timeout: float | None = None, decided: bool = False
    ) -> Differences:
        """Return prime implicants that together cover the differences or, with `decided`, those
        where both decide."""

        def search() -> Iterator[Difference]:
            known: dict[Change, list[Term]] = defaultdict(list)
            for situation, pair in self._seen_where(decided).items():
                own = known[change := self._change(pair)]
                check_time()
                covered = any(term.true_of(situation) for term in own)
                rule = (
                    self._sampled.rule(situation, pair) if self._sampled and not covered else None
                )
                if rule is not None:
                    own.append(rule)
                    yield Difference(rule, *change)
            around = self._sampled.rule_at if self._sampled and self._sampled.is_exact else None
            for change, x in self._occurring(decided):
                terms = prime_cover(self._both, x, known[change], around=around)
                yield from (Difference(term, *change) for term in terms)

        return Differences(search(), limit, timeout, self.lock, casebase=self._casebase)


@checking_types
def compare(first: Reasoner | Classifier, second: Reasoner | Classifier) -> Comparison:
    """Return where the `first` and the `second` differ: two models of one casebase, two versions of
    a casebase, or any two classifiers."""
    return Comparison(first, second)
