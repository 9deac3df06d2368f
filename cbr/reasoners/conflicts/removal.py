"""The cheapest set of cases to remove, by MaxSAT.

This serves where conflicts can form a triangle, so that a minimum cut does not solve it.
"""

from collections.abc import Sequence

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.dominance.vertex_cover import UNCUTTABLE
from solvers.engines.maxsat import optimum
from solvers.engines.sat import Session


def cheapest_removal(session: Session, present: Sequence[int], cost: Array) -> tuple[Array, Array]:
    """Find a solution of a `session` in which the cases that are not `present` have least `cost`.

    Cases that cost `UNCUTTABLE` or more stay, and must be able to. Return flags on the cases that
    are removed, and a number for each case: 0 if no cheapest solution removes it, 1 if some do, and
    2 if all do.
    """
    literals, kept = np.array(present, int), cost >= UNCUTTABLE
    weights = dict(zip(literals[~kept].tolist(), cost[~kept].tolist()))
    best = optimum(session, literals[kept].tolist(), weights)

    def removed() -> Array:
        return np.array([not session.holds(literal) for literal in present], bool)

    first, varies = removed(), np.zeros(len(cost), bool)
    for row in np.flatnonzero(~np.isin(literals, best)).tolist():
        otherwise = present[row] * (1 if first[row] else -1)
        if not varies[row] and session.solve([*best, otherwise]):
            varies |= removed() != first
    return first, np.where(varies, 1, 2 * first)
