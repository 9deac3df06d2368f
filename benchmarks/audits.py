"""Chance, groups and grades: how often the tests err, and what they cost."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

import cbr
from benchmarks.timing import HEADER, best, command, faster, isolated, memory, within


def _fitted(merits, y, **keys):
    frame = pl.DataFrame(merits).with_columns(Label=np.asarray(y, int), **keys.pop("more", {}))
    return cbr.fit(cbr.Casebase.from_table(frame, **keys))


def _share(job, flags, bar, most=True):
    share = np.mean(flags := list(flags))
    missed = " **missed**" * bool(share > bar if most else share < bar)
    target = f"{'≤' if most else '≥'} {bar:.0%}{missed}"
    return [f"{job}, of {len(flags):,}", f"{share:.1%}", "", "", "", target]


def _leaning(rng, rows, groups, width, digits, penalty):
    office = rng.integers(0, groups, rows)
    merits = (rng.normal(size=(rows, width)) + 0.7 * (office == 0)[:, None]).round(digits)
    y = rng.logistic(size=rows) < merits.sum(axis=1) - penalty * (office == 0)
    return cbr.groups(_fitted(merits, y, more={"office": office}, by="office", outcomes=[0, 1]))


def _errors():
    rng = np.random.default_rng(0)
    coins = (
        _fitted(rng.random((rows, width)), rng.random(rows) < 0.5, outcomes=[0, 1])
        for rows, width, _ in product((10, 100, 1000), (2, 5, 10, 30), range(50))
    )
    beaten = (cbr.chance(reasoner).better_than_chance for reasoner in coins)
    yield _share("coin-flip tables that beat chance", beaten, 0.05)
    shapes = product((100, 2000), (2, 10), (1, 3, 6), (0, 6), range(25))
    fair = (any(g.leans for g in _leaning(rng, *shape[:-1], 0)) for shape in shapes)
    yield _share("fair tables that show a lean", fair, 0.05)
    unfair = (_leaning(rng, 2000, 2, 3, 6, 1.5)[0].leans == "0" for _ in range(200))
    yield _share("tables with a penalty of 1.5 log-odds that show it", unfair, 0.9, False)


def dense_relabelling(merits, y):
    """The size of the smallest repair, from every conflicting pair."""
    size, clash = len(y), y[:, None] > y
    for column in merits.T:
        clash &= column[:, None] <= column
    low, high = np.nonzero(clash)
    tails = np.r_[low, np.full(size, 2 * size), size : 2 * size].astype(np.int32)
    heads = np.r_[high + size, :size, np.full(size, 2 * size + 1)].astype(np.int32)
    graph = csr_array((np.ones(len(tails), np.int32), (tails, heads)), shape=(2 * size + 2,) * 2)
    return maximum_flow(graph, 2 * size, 2 * size + 1).flow_value


def _grades(folder):
    rng = np.random.default_rng(0)
    merits = rng.random((12_000, 3))
    score = merits.sum(axis=1) + rng.normal(0, 0.5, len(merits))
    y, sizes = score.argsort().argsort() * 10 // len(score), set()
    ours = best(lambda: sizes.add(cbr.repair(_fitted(merits, y), relabel=True).cost))
    theirs = best(lambda: sizes.add(dense_relabelling(merits, y)))
    assert len(sizes) == 1
    yield faster("relabel 12,000 × 3, 10 grades", ours, "NumPy and SciPy's flow", theirs, 20)
    merits = rng.integers(0, 100, (100_000, 12))
    score = merits.sum(axis=1) + rng.normal(0, 30, len(merits))
    for name, y in (("two", score > score.mean()), ("all", score)):
        pl.DataFrame(merits).with_columns(Label=y).write_csv(folder / f"{name}.csv")
    times = (command("check", folder / f"{name}.csv") for name in ("all", "two"))
    yield within(
        "`cbr check`, 100,000 × 12, every outcome distinct",
        next(times),
        "two outcomes",
        next(times),
        3,
    )
    script = f"cbr.fit(cbr.load({str(folder / 'all.csv')!r})).check()"
    yield memory("the same, in Python", isolated("", script), 1000)


def rows():
    yield HEADER
    yield from _errors()
    with tempfile.TemporaryDirectory() as folder:
        yield from _grades(Path(folder))
