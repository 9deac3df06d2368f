"""Contested outcomes, against a literal reading."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

SCHEMA = "dimensions: {a: ascending, b: ascending}"


def literally_contested(x, y, query, sign):
    """Look at the floor of a `query` if `sign` is 1, and at its ceiling if that is -1."""
    x, y, query = sign * x, sign * y, sign * np.array(query)
    below = np.flatnonzero((x <= query).all(axis=1) & (y > y.min()))
    setting = [row for row in below if y[row] == y[below].max()]
    forced = [np.setdiff1d(np.flatnonzero((x >= x[row]).all(axis=1)), row) for row in setting]
    outvoted = [2 * (y[rows] < y[row]).sum() > len(rows) for row, rows in zip(setting, forced)]
    return bool(setting) and all(outvoted)


@pytest.mark.parametrize("grades", [2, 3])
def test_contested_follows_its_definition(run, folder, grades):
    (folder / "s.yaml").write_text(SCHEMA)
    queries, seen = list(product(range(1, 9), repeat=2)), 0
    pd.DataFrame(queries, columns=["a", "b"]).to_csv("q.csv", index=False)
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x, y = rng.integers(2, 8, (12, 2)), rng.permutation(12) % grades
        pd.DataFrame(x, columns=["a", "b"]).assign(outcome=y).to_csv("t.csv", index=False)
        found = run("predict", "t.csv", "--schema", "s.yaml", "--cases", "q.csv", "--json")
        for query, entry in zip(queries, found["predictions"]):
            wanted = any(literally_contested(x, y, query, sign) for sign in (1, -1))
            assert entry["contested"] == (wanted and entry["status"] != "conflict")
            seen += entry["contested"]
    assert seen > 20


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_the_first_line_says_so(run, folder, command):
    rows = [f"{a},{b},yes" for a, b in product(range(2, 12, 2), repeat=2)]
    (folder / "t.csv").write_text("\n".join(["a,b,outcome", "11,11,no", *rows]))
    (folder / "s.yaml").write_text(SCHEMA)
    asked = command, "t.csv", "--schema", "s.yaml", "--case"
    assert run(*asked, "a=10,b=1").startswith("Contested outcome: “no”")
    assert run(*asked, "a=12,b=12").startswith("Outcome: “yes”")
