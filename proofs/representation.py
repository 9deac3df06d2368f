"""Horty's models in BCL: the representation theorems, updates, and the three propositions."""

from collections.abc import Callable
from typing import Any

import z3
from z3 import And, Exists, ForAll, Implies, IsSubset, Not, Or, SetIntersect, SetUnion

from cbr.definitions.precedent import forces
from proofs.checking import UNBOUNDED, prove, result

Predicate = Callable[[Any], Any]
ORDERED, SETS = "Z3, over an arbitrary order", "Z3, over arbitrary sets of factors"

Situation = z3.DeclareSort("Point")
le = z3.Function("weaker", Situation, Situation, z3.BoolSort())
anchor0, anchor1, t0, t1 = (
    z3.Function(n, Situation, z3.BoolSort()) for n in ("anchor0", "anchor1", "t0", "t1")
)
s, u, v, new = z3.Consts("s u v new", Situation)
ORDER = [ForAll(s, le(s, s)), ForAll([s, u, v], Implies(And(le(s, u), le(u, v)), le(s, v)))]

Factor = z3.DeclareSort("Factor")
pro, s1, x1, s0, x0, other, y, z = z3.Consts("pro s1 x1 s0 x0 other y z", z3.SetSort(Factor))
con = z3.SetComplement(pro)
REASONS = [IsSubset(x1, SetIntersect(s1, pro)), IsSubset(x0, SetIntersect(s0, con))]


def consistent(for_zero: Predicate, for_one: Predicate) -> Any:
    """Return the formula for "no anchor for 1 forces an anchor for 0"."""
    return Not(Exists([s, u], And(for_one(s), for_zero(u), forces(le, s, u, upward=True))))


def is_model(zero: Predicate, one: Predicate, for_zero: Predicate, for_one: Predicate) -> Any:
    """Return the formula for "the labelling `zero`, `one` satisfies the translation, AtMost and
    2Mon". Compl holds because the labelling is total."""
    labels = And(
        Implies(for_zero(s), zero(s)), Implies(for_one(s), one(s)), Not(And(zero(s), one(s)))
    )
    monotone = Implies(le(s, u), And(Implies(one(s), one(u)), Implies(zero(u), zero(s))))
    return And(ForAll(s, labels), ForAll([s, u], monotone))


def representation(for_zero: Predicate, for_one: Predicate) -> None:
    """Prove that the casebase with these anchors is consistent exactly when it has a model."""

    def forced_zero(point: Any) -> Any:
        return Exists(v, And(for_zero(v), forces(le, v, point, upward=False)))

    def forced_one(point: Any) -> Any:
        return Exists(v, And(for_one(v), forces(le, v, point, upward=True)))

    prove(ORDER, consistent(for_zero, for_one), needs=is_model(t0, t1, for_zero, for_one))
    prove(
        ORDER,
        is_model(forced_zero, forced_one, for_zero, for_one),
        needs=consistent(for_zero, for_one),
    )


def weaker(lower: Any, upper: Any) -> Any:
    """Return the formula for "the set of factors `upper` is at least as favourable to 1 as
    `lower`"."""
    return And(IsSubset(SetIntersect(lower, pro), upper), IsSubset(SetIntersect(upper, con), lower))


def conflict_is_preference_both_ways() -> Any:
    """Prove that two precedents conflict exactly when each of two sets of factors is preferred to
    the other, and return the formula for that conflict."""
    conflict = And(IsSubset(x1, s0), IsSubset(x0, s1))

    def both_ways(for_zero: Any, for_one: Any) -> Any:
        sided = And(IsSubset(for_zero, con), IsSubset(for_one, pro))
        return And(
            sided,
            IsSubset(for_zero, s1),
            IsSubset(x1, for_one),
            IsSubset(for_one, s0),
            IsSubset(x0, for_zero),
        )

    prove(REASONS, conflict, needs=both_ways(y, z))
    prove(REASONS, both_ways(x0, x1), needs=conflict)
    return conflict


ANCHOR1, ANCHOR0 = SetUnion(x1, SetIntersect(s1, con)), SetUnion(x0, SetIntersect(s0, pro))


@result("BCL, representation of the result model", f"{SETS}, and {ORDERED[4:]}", UNBOUNDED)
def result_model() -> None:
    """A casebase is consistent iff its translation is satisfiable with Compl and 2Mon. In the
    result model a conflict is a pair of situations in the wrong order."""
    whole = And(x1 == SetIntersect(s1, pro), x0 == SetIntersect(s0, con))
    prove(REASONS, conflict_is_preference_both_ways() == weaker(s1, s0), needs=whole)
    representation(anchor0, anchor1)


@result("BCL, representation of the reason model", f"{SETS}, and {ORDERED[4:]}", UNBOUNDED)
def reason_model() -> None:
    """So too in the reason model, where a conflict is a pair of anchors in the wrong order."""
    conflict = conflict_is_preference_both_ways()
    prove(REASONS, conflict == weaker(ANCHOR1, ANCHOR0), false_variant=conflict == weaker(s1, s0))
    representation(anchor0, anchor1)


@result("BCL, the update corollary", ORDERED, UNBOUNDED)
def update() -> None:
    """A new precedent keeps a casebase consistent iff the translation stays satisfiable with it."""
    representation(anchor0, lambda point: Or(anchor1(point), point == new))
    representation(lambda point: Or(anchor0(point), point == new), anchor1)


# The propositions are proved for outcome 1; `pro` is arbitrary, so outcome 0 is the same claim.
wins, loses = (z3.Function(name, z3.SetSort(Factor), z3.BoolSort()) for name in ("wins", "loses"))


def two_mon(lower: Any, upper: Any) -> Any:
    """Return the instance of 2Mon for outcome 1 between two situations, with AtMost at the
    `upper`."""
    return And(
        Implies(And(wins(lower), weaker(lower, upper)), wins(upper)),
        Not(And(wins(upper), loses(upper))),
    )


def meets(situation: Any, present: Any, absent: Any) -> Any:
    """Return the formula for "a `situation` has all the factors `present` and none of those
    `absent`"."""
    return And(IsSubset(present, situation), IsSubset(absent, z3.SetComplement(situation)))


UNFACED = z3.SetDifference(con, s1)


@result("BCL, proposition 1", SETS, UNBOUNDED)
def reason_is_part_of_a_weak_axp() -> None:
    """A precedent's reason, with the absence of the opposing factors that it did not face, is a
    weak AXp at its situation."""
    claim = And(meets(s1, x1, UNFACED), Implies(meets(other, x1, UNFACED), wins(other)))
    prove(
        [*REASONS, wins(ANCHOR1), two_mon(ANCHOR1, other)],
        claim,
        false_variant=Implies(IsSubset(x1, other), wins(other)),
    )


@result("BCL, proposition 2", SETS, UNBOUNDED)
def opposite_implicants_distinguish() -> None:
    """Every implicant for the other outcome denies a factor of the reason, or has an opposing
    factor that the precedent did not face."""
    present, absent, empty = y, z, z3.EmptySet(Factor)
    witness = SetUnion(x1, present)
    implicant = [
        SetIntersect(present, absent) == empty,
        Implies(meets(witness, present, absent), loses(witness)),
    ]
    denies, adds = SetIntersect(absent, x1) != empty, SetIntersect(present, UNFACED) != empty
    prove(
        [*REASONS, wins(ANCHOR1), two_mon(ANCHOR1, witness), *implicant],
        Or(denies, adds),
        false_variant=denies,
    )


@result("BCL, proposition 3", SETS, UNBOUNDED)
def weak_cxps_are_not_outweighed() -> None:
    """If the absence of opposing factors Y is a weak CXp at a precedent, then no precedent prefers
    its reason to Y together with the opposing factors that it faced."""
    facts, reason = z3.Consts("facts reason", z3.SetSort(Factor))
    anchor = SetUnion(reason, SetIntersect(facts, con))
    changed = [IsSubset(y, UNFACED), z3.SetDifference(other, y) == s1, Not(wins(other))]
    precedent = [IsSubset(reason, SetIntersect(facts, pro)), wins(anchor), two_mon(anchor, other)]

    def outweighed(opposing: Any) -> Any:
        return And(IsSubset(opposing, facts), IsSubset(reason, x1))

    prove(
        [*REASONS, *changed, *precedent],
        Not(outweighed(SetUnion(y, SetIntersect(s1, con)))),
        false_variant=Not(outweighed(y)),
    )
