"""The values that a fitted model says it was trained on, for those columns that it encodes."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bcl.trained.boosters import xgboost_categories
from cbr.casebase import Casebase
from cbr.predictors.binding import plain
from cbr.predictors.table_cells import Cell

if TYPE_CHECKING:
    import lightgbm

Values = dict[str, list[Cell]]  # by the model's names for its columns


def _selected(names: Sequence[str], columns: slice | ArrayLike) -> list[str]:
    """Return the names that one entry of a ColumnTransformer selects."""
    if isinstance(columns, slice):
        by_name = isinstance(columns.start, str) or isinstance(columns.stop, str)
        return [] if by_name else list(names[columns])
    given = np.atleast_1d(columns)
    return list(np.array(names, object)[given] if given.dtype.kind in "iub" else given)


def encoded_values(model: object, names: Sequence[str]) -> Values:
    """Return the categories of each scikit-learn encoder that gets a column unchanged, or with
    only its blanks filled."""
    if hasattr(model, "categories_") and len(model.categories_) == len(names):
        return {name: own.tolist() for name, own in zip(names, model.categories_)}
    if hasattr(model, "transformers_"):
        found: Values = {}
        for _, step, columns in model.transformers_:
            found |= encoded_values(step, _selected(names, columns))
        return found
    markers = []
    for _, step in getattr(model, "steps", ()):
        if type(step).__name__ == "SimpleImputer":
            markers.append(step.missing_values)
        elif step not in (None, "passthrough"):
            return {name: [*own, *markers] for name, own in encoded_values(step, names).items()}
    wrapped = [
        getattr(model, key, None) for key in ("best_estimator_", "estimator_", "_preprocessor")
    ]
    wrapped += getattr(model, "named_estimators_", {}).values()
    wrapped += [fold.estimator for fold in getattr(model, "calibrated_classifiers_", ())]
    values = (encoded_values(inner, names) for inner in wrapped if inner is not None)
    return next(filter(None, values), {})


def _lightgbm_categories(
    booster: "lightgbm.Booster", names: Sequence[str], features: Sequence[str], casebase: Casebase
) -> Values:
    """Return the categories of each of LightGBM's categorical columns. It keeps their lists in
    order, but names only the unordered columns."""
    lists, stated = booster.pandas_categorical or [], booster.params.get("categorical_column", ())
    if len(stated) == len(lists):
        return {names[at]: own for at, own in zip(stated, lists)}
    held = [{plain(str(value)) for value in set(casebase.column(name))} for name in features]
    found, start = {}, 0
    for own in lists:
        wanted = {plain(str(value)) for value in own}
        wanted |= {"true", "false"} if wanted in ({"0", "1"}, {"no", "yes"}, {"n", "y"}) else set()
        fits = [len(wanted & values) / len(wanted | values) for values in held[start:]]
        if fits:
            start += int(np.argmax(fits)) + 1
            found[names[start - 1]] = own
    return found


def pandas_categories(
    model: object, names: Sequence[str], features: Sequence[str], casebase: Casebase
) -> Values:
    """Return the categories of each column that XGBoost or LightGBM must get as a pandas
    categorical. A list is empty if the model did not keep it. `features` are the casebase's for
    the model's `names`."""
    if hasattr(model, "get_booster"):
        booster = model.get_booster()
        if "c" not in (booster.feature_types or ()):
            return {}
        stored = xgboost_categories(json.loads(booster.save_raw("json"))["learner"])
        return {names[at]: list(own) for at, own in stored.items()}
    if hasattr(model, "booster_"):
        return _lightgbm_categories(model.booster_, names, features, casebase)
    return {}
