"""Reading scikit-learn's classifiers."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import sklearn
from sklearn import ensemble, linear_model, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier

from bcl.errors import InputError
from bcl.trained.parts import Parts, Tree, Unmatched, cut_for_32_bits, for_class, unnamed
from solvers.dominance.bitsets import Array

_LINEAR = (svm.LinearSVC, LinearDiscriminantAnalysis)


def _predict(estimator: Any, rows: Array) -> Array:
    return np.asarray(np.searchsorted(estimator.classes_, estimator.predict(rows)))


def _tree(own: Any, scores: Array) -> Tree:
    cut, missing = cut_for_32_bits(own.threshold), own.missing_go_to_left > 0
    return Tree(own.children_left, own.children_right, own.feature, cut, missing, scores)


def _single(model: Any, classes: int) -> dict[str, Any]:
    won = np.eye(classes)[model.tree_.value[:, 0].argmax(axis=1)]
    return {"trees": [_tree(model.tree_, won)]}


def _forest(model: Any, classes: int) -> dict[str, Any]:
    model.n_jobs, model.verbose = None, 0  # threads would add the trees in any order
    return {"trees": [_tree(t.tree_, t.tree_.value[:, 0]) for t in model.estimators_]}


def _boosted(model: Any, classes: int) -> dict[str, Any]:
    start = model.init_
    if start != "zero" and (type(start) is not DummyClassifier or start.strategy == "stratified"):
        raise Unmatched(type(model).__name__, "it starts from another model's predictions")
    trees = [
        _tree(t.tree_, for_class(t.tree_.value[:, 0, 0] * model.learning_rate, x, classes))
        for stage in model.estimators_
        for x, t in enumerate(stage, classes - len(stage))
    ]
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    return {"trees": trees, "base": base}


def _histogram(model: Any, classes: int) -> dict[str, Any]:
    if model.is_categorical_ is not None:
        raise Unmatched(type(model).__name__, "it splits on sets of categories")
    trees = [
        Tree(
            np.where(t.nodes["is_leaf"], -1, t.nodes["left"].astype(int)),
            t.nodes["right"].astype(int),
            t.nodes["feature_idx"],
            t.nodes["num_threshold"],
            t.nodes["missing_go_to_left"] > 0,
            for_class(t.nodes["value"], x, classes),
        )
        for stage in model._predictors
        for x, t in enumerate(stage, classes - len(stage))
    ]
    return {"trees": trees, "base": model._baseline_prediction}


def _linear(model: Any, classes: int) -> dict[str, Any]:
    given = np.atleast_2d(model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_)
    weights = np.zeros((given.shape[1], classes))
    weights[:, classes - len(given) :] = given.T
    return {"weights": weights, "base": np.zeros(len(given)) + model.intercept_}


_READERS = {
    tree.DecisionTreeClassifier: _single,
    tree.ExtraTreeClassifier: _single,
    ensemble.RandomForestClassifier: _forest,
    ensemble.ExtraTreesClassifier: _forest,
    ensemble.GradientBoostingClassifier: _boosted,
    ensemble.HistGradientBoostingClassifier: _histogram,
}


def read(estimator: Any) -> Parts:
    """A subclass may predict in another way, so only the library's own classes are read."""
    kind = type(estimator)
    if not sklearn.base.is_classifier(estimator):
        raise InputError(f"{kind.__name__} is no classifier, so it decides no case.")
    if not hasattr(estimator, "classes_"):
        raise InputError(f"this needs a fitted {kind.__name__}. Call its fit first.")
    linear = kind in _LINEAR or getattr(linear_model, kind.__name__, None) is kind
    if not linear and kind not in _READERS:
        raise Unmatched(kind.__name__, "only trees, forests, boosting and linear models can be")
    multilabel = getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "")
    if getattr(estimator, "n_outputs_", 1) != 1 or multilabel.startswith("multilabel"):
        raise InputError("the model must predict one column.")
    if len(estimator.classes_) < 2:
        raise InputError("the model knows one class only, and must know two or more.")
    model, classes = deepcopy(estimator), len(estimator.classes_)  # the original may be refitted
    names = vars(model).pop("feature_names_in_", unnamed(model.n_features_in_))
    found = _READERS.get(kind, _linear)(model, classes)
    base = np.ravel(found.pop("base", np.zeros(classes)))
    return Parts(
        kind.__name__,
        list(names),
        [str(label) for label in model.classes_],
        partial(_predict, model),
        np.r_[np.zeros(classes - len(base)), base],
        takes_missing=sklearn.utils.get_tags(model).input_tags.allow_nan,
        **found,
    )
