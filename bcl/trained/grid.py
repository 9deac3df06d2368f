"""The cells into which a model's thresholds cut the ranks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bcl.syntax.terms import Bound
from solvers.dominance.bitsets import Array

Box = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class Grid:
    """A grid with an axis for each of the `features` that a model reads. A cell of an axis is a run
    of ranks that no threshold separates.

    So that all features can be handled at once, their ranks are laid end to end, and a position in
    that sequence is a *place*. `starts` has the first place of each cell. If only some places are
    `allowed`, each start is one of those.
    """

    ranks: Array  # the number of ranks of every feature
    features: Array
    starts: Array
    allowed: Array | None = None

    @classmethod
    def cut(cls, ranks: Array, feature: Array, threshold: Array) -> "Grid":
        """Return the grid for features with these numbers of `ranks`, where a new cell starts at
        each `threshold` of the corresponding `feature`."""
        offset, features = ranks.cumsum() - ranks, np.unique(feature if len(feature) else [0])
        inside = (offset[feature] + threshold)[threshold < ranks[feature]]
        return cls(ranks, features, np.union1d(offset[features], inside))

    @cached_property
    def offset(self) -> Array:
        """The place of the first rank of each feature."""
        found: Array = self.ranks.cumsum() - self.ranks
        return found

    @cached_property
    def _first(self) -> Array:
        """The position in `starts` of the first cell of each axis."""
        return np.searchsorted(self.starts, self.offset[self.features])

    @cached_property
    def sizes(self) -> Array:
        """The number of cells on each axis."""
        return np.diff(self._first, append=len(self.starts))

    @cached_property
    def _ends(self) -> Array:
        """The last place of each cell."""
        last = np.repeat((self.offset + self.ranks)[self.features], self.sizes)
        ends: Array = np.minimum(np.r_[self.starts[1:], last[-1]], last) - 1
        return ends

    @cached_property
    def _origin(self) -> Array:
        """The place of the first rank of each axis."""
        found: Array = self.offset[self.features]
        return found

    def first_ranks(self, axis: int) -> Array:
        """Return the first rank of each cell of an `axis`."""
        first = self._first[axis]
        found: Array = self.starts[first : first + self.sizes[axis]] - self._origin[axis]
        return found

    def cells(self, ranks: Array) -> Array:
        """Return the cell on each axis for one row of `ranks`, or for each of many rows."""
        places = ranks[..., self.features] + self._origin
        found: Array = self.starts.searchsorted(places, "right") - self._first - 1
        return found.astype(np.int16 if len(self.starts) < 2**15 - 1 else np.int32)

    def first_cell_from(self, feature: Array, threshold: Array) -> Array:
        """Return, for each `feature`, its first cell that starts at its `threshold` or later."""
        axis = np.searchsorted(self.features, feature).clip(max=len(self.features) - 1)
        found: Array = (
            self.starts.searchsorted(self.offset[feature] + threshold) - self._first[axis]
        )
        return found

    def box(self, bounds: Iterable[Bound]) -> Box:
        """Return the lowest and the highest rank of each feature within the `bounds`."""
        low, high = [0] * len(self.ranks), (self.ranks - 1).tolist()
        for index, first, last in bounds:
            low[index], high[index] = max(first, low[index]), min(last, high[index])
        return np.array(low), np.array(high)

    def spanned(self, low: Array, high: Array) -> Box:
        """Return the lowest and the highest ranks of the boxes of cells from `low` to `high`."""
        first = np.zeros((*low.shape[:-1], len(self.ranks)), int)
        last = first + self.ranks - 1
        first[..., self.features] = self.starts[self._first + low] - self._origin
        last[..., self.features] = self._ends[self._first + high] - self._origin
        return first, last

    def snapped(self, ranks: Array, upward: Array | bool) -> Array:
        """Return `ranks` with each moved to the next allowed one, `upward` or else downward. Where
        there is none that way, the result lies outside the feature's ranks."""
        if self.allowed is None:
            return ranks
        padded = np.r_[-1, self.allowed, self.ranks.sum()]
        at = padded.searchsorted(places := ranks + self.offset)
        found: Array = padded[at - (np.logical_not(upward) & (padded[at] != places))] - self.offset
        return found

    def nearest(self, cells: Array, near: Array, within: Box | None = None) -> Array:
        """Return the allowed ranks closest to `near` that lie in these `cells`, and `within` a
        box."""
        low, high = self.spanned(cells, cells)
        if within is not None:
            low, high = np.maximum(low, within[0]), np.minimum(high, within[1])
        ranks = np.minimum(np.maximum(near, low), high)
        return self.snapped(ranks, (self.snapped(ranks, True) <= high) & (ranks >= near))

    def only(self, flags: Sequence[Array]) -> tuple["Grid", list[Array]]:
        """Return the grid that allows only the ranks that `flags` mark for each feature, and for
        each axis the old numbers of the cells that still have an allowed rank."""
        allowed = np.flatnonzero(np.concatenate(flags))
        allowed = allowed if self.allowed is None else np.intersect1d(allowed, self.allowed)
        first = np.r_[allowed, self.ranks.sum()][allowed.searchsorted(self.starts)]
        kept = first <= self._ends
        cells = list(map(np.flatnonzero, np.split(kept, self._first[1:])))
        return replace(self, starts=first[kept], allowed=allowed), cells
