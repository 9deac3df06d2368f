"""Rules with exceptions, evaluated on bitsets.

A rule *applies* at the points at or above its row of levels. It *stands* where it applies and
none of its exceptions stands. Rule 0 applies everywhere.

A point is a bitset with an *atom* for each "column i reaches level k", so a box is a pair of
bitsets, and the least point above two others is their union.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from operator import or_
from typing import Protocol

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import (
    Array,
    Lookup,
    Unions,
    as_integers,
    bitset,
    from_flags,
    members,
    to_flags,
)
from solvers.runtime.limits import check_time, progress

_REMEMBERED = 1 << 27  # bits of evaluations kept, since searches keep meeting the same points
_TALL = 256  # atoms a column, beyond which a pass over a point costs more than a step for each


class RuleSource(Protocol):
    """Each rule comes before its exceptions."""

    levels: Array

    def exceptions(self, rule: int, /) -> Sequence[int]: ...

    @property
    def connected(self) -> list[int]:
        """The rules that rule 0 depends on, itself first."""


class Rules:
    """`heights` are the columns' top levels. A rule costs nothing until a question reaches it."""

    def __init__(self, source: RuleSource, heights: Sequence[int]) -> None:
        self._source, levels = source, source.levels
        self._levels, self.count, self.width = levels, len(levels), len(heights)
        self.flat = heights.count(1) == self.width  # each column is one atom
        self._starts = range(self.width + 1) if self.flat else list(accumulate(heights, initial=0))
        self._top, self._everything = (1 << self._starts[-1]) - 1, (1 << self.count) - 1
        self._upper = 0 if self.flat else self._top & ~bitset(self._starts)  # with an atom below
        self.tall = self._starts[-1] > _TALL * self.width
        spans = pairwise(self._starts if self.tall else ())
        self._downward = [(start, end, (1 << start) - 1) for start, end in spans][::-1]
        self.exceptions = Lookup(lambda rule: bitset(source.exceptions(rule)))
        self.needs = Lookup(lambda rule: self.point(levels[rule]))
        self.needing = from_flags(levels.T) if self.flat else Lookup(self._reaching)
        self._needing_any = Unions(self.needing, self.count)
        self._evaluated: dict[int, tuple[int, int]] = {}

    def column(self, atom: int) -> int:
        return atom if self.flat else bisect_right(self._starts, atom) - 1

    def _reaching(self, atom: int) -> int:
        column = self.column(atom)
        return from_flags(self._levels[None, :, column] > atom - self._starts[column])[0]

    def point(self, levels: Array) -> int:
        if self.flat:
            return int.from_bytes(np.packbits(levels, bitorder="little").tobytes(), "little")
        return sum(
            (1 << level) - 1 << at for level, at in zip(levels.tolist(), self._starts) if level
        )

    def levels(self, point: int) -> list[int]:
        found = [0] * self.width
        for atom in members(self.highest(point)):
            column = self.column(atom)
            found[column] = atom + 1 - self._starts[column]
        return found

    def atoms(self, columns: int) -> int:
        """All the atoms of a bitset of columns."""
        if self.flat:
            return columns
        return sum((1 << self._starts[at + 1]) - (1 << self._starts[at]) for at in members(columns))

    def columns(self, atoms: int) -> int:
        return atoms if self.flat else bitset(map(self.column, members(self.lowest(atoms))))

    def lowest(self, atoms: int) -> int:
        """The first atom of each run within a column."""
        return atoms ^ atoms & atoms << 1 & self._upper

    def highest(self, atoms: int) -> int:
        return atoms ^ atoms & (atoms & self._upper) >> 1

    def applying(self, point: int) -> int:
        if self.tall:
            barred = 0
            for start, end, below in self._downward:
                if (lacking := max(start, point.bit_length())) < end:
                    barred |= self.needing[lacking]
                point &= below
            return self._everything ^ barred
        lacking = self._top ^ point
        return self._everything ^ self._needing_any(lacking if self.flat else self.lowest(lacking))

    def standing(self, asked: int, point: int) -> int:
        """Those of the `asked` rules that stand at the point."""
        exceptions, applying, waiting = self.exceptions, self.applying(point), []
        unknown, standing = self._evaluated.get(applying) or (applying, 0)
        rest = asked & unknown
        if not rest:
            return standing & asked
        check_time()
        while rest:
            rule = rest.bit_length() - 1
            while True:
                own = exceptions[rule]
                if not own & standing:
                    if own := own & unknown:
                        waiting.append(rule)
                        rule = own.bit_length() - 1
                        continue
                    standing |= 1 << rule
                unknown ^= 1 << rule
                if not waiting:
                    break
                rule = waiting.pop()
            rest &= unknown
        if len(self._evaluated) * (1000 + 3 * self.count) > _REMEMBERED:
            self._evaluated.clear()
        self._evaluated[applying] = unknown, standing
        return standing & asked

    def stands_at(self, points: Array) -> Array:
        """Does rule 0 stand? For each row of levels, one bit a row."""
        rules, exceptions = self._source.connected, self._source.exceptions
        result, levels = np.zeros(len(points), bool), self._levels.T.take(rules, axis=1).T
        for start in range(0, len(points), order.BLOCK):
            progress("predicting", start / len(points))
            batch, stands = points[start : start + order.BLOCK], [0] * self.count
            for rule, applies in zip(rules[::-1], as_integers(order.above(batch, levels))[::-1]):
                if applies:
                    fallen = reduce(or_, filter(None, map(stands.__getitem__, exceptions(rule))), 0)
                    stands[rule] = applies ^ (applies & fallen)
            result[start : start + order.BLOCK] = to_flags(stands[0], len(batch))
        return result
