"""The proof kernel. Only the functions of this file can make a `Theorem`.

They are the axioms and rules of BCL, the definition of ⟨X⟩, and the instances of Compl and 2Mon.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NoReturn, final

from bcl.space.vocabulary import Situation, Vocabulary
from bcl.syntax.formula import (
    COMPL,
    TWO_MON,
    Formula,
    bounded,
    box,
    conjunction,
    diamond,
    disjunction,
    t,
)
from bcl.syntax.observations import description
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term


class KernelError(ValueError):
    """A rule was applied where it does not apply."""


@final
class Theorem:
    """⊢ `formula`, over `vocabulary` if it depends on one, by `rule` from `premises`."""

    __slots__ = ("formula", "premises", "rule", "vocabulary")
    formula: Formula
    rule: str
    premises: tuple["Theorem", ...]
    vocabulary: Vocabulary | None

    def __new__(cls, *_: object) -> "Theorem":
        raise KernelError("Theorem: only the kernel's rules make theorems")

    def __init_subclass__(cls) -> NoReturn:
        raise KernelError("Theorem: it cannot be subclassed")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise KernelError("Theorem: it cannot be changed")

    def __repr__(self) -> str:
        return f"⊢ {self.formula.unicode()}"


def _theorem(
    rule: str, formula: Formula, *premises: Theorem, over: Vocabulary | None = None
) -> Theorem:
    vocabularies = {over, *(premise.vocabulary for premise in premises)} - {None}
    _require(len(vocabularies) < 2, rule, "the premises have different vocabularies")
    theorem = object.__new__(Theorem)
    for slot, value in zip(
        Theorem.__slots__, (formula, premises, rule, next(iter(vocabularies), None))
    ):
        object.__setattr__(theorem, slot, value)
    return theorem


def _require(condition: bool, rule: str, complaint: str) -> None:
    if not condition:
        raise KernelError(f"{rule}: {complaint}")


def tautology(formula: Formula, opaque: Iterable[Formula] = ()) -> Theorem:
    """By truth table. Modal subformulas, and the `opaque` ones, count as atoms."""
    whole, letters = set(opaque), list[Formula]()
    connectives = (Op.TRUE, Op.FALSE, Op.NOT, Op.AND, Op.OR, Op.IMPLIES, Op.IFF)

    def value(node: Formula, row: Sequence[bool]) -> bool:
        if node in whole or node.op not in connectives:
            if node not in letters:
                letters.append(node)
            return bool(row) and row[letters.index(node)]
        parts = [value(operand, row) for operand in node.operands]
        match node.op:
            case Op.NOT:
                return not parts[0]
            case Op.AND:
                return all(parts)
            case Op.OR:
                return any(parts)
            case Op.IMPLIES:
                return parts[0] <= parts[1]
            case Op.IFF:
                return parts[0] == parts[1]
        return node.op is Op.TRUE

    value(formula, ())
    _require(len(letters) <= 16, "tautology", "more than 16 atoms; name subformulas as opaque")
    rows = product((False, True), repeat=len(letters))
    _require(all(value(formula, row) for row in rows), "tautology", "it is not one")
    return _theorem("tautology", formula)


def modus_ponens(implication: Theorem, antecedent: Theorem) -> Theorem:
    """From the `implication` φ → ψ and its `antecedent` φ, infer ψ."""
    proved = type(implication) is type(antecedent) is Theorem
    _require(
        proved and implication.formula.op is Op.IMPLIES, "modus ponens", "no proved implication"
    )
    left, right = implication.formula.args
    _require(left is antecedent.formula, "modus ponens", "the antecedent does not match")
    return _theorem("modus ponens", right, implication, antecedent)


def necessitation(theorem: Theorem) -> Theorem:
    """From a `theorem` φ, infer [∅]φ."""
    _require(type(theorem) is Theorem, "necessitation", "the premise is not proved")
    return _theorem("necessitation", box((), theorem.formula), theorem)


def axiom_k(phi: Formula, psi: Formula) -> Theorem:
    """[∅](φ → ψ) → ([∅]φ → [∅]ψ), for `phi` and `psi`."""
    return _theorem("K", box((), phi >> psi) >> (box((), phi) >> box((), psi)))


def axiom_t(phi: Formula) -> Theorem:
    """[∅]φ → φ, for `phi`."""
    return _theorem("T", box((), phi) >> phi)


def axiom_4(phi: Formula) -> Theorem:
    """[∅]φ → [∅][∅]φ, for `phi`."""
    return _theorem("4", box((), phi) >> box((), box((), phi)))


def axiom_b(phi: Formula) -> Theorem:
    """φ → [∅]⟨∅⟩φ, for `phi`."""
    return _theorem("B", phi >> box((), diamond((), phi)))


def dual(fixed: Sequence[str], phi: Formula) -> Theorem:
    """⟨X⟩φ ↔ ¬[X]¬φ, for the `fixed` features X and `phi`."""
    return _theorem("definition of ⟨X⟩", diamond(fixed, phi).iff(~box(fixed, ~phi)))


def red(vocabulary: Vocabulary, fixed: Sequence[str], phi: Formula) -> Theorem:
    """The reduction of [X]φ to [∅], for the `fixed` features X of a `vocabulary` and `phi`."""
    known = vocabulary.with_values(phi.thresholds()) is vocabulary
    _require(known, "Red", "the formula has a number that the vocabulary lacks")
    indices = sorted(set(vocabulary.indices(fixed)))
    cells = product(*([(i, rank, rank) for rank in range(vocabulary[i].size)] for i in indices))
    names = [Term(vocabulary, cell).formula() for cell in cells]
    reduced = conjunction(name >> box((), name >> phi) for name in names)
    return _theorem("Red", box(fixed, phi).iff(reduced), over=vocabulary)


def at_least(vocabulary: Vocabulary) -> Theorem:
    """Every state has one of the `vocabulary`'s outcomes, or is undecided."""
    outcomes = disjunction(map(t, range(len(vocabulary.outcomes))))
    return _theorem("AtLeast", outcomes | t("?"), over=vocabulary)


def at_most(x: int | str | range, y: int | str) -> Theorem:
    """A range `x` joins the instances for its outcomes, so that a long scale takes one line."""
    others = [t(other) for other in (x if isinstance(x, range) else [x])]
    _require(t(y) not in others, "AtMost", "the outcomes must differ")
    return _theorem("AtMost", disjunction(others) >> ~t(y))


def _name(situation: Situation, rule: str) -> Formula:
    sizes, ranks = situation.vocabulary.sizes.tolist(), situation.ranks
    fits = len(ranks) == len(sizes) and all(0 <= rank < size for rank, size in zip(ranks, sizes))
    _require(fits, rule, "that is no situation of its vocabulary")
    return description(situation)


def funct(situation: Situation, x: int | str) -> Theorem:
    """If a `situation` has outcome `x` at one state, it has it at all."""
    name = _name(situation, "Funct")
    return _theorem("Funct", (name & t(x)) >> box((), name >> t(x)), over=situation.vocabulary)


def compl_instance(situation: Situation) -> Theorem:
    """Compl implies that the `situation` is a state."""
    instance = diamond((), _name(situation, "Compl"))
    return _theorem("instance of Compl", COMPL >> instance, over=situation.vocabulary)


def two_mon_instance(
    decided: Situation, stronger: Situation, x: int, grade: int | None = None
) -> Theorem:
    """The `grade` at `decided` is a floor at `stronger` if `x` is 1, and a ceiling if it is 0.
    It defaults to `x`."""
    vocabulary, grade = decided.vocabulary, x if grade is None else grade
    count = len(vocabulary.outcomes)
    _require(
        x in (0, 1) and stronger.vocabulary is vocabulary,
        "2Mon",
        "needs direction 0 or 1, and one vocabulary",
    )
    _require(grade in range(x, count - 1 + x), "2Mon", "that outcome sets no such bound")
    for feature, then, now in zip(vocabulary, decided.ranks, stronger.ranks):
        ordered = feature.side is not None and feature.kind != "category"
        as_good = now == then or (ordered and (now > then) == (feature.side == x))
        _require(as_good, "2Mon", f"the second situation is weaker on {feature.name!r}")
    instance = diamond((), _name(decided, "2Mon") & t(grade)) >> box(
        (), _name(stronger, "2Mon") >> bounded(grade, x == 1, count)
    )
    return _theorem("instance of 2Mon", TWO_MON >> instance, over=vocabulary)
