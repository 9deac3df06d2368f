"""Judging each decision by the ones before it."""

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.syntax.observations import Observations
from cbr.audits.caching import remembered
from cbr.casebase import Casebase
from cbr.reading.dates import Unordered, chronology
from cbr.reasoners.base import Reasoner
from solvers.dominance import order
from solvers.dominance.bitsets import Array


@remembered
def times(casebase: Casebase, column: str) -> tuple[Array, str]:
    """Return each case's time, by a `column` of its `casebase`, and the name of the unit. Numbers
    keep their own unit, and dates count in years, or in days if they span less than one."""
    cells = casebase.column(column)
    distinct = list(dict.fromkeys(cells))
    try:
        moments, unit = chronology(distinct)
    except Unordered as fault:
        place = casebase.origin.place(int(casebase.positions[cells.index(fault.cell)]))
        cell = fault.cell or "blank"
        raise InputError(f"{place}: {column!r} is {cell!r}. {fault.remedy}") from None
    if unit == "year" and np.ptp(moments) < 1:
        moments, unit = moments * 365.25, "day"
    time = dict(zip(distinct, moments.tolist()))
    unit = unit or ("year" if column.casefold() == "year" else f"unit of {column}")
    return np.array([time[cell] for cell in cells], float), unit


def places_in_time(casebase: Casebase, column: str) -> Array:
    """Return each case's place in time, from 0, by a `column` of its `casebase`."""
    return np.unique(times(casebase, column)[0], return_inverse=True)[1].astype(np.int32)


@checking_types
def history(precedent: Reasoner, order_by: str) -> Array:
    """What strictly earlier cases of a `precedent`, by the column `order_by`, made of each
    decision: left it "open", "forced" it, "forbidden" it (it conflicts with one), or "both"."""
    precedent = precedent.audited.require("precedents", "judging by earlier cases")
    return statuses_at(precedent, places_in_time(precedent.casebase, order_by))


def _reached(observed: Observations, x: int, levels: Array, times: Array, asked_at: Array) -> Array:
    """Flag the `levels` that a row of side `x` forces, whose time is before they are asked."""
    stored, asked = observed.forcing(x, levels)
    return (
        order.count_above(np.c_[stored, -times[observed.rows[x]]], np.c_[asked, 1 - asked_at]) > 0
    )


def statuses_at(precedent: Reasoner, times: Array) -> Array:
    """The `history` of a `precedent` whose cases were decided at these `times`."""
    result, forced = np.zeros((2, len(times)), int)
    for group in precedent.precedents.groups:
        anchors, clashing, rows = group.anchors, group.clashing(), group.rows
        when = times[rows]
        for x in (0, 1):
            own = anchors.graded(x, group.merits(not x), anchors.outcomes)
            at_end = anchors.outcomes == anchors.top * (1 - x)
            forced[rows] += _reached(anchors, x, own, when, when) | at_end
            asking = clashing.rows[1 - x]
            opposed = _reached(clashing, x, clashing.levels[1 - x], when, when[asking])
            result[rows[asking]] |= 2 * opposed
    result += forced == 2
    statuses: Array = np.array(["open", "forced", "forbidden", "both"])[result]
    return statuses
