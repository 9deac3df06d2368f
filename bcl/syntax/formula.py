"""BCL formulas: immutable, and shared, so equal formulas are the same object."""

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
    """An `op` with its `data` and `operands`. Combine formulas with `~`, `&`, `|`, `>>`
    (implies) and `.iff`."""

    __slots__ = ("__weakref__", "data", "depth", "op", "operands")
    op: Op
    data: Any
    depth: int
    operands: tuple["Formula", ...]  # a chain of & or of | nests to the left
    _shared: ClassVar["WeakValueDictionary[tuple[Any, ...], Formula]"] = WeakValueDictionary()

    def __new__(cls, op: Op, data: Any = None, *operands: "Formula") -> "Formula":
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
            node = cls._shared.setdefault(key, node)  # other threads see it only when it is whole
        return node

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("formulas are immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return build, (self.op, self.data, self.args)

    @property
    def args(self) -> tuple["Formula", ...]:
        """The operands; for a chain of & or of |, all of its members."""
        if self.op not in (Op.AND, Op.OR):
            return self.operands
        node, members = self, []
        while node.op is self.op:
            node, last = node.operands
            members.append(last)
        return (node, *reversed(members))

    def conjuncts(self) -> Iterator["Formula"]:
        """The parts that it is a conjunction of."""
        if self.op is Op.AND:
            for part in self.args:
                yield from part.conjuncts()
        elif self.op is not Op.TRUE:
            yield self

    def nodes(self) -> Iterator["Formula"]:
        """Each distinct subformula once, from left to right."""
        seen, stack = set(), [self]
        while stack:
            node = stack.pop()
            if node not in seen:
                seen.add(node)
                yield node
                stack += reversed(node.args)

    def names(self) -> list[str]:
        """The features mentioned, in order of appearance."""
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
        """The numbers that each dimension is compared with."""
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
        """This ↔ `other`."""
        return Formula(Op.IFF, None, self, other)

    def __bool__(self) -> NoReturn:
        raise TypeError("a formula has no truth value by itself; use ~, & and |, not not, and, or")

    def __repr__(self) -> str:
        return ASCII.show(self)

    def unicode(self) -> str:
        """In the papers' symbols."""
        return UNICODE.show(self)

    def latex(self) -> str:
        """For LaTeX's math mode."""
        return LATEX.show(self)

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"


def build(op: Op, data: Any, args: Iterable[Formula]) -> Formula:
    """The formula with this `op`, `data` and `args`."""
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
    """The factor with this `name` is present."""
    return Formula(Op.ATOM, name)


def atoms(names: str) -> list[Formula]:
    """An atom for each of the `names`, as in `p, q = atoms("p q")`."""
    return [atom(name) for name in names.replace(",", " ").split()]


def compare(name: str, relation: str, value: float | str) -> Formula:
    """An atom on a dimension or a category: its `name`, a `relation` and a `value`, as in
    damages >= 900."""
    if relation not in RELATIONS:
        raise InputError(f"{relation!r} is not a comparison. Use one of {' '.join(RELATIONS)}.")
    return Formula(Op.COMPARE, (name, relation, value if isinstance(value, str) else number(value)))


def t(x: int | str | None) -> Formula:
    """The outcome is `x`: its number on the scale, from 0, or "?"."""
    return Formula(Op.OUTCOME, _outcome(x))


def conjunction(parts: Iterable[Formula]) -> Formula:
    """All the `parts` hold."""
    listed = list(parts)
    return reduce(Formula.__and__, listed) if listed else TRUE


def disjunction(parts: Iterable[Formula]) -> Formula:
    """Some one of the `parts` holds."""
    listed = list(parts)
    return reduce(Formula.__or__, listed) if listed else FALSE


def bounded(grade: int, upward: bool, count: int) -> Formula:
    """On a scale of `count` outcomes, the outcome is at least this `grade` if `upward`, and
    otherwise at most it."""
    return disjunction(map(t, range(grade, count) if upward else range(grade + 1)))


def box(fixed: Iterable[str], formula: Formula) -> Formula:
    """[X]φ: the `formula` holds at every state that agrees with this one on the `fixed`
    features."""
    return Formula(Op.BOX, _names(fixed), formula)


def diamond(fixed: Iterable[str], formula: Formula) -> Formula:
    """⟨X⟩φ: the `formula` holds at some state that agrees with this one on the `fixed` features."""
    return Formula(Op.DIAMOND, _names(fixed), formula)


def cn(present: Iterable[str], among: Iterable[str] | None = None) -> Formula:
    """Of the factors `among` (all of them by default), exactly these are `present`."""
    return Formula(Op.CN, (_names(present), None if among is None else _names(among)))


def notion(name: str, term: Formula, x: int | str | None) -> Formula:
    """The notion with this `name` (Imp, PImp, wAXp, AXp, wCXp or CXp), said of a `term` for
    outcome `x`."""
    if name not in NOTIONS:
        raise InputError(f"{name!r} is not a notion. Choose from: {', '.join(NOTIONS)}.")
    for part in term.conjuncts():
        literal = part.args[0] if part.op is Op.NOT else part
        if literal.op not in (Op.ATOM, Op.COMPARE):
            raise InputError(f"{name} needs a conjunction of literals, and {part} is no literal.")
    return Formula(Op.NOTION, (name, _outcome(x)), term)


def bias(protected: Iterable[str], x: int | str | None) -> Formula:
    """The outcome is `x`, and a change to the `protected` features alone can alter it."""
    return Formula(Op.BIAS, (_names(protected), _outcome(x)))
