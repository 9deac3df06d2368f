import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import cbr
from cbr.estimators import AACBRClassifier, CautiousClassifier, PrecedentClassifier

ESTIMATORS = pytest.mark.parametrize(
    "estimator", [AACBRClassifier, CautiousClassifier, PrecedentClassifier]
)
X = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (300, 2)), columns=["u", "v"])
Y = np.where((X.u > 4) & (X.v < 7), "grant", "refuse")


@ESTIMATORS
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
    assert [score.model for score in signal] == ["reason", "aacbr", "cautious", "tree"]
    assert all(score.accuracy > 0.9 for score in signal)
    rng = np.random.default_rng(1)
    noise = cbr.Casebase.from_table(rng.random((300, 8)), rng.integers(0, 2, 300))
    assert all(score.accuracy < 0.62 for score in cbr.evaluate(noise, ["reason", "aacbr"]))


def test_a_table_of_categories_gets_a_notice(run):
    pd.DataFrame({"colour": ["red", "blue"], "outcome": [0, 1]}).to_csv("t.csv", index=False)
    assert "Hardly any case includes another" in run("summary", "t.csv", "--model", "aacbr")
