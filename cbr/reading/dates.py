"""Recognising and ordering dates, as people and spreadsheets write them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import numpy as np

from bcl.space.numbers import Array
from cbr.reading.known_words import AMOUNT_NAME, DATE_NAME, MONTHS, PERHAPS_A_DATE, UNITS

_MONTH = rf"(?P<name>{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(st|nd|rd|th|\.)?", r"(?P<year>(\d\d){1,2})"
_WEEKDAY, _TIME = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", r"(,?[ T](?P<time>.*))?"
_FORMS = [
    re.compile(_WEEKDAY + form, re.IGNORECASE)
    for form in (
        rf"(?P<year>\d{{4}})[./-](?P<month>\d\d?)[./-](?P<day>\d\d?){_TIME}",
        rf"(?P<first>\d\d?)[./-](?P<second>\d\d?)[./-]{_YEAR}{_TIME}",
        r"(?P<year>(1[89]|20)\d\d)-(?P<month>0\d|1[0-2])",
        rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}{_TIME}",
        rf"{_MONTH}[ -]{_DAY},? {_YEAR}{_TIME}",
        rf"{_MONTH}[ -]{_YEAR}",
    )
]
_SERIAL_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
# Days since 1900 from 1910 to 2099, yyyymmdd, and Unix time in seconds and milliseconds.
_NUMBERED = (3653, 73_050), (18_000_101, 21_001_231), (3e8, 4e9), (3e11, 4e12)
_RECENT = 32_874, 51_136  # 1990 to 2039, for a name that need not mean a date


def _parts(text: str) -> dict[str, str] | None:
    return next((m.groupdict() for form in _FORMS if (m := form.fullmatch(text))), None)


def are_numbered_dates(name: str, values: Array) -> bool:
    """Tell, by a column's `name` and range, whether its `values` are dates without a format."""
    sure = DATE_NAME.fullmatch(name)
    if not (sure or PERHAPS_A_DATE.fullmatch(name)) or AMOUNT_NAME.search(name):
        return False
    given = values[values != 0]  # 0 is a spreadsheet's blank date
    ranges = _NUMBERED if sure else (_RECENT, *_NUMBERED[1:])
    return len(given) > 0 and any(a <= given.min() and given.max() <= b for a, b in ranges)


def _serial(cell: object) -> float | None:
    """Return a `cell` as a spreadsheet's count of days, if it is a number in their usual range."""
    with suppress(ValueError):
        if _NUMBERED[0][0] <= (days := float(str(cell))) <= _NUMBERED[0][1]:
            return days
    return None


def are_dates(texts: Iterable[str]) -> bool:
    """Tell whether all `texts` are dates. Among written dates, a serial number is one too."""
    # A workbook gives a date before 1900 as 00:00:00.
    fits = all(_parts(text) or _serial(text) or text == "00:00:00" for text in texts)
    return fits and any(map(_parts, texts))


def _moment(cell: object, day_first: bool) -> datetime | None:
    parts = _parts(str(cell).strip())
    if parts is None:
        days = _serial(cell)
        return None if days is None else _SERIAL_ZERO + timedelta(days)
    day, month = parts.get("day") or "1", parts.get("month", "")
    if "first" in parts:
        day, month = (parts["first"], parts["second"])[:: 1 if day_first else -1]
    elif "name" in parts:
        month = str(MONTHS.index(parts["name"].lower()) + 1)
    time = re.sub(r"^(\d):", r"0\1:", parts.get("time") or "00")
    try:  # a year of two digits fails here, since its century is not known
        moment = datetime.fromisoformat(f"{parts['year']}-{month:0>2}-{day:0>2} {time}")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def calendar_day(cell: str, day_first: bool) -> date | None:
    """Return the day that a `cell` names, or None if it names none, or only a month."""
    parts, moment = _parts(cell), _moment(cell, day_first)
    whole = parts is None or "day" in parts or "first" in parts
    return moment.date() if moment and whole else None


class Unordered(Exception):
    """Raised for a `cell` that keeps its column from being put in order of time."""

    def __init__(self, cell: object, remedy: str) -> None:
        self.cell, self.remedy = cell, remedy


def chronology(cells: Sequence[object]) -> tuple[Array, str | None]:
    """Return each cell's place in time, and the unit of those numbers.

    Plain numbers have no unit, and dates are counted in years. If it is unclear whether the day or
    the month comes first, but both readings give one order, the dates are ranked and the unit is
    "date".
    """
    with suppress(TypeError, ValueError):
        if np.isfinite(numbers := np.array(cells, float)).all():
            return numbers, None
    readings, faults = [], []
    for day_first in (True, False):
        moments = [_moment(cell, day_first) for cell in cells]
        if None in moments:
            faults.append(moments.index(None))
        else:
            readings.append(np.array([m.timestamp() for m in moments if m]) / UNITS["days"]["y"])
    if not readings:
        if not any(_parts(str(cell)) for cell in cells):
            faults = [at for at, c in enumerate(cells) if not re.fullmatch(r"[-\d.]+", str(c))][:1]
        remedy = "To order the cases, give each a number or a date like 2024-01-31."
        raise Unordered(cells[max(faults, default=0)], remedy)
    places = [np.unique(readings[at], return_inverse=True)[1] for at in (0, -1)]
    if (unclear := places[0] != places[1]).any():
        remedy = "The day or the month could be first. Write dates like 2024-01-31."
        raise Unordered(cells[unclear.argmax()], remedy)
    return (readings[0], "year") if (readings[0] == readings[-1]).all() else (places[0], "date")
