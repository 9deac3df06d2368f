"""A row of findings for each case."""

from typing import Any

import numpy as np

from bcl.errors import checking_types
from cbr.audits.groups import groups
from cbr.audits.history import history
from cbr.audits.repair import repair
from cbr.frames import Findings
from cbr.reasoners.base import Reasoner
from solvers.dominance import order
from solvers.dominance.bitsets import Array

_OWN = ("id", "line", "outcome", "conflicts", "removed")


def worst_opponents(reasoner: Reasoner) -> Array:
    """Return, for each row, its opponent with the most conflicts, or -1 if it has none."""
    counts = reasoner.conflict_counts
    worst = np.full(len(counts), -1)
    for group in reasoner.precedents.groups:
        clashing = group.clashing()
        for x in (0, 1):
            others, rows = group.rows[clashing.rows[1 - x]], group.rows[clashing.rows[x]]
            ranked = np.argsort(-counts[others], kind="stable")[: np.count_nonzero(counts[others])]
            asking = np.flatnonzero(counts[rows])
            stored, asked = clashing.forcing(1 - x, clashing.levels[x][asking])
            first = order.first_above(stored[ranked], asked)
            rows, found = rows[asking[first >= 0]], others[ranked[first[first >= 0]]]
            worse = (worst[rows] < 0) | (counts[found] > counts[worst[rows]])
            worst[rows[worse]] = found[worse]
    return worst


@checking_types
def audit(reasoner: Reasoner, order_by: str | None = None) -> Findings:
    """Return a table of findings with a row for each case of a `reasoner`.

    It gives each case's conflicts and groups and, where the model has them, its worst opponent and
    its place in the smallest repairs. With `order_by`, it also gives the case's `history` in the
    order of that column, and raises `InputError` for a model that has none.
    """
    reasoner = reasoner.audited
    casebase = reasoner.casebase
    ids, labels = casebase.ids(), casebase.vocabulary.outcomes
    columns: dict[str, list[Any]] = {"id": ids}
    if casebase.origin.lines is not None:
        columns["line"] = np.asarray(casebase.origin.lines)[casebase.positions].tolist()
    columns["outcome"] = [labels[x] for x in casebase.outcomes.tolist()]
    by_group: dict[str, Array] = {}
    columns["conflicts"] = reasoner.conflict_counts.tolist()
    if casebase.blanks is not None:
        columns["possible_conflicts"] = reasoner.precedents.side_conflicts(False).sum(0).tolist()
    for group in groups(reasoner, order_by=order_by):
        within = group.inside, reasoner.conflict_counts[group.rows] - group.inside
        figures = {
            "{}_group": group.value,
            "conflicts_within_{}": within[0],
            "conflicts_between_{}": within[1],
            "{}_gap": group.gap,
            "{}_leans": group.leans or "not shown",
        }
        for name, values in figures.items():
            name = name.format(group.column)
            name = group.column if name.endswith("_group") and group.column not in _OWN else name
            by_group.setdefault(name, np.empty(len(ids), object))[group.rows] = values
    if reasoner.can("repair"):
        fix = repair(reasoner)
        if reasoner.can("precedents"):
            worst = worst_opponents(reasoner).tolist()
            columns["worst_opponent"] = [ids[row] if row >= 0 else "" for row in worst]
        columns["in_smallest_repair"] = fix.membership.tolist()
        columns["removed"] = np.where(np.isin(np.arange(len(ids)), fix.rows), "yes", "no").tolist()
    if order_by is not None:
        columns["earlier_cases"] = history(reasoner, order_by).tolist()
    return Findings(casebase, columns | {name: cells.tolist() for name, cells in by_group.items()})
