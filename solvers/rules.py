"""Rules with exceptions, searched on bitsets: the questions that are too small for a solver.

A rule *applies* at the points at or above its row of levels. It *stands* where it applies and
none of its exceptions stands. Rule 0 applies everywhere.

A point is a bitset with an *atom* for each "column i reaches level k", so a box is a pair of
bitsets, and the least point above two others is their union.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from solvers.bitsets import Array, Lookup, Unions, bitset, from_flags, members
from solvers.limits import OutOfEffort, check_time

_REMEMBERED = 1 << 27  # bits of evaluations kept
_STEPS = 2000  # in a search, beyond which a solver that learns is the better bet


class Rules:
    """`heights` are the columns' top levels. Pre: each rule comes before its exceptions."""

    def __init__(
        self, levels: Array, heights: Sequence[int], exceptions: Callable[[int], Sequence[int]]
    ) -> None:
        self._levels, self.width = levels, len(heights)
        self.flat = heights.count(1) == len(heights)
        self._starts = list(accumulate(heights, initial=0))
        self.top = (1 << self._starts[-1]) - 1
        self._upper = 0 if self.flat else self.top & ~bitset(self._starts)  # atoms with one below
        self._everything = (1 << len(levels)) - 1
        self._exceptions = Lookup(lambda rule: bitset(exceptions(rule)))
        self._needs = Lookup(lambda rule: self.point(levels[rule]))
        self._needing = from_flags(levels.T) if self.flat else Lookup(self._reaching)
        self._needing_any = Unions(self._needing)
        self._evaluated: dict[int, tuple[int, int]] = {}
        self._room = _REMEMBERED // (1000 + len(levels) + self._starts[-1])

    def _column(self, atom: int) -> int:
        return bisect_right(self._starts, atom) - 1

    def _reaching(self, atom: int) -> int:
        column = self._column(atom)
        return from_flags(self._levels[None, :, column] > atom - self._starts[column])[0]

    def point(self, levels: Array) -> int:
        if self.flat:
            return int.from_bytes(np.packbits(levels, bitorder="little").tobytes(), "little")
        return sum((1 << level) - 1 << at for level, at in zip(levels.tolist(), self._starts))

    def levels(self, point: int) -> list[int]:
        ends = zip(self._starts, self._starts[1:])
        return [(point >> start & (1 << end - start) - 1).bit_length() for start, end in ends]

    def atoms(self, columns: int) -> int:
        """All the atoms of a bitset of columns."""
        starts = self._starts
        if self.flat:
            return columns
        return sum((1 << starts[at + 1]) - (1 << starts[at]) for at in members(columns))

    def columns(self, atoms: int) -> int:
        return atoms if self.flat else bitset(map(self._column, members(self._lowest(atoms))))

    def _lowest(self, atoms: int) -> int:
        return atoms & ~(atoms << 1 & self._upper)

    def _applying(self, point: int) -> int:
        return self._everything ^ self._needing_any(self._lowest(self.top ^ point))

    def _standing(self, asked: int, point: int) -> int:
        """Those of the `asked` rules that stand. Searches keep meeting the same points."""
        exceptions, stack = self._exceptions, []
        unknown, standing = self._evaluated.get(point) or (self._applying(point), 0)
        rest = asked & unknown
        while rest:
            rule = rest.bit_length() - 1
            while True:
                own = exceptions[rule]
                if own & standing:
                    unknown ^= 1 << rule
                elif own := own & unknown:
                    stack.append(rule)
                    rule = own.bit_length() - 1
                    continue
                else:
                    unknown ^= 1 << rule
                    standing |= 1 << rule
                if not stack:
                    break
                rule = stack.pop()
            rest &= unknown
        if len(self._evaluated) > self._room:
            self._evaluated.clear()
        self._evaluated[point] = unknown, standing
        return standing & asked

    def stands(self, point: int) -> bool:
        """Does rule 0?"""
        return bool(self._standing(1, point))


class Search:
    """For points of a box at which rule 0 stands, or falls, with few changes from `near`.

    Some rules are *upheld*, and their exceptions are *doomed*. While a doomed rule stands, the
    search branches on the ways to make it fall: leave its cone, or uphold an exception of it.
    """

    def __init__(self, rules: Rules, low: int, high: int, stands: bool, near: int) -> None:
        self.rules, self.low, self.high, self.stands, self.near = rules, low, high, stands, near
        self._felled = self._barred = 0

    def points(self, skip: Callable[[int], bool] | None = None) -> Iterator[int]:
        """Any other point changes all that one of these does, unless `skip` held of a part of its
        changes. Raises `OutOfEffort` if the next takes too long."""
        rules, near = self.rules, self.near
        exceptions, needs, applying = rules._exceptions, rules._needs, rules._applying
        first = (self.low, self.high, *((1, exceptions[0]) if self.stands else (0, 1)), 0)
        stack: list[Iterator[tuple[int, ...]]] = [iter([first])]
        steps = 0
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
                continue
            low, high, upheld, doomed, failed = node
            point = (near | low) & high
            if upheld & doomed or (skip and skip(point ^ near)):
                continue
            steps += 1
            STATS[0] += 1
            if not steps % 64:
                check_time()
                if steps > _STEPS:
                    STATS[1] += 1
                    raise OutOfEffort
            standing = rules._standing(doomed, point)
            if not standing:
                steps = 0
                yield point
                continue
            usable, best = applying(high) & ~(doomed | failed), None
            for _ in range(8):  # the rule with fewest ways out, among the first few
                rule = standing.bit_length() - 1
                standing ^= 1 << rule
                if not exceptions[rule] & upheld:
                    atoms = needs[rule] & ~low
                    ways = (atoms & ~((atoms & rules._upper) >> 1), exceptions[rule] & usable)
                    count = ways[0].bit_count() + ways[1].bit_count()
                    if best is None or count < best[0]:
                        best = count, rule, ways
                    if count < 2:
                        break
                if not standing:
                    break
            assert best is not None
            self._felled |= needs[best[1]]
            self._barred |= exceptions[best[1]] & ~(doomed | failed)
            if best[0]:
                stack.append(self._branches(node, *best[2]))

    def _branches(
        self, node: tuple[int, ...], atoms: int, usable: int
    ) -> Iterator[tuple[int, ...]]:
        """Each branch rules out the ones before it."""
        rules = self.rules
        low, high, upheld, doomed, failed = node
        for atom in members(atoms):
            column = rules.atoms(1 << rules._column(atom))
            yield low, high & ~(column >> atom << atom), upheld, doomed, failed
            low |= column & (2 << atom) - 1
        while usable:
            mark = usable & -usable
            rule = mark.bit_length() - 1
            yield (
                low | rules._needs[rule],
                high,
                upheld | mark,
                doomed | rules._exceptions[rule],
                failed,
            )
            usable, failed = usable ^ mark, failed | mark

    def core(self) -> int:
        """After finding no point: columns whose bounds alone leave none."""
        rules, high = self.rules, self.high
        atoms, barred = self._felled & self.low, self._barred & ~rules._applying(high)
        atoms = rules.columns(atoms)
        while barred:
            rule = (barred & -barred).bit_length() - 1
            atom = rules._lowest(rules._needs[rule] & ~high).bit_length() - 1
            barred &= ~rules._needing[atom]
            atoms |= 1 << rules._column(atom)
        return atoms


STATS = [0, 0]
