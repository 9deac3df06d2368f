"""The order index: which rows of a matrix lie above a query, componentwise?

Rows are taken in blocks. Each column of a block has a table of bitsets "rows that reach this
value", and a query's answer is the AND of one entry from each table. Negate both matrices to
ask for the rows below.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from solvers.dominance.bitsets import Array, as_integers
from solvers.runtime.limits import check_time, progress, without_collection

BLOCK = 4096  # rows in a block
_CHUNK = 1024  # queries whose answers stay in cache together
_BATCH = 1 << 13  # queries answered before the caller sees them
_PART = 1 << 20  # pairs that take about as long to compare as a block's tables take to build

Tiers = Sequence[Array]  # each one's columns


def _pack(flags: Array) -> Array:
    packed = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    packed[:, : (flags.shape[1] + 7) // 8] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view("<u8")


def _binary_tables(reached: Array, needed: Array, ones: Array) -> Iterator[tuple[Array, Array]]:
    """Two-valued columns share a table, eight at a time."""
    groups = -(-len(reached) // 8)
    columns = np.zeros((groups * 8, len(ones)), "<u8")
    columns[: len(reached)] = _pack(reached)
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


def _ranked_table(column: Array, needed: Array, words: int) -> tuple[Array, Array]:
    values, rank = np.unique(column, return_inverse=True)
    table = np.zeros((len(values) + 1, words), "<u8")
    row = np.arange(len(column), dtype=np.uint64)
    np.add.at(table.reshape(-1), rank * words + (row >> 6).astype(int), 1 << (row & 63))
    np.bitwise_or.accumulate(table[::-1], axis=0, out=table[::-1])
    low, high = int(needed.min()), int(needed.max())
    if high - low > len(needed):
        return table, np.searchsorted(values, needed)
    return table, np.searchsorted(values, np.arange(low, high + 1))[needed.astype(int) - low]


def _answers(rows: Array, queries: Array) -> Iterator[tuple[int, Array]]:
    """For one block, with a column in each line: (first query, a bitset for each query)."""
    ones = _pack(np.ones((1, rows.shape[1]), bool))[0]
    low, high = rows.min(axis=1), queries.max(axis=1)
    gap = high.astype(int) - low
    # With a gap of one, a query either asks for `high` or is met by every row.
    binary = np.flatnonzero(gap == 1)
    bar = high[binary, None]
    tables = list(_binary_tables(rows[binary] >= bar, queries[binary] >= bar, ones))
    tables += [_ranked_table(rows[at], queries[at], len(ones)) for at in np.flatnonzero(gap > 1)]
    for start in range(0, queries.shape[1], _BATCH):
        check_time()
        count = min(_BATCH, queries.shape[1] - start)
        found = np.empty((count, len(ones)), "<u8")
        found[:] = ones
        dense = []
        for table, all_keys in tables:
            keys = all_keys[start : start + count]
            if np.count_nonzero(keys) * 4 > count:
                dense.append((table, keys))
            else:  # entry 0 holds every row, so wide sparse data skips most of the work
                asking = np.flatnonzero(keys)
                found[asking] &= table[keys[asking]]
        for at in range(0, count, _CHUNK):
            part = found[at : at + _CHUNK]
            for table, keys in dense:
                part &= table.take(keys[at : at + _CHUNK], axis=0)
        yield start, found


def _by_column(matrix: Array) -> Array:
    return np.ascontiguousarray(matrix.T)


def _preferred(rows: Array, queries: Array, tiers: Tiers) -> Iterator[tuple[int, Array]]:
    """Like `_answers`, but only the first of the `tiers` on which two differ is compared."""
    if len(tiers) < 2:
        yield from _answers(rows, queries)
        return
    first, later = tiers[0], np.concatenate(tiers[1:])
    rest = np.split(np.arange(len(later)), np.cumsum(list(map(len, tiers[1:-1])), dtype=int))
    for (start, up), (_, down), (_, untied) in zip(
        _answers(rows[first], queries[first]),
        _answers(-rows[first], -queries[first]),
        _preferred(rows[later], queries[later], rest),
    ):
        yield start, up & (~down | untied)


def rows_above(rows: Array, query: Array) -> Array:
    """The rows at or above one query, for which no index would pay."""
    return np.flatnonzero((rows >= query).all(axis=1))


def above(rows: Array, queries: Array, tiers: Tiers = ()) -> Array:
    """For each query, the rows at or above it, as a bitset in 64-bit words. With `tiers`, which
    part the columns, a row need be above only on the first tier on which the two differ."""
    found = np.zeros((len(queries), -(-len(rows) // 64)), "<u8")
    if found.size:
        asked = _by_column(queries)
        for first in range(0, len(rows), BLOCK):
            for start, words in _preferred(_by_column(rows[first : first + BLOCK]), asked, tiers):
                found[start : start + len(words), first // 64 : (first + BLOCK) // 64] = words
    return found


def _by_rare_column(rows: Array, queries: Array) -> Iterator[tuple[Array, Array]]:
    """Part the queries, and give each part the rows that may be above them. In sparse data few
    rows rise above a column's least value, and a query that does need see no other."""
    waiting = np.ones(queries.shape[1], bool)
    if rows.shape[1] * queries.shape[1] > _PART:
        low, sample = rows.min(axis=1, keepdims=True), slice(None, None, rows.shape[1] // 1024 + 1)
        spared = (rows[:, sample] == low).mean(axis=1)
        rare = np.flatnonzero(spared > 0.5)
        for column in rare[np.argsort(-spared[rare], kind="stable")].tolist():
            asking = np.flatnonzero(waiting & (queries[column] > low[column]))
            if len(asking) * spared[column] * rows.shape[1] > _PART:
                waiting[asking] = False
                yield np.flatnonzero(rows[column] > low[column]), asking
    if waiting.any():
        yield np.arange(rows.shape[1]), np.flatnonzero(waiting)


def _with_score(rows: Array, queries: Array) -> tuple[Array, Array]:
    """Append a weighted sum. It changes no answer, and separates classes that columns do not."""
    spread = rows[:, :: max(1, rows.shape[1] // 1024)].std(axis=1)
    weights = np.where(spread > 0, 1 / np.maximum(spread, 0.1), 0)
    scores = [sum(w * column for w, column in zip(weights, part)) for part in (rows, queries)]
    low = min(np.min(score) for score in scores)
    scale = 100 / max(1e-9, max(np.max(score) for score in scores) - low)
    return (
        np.vstack([rows, ((scores[0] - low) * scale).astype(rows.dtype)]),
        np.vstack([queries, ((scores[1] - low) * scale).astype(queries.dtype)]),
    )


def _halve(rows: Array, queries: Array) -> Array:
    """Flags for a lower half of the rows, chosen so that many queries lie beyond it."""
    some_rows, some_queries = (m[:, :: max(1, m.shape[1] // 256)] for m in (rows, queries))
    median = np.sort(some_rows, axis=1)[:, some_rows.shape[1] // 2].astype(int)
    bars = np.stack([median, median + 1])[:, :, None]
    lower = (some_rows < bars).mean(axis=2)
    gain = lower * (some_queries >= bars).mean(axis=2) * ((lower > 0.1) & (lower < 0.9))
    if not gain.any():
        return np.repeat([True, False], [rows.shape[1] // 2, -(-rows.shape[1] // 2)])
    which, column = np.unravel_index(gain.argmax(), gain.shape)
    flags: Array = rows[column] < bars[which, column, 0]
    return flags


def scan(rows: Array, queries: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Yield (row numbers, query numbers, bitsets) that cover each pair row ≥ query once.

    Rows are split like a k-d tree, and a query never visits a part whose box it exceeds.
    """
    if not len(rows) or not len(queries):
        return
    width = rows.shape[1]
    stored, asked = _by_column(rows), _by_column(queries)
    stack = []
    for row_ids, query_ids in _by_rare_column(stored, asked):
        some = stored if len(row_ids) == len(rows) else stored.take(row_ids, axis=1)
        asking = asked if len(query_ids) == len(queries) else asked.take(query_ids, axis=1)
        if len(row_ids) > 4 * BLOCK and len(query_ids) > 256 and 0 < width <= 256:
            some, asking = _with_score(some, asking)
        if len(row_ids):
            stack.append((some, row_ids, asking, query_ids))
    done, total = 0, sum(len(part[1]) for part in stack)
    while stack:
        progress("comparing", done / total)
        stored, row_ids, asked, query_ids = stack.pop()
        done += len(row_ids)
        near = np.flatnonzero((asked <= stored.max(axis=1)[:, None]).all(axis=0))
        if not len(near):
            continue
        asked, query_ids = asked.take(near, axis=1), query_ids[near]
        near = np.flatnonzero((stored >= asked.min(axis=1)[:, None]).all(axis=0))
        if len(near) < len(row_ids):
            stored, row_ids = stored.take(near, axis=1), row_ids[near]
        if len(row_ids) > BLOCK:
            done -= len(row_ids)
            lower = _halve(stored, asked)
            for half in (np.flatnonzero(lower), np.flatnonzero(~lower)):
                stack.append((stored.take(half, axis=1), row_ids[half], asked, query_ids))
        elif len(row_ids):
            for start, words in _answers(stored[:width], asked[:width]):
                yield row_ids, query_ids[start : start + len(words)], words


def count_above(rows: Array, queries: Array) -> Array:
    counts = np.zeros(len(queries), np.int64)
    for _, query_ids, words in scan(rows, queries):
        counts[query_ids] += np.einsum("ij->i", np.bitwise_count(words), dtype=np.uint16)
    return counts


def set_bits(words: Array) -> tuple[Array, Array]:
    """The (query, row) pairs in an answer, in ascending order."""
    line, word = np.nonzero(words)
    flags = np.unpackbits(words[line, word].view(np.uint8), bitorder="little")
    at = np.flatnonzero(flags)
    return line[at >> 6], word[at >> 6] * 64 + (at & 63)


def some_above(rows: Array, queries: Array, most: int) -> list[list[int]]:
    """For each query, the first `most` rows at or above it."""
    found: list[list[int]] = []
    step = max(64, (1 << 28) // max(1, len(rows)))
    for start in range(0, len(queries), step):
        for rest in as_integers(above(rows[::-1], queries[start : start + step])):
            found.append([])
            while rest and len(found[-1]) < most:
                found[-1].append(len(rows) - rest.bit_length())
                rest ^= 1 << rest.bit_length() - 1
    return found


def sample_above(
    rows: Array, queries: Array, most: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Random pairs (query, row above it): for each query that has such a row, 1 to `most`."""
    chosen, blocks = np.full((len(queries), most), -1), np.zeros(len(queries), int)
    for row_ids, query_ids, words in scan(rows, queries):
        hit = np.flatnonzero(words.any(axis=1))
        at, words = query_ids[hit], words[hit]
        word = ((words != 0) * rng.integers(1, 256, words.shape, np.uint8)).argmax(axis=1)
        value, turn = words[np.arange(len(at)), word], rng.integers(1, 64, len(at), np.uint64)
        value = value >> turn | value << 64 - turn
        bit = (np.bitwise_count((value - 1) & ~value) + turn).astype(int) % 64
        slot = np.where(blocks[at] < most, blocks[at], rng.integers(0, blocks[at] + 1))
        chosen[at[slot < most], slot[slot < most]] = row_ids[word * 64 + bit][slot < most]
        blocks[at] += 1
    return np.nonzero(chosen >= 0)[0], chosen[chosen >= 0]


def first_above(rows: Array, queries: Array) -> Array:
    """For each query the first row at or above it, or -1."""
    first = np.full(len(queries), len(rows))
    for row_ids, query_ids, words in scan(rows, queries):
        word = (words != 0).argmax(axis=1)
        value = words[np.arange(len(words)), word]
        hit = np.flatnonzero(value)
        bit = np.bitwise_count((value[hit] - 1) & ~value[hit])
        at = query_ids[hit]
        first[at] = np.minimum(first[at], row_ids[word[hit] * 64 + bit])
    return np.where(first < len(rows), first, -1)


def ranked(numbers: Array) -> tuple[Array, Array]:
    """(the distinct numbers in order, each one's place among them).

    Sorting keys that carry their own row is several times quicker than `argsort`.
    """
    bits, spread = len(numbers).bit_length(), np.ptp(numbers) if len(numbers) else 0
    if bits < 12 or not 1e-200 < spread < 1e200:
        values, places = np.unique(numbers, return_inverse=True)
        return values, places.astype(np.int32)
    rows = ((numbers - numbers.min()) * (2.0 ** (62 - bits) / spread)).astype(np.int64)
    rows <<= bits
    rows |= np.arange(len(rows), dtype=np.int32)
    rows.sort()
    rows &= (1 << bits) - 1
    values = numbers.take(rows)
    if (values[1:] < values[:-1]).any():  # numbers too close for their keys to tell apart
        nearly = np.argsort(values, kind="stable")
        rows, values = rows.take(nearly), values.take(nearly)
    new = np.r_[True, values[1:] != values[:-1]]
    places = np.empty(len(rows), np.int32)
    places[rows] = new.cumsum(dtype=np.int32) - 1
    return values[new], places


def distinct(rows: Array) -> tuple[Array, Array]:
    """(first row of each kind, kind of each row). Kinds are numbered in lexicographic order,
    which puts a row before every row above it and does not depend on the order given."""
    key, span = np.zeros(len(rows), np.int64), 1
    if len(rows):
        columns = _by_column(rows)
        bounds = zip(columns.min(axis=1).tolist(), columns.max(axis=1).tolist())
        for column, (low, high) in zip(columns, bounds):
            size = high - low + 1
            if span * size >= 1 << 62:
                check_time()
                kinds, key = np.unique(key, return_inverse=True)
                span = len(kinds)
                if span == len(rows):
                    break
            key *= size
            key += column
            key -= low
            span *= size
    _, first, kind = np.unique(key, return_index=True, return_inverse=True)
    return first, kind


def minimal(rows: Array) -> Array:
    """The rows with no other below them, equal ones counted once, in the order given."""
    candidates, _ = distinct(rows)
    if len(candidates) > BLOCK:  # a few low rows rule out most of the others
        mirrored = -rows[candidates]
        low = np.argpartition(-mirrored.sum(axis=1), BLOCK // 4)[: BLOCK // 4]
        others = count_above(mirrored[low], mirrored)
        others[low] -= 1
        candidates = candidates[others == 0]
    mirrored = -rows[candidates]
    return np.sort(candidates[count_above(mirrored, mirrored) == 1])


def _strictly_above(
    block: Array, queries: Array, equal: Array, tiers: Tiers
) -> Iterator[tuple[int, int]]:
    """(query, bitset) where it is not empty. `equal` may point outside the block."""
    for first, words in _preferred(block, queries, tiers):
        own = equal[first : first + len(words)]
        inside = np.flatnonzero((own >= 0) & (own < block.shape[1]))
        bit = own[inside].astype(np.uint64)
        words[inside, bit >> 6] ^= 1 << (bit & 63)
        active = np.flatnonzero(words.any(axis=1))
        yield from zip((active + first).tolist(), as_integers(words[active]))


def _peel(
    rows: Array, queries: Array, equal: Array, names: list[int], tiers: Tiers
) -> list[list[int]]:
    """Take the first row above a query, strike out all that is above that row, and repeat."""
    found: list[list[int]] = [[] for _ in range(queries.shape[1])]
    for start in range(0, len(names), BLOCK):
        end = min(start + BLOCK, len(names))
        # Reversed, the first row is the top bit, which is found in O(1).
        block = np.ascontiguousarray(rows[:, start:end][:, ::-1])
        not_above: dict[int, int] = {}
        for first, words in _answers(block, rows[:, :end]):
            not_above.update(zip(names[first : first + _BATCH], as_integers(~words)))
        by_length = [-1, *names[start:end][::-1]]
        for query, rest in _strictly_above(block, queries, end - 1 - equal, tiers):
            known = found[query]
            if not query % 64:
                progress("ordering", start / len(names))
            for row in known:
                rest &= not_above[row]
                if not rest:
                    break
            while rest:
                row = by_length[rest.bit_length()]
                known.append(row)
                rest &= not_above[row]
    return found


@without_collection()
def minimal_above(
    rows: Array, queries: Array, equal: Array, names: Sequence[int] | None = None, tiers: Tiers = ()
) -> list[list[int]]:
    """For each query, the minimal rows strictly above it, or their `names`. `tiers` tell which
    rows are above a query, as for `above`, but not which of those are minimal.

    Pre: the rows are distinct, and each comes before the rows above it. `equal[q]` is the
    row that equals query q, or -1.
    """
    found: list[list[int]] = [[] for _ in range(len(queries))]
    named = np.array(range(len(rows)) if names is None else names, object)  # each int is shared
    stored, asked = _by_column(rows), _by_column(queries)
    first = tiers[0] if tiers else slice(None)
    for row_ids, query_ids in _by_rare_column(stored[first], asked[first]):
        place = np.where(equal[query_ids] < 0, -1, np.searchsorted(row_ids, equal[query_ids]))
        part = stored.take(row_ids, axis=1), asked.take(query_ids, axis=1)
        for query, own in zip(
            query_ids.tolist(), _peel(*part, place, named[row_ids].tolist(), tiers)
        ):
            found[query] = own
    return found
