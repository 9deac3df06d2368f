"""Precedent's cheapest repairs, as vertex covers of its conflicts (König; Dilworth for grades)."""

import numpy as np

from cbr.reasoners.forcing import Forcing
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.vertex_cover import cheapest_covers

Side = tuple[Array, Array]  # rows, and their levels


def _moves(ceilings: Side, floors: Side, cost: Array) -> Array:
    """Return two cheapest repairs: the one that lowers most cases, and the one that lowers fewest.
    Each gives every row -1 if its outcome is too high, 1 if it is too low, and otherwise 0."""
    nodes, levels, costs = (list[Array]() for _ in range(3))
    for rows, own in (floors, ceilings):  # equal anchors stand or fall together
        first, node = order.distinct(own)
        nodes.append(node + sum(map(len, levels)))
        levels.append(own[first])
        costs.append(np.bincount(node, cost[rows]).astype(int))
    covers, moves = cheapest_covers(*levels, *costs), np.zeros((2, len(cost)), np.int8)
    moves[:, ceilings[0]] = covers[:, nodes[1]]
    moves[:, floors[0]] = np.where(covers[:, nodes[0]], -1, moves[:, floors[0]])
    return moves


def membership(moves: Array) -> Array:
    """Say whether each row is in "no", "some" or "every" cheapest repair, given the `moves` of the
    two extreme ones.

    Every cheapest repair lies between those two. A grade that one lowers and the other raises may
    or may not stay unchanged in a third, so it is marked "some or every".
    """
    lowest, highest = np.sign(moves)
    kinds = np.where(lowest * highest < 0, 3, abs(lowest + highest))
    names: Array = np.array(["no", "some", "every", "some or every"])[kinds]
    return names


def fewest_cases(forcing: Forcing, cost: Array) -> Array:
    """Return the moves of the two extreme repairs that remove cases of least total `cost`."""
    ceilings, floors = forcing.in_conflict()
    return _moves(ceilings, floors, cost)


def _highest_below(lower: Array, grades: Array, upper: Array, none: Array) -> Array:
    """Return, for each row of `upper`, the highest of the `grades` of the rows of `lower` at or
    below it, but at least its entry in `none`."""
    falling = np.argsort(-grades, kind="stable")
    first = order.first_above(-lower[falling], -upper)
    return np.where(first < 0, none, np.maximum(none, np.r_[grades[falling], 0][first]))


def nearest_grades(forcing: Forcing, rows: Array) -> Array:
    """Return new grades for the `rows` of a repair that conflict neither with the other cases nor
    with each other."""
    grades, top, bottom = forcing.casebase.outcomes, forcing.merits(True), forcing.merits(False)
    kept = np.delete(np.arange(len(grades)), rows)
    new = -_highest_below(-bottom[kept], -grades[kept], -top[rows], -grades[rows])
    return _highest_below(np.r_[top[kept], top[rows]], np.r_[grades[kept], new], bottom[rows], new)


def fewest_steps(forcing: Forcing, cost: Array, extreme: int) -> Array:
    """Return consistent grades that are the fewest steps from the given ones, weighted by `cost`.
    Of equally cheap answers, `extreme` chooses the lowest (0) or the highest (1).

    The cheapest cut at the middle grade settles which half of the scale each case ends in. So each
    round halves every case's range, and compares only cases with the same range.
    """
    grades, top, bottom = forcing.casebase.outcomes, forcing.merits(True), forcing.merits(False)
    low = np.zeros(len(grades), np.int32)
    high = low + len(forcing.vocabulary.outcomes) - 1
    while (undecided := low < high).any():
        middle = (low + high + 1) // 2
        above = grades >= middle
        rows = np.flatnonzero(undecided & ~above), np.flatnonzero(undecided & above)
        sides = [(r, np.c_[own[r], low[r], -low[r]]) for r, own in zip(rows, (bottom, top))]
        above ^= _moves(sides[0], sides[1], cost)[extreme] != 0
        low = np.where(undecided & above, middle, low)
        high = np.where(undecided & ~above, middle - 1, high)
    return low
