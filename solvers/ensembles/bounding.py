"""Branch and bound on sums of trees, for many boxes at once.

As in Veritas (Devos, Meert and Davis, 2021), a box's bound is the sum of each tree's best leaf that
it meets. As in QuickScorer (Lucchese et al., 2015), the leaves that it meets are bits. They are
sorted by value, so the lowest bit gives the best leaf, and the highest the worst.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.ensembles.leaves import Leaves
from solvers.runtime.limits import check_time

# A step works on this many boxes × words, at which NumPy's overhead is under a tenth.
_BATCH = 1 << 15
# A step of under _SMALL words is mostly overhead, so it cuts each box _CUTS times at once.
_SMALL, _CUTS = 1500, 4
# The leaves on each side of every cut are stored if they take at most this many words.
_TABLE = 1 << 23
WORDS_PER_STEP = 3000  # They take about 0.1 ms.


class Sum(NamedTuple):
    """A function of a point: `base`, plus the scores of the `leaves` that hold it times the
    `weights`."""

    leaves: Leaves
    weights: Array
    base: float


class Step(NamedTuple):
    """The result of one step of the search.

    It settled the boxes from `low` to `high`, and `sure` flags those in which all sums are surely
    positive. `promising` is the box with the best bound, and `work` counts the words processed.
    """

    low: Array
    high: Array
    sure: Array
    promising: tuple[Array, Array]
    work: int


class Bounding:
    """A search for the boxes in which all the `sums` may be positive. A sum within `slack` of 0
    counts as having either sign."""

    def __init__(self, sums: Sequence[Sum], slack: float) -> None:
        self.slack, self.sizes = slack, sums[0].leaves.sizes
        self._base = np.array([own.base for own in sums])
        value = np.concatenate([own.leaves.scores @ own.weights for own in sums])
        scores = np.concatenate([own.leaves.scores for own in sums])
        tree = np.concatenate([own.leaves.tree * len(sums) + at for at, own in enumerate(sums)])
        order = np.lexsort((*scores.T, -value, tree))
        ids, first, counts = np.unique(tree[order], return_index=True, return_counts=True)
        self._member = np.eye(len(sums))[ids % len(sums)]
        self._width = width = next((w for w in (8, 16, 32) if counts.max() <= w), 64)
        words = -(-counts // width)
        starts = words.cumsum() - words
        self._starts = starts if words.max() > 1 else None
        self._offset = np.arange(words.sum()) * width - 1
        place = np.arange(len(order)) + np.repeat(starts * width - first, counts)

        def spread(values: Array, filler: int) -> Array:
            found = np.full((len(self._offset) * width, *values.shape[1:]), filler, values.dtype)
            found[place] = values[order]
            return found

        self._value, self._scores = spread(value, 0), spread(scores, 0)
        low = np.concatenate([own.leaves.low for own in sums])
        high = np.concatenate([own.leaves.high for own in sums])
        self._low, self._high = spread(low, np.iinfo(low.dtype).max), spread(high, -1)
        self._use = (low > 0).sum(axis=0) + 1.0
        self._first = self.sizes.cumsum() - self.sizes
        self._axis = np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _columns(self) -> tuple[Array, Array]:
        return self._low.T.copy(), self._high.T.copy()

    def _compared(self, cuts: Array, upward: bool) -> Array:
        """Compute what `_reaching` returns, without its tables."""
        axis, ends = self._axis[cuts], self._columns[upward]
        cell = (cuts - self._first[axis]).astype(ends.dtype)[:, None]
        flags = ends[axis] >= cell if upward else ends[axis] <= cell
        return np.packbits(flags, axis=1, bitorder="little").view(f"<u{self._width // 8}")

    @cached_property
    def _tables(self) -> list[Array] | None:
        """The results of `_reaching` for every cell, downward and upward; None if they are too
        large."""
        if len(self._axis) * len(self._offset) > _TABLE:
            return None
        pieces = np.array_split(np.arange(len(self._axis)), len(self._axis) // 256 + 1)
        return [np.vstack([self._compared(c, up) for c in pieces]) for up in (False, True)]

    def _reaching(self, cuts: Array, upward: bool) -> Array:
        """Return, for each cell in `cuts`, the bitset of the leaves that extend up to it or beyond
        or, if not `upward`, down to it or beyond."""
        # A tree with one leaf left is cut past the end of an axis, and that part is then dropped.
        if self._tables:
            return self._tables[upward].take(cuts, 0, mode="clip")
        return self._compared(np.minimum(cuts, len(self._axis) - 1), upward)

    def _best(self, met: Array) -> Array:
        """Return, for each box and each tree, the leaf of highest value among those that the box
        has `met`."""
        found: Array = np.bitwise_count(met ^ (met - 1)) + self._offset
        if self._starts is not None:
            found = np.minimum.reduceat(np.where(met, found, len(self._value)), self._starts, 1)
        return found

    def _worst(self, met: Array) -> Array:
        """Return, for each box and each tree, the leaf of lowest value among those that the box has
        `met`."""
        # With no two bits in a row, rounding to a float cannot carry into the exponent.
        plain = (met & ~(met >> 1)).astype(np.float32) if self._width > 16 else met
        found: Array = np.frexp(plain)[1] + self._offset
        if self._starts is not None:
            found = np.maximum.reduceat(np.where(met, found, 0), self._starts, 1)
        return found

    def steps(self, low: Array, high: Array) -> Iterator[Step]:
        """Split the box from `low` to `high`, best parts first, and yield the parts that each step
        settles.

        In a settled part either all the sums are surely positive, or each tree gives the same
        scores throughout. In a part that is never yielded, some sum is surely negative.
        """
        reach = self._reaching(self._first + low, True) & self._reaching(self._first + high, False)
        stack = [(np.bitwise_and.reduce(reach)[None], low[None], high[None])]
        most, slack = _BATCH // len(self._offset) + 1, self.slack
        while stack:
            met, low, high = stack.pop()
            check_time(1 + met.size // WORDS_PER_STEP)
            work, best = met.size, self._best(met)
            value = self._value.take(best)
            upper = value @ self._member + self._base
            bound = upper.min(axis=1)
            kept = (bound >= -slack).nonzero()[0]
            if not len(kept):
                continue
            if len(kept) > most:
                kept = kept[np.argsort(-bound[kept], kind="stable")]
                kept, later = kept[:most], kept[most:]
                stack.append((met[later], low[later], high[later]))
            met, low, high, best = (own.take(kept, 0) for own in (met, low, high, best))
            worst, rows = self._worst(met), np.arange(len(kept))
            spread = value.take(kept, 0) - self._value.take(worst)
            sure = settled = (upper.take(kept, 0) - spread @ self._member).min(axis=1) > slack
            tree = spread.argmax(axis=1)
            if not (widest := spread[rows, tree]).all():  # equal values may hide unequal scores
                flat = widest == 0
                differ = (self._scores[best[flat]] != self._scores[worst[flat]]).any(axis=2)
                tree[flat] = differ.argmax(axis=1)
                settled = sure.copy()
                settled[flat] |= ~differ.any(axis=1)
            top = bound.take(kept).argmax()
            done = settled.nonzero()[0]
            yield Step(low[done], high[done], sure[done], (low[top], high[top]), work)
            trees = tree[:, None]
            if met.size < _SMALL and widest.all():
                trees = np.argsort(-spread, axis=1, kind="stable")[:, :_CUTS]
            best, worst = best[rows[:, None], trees], worst[rows[:, None], trees]
            if len(done):
                met, low, high, best, worst = (a[~settled] for a in (met, low, high, best, worst))
            if len(met):
                stack.append(self._parts(met, low, high, best, worst))

    def _parts(
        self, met: Array, low: Array, high: Array, best: Array, worst: Array
    ) -> tuple[Array, Array, Array]:
        """Return the leaves met by, and the corners of, the parts into which some boxes are cut.

        Each box is cut between each of its pairs of a `best` and a `worst` leaf, along the most
        used of the axes that separate the two.
        """
        first, last = self._low.take(best, 0), self._high.take(best, 0)
        above, source = first > self._high.take(worst, 0), np.arange(len(met))
        axes = ((above | (last < self._low.take(worst, 0))) * self._use).argmax(axis=2)
        cells = np.where(above, first, last + 1)[source[:, None], np.arange(best.shape[1]), axes]
        for axis, cell in zip(axes.T, cells.T):
            axis, cell, rows = axis.take(source), cell.take(source), np.arange(len(source))
            cuts, ends = self._first.take(axis) + cell, (low[rows, axis], high[rows, axis])
            halves = met & self._reaching(cuts, True), met & self._reaching(cuts - 1, False)
            met, low, high, source = map(
                np.concatenate, (halves, [low] * 2, [high] * 2, [source] * 2)
            )
            low[rows, axis] = np.maximum(ends[0], cell)
            high[rows + len(rows), axis] = np.minimum(ends[1], cell - 1)
        if best.shape[1] > 1:  # one cut may have settled another
            kept = np.flatnonzero((low <= high).all(axis=1))
            return met.take(kept, 0), low.take(kept, 0), high.take(kept, 0)
        return met, low, high
