"""Reading scikit-learn's classifiers and regressors."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import partial
from operator import mul
from typing import TypedDict

import numpy as np
import sklearn
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor

from bcl.errors import InputError
from bcl.trained.model_parts import (
    AMOUNTS,
    Amount,
    Parts,
    Scoring,
    Subset,
    Tree,
    Unmatched,
    cut_for_32_bits,
    for_class,
    log_odds,
    logarithm,
    subset_column,
    unnamed,
)
from solvers.dominance.bitsets import Array

_LINEAR = (svm.LinearSVC, LinearDiscriminantAnalysis, svm.LinearSVR)


class _Fields(TypedDict, total=False):
    """The arguments for `Parts` that depend on the kind of model."""

    trees: Sequence[Tree]
    weights: Array
    base: Array
    scoring: Scoring | None
    saw_blanks: frozenset[int]
    amount: Amount
    subsets: Sequence[Subset]


def _predict(estimator: ClassifierMixin, rows: Array) -> Array:
    """Return the number of the class that an `estimator` predicts for each of the `rows`."""
    return np.asarray(np.searchsorted(estimator.classes_, estimator.predict(rows)))


def _tree(own: "tree._tree.Tree", scores: Array) -> Tree:
    """Read one of scikit-learn's low-level trees, with these `scores` at its nodes."""
    cut, missing = cut_for_32_bits(own.threshold), own.missing_go_to_left > 0
    return Tree(own.children_left, own.children_right, own.feature, cut, missing, scores)


def _saw_blanks(trees: Sequence[Tree], counts: Iterable[Array]) -> frozenset[int]:
    """Return the columns that had blanks in training, as far as the splits show it. Without any,
    scikit-learn sends a blank to the child with more rows."""
    found = set[int]()
    for own, count in zip(trees, counts):
        learned = own.missing_left != (count[own.left] > count[own.right])
        found.update(own.column[(own.left >= 0) & (learned | np.isinf(own.cut))].tolist())
    return frozenset(found)


def _vote_lead(trees: int, probability: float) -> float:
    """Return the second class's lead in a vote of so many `trees`, given its `probability`."""
    return trees * (2 * probability - 1)


def _single(model: tree.DecisionTreeClassifier, classes: int) -> _Fields:
    """Return the fields of `Parts` for a single decision tree."""
    won = np.eye(classes)[model.tree_.value[:, 0].argmax(axis=1)]
    trees = [_tree(model.tree_, won)]
    return {
        "trees": trees,
        "scoring": Scoring(model.predict_proba, partial(_vote_lead, 1), model.tree_.value[:, 0]),
        "saw_blanks": _saw_blanks(trees, [model.tree_.n_node_samples]),
    }


def _forest(
    model: ensemble.RandomForestClassifier | ensemble.ExtraTreesClassifier, classes: int
) -> _Fields:
    """Return the fields of `Parts` for a random forest or for extra trees."""
    model.n_jobs, model.verbose = None, 0  # threads would add the trees in any order
    trees = [_tree(t.tree_, t.tree_.value[:, 0]) for t in model.estimators_]
    return {
        "trees": trees,
        "scoring": Scoring(model.predict_proba, partial(_vote_lead, len(trees))),
        "saw_blanks": _saw_blanks(trees, (t.tree_.n_node_samples for t in model.estimators_)),
    }


def _averaged(model: RegressorMixin, classes: int) -> _Fields:
    """Return the fields of `Parts` for a regression tree, or for a forest of them."""
    model.n_jobs, model.verbose = None, 0  # threads would add the trees in any order
    members = [t.tree_ for t in getattr(model, "estimators_", [model])]
    trees = [_tree(own, for_class(own.value[:, 0, 0], 1, classes)) for own in members]
    return {
        "trees": trees,
        "amount": Amount(model.predict, partial(mul, len(trees))),
        "saw_blanks": _saw_blanks(trees, (own.n_node_samples for own in members)),
    }


def _linked(model: BaseEstimator, factor: float) -> _Fields:
    """Return how the sum of a `model` is linked to its amount or, as log-odds times a `factor`, to
    its probability."""
    if is_classifier(model):
        return {"scoring": Scoring(model.predict_proba, partial(log_odds, factor))}
    loss = getattr(model, "_base_loss", getattr(model, "_loss", None))
    by_log = type(getattr(loss, "link", None)).__name__ == "LogLink"
    return {"amount": Amount(model.predict, logarithm if by_log else float)}


def _boosted(model: ensemble.GradientBoostingClassifier, classes: int) -> _Fields:
    """Return the fields of `Parts` for gradient boosting."""
    start = model.init_
    constant = type(start) in (DummyClassifier, DummyRegressor) and start.strategy != "stratified"
    if start != "zero" and not constant:
        raise Unmatched(type(model).__name__, "it starts from another model's predictions")
    trees = [
        _tree(t.tree_, for_class(t.tree_.value[:, 0, 0] * model.learning_rate, x, classes))
        for stage in model.estimators_
        for x, t in enumerate(stage, classes - len(stage))
    ]
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    return {
        "trees": trees,
        "base": base,
        **_linked(model, 0.5 if model.loss == "exponential" else 1),
    }


def _histogram_tree(
    own: BaseEstimator, scores: Array, width: int, subsets: dict[Subset, int]
) -> Tree:
    """Read one tree of histogram boosting, and add its splits on categories to the `subsets`."""
    nodes = own.nodes
    left, right = (
        np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
        nodes["right"].astype(int),
    )
    column, cut = nodes["feature_idx"].astype(int), nodes["num_threshold"].copy()
    missing_left = nodes["missing_go_to_left"] > 0
    for at in np.flatnonzero(nodes["is_categorical"] & (left >= 0)):
        words = own.raw_left_cat_bitsets[nodes["bitset_idx"][at]]
        codes = np.flatnonzero(words[:, None] >> np.arange(32) & 1)
        column[at], cut[at] = subset_column(subsets, width, column[at], codes), 0.5
        left[at], right[at], missing_left[at] = right[at], left[at], not missing_left[at]
    return Tree(left, right, column, cut, missing_left, scores)


def _histogram(model: ensemble.HistGradientBoostingClassifier, classes: int) -> _Fields:
    """Return the fields of `Parts` for histogram gradient boosting."""
    model._preprocessor = None  # It numbers the categories, and is run as a step of its own.
    subsets: dict[Subset, int] = {}
    trees = [
        _histogram_tree(t, for_class(t.nodes["value"], x, classes), model.n_features_in_, subsets)
        for stage in model._predictors
        for x, t in enumerate(stage, classes - len(stage))
    ]
    counts = (t.nodes["count"] for stage in model._predictors for t in stage)
    return {
        "trees": trees,
        "base": model._baseline_prediction,
        "subsets": list(subsets),
        **_linked(model, 1),
        "saw_blanks": _saw_blanks(trees, counts),
    }


def _linear(model: ClassifierMixin, classes: int) -> _Fields:
    """Return the fields of `Parts` for a linear model."""
    given = np.atleast_2d(model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_)
    weights = np.zeros((given.shape[1], classes))
    weights[:, classes - len(given) :] = given.T
    found: _Fields = {"weights": weights, "base": np.zeros(len(given)) + model.intercept_}
    logistic = hasattr(model, "predict_proba") and getattr(model, "loss", "log_loss") == "log_loss"
    if logistic or is_regressor(model):
        found |= _linked(model, 0.5 if getattr(model, "multi_class", "") == "multinomial" else 1)
    return found


_READERS = {
    tree.DecisionTreeClassifier: _single,
    tree.ExtraTreeClassifier: _single,
    ensemble.RandomForestClassifier: _forest,
    ensemble.ExtraTreesClassifier: _forest,
    ensemble.GradientBoostingClassifier: _boosted,
    ensemble.HistGradientBoostingClassifier: _histogram,
    tree.DecisionTreeRegressor: _averaged,
    tree.ExtraTreeRegressor: _averaged,
    ensemble.RandomForestRegressor: _averaged,
    ensemble.ExtraTreesRegressor: _averaged,
    ensemble.GradientBoostingRegressor: _boosted,
    ensemble.HistGradientBoostingRegressor: _histogram,
}


def read(estimator: ClassifierMixin) -> Parts:
    """Return the parts of a fitted scikit-learn `estimator`. Only the library's own classes are
    read, since a subclass may predict in another way."""
    kind = type(estimator)
    if not is_classifier(estimator) and not is_regressor(estimator):
        raise InputError(f"{kind.__name__} is no classifier or regressor, so it decides no case.")
    if not hasattr(estimator, "classes_" if is_classifier(estimator) else "n_features_in_"):
        raise InputError(f"this needs a fitted {kind.__name__}. Call its fit first.")
    linear = kind in _LINEAR or getattr(linear_model, kind.__name__, None) is kind
    if kind is CalibratedClassifierCV:
        raise Unmatched(
            kind.__name__, "it averages several calibrated models, unless ensemble=False"
        )
    if not (linear and hasattr(estimator, "coef_")) and kind not in _READERS:
        raise Unmatched(kind.__name__, "only trees, forests, boosting and linear models can be")
    if {"predict", "predict_proba", "decision_function"} & vars(estimator).keys():
        raise Unmatched(kind.__name__, "its way of predicting was replaced")
    multilabel = getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "")
    several = is_regressor(estimator) and len(np.atleast_2d(getattr(estimator, "coef_", 0))) > 1
    if getattr(estimator, "n_outputs_", 1) != 1 or several or multilabel.startswith("multilabel"):
        raise InputError("the model must predict one column.")
    labels = [str(label) for label in getattr(estimator, "classes_", AMOUNTS)]
    if len(labels) < 2:
        raise InputError("the model knows one class only, and must know two or more.")
    model, classes = deepcopy(estimator), len(labels)  # the original may be refitted
    names = vars(model).pop("feature_names_in_", unnamed(model.n_features_in_))
    found = _READERS.get(kind, _linear)(model, classes)
    base = np.ravel(found.get("base", np.zeros(classes)))
    found["base"] = np.r_[np.zeros(classes - len(base)), base]
    if classes > 2:
        found["scoring"] = None
    return Parts(
        kind.__name__,
        list(names),
        labels,
        partial(_predict, model),
        takes_missing=sklearn.utils.get_tags(model).input_tags.allow_nan,
        raw=getattr(model, "decision_function", None),
        **found,
    )
