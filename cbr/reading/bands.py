"""Bands of a quantity, such as "< 1 year", "2-5 years" and "10+ years"."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import inf

_BELOW = r"<=?|≤|under|below|less than|fewer than|up to|at most"
_ABOVE = r">=?|≥|over|above|(more|greater) than|at least"
_UPWARD = r"\+|plus|(or|and)? ?(more|over|above|older|up|higher)"
_DOWNWARD = r"(or|and) (less|fewer|under|below|younger)"
_AMOUNT = r"[$€£¥]?(?P<{0}>-?(\d{{1,3}}(,\d{{3}})+|\d+)(\.\d+)?)(?P<{0}_k>k\b)?"
_BAND = re.compile(
    rf"(?P<open>[\[(])?((?P<below>{_BELOW})|(?P<above>{_ABOVE}))? ?{_AMOUNT.format('low')}"
    rf"( ?(-|–|—|to|, |\.\.) ?{_AMOUNT.format('high')})?(?P<close>[\])])? ?(?P<up>{_UPWARD})?"
    rf" ?(?P<unit>[^\W\d]+\.?|%)?? ?((?P<up2>{_UPWARD})|(?P<down>{_DOWNWARD}))?"
)
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25, "yr": 365.25}

End = tuple[float, int]  # a number, and -1 or 1 for just below or just above it


def _band(text: str) -> tuple[End, End, str] | None:
    """Its two ends, and its unit."""
    if text.casefold() in ("none", "never"):
        return (0, 0), (0, 0), ""
    match = _BAND.fullmatch(text.casefold())
    if match is None:
        return None
    unit = (match["unit"] or "").rstrip(".").removesuffix("s")
    low, high = (
        float(match[end].replace(",", "")) * _DAYS.get(unit, 1) * (1000 if match[f"{k}_k"] else 1)
        for end in ("low", "high" if match["high"] else "low")
        for k in ["high" if match["high_k"] and not match["low_k"] and "," not in text else end]
    )
    unit = "day" if unit in _DAYS else unit
    if match["below"] or match["down"]:
        return (-inf, 0), (high, -1), unit
    if match["above"] or match["up"] or match["up2"]:
        return (low, 1), (inf, 0), unit
    return ((low, 1), (high, -1), unit) if match["high"] else ((low, 0), (high, 0), unit)


def band_order(texts: Sequence[str]) -> list[str] | None:
    """The texts from least to most, if each is a band in one unit and no two overlap."""
    bands = {}
    for text in texts:
        if (band := _band(text)) is None:
            return None
        bands[text] = band
    ranges = any(low != high for low, high, _ in bands.values())
    units = {unit for low, _, unit in bands.values() if unit or low != (0, 0)}
    # A stray letter among plain numbers is a slip, and no unit.
    if len(bands) < 2 or len(units - {""} if ranges else units) > 1 or not (ranges or any(units)):
        return None
    ordered = sorted(bands, key=bands.__getitem__)
    # "0" may stand beside "< 1", which then means the rest.
    if len(ordered) > 1 and bands[ordered[0]][0][0] == -inf and bands[ordered[1]][1] == (0, 0):
        ordered[:2] = ordered[1::-1]
        bands[ordered[1]] = (0, 1), *bands[ordered[1]][1:]
    apart = all(bands[a][1] < bands[b][0] for a, b in pairwise(ordered))
    return ordered if apart and all(low <= high for low, high, _ in bands.values()) else None
