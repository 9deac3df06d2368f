"""BCL on a scale of outcomes from 0 to `top`: the representation theorem, and canonical models."""

from collections.abc import Callable
from typing import Any

import z3
from z3 import And, Exists, ForAll, If, Implies, Or

from bcl.space.vocabulary import OPEN
from proofs.checking import UNBOUNDED, prove, result
from proofs.representation import ORDER, Situation, le, s, u, v

Labelling = Callable[[Any], Any]
METHOD = "Z3, over an arbitrary order and scale"

Case = z3.DeclareSort("Case")
anchor, grade = z3.Function("anchor", Case, Situation), z3.Function("grade", Case, z3.IntSort())
f, lo, hi = (z3.Function(name, Situation, z3.IntSort()) for name in ("f", "lo", "hi"))
(c, d), (top, k) = z3.Consts("c d", Case), z3.Ints("top k")

SCALE = [top >= 1, ForAll(c, And(grade(c) >= 0, grade(c) <= top))]
CONSISTENT = ForAll([c, d], Implies(le(anchor(c), anchor(d)), grade(c) <= grade(d)))


def two_mon(label: Labelling, lower: Any, upper: Any) -> Any:
    """Return 2Mon between two situations. For each grade k above the lowest, "at least k" passes
    from `lower` to `upper`, and "below k" passes the other way."""

    def below(point: Any) -> Any:
        return And(label(point) != OPEN, label(point) < k)

    kept = And(Implies(label(lower) >= k, label(upper) >= k), Implies(below(upper), below(lower)))
    return ForAll(k, Implies(And(le(lower, upper), k >= 1, k <= top), kept))


def on_scale(label: Labelling, point: Any) -> Any:
    """Return the formula for "the label of a `point` is a grade, or is open"."""
    return And(label(point) >= OPEN, label(point) <= top)


def bounds(point: Any) -> Any:
    """Return the formula that defines `lo` and `hi` at a `point`.

    `lo` is the highest grade of a case at or below it, and `hi` the lowest grade of a case at or
    above it. With no such case, they are the ends of the scale. They exist because the scale is
    finite.
    """
    under, over = le(anchor(c), point), le(point, anchor(c))
    return And(
        ForAll(c, And(Implies(under, grade(c) <= lo(point)), Implies(over, grade(c) >= hi(point)))),
        Or(lo(point) == 0, Exists(c, And(under, grade(c) == lo(point)))),
        Or(hi(point) == top, Exists(c, And(over, grade(c) == hi(point)))),
        lo(point) >= 0,
        hi(point) <= top,
    )


def is_model(label: Labelling) -> tuple[list[Any], Any]:
    """Return hypotheses and a claim that a labelling is a model.

    The hypotheses define the bounds at an arbitrary case and at two arbitrary situations. The claim
    is that the translation and 2Mon hold there. Compl holds because every situation has a label.
    """
    defined = [*ORDER, *SCALE, *map(bounds, (s, u, anchor(d)))]
    return defined, And(label(anchor(d)) == grade(d), on_scale(label, s), two_mon(label, s, u))


@result("BCL, representation on any finite scale", METHOD, UNBOUNDED)
def graded_representation() -> None:
    """A casebase is consistent iff its translation is satisfiable with Compl and 2Mon. If it is
    consistent, giving each situation its floor is a model."""
    translation = ForAll(c, f(anchor(c)) == grade(c))
    pair = anchor(c), anchor(d)  # arbitrary, so 2Mon is needed only between them
    in_order = Implies(le(*pair), grade(c) <= grade(d))
    prove([*ORDER, *SCALE, translation], in_order, needs=two_mon(f, *pair))
    prove(*is_model(lo), needs=CONSISTENT)


@result("BCL, precedents laid over a monotone labelling on any scale", METHOD, UNBOUNDED)
def laid_over() -> None:
    """Move each label of a monotone labelling to the nearest grade that a consistent casebase
    allows, taking t(?) as the lowest grade under a ceiling, and as the highest under a floor alone.
    That is a model of the translation, which is what certificates of satisfiability rest on."""

    def moved(point: Any, under_a_floor: Any = top) -> Any:
        forced = If(hi(point) < top, 0, under_a_floor)
        wanted = If(f(point) == OPEN, forced, f(point))
        nearest = If(wanted < lo(point), lo(point), If(wanted > hi(point), hi(point), wanted))
        return If(And(f(point) == OPEN, lo(point) == 0, hi(point) == top), OPEN, nearest)

    defined, claim = is_model(moved)
    base = [ForAll(v, on_scale(f, v)), two_mon(f, s, u)]
    prove([*defined, *base], claim, needs=CONSISTENT)
    # Moving t(?) only as far as its floor would set a new ceiling.
    timid = is_model(lambda point: moved(point, lo(point)))[1]
    prove([*defined, *base, CONSISTENT], claim, false_variant=timid)
