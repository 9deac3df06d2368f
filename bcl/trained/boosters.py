"""Reading XGBoost's and LightGBM's models."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.trained.model_parts import (
    AMOUNTS,
    Amount,
    Parts,
    Scoring,
    Subset,
    Tree,
    Unmatched,
    for_class,
    last_rounding_to,
    log_odds,
    logarithm,
    subset_column,
    unnamed,
)
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    import lightgbm
    import xgboost

VECTORS, LINEAR_LEAVES = "its leaves hold vectors", "its leaves hold linear models"
_ZERO = float(np.float32(1e-35))  # LightGBM takes any smaller number for 0
# The objectives of regressors, each with the function from an amount to the sum behind it.
_XGBOOST_AMOUNTS: dict[str, Callable[[float], float]] = {
    **dict.fromkeys(("reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"), float),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), logarithm),
}
_LIGHTGBM_AMOUNTS: dict[str, Callable[[float], float]] = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), float),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), logarithm),
}


def _winner(found: Array) -> Array:
    """Return the number of the winning class for each row of a booster's output."""
    return found.argmax(axis=1) if found.ndim == 2 else (found > 0.5).astype(int)


def _by_class(found: Array) -> Array:
    """Return a booster's probabilities with a column for each class, even if there are two."""
    return found if found.ndim == 2 else np.c_[1 - found, found]


def _labels(model: object, count: int) -> list[str]:
    """Return the names of a `model`'s classes. A bare booster only numbers them, up to `count`."""
    return [str(label) for label in getattr(model, "classes_", range(count))]


def _xgboost_scores(booster: "xgboost.Booster", rows: Array, raw: bool) -> Array:
    from xgboost import DMatrix

    return booster.predict(DMatrix(rows, nthread=1), output_margin=raw, validate_features=False)


def _xgboost_predict(booster: "xgboost.Booster", raw: bool, rows: Array) -> Array:
    return _winner(_xgboost_scores(booster, rows, raw))


def _xgboost_probabilities(booster: "xgboost.Booster", rows: Array) -> Array:
    return _by_class(_xgboost_scores(booster, rows, False))


def _xgboost_input(rows: object) -> object:
    """Return `rows` as XGBoost reads them: an entry that a sparse matrix omits is missing, not
    0."""
    if not hasattr(rows, "tocsr"):
        return rows
    given = rows.tocsr().tocoo()
    found = np.full(given.shape, np.nan)
    found[given.row, given.col] = given.data
    return found


def _xgboost_tree(
    own: Json, weight: float, x: int, classes: int, subsets: dict[Subset, int]
) -> Tree:
    """Read one tree of XGBoost's JSON, whose leaves, times a `weight`, score for the class `x`. Its
    splits on categories are added to the `subsets`."""
    if int(own["tree_param"]["size_leaf_vector"]) > 1:
        raise Unmatched("XGBoost", VECTORS)
    numbers = np.array(own["split_conditions"], np.float32)  # a node's bound, or a leaf's score
    column = np.array(own["split_indices"])
    cut = last_rounding_to(np.nextafter(numbers, np.float32(-np.inf)))
    width = int(own["tree_param"]["num_feature"])
    for at, start, size in zip(
        *(own[f"categories_{key}"] for key in ("nodes", "segments", "sizes"))
    ):
        codes = own["categories"][start : start + size]
        column[at], cut[at] = subset_column(subsets, width, column[at], codes), 0.5
    return Tree(
        np.array(own["left_children"]),
        np.array(own["right_children"]),
        column,
        cut,
        np.array(own["default_left"], bool),
        for_class(numbers.astype(float) * weight, x, classes),
    )


def _leaf_at_missing(tree: Tree) -> Array:
    """Return the scores of the leaf that a `tree` gives a row in which every value is missing."""
    node = 0
    while tree.left[node] >= 0:
        node = (tree.left if tree.missing_left[node] else tree.right)[node]
    scores: Array = tree.scores[node]
    return scores


def _xgboost_saw_blanks(trees: Sequence[Tree]) -> frozenset[int]:
    """Return the columns whose splits send a blank both ways. Where XGBoost saw no blank, it
    always takes the same way."""
    lefts, rights = set[int](), set[int]()
    for tree in trees:
        lefts.update(tree.column[(tree.left >= 0) & tree.missing_left].tolist())
        rights.update(tree.column[(tree.left >= 0) & ~tree.missing_left].tolist())
    # The usual way is to the right, and with tree_method="exact" to the left.
    return frozenset(lefts if len(lefts) <= len(rights) else rights)


def _xgboost_values(stored: Json) -> list[str | float]:
    if "offsets" not in stored:
        return list(stored["values"])
    if any(byte not in range(128) for byte in stored["values"]):
        return []  # XGBoost cuts such names in the wrong places
    text = bytes(stored["values"]).decode()
    return [text[start:end] for start, end in pairwise(stored["offsets"])]


def xgboost_categories(learner: Json) -> dict[int, list[str | float]]:
    """Return the categories of each categorical column of a `learner`. A list is empty if XGBoost
    did not keep it."""
    own = learner["gradient_booster"]
    stored = own.get("gbtree", own)["model"].get("cats", {}).get("enc")  # from release 3.1
    return {
        at: _xgboost_values(stored[at]) if stored else []
        for at, kind in enumerate(learner["feature_types"])
        if kind == "c"
    }


def _in_use(
    booster: "xgboost.Booster", wrapped: bool, from_file: bool
) -> tuple["xgboost.Booster", list[str]]:
    """Return the rounds that predict, and any doubt about them. After early stopping the
    scikit-learn wrapper predicts with the best round, and a bare booster with the last."""
    rounds = booster.num_boosted_rounds()
    best = int(booster.attr("best_iteration") or rounds - 1) + 1
    if best >= rounds:
        return booster, []
    if wrapped or booster.attr("scikit_learn"):
        return booster[:best], []
    lead = f"The model stopped early, and was best after {best} of its {rounds} rounds."
    if from_file:
        return booster[:best], [
            f"{lead} Those {best} are used, as XGBClassifier does. Booster.predict uses them all;"
            " for that, call set_attr(best_iteration=None) before saving it."
        ]
    return booster, [
        f"{lead} All are used, as Booster.predict does. XGBClassifier uses the first {best}; for"
        f" that, give the classifier itself, or booster[:{best}]."
    ]


def read_xgboost(model: "xgboost.Booster | xgboost.XGBModel", from_file: bool = False) -> Parts:
    """Read the trees of an XGBoost booster, or of its scikit-learn wrapper."""
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not np.isnan(missing := getattr(model, "missing", np.nan)):
        raise Unmatched("XGBoost", f"it takes {missing} for a missing value")
    if json.loads(booster.save_config())["learner"]["gradient_booster"]["name"] == "gblinear":
        raise Unmatched("XGBoost", "its booster is gblinear")
    booster, doubts = _in_use(booster, booster is not model, from_file)
    booster = booster.copy()
    booster.set_param({"nthread": 1})
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, own = learner["objective"]["name"], learner["gradient_booster"]
    lead = _XGBOOST_AMOUNTS.get(objective)
    classifies = objective in ("binary:logistic", "binary:hinge", "multi:softprob", "multi:softmax")
    if type(model).__name__.endswith("Regressor") and not lead:
        raise Unmatched("XGBoost", f"its objective is {objective}")
    if not classifies and (not lead or hasattr(model, "classes_")):
        raise InputError(
            f"XGBoost's objective {objective} gives no class. Train it with binary:logistic or"
            " multi:softprob."
        )
    sizes = learner["learner_model_param"]
    if int(sizes["num_target"]) > 1:
        raise InputError("the model must predict one column.")
    groups, width = max(1, int(sizes["num_class"])), int(sizes["num_feature"])
    classes, listed = max(2, groups), own.get("gbtree", own)["model"]
    weights = own.get("weight_drop") or [1] * len(listed["trees"])
    subsets: dict[Subset, int] = {}
    trees = [
        _xgboost_tree(tree, weight, x + classes - groups, classes, subsets)
        for tree, weight, x in zip(listed["trees"], weights, listed["tree_info"])
    ]
    # How the base score is stored depends on the release, so it is measured.
    raw = _xgboost_scores(booster, np.full((1, width), np.nan), True).ravel()
    scoring = Scoring(partial(_xgboost_probabilities, booster), partial(log_odds, 1))
    scored = classes == 2 and objective in ("binary:logistic", "multi:softprob")
    return Parts(
        "XGBoost",
        learner["feature_names"] or unnamed(width),
        AMOUNTS if lead else _labels(model, classes),
        partial(_xgboost_predict, booster, objective == "multi:softmax"),
        np.r_[np.zeros(classes - groups), raw] - sum(map(_leaf_at_missing, trees)),
        trees,
        rounding=2**-23,  # It rounds to 32 bits twice: in that measurement, and in a prediction.
        takes_missing=True,
        as_input=_xgboost_input,
        scoring=scoring if scored else None,
        saw_blanks=_xgboost_saw_blanks(trees),
        doubts=doubts,
        amount=Amount(partial(_xgboost_scores, booster, raw=False), lead) if lead else None,
        subsets=list(subsets),
        categories=list((categories := xgboost_categories(learner)).values()),
        categorical=list(categories),
    )


def _lightgbm_output(booster: "lightgbm.Booster", rows: Array, raw: bool = False) -> Array:
    return np.asarray(booster.predict(rows, raw_score=raw, num_threads=1))


def _lightgbm_probabilities(booster: "lightgbm.Booster", rows: Array) -> Array:
    return _by_class(_lightgbm_output(booster, rows))


def _lightgbm_predict(booster: "lightgbm.Booster", rows: Array) -> Array:
    return _winner(_lightgbm_probabilities(booster, rows))


def _lightgbm_input(rows: object) -> object:
    """Return `rows` as LightGBM reads them: a matrix of whole numbers becomes 32-bit floats."""
    if isinstance(rows, np.ndarray) and rows.dtype.kind in "iu":
        return rows.astype(np.float32)
    return rows


def _lightgbm_tree(
    root: Json, x: int, classes: int, saw_blanks: set[int], subset: Callable[[int, list[int]], int]
) -> Tree:
    """Read one tree, and add the columns that had blanks in training to `saw_blanks`. `subset`
    gives the column for a split on categories."""
    nodes, rows = [root], []
    for node in nodes:
        if "leaf_coeff" in node:
            raise Unmatched("LightGBM", LINEAR_LEAVES)
        if "leaf_value" in node:
            rows.append((-1, -1, 0, 0.0, False, node["leaf_value"]))
            continue
        if node["decision_type"] != "<=":
            tested = subset(
                node["split_feature"], list(map(int, str(node["threshold"]).split("||")))
            )
            rows.append((len(nodes), len(nodes) + 1, tested, 0.5, True, 0.0))
            nodes += node["right_child"], node["left_child"]
            continue
        if node["missing_type"] == "Zero":
            raise Unmatched("LightGBM", "it takes 0 for a missing value")
        if node["missing_type"] == "NaN":
            saw_blanks.add(node["split_feature"])
        cut = node["threshold"]
        cut = cut if abs(cut) > _ZERO else _ZERO if cut >= 0 else np.nextafter(-_ZERO, -1)
        missing_left = node["default_left"] if node["missing_type"] == "NaN" else cut >= 0
        rows.append((len(nodes), len(nodes) + 1, node["split_feature"], cut, missing_left, 0.0))
        nodes += node["left_child"], node["right_child"]
    left, right, column, cuts, missing, values = map(np.array, zip(*rows))
    return Tree(left, right, column, cuts, missing, for_class(values, x, classes))


def read_lightgbm(model: "lightgbm.Booster | lightgbm.LGBMModel") -> Parts:
    """Read the trees of a LightGBM booster, or of its scikit-learn wrapper."""
    from lightgbm import Booster

    # This copy ends at the best round, as `predict` does. A deep copy would forget that round.
    original = model if isinstance(model, Booster) else model.booster_
    booster = Booster(model_str=original.model_to_string())
    dumped = booster.dump_model()
    if hasattr(model, "get_params") and model.get_params().get("pred_early_stop"):
        raise Unmatched("LightGBM", "with pred_early_stop it skips some of its trees")
    objective, groups = dumped.get("objective", "custom"), dumped["num_tree_per_iteration"]
    link = None if dumped["average_output"] else _LIGHTGBM_AMOUNTS.get(objective)
    classifies = objective.split()[0] in ("binary", "multiclass", "cross_entropy")
    if type(model).__name__.endswith("Regressor") and not link:
        raise Unmatched("LightGBM", f"its objective is {objective}, or it averages its trees")
    if not classifies and (not link or hasattr(model, "classes_")):
        raise InputError(
            f"LightGBM's objective {objective.split()[0]} cannot be read. Train it with binary or"
            " multiclass."
        )
    classes, names, saw_blanks = max(2, groups), dumped["feature_names"], set[int]()
    subsets: dict[Subset, int] = {}
    subset = partial(subset_column, subsets, len(names))
    trees = [
        _lightgbm_tree(
            tree["tree_structure"], at % groups + classes - groups, classes, saw_blanks, subset
        )
        for at, tree in enumerate(dumped["tree_info"])
    ]
    steepness = float(objective.partition("sigmoid:")[2].partition(" ")[0] or 1)
    averaged = len(trees) // groups if dumped["average_output"] else 1
    lead = partial(log_odds, averaged / steepness)
    scoring = Scoring(partial(_lightgbm_probabilities, booster), lead)
    run = partial(_lightgbm_output, booster)
    return Parts(
        "LightGBM",
        unnamed(len(names)) if names[0] == "Column_0" else names,
        AMOUNTS if link else _labels(model, classes),
        partial(_lightgbm_predict, booster),
        np.zeros(classes),
        trees,
        takes_missing=True,
        as_input=_lightgbm_input,
        scoring=scoring if classes == 2 and not link else None,
        raw=None if dumped["average_output"] or groups > 1 else partial(run, raw=True),
        amount=Amount(run, link) if link else None,
        subsets=list(subsets),
        categories=booster.pandas_categorical or (),
        categorical=original.params.get(
            "categorical_column", original.params.get("categorical_feature", ())
        ),
        saw_blanks=frozenset(saw_blanks),
    )
