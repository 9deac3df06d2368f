"""Maximum flow in a small bipartite graph, by shortest augmenting paths (Edmonds and Karp, 1972).
On a few thousand nodes it is done long before SciPy's could have been imported."""

from collections.abc import Sequence

import numpy as np

from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time


class SmallFlow:
    """A flow from low nodes, which supply their `low_costs`, to high nodes, which take their
    `high_costs`, along edges with no limit. The high nodes are numbered after the low ones."""

    def __init__(self, low_costs: Array, high_costs: Array) -> None:
        self._left: list[int] = np.r_[low_costs, high_costs].tolist()
        self._lows, self._highs = range(len(low_costs)), range(len(low_costs), len(self._left))
        # For each node, the flow between it and each neighbour with which it has any.
        self._flows: list[dict[int, int]] = [{} for _ in self._left]

    def _reached(self, side: range, edges: Sequence[list[int]]) -> dict[int, int]:
        """Search breadth first from the nodes of one `side` that have something left, leaving that
        side by any of the `edges` and returning along a flow. Return each node's parent, or -1."""
        check_time(0)
        parents = {node: -1 for node in side if self._left[node]}
        queue = list(parents)
        for node in queue:
            for other in edges[node] if node in side else self._flows[node]:
                if other not in parents:
                    parents[other] = node
                    queue.append(other)
        return parents

    def _augment(self, end: int, parents: dict[int, int]) -> None:
        """Send as much as still fits along the path that the `parents` give to the node `end`."""
        path, flows, left = [end], self._flows, self._left
        while parents[path[-1]] >= 0:
            path.append(parents[path[-1]])
        returns = list(zip(path[1::2], path[2::2]))
        if amount := min(left[end], left[path[-1]], *(flows[a].get(b, 0) for a, b in returns)):
            left[end] -= amount
            left[path[-1]] -= amount
            for a, b in zip(path[::2], path[1::2]):
                flows[a][b] = flows[b][a] = flows[a].get(b, 0) + amount
            for a, b in returns:
                flows[a][b] = flows[b][a] = flows[a][b] - amount
                if not flows[a][b]:
                    del flows[a][b], flows[b][a]

    def extreme_cuts(self, tails: Array, heads: Array) -> Array:
        """Return flags on the nodes on the source's side of the least minimum cut, and of the
        greatest. The edges run from the low nodes `tails` to the high nodes `heads`, each counted
        from 0. They must include those of any earlier call, whose flow is kept."""
        edges: list[list[int]] = [[] for _ in self._left]
        for tail, head in zip(tails.tolist(), (heads + len(self._lows)).tolist()):
            edges[tail].append(head)
            edges[head].append(tail)
        while True:
            parents = self._reached(self._lows, edges)
            if not (ends := [node for node in parents if node in self._highs and self._left[node]]):
                break
            for end in ends:
                self._augment(end, parents)
        cuts = np.repeat([[False], [True]], len(edges), axis=1)
        cuts[0, list(parents)], cuts[1, list(self._reached(self._highs, edges))] = True, False
        return cuts
