"""The most by which a change to some features alone can move a trained model's probability.

Those features get a second axis, for their values after the change. Each tree is laid over itself,
once before and once after, and the difference is again a sum of trees.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bcl.trained.ensemble import Ensemble
from bcl.trained.links import Link
from solvers.dominance.bitsets import Array
from solvers.ensembles.bounding import Sum
from solvers.ensembles.leaves import Leaves
from solvers.ensembles.maximising import Maximising, Peak
from solvers.ensembles.trees import TooManyLeaves

CLOSENESS = 1e-3  # A bound that exceeds a known change by at most this share is not improved.
_TURNS = 400  # of the branch and bound, each of about two milliseconds
_BOUNDS = 3 * 10**6  # leaves × axes of the trees laid over themselves, built in about 0.3 s


def _widened(leaves: Leaves, axes: Array) -> Leaves:
    """Return the `leaves` on a grid with a second copy of some `axes`, which they do not test."""
    ends = np.tile(leaves.sizes[axes] - 1, (len(leaves.low), 1)).astype(leaves.low.dtype)
    low, high = np.c_[leaves.low, 0 * ends], np.c_[leaves.high, ends]
    return replace(leaves, low=low, high=high, sizes=np.r_[leaves.sizes, leaves.sizes[axes]])


def _gains(ensemble: Ensemble, before: Leaves, axes: Array, tested: Array) -> Leaves:
    """Return leaves whose scores are the gain from moving the `axes` to their second copies. Only
    the leaves `before` that are flagged as `tested` can have any."""
    trees, grid, moved = ensemble.trees, ensemble.grid, before.take(tested)
    copies = len(grid.ranks) + np.arange(len(axes))
    renamed = np.arange(len(grid.ranks))
    renamed[grid.features[axes]] = copies
    again = replace(trees, roots=trees.roots[moved.tree], feature=renamed[trees.feature])
    features, start = np.r_[grid.features, copies], (moved.low, moved.high)
    after = again.leaves(features, ensemble.cells, before.sizes, start, _BOUNDS)
    same = before.take(~tested & np.isin(before.tree, moved.tree))
    return Leaves(
        np.r_[after.low, same.low],
        np.r_[after.high, same.high],
        np.r_[moved.tree[after.tree], same.tree],
        np.r_[after.scores - moved.scores[after.tree], 0 * same.scores],
        before.sizes,
    )


def _by_ranges(moved: Leaves, weights: Array, link: Link) -> float:
    """Return a rough bound, as if each tree went from its worst of the `moved` leaves to its
    best."""
    order = np.argsort(moved.tree, kind="stable")
    values, starts = (moved.scores @ weights)[order], np.unique(moved.tree[order], True)[1]
    gain = (np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)).sum()
    return min(1.0, float(link.rise(np.array([-np.inf]), np.array([np.inf]), np.array([gain]))[0]))


def largest_change(
    ensemble: Ensemble,
    link: Link,
    indices: Sequence[int],
    known: Array,
    judge: Callable[[Array], Array],
) -> tuple[Array, float]:
    """Return a pair of rows of ranks that differ only in the features at these `indices`, and a
    bound that no such pair's change in probability exceeds.

    `judge` gives the real model's change for each of some pairs. The result is at least as good as
    the pair that is `known`, in which the lower probability comes first.
    """
    grid, leaves, level = ensemble.grid, ensemble.leaves, ensemble.lead(1, 0)
    axes = np.flatnonzero(np.isin(grid.features, indices))
    tested: Array = (leaves.high - leaves.low < grid.sizes - 1)[:, axes].sum(axis=1) > 0
    if not tested.any():
        return known, 0.0
    numbers = (ensemble.inputs.vocabulary[i] for i in ensemble.continuous if i in indices)
    if any(own.minimum is None or own.maximum is None for own in numbers):
        return known, 1.0  # a weight times a number without bounds
    rough, before = _by_ranges(leaves.take(tested), level.weights, link), _widened(leaves, axes)
    try:
        gain = Sum(_gains(ensemble, before, axes, tested), level.weights, 0)
    except TooManyLeaves:
        return known, rough

    def pairs(points: Array) -> Array:
        first = points[:, : len(grid.sizes)]
        second = first.copy()
        second[:, axes] = points[:, len(grid.sizes) :]
        return np.stack([grid.nearest(own, near) for own, near in zip((first, second), known)], 1)

    # A linear model's sum also takes the values between those of its leaves.
    free = link.linear or bool(ensemble.continuous)
    level = level._replace(leaves=before)
    search, cells = Maximising(gain, None if free else level, link.rise), grid.cells(known)
    start = Peak(np.r_[cells[0], cells[1, axes]], max(0.0, float(judge(known[None])[0])), rough)
    peak = search.peak(start, lambda points: judge(pairs(points)), CLOSENESS, _TURNS)
    return pairs(peak.point[None])[0] if peak.height > start.height else known, peak.bound
