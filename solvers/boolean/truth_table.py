"""Whole truth tables as integers: bit i is the value where the inputs spell i."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from solvers.boolean.circuit import Circuit
from solvers.dominance.bitsets import from_flags, members, to_flags
from solvers.runtime.limits import check_time

_BY_SIZE = 500  # This many prime implicants are found one size at a time; a guess.


@cache
def _columns(count: int) -> list[int]:
    """Return the truth table of each of `count` inputs."""
    if not count:
        return []
    half = 1 << count - 1
    return [*(c | c << half for c in _columns(count - 1)), (1 << half) - 1 << half]


def truth_table(circuit: Circuit, root: int, inputs: Sequence[int]) -> int:
    """Return the truth table of the literal `root` over the `inputs`."""
    count = len(inputs)
    return circuit.values([root], dict(zip(inputs, _columns(count))), (1 << (1 << count)) - 1)[0]


def changes(table: int, point: int, widths: Sequence[int]) -> int:
    """Return a table over groups of inputs that says, for each set of groups, whether changing
    exactly those groups of the assignment `point` can reach a 1 of the `table`.

    The groups are consecutive runs of inputs, with these `widths`.
    """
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
    """Return the minimal sets in a `table` over `count` elements, and their minimal hitting sets.
    Both are lists of bitsets, smallest first."""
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
    """Yield the prime implicants of a `table` over `count` inputs, shortest first.

    In a term, bit 2i says that input i is false, and bit 2i + 1 that it is true. The recursion on
    cofactors is that of Coudert and Madre (1992).
    """
    none = frozenset[int]()

    @cache
    def of(table: int, count: int, size: int | None) -> frozenset[int]:
        """Return the prime implicants with `size` literals, or all of them if it is None."""
        ones = table.bit_count()
        if ones == 1 << count:
            return none if size else frozenset([0])
        if not ones or (size is not None and (size > count or ones < 1 << count - size)):
            return none
        check_time()
        half, fewer = 1 << count - 1, size and size - 1
        low, high = table & (1 << half) - 1, table >> half
        both, mark = low & high, 1 << 2 * count - 2
        found = of(both, count - 1, size)
        for part, literal in ((low, mark), (high, mark << 1)):
            if part != both and (terms := of(part, count - 1, fewer)):
                found = found.union([t | literal for t in terms - of(both, count - 1, fewer)])
        return found

    # One size at a time gives the first ones soonest, but all at once is less work in total.
    size = given = 0
    while size <= count and given <= _BY_SIZE:
        yield from sorted(terms := of(table, count, size))
        size, given = size + 1, given + len(terms)
    if size <= count:
        longer = (term for term in of(table, count, None) if term.bit_count() >= size)
        yield from sorted(sorted(longer), key=int.bit_count)


def meets(table: int, count: int, term: int) -> bool:
    """Return whether a `table` has a 1 where a `term` holds. The term is written as in `primes`."""
    for literal in members(term):
        upper = table & _columns(count)[literal // 2]
        table = upper if literal % 2 else table ^ upper
    return bool(table)
