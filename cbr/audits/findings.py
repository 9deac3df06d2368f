"""A row of findings for each case."""

import numpy as np

from bcl.errors import checking_types
from cbr.audits.groups import groups
from cbr.audits.history import history
from cbr.audits.repair import Repair, repair
from cbr.frames import Findings
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts.base import Conflicts
from solvers.dominance import order
from solvers.dominance.bitsets import Array

_OWN = ("id", "line", "outcome", "conflicts", "removed")


def worst_opponents(conflicts: Conflicts) -> Array:
    """Return, for each row, its opponent with the most `conflicts`, or -1 if it has none."""
    counts = conflicts.counts
    worst = np.full(len(counts), -1)
    for rows, lower, others, upper in reversed(list(conflicts.both_ways())):
        ranked = np.argsort(-counts[others], kind="stable")
        first = order.first_above(upper[ranked], lower)
        rows, found = rows[first >= 0], others[ranked[first[first >= 0]]]
        worse = (worst[rows] < 0) | (counts[found] > counts[worst[rows]])
        worst[rows[worse]] = found[worse]
    return worst


@checking_types
def audit(reasoner: Reasoner, order_by: str | None = None) -> Findings:
    """Return a table of findings with a row for each case of a `reasoner`.

    It gives each case's conflicts, its groups, its worst opponent and its place in the smallest
    repairs. With `order_by`, it also gives the case's `history` in the order of that column.
    """
    return findings(reasoner.audited, order_by, repair(reasoner.audited))


def findings(reasoner: Reasoner, order_by: str | None, fix: Repair | None) -> Findings:
    """Return the table of `audit`, given the smallest repair `fix`, or None if that is unknown."""
    casebase = reasoner.casebase
    ids, labels = casebase.ids(), casebase.vocabulary.outcomes
    columns: dict[str, list[object]] = {"id": list(ids)}
    if casebase.origin.lines is not None:
        columns["line"] = np.asarray(casebase.origin.lines)[casebase.positions].tolist()
    columns["outcome"] = [labels[x] for x in casebase.outcomes.tolist()]
    by_group: dict[str, Array] = {}
    columns["conflicts"] = reasoner.conflict_counts.tolist()
    if (possible := reasoner.conflicts.possible_counts) is not None:
        columns["possible_conflicts"] = possible.tolist()
    if breaches := reasoner.conflicts.breaches:
        columns["breaks"] = [", ".join(breaches.get(row, ())) for row in range(len(ids))]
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
    worst = worst_opponents(reasoner.conflicts).tolist()
    columns["worst_opponent"] = [ids[row] if row >= 0 else "" for row in worst]
    if fix is None:
        columns["in_smallest_repair"] = columns["removed"] = ["unknown"] * len(ids)
    else:
        columns["in_smallest_repair"] = fix.membership.tolist()
        columns["removed"] = np.where(np.isin(np.arange(len(ids)), fix.rows), "yes", "no").tolist()
    if order_by is not None:
        columns["earlier_cases"] = list(history(reasoner, order_by).tolist())
    return Findings(casebase, columns | {name: cells.tolist() for name, cells in by_group.items()})
