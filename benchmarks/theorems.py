"""Claims about all casebases with sides and reasons, beside an enumeration of those casebases."""

from itertools import product

import cbr
from benchmarks.timing import HEADER, best, faster
from benchmarks.verification import bounded


def _cones(features, pro):
    """For each outcome and anchor, the situations that it forces, as a bit for each."""
    situations, con = range(1 << features), (1 << features) - 1 - pro
    return {
        (x, anchor): sum(
            1 << s for s in situations if not (anchor & own & ~s or s & other & ~anchor)
        )
        for (x, own, other), anchor in product([(0, con, pro), (1, pro, con)], situations)
    }


def enumeration(features):
    """Test cautious monotonicity of the reason model on each consistent casebase, with sides up to
    renaming. Return how many there are."""
    situations, seen = range(1 << features), 0
    for pro in ((1 << size) - 1 for size in range(features + 1)):
        cones = _cones(features, pro)
        cases = [
            (x, cones[x, facts & ~dropped])
            for x, facts, dropped in product((0, 1), situations[1:], situations)
            if not dropped & ~(facts & (pro if x else ~pro))
        ]
        waiting = [(0, 0, 0)]
        while waiting:
            start, low, high = waiting.pop()
            seen += 1
            for s in situations:
                assert not (low >> s & 1 and cones[0, s] & high)
                assert not (high >> s & 1 and cones[1, s] & low)
            for at, (x, cone) in enumerate(cases[start:], start + 1):
                if not cone & (low if x else high):
                    waiting.append((at, low if x else low | cone, high | cone * x))
    return seen


def _proved(features):
    found = cbr.verify_all(features, "reason")
    assert found.holds and found.space.sides and found.space.reasons


def rows():
    yield HEADER
    job = "the reason model is cautiously monotonic, with any sides and reasons, over"
    yield bounded(f"{job} 6 features", best(lambda: _proved(6)), 60)
    seen = []
    theirs = best(lambda: seen.append(enumeration(3)))
    job = f"the same over 3 features, which is {seen[0]:,} casebases"
    yield faster(job, best(lambda: _proved(3)), "enumeration", theirs, 100)
    yield bounded("the same over 8 features", best(lambda: _proved(8)), 600)
    for features, model, against in ((5, "reason", "result"), (5, "aacbr", "cautious")):
        taken = best(lambda n=features, a=model, b=against: cbr.compare_all(n, a, b))
        yield bounded(f"comparing `{model}` with `{against}` over {features} features", taken, 60)
