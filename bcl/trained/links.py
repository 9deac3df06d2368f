"""How far a model's probability can rise when its sum of trees does."""

from collections.abc import Callable

import numpy as np

from solvers.dominance.bitsets import Array

_STEPS = 1000  # into which the probabilities are divided, where no formula is known
_PROBED = np.array([0.001, 0.02, 0.13, 0.31, 0.5, 0.57, 0.74, 0.9, 0.98, 0.999])


def _line(given: Array, leads: Array) -> tuple[float, float] | None:
    """Return the slope and the intercept by which the `leads` follow from the `given` numbers, if
    they lie on a rising line."""
    if not np.isfinite(leads).all():
        return None
    slope = (leads[-1] - leads[0]) / (given[-1] - given[0])
    intercept = leads[0] - slope * given[0]
    fits = slope > 0 and np.abs(slope * given + intercept - leads).max() < 1e-9 * slope
    return (float(slope), float(intercept)) if fits else None


class Link:
    """The probability as a function of the sum, which is the inverse of a model's `lead`. The sum
    is 0 where the lead is the `offset`.

    A vote is `linear`, and boosting and linear models are logistic. Both have formulas. Any other
    link, such as a calibration, is bounded by a table.
    """

    def __init__(self, lead: Callable[[float], float], offset: float) -> None:
        leads = np.array(list(map(lead, _PROBED.tolist()))) - offset
        self._linear = _line(_PROBED, leads)
        self._logistic = _line(np.log(_PROBED / (1 - _PROBED)), leads)
        self.linear = self._linear is not None
        if not self._linear and not self._logistic:
            self._table = np.array([lead(step / _STEPS) for step in range(1, _STEPS)]) - offset
            with np.errstate(invalid="ignore"):  # a probability that is never reached
                gaps = (self._table[k:] - self._table[:-k] for k in range(1, _STEPS - 1))
                self._least = np.array([np.where(np.isnan(g), np.inf, g).min() for g in gaps])
            self._least = np.minimum.accumulate(self._least[::-1])[::-1]

    def between(self, sums: Array) -> tuple[Array, Array]:
        """Return the least and the greatest probability that each of the `sums` may stand for."""
        if line := self._linear or self._logistic:
            scaled = (sums - line[1]) / line[0]
            found = scaled if self.linear else (1 + np.tanh(scaled / 2)) / 2
            return found, found
        below, above = (self._table.searchsorted(sums, side) for side in ("left", "right"))
        return below / _STEPS, (above + 1) / _STEPS

    def rise(self, lowest: Array, highest: Array, gain: Array) -> Array:
        """Return the most by which the probability rises when a sum between `lowest` and `highest`
        grows by at most a positive `gain`."""
        if self._linear:
            return np.asarray(gain / self._linear[0])
        if self._logistic:  # it is steepest in the middle, and alike on both sides
            lowest = highest = np.clip(self._logistic[1] - gain / 2, lowest, highest)
        found: Array = self.between(highest + gain)[1] - self.between(lowest)[0]
        if self._logistic:
            return found
        return np.minimum(found, (self._least.searchsorted(gain, "right") + 2) / _STEPS)
