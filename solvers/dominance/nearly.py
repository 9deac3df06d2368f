"""The row that exceeds a query in the fewest columns."""

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.blocks import nonempty, pack
from solvers.runtime.limits import check_time

_ROWS, _QUERIES = 1024, 2048  # compared at once, so that the bitsets stay in a core's cache
_FROM = pack(np.arange(_ROWS) >= np.arange(_ROWS + 1)[:, None])  # the rows from each one on


def _exceeding(column: Array) -> tuple[Array, Array]:
    """Return the distinct values of a `column`, and a table of bitsets: the rows that hold none of
    the lowest 0, 1, 2, … of those values."""
    values, kinds = np.unique(column, return_inverse=True)
    table, rows = np.zeros((len(values) + 1, _FROM.shape[1]), np.uint64), np.arange(len(column))
    np.bitwise_or.at(table, (kinds, rows // 64), np.uint64(1) << (rows % 64).astype(np.uint64))
    return values, np.bitwise_or.accumulate(table[::-1])[::-1].copy()


def _fewest(flags: list[Array], among: Array) -> tuple[Array, Array]:
    """Return, for each line of bitsets, the fewest of the `flags` that any row `among` them has,
    and the first row with so few. The counts are added in binary, with a bitset for each digit."""
    digits: list[Array] = []
    while flags:
        total, carries = flags.pop(), []
        while flags:
            first = flags.pop()
            carry, total = total & first, total ^ first
            if flags:
                second = flags.pop()
                carry |= total & second
                total ^= second
            carries.append(carry)
        digits.append(total)
        flags = carries
    counts = np.zeros(len(among), int)
    for digit in reversed(digits):
        without = among & ~digit
        some = nonempty(without)
        among, counts = np.where(some[:, None], without, among), 2 * counts + ~some
    word = (among != 0).argmax(axis=1)
    bits = among[np.arange(len(among)), word]
    return counts, 64 * word + np.bitwise_count(~bits & bits - np.uint64(1))


def least_exceeding(rows: Array, queries: Array, starts: Array) -> Array:
    """Return, for each of the `queries`, the first of the `rows` that exceed it in the fewest
    columns, or -1 if there is none. A query sees only the rows from its entry in `starts` on, and
    each row before that must exceed it somewhere.

    The order index finds the rows that exceed a query nowhere. Any other query is done as soon as
    it meets a row that exceeds it just once.
    """
    found = order.first_above(-rows, -queries)
    counts = np.where(found < 0, rows.shape[1] + 2, 0)
    for first in range(0, len(rows), _ROWS):
        block = rows[first : first + _ROWS]
        waiting = np.flatnonzero((counts > 1) & (starts < first + len(block)))
        if not len(waiting):
            continue
        least = queries[waiting].min(axis=0)
        tables = {at: _exceeding(block[:, at]) for at in np.flatnonzero(block.max(axis=0) > least)}
        step = max(64, _QUERIES * 16 // max(16, len(tables)))
        for asking in np.split(waiting, range(step, len(waiting), step)):
            check_time()
            asked = queries[asking].T
            flags = [
                table.take(values.searchsorted(asked[at], "right"), axis=0)
                for at, (values, table) in tables.items()
            ]
            among = _FROM[np.maximum(starts[asking] - first, 0)] & ~_FROM[len(block)]
            fewest, row = _fewest(flags, among)
            better = fewest < counts[asking]
            counts[asking[better]], found[asking[better]] = fewest[better], first + row[better]
    return found
