"""The consistency problem, written for other tools."""

import json

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.syntax.formula import COMPL, TWO_MON
from cbr.reasoners.precedent.model import Precedent
from solvers.dominance import order
from solvers.engines.proofs import dimacs
from solvers.engines.sat import Clause

FORMATS = ("bcl", "latex", "dimacs", "smtlib")


def _ground(precedent: Precedent) -> tuple[list[str], list[Clause]]:
    """Two variables for each distinct anchor, and every instance of 2Mon between neighbours.

    This is satisfiable exactly when the translation is with Compl and 2Mon, because a monotone
    labelling of the anchors extends to all situations.
    """
    legend: list[str] = []
    clauses: list[Clause] = []
    for group in precedent.groups:
        anchors = group.anchors
        levels = anchors.strength.levels(anchors.ranks)
        first, state = order.distinct(levels)
        t0 = (len(legend) + 1 + 2 * np.arange(len(first))).tolist()  # t(1) is the next variable
        for row, name in zip(first.tolist(), group.casebase.ids(first)):
            anchor = json.dumps(anchors.vocabulary.at(anchors.ranks[row]).to_json())
            legend += [f"t({x}) at {anchor}, the anchor of case {json.dumps(name)}" for x in (0, 1)]
        clauses += sorted({(t0[s] + x,) for s, x in zip(state.tolist(), anchors.outcomes.tolist())})
        clauses += [(-zero, -zero - 1) for zero in t0]
        for low, above in zip(
            t0, order.minimal_above(levels[first], levels[first], np.arange(len(first)), t0)
        ):
            clauses += [clause for high in above for clause in ((-low - 1, high + 1), (-high, low))]
    return legend, clauses


@checking_types
def translate(precedent: Precedent, to: str = "bcl") -> str:
    """tr(CB) ∧ Compl ∧ 2Mon for a `precedent`, written `to` "bcl", "latex", "dimacs" or
    "smtlib". It is satisfiable exactly when the casebase is consistent."""
    if to not in FORMATS:
        raise InputError(f"{to!r} is not a format. Choose from: {', '.join(FORMATS)}.")
    if to in ("bcl", "latex"):
        parts = [*precedent.whole.anchors.conjuncts(), COMPL, TWO_MON]
        if to == "bcl":
            return " &\n".join(map(repr, parts)) + "\n"
        lines = " \\\\\n{}\\land{} & ".join(part.latex() for part in parts)
        return f"{{\\allowdisplaybreaks\n\\begin{{align*}}\n& {lines}\n\\end{{align*}}}}\n"
    legend, clauses = _ground(precedent)
    if to == "dimacs":
        return "".join(f"c {at} {meaning}\n" for at, meaning in enumerate(legend, 1)) + dimacs(
            clauses
        )
    script = ["(set-logic QF_UF)"]
    script += [f"(declare-const v{at} Bool) ; {meaning}" for at, meaning in enumerate(legend, 1)]
    for clause in clauses:
        literals = [f"v{x}" if x > 0 else f"(not v{-x})" for x in clause]
        script.append(
            f"(assert (or {' '.join(literals)}))" if clause[1:] else f"(assert {literals[0]})"
        )
    return "\n".join([*script, "(check-sat)", ""])
