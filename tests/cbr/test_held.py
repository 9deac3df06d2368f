"""Trained models, held to a casebase."""

import os
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import compose, ensemble, linear_model, pipeline, preprocessing, tree

import bcl
import cbr
from cbr.inquiries.trained import examine
from cbr.present.answers.trained import findings
from cbr.present.wording.trained import TrainedWording
from cbr.verification.predictors.local_search import complete_rows
from cbr.verification.predictors.search import A_FORTIORI
from tests.reference import trained
from tests.reference.casebases import Plain, seeds
from tests.reference.explanations import meets
from tests.reference.trained import KINDS, TREES, LGBMClassifier, XGBClassifier

SEEDS = range(2 * int(os.environ.get("CBR_TEST_SCALE", 1)))
NAMES = list("abcdef")


def row_of(situation):
    return tuple(int(situation.value(i)) for i in range(len(situation.ranks)))


@pytest.mark.parametrize(("kind", "classes", "seed"), list(product(KINDS, (2, 3), seeds(1))))
def test_verdicts_equal_brute_force(kind, classes, seed, monkeypatch):
    rng = np.random.default_rng([seed, classes, KINDS.index(kind)])
    values = [(0, 1)] * 4 + [(0, 1, 2, 3)] * 2
    rows = np.array([rng.choice(own, 150) for own in values]).T
    y = trained.labelled(rng, rows, classes, noise=(seed + classes + KINDS.index(kind)) % 2)
    estimator = trained.estimators(seed, trees=4, depth=2)[kind].fit(rows, y)
    outcomes = trained.table(estimator, values)
    signs = [1 if np.corrcoef(own, y)[0, 1] > 0 else -1 for own in rows.T]
    sides = {n: str((classes - 1) * (s > 0)) for n, s in zip(NAMES[:4], signs)}
    scales = {
        name: {
            "order": "ascending" if sign > 0 else "descending",
            "integer": True,
            "min": 0,
            "max": 3,
        }
        for name, sign in zip(NAMES[4:], signs[4:])
    }
    for size, near in product((3, 30), (True, False)):
        # The model's own predictions are precedents that only other situations can defy.
        past = rows[:size], estimator.predict(rows[:size]) if size == 3 or near else y[:size]
        casebase = cbr.Casebase.from_table(
            *past, NAMES, outcomes=list(map(str, range(classes))), factors=sides, dimensions=scales
        )
        held = cbr.hold(estimator, casebase)
        with monkeypatch.context() as patch:
            for module in ("pairs", "violations") * (not near):
                patch.setattr(f"cbr.verification.predictors.{module}.batches", lambda *_: ())
            found = cbr.verify(held, "a-fortiori", limit=None)
            turning = {n for i, n in enumerate(NAMES) if trained.turns(outcomes, i, signs[i])}
            assert found.holds == (not turning)
            assert sorted(fault.changed[0] for fault in found.counterexamples) == sorted(turning)
            for fault in found.counterexamples:
                weaker, stronger = map(row_of, fault.situations.values())
                assert outcomes[weaker] > outcomes[stronger]
                assert all(s * (b - a) >= 0 for s, a, b in zip(signs, weaker, stronger))
            for at, name in enumerate(NAMES[:3]):
                assert cbr.verify(held, "bias", features=[name]).holds != trained.turns(
                    outcomes, at, 0
                )
                assert cbr.verify(held, "a-fortiori", features=[name]).holds != (name in turning)
            cases = list(zip(map(tuple, past[0].tolist()), past[1].tolist()))
            defied = trained.defied(outcomes, cases, signs, classes - 1)
            found = cbr.verify(held, "respects-precedent", limit=3)
            assert found.holds == (not defied)
            for fault in found.counterexamples:
                assert (point := row_of(fault.query)) in defied and len(fault.responsible)
                for case in fault.responsible:
                    alone = [(row_of(case.situation), int(case.outcome))]
                    assert point in trained.defied(
                        {point: outcomes[point]}, alone, signs, classes - 1
                    )


@pytest.mark.parametrize("seed", SEEDS)
def test_one_defiant_point_is_found_beside_conflicts(seed, monkeypatch):
    monkeypatch.setattr("cbr.verification.predictors.violations.batches", lambda *_: ())
    rng, points = np.random.default_rng(seed), list(product(range(5), repeat=2))
    cases = [((1, 1), 1), ((2 + seed % 2, 2), 0), (points[rng.integers(25)], seed % 2)]
    scales = {name: {"order": "ascending", "integer": True, "min": 0, "max": 4} for name in "ab"}
    casebase = cbr.Casebase.from_cases(
        [(dict(zip("ab", point)), str(x)) for point, x in cases], dimensions=scales
    )
    forced = [trained.defied(dict.fromkeys(points, x), cases, (1, 1), 1) for x in (1, 0)]
    for odd in points:
        y = [int((point in forced[1]) != (point == odd)) for point in points]
        y = [x if point in forced[0] | forced[1] else sum(point) % 2 for point, x in zip(points, y)]
        model = tree.DecisionTreeClassifier().fit(points, y)
        found = cbr.verify(model, "respects-precedent", casebase=casebase)
        assert [row_of(f.query) for f in found.counterexamples] == [odd] * any(
            odd in f for f in forced
        )


@pytest.fixture(scope="module")
def loans():
    """Decided on income and debt alone; the `unfair` outcomes also count race."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"income": rng.integers(100, size=400), "race": rng.choice(["A", "B", "C"], 400)}
    )
    frame["debt"], frame["owner"] = rng.integers(50, size=400), rng.choice(["yes", "no"], 400)
    merit = frame.income - frame.debt
    frame["loan"] = np.where(merit > 25, "yes", "no")
    dimensions = {"income": "ascending", "debt": "descending"}
    casebase = cbr.Casebase.from_table(
        frame,
        outcome_column="loan",
        dimensions=dimensions,
        factors={"owner": "yes"},
        protected=["race"],
    )
    numbers = pd.get_dummies(
        frame.drop(columns="loan").assign(owner=frame.owner == "yes"), dtype=int
    )
    return frame, numbers, casebase, (merit - 30 * (frame.race == "B") > 25).astype(int)


@pytest.mark.parametrize("kind", [*TREES, "logistic"])
def test_bias_through_one_hot_columns(kind, loans):
    frame, numbers, casebase, unfair = loans
    estimator = trained.estimators(0)[kind].fit(numbers, unfair)
    held = pickle.loads(pickle.dumps(cbr.hold(estimator, casebase)))
    expected = [["no", "yes"][x] for x in estimator.predict(numbers)]
    assert [p.outcome for p in held.predict_all(frame)] == expected
    assert [["no", "yes"][x] for x in held.classifier.outcomes(held.casebase.ranks)] == expected
    fault = cbr.verify(held, "bias").counterexample
    assert fault.changed == ["race"] and len({step.outcome for step in fault.steps}) == 2
    assert held.casebase[fault.near].situation in fault.situations.values()
    for step in fault.steps:
        row = step.situation.values | {"owner": "owner" in step.situation.facts}
        row |= {f"race_{value}": row["race"] == value for value in "ABC"}
        x = estimator.predict(pd.DataFrame([row])[numbers.columns].astype(int))[0]
        assert step.outcome == ["no", "yes"][x]
    assert held.classifier.bias(["race"])
    advice = held.explain(frame.iloc[expected.index("no")]).why_not("yes")
    assert advice.values["race"] == frame.race[expected.index("no")]
    assert advice.values["income"] % 1 == advice.values["debt"] % 1 == 0
    blind = trained.estimators(0)[kind].fit(numbers[["income", "debt"]], unfair)
    assert cbr.verify(blind, "bias", casebase=casebase).holds


def test_monotone_constraints_are_proved_tree_by_tree(loans):
    _, numbers, casebase, unfair = loans
    ways = {"income": 1, "debt": -1}
    for estimator in (
        XGBClassifier(monotone_constraints=ways, n_estimators=30, n_jobs=1),
        LGBMClassifier(monotone_constraints=[1, -1], n_estimators=30, verbose=-1, n_jobs=1),
        ensemble.HistGradientBoostingClassifier(monotonic_cst=ways, max_iter=30),
        ensemble.RandomForestClassifier(10, monotonic_cst=[1, -1], random_state=0),
    ):
        found = cbr.verify(
            estimator.fit(numbers[list(ways)], unfair), "a-fortiori", casebase=casebase
        )
        assert found.holds and "each of its trees" in found.method


def test_other_predictors_fail_or_stay_unknown(loans):
    frame, _numbers, casebase, unfair = loans
    encoded = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["race", "owner"]), remainder=preprocessing.StandardScaler()
    )
    piped = pipeline.make_pipeline(encoded, linear_model.LogisticRegression())
    piped.fit(frame.drop(columns="loan"), unfair)

    def odd(case):
        return case["income"] - case["debt"] > 25 and not (
            case["race"] == "B" and case["income"] > 90
        )

    for question in ("bias", "respects-precedent"):
        for model in (piped, piped.predict, odd):
            assert cbr.verify(model, question, casebase=casebase).holds is False
    assert cbr.verify(odd, "a-fortiori", casebase=casebase).counterexample.changed == ["income"]
    few = casebase.take(range(20))
    for question in ("bias", "respects-precedent", "a-fortiori"):
        found = cbr.verify(lambda case: case["income"] - case["debt"] > 25, question, casebase=few)
        assert found.holds is None and "can only be run" in found.stopped
    for wrong, message in (
        (lambda case: case["x"], "raised KeyError"),
        (lambda case: "maybe", "classes are"),
        (lambda case: None, "gave None"),
    ):
        with pytest.raises(bcl.InputError, match=message):
            cbr.verify(wrong, "bias", casebase=few)
    with pytest.raises(bcl.InputError, match="not explained"):
        cbr.hold(odd, casebase).explain(frame.iloc[0])


def test_any_classifier_can_be_held(loans):
    _frame, _, casebase, _ = loans
    rule = bcl.classifier_from_formula("income > 40 & debt < 9 | income > 99.5 & debt > 60")
    found = cbr.verify(rule, "a-fortiori", casebase=casebase, limit=None)
    assert [fault.changed for fault in found.counterexamples] == [["debt"]]
    assert cbr.verify(rule, "a-fortiori", casebase=casebase, features=["income"]).holds
    assert cbr.verify(rule, "respects-precedent", casebase=casebase).holds is False


def test_precedents_back_and_contradict_a_prediction():
    cases = [({"x": 1}, "0"), ({"x": 3}, "1"), ({"x": 6}, "0"), ({"x": 8}, "1")]
    casebase = cbr.Casebase.from_cases(cases, dimensions={"x": "ascending"})
    held = cbr.hold(lambda case: case["x"] > 4, casebase)
    assert held.authority({"x": 5}) == cbr.Authority("1", ["2"], ["3"])
    assert held.authority({"x": 3.5}) == cbr.Authority("0", ["3"], ["2"])
    assert held.authority({"x": 0}) == cbr.Authority("0", ["1", "3"], [])
    graded = cbr.hold(lambda _: "b", scale(["a", "b", "c"]))  # a higher grade backs no lower one
    assert graded.authority({"x": 25}) == cbr.Authority("b", ["2"], ["3"])


def test_constraints_and_blanks():
    frame = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]})
    either = tree.DecisionTreeClassifier().fit(frame, [0, 1, 1, 0])
    cases = [([], "0"), (["a"], "1"), (["b"], "1")]
    for constraints, holds in (([], False), (["~(a & b)"], True)):
        casebase = cbr.Casebase.from_cases(
            cases, factors={"a": "1", "b": "1"}, constraints=constraints
        )
        for question in ("a-fortiori", "respects-precedent"):
            assert cbr.verify(either, question, casebase=casebase).holds is holds
    # No case can change in one factor alone, and the nearest real one lacks both.
    tied = cbr.Casebase.from_cases(cases[:1], factors={"a": "1", "b": "1"}, constraints=["a <-> b"])
    fault = cbr.verify(either.fit(frame, [1, 0, 1, 0]), "a-fortiori", casebase=tied).counterexample
    assert fault.changed == ["a", "b"]
    gaps = pd.DataFrame({"x": [1, 2, 5, 6, np.nan, np.nan], "y": [0, 0, 1, 1, 0, 0]})
    casebase = cbr.Casebase.from_table(gaps, outcome_column="y")
    held = cbr.hold(tree.DecisionTreeClassifier().fit(gaps[["x"]], gaps.y), casebase)
    assert [p.outcome for p in held.predict_all(casebase)] == list("001100")
    assert complete_rows(held).tolist() == [0, 1, 2, 3]
    assert "no value missing" in cbr.verify(held, "respects-precedent").scope
    linear = linear_model.LogisticRegression().fit(gaps[["x"]][:4], gaps.y[:4])
    assert cbr.hold(linear, casebase).predict_all(casebase)[4].status == "unknown"


def test_what_is_ambiguous_is_refused(loans):
    frame, numbers, casebase, unfair = loans
    coded = numbers[["income"]].assign(race=frame.race.map({"A": 2, "B": 0, "C": 1}))
    model = tree.DecisionTreeClassifier().fit(coded, unfair)
    with pytest.raises(bcl.InputError, match="the casebase has text"):
        cbr.hold(model, casebase)
    held = cbr.hold(model, casebase, {"race": {"A": 2, "B": 0, "C": 1}})
    assert [p.outcome == "yes" for p in held.predict_all(frame)] == list(model.predict(coded) > 0)
    calls = {
        "trained already": lambda: cbr.verify(held),
        "no merit": lambda: cbr.verify(held, "a-fortiori", features=["race"]),
        "with casebase=": lambda: cbr.verify(model, "a-fortiori"),
        "no names": lambda: cbr.hold(model.fit(coded.to_numpy(), unfair), casebase),
        "does not have": lambda: cbr.hold(model.fit(coded.add_prefix("x"), unfair), casebase),
    }
    for message, call in calls.items():
        with pytest.raises(bcl.InputError, match=message):
            call()


def scale(outcomes, places=(0, 10, 20)):
    cases = [({"x": x}, outcome) for x, outcome in zip(places, outcomes)]
    return cbr.Casebase.from_cases(cases, outcomes=outcomes, dimensions={"x": "ascending"})


@pytest.mark.parametrize(
    ("labels", "outcomes", "classes", "expected"),
    [
        ([False, True], ["yes", "no"], None, ["no", "yes"]),
        (["no", "yes"], ["1", "0"], None, ["0", "1"]),
        ([0.0, 1.0], ["lose", "win"], None, ["lose", "win"]),
        ([0, 1, 2], ["1", "2", "3"], None, ["1", "2", "3"]),
        ([0, 1, 2], ["low", "mid", "high"], ["high", "low", "mid"], ["high", "low", "mid"]),
        (["low", "high"], ["low", "mid", "high"], None, ["low", "high"]),
    ],
)
def test_a_class_is_one_outcome_whichever_others_turn_up(labels, outcomes, classes, expected):
    rows = [[10 * at] for at in range(len(labels))]
    estimator = tree.DecisionTreeClassifier().fit(rows, labels)
    for model in (estimator, pipeline.make_pipeline(estimator)):
        held = cbr.hold(model, scale(outcomes), classes=classes)
        assert [held.predict({"x": x}).outcome for (x,) in rows] == expected


@pytest.mark.filterwarnings("ignore:The model matches only")
def test_classes_that_could_mean_two_things_are_refused_or_warned_of():
    assert cbr.hold(lambda _: 2, scale(["a", "b", "c"])).predict({"x": 0}).outcome == "c"
    binary = tree.DecisionTreeClassifier().fit([[0], [9]], [0, 1])
    for model, outcomes, classes in (
        (lambda _: 0, ["1", "2"], None),
        (lambda _: 1, ["yes", "no"], None),
        (binary, ["a", "b", "c"], None),
        (binary, ["a", "b"], ["a", "a"]),
    ):
        with pytest.raises(bcl.InputError, match="classes"):
            cbr.hold(model, scale(outcomes), classes=classes).predict({"x": 0})
    casebase = scale(["a", "b", "c"]).take([0, 0, 0, 1, 2] * 5)
    model = tree.DecisionTreeClassifier().fit([[0], [10], [20]], [0, 2, 1])
    for classes, warned in ((None, True), (["a", "c", "b"], False)):
        notes = TrainedWording(cbr.hold(model, casebase, classes=classes)).notes()
        assert any("matches only 60" in note for note in notes) is warned


def test_a_column_for_each_value():
    frame = pd.DataFrame({"x": [1, 2] * 4, "race": ["a", "a b", "b", None] * 2, "y": [0, 1] * 4})

    def held(rows, y, **options):
        columns = pd.get_dummies(frame[["race"]], dtype=int, **options)
        model = linear_model.Perceptron(tol=None, max_iter=50).fit(columns, y)
        table = frame.iloc[rows]
        return cbr.hold(
            model, cbr.Casebase.from_table(table, outcome_column="y", protected=["race"])
        )

    for options in ({}, {"dummy_na": True}):
        own = held([0, 1, 2, 3], frame.race.isna() | (frame.race == "a b"), **options)
        assert [p.outcome for p in own.predict_all(own.given)] == list("0101")
    found = cbr.verify(held([0, 1], frame.race == "b"), "bias")
    assert found.holds is None and "values of race that the casebase lacks" in found.stopped
    with pytest.raises(bcl.InputError, match="being 'b', which is no value"):
        held([0, 1], frame.y, drop_first=True)
    frame.loc[4, "race"] = "A"
    with pytest.raises(bcl.InputError, match="tells A, a apart"):
        held(list(range(8)), frame.y)


def test_numbers_of_32_bits_reach_the_model_as_they_were():
    frame = pd.DataFrame({"x": np.arange(60, dtype=np.float32) / 10, "y": np.arange(60) // 2 % 2})
    model = LGBMClassifier(
        n_estimators=20, min_child_samples=1, min_data_in_bin=1, verbose=-1, n_jobs=1
    )
    expected = model.fit(frame[["x"]][::2], frame.y[::2]).predict(frame[["x"]]).tolist()
    held = cbr.hold(model, cbr.Casebase.from_table(frame, outcome_column="y"))
    assert held.outcomes(held.casebase).tolist() == expected
    assert held.classifier.outcomes(held.casebase.ranks).tolist() == expected


def test_a_linear_class_may_win_only_between_known_numbers():
    model = linear_model.LogisticRegression().fit([[0], [10], [20]], [0, 1, 2])
    model.coef_ = np.array([[0.0], [-1], [1]])
    casebase = scale(["0", "1", "2"], (-9, 10, 20.5)).take([1, 2])
    for lead, holds in ((0.1, None), (-0.1, True)):  # of the lowest grade, at 15
        model.intercept_ = np.array([lead, 15, -15])
        assert cbr.verify(model, "respects-precedent", casebase=casebase).holds is holds
        other = cbr.hold(model, casebase).explain({"x": 1}).why_not("0")
        assert other is None if holds else model.predict([[other.values["x"]]]) == 0


def test_a_proof_says_what_it_leaves_out():
    model = tree.DecisionTreeClassifier().fit(pd.DataFrame({"b": [0, 1]}), [0, 1])
    cases, factors = [{"facts": ["b"], "outcome": "1"}], {"a": "1", "b": "1"}
    hierarchy = {"outcome": {"for": ["P"]}, "P": {"for": ["a", "b"]}}
    for more, holds in (({}, True), ({"hierarchy": hierarchy}, None), ({"tiers": [["a"]]}, None)):
        held = cbr.hold(model, cbr.Casebase.from_cases(cases, factors=factors, **more))
        assert cbr.verify(held, "respects-precedent").holds is holds
    for name in "ab":
        said = findings(examine(held, [A_FORTIORI], 1, [name])).blocks
        assert (f"That is so only because it is not given {name}." in said) is (name == "a")


def test_a_reproduction_is_measured_on_unseen_cases(loans):
    _frame, numbers, casebase, unfair = loans
    model = XGBClassifier(n_estimators=9, n_jobs=1).fit(numbers, unfair)
    found = cbr.reproduce(model, casebase, ["result"])
    assert found.casebase.outcomes.tolist() == model.predict(numbers).tolist()
    assert found.fidelity == cbr.evaluate(found.casebase, ["result"])[0].accuracy < 0.9


def test_ranges_end_at_real_values(loans):
    frame, numbers, casebase, unfair = loans
    held = cbr.hold(XGBClassifier(n_estimators=9, n_jobs=1).fit(numbers, unfair), casebase)
    for row in range(9):
        decision = held.explain(frame.iloc[row])
        ends = [(axp := decision.axp()).to_json().get(name, {}) for name in ("income", "debt")]
        assert decision.is_axp(axp) and all(v % 1 == 0 for own in ends for v in own.values())


def test_the_commands(run):
    files = ["examples/applications.csv", "--schema", "examples/applications.schema.yaml"]
    given = [*files, "--predictor", "examples/applications.json"]
    found = run("verify", *given, "--json", status=1)
    verdicts = {own["property"]: own["holds"] for own in found["properties"]}
    assert verdicts == {"respects-precedent": False, "a-fortiori": True, "no-bias": False}
    assert found["holds"] is False and found["properties"][0]["cases_defied"] == 6
    assert run("verify", *given, "--vary", "debt", "--json")["scope"].count("debt") == 1
    explained = run("explain", *given, "--id", "A174", "--json")
    assert (
        explained["contradicted_by"] == found["properties"][0]["counterexample"]["responsible"][:-1]
    )
    assert run("explain", *given, "--protected", "sex", "--json")["bias"]["biased"] is True
    predicted = run("predict", *given, "--cases", files[0], "--json")["predictions"]
    assert run("reproduce", *given, "-o", "copy.csv", "--json")["relabelled"] == 6
    copy = cbr.load("copy.csv", schema=files[2])
    assert [case.outcome for case in copy] == [own["outcome"] for own in predicted]
    assert run("compare", *given, "--limit", 1, "--json", status=1)["against"] == "predictor"
    turned = run("predict", *given, "--classes", "yes,no", "--cases", files[0], "--json")
    assert all(a["outcome"] != b["outcome"] for a, b in zip(predicted, turned["predictions"]))
    for wrong in (["--model", "aacbr"], ["--property", "cut"], ["--certificate", "c.json"]):
        run("verify", *given, *wrong, status=2)
    assert "no model of" in run("verify", *files, "--predictor", files[0], status=2)


def test_the_report_has_a_section(run, loans):
    files = ["examples/applications.csv", "--schema", "examples/applications.schema.yaml"]
    run(
        "report",
        *files,
        "--predictor",
        "examples/applications.json",
        "--id",
        "A174",
        "-o",
        "a.html",
    )
    page = Path("a.html").read_text()
    for words in (
        "defies the precedents",
        "is monotone",
        "as the trained model sees it",
        "applications.json",
    ):
        assert words in page
    page = cbr.html_report(
        cbr.fit(loans[2].take(range(9))), predictor=lambda case: case["debt"] < 99
    )
    assert "Unknown whether the model" in page and "Time ran out" not in page


@pytest.mark.parametrize(
    ("kind", "sibling"), list(product(["tree", "forest", "logistic"], ["result", "aacbr"]))
)
def test_compare_shows_real_differences(kind, sibling, loans, monkeypatch):
    _frame, numbers, casebase, unfair = loans
    held = cbr.hold(trained.estimators(0, trees=4)[kind].fit(numbers, unfair), casebase)
    reasoner, rng = cbr.reproduce(held, None, [sibling]).reasoner, np.random.default_rng(0)

    def outcomes(situation):
        merits = {"owner": "owner" in situation.facts} | situation.values
        whole = held.predict(merits).outcome
        return reasoner.predict({n: v for n, v in merits.items() if n != "race"}).outcome, whole

    for most in (0, 10**5):  # by running it, and by its circuit
        monkeypatch.setattr("bcl.trained.classifier.MAX_REGIONS", most)
        for way in (1, -1):
            found = cbr.compare(*(reasoner, held)[::way])
            assert not found.equivalent and found.estimate().overall.samples
            for difference in found.differences(4):
                assert (difference.first, difference.second)[::way] == outcomes(difference.where)
            for rule in found.rules(2):
                ranks = rng.integers(found.vocabulary.sizes, size=(20, len(found.vocabulary)))
                for index, low, high in rule.where.bounds:
                    ranks[:, index] = rng.integers(low, high + 1, 20)
                assert set(map(outcomes, map(found.vocabulary.at, ranks))) == {
                    (rule.first, rule.second)[::way]
                }


def test_a_rule_of_difference_from_a_linear_model_holds_between_the_known_numbers(monkeypatch):
    monkeypatch.setattr("bcl.circuits.sampling.SAMPLES", 1000)
    frame, y = pd.DataFrame(list(product([0, 4], [0, 4])), columns=[*"uv"]), [0, 0, 1, 0]
    casebase, model = cbr.Casebase.from_table(frame, y), linear_model.LogisticRegression()
    model.fit(frame, y).coef_[:], model.intercept_[:] = [1, -1], -0.1
    rules = list(cbr.compare(cbr.fit(casebase, "result"), cbr.hold(model, casebase)).rules())
    points = pd.DataFrame(list(product(np.arange(-3, 8, 0.5), repeat=2)), columns=[*"uv"])
    assert rules
    for rule in rules:
        term, plain = rule.where.to_json(), Plain({}, [], [])
        inside = [meets(plain, point, term) for point in points.to_dict("records")]
        assert (model.predict(points)[inside] == int(rule.second)).all(), term


def test_precedents_that_bind_nothing_clear_no_model():
    frame = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]})
    model = tree.DecisionTreeClassifier().fit(frame, [1, 0, 0, 1])
    keys = {"factors": {"a": "1", "b": "1"}, "outcomes": ["0", "1"]}
    for cases in ([], [([], "1"), (["a", "b"], "0")]):
        found = cbr.verify(
            model, "respects-precedent", casebase=cbr.Casebase.from_cases(cases, **keys)
        )
        assert found.holds is None and "none can bind it" in found.stopped
    partly = cbr.Casebase.from_cases([([], "1"), ([], "0"), (["a", "b"], "1")], **keys)
    always = tree.DecisionTreeClassifier().fit(frame, [0, 1, 1, 1])
    assert cbr.verify(always, "respects-precedent", casebase=partly).holds
    assert "only where they do not conflict" in cbr.html_report(cbr.hold(always, partly))
