"""The order index, which finds the rows of a matrix of whole numbers that are at or above a query
in every column.

The rows are split into blocks as in a k-d tree (Bentley, 1975), and each block answers with bitsets
(see `blocks`). Negate both matrices to ask for the rows below.
"""

from collections.abc import Iterator

import numpy as np

from solvers.dominance import minimal_rows, pairwise
from solvers.dominance.bitsets import Array, split
from solvers.dominance.blocks import Tiers, answers, by_column, nonempty, pack, preferred, recoded
from solvers.dominance.pairwise import rows_above as rows_above
from solvers.dominance.sorting import distinct as distinct
from solvers.runtime.limits import check_time, progress, without_collection

# Rows in a block. With more, Python's integers gain little; tables of all-distinct values stay in
# a core's cache only with a quarter as many.
BLOCK = 4096
_PART = 1 << 20  # Comparing this many pairs takes about as long as building a block's tables.
_MANY = 1000  # rare columns, from which a loop over them is worth avoiding

# A block has its rows, transposed, and their numbers, and then the same for its queries.
Part = tuple[Array, Array, Array, Array]


def above(rows: Array, queries: Array, tiers: Tiers = ()) -> Array:
    """Return, for each of the `queries`, the `rows` at or above it, as a bitset in 64-bit words.

    `tiers` may split the columns into groups. A row then need be above a query only on the first
    tier on which the two differ.
    """
    found = np.zeros((len(queries), -(-len(rows) // 64)), "<u8")
    if pairwise.required() and len(tiers) < 2:
        for row_ids, query_ids, words in _pairs(rows, queries):
            found[query_ids, row_ids[0] // 64 : row_ids[-1] // 64 + 1] = words
    elif found.size:
        asked = by_column(queries)
        for first in range(0, len(rows), BLOCK):
            for start, words in preferred(by_column(rows[first : first + BLOCK]), asked, tiers):
                found[start : start + len(words), first // 64 : (first + BLOCK) // 64] = words
    return found


def by_rare_column(rows: Array, queries: Array) -> Iterator[tuple[Array, Array]]:
    """Split the `queries` into parts, and yield the numbers of the `rows` that may be above a part,
    with the numbers of its queries. Both matrices are transposed.

    In sparse data few rows exceed a column's least value, and a query that exceeds it need be
    compared only with those.
    """
    waiting = np.ones(queries.shape[1], bool)
    if rows.shape[1] * queries.shape[1] > _PART:
        low, sample = rows.min(axis=1, keepdims=True), slice(None, None, rows.shape[1] // 1024 + 1)
        spared = (rows[:, sample] == low).mean(axis=1)
        rare = np.flatnonzero(spared > 0.5)
        if len(rare) > _MANY:  # those that too few queries have are passed over all at once
            asked = np.count_nonzero(queries > low, axis=1)[rare]
            rare = rare[asked * spared[rare] * rows.shape[1] > _PART]
        for column in rare[np.argsort(-spared[rare], kind="stable")].tolist():
            asking = np.flatnonzero(waiting & (queries[column] > low[column]))
            if len(asking) * spared[column] * rows.shape[1] > _PART:
                waiting[asking] = False
                yield np.flatnonzero(rows[column] > low[column]), asking
    if waiting.any():
        yield np.arange(rows.shape[1]), np.flatnonzero(waiting)


def _with_score(rows: Array, queries: Array) -> tuple[Array, Array]:
    """Return both matrices with one more column, a weighted sum of the others. It changes no
    answer, but a split on it can separate rows from queries where no single column does."""
    spread = rows[:, :: max(1, rows.shape[1] // 1024)].std(axis=1)
    weights = np.where(spread > 0, 1 / np.maximum(spread, 0.1), 0)
    scores = [sum(w * column for w, column in zip(weights, part)) for part in (rows, queries)]
    low = min(np.min(score) for score in scores)
    scale = 100 / max(1e-9, max(np.max(score) for score in scores) - low)  # to fit any type
    return (
        np.vstack([rows, ((scores[0] - low) * scale).astype(rows.dtype)]),
        np.vstack([queries, ((scores[1] - low) * scale).astype(queries.dtype)]),
    )


def _halve(rows: Array, queries: Array) -> Array:
    """Return flags on a lower half of the `rows`, chosen so that many `queries` lie beyond it."""
    # A sample of 128 finds a median to within a tenth. A part under a tenth is not worth a split.
    some_rows, some_queries = (m[:, :: max(1, m.shape[1] // 128)] for m in (rows, queries))
    count = some_rows.shape[1]
    median = np.sort(some_rows, axis=1)[:, count // 2].astype(int)
    bars = np.array([median, median + 1])[:, :, None]
    lower = (some_rows < bars).sum(axis=2)
    gain = lower * (some_queries >= bars).sum(axis=2) * (abs(lower - count / 2) < 0.4 * count)
    if not gain.any():
        return np.repeat([True, False], [rows.shape[1] // 2, -(-rows.shape[1] // 2)])
    which, column = divmod(int(gain.argmax()), len(rows))
    flags: Array = rows[column] < int(bars[which, column, 0])
    return flags


def _descend(rows: Array, row_ids: Array, queries: Array, query_ids: Array) -> Iterator[Part]:
    """Yield blocks of `rows`, each with the `queries` that may lie below one of its rows.

    The rows are split as in a k-d tree, and a query skips any part whose bounding box it exceeds.
    """
    width, sample = len(rows), rows[:, :: len(row_ids) // 128 + 1].astype(int)
    spread = np.ptp(sample, axis=1).max(initial=0)
    leaf = BLOCK // 4 if spread > 256 else BLOCK  # either way a table has about 128 kB at most
    # A split copies the rows, and spares about a quarter of the work. That pays from about this
    # many queries; eight two-valued columns cost a query no more than one other.
    enough = BLOCK // 8 if spread > 1 else BLOCK
    if len(row_ids) > BLOCK and len(query_ids) > enough and 0 < width <= 256:
        rows, queries = _with_score(rows, queries)
    stack = [(rows, row_ids, queries, query_ids)]
    while stack:
        check_time()
        rows, row_ids, queries, query_ids = stack.pop()
        high = rows.max(axis=1)
        near = np.flatnonzero((queries <= high[:, None]).all(axis=0))
        if not len(near):
            continue
        queries, query_ids = queries.take(near, axis=1), query_ids[near]
        near = np.flatnonzero((rows >= queries.min(axis=1)[:, None]).all(axis=0))
        if len(near) < len(row_ids):
            rows, row_ids = rows.take(near, axis=1), row_ids[near]
        if len(row_ids) > 1.5 * leaf and len(query_ids) > enough:
            low, size = rows.min(axis=1), len(row_ids) + len(query_ids)
            # Closing the gaps between values, every few splits, keeps each block's look-ups short.
            if len(gapped := np.flatnonzero(high.astype(int) - low > 4 * size)):
                rows = rows.copy()
                for at in gapped.tolist():
                    rows[at], queries[at] = recoded(
                        rows[at], queries[at], int(low[at]), int(high[at])
                    )
            lower = _halve(rows, queries)
            for half in (np.flatnonzero(lower), np.flatnonzero(~lower)):
                stack.append((rows.take(half, axis=1), row_ids[half], queries, query_ids))
        elif len(row_ids):
            step = -(-len(row_ids) // max(1, round(len(row_ids) / leaf)))
            for at in range(0, len(row_ids), step):
                part = slice(at, at + step)
                yield rows[:width, part], row_ids[part], queries[:width], query_ids


def _blocks(rows: Array, queries: Array) -> Iterator[Part]:
    """Yield blocks of `rows` with their `queries`. Each pair of a query and a row at or above it is
    in exactly one block."""
    if not len(rows) or not len(queries):
        return
    stored, asked, done = by_column(rows), by_column(queries), 0.0
    for row_ids, query_ids in by_rare_column(stored, asked):
        some = stored if len(row_ids) == len(rows) else stored.take(row_ids, axis=1)
        asking = asked if len(query_ids) == len(queries) else asked.take(query_ids, axis=1)
        for part in _descend(some, row_ids, asking, query_ids) if len(row_ids) else ():
            progress("comparing", done)
            done += len(part[1]) / len(row_ids) * len(query_ids) / len(queries)
            yield part


def scan(rows: Array, queries: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the pairs of a query and a row at or above it, each once, in batches. A batch has row
    numbers, query numbers, and for each of those queries a bitset over those rows."""
    for stored, row_ids, asked, query_ids in _blocks(rows, queries):
        for start, words in answers(stored, asked):
            yield row_ids, query_ids[start : start + len(words)], words


def _pairs(rows: Array, queries: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Return what `scan` yields, by comparing every pair if the index is switched off."""
    if not pairwise.required():
        return scan(rows, queries)
    compared = pairwise.comparisons(rows, queries)
    return ((row_ids, query_ids, pack(flags)) for row_ids, query_ids, flags in compared)


def _sizes(words: Array) -> Array:
    """Return the number of set bits in each row of `words`."""
    sizes: Array = np.einsum("ij->i", np.bitwise_count(words), dtype=np.uint16)
    return sizes


def count_above(rows: Array, queries: Array) -> Array:
    """Return, for each of the `queries`, how many `rows` are at least as high in every column."""
    counts = np.zeros(len(queries), np.int64)
    for _, query_ids, words in _pairs(rows, queries):
        counts[query_ids] += _sizes(words)
    return counts


def any_above(rows: Array, queries: Array) -> bool:
    """Return whether some one of the `rows` is at or above some one of the `queries`."""
    return any(words.any() for _, _, words in _pairs(rows, queries))


def _memberships(words: Array, lines: Array) -> Array:
    """Return, for each element, how many of the bitsets at these `lines` of `words` have it. One
    word adds up 16 counts at once, in four bits each."""
    width, ones = words.shape[1], np.uint64(0x1111_1111_1111_1111)
    padded, spare = np.empty((2, 15, -(-len(lines) // 15), width), "<u8")
    flat, counts = padded.reshape(-1, width), np.zeros((8 * width, 8), np.int64)
    words.take(lines, 0, flat[: len(lines)], "clip")
    flat[len(lines) :] = 0
    for bit in range(4):
        octets = np.bitwise_and(padded, ones, out=spare).sum(axis=0, dtype="<u8").view(np.uint8)
        padded >>= 1
        counts[:, bit] = (octets & 15).sum(axis=0, dtype=np.uint32)
        counts[:, bit + 4] = (octets >> 4).sum(axis=0, dtype=np.uint32)
    return counts.reshape(-1)


def count_pairs(rows: Array, queries: Array) -> tuple[Array, Array]:
    """Return how many `queries` are at or below each row, and how many `rows` are at or above each
    query. Both come from one pass."""
    below, above = np.zeros(len(rows), np.int64), np.zeros(len(queries), np.int64)
    for row_ids, query_ids, words in _pairs(rows, queries):
        sizes = _sizes(words)
        if len(some := np.flatnonzero(sizes > 0)):
            above[query_ids[some]] += sizes[some]
            below[row_ids] += _memberships(words, some)[: len(row_ids)]
    return below, above


def set_bits(words: Array) -> tuple[Array, Array]:
    """Return the line and the position of each set bit in a matrix of `words`, in ascending order.
    For an answer of the index, these are its pairs of a query and a row."""
    flat = words.reshape(-1)
    word = np.flatnonzero(flat != 0)
    octets = flat.take(word).view(np.uint8)
    octet = np.flatnonzero(octets != 0)
    bit = np.flatnonzero(np.unpackbits(octets.take(octet), bitorder="little").view(bool))
    octet = octet.take(bit >> 3)
    line, word = np.divmod(word, max(1, words.shape[1]))
    return line.take(octet >> 3), word.take(octet >> 3) * 64 + (octet & 7) * 8 + (bit & 7)


def _pop_first(words: Array) -> Array:
    """Remove the least element from each bitset in `words`, and return those. None may be empty."""
    line, word = np.arange(len(words)), (words != 0).argmax(axis=1)
    value = words[line, word]
    words[line, word] = value & value - 1
    first: Array = word * 64 + np.bitwise_count(~value & value - 1)
    return first


def _first_few(rows: Array, queries: Array, most: int) -> Array:
    """Return, for each query, the first `most` rows at or above it, padded with `len(rows)`."""
    found = np.full((len(queries), most), len(rows))
    for row_ids, query_ids, words in _pairs(rows, queries):
        sizes = _sizes(words) if most > 1 else nonempty(words)
        hit = np.flatnonzero(sizes)
        at, words, sizes = query_ids[hit], words.take(hit, axis=0), sizes[hit]
        new, line = np.full((len(at), most), len(rows)), np.arange(len(at))
        for turn in range(most):
            new[line, turn] = row_ids[_pop_first(words)]
            more = np.flatnonzero(sizes[line] > turn + 1)
            line, words = line[more], words.take(more, axis=0)
            if not len(line):
                break
        both = np.minimum(found[at], new[:, ::-1])  # of two sorted lists, the least `most`
        found[at] = np.sort(both, axis=1) if most > 1 else both
    return found


def first_above(rows: Array, queries: Array) -> Array:
    """Return, for each of the `queries`, the first of the `rows` at or above it, or -1 if none
    is."""
    first = _first_few(rows, queries, 1)[:, 0]
    found = first < len(rows)
    pairwise.confirm(rows[first[found]], queries[found])
    return np.where(found, first, -1)


@without_collection()
def some_above(rows: Array, queries: Array, most: int) -> list[list[int]]:
    """Return, for each of the `queries`, a list of the first `most` of the `rows` at or above
    it."""
    most, asked = min(most, len(rows)), by_column(queries)
    found, waiting = np.full((len(queries), most), len(rows)), np.arange(len(queries))
    start, end = 0, BLOCK // 4
    while start < len(rows) and len(waiting) and most:  # many need only the first few rows
        part = rows[start:end]
        new = _first_few(part, asked.take(waiting, axis=1).T, most)
        new = np.where(new < len(part), new + start, len(rows))
        found[waiting] = np.sort(np.minimum(found[waiting], new[:, ::-1]), axis=1)
        waiting, start, end = waiting[found[waiting, -1] == len(rows)], end, 8 * end
    real = found < len(rows)
    listed = found[real]
    if len(listed) > len(rows):  # so that all lists share one int for each row
        listed = np.arange(len(rows), dtype=object)[listed]
    return split(listed, real.nonzero()[0], len(found))


def sample_above(
    rows: Array, queries: Array, most: int, rng: "np.random.Generator"
) -> tuple[Array, Array]:
    """Return random pairs of a query and a row at or above it, as two arrays of numbers. Each query
    that has such a row gets between 1 and `most` pairs."""
    chosen, blocks = np.full((len(queries), most), -1), np.zeros(len(queries), int)
    for row_ids, query_ids, words in _pairs(rows, queries):
        hit = np.flatnonzero(nonempty(words))
        at, words = query_ids[hit], words[hit]
        word = ((words != 0) * rng.integers(1, 256, words.shape, np.uint8)).argmax(axis=1)
        value, turn = words[np.arange(len(at)), word], rng.integers(1, 64, len(at), np.uint64)
        value = value >> turn | value << 64 - turn
        bit = (np.bitwise_count((value - 1) & ~value) + turn).astype(int) % 64
        slot = np.where(blocks[at] < most, blocks[at], rng.integers(0, blocks[at] + 1))
        chosen[at[slot < most], slot[slot < most]] = row_ids[word * 64 + bit][slot < most]
        blocks[at] += 1
    return np.nonzero(chosen >= 0)[0], chosen[chosen >= 0]


def _ascending(ids: Array, count: int) -> Array:
    """Return the distinct `ids`, all below `count`, in ascending order."""
    flags = np.zeros(count, bool)
    flags[ids] = True
    return np.flatnonzero(flags)


def minimal(rows: Array) -> Array:
    """Return, in ascending order, the numbers of the `rows` that have no other below them. Of equal
    rows, only the first counts."""
    if not len(rows):
        return np.zeros(0, int)
    if pairwise.required():
        return pairwise.minimal(rows)
    columns = by_column(rows)
    ids = minimal_rows.past_pivots(columns)
    columns = columns.take(ids, axis=1)
    if len(ids) > BLOCK // 4:  # more than one block
        columns = columns[columns.min(axis=1) < columns.max(axis=1)]
        if len(columns) in (2, 3):
            first = distinct(columns.T)[0]
            places = minimal_rows.minimal_in_sequence(*columns[-2:].take(first, axis=1))
            if places is not None:
                return _ascending(ids[first[places]], len(rows))
    # Low rows rule out most of the others: ever more of them, for as long as that pays.
    # The first 64 fill one word. A round costs at most an eighth of comparing all that are left.
    size, score = 64, minimal_rows.heights(columns) if len(ids) > BLOCK // 4 else None
    while score is not None and len(ids) > 8 * size:
        low = np.argpartition(score, size)[:size]
        kept = count_above(-columns.take(low, axis=1).T, -columns.T) == 0
        kept |= score <= score[low].max()  # all that may equal one of them
        left = np.flatnonzero(kept)
        if 10 * len(left) > 9 * len(ids):
            break
        columns, ids, score, size = columns.take(left, axis=1), ids[left], score[left], 8 * size
    first = distinct(columns.T)[0]
    mirrored = -columns.take(first, axis=1).T
    return _ascending(ids[first[count_above(mirrored, mirrored) == 1]], len(rows))
