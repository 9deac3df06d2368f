"""Induction steps over an arbitrary order. Z3 proves each step; the principle is named."""

from typing import Any

import z3
from z3 import And, Exists, ForAll, Implies, Not, Or

from proofs.checking import prove, result

Case, Cases = z3.DeclareSort("Case"), z3.DeclareSort("Cases")
le = z3.Function("le", Case, Case, z3.BoolSort())  # on characterisations, so a preorder on cases
outcome = z3.Function("outcome", Case, z3.BoolSort())
member = z3.Function("member", Case, Cases, z3.BoolSort())
predict = z3.Function("predict", Cases, Case, z3.BoolSort())
a, b, c, g, this, new = z3.Consts("a b c g this new", Case)
first, second = z3.Consts("first second", Cases)
ORDER = [
    ForAll(a, le(a, a)),
    ForAll([a, b, c], Implies(And(le(a, b), le(b, c)), le(a, c))),
    ForAll([a, b], Implies(And(le(a, b), le(b, a), outcome(a) == outcome(b)), a == b)),
]
STEP = "no bound for the step; the principle is "
BY_SPECIFICITY = STEP + "well-founded induction on specificity, in a finite casebase"


def less(x: Any, y: Any) -> Any:
    """Return the formula for "`x` is strictly less specific than `y`"."""
    return And(le(x, y), Not(le(y, x)))


def agree_up_to(one: Any, other: Any, top: Any) -> Any:
    """Return the formula for "two datasets have the same cases at or below `top`"."""
    return ForAll(a, Implies(le(a, top), member(a, one) == member(a, other)))


LEMMA_9 = ForAll(
    [first, second, b],
    Implies(agree_up_to(first, second, b), predict(first, b) == predict(second, b)),
)


def attacks(data: Any, x: Any, y: Any) -> Any:
    """Return the formula for "`x` attacks `y` in the dataset `data`" (Definition 3)."""
    between = Exists(g, And(member(g, data), outcome(g) == outcome(x), less(y, g), less(g, x)))
    return And(member(x, data), outcome(x) != outcome(y), le(y, x), Not(between))


def defends(data: Any, team: Any, x: Any) -> Any:
    """Return the formula for "the arguments `team`, with the new case, defend `x`". The new case
    belongs to every stage of the extension, and attacks exactly the irrelevant arguments."""
    answered = Or(Not(le(b, new)), Exists(c, And(member(c, team), attacks(data, c, b))))
    return And(member(x, data), le(x, new), ForAll(b, Implies(attacks(data, b, x), answered)))


@result(
    "AA-CBR Lemma 9",
    "Z3, over an arbitrary order",
    STEP + "induction on the stages of the grounded extension",
)
def lemma_9() -> None:
    """Two datasets with the same cases below a new case predict the same for it. Step: if a stage
    of one grounded extension lies in the other, so does the next."""
    d1, d2, stage, extension = z3.Consts("d1 d2 stage extension", Cases)

    inside = ForAll(a, Implies(member(a, stage), And(le(a, new), member(a, extension))))
    prove(
        [*ORDER, inside, defends(d1, stage, this)],
        defends(d2, extension, this),
        needs=agree_up_to(d1, d2, new),
    )


def concise_at(kept: Any, data: Any, name: str) -> Any:
    """Return the formula for "`kept` meets Definitions 14 and 15 at the case `this`". `name` names
    the constant for the other kept cases."""
    others = z3.Const(name, Cases)
    without = ForAll(a, member(a, others) == And(member(a, kept), a != this))
    surprising = And(member(this, data), predict(others, this) != outcome(this))
    return And(
        without,
        ForAll(a, Implies(member(a, kept), member(a, data))),
        member(this, kept) == surprising,
    )


def coherent(data: Any) -> Any:
    """Return the formula for "no two cases of `data` have the same characterisation"."""
    return ForAll(
        [a, b], Implies(And(member(a, data), member(b, data), le(a, b), le(b, a)), a == b)
    )


def agree_below(one: Any, other: Any) -> Any:
    """Return the formula for "two datasets have the same cases strictly below `this`"."""
    return ForAll(a, Implies(less(a, this), member(a, one) == member(a, other)))


@result("AA-CBR Theorem 16", "Z3, from Lemma 9", BY_SPECIFICITY)
def theorem_16() -> None:
    """A coherent dataset has at most one concise subset. Step: two that agree below a case agree
    on it."""
    data, one, other = z3.Consts("data one other", Cases)
    both = [
        concise_at(one, data, "rest1"),
        concise_at(other, data, "rest2"),
        agree_below(one, other),
    ]
    prove([*ORDER, LEMMA_9, *both], member(this, one) == member(this, other), needs=coherent(data))


@result(
    "AA-CBR Theorem 23",
    "Z3, from Lemma 9 and Theorem 11",
    BY_SPECIFICITY + "; it takes the larger dataset to be coherent",
)
def theorem_23() -> None:
    """cAA-CBR is cautiously monotonic, since adding a predicted case leaves the concise subset as
    it was. Step: if the two concise subsets agree below a case, they agree on it."""
    data, larger, one, other = z3.Consts("data larger one other", Cases)
    added = ForAll(a, member(a, larger) == Or(member(a, data), a == new))
    both = [
        concise_at(one, data, "rest1"),
        concise_at(other, larger, "rest2"),
        agree_below(one, other),
    ]
    prove(
        [*ORDER, LEMMA_9, added, coherent(larger), *both],
        member(this, one) == member(this, other),
        needs=predict(one, new) == outcome(new),
    )
