import json
import pickle
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import cbr
import cbr.evaluation
from cbr.estimators import (
    AACBRClassifier,
    CautiousClassifier,
    PrecedentClassifier,
    ScorecardClassifier,
)
from cbr.reasoners.aacbr.thresholds import learn_thresholds, nested_thresholds

ESTIMATORS = pytest.mark.parametrize(
    "estimator", [AACBRClassifier, CautiousClassifier, PrecedentClassifier]
)
X = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (300, 2)), columns=["u", "v"])
Y = np.where((X.u > 4) & (X.v < 7), "grant", "refuse")


@pytest.mark.parametrize("estimator", [*ESTIMATORS.args[1], ScorecardClassifier])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@ESTIMATORS
def test_pipelines_labels_and_the_fitted_classifier(estimator):
    grid = {f"{estimator.__name__.lower()}__default": ["grant", "refuse"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), estimator()), grid, cv=3).fit(X, Y)
    assert search.best_score_ > 0.95
    fitted = estimator().fit(X, Y)
    assert fitted.classifier_.explain({"u": 9, "v": 0}).axp().features == ["u", "v"]
    assert pickle.loads(pickle.dumps(fitted)).predict(X).tolist() == Y.tolist()


def test_cross_validation_does_not_see_the_held_out_cases():
    signal = cbr.evaluate(cbr.Casebase.from_table(X, Y), thresholds="learn")
    models = ["reason", "aacbr", "cautious", "tree", "logistic", "majority"]
    assert [score.model for score in signal] == models
    assert all(score.accuracy > 0.9 for score in signal[:4])
    assert (signal[-1].accuracy, signal[-1].balanced_accuracy) == ((Y == "refuse").mean(), 0.5)
    rng = np.random.default_rng(1)
    noise = cbr.Casebase.from_table(rng.random((300, 8)), rng.integers(0, 2, 300))
    assert all(score.accuracy < 0.62 for score in cbr.evaluate(noise, ["reason", "aacbr"]))


def test_tuning_is_given_only_the_training_cases(monkeypatch):
    seen, tuned = [], cbr.evaluation.tuned

    def watched(cases, *arguments, **options):
        seen.append(set(cases.ids()))
        return tuned(cases, *arguments, **options)

    monkeypatch.setattr(cbr.evaluation, "tuned", watched)
    assert cbr.evaluate(cbr.Casebase.from_table(X, Y), ["aacbr"], folds=2)[0].accuracy > 0.95
    assert list(map(len, seen)) == [150, 150] and seen[0].isdisjoint(seen[1])


def test_evaluate_tunes_unless_told_otherwise(run):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((200, 12)).round(2)).add_prefix("c")
    frame.assign(outcome=(frame.c0 > 0.5) * 1).to_csv("t.csv", index=False)
    command = "evaluate", "t.csv", "--model", "aacbr", "--folds", 2
    plain = run(*command, "--thresholds", "none", "--incoherent", "keep", "--json")["scores"]
    assert plain[0]["accuracy"] < 0.7 < 0.95 < run(*command, "--json")["scores"][0]["accuracy"]
    assert "balanced" in run(*command)


def test_a_table_of_categories_gets_a_notice(run):
    pd.DataFrame({"colour": ["red", "blue"], "outcome": [0, 1]}).to_csv("t.csv", index=False)
    for command in (["summary"], ["predict", "--case", "colour=red"]):
        shown = run(*command, "t.csv", "--model", "aacbr")
        assert shown.startswith("Note: Hardly any case") and shown.count("Hardly") == 1


@ESTIMATORS
def test_scores_agree_with_predictions_and_rank_within_them(estimator):
    rng = np.random.default_rng(0)
    known, asked = rng.normal(size=(2, 400, 2))
    y, truth = (rows.sum(axis=1) + rng.normal(size=400) > 0 for rows in (known, asked))
    fitted = estimator().fit(known, y)
    scores, predicted = fitted.decision_function(asked), fitted.predict(asked)
    assert ((scores > 0) == predicted).all()
    assert roc_auc_score(truth, scores) > roc_auc_score(truth, predicted) + 0.02


@ESTIMATORS
def test_many_classes(estimator):
    y = np.array(["low", "mid", "high"])[X.u // 4]
    fitted = estimator().fit(X, y)
    assert fitted.classes_[fitted.decision_function(X).argmax(axis=1)].tolist() == y.tolist()
    assert fitted.predict(X).tolist() == y.tolist()


def test_one_against_the_rest():
    y = X.u // 4
    assert OneVsRestClassifier(AACBRClassifier(thresholds=4)).fit(X, y).score(X, y) == 1
    fitted = AACBRClassifier(thresholds=4).fit(X, y)
    assert [r.predict({"u": 5, "v": 0}).outcome for r in fitted.reasoners_] == [
        "not 0",
        "1",
        "not 2",
    ]
    with pytest.raises(AttributeError, match="reasoners_"):
        _ = fitted.classifier_


@ESTIMATORS
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_with_categories(estimator, library):
    sizes = ["small", "medium", "large"]

    def frame(colours, size):
        if library == "pandas":
            size = pd.Categorical(size, sizes, ordered=True)
            return pd.DataFrame({"colour": pd.Categorical(colours), "size": size, "n": 1})
        size = pl.Series(size, dtype=pl.Enum(sizes))
        return pl.DataFrame({"colour": colours, "size": size, "n": [1] * len(size)})

    colours, size = map(list, zip(*list(product(["red", "blue"], sizes)) * 3))
    y = [c == "red" and s != "small" for c, s in zip(colours, size)]
    fitted = estimator().fit(frame(colours, size), y)
    assert fitted.predict(frame(colours, size)).tolist() == y
    assert fitted.predict(frame(["red", "green"], ["large", "small"])).tolist() == [True, False]
    assert fitted.reasoner_.vocabulary[2].values == tuple(sizes)
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame(colours, size)[["size", "colour", "n"]])


def test_a_stray_word_among_numbers_is_refused():
    with pytest.raises(cbr.InputError, match="'paid' has mostly numbers, but also 'n/a'"):
        AACBRClassifier().fit(pd.DataFrame({"paid": ["1.5", "n/a", "3"]}), [0, 1, 1])


def test_words_are_selected_inside_fit():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 300)
    texts = [" ".join([f"w{w}" for w in rng.integers(0, 2000, 20)] + ["prize"] * x) for x in y]
    model = make_pipeline(CountVectorizer(), AACBRClassifier(max_features=50))
    assert model.fit(texts[:200], y[:200]).score(texts[200:], y[200:]) == 1
    assert len(model[1].reasoner_.vocabulary) == 50
    counts = model[0].transform(texts)
    assert np.array_equal(*(model[1].decision_function(m) for m in (counts, counts.toarray())))
    with pytest.raises(cbr.InputError, match="max_features"):
        AACBRClassifier(max_features=0).fit(X, Y)


def test_the_mushroom_figure(data):
    frame = pd.read_csv(data / "mushroom-22.csv")
    y = frame.pop("Label")
    fitted = AACBRClassifier(default=1, thresholds=None).fit(frame[:200], y[:200])
    assert round(fitted.score(frame[250:], y[250:]), 4) == 0.9444


def test_a_sparse_axp_folds_what_is_absent_and_names_the_cases_kept_out(run):
    cases = [{"id": "offer", "facts": ["free", "prize"], "outcome": "spam"}]
    cases += [
        {"id": f"mail{at}", "facts": ["free", "prize", f"w{at}"], "outcome": "ham"}
        for at in range(40)
    ]
    Path("mail.json").write_text(json.dumps({"default": "ham", "cases": cases}))
    command = "explain", "mail.json", "--model", "aacbr", "--case", "free,prize"
    shown = run(*command)
    assert "In symbols: free ∧ prize ∧ 40 absent factors" in shown
    assert "keep out 40 cases decided “ham”:\n    mail0 would apply if w0 is present." in shown
    assert run(*command, "--all").count("¬w") == 40
    answer = run(*command, "--json")
    assert len(answer["explanations"][0]) == 42
    reasoner = cbr.fit(cbr.load("mail.json"), "aacbr")
    for case in answer["kept_out"][0]:
        assert reasoner.predict({"free", "prize", *case["needs"]}).outcome == "ham"


def test_a_category_is_itself_whatever_else_is_in_the_batch():
    def frame(values):
        return pd.DataFrame({"k": values}).astype("category")

    numbered = AACBRClassifier().fit(frame([1, 2, 3] * 10), [0, 1, 0] * 10)
    assert numbered.predict(frame([2, None])).tolist() == [1, 0]
    worded = AACBRClassifier().fit(frame(["a", None, "b"] * 10), [0, 1, 0] * 10)
    assert worded.predict(pd.DataFrame({"k": [None]})).tolist() == [1]


def test_evaluation_uses_the_files_model_and_no_held_out_median(run):
    casebase = cbr.Casebase.from_cases([({"a"}, 0), ({"b"}, 1)] * 3, tiers=[["a"]])
    assert "preferences" in [score.model for score in cbr.evaluate(casebase, folds=2)]
    loans = "evaluate", "examples/loans.csv"
    assert "held-out" in run(*loans, "--fill", "median", status=2)
    assert "for AA-CBR" in run(*loans, "--model", "reason", "--thresholds", 4, status=2)


@pytest.mark.parametrize("incoherent", ["keep", "majority"])
def test_pruning_changes_no_training_prediction(incoherent):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 9, (1000, 5))
    y = (X > 1).all(axis=1) ^ (rng.random(len(X)) < 0.02)
    small, whole = (AACBRClassifier(True, incoherent, prune=p).fit(X, y) for p in (True, False))
    assert len(small.reasoner_.casebase) < len(whole.reasoner_.casebase) == len(X)
    assert incoherent == "majority" or small.reasoner_.size < whole.reasoner_.size
    assert small.reasoner_.vocabulary.sizes.tolist() == whole.reasoner_.vocabulary.sizes.tolist()
    assert np.array_equal(small.predict(X), whole.predict(X))
    assert np.allclose(small.decision_function(X), whole.decision_function(X))


def test_one_tree_gives_the_thresholds_of_all_smaller_ones():
    sizes = (2, 3, 6, 16, 200)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = np.c_[rng.integers(0, 2, (80, 4)), rng.integers(0, 9, (80, 2))]  # many splits tie
        casebase = cbr.fit(cbr.Casebase.from_table(X, rng.integers(0, 2, 80)), "aacbr").casebase
        alone = [learn_thresholds(casebase, size, 0) for size in sizes]
        assert nested_thresholds(casebase, sizes, 0) == alone, seed


@pytest.mark.parametrize("model", ["aacbr", "cautious-preferences"])
def test_tuning_chooses_as_fitting_each_size_afresh_does(model, monkeypatch):
    for seed in range(4):
        rng, names = np.random.default_rng(seed), [f"f{at}" for at in range(40)]
        X = np.c_[rng.random((120, 39)) < 0.1, rng.integers(0, 2 + 5 * (seed % 2), 120)].astype(int)
        y = (X[:, : 3 + 2 * seed].sum(axis=1) > 0).astype(int) ^ (X[:, -1] == 1)
        cases = cbr.Casebase.from_table(X, y, names, tiers=[["f30"], ["f1", "f39"]], default=0)
        right = {
            size: sum(
                prediction.outcome == case.outcome
                for train, test in cbr.evaluation._folds(cases, 3, 0)
                for prediction, case in zip(
                    cbr.fit(train, model, thresholds=size).predict_all(test), test
                )
            )
            / 120
            for size in [None][seed % 2 :] + list(cbr.evaluation._TREE_SIZES)
        }
        best = max(right.values())
        size = next(k for k in right if right[k] >= best - (best * (1 - best) / 120) ** 0.5)
        wanted = cbr.fit(cases, model, thresholds=size).thresholds
        with monkeypatch.context() as patch:
            patch.setattr("cbr.reasoners.aacbr.thresholds._SPARSE", seed // 2)
            assert cbr.evaluation.tuned(cases, model).thresholds == wanted, seed


def test_evaluating_amounts_raises_no_warning():
    rows = np.random.default_rng(0).random((60, 2))
    casebase = cbr.Casebase.from_table(rows, (1000 * rows.sum(axis=1)).round(), columns=["u", "v"])
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        assert len(cbr.evaluate(casebase, ["tree", "logistic"], folds=2)) == 2
    assert not raised
