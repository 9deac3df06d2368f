"""A slope with its uncertainty, from the residuals of an outcome and of a cause."""

from copy import copy
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from solvers.dominance.bitsets import Array

LEVEL = 0.05
_POWER = 0.8  # the chance of showing a gap of the size that is called detectable
_FEWEST = 2.5  # independent cases, in effect, below which nothing is estimated
_PRIOR_CASES = 10  # that the model's variance counts for, where the outcome is not yes or no


@dataclass(frozen=True)
class Estimate:
    """A `value` with two standard errors, of which the less favourable decides.

    `model_error` assumes that the cases vary as others with the same prediction do. `robust_error`
    is the sandwich estimate from the cases themselves, with so many degrees of `freedom`.
    """

    value: float
    model_error: float
    robust_error: float
    freedom: float

    def margin(self, level: float = LEVEL) -> float:
        """Return half the width of the interval that misses with probability `level`."""
        from scipy.special import stdtrit

        normal, student = -NormalDist().inv_cdf(level / 2), -stdtrit(self.freedom, level / 2)
        return float(max(normal * self.model_error, student * self.robust_error))

    def p(self, against: float = 0) -> float:
        """Return the two-sided p-value of the hypothesis that the true value is `against`."""
        from scipy.special import ndtr, stdtr

        if (distance := abs(self.value - against)) < 1e-12:
            return 1.0
        normal = ndtr(-distance / max(self.model_error, 1e-300))
        student = stdtr(self.freedom, -distance / max(self.robust_error, 1e-300))
        return float(2 * max(normal, student))

    def detectable(self, level: float) -> float:
        """Return the true value that a test at this `level` would show four times in five."""
        error = max(self.model_error, self.robust_error)
        return self.margin(level) + NormalDist().inv_cdf(_POWER) * error

    def negated(self) -> "Estimate":
        """Return the estimate of the opposite difference."""
        return replace(self, value=-self.value)

    def inflated(self, factor: float) -> "Estimate":
        """Return the estimate for a cause of which controls explain all but 1 / `factor`."""
        errors = {key: vars(self)[key] * factor**0.5 for key in ("model_error", "robust_error")}
        return replace(self, value=self.value * factor, **errors)


def ends(estimate: Estimate, widest: float = np.inf) -> tuple[float, float]:
    """Return the ends of an `estimate`'s 95% interval, within the `widest` that the truth can be
    on either side of zero."""
    value, margin = estimate.value, estimate.margin()
    return max(value - margin, min(value, -widest)), min(value + margin, max(value, widest))


def interval(
    estimate: Estimate | None, widest: float = np.inf
) -> tuple[float | None, float | None, float | None]:
    """Return an `estimate`'s value and its `ends` within the `widest`, if there is one."""
    return (None, None, None) if estimate is None else (estimate.value, *ends(estimate, widest))


def p_of_differing(estimates: list[Estimate]) -> float:
    """Return the p-value of Cochran's Q, for the hypothesis that all estimate the same value."""
    from scipy.special import chdtrc

    values = np.array([estimate.value for estimate in estimates])
    weights = np.array([(1.96 / max(estimate.margin(), 1e-12)) ** 2 for estimate in estimates])
    common = weights @ values / weights.sum()
    # Each p-value becomes a normal score, which allows for estimates from few cases.
    scores = [NormalDist().inv_cdf(max(e.p(common) / 2, 1e-300)) for e in estimates]
    return float(chdtrc(len(estimates) - 1, np.square(scores).sum()))


class Noise:
    """The `residuals` of an `outcome` after a fit on so many `terms`, and how much each case's
    outcome varies. Cases with the same number in `clusters` are not independent, and the fit
    has used up so many degrees of freedom `between` those clusters."""

    def __init__(
        self, outcome: Array, residuals: Array, terms: int, clusters: Array | None, between: float
    ) -> None:
        size = len(outcome)
        self.residuals, self.clusters = residuals, clusters
        units = size if clusters is None else int(clusters.max()) + 1
        self.freedom = max(1, min(units - 1, size - terms))
        self.correction = self.between_correction = size / max(1, size - terms)
        fitted, self.binary = outcome - residuals, bool(np.isin(outcome, (0, 1)).all())
        if self.binary:
            least = min(outcome.mean(), 1 - outcome.mean(), 0.04) / 4
            chance = fitted.clip(least, 1 - least)
            self.variance = chance * (1 - chance) * self.correction
        else:
            rounded = (fitted / max(outcome.std(), 1e-300)).round(7)
            cuts = np.quantile(rounded, np.linspace(0, 1, min(10, size // 50) + 1)[1:-1])
            band = np.searchsorted(cuts, rounded)
            means = np.bincount(band, residuals**2) / np.maximum(1, np.bincount(band))
            self.variance = means[band] * self.correction
        self.correlation = 0.0
        if clusters is not None:
            shared = (np.bincount(clusters, residuals) ** 2).sum() - residuals @ residuals
            most = np.bincount(clusters, residuals**2) @ (np.bincount(clusters) - 1)
            self.correlation = float(np.clip(shared / max(most, 1e-300), 0, 1))
            self.between_correction = max(self.correction, units / max(units / 10, units - between))

    def without(self, causes: Array) -> "Noise":
        """Return the noise that is left once the slopes on the columns of `causes` are removed."""
        rest = copy(self)
        rest.residuals = self.residuals - causes @ np.linalg.lstsq(causes, self.residuals)[0]
        return rest

    def slopes(self, cause: Array, segments: Array, count: int) -> list[Estimate | None]:
        """Estimate the slope of the residuals on a `cause`, which has been adjusted likewise, in
        each of `count` `segments`. It is None where too few independent cases bear on it."""
        if self.clusters is None:
            unit, owner = np.arange(len(cause)), segments
        else:
            keys, unit = np.unique(self.clusters * count + segments, return_inverse=True)
            owner = keys % count

        def summed_squares(values: Array) -> Array:
            return np.bincount(owner, np.bincount(unit, values) ** 2, count)

        information = np.maximum(np.bincount(segments, cause**2, count), 1e-12)
        values = np.bincount(segments, cause * self.residuals, count) / information
        cases = information**2 / np.maximum(summed_squares(cause**2), 1e-20)
        robust = summed_squares(cause * (self.residuals - values[segments] * cause))
        robust *= self.correction * cases / np.maximum(cases - 1, 1)
        spread = cause * np.sqrt(self.variance)
        model = (1 - self.correlation) * np.bincount(segments, spread**2, count)
        model += self.correlation * summed_squares(spread)
        if count == 1 and not self.binary:  # a large group may show that it varies less
            model += (np.minimum(robust, model) - model) * cases / (cases + _PRIOR_CASES)
        # The fit shrinks the clusters' sums more than single rows, which matters as far as the
        # cause is the same throughout a cluster.
        shared = np.bincount(owner, np.bincount(unit, cause) ** 2 / np.bincount(unit), count)
        more = 1 + (self.between_correction / self.correction - 1) * shared / information
        errors = np.sqrt(more * np.array([model, robust])) / information
        # For independent answers of yes or no, the model's error is the guard against few cases.
        guarded = self.binary and self.clusters is None
        freedom = np.clip(cases - 1, self.freedom if guarded else 1, self.freedom)
        rows = np.c_[values, errors.T, freedom].tolist()
        return [Estimate(*row) if n >= _FEWEST else None for row, n in zip(rows, cases.tolist())]
