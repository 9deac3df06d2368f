"""Judging each decision by the ones before it."""

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.options import either
from cbr.audits.caching import remembered
from cbr.casebase import Casebase
from cbr.frames import Statuses
from cbr.reading.dates import Unordered, chronology
from cbr.reasoners.base import Reasoner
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
def history(precedent: Reasoner, order_by: str) -> Statuses:
    """Judge each decision of a `precedent`, or of any other reasoner, by the cases that are
    strictly earlier in the column `order_by`.

    A decision is "forbidden" if it conflicts with an earlier case, and "forced" if every other
    outcome would. It may be "both", and is otherwise "open". This is not what the reasoner would
    have predicted at the time: under AA-CBR, only a case with the same features forces or forbids.
    """
    casebase = precedent.conflicts.casebase
    return Statuses.of(casebase, statuses_at(precedent, places_in_time(casebase, order_by)))


def statuses_at(reasoner: Reasoner, times: Array) -> Array:
    """Return the `history` of a `reasoner` whose cases were decided at these `times`."""
    conflicts = reasoner.conflicts
    conflicts.require_pairs("judging by earlier cases")
    if conflicts.casebase.in_force:
        raise InputError(
            "a court's law leaves out the decisions that lost a conflict, so its history would hide"
            f" them. {either('`cbr.standing`', '`cbr check`')} judges every decision by date."
        )
    kinds = 2 * conflicts.against_earlier(times) + conflicts.forced_by_earlier(times)
    statuses: Array = np.array(["open", "forced", "forbidden", "both"])[kinds]
    return statuses
