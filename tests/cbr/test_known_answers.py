"""The worked examples of the definitions, and the figures known for public casebases."""

import json
from pathlib import Path

import numpy as np
import pytest

import cbr

SECRETS, CRIMES = "examples/trade-secrets.yaml", "examples/crimes.yaml"


def test_the_running_example(run):
    assert run("check", SECRETS, "--json")["consistent"] is True
    counts = run("summary", SECRETS, "--json")["situations"]
    assert (counts["decided"], counts["open"]) == ({"plaintiff": 16, "defendant": 8}, 40)
    for outcome, term in {
        "plaintiff": {"deceived": True, "reversible": False},
        "defendant": {"disclosed": True, "deceived": False, "security": False},
    }.items():
        assert run("implicants", SECRETS, "--outcome", outcome, "--json")["implicants"] == [term]
    reasoner = cbr.fit(cbr.load(SECRETS))
    assert cbr.permits(reasoner, [(["deceived", "reversible"], "defendant", ["reversible"])])
    refused = run("check", SECRETS, "--add", "examples/new-precedent.yaml", "--json", status=1)
    assert refused["forbidden_by"] == {"c3": ["c1"]}


def test_the_corrected_example_of_aacbr(run):
    rules = run("implicants", CRIMES, "--outcome", "guilty", "--json")["implicants"]
    assert sorted(rules, key=str) == [
        {"defamation": True, "truth": False},
        {"homicide": True, "self_defence": False},
    ]
    found = run("verify", CRIMES, "--json", status=1)["counterexample"]
    assert (len(found["added"]["facts"]), found["added"]["outcome"]) == (3, "guilty")
    assert (len(found["query"]["facts"]), found["query"]["before"], found["query"]["after"]) == (
        4,
        "innocent",
        "guilty",
    )


@pytest.mark.parametrize(
    ("name", "cases", "in_conflict", "pairs", "landmarks", "removed"),
    [
        ("compas", 5873, 5400, 367_132, {"0": 70, "1": 18}, 1655),
        ("admission", 500, 99, 248, {"0": 11, "1": 30}, 16),
        ("welfare-A", 49_998, 5285, 7683, None, 13),
    ],
)
def test_tables(run, data, name, cases, in_conflict, pairs, landmarks, removed):
    table, schema = data / f"{name}.csv", ["--schema", data / f"{name}.schema.yaml"]
    header, *rows = table.read_text().splitlines()
    with open("shuffled.csv", "w") as shuffled:
        numbered = [f"{at},{row}" for at, row in enumerate(rows, 1)]
        shuffled.write("\n".join([f"id,{header}", *np.random.default_rng(0).permutation(numbered)]))
    repairs = []
    # The second engine compares every pair, which is slow, so it reads only the shuffled table.
    for path, engines in ((table, ["sat"]), ("shuffled.csv", ["sat", "smt"])):
        for engine in engines:
            found = run("check", path, *schema, "--engine", engine, "--json", status=1)
            assert [found[key] for key in ("cases", "cases_in_conflict", "conflict_pairs")] == [
                cases,
                in_conflict,
                pairs,
            ]
            assert len(found["conflicts"]) == 20
        repairs.append(set(run("repair", path, *schema, "-o", "fixed.csv", "--json")["removed"]))
        assert run("check", "fixed.csv", *schema, "--json")["cases"] == cases - removed
        if landmarks:
            assert run("summary", path, *schema, "--json")["landmarks"] == landmarks
    assert repairs[0] == repairs[1]
    run("repair", table, *schema, "--relabel", "-o", "relabelled.csv")
    assert run("check", "relabelled.csv", *schema, "--json")["cases"] == cases


def test_welfare_is_consistent_within_patient_type(run, data):
    assert (
        run("check", data / "welfare-A.csv", "--within", "patient_type", "--json")["conflict_pairs"]
        == 0
    )


def test_telco(run, data):
    telco = [data / "telco-raw.csv", "--outcome-column", "Churn"]
    error = run("check", *telco, "--missing", "error", status=2)
    assert all(
        part in error
        for part in ("'TotalCharges' has 11 blank cells", "lines 490,", "--missing drop")
    )
    audit = run("check", *telco, "--missing", "drop", "--json", status=1)
    assert audit["cases"] == 7032
    assert "customerID" not in [direction["feature"] for direction in audit["directions"]]
    assert "'customerID' looks like an identifier" in audit["notes"][0]


@pytest.mark.parametrize(
    ("name", "options", "figures", "cautious"),
    [
        ("house-votes.csv", "--outcome-column party --default democrat", (232, 160, 95, 23), True),
        (
            "house-votes.csv",
            "--outcome-column party --default republican",
            (232, 160, 117, 53),
            False,
        ),
        ("mushroom-1000.json", "", (1000, 274, 63, 16), True),
    ],
)
def test_aacbr(run, data, name, options, figures, cautious):
    file = [data / name, *options.split(), "--json"]
    summary = run("summary", *file)
    assert tuple(summary[key] for key in ("cases", "distinct", "attacks", "concise")) == figures
    assert run("check", *file)["consistent"] is True
    assert run("verify", *file, status=int(not cautious))["holds"] is cautious
    assert run("verify", *file, "--model", "cautious")["searched"] is True


@pytest.mark.parametrize(
    ("name", "factors", "cases"),
    [("trade-secrets.yaml", 26, 11), ("alberta-relationships.yml", 17, 28)],
)
def test_openlcbr(run, data, name, factors, cases):
    summary = run("summary", data / name, "--json")
    assert (summary["features"], summary["cases"], summary["conflict_pairs"]) == (factors, cases, 0)
    assert "issue tree" in summary["notes"][0]
    alias = cbr.load(data / name).vocabulary[0].alias
    assert run("explain", data / name, "--case", alias, "--json")["case"]["facts"] == ["F1"]


def test_the_cases_of_echr_that_break_its_fixed_nodes(data, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "hierarchies.md").read_text()
    monkeypatch.chdir(data)
    exec(page.split("```python\n")[1].split("```")[0], names := {})
    table, broken = names["table"], set()
    for node, entry in names["hierarchy"].items():
        value = table.violation == "yes" if node == "outcome" else table[node] == "breached"
        broken |= set(table.id[value != (table[entry["for"]] == "breached").any(axis=1)])
    assert set(names["broken"]) == broken and len(broken) == 74


def test_the_expected_outcomes_of_the_aacbr_repository(data):
    predictions = 0
    for entry in json.loads((data / "aacbr-expected.json").read_text()):
        factors = {fact for case in entry["cases"] + entry["expected"] for fact in case["facts"]}
        casebase = cbr.Casebase.from_cases(
            entry["cases"], default=entry["default"], factors=factors
        )
        found = cbr.fit(casebase, entry["model"]).predict_all(entry["expected"])
        assert [p.outcome for p in found] == [str(case["outcome"]) for case in entry["expected"]]
        predictions += len(found)
    assert predictions == 65
