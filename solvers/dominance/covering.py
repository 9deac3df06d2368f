"""The minimal rows strictly above each query, such as a case's attackers."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import Array, as_integers, from_flags, split
from solvers.dominance.blocks import Tiers, by_column, nonempty, preferred
from solvers.runtime.limits import progress, without_collection

# The shares of all the work that are done, and that are in hand, for reports of progress.
Share = tuple[float, float]


def _strictly_above(
    block: Array, queries: Array, equal: Array, tiers: Tiers = ()
) -> Iterator[tuple[Array, Array]]:
    """Yield, in batches, the numbers of the `queries` that have a row of the `block` strictly above
    them, and the bitsets of those rows. `equal` gives the row that equals each query, and may point
    outside the block."""
    for first, words in preferred(block, queries, tiers):
        own = equal[first : first + len(words)]
        inside = np.flatnonzero((own >= 0) & (own < block.shape[1]))
        bit = own[inside].astype(np.uint64)
        words[inside, bit >> 6] ^= 1 << (bit & 63)
        active = np.flatnonzero(nonempty(words))
        yield active + first, words[active]


@cache
def _below_each_bit(count: int) -> list[int]:
    return [(1 << bit) - 1 for bit in range(count)]


def _minimal(
    rest: int, known: list[int], spared: dict[int, int], inner: int, by_bit: list[int]
) -> int:
    """Return the rows of the bitset `rest` that lie above no `known` row and above no other of it.

    `spared` gives, by a row's name, the bitset of the rows that are not above it. `inner` is the
    bitset of the rows that have some row above them, and `by_bit` gives the name of each bit.
    """
    for row in filter(spared.__contains__, known):
        if not (rest := rest & spared[row]):
            break
    waiting, below = rest & inner, _below_each_bit(order.BLOCK)
    while waiting:
        bit = waiting.bit_length() - 1
        rest &= spared[by_bit[bit]]
        waiting &= rest & below[bit]
    return rest


def _peel(
    rows: Array,
    names: Array,
    topped: Array,
    queries: Array,
    equal: Array,
    tiers: Tiers,
    share: Share,
) -> list[list[int]]:
    """Return, for each of the `queries`, the `names` of the minimal `rows` strictly above it.

    The matrices are transposed, and the rows are taken block by block. A row that is not flagged as
    `topped` is known to have none above it.
    """
    found: list[list[int]] = [[] for _ in range(queries.shape[1])]
    taken = np.zeros(len(names), bool)
    for start in range(0, len(names), order.BLOCK):
        end = min(start + order.BLOCK, len(names))
        # Reversed, the first row is the top bit, which is found in O(1).
        block, by_bit = rows[:, start:end][:, ::-1].copy(), names[start:end][::-1].tolist()
        # In sparse data most rows have nothing above them, and those never leave NumPy.
        taken[start:end] = True
        asked, inner = np.flatnonzero(taken & topped), np.zeros(len(names), bool)
        taken[start:end] = False
        spared: dict[int, int] = {}
        for at, words in _strictly_above(block, rows.take(asked, axis=1), end - 1 - asked):
            spared.update(zip(names[asked[at]].tolist(), as_integers(~words)))
            inner[asked[at]] = True
        (striking,) = from_flags(inner[None, start:end][:, ::-1])
        for at, words in _strictly_above(block, queries, end - 1 - equal, tiers):
            progress("ordering", share[0] + share[1] * start / len(names))
            lists = list(map(found.__getitem__, at.tolist()))
            size = 8 * words.shape[1]
            left = b"".join(
                _minimal(rest, known, spared, striking, by_bit).to_bytes(size, "little")
                for rest, known in zip(as_integers(words), lists)
            )
            line, bit = order.set_bits(np.frombuffer(left, "<u8").reshape(words.shape)[::-1])
            new = end - 1 - bit[::-1]
            taken[new] = True
            for known, more in zip(lists, split(names[new], len(at) - 1 - line[::-1], len(at))):
                known += more
    return found


@without_collection()
def minimal_above(
    rows: Array, queries: Array, equal: Array, names: Sequence[int] | None = None, tiers: Tiers = ()
) -> list[list[int]]:
    """Return, for each of the `queries`, the minimal `rows` strictly above it, or their `names`.

    The rows must be distinct, and each must come before the rows above it. `equal[q]` is the row
    that equals query q, or -1. `tiers` decide which rows are above a query, as in `order.above`,
    but not which of those are minimal.
    """
    found: list[list[int]] = [[] for _ in range(len(queries))]
    named = np.array(range(len(rows)) if names is None else names, object)  # each int is shared
    stored, asked = by_column(rows), by_column(queries)
    first, done = tiers[0] if tiers else slice(None), 0
    parts = list(order.by_rare_column(stored[first], asked[first]))
    # A row is in many parts. One more pass spares most rows from being asked about in each.
    topped = order.count_above(rows, rows) > 1 if len(parts) > 1 else np.ones(len(rows), bool)
    for row_ids, query_ids in parts:
        place = np.where(equal[query_ids] < 0, -1, np.searchsorted(row_ids, equal[query_ids]))
        part = stored.take(row_ids, axis=1), named[row_ids], topped[row_ids]
        share = done / len(queries), len(query_ids) / len(queries)
        lists = _peel(*part, asked.take(query_ids, axis=1), place, tiers, share)
        for query, own in zip(query_ids.tolist(), lists):
            found[query] = own
        done += len(query_ids)
    return found
