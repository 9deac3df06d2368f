"""Claims about all casebases with sides and reasons, beside an enumeration of those casebases."""

from itertools import count, product
from time import perf_counter

import cbr
from benchmarks.timing import HEADER, best, faster
from benchmarks.verification import bounded

PATIENCE = 60  # seconds, within which the enumeration must finish


def _cones(features, pro):
    """For each outcome and anchor, the situations that it forces, as a bit for each."""
    situations, con = range(1 << features), (1 << features) - 1 - pro
    return {
        (x, anchor): sum(
            1 << s for s in situations if not (anchor & own & ~s or s & other & ~anchor)
        )
        for (x, own, other), anchor in product([(0, con, pro), (1, pro, con)], situations)
    }


def enumeration(features, most, deadline=float("inf")):
    """Test cautious monotonicity of the reason model on each consistent casebase of at `most` so
    many cases, with sides up to renaming. Return how many there are, or None after the deadline."""
    situations, seen = range(1 << features), 0
    for pro in ((1 << size) - 1 for size in range(features + 1)):
        cones = _cones(features, pro)
        cases = [
            (x, cones[x, facts & ~dropped])
            for x, facts, dropped in product((0, 1), situations[1:], situations)
            if not dropped & ~(facts & (pro if x else ~pro))
        ]
        waiting = [(0, 0, 0, 0)]
        while waiting:
            start, size, low, high = waiting.pop()
            seen += 1
            if not seen % 100_000 and perf_counter() > deadline:
                return None
            for s in situations:
                assert not (low >> s & 1 and cones[0, s] & high)
                assert not (high >> s & 1 and cones[1, s] & low)
            for at, (x, cone) in enumerate(cases[start:] if size != most else (), start + 1):
                if not cone & (low if x else high):
                    waiting.append((at, size + 1, low if x else low | cone, high | cone * x))
    return seen


def _proved(features, most=None):
    found = cbr.verify_all(features, "reason", max_cases=most)
    assert found.holds and found.space.sides and found.space.reasons


def _largest():
    """The largest bound on cases over 3 features at which the enumeration finishes, with its time
    and its number of casebases."""
    for most in count(5):
        start = perf_counter()
        if (seen := enumeration(3, most, start + PATIENCE)) is None:
            return
        yield most, perf_counter() - start, seen


def rows():
    yield HEADER
    job = "the reason model is cautiously monotonic, with any sides and reasons, over"
    yield bounded(f"{job} 6 features", best(lambda: _proved(6)), 60)
    *_, (most, theirs, seen) = _largest()
    job = f"the same over 3 features with at most {most} cases ({seen:,} casebases)"
    yield faster(job, best(lambda: _proved(3, most)), "enumeration", theirs, 100)
    theirs = best(lambda: enumeration(2, None))
    job = "the same over 2 features with any number of cases"
    yield faster(job, best(lambda: _proved(2)), "enumeration", theirs, 1)
    for features, model, against in ((5, "reason", "result"), (5, "aacbr", "cautious")):
        taken = best(lambda n=features, a=model, b=against: cbr.compare_all(n, a, b))
        yield bounded(f"comparing `{model}` with `{against}` over {features} features", taken, 60)
