"""A search of a box for a point that lies inside some cones and outside others.

A *floor* is a row whose cone holds the points at or above it. The cone of a *ceiling* holds those
at or below it. The search is branch and bound: it tries a point between a floor and a ceiling, and
if that lies in a barred cone, it splits what is left of the box into smaller boxes. Each step
compares whole columns at once, so it suits few columns with many levels.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

Corners = tuple[Array, Array]  # the lowest and the highest point of a box
_DIRECT = 50_000  # Up to this many pairs, comparing all is quicker than building an index.


class Bracket(NamedTuple):
    """The points that lie above one of the `floors`, below one of the `ceilings`, and in the cone
    of no barred floor or ceiling. Each matrix has a line for each column of the box."""

    floors: Array
    ceilings: Array
    barred_floors: Array
    barred_ceilings: Array


def at_or_below(lines: Array, point: Array) -> Array:
    """Return flags on the points, given as `lines` by column, that are at or below a `point`."""
    return np.asarray((lines <= point[:, None]).all(axis=0))


def at_or_above(lines: Array, point: Array) -> Array:
    """Return flags on the points, given as `lines` by column, that are at or above a `point`."""
    return np.asarray((lines >= point[:, None]).all(axis=0))


def _under_some(lower: Array, upper: Array) -> Array:
    """Return flags on the points of `lower` that are at or below some point of `upper`."""
    if lower.shape[1] * upper.shape[1] > _DIRECT:
        return order.first_above(upper.T, lower.T) >= 0
    pairs = np.asarray((lower[:, :, None] <= upper[:, None]).all(axis=0))
    return np.asarray(pairs.any(axis=1))


def box_without(box: Corners, hole: Corners) -> Iterator[Corners]:
    """Yield disjoint boxes that together hold all of a `box` but a `hole` that meets it."""
    low, high = box[0].copy(), box[1].copy()
    for column, (first, last) in enumerate(zip(hole[0].tolist(), hole[1].tolist())):
        if first > low[column]:
            below = high.copy()
            below[column] = first - 1
            yield low.copy(), below
            low[column] = first
        if last < high[column]:
            above = low.copy()
            above[column] = last + 1
            yield above, high.copy()
            high[column] = last


def _candidate(floors: Array, ceilings: Array, near: Array) -> Array | None:
    """Return a point between some floor and some ceiling that is close to `near`, if any is."""

    def closest(excess: Array) -> int:
        return int(((excess > 0) * 1e9 + excess.clip(0)).sum(axis=0).argmin())

    floor = floors[:, closest(floors - near[:, None])]
    if not (above := at_or_above(ceilings, floor)).any():
        floors = floors.compress(_under_some(floors, ceilings), axis=1)
        if not floors.shape[1]:
            return None
        floor = floors[:, closest(floors - near[:, None])]
        above = at_or_above(ceilings, floor)
    ceilings = ceilings.compress(above, axis=1)
    point: Array = np.minimum(
        np.maximum(near, floor), ceilings[:, closest(near[:, None] - ceilings)]
    )
    return point


def _barred_cone(bracket: Bracket, box: Corners, point: Array) -> Corners | None:
    """Return the largest part of the `box` that a barred cone around the `point` covers, if any."""
    low, high = box[0][:, None], box[1][:, None]
    floors, ceilings = bracket.barred_floors, bracket.barred_ceilings
    floors = np.maximum(floors.compress(at_or_below(floors, point), axis=1), low)
    ceilings = np.minimum(ceilings.compress(at_or_above(ceilings, point), axis=1), high)
    if not floors.shape[1] + ceilings.shape[1]:
        return None
    sides = np.hstack([high - floors, ceilings - low])
    largest = int(np.log1p(sides, dtype=float).sum(axis=0).argmax())
    if largest < floors.shape[1]:
        return floors[:, largest], box[1]
    return box[0], ceilings[:, largest - floors.shape[1]]


def find_point(
    bracket: Bracket, box: Corners, near: Array, obstacle: Callable[[Array], Corners | None]
) -> Array | None:
    """Return a point of the `box` that lies in the `bracket`, or None if there is none.

    Points close to `near` are tried first. `obstacle(point)` returns None if the point may be used,
    and otherwise a box around it in which no point may be.
    """
    stack = [(bracket, box)]
    while stack:
        check_time()
        (floors, ceilings, barred_floors, barred_ceilings), box = stack.pop()
        low, high = box
        floors = np.maximum(floors.compress(at_or_below(floors, high), axis=1), low[:, None])
        ceilings = np.minimum(ceilings.compress(at_or_above(ceilings, low), axis=1), high[:, None])
        if not floors.shape[1] or not ceilings.shape[1]:
            continue
        if (point := _candidate(floors, ceilings, near)) is None:
            continue
        barred_floors = barred_floors.compress(at_or_below(barred_floors, high), axis=1)
        barred_ceilings = barred_ceilings.compress(at_or_above(barred_ceilings, low), axis=1)
        bracket = Bracket(floors, ceilings, barred_floors, barred_ceilings)
        if (hole := _barred_cone(bracket, box, point) or obstacle(point)) is None:
            return point
        # A floor above a barred floor is of no use, and nor is a ceiling below a barred ceiling.
        floors = floors.compress(~_under_some(-floors, -barred_floors), axis=1)
        ceilings = ceilings.compress(~_under_some(ceilings, barred_ceilings), axis=1)
        if floors.shape[1] and ceilings.shape[1]:
            bracket = Bracket(floors, ceilings, barred_floors, barred_ceilings)
            low, high = floors.min(axis=1), ceilings.max(axis=1)
            if (low <= high).all():
                meets = (hole[0] <= high).all() and (low <= hole[1]).all()
                parts = box_without((low, high), hole) if meets else [(low, high)]
                stack += [(bracket, part) for part in parts]
    return None
