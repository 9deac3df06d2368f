"""A graph whose edges are the union of several dominance relations.

Two rows may be joined by more than one relation, so their degrees cannot simply be added up. Each
relation instead gives a bitset of neighbours, and these are united. Rows that a relation cannot
tell apart are of one kind, and share their bitset.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from operator import ior
from typing import NamedTuple

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

# Sizes are guesses, unless they are said to be measured.
_PAIRS = 1 << 27  # This many pairs are compared at once, with one bit for each.
_FEW = 32  # Up to this many kinds, a byte for each pair was measured to beat the order index.
_CACHED = 256  # The bits of this many rows stay in cache together.


class Relation(NamedTuple):
    """Each row has a `kind`, and each kind a line of `lower` and of `upper` levels. Two rows are
    joined if the lower levels of either are all at most the upper levels of the other."""

    lower: Array
    upper: Array
    kind: Array

    def joins(self, first: Array | int, second: Array | int) -> Array:
        """Return whether each of the `first` rows is joined to the `second` in the same place."""
        one, other = self.kind[first], self.kind[second]
        forwards = (self.lower[one] <= self.upper[other]).all(axis=-1)
        return np.asarray(forwards | (self.lower[other] <= self.upper[one]).all(axis=-1))

    def neighbours(self, row: int) -> Array:
        """Return flags on the rows that are joined to this `row`."""
        own = self.kind[row]
        kinds: Array = (self.lower[own] <= self.upper).all(1) | (self.lower <= self.upper[own]).all(
            1
        )
        return kinds[self.kind]

    def involved(self) -> Array:
        """Return flags on the rows that are joined to some row."""
        kinds: Array = np.add(*order.count_pairs(self.upper, self.lower)) > 0
        return kinds[self.kind]


def _layers(size: int, rows: Array, levels: Array, absent: int) -> Iterator[Array]:
    """Spread the `levels` of some `rows` over all `size` rows, with a last column that is 0 for
    these and `absent` for the others. A row that is listed twice takes two matrices."""
    while len(rows):
        listed, first = np.unique(rows, return_index=True)
        spread = np.zeros((size, levels.shape[1] + 1), np.promote_types(levels.dtype, np.int8))
        spread[:, -1] = absent
        spread[listed, :-1], spread[listed, -1] = levels[first], 0
        yield spread
        rows, levels = np.delete(rows, first), np.delete(levels, first, axis=0)


def relations(
    size: int, rows: Array, lower: Array, others: Array, upper: Array
) -> Iterator[Relation]:
    """Yield relations on `size` rows that together join each of the `rows` to each of the `others`
    whose `upper` levels are at or above its own `lower` levels."""
    for low, high in product(_layers(size, rows, lower, 1), _layers(size, others, upper, -1)):
        first, kind = order.distinct(np.c_[low, high])
        yield Relation(low[first], high[first], kind)


def _packed(flags: Array) -> Array:
    """Return each line of `flags` as a bitset in 64-bit words."""
    padded = np.zeros((len(flags), -(-flags.shape[1] // 64) * 64), bool)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1, bitorder="little").view("<u8")


def _bitsets(lower: Array, upper: Array, kinds: Array) -> Array:
    """Return a bitset for each kind, given its `lower` and `upper` levels. It flags the entries of
    `kinds` that this kind is joined to."""
    if len(lower) > _FEW:
        return order.above(upper[kinds], lower) | order.above(-lower[kinds], -upper)
    one_way = (lower[:, None] <= upper).all(axis=2)
    return _packed((one_way | one_way.T).take(kinds, axis=1))


def _merged(tables: list[tuple[Array, Array]], rows: int) -> list[tuple[Array, Array]]:
    """Merge lookup tables without changing the union of what each row looks up.

    Each table is a bitset for each kind, paired with each row's kind. Two are merged into a table
    over pairs of kinds if that has far fewer lines than there are `rows` to look up.
    """
    found = tables[:1]
    for table, kind in tables[1:]:
        last, before = found[-1]
        if 8 * len(last) * len(table) > rows:
            found.append((table, kind))
        else:
            united = (last[:, None] | table).reshape(-1, last.shape[1])
            found[-1] = united, before * len(table) + kind
    return found


def _among(relation: Relation, rows: Array) -> Relation:
    """Return a `relation` on just these `rows`. Kinds that none of them has are dropped, unless
    there are too few kinds for that to repay a sort."""
    if len(relation.lower) <= _FEW:
        return relation._replace(kind=relation.kind[rows].astype(np.intp))
    used, kind = np.unique(relation.kind[rows], return_inverse=True)
    return Relation(relation.lower[used], relation.upper[used], kind)


def degrees(union: Sequence[Relation], rows: Array, classes: Array, count: int) -> Array:
    """Count each row's neighbours among these `rows`, by class. A row is not its own neighbour.

    `classes` gives each of the `rows` a number below `count`. The result has a line for each class
    and a column for each of the `rows`.
    """
    found = np.zeros((count, len(rows)), int)
    if not union:
        return found
    kinds = [_among(relation, rows) for relation in union]
    step = max(64, _PAIRS // max(1, len(rows)))
    for number in range(count):
        members = np.flatnonzero(classes == number)
        for block in (members[start : start + step] for start in range(0, len(members), step)):
            check_time()
            tables = [(_bitsets(lower, upper, kind[block]), kind) for lower, upper, kind in kinds]
            tables = _merged(tables, len(rows))
            for part in (slice(start, start + _CACHED) for start in range(0, len(rows), _CACHED)):
                words = reduce(ior, (table.take(kind[part], axis=0) for table, kind in tables))
                found[number, part] += np.bitwise_count(words).sum(axis=1, dtype=int)
    loops = sum(np.take((lower <= upper).all(axis=1), kind) for lower, upper, kind in kinds)
    found[classes, np.arange(len(rows))] -= np.greater(loops, 0)
    return found
