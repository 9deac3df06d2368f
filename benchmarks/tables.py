"""Reading, checking and repairing tables."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

import cbr
from benchmarks.cases import write_table
from benchmarks.timing import HEADER, best, command, data, faster, isolated, memory, python, within

PEER = "wijnanduu/cbr"


def broadcast(zeros, ones):
    """The cases in conflict, by comparing blocks of ranks."""
    hit, columns, count = np.zeros(len(zeros), bool), np.ascontiguousarray(zeros.T), 0
    for start in range(0, len(ones), 64):
        clash = np.ones((len(block := ones[start : start + 64]), len(zeros)), bool)
        for column, own in zip(columns, block.T):
            clash &= own[:, None] <= column
        hit |= clash.any(axis=0)
        count += clash.any(axis=1).sum()
    return count + hit.sum()


def peer(path, steps):
    script = f"from CBR.casebase import casebase; cb = casebase({str(path)!r}); {steps}"
    return python("-c", script, most=1) if find_spec("CBR") else None


def _both_verdicts(folder):
    """All values are distinct, and the outcome is "sum above half", without and with noise."""
    rng = np.random.default_rng(0)
    for size in (10_000, 100_000, 1_000_000):
        values = rng.random((size, 12)).round(9)
        for noise in (0, 1):
            outcome = values.sum(axis=1) + rng.normal(0, noise, size) > 6
            pl.DataFrame(values).with_columns(Label=outcome).write_csv(folder / f"{noise}.csv")
        clean, noisy = (command("check", folder / f"{noise}.csv") for noise in (0, 1))
        job = f"`cbr check`, consistent, {size:,} × 12 decimals"
        yield within(job, clean, "inconsistent", noisy, 2)
    clean = folder / "0.csv"
    yield memory(
        "the same, in Python", isolated("", f"cbr.fit(cbr.load({str(clean)!r})).check()"), 1000
    )
    ours, theirs = best(lambda: cbr.load(clean)), best(lambda: pl.read_csv(clean))
    yield within("read that table", ours, "Polars", theirs, 3)


def rows():
    yield HEADER
    with tempfile.TemporaryDirectory() as folder:
        small, large = (write_table(Path(folder) / f"{n}.csv", n) for n in (100_000, 1_000_000))
        yield within(
            "read a million rows × 12",
            best(lambda: cbr.load(large)),
            "Polars",
            best(lambda: pl.read_csv(large)),
            3,
        )
        yield within(
            "`cbr check` on them",
            command("check", large),
            "100,000 rows",
            command("check", small),
            30,
        )
        yield memory(
            "the same, in Python", isolated("", f"cbr.fit(cbr.load({str(large)!r})).check()"), 2000
        )
        yield from _both_verdicts(Path(folder))
    welfare = cbr.load(data("welfare-A.csv"), data("welfare-A.schema.yaml"))
    levels, counts = (
        [side.astype(np.int16) for side in cbr.fit(welfare).whole.anchors.levels],
        set(),
    )
    ours = best(lambda: counts.add(cbr.fit(welfare).check().cases_in_conflict))
    yield faster(
        "cases in conflict, welfare",
        ours,
        "NumPy broadcast",
        best(lambda: counts.add(broadcast(*levels))),
        5,
    )
    assert len(counts) == 1
    casebase = cbr.load(data("compas.csv"), data("compas.schema.yaml"))
    ours, tree = cbr.evaluate(
        casebase, ["aacbr", "tree"], incoherent="majority", thresholds="learn"
    )
    scores = [f"{score.accuracy:.1%}, {score.size} {score.unit}" for score in (ours, tree)]
    gap, share = 100 * (tree.accuracy - ours.accuracy), ours.size / tree.size
    target = "≤ 2 points, ≤ 20%" + " **missed**" * (gap > 2 or share > 0.2)
    yield [
        "AA-CBR with learned thresholds, COMPAS, 5 folds",
        scores[0],
        "tuned tree",
        scores[1],
        f"{gap:.1f} points less, {share:.1%} of its size",
        target,
    ]
    compas = [data("compas.csv"), "--schema", data("compas.schema.yaml")]
    checking = "cb.report_consistency()"
    yield faster(
        "`cbr check`, COMPAS", command("check", *compas), PEER, peer(compas[0], checking), 100
    )
    script = (
        f"import cbr; r = cbr.fit(cbr.load({str(compas[0])!r}, {str(compas[2])!r})); r.check();"
        " r.landmarks(0); r.landmarks(1); cbr.repair(r)"
    )
    theirs = peer(compas[0], f"{checking}; cb.report_landmarks(); cb.report_minimumdeletions()")
    yield faster(
        "check, landmarks and repair, COMPAS, one process", python("-c", script), PEER, theirs, 50
    )
