"""A check that a class of a linear model cannot win between the numbers that a vocabulary knows."""

from collections.abc import Collection

import numpy as np

from bcl.trained.columns import Inputs
from bcl.trained.grid import Box
from bcl.trained.model_parts import Parts
from solvers.runtime.limits import Stopped


def _ranges(inputs: Inputs, box: Box) -> list[tuple[float, float]]:
    """Return the least and the greatest number that each of the model's columns takes in a
    `box`."""
    found = []
    for at, index in enumerate(inputs.indices):
        own = inputs.numbers(at, np.arange(box[0][index], box[1][index] + 1))
        far = inputs.far.get(inputs.columns[at].feature, ())
        if inputs.columns[at].missing:
            own = np.r_[own, inputs.columns[at].blank]
        low, high = own.min(), own.max()
        low = -np.inf if low < 0 and low in far else low
        found.append((low, np.inf if high > 0 and high in far else high))
    return found


def require_none_between(
    parts: Parts, inputs: Inputs, box: Box, wanted: Collection[int], slack: float
) -> None:
    """Raise `Stopped` unless a linear program shows that no `wanted` class wins in the `box`."""
    from scipy.optimize import linprog

    assert parts.weights is not None
    if parts.curves:
        raise Stopped("the model may give another class between the known numbers")
    ranges = _ranges(inputs, box)
    for x in wanted:
        deficits = parts.weights.T - parts.weights[:, x]
        # The solver drops tiny coefficients, so each column is brought to size 1.
        scale = np.abs(deficits).max(axis=0)
        scale[scale == 0] = 1
        leads, bounds = parts.base[x] - parts.base + slack, np.array(ranges) * scale[:, None]
        if linprog(0 * scale, deficits / scale, leads, bounds=bounds).status != 2:  # infeasible
            raise Stopped(f"the model may give {parts.classes[x]} between the known numbers")
