"""Reading a library's model, or its file, into `Parts`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from bcl.errors import InputError, at
from bcl.trained import boosters, deciding
from bcl.trained.files import opened
from bcl.trained.model_parts import Parts, Unmatched

_BOOSTERS: dict[tuple[str, str], Callable[..., Parts]] = {
    ("xgboost", "Booster"): boosters.read_xgboost,
    ("xgboost", "XGBClassifier"): boosters.read_xgboost,
    ("xgboost", "XGBRFClassifier"): boosters.read_xgboost,
    ("xgboost", "XGBRegressor"): boosters.read_xgboost,
    ("xgboost", "XGBRFRegressor"): boosters.read_xgboost,
    ("lightgbm", "LGBMRegressor"): boosters.read_lightgbm,
    ("lightgbm", "Booster"): boosters.read_lightgbm,
    ("lightgbm", "LGBMClassifier"): boosters.read_lightgbm,
}


@contextmanager
def _needing_a_match() -> Iterator[None]:
    """Turn `Unmatched` into a plain `InputError` within the block. This is for a file or a bare
    booster, which has no `predict` that gives classes, and so cannot be run instead."""
    try:
        yield
    except Unmatched as refusal:
        raise InputError(
            f"the model cannot be matched exactly: {refusal.why}. To search it for faults, give"
            " cbr.verify a Python function that runs it."
        ) from None


def _knowing_its_codes(parts: Parts) -> Parts:
    """Return the `parts` of a file or a bare booster, unless it lost track of its categories."""
    if parts.categories and not (
        all(parts.categories) and len(parts.categories) == len(parts.categorical)
    ):
        raise Unmatched(parts.title, "it does not show how it numbers its sets of categories")
    return parts


def _estimator(model: object) -> Parts:
    """Return the parts of a `model` that wraps no other, or of the one in the file at that path."""
    if isinstance(model, str | PathLike):
        with at(str(model)), _needing_a_match(), opened(Path(model)) as booster:
            if type(booster).__module__.startswith("xgboost"):
                return _knowing_its_codes(boosters.read_xgboost(booster, from_file=True))
            return _knowing_its_codes(boosters.read_lightgbm(booster))
    kind = type(model).__module__.partition(".")[0], type(model).__name__
    if kind in _BOOSTERS:
        if not getattr(model, "__sklearn_is_fitted__", lambda: True)():
            raise InputError(f"this needs a fitted {kind[1]}. Call its fit first.")
        if {"predict", "predict_proba"} & vars(model).keys():
            raise Unmatched(kind[1], "its way of predicting was replaced")
        if kind[1] != "Booster":
            return _BOOSTERS[kind](model)
        with _needing_a_match():
            return _knowing_its_codes(_BOOSTERS[kind](model))
    if is_scikit(model):
        from bcl.trained import scikit  # It imports scikit-learn, which is slow to load.

        return scikit.read(model)
    if callable(getattr(model, "predict", model)) and not isinstance(model, type):
        raise Unmatched(getattr(model, "__name__", kind[1]), "its workings cannot be read")
    raise InputError("this needs a fitted model of scikit-learn, XGBoost or LightGBM.")


def is_scikit(model: object) -> bool:
    """Return whether a `model` is an estimator in scikit-learn's style."""
    return hasattr(model, "__sklearn_tags__") and not isinstance(model, type)


def parts_of(model: object) -> tuple[Parts, bool]:
    """Return the parts of a fitted `model`, or of the one in the file at that path, and whether
    they take the model's columns as they are. If not, it must be run on a frame.
    `Unmatched` is raised for a model that can be run, but not read."""
    if not is_scikit(model):
        return _estimator(model), True
    from bcl.trained.wrappers import layers  # It imports scikit-learn, which is slow to load.

    steps, final, wrappers = layers(model)
    try:
        parts = _estimator(final)
    except InputError as error:
        if final is model or isinstance(error, Unmatched):
            raise
        why = f"its {type(final).__name__} cannot be read ({str(error).partition('. ')[0]})"
        raise Unmatched(type(model).__name__, why) from error
    for wrapper in wrappers:
        calibrates = hasattr(wrapper, "calibrated_classifiers_")
        parts = (deciding.calibrated if calibrates else deciding.thresholded)(parts, wrapper)
    return parts, not (steps or parts.subsets or parts.categories)
