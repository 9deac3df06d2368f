"""Learned directions, and that no verdict depends on spelling or on the order of the rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import cbr
from benchmarks import designs
from tests.reference.casebases import seeds


def fitted(frame, **keys):
    return cbr.fit(cbr.Casebase.from_table(frame, outcome_column="y", **keys))


def literal_sides(x, y):
    terms = np.c_[np.ones(len(y)), rankdata(x, axis=0)]
    effects, (squares,), *_ = np.linalg.lstsq(terms, y)
    errors = np.sqrt(
        np.linalg.inv(terms.T @ terms).diagonal() * squares / (len(y) - terms.shape[1])
    )
    plain = np.corrcoef(x.T, y)[-1, :-1]
    return np.where(abs(effects / errors)[1:] > 3, effects[1:], plain) > 0, plain


@pytest.mark.parametrize("grades", [2, 4])
def test_directions_follow_the_regression_on_ranks(grades):
    reversals = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        size = rng.choice([15, 90])
        x = (rng.normal(size=(size, 1)) * 1.5 + rng.normal(size=(size, 3))).round(1)
        score = x @ rng.normal(size=3) + rng.normal(0, 0.5, size)
        y = score.argsort().argsort() * grades // size
        sides, plain = literal_sides(x, y)
        learned = fitted(pd.DataFrame(x).add_prefix("x").assign(y=y)).learned
        assert [bool(d.feature.side) for d in learned] == sides.tolist()
        assert [d.correlation for d in learned] == pytest.approx(np.where(sides, plain, -plain))
        assert [d.reversed for d in learned] == (sides != (plain > 0)).tolist()
        reversals += sum(d.reversed for d in learned)
    assert reversals > 10


@pytest.mark.parametrize("blank", [0, 0.3])
def test_a_loan_counts_against_approval(run, blank):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(designs.ratio(rng, 600)).rename(columns={"x0": "income", "x1": "loan"})
    frame["loan"] = (frame.income * np.exp(rng.normal(1.2, 0.25, 600))) ** 0.7 * 5
    frame["y"] = frame.loan <= 3.5 * frame.income
    frame.loc[rng.random(600) < blank, "income"] = np.nan
    frame.to_csv("t.csv", index=False)
    asked = "check", "t.csv", "--outcome-column", "y"
    found = run(*asked, "--json", status=3 if blank else 0)
    assert found["conflict_pairs"] == 0
    assert blank or not any(group["leans"] for group in found["groups"])
    assert [d["reversed"] for d in found["directions"]] == [False, True]
    assert "REVERSED" in run(*asked, status=3 if blank else 0)


def test_a_category_is_ordered_with_the_other_columns_held_equal():
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 3, 900)
    score = rng.normal(size=900) + 2 * kind
    frame = pd.DataFrame({"kind": np.array(["a", "b", "c"])[kind], "score": score})
    reasoner = fitted(frame.assign(y=score - kind > 1))
    assert reasoner.learned[0].feature.values == ("c", "b", "a") and reasoner.learned[0].reversed
    assert reasoner.check().result


def test_a_product_of_two_columns_does_not_reverse_one_of_them():
    rng = np.random.default_rng(0)
    months, charge = rng.uniform(1, 72, 20_000), rng.uniform(50, 110, 20_000)
    frame = pd.DataFrame({"months": months, "charge": charge, "total": months * charge})
    leaves = rng.random(20_000) < 0.9 / np.sqrt(months)
    assert fitted(frame.assign(y=leaves)).learned[0].feature.side == 0


def test_very_many_factors_follow_the_plain_correlation():
    rng = np.random.default_rng(0)
    x, y = (rng.random((40, 600)) < 0.2).astype(int), rng.integers(0, 2, 40)
    names = [f"f{at}" for at in range(600)]
    learned = cbr.fit(cbr.Casebase.from_table(x, y, names, factors=names), "result").learned
    plain = (y - y.mean()) @ x
    assert all(d.feature.side == (r > 0) for d, r in zip(learned, plain) if abs(r) > 1e-9)


@pytest.mark.parametrize("north", ["north", "upper"])
def test_equal_rates_are_not_ordered_by_name(run, north):
    rows = f"1,{north},no\n2,{north},yes\n3,south,no\n4,south,yes\n"
    Path("t.csv").write_text("income,region,outcome\n" + rows)
    assert run("check", "t.csv", "--json")["consistent"]


def _figures(frame):
    reasoner = fitted(frame)
    gaps = sorted(round(abs(group.gap or 0), 7) for group in cbr.groups(reasoner))
    return reasoner.check().conflict_pairs, cbr.chance(reasoner).better_than_chance, gaps


def test_no_figure_depends_on_spelling_or_on_the_order_of_rows():
    for seed in seeds(20):
        rng = np.random.default_rng(seed)
        size = rng.choice([8, 12, 60, 400])
        codes, y = rng.integers(0, [3, 2, 2], (size, 3)).T, rng.permutation(size) % 2
        x, found = rng.integers(2, 6, size), []
        for _ in range(2):
            words = rng.permutation(["elm", "fir", "oak"]), rng.permutation(["p", "q"])
            columns = {"x": x, "tree": words[0][codes[0]], "kind": words[1][codes[1]]}
            columns["race"] = rng.permutation(["r", "s"])[codes[2]]
            frame = pd.DataFrame(columns | {"y": rng.permutation(["kept", "sent"])[y]})
            found.append(_figures(frame.sample(frac=1, random_state=rng, ignore_index=True)))
        assert found[0] == found[1], seed
