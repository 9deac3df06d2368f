"""Steps that are never negative, by penalised likelihood and Newton's method."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from cbr.reasoners.scorecard.likelihood import Likelihood
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

_CHUNK = 1 << 19  # cells of the design that are held at once
# From so many rows, and terms for each feature, tallying pairs of codes was measured to be quicker.
_TALLIED_ROWS, _TALLIED_TERMS = 1000, 6
_ROUNDS = 50  # of Newton's method, and of pivoting; a few are the rule
# Newton's method stops once a round gains less than this share of the loss, or this much in all.
_SHARE, _GAIN = 1e-3, 0.05
_LARGE = 1.0  # a step from which the loss is far from quadratic


def _tallied_gram(features: list[tuple[Array, Array]], weights: Array) -> Array:
    """Return `Design.gram` for `features`, each given by its codes and its table, from the sum of
    the `weights` at each pair of codes."""
    width, blocks = max(table.shape[1] for _, table in features), dict[tuple[int, int], Array]()
    for first, (codes, table) in enumerate(features):
        check_time(0)
        lines = codes.astype(np.intp) * width
        for second, (others, theirs) in enumerate(features[: first + 1]):
            tally = np.bincount(lines + others, weights, width**2).reshape(width, width)
            blocks[first, second] = table @ tally[: table.shape[1], : theirs.shape[1]] @ theirs.T
            blocks[second, first] = blocks[first, second].T
    every = range(len(features))
    return np.block([[blocks[first, second] for second in every] for first in every])


@dataclass(frozen=True, eq=False)
class Design:
    """The terms of a regression on features that each have a few `codes`, one for every row.

    A feature's table has a line for each of its terms, which gives the term's value at each code.
    """

    codes: list[Array]
    tables: list[Array]

    @cached_property
    def owners(self) -> Array:
        """The number of the feature of each term."""
        return np.repeat(np.arange(len(self.tables)), [len(table) for table in self.tables])

    def by_feature(self, values: Array) -> list[Array]:
        """Split `values`, one for each term, into those of each feature."""
        ends = accumulate(map(len, self.tables), initial=0)
        return [values[start:end] for start, end in pairwise(ends)]

    def only(self, kept: Array) -> "Design":
        """Return the design with only the terms that are flagged as `kept`."""
        return replace(self, tables=[t[own] for t, own in zip(self.tables, self.by_feature(kept))])

    def scores(self, steps: Array, size: int) -> Array:
        """Return, for each of the `size` rows, the sum of its terms times these `steps`."""
        scores = np.zeros(size)
        for codes, table, own in zip(self.codes, self.tables, self.by_feature(steps)):
            if len(own):
                scores += (own @ table).take(codes)
        return scores

    def sums(self, values: Array, groups: Array | None = None, count: int = 1) -> Array:
        """Return each term's sum over the rows, times their `values`, in a column for each of so
        many `groups` of rows."""
        parts = [np.zeros((0, count))]
        for codes, table in zip(self.codes, self.tables):
            if len(table):
                cells = codes if count == 1 else codes.astype(int) * count + groups
                totals = np.bincount(cells, values, table.shape[1] * count)
                parts.append(table @ totals.reshape(-1, count))
        return np.vstack(parts)

    def gram(self, weights: Array) -> Array:
        """Return the weighted sums of the products of each two terms."""
        size = len(self.owners)
        gram, step = np.zeros((size, size)), _CHUNK // max(1, size)
        used = [(codes, table) for codes, table in zip(self.codes, self.tables) if len(table)]
        if len(weights) >= _TALLIED_ROWS and size >= _TALLIED_TERMS * len(used) > 0:
            return _tallied_gram(used, weights)
        for start in range(0, len(weights) if size else 0, step):
            check_time(0)
            rows = slice(start, start + step)
            terms = np.vstack([table.take(codes[rows], axis=1) for codes, table in used])
            terms *= np.sqrt(weights[rows])
            gram += terms @ terms.T
        return gram


class Penalty(NamedTuple):
    """A step s costs `ridge` · s² / 2 + `lasso` · s, with an entry in each for every step."""

    ridge: Array
    lasso: Array


class Solution(NamedTuple):
    """The best `steps` and `offsets`. `curvature` is the penalised loss's Hessian in the steps,
    with the offsets kept at their best, which moves them by `drift` for each unit of a step."""

    steps: Array
    offsets: Array
    curvature: Array
    drift: Array


def nonnegative(curvature: Array, target: Array, free: Array) -> Array:
    """Return the x ≥ 0 that minimises x·curvature·x / 2 − target·x.

    This is block principal pivoting (Júdice and Pires, 1994), from a guess of which entries are
    `free` to be positive. It swaps one entry at a time once swapping all has stopped helping.
    """
    free, fewest, patience = free.copy(), len(target) + 1, 0
    x, slack = np.zeros(len(target)), 1e-9 * (1 + abs(target).max(initial=0))
    for _ in range(_ROUNDS + len(target)):
        x = np.zeros(len(target))
        x[free] = np.linalg.solve(curvature[free][:, free], target[free])
        wrong = np.flatnonzero(np.where(free, x < 0, curvature @ x - target < -slack))
        if not len(wrong):
            break
        fewest, patience = (len(wrong), 5) if len(wrong) < fewest else (fewest, patience - 1)
        free[wrong if patience > 0 else wrong[-1]] ^= True
    return np.maximum(x, 0)


@dataclass(frozen=True, eq=False)
class Objective:
    """The loss under a `likelihood` of scores that are a `design`'s plus a `fixed` part, with a
    `penalty` on the steps."""

    design: Design
    likelihood: Likelihood
    penalty: Penalty
    fixed: Array | float = 0

    def _cost(self, steps: Array, offsets: Array) -> tuple[float, Array]:
        """Return the penalised loss, and the rows' scores."""
        scores = self.design.scores(steps, len(self.likelihood.weights)) + self.fixed
        charge = self.penalty.ridge * steps / 2 + self.penalty.lasso
        return self.likelihood.loss(scores, offsets) + float(charge @ steps), scores

    def minimise(self, steps: Array, offsets: Array) -> Solution:
        """Return the steps and offsets of least penalised loss, starting from those given."""
        design, (ridge, lasso) = self.design, self.penalty
        loss, scores = self._cost(steps, offsets)
        for _ in range(_ROUNDS):
            found = self.likelihood.derivatives(scores, offsets)
            mixed = np.sum([design.sums(own, at, len(offsets)) for at, own in found.mixed], axis=0)
            inverse = np.linalg.inv(found.offset_curvature + 1e-9 * np.eye(len(offsets)))
            drift = -mixed @ inverse
            curvature = design.gram(found.curvature) + np.diag(ridge) + drift @ mixed.T
            slope = design.sums(found.slope)[:, 0] + drift @ found.offset_slope
            slope += ridge * steps + lasso
            goal = nonnegative(curvature, curvature @ steps - slope, (steps > 0) | (slope < 0))
            move, before = goal - steps, loss
            shift = move @ drift - inverse @ found.offset_slope
            for share in 0.5 ** np.arange(20):
                trial = steps + share * move, offsets + share * shift
                if (reached := self._cost(*trial))[0] <= loss:
                    (steps, offsets), (loss, scores) = trial, reached
                    break
            if before - loss < max(_GAIN, _SHARE * loss):
                break
        return Solution(steps, offsets, curvature, drift)

    def worth_keeping(self, found: Solution, price: float) -> Array:
        """Return the steps that were `found`, without those that save less loss than their `price`.

        The cheapest is dropped first and the others make up for it, on the quadratic approximation
        of the loss, as in Hassibi and Stork's Optimal Brain Surgeon (1993). That makes a step that
        separates the outcomes look cheap, so a large one is also tried on the true loss.
        """
        used = np.flatnonzero(found.steps > 0)
        steps, inverse = found.steps[used], np.linalg.inv(found.curvature[used][:, used])

        def whole(own: Array) -> Array:
            return np.bincount(used, own, len(found.steps)).astype(float)

        def loss(own: Array) -> float:
            return self._cost(whole(own), found.offsets + (whole(own) - found.steps) @ found.drift)[
                0
            ]

        kept, untried = np.ones((2, len(used)), bool)
        while untried.any():
            savings = steps * abs(steps) / (2 * np.where(kept, inverse.diagonal(), 1))
            at = np.where(untried, savings.round(9), np.inf).argmin()
            if savings[at] >= price:
                break
            shares, untried[at] = inverse[at] / inverse[at, at], False
            without = steps - steps[at] * shares
            if steps[at] < _LARGE or loss(without) - loss(steps) < 2 * price:
                steps, kept[at] = without, False
                inverse -= np.outer(shares, inverse[at])
        return whole(np.maximum(steps, 0) * kept)
