"""How often a fair table is said to lean, beside linear and logistic regression."""

import numpy as np

import cbr
from benchmarks import regressions
from benchmarks.designs import FAIR, KNOWN, casebase

TABLES, SIZES = 200, (200, 2000)


def _trial(design, size, seed, truth):
    """Return whether each method flags a group, and the share of intervals that cover `truth`."""
    table = design(np.random.default_rng([seed, size, 1]), size)
    column = "race" if "race" in table else "judge"
    if len(np.unique(table["y"])) < 2:
        return False, False, False, np.nan
    own = [group for group in cbr.groups(cbr.fit(casebase(table))) if group.column == column]
    known = [g for g in own if g.gap is not None and (column == "judge" or g.value in ("1", "yes"))]
    covered = np.mean([g.low <= truth <= g.high for g in known]) if known else np.nan
    flags = [regressions.finds(regressions.linear, table, column), np.nan]
    if table["y"].max() <= 1:
        flags[1] = regressions.finds(regressions.logistic, table, column)
    return any(group.leans for group in own), *flags, covered


def _shares(design, truth=0):
    trials = [[_trial(design, size, seed, truth) for seed in range(TABLES)] for size in SIZES]
    return np.ma.masked_invalid(np.array(trials, float)).mean(axis=1).T


def _row(name, shares):
    cells = ("" if pair.mask.all() else " / ".join(f"{s:.1%}" for s in pair) for pair in shares)
    return [name, *cells]


def rows():
    yield ["the rule", "ours", "linear", "logistic", "our intervals cover"]
    fair = []
    for name, design in FAIR.items():
        fair.append(shares := _shares(design))
        yield _row(name + (" **missed**" if shares[0].max() > 0.09 else ""), shares)
    yield _row("mean of the fair rules", np.ma.array(fair).mean(axis=0))
    for name, (design, truth) in KNOWN.items():
        yield _row(name, _shares(design, truth))
