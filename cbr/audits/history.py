"""Judging each decision by the ones before it."""

import numpy as np

from bcl.errors import InputError, checking_types
from cbr.casebase import Casebase
from cbr.reading.dates import Unordered, chronology
from cbr.reasoners.contract import Reasoner
from solvers.dominance import order
from solvers.dominance.bitsets import Array


def places_in_time(casebase: Casebase, column: str) -> Array:
    """Each case's place in time, by a `column` of its `casebase`."""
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
    return statuses_at(precedent, places_in_time(precedent.casebase, order_by))


def statuses_at(precedent: Reasoner, times: Array) -> Array:
    """The `history` of a `precedent` whose cases were decided at these `times`."""
    result, forced = np.zeros((2, len(times)), int)
    for group in precedent.precedents.groups:
        anchors, rows = group.anchors, group.rows
        for x in (0, 1):
            own, clashing = (
                anchors.graded(x, group.merits(not x), anchors.outcomes),
                group.side(1 - x),
            )
            counts = []
            for levels, asking in ((own, rows), (anchors.levels[1 - x], clashing)):
                stored, asked = anchors.forcing(x, levels)
                earlier = np.c_[stored, -times[group.side(x)]], np.c_[asked, 1 - times[asking]]
                counts.append(order.count_above(*earlier) > 0)
            forced[rows] += counts[0] | (anchors.outcomes == anchors.top * (1 - x))
            result[clashing] |= 2 * counts[1]
    result += forced == 2
    statuses: Array = np.array(["open", "forced", "forbidden", "both"])[result]
    return statuses
