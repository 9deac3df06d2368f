"""Trees that test ranks against thresholds, and add up a score for each class."""

from dataclasses import dataclass

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.ensembles.leaves import Leaves
from solvers.runtime.limits import Stopped, check_time, progress

MAX_BOUNDS = 10**8  # leaves × features; their boxes take about 1 GB
_WALKED = 1 << 17  # This many rows × trees are walked at once, which stay in the processor's cache.


class TooManyLeaves(Stopped):
    """Raised when the boxes of some trees' leaves would take more room than is allowed."""


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of some trees, as arrays by node. Nodes may share children, and a leaf is its own
    `left` and `right` child."""

    roots: Array
    left: Array
    right: Array
    feature: Array
    threshold: Array  # the first rank that goes right
    scores: Array

    def totals(self, ranks: Array) -> Array:
        """Return, for each row of `ranks`, the sum of the scores of the leaves that it reaches."""
        found, step = np.empty((len(ranks), self.scores.shape[1])), _WALKED // len(self.roots) + 1
        children = np.c_[self.left, self.right].ravel()
        for start in range(0, len(ranks), step):
            progress("predicting", start / len(ranks))
            flat = np.ascontiguousarray(rows := ranks[start : start + step]).ravel()
            nodes, offset = self.roots, np.arange(len(rows))[:, None] * rows.shape[1]
            while True:
                right = flat.take(offset + self.feature.take(nodes)) >= self.threshold.take(nodes)
                before, nodes = nodes, children.take(2 * nodes + right)
                if (before == nodes).all():
                    break
            found[start : start + step] = self.scores.take(nodes, axis=0).sum(axis=1)
        return found

    def leaves(
        self,
        features: Array,
        cell: Array,
        sizes: Array,
        start: tuple[Array, Array] | None = None,
        most: int | None = None,
    ) -> Leaves:
        """Return the leaves as boxes, one for each path that some point takes.

        The grid has an axis for each of the `features`, with `sizes` cells. `cell` gives, for each
        node, the first cell that goes right. Each tree may be limited to a box, whose corners are
        in `start`. The leaves times the axes may number at `most` so many.
        """
        most = most or MAX_BOUNDS
        nodes, tree, kind = self.roots, np.arange(len(self.roots)), np.min_scalar_type(-sizes.max())
        column, found, count = np.searchsorted(features, self.feature), [], 0
        low = np.zeros((len(nodes), len(sizes)), np.promote_types(kind, np.int16))
        high = low + (sizes - 1).astype(low.dtype)
        low, high = start or (low, high)
        while len(nodes):
            check_time()
            if (count + len(nodes)) * len(sizes) > most:
                raise TooManyLeaves(f"the model's leaves times its features exceed {most:,}")
            inner = self.left[nodes] != nodes
            found.append((low[~inner], high[~inner], tree[~inner], self.scores[nodes[~inner]]))
            count, rows = count + len(found[-1][0]), np.flatnonzero(inner)
            at, cut = column[nodes[rows]], cell[nodes[rows]]
            ways = low[rows, at] < cut, high[rows, at] >= cut
            sides = np.r_[rows[ways[0]], rows[ways[1]]]
            nodes = np.r_[self.left[nodes[rows[ways[0]]]], self.right[nodes[rows[ways[1]]]]]
            low, high, tree, lefts = low[sides], high[sides], tree[sides], ways[0].sum()
            np.minimum.at(high, (np.arange(lefts), at[ways[0]]), cut[ways[0]] - 1)
            np.maximum.at(low, (np.arange(lefts, len(sides)), at[ways[1]]), cut[ways[1]])
        lows, highs, trees, scores = map(np.concatenate, zip(*found))
        return Leaves(lows, highs, trees, scores, sizes)
