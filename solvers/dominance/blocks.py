"""The answers of the order index for one block of rows. Matrices here are transposed: each line
holds one column of the data.

Each column has a table with a bitset for each value: the rows that reach that value. The answer to
a query is the AND of one entry from each table, as in the bitmap method for skylines of Tan, Eng
and Ooi (2001).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

# This many words of answers (128 kB) are worked on together, well within a core's own cache.
_CHUNK = 1 << 14
# This many words of answers (1 MB) are made before the caller sees them, which still fits it.
_BATCH = 1 << 17
# For up to 128 queries, this many direct comparisons are quicker than building tables.
_DIRECT = 1 << 21

Tiers = Sequence[Array]  # the columns of each tier


def by_column(matrix: Array) -> Array:
    """Return the transpose of a `matrix`, with each of its columns contiguous in memory."""
    return np.ascontiguousarray(matrix.T)


def pack(flags: Array) -> Array:
    """Return each row of `flags` as a bitset in 64-bit words, lowest bit first."""
    packed = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    packed[:, : (flags.shape[1] + 7) // 8] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view("<u8")


def nonempty(words: Array) -> Array:
    """Return flags on the rows of `words` that have a set bit. NumPy's `any` is twice as slow along
    such short lines."""
    # A block has under 256 words, so the count fits in a byte.
    flags: Array = np.einsum("ij->i", (words != 0).view(np.uint8)) > 0
    return flags


def _binary_tables(reached: Array, needed: Array, ones: Array) -> Iterator[tuple[Array, Array]]:
    """Return a table for every eight two-valued columns, each with the queries' keys into it.

    `reached` flags the rows that have the higher value, and `needed` the queries that ask for it.
    `ones` is the bitset of all rows.
    """
    groups = -(-len(reached) // 8)
    columns = np.zeros((groups * 8, len(ones)), "<u8")
    columns[: len(reached)] = pack(reached)
    bits = np.zeros((groups * 8, needed.shape[1]), np.uint8)
    bits[: len(needed)] = needed
    tables = np.empty((groups, 256, len(ones)), "<u8")
    tables[:, 0] = ones
    keys = np.zeros((groups, needed.shape[1]), np.uint8)
    for place in range(min(8, len(reached))):
        size = 1 << place
        np.bitwise_and(tables[:, :size], columns[place::8, None], out=tables[:, size : 2 * size])
        keys += bits[place::8] * np.uint8(size)
    return zip(tables, keys)


def recoded(column: Array, needed: Array, low: int, high: int) -> tuple[Array, Array]:
    """Return a `column` and the values `needed` of it, renumbered without gaps.

    The column's values run from `low` to `high`. A needed value gets the number of the least value
    of the column that reaches it, so no comparison between the two changes.
    """
    if high - low > 32 * (len(column) + len(needed)):  # a search costs about 32 look-ups
        values, codes = np.unique(column, return_inverse=True)
        return codes, np.searchsorted(values, needed)
    offsets, present = np.subtract(column, low, dtype=np.intp), np.zeros(high - low + 2, np.int32)
    present[1:][offsets] = 1
    code = present.cumsum(dtype=np.int32)
    return code.take(offsets), code.take(np.subtract(needed, low, dtype=np.intp), mode="clip")


def _ranked_tables(
    rows: Array, queries: Array, columns: Array, words: int
) -> Iterator[tuple[Array, Array]]:
    """Yield, for each of these `columns`, its table of bitsets and the queries' keys into it."""
    row = np.arange(rows.shape[1])
    word, bit = row >> 6, 1 << (row & 63).astype(np.uint64)
    some = rows[columns]
    for at, own, low, high in zip(
        columns, some, some.min(axis=1).tolist(), some.max(axis=1).tolist()
    ):
        codes, keys = recoded(own, queries[at], low, high)
        table = np.zeros((int(codes.max()) + 2, words), "<u8")
        np.add.at(table.reshape(-1), codes * words + word, bit)
        np.bitwise_or.accumulate(table[::-1], axis=0, out=table[::-1])
        yield table, keys


def answers(rows: Array, queries: Array) -> Iterator[tuple[int, Array]]:
    """Yield, for each of the `queries`, the bitset of the `rows` at or above it.

    They come in batches: the number of a batch's first query, and a matrix with a bitset in each
    row.
    """
    if not queries.shape[1]:
        return
    # The batches do not depend on the method, so that `preferred` can pair them.
    batch = max(1, _BATCH // max(1, -(-rows.shape[1] // 64)))
    if queries.size * rows.shape[1] <= _DIRECT and queries.shape[1] <= min(128, batch):
        yield 0, pack(np.logical_and.reduce(rows[:, None] >= queries[:, :, None]))
        return
    ones = pack(np.ones((1, rows.shape[1]), bool))[0]
    low, high = rows.min(axis=1), queries.max(axis=1)
    gap = high.astype(int) - low
    tables = list(_ranked_tables(rows, queries, np.flatnonzero(gap > 1), len(ones)))
    # With a gap of one, a query either asks for `high` or is met by every row.
    if len(binary := np.flatnonzero(gap == 1)):
        bar = high[binary, None]
        tables += _binary_tables(rows[binary] >= bar, queries[binary] >= bar, ones)
    chunk = _CHUNK // len(ones)
    spare = np.empty((chunk, len(ones)), "<u8")
    for start in range(0, queries.shape[1], batch):
        check_time()
        count = min(batch, queries.shape[1] - start)
        found = np.empty((count, len(ones)), "<u8")
        dense, sparse = (list[tuple[Array, Array]]() for _ in range(2))
        for table, all_keys in tables:
            keys = all_keys[start : start + count]
            # Entry 0 holds every row. Picking out the other queries costs 4 times as much for each.
            (dense if np.count_nonzero(keys) * 4 > count else sparse).append((table, keys))
        if not dense:
            found[:] = ones
        for at in range(0, count, chunk):
            part = found[at : at + chunk]
            into = part
            for table, keys in dense:
                table.take(keys[at : at + chunk], 0, into, "clip")
                if into is part:
                    into = spare[: len(part)]
                else:
                    part &= into
        for table, keys in sparse:
            asking = np.flatnonzero(keys)
            found[asking] &= table[keys[asking]]
        yield start, found


def preferred(rows: Array, queries: Array, tiers: Tiers) -> Iterator[tuple[int, Array]]:
    """Yield what `answers` does, under a lexicographic order of `tiers` of columns: a row and a
    query are compared only on the first tier on which they differ."""
    if len(tiers) < 2:
        yield from answers(rows, queries)
        return
    first, later = tiers[0], np.concatenate(tiers[1:])
    rest = np.split(np.arange(len(later)), np.cumsum(list(map(len, tiers[1:-1])), dtype=int))
    for (start, up), (_, down), (_, untied) in zip(
        answers(rows[first], queries[first]),
        answers(-rows[first], -queries[first]),
        preferred(rows[later], queries[later], rest),
    ):
        yield start, up & (~down | untied)
