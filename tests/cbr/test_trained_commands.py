"""What the commands and the printed summary say of a trained model."""

import csv
from functools import partialmethod

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cbr
from bcl.trained.decision import TrainedDecision
from cbr.present.answers import trained_figures
from cbr.present.text.scores import scores
from cbr.verification.score_results import Changes, LargestChange

TABLE, SCHEMA, MODEL = (f"examples/applications.{end}" for end in ("csv", "schema.yaml", "json"))
FILES = TABLE, "--schema", SCHEMA
GIVEN = *FILES, "--predictor", MODEL


@pytest.fixture
def held(folder):
    return cbr.hold(MODEL, cbr.load(TABLE, schema=SCHEMA))


def test_verify_gives_the_figures_of_the_library(run, held):
    found = run("verify", *GIVEN, "--json", status=1)
    respects, monotone, bias = found["properties"]
    audit, biased = cbr.audit_model(held), cbr.verify(held, "bias")
    assert respects["cases_tested"] == audit.tested
    assert [own["id"] for own in respects["defiant"]] == [own.id for own in audit.defiant] != []
    assert (monotone["holds"], monotone["at_every_cut"], monotone["cut"]) == (True, False, 0.5)
    assert bias["cases_changed"] == audit.cases_changed != []
    assert bias["largest_change"] == biased.largest_change.low > 0
    assert [own["model"]["gap"] for own in found["group_gaps"]] == [g.model.gap for g in audit.gaps]
    text = run("verify", *GIVEN, status=1)
    assert text.strip() == cbr.model_summary(held)
    assert f"alone in {len(audit.cases_changed)} of 200 past cases" in text.splitlines()[0]


def test_a_proof_at_one_cut_does_not_pass_for_all(run):
    text = run("verify", *GIVEN, "--property", "a-fortiori")
    assert "is monotone at a cut of 0.5" in text and "does not hold at every cut" in text
    cut = run("verify", *GIVEN, "--property", "a-fortiori", "--json")["score_counterexample"]["cut"]
    run("verify", *GIVEN, "--property", "a-fortiori", "--cut", cut, status=1)


def test_a_pipeline_and_a_function_are_summarised(held):
    table = pd.read_csv(TABLE)
    steps = make_column_transformer((StandardScaler(), ["income", "debt"]))
    pipeline = make_pipeline(steps, LogisticRegression())
    pipeline.fit(table.drop(columns="approved"), table.approved)
    text = cbr.model_summary(pipeline, held.given)
    assert text.count("It holds at every cut") == 2 and "--" not in text
    text = cbr.model_summary(cbr.hold(lambda case: case["income"] / 200, held.given, cut=0.2))
    assert "Unknown whether a change to sex" in text and "It holds at every cut" not in text
    assert "but none is ruled out" in text


def test_bounds_and_partial_lists_do_not_read_as_exact():
    def said(low, high):
        return trained_figures.largest(LargestChange(low, high, False, None, 0, None, "no trees"))

    assert "between 0.1299 and 0.2002" in said(0.12998712, 0.20011234)
    assert "at least 0.1299. No limit is proved: no trees" in said(0.12998712, None)
    assert "more may change" in trained_figures.changed(Changes([], 9, False), "age")
    assert scores([0.49996], 0.5) == ["0.49996"] and scores([0.1, 0.1001]) == ["0.1000", "0.1001"]


def test_predictions_have_the_real_score(run, held):
    real = held.scores().tolist()
    many = run("predict", *GIVEN, "--cases", TABLE, "--json")["predictions"]
    assert [own["score"] for own in many] == real
    assert run("predict", *GIVEN, "--id", "A3", "--json")["predictions"][0]["score"] == real[2]
    blank = run("predict", *GIVEN, "--case", "income=45,debt=missing,sex=F", "--json")
    booster = pytest.importorskip("xgboost").Booster(model_file=MODEL)
    row = {"income": 45, "debt": np.nan, "owner": 0, "sex_F": 1, "sex_M": 0}
    expected = booster.inplace_predict(pd.DataFrame([row])[booster.feature_names])[0]
    assert blank["predictions"][0]["score"] == pytest.approx(expected)


def test_main_reasons_in_bulk_and_for_one(run, held):
    asked = "predict", *GIVEN, "--main-reasons", 3, "--why-not", "yes"
    expected = [case.to_json() for case in cbr.main_reasons(held, None, 3, "yes")]
    for source in ([], ["--cases", TABLE]):
        found = run(*asked, *source, "--json")["predictions"]
        assert [{key: own[key] for key in expected[0]} for own in found] == expected
    marked = next(c for c in expected if any(r["protected"] for r in c["main_reasons"]))
    (one,) = run(*asked, "--id", marked["id"], "--json")["predictions"]
    assert one["main_reasons"] == marked["main_reasons"]
    text = run(*asked, "--id", marked["id"])
    assert text.count("That is enough alone") == sum(r["enough"] for r in one["main_reasons"])
    assert text.count("This is a protected column") == 1
    run(*asked, "-o", "reasons.csv")
    with open("reasons.csv", encoding="utf-8-sig") as file:
        firsts = [row["feature_1"] for row in csv.DictReader(file)]
    assert firsts == [
        c["main_reasons"][0]["feature"] if c["main_reasons"] else "" for c in expected
    ]


def test_main_reasons_need_a_score(run, held):
    asked = "predict", *FILES, "--main-reasons", 2
    found = run(*asked, "--model", "scorecard", "--json")
    expected = cbr.main_reasons(cbr.fit(held.given, "scorecard"), most=2)
    assert found["gain_unit"] == "points"
    assert found["predictions"][1]["main_reasons"] == expected[1].to_json()["main_reasons"] != []
    assert "the reason model has none" in run(*asked, status=2)
    assert "--within" in run(*asked, "--model", "scorecard", "--within", "owner", status=2)
    assert "go with --main-reasons" in run("predict", *GIVEN, "-o", "x.csv", status=2)


def test_a_sufficient_set_does_not_pass_for_an_axp(run, monkeypatch):
    monkeypatch.setattr(TrainedDecision, "axp", partialmethod(TrainedDecision.axp, budget=0))
    asked = "explain", *GIVEN, "--id", "A174"
    text, found = run(*asked), run(*asked, "--json")
    assert "sufficient, perhaps not minimal" in text and "AXp" not in text and "only" not in text
    assert (found["kind"], found["complete"]) == ("sufficient", False)
    assert found["explanations"][0]["minimal"] is None and found["explanations"][0]["unsettled"]
    assert run(*asked, "--minimal", "--json")["explanations"] == [{"income": {"max": 35}}]
    assert "--predictor" in run("explain", *FILES, "--id", "A1", "--minimal", status=2)
