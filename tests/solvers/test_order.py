from itertools import product

import numpy as np
import pytest

from solvers.dominance import blocks, order
from solvers.dominance.covering import minimal_above
from solvers.dominance.sorting import ranked
from solvers.dominance.standing_rules import first_stands
from tests.reference.casebases import seeds


def matrices(seed):
    """Mixed columns, sparse ones, or some with wide gaps between their values."""
    rng = np.random.default_rng(seed)
    choices, power, kind = [
        ([1, 2, 2, 2, 3, 9, 120], 2, np.int8),
        ([2, 2, 2, 3], 5, np.int8),
        ([2, 700, 5000, 10**6], 1, np.int32),
    ][seed % 3]
    sizes = rng.choice(choices, rng.integers(0, 12))
    count, asked = rng.choice([0, 1, 5, 70, 400], 2)
    shift = rng.choice([0, -100])
    return [
        (rng.random((n, len(sizes))) ** power * sizes).astype(kind) + kind(shift)
        for n in (count, asked)
    ]


@pytest.fixture(params=[64, order.BLOCK], autouse=True)
def block(request, monkeypatch):
    monkeypatch.setattr(order, "BLOCK", request.param)
    monkeypatch.setattr(blocks, "_BATCH", 128)
    monkeypatch.setattr(blocks, "_DIRECT", request.param)
    monkeypatch.setattr(order, "_PART", request.param)


def test_every_query_agrees_with_a_broadcast():
    for seed in seeds(150):
        rows, queries = matrices(seed)
        wanted = (rows[None] >= queries[:, None]).all(axis=2)
        listed = [np.flatnonzero(row).tolist() for row in wanted]
        expected = [(q, r) for q, found in enumerate(listed) for r in found]
        assert order.count_above(rows, queries).tolist() == list(map(len, listed))
        assert order.any_above(rows, queries) == any(map(len, listed))
        counts = [wanted.sum(axis=axis).tolist() for axis in (0, 1)]
        assert [found.tolist() for found in order.count_pairs(rows, queries)] == counts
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


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7])
def test_minimal_rows_near_a_front(width):
    rng = np.random.default_rng(width)
    for levels, depth in product([4, 60, 10**5, 2**30], [0, 0.2, 1]):
        points = rng.random((1200 if levels == 60 else 400, width))
        points -= (1 - depth) * points.mean(axis=1, keepdims=True)
        rows = np.c_[points * levels, np.ones(len(points))].astype(np.int32)
        rows[-50:] = rows[:50]
        at_most = np.logical_and.reduce([column[:, None] <= column for column in rows.T])
        beaten = at_most & (~at_most.T | np.tri(len(rows), k=-1, dtype=bool).T)
        assert order.minimal(rows).tolist() == np.flatnonzero(~beaten.any(axis=0)).tolist()


def test_distinct_rows_that_differ_only_after_64_bits():
    rows = np.random.default_rng(0).integers(0, 2, (50, 200), np.int8)
    rows[25:, :190] = rows[:25, :190]
    assert len(order.distinct(rows)[0]) == len({tuple(row) for row in rows.tolist()})


@pytest.mark.parametrize("parts", [1, 3])
def test_minimal_rows_strictly_above(parts):
    for seed in seeds(60):
        rows, queries = matrices(seed)
        rows = rows[order.distinct(rows)[0]]
        tiers = np.array_split(np.random.default_rng(seed).permutation(rows.shape[1]), parts)
        place = {tuple(row): at for at, row in enumerate(rows.tolist())}
        equal = np.array([place.get(tuple(q), -1) for q in queries.tolist()], int)
        less = (rows[:, None] <= rows[None]).all(axis=2) & ~np.eye(len(rows), dtype=bool)
        for query, found in zip(queries, minimal_above(rows, queries, equal, None, tiers)):
            strictly = np.zeros(len(rows), bool)
            for tier in reversed(tiers):
                gain = rows[:, tier].astype(int) - query[tier]
                strictly = np.where(gain.any(axis=1), (gain >= 0).all(axis=1), strictly)
            assert found == np.flatnonzero(strictly & ~less[strictly].any(axis=0)).tolist()


def test_rules_with_exceptions_at_many_points():
    for seed in seeds(60):
        rng, (rules, points) = np.random.default_rng(seed), matrices(seed)
        rules = np.r_[np.full((1, rules.shape[1]), -100, rules.dtype), rules[:80]]
        later = np.triu(rng.random((len(rules),) * 2) < 0.1, 1)
        exceptions = [np.flatnonzero(own).tolist() for own in later]
        applies = (points >= rules[:, None]).all(axis=2)
        stands = applies.copy()
        for rule in reversed(range(len(rules))):
            stands[rule] &= ~stands[exceptions[rule]].any(axis=0)
        found, alone = first_stands(rules, exceptions.__getitem__, points)
        assert found.tolist() == stands[0].tolist()
        assert alone.tolist() == (~applies[1:].any(axis=0)).tolist()


@pytest.mark.parametrize("size", [0, 5, 5000])
def test_ranks_of_numbers_are_numpys(size):
    rng = np.random.default_rng(size)
    close = rng.choice([0, 1e15, *(1 + rng.random(size + 1) * 1e-12)], size)
    for numbers in (rng.normal(size=size), rng.integers(0, 9, size) / 7, close, np.ones(size)):
        for ours, theirs in zip(ranked(numbers), np.unique(numbers, return_inverse=True)):
            assert np.array_equal(ours, theirs)
