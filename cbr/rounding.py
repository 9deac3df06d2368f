"""Numbers rounded for reading, without a false statement or a lost difference."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from fractions import Fraction
from itertools import count, pairwise

_SHORT = 6  # A number with at most this many digits, as "%g" prints, is not rounded.
_DIGITS = 4  # A longer number keeps at least this many significant digits.
_CENTS = 2  # It also keeps at least this many decimals, as it may be money.
_GROUPED = 10_000  # Digits are grouped from this value up, so that a year is not.
# A percentage within this many decimals of 0 or 100 is given only as "under" or "over".
_FINEST = 3


def _decimal(value: float) -> Decimal:
    return Decimal(str(value)).normalize()


def _written(value: Decimal, grouped: bool = False) -> str:
    value = value.normalize() + 0  # with no trailing zero and no -0
    if value.adjusted() < -_SHORT:
        return f"{value:e}"
    return f"{value:,f}" if grouped or abs(value) >= _GROUPED else f"{value:f}"


def _rounded(value: float, finer: int, way: str = ROUND_HALF_EVEN) -> Decimal:
    whole = _decimal(value)
    places, (_, digits, last) = (
        max(_CENTS, _DIGITS - 1 - whole.adjusted()) + finer,
        whole.as_tuple(),
    )
    if len(digits) <= _SHORT or -int(last) <= places:
        return whole
    return whole.quantize(Decimal(1).scaleb(-places), way)


def exact(value: float, grouped: bool = False) -> str:
    """Write a `value` with all its digits. They are `grouped` in threes if it is large, or if that
    is asked for."""
    return _written(_decimal(value), grouped)


def roughly(value: float) -> str:
    """Write a measured `value` to three significant digits."""
    return exact(float(f"{value:.3g}"), grouped=True)


def apart(values: Sequence[float]) -> list[str]:
    """Write `values` that are compared with each other, rounded only so far that different ones
    stay different. One that is rounded is marked with ≈."""
    distinct = sorted(set(values))
    rounded = next(
        found
        for found in ([_rounded(value, finer) for value in distinct] for finer in count())
        if all(low < high for low, high in pairwise(found))
    )
    grouped = any(abs(value) >= _GROUPED for value in distinct)
    shown = {
        value: ("" if near == _decimal(value) else "≈") + _written(near, grouped)
        for value, near in zip(distinct, rounded)
    }
    return [shown[value] for value in values]


def roundings(value: float, upward: bool) -> Iterator[float]:
    """Yield ever closer roundings of a `value`, all `upward` or all downward, and finally the value
    itself."""
    way, finer = ROUND_CEILING if upward else ROUND_FLOOR, 0
    while (rounded := _rounded(value, finer, way)) != _decimal(value):
        yield float(rounded)
        finer += 1
    yield value


def inward(threshold: float, inside: float) -> float:
    """Round a `threshold` towards a value `inside` its range, without reaching that value. Whatever
    holds throughout the range still holds throughout the narrower one."""
    upward = inside > threshold
    nearer = (t for t in roundings(threshold, upward) if (t < inside if upward else t > inside))
    return next(nearer, threshold)


def percents(shares: Sequence[float | Fraction], places: int = 1) -> list[str]:
    """Write `shares` that are compared with each other as percentages, with at least so many
    decimal `places`. Decimals are added to keep different shares apart. Only 0 is written 0%, and
    only 1 is written 100%."""
    least = 10.0**-_FINEST
    shown = {share: 100 * float(share) for share in shares}
    inner = {percent for percent in shown.values() if least <= percent <= 100 - least}
    while len({round(percent, places) for percent in inner} - {0, 100}) < len(inner):
        places += 1

    def written(share: float | Fraction) -> str:
        if share in (0, 1) or shown[share] in inner:
            decimals = 0 if share in (0, 1) else places
            return f"{shown[share]:.{decimals}f}%"
        return f"under {least:g}%" if share < 0.5 else f"over {100 - least:g}%"

    return list(map(written, shares))


def percent(share: float | Fraction) -> str:
    """Write one `share` as a percentage, with more decimals if it is small."""
    return percents([share], 1 + (share < 0.01) + (share < 0.001) + (share < 0.0001))[0]


def average(mean: float, *others: float) -> str:
    """Write a `mean` of counts, with enough decimals that it stays on the same side of each of the
    `others`."""
    places = int(mean < 100)  # a decimal would be under a thousandth of it
    while any((round(mean, places) - n) * (mean - n) <= 0 for n in others if abs(mean - n) > 1e-9):
        places += 1
    return f"{Decimal(f'{mean:.{places}f}').normalize():,f}"
