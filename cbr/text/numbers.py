"""Numbers rounded for reading, without a false statement or a lost difference."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from fractions import Fraction
from itertools import count, pairwise

_SHORT = 6  # digits, as "%g" prints them: such a number is left alone
_DIGITS = 4  # that a longer one keeps at least
_CENTS = 2  # decimals that it keeps at least, as it may be money
_GROUPED = 10_000  # from which digits are grouped, so that a year is not
_FINEST = 3  # decimals of a percentage, beyond which it is only "under" or "over"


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


def exact(value: float) -> str:
    """With all its digits."""
    return _written(_decimal(value))


def apart(values: Sequence[float]) -> list[str]:
    """The `values` of one comparison, rounded only as far as keeps their order. One that is
    rounded is marked with ≈."""
    distinct = sorted(set(values))
    rounded = next(
        found
        for found in ([_rounded(value, finer) for value in distinct] for finer in count())
        if all(low < high for low, high in pairwise(found))
    )
    grouped = any(abs(value) >= _GROUPED for value in distinct)
    shown = {v: "≈" * (r != _decimal(v)) + _written(r, grouped) for v, r in zip(distinct, rounded)}
    return [shown[value] for value in values]


def roundings(value: float, upward: bool) -> Iterator[float]:
    """Ever closer numbers on one side of a `value`, and at last the value itself."""
    way, finer = ROUND_CEILING if upward else ROUND_FLOOR, 0
    while (rounded := _rounded(value, finer, way)) != _decimal(value):
        yield float(rounded)
        finer += 1
    yield value


def inward(threshold: float, inside: float) -> float:
    """A `threshold` rounded towards a value `inside` its range, and short of that value. What
    holds throughout the range still holds throughout the narrower one."""
    upward = inside > threshold
    nearer = (t for t in roundings(threshold, upward) if (t < inside if upward else t > inside))
    return next(nearer, threshold)


def percents(shares: Sequence[float | Fraction], places: int = 1) -> list[str]:
    """The `shares` of one comparison, with at least so many decimal `places`. Different ones
    differ, and only none is 0% and only all is 100%."""
    least = 10.0**-_FINEST
    shown = {share: 100 * float(share) for share in shares}
    inner = {percent for percent in shown.values() if least <= percent <= 100 - least}
    while len({round(percent, places) for percent in inner} - {0, 100}) < len(inner):
        places += 1

    def written(share: float | Fraction) -> str:
        if share in (0, 1) or shown[share] in inner:
            return f"{shown[share]:.{places * (share not in (0, 1))}f}%"
        return f"under {least:g}%" if share < 0.5 else f"over {100 - least:g}%"

    return list(map(written, shares))


def percent(share: float | Fraction) -> str:
    """One `share`, with two significant digits if it is small."""
    return percents([share], 1 + (share < 0.01) + (share < 0.001) + (share < 0.0001))[0]


def average(mean: float, *others: float) -> str:
    """A `mean` of counts, which is on the same side of each of the `others` when rounded."""
    places = int(mean < 100)  # a decimal would be under a thousandth of it
    while any((round(mean, places) - n) * (mean - n) <= 0 for n in others if abs(mean - n) > 1e-9):
        places += 1
    return f"{Decimal(f'{mean:.{places}f}').normalize():,f}"
