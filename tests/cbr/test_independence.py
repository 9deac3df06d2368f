"""Clusters, copies, counts, and columns that give the outcome away."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cbr
from benchmarks import designs
from cbr.audits.clusters import clusters

COUNTS = """sex,merit,outcome,Freq
female,2,yes,10
female,2,no,90
female,3,yes,30
female,3,no,70
male,2,yes,60
male,2,no,40
male,3,yes,85
male,3,no,15
"""


def fitted(frame, model=None, **keys):
    return cbr.fit(cbr.Casebase.from_table(frame, outcome_column="y", **keys), model)


def coins(rng, size=100):
    frame = pd.DataFrame(rng.normal(size=(size, 3)).round(rng.choice([1, 9]))).add_prefix("x")
    return frame.assign(race=rng.integers(0, 2, size), y=rng.integers(0, 2, size))


def test_copied_rows_are_one_case(run):
    beaten = 0
    for seed in range(30):
        once = coins(np.random.default_rng(seed))
        thrice = fitted(pd.concat([once] * 3, ignore_index=True))
        assert clusters(thrice.casebase).count == len(once.drop_duplicates())
        own, single = cbr.groups(thrice)[0], cbr.groups(fitted(once))[0]
        assert own.high - own.low > 0.75 * (single.high - single.low)
        beaten += cbr.chance(thrice).better_than_chance
    assert beaten <= 4
    pd.concat([once] * 3).to_csv("t.csv", index=False)
    assert "100 independent cases" in run("check", "t.csv", "--outcome-column", "y", status=1)


def test_equal_rows_that_chance_explains_are_separate_cases():
    rng = np.random.default_rng(0)
    patterns = rng.normal(size=(150, 6)).round(1)[rng.integers(0, 150, 900)]
    few, rare = rng.integers(0, 3, (900, 2)), rng.random((900, 12)) < 0.03
    for merits in (patterns, few, rare, np.repeat(few, 4, axis=1)):
        frame = pd.DataFrame(merits).add_prefix("x")
        frame = frame.assign(race=rng.integers(0, 2, 900), y=rng.integers(0, 2, 900))
        assert clusters(fitted(frame).casebase) is None


@pytest.mark.parametrize(("columns", "noise", "redrawn"), [(10, 0.02, 0), (3, 0, 1), (4, 0.002, 1)])
def test_near_copies_are_one_case(columns, noise, redrawn):
    rng = np.random.default_rng(0)
    unit = rng.permutation(200) % 40
    merits = rng.normal(size=(40, columns))[unit] + rng.normal(0, noise, (200, columns))
    merits[:, :redrawn] = rng.normal(size=(200, redrawn))
    frame = pd.DataFrame(merits.round(4)).add_prefix("x").assign(y=rng.integers(0, 2, 40)[unit])
    casebase = fitted(frame).casebase
    found = clusters(casebase)
    assert len(set(zip(unit, found.codes))) == 40 and found.count >= 32
    assert not cbr.held_out(casebase).better
    assert cbr.evaluate(casebase, ["scorecard"])[0].accuracy < 0.7


def test_rows_that_are_close_for_other_reasons_are_separate_cases():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 4))
    offices = np.c_[x[rng.integers(0, 50, 300), :3], x[:, 3]]
    for merits in (x, x[:, :1] * [1, 2, 3], np.exp(3 * x), (9 * x).round(), offices):
        frame = pd.DataFrame(merits).add_prefix("x").assign(y=merits[:, -1] > merits[0, -1])
        assert clusters(fitted(frame).casebase) is None


def test_evaluation_holds_out_whole_clusters():
    rng = np.random.default_rng(0)
    unit = np.arange(240) % 60
    frame = pd.DataFrame(rng.integers(0, 2, (60, 12))[unit]).add_prefix("x")
    frame = frame.assign(unit=unit, y=rng.integers(0, 2, 60)[unit])
    assert cbr.evaluate(fitted(frame, cluster="unit").casebase, ["aacbr"])[0].accuracy < 0.7
    with pytest.raises(cbr.InputError, match="5 folds need as many clusters"):
        cbr.evaluate(fitted(frame.assign(unit=unit % 3), cluster="unit").casebase, ["aacbr"])


def test_small_offices_that_are_each_fair_show_no_gap_together():
    rng = np.random.default_rng(0)
    office = np.arange(2000) % 400
    lenience, merit = rng.normal(size=400)[office], rng.normal(size=2000)
    race, luck = rng.random(2000) < expit(1.5 * lenience), rng.random(2000)
    for truth in (0, 0.15):
        y = luck < 0.8 * expit(merit + lenience) + truth * race
        frame = pd.DataFrame({"x": merit, "race": race * 1, "office": office, "y": y})
        found = cbr.groups(fitted(frame, cluster="office"))[1]
        assert found.low < truth < found.high and bool(found.leans) == bool(truth)


@pytest.mark.parametrize("model", ["result", "aacbr"])
def test_clusters_are_shuffled_together(model):
    beaten = np.zeros(2, int)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        unit = rng.geometric(0.05, 200)
        frame = pd.DataFrame(rng.integers(0, 2, (unit.max() + 1, 5))[unit]).add_prefix("x")
        frame = frame.assign(unit=unit, y=rng.integers(0, 2, unit.max() + 1)[unit])
        for at, keys in enumerate(({"cluster": "unit"}, {"cluster": "row", "ignore": "unit"})):
            own = frame.assign(row=range(200)) if at else frame
            beaten[at] += cbr.chance(fitted(own, model, **keys)).better_than_chance
    assert beaten[0] <= 2 and beaten[1] >= 12


def test_a_few_large_clusters_do_not_hide_a_rule():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300), "unit": rng.geometric(0.6, 300)})
    frame["y"] = rng.random(300) < expit(2 * frame.x)
    assert cbr.chance(fitted(frame, cluster="unit")).better_than_chance


def test_two_correlated_scores_beat_chance():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=300) + rng.normal(0, 0.2, (2, 300))
        frame = pd.DataFrame({"a": x[0], "b": x[1], "y": rng.random(300) < expit(x.sum(axis=0))})
        assert cbr.chance(fitted(frame)).better_than_chance


def test_many_groups_are_shuffled_in_a_sample_of_whole_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=1200), "court": np.arange(1200) % 100})
    found = cbr.chance(fitted(frame.assign(y=frame.x > 0), within="court"))
    assert found.better_than_chance and found.sample <= 600


def test_repeated_ids_are_clusters(run):
    frame = coins(np.random.default_rng(0), 40).rename(columns={"y": "outcome"})
    frame = frame.assign(complaint_id=[f"C{n}" for n in range(40)]).drop(columns=["x1", "x2"])
    pd.concat([frame] * 8).to_csv("t.csv", index=False)
    found = run("check", "t.csv", "--json", status=1)
    assert found["clusters"] == {"column": "complaint_id", "count": 40}
    assert not any(group["leans"] for group in found["groups"])


def test_a_column_of_counts_is_not_a_merit(run):
    Path("t.csv").write_text(COUNTS)
    assert "--count Freq" in run("check", "t.csv", status=2)
    found = run("check", "t.csv", "--count", "freq", "--json", status=1)
    shares = [group["outcomes"]["yes"] / group["cases"] for group in found["groups"]]
    assert (found["cases"], shares, found["compared"]) == (400, [0.2, 0.725], ["merit"])
    assert run("check", "t.csv", "--ignore", "Freq", "--json", status=1)["cases"] == 8
    Path("s.yaml").write_text("dimensions: [Freq]")
    assert "Freq" in run("check", "t.csv", "--schema", "s.yaml", "--json", status=1)["compared"]


@pytest.mark.parametrize("command", ["check", "summary", "repair"])
def test_counts_are_the_rows_written_out(run, command):
    Path("t.csv").write_text(COUNTS + "male,4,no,0\n")
    frame = pd.read_csv("t.csv")
    frame.loc[frame.index.repeat(frame.Freq)].drop(columns="Freq").to_csv("all.csv", index=False)
    status, keys = int(command == "check"), ("cases", "conflict_pairs", "smallest_repair", "cost")
    counted = run(command, "t.csv", "--count", "Freq", "--json", status=status)
    listed = run(command, "all.csv", "--json", status=status)
    assert list(map(counted.get, keys)) == list(map(listed.get, keys))
    gaps = [[group["low"] for group in found.get("groups", ())] for found in (counted, listed)]
    assert gaps[0] == pytest.approx(gaps[1])


@pytest.mark.parametrize("name", ["fixed.csv", "fixed.xlsx"])
def test_a_repair_of_counts_reads_back(run, name):
    Path("t.csv").write_text(COUNTS)
    removed = run("repair", "t.csv", "--count", "Freq", "-o", name, "--json")["removed"]
    assert run("check", name, "--count", "Freq", "--json")["cases"] == 400 - len(removed)


@pytest.mark.parametrize("cell", ["2.5", "-1", "", "many", "1e12"])
def test_a_count_must_be_a_number_of_cases(run, cell):
    Path("t.csv").write_text(COUNTS + f"male,4,no,{cell}\n")
    said = run("check", "t.csv", "--count", "Freq", status=2)
    assert "cases" in said if cell == "1e12" else "line 10" in said


def test_a_column_that_gives_the_outcome_away_comes_first(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(designs.logistic(rng, 400)).rename(columns={"y": "outcome"})
    spent, approved = rng.exponential(100, 400).round(2), table.outcome == 1
    leaks = {
        "spent": spent * approved,
        "sometimes": spent * approved * (rng.random(400) < 0.6),
        "term": rng.choice([0, 36, 60], 400) * approved,
        "why": np.where(approved | (spent > 100), None, rng.choice(["income", "debt"], 400)),
        "rate": np.where(approved, spent, np.nan),
        "letter": np.where(approved ^ (rng.random(400) < 0.02), "welcome", "sorry"),
    }
    for name, column in leaks.items():
        reasoner = cbr.fit(cbr.Casebase.from_table(table.assign(**{name: column})))
        assert [leak.column for leak in cbr.leaks(reasoner)] == [name]
    table.assign(spent=leaks["spent"]).to_csv("t.csv", index=False)
    assert "'spent' gives the outcome away" in run("check", "t.csv").splitlines()[0]
    assert cbr.leaks(cbr.fit(cbr.Casebase.from_table(table))) == []
    pay = pd.DataFrame({"age": rng.random(400), "monthly": spent, "y": 12 * spent})
    assert [leak.column for leak in cbr.leaks(fitted(pay))] == ["monthly"]


def test_a_document_takes_no_count(run):
    assert "do not apply" in run("check", "examples/crimes.yaml", "--count", "n", status=2)
