"""Classifiers made by other tools: a formula or a truth table."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from bcl.circuits.encoding import proposition, vocabulary_of
from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, checking_types
from bcl.space.states import State
from bcl.space.vocabulary import Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.sympy_forms import from_sympy
from bcl.syntax.text import as_formula
from solvers.boolean.circuit import FALSE, constant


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
