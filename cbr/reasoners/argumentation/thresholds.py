"""Thresholds on dimensions, which make the cases of a table comparable."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bcl.errors import InputError, at
from bcl.space.numbers import number
from bcl.space.order import Order
from bcl.space.vocabulary import Vocabulary
from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array

Thresholds = Mapping[str, Sequence[Any]]  # a feature with no threshold listed is not used
# Of the tree that finds thresholds, unless told; a guess.
LEAVES = 8


def need_sklearn() -> None:
    """Say how to install scikit-learn, if it is missing."""
    from importlib.util import find_spec

    if find_spec("sklearn") is None:
        raise InputError("this needs scikit-learn. Install it: pip install scikit-learn")


def numeric_matrix(casebase: Casebase) -> Array:
    """True values on numeric dimensions, and ranks on other features."""
    matrix = casebase.ranks.astype(float)
    for index, feature in enumerate(casebase.vocabulary):
        if feature.kind == "numeric":
            matrix[:, index] = feature.numbers(casebase.ranks[:, index])
    return matrix


def _between(low: float, high: float, upward: bool) -> float:
    """A short number near the middle that parts two values."""
    middle = (low + high) / 2
    short = (float(f"{middle:.{digits}g}") for digits in range(7, 18))
    return number(next((cut for cut in short if low < cut < high), high if upward else low))


def learn_thresholds(casebase: Casebase, leaves: str | int, default: int) -> Thresholds:
    """The splits of a small decision tree."""
    if leaves != "learn" and (isinstance(leaves, str) or leaves < 2):
        raise InputError("thresholds must be 'learn', a number of leaves from 2, or a mapping.")
    need_sklearn()
    from sklearn.tree import DecisionTreeClassifier

    vocabulary = casebase.vocabulary
    found: dict[str, list[Any]] = {name: [] for name in vocabulary.names}
    if not casebase.ranks.size:
        return found
    learner = DecisionTreeClassifier(
        max_leaf_nodes=LEAVES if leaves == "learn" else leaves, random_state=0
    )
    # The tree works in 32 bits, in which large values would merge, so it is given their order.
    places = np.transpose([np.unique(c, return_inverse=True)[1] for c in casebase.ranks.T])
    tree, matrix = learner.fit(places, casebase.outcomes).tree_, numeric_matrix(casebase)
    cuts, nodes = set(), [(0, np.arange(len(casebase)))]
    for node, rows in nodes:
        if (index := int(tree.feature[node])) >= 0:
            left = places[rows, index] <= tree.threshold[node]
            cuts.add((index, matrix[rows[left], index].max(), matrix[rows[~left], index].min()))
            nodes += [
                (tree.children_left[node], rows[left]),
                (tree.children_right[node], rows[~left]),
            ]
    for index, low, high in sorted(cuts, key=lambda cut: (cut[0], cut[1] + cut[2])):
        feature = vocabulary[index]
        upward = feature.kind == "factor" or feature.side != default
        if feature.kind == "numeric":
            cut: Any = _between(low, high, upward)
        else:  # the first value on the far side of the cut from the default
            cut = feature.value(int((low + high) / 2) + upward)
        if cut not in found[feature.name]:
            found[feature.name].append(cut)
    return found


def with_thresholds(vocabulary: Vocabulary, thresholds: Thresholds) -> Vocabulary:
    with at("thresholds"):
        features = [vocabulary[index] for index in vocabulary.indices(thresholds)]
        for feature in features:
            if feature.kind == "category":
                raise InputError(f"{feature.name!r} has no order. Declare it as a dimension.")
        numeric = (feature.name for feature in features if feature.kind == "numeric")
        return vocabulary.with_values(
            {name: list(map(number, thresholds[name])) for name in numeric}
        )


def rounding(specificity: Order, thresholds: Thresholds) -> dict[int, Array]:
    """For each coarsened feature, the rank of the last threshold that each rank reaches."""
    result = {}
    for name, values in thresholds.items():
        index = specificity.vocabulary.index(name)
        feature, ranks = (
            specificity.vocabulary[index],
            np.arange(specificity.vocabulary[index].size),
        )
        cuts = [feature.nearest(value, specificity.signs[index] > 0) for value in values]
        cuts = [cut for cut in cuts if 0 <= cut < feature.size]
        if specificity.signs[index] > 0:
            steps = np.unique([0, *cuts])
            result[index] = steps[np.searchsorted(steps, ranks, "right") - 1]
        else:
            steps = np.unique([*cuts, feature.size - 1])
            result[index] = steps[np.searchsorted(steps, ranks)]
    return result
