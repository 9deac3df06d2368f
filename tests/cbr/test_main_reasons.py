"""Main reasons equal a literal reading of their definition, by the library's own predictions."""

import json
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, neighbors, pipeline, preprocessing, tree

import cbr
from tests.reference.casebases import seeds
from tests.reference.trained import XGBClassifier

pytestmark = pytest.mark.filterwarnings("ignore::cbr.ModelWarning")
VALUES = {"income": range(12), "debt": range(6), "owner": (0, 1), "sex": "FM", "job": "abc"}
MODELS = {
    "tree": lambda: tree.DecisionTreeClassifier(max_depth=4, random_state=0),
    "forest": lambda: ensemble.RandomForestClassifier(8, random_state=0),
    "xgboost": lambda: XGBClassifier(n_estimators=8, max_depth=3),
    "linear": linear_model.LogisticRegression,
    "neighbours": neighbors.KNeighborsClassifier,
}


def table(seed, classes=2, blanks=False):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.choice(list(own), 150) for name, own in VALUES.items()})
    merit = frame.income - frame.debt + 3 * (frame.owner + (frame.sex == "M") - (frame.job == "b"))
    frame["y"] = pd.qcut(merit + rng.normal(0, 2, 150), classes, labels=False)
    if blanks:
        frame.loc[::4, "income"] = frame.loc[::6, "debt"] = np.nan
    return frame


def columns(frame):
    typed = frame[list(VALUES)].astype(
        {n: pd.CategoricalDtype(list(VALUES[n])) for n in ("sex", "job")}
    )
    return pd.get_dummies(typed).astype(float)


def held(kind, frame, cut=None, **options):
    model = MODELS[kind]().fit(columns(frame), frame.y)
    casebase = cbr.Casebase.from_table(frame, outcome_column="y", protected=["sex"], **options)
    return model, cbr.hold(model, casebase, cut=cut)


def check(found, frame, score, predict, admitted=None):
    """`score` gives a column for each class. The gain is in the best wanted one's lead, except that
    with two classes it is in the wanted one's own score."""
    changes = [(name, value) for name, own in VALUES.items() for value in own]
    changed = pd.concat([frame, *(frame.assign(**{name: value}) for name, value in changes)])
    scores = score(changed).reshape(1 + len(changes), len(frame), -1)
    outcomes = predict(changed).reshape(-1, len(frame))
    allowed = np.reshape(admitted(changed) if admitted else outcomes >= 0, outcomes.shape)
    assert [case.outcome for case in found] == list(map(str, outcomes[0]))
    for row, case in enumerate(found):
        goal, classes = int(case.wanted), np.arange(scores.shape[2])
        wanted = classes >= goal if goal > outcomes[0, row] else classes <= goal
        own = scores[:, row, wanted].max(axis=1)
        own = own if len(classes) == 2 else own - scores[:, row, ~wanted].max(axis=1)
        gains = {c: own[at] - own[0] for at, c in enumerate(changes, 1) if allowed[at, row]}
        most = {n: max([0, *(g for (f, _), g in gains.items() if f == n)]) for n in VALUES}
        expected = sorted((gain for gain in most.values() if gain > 1e-6), reverse=True)[:3]
        assert [r.gain for r in case.main_reasons] == pytest.approx(expected, abs=1e-5)
        for reason in case.main_reasons:
            name, now = reason.feature, frame[reason.feature].iloc[row]
            assert gains[name, reason.best] == pytest.approx(reason.gain, abs=1e-5)
            assert reason.gain == pytest.approx(most[name], abs=1e-5)
            after = outcomes[1 + changes.index((name, reason.best)), row]
            assert (reason.outcome, reason.enough) == (str(after), wanted[after])
            assert reason.value == (None if pd.isna(now) else now)
            assert reason.protected == (name == "sex")
            if name in ("income", "debt") and not pd.isna(now):
                ties = [v for (f, v), g in gains.items() if f == name and g >= most[name] - 1e-12]
                assert abs(reason.best - now) <= min(abs(value - now) for value in ties)
    assert sum(len(case.main_reasons) for case in found) > len(frame) / 2


def run(method):
    return lambda frame: method(columns(frame))


@pytest.mark.parametrize(("kind", "seed"), list(product(MODELS, seeds(1))))
def test_two_outcomes(kind, seed):
    frame = table(seed)
    model, reasoner = held(kind, frame)
    found = cbr.main_reasons(reasoner)
    check(found, frame, run(model.predict_proba), run(model.predict))
    assert found.unit == "probability"
    assert {case.exact for case in found} == {kind != "neighbours"}
    assert any("known values only" in note for note in found.notes) == (kind == "neighbours")


@pytest.mark.parametrize("kind", ["tree", "forest", "xgboost"])
def test_blanks_and_a_cut(kind):
    frame = table(1, blanks=True)
    model, reasoner = held(kind, frame, cut=0.7)
    score = run(model.predict_proba)
    check(cbr.main_reasons(reasoner), frame, score, lambda f: (score(f)[:, 1] >= 0.7).astype(int))


@pytest.mark.parametrize("kind", ["forest", "linear"])
def test_grades(kind):
    frame = table(2, classes=3)
    model, reasoner = held(kind, frame)
    raw = model.decision_function if kind == "linear" else lambda x: 8 * model.predict_proba(x)
    found = cbr.main_reasons(reasoner)
    check(found, frame, run(raw), run(model.predict))
    assert found.unit == "lead"
    low = frame[model.predict(columns(frame)) < 2]
    check(cbr.main_reasons(reasoner, low, wanted=2), low, run(raw), run(model.predict))


@pytest.mark.parametrize("kind", ["xgboost", "linear", "neighbours"])
def test_constraints(kind):
    def admitted(frame):
        return ((frame.owner == 0) | (frame.income > 3)).to_numpy()

    frame = table(3)
    frame = frame[admitted(frame)]
    model, reasoner = held(kind, frame, constraints=["owner -> income > 3"])
    check(cbr.main_reasons(reasoner), frame, run(model.predict_proba), run(model.predict), admitted)


@pytest.mark.parametrize("kind", ["forest", "linear"])
def test_new_cases_keep_their_true_numbers(kind):
    model, reasoner = held(kind, table(4))
    new = table(5)[:40].drop(columns="y").assign(debt=lambda frame: frame.debt + 0.25)
    check(cbr.main_reasons(reasoner, new), new, run(model.predict_proba), run(model.predict))


def test_a_pipeline_keeps_to_the_range_seen():
    frame = table(9)
    frame, names = frame[frame.debt > 1], ["income", "debt"]
    logarithm = preprocessing.FunctionTransformer(np.log1p)
    model = pipeline.make_pipeline(logarithm, MODELS["linear"]()).fit(frame[names], frame.y)
    reasoner = cbr.hold(model, cbr.Casebase.from_table(frame, outcome_column="y"))
    found = cbr.main_reasons(reasoner, wanted=1)
    assert {(r.feature, r.best) for case in found for r in case.main_reasons} == {
        ("income", 11),
        ("debt", 2),
    }


def test_a_regressor_gains_in_its_amount():
    frame = table(10, classes=4)
    model = ensemble.GradientBoostingRegressor(n_estimators=8, learning_rate=0.5, random_state=0)
    amount = run(model.fit(columns(frame), frame.y).predict)
    casebase = cbr.Casebase.from_table(frame, outcome_column="y", protected=["sex"])
    found = cbr.main_reasons(cbr.hold(model, casebase))
    assert found.unit == "score"
    for name, own in VALUES.items():
        rises = np.array([amount(frame.assign(**{name: value})) for value in own]) - amount(frame)
        for case, rise in zip(found, rises.T):
            most = rise.max() if case.wanted > case.outcome else -rise.min()
            gains = {reason.feature: reason.gain for reason in case.main_reasons}
            if name in gains:
                assert gains[name] == pytest.approx(most)
            else:
                assert most <= 1e-9 + (min(gains.values()) if len(gains) == 3 else 0)


def test_a_scorecard():
    frame = table(6)
    card = cbr.fit(
        cbr.Casebase.from_table(frame, outcome_column="y", protected=["sex"]), "scorecard"
    )

    def answers(name, kind):
        return lambda f: np.array(
            [kind(getattr(p, name)) for p in card.predict_all(f[list(VALUES)])]
        )

    points = answers("score", float)
    found = cbr.main_reasons(card)
    check(found, frame, lambda f: np.outer(points(f), [-1, 1]), answers("outcome", int))
    assert found.unit == "points"


def test_a_function_without_a_score():
    casebase = cbr.Casebase.from_table(table(7), outcome_column="y")
    reasoner = cbr.hold(lambda case: int(case["income"] - case["debt"] > 6), casebase)
    case = {"income": 5, "debt": 2, "owner": 1, "sex": "F", "job": "a"}
    found = cbr.main_reasons(reasoner, [case])
    assert found.unit == "outcomes" and not found[0].exact
    assert found[0].main_reasons == (("income", 1, True, 5, 9, "1", False),)


def test_results_and_refusals():
    frame = table(8).set_axis(range(100, 250))
    _, reasoner = held("xgboost", frame)
    found = cbr.main_reasons(reasoner, most=2, wanted=1)
    joined = frame.join(found.to_frame())
    assert (joined.feature_1.isna() == (joined.predicted == 1)).all()
    assert (joined.gain_1.fillna(0) >= joined.gain_2.fillna(0)).all() and "gain_3" not in joined
    assert found.to_frame("polars")["feature_1"].null_count() == (joined.predicted == 1).sum()
    refused = next(case for case in found if case.wanted)
    assert json.loads(json.dumps(refused.to_json()))["main_reasons"][0]["gain"] > 0
    assert pickle.loads(pickle.dumps(found)) == found
    for options in ({"most": 0}, {"wanted": "maybe"}, {"wanted": "?"}):
        with pytest.raises(cbr.InputError):
            cbr.main_reasons(reasoner, **options)
    with pytest.raises(cbr.InputError, match="need a score"):
        cbr.main_reasons(cbr.fit(reasoner.given))
