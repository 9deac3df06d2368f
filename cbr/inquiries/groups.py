"""The gaps between groups of cases: overall, under each decider, and over time."""

import numpy as np

from cbr.audits.gaps_by import under_deciders
from cbr.audits.grouped_cases import MODELLED
from cbr.audits.grouping import group_columns, grouped, protected_columns
from cbr.audits.groups import audited, compared
from cbr.audits.trends import over_time
from cbr.casebase import Casebase
from cbr.present.answers import groups
from cbr.present.answers.groups import Gaps
from cbr.present.text.reply import Reply
from cbr.reasoners.base import Reasoner


def spoken_for(casebase: Casebase) -> dict[str, int]:
    """Choose, for each column, the group to speak of if there are only two. It is a clear minority,
    or else the one with the lower outcomes."""
    chosen = {}
    for column in group_columns(casebase):
        values, codes = grouped(casebase, column)
        if len(values) == 2:
            sizes, sums = np.bincount(codes), np.bincount(codes, casebase.outcomes)
            chosen[column] = int(np.lexsort((sums / sizes, sizes > 0.45 * len(codes)))[0])
    return chosen


def _outlier(casebase: Casebase) -> int | None:
    """Return the row of an amount that alone makes over half of the variation, if there is one."""
    if not casebase.has_amounts or len(casebase) < 30:
        return None
    amounts = casebase.scale[casebase.outcomes]
    squares = np.square(amounts - amounts.mean())
    return int(squares.argmax()) if squares.max() > squares.sum() / 2 else None


def measure_gaps(reasoner: Reasoner, order_by: str | None) -> Gaps | None:
    """Estimate each group's gap, holding the time in a column to `order_by` equal. Return None if
    there are no groups."""
    casebase = reasoner.casebase
    if not group_columns(casebase) or not len(casebase):
        return None
    cases = compared(reasoner, None, order_by)
    split = protected_columns(cases.casebase) if cases.casebase.by or cases.order_by else []
    return Gaps(
        cases,
        audited(reasoner, cases),
        under_deciders(cases),
        spoken_for(casebase),
        [name for name in cases.groups if cases.clusters and any(cases.shares_in_clusters(name))],
        [name for name in split if len(cases.groups[name][0]) > MODELLED],
        MODELLED,
        _outlier(casebase),
    )


def trends(reasoner: Reasoner, order_by: str) -> tuple[Reply, bool]:
    """Report the trends over the column `order_by`, and return whether any of them is shown."""
    casebase = reasoner.casebase
    found = over_time(compared(reasoner, None, order_by)) if len(casebase) else []
    return groups.trends(casebase, found, spoken_for(casebase)), any(t.shown for t in found)
