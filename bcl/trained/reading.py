"""Reading a library's model, or its file, into `Parts`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path

from bcl.errors import InputError, at
from bcl.trained import boosters
from bcl.trained.files import opened
from bcl.trained.model_parts import Parts, Unmatched

_BOOSTERS: dict[tuple[str, str], Callable[..., Parts]] = {
    ("xgboost", "Booster"): boosters.read_xgboost,
    ("xgboost", "XGBClassifier"): boosters.read_xgboost,
    ("xgboost", "XGBRFClassifier"): boosters.read_xgboost,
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


def parts_of(model: object) -> Parts:
    """Return the parts of a fitted `model`, or of the one in the file at that path. `Unmatched` is
    raised for a model that can be run, but not read."""
    if isinstance(model, str | PathLike):
        with at(str(model)), _needing_a_match(), opened(Path(model)) as booster:
            if type(booster).__module__.startswith("xgboost"):
                return boosters.read_xgboost(booster, from_file=True)
            return boosters.read_lightgbm(booster)
    kind = type(model).__module__.partition(".")[0], type(model).__name__
    if kind in _BOOSTERS:
        if not getattr(model, "__sklearn_is_fitted__", lambda: True)():
            raise InputError(f"this needs a fitted {kind[1]}. Call its fit first.")
        if {"predict", "predict_proba"} & vars(model).keys():
            raise Unmatched(kind[1], "its way of predicting was replaced")
        with _needing_a_match() if kind[1] == "Booster" else nullcontext():
            return _BOOSTERS[kind](model)
    if hasattr(model, "__sklearn_tags__") and not isinstance(model, type):
        from bcl.trained import scikit  # It imports scikit-learn, which is slow to load.

        return scikit.read(model)
    if callable(getattr(model, "predict", model)) and not isinstance(model, type):
        raise Unmatched(getattr(model, "__name__", kind[1]), "its workings cannot be read")
    raise InputError("this needs a fitted model of scikit-learn, XGBoost or LightGBM.")
