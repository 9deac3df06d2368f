"""The search for a rule such as "a is high, b is high and c is low" that goes with a target."""

from collections.abc import Iterable, Sequence

import numpy as np

from solvers.dominance.bitsets import Array

BINS = 1024
_MOST_CONDITIONS = 4
_WORTH = 4  # the least that a condition adds to the squared t
_FEWEST = 5  # cases on each side of a rule


def _best_condition(column: Array, target: Array, size: int) -> tuple[float, int, bool]:
    """Choose a threshold on a binned `column`, among the rows that meet the other conditions.

    Return its share of the centred `target`'s sum of squares over all `size` cases, the last bin
    below it, and whether the rule is for the cases above it.
    """
    below = np.array([np.bincount(column, weights, BINS).cumsum() for weights in (None, target)])
    counts, sums = np.stack([below, below[:, -1:] - below], axis=1)
    enough = (counts >= _FEWEST) & (counts <= size - _FEWEST)
    gains = np.where(
        enough, np.maximum(sums, 0) ** 2 / np.maximum(counts * (1 - counts / size), 1), 0
    )
    above, last = divmod(int(gains.round(9).argmax()), BINS)
    return float(gains[above, last]), last, bool(above)


def best_steps(columns: Sequence[Array], target: Array) -> list[Array]:
    """Return the indicators of the few single thresholds, each on one of the binned `columns`,
    that go most with the `target`."""
    target = (target - target.mean()) / target.std()
    found = [_best_condition(column, target, len(target)) for column in columns]
    best = sorted(range(len(columns)), key=lambda at: -round(found[at][0], 7))[:_MOST_CONDITIONS]
    return [columns[at] > found[at][1] for at in best]


def best_box(columns: Sequence[Array], target: Array) -> list[Array]:
    """Find a rule under which the `target` is high, by conditions on the binned `columns`.

    It adds the condition that helps most, for as long as one does, and each time moves the other
    thresholds again. It returns the indicator of the rule, if that has two conditions or more, and
    those of the rules that lack one of its conditions.
    """
    size, target = len(target), (target - target.mean()) / target.std()
    met: dict[int, Array] = {}

    def without(index: int | None) -> Array:
        others = [flags for at, flags in met.items() if at != index]
        return np.logical_and.reduce([np.ones(size, bool), *others])  # type: ignore[no-any-return]

    def conditions(indices: Iterable[int], flags: Array) -> dict[int, tuple[float, int, bool]]:
        rows = slice(None) if flags.all() else np.flatnonzero(flags)
        own = target[rows]
        return {at: _best_condition(columns[at][rows], own, size) for at in indices}

    gained = 0.0
    while len(met) < min(_MOST_CONDITIONS, len(columns)):
        found = conditions((at for at in range(len(columns)) if at not in met), without(None))
        index = max(found, key=lambda at: round(found[at][0], 7))
        if found[index][0] <= gained + _WORTH:
            break
        gained, last, above = found[index]
        met[index] = (columns[index] > last) == above
        for at in list(met) if len(met) > 1 else ():
            gained, last, above = conditions([at], without(at))[at]
            met[at] = (columns[at] > last) == above
    if len(met) < 2:
        return []
    return [without(None), *(map(without, met) if len(met) > 2 else ())]
