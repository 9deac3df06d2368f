"""Orders on situations, and a casebase laid out by one."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cache, lru_cache
from typing import Protocol

import numpy as np

from bcl.space.numbers import Array
from cbr.definitions.algebra import FALSE, TRUE, Point, Ranks, Truth
from cbr.definitions.cases import Cases

Column = tuple[int, Array]  # a feature, and the level that each of its ranks has


def agreeing(index: int, size: int) -> list[Column]:
    """Return columns by which different values are never comparable, and all lie above level 0."""
    return [(index, np.arange(1, size + 1)), (index, np.arange(size, 0, -1))]


class Order:
    """An order in which one situation is at most another when it is so in every column."""

    def __init__(self, columns: Iterable[Column]) -> None:
        self.columns = list(columns)
        steps = (np.diff(levels) for _, levels in self.columns)
        self._steps = [int((step == 1).all()) - int((step == -1).all()) for step in steps]
        self._tops = np.array([levels.max() for _, levels in self.columns], int)

    def levels(self, ranks: Array) -> Array:
        """Return the level in each column for each row of `ranks`."""
        found = np.zeros(
            (len(ranks), len(self.columns)), np.min_scalar_type(-1 - self._tops.max(initial=0))
        )
        for column, (index, levels) in enumerate(self.columns):
            found[:, column] = levels[ranks[:, index]]
        return found

    def reaches(self, point: Point, column: int, level: int) -> Truth:
        """Return the truth of: the `point` has at least this `level` in a `column`."""
        (index, levels), step = self.columns[column], self._steps[column]
        if step:
            edge = step * (level - int(levels[0]))
            return point.reaches(index, edge) if step > 0 else ~point.reaches(index, edge + 1)
        edges = np.flatnonzero(np.diff(levels >= level, prepend=False, append=False)).tolist()
        runs = zip(edges[::2], edges[1::2])
        return point.algebra.any(point.between(index, a, b - 1) for a, b in runs)

    def above(self, point: Point, levels: Array) -> Truth:
        """Return the truth of: the `point` is at or above these `levels`."""
        columns = np.flatnonzero(levels).tolist()
        return point.algebra.all(self.reaches(point, at, int(levels[at])) for at in columns)

    def below(self, point: Point, levels: Array) -> Truth:
        """Return the truth of: the `point` is at or below these `levels`."""
        columns = np.flatnonzero(levels < self._tops).tolist()
        return point.algebra.all(~self.reaches(point, at, int(levels[at]) + 1) for at in columns)

    def at_most(self, lower: Point, upper: Point) -> Truth:
        """Return the truth of: `lower` is at or below `upper` in every column."""
        parts = []
        for at, ((index, levels), step) in enumerate(zip(self.columns, self._steps)):
            if step:
                parts.append(
                    lower.at_most(upper, index) if step > 0 else upper.at_most(lower, index)
                )
            for level in () if step else np.unique(levels).tolist():
                parts.append(self.reaches(lower, at, level).implies(self.reaches(upper, at, level)))
        return lower.algebra.all(parts)


def bitset(flags: Array) -> int:
    """Return the integer that has a set bit for each true one of the `flags`."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def members(bits: int) -> Iterator[int]:
    """Yield the members of a bitset, from the greatest down."""
    while bits:
        yield (top := bits.bit_length() - 1)
        bits ^= 1 << top


class Ranking(Protocol):
    """A strict order on a poset's nodes. A node above one that exceeds another exceeds it too."""

    def less(self, lower: int, upper: int) -> Truth: ...
    def strictly_above(self, node: int) -> int: ...


class Poset:
    """The distinct cases as numbered nodes, where a set of nodes is a bitset.

    Node 0 is the least situation with the outcome `first`, and is always present. Known nodes come
    before those above them, and of twins that with `first` does. Unknown ones come last.
    """

    def __init__(self, cases: Cases, order: Order, first: int) -> None:
        self.algebra = algebra = cases.algebra
        known = [case for case in cases.added if case.situation.known]
        unknown = [case for case in cases.added if not case.situation.known]
        more = np.array([case.situation.ranks for case in known], int)
        levels = order.levels(np.r_[cases.ranks, more.reshape(len(known), cases.ranks.shape[1])])
        levels = np.r_[np.zeros((1, levels.shape[1]), levels.dtype), levels]
        outcomes = np.r_[first, cases.outcomes, [case.outcome for case in known]].astype(int)
        kinds: dict[tuple[bytes, bool], list[int]] = {}
        for at, (row, x) in enumerate(zip(levels.astype(">u4"), outcomes.tolist())):
            kinds.setdefault((row.tobytes(), x != first), []).append(at)
        groups = [kinds[key] for key in sorted(kinds)]  # by their levels, lexicographically
        presence = [*map(cases.present, range(len(cases.ranks))), *(c.present for c in known)]
        self.given = [algebra.any(presence[at - 1] for at in group if at) for group in groups]
        self.given += [case.present for case in unknown]
        self.present = [algebra.true, *self.given[1:]]
        self.groups = groups  # each known node's cases, counted from 1
        levels = levels[[group[0] for group in groups]]
        self._twinned = [False, *(levels[1:] == levels[:-1]).all(axis=1).tolist(), False]
        self.outcomes = [*(int(outcomes[g[0]]) for g in groups), *(c.outcome for c in unknown)]
        self.points = dict(enumerate((case.situation for case in unknown), len(groups)))
        self.everything, self.known = (1 << len(self.present)) - 1, (1 << len(groups)) - 1
        self.unknown = self.everything ^ self.known
        self.with_outcome = cache(lambda x: bitset(np.equal(self.outcomes, x)))
        self.within = cache(self._within)
        # Ask only once it is settled which nodes of `among` are present.
        self.next_above = lru_cache(1 << 15)(lambda node, among: list(self.covers(node, among)))
        self._lay_out(order, levels)

    def _within(self, columns: range) -> "Poset":
        """Return the same nodes, compared on these columns only: for `up`, `down` and `at_most`."""
        view = copy(self)
        view._lay_out(Order(self.order.columns[at] for at in columns), self.levels[:, columns])
        return view

    def _lay_out(self, order: Order, levels: Array) -> None:
        self.order, self.levels, self._tops = order, np.asfortranarray(levels), levels.max(axis=0)
        self._reaching = lru_cache(1 << 15)(lambda at, level: bitset(self.levels[:, at] >= level))
        self.up = lru_cache(1 << 13)(lambda node: self._beyond(self.levels[node], True))
        self.down = lru_cache(1 << 13)(lambda node: self._beyond(self.levels[node], False))
        self._not_behind = lru_cache(1 << 13)(
            lambda node, up: self.known ^ (self.up if up else self.down)(node) | self.equals(node)
        )
        self.at_most, self._included = cache(self._at_most), cache(self._at_most_ranks)

    def _beyond(self, levels: Array, upward: bool) -> int:
        """Return the known nodes at or above, or at or below, these levels."""
        found = self.known
        for at in np.flatnonzero(levels if upward else levels < self._tops).tolist():
            level = int(levels[at])
            found &= self._reaching(at, level) if upward else ~self._reaching(at, level + 1)
        return found

    def maybe_below(self, point: Point) -> int:
        """Return the bitset of the nodes that may be at or below a `point`."""
        if not point.known:
            return self.everything
        return (
            self._beyond(self.order.levels(np.array([point.ranks], int))[0], False) | self.unknown
        )

    def included(self, node: int, point: Point) -> Truth:
        """Return the truth of: the `node` is at or below the `point`."""
        return self._included(node, point.ranks)

    def _at_most_ranks(self, node: int, ranks: Ranks) -> Truth:
        point = Point(self.algebra, ranks)
        if node in self.points:
            return self.order.at_most(self.points[node], point)
        return self.order.above(point, self.levels[node])

    def _at_most(self, lower: int, upper: int) -> Truth:
        if upper in self.points:
            return self.included(lower, self.points[upper])
        if lower in self.points:
            return self.order.below(self.points[lower], self.levels[upper])
        return self.algebra.constant(self.up(lower) >> upper & 1)

    def less(self, lower: int, upper: int) -> Truth:
        return self.at_most(lower, upper) & ~self.at_most(upper, lower)

    def equals(self, node: int) -> int:
        """Return the known nodes on the same situation as this known one. They are its
        neighbours."""
        if self._twinned[node]:
            return 3 << node - 1
        return (3 if self._twinned[node + 1] else 1) << node

    def strictly_above(self, node: int) -> int:
        return self.up(node) & ~self.equals(node)

    def _first_met(self, rest: int, upward: bool) -> Sequence[int]:
        """Return the known nodes in `rest`, without those behind one that is surely present."""
        found = []
        while rest:
            met = (rest & -rest if upward else rest).bit_length() - 1
            rest ^= 1 << met
            if self.present[met].literal != FALSE:
                found.append(met)
            if self.present[met].literal == TRUE:
                rest &= self._not_behind(met, upward)
        return found

    def covers(
        self, node: int, among: int, by: Ranking | None = None
    ) -> Iterator[tuple[int, Truth]]:
        """Yield nodes from `among`, each with the truth of: it is present, it is strictly above
        `node`, and no other of them that is present lies strictly between.

        What is above `node` may be told `by` another ranking.
        """
        by = by or self
        unknown, present, less = list(members(among & self.unknown)), self.present, self.less
        if node in self.points:
            uppers: Sequence[int] = list(members(among & self.known))
        else:
            uppers = self._first_met(among & by.strictly_above(node), True)
        doubtful = sum(1 << upper for upper in uppers if present[upper].literal != TRUE)
        if not (doubtful or unknown or node in self.points):  # which only saves time
            yield from ((upper, self.algebra.true) for upper in uppers)
            return
        for upper in (*uppers, *unknown):
            if upper in self.points:
                lower = uppers
            elif node in self.points or doubtful:
                below = self.down(upper) & ~self.equals(upper)
                lower = self._first_met(below & (among if node in self.points else doubtful), False)
            else:
                lower = ()
            between = (present[g] & by.less(node, g) & less(g, upper) for g in (*lower, *unknown))
            ordered = by.less(node, upper) if unknown or node in self.points else self.algebra.true
            yield upper, present[upper] & ordered & ~self.algebra.any(between)
