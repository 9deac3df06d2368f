"""The consistency problem, written for other tools."""

import json
from itertools import pairwise, product

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.syntax.formula import COMPL, TWO_MON
from cbr.reasoners.precedent.logic import require_exact
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.dominance import order
from solvers.dominance.covering import minimal_above
from solvers.engines.proofs import dimacs
from solvers.engines.sat import Clause

FORMATS = ("bcl", "latex", "dimacs", "smtlib")


def _among(low: int, high: int) -> str:
    return f"t({low})" if low == high else f"one of t({low}) to t({high})"


def _ordered(low: int, high: int) -> tuple[Clause, Clause]:
    """Return the two clauses that make a cut monotone. `low` and `high` are "below the cut"
    variables, each followed by its "above the cut" variable. "Above" passes from `low` to `high`,
    and "below" passes the other way."""
    return (-low - 1, high + 1), (-high, low)


def _ground(precedent: Precedent) -> tuple[list[str], list[Clause]]:
    """Return the consistency problem as clauses, after a legend of their variables. Each distinct
    anchor has two variables for each cut of the scale, "below it" and "above it". The clauses hold
    every instance of 2Mon between neighbouring anchors.

    This is satisfiable exactly when the translation is with Compl and 2Mon, because a monotone
    labelling of the anchors extends to all situations.
    """
    legend: list[str] = []
    clauses: list[Clause] = []
    top = len(precedent.vocabulary.outcomes) - 1
    sides = [side for cut in range(top) for side in (_among(0, cut), _among(cut + 1, top))]
    for group in precedent.groups:
        anchors = group.anchors
        levels = anchors.strength.levels(anchors.ranks)
        first, state = order.distinct(levels)
        starts = (len(legend) + 1 + len(sides) * np.arange(len(first))).tolist()
        for row, name in zip(first.tolist(), group.casebase.ids(first)):
            anchor = json.dumps(anchors.vocabulary.at(anchors.ranks[row]).to_json())
            legend += [f"{s} at {anchor}, the anchor of case {json.dumps(name)}" for s in sides]
        known = set()
        for s, x in zip(state.tolist(), anchors.outcomes.tolist()):
            # It is above the cut before its outcome, and below the one after it.
            known |= {(starts[s] + at,) for at in (2 * x - 1, 2 * x) if 0 <= at < len(sides)}
        clauses += sorted(known)
        for start in starts:
            belows = range(start, start + len(sides), 2)  # "above it" is the next variable
            clauses += [(-below, -below - 1) for below in belows]
            clauses += [clause for pair in pairwise(belows) for clause in _ordered(*pair[::-1])]
        neighbours = minimal_above(levels[first], levels[first], np.arange(len(first)), starts)
        for low, above in zip(starts, neighbours):
            for high, at in product(above, range(0, len(sides), 2)):
                clauses += _ordered(low + at, high + at)
    return legend, clauses


@checking_types
def translate(precedent: Precedent, to: str = "bcl") -> str:
    """Return the formula tr(CB) ∧ Compl ∧ 2Mon of a `precedent` as text. It is satisfiable exactly
    when the casebase is consistent. The format `to` is "bcl", "latex", "dimacs" or "smtlib"."""
    if to not in FORMATS:
        raise InputError(f"{to!r} is not a format. Choose from: {', '.join(FORMATS)}.")
    require_exact(precedent.casebase)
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
