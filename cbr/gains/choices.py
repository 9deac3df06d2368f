"""The values to which a feature may be changed."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.space.features import Feature
from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array

TRIED = 50  # Where values must be tried one by one, a number gets this many of its known ones.


class Choices(NamedTuple):
    """Runs of a feature's ranks, in rising order, on each of which the score is constant. A run is
    named by its rank in `rising` if it lies above a case's own value, and else by that in
    `falling`."""

    rising: Array
    falling: Array


class Allowed:
    """The values that the features of a `casebase` may take: those that advice may name, and that
    meet the constraints. A protected feature may change like any other."""

    def __init__(self, casebase: Casebase) -> None:
        self.casebase, self.vocabulary = casebase, casebase.vocabulary
        self.constrained = self.vocabulary.indices(sorted(casebase.constraint.names()))

    def _flags(self, index: int) -> Array:
        return replace(self.vocabulary[index], protected=False).advisable()

    def _real(self, index: int) -> Array:
        """Flag the ranks that some past case has."""
        ranks, blanks = self.casebase.ranks[:, index], self.casebase.blanks
        seen = ranks if blanks is None else ranks[~blanks[:, index]]
        return np.bincount(seen, minlength=self.vocabulary[index].size) > 0

    def _constraint_starts(self, index: int) -> Array:
        """Return the first rank of each run that the constraints do not tell apart."""
        feature = self.vocabulary[index]
        if feature.kind != "numeric":
            return np.arange(feature.size)
        named = self.casebase.constraint.thresholds().get(feature.name, [])
        starts = [feature.nearest(x, True) for x in named]
        starts += [feature.nearest(x, False) + 1 for x in named]
        found = np.unique([0, *starts])
        return found[found < feature.size]

    def in_runs(self, index: int, starts: Array) -> Choices:
        """Return every choice for a feature whose score changes only at the ranks `starts`. A run
        is named by a past case's value if it has one, and by a split only as a last resort."""
        feature, ranks = self.vocabulary[index], np.flatnonzero(self._flags(index))
        starts = np.union1d(starts, self._constraint_starts(index))
        run, merit = starts.searchsorted(ranks, "right"), 2 * self._real(index)[ranks]
        if feature.kind == "numeric":
            merit += feature.cells[ranks] % 2 == 0
        first = np.unique(run, return_index=True)[1]
        orders = (np.lexsort((way * ranks, -merit, run)) for way in (1, -1))
        return Choices(*(ranks[order[first]] for order in orders))

    def known(self, index: int) -> Array:
        """Return the allowed ranks of a feature, without the gaps between its known numbers."""
        feature, flags = self.vocabulary[index], self._flags(index)
        if feature.kind == "numeric":
            flags &= feature.cells % 2 == 1
        return np.flatnonzero(flags)

    def sample(self, index: int) -> Array:
        """Return the `known` ranks of a feature. Of many numbers, only an even spread is kept, with
        both ends and those next to a constraint's."""
        ranks = self.known(index)
        if self.vocabulary[index].kind != "numeric" or len(ranks) <= TRIED:
            return ranks
        edges = ranks.searchsorted(self._constraint_starts(index))
        spread = np.linspace(0, len(ranks) - 1, TRIED).round().astype(int)
        return np.unique(ranks.take(np.r_[spread, edges, edges - 1], mode="clip"))

    @cached_property
    def _domain(self) -> Classifier:
        return Classifier(self.vocabulary, lambda _: (), self.casebase.constraint)

    def admitted(self, ranks: Array, index: int, choices: Choices) -> Array:
        """Flag, for each row of `ranks`, the `choices` of a feature that meet the constraints."""
        runs = self._constraint_starts(index).searchsorted(choices.rising, "right")
        _, first, which = np.unique(runs, return_index=True, return_inverse=True)
        changed = np.repeat(ranks, len(first), axis=0)
        changed[:, index] = np.tile(choices.rising[first], len(ranks))
        flags: Array = self._domain.evaluate([self._domain.domain], changed)[0]
        return flags.reshape(len(ranks), -1)[:, which]


def distances(feature: Feature, choices: Choices, own: Array) -> Array:
    """Return how far each of the `choices` of a `feature` lies from each of the ranks `own`."""
    rising, falling = choices
    if feature.kind == "numeric":
        rising, falling, own = map(feature.numbers, (rising, falling, own))
    found: Array = np.maximum(rising - own[:, None], own[:, None] - falling)
    return found
