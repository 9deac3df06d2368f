"""Classifiers made by other tools: a formula, a truth table or a decision tree."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from bcl.circuits.encoding import proposition, vocabulary_of
from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, checking_types
from bcl.space.states import State
from bcl.space.vocabulary import Feature, Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.sympy_forms import from_sympy
from bcl.syntax.text import as_formula
from solvers.boolean.circuit import FALSE, TRUE, constant


@checking_types
def classifier_from_formula(
    rule: Any, features: Iterable[str] | None = None, outcomes: Sequence[str] = ("0", "1")
) -> Classifier:
    """The second of the `outcomes` where a `rule`, in SymPy or as a propositional formula, is
    true; else the first. `features` default to the rule's own."""
    formula = as_formula(rule) if isinstance(rule, str | Formula) else from_sympy(rule)
    names = sorted(formula.names()) if features is None else features
    vocabulary = Vocabulary(vocabulary_of(formula, names), outcomes)

    def build(state: State) -> tuple[int, int]:
        one = proposition(formula, state)
        return -one, one

    return Classifier(vocabulary, build)


@checking_types
def classifier_from_table(
    features: Iterable[str], column: Iterable[object], outcomes: Sequence[str] = ("0", "1")
) -> Classifier:
    """From the `column` of `outcomes` of a truth table over these `features`, where the last
    changes fastest."""
    vocabulary = Vocabulary(features, outcomes)
    labels = (int(x) if isinstance(x, bool | np.bool_) else x for x in column)
    table = tuple(map(vocabulary.outcome, labels))
    if len(table) != 1 << len(vocabulary):
        rows = 1 << len(vocabulary)
        raise InputError(f"the truth table has {len(table)} rows, and these factors need {rows}.")

    return tabulated(vocabulary, table)


def tabulated(
    vocabulary: Vocabulary, table: Sequence[int], domain: Formula | None = None
) -> Classifier:
    """From the outcome of every situation, where the last feature changes fastest."""

    def build(state: State) -> list[int]:
        @cache
        def part(index: int, rows: tuple[int, ...], x: int) -> int:
            if index == len(vocabulary):
                return constant(rows[0] == x)
            step, found = len(rows) // vocabulary[index].size, FALSE
            for rank in range(vocabulary[index].size):
                own = part(index + 1, rows[rank * step : (rank + 1) * step], x)
                found = state.circuit.choose(state.at_least(index, rank), own, found)
            return found

        return [part(0, tuple(table), x) for x in range(len(vocabulary.outcomes))]

    return Classifier(vocabulary, build, domain)


def _last_value_left(threshold: float) -> float:
    """scikit-learn rounds inputs to 32 bits, so a split is at the edge of that rounding."""
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    edge = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    return edge if np.float32(edge) == below else float(np.nextafter(edge, -np.inf))


def classifier_from_tree(
    estimator: Any,
    features: Iterable[str] | None = None,
    factors: Iterable[str] = (),
) -> Classifier:
    """From an `estimator` that is a fitted two-class DecisionTreeClassifier. `features` names
    its columns, and `factors` those of 0 and 1."""
    if not hasattr(estimator, "tree_") or not hasattr(estimator, "classes_"):
        raise InputError("this needs a fitted DecisionTreeClassifier.")
    tree, classes = estimator.tree_, estimator.classes_
    if tree.n_outputs != 1 or len(classes) != 2:
        raise InputError("the tree must predict one column with two classes.")
    unnamed = [f"x{at}" for at in range(tree.n_features)]
    names = list(getattr(estimator, "feature_names_in_", unnamed) if features is None else features)
    if len(names) != tree.n_features:
        raise InputError(f"the tree has {tree.n_features} features, but {len(names)} are named.")
    binary = set(Vocabulary(names).indices(factors))
    cuts: Mapping[int, float] = {
        node: _last_value_left(cut)
        for node, cut in enumerate(tree.threshold.tolist())
        if tree.children_left[node] >= 0
    }
    known = {n: [c for at, c in cuts.items() if tree.feature[at] == i] for i, n in enumerate(names)}
    kinds = (Feature(name, "factor" if i in binary else "numeric") for i, name in enumerate(names))
    vocabulary = Vocabulary(kinds, [str(label) for label in classes]).with_values(known)

    def build(state: State) -> tuple[int, int]:
        one = {}
        for node in reversed(range(tree.node_count)):  # children come after their parent
            if node not in cuts:
                one[node] = constant(tree.value[node][0].argmax())
                continue
            index, cut = int(tree.feature[node]), cuts[node]
            if index in binary:
                right = TRUE if cut < 0 else FALSE if cut >= 1 else state.bits[index][0]
            else:
                right = state.at_least(index, vocabulary[index].rank(cut) + 1)
            branches = one[tree.children_right[node]], one[tree.children_left[node]]
            one[node] = state.circuit.choose(right, *branches)
        return -one[0], one[0]

    return Classifier(vocabulary, build)
