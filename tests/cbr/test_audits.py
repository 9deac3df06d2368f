"""Chance, groups, protected columns, blanks, the gate and advice."""

from itertools import combinations, permutations, product
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

import cbr
from cbr.reading.protected import marks_protected
from tests.reference import grades as literal

BIASED = "income,race,outcome\n" + "".join(
    f"{i},White,yes\n{i},Black,no\n" for i in range(5, 105, 5)
)
HISTORY = "id,income,outcome\na,30,no\nb,40,yes\nc,50,no\nd,60,yes\ne,70,yes\n"


def table(matrix, y, group=None, declared=False, **keys):
    frame = pd.DataFrame(matrix).add_prefix("x")
    keys |= {"dimensions": dict.fromkeys(frame, "ascending")} if declared else {}
    frame = frame if group is None else frame.assign(office=group)
    keys |= {} if group is None else {"by": "office"}
    return cbr.fit(cbr.Casebase.from_table(frame, np.asarray(y, int), outcomes=[0, 1], **keys))


def test_comparable_and_expected_pairs():
    for seed in range(80):
        rng = Random(seed)
        rows = literal.random_rows(rng, grades := rng.randint(2, 3), seed % 2 / 5, 5)
        found = cbr.chance(cbr.fit(literal.casebase(rows, grades)))
        values, outcomes = zip(*rows)
        shuffles = [len(literal.conflicts(list(zip(values, y)))) for y in permutations(outcomes)]
        assert found.expected_pairs == pytest.approx(np.mean(shuffles))
        both = ([(a, y), (b, 1 - y)] for a, b in combinations(values, 2) for y in (0, 1))
        ways = [bool(literal.conflicts(pair)) for pair in both]
        assert found.comparable_pairs == sum(map(max, ways[::2], ways[1::2]))


def test_coin_flips_rarely_beat_chance():
    rng, beaten = np.random.default_rng(0), 0
    for rows, columns, trial in product((10, 60, 400), (2, 6, 30), range(8)):
        reasoner = table(rng.random((rows, columns)), rng.random(rows) < 0.5, declared=trial % 2)
        beaten += cbr.chance(reasoner).better_than_chance
    assert beaten <= 6  # of 72: more has a chance of 7% at the nominal level


def test_a_verdict_never_stands_alone(run):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.random((500, 25))).add_prefix("x")
    frame.assign(outcome=rng.integers(0, 2, 500)).to_csv("t.csv", index=False)
    first = run("check", "t.csv").splitlines()[0]
    assert first.startswith("Consistent") and "no better than chance" in first
    frame[["x0", "x1"]].assign(outcome=frame.x0 + frame.x1 > 1).to_csv("t.csv", index=False)
    assert run("summary", "t.csv", "--json")["better_than_chance"]


def test_conflicts_within_and_between_groups():
    rng = np.random.default_rng(2)
    merits, y, office = rng.integers(2, 6, (40, 2)), rng.integers(0, 2, 40), rng.integers(2, 5, 40)
    reasoner = table(merits, y, office, declared=True)
    pairs = [office[list(pair)] for pair in reasoner.check().pairs()]
    for group in cbr.groups(reasoner):
        ours = [tuple(pair == int(group.value)) for pair in pairs]
        wanted = [ours.count(kind) for kind in ((True, True), (False, True), (True, False))]
        assert [group.conflict_pairs, group.lost_pairs, group.won_pairs] == wanted
        assert group.outcomes["1"] == y[office == int(group.value)].sum()
    findings = cbr.audit(reasoner)
    parts = (findings[f"conflicts_{kind}_office"] for kind in ("within", "between"))
    assert np.add(*parts).tolist() == findings["conflicts"]
    for at, hidden in enumerate(cbr.hidden_conflicts(reasoner).values()):
        without = table(np.delete(merits, at, axis=1), y, declared=True)
        assert hidden == without.check().conflict_pairs - len(pairs)


def test_names_that_mark_a_protected_column():
    marked = "Sex applicant_gender RaceCode colour skin_color ETHNICITY is_female Religion"
    marked += " offender_race sex_of_offender gender_at_time_of_arrest colour_of_skin"
    plain = "Essex cap-color sex_offence trace race_time income"
    assert all(map(marks_protected, marked.split())) and not any(
        map(marks_protected, plain.split())
    )


def test_race_is_never_learned(run):
    Path("t.csv").write_text(BIASED)
    found = run("check", "t.csv", "--json", status=1)
    assert (found["protected"], [d["feature"] for d in found["directions"]]) == (
        ["race"],
        ["income"],
    )
    assert {g["value"]: g["leans"] for g in found["groups"]} == {"Black": "no", "White": "yes"}
    run("check", "t.csv", "--directions", "solve", status=1)
    run("check", "t.csv", "--protected", "")
    run("init", "t.csv", "-o", "s.yaml")
    assert run("check", "t.csv", "--schema", "s.yaml", "--json", status=1)["protected"] == ["race"]
    Path("s.yaml").write_text("dimensions: {race: [Black, White]}")
    assert "Compared like any other column" in run("check", "t.csv", "--schema", "s.yaml")
    run("check", "t.csv", "--schema", "s.yaml", "--protected", "RACE", status=1)
    advice = "--case", "income=5,race=Black", "--why-not", "yes", "--json"
    assert run("explain", "t.csv", "--schema", "s.yaml", *advice)["why_not"] is None
    assert len(run("predict", "t.csv", "--cases", "t.csv", "--json")["predictions"]) == 40
    run("predict", "t.csv", "--case", "income=5,race=Black")
    run("repair", "t.csv", "-o", "fixed.csv")
    run("check", "fixed.csv")
    for options in ([], ["--protected", ""]):
        run("check", "t.csv", *options, "--certificate", "c.json", status=int(not options))
        assert run("certificate", "c.json").startswith("Valid")


def test_bias_is_about_the_real_decision(run):
    Path("t.csv").write_text(BIASED)
    found = run("explain", "t.csv", "--protected", "race", "--id", 2, "--json")
    assert (found["bias"]["biased"], found["differing"]) == (True, ["1"])
    Path("t.csv").write_text("income,race,outcome\n5,,yes\n5,W,no\n9,B,yes\n")
    assert run("explain", "t.csv", "--protected", "race", "--json")["bias"]["biased"] is None
    Path("t.csv").write_text("income,race,outcome\n10,W,no\n20,B,no\n60,W,yes\n70,B,yes\n")
    Path("s.yaml").write_text("dimensions: {race: [B, W]}")
    for schema in ([], ["--schema", "s.yaml"]):
        assert (
            run("explain", "t.csv", *schema, "--protected", "race", "--json")["bias"]["biased"]
            is None
        )


def test_weak_and_opposite_directions(run):
    rng = np.random.default_rng(0)
    officers = [f"o{n}" for n in rng.integers(0, 30, 90)]
    pd.DataFrame({"officer": officers, "outcome": rng.integers(0, 2, 90)}).to_csv(
        "t.csv", index=False
    )
    (direction,) = run("check", "t.csv", "--json", status=1)["directions"]
    assert direction["weak"] and direction["correlation"] > 0.4
    Path("t.csv").write_text("officer,income,outcome\nA,1,no\nA,9,yes\nB,1,yes\nB,9,no\n")
    assert "income in opposite directions" in run("check", "t.csv", "--within", "officer")


def test_blanks_on_the_command_line(run):
    Path("t.csv").write_text("x,kind,outcome\n1,a,no\n,a,no\n5,,yes\n9,b,yes\n7,a,\n")
    found = run("check", "t.csv", "--json", status=3)
    assert (found["consistent"], found["conflict_pairs"], found["dropped_rows"]) == (None, 0, 1)
    assert found["blanks_to_look_up"] and found["possible_pairs"] == 1
    assert "--missing drop" in run("check", "t.csv", "--model", "aacbr", status=2)
    assert "3 rows with blanks were dropped" in run("check", "t.csv", "--missing", "drop")
    for fill in ("median", {"x": "median", "kind": "mode"}):
        filled = cbr.load("t.csv", fill=fill)
        assert (filled.column("x")[1], filled.column("kind")[2]) == (6, "a")
        assert (
            filled.new_cases(pd.DataFrame({"id": ["p", "q"], "x": [None, 1], "kind": "a"})).column(
                "x"
            )[0]
            == 6
        )
    run("check", "t.csv", "--fill", "median", status=1)


def test_the_gate_on_a_history_with_conflicts(run):
    Path("t.csv").write_text(HISTORY)

    def add(rows, status):
        Path("new.csv").write_text(f"id,income,outcome\n{rows}\n")
        return run("check", "t.csv", "--add", "new.csv", "--json", status=status)

    assert add("n,99,yes", 0)["decisions"][0]["supporters"] == ["d", "b", "e"]
    assert add("n,45,yes", 0)["decisions"][0]["opponents"] == ["c"]
    assert add("n,99,no", 1)["forbidden_by"] == {"n": ["b", "d", "e"]}
    assert add("n,,yes", 3)["permitted"] is None
    add("n,99,", 2)
    Path("t.csv").write_text("id,income,outcome\na,30,no\nb,70,yes\n")
    add("n,40,yes\nm,50,no", 1)
    Path("new.csv").write_text("id,income,outcome\nn,99,yes\nm,,no\n")
    run("check", "t.csv", "--add", "new.csv", "--missing", "drop", status=3)


@pytest.mark.parametrize("model", ["result", "aacbr"])
def test_advice_keeps_to_what_was_seen(model):
    for seed in range(60):
        rng = Random(seed)
        cases = [({n: rng.choice((0, 1, 4)) for n in "ab"}, rng.randint(0, 1)) for _ in range(6)]
        reasoner = cbr.fit(
            cbr.Casebase.from_cases(cases, dimensions=["a", "b"], outcomes=[0, 1]), model
        )
        here, wanted = {n: rng.randint(0, 4) for n in "ab"}, str(seed % 2)
        seen = {n: [c[n] for c, _ in cases] for n in "ab"}
        values = [{here[n], *range(min(seen[n]), max(seen[n]) + 1)} for n in "ab"]
        reachable = [
            dict(zip("ab", v))
            for v in product(*values)
            if v[0] >= here["a"] and reasoner.predict(dict(zip("ab", v))).outcome == wanted
        ]
        sets = {frozenset(n for n in "ab" if other[n] != here[n]) for other in reachable}
        found = [s.values for s in reasoner.explain(here).alternatives(wanted, increase_only="a")]
        assert all(other in reachable for other in found)
        changed = [frozenset(n for n in "ab" if other[n] != here[n]) for other in found]
        assert sorted(changed, key=sorted) == sorted(
            (s for s in sets if not any(t < s for t in sets)), key=sorted
        )


def test_what_would_have_to_be_established(run):
    Path("t.csv").write_text("income,debt,outcome\n30,5,no\n60,5,yes\n70,2,yes\n20,9,no\n")
    asked = "explain", "t.csv", "--case", "debt=5", "--json", "--unknown"
    found = run(*asked, "income=45..")["to_establish"]
    assert {entry["outcome"]: entry["any_of"] for entry in found} == {
        "yes": [{"income": {"min": 60}}],
        None: [{"income": {"below": 60}}],
    }
    assert run(*asked, "income=61.5..80")["stable"]
    assert "holds no value" in run(*asked, "income=9..1", status=2)


def test_public_tables(run, data):
    def check(name, *options):
        schema = data / f"{name}.schema.yaml"
        return run("check", data / f"{name}.csv", "--schema", schema, *options, "--json", status=1)

    keys = "comparable_pairs", "conflict_pairs", "expected_pairs", "smallest_repair"
    arrests, asylum = check("arrests", "--protected", "colour"), check("asylum", "--by", "judge")
    assert [round(arrests[key]) for key in keys] == [11383795, 934822, 1852148, 879]
    assert (arrests["groups"][0]["outcomes"]["No"], arrests["groups"][0]["leans"]) == (333, "No")
    assert [round(asylum[key]) for key in keys] == [61600, 8064, 14191, 98]
    assert sum(group["conflict_pairs"] for group in asylum["groups"]) == 800
    loans = check("loan-applications")
    assert (loans["cases"], loans["conflict_pairs"], loans["possible_pairs"]) == (614, 1424, 2566)
    assert check("loan-applications", "--missing", "drop")["conflict_pairs"] == 1252


def test_verify_does_not_call_blanks_consistent(run):
    Path("t.csv").write_text("id,x,outcome\na,1,no\nb,5,yes\nc,,no\n")
    run("check", "t.csv", status=3)
    said = run("verify", "t.csv")
    assert "no conflict is certain" in said and "consistent" not in said
