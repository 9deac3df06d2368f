"""The usual regressions, as baselines. Each returns a p-value for every group of one column."""

import numpy as np
from scipy.special import expit, ndtr


def _terms(column):
    if column.dtype.kind == "U":
        return np.unique(column)[1:, None] == column
    blank = np.isnan(column.astype(float))
    return [np.where(blank, 0, column), *([blank] if blank.any() else [])]


def _design(table, column):
    """Return the controls, and an indicator for each group of `column` that needs a test."""
    table = table | ({"judge": table["judge"].astype(str)} if "judge" in table else {})
    others = (values for name, values in table.items() if name not in ("y", "unit", column))
    controls = np.column_stack([np.ones(len(table["y"])), *(t for c in others for t in _terms(c))])
    groups = (np.unique(table[column])[:, None] == table[column]).T.astype(float)
    return controls, groups[:, 1:] if groups.shape[1] == 2 else groups


def _left(controls, targets, weights):
    root = np.sqrt(weights)[:, None]
    return targets - controls @ np.linalg.lstsq(controls * root, targets * root)[0]


def linear(table, column):
    """Test each group against the rest by least squares, with the classical standard error."""
    controls, groups = _design(table, column)
    left = _left(controls, np.c_[table["y"], groups], np.ones(len(groups)))
    products, lengths = left[:, 0] @ left[:, 1:], np.square(left[:, 1:]).sum(axis=0) + 1e-12
    noise = (left[:, 0] @ left[:, 0] - products**2 / lengths) / (len(left) - controls.shape[1] - 1)
    return 2 * ndtr(-abs(products) / np.sqrt(np.maximum(noise * lengths, 1e-12)))


def logistic(table, column):
    """Test each group against the rest by the score test of logistic regression."""
    (controls, groups), y = _design(table, column), table["y"]
    odds = np.zeros(len(y))
    for _ in range(12):
        weights = np.maximum(expit(odds) * expit(-odds), 1e-9)
        working = (odds + (y - expit(odds)) / weights)[:, None]
        odds = (working - _left(controls, working, weights))[:, 0].clip(-20, 20)
    left = _left(controls, groups, weights)
    return 2 * ndtr(-abs((y - expit(odds)) @ left) / np.sqrt(weights @ left**2 + 1e-12))


def finds(regression, table, column):
    """Say whether some group is flagged at the 5% level, allowing for their number."""
    p = regression(table, column)
    return bool(p.min() * len(p) < 0.05)
