"""Figures about a casebase of precedents, and a row of findings for each case."""

from typing import Any

import numpy as np

from bcl.errors import checking_types
from cbr.frames import Findings
from cbr.precedent.history import history
from cbr.precedent.model import Precedent
from cbr.precedent.repair import repair
from cbr.reasoner import Reasoner
from solvers import order
from solvers.bitsets import Array


def landmark_reach(precedent: Precedent, x: int) -> list[tuple[int, int]]:
    """(row, the number of cases on which it forces x) for each landmark, widest first."""
    reach: list[tuple[int, int]] = []
    for group in precedent.groups:
        anchors, sign = group.anchors, 1 if x else -1
        rows, levels = anchors.landmarks(x), anchors.strength.levels
        counts = order.count_above(
            sign * levels(group.casebase.ranks), sign * levels(anchors.ranks[rows])
        )
        reach += zip(group.rows[rows].tolist(), counts.tolist())
    return sorted(reach, key=lambda entry: (-entry[1], entry[0]))


def situation_counts(precedent: Precedent) -> dict[str, Any]:
    """How many cells of the grid are decided each way, open, and in conflict. Exact."""
    classifier = precedent.classifier
    with classifier.lock:
        zero, one = (precedent.forced(classifier.state, x) for x in (0, 1))
        both = classifier.circuit.and_
        *decided, conflict, undecided = classifier.counts(
            [both(zero, -one), both(one, -zero), both(zero, one), both(-zero, -one)]
        )
    return {
        "total": sum(decided) + conflict + undecided,
        "decided": dict(zip(precedent.vocabulary.outcomes, decided)),
        "open": undecided,
        "conflict": conflict,
    }


def worst_opponents(precedent: Precedent) -> Array:
    """For each row the opponent with most conflicts, or -1."""
    counts = precedent.conflict_counts
    worst = np.full(len(counts), -1)
    for group in precedent.groups:
        for x in (0, 1):
            others, rows = group.side(1 - x), group.side(x)
            ranked = np.argsort(-counts[others], kind="stable")[: np.count_nonzero(counts[others])]
            asking = np.flatnonzero(counts[rows])
            stored, asked = group.anchors.forcing(1 - x, group.anchors.levels[x][asking])
            worst[rows[asking]] = others[ranked[order.first_above(stored[ranked], asked)]]
    return worst


@checking_types
def audit(reasoner: Reasoner, order_by: str | None = None) -> Findings:
    """Columns of findings, with an entry for each case. For AA-CBR they stop at its twins."""
    casebase = reasoner.casebase
    ids, labels = casebase.ids(), casebase.vocabulary.outcomes
    columns: dict[str, list[Any]] = {"id": ids}
    if casebase.origin.lines is not None:
        columns["line"] = np.asarray(casebase.origin.lines)[casebase.positions].tolist()
    columns["outcome"] = [labels[x] for x in casebase.outcomes.tolist()]
    columns["conflicts"] = reasoner.conflict_counts.tolist()
    if isinstance(reasoner, Precedent):
        fix = repair(reasoner)
        columns["worst_opponent"] = [
            ids[row] if row >= 0 else "" for row in worst_opponents(reasoner).tolist()
        ]
        columns["in_smallest_repair"] = fix.membership.tolist()
        columns["removed"] = np.where(np.isin(np.arange(len(ids)), fix.rows), "yes", "no").tolist()
        if order_by is not None:
            columns["earlier_cases"] = history(reasoner, order_by).tolist()
    return Findings(casebase, columns)
