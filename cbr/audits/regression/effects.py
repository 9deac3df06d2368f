"""How an outcome goes with a group or with time, when other columns are held equal.

The estimate is Robinson's (1988): remove from the outcome, and from the cause, what the controls
predict, and take the slope of one remainder on the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.audits.regression.controls import Additive, Control, NoEstimate, indicators
from cbr.audits.regression.intervals import Estimate, Noise
from cbr.audits.regression.selection import Fit, selected
from solvers.dominance.bitsets import Array

_OVERLAP = 0.1  # of a cause's variance, which the controls must leave for a comparison
_IN_STRATA = 0.01  # the same where a category explains it, since that leaves no misfit
_SOME = 2000  # clusters, from which the terms' share of them is estimated
_FEWEST = 8  # cases beyond the number of terms
# A sample for one group has so many other cases for each of its own, which widens its interval by
# about 3%, and at least so many for each term and in all.
_FOR_A_CASE, _FOR_A_TERM, _COMPARED = 16, 20, 3000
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
        """Estimate the effect of one unit of the cause in each of `count` `segments` of cases."""
        return self.noise.slopes(self.cause, segments, count)

    def trend(self, time: Array) -> tuple[Estimate, float]:
        """Estimate how that change itself changes for one unit of `time`, and return with it the
        time at which it has its overall value."""
        middle = float(self.cause**2 @ time / (self.cause @ self.cause))
        return _slope(self.noise.without(self.cause[:, None]), self.cause * (time - middle)), middle

    def beside(self, others: Sequence["Effect"]) -> Estimate:
        """Estimate the effect with some `others` held equal too. For a group, that compares it with
        the cases that are in none of those."""
        causes = np.column_stack([other.cause for other in others])
        own = self.cause - causes @ np.linalg.lstsq(causes, self.cause)[0]
        return _slope(self.noise.without(causes), own)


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

    def _overlaps(
        self, left: Array | float, whole: Array | float, terms: int, least: float
    ) -> Array:
        """Say whether at `least` a share of a cause's sum of squares is `left`. Each term takes its
        share even of a cause that it has nothing to do with."""
        return np.asarray(left > least * whole * (1 - terms / len(self.outcome)) + 1e-9)

    def _noise(self, fit: Fit) -> Noise:
        between = 0.0
        if self._members is not None:
            some = self._members[:, :_SOME]
            sums = np.r_[self._additive.coordinates(some), fit.terms.T @ some]
            each = (np.square(sums).sum(axis=0) / some.sum(axis=0)).mean()
            between = each * self._members.shape[1]
        terms = self._additive.rank + fit.terms.shape[1]
        return Noise(self.outcome, fit.residuals, terms, self.clusters, between)

    def effect(self, cause: Array, in_strata: bool = False) -> Effect:
        """Give a `cause` its own model, and remove the controls from it and from the outcome. Less
        of it need be left if it mostly lies `in_strata` that the controls hold equal."""
        if cause.min() == cause.max():
            raise NoEstimate("all the cases used are alike in it")
        own = selected(self._additive, cause, self._members)
        both = self._fit.extended(own.terms)
        left, terms = both.beyond(own.residuals), self._additive.rank + both.terms.shape[1]
        least = _IN_STRATA if in_strata else _OVERLAP
        if not self._overlaps(left @ left, cause.var() * len(cause), terms, least):
            raise NoEstimate(DETERMINED)
        return Effect(left, self._noise(both))

    def sampled_effect(self, member: Array, in_strata: bool = False) -> Effect:
        """Return the `effect` of being a `member` of a small group, from all its cases and a sample
        of the others. The cases must be in a random order.

        Cases that are like the group's are drawn more often. The draw ignores the outcomes, so it
        leaves their model as it is, and what all the cases predict is held equal too.
        """
        size, own = len(member), int(member.sum())
        wanted = own + max(_FOR_A_CASE * own, _FOR_A_TERM * self._additive.rank, _COMPARED)
        if 2 * wanted > size:
            return self.effect(member, in_strata)
        alike = np.maximum(member - self._additive.residuals(member), own / size / 4).round(9)
        turns = np.where(member > 0, -1, np.arange(size) / alike)
        rows = np.flatnonzero(turns <= np.partition(turns, wanted)[wanted])
        controls = [*self._additive.controls, Control(self.fitted.round(9))]
        controls = [Control(each.values[rows], each.categorical) for each in controls]
        clusters = self.clusters
        clusters = None if clusters is None else np.unique(clusters[rows], return_inverse=True)[1]
        try:
            return Adjusted(self.outcome[rows], controls, clusters).effect(member[rows], in_strata)
        except NoEstimate:  # which all the cases may still give
            return self.effect(member, in_strata)

    def screened(self, groups: Array, count: int) -> list[Estimate | str]:
        """Estimate the effect of each of `count` `groups` against the rest, all at once, with only
        the terms that were chosen for the outcome. Where there is no estimate, give the reason."""
        members, sizes = indicators(groups), np.bincount(groups, minlength=count)
        explained = np.r_[self._additive.coordinates(members), self._fit.terms.T @ members]
        left = sizes.astype(float)
        left[: members.shape[1]] -= np.square(explained).sum(axis=0)
        overlapping = self._overlaps(left, sizes * (1 - sizes / len(groups)), self._terms, _OVERLAP)
        means = self._noise(self._fit).slopes(np.ones(len(groups)), groups, count)
        return [
            TOO_FEW if mean is None else mean.inflated(size / own) if enough else DETERMINED
            for mean, size, own, enough in zip(means, sizes, left.tolist(), overlapping)
        ]
