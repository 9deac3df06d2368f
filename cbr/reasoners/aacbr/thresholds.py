"""Thresholds on dimensions, which make the cases of a table comparable."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec

import numpy as np

from bcl.errors import InputError, at
from bcl.space.numbers import number
from bcl.space.order import Order
from bcl.space.vocabulary import Vocabulary
from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array

Thresholds = Mapping[str, Sequence[object]]  # a feature with no threshold listed is not used
# The default number of leaves of the tree that finds thresholds; a guess.
LEAVES = 8
# If under this share of the cells are set, the same tree grows several times as fast from a sparse
# matrix.
_SPARSE = 0.02
Split = tuple[int, float, float]  # a feature, and the nearest values on the two sides


def need_sklearn() -> None:
    """Raise `InputError`, saying how to install scikit-learn, if it is missing."""
    if find_spec("sklearn") is None:
        raise InputError("this needs scikit-learn. Install it: pip install scikit-learn")


def numeric_matrix(casebase: Casebase) -> Array:
    """Return the cases as a matrix, with true values for numeric dimensions and ranks for other
    features."""
    matrix = casebase.ranks.astype(float)
    for index, feature in enumerate(casebase.vocabulary):
        if feature.kind == "numeric":
            matrix[:, index] = feature.numbers(casebase.ranks[:, index])
    return matrix


def _between(low: float, high: float, upward: bool) -> float:
    """Return a number with few digits near the middle of `low` and `high`. If none lies strictly
    between them, return `high` if `upward`, and otherwise `low`."""
    middle = (low + high) / 2
    short = (float(f"{middle:.{digits}g}") for digits in range(7, 18))
    return number(next((cut for cut in short if low < cut < high), high if upward else low))


def learn_thresholds(casebase: Casebase, leaves: str | int, default: int) -> Thresholds:
    """Return the thresholds at which a decision tree with so many `leaves` splits the cases."""
    if leaves != "learn" and (isinstance(leaves, str) or leaves < 2):
        raise InputError("thresholds must be 'learn', a number of leaves from 2, or a mapping.")
    return nested_thresholds(casebase, [LEAVES if isinstance(leaves, str) else leaves], default)[0]


def nested_thresholds(casebase: Casebase, sizes: Sequence[int], default: int) -> list[Thresholds]:
    """Return learned thresholds for each number of leaves in `sizes`. A tree grows by its best
    split first, so the largest tree contains all the others and only it is fitted."""
    splits = _splits(casebase, max(sizes))
    return [_thresholds(casebase.vocabulary, splits[: size - 1], default) for size in sizes]


def _splits(casebase: Casebase, leaves: int) -> list[Split]:
    """Return the splits of a tree with so many `leaves`, in the order in which they were made."""
    need_sklearn()
    from scipy.sparse import csc_array
    from sklearn.tree import DecisionTreeClassifier

    if not casebase.ranks.size:
        return []
    # The tree works in 32 bits, in which large values would merge, so it is given their order.
    places = given = casebase.ranks.astype(np.float32)
    if np.count_nonzero(casebase.ranks) < _SPARSE * places.size:
        given = csc_array(casebase.ranks).astype(np.float32)
    learner = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    tree = learner.fit(given, casebase.outcomes).tree_
    splits, nodes = dict[int, Split](), [(0, np.arange(len(casebase)))]
    for node, rows in nodes:
        if (index := int(tree.feature[node])) >= 0:
            left = places[rows, index] <= tree.threshold[node]
            feature, own = casebase.vocabulary[index], casebase.ranks[rows, index]
            ends = np.array([own[left].max(), own[~left].min()])
            low, high = feature.numbers(ends) if feature.kind == "numeric" else ends.astype(float)
            splits[tree.children_left[node]] = index, low, high  # nodes are numbered as they come
            nodes += [
                (tree.children_left[node], rows[left]),
                (tree.children_right[node], rows[~left]),
            ]
    return [splits[child] for child in sorted(splits)]


def _thresholds(vocabulary: Vocabulary, splits: Sequence[Split], default: int) -> Thresholds:
    found: dict[str, list[object]] = {name: [] for name in vocabulary.names}
    for index, low, high in sorted(set(splits), key=lambda cut: (cut[0], cut[1] + cut[2])):
        feature = vocabulary[index]
        upward = feature.kind == "factor" or feature.side != default
        if feature.kind == "numeric":
            cut: object = _between(low, high, upward)
        else:  # the first value on the far side of the cut from the default
            cut = feature.value(int((low + high) / 2) + upward)
        if cut not in found[feature.name]:
            found[feature.name].append(cut)
    return found


def with_thresholds(vocabulary: Vocabulary, thresholds: Thresholds) -> Vocabulary:
    """Return the `vocabulary` with each numeric threshold added as a known value. A threshold on an
    unordered category is refused."""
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
    """Return, for each feature with thresholds, an array that maps each rank to the rank of the
    last threshold that it reaches."""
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
