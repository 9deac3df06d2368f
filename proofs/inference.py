"""The inference relation of any classifier (Definition 10)."""

from typing import Any

import z3
from z3 import And, ForAll, Implies, Not, Or

from proofs.checking import UNBOUNDED, prove, result


@result("AA-CBR Theorem 11", "Z3, over arbitrary datasets, inputs and outcomes", UNBOUNDED)
def theorem_11() -> None:
    """A classifier's inference relation is complete and consistent, and for it cautious
    monotonicity, cut, cumulativity and rational monotonicity are equivalent."""
    dataset, case, outcome = map(z3.DeclareSort, ("Dataset", "Input", "Outcome"))
    classify = z3.Function("classify", dataset, case, outcome)
    add = z3.Function("add", dataset, case, outcome, dataset)
    d, (x, u), (y, v), sign = (
        z3.Const("d", dataset),
        z3.Consts("x u", case),
        z3.Consts("y v", outcome),
        z3.Bool("sign"),
    )

    def infers(data: Any, new: Any, label: Any, positive: Any) -> Any:
        return z3.If(positive, classify(data, new) == label, classify(data, new) != label)

    def always(premise: Any, conclusion: Any) -> Any:
        """State an implication for all queries, with one dataset and one added case fixed. An
        equivalence proved in this form is stronger than one that quantifies over those too."""
        return ForAll([u, v, sign], Implies(premise, conclusion))

    yes, no = infers(d, x, y, True), infers(d, x, y, False)
    before, after = infers(d, u, v, sign), infers(add(d, x, y), u, v, sign)
    cautious, cut = always(And(yes, before), after), always(And(yes, after), before)
    rational = always(And(Not(no), before), after)
    prove([], And(Or(yes, no), Not(And(yes, no))), false_variant=yes)
    for other in (cut, And(cautious, cut), rational):
        prove([], cautious == other, false_variant=other == always(before, after))
