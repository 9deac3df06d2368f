"""Landmarks and conflicting pairs, against native libraries.

Both sides start from the same table, already loaded: ranks for us, and the same numbers in the
peer's own form. Rows marked "with ranking" start from the decimals.
"""

from functools import partial
from importlib.util import find_spec

import numpy as np
import polars as pl

from benchmarks.timing import HEADER, best, faster, times
from solvers.dominance import order
from solvers.dominance.sorting import ranked

SPREADS = {  # from independent uniform columns
    "100 values": lambda X, _: (100 * X).round(),
    "independent": lambda X, _: X,
    "correlated": lambda X, rng: X + 2 * rng.random((len(X), 1)),
    "anticorrelated": lambda X, _: X - 0.9 * X.mean(axis=1, keepdims=True),
}
SHAPES = (20_000, 3), (20_000, 6), (20_000, 12), (200_000, 6), (1_000_000, 3), (1_000_000, 6)
LARGEST = 1_000_000, 12  # where most rows are landmarks, the peer takes minutes on this


def _numbers(spread, shape):
    rng = np.random.default_rng(0)
    return SPREADS[spread](rng.random(shape), rng)


def _ranks(numbers):
    return np.array([ranked(column)[1] for column in numbers.T]).T


def _both(ours, theirs):
    """Their times, after checking that they agree."""
    answers = [], []
    taken = [
        work and best(lambda work=work, own=own: own.append(work()), most=3, budget=0.5)
        for work, own in zip((ours, theirs), answers)
    ]
    assert not theirs or np.array_equal(answers[0][0], answers[1][0])
    return taken


def _landmarks(spread, shape, ranking=False):
    numbers = _numbers(spread, shape)
    ranks, theirs = _ranks(numbers), None
    if find_spec("moocore"):
        from moocore import is_nondominated

        given = numbers if ranking else np.ascontiguousarray(ranks, float)

        def theirs():
            return np.flatnonzero(is_nondominated(given))

    return _both(lambda: order.minimal(_ranks(numbers) if ranking else ranks), theirs)


def _pairs(spread, size, ranking=False):
    numbers = _numbers(spread, (size, 6))
    score = numbers.sum(axis=1)
    won = score + np.random.default_rng(1).normal(0, score.std(), size) > score.mean()
    ranks, theirs = _ranks(numbers), None

    def ours():
        columns = (_ranks(numbers) if ranking else ranks).T
        return order.count_above(*(columns.compress(s, axis=1).T for s in (~won, won))).sum()

    if find_spec("duckdb"):
        import duckdb

        database, frame = duckdb.connect(), pl.DataFrame(numbers if ranking else ranks)
        database.execute("set enable_progress_bar = false")
        database.register("frame", frame.with_columns(won=won))
        database.execute("create table cases as select * from frame")
        weaker = " and ".join(f"a.{name} <= b.{name}" for name in frame.columns)
        query = f"select count(*) from cases a, cases b where a.won and not b.won and {weaker}"

        def theirs():
            return database.execute(query).fetchone()[0]

    return _both(ours, theirs)


def _worst(job, measure, spreads, peer, target):
    """The spread on which we lead least, and the most by which we lead on another."""
    found = {spread: measure(spread) for spread in spreads}
    lead = {spread: (theirs or 1) / ours for spread, (ours, theirs) in found.items()}
    ours, theirs = found[worst := min(lead, key=lead.get)]
    row = faster(f"{job}, {worst}", ours, peer, theirs, target)
    row[4] += f" (up to {times(max(lead.values()))})" * bool(theirs and len(lead) > 1)
    return row


def rows():
    yield HEADER
    for shape in (*SHAPES, LARGEST):
        spreads = ["correlated"] if shape == LARGEST else list(SPREADS)
        spreads = spreads[:3] if shape == (1_000_000, 6) else spreads
        job = f"landmarks, {shape[0]:,} × {shape[1]}"
        yield _worst(job, partial(_landmarks, shape=shape), spreads, "moocore", 2)
    for size, spreads in (20_000, SPREADS), (200_000, ["independent"]):
        job = f"conflicting pairs, {size:,} × 6"
        yield _worst(job, partial(_pairs, size=size), spreads, "DuckDB", 25)
    for job, peer, (ours, theirs) in [
        ("landmarks", "moocore", _landmarks("independent", (20_000, 6), True)),
        ("conflicting pairs", "DuckDB", _pairs("independent", 20_000, True)),
    ]:
        yield [*faster(f"{job}, 20,000 × 6, with ranking", ours, peer, theirs, 0)[:5], ""]
