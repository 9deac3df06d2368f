"""Bisection down to neighbouring floating-point numbers."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_BATCH = 1024  # numbers that cost about as much to try as the call that tries them; a guess


def _places(numbers: Floats) -> NDArray[np.int64]:
    """Return whole numbers that are in the order of the `numbers`, and 1 apart for neighbours."""
    return np.abs(numbers).view(np.int64) * np.sign(numbers).astype(np.int64)


def _numbers(places: NDArray[np.int64]) -> Floats:
    found: Floats = np.abs(places).view(np.float64) * np.sign(places)
    return found


def last_before_changes(state: Callable[[Floats], NDArray[np.generic]], seeds: Floats) -> Floats:
    """Return each number after which a `state` changes, from the least of the `seeds` to the
    greatest. The state has a row for each number, and must never return to a row that it left."""
    # With 0 among them, no two neighbours are so far apart that their distance overflows.
    grid = _places(np.union1d(seeds, np.clip(0.0, seeds.min(), seeds.max())))[None]
    found = [np.zeros(0, np.int64)]
    while len(grid):
        states = state(_numbers(grid.ravel())).reshape(*grid.shape, -1)
        changes = (states[:, 1:] != states[:, :-1]).any(axis=2)
        low, high = grid[:, :-1][changes], grid[:, 1:][changes]
        found.append(low[high - low == 1])
        low, high = low[high - low > 1, None], high[high - low > 1, None]
        count = max(2, _BATCH // max(1, len(low)))
        grid = np.minimum(low + ((high - low - 1) // count + 1) * np.arange(count + 1), high)
    return _numbers(np.sort(np.concatenate(found)))


def first_where(holds: Callable[[Floats], NDArray[np.generic]], low: float, high: float) -> float:
    """Return the least number from `low` to `high` of which a condition `holds`, or else infinity.
    It must hold of all the greater ones too."""
    if holds(np.array([low], float))[0]:
        return low
    before = last_before_changes(holds, np.array([low, high], float))
    return float(np.nextafter(before[0], np.inf)) if len(before) else np.inf
