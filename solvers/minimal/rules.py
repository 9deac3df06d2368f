"""Rules with exceptions, evaluated on bitsets.

A rule *applies* at the points at or above its row of levels, and at or below any ceilings that it
has. It *stands* where it applies and none of its exceptions stands. Each rule comes before its
exceptions, and rule 0 applies everywhere. No point exists where a *forbidden* rule applies.

A point is a bitset with an *atom* for each "column i reaches level k", so a box is a pair of
bitsets, and the least point above two others is their union.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, compress, pairwise

import numpy as np

from solvers.dominance.bitsets import Array, Lookup, Unions, bitset, from_flags, members
from solvers.runtime.limits import check_time

# Searches keep meeting the same points, so this many bits (16 MB) of evaluations are kept.
_REMEMBERED = 1 << 27
# Up to this many atoms a column, listing them all costs less than finding those needed; a guess.
_SHORT = 3
# Beyond this many atoms a column, one step for each column beats a pass over all atoms; a guess.
_TALL = 256
_NARROW = 16  # Up to this many long columns, one step for each is the cheaper too; a guess.


def _packed(flags: Array) -> int:
    """Return a line of `flags` as a bitset."""
    return int.from_bytes(np.packbits(flags, None, "little"), "little")


def _both_ways(flags: Array) -> tuple[list[int], Lookup]:
    """Return the bitset of each line of a matrix of `flags`, and lazily that of each column."""
    return from_flags(flags), Lookup(lambda column: _packed(flags[:, column]))


class Rules:
    """A set of rules with exceptions, with tables for evaluating them at points and in boxes.

    Each rule has a row of `levels`, and may have a row of `ceilings`. `heights` are the top levels
    of the columns, and `exceptions(rule)` returns a bitset of rules. Each of the `forbidden` boxes
    is a list of (column, lowest level, highest level), and becomes one more rule.

    A rule *needs* the atoms that a point must have for it to apply, and *bars* those that the point
    must lack. `needs` and `bars` give these by rule, and `needing` and `barring` give the rules by
    atom. Where columns have many levels, these tables are filled only as they are used.
    """

    def __init__(
        self,
        levels: Array,
        heights: Sequence[int],
        exceptions: Callable[[int], int],
        ceilings: Array | None = None,
        forbidden: Sequence[Iterable[tuple[int, int, int]]] = (),
    ) -> None:
        self._levels, self._ceilings = levels, ceilings
        self.count, self.width = len(levels) + len(forbidden), len(heights)
        self.flat = heights.count(1) == self.width  # each column is one atom
        self._starts = range(self.width + 1) if self.flat else list(accumulate(heights, initial=0))
        self.size = size = self._starts[-1]  # the number of atoms
        self._top, self._everything = (1 << size) - 1, (1 << self.count) - 1
        self.long = size > _SHORT * self.width
        self.tall = self.long and size > _TALL * self.width
        self._upper = 0  # the atoms that are not the first of their column
        # If `applying` visits the columns one by one: each one's start, end and lower atoms, last
        # first.
        self._downward: list[tuple[int, int, int]] = []
        if not self.flat:
            self._lay_out(heights)
        self.exceptions = Lookup(exceptions)
        self.needing: list[int] | Lookup
        self.barring: list[int] | Lookup
        self.barrable = 0  # the atoms that some rule bars
        if not self.long:
            self.needing, self.needs = _both_ways(self._flags(levels.T))
            self.barring, self.bars = [0] * size, Lookup(lambda _: 0)
            if ceilings is not None:
                self.barring, self.bars = _both_ways(self._flags(ceilings.T) == 0)
                self.barrable = bitset(compress(range(size), self.barring))
        else:
            self.needing, self.barring = Lookup(self._reaching), Lookup(self._below)
            self.needs = Lookup(lambda rule: self.point(levels[rule]))
            self.bars = Lookup(lambda _: 0)
            if ceilings is not None:
                self.bars = Lookup(lambda rule: self._top ^ self.point(ceilings[rule]))
                self.barrable = self._top ^ self.point(ceilings.min(axis=0))
        self.forbidden = self._everything >> len(levels) << len(levels)
        # For each column, the bounds that forbidden boxes set on it, each with its rule's bit.
        self._boxed: dict[int, list[tuple[int, int, int]]] = {}
        for rule, box in enumerate(forbidden, len(levels)):
            self._forbid(rule, box)
        self._needing_any, self._barring_any = Unions(self.needing), Unions(self.barring)
        self._evaluated: dict[int, tuple[int, int]] = {}
        self.handed_over = False  # A search has given up, so a solver has these rules loaded.

    def _lay_out(self, heights: Sequence[int]) -> None:
        """Set up the tables between columns and atoms, for columns that are not all one atom
        high."""
        starts = self._starts
        for column in (column for column, height in enumerate(heights) if height > 1):
            self._upper |= (1 << starts[column + 1]) - 1 >> starts[column] + 1 << starts[column] + 1
        self._atoms = Unions(Lookup(lambda at: (1 << starts[at + 1]) - (1 << starts[at])))
        if self.tall or (self.long and self.width <= _NARROW):
            self._downward = [(a, b, (1 << a) - 1) for a, b in pairwise(starts) if a < b][::-1]
        if not self.long:
            self._owners = np.arange(self.width).repeat(heights)
            self._steps = (np.arange(starts[-1]) - np.repeat(starts[:-1], heights)).astype(
                self._levels.dtype
            )
            self._columns = Unions([1 << column for column in self._owners.tolist()])

    def _flags(self, lines: Array) -> Array:
        """Turn `lines` of levels, one for each column, into lines of flags, one for each atom. This
        is only for columns that are not long."""
        return lines if self.flat else (self._steps < lines[self._owners].T).T

    def _forbid(self, rule: int, box: Iterable[tuple[int, int, int]]) -> None:
        """Enter a forbidden `box` in the tables, as the `rule` with this number."""
        mark, needs, bars = 1 << rule, 0, 0
        for column, low, high in box:
            start = self._starts[column]
            needs |= (1 << low) - 1 << start
            bars |= (1 << self._starts[column + 1]) - (1 << start + high)
            if not self.long:
                for atom in range(start, start + low):
                    self.needing[atom] |= mark
                for atom in range(start + high, self._starts[column + 1]):
                    self.barring[atom] |= mark
            else:
                self._boxed.setdefault(column, []).append((low, high, mark))
        self.needs[rule], self.bars[rule], self.exceptions[rule] = needs, bars, 0
        self.barrable |= bars

    def column(self, atom: int) -> int:
        """Return the column that an `atom` belongs to."""
        return atom if self.flat else bisect_right(self._starts, atom) - 1

    def _reaching(self, atom: int) -> int:
        """Return the bitset of the rules that need an `atom`."""
        level = atom + 1 - self._starts[column := self.column(atom)]
        found = from_flags(self._levels[None, :, column] >= level)[0]
        return found + sum(mark for low, _, mark in self._boxed.get(column, ()) if low >= level)

    def _below(self, atom: int) -> int:
        """Return the bitset of the rules that bar an `atom`."""
        level, ceilings = atom + 1 - self._starts[column := self.column(atom)], self._ceilings
        found = 0 if ceilings is None else from_flags(ceilings[None, :, column] < level)[0]
        return found + sum(mark for _, high, mark in self._boxed.get(column, ()) if high < level)

    def point(self, levels: Array) -> int:
        """Return the bitset of the atoms that are true at these `levels`."""
        if not self.long:
            return _packed(self._flags(levels))
        found = 0
        for level, start in zip(levels.tolist(), self._starts):
            if level:
                found |= (1 << level) - 1 << start
        return found

    def levels(self, point: int) -> list[int]:
        """Return the level of each column at a `point`."""
        found = [0] * self.width
        for atom in members(self.highest(point)):
            column = self.column(atom)
            found[column] = atom + 1 - self._starts[column]
        return found

    def atoms(self, columns: int) -> int:
        """Return the bitset of all the atoms of a bitset of `columns`."""
        return columns if self.flat else self._atoms(columns)

    def columns(self, atoms: int) -> int:
        """Return the bitset of the columns that these `atoms` belong to."""
        if not self.long:
            return atoms if self.flat else self._columns(atoms)
        return bitset(map(self.column, members(self.lowest(atoms))))

    def lowest(self, atoms: int) -> int:
        """Return the first atom of each run of consecutive `atoms` within a column."""
        return atoms ^ atoms & atoms << 1 & self._upper

    def highest(self, atoms: int) -> int:
        """Return the last atom of each run of consecutive `atoms` within a column."""
        return atoms ^ atoms & (atoms & self._upper) >> 1

    def applying(self, low: int, high: int) -> int:
        """Return the rules that apply somewhere in the box from the point `low` to the point
        `high`."""
        failing, held = 0, low & self.barrable
        if not self._downward:
            lacking = self._top ^ high
            failing = self._needing_any(lacking if self.flat else self.lowest(lacking))
            if held:
                failing |= self._barring_any(held if self.flat else self.highest(held))
        for start, end, below in self._downward:
            if (first := high.bit_length()) < end:
                failing |= self.needing[first if first > start else start]
            if (past := held.bit_length()) > start:
                failing |= self.barring[past - 1]
                held &= below
            high &= below
        return self._everything ^ failing

    def flipping(self, point: int) -> Callable[[int], int]:
        """Return a function that takes the atom of a two-level column, and returns the rules that
        apply at the `point` with that atom flipped.

        It counts beforehand whether each rule fails in no column, in one or in more, so each call
        takes only a few operations.
        """
        needing, barring, once, twice = self.needing, self.barring, 0, 0
        lacking, held = self.lowest(self._top ^ point), self.highest(point & self.barrable)
        for failing in [
            *map(needing.__getitem__, members(lacking)),
            *map(barring.__getitem__, members(held)),
        ]:
            twice |= once & failing
            once |= failing
        applying, nearly = self._everything ^ once, once ^ twice

        def flipped(atom: int) -> int:
            freed, lost = (barring, needing) if point >> atom & 1 else (needing, barring)
            return applying ^ applying & lost[atom] | nearly & freed[atom]

        return flipped

    def standing(self, asked: int, point: int) -> int:
        """Return those of the `asked` rules that stand at a `point`."""
        return self.standing_among(asked, self.applying(point, point))

    def standing_among(self, asked: int, applying: int) -> int:
        """Return those of the `asked` rules that stand at a point where just these rules are
        `applying`."""
        unknown, standing = self._evaluated.get(applying) or (applying, 0)
        rest = asked & unknown
        if not rest:
            return standing & asked
        check_time()
        exceptions, waiting = self.exceptions, []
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
