"""The dates of decisions, as whole numbers like 19820601. A year alone is 19820000."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date

from bcl.errors import InputError
from cbr.reading.dates import calendar_day

UNDATED = 99_999_999  # a new decision that comes after all the others
_YEAR, _ISO = re.compile(r"([12]?\d{3})(\.0)?"), re.compile(r"\d{4}-?\d\d-?\d\d")


def is_year(day: int) -> bool:
    """Return whether only the year of this `day` is known."""
    return day % 10_000 == 0


def day_text(day: int) -> str:
    """Return a `day` as 1982-06-01, or as 1982 if only its year is known."""
    year, rest = divmod(int(day), 10_000)
    return f"{year:04}-{rest // 100:02}-{rest % 100:02}" if rest else str(year)


def day_number(written: str, day_first: bool | None = None) -> int:
    """Read a year or a date as it was `written`. One like 04/05/1982 is refused, unless it is known
    whether it has its `day_first`."""
    if _ISO.fullmatch(written):
        with suppress(ValueError):
            date.fromisoformat(written)
            return int(written.replace("-", ""))
    if year := _YEAR.fullmatch(written):
        return int(year[1]) * 10_000
    orders = (True, False) if day_first is None else (day_first,)
    readings = {day for order in orders if (day := calendar_day(written, order))}
    if len(readings) != 1:
        fault = "could have the day or the month first" if readings else "is not a year or a day"
        raise InputError(f"{written!r} {fault}. Write it like 1982 or 1982-06-01.")
    day = readings.pop()
    return day.year * 10_000 + day.month * 100 + day.day


def day_first(dates: Collection[str]) -> bool | None:
    """Return whether these `dates` put the day before the month, or None if they do not show it."""
    others = [own for own in dates if not (_ISO.fullmatch(own) or _YEAR.fullmatch(own))]
    fitting = [order for order in (True, False) if all(calendar_day(d, order) for d in others)]
    return fitting[0] if len(fitting) == 1 else None
