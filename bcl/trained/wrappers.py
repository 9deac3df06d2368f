"""Taking a scikit-learn model apart: the steps that prepare its columns, the estimator that gets
them, and what is done with that estimator's score."""

from typing import NamedTuple

from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.model_selection._search_successive_halving import (
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from bcl.errors import InputError

_SEARCHES = (GridSearchCV, RandomizedSearchCV, HalvingGridSearchCV, HalvingRandomSearchCV)
_THRESHOLDS = (FixedThresholdClassifier, TunedThresholdClassifierCV)
_HISTOGRAMS = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
_METHODS = {"predict", "predict_proba", "decision_function", "transform"}


def kind_of(model: object) -> type | None:
    """Return the exact class of a `model`, or None if one of its methods was replaced. A subclass
    may do anything, so classes are always compared by identity."""
    return None if _METHODS & getattr(model, "__dict__", {}).keys() else type(model)


class Layers(NamedTuple):
    """The `steps` that prepare a model's columns, its `final` estimator, and the `links` from that
    one's score to the answer, innermost first."""

    steps: list[BaseEstimator]
    final: BaseEstimator
    links: list[BaseEstimator]


def _inner(model: BaseEstimator) -> list[BaseEstimator]:
    """Return the estimators to which a wrapper hands its rows unchanged."""
    kind = kind_of(model)
    if kind is FrozenEstimator:
        return [model.estimator]
    if kind not in (*_SEARCHES, *_THRESHOLDS, CalibratedClassifierCV):
        return []
    try:
        if kind in _SEARCHES:
            return [model.best_estimator_]
        check_is_fitted(model)
    except (NotFittedError, AttributeError):
        raise InputError(
            f"this needs a fitted {type(model).__name__}. Call its fit first."
        ) from None
    if kind is CalibratedClassifierCV:
        return [fold.estimator for fold in model.calibrated_classifiers_]
    return [getattr(model, "estimator_", model.estimator)]


def layers(model: BaseEstimator) -> Layers:
    """Return the layers of a `model`. Whatever is not known to be a wrapper of one estimator is
    the final one."""
    if kind_of(model) is Pipeline:
        *steps, last = (step for _, step in model.steps)
        found = layers(last)
        steps = [step for step in steps if step not in (None, "passthrough")]
        return found._replace(steps=steps + found.steps)
    if len(inner := _inner(model)) != 1:
        encoder = (
            model._preprocessor
            if kind_of(model) in _HISTOGRAMS and hasattr(model, "n_iter_")
            else None
        )
        return Layers([] if encoder is None else [encoder], model, [])
    found = layers(inner[0])
    if type(model) in (*_THRESHOLDS, CalibratedClassifierCV):
        found.links.append(model)
    return found


def first_layer(model: BaseEstimator) -> BaseEstimator:
    """Return the step or the estimator that gets a `model`'s rows first."""
    steps, final, _ = layers(model)
    return first_layer(steps[0]) if steps and kind_of(steps[0]) is Pipeline else [*steps, final][0]


def dropped_columns(model: BaseEstimator) -> set[str]:
    """Return the names of the columns that a `model` drops before anything else sees them. It runs
    just as well on a frame without them."""
    if folds := _inner(first := first_layer(model)):
        return set.intersection(*map(dropped_columns, folds))
    if kind_of(first) is not ColumnTransformer or not hasattr(first, "feature_names_in_"):
        return set()
    kept = {
        at
        for name, step, _ in first.transformers_
        if step != "drop"
        for at in first._transformer_to_input_indices[name]
    }
    return {name for at, name in enumerate(first.feature_names_in_) if at not in kept}
