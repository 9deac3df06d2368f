"""Texts with an order of their own: bands such as "2-5 years", and scales such as "low"."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING

from cbr.reading.known_words import ABOVE, BELOW, DOWNWARD, SCALES, TWO_SIDED, UPWARD
from cbr.reading.schema import words

if TYPE_CHECKING:
    import polars as pl

FEW = 5000  # distinct texts that are worth a look one by one; a guess
_AMOUNT = r"[$€£¥]?(?P<{0}>-?(\d{{1,3}}(,\d{{3}})+|\d+)(\.\d+)?)(?P<{0}_k>k\b)?"
_BAND = re.compile(
    rf"(?P<open>[\[(])?((?P<below>{BELOW})|(?P<above>{ABOVE}))? ?{_AMOUNT.format('low')}"
    rf"( ?(-|–|—|to|, |\.\.) ?{_AMOUNT.format('high')})?(?P<close>[\])])? ?(?P<up>{UPWARD})?"
    rf" ?(?P<unit>[^\W\d]+\.?|%)?? ?((?P<up2>{UPWARD})|(?P<down>{DOWNWARD}))?"
)
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25, "yr": 365.25}

End = tuple[float, int]  # a number, and -1 or 1 for just below or just above it


def _unit(text: str) -> str:
    """Return the unit that the band in a `text` names, in the singular, or else ""."""
    match = _BAND.fullmatch(text.casefold())
    return (match["unit"] or "").rstrip(".").removesuffix("s") if match else ""


def _band(text: str, implied: float | None) -> tuple[End, End, str] | None:
    """Return the two ends and the unit of the band in a `text`, or None if it is no band. A number
    with no unit is multiplied by `implied`, which is None if its unit cannot be told."""
    if text.casefold() in ("none", "never"):
        return (0, 0), (0, 0), ""
    match = _BAND.fullmatch(text.casefold())
    if match is None:
        return None
    unit = _unit(text)
    size = _DAYS.get(unit, 1) if unit or text == "0" else implied
    if size is None:
        return None
    low, high = (
        float(match[end].replace(",", "")) * size * (1000 if match[f"{k}_k"] else 1)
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
    """Return the `texts` from least to most, if each is a band in one unit and none overlap."""
    bands = {}
    # In "2-5 years" and "10+", the second is in years too.
    sizes = {_DAYS[unit] for unit in map(_unit, texts) if unit in _DAYS}
    implied = None if len(sizes) > 1 else max(sizes, default=1)
    for text in texts:
        if (band := _band(text, implied)) is None:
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


@cache
def _places(scale: str) -> dict[str, int]:
    return {word: at for at, level in enumerate(scale.split(" < ")) for word in level.split("|")}


def on_a_scale(texts: "pl.Series") -> list[str]:
    """Return as many of the `texts` as have distinct places on one known scale, in its order.
    They may be numbered, as "1 - Agree" is, or all end in one word, as "low risk" might. Any two
    words that both follow "very" or "strongly" are the ends of a scale."""
    spelt = sorted(texts, key=lambda text: (len(text), text), reverse=True)  # the plainest last
    plain = {re.sub(r"^\d+ |( \d+)+$", "", words(text.casefold())): text for text in spelt}
    alike = len({phrase.rpartition(" ")[2] for phrase in plain}) == 1
    bare = {phrase.rpartition(" ")[0] or "=": text for phrase, text in plain.items() if alike}
    ends = sorted(re.findall(r"(?m)^(?:very|strongly) (\w+)$", "\n".join(plain)))
    scales = map(_places, [*SCALES, TWO_SIDED.format(*ends)] if len(ends) == 2 else SCALES)
    found = ({s[p]: t for p, t in own.items() if p in s} for s in scales for own in (plain, bare))
    return [text for _, text in sorted(max(found, key=len).items())]


def own_order(texts: "pl.Series") -> list[str] | None:
    """Return the `texts` from least to most, if they are bands, or three or more on one scale."""
    distinct = {text.casefold(): text for text in texts.head(FEW + 1)}
    if 2 < len(distinct) < 30 and len(scale := on_a_scale(texts)) == len(distinct):
        return scale
    return band_order(list(distinct.values())) if len(texts) <= FEW else None
