"""Memory for ten times the cases: what each job adds to its process, at its peak."""

import re
from importlib.util import find_spec

from benchmarks.timing import Skipped, isolated, seconds, times

SETS = "r = cbr.fit(unsided(feature_sets(N, 64), 64, tiers=3), {!r})"
TABLE = "r = cbr.fit(cbr.Casebase.from_table(frame(N, dimensions=6, {}), {})); import scipy.sparse"
PLAIN = TABLE.format("", "") + ".csgraph"
TRAINED = """
from xgboost import XGBClassifier
X, y = table(N, 8)
model = XGBClassifier(n_estimators=100, max_depth=4, n_jobs=1).fit(X[:5000], y[:5000])
r = cbr.hold(model, cbr.Casebase.from_table(X, y))
"""
ATTACKS = "answer = r.framework.strict_attackers"  # the one answer that grows faster than the cases
PREDICT = "r.predict_all(r.casebase)"
JOBS = {
    "check": (PLAIN, "r.check()"),
    "check, five grades": (TABLE.format("grades=5", "outcomes=list(range(5))"), "r.check()"),
    "check, 5% blanks": (TABLE.format("blanks=0.05", ""), "r.check()"),
    "audit of 200 judges": (
        TABLE.format("groups=200", "by='judge', protected=['sex']"),
        "cbr.groups(r)",
    ),
    "check, hierarchy": ("r = cbr.fit(layered(N, noise=0.01))", "r.check()"),
    "check, hierarchy, 30% missing": ("r = cbr.fit(layered(N, missing=0.3))", "r.check()"),
    "landmarks": (PLAIN, "r.landmarks(0), r.landmarks(1)"),
    "repair": (PLAIN, "cbr.repair(r)"),
    "predict every case, precedent": (PLAIN, PREDICT),
    "AA-CBR fit": (SETS.format("aacbr"), ATTACKS),
    "cAA-CBR fit": (SETS.format("cautious"), ATTACKS),
    **{
        f"fit, {model}": (SETS.format(model), ATTACKS)
        for model in ("preferences", "cautious-preferences", "supported", "cautious-supported")
    },
    "predict every case, AA-CBR": (SETS.format("aacbr") + "; r.framework.connected", PREDICT),
    "predict every case, 100 boosted trees": (TRAINED, PREDICT),
}


def rows(wanted=""):
    yield ["job", "10,000 cases", "100,000 cases", "ratio", "target"]
    for job, (setup, work) in JOBS.items():
        if not re.search(wanted, job):
            continue
        if setup is TRAINED and not find_spec("xgboost"):
            raise Skipped("XGBoost is not installed")
        small, large = (isolated(f"N = {n}\n{setup}", work) for n in (10_000, 100_000))
        ratio = large[2] / max(small[2], 1)  # under a megabyte is the allocator's noise
        cells = [f"{added:,.0f} MB, {seconds(taken)}" for taken, _, added in (small, large)]
        yield [job, *cells, times(ratio), "≤ 12×" + " **missed**" * (ratio > 12)]
