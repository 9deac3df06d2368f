"""The searches on a sum of trees that answer every question of an explanation without a circuit."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from math import inf
from typing import Self

import numpy as np

from bcl.circuits.structure import Structure
from bcl.space.vocabulary import Ranks
from bcl.syntax.terms import Bound
from bcl.trained.columns import Inputs
from bcl.trained.grid import Box, Grid
from bcl.trained.linear_gaps import require_none_between
from bcl.trained.model_parts import Parts
from bcl.trained.thresholds import as_trees, filled_gaps, slack
from solvers.dominance.bitsets import Array, from_flags
from solvers.ensembles.bounding import Sum
from solvers.ensembles.leaves import Leaves
from solvers.ensembles.search import DeepGoal, Goal, Guarantees, nearest
from solvers.minimal.listed import Listed, antichain
from solvers.minimal.sets import MinimalSets

# Narrowing the leaves to a box pays from this many for each tree, and this many in all.
_DEEP, _MANY = 128, 10_000


class Ensemble(Structure):
    """The function that a model's `parts` compute on the situations of its `inputs`.

    A linear model is not constant on the gap between two known numbers. Features with such gaps are
    listed as `continuous`, and a gap is taken to reach any outcome that one of its ends does.
    """

    total = True

    def __init__(self, parts: Parts, inputs: Inputs) -> None:
        self.parts, self.inputs, self.trees = parts, inputs, as_trees(parts, inputs)
        vocabulary, trees = inputs.vocabulary, self.trees
        inner = trees.left != np.arange(len(trees.left))
        self.grid = self._whole = Grid.cut(
            vocabulary.sizes, trees.feature[inner], trees.threshold[inner]
        )
        self.classes = range(len(parts.classes))
        self.continuous = [
            index
            for index in (self.grid.features.tolist() if parts.weights is not None else ())
            if vocabulary[index].kind == "numeric" and not (vocabulary[index].cells % 2).all()
        ]
        # Flags on the gaps that hold some number, which a search widens to their two ends.
        self._gaps = np.zeros(vocabulary.sizes.sum(), bool)
        if self.continuous:
            flags = [np.ones(feature.size, bool) for feature in vocabulary]
            for index in self.continuous:
                flags[index] = vocabulary[index].cells % 2 > 0
                self._gaps[self.grid.offset[index] + filled_gaps(vocabulary[index])] = True
            self.grid = self.grid.only(flags)[0]
        self._goals: dict[tuple[int, ...], Goal] = {}
        self.slack = slack(parts, inputs)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.parts, self.inputs)

    @property
    def cells(self) -> Array:
        """For each node of the trees, the first cell of its axis that goes right."""
        return self._whole.first_cell_from(self.trees.feature, self.trees.threshold)

    @cached_property
    def leaves(self) -> Leaves:
        """The leaves of the trees, as boxes of cells of the grid."""
        return self.trees.leaves(self._whole.features, self.cells, self._whole.sizes)

    @property
    def whole(self) -> Grid:
        """The grid with every rank allowed."""
        return self._whole

    def limited(self, flags: Sequence[Array]) -> Self:
        """Return the same model on only the ranks that `flags` mark for each feature."""
        other = copy(self)
        other.grid, kept = self.grid.only(flags)
        other.leaves, other._gaps = self.leaves.only(kept), np.zeros_like(self._gaps)
        other._goals = {}
        return other

    def outcomes(self, ranks: Array) -> Array:
        if self.continuous:
            return self.parts.predict(self.inputs.matrix(ranks)) if len(ranks) else np.zeros(0, int)
        scores = self.trees.totals(ranks) + self.parts.base
        best, ordered = scores.argmax(axis=1), np.sort(scores, axis=1)
        if (close := ordered[:, -1] - ordered[:, -2] <= self.slack).any():
            best[close] = self.parts.predict(self.inputs.matrix(ranks[close]))
        found: Array = best
        return found

    def outcome(self, ranks: Ranks) -> int:
        return int(self.outcomes(np.array([ranks]))[0])

    def at(self, cells: Array) -> Array:
        """Return the number of the outcome at each row of `cells` of the grid."""
        return self.outcomes(self.grid.nearest(cells, np.zeros(len(self.grid.ranks), int)))

    def lead(self, x: int, over: int, leaves: Leaves | None = None) -> Sum:
        """Return the sum by which class `x` outscores the class `over`, on these `leaves` or on
        all."""
        weights = np.zeros(len(self.classes))
        weights[x], weights[over] = 1, -1
        return Sum(leaves or self.leaves, weights, float(self.parts.base @ weights))

    def wins(self, x: int, leaves: Leaves | None = None) -> list[Sum]:
        """Return the lead of class `x` over each other class, on these `leaves` or on all."""
        return [self.lead(x, rival, leaves) for rival in self.classes if rival != x]

    def _is_among(self, wanted: Sequence[int], cells: Array) -> Array:
        return np.isin(self.at(cells), wanted)

    @property
    def _deep(self) -> bool:
        """Whether the trees have so many leaves that a search should first drop those that its box
        misses."""
        many = len(self.leaves.tree) > max(_DEEP * len(self.trees.roots), _MANY)
        return many and self.parts.weights is None

    def goals(self, wanted: Collection[int]) -> list[Goal]:
        """Return goals whose union is the set of the points with a `wanted` outcome. If all classes
        but one are wanted, each need only beat that one, which is a simpler goal than winning."""
        others = [x for x in self.classes if x not in wanted]
        keys = [(x, *others) if len(others) == 1 else (x,) for x in wanted]
        for key in set(keys) - self._goals.keys():
            sums = self.wins(*key) if len(key) == 1 else [self.lead(key[0], key[1])]
            among = list(wanted if len(key) > 1 else key)
            judge, kind = partial(self._is_among, among), DeepGoal if self._deep else Goal
            self._goals[key] = kind(sums, self.slack, judge, by_count=len(self.classes) == 2)
        return [self._goals[key] for key in keys]

    def other_than(self, x: int) -> list[int]:
        """Return the numbers of all the classes but `x`."""
        return [rival for rival in self.classes if rival != x]

    def _search(
        self, box: Box, wanted: tuple[int, ...], near: Array, effort: float
    ) -> Array | None:
        """Return the cells of a point in a `box` of cells that has a `wanted` outcome, if any
        has."""
        found = (goal.find(*box, near, effort) for goal in self.goals(wanted))
        return next((point for point in found if point is not None), None)

    def find(
        self,
        bounds: Iterable[Bound],
        wanted: Collection[int],
        near: Ranks | None = None,
        effort: float = inf,
    ) -> Ranks | None:
        """Return a situation within the `bounds` that has a `wanted` outcome, or None if there is
        none. One that is `near` some ranks is preferred. Past the `effort`, `OutOfEffort` is
        raised."""
        grid = self.grid
        given = grid.box(bounds)
        if (given[0] > given[1]).any():
            return None
        low = grid.snapped(given[0], ~self._gaps[given[0] + grid.offset])
        high = grid.snapped(given[1], self._gaps[given[1] + grid.offset])
        if (low > high).any():
            return None
        start = np.array(near or np.where(grid.ranks > 2, grid.ranks // 2 | 1, 0)).clip(low, high)
        cells = self._search(
            (grid.cells(low), grid.cells(high)), tuple(wanted), grid.cells(start), effort
        )
        if cells is None:
            # One class's region is convex, so if a box leaves it at all, it does so at a corner.
            # But a particular other class may win only inside the box.
            if self.continuous and len(self.classes) - len(wanted) > 1:
                require_none_between(self.parts, self.inputs, (low, high), wanted, self.slack)
            return None
        return tuple(grid.nearest(cells, start, (low, high)).clip(*given).tolist())

    def find_counterexample(
        self, bounds: Iterable[Bound], x: int, near: Ranks | None = None
    ) -> Ranks | None:
        return self.find(bounds, self.other_than(x), near)

    def barring(self, ranks: Ranks, wanted: Collection[int]) -> MinimalSets:
        """Return the sets of features whose `ranks` keep a situation from all the `wanted`
        outcomes."""
        grid, goals = self.grid, self.goals(wanted)
        return Guarantees(len(ranks), grid.features, grid.sizes, grid.cells(np.array(ranks)), goals)

    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        x = self.outcome(ranks)
        return x, self.barring(ranks, self.other_than(x))

    def regions(self, x: int, bounds: Iterable[Bound] = ()) -> Iterator[tuple[Box, int]]:
        """Yield batches of boxes of ranks that together make up outcome `x` within the `bounds`,
        each batch with the work that it took."""
        low, high = map(self.grid.cells, self.grid.box(bounds))
        for step in Goal(self.wins(x), self.slack, self.at).bounding.steps(low, high):
            own = step.sure.copy()
            if not own.all():
                own[~step.sure] = self.at(step.low[~step.sure]) == x
            yield self._whole.spanned(step.low[own], step.high[own]), step.work


class OneTree(Ensemble):
    """A model of one tree. Each leaf has an outcome, so every question is one pass over the leaves.

    As in Izza, Ignatiev and Marques-Silva (2020), the AXps are the minimal hitting sets of the
    features on which the case misses each leaf of another outcome.
    """

    def _leaves_with(self, wanted: Collection[int]) -> Box:
        """Return the corners of the leaves that have a `wanted` outcome."""
        known = vars(self.leaves).setdefault("by_outcome", {})
        if (key := tuple(wanted)) not in known:
            own = self.leaves.take(np.isin(self.at(self.leaves.low), key))
            known[key] = own.low, own.high
        found: Box = known[key]
        return found

    def _search(
        self, box: Box, wanted: tuple[int, ...], near: Array, effort: float
    ) -> Array | None:
        low, high = self._leaves_with(wanted)
        met = ~((low > box[1]) | (high < box[0])).any(axis=1)
        points = near.clip(low[met], high[met])
        return nearest(points, near)

    def barring(self, ranks: Ranks, wanted: Collection[int]) -> MinimalSets:
        (low, high), point = self._leaves_with(wanted), self.grid.cells(np.array(ranks))
        outside = np.zeros((len(low), len(ranks)), bool)
        outside[:, self.grid.features] = (point < low) | (point > high)
        return Listed(len(ranks), antichain(from_flags(outside), len(ranks))).dual

    def regions(self, x: int, bounds: Iterable[Bound] = ()) -> Iterator[tuple[Box, int]]:
        yield self._whole.spanned(*self._leaves_with([x])), 0
