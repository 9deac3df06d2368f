"""Memory for ten times the cases: what each job adds to its process, at its peak."""

from benchmarks.timing import isolated, seconds, times

SETS = "r = cbr.fit(unsided(feature_sets({n}, 64), 64), {model!r})"
TABLE = "r = cbr.fit(cbr.Casebase.from_table(*table({n}, 6))); import scipy.sparse.csgraph"
ATTACKS = "answer = r.framework.strict_attackers"  # the one answer that grows faster than the cases
JOBS = {
    "check": (TABLE, "", "r.check()"),
    "landmarks": (TABLE, "", "r.landmarks(0), r.landmarks(1)"),
    "repair": (TABLE, "", "cbr.repair(r)"),
    "predict every case, precedent": (TABLE, "", "r.predict_all(r.casebase)"),
    "AA-CBR fit": (SETS, "aacbr", ATTACKS),
    "cAA-CBR fit": (SETS, "cautious", ATTACKS),
    "predict every case, AA-CBR": (
        SETS + "; r.framework.connected",
        "aacbr",
        "r.predict_all(r.casebase)",
    ),
}


def rows():
    yield ["job", "10,000 cases", "100,000 cases", "ratio", "target"]
    for job, (setup, model, work) in JOBS.items():
        small, large = (isolated(setup.format(n=n, model=model), work) for n in (10_000, 100_000))
        ratio = large[2] / small[2]
        cells = [f"{added:,.0f} MB, {seconds(taken)}" for taken, _, added in (small, large)]
        yield [job, *cells, times(ratio), "≤ 12×" + " **missed**" * (ratio > 12)]
