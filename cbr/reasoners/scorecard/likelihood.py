"""How likely outcomes are, given their scores: as grades, or as amounts."""

from typing import NamedTuple, Protocol

import numpy as np

from solvers.dominance.bitsets import Array


def logistic(x: Array) -> Array:
    """Return the probabilities that have the log odds `x`."""
    return 0.5 + 0.5 * np.tanh(x / 2)


class Derivatives(NamedTuple):
    """The first and second derivatives of a loss, by each row's score and by the offsets.

    Each pair in `mixed` gives, for every row, the number of an offset and the second derivative by
    that offset and the row's score.
    """

    slope: Array
    curvature: Array
    offset_slope: Array
    offset_curvature: Array
    mixed: list[tuple[Array, Array]]


class Likelihood(Protocol):
    """The negative log likelihood of some rows' outcomes, as a function of their scores."""

    weights: Array
    outcomes: Array

    def start(self) -> Array:
        """Return good offsets for scores that are all 0."""

    def loss(self, scores: Array, offsets: Array) -> float:
        """Return the negative log likelihood, which is infinite for impossible offsets."""

    def derivatives(self, scores: Array, offsets: Array) -> Derivatives:
        """Return the derivatives of the loss."""


class ProportionalOdds:
    """McCullagh's (1980) model of `outcomes` that are numbered from 0, each of which must occur.

    The log odds of exceeding an outcome are the score less that outcome's offset. With two outcomes
    this is logistic regression. The likelihood of a row is the product of three terms: one for the
    offset below its outcome, one for the offset above, and one for the gap between those.
    """

    def __init__(self, outcomes: Array, weights: Array) -> None:
        self.outcomes, self.weights = outcomes, weights
        self._totals = np.bincount(outcomes, weights)
        top = len(self._totals) - 1
        # Each side has an offset, a sign and a weight for every row.
        self._sides = [(np.zeros_like(outcomes), 2.0 * outcomes - 1, weights)]
        if top > 1:
            self._sides = [
                (np.maximum(outcomes - 1, 0), np.ones(1), weights * (outcomes > 0)),
                (np.minimum(outcomes, top - 1), -np.ones(1), weights * (outcomes < top)),
            ]

    def start(self) -> Array:
        below = self._totals.cumsum()[:-1]
        offsets: Array = np.log(below / (self._totals.sum() - below))
        return offsets

    def loss(self, scores: Array, offsets: Array) -> float:
        if ((gaps := np.diff(offsets)) <= 0).any():
            return np.inf
        total = -self._totals[1:-1] @ np.log(-np.expm1(-gaps))
        for at, sign, weights in self._sides:
            margin = sign * (scores - offsets[at])
            total += weights @ (np.log1p(np.exp(-abs(margin))) - np.minimum(margin, 0))
        return float(total)

    def derivatives(self, scores: Array, offsets: Array) -> Derivatives:
        size, gaps = len(offsets), np.diff(offsets)
        differences, odds = np.diff(np.eye(size), axis=0), np.exp(-gaps) / -np.expm1(-gaps)
        offset_slope = -(self._totals[1:-1] * odds) @ differences
        offset_curvature = differences.T * (self._totals[1:-1] * odds * (1 + odds)) @ differences
        slope, curvature, mixed = np.zeros(len(scores)), np.zeros(len(scores)), []
        for at, sign, weights in self._sides:
            wrong = logistic(sign * (offsets[at] - scores))
            first, second = -sign * weights * wrong, weights * wrong * (1 - wrong)
            slope += first
            curvature += second
            offset_slope -= np.bincount(at, first, size)
            offset_curvature += np.diag(np.bincount(at, second, size))
            mixed.append((at, -second))
        return Derivatives(slope, curvature, offset_slope, offset_curvature, mixed)


class Scatter:
    """Amounts, the `outcomes`, that lie about the score less one offset by the logistic law with
    this `scale`. Its tails are long, so a few vast amounts do not decide the points."""

    def __init__(self, outcomes: Array, weights: Array, scale: float) -> None:
        self.outcomes, self.weights, self.scale = outcomes, weights, scale

    def start(self) -> Array:
        return np.zeros(1)  # the outcomes are centred

    def loss(self, scores: Array, offsets: Array) -> float:
        errors = abs(scores - offsets - self.outcomes) / self.scale
        return float(self.weights @ (errors + 2 * np.log1p(np.exp(-errors)) - np.log(4)))

    def derivatives(self, scores: Array, offsets: Array) -> Derivatives:
        """Return the derivatives of a parabola that touches the loss from above, since the loss
        itself is nearly straight far from the score."""
        errors = scores - offsets - self.outcomes
        halves = np.maximum(abs(errors) / (2 * self.scale), 1e-9)
        curvature = self.weights * np.tanh(halves) / halves / (2 * self.scale**2)
        slope, mixed = curvature * errors, [(np.zeros(len(scores), int), -curvature)]
        total = np.array([[curvature.sum()]])
        return Derivatives(slope, curvature, -slope.sum(keepdims=True), total, mixed)
