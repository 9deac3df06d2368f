"""Pairs of real cases that are alike but for their group, as examples of a gap."""

import numpy as np

from cbr.audits.grouped_cases import GroupedCases
from solvers.dominance.bitsets import Array

PAIRS = 3
_SOUGHT, _SEARCHED = 200, 2000  # cases of the group, and others, that are compared


def matched_pairs(cases: GroupedCases, column: str, code: int, sign: int) -> list[tuple[int, int]]:
    """Return the rows of a few pairs that differ least in their merits and their other groups.

    The first of each is in the group of `column` that has this `code`, and the second is not.
    Their outcomes differ by the `sign` of the gap, though the other columns predict no such
    difference. Of equally near pairs, those whose outcomes are furthest apart come first.
    """
    member, outcome = cases.codes(column) == code, sign * cases.outcome
    expected = (sign * cases.adjusted(column, code).fitted).round(9)
    own = np.flatnonzero(member & (outcome > expected))[:_SOUGHT]
    others = np.flatnonzero(~member & (outcome < expected))[:_SEARCHED]
    distance = np.zeros((len(own), len(others)))
    for control in cases.controls(column, *cases.overlapping(column, code)):
        places: Array = (
            control.shares if control.curved else np.nan_to_num(control.values, nan=-0.5)
        )
        apart = abs(places[own, None] - places[others])
        distance += apart if control.curved else apart > 0
    difference = outcome[own, None] - outcome[others]
    unexplained = (difference > 0) & (expected[own, None] <= expected[others])
    cost = np.where(unexplained, distance - 1e-6 * difference / np.ptp(outcome), np.inf)
    pairs: list[tuple[int, int]] = []
    while len(pairs) < PAIRS and np.isfinite(cost).any():
        first, second = divmod(int(cost.argmin()), len(others))
        pairs.append((int(cases.rows[own[first]]), int(cases.rows[others[second]])))
        cost[first] = cost[:, second] = np.inf
    return pairs
