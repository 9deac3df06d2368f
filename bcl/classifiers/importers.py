"""Classifiers made by other tools: a formula or a truth table."""

from collections.abc import Iterable, Sequence
from functools import cache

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
    rule: object, features: Iterable[str] | None = None, outcomes: Sequence[str] = ("0", "1")
) -> Classifier:
    """Return the classifier that gives the second of two `outcomes` where a `rule` is true, and the
    first elsewhere.

    The rule is a propositional formula, its text, or a SymPy expression. The `features` default to
    those that it mentions.
    """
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
    """Return the classifier of a truth table over some two-valued `features`.

    `column` gives one of the `outcomes` for each row of the table, in which the last feature
    changes fastest.
    """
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
    """Return the classifier whose `table` gives the number of the outcome of every situation of a
    `vocabulary`, with the last feature changing fastest. `domain` is its constraint, if any."""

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
