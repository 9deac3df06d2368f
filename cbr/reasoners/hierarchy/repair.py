"""The cheapest set of cases to remove from a hierarchy so that findings fit the rest.

Clashes at different nodes can form a triangle, so the graph of conflicts is not bipartite and a
minimum cut does not solve it.
"""

import numpy as np

from bcl.errors import InputError, listing
from cbr.reasoners.hierarchy.search import Search
from solvers.dominance.bitsets import Array
from solvers.dominance.vertex_cover import UNCUTTABLE
from solvers.engines.maxsat import optimum


def cheapest(search: Search, cost: Array, ids: list[str]) -> tuple[Array, Array]:
    """Find a cheapest repair of the cases of a `search`, each with a `cost` and one of the `ids`.

    Return flags on the cases that it removes, and a number for each case: 0 if it is in no cheapest
    repair, 1 if it is in some, and 2 if it is in all.
    """
    present, kept = np.array(search.present, int), cost >= UNCUTTABLE
    if not search.solve(present[kept].tolist()):
        stuck = listing(ids[row] for row in search.fewest(rows=np.flatnonzero(kept)))
        raise InputError(f"no findings fit {stuck} together, so not all can stay. Release one.")
    weights = dict(zip(present[~kept].tolist(), cost[~kept].tolist()))
    best = optimum(search, present[kept].tolist(), weights)

    def removed() -> Array:
        return np.array([not search.holds(literal) for literal in search.present], bool)

    first, varies = removed(), np.zeros(len(cost), bool)
    for row in np.flatnonzero(~np.isin(present, best)).tolist():
        otherwise = search.present[row] * (1 if first[row] else -1)
        if not varies[row] and search.solve([*best, otherwise]):
            varies |= removed() != first
    return first, np.where(varies, 1, 2 * first)
