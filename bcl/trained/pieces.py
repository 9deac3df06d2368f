"""Folding a pipeline's steps into its final estimator, so that it tests the user's own columns.

Each column is cut into pieces on which all the estimator's splits go the same way. A category's
pieces are its values. A number's are found by bisection, running the real steps.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from bcl.errors import InputError
from bcl.trained.model_parts import Curve, Parts, Step, Tree, Unmatched
from bcl.trained.steps import REFUSALS, Flow, Wire
from bcl.trained.thresholds import LARGEST, grouped, joined, splits
from solvers.dominance.bitsets import Array
from solvers.runtime.floats import last_before_changes

_TINY = 1e-6  # stands for the least positive number, which would be no use in a counterexample


class Source(NamedTuple):
    """One of the user's columns, with a `name`. `cells` turns our numbers for it, with NaN for a
    blank, into what the pipeline gets. If it is `coded`, the sorted `values` are all its numbers,
    and otherwise those that are known."""

    name: str
    cells: Step
    values: Array
    coded: bool


@dataclass(frozen=True, eq=False)
class Lane:
    """What a `flow` makes of the `source` numbered `at`, for an estimator with these `parts`.
    `cuts` has the estimator's splits on each of its columns that come from this source."""

    flow: Flow
    at: int
    source: Source
    parts: Parts
    cuts: Mapping[int, Array]

    @cached_property
    def places(self) -> list[int]:
        """The estimator's columns that come from the source, without those for subsets."""
        return [at for at, wire in enumerate(self.flow.outputs) if wire.source == self.at]

    def _of(self, wires: Mapping[int, Array]) -> Array:
        """Return the estimator's columns among the values on some `wires`."""
        found = [wires[self.flow.outputs[at].id] for at in self.places]
        outputs = np.array(found, float).reshape(len(found), len(wires[self.at])).T
        return np.where(outputs == 0, np.nan, outputs) if self.flow.zero_is_blank else outputs

    def of_cells(self, cells: Array) -> Array | None:
        """Return what the estimator gets for these `cells`, or None if they are refused."""
        try:
            found = self._of(self.flow.run_one(self.at, cells))
        except REFUSALS:
            return None
        taken = ~np.isinf(found) if self.parts.takes_missing else np.isfinite(found)
        return found if taken.all() else None

    @cached_property
    def blank(self) -> Array | None:
        """What the estimator gets for a blank, as one row, or None if a blank is refused."""
        return self.of_cells(self.source.cells(np.array([np.nan])))

    @cached_property
    def floor(self) -> float:
        """The least number that the steps take. A logarithm takes no negative one."""
        least = float(self.source.values.min(initial=1))
        for low in (-LARGEST, min(0, least), min(_TINY, least), least):
            try:
                wires = self.flow.run_one(self.at, self.source.cells(np.array([low, LARGEST])))
            except REFUSALS:
                continue
            if np.isfinite(np.array(list(wires.values()), float)).all():
                return low
        raise Unmatched(
            self.parts.title, f"its steps do not take every number as {self.source.name}"
        )

    def _wires(self, numbers: Array) -> dict[int, Array]:
        """Return the values on the source's wires for some `numbers`, none of which is a blank."""
        given = numbers if self.source.coded else numbers.clip(self.floor, LARGEST)
        return self.flow.run_one(self.at, self.source.cells(given))

    def column(self, outputs: Array, at: int) -> Array:
        """Return the estimator's column numbered `at`, which may be a subset, given its `outputs`
        from this source."""
        if at < len(self.parts.names):
            return outputs[:, self.places.index(at)]
        column, codes = self.parts.subsets[at - len(self.parts.names)]
        given = self.column(outputs, column)
        if (np.nan_to_num(given) % 1).any():
            raise Unmatched(self.parts.title, f"its categories of {self.source.name} are not whole")
        return np.where(np.isnan(given), np.nan, (given[:, None] == codes).any(axis=1))

    def sides(self, outputs: Array) -> Array:
        """Return a row for each row of `outputs`. Two are equal only if the estimator treats them
        alike."""
        if self.parts.weights is not None:
            return outputs[:, np.ptp(self.parts.weights[self.places], axis=1) > 0]
        found = np.zeros((len(outputs), len(self.cuts)), int)
        for place, (at, cuts) in enumerate(self.cuts.items()):
            own = self.column(outputs, at)
            found[:, place] = np.where(np.isnan(own), -1, np.searchsorted(cuts, own))
        return found

    def _state(self, numbers: Array) -> Array:
        """Return a row for each of the `numbers`. Where two are equal, so are all between them."""
        wires, flow = self._wires(numbers), self.flow
        found = [wires[wire.id] for wire in flow.bins if wire.id in wires]
        found += [np.sign(wires[wire.id] - x) for wire, x in flow.markers if wire.id in wires]
        sides = self.sides(self._of(wires)).T if self.cuts else ()
        return np.array([*found, *sides, np.zeros(len(numbers))], float).T

    @cached_property
    def points(self) -> Array:
        """The last number of each piece, in rising order."""
        if self.source.coded:
            return self.source.values
        if not self.places:
            return np.array([LARGEST])
        known = np.union1d(self.source.values.clip(self.floor), [self.floor, LARGEST])
        outputs, seeds = self._of(self._wires(known)), [known[[0, -1]]]
        for at in self.cuts.keys() & self.places:  # These guesses only save rounds of bisection.
            order = np.argsort(own := self.column(outputs, at))
            guess = np.nan_to_num(np.interp(self.cuts[at], own[order], known[order]))
            seeds += [guess * (1 - 2**-50), guess * (1 + 2**-50)]
        changes = last_before_changes(self._state, np.concatenate(seeds).clip(self.floor, LARGEST))
        return np.append(changes, LARGEST)

    @cached_property
    def table(self) -> Array:
        """What the estimator gets at each of the `points`, and in a last row for a blank."""
        found = self._of(self._wires(self.points))
        return np.vstack([found, np.zeros_like(found[:1]) if self.blank is None else self.blank])

    @cached_property
    def smooth(self) -> list[int]:
        """The columns of a linear estimator that have a weight, and vary within a piece."""
        if self.parts.weights is None:
            return []
        outputs = self.flow.outputs
        return [at for at in self.places if not outputs[at].discrete and self.parts.weighs(at)]

    def outputs(self, numbers: Array) -> Array:
        """Return columns for these `numbers` that the estimator treats as it does the real ones."""
        piece = np.searchsorted(self.points[:-1], numbers)
        found: Array = self.table.take(np.where(blank := np.isnan(numbers), -1, piece), axis=0)
        if self.smooth and not blank.all():
            found[~blank] = self._of(self._wires(numbers[~blank]))
        return found

    def scores(self, numbers: Array) -> Array:
        """Return what a linear estimator adds to each class for these `numbers`."""
        assert self.parts.weights is not None
        # Equal rows must get equal scores, which a matrix product does not promise.
        found: Array = (self.outputs(numbers)[:, :, None] * self.parts.weights[self.places]).sum(1)
        return found


def lanes_of(flow: Flow, sources: Sequence[Source], parts: Parts) -> list[Lane]:
    """Return a lane for each of the `sources`, or raise `Unmatched` if one cannot be followed."""
    wires: list[Wire] = [*flow.outputs, *(flow.outputs[own.column] for own in parts.subsets)]
    if flow.obstacles:
        raise Unmatched(parts.title, flow.obstacles[0])
    for at in sorted(flow.encoded_numbers):
        raise Unmatched(
            parts.title,
            f"it takes {sources[at].name} as a category, which the casebase reads as a number;"
            " declare it under `categories`",
        )
    coded = {at: source for at, source in enumerate(sources) if source.coded}
    flow.rehearse({at: source.cells(source.values) for at, source in coded.items()})
    flow.rehearse({at: source.cells(np.array([np.nan])) for at, source in coded.items()})
    cuts: list[dict[int, Array]] = [{} for _ in sources]
    for at, own in splits(parts).items():
        cuts[wires[at].source][at] = own
    return [Lane(flow, at, source, parts, cuts[at]) for at, source in enumerate(sources)]


def _through(lanes: Sequence[Lane], dtype: type, function: Step, rows: Array) -> Array:
    """Return a `function` of what the `lanes` make of some `rows`, as numbers of this `dtype`."""
    given: Array = np.empty((len(rows), len(lanes[0].flow.outputs)), dtype, order="F")
    with np.errstate(over="ignore"):
        for lane, numbers in zip(lanes, rows.T):
            if lane.blank is None and np.isnan(numbers).any():
                raise InputError(f"the model takes no missing value of {lane.source.name!r}.")
            given[:, lane.places] = lane.outputs(numbers)
    # A split treats all huge numbers alike, and trees refuse those that overflow 32 bits.
    return function(given.clip(-1e38, 1e38, out=given))


def _trees(parts: Parts, lanes: Sequence[Lane]) -> list[Tree]:
    """Return the estimator's trees as trees on the sources. A split that sends several runs of
    pieces the same way becomes a chain of splits."""
    roots, left, right, column, cut, missing_left, scores = joined(parts)
    inner = left != np.arange(len(left))
    owner = np.searchsorted(roots, np.arange(len(left)), "right") - 1
    fields = [
        np.where(inner, left, -1),
        right.copy(),
        column.copy(),
        cut.copy(),
        missing_left.copy(),
        owner,
    ]
    added, count, nodes_of = [fields], len(left), grouped(column, np.flatnonzero(inner))

    def rewrite(nodes: Array, source: int, edges: Array, starts_left: bool, blank: Array) -> None:
        """Make each of the `nodes` change sides after each row of `edges`."""
        nonlocal count
        children = [left[nodes], right[nodes]][:: 1 if starts_left else -1]
        for turn, edge in enumerate(edges):
            own, rest = children[turn % 2], children[1 - turn % 2]
            count += len(nodes) if turn else 0
            if turn + 1 < len(edges):
                rest = count + np.arange(len(nodes))
            made = np.broadcast_arrays(own, rest, source, edge, own == blank, owner[nodes])
            if turn:
                added.append(list(made))
            else:
                for field, values in zip(fields, made):
                    field[nodes] = values

    for lane in lanes:
        ends = np.r_[-np.inf, lane.points[:-1], np.inf]
        for at in lane.cuts:
            nodes, values = nodes_of[at], lane.column(lane.table, at)
            last, values = values[-1], values[:-1]
            blank_left = missing_left[nodes] if np.isnan(last) else last <= cut[nodes]
            blank = np.where(blank_left, left[nodes], right[nodes])
            if (np.diff(values, prepend=-np.inf) >= 0).all():
                edges = ends[np.searchsorted(values, cut[nodes], "right")]
                rewrite(nodes, lane.at, edges[None], True, blank)
                continue
            kinds = 2 * np.searchsorted(np.sort(values), cut[nodes], "right") + missing_left[nodes]
            for alike in grouped(kinds, np.arange(len(nodes))).values():
                node = nodes[alike[0]]
                goes = np.where(np.isnan(values), missing_left[node], values <= cut[node])
                edges = (
                    lane.points[np.flatnonzero(np.diff(goes))]
                    if goes.any() != goes.all()
                    else ends[-1:]
                )
                rewrite(nodes[alike], lane.at, edges, goes[0], blank[alike])
    left, right, column, cut, missing_left, owner = map(np.concatenate, zip(*added))
    scores = np.r_[scores, np.zeros((count - len(scores), scores.shape[1]))]
    members, place = grouped(owner, np.arange(count)).values(), np.full(count + 1, -1)
    for own in members:
        place[own] = np.arange(len(own))
    whole = Tree(place[left], place[right], column, cut, missing_left, scores)
    return [Tree(*(field[own] for field in whole)) for own in members]


def _staircase(lane: Lane) -> Tree:
    """Return the tree that gives a linear estimator's scores for each piece, and for a blank."""
    count = len(lane.points)
    scores = lane.scores(np.r_[np.nan, lane.points])
    # The root sets a blank apart. Each later split sets the next piece apart.
    chain, leaves = np.arange(count), np.full(count + 1, -1)
    left, right = count + chain, np.where(chain < count - 1, chain + 1, 2 * count)
    return Tree(
        np.r_[left, leaves],
        np.r_[right, leaves],
        np.full(2 * count + 1, lane.at),
        np.r_[-np.inf, lane.points[:-1], leaves],
        np.ones(2 * count + 1, bool),
        np.r_[np.zeros((count, scores.shape[1])), scores],
    )


def _linear(parts: Parts, lanes: Sequence[Lane]) -> Parts:
    """Return a linear estimator on the sources. If all its numbers are binned, it is a sum of
    trees."""
    used = [lane for lane in lanes if any(map(parts.weighs, lane.places))] or lanes[:1]
    # The library adds a term for each of its own columns, and we add one for each source.
    parts = replace(parts, rounding=parts.rounding * len(parts.names))
    if not any(lane.smooth for lane in lanes):
        return replace(parts, weights=None, trees=list(map(_staircase, used)))
    slopes = np.zeros((len(lanes), len(parts.classes)))
    for lane in used:
        if len(lane.smooth) > 1:
            raise Unmatched(parts.title, f"it adds up several functions of {lane.source.name}")
        if np.ptp(ends := np.r_[lane.source.values[:1], lane.source.values[-1:], 0][:2]):
            slopes[lane.at] = np.diff(lane.scores(ends), axis=0)[0] / np.ptp(ends)
    curves = {lane.at: Curve(lane.scores, lane.points[:-1]) for lane in used}
    return replace(parts, weights=slopes, curves=curves)


def folded(parts: Parts, lanes: Sequence[Lane], dtype: type) -> Parts:
    """Return the model that takes the sources of these `lanes`, and gives the estimator with these
    `parts` what they make of them, as numbers of this `dtype`."""
    through: Callable[[Step], Step] = partial(partial, _through, lanes, dtype)
    if parts.weights is None:
        found = replace(parts, trees=_trees(parts, lanes))
    else:
        rounding = max(parts.rounding, float(np.finfo(dtype).eps))
        found = _linear(replace(parts, rounding=rounding), lanes)
    if scoring := parts.scoring:
        scoring = scoring._replace(probabilities=through(scoring.probabilities))
        if scoring.shares is not None:  # A single tree's added nodes come last.
            extra = len(found.trees[0].left) - len(scoring.shares)
            scoring = scoring._replace(shares=np.pad(scoring.shares, ((0, extra), (0, 0))))
    return replace(
        found,
        names=[lane.source.name for lane in lanes],
        predict=through(parts.predict),
        takes_missing=any(lane.blank is not None for lane in lanes if lane.places),
        refusing_blanks=frozenset(lane.source.name for lane in lanes if lane.blank is None),
        as_input=None,
        scoring=scoring,
        saw_blanks=frozenset(),
        raw=None,
        amount=parts.amount and parts.amount._replace(predict=through(parts.amount.predict)),
        subsets=(),
        categories=(),
        prepared=True,
    )
