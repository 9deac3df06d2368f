"""How an outcome goes with a group or with time, when other columns are held equal.

The estimate is Robinson's (1988): remove from the outcome, and from the cause, what the controls
predict, and take the slope of one remainder on the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.regression.controls import Additive, Control, NoEstimate, indicators
from cbr.regression.intervals import Estimate, Noise
from cbr.regression.selection import selected
from solvers.dominance.bitsets import Array

_OVERLAP = 0.1  # of a cause's variance, which the controls must leave for a comparison
_FEWEST = 8  # cases beyond the number of terms
TOO_FEW = "there are too few independent cases"
DETERMINED = "the other columns all but determine it"


def _slope(noise: Noise, cause: Array) -> Estimate:
    (found,) = noise.slopes(cause, np.zeros(len(cause), int), 1)
    if found is None:
        raise NoEstimate(TOO_FEW)
    return found


@dataclass(frozen=True)
class Effect:
    """What is left of a `cause`, and the `noise` of the outcome, once the controls are allowed
    for."""

    cause: Array
    noise: Noise

    def overall(self) -> Estimate:
        """Estimate the change in the outcome for one unit of the cause."""
        return _slope(self.noise, self.cause)

    def within(self, segments: Array, count: int) -> list[Estimate | None]:
        """Estimate the same in each of `count` `segments` of the cases."""
        return self.noise.slopes(self.cause, segments, count)

    def trend(self, time: Array) -> Estimate:
        """Estimate how that change itself changes for one unit of `time`."""
        weights = self.cause**2
        moving = self.cause * (time - weights @ time / weights.sum())
        return _slope(self.noise.without(self.cause), moving)


class Adjusted:
    """An `outcome`, with its model on some `controls`. Cases with the same number in `clusters`
    are not independent. Whatever the cases cannot tell raises `NoEstimate`."""

    def __init__(self, outcome: Array, controls: Sequence[Control], clusters: Array | None) -> None:
        if not len(outcome) or outcome.min() == outcome.max():
            raise NoEstimate("all cases have the same outcome")
        self.outcome, self.clusters = outcome, clusters
        self._members = None if clusters is None else indicators(clusters)
        self._additive = Additive(controls, len(outcome))
        if len(outcome) - self._additive.rank < _FEWEST:
            raise NoEstimate("there are too few cases for so many columns")
        self._fit = selected(self._additive, outcome, self._members)
        self._terms = self._additive.rank + self._fit.terms.shape[1]

    @property
    def fitted(self) -> Array:
        """The outcome that the controls predict for each case."""
        found: Array = self.outcome - self._fit.residuals
        return found

    def _overlaps(self, left: Array | float, whole: Array | float, terms: int) -> Array:
        """Say whether enough of a cause's sum of squares is `left`. Each term takes its share even
        of a cause that it has nothing to do with."""
        return np.asarray(left > _OVERLAP * whole * (1 - terms / len(self.outcome)) + 1e-9)

    def effect(self, cause: Array) -> Effect:
        """Give a `cause` its own model, and remove the controls from it and from the outcome."""
        if cause.min() == cause.max():
            raise NoEstimate("it has only one value")
        own = selected(self._additive, cause, self._members)
        both = self._fit.extended(own.terms)
        left, terms = both.beyond(own.residuals), self._additive.rank + both.terms.shape[1]
        if not self._overlaps(left @ left, cause.var() * len(cause), terms):
            raise NoEstimate(DETERMINED)
        return Effect(left, Noise(self.outcome, both.residuals, terms, self.clusters))

    def screened(self, groups: Array, count: int) -> list[Estimate | str]:
        """Estimate the effect of each of `count` `groups` against the rest, all at once, with only
        the terms that were chosen for the outcome. Where there is no estimate, give the reason."""
        members, sizes = indicators(groups), np.bincount(groups, minlength=count)
        explained = np.r_[self._additive.coordinates(members), self._fit.terms.T @ members]
        left = sizes.astype(float)
        left[: members.shape[1]] -= np.square(explained).sum(axis=0)
        overlapping = self._overlaps(left, sizes * (1 - sizes / len(groups)), self._terms)
        noise = Noise(self.outcome, self._fit.residuals, self._terms, self.clusters)
        means = noise.slopes(np.ones(len(groups)), groups, count)
        return [
            TOO_FEW if mean is None else mean.inflated(size / own) if enough else DETERMINED
            for mean, size, own, enough in zip(means, sizes, left.tolist(), overlapping)
        ]
