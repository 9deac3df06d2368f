"""What is verified is the model that its user runs, and no proof about it is empty."""

import json
import pickle
import warnings
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import compose, ensemble, impute, linear_model, pipeline, preprocessing, svm, tree
from sklearn.calibration import CalibratedClassifierCV

import bcl
import cbr
from cbr import ModelWarning
from tests.reference import trained
from tests.reference.trained import KINDS, TREES, LGBMClassifier, XGBClassifier

pytestmark = pytest.mark.filterwarnings("error::cbr.predictors.held.ModelWarning")
PROPERTIES = ("respects-precedent", "a-fortiori", "bias")
SOME = ("tree", "forest", "xgboost", "lightgbm", "logistic")
BLANK_TAKERS = ("tree", "histogram", "xgboost", "lightgbm")


def applicants(size=400, seed=0):
    """Decided on income and debt alone."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.integers(20, 100, size),
            "debt": rng.integers(50, size=size),
            "sex": rng.choice(["F", "M"], size),
        }
    )
    return frame.assign(loan=np.where(frame.income - frame.debt > 35, "yes", "no"))


def casebase_of(frame, **more):
    sides = {"income": "ascending", "debt": "descending"}
    keys = {"dimensions": {n: side for n, side in sides.items() if n in frame}}
    keys |= {"protected": ["sex"] if "sex" in frame else [], "outcomes": ["no", "yes"]}
    return cbr.Casebase.from_table(frame, outcome_column="loan", **keys | more)


def numbers_of(frame):
    return pd.get_dummies(frame.drop(columns="loan"), dtype=float)


def fitted(kind, columns, y):
    return trained.estimators(0)[kind].fit(columns, np.asarray(y).astype(int))


def answers(held):
    return [p.outcome == "yes" for p in held.predict_all(held.given)]


def command(frame, model):
    """Write the files, and return the arguments that name them."""
    frame.to_csv("table.csv", index=False)
    getattr(model, "booster_", model).save_model("model.json")
    return ["table.csv", "--outcome-column", "loan", "--predictor", "model.json"]


# A match made from names is checked against the data.


@pytest.mark.parametrize("kind", SOME)
@pytest.mark.parametrize("name", ["sex_M_x_income", "sex_M income", "sex_M*debt", "sex_x_income"])
def test_a_product_is_no_third_sex(kind, name):
    frame = applicants()
    columns = numbers_of(frame).assign(**{name: (frame.sex == "M") * frame.income})
    with pytest.raises(bcl.InputError, match="a product of columns"):
        cbr.hold(fitted(kind, columns, columns[name] > 50), casebase_of(frame))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("binary", [False, True])
def test_a_product_under_any_name_clears_no_model_of_bias(kind, binary):
    frame = applicants()
    other = (frame.sex == "M") * (frame.income > 50 if binary else frame.income) * 1.0
    y = (other > 50 * (not binary)) & (frame.debt < 40)
    model = fitted(kind, numbers_of(frame).assign(sex_term=other), y)
    if kind in TREES and not binary:
        with pytest.raises(bcl.InputError, match="but the model splits it at"):
            cbr.hold(model, casebase_of(frame))
        return
    with suppress(bcl.InputError), warnings.catch_warnings(action="ignore"):
        assert not cbr.verify(model, "bias", casebase=casebase_of(frame)).holds


def test_a_dummy_that_is_1_beside_another_is_refused():
    frame = applicants()
    term = (frame.income > 50) & (frame.debt < 25)
    model = fitted("tree", numbers_of(frame).assign(sex_term=term), term & (frame.sex == "M"))
    with pytest.raises(bcl.InputError, match="beside another value of sex"):
        cbr.hold(model, casebase_of(frame))


def test_a_name_that_may_be_a_product_bars_every_proof():
    frame = applicants()
    columns = numbers_of(frame).assign(sex_M_poor=(frame.sex == "M") & (frame.income < 30))
    model = fitted("logistic", columns, (frame.loan == "yes") | columns.sex_M_poor)
    with pytest.warns(ModelWarning, match="may be computed from other columns"):
        assert cbr.verify(model, "a-fortiori", casebase=casebase_of(frame)).holds is None


@pytest.mark.parametrize("name", ["sex_M_x_income", "group"])
def test_a_column_of_the_table_that_follows_from_sex_clears_no_model(name):
    frame = applicants()
    frame[name] = (frame.sex == "M") * (1 if name == "group" else frame.income)
    y = (frame[name] > 0) & (frame.income > 40) | (frame.loan == "yes")
    model = fitted("tree", frame[["income", "debt", name]], y)
    found = cbr.verify(model, "bias", casebase=casebase_of(frame), features=["sex"])
    assert found.holds is None and f"reads {name}, which seems to be computed" in found.stopped


def test_a_last_step_that_can_only_be_run_is_refused():
    frame = applicants()
    columns, y = frame[["income", "debt"]], frame.loan == "yes"
    assert any(answers(cbr.hold(svm.SVC().fit(columns, y), casebase_of(frame))))
    with pytest.raises(bcl.InputError, match="last step of a pipeline"):
        cbr.hold(svm.SVC().fit((columns - columns.mean()) / columns.std(), y), casebase_of(frame))


SCALERS = [preprocessing.StandardScaler, preprocessing.MinMaxScaler, preprocessing.RobustScaler]


@pytest.mark.parametrize(("kind", "scaler"), list(product(KINDS, SCALERS)))
def test_the_last_step_of_a_pipeline_is_refused(kind, scaler):
    frame = applicants()
    scaled = scaler().set_output(transform="pandas").fit_transform(frame[["income", "debt"]])
    with pytest.raises(bcl.InputError, match="whole pipeline"):
        cbr.hold(fitted(kind, scaled, frame.loan == "yes"), casebase_of(frame))


@pytest.mark.parametrize("kind", ["tree", "xgboost"])
@pytest.mark.parametrize("step", [np.log1p, lambda x: x / 1000, lambda x: x * 1000])
def test_one_column_in_other_units_is_refused(kind, step):
    frame = applicants()
    columns = frame[["debt"]].assign(income=step(frame.income))
    with pytest.raises(bcl.InputError, match=r"splits 'income' from .* expects other units"):
        cbr.hold(fitted(kind, columns, frame.loan == "yes"), casebase_of(frame))


@pytest.mark.parametrize(("kind", "size"), list(product(["tree", "logistic"], (6, 15, 40))))
def test_a_small_table_gives_no_verdict_on_a_last_step(kind, size):
    frame = applicants()
    columns = frame[["income", "debt"]]
    model = fitted(kind, (columns - columns.mean()) / columns.std(), frame.loan == "yes")
    for question in PROPERTIES:
        with suppress(bcl.InputError), warnings.catch_warnings(action="ignore"):
            assert cbr.verify(model, question, casebase=casebase_of(frame[:size])).holds is None


def test_other_codes_and_sparse_columns_are_refused():
    from scipy import sparse

    frame = applicants()
    male = frame.sex == "M"
    model = fitted("tree", frame[["income"]].assign(sex=1 + male), male & (frame.income > 50))
    with pytest.raises(bcl.InputError, match=r"splits 'sex' at 1\.5, and never between"):
        cbr.hold(model, casebase_of(frame), codes={"sex": {"F": 0, "M": 1}})
    columns = numbers_of(frame)
    model = fitted("xgboost", sparse.csr_matrix(columns), male & (frame.income > 50))
    model.get_booster().feature_names = list(columns)
    with pytest.raises(bcl.InputError, match="sparse matrix"):
        cbr.hold(model, casebase_of(frame))


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_of_a_larger_table_is_not_refused(kind):
    rng = np.random.default_rng(1)
    frame = applicants(1500)
    frame["income"] += rng.random(1500)
    frame["region"] = rng.choice(["north", "south", "No fixed abode"], 1500, p=[0.5, 0.45, 0.05])
    y = frame.income - frame.debt - 30 * (frame.region == "No fixed abode") > rng.normal(
        35, 8, 1500
    )
    frame["loan"] = np.where(y, "yes", "no")
    columns = numbers_of(frame)
    model = fitted(kind, columns, y)
    settled = frame[frame.region != "No fixed abode"]
    for part in (frame[:5], frame[:30], frame[frame.debt < 25], frame[frame.income > 70], settled):
        with warnings.catch_warnings(action="ignore"):
            held = cbr.hold(model, casebase_of(part))
        assert answers(held) == list(model.predict(columns.loc[part.index]) > 0)
        assert {doubt.about for doubt in held.doubts} <= {"nothing", "units"}
    blind = fitted(kind, columns.drop(columns=["sex_F", "sex_M"]), y)
    assert cbr.verify(blind, "bias", casebase=casebase_of(settled)).holds


@pytest.mark.parametrize("first_dropped", [False, True])
def test_bias_against_a_group_that_the_table_lacks_is_not_cleared(first_dropped):
    frame = applicants().assign(sex=np.random.default_rng(1).choice(["A", "F", "M"], 400))
    columns = numbers_of(frame).drop(columns=["sex_A"] * first_dropped)
    model = fitted("tree", columns, (frame.income > 50) & (frame.sex != "A"))
    frame["loan"] = np.where(frame.income > 50, "yes", "no")
    found = cbr.verify(model, "bias", casebase=casebase_of(frame[frame.sex != "A"]))
    assert found.holds is (False if first_dropped else None)


# The model gets the user's own cells.


@pytest.mark.parametrize("kind", [*SOME, "pipeline"])
@pytest.mark.parametrize("scale", [1, 100])
def test_percentages_reach_the_model_as_it_was_trained(kind, scale):
    rng = np.random.default_rng(0)
    rate = rng.integers(50, 450, 300) / 10
    y = (rate < 22.3) ^ (rng.random(300) < 0.05)
    frame = pd.DataFrame({"rate": [f"{x}%" for x in rate], "loan": np.where(y, "yes", "no")})
    columns = pd.DataFrame({"rate": rate if scale == 1 else [float(f"{x}e-2") for x in rate]})
    if kind == "pipeline":
        steps = preprocessing.StandardScaler(), linear_model.LogisticRegression()
        model = pipeline.make_pipeline(*steps).fit(columns, y)
    else:
        model = fitted(kind, columns, y)
    held, expected = cbr.hold(model, casebase_of(frame)), list(model.predict(columns) > 0)
    assert answers(held) == expected and len(set(expected)) == 2
    if kind != "pipeline":
        assert list(held.classifier.outcomes(held.casebase.ranks) > 0) == expected


def test_a_pipeline_that_parses_percentages_gets_them_as_written():
    frame = pd.DataFrame(
        {"rate": [f"{x}.5%" for x in range(40)], "loan": ["yes"] * 20 + ["no"] * 20}
    )
    parse = preprocessing.FunctionTransformer(lambda own: own.map(lambda cell: float(cell[:-1])))
    model = pipeline.make_pipeline(parse, tree.DecisionTreeClassifier())
    held = cbr.hold(model.fit(frame[["rate"]], frame.loan), casebase_of(frame))
    assert answers(held) == list(frame.loan == "yes")
    assert [held.predict({"rate": x}).outcome for x in (0.11, 0.31)] == ["yes", "no"]


def encoding(names, *before):
    encoder = pipeline.make_pipeline(*before, preprocessing.OneHotEncoder(handle_unknown="ignore"))
    columns = compose.make_column_transformer((encoder, names), remainder="passthrough")
    return pipeline.make_pipeline(columns, tree.DecisionTreeClassifier(random_state=0))


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    "values",
    [(" Female", " Male"), ("0", "1"), ("1", "2"), (1, 2), (False, True), ("?", "1"), (" n", " y")],
)
def test_a_pipeline_is_run_on_its_own_cells(values, from_file, tmp_path):
    frame = applicants()
    male = frame.sex == "M"
    frame["sex"] = [values[x] for x in male]
    columns = frame.drop(columns="loan")
    casebase = casebase_of(frame)
    if from_file:
        frame.to_csv(tmp_path / "t.csv", index=False)
        casebase = cbr.load(tmp_path / "t.csv", outcome_column="loan", protected=["sex"])
    model = encoding(["sex"]).fit(columns, frame.income + 20 * male - frame.debt > 45)
    held = cbr.hold(model, casebase)
    assert answers(held) == list(model.predict(columns))
    found = cbr.verify(held, "bias").counterexample
    twice = columns.iloc[[found.near] * 2].assign(sex=values)
    assert len(set(model.predict(twice))) == 2


def test_a_function_gets_the_cells_and_the_blanks():
    frame = applicants(60).assign(sex=[" M", " F", None] * 20, code=["1", "2"] * 30)
    seen = set()

    def rule(case):
        seen.add((case["sex"], case["code"]))
        return case["income"] - case["debt"] > 35

    cbr.hold(rule, casebase_of(frame))
    assert seen == set(zip([" M", " F", None] * 2, ["1", "2"] * 3))


def test_cells_that_the_model_reads_otherwise_are_refused():
    frame = applicants().assign(sex=["M", "M", "F", "m "] * 100)
    columns = frame.drop(columns="loan")
    with pytest.raises(bcl.InputError, match="tells them apart"):
        cbr.hold(encoding(["sex"]).fit(columns, frame.sex == "m "), casebase_of(frame))
    model = encoding(["sex"]).fit(columns.assign(sex=["Male", "Female"] * 200), frame.loan)
    with pytest.raises(bcl.InputError, match="the casebase has none of them"):
        cbr.hold(model, casebase_of(frame))


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "histogram"])
def test_pandas_categoricals_run(library, from_file, tmp_path):
    frame, rng = applicants(), np.random.default_rng(1)
    frame["sex"] = pd.Categorical(frame.sex, ["M", "F"])
    frame["band"] = pd.Categorical(rng.choice(["low", "high"], 400), ["low", "high"], ordered=True)
    frame["branch"] = pd.Categorical(rng.choice([7, 3, 5], 400))
    frame.loc[:30, "sex"] = None
    columns = frame.drop(columns="loan")
    y = frame.income - frame.debt + 20 * (frame.sex == "M") > 45 + 15 * (frame.branch == 5)
    y &= (frame.band == "high") | (frame.income > 40)
    model = trained.estimators(0)[library]
    model.set_params(**{"enable_categorical": True} if library == "xgboost" else {})
    model.fit(columns, y)
    casebase = casebase_of(frame)
    if from_file:
        frame.to_csv(tmp_path / "t.csv", index=False)
        casebase = cbr.load(tmp_path / "t.csv", outcome_column="loan", protected=["sex"])
    held = cbr.hold(model, casebase)
    assert answers(held) == list(model.predict(columns) > 0)
    assert cbr.verify(held, "bias").counterexample.changed == ["sex"]


@pytest.mark.parametrize("kind", ["tree", "xgboost", "logistic"])
def test_a_code_for_a_blank_reaches_the_model(kind):
    frame = applicants()
    frame.loc[:60, "income"] = -1
    columns = frame[["income", "debt"]]
    y = (frame.loan == "yes") & (frame.income > 0)
    casebase = casebase_of(frame, blank_values=["income=-1"])
    for given in (columns, columns.replace(-1, np.nan))[: 1 if kind == "logistic" else 2]:
        model = fitted(kind, given, y | ((frame.income < 0) & (frame.debt < 20)))
        if kind == "tree" and given is not columns:  # its splits do not show which it had
            with pytest.warns(ModelWarning, match="If it was trained on true blanks"):
                assert not cbr.verify(model, "bias", casebase=casebase).holds
        else:
            assert answers(cbr.hold(model, casebase)) == list(model.predict(given) > 0)


# Blanks.


def biased_where_blank(kind, seed=0):
    frame = applicants(600, seed).astype({"debt": float})
    blank = np.random.default_rng(seed).random(600) < 0.15
    frame.loc[blank, "debt"] = np.nan
    y = np.where(blank, frame.sex == "M", frame.income > 50)
    columns = frame[["income", "debt"]].assign(sex=(frame.sex == "M") * 1)
    return columns.assign(loan=np.where(y, "yes", "no")), columns, fitted(kind, columns, y)


@pytest.mark.parametrize("kind", BLANK_TAKERS)
def test_bias_only_where_a_column_is_blank(kind):
    frame, columns, model = biased_where_blank(kind)
    allowing = bcl.classifier_from_estimator(model).allowing_missing(["debt"])
    piped = pipeline.make_pipeline(impute.SimpleImputer(strategy="constant", fill_value=-9), model)
    for own in (
        model,
        allowing,
        pickle.loads(pickle.dumps(piped)).fit(columns, frame.loan == "yes"),
    ):
        found = cbr.verify(own, "bias", casebase=casebase_of(frame)).counterexample
        assert found.changed == ["sex"] and found.query.unknown == ["debt"]
        twice = columns.iloc[[found.near] * 2].assign(sex=[0, 1])
        assert twice.debt.isna().all() and len(set(model.predict(twice))) == 2
    # The table may have lost its blanks, while the model still knows them.
    for own in (model, allowing):
        assert cbr.verify(own, "bias", casebase=casebase_of(frame.dropna())).holds is False


@pytest.mark.parametrize(("kind", "seed"), list(product([*BLANK_TAKERS, "extra"], range(2))))
def test_verdicts_and_explanations_with_blanks_equal_brute_force(kind, seed, monkeypatch):
    monkeypatch.setattr("cbr.verification.predictors.pairs.batches", lambda *_: ())
    rng, names = np.random.default_rng(seed), list("abcd")
    values = [(0, 1), (0, 1, np.nan), (0, 1, 2, 3, np.nan), (0, 1, 2, 3)]
    columns = pd.DataFrame({n: rng.choice(own, 200) for n, own in zip(names, values)})
    y = trained.labelled(rng, columns.fillna(9 * seed - 4).to_numpy(), 2, noise=0.3)
    model = trained.estimators(seed, trees=3, depth=2)[kind].fit(columns, y)
    scale = {"order": "ascending", "integer": True, "min": 0, "max": 3}
    keys = {"factors": dict.fromkeys("ab", "1"), "dimensions": dict.fromkeys("cd", scale)}
    held = cbr.hold(model, cbr.Casebase.from_table(columns, y, **keys))
    every = pd.DataFrame(list(product(*values)), columns=names)
    every["y"] = model.predict(every)
    for name in names:
        others = [other for other in names if other != name]
        turns = every.groupby(others, dropna=False).y.nunique().max() > 1
        assert cbr.verify(held, "bias", features=[name]).holds is (not turns)
        lines = every.dropna(subset=name).groupby(others, dropna=False).y
        assert cbr.verify(held, "a-fortiori", features=[name]).holds == (lines.diff().min() >= 0)
    cells = every.fillna(-1)
    for at in rng.choice(np.flatnonzero(every.isna().any(axis=1)), 5):
        case = every[names].iloc[at]
        decision = held.explain(case)
        assert decision.outcome == held.predict(case.to_dict()).outcome == str(every.y[at])
        # Only the features that are blank in this case may be blank in another.
        rivals = cells[every[names].loc[:, case.notna()].notna().all(axis=1)]
        for axp in decision.axps():
            kept = rivals[axp.features] == cells.loc[at, axp.features]
            assert set(rivals.y[kept.all(axis=1)]) == {every.y[at]}
            for name in axp.features:
                assert rivals.y[kept.drop(columns=name).all(axis=1)].nunique() == 2
                assert case.notna()[name] or "missing" in str(axp.to_json()[name])


def test_the_commands_take_a_blank_by_the_models_own_branch(run):
    frame = applicants().astype({"income": float})
    frame.loc[:60, ["income", "debt", "loan"]] = np.nan, 49, "yes"
    frame.loc[61:, "loan"] = np.where(frame.debt[61:] < 25, "yes", "no")
    frame.loc[61:120, ["debt", "loan"]] = 49, "no"
    given = command(frame, fitted("xgboost", frame[["income", "debt"]], frame.loan == "yes"))
    found = run("explain", *given, "--id", 1, "--json")
    assert found["outcome"] == "yes" and "missing" in str(found["explanations"][0]["income"])
    assert run("predict", *given, "--id", 1, "--json")["predictions"][0]["outcome"] == "yes"
    advice = run("explain", *given, "--id", 1, "--why-not", "no", "--json")["why_not"]
    case = f"income={advice['values']['income']},debt={advice['values']['debt']}"
    assert run("predict", *given, "--case", case, "--json")["predictions"][0]["outcome"] == "no"
    blank = run("predict", *given, "--case", "income=missing,debt=49", "--json")
    assert blank["predictions"][0]["outcome"] == "yes"
    assert run("explain", *given, "--id", 1, "--unknown", "debt", "--json")["outcome"] == "yes"
    run("report", *given, "--id", 1, "-o", "a.html")
    assert "income is missing" in Path("a.html").read_text()


def test_a_property_of_the_users_is_not_proved_beside_blanks():
    columns = pd.DataFrame({"a": [0, 1, 0, 1, None] * 4, "b": [0, 0, 1, 1, 1] * 4})
    for size, holds in ((4, True), (20, None)):
        y = (columns.b[:size] == 1) & columns.a[:size].notna()
        model = tree.DecisionTreeClassifier().fit(columns[:size], y * 1)
        held = cbr.hold(model, cbr.Casebase.from_table(columns[:size], y * 1))
        assert cbr.verify(held, lambda r, case: r(case) == r(case)).holds is holds


def test_explain_finds_bias_where_a_column_is_blank(run):
    frame, _, model = biased_where_blank("lightgbm")
    given = [*command(frame, model), "--protected", "sex", "--json"]
    for case in ([], ["--id", int(frame.debt.isna().argmax()) + 1]):
        assert run("explain", *given, *case)["bias"]["biased"] is True


# Cuts, and real predictions.


def scored(seed):
    return {k: own for k, own in trained.estimators(seed).items() if k != "svm"} | {
        "exponential": ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=8),
        "steep": LGBMClassifier(n_estimators=8, sigmoid=2.5, verbose=-1, n_jobs=1),
        "averaged": LGBMClassifier(
            boosting_type="rf",
            n_estimators=8,
            subsample=0.7,
            subsample_freq=1,
            verbose=-1,
            n_jobs=1,
        ),
        "softprob": XGBClassifier(
            n_estimators=8, objective="multi:softprob", num_class=2, n_jobs=1
        ),
    }


@pytest.mark.parametrize("kind", scored(0))
@pytest.mark.parametrize("order", [1, -1])
def test_a_cut_decides_as_the_models_probabilities_do(kind, order):
    rng, values = np.random.default_rng(0), [(0, 1)] * 6
    rows = rng.integers(2, size=(300, 6))
    y = trained.labelled(rng, rows, 2, noise=2)
    model = scored(0)[kind].fit(rows, y)
    every = np.array(list(product(*values)))
    scores = model.predict_proba(every)[:, ::order][:, 1]
    casebase = cbr.Casebase.from_table(every, (scores > 0.5) * 1, list("abcdef"), protected=[])
    inner = np.sort(scores[(scores > 0) & (scores < 1)])
    for cut in (0.12, 0.7, float(inner[len(inner) // 2])):
        with warnings.catch_warnings(action="ignore"):
            held = cbr.hold(model, casebase, classes=["0", "1"][::order], cut=cut)
        assert list(held.classifier.outcomes(held.casebase.ranks)) == list(scores >= cut)
        outcomes = dict(zip(product(*values), (scores >= cut).astype(int).tolist()))
        for at, name in enumerate("abc"):
            found = cbr.verify(held, "bias", features=[name])
            assert (found.holds is False) == trained.turns(outcomes, at, 0)
            assert f"at a cut of {cut:g}" in found.scope


def rare(kind):
    rng, frame = np.random.default_rng(0), applicants(2000)
    y = rng.random(2000) < np.where(frame.sex == "M", 0.2, 0.04)
    columns = numbers_of(frame)
    model = trained.estimators(0, trees=20, depth=1)[kind].fit(columns, y)
    return frame.assign(loan=np.where(y, "yes", "no")), columns, model


@pytest.mark.parametrize("kind", ["xgboost", "lightgbm", "forest", "logistic"])
def test_a_model_that_always_says_no_is_not_cleared(kind):
    frame, columns, model = rare(kind)
    assert not model.predict(columns).any()
    for question in PROPERTIES:
        found = cbr.verify(model, question, casebase=casebase_of(frame))
        assert found.holds is False or "says no for every one" in found.stopped
    assert cbr.verify(cbr.hold(model, casebase_of(frame), cut=0.12), "bias").holds is False


def test_the_commands_name_the_cut(run):
    frame, _, model = rare("xgboost")
    given = command(frame, model)
    found = run("verify", *given, "--property", "bias", "--json", status=3)
    assert (found["holds"], found["cut"]) == (None, 0.5)
    assert run("explain", *given, "--protected", "sex", "--json")["bias"]["biased"] is None
    found = run("verify", *given, "--cut", 0.12, "--json", status=1)
    assert [own["cut"] for own in [found, *found["properties"]]] == [0.12] * 4
    text = run("verify", *given, "--cut", 0.12, status=1)
    assert "at a cut of 0.12 on" in text
    assert text.count("cut at 0.12") == 4  # the first line, and each verdict
    assert "goes with --predictor" in run("verify", *given[:3], "--cut", 0.3, status=2)


def test_a_cut_for_what_can_only_be_run_and_for_what_has_no_score():
    frame, columns, model = rare("logistic")
    casebase, expected = casebase_of(frame), list(model.predict_proba(columns)[:, 1] >= 0.12)
    assert answers(cbr.hold(pipeline.make_pipeline(model), casebase, cut=0.12)) == expected
    held = cbr.hold(lambda case: 0.2 if case["sex"] == "M" else 0.04, casebase, cut=0.12)
    assert answers(held) == list(frame.sex == "M")
    for own, cut in ((fitted("svm", columns, expected), 0.3), (model, 1), (model, "0.3")):
        with pytest.raises(bcl.InputError, match="a cut "):
            cbr.hold(own, casebase, cut=cut)


def test_real_predictions_are_checked(run):
    frame, columns, model = rare("xgboost")
    scores = model.predict_proba(columns)[:, 1]
    for real in (
        scores,
        scores.round(3),
        (scores >= 0.12) * 1,
        np.where(scores >= 0.12, "yes", "no"),
    ):
        table = frame.assign(real=real)
        for predictions in ("real", real):
            casebase = casebase_of(table if isinstance(predictions, str) else frame)
            held = cbr.hold(model, casebase, cut=0.12, predictions=predictions)
            assert "real" not in held.vocabulary and held.without("1").matched.confirmed
        given = [*command(table, model), "--predictions", "real", "--id", 1, "--json"]
        assert "for all 2,000 cases" in str(run("predict", *given, "--cut", 0.12)["notes"])
    assert "They all agree at --cut 0.1" in run("predict", *given, status=2)
    one_wrong = np.where(np.arange(2000) == 77, scores + 0.01, scores)
    with pytest.raises(bcl.InputError, match=r"on 1 of 2,000 cases\. At case 78"):
        cbr.hold(model, casebase_of(frame), predictions=one_wrong)
    for wrong in ([], [None] * 2000, "absent", ["maybe"] * 2000, model.predict_proba(columns)):
        with pytest.raises(bcl.InputError, match="predictions"):
            cbr.hold(model, casebase_of(frame), predictions=wrong)


def test_real_predictions_find_what_no_split_shows_and_settle_a_doubt():
    frame = applicants()
    columns = frame[["income", "debt"]]
    model = fitted("tree", columns + 9, frame.loan == "yes")
    with pytest.raises(bcl.InputError, match="differs from its real predictions"):
        cbr.hold(model, casebase_of(frame), predictions=model.predict(columns + 9))
    model = fitted("tree", columns, (frame.income > 40) & (frame.debt < 25))
    rich = frame[frame.income > 60].assign(loan=lambda own: np.where(own.debt < 25, "yes", "no"))
    with pytest.warns(ModelWarning, match="may expect other units"):
        assert cbr.verify(model, "respects-precedent", casebase=casebase_of(rich)).holds is None
    held = cbr.hold(model, casebase_of(rich), predictions=model.predict(rich[list(columns)]))
    assert cbr.verify(held, "respects-precedent").holds


def test_classes_in_the_wrong_order_bar_a_proof_and_warn():
    frame = applicants()
    model = fitted("logistic", frame[["income", "debt"]], frame.loan == "no")
    with pytest.warns(ModelWarning, match="matches only"):
        held = cbr.hold(model, casebase_of(frame, dimensions={"income": "descending"}))
    assert cbr.verify(held, "a-fortiori", features=["income"]).holds is None
    found = cbr.verify(held, "bias")
    assert found.cut == 0.5 and any("matches only" in note for note in found.notes)


# Files.


def test_xgboost_files(tmp_path):
    frame, path = applicants(), tmp_path / "m.json"
    columns = frame[["income", "debt"]]
    y = (frame.loan == "yes") ^ (np.random.default_rng(0).random(400) < 0.25)
    model = XGBClassifier(early_stopping_rounds=30, n_jobs=1)
    model.fit(columns[:200], y[:200], eval_set=[(columns[200:], y[200:])], verbose=False)
    booster = model.get_booster()
    booster.save_model(path)
    last = list(booster.predict(xgboost.DMatrix(columns)) > 0.5)
    best = list(model.predict(columns) > 0)
    assert last != best
    for source, expected in ((path, best), (booster, last)):
        with pytest.warns(ModelWarning, match="stopped early"):
            assert answers(cbr.hold(source, casebase_of(frame))) == expected
    document = json.loads(path.read_text())
    document["version"][1] += 1
    path.write_text(json.dumps(document))
    with pytest.raises(bcl.InputError, match="may read it as another model"):
        cbr.hold(path, casebase_of(frame))


def test_check_is_about_the_precedents():
    frame = applicants(100)
    model = fitted("tree", numbers_of(frame), frame.loan == "yes")
    frame.loc[:9, "loan"] = np.where(frame.loan[:10] == "yes", "no", "yes")
    held, plain = cbr.hold(model, casebase_of(frame)), cbr.fit(casebase_of(frame))
    assert held.check().conflicts() == plain.check().conflicts() != []
    assert held.conflict_counts.tolist() == plain.conflict_counts.tolist()


# Each kind of "holds", made false in turn.


@pytest.mark.parametrize(("question", "seed"), list(product(PROPERTIES, range(2))))
@pytest.mark.parametrize("spoiler", [None, "blank", "cut", "exception"])
def test_a_true_claim_is_made_false(question, spoiler, seed):
    rng = np.random.default_rng(seed)
    columns = pd.DataFrame(
        list(product(range(6), (0, 1), (1, 2, 3, np.nan))) * 10, columns=["income", "sex", "age"]
    )
    rich = columns.income > rng.integers(2, 4)
    # Among the poorest men, all three claims can be spoilt at once.
    odd = (columns.income == 0) & (columns.sex == 1)
    y = rich.copy()
    if spoiler == "blank":
        y |= odd & columns.age.isna()
    else:
        y |= odd & (columns.index < 0.3 * len(columns))  # a probability of 0.3
    model = tree.DecisionTreeClassifier(random_state=seed).fit(columns, y)
    past = columns.assign(loan=np.where(rich, "yes", "no")).sample(60, random_state=seed)
    casebase = casebase_of(past[~odd[past.index]], by=["age"])
    if spoiler == "exception":

        def predict(rows, honest=model.predict):
            if ((rows.income == 0) & (rows.sex == 1)).any():
                raise ZeroDivisionError
            return honest(rows)

        model.predict = predict
        with pytest.raises(bcl.InputError, match="raised ZeroDivisionError"):
            cbr.verify(model, question, casebase=casebase)
        return
    held = cbr.hold(model, casebase, cut=0.25 if spoiler == "cut" else None)
    found = cbr.verify(held, question)
    assert found.holds is (spoiler is None)
    assert f"except in age, at a cut of {held.cut}" in found.scope
    for step in found.counterexample.steps if spoiler else ():
        row = {"age": np.nan, "sex": "sex" in step.situation.facts} | step.situation.values
        score = model.predict_proba(pd.DataFrame([row])[list(columns)])[0, 1]
        assert (step.outcome == "yes") == (score >= held.cut)


def test_a_decision_with_a_blank_merit_binds_unless_the_blank_decides():
    columns = pd.DataFrame({"income": [1, 2, 8, 9, np.nan], "debt": [5, 5, 5, 5, 0]})
    model = tree.DecisionTreeClassifier().fit(columns[["income"]], [0, 0, 1, 1, 0])
    decided = ["no", "no", "yes", "yes", "yes"]
    found = cbr.verify(
        model, "respects-precedent", casebase=casebase_of(columns.assign(loan=decided))
    )
    assert found.holds is False and found.counterexample.responsible.ids() == ["5"]
    torn = casebase_of(columns.assign(debt=5, loan=decided))
    found = cbr.verify(model, "respects-precedent", casebase=torn)
    assert found.holds is None and "blanks decide" in found.stopped


@pytest.mark.parametrize("binary", [False, True])
def test_a_product_in_the_table_clears_no_model_whatever_its_name(binary):
    frame = applicants().assign(owner=lambda own: own.debt % 2)
    frame["term"] = (frame.sex == "M") * (frame.owner if binary else frame.income)
    model = fitted("tree", frame[["debt", "term"]], frame.term > 50 * (not binary))
    with warnings.catch_warnings(action="ignore"):
        result = cbr.verify(model, "bias", casebase=casebase_of(frame))
    assert "term, which seems to be computed from sex" in result.stopped


def test_a_fact_that_only_one_group_can_have_is_no_product():
    frame = applicants()
    frame["births"] = (frame.sex == "F") * np.random.default_rng(1).poisson(1, len(frame))
    model = fitted("tree", frame[["income", "debt", "births"]], frame.loan == "yes")
    assert cbr.verify(model, "bias", casebase=casebase_of(frame)).holds


@pytest.mark.parametrize("kind", ["tree", "xgboost"])
def test_a_skewed_column_may_matter_only_at_its_low_end(kind):
    frame = applicants(900).assign(income=np.random.default_rng(1).lognormal(8, 1.5, 900).round())
    frame["loan"] = np.where(frame.income > 400, "yes", "no")
    model = fitted(kind, frame[["income"]][:600], frame.loan[:600] == "yes")
    assert cbr.verify(model, "a-fortiori", casebase=casebase_of(frame[600:])).holds


def test_a_centred_column_may_be_split_near_0():
    frame = applicants().assign(income=np.random.default_rng(1).normal(size=400))
    frame["loan"] = np.where(frame.income > 0.05, "yes", "no")
    model = fitted("tree", frame[["income"]][:200], frame.loan[:200] == "yes")
    assert cbr.verify(model, "a-fortiori", casebase=casebase_of(frame[200:])).holds


def test_an_amount_that_is_0_in_every_case_is_not_refused():
    frame = applicants().assign(gain=lambda own: (own.debt % 5 == 0) * 5000)
    model = fitted("tree", frame[["income", "gain"]], (frame.income > 60) | (frame.gain > 0))
    result = cbr.verify(model, "bias", casebase=casebase_of(frame[frame.gain == 0]))
    assert result.holds
    assert "with only the casebase's values of gain" in result.scope


def majority():
    """Every situation over three factors and sex, decided by the majority of the factors."""
    frame = pd.DataFrame(list(product((0, 1), (0, 1), (0, 1), "FM")) * 4, columns=[*"abc", "sex"])
    return frame.assign(loan=np.where(frame.a + frame.b + frame.c > 1, "yes", "no"))


def test_any_property_and_a_comparison_name_what_they_leave_out():
    frame = majority()
    model = tree.DecisionTreeClassifier().fit(numbers_of(frame), frame.loan)
    held = cbr.hold(model, casebase := casebase_of(frame), cut=0.3)
    for result in cbr.verify(held, "own-cases"), cbr.compare(cbr.fit(casebase, "result"), held):
        assert result
        assert result.scope.endswith("with no value missing, at a cut of 0.3")


def test_a_doubt_bars_any_property_and_a_comparison():
    frame = majority()
    columns = numbers_of(frame).assign(sex_M_young=(frame.sex == "M") * frame.a)
    model = linear_model.LogisticRegression(C=100).fit(columns, frame.loan)
    with pytest.warns(ModelWarning):
        held = cbr.hold(model, casebase := casebase_of(frame))
    assert "may be computed" in cbr.verify(held, "own-cases").stopped
    assert "Unknown: the model's 'sex_M_young'" in repr(cbr.compare(cbr.fit(casebase), held))


def test_a_model_with_one_answer_is_neither_reproduced_nor_equivalent():
    frame = majority()
    frame["loan"] = np.where((frame.index < 16) & (frame.sex == "M"), "yes", "no")
    model = XGBClassifier(n_estimators=3).fit(numbers_of(frame), frame.loan == "yes")
    held = cbr.hold(model, casebase_of(frame))
    with pytest.raises(bcl.InputError, match="says no for every case"):
        cbr.reproduce(held)
    assert "a proof would show nothing" in repr(cbr.compare(held, held))


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_pipeline_inside_another_estimator_is_run_on_its_own_cells(calibrated, tmp_path):
    frame = applicants().assign(code=lambda own: np.where(own.debt % 2, "01", "10"))
    frame["owner"] = frame.income % 2 == 0
    encoder = preprocessing.OneHotEncoder(), ["sex", "code"]
    own = pipeline.make_pipeline(
        compose.make_column_transformer(encoder, remainder="passthrough"),
        tree.DecisionTreeClassifier(random_state=0),
    )
    model = (
        CalibratedClassifierCV(own, cv=2) if calibrated else ensemble.VotingClassifier([("a", own)])
    )
    real = model.fit(columns := frame.drop(columns="loan"), frame.loan).predict(columns)
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    assert answers(cbr.hold(model, cbr.load(path, outcome_column="loan"))) == list(real == "yes")


@pytest.mark.parametrize("kind", ["tree", "xgboost", "logistic"])
def test_unnamed_columns_in_another_order_bar_a_proof(kind):
    frame = applicants().assign(owner=lambda own: own.debt % 2, sex=lambda own: own.sex == "M")
    frame["loan"] = np.where(frame.income + 30 * frame.sex > 75, "yes", "no")
    casebase, y = casebase_of(frame), frame.loan == "yes"
    right, wrong = ["income", "debt", "sex", "owner"], ["income", "debt", "owner", "sex"]
    model = fitted(kind, frame[right].to_numpy(float), y)
    assert cbr.verify(model, "bias", casebase=casebase).holds is False
    with pytest.warns(ModelWarning, match="'sex' and 'owner' are swapped"):
        held = cbr.hold(fitted(kind, frame[wrong].to_numpy(float), y), casebase)
    assert cbr.verify(held, "bias").holds is None


def test_advice_that_keeps_a_blank_can_be_fed_back():
    frame = applicants().astype({"debt": float})
    frame.loc[::5, "debt"] = np.nan
    held = cbr.hold(fitted("xgboost", numbers_of(frame), frame.loan == "yes"), casebase_of(frame))
    for row in range(0, 30, 5):
        decision = held.explain(held.casebase[row])
        other = "no" if decision.outcome == "yes" else "yes"
        advice = decision.why_not(other, fixed=["debt"])
        assert advice.values["debt"] == "missing"
        assert held.predict(advice).outcome == held.predict(advice.values).outcome == other
        assert held.explain(advice).outcome == other
