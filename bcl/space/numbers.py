"""Numbers that compare and add exactly."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bcl.errors import InputError, at

Array = NDArray[Any]
EXACT = 2**53  # from here on, different whole numbers would be equal as floats


def as_printed(values: Array) -> Array:
    """Return the `values` with each fraction that fits in 32 bits as it prints there, since 0.1 was
    meant and not 0.100000001."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    widened, result = (single == values) & (values % 1 != 0), values.astype(float)
    result[widened] = single[widened].astype(str).astype(float)
    return result


def number(value: object) -> float:
    """Return a `value` as a number that compares exactly, or refuse it."""
    try:
        result = float(value)  # type: ignore[arg-type]
        if type(value) is np.float32:
            result = float(as_printed(np.array([result]))[0])
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{value!r} is not a number. Write it like 12000 or 4.5.") from None
    if not abs(result) < EXACT:
        raise InputError(f"{value!r} cannot be compared exactly. Use a finite number up to 9e15.")
    return int(result) if result.is_integer() else result


def whole_weights(given: Sequence[object], name: Callable[[int], str]) -> tuple[list[int], int]:
    """Return the `given` weights scaled to whole numbers, so that sums compare exactly, and the
    scale. `name` words a weight's position for an error."""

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
