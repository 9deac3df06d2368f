import numpy as np
import pytest

from solvers.dominance import order
from tests.reference.casebases import seeds


def matrices(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 2, 2, 3, 9, 120], rng.integers(0, 12))
    count, asked = rng.choice([0, 1, 5, 70, 400], 2)
    shift = rng.choice([0, -100])
    return [
        (rng.random((n, len(sizes))) ** 2 * sizes + shift).astype(np.int8) for n in (count, asked)
    ]


@pytest.fixture(params=[64, order.BLOCK], autouse=True)
def block(request, monkeypatch):
    monkeypatch.setattr(order, "BLOCK", request.param)
    monkeypatch.setattr(order, "_BATCH", 128)


def test_every_query_agrees_with_a_broadcast():
    for seed in seeds(150):
        rows, queries = matrices(seed)
        wanted = (rows[None] >= queries[:, None]).all(axis=2)
        listed = [np.flatnonzero(row).tolist() for row in wanted]
        expected = [(q, r) for q, found in enumerate(listed) for r in found]
        assert order.count_above(rows, queries).tolist() == list(map(len, listed))

        assert list(zip(*order.set_bits(order.above(rows, queries)))) == expected
        assert order.first_above(rows, queries).tolist() == [[*f, -1][0] for f in listed]
        sampled = set(zip(*order.sample_above(rows, queries, 2, np.random.default_rng(seed))))
        assert sampled <= set(expected)
        assert {q for q, _ in sampled} == {q for q, _ in expected}
        assert order.some_above(rows, queries, 3) == [found[:3] for found in listed]


def test_distinct_and_minimal_rows():
    for seed in seeds(100):
        rows, _ = matrices(seed)
        tuples = list(map(tuple, rows.tolist()))
        kinds = sorted(set(tuples))
        first, kind = order.distinct(rows)
        assert [kinds[k] for k in kind] == tuples
        assert first.tolist() == [tuples.index(k) for k in kinds]
        below = (rows[first][None] <= rows[first][:, None]).all(axis=2).sum(axis=1)
        assert order.minimal(rows).tolist() == sorted(first[below == 1])


def test_distinct_rows_that_differ_only_after_64_bits():
    rows = np.random.default_rng(0).integers(0, 2, (50, 200), np.int8)
    rows[25:, :190] = rows[:25, :190]
    assert len(order.distinct(rows)[0]) == len({tuple(row) for row in rows.tolist()})


def test_minimal_rows_strictly_above():
    for seed in seeds(60):
        rows, queries = matrices(seed)
        rows = rows[order.distinct(rows)[0]]
        place = {tuple(row): at for at, row in enumerate(rows.tolist())}
        equal = np.array([place.get(tuple(q), -1) for q in queries.tolist()], int)
        less = (rows[:, None] <= rows[None]).all(axis=2) & ~np.eye(len(rows), dtype=bool)
        for query, found in zip(queries, order.minimal_above(rows, queries, equal)):
            strictly = (rows >= query).all(axis=1) & (rows != query).any(axis=1)
            assert found == np.flatnonzero(strictly & ~less[strictly].any(axis=0)).tolist()


@pytest.mark.parametrize("size", [0, 5, 5000])
def test_ranks_of_numbers_are_numpys(size):
    rng = np.random.default_rng(size)
    close = rng.choice([0, 1e15, *(1 + rng.random(size + 1) * 1e-12)], size)
    for numbers in (rng.normal(size=size), rng.integers(0, 9, size) / 7, close, np.ones(size)):
        for ours, theirs in zip(order.ranked(numbers), np.unique(numbers, return_inverse=True)):
            assert np.array_equal(ours, theirs)
