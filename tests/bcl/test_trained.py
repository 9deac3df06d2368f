"""Imported models predict as their libraries do, and are explained as by brute force."""

import os
import pickle
import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model, neighbors, pipeline, preprocessing

import bcl
from bcl.space.features import Feature
from bcl.trained.classifier import TrainedModel
from bcl.trained.columns import Column, Inputs
from bcl.trained.model_parts import Parts, Tree
from solvers.runtime.limits import Stopped
from tests.reference import explanations, trained
from tests.reference.trained import KINDS, TREES, LGBMClassifier, XGBClassifier

SEEDS = range(int(os.environ.get("CBR_TEST_SCALE", 1)))


def same(model, estimator, rows):
    return model.predict_all(rows) == list(map(str, estimator.predict(rows)))


def around_splits(model, rng, rows):
    """Rows that lie on each split, and on its nearest neighbours in 64 and in 32 bits."""
    found = []
    for index, feature in enumerate(model.vocabulary):
        cuts = np.asarray(feature.values, float)
        single = cuts.astype(np.float32)
        near = [np.nextafter(c, c.dtype.type(way)) for c in (cuts, single) for way in (-9e9, 9e9)]
        values = np.tile(np.concatenate([cuts, single, *near]), 5)
        found.append(rows[rng.integers(len(rows), size=len(values))])
        found[-1][:, index] = values
    return np.vstack(found)


@pytest.mark.parametrize(("kind", "classes", "seed"), list(product(KINDS, (2, 3), SEEDS)))
def test_predictions_equal_the_models(kind, classes, seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(100_000, 5)) * [1, 1e-3, 1e4, 3, 1]
    rows[:, 3] = rows[:, 3].round()
    if kind in TREES and kind != "boosting":
        rows[rng.random(rows.shape) < [0.1, 0, 0, 0.3, 0]] = np.nan
    known = rows[:400]
    estimator = trained.estimators(seed)[kind].fit(known, trained.labelled(rng, known, classes))
    model = bcl.classifier_from_estimator(estimator)
    whole = np.nan_to_num(rows)
    edges = around_splits(model, rng, whole) if kind in TREES else whole[:50]
    assert same(model, estimator, whole) and same(model, estimator, edges)
    assert same(model, estimator, edges.astype(np.float32)) and same(model, estimator, rows[:999])
    if model.parts.takes_missing:  # also where it saw no missing value in training
        rows[:20, 1] = np.nan
    for row in [*rows[:30], *rng.permutation(edges)[:30].astype(np.float32)]:
        assert model.predict(row) == str(estimator.predict(row[None])[0])


def fitted(kind, classes, seed, values, trees=8):
    rng = np.random.default_rng(seed)
    rows = np.array([rng.choice(own, 200) for own in values], float).T
    estimator = trained.estimators(seed, trees)[kind]
    estimator.fit(rows, trained.labelled(rng, rows, classes))
    names = [f"f{at}" for at in range(len(values))]
    factors = [name for name, own in zip(names, values) if len(own) == 2]
    return rng, estimator, bcl.classifier_from_estimator(estimator, names, factors), names


@pytest.mark.parametrize(("kind", "classes", "seed"), list(product(KINDS, (2, 3), SEEDS)))
def test_explanations_equal_brute_force(kind, classes, seed):
    values = [(0, 1)] * 7 if kind not in TREES else [(0, 1)] * 4 + [(0, 1, 2, 3)] * 2
    rng, estimator, model, names = fitted(kind, classes, seed, values)
    if kind in TREES:  # a split may fall anywhere between two values
        values = [
            own if len(own) == 2 else sorted({-1, *f.values, 9})
            for own, f in zip(values, model.vocabulary)
        ]
    outcomes = trained.table(estimator, values)
    points, labels = np.array(list(outcomes), float), np.array(list(outcomes.values()))
    for at in rng.integers(len(points), size=4):
        case, x = points[at], labels[at]
        changes = {
            frozenset(np.compress(p != case, names)) for p in np.unique(points[labels != x], axis=0)
        }
        cxps = explanations.minimal(changes)
        axps = explanations.minimal(
            {s for s in explanations.subsets(names) if all(s & c for c in cxps)}
        )
        decision = model.explain(case)
        assert decision.outcome == str(x)
        assert frozenset((axp := decision.axp()).features) in axps
        assert {frozenset(t.features) for t in decision.axps()} == axps
        assert {frozenset(t.features) for t in decision.cxps()} == cxps
        assert len(decision.axp(smallest=True)) == min(map(len, axps))
        assert set(decision.necessary()) == frozenset.intersection(*axps)
        assert set(decision.relevant()) == frozenset.union(*axps)
        assert model.is_prime_implicant(axp, x)
        assert all(y == x for p, y in zip(points, labels) if axp.true_of(model.situation(p)))
        for wanted in set(range(classes)) - {x}:
            other = decision.why_not(wanted)
            assert (other is not None) == (wanted in labels)
            if other is not None:
                row = np.array([[other.value(i) for i in range(len(names))]], float)
                assert estimator.predict(row)[0] == wanted
                assert (row != case).sum() == (points[labels == wanted] != case).sum(axis=1).min()
    for (index, name), way in product(enumerate(names), (1, -1, 0)):
        pair = model.against({index: way}) if way else model.bias([name])
        assert (pair is not None) == trained.turns(outcomes, index, way)
        if pair:
            weaker, stronger = (int(model.predict(situation)) for situation in pair)
            assert weaker > stronger if way else weaker != stronger
    ranks = model.vocabulary.matrix([model.situation(point).ranks for point in points])
    assert (np.array(model.evaluate(model.t[:-1], ranks)).argmax(axis=0) == labels).all()


@pytest.mark.parametrize("kind", ["forest", "xgboost", "logistic"])
def test_twelve_factors(kind):
    rng, estimator, model, names = fitted(kind, 2, 5, [(0, 1)] * 12, trees=30)
    outcomes = trained.table(estimator, [(0, 1)] * 12)
    table = bcl.classifier_from_table(names, outcomes.values())
    for row in rng.integers(2, size=(3, 12)):
        ours, plain = model.explain(row), table.explain(row)
        assert set(ours.axps()) == set(plain.axps()) and set(ours.cxps()) == set(plain.cxps())
    assert set(model.implicants(1)) == set(table.implicants(1))
    found, expected = (c.completions(["f1", "f4"], names[7:]) for c in (model, table))
    assert (found.possible.keys(), found.matters.keys()) == (
        expected.possible.keys(),
        expected.matters.keys(),
    )


def rounded_sums(rng, classes, cuts):
    """Small trees on four columns. Their scores often tie, and then rounding in 32 bits decides."""
    left = np.array([1, 3, 5, -1, -1, -1, -1])
    trees = [
        Tree(left, left + 1, rng.integers(4, size=7), rng.choice(cuts, 7), left > 0, scores / 10)
        for scores in rng.integers(3, size=(6, 7, classes)) + 7 * rng.integers(2, size=(6, 7, 1))
    ]

    def predict(rows):
        total = np.zeros((len(rows), classes), np.float32)
        for own in trees:
            node = np.zeros(len(rows), int)
            for _ in range(2):
                node = left[node] + (rows[np.arange(len(rows)), own.column[node]] > own.cut[node])
            total += own.scores[node].astype(np.float32)
        return total.argmax(axis=1)

    return Parts("sums", "abcd", "012"[:classes], predict, np.zeros(classes), trees, None, 2**-24)


@pytest.mark.parametrize(("classes", "seed"), list(product((2, 3), range(4 * len(SEEDS)))))
def test_ties_and_rounding_in_small_batches(classes, seed, monkeypatch):
    for limit in ("bounding._BATCH", "bounding._TABLE", "leaves._PAIRS") * (seed % 2):
        monkeypatch.setattr(f"solvers.ensembles.{limit}", 1)
    rng = np.random.default_rng(seed)
    parts = rounded_sums(rng, classes, [1, 1 + 2**-52, 1 + 2**-51])  # with no number between them
    vocabulary = bcl.Vocabulary([Feature(name, "numeric") for name in "abcd"], parts.classes)
    model = TrainedModel(parts, Inputs(vocabulary, list(map(Column, "abcd"))))
    sizes = model.vocabulary.sizes
    ranks = np.array(list(product(*map(range, sizes))))
    labels = parts.predict(model.reads.matrix(ranks))
    assert (model.outcomes(ranks) == labels).all()
    for x, point in product(range(classes), rng.permutation(ranks)[:15]):
        low, high = point.copy(), point.copy()
        for _ in range(3):  # the box grows, as a range does in an explanation
            inside = ((low <= ranks) & (ranks <= high)).all(axis=1)
            found = model.reach(list(zip(range(4), low.tolist(), high.tolist())), [x])
            assert (found is not None) == (x in labels[inside])
            assert found is None or model.outcome(found) == x
            wider = rng.random(4) < 0.5
            low[wider], high[wider] = 0, sizes[wider] - 1
    outcomes = dict(zip(map(tuple, ranks.tolist()), labels.tolist()))
    for index, way in product(range(4), (1, -1)):
        assert bool(model.against({index: way})) == trained.turns(outcomes, index, way)


def test_leaves_with_one_lead_may_round_differently():
    left, scores = np.array([1, -1, -1]), np.array([[0, 0], [0, 0], [1.0, 1]])
    stump = Tree(left, left + 1, 0 * left, 0 * left + 0.5, left > 0, scores)
    base = np.array([0, 1e-9])  # which is lost beside 1, in 32 bits

    def predict(rows):
        return (base + scores[1 + (rows[:, 0] > 0.5)]).astype(np.float32).argmax(axis=1)

    parts = Parts(
        "sums", "a", "01", predict, base, [stump, stump._replace(scores=0 * scores)], None, 2**-24
    )
    model = TrainedModel(parts, Inputs(bcl.Vocabulary(["a"], ["0", "1"]), [Column("a", (0, 1))]))
    assert model.explain([]).axp().features == model.explain(["a"]).axp().features == ["a"]


def test_a_missing_value_is_a_fact_of_the_explanation():
    rows = np.array([[np.nan, 0], [np.nan, 1], [1, 0], [2, 1]] * 10)
    estimator = LGBMClassifier(min_child_samples=2, verbose=-1, n_jobs=1).fit(
        rows, [1, 1, 0, 0] * 10
    )
    model = bcl.classifier_from_estimator(estimator, ["income", "age"])
    assert model.explain({"income": None, "age": 1}).axp().to_json() == {"income is missing": True}
    line = np.array([[np.nan], [1], [2], [3], [9]] * 5)
    banded = bcl.classifier_from_estimator(
        trained.estimators(0)["tree"].fit(line, [1, 0, 1, 1, 0] * 5), ["income"]
    )
    axps = banded.explain({"income": None}).axps()
    assert [axp.to_json() for axp in axps] == [{"income is missing": True}]
    linear = linear_model.LogisticRegression().fit(rows[2:4], [0, 1])
    with pytest.raises(bcl.InputError, match="takes no missing value"):
        bcl.classifier_from_estimator(linear).predict([np.nan, 1])


def test_a_linear_model_on_numbers():
    estimator = linear_model.LogisticRegression().fit([[0, 0, 0], [1, 1, 1]], [0, 1])
    estimator.coef_, estimator.intercept_ = np.array([[2.0, -1, 0]]), np.array([-1.0])
    model = bcl.classifier_from_estimator(estimator, "abc")
    decision = model.explain({"a": 3, "b": 1.5, "c": 7})
    assert decision.axp().features == ["a", "b"] and decision.axp().true_of(decision.situation)
    assert 1.2 < decision.why_not(0, fixed=["b"]).values["a"] <= 1.25
    assert model.is_implicant("a > 1 & b <= 1", 1) and not model.is_implicant("a >= 1 & b <= 1", 1)
    assert not model.is_implicant("a > 0.99 & b <= 1", 1)
    assert model.against({0: 1, 1: -1}) is None and model.bias(["c"]) is None
    assert model.against({1: 1}) and model.bias(["a"])
    with pytest.raises(bcl.InputError, match="no finite set of rules"):
        model.cover(1)
    estimator.coef_[0, 2] = 1e-9  # however small a weight is, a large number outweighs the rest
    assert not bcl.classifier_from_estimator(estimator, "abc").is_implicant("a > 9 & b < 0", 1)


def test_a_linear_model_that_turns_between_known_numbers_is_not_called_monotone():
    estimator = linear_model.LogisticRegression().fit([[0], [1], [2]], [0, 1, 2])
    estimator.coef_, estimator.intercept_ = np.array([[0.0], [-1], [1]]), np.array([0.1, 15, -15])
    assert estimator.predict([[14], [15]]).tolist() == [1, 0]
    with pytest.raises(Stopped, match="wrong way"):
        bcl.classifier_from_estimator(estimator).against({0: 1})


def test_files_early_stopping_and_copies(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "c"])
    y = trained.labelled(rng, frame.to_numpy(), 2, noise=3)
    early = XGBClassifier(early_stopping_rounds=20, n_jobs=1)
    early.fit(frame[:200], y[:200], eval_set=[(frame[200:], y[200:])], verbose=False)
    dart = XGBClassifier(booster="dart", rate_drop=0.3, n_estimators=9, n_jobs=1).fit(frame, y)
    light = LGBMClassifier(n_estimators=9, verbose=-1, n_jobs=1).fit(frame, y)
    pruned = XGBClassifier(tree_method="exact", gamma=3, n_estimators=3, n_jobs=1).fit(frame, y)
    for estimator, name in (
        (early, "m.json"),
        (dart, "m.ubj"),
        (pruned, "p.json"),
        (light, "m.txt"),
    ):
        getattr(estimator, "booster_", estimator).save_model(path := tmp_path / name)
        for source in (estimator, path):
            model = pickle.loads(pickle.dumps(bcl.classifier_from_estimator(source)))
            assert model.predict_all(frame[["c", "a", "b"]]) == list(
                map(str, estimator.predict(frame))
            )
        path.write_bytes(path.read_bytes()[:2000])
        with pytest.raises(bcl.InputError, match="cut short"):
            bcl.classifier_from_estimator(path)
    path.write_bytes(pickle.dumps(light))
    with pytest.raises(bcl.InputError, match="pickle"):
        bcl.classifier_from_estimator(path)


def test_a_damaged_file_is_refused_or_read_as_its_library_does(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "damaged"
    rows = rng.normal(size=(60, 2))
    y = trained.labelled(rng, rows, 3)
    boosted = XGBClassifier(n_estimators=1, max_depth=2, n_jobs=1).fit(rows, y).get_booster()
    light = LGBMClassifier(n_estimators=1, num_leaves=3, min_child_samples=5, verbose=-1, n_jobs=1)
    text = light.fit(rows, y).booster_.model_to_string().encode()
    places = rb"(?:child|feature|indices|parents|info|num_|vector)[a-z_]*[^-\d]{1,4}(-?\d+)"
    damaged = [
        data[: found.start(1)] + number + data[found.end(1) :]
        for data in (bytes(boosted.save_raw("json")), text[: text.index(b"feature_importances")])
        for found in re.finditer(places, data)
        for number in (b"-7", b"0", b"99")
    ]
    data = bytes(boosted.save_raw("ubj"))
    damaged += [data[:at] + b"\x7f" + data[at + 1 :] for at in range(0, len(data), 29)]
    damaged.append(text.replace(b"split_gain=", b"split_gain=\0"))
    damaged.append(re.sub(rb"threshold=\S+", b"threshold=NaN", text))
    damaged.append(re.sub(rb"feature_infos=\S+", b"feature_infos=[7]", text))
    refused = 0
    for data in damaged:
        path.write_bytes(data)
        try:
            model = bcl.classifier_from_estimator(path)
        except bcl.InputError:
            refused += 1
            continue
        own = rng.normal(size=(30, len(model.vocabulary)))
        assert model.predict_all(own) == list(map(str, model.parts.predict(own)))
    assert len(damaged) / 2 < refused < len(damaged)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_rows_are_read_as_the_library_reads_them():
    rows = np.array([[0.0], [1], [2]] * 20)
    holes, y = sparse.csr_matrix(rows), [1, 0, 1] * 20
    estimator = XGBClassifier(n_estimators=3, n_jobs=1).fit(holes, y)
    model = bcl.classifier_from_estimator(estimator)
    assert same(model, estimator, holes) and same(model, estimator, rows)
    assert model.predict_all(holes) != model.predict_all(rows)
    frame = pd.DataFrame({"a b": rows[:, 0] + 2**25, "c": 0})
    estimator = LGBMClassifier(n_estimators=9, min_child_samples=2, verbose=-1, n_jobs=1).fit(
        frame, y
    )
    model = bcl.classifier_from_estimator(estimator)
    assert same(model, estimator, frame) and same(model, estimator, frame.to_numpy(int))
    with pytest.raises(bcl.InputError, match="in another place"):
        bcl.classifier_from_estimator(estimator, ["c", "a_b"])
    with pytest.raises(bcl.InputError, match="sets of categories"):
        bcl.classifier_from_estimator(
            estimator.fit(frame.astype(pd.CategoricalDtype(ordered=True)), y)
        )
    model = bcl.classifier_from_estimator(estimator.fit(rows - 2, [1, 1, 0] * 20))
    assert same(model, estimator, around_splits(model, np.random.default_rng(0), rows))  # at 0
    booster = estimator.fit(rows, y).booster_
    booster.best_iteration = 1  # as after early stopping with keep_training_booster
    expected = [str(int(p > 0.5)) for p in booster.predict(rows)]
    assert bcl.classifier_from_estimator(booster).predict_all(rows) == expected == ["1"] * 60


def test_what_cannot_be_matched_is_refused():
    rng = np.random.default_rng(0)
    rows = rng.integers(4, size=(200, 2))
    y = rows[:, 0] % 2

    class Own(ensemble.RandomForestClassifier):
        pass

    refused = {
        "only trees": [neighbors.KNeighborsClassifier(), Own(2)],
        "Pipeline": [
            pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.Perceptron())
        ],
        "categories": [
            ensemble.HistGradientBoostingClassifier(max_iter=2, categorical_features=[0]),
            XGBClassifier(
                n_estimators=2, enable_categorical=True, feature_types=["c", "q"], n_jobs=1
            ),
        ],
        "another model": [
            ensemble.GradientBoostingClassifier(init=linear_model.LogisticRegression())
        ],
        "missing value": [
            XGBClassifier(n_estimators=2, missing=0, n_jobs=1),
            LGBMClassifier(n_estimators=2, zero_as_missing=True, verbose=-1, n_jobs=1),
        ],
        "linear": [LGBMClassifier(n_estimators=2, linear_tree=True, verbose=-1, n_jobs=1)],
        "skips": [LGBMClassifier(n_estimators=2, pred_early_stop=True, verbose=-1, n_jobs=1)],
        "no trees": [XGBClassifier(n_estimators=0, n_jobs=1)],
        "no classifier": [linear_model.LinearRegression()],
        "gives no class": [XGBClassifier(n_estimators=2, objective="binary:logitraw", n_jobs=1)],
    }
    for why, estimators in refused.items():
        for estimator in estimators:
            with pytest.raises(bcl.InputError, match=why):
                bcl.classifier_from_estimator(estimator.fit(rows, y))
    for estimator in (ensemble.RandomForestClassifier(), XGBClassifier(), LGBMClassifier(), 3):
        with pytest.raises(bcl.InputError, match="fitted"):
            bcl.classifier_from_estimator(estimator)
