"""Formulas to and from SymPy."""

import builtins
from functools import cache
from keyword import iskeyword
from typing import TYPE_CHECKING

from bcl.errors import InputError
from bcl.syntax import formula as f
from bcl.syntax.formula import Formula
from bcl.syntax.operators import Op
from bcl.syntax.text import as_formula

if TYPE_CHECKING:
    from sympy.logic.boolalg import Boolean


def to_sympy(formula: Formula) -> "Boolean":
    """Return a propositional `formula` as a SymPy expression. Each t(x), and each comparison with a
    word, becomes a symbol."""
    import sympy

    heads = {Op.NOT: sympy.Not, Op.AND: sympy.And, Op.OR: sympy.Or, Op.IMPLIES: sympy.Implies}
    heads[Op.IFF] = sympy.Equivalent

    @cache
    def convert(node: Formula) -> "Boolean":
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


def sympy_text(expression: "Boolean") -> str:
    """Return an `expression` as text that SymPy can read back. It is the usual notation if all
    names allow that, and otherwise the longer form of `srepr`."""
    import sympy

    names = [symbol.name for symbol in expression.free_symbols]
    plain = all(
        n.isidentifier() and not (iskeyword(n) or hasattr(sympy, n) or hasattr(builtins, n))
        for n in names
    )
    return str(expression if plain else sympy.srepr(expression))


def from_sympy(expression: "Boolean | bool") -> Formula:
    """Return the formula for a Boolean SymPy `expression`."""
    import sympy
    from sympy.logic.boolalg import BooleanFunction

    if isinstance(expression, bool) or expression in (sympy.true, sympy.false):
        return f.TRUE if expression else f.FALSE
    if isinstance(expression, sympy.Symbol):
        written = expression.assumptions0.get("bcl_formula")
        return as_formula(expression.name) if written else f.atom(expression.name)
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
