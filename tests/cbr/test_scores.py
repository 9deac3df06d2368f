"""A trained model's score: a fortiori and bias at every cut, and the largest change."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import calibration, ensemble, linear_model, pipeline, preprocessing, tree

import cbr
from bcl.trained.links import Link
from tests.reference import trained
from tests.reference.casebases import seeds
from tests.reference.trained import KINDS, XGBClassifier

NAMES, VALUES = list("abcde"), [(0, 1)] * 3 + [(0, 1, 2, 3)] * 2
SCALE = {"order": "ascending", "integer": True, "min": 0, "max": 3}
EVERY = np.array(list(product(*VALUES)))
MODULES = "cbr.verification.predictors"


def row_of(situation):
    return [np.nan if i in situation.blank else float(situation.value(i)) for i in range(5)]


def table(rows, y, **more):
    scales = dict.fromkeys(NAMES[3:], SCALE)
    factors = dict.fromkeys(NAMES[:3], "1")
    return cbr.Casebase.from_table(
        rows, y, NAMES, outcomes=["0", "1"], factors=factors, dimensions=scales, **more
    )


def check_pair(pair, model, varied):
    rows = np.array([row_of(situation) for situation in pair.situations])
    assert model.predict_proba(rows)[:, 1].tolist() == pytest.approx(pair.scores, abs=1e-12)
    assert min(pair.scores) < pair.cut <= max(pair.scores)
    differing = {n for n, a, b in zip(NAMES, *np.nan_to_num(rows, nan=-1)) if a != b}
    assert differing == set(pair.changed) <= set(varied)
    return rows


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS[:-1], seeds(1))))
def test_scores_equal_brute_force(kind, seed, monkeypatch):
    # Only the exact searches are left to find anything that the few cases do not show.
    for module in ("pairs", "score_pairs"):
        monkeypatch.setattr(f"{MODULES}.{module}.batches", lambda *_, **__: ())
    monkeypatch.setattr(f"{MODULES}.score_pairs._ROUNDS", 1)
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    rows = EVERY[rng.integers(len(EVERY), size=150)]
    y = (rows @ [2, 0.3, 0, 1, 0.3] + rng.normal(size=150) > 3.1).astype(int)
    model = trained.estimators(seed, trees=5, depth=2)[kind].fit(rows, y)
    scores = model.predict_proba(EVERY)[:, 1].astype(float).reshape(2, 2, 2, 4, 4)
    answers = model.predict(rows)
    few = np.r_[np.flatnonzero(answers == 0)[:3], np.flatnonzero(answers == 1)[:3]]
    held = cbr.hold(model, table(rows[few], answers[few]), cut=0.45 if seed % 2 else None)
    for axis, name in enumerate(NAMES):
        found = cbr.verify(held, "a-fortiori", features=[name])
        assert found.at_every_cut == (np.diff(scores, axis=axis).min() > -1e-9)
        if not found.at_every_cut:
            weaker, stronger = check_pair(found.of_score.pair, model, name)
            assert weaker[axis] < stronger[axis]
            assert found.of_score.pair.scores[0] > found.of_score.pair.scores[1]
    for axes in ((2,), (4,), (1, 4)):
        names = [NAMES[axis] for axis in axes]
        if any(axis < 3 and not np.ptp(rows[few, axis]) for axis in axes):
            continue
        found, truth = cbr.verify(held, "bias", features=names), np.ptp(scores, axes).max()
        largest = found.largest_change
        assert found.at_every_cut == (truth < 1e-9) and largest.tight
        assert largest.real - 1e-6 <= largest.low <= truth + 1e-6
        assert truth - 1e-6 <= largest.high <= truth * 1.002 + 1e-6
        if truth > 1e-9:
            check_pair(largest.pair, model, names)


def regression_trees(values):
    """Return boosting whose trees give these `values` for (a, b) = 00, 01, 10 and 11, after a
    first tree that decides by c."""
    rows, y = EVERY, EVERY[:, 2]
    model = ensemble.GradientBoostingClassifier(n_estimators=len(values) + 1, learning_rate=1)
    model.fit(rows, y)
    for at, own in enumerate(values, 1):
        cell = 2 * rows[:, 0] + rows[:, 1]
        model.estimators_[at, 0] = part = tree.DecisionTreeRegressor().fit(rows, cell)
        leaves = part.tree_.children_left < 0
        part.tree_.value[leaves, 0, 0] = np.array(own)[part.tree_.value[leaves, 0, 0].astype(int)]
    return model, table(rows, y)


@pytest.mark.parametrize(
    ("last", "expected"), [(0.3, True), (0.3 - 1e-10, None), (0.3 - 1e-6, False), (0, False)]
)
def test_rounding_is_no_fault_and_a_small_fault_is_not_hidden(last, expected):
    # In binary, 0.1 + 0.2 exceeds 0.3.
    model, casebase = regression_trees([[0.1, 0.1, 0, 0], [0.2, 0.2, 0, 0], [0, 0, 0.3, last]])
    for asked in ("a-fortiori", "bias"):
        found = cbr.verify(model, asked, casebase=casebase, features="a")
        assert found.holds and found.at_every_cut is expected
        if expected is False:
            moved = cbr.hold(model, casebase, cut=found.of_score.pair.cut)
            assert cbr.verify(moved, asked, features="a").holds is False
    assert (found.largest_change.high is None) == (expected is None)


def test_a_fault_outside_the_constraints_is_neither_shown_nor_denied():
    model, _ = regression_trees([[0, 0, 0, -0.5]])
    rows = EVERY[EVERY[:, :2].sum(axis=1) < 2]
    casebase = table(rows, rows[:, 2], constraints=["~(a & b)"])
    found = cbr.verify(model, "bias", casebase=casebase, features="a")
    assert found.holds and found.at_every_cut is None and "constraints" in found.of_score.stopped
    assert found.largest_change.low == 0 < found.largest_change.high


def test_a_fault_that_needs_a_blank_is_found():
    rng = np.random.default_rng(0)
    rows = EVERY[rng.integers(len(EVERY), size=600)].astype(float)
    rows[:150, 4] = np.nan
    chance = np.where(rows[:, 2], np.where(np.isnan(rows[:, 4]) & (rows[:, 0] > 0), 0.7, 1), 0)
    y = (rng.random(600) < chance).astype(int)
    model = tree.DecisionTreeClassifier(max_depth=3, random_state=0).fit(rows, y)
    found = cbr.verify(model, "a-fortiori", casebase=table(rows, y), features="a")
    assert found.holds and found.at_every_cut is False
    assert np.isnan(check_pair(found.of_score.pair, model, "a")[:, 4]).all()


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"income": rng.integers(10, 99, 400), "male": rng.integers(2, size=400)})
    frame["paid"] = (frame.income + 8 * frame.male + rng.normal(0, 9, 400) > 60).astype(int)
    return frame, cbr.Casebase.from_table(frame, outcome_column="paid", protected=["male"])


def test_a_linear_model_is_bounded_between_its_known_numbers(loans):
    frame, casebase = loans
    model = linear_model.LogisticRegression().fit(frame[["income", "male"]], frame.paid)
    largest = cbr.verify(model, "bias", casebase=casebase).largest_change
    assert largest.high == pytest.approx(np.tanh(model.coef_[0, 1] / 4))
    assert 0.95 * largest.high < largest.low <= largest.high
    assert cbr.verify(model, "bias", casebase=casebase, features="income").largest_change.high == 1


@pytest.mark.filterwarnings("ignore::cbr.ModelWarning")
def test_what_withholds_a_proof_withholds_it_at_every_cut(loans):
    frame, casebase = loans
    model = XGBClassifier(n_estimators=5, monotone_constraints=(1,), n_jobs=1)
    model.fit(frame[["income"]], frame.paid)
    for asked in ("a-fortiori", "bias"):
        assert cbr.verify(model, asked, casebase=casebase).at_every_cut is True
        found = cbr.verify(cbr.hold(model, casebase, cut=0.999), asked)
        assert found.at_every_cut is None and "every one" in found.of_score.stopped
    assert found.largest_change.high is None
    copied = frame.assign(copy=frame.male)
    model = linear_model.LogisticRegression().fit(copied[["income", "copy"]], frame.paid)
    casebase = cbr.Casebase.from_table(copied, outcome_column="paid", protected=["male"])
    found = cbr.verify(model, "bias", casebase=casebase)
    assert found.at_every_cut is None is found.largest_change.high
    assert "computed from male" in found.largest_change.why_not


def test_a_model_that_can_only_be_run_gets_no_proof(loans, monkeypatch):
    monkeypatch.setattr(f"{MODULES}.search.PREDICTIONS", 2000)

    def scored(case):
        return case["income"] / 100 + 0.05 * (case["male"] and case["income"] < 30)

    held = cbr.hold(scored, loans[1], cut=0.6)
    found = cbr.verify(held, "bias")
    assert (found.holds, found.at_every_cut, found.cases_changed) == (None, False, [])
    assert found.largest_change.low == pytest.approx(0.05) and found.largest_change.high is None
    assert held.scores()[0] == scored(loans[0].iloc[0])
    wobbling = cbr.hold(
        lambda case: case["income"] / 100 + 1e-16 * case["male"], loans[1], cut=0.555
    )
    assert cbr.verify(wobbling, "bias").at_every_cut is None
    found = cbr.verify(lambda c: c["income"] + 9 * c["male"] > 60, "bias", casebase=loans[1])
    assert (found.holds, found.at_every_cut, found.largest_change) == (False, None, None)
    assert len(found.cases_changed) == loans[0].income.between(52, 60).sum()


def test_a_search_that_is_cut_short_still_bounds_the_change(monkeypatch):
    rng = np.random.default_rng(0)
    y = trained.labelled(rng, EVERY, 2)
    for kind, limit in product(("forest", "boosting"), ("_TURNS", "_BOUNDS")):
        model = trained.estimators(0, trees=6, depth=4)[kind].fit(EVERY, y)
        truth = np.ptp(model.predict_proba(EVERY)[:, 1].reshape(2, -1), 0).max()
        with monkeypatch.context() as patch:
            patch.setattr(f"bcl.trained.largest_change.{limit}", 1)
            found = cbr.verify(model, "bias", casebase=table(EVERY, y), features="a")
        assert found.largest_change.low == pytest.approx(truth)
        assert truth < found.largest_change.high <= 1 and not found.largest_change.tight


@pytest.mark.parametrize(
    ("lead", "probability"),
    [
        (lambda p: 3 * np.log(p / (1 - p)) + 1, lambda s: 1 / (1 + np.exp((1 - s) / 3))),
        (lambda p: 8 * p**3 - 4, lambda s: np.cbrt(np.clip((s + 4) / 8, 0, 1))),
        (lambda p: np.ceil(4 * p) - 2.0, lambda s: np.clip(np.floor(s + 2) / 4, 0, 1)),
    ],
)
def test_a_link_bounds_each_rise(lead, probability):
    rng = np.random.default_rng(0)
    lowest, width, gain = rng.uniform(-5, 3, 300), *rng.exponential(1, (2, 300))
    sums = np.linspace(lowest, lowest + width, 3000)
    truth = (probability(sums + gain) - probability(sums)).max(axis=0)
    bound = Link(lead, 0).rise(lowest, lowest + width, gain)
    assert (truth <= bound + 1e-12).all() and np.median(bound - truth) < 0.1


def test_a_fortiori_within_groups_is_refused(loans):
    frame = loans[0].rename(columns={"male": "court"})
    model = linear_model.LogisticRegression().fit(frame[["income", "court"]], frame.paid)
    grouped = {"outcome_column": "paid", "within": "court"}
    with pytest.raises(cbr.InputError, match="one set of directions"):
        cbr.verify(model, "a-fortiori", casebase=cbr.Casebase.from_table(frame, **grouped))


def test_a_blank_that_the_table_has_is_tried_as_a_protected_value(loans):
    frame = loans[0].assign(male=loans[0].male.where(loans[0].index % 4 > 0))
    frame["paid"] = (frame.income > 60) | frame.male.isna()
    columns = frame[["income", "male"]]
    model = tree.DecisionTreeClassifier(random_state=0).fit(columns, frame.paid)
    casebase = cbr.Casebase.from_table(frame, outcome_column="paid", protected=["male"])
    changes = cbr.verify(model, "bias", casebase=casebase).changes
    assert changes.complete and len(changes.cases) == (frame.income <= 60).sum()
    blanked = [change for change in changes.cases if change.values == {"male": "missing"}]
    assert len(blanked) == (~frame.paid).sum()


def test_a_regressor_says_why_it_has_no_answer_for_every_cut(loans):
    frame, casebase = loans
    model = linear_model.Ridge().fit(frame[["income"]], frame.paid)
    found = cbr.verify(model, "a-fortiori", casebase=casebase)
    assert found.holds and found.at_every_cut is None and "an amount" in found.of_score.stopped


def test_a_score_that_is_not_read_says_so(loans):
    frame, casebase = loans
    final = linear_model.SGDClassifier(loss="modified_huber", alpha=1, random_state=0)
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), final)
    found = cbr.verify(model.fit(frame[["income", "male"]], frame.paid), "bias", casebase=casebase)
    assert found.largest_change.high is None and "known way" in found.largest_change.why_not


@pytest.mark.parametrize(
    ("kind", "method"),
    list(product(("forest", "xgboost", "logistic"), (None, "sigmoid", "isotonic"))),
)
def test_a_calibrated_pipeline_is_bounded_in_its_own_scores(kind, method):
    rng = np.random.default_rng(0)
    every = pd.DataFrame(EVERY, columns=NAMES)
    rows = every.sample(300, replace=True, random_state=0, ignore_index=True)
    y = (rows @ [2, 0.3, 0, 1, 0.3] + rng.normal(size=300) > 3.1).astype(int)
    model = trained.estimators(0, trees=5, depth=3)[kind]
    if method:
        model = calibration.CalibratedClassifierCV(model, method=method, cv=2, ensemble=False)
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), model).fit(rows, y)
    scores = model.predict_proba(every)[:, 1].astype(float).reshape(2, 2, 2, 4, 4)
    held = cbr.hold(model, table(rows.to_numpy(), y.to_numpy()), cut=0.4)
    largest, truth = cbr.verify(held, "bias", features="a").largest_change, np.ptp(scores, 0).max()
    assert largest.low == pytest.approx(truth, abs=1e-6) and truth - 1e-6 <= largest.high <= 1
    for axis, name in enumerate(NAMES):
        monotone = np.diff(scores, axis=axis).min() > -1e-9
        found = cbr.verify(held, "a-fortiori", features=name).at_every_cut
        assert found == monotone or (found is None and monotone and method == "isotonic")
