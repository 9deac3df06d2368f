"""Whole truth tables as integers: bit i is the value where the inputs spell i."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from solvers.bitsets import from_flags, to_flags
from solvers.circuit import Circuit
from solvers.limits import check_time


@cache
def _columns(count: int) -> list[int]:
    """The table of each input itself."""
    if not count:
        return []
    half = 1 << count - 1
    return [*(c | c << half for c in _columns(count - 1)), (1 << half) - 1 << half]


def truth_table(circuit: Circuit, root: int, inputs: Sequence[int]) -> int:
    count = len(inputs)
    return circuit.values([root], dict(zip(inputs, _columns(count))), (1 << (1 << count)) - 1)[0]


def changes(table: int, point: int, widths: Sequence[int]) -> int:
    """A table over groups of inputs: can changing exactly these groups of `point` reach a 1?"""
    for place, column in enumerate(_columns(sum(widths))):
        if point >> place & 1:
            upper = table & column
            table = upper >> (1 << place) | (table ^ upper) << (1 << place)
    if all(width == 1 for width in widths):
        return table
    flags = to_flags(table, 1 << sum(widths))
    for done, width in enumerate(widths):
        group = flags.reshape(-1, 1 << width, 1 << done)
        flags = np.stack([group[:, 0], group[:, 1:].any(axis=1)], axis=1)
    return from_flags(flags.reshape(1, -1))[0]


def minimal_and_dual(table: int, count: int) -> tuple[list[int], list[int]]:
    """The minimal sets in `table`, and their minimal hitting sets, each smallest first."""
    columns, size = _columns(count), 1 << count
    for place, column in enumerate(columns):
        table |= table << (1 << place) & column
    outside = table ^ (1 << size) - 1
    not_minimal = not_maximal = 0
    for place, column in enumerate(columns):
        not_minimal |= table << (1 << place) & column
        not_maximal |= (outside & column) >> (1 << place)
    minimal = np.flatnonzero(to_flags(table ^ not_minimal, size))
    dual = np.flatnonzero(to_flags(outside ^ not_maximal, size))[::-1] ^ size - 1
    first, second = (s[np.bitwise_count(s).argsort(kind="stable")] for s in (minimal, dual))
    return first.tolist(), second.tolist()


def primes(table: int, count: int) -> Iterator[int]:
    """The prime implicants, shortest first. Bit 2i says that input i is false, 2i + 1 true."""
    known: dict[tuple[int, int], frozenset[int]] = {}

    def of(table: int, count: int) -> frozenset[int]:
        if not table:
            return frozenset()
        if table.bit_count() == 1 << count:
            return frozenset([0])
        found = known.get((table, count))
        if found is None:
            check_time()
            half = 1 << count - 1
            low, high = table & (1 << half) - 1, table >> half
            both, mark = of(low & high, count - 1), 1 << 2 * count - 2
            found = known[table, count] = both.union(
                [term | mark for term in of(low, count - 1) - both],
                [term | mark << 1 for term in of(high, count - 1) - both],
            )
        return found

    return iter(sorted(sorted(of(table, count)), key=int.bit_count))
