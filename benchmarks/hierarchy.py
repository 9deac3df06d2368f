"""Checking a hierarchy, against the flat check of the same cases."""

import cbr
from benchmarks.cases import layered
from benchmarks.timing import HEADER, best, within


def rows():
    yield HEADER
    for kind, noise in (("consistent", 0), ("1% of values flipped", 0.01)):
        casebase = layered(10_000, noise)
        ours, flat = (best(lambda: cbr.fit(casebase, m).check()) for m in ("hierarchy", "result"))  # noqa: B023
        yield within(f"16 findings, 10,000 cases, {kind}", ours, "the result model", flat, 5)
