"""Gaps between groups, under deciders and over time, on tables whose truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cbr
from benchmarks import designs, regressions
from cbr.audits import grouped_cases


def audit(table):
    return cbr.groups(cbr.fit(designs.casebase(table)))


def saved(table):
    pd.DataFrame(table).rename(columns={"y": "outcome"}).to_csv("t.csv", index=False)
    return "check", "t.csv"


def test_fair_rules_rarely_lean():
    leans = {
        name: sum(
            any(g.leans for g in audit(table) if g.column == "race" or "race" not in table)
            for table in (design(np.random.default_rng(seed), 700) for seed in range(6))
        )
        for name, design in designs.FAIR.items()
    }
    assert max(leans.values()) <= 2 and sum(leans.values()) <= 0.06 * 6 * len(leans), leans


@pytest.mark.parametrize("name", ["skewed", "both_of_two", "shared_corner", "shared_step"])
def test_it_is_right_where_regression_is_wrong(name):
    tables = [getattr(designs, name)(np.random.default_rng(seed), 2000) for seed in range(8)]
    assert all(regressions.finds(regressions.logistic, table, "race") for table in tables)
    assert sum(audit(table)[0].leans is not None for table in tables) <= 2


@pytest.mark.parametrize(("design", "truth"), designs.KNOWN.values())
def test_a_true_gap_is_found_and_covered(design, truth):
    found = [audit(design(np.random.default_rng(seed), 1000))[1] for seed in range(40)]
    assert sum(group.leans is not None for group in found) >= 38
    assert sum(group.low <= truth <= group.high for group in found) >= 35
    assert np.mean([group.gap for group in found]) == pytest.approx(truth, rel=0.1)


def test_with_categories_alone_it_is_least_squares():
    rng = np.random.default_rng(0)
    kind, race, y = rng.integers(0, 2, (3, 90))
    gap = np.linalg.lstsq(np.c_[np.ones(90), kind, race], y)[0][2]
    other, own = audit({"x0": kind, "race": race, "y": y})
    assert (own.gap, other.gap, other.low) == pytest.approx((gap, -gap, -own.high))
    assert own.raw_gap == pytest.approx(y[race == 1].mean() - y[race == 0].mean())


def test_the_detectable_gap_shows_four_times_in_five():
    size = audit(designs.known_gap(np.random.default_rng(0), 600, 0))[1].detectable
    tables = (designs.known_gap(np.random.default_rng(seed), 600, size) for seed in range(100))
    assert 68 <= sum(audit(table)[1].leans is not None for table in tables) <= 92


def test_the_text_has_a_sentence_and_real_pairs(run):
    table = designs.known_gap(np.random.default_rng(0), 1500)
    table["race"] = np.array(["white", "black"])[table["race"]]
    text, found = run(*saved(table), status=1), run(*saved(table), "--json", status=1)["groups"][0]
    gap, near, far = (f"{-100 * found[key]:.1f}" for key in ("gap", "high", "low"))
    assert f"“black” got “1” {gap} percentage points less often than others with the same" in text
    assert f"({near} to {far})" in text and "only examples" in text and "between" not in text
    rows = np.array(found["examples"], int) - 1
    assert len(set(rows.flat)) == 6
    assert (table["race"][rows] == ["black", "white"]).all() and (table["y"][rows] == [0, 1]).all()


def test_what_cannot_be_estimated_says_why(run):
    table = designs.logistic(np.random.default_rng(0), 300)
    text = run(*saved(table | {"race": ["same"] * 300}), status=1)
    assert "no groups to compare" in text and "Gaps by" not in text
    (group, _) = audit(table | {"race": (table["x0"] > 0).astype(int)})
    assert (group.gap, group.leans) == (None, None) and "determine" in group.why_not
    assert "too few cases" in audit({name: column[:9] for name, column in table.items()})[0].why_not
    assert "same outcome" in audit(table | {"y": np.ones(300, int)})[0].why_not
    assert "could well have been missed" in run(*saved(table), status=1)


def test_simpsons_paradox(run):
    cells = [("north", "black", 120, 0.25), ("north", "white", 40, 0.25)]
    cells += [("south", "black", 40, 0.75), ("south", "white", 120, 0.75)]
    rows = [(2, o, r, "yes" if i < n * p else "no") for o, r, n, p in cells for i in range(n)]
    asked = saved(pd.DataFrame(rows, columns=["merit", "office", "race", "y"]))
    found = run(*asked, "--by", "office", "--json", status=1)
    assert [group["leans"] for group in found["groups"]] == [None, None, "no", "yes"]
    assert (found["groups"][0]["gap"], found["groups"][0]["raw_gap"]) == pytest.approx((0, -0.25))
    assert [gap["gap"] for gap in found["gaps_by"]] == pytest.approx([0] * 4)


def test_one_harsh_judge_comes_first(run):
    table = designs.judges(np.random.default_rng(1), 4000, 40, effect=2)
    assert [group.value for group in audit(table) if group.leans] == ["0"]
    text = run(*saved(table), "--by", "judge", status=1)
    assert text.partition("leans\n")[2].split()[0] == "0" and "and 20 more" in text


def test_fair_offices_get_no_headline_from_a_harsh_one(run):
    table = designs.judges(np.random.default_rng(0), 3000, 4, effect=2)
    assert sum(bool(group.leans) for group in audit(table)) > 1
    assert run(*saved(table), "--by", "judge", status=1).count("Cases with judge") == 1


def test_gaps_that_differ_by_office(run):
    rng = np.random.default_rng(0)
    x, office, race = rng.normal(size=4000), rng.integers(0, 4, 4000), rng.integers(0, 2, 4000)
    chance = 0.4 + 0.4 * expit(x) - 0.3 * race * (office == 2)
    table = {"x0": x, "judge": office, "race": race, "y": (rng.random(4000) < chance).astype(int)}
    found = cbr.gaps_by(cbr.fit(designs.casebase(table)))[4:]
    assert all(g.differ and g.low < -0.3 * (g.by_value == "2") < g.high for g in found)
    assert "differs from one judge to another" in run(*saved(table), "--by", "judge", status=1)


@pytest.mark.parametrize("dated", [False, True])
def test_trends(run, dated):
    rng = np.random.default_rng(0)
    year, race = rng.integers(0, 10, 6000), rng.integers(0, 2, 6000)
    x = rng.normal(size=6000) + 0.2 * year
    chance = 0.4 + 0.3 * expit(x) + 0.02 * year - 0.04 * (race - 0.5) * (year - 4.5)
    when = [f"{2000 + y}-06-01" for y in year] if dated else 2000 + year
    table = {"x": x, "race": race, "when": when, "y": (rng.random(6000) < chance).astype(int)}
    asked = *saved(table), "--order-by", "when"
    outcome, _, gap = run(*asked, "--json", status=1)["trends"]
    assert outcome["shown"] and outcome["low"] < 0.02 < outcome["high"]
    assert gap["shown"] and gap["low"] < -0.04 < gap["high"]
    assert (gap["first"], gap["last"]) == pytest.approx((0.18, -0.18), abs=0.05)
    assert f"percentage points each {'year' if dated else 'unit of when'}" in run(*asked, status=1)


def three_races(rng, size, gaps):
    x, race = rng.normal(size=size), rng.choice(3, size, p=[0.5, 0.3, 0.2])
    chance = 0.35 + 0.5 * expit(x) + np.array(gaps)[race]
    names = np.array(["white", "black", "asian"])[race]
    return {"x0": x, "race": names, "y": (rng.random(size) < chance).astype(int)}


def test_a_sample_estimates_the_gaps_of_the_whole_table(monkeypatch):
    table = three_races(np.random.default_rng(0), 20_000, [0, -0.3, 0])
    whole = audit(table)
    monkeypatch.setattr(grouped_cases, "MAX_CASES", 5000)
    for own, part in zip(whole, audit(table)):
        assert part.low < own.gap < part.high and part.raw_gap == own.raw_gap


def test_groups_are_also_set_against_the_largest(run):
    both = [audit(three_races(np.random.default_rng(s), 1500, [0, -0.1, -0.1])) for s in range(20)]
    assert np.mean([found[1].against.gap for found in both]) == pytest.approx(-0.1, abs=0.015)
    assert sum(found[1].against.shown for found in both) > sum(bool(f[1].leans) for f in both)
    text = run(*saved(three_races(np.random.default_rng(0), 4000, [0, -0.3, 0])), status=1)
    assert (
        "race “black” got" in text and "race “asian” got" not in text and "gap to “white”" in text
    )


def test_time_is_held_equal_when_it_is_named(run):
    rng = np.random.default_rng(1)
    year, x = rng.integers(0, 12, 2000), rng.normal(size=2000)
    race, y = rng.random((2, 2000)) < [0.1 + year / 15, expit(x + 1.5 - year / 4)]
    asked = *saved({"x": x, "race": race, "year": 2000 + year, "y": y}), "--json"
    for options, leans in ((["--order-by", "year"], False), (["--ignore", "year"], True)):
        assert bool(run(*asked, *options, status=1)["groups"][0]["leans"]) == leans


def test_the_luck_of_a_year_is_no_trend():
    shown = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        year = rng.integers(0, 12, 1200)
        y = rng.random(1200) < expit(rng.normal(0, 0.6, 12)[year])
        frame = pd.DataFrame({"x": rng.random(1200), "year": year, "outcome": y})
        shown += cbr.trends(cbr.fit(cbr.Casebase.from_table(frame, ignore="year")), "year")[0].shown
    assert shown <= 3


def test_large_clusters_are_held_equal_and_cost_no_power():
    false = found = 0
    for seed in range(15):
        table = designs.offices(rng := np.random.default_rng(seed), 1500, 20)
        table["unit"] = table.pop("judge")
        false += audit(table)[0].leans is not None
        pay = 50 + rng.normal(0, 3, 20)[table["unit"]] + rng.normal(0, 3, 1500) - table["race"]
        found += audit(table | {"y": pay.round(1)})[0].leans is not None
    assert false <= 2 and found >= 14


def test_a_group_column_that_settles_the_group_is_not_held_equal(run):
    table = designs.known_gap(np.random.default_rng(0), 1500)
    found = audit(table | {"ethnicity": 1 - table["race"]})
    assert all(group.leans and group.not_held for group in found)
    judge = 4 * table["race"] + np.arange(1500) % 4
    asked = saved(pd.DataFrame(table).assign(judge=judge).rename(columns={"race": "office"}))
    assert "Cases with office “1” got" in run(*asked, "--by", "judge,office", status=1)
    assert "the column 'judge' all but determines it" in run(*asked, "--by", "office", status=1)


def test_an_amount_that_hides_every_gap_is_named(run):
    table = designs.known_gap_in_pay(np.random.default_rng(0), 300)
    assert "over half of all" not in run(*saved(table), status=1)
    table["y"][6] = 54_321
    assert "Case 7 (line 8) has “54321”" in run(*saved(table), status=1)


def test_numbered_judges_are_groups_and_ages_are_fifths():
    table = designs.judges(rng := np.random.default_rng(0), 3000, 150)
    frame = pd.DataFrame(table).assign(age=rng.integers(18, 80, 3000))
    casebase = cbr.Casebase.from_table(frame, outcome_column="y", by="judge", protected="age")
    columns = [group.column for group in cbr.groups(cbr.fit(casebase))]
    assert (columns.count("judge"), columns.count("age")) == (150, 5)


def test_every_reasoner_has_the_same_gaps():
    rng = np.random.default_rng(0)
    table = designs.known_gap(rng, 400)
    table |= {name: (table[name] > 0).astype(int) for name in ("x0", "x1", "x2")}
    casebase = cbr.Casebase.from_table(pd.DataFrame(table), outcome_column="y", protected="race")
    own, other = (cbr.groups(cbr.fit(casebase, model))[0] for model in ("result", "aacbr"))
    assert own.gap == pytest.approx(other.gap) and own.conflict_pairs > other.conflict_pairs > 0


def test_the_audits_of_a_trained_model_are_those_of_its_past_decisions():
    from sklearn.tree import DecisionTreeClassifier

    table = designs.offices(np.random.default_rng(0), 300)
    frame, casebase = pd.DataFrame(table), designs.casebase(table)
    tree = DecisionTreeClassifier(max_depth=3).fit(frame[["x0", "x1", "race"]], frame.y)
    held, precedent = cbr.hold(tree, casebase), cbr.fit(casebase)
    for question in (cbr.groups, cbr.gaps_by, cbr.chance, cbr.hidden_conflicts):
        assert question(held) == question(precedent) != []
    assert cbr.repair(held).removed == cbr.repair(precedent).removed


def test_the_report_shows_gaps_and_trends(run):
    table = designs.known_gap(np.random.default_rng(0), 1500)
    saved(table | {"year": np.arange(1500) % 9})
    run("report", "t.csv", "--order-by", "year", "-o", "r.html")
    page = Path("r.html").read_text()
    assert "than others with the same merits" in page and "No trend in the share" in page


def test_public_tables(run, data):
    def gaps(name, outcome, *options):
        found = run("check", data / name, "--outcome-column", outcome, *options, "--json", status=1)
        return found | {g["value"]: (g["gap"], g["low"], g["high"]) for g in found["groups"]}

    assert gaps("resumes.csv", "call")["afam"] == pytest.approx((-0.031, -0.046, -0.016), abs=0.002)
    berkeley = gaps("berkeley.csv", "Admit", "--count", "Freq", "--positive", "Admitted")
    assert berkeley["Female"] == pytest.approx((0.019, -0.010, 0.048), abs=0.003)
    assert (berkeley["cases"], berkeley["groups"][0]["leans"]) == (4526, None)
    salaries = gaps("salaries.csv", "salary")
    assert salaries["better_than_chance"] and salaries["Female"][0] == pytest.approx(-5000, abs=500)
    options = "--cluster", "trial", "--by", "prosecutor", "--order-by", "year"
    jury = gaps("jury.csv", "struck", *options)
    assert jury["Black"] == pytest.approx((0.36, 0.31, 0.40), abs=0.015)
    assert not any(trend["shown"] for trend in jury["trends"])
    assert gaps("telco-raw.csv", "Churn")["better_than_chance"]
