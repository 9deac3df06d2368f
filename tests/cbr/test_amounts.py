"""Outcomes that are amounts, and the tolerance, against a literal reading."""

from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cbr
from cbr.audits.distances import gap_sizes

PAY = "years,pay\n1,3000\n2,2950\n3,4000\n4,3500\n5,6000\n"
CHECK = "check", "t.csv", "--outcome-column", "pay"


def conflicts(x, y, tolerance):
    pairs = product(range(len(y)), repeat=2)
    return {(i, j) for i, j in pairs if (x[i] <= x[j]).all() and y[i] > y[j] + tolerance}


def test_every_audit_keeps_to_the_tolerance():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x, tolerance = rng.integers(2, 5, (6, 2)), int(rng.integers(1, 5))
        y = rng.permutation(np.r_[1, 4, 9, rng.integers(0, 10, 3)])
        frame = pd.DataFrame(x, columns=["a", "b"]).assign(y=y / 10, time=range(6))
        keys = {"dimensions": dict.fromkeys("ab", "ascending"), "tolerance": tolerance / 10}
        reasoner = cbr.fit(
            cbr.Casebase.from_table(frame, outcome_column="y", ignore="time", **keys)
        )
        wanted = conflicts(x, y, tolerance)
        for engine in ("sat", "smt"):
            result = reasoner.check(engine)
            assert (result.result, set(result.pairs())) == (not wanted, wanted)
        covers = (c for size in range(7) for c in combinations(range(6), size))
        fewest = next(c for c in covers if all({i, j} & set(c) for i, j in wanted))
        assert len(cbr.repair(reasoner).rows) == len(fewest)
        late = {max(pair) for pair in wanted}
        statuses = cbr.history(reasoner, "time")
        assert set(np.flatnonzero(np.isin(statuses, ("forbidden", "both")))) == late
        assert sum(gap_sizes(reasoner.precedents).values()) == len(wanted)
        opponents = cbr.audit(reasoner)["worst_opponent"]
        assert {i for i, other in enumerate(opponents) if other} == {i for p in wanted for i in p}
        if seed < 5:
            shuffles = [len(conflicts(x, order, tolerance)) for order in permutations(y)]
            assert cbr.chance(reasoner).expected_pairs == pytest.approx(np.mean(shuffles))


def test_amounts_are_not_called_grades(run):
    Path("t.csv").write_text(PAY)
    for text in (run(*CHECK, status=1), run("summary", *CHECK[1:])):
        assert "grade" not in text and "200 to 500 apart" in text
    assert "by more than 100" in run(*CHECK, "--tolerance", 100, status=1)
    assert run(*CHECK, "--tolerance", 500).startswith("Consistent")


def test_the_gate_keeps_to_the_tolerance(run):
    Path("t.csv").write_text(PAY)
    for pay, status in ((5500, 0), (5499, 1)):
        Path("new.csv").write_text(f"years,pay\n6,{pay}\n")
        run(*CHECK, "--tolerance", 500, "--add", "new.csv", status=status)


@pytest.mark.parametrize(
    "asked",
    [
        ("check", "--certificate", "c.json"),
        ("check", "--at-least", 4000),
        ("check", "--positive", ">=4000"),
        ("check", "--directions", "solve"),
        ("repair", "--relabel"),
        ("translate",),
    ],
)
def test_what_cannot_keep_to_a_tolerance_says_so(run, asked):
    Path("t.csv").write_text(PAY)
    assert "tolerance" in run(asked[0], *CHECK[1:], "--tolerance", 100, *asked[1:], status=2)
