"""CNFs and their DRAT proofs, as text that any checker reads."""

from collections.abc import Sequence
from itertools import chain

from solvers.engines.sat import Clause, Glucose


def dimacs(clauses: Sequence[Clause]) -> str:
    """Return the `clauses` as the text of a DIMACS file."""
    variables = max(map(abs, chain.from_iterable(clauses)), default=0)
    lines = (" ".join(map(str, (*clause, 0))) for clause in clauses)
    return "\n".join([f"p cnf {variables} {len(clauses)}", *lines, ""])


def refutation(clauses: Sequence[Clause]) -> str | None:
    """Return a DRAT proof that the `clauses` have no model, or None if they have one."""
    prover = Glucose(with_proof=True)
    prover.add(list(clauses))
    return None if prover.solve([]) else "\n".join([*prover.solver.get_proof(), "0", ""])
