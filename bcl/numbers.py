"""Numbers that compare and add exactly."""

import math
from collections.abc import Callable, Sequence

from bcl.errors import InputError, at


def number(value: object) -> float:
    try:
        result = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{value!r} is not a number. Write it like 12000 or 4.5.") from None
    if not abs(result) <= 2**53:  # beyond it, different whole numbers would compare as equal
        raise InputError(f"{value!r} cannot be compared exactly. Use a finite number up to 9e15.")
    return int(result) if result.is_integer() else result


def whole_weights(given: Sequence[object], name: Callable[[int], str]) -> tuple[list[int], int]:
    """Positive numbers scaled to whole ones, so that sums compare exactly; and the scale."""
    from fractions import Fraction

    exact = {}
    for position, weight in enumerate(given):
        if weight not in exact:
            with at(name(position)):
                exact[weight] = Fraction(str(number(weight)))
                if exact[weight] <= 0:
                    raise InputError(f"it is {weight}, but must be above 0.")
    scale = math.lcm(*(weight.denominator for weight in exact.values()))
    whole = {key: int(weight * scale) for key, weight in exact.items()}
    return [whole[weight] for weight in given], scale
