"""Counterexample search in one casebase, and over all of them.

CBR_BASELINE may name the command of another release to compare with, and CBR_FEATURES the largest
number of features over which all casebases are searched.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import cbr
from benchmarks.cases import feature_sets, names, precedents, unsided, write_mixed, write_table
from benchmarks.timing import HEADER, ROOT, best, faster, isolated, memory, seconds, within
from solvers.boolean.circuit import FALSE, TRUE, Circuit, constant
from solvers.engines.sat import Session

PATIENCE = 30  # seconds, after which the other release is stopped


def direct_encoding(features):
    """cAA-CBR is cautiously monotonic: two whole copies, N₂ everything and N₁ each prefix."""
    points = sorted(range(1 << features), key=int.bit_count)
    below = {p: [q for q in points if q & p == q != p] for p in points}
    for size in range(features + 1):
        c = Circuit()
        session, added = Session(c), (1 << size) - 1
        given = {(p, x): c.input() if p else constant(not x) for p, x in product(points, (0, 1))}
        for point in points:
            session.add(-given[point, 0], -given[point, 1])

        def wins(kept, among, c=c):
            accepted = {}
            for p, x in product(reversed(among), (0, 1)):
                rivals = (q for q in among if q & p == p != q)
                blocks = (
                    c.all(
                        [
                            accepted[q, 1 - x],
                            *(-kept[g, 1 - x] for g in below[q] if g & p == p != g),
                        ]
                    )
                    for q in rivals
                )
                accepted[p, x] = c.and_(kept[p, x], -c.any(blocks))
            return accepted[0, 0]

        def concise(cases, c=c, wins=wins):
            kept = {(0, 0): TRUE, (0, 1): FALSE}
            for p in points[1:]:
                default = wins(kept, below[p])
                kept |= {
                    (p, 0): c.and_(cases[p, 0], -default),
                    (p, 1): c.and_(cases[p, 1], default),
                }
            return kept

        before = concise(given)
        default = wins(before, [*below[added], added])
        after = concise(
            given | {(added, x): c.or_(given[added, x], -default if x else default) for x in (0, 1)}
        )
        assert not session.solve([-c.same(wins(before, points), wins(after, points))])


def _certificates():
    sets = feature_sets(10_000, 50)
    plain = unsided([(f, int(bool(f & {"f0", "f1"}))) for f, _ in sets], 50)
    for name, casebase, model in (
        ("AA-CBR fails", unsided(sets, 50), "aacbr"),
        ("AA-CBR holds", plain, "aacbr"),
        ("cAA-CBR holds", unsided(sets, 50), "cautious"),
        ("precedent holds", precedents(10_000, 50), "reason"),
    ):
        question = cbr.Question("verify", model, property="cautious-monotonicity")
        ours = best(lambda c=casebase, q=question: json.dumps(cbr.certify(q, c)))
        answer = best(lambda c=casebase, m=model: cbr.verify(cbr.fit(c, m)))
        yield within(f"a certificate, 10,000 cases × 50: {name}", ours, "its answer", answer, 5)


def _command(words, *arguments):
    def work():
        done = subprocess.run([*words, "verify", *arguments], capture_output=True, cwd=ROOT)
        assert done.returncode in (0, 1, *[3] * ("--timeout" in arguments)), done.stderr

    return best(work, budget=3)


def bounded(job, taken, most):
    return [job, seconds(taken), "", "", "", f"< {most} s" + " **missed**" * (taken >= most)]


def _tables(folder):
    own, baseline = [sys.executable, "-m", "cbr"], shlex.split(os.environ.get("CBR_BASELINE", ""))
    for noise, name in ((0.45, "few conflicts"), (0.7, "more"), (0, "none")):
        path = write_mixed(folder / "mixed.csv", 20_000, noise)
        job, ours = f"`cbr verify`, 20,000 mixed rows, {name}", _command(own, path)
        if baseline:
            theirs = _command(baseline, path, "--timeout", str(PATIENCE))
            row, more = faster(job, ours, "release 0.2.0", theirs, 10), "> " * (theirs >= PATIENCE)
            yield [*row[:3], more + row[3], more + row[4], row[5]]
        else:
            yield bounded(job, ours, 10)
    distinct = write_table(folder / "real.csv", 20_000, dimensions=6, levels=0)
    chain = unsided([(names(depth), depth % 2) for depth in range(1, 2001)], 2000)
    cbr.save(chain, folder / "chain.json")
    for name, path, shape in (
        ("nearest-cases", distinct, "20,000 rows × 6, all distinct"),
        ("respects-precedent", folder / "chain.json", "a chain of 2,000 exceptions"),
    ):
        yield bounded(f"`{name}`, {shape}", _command(own, path, "--property", name), 10)


def rows():
    yield HEADER
    with tempfile.TemporaryDirectory() as folder:
        yield from _tables(Path(folder))
    for count, features, limit in ((10_000, 50, 1000), (100_000, 64, 4000)):
        setup = f"casebase = unsided(feature_sets({count}, {features}), {features})"
        work = "assert not cbr.verify(cbr.fit(casebase))"
        yield memory(
            f"fit and verify, {count:,} cases × {features}: it fails", isolated(setup, work), limit
        )
        # The outcome is f0 or f1, so nearly all cases are spikes, which a proof must cover too.
        cases = (
            f"[(f, int(bool(f & {{'f0', 'f1'}}))) for f, _ in feature_sets({count}, {features})]"
        )
        work = "assert cbr.verify(cbr.fit(casebase))"
        yield memory(
            "the same size: it holds",
            isolated(f"casebase = unsided({cases}, {features})", work),
            limit,
        )
    yield from _certificates()
    ours = best(lambda: bool(cbr.verify_all(6, "cautious")))
    yield faster(
        "cAA-CBR on all casebases over 6 features",
        ours,
        "direct encoding",
        best(lambda: direct_encoding(6)),
        10,
    )
    for features in range(8, int(os.environ.get("CBR_FEATURES", 8)) + 1):
        taken = best(lambda n=features: bool(cbr.verify_all(n, "cautious")))
        yield bounded(f"the same over {features} features", taken, 600)
