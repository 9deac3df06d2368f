"""The ways to score every change of one feature: on trees, on a card, and by running a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bcl.space.merging import rerank
from bcl.space.vocabulary import OPEN
from bcl.trained.cases import flag_of
from bcl.trained.classifier import TrainedModel
from bcl.trained.ensemble import Ensemble
from cbr.casebase import Casebase
from cbr.gains.choices import Allowed, Choices
from cbr.predictors.held import Held
from cbr.reasoners.base import Reasoner
from cbr.reasoners.scorecard.reasoner import Scorecard
from solvers.dominance.bitsets import Array
from solvers.ensembles.profiles import Profiles
from solvers.runtime.limits import check_time

Unit = Literal["probability", "score", "lead", "points", "outcomes"]
_NOISE = 1e-11  # Adding up leaves errs by less than this share of the greatest one.
_RUN = 1 << 16  # A model is run on about this many rows at once.


class Aim(NamedTuple):
    """The wanted outcomes: those from the number `edge` upwards if `way` is 1, and those below it
    if `way` is -1."""

    edge: int
    way: int

    def met(self, outcomes: Array) -> Array:
        """Flag the `outcomes` that are wanted."""
        found: Array = (outcomes != OPEN) & ((outcomes >= self.edge) == (self.way > 0))
        return found


class Scorer(ABC):
    """The scores of some `cases`, and of changes to them, in the features of a `reasoner`.

    `ranks` and `blanks` describe the cases, and `outcomes` has their answers. Gains are in a
    `unit`. They are `exact` if the `choices` of each feature, by index, cover all its values.
    """

    unit: Unit
    exact: bool
    outcomes: Array
    noise = 0.0  # A gain that is no greater than this may be only our own rounding.
    batch = 1024  # the number of cases to ask about at once

    def __init__(self, reasoner: Reasoner, cases: Casebase) -> None:
        self.cases, self.vocabulary = cases, reasoner.vocabulary
        self.allowed = Allowed(reasoner.casebase)
        self.ranks = rerank(cases.ranks, cases.vocabulary, self.vocabulary)
        self.blanks = np.zeros(self.ranks.shape, bool)
        for at, name in enumerate(cases.vocabulary.names):
            if cases.blanks is not None and name in self.vocabulary:
                self.blanks[:, self.vocabulary.index(name)] = cases.blanks[:, at]

    @abstractmethod
    def _choices(self) -> dict[int, Choices]:
        """Return the choices of each feature that may move the score."""

    @cached_property
    def choices(self) -> dict[int, Choices]:
        """The choices of each feature that has any, by index."""
        return {index: own for index, own in self._choices().items() if len(own.rising)}

    @abstractmethod
    def gains(self, rows: Array, aim: Aim) -> Iterator[tuple[int, Array]]:
        """Yield the index of each feature with `choices`, and what each choice gains towards an
        `aim` for each of the cases at these `rows`."""

    @abstractmethod
    def changed(self, rows: Array, indices: Array, ranks: Array) -> tuple[Array, Array | None]:
        """Return the outcomes of the cases at these `rows`, once each has its one of the features
        at `indices` set to its one of the `ranks`. Also return the rise in each one's score, or
        None if what `gains` gave is to be reported."""


class OnCard(Scorer):
    """The points of a `scorecard`."""

    def __init__(self, scorecard: Scorecard, cases: Casebase) -> None:
        super().__init__(scorecard, cases)
        card = self._card = scorecard.card
        self.unit, self.exact = "score" if scorecard.amounts else "points", True
        self._totals = card.totals(self.ranks, self.blanks)
        self.outcomes = card.outcomes(self._totals)

    def _choices(self) -> dict[int, Choices]:
        return {i: self.allowed.in_runs(i, self._card.steps[i].starts) for i in self._card.used}

    def _own(self, rows: Array, index: int) -> Array:
        return self._card.points(index, self.ranks[rows], self.blanks[rows])

    def gains(self, rows: Array, aim: Aim) -> Iterator[tuple[int, Array]]:
        for index, choices in self.choices.items():
            points = self._card.steps[index].at(choices.rising)
            yield index, aim.way * (points - self._own(rows, index)[:, None])

    def changed(self, rows: Array, indices: Array, ranks: Array) -> tuple[Array, Array | None]:
        rise = np.zeros(len(rows), int)
        for index in self.choices:
            at = np.flatnonzero(indices == index)
            rise[at] = self._card.steps[index].at(ranks[at]) - self._own(rows[at], index)
        return self._card.outcomes(self._totals[rows] + rise), self._card.in_units(rise)


class ByRunning(Scorer):
    """A `held` model that is run on known values. Its score is its own if it gives one, and
    otherwise the number of its outcome."""

    def __init__(self, held: Held, cases: Casebase) -> None:
        super().__init__(held, cases)
        matched = self._matched = held.matched
        self._read, self._score = held.read, matched.score
        self._predict = matched.predict or held.classifier.outcomes
        rows, self._given = matched.given(cases)
        self._place, self.outcomes = np.zeros(len(cases), int), np.full(len(cases), OPEN)
        self._place[rows], self._scores = np.arange(len(rows)), np.zeros(len(cases))
        if len(rows):
            self.outcomes[rows] = self._predict(self._given)
            self._scores[rows] = self._score(self._given) if self._score else self.outcomes[rows]
        self.unit, self.exact = "outcomes", False
        if self._score:
            shares = len(self.vocabulary.outcomes) == 2 and (
                self._scores.clip(0, 1) == self._scores
            )
            self.unit = "probability" if np.all(shares) else "score"

    def _choices(self) -> dict[int, Choices]:
        samples = {index: self.allowed.sample(index) for index in self._read}
        return {index: Choices(ranks, ranks) for index, ranks in samples.items()}

    def _inputs(self, rows: Array, indices: Array, ranks: Array) -> Array:
        """Return what the model is given for the changes that `changed` describes."""
        given, inputs = self._given[self._place[rows]], self._matched.inputs
        check_time(1 + len(rows) // 50)
        if self._matched.predict is None:  # A classifier takes ranks.
            given[np.arange(len(rows)), indices] = ranks
            return given
        for column, index in enumerate(inputs.indices):
            if len(at := np.flatnonzero(indices == index)):
                given[at, column] = inputs.numbers(column, ranks[at])
        return given

    def gains(self, rows: Array, aim: Aim) -> Iterator[tuple[int, Array]]:
        for index, (ranks, _) in self.choices.items():
            found = np.full((len(rows), len(ranks)), -np.inf)
            tried = (ranks != self.ranks[rows, index, None]) | self.blanks[rows, index, None]
            if index in self.allowed.constrained:  # The model may refuse what cannot happen.
                tried &= self.allowed.admitted(self.ranks[rows], index, self.choices[index])
            case, choice = np.nonzero(tried)
            for start in range(0, len(case), _RUN):
                at = case[start : start + _RUN], choice[start : start + _RUN]
                given = self._inputs(rows[at[0]], np.full(len(at[0]), index), ranks[at[1]])
                scores = (self._score or self._predict)(given)
                gains = aim.way * (scores - self._scores[rows[at[0]]])
                found[at] = gains if self._score else np.where(scores == OPEN, -np.inf, gains)
            yield index, found

    def changed(self, rows: Array, indices: Array, ranks: Array) -> tuple[Array, Array | None]:
        given = self._inputs(rows, indices, ranks)
        rise = self._score(given) - self._scores[rows] if self._score else None
        return self._predict(given), rise


class OnTrees(ByRunning):
    """A `held` model whose trees can be read, as the `model`. They choose the changes, and the real
    model is run only on those that are reported. If it gives no score, the score is the lead of the
    best wanted class over the best other one."""

    def __init__(self, held: Held, cases: Casebase, model: TrainedModel) -> None:
        super().__init__(held, cases)
        self.exact = True
        names, answered = self.vocabulary.names, self.blanks[self.outcomes != OPEN]
        holed = [index for index in self._read if answered[:, index].any()]
        model = self._knowing(model)
        model = model.allowing_missing(names[index] for index in holed) if holed else model
        ensemble, scoring = model.ensemble, model.parts.scoring
        if scoring and scoring.shares is not None:  # A single tree's own leaves hold only a class.
            ensemble = Ensemble(model.parts.at_cut(scoring.cut), model.reads)
        self._ensemble, self._own = ensemble, model.vocabulary
        self._flags = {index: self._own.index(flag_of(names[index])) for index in holed}
        self._ranks = rerank(cases.ranks, cases.vocabulary, self._own).copy()
        self._ranks[:, list(self._flags.values())] = self.blanks[:, holed]
        self._axes = ensemble.whole.features.tolist()
        scores, self._base = ensemble.leaves.scores, ensemble.parts.base
        # With two classes, and for a regressor's grades, one sum decides the outcome.
        slopes = np.outer(scores[:, 1], np.arange(len(self._base)))
        graded = np.allclose(scores, slopes, rtol=1e-9, atol=0)
        self._one_sum = len(self._base) == 2 or graded
        if graded and model.parts.amount and len(self._given):
            self._score, self.unit = model.parts.amount.predict, "score"
            self._scores[self.outcomes != OPEN] = self._score(self._given)
        elif not self._score:
            self.unit = "lead"
        self._classes = np.arange(2) if self._one_sum else _contenders(scores, self._base)
        self._profiles = Profiles(ensemble.leaves, self._summed(scores))
        self.batch, self.noise = self._profiles.batch, _NOISE * float(np.abs(scores).max())

    def _summed(self, scores: Array) -> Array:
        """Return the columns of `scores` by class that need adding up."""
        found: Array = np.diff(scores[:, :2]) if self._one_sum else scores
        return found

    def _knowing(self, model: TrainedModel) -> TrainedModel:
        """Return the `model` in a vocabulary whose ranks decide the score of each case."""
        return model

    def _choices(self) -> dict[int, Choices]:
        grid, read = self._ensemble.whole, set(self._read)
        starts = ((index, grid.first_ranks(axis)) for axis, index in enumerate(self._axes))
        return {index: self.allowed.in_runs(index, own) for index, own in starts if index in read}

    def _cell(self, index: int, ranks: Array) -> Array:
        """Return the trees' cell for each of these `ranks` of a feature."""
        ours, theirs = self.vocabulary[index], self._own[index]
        ranks = ranks if ours.values is theirs.values else theirs.ranks_of(ours)[ranks]
        starts = self._ensemble.whole.first_ranks(self._axes.index(index))
        found: Array = starts.searchsorted(ranks, "right") - 1
        return found

    @cached_property
    def _cells(self) -> dict[int, Array]:
        """The cell of each choice of each feature."""
        return {index: self._cell(index, own.rising) for index, own in self.choices.items()}

    def _lead(self, sums: Array, aim: Aim) -> Array:
        """Return the score towards an `aim`, from the trees' `sums` by class."""
        if self._one_sum:
            return np.asarray(aim.way * sums[0])
        wanted = aim.met(self._classes)
        if not wanted.any():
            return np.zeros(sums.shape[1:])
        ours, others = (
            np.max([sums[x] + self._base[x] for x in self._classes[side]], axis=0)
            for side in (wanted, ~wanted)
        )
        return np.asarray(ours - others)

    def _sums(self, ranks: Array) -> tuple[Array, Iterator[tuple[int, Array]]]:
        """Return the trees' sums at rows of `ranks`, and for each feature with `choices`, the sums
        with each of them."""
        sums, changes = self._profiles.through(self._ensemble.whole.cells(ranks))
        along = ((index, own) for index, own in zip(self._axes, changes) if index in self.choices)
        return sums, ((i, own.take(self._cells[i], 2) + sums[..., None]) for i, own in along)

    def gains(self, rows: Array, aim: Aim) -> Iterator[tuple[int, Array]]:
        sums, along = self._sums(self._ranks[rows])
        now = self._lead(sums, aim)[:, None]
        for index, moved in along:
            if len(blank := np.flatnonzero(self.blanks[rows, index])):
                filled = self._ranks[rows[blank]]
                filled[:, self._flags[index]] = 0
                moved[:, blank] = next(own for i, own in self._sums(filled)[1] if i == index)
            yield index, self._lead(moved, aim) - now


class OnWeights(OnTrees):
    """A linear model. With two outcomes, the best number is at an end or at a turn of a feature's
    scores, so only a few are tried. With more it may lie anywhere, and the gains are not exact."""

    def __init__(self, held: Held, cases: Casebase, model: TrainedModel) -> None:
        super().__init__(held, cases, model)
        continuous, self.batch = set(model.ensemble.continuous), Scorer.batch
        self.exact = not continuous or (
            self._one_sum and continuous.isdisjoint(self.allowed.constrained)
        )

    def _knowing(self, model: TrainedModel) -> TrainedModel:
        numbers = {f.name: f.values for f in self.cases.vocabulary if f.kind == "numeric"}
        return model.with_vocabulary(model.vocabulary.with_values(numbers))

    @cached_property
    def _curves(self) -> list[Array]:
        """For each axis, how much more each cell scores than the first, by class."""
        _, changes = self._profiles.through(np.zeros((1, len(self._axes)), int))
        return [own[:, 0] for own in changes]

    def _choices(self) -> dict[int, Choices]:
        found = {}
        for index, curve in zip(self._axes, self._curves):
            if index in self._read:
                ranks = self.allowed.known(index)
                if index in self._ensemble.continuous:
                    slopes = np.sign(np.diff(curve[:, self._cell(index, ranks)]).round(12))
                    turns = ranks[1:-1][np.diff(slopes).any(axis=0)]
                    ranks = np.union1d(self.allowed.sample(index), turns)
                found[index] = Choices(ranks, ranks)
        return found

    def _sums(self, ranks: Array) -> tuple[Array, Iterator[tuple[int, Array]]]:
        sums = self._summed(self._ensemble.trees.totals(ranks)).T
        cells = self._ensemble.whole.cells(ranks).T
        along = (
            (index, (sums - curve[:, own])[..., None] + curve[:, None, self._cells[index]])
            for index, curve, own in zip(self._axes, self._curves, cells)
            if index in self.choices
        )
        return sums, along


def _contenders(scores: Array, base: Array) -> Array:
    """Return the classes but those that the model was never trained on, each of which has another's
    `scores` and a lower `base`."""
    totals, classes = scores.sum(axis=0), range(len(base))

    def trails(x: int, y: int) -> bool:
        alike = totals[x] == totals[y] and np.array_equal(scores[:, x], scores[:, y])
        return bool(alike and base[x] < base[y])

    return np.array([x for x in classes if not any(trails(x, y) for y in classes)])
