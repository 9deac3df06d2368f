"""The steps that a card may use, and the cases as a regression on those."""

from typing import NamedTuple

import numpy as np

from cbr.casebase import Casebase
from cbr.reasoners.scorecard.newton import Design
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import distinct

STEPS = 16  # for one feature
MAX_STEPS = 600  # for all features together; a stated limit
_FEWEST = 4  # steps that a feature may have however many others there are
_SPLIT_FROM = 2000  # cases; with fewer, the best split of a feature is mostly chance


class Candidate(NamedTuple):
    """The index of a `feature`, with the ranks at which its points may change, as `starts`.
    `strength` is the outcomes' sum of squares that the best of those steps explains."""

    feature: int
    starts: Array
    strength: float


def _gains(totals: Array, sums: Array) -> Array:
    """Return the sum of squares that a split after each value explains. The values have the weights
    `totals`, and these `sums` of their outcomes."""
    below, whole = totals.cumsum()[:-1], totals.sum()
    excess = sums.cumsum()[:-1] - below * sums.sum() / whole
    gains: Array = np.square(excess) * whole / np.maximum(below * (whole - below), 1e-300)
    return gains


def _roundest(values: Array, low: Array, at: Array, high: Array) -> Array:
    """Return the place of the roundest of the `values` near each `at`, from `low` to `high`."""
    width = np.where(high > low, values[high] - values[low], 1)
    for finer in (0.1, 0.5, 1, 5, 10):
        unit = finer * 10 ** np.floor(np.log10(width))
        wanted = np.round(values[at] / unit) * unit
        found = np.searchsorted(values, wanted - 1e-9 * unit).clip(low, high)
        at = np.where(abs(values[found] - wanted) < 1e-9 * unit, found, at)
    return at


def _places(totals: Array, sums: Array, most: int, numbers: Array | None) -> Array:
    """Return after which values to step, up to `most` times: at the quantiles and, given many
    cases, at the two best splits, so that a sharp threshold is found exactly. The values are
    these `numbers`, if they are numbers."""
    if len(totals) <= most + 1:
        return np.arange(len(totals) - 1)
    shares = totals.cumsum()[:-1] / totals.sum()
    count = most - 2 if totals.sum() >= _SPLIT_FROM else most
    wanted = np.arange(1, count + 1) / (count + 1)
    above = np.searchsorted(shares, wanted).clip(1, len(shares) - 1)
    nearest = above - (wanted - shares[above - 1] < shares[above] - wanted)
    if numbers is not None:  # a round number near a quantile is easier to read
        reach = (np.searchsorted(shares, wanted + way / (3 * count)) for way in (-1, 1))
        low, high = np.minimum(next(reach), nearest), np.maximum(next(reach) - 1, nearest)
        nearest = _roundest(numbers[1:], low, nearest, high)
    if count == most:
        return np.unique(nearest)
    gains = _gains(totals, sums)
    first = int(gains.argmax())
    sides = slice(first + 1), slice(first + 1, None)
    left, right = (_gains(totals[side], sums[side]) for side in sides)
    return np.unique(np.r_[nearest, first, np.r_[left, 0, right].argmax()])


def candidates(casebase: Casebase, target: Array, weights: Array) -> list[Candidate]:
    """Return the features that may get points, for cases with these `weights` and the outcomes
    `target`. Beyond `MAX_STEPS`, only those that tell most by themselves are kept."""
    vocabulary, found, weighted = casebase.vocabulary, [], weights * target
    most = int(np.clip(MAX_STEPS // max(1, len(vocabulary.valued)), _FEWEST, STEPS))
    for index, feature in enumerate(vocabulary):
        ranks = casebase.ranks[:, index].astype(int)
        if casebase.blanks is not None:
            ranks[casebase.blanks[:, index]] = feature.size
        totals, sums = (np.bincount(ranks, own)[: feature.size] for own in (weights, weighted))
        seen = np.flatnonzero(totals > 0)
        if len(seen) > 1:
            totals, sums = totals[seen], sums[seen]
            numbers = feature.numbers(seen) if feature.kind == "numeric" else None
            places = _places(totals, sums, most, numbers)
            parts = (np.add.reduceat(own, np.r_[0, places + 1]) for own in (totals, sums))
            found.append(Candidate(index, seen[places + 1], round(_gains(*parts).max(), 9)))
    strongest = sorted(found, key=lambda own: -own.strength)
    fitting = np.cumsum([len(own.starts) for own in strongest]) <= MAX_STEPS
    return sorted(strongest[: fitting.sum()], key=lambda own: own.feature)


class Binned(NamedTuple):
    """Cases as a `design`, with a row for each kind of equal cases, and its `outcomes` and
    `weights`. The rows are in an order that does not depend on that of the cases. So many of
    the last ones as `prior` says are made up."""

    design: Design
    outcomes: Array
    weights: Array
    prior: int = 0


def binned(casebase: Casebase, chosen: list[Candidate], weights: Array) -> Binned:
    """Return the cases as a regression with a term for each step of the `chosen` features.

    A term is centred, and rises by 1 along its feature's direction. A feature's last code stands
    for a blank, where every term is 0, so that a blank gets the mean points.
    """
    vocabulary, tables = casebase.vocabulary, []
    codes = np.zeros((len(chosen) + 1, len(casebase)), np.result_type(casebase.outcomes, np.int8))
    codes[-1] = casebase.outcomes
    for own, (index, starts, _) in zip(codes, chosen):
        lengths = np.diff(starts, prepend=0, append=vocabulary[index].size)
        bins = np.arange(len(lengths), dtype=np.int8)
        own[:] = np.repeat(bins, lengths).take(casebase.ranks[:, index])
        if casebase.blanks is not None:
            own[casebase.blanks[:, index]] = len(bins)
        totals = np.bincount(own, weights, len(bins))[: len(bins)]
        reached = bins > bins[:-1, None]
        table = np.zeros((len(starts), len(bins) + 1))
        table[:, :-1] = reached - (reached @ totals / totals.sum())[:, None]
        tables.append(table if vocabulary[index].side else -table)
    first, kinds = distinct(codes.T)
    *columns, outcomes = codes.take(first, axis=1)
    return Binned(Design(columns, tables), outcomes, np.bincount(kinds, weights, len(first)))
