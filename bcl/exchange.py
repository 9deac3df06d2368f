"""Formulas to and from SymPy, and classifiers made by other tools."""

import builtins
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from keyword import iskeyword
from typing import Any

import numpy as np

from bcl import formula as f
from bcl.classifier import Classifier
from bcl.decide import vocabulary_of
from bcl.encoding import proposition
from bcl.errors import InputError
from bcl.formula import Formula, Op
from bcl.states import State
from bcl.vocabulary import Feature, Vocabulary
from solvers.circuit import FALSE, TRUE, constant


def to_sympy(formula: Formula) -> Any:
    """A propositional formula. t(x), and a comparison with a word, become symbols."""
    import sympy

    heads = {Op.NOT: sympy.Not, Op.AND: sympy.And, Op.OR: sympy.Or, Op.IMPLIES: sympy.Implies}
    heads[Op.IFF] = sympy.Equivalent

    @cache
    def convert(node: Formula) -> Any:
        if node.op in heads:
            return heads[node.op](*map(convert, node.args))
        if node.op in (Op.TRUE, Op.FALSE):
            return sympy.true if node.op is Op.TRUE else sympy.false
        if node.op is Op.ATOM:
            return sympy.Symbol(node.data)
        if node.op is Op.COMPARE and not isinstance(node.data[2], str):
            name, relation, value = node.data
            return sympy.Rel(sympy.Symbol(name), value, "==" if relation == "=" else relation)
        if node.op in (Op.COMPARE, Op.OUTCOME):
            return sympy.Symbol(repr(node), bcl_formula=True)
        raise InputError(f"{node} is not propositional, so SymPy cannot hold it.")

    return convert(formula)


def sympy_text(expression: Any) -> str:
    """Text that SymPy reads back: plain where the names allow it."""
    import sympy

    names = [symbol.name for symbol in expression.free_symbols]
    plain = all(
        n.isidentifier() and not (iskeyword(n) or hasattr(sympy, n) or hasattr(builtins, n))
        for n in names
    )
    return str(expression if plain else sympy.srepr(expression))


def from_sympy(expression: Any) -> Formula:
    import sympy
    from sympy.logic.boolalg import BooleanFunction

    if isinstance(expression, bool) or expression in (sympy.true, sympy.false):
        return f.TRUE if expression else f.FALSE
    if isinstance(expression, sympy.Symbol):
        written = expression.assumptions0.get("bcl_formula")
        return f.as_formula(expression.name) if written else f.atom(expression.name)
    if isinstance(expression, sympy.Rel):
        left, right = (relation := expression.canonical).args
        if left.is_Symbol and right.is_number:
            equality = relation.rel_op in ("==", "!=")
            atom = f.compare(left.name, "=" if equality else relation.rel_op, float(right))
            return ~atom if relation.rel_op == "!=" else atom
    if not isinstance(expression, BooleanFunction):
        raise InputError(f"{expression} is neither Boolean nor a symbol compared with a number.")
    ops = {sympy.And: Op.AND, sympy.Or: Op.OR, sympy.Not: Op.NOT, sympy.Implies: Op.IMPLIES}
    if type(expression) not in (*ops, sympy.Equivalent, sympy.Xor):
        return from_sympy(expression.to_nnf(simplify=False))
    first, *rest = map(from_sympy, expression.args)
    if isinstance(expression, sympy.Equivalent):
        return f.conjunction(map(first.iff, rest))
    if isinstance(expression, sympy.Xor):
        for part in rest:
            first = ~first.iff(part)
        return first
    return f.build(ops[type(expression)], None, [first, *rest])


def classifier_from_formula(
    rule: Any, features: Iterable[str] | None = None, outcomes: Sequence[str] = ("0", "1")
) -> Classifier:
    """Outcome 1 where a SymPy expression, or a propositional formula, is true; else 0."""
    formula = f.as_formula(rule) if isinstance(rule, str | Formula) else from_sympy(rule)
    names = sorted(formula.names()) if features is None else features
    vocabulary = Vocabulary(vocabulary_of(formula, names), outcomes)

    def build(state: State) -> tuple[int, int]:
        one = proposition(formula, state)
        return -one, one

    return Classifier(vocabulary, build)


def classifier_from_table(
    features: Iterable[str], column: Iterable[object], outcomes: Sequence[str] = ("0", "1")
) -> Classifier:
    """From a truth table's outcomes, in the usual order: the last factor changes fastest."""
    vocabulary = Vocabulary(features, outcomes)
    labels = (int(x) if isinstance(x, bool | np.bool_) else x for x in column)
    table = bytes(map(vocabulary.outcome, labels))
    if len(table) != 1 << len(vocabulary):
        rows = 1 << len(vocabulary)
        raise InputError(f"the truth table has {len(table)} rows, and these factors need {rows}.")

    def build(state: State) -> tuple[int, int]:
        @cache
        def part(rows: bytes, x: int) -> int:
            if len(rows) == 1:
                return constant(rows[0] == x)
            half = len(rows) // 2
            (bit,) = state.bits[-half.bit_length()]
            return state.circuit.choose(bit, part(rows[half:], x), part(rows[:half], x))

        return part(table, 0), part(table, 1)

    return Classifier(vocabulary, build)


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
    """From a fitted two-class DecisionTreeClassifier. `factors` are its 0/1 columns."""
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
    vocabulary = Vocabulary(kinds, [str(label) for label in classes]).knowing(known)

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
