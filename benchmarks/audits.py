"""What grades cost."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

import cbr
from benchmarks.timing import HEADER, best, command, faster, isolated, memory, within


def _fitted(merits, y):
    return cbr.fit(cbr.Casebase.from_table(pl.DataFrame(merits).with_columns(Label=y)))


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
    with tempfile.TemporaryDirectory() as folder:
        yield from _grades(Path(folder))
