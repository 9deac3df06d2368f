"""Prediction in one pass from the leaves to the top. `why_no_pass` says when that is not exact."""

from collections.abc import Sequence

import numpy as np

from cbr.definitions.hierarchy import Node, known
from solvers.dominance import order
from solvers.dominance.bitsets import Array


class Ascent:
    """The findings that past cases force at the `nodes`. The cases have these `ranks`, and these
    recorded `values` of the findings and the outcome."""

    def __init__(self, nodes: Sequence[Node], ranks: Array, values: Array) -> None:
        self.nodes, flags = nodes, known(values)
        self._precedents = {}
        for node in nodes:
            for x in (0, 1):
                rows = np.flatnonzero(flags[x, :, node.place])
                self._precedents[node, x] = rows, -node.support(x, ranks, flags)[rows]

    def forced(self, queries: Array) -> Array:
        """Return flags, indexed by value, row of `queries` and node, that say whether that value is
        forced there."""
        flags = np.zeros((2, len(queries), len(self.nodes)), bool)
        for (node, x), (_, stored) in self._precedents.items():
            asked = -node.support(x, queries, flags)
            flags[x, :, node.place] = order.count_above(stored, asked) > 0
        return flags

    def cited(self, node: Node, x: int, queries: Array, flags: Array, most: int) -> list[Array]:
        """Return, for each of the `queries`, at `most` so many rows, each of which forces the value
        `x` at a `node` once the findings in `flags` are settled."""
        rows, stored = self._precedents[node, x]
        return [rows[at] for at in order.some_above(stored, -node.support(x, queries, flags), most)]
