"""Judging each decision by the ones before it."""

import numpy as np

from bcl.errors import InputError, checking_types
from cbr.casebase import Casebase
from cbr.reading.dates import Unordered, chronology
from cbr.reasoners.contract import Reasoner
from solvers.dominance import order
from solvers.dominance.bitsets import Array


def _times(casebase: Casebase, column: str) -> Array:
    """Each case's place in time."""
    cells = casebase.column(column)
    distinct = list(dict.fromkeys(cells))
    try:
        time = dict(zip(distinct, chronology(distinct)))
    except Unordered as fault:
        place = casebase.origin.place(int(casebase.positions[cells.index(fault.cell)]))
        cell = fault.cell or "blank"
        raise InputError(f"{place}: {column!r} is {cell!r}. {fault.remedy}") from None
    return np.array([time[cell] for cell in cells], np.int32)


@checking_types
def history(precedent: Reasoner, order_by: str) -> Array:
    """What strictly earlier cases of a `precedent`, by the column `order_by`, made of each
    decision: left it "open", "forced" it, "forbidden" it (it conflicts with one), or "both"."""
    precedent.require("precedents", "judging by earlier cases")
    times, result = _times(precedent.casebase, order_by), np.zeros(len(precedent.casebase), int)
    for group in precedent.precedents.groups:
        anchors, facts = group.anchors, group.anchors.strength.levels(group.casebase.ranks)
        for x in (0, 1):
            rows = group.side(x)
            for y, levels, mark in ((x, facts[anchors.rows[x]], 1), (1 - x, anchors.levels[x], 2)):
                stored, asked = anchors.forcing(y, levels)
                earlier = np.c_[stored, -times[group.side(y)]], np.c_[asked, 1 - times[rows]]
                result[rows] += mark * (order.count_above(*earlier) > 0)
    statuses: Array = np.array(["open", "forced", "forbidden", "both"])[result]
    return statuses
