"""A search for a step in one feature that moves a model's outcome or score a forbidden way."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bcl.space.vocabulary import Ranks
from bcl.trained.ensemble import Ensemble
from bcl.trained.grid import Grid
from solvers.dominance.bitsets import Array
from solvers.ensembles.bounding import Sum
from solvers.ensembles.search import Goal
from solvers.runtime.limits import check_time, progress


def turns(outcomes: int, way: int) -> list[tuple[int, int]]:
    """Return the pairs of `outcomes`, before and after, by which a step up a feature goes against a
    `way`. That is 1 if the step should never lower the outcome, -1 if it should never raise it, and
    0 if it should change nothing."""
    every = ((x, y) for x in range(outcomes) for y in range(outcomes))
    return [(x, y) for x, y in every if x != y and (y - x) * way <= 0]


def _amount_keeps(scores: Array, below: Array, above: Array, way: int) -> bool:
    """Return whether a regressor's grades rise with its amount, and no step from a leaf `below` to
    one `above` moves that amount against the `way`."""
    # Each grade's score is the amount times the grade's place, which any leaf but a 0 shows.
    places = np.abs(scores[np.abs(scores[:, -1]).argmax()])
    gain = scores[above, 1] - scores[below, 1]
    return bool((np.diff(places) > 0).all() and not (gain * way < 0 if way else gain).any())


def _doubts(ensemble: Ensemble, index: int, way: int) -> Iterator[tuple[int, int, int, int]]:
    """Yield (axis, cell, before, after) for each step up into a cell at which some single tree
    favours a change of outcome that goes against the `way` of the feature at `index`.

    Rounded sums are monotone too, so where no tree favours such a change, the model makes none.
    """
    leaves = ensemble.leaves
    for axis in np.flatnonzero(ensemble.grid.features == index).tolist():
        known = set[tuple[int, int, int, int]]()
        for below, above in leaves.touching(axis):
            if ensemble.parts.amount and _amount_keeps(leaves.scores, below, above, way):
                continue
            gain = leaves.scores[above] - leaves.scores[below]
            for x, y in turns(len(ensemble.classes), way):
                cells = np.unique(leaves.low[above[(gain[:, x] < 0) | (gain[:, y] > 0)], axis])
                for doubt in {(axis, cell, x, y) for cell in cells.tolist()} - known:
                    known.add(doubt)
                    yield doubt


def each_tree_keeps(ensemble: Ensemble, index: int, way: int) -> bool:
    """Return whether no single tree goes against the `way` of the feature at this `index`."""
    return next(_doubts(ensemble, index, way), None) is None


def _pair(points: Array, axis: int, cell: int) -> list[Array]:
    """Return the `points` moved along an `axis` to just below a `cell`, and moved into that
    cell."""
    return [np.where(np.arange(points.shape[-1]) == axis, at, points) for at in (cell - 1, cell)]


def _turned(ensemble: Ensemble, axis: int, cell: int, x: int, y: int, points: Array) -> Array:
    """Return flags on the `points` at which the step up into a `cell` turns outcome `x` into
    `y`."""
    before, after = map(ensemble.at, _pair(points, axis, cell))
    flags: Array = (before == x) & (after == y)
    return flags


def _gain(ensemble: Ensemble, axis: int, cell: int, x: int, y: int) -> Sum:
    """Return the sum by which the step up an `axis` into a `cell` adds to the lead of class `y`
    over class `x`."""
    leaves = ensemble.leaves
    face = leaves.take((leaves.low[:, axis] <= cell) & (leaves.high[:, axis] >= cell - 1))
    below, above = map(np.concatenate, zip(*face.touching(axis)))
    return Sum(face.step(axis, cell, below, above), ensemble.lead(y, x).weights, 0)


def _step_in(goal: Goal, grid: Grid, axis: int, cell: int, start: Array) -> list[Ranks] | None:
    """Return the ranks before and after a step up an `axis` into a `cell`, at a point of a `goal`
    that is near the ranks `start`, or None if the goal has no point."""
    point = grid.cells(start)
    found = goal.find(0 * point, (grid.sizes - 1).astype(point.dtype), point)
    if found is None:
        return None
    return [tuple(grid.nearest(own, start).tolist()) for own in _pair(found, axis, cell)]


def wrong_steps(ensemble: Ensemble, index: int, way: int, near: Ranks) -> Iterator[list[Ranks]]:
    """Yield two situations for each step in the feature at `index` at which the sum of a model with
    two classes goes against its `way`, whether or not the outcome changes.

    If there is none, the score keeps that way at every cut. A gain counts only if it exceeds the
    rounding of our own sum in 64 bits, which is about 1e-12 for 100 trees.
    """
    leaves, start = ensemble.leaves, np.array(near)
    largest = np.zeros(len(ensemble.trees.roots))
    np.maximum.at(largest, leaves.tree, np.abs(leaves.scores).max(axis=1))
    # Of a linear model, a step changes one term only, so nothing is rounded away.
    noise = 2.0**-51 * len(largest) * largest.sum() if ensemble.parts.trees else 1e-300
    for axis, cell, x, y in sorted(_doubts(ensemble, index, way)):
        check_time(10 + leaves.low.size // 2000)  # to set the search up
        gain = _gain(ensemble, axis, cell, x, y)._replace(base=-noise)
        goal = Goal([gain], 0, lambda points: np.ones(len(points), bool))
        if pair := _step_in(goal, ensemble.grid, axis, cell, start):
            yield pair


def turning_pair(ensemble: Ensemble, index: int, way: int, near: Ranks) -> list[Ranks] | None:
    """Return two situations, one step apart in the feature at `index`, whose outcomes go against
    its `way`, or None if there are none. A pair that is `near` some ranks is preferred.

    A change in several features is a chain of such steps, so only these need a search.
    """
    leaves, grid, start = ensemble.leaves, ensemble.grid, np.array(near)
    doubts = sorted(_doubts(ensemble, index, way))
    for done, (axis, cell, x, y) in enumerate(doubts):
        progress(f"searching along {ensemble.inputs.vocabulary.names[index]}", done / len(doubts))
        gain = _gain(ensemble, axis, cell, x, y)
        before, after = (leaves.at(axis, at) for at in (cell - 1, cell))
        sums = [*ensemble.wins(x, before), *ensemble.wins(y, after), gain]
        goal = Goal(sums, 2 * ensemble.slack, partial(_turned, ensemble, axis, cell, x, y))
        if pair := _step_in(goal, grid, axis, cell, start):
            return pair
    return None
