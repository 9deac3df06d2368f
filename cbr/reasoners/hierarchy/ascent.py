"""One pass from the leaves to the top. See `why_no_pass` for when that is exact."""

from collections.abc import Sequence

import numpy as np

from cbr.definitions.hierarchy import Node, known
from solvers.dominance import order
from solvers.dominance.bitsets import Array


class Ascent:
    """What cases with these `ranks` and `values` force at the `nodes`."""

    def __init__(self, nodes: Sequence[Node], ranks: Array, values: Array) -> None:
        self.nodes, flags = nodes, known(values)
        self._precedents = {}
        for node in nodes:
            for x in (0, 1):
                rows = np.flatnonzero(flags[x, :, node.place])
                self._precedents[node, x] = rows, -node.support(x, ranks, flags)[rows]

    def forced(self, queries: Array) -> Array:
        """Flags by value, row of `queries` and node."""
        flags = np.zeros((2, len(queries), len(self.nodes)), bool)
        for (node, x), (_, stored) in self._precedents.items():
            asked = -node.support(x, queries, flags)
            flags[x, :, node.place] = order.count_above(stored, asked) > 0
        return flags

    def cited(self, node: Node, x: int, queries: Array, flags: Array, most: int) -> list[Array]:
        """For each of the `queries`, at `most` so many rows, each of which gives a `node` the value
        `x` once the findings in `flags` are settled."""
        rows, stored = self._precedents[node, x]
        return [rows[at] for at in order.some_above(stored, -node.support(x, queries, flags), most)]
