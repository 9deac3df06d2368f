"""The axioms and rules of BCL, on arbitrary classifier models."""

from collections.abc import Callable
from typing import Any

import z3
from z3 import And, ForAll, Implies, Not, Or

from proofs.checking import UNBOUNDED, prove, result

Meaning = Callable[[Any], Any]  # a formula, as its truth at a situation


@result("BCL, soundness", "Z3, for arbitrary atoms, models and formulas", UNBOUNDED)
def soundness() -> None:
    """K, T, 4, B, Red, AtLeast, AtMost and Funct hold at every state of every classifier model,
    on any scale, and modus ponens and necessitation keep that."""
    atom, situation, truth = z3.DeclareSort("Atom"), z3.DeclareSort("Situation"), z3.BoolSort()
    value, count = z3.IntSort(), z3.Int("count")  # -1 is ?, and the outcomes are from 0
    has, fixed = z3.Function("has", situation, atom, truth), z3.Function("fixed", atom, truth)
    state, phi, psi = (z3.Function(name, situation, truth) for name in ("state", "phi", "psi"))
    f, p, x = z3.Function("f", situation, value), z3.Const("p", atom), z3.Const("x", value)
    s, y, z = z3.Consts("s y z", situation)

    def agree(one: Any, other: Any, on: Meaning = lambda _: True) -> Any:
        return ForAll(p, Implies(on(p), has(one, p) == has(other, p)))

    def box(formula: Meaning, at: Any = s, on: Meaning = lambda _: False) -> Any:
        u = z3.FreshConst(situation)
        return ForAll(u, Implies(And(state(u), agree(at, u, on)), formula(u)))

    k = Implies(box(lambda u: Implies(phi(u), psi(u))), Implies(box(phi), box(psi)))
    prove([state(s)], k, false_variant=Implies(box(psi), box(phi)))
    prove([], Implies(box(phi), phi(s)), needs=state(s))
    prove(
        [state(s)],
        Implies(box(phi), box(lambda u: box(phi, u))),
        false_variant=Implies(phi(s), box(phi)),
    )
    prove([], Implies(phi(s), box(lambda u: Not(box(lambda v: Not(phi(v)), u)))), needs=state(s))
    # Red's conjunction over Y ⊆ X is a quantifier over situations, of which only X matters.
    reduced = ForAll(
        y, Implies(agree(s, y, fixed), box(lambda u: Implies(agree(u, y, fixed), phi(u))))
    )
    prove([state(s)], box(phi, s, fixed) == reduced, false_variant=box(phi) == reduced)
    on_scale, other = And(f(s) >= -1, f(s) < count), z3.Const("other", value)
    decided = z3.Exists(x, And(x >= 0, x < count, f(s) == x))
    prove([on_scale], Or(decided, f(s) == -1), false_variant=decided)
    prove([], Implies(f(s) == x, f(s) != other), needs=x != other)
    funct = Implies(And(agree(s, y), f(s) == x), box(lambda u: Implies(agree(u, y), f(u) == x)))
    prove([state(s)], funct, needs=ForAll([y, z], Implies(agree(y, z), y == z)))
    valid = ForAll(y, Implies(state(y), phi(y)))
    prove([state(s), ForAll(y, Implies(state(y), Implies(phi(y), psi(y))))], psi(s), needs=valid)
    prove([state(s)], box(phi), needs=valid)
