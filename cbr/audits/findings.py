"""A row of findings for each case."""

from typing import Any

import numpy as np

from bcl.errors import checking_types
from cbr.audits.history import history
from cbr.audits.repair import repair
from cbr.frames import Findings
from cbr.reasoners.contract import Reasoner
from solvers.dominance import order
from solvers.dominance.bitsets import Array


def worst_opponents(reasoner: Reasoner) -> Array:
    """For each row the opponent with most conflicts, or -1."""
    counts = reasoner.conflict_counts
    worst = np.full(len(counts), -1)
    for group in reasoner.precedents.groups:
        for x in (0, 1):
            others, rows = group.side(1 - x), group.side(x)
            ranked = np.argsort(-counts[others], kind="stable")[: np.count_nonzero(counts[others])]
            asking = np.flatnonzero(counts[rows])
            stored, asked = group.anchors.forcing(1 - x, group.anchors.levels[x][asking])
            worst[rows[asking]] = others[ranked[order.first_above(stored[ranked], asked)]]
    return worst


@checking_types
def audit(reasoner: Reasoner, order_by: str | None = None) -> Findings:
    """Findings on each case of a `reasoner`: its conflicts and, for precedent, its worst
    opponent and its place in repairs. With `order_by`, also its `history`."""
    casebase = reasoner.casebase
    ids, labels = casebase.ids(), casebase.vocabulary.outcomes
    columns: dict[str, list[Any]] = {"id": ids}
    if casebase.origin.lines is not None:
        columns["line"] = np.asarray(casebase.origin.lines)[casebase.positions].tolist()
    columns["outcome"] = [labels[x] for x in casebase.outcomes.tolist()]
    columns["conflicts"] = reasoner.conflict_counts.tolist()
    if reasoner.can("repair"):
        fix = repair(reasoner)
        columns["worst_opponent"] = [
            ids[row] if row >= 0 else "" for row in worst_opponents(reasoner).tolist()
        ]
        columns["in_smallest_repair"] = fix.membership.tolist()
        columns["removed"] = np.where(np.isin(np.arange(len(ids)), fix.rows), "yes", "no").tolist()
        if order_by is not None:
            columns["earlier_cases"] = history(reasoner, order_by).tolist()
    return Findings(casebase, columns)
