"""Trained models of every kind, and their properties by brute force."""

from itertools import pairwise, product

import numpy as np
from lightgbm import LGBMClassifier
from sklearn import ensemble, linear_model, svm, tree
from xgboost import XGBClassifier


def estimators(seed, trees=8, depth=3):
    common = {"random_state": seed}
    boosted = common | {"n_estimators": trees, "max_depth": depth}
    return {
        "tree": tree.DecisionTreeClassifier(max_depth=2 * depth + 2, **common),
        "forest": ensemble.RandomForestClassifier(**boosted),
        "deep forest": ensemble.RandomForestClassifier(4, **common),  # ties, and over 64 leaves
        "extra": ensemble.ExtraTreesClassifier(**boosted),
        "boosting": ensemble.GradientBoostingClassifier(learning_rate=0.6, **boosted),
        "histogram": ensemble.HistGradientBoostingClassifier(
            max_iter=trees, max_depth=depth, min_samples_leaf=3, learning_rate=0.6, **common
        ),
        "xgboost": XGBClassifier(n_jobs=1, **boosted),
        "lightgbm": LGBMClassifier(
            n_jobs=1, verbose=-1, min_child_samples=3, learning_rate=0.6, **boosted
        ),
        "logistic": linear_model.LogisticRegression(max_iter=2000),
        "svm": svm.LinearSVC(**common),
    }


KINDS = list(estimators(0))
TREES = KINDS[:-2]


def labelled(rng, rows, classes, noise=1.0):
    """Outcomes that follow a weighted sum, more or less."""
    known = np.nan_to_num(rows)
    known = (known - known.mean(axis=0)) / (known.std(axis=0) + 1e-9)
    score = known @ rng.normal(size=rows.shape[1]) + noise * rng.normal(size=len(rows))
    return score.argsort().argsort() * classes // len(rows)


def table(estimator, values):
    """Its prediction for every combination of the values."""
    every = list(product(*values))
    return dict(zip(every, estimator.predict(np.array(every, float)).tolist()))


def turns(outcomes, index, way):
    """Can a rise in one feature change the outcome against a way: 1, -1, or 0 for at all?"""
    lines = {}
    for point, x in sorted(outcomes.items()):
        lines.setdefault(point[:index] + point[index + 1 :], []).append(x)
    steps = {b - a for line in lines.values() for a, b in pairwise(line)} - {0}
    return any(step * way <= 0 for step in steps)


def defied(outcomes, cases, signs, top):
    """The points whose outcome lies outside a range that the cases allow."""

    def at_least(a, b):
        return all(sign * (x - y) >= 0 for sign, x, y in zip(signs, a, b))

    found = set()
    for point, x in outcomes.items():
        low = max((y for case, y in cases if at_least(point, case)), default=0)
        high = min((y for case, y in cases if at_least(case, point)), default=top)
        if low <= high and not low <= x <= high:
            found.add(point)
    return found
