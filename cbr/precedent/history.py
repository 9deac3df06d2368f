"""Judging each decision by the ones before it."""

import re
from datetime import UTC, datetime

import numpy as np

from bcl.errors import InputError
from bcl.numbers import number
from cbr.casebase import Casebase
from cbr.precedent.model import Precedent
from solvers import order
from solvers.bitsets import Array

_YEAR_FIRST = re.compile(r"(\d{4})[./-](\d\d?)[./-](\d\d?)([ T].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})([ T].*)?")


def _moment(cell: object, day_first: bool) -> float | datetime | None:
    """A number, or a date with any time of day."""
    text = str(cell).strip()
    try:
        if match := _YEAR_LAST.fullmatch(text):
            first, _, second, year, time = match.groups("")
            day, month = (first, second) if day_first else (second, first)
        elif match := _YEAR_FIRST.fullmatch(text):
            year, month, day, time = match.groups("")
        else:
            return number(cell)
        time = re.sub(r"^.(\d):", r" 0\1:", time)
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{time}")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _times(casebase: Casebase, column: str) -> Array:
    """Each case's place in time. Dates with the year last must show whether the day is first."""
    cells = casebase.column(column)
    distinct, readings, faults = list(dict.fromkeys(cells)), [], []
    for day_first in (True, False):
        moments = [_moment(cell, day_first) for cell in distinct]
        dates = bool(moments) and isinstance(moments[0], datetime)
        odd = (at for at, m in enumerate(moments) if m is None or isinstance(m, datetime) != dates)
        if (fault := next(odd, None)) is None:
            readings.append(np.unique(np.array(moments), return_inverse=True)[1])
        else:
            faults.append(fault)
    if not readings:
        cell, cause = distinct[max(faults)], "To order the cases, give each a number or a date"
    elif (unclear := readings[0] != readings[-1]).any():
        cell, cause = distinct[unclear.argmax()], "The day or the month could be first. Write dates"
    else:
        time = dict(zip(distinct, readings[0].tolist()))
        return np.array([time[cell] for cell in cells], np.int32)
    place = casebase.origin.place(int(casebase.positions[cells.index(cell)]))
    raise InputError(f"{place}: {column!r} is {cell or 'blank'!r}. {cause} like 2024-01-31.")


def history(precedent: Precedent, order_by: str) -> Array:
    """What strictly earlier cases made of each decision: left it "open", "forced" it,
    "forbidden" it (it conflicts with one), or "both"."""
    times, result = _times(precedent.casebase, order_by), np.zeros(len(precedent.casebase), int)
    for group in precedent.groups:
        anchors, facts = group.anchors, group.anchors.strength.levels(group.casebase.ranks)
        for x in (0, 1):
            rows = group.side(x)
            for y, levels, mark in ((x, facts[anchors.rows[x]], 1), (1 - x, anchors.levels[x], 2)):
                stored, asked = anchors.forcing(y, levels)
                earlier = np.c_[stored, -times[group.side(y)]], np.c_[asked, 1 - times[rows]]
                result[rows] += mark * (order.count_above(*earlier) > 0)
    statuses: Array = np.array(["open", "forced", "forbidden", "both"])[result]
    return statuses
