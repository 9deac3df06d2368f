"""Two tests of whether a group gets lower outcomes than any group-blind monotone rule explains.

Each gives a p-value. Raw counts of conflicts, and an isotonic fit, would both flag fair tables
whose groups differ in their merits.
"""

import math

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import Array

_ROUNDS = 6  # of pairing; each case that is left asks its nearest partner that is left; a guess
_BETS = np.array([0.15, 0.3, 0.5, 0.8])


class Strata:
    """Cases with identical merits, for Mantel and Haenszel's test."""

    def __init__(self, levels: Array, grades: Array) -> None:
        self.kind = order.distinct(levels)[1]
        self.size = size = np.bincount(self.kind)
        self.mean = np.bincount(self.kind, grades) / size
        self.excess = grades - self.mean[self.kind]
        self.moments = [np.bincount(self.kind, self.excess**power) / size for power in (2, 3)]

    def lower(self, rows: Array, sign: int) -> float:
        """That the outcomes of these rows, times `sign`, are too low."""
        kinds, drawn = np.unique(self.kind[rows], return_counts=True)
        size = self.size[kinds].astype(float)
        spread = drawn * (size - drawn) / np.maximum(size - 1, 1)
        variance = spread @ self.moments[0][kinds]
        if variance < 1e-9:
            return 1
        z = (-sign * self.excess[rows].sum() - 0.5) / variance**0.5
        third = spread * (size - 2 * drawn) / np.maximum(size - 2, 1) @ self.moments[1][kinds]
        # A small group with a rare outcome has a long tail, which the normal curve would miss.
        if (skew := -sign * third / variance**1.5) > 1e-6 and z > 0:
            z = min(z, 6 / skew * ((1 + skew * z / 2) ** (1 / 3) - 1) + skew / 6)
        return math.erfc(z / 2**0.5) / 2


def nearest_pairs(levels: Array, score: Array, own: Array, others: Array) -> tuple[Array, Array]:
    """Disjoint pairs, nearest first, in which our case is at least as strong. The `score` rises
    with the levels, so its difference is their distance."""
    others, found = others[np.argsort(-score[others], kind="stable")], [np.zeros((2, 0), int)]
    for _ in range(_ROUNDS):
        first = order.first_above(-levels[others], -levels[own])
        own, first = own[first >= 0], first[first >= 0]
        closest = np.argsort(score[own], kind="stable")
        taken, asker = np.unique(first[closest], return_index=True)
        found.append(np.array([own[closest[asker]], others[taken]]))
        own, others = np.delete(own, closest[asker]), np.delete(others, taken)
    ours, theirs = np.hstack(found)
    nearest = np.argsort(score[ours] - score[theirs], kind="stable")
    return ours[nearest], theirs[nearest]


def sign_test(lost: Array) -> float:
    """That a fair coin loses so often. Far pairs say little, so it is read after each pair in
    turn, which Ville's inequality allows for. `lost` is 1, 0 for a tie, or -1."""
    winnings = np.cumsum(np.log1p(np.outer(_BETS, lost[lost != 0])), axis=1)
    return float(1 / np.exp(winnings.clip(max=500)).mean(axis=0).max(initial=1))
