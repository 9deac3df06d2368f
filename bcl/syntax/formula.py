"""Formulas of Liu and Lorini's binary-input classifier logic (BCL). They are immutable and
hash-consed, so equal formulas are the same object."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any, ClassVar, NoReturn
from weakref import WeakValueDictionary

from bcl.errors import InputError
from bcl.space.numbers import number
from bcl.space.vocabulary import OPEN
from bcl.syntax.operators import NOTIONS, Op
from bcl.syntax.printing import ASCII, LATEX, UNICODE

MAX_DEPTH = 150  # a stated limit
RELATIONS = ("=", ">=", ">", "<=", "<")


class Formula:
    """A formula, made of an operator `op` with its `data` and its `operands`. Combine formulas with
    `~`, `&`, `|`, `>>` (implies) and `.iff`."""

    __slots__ = ("__weakref__", "data", "depth", "op", "operands")
    op: Op
    data: Any  # Its type depends on the operator; see `Op`.
    depth: int
    operands: tuple["Formula", ...]  # a chain of & or of | nests to the left
    _shared: ClassVar["WeakValueDictionary[tuple[object, ...], Formula]"] = WeakValueDictionary()

    def __new__(cls, op: Op, data: object = None, *operands: "Formula") -> "Formula":
        key = (op.value, data, *map(id, operands))
        node = cls._shared.get(key)
        if node is None:
            depths = [operand.depth + 1 for operand in operands]
            if op in (Op.AND, Op.OR) and operands[0].op is op:
                depths[0] -= 1  # a & b & c is a flat list
            depth = max(depths, default=0)
            if depth > MAX_DEPTH:
                raise InputError(
                    f"the formula is nested more than {MAX_DEPTH} levels deep. "
                    "Flatten it: a chain of & or of | may be any length."
                )
            node = super().__new__(cls)
            for slot, value in (("op", op), ("data", data), ("depth", depth)):
                object.__setattr__(node, slot, value)
            object.__setattr__(node, "operands", operands)
            # Other threads see it only once it is complete.
            node = cls._shared.setdefault(key, node)
        return node

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("formulas are immutable")

    def __reduce__(self) -> tuple[object, ...]:
        return build, (self.op, self.data, self.args)

    @property
    def args(self) -> tuple["Formula", ...]:
        """The operands or, for a chain of & or of |, all the members of the chain."""
        if self.op not in (Op.AND, Op.OR):
            return self.operands
        node, members = self, []
        while node.op is self.op:
            node, last = node.operands
            members.append(last)
        return (node, *reversed(members))

    def conjuncts(self) -> Iterator["Formula"]:
        """Yield the parts that this formula is a conjunction of, or itself if it is none."""
        if self.op is Op.AND:
            for part in self.args:
                yield from part.conjuncts()
        elif self.op is not Op.TRUE:
            yield self

    def nodes(self) -> Iterator["Formula"]:
        """Yield each distinct subformula once, from left to right."""
        seen, stack = set(), [self]
        while stack:
            node = stack.pop()
            if node not in seen:
                seen.add(node)
                yield node
                stack += reversed(node.args)

    def names(self) -> list[str]:
        """Return the names of the features that it mentions, in order of appearance."""
        found: list[str] = []
        for node in self.nodes():
            match node.op:
                case Op.ATOM:
                    found.append(node.data)
                case Op.COMPARE:
                    found.append(node.data[0])
                case Op.BOX | Op.DIAMOND:
                    found += node.data
                case Op.CN:
                    found += [*node.data[0], *(node.data[1] or ())]
                case Op.BIAS:
                    found += node.data[0]
                case Op.OBSERVED:
                    found += node.data.vocabulary.names
        return list(dict.fromkeys(found))

    def thresholds(self) -> dict[str, list[float]]:
        """Return the numbers that it compares each dimension with, by name."""
        found: dict[str, list[float]] = {}
        for node in self.nodes():
            if node.op is Op.COMPARE and not isinstance(node.data[2], str):
                found.setdefault(node.data[0], []).append(node.data[2])
        return found

    def __invert__(self) -> "Formula":
        return Formula(Op.NOT, None, self)

    def __and__(self, other: "Formula") -> "Formula":
        return Formula(Op.AND, None, self, other)

    def __or__(self, other: "Formula") -> "Formula":
        return Formula(Op.OR, None, self, other)

    def __rshift__(self, other: "Formula") -> "Formula":
        return Formula(Op.IMPLIES, None, self, other)

    def iff(self, other: "Formula") -> "Formula":
        """Return the formula that says that this one and the `other` are equivalent."""
        return Formula(Op.IFF, None, self, other)

    def __bool__(self) -> NoReturn:
        raise TypeError("a formula has no truth value by itself; use ~, & and |, not not, and, or")

    def __repr__(self) -> str:
        return ASCII.show(self)

    def unicode(self) -> str:
        """Return the formula as text in the papers' symbols, such as ¬, ∧ and ⟨∅⟩."""
        return UNICODE.show(self)

    def latex(self) -> str:
        """Return the formula as text for LaTeX's math mode."""
        return LATEX.show(self)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"


def build(op: Op, data: object, args: Iterable[Formula]) -> Formula:
    """Return the formula with the operator `op`, its `data`, and any number of `args`."""
    if op in (Op.AND, Op.OR):
        return conjunction(args) if op is Op.AND else disjunction(args)
    return Formula(op, data, *args)


TRUE, FALSE = Formula(Op.TRUE), Formula(Op.FALSE)
COMPL, TWO_MON = Formula(Op.COMPL), Formula(Op.TWO_MON)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(sorted(set(names)))


def _outcome(x: int | str | None) -> int:
    if x in ("?", None):
        return OPEN
    if x != OPEN and not str(x).isdecimal():
        raise InputError(f"{x!r} is not an outcome of the logic. Use 0, 1, … or '?'.")
    return int(x or 0)


def atom(name: str) -> Formula:
    """Return the formula that says that the factor with this `name` is present."""
    return Formula(Op.ATOM, name)


def atoms(names: str) -> list[Formula]:
    """Return an atom for each of the `names`, as in `p, q = atoms("p q")`."""
    return [atom(name) for name in names.replace(",", " ").split()]


def compare(name: str, relation: str, value: object) -> Formula:
    """Return the formula that compares the dimension or category with this `name` to a `value` by a
    `relation`, as in `compare("damages", ">=", 900)`."""
    if relation not in RELATIONS:
        raise InputError(f"{relation!r} is not a comparison. Use one of {' '.join(RELATIONS)}.")
    return Formula(Op.COMPARE, (name, relation, value if isinstance(value, str) else number(value)))


def t(x: int | str | None) -> Formula:
    """Return the formula that says that the outcome is `x`. That is its number on the scale,
    counted from 0, or "?" for undecided."""
    return Formula(Op.OUTCOME, _outcome(x))


def conjunction(parts: Iterable[Formula]) -> Formula:
    """Return the formula that says that all the `parts` hold."""
    listed = list(parts)
    return reduce(Formula.__and__, listed) if listed else TRUE


def disjunction(parts: Iterable[Formula]) -> Formula:
    """Return the formula that says that at least one of the `parts` holds."""
    listed = list(parts)
    return reduce(Formula.__or__, listed) if listed else FALSE


def bounded(grade: int, upward: bool, count: int) -> Formula:
    """Return the formula that says that the outcome, on a scale of `count`, is at least a `grade`
    if `upward`, and otherwise at most that grade."""
    return disjunction(map(t, range(grade, count) if upward else range(grade + 1)))


def box(fixed: Iterable[str], formula: Formula) -> Formula:
    """Return [X]φ, which says that a `formula` holds at every state that agrees with the current
    one on the `fixed` features."""
    return Formula(Op.BOX, _names(fixed), formula)


def diamond(fixed: Iterable[str], formula: Formula) -> Formula:
    """Return ⟨X⟩φ, which says that a `formula` holds at some state that agrees with the current one
    on the `fixed` features."""
    return Formula(Op.DIAMOND, _names(fixed), formula)


def cn(present: Iterable[str], among: Iterable[str] | None = None) -> Formula:
    """Return the formula that says that, of the factors `among`, exactly those listed as `present`
    are. By default it speaks of all factors."""
    return Formula(Op.CN, (_names(present), None if among is None else _names(among)))


def notion(name: str, term: Formula, x: int | str | None) -> Formula:
    """Return the formula that says that a `term` is an explanation of outcome `x`, of the kind with
    this `name`: Imp, PImp, wAXp, AXp, wCXp or CXp."""
    if name not in NOTIONS:
        raise InputError(f"{name!r} is not a notion. Choose from: {', '.join(NOTIONS)}.")
    for part in term.conjuncts():
        literal = part.args[0] if part.op is Op.NOT else part
        if literal.op not in (Op.ATOM, Op.COMPARE):
            raise InputError(f"{name} needs a conjunction of literals, and {part} is no literal.")
    return Formula(Op.NOTION, (name, _outcome(x)), term)


def bias(protected: Iterable[str], x: int | str | None) -> Formula:
    """Return the formula that says that the outcome is `x`, and that a change to the `protected`
    features alone can alter it."""
    return Formula(Op.BIAS, (_names(protected), _outcome(x)))
