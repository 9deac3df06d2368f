"""Checking a hierarchy, against the flat check of the same cases."""

import numpy as np

import cbr
from benchmarks.cases import names
from benchmarks.timing import HEADER, best, within


def complete_cases(count, noise=0.0, seed=0):
    """16 findings in two layers over 36 factors. Each follows a weighted vote of its children."""
    rng, factors = np.random.default_rng(seed), names(36)
    below = {f"low{at}": factors[3 * at : 3 * at + 3] for at in range(12)}
    below |= {f"high{at}": list(below)[3 * at : 3 * at + 3] for at in range(4)}
    below["outcome"] = list(below)[12:]
    columns = {name: rng.random(count) < 0.5 for name in factors}
    for node, (against, *others) in below.items():
        votes = np.array([~columns[against], *map(columns.get, others)])
        weights = 1 + rng.random(len(votes))
        columns[node] = (weights @ votes > weights.sum() / 2) ^ (rng.random(count) < noise)
    return cbr.Casebase.from_table(
        np.array(list(columns.values()), int).T,
        columns=list(columns),
        factors=factors,
        hierarchy={node: {"for": own[1:], "against": own[:1]} for node, own in below.items()},
    )


def rows():
    yield HEADER
    for kind, noise in (("consistent", 0), ("1% of values flipped", 0.01)):
        casebase = complete_cases(10_000, noise)
        ours, flat = (best(lambda: cbr.fit(casebase, m).check()) for m in ("hierarchy", "result"))  # noqa: B023
        yield within(f"16 findings, 10,000 cases, {kind}", ours, "the result model", flat, 5)
