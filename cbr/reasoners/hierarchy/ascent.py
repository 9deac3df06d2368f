"""Prediction in one pass from the leaves to the top. `why_no_pass` says when that is not exact."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from cbr.definitions.hierarchy import Node, Record
from solvers.dominance import order
from solvers.dominance.bitsets import Array


class Ascent:
    """The findings that the past cases in a `record` force at the `nodes`, for new cases that have
    the values that are `asserted`, by place."""

    def __init__(self, nodes: Sequence[Node], record: Record, asserted: Mapping[int, int]) -> None:
        self.nodes, self._asserted = nodes, asserted
        self._precedents = {}
        for node in (node for node in nodes if not node.rule and node.place not in asserted):
            for x in (0, 1):
                rows, supports = record.supports(node, x)
                self._precedents[node, x] = rows, -supports

    def forced(self, queries: Array) -> Array:
        """Return flags, indexed by value, row of `queries` and node, that say whether that value is
        forced there."""
        flags = np.zeros((2, len(queries), len(self.nodes)), bool)
        for node, x in product(self.nodes, (0, 1)):
            if node.place in self._asserted:
                flags[x, :, node.place] = self._asserted[node.place] == x
            elif node.rule:
                flags[x, :, node.place] = node.ruled(x, queries, flags)
            else:
                stored, asked = self._precedents[node, x][1], -node.support(x, queries, flags)
                flags[x, :, node.place] = order.count_above(stored, asked) > 0
        return flags

    def _through_rule(self, node: Node, x: int, queries: Array, flags: Array) -> list[Array]:
        """Return, for each of the `queries`, a precedent for each finding that the rule of a `node`
        needs in order to give it `x`."""
        speaking = node.speaking(x, queries, flags) & flags[x, :, node.place, None]
        if not node.needs_all(x):  # The first child is enough, and a fact comes before a finding.
            speaking &= speaking.cumsum(axis=1) == 1
        found = [list[int]() for _ in queries]
        needed = speaking.T[len(node.leaves.columns) :]
        for (place, value), wanted in zip(node.helping(x), needed):
            at = np.flatnonzero(wanted)
            below = self.cited(self.nodes[place], value, queries[at], flags[:, at], 1)
            for query, rows in zip(at.tolist(), below):
                found[query] += rows.tolist()
        return [np.array(list(dict.fromkeys(rows)), int) for rows in found]

    def cited(self, node: Node, x: int, queries: Array, flags: Array, most: int) -> list[Array]:
        """Return, for each of the `queries`, at `most` so many rows, each of which forces the value
        `x` at a `node` once the findings in `flags` are settled. At a fixed node they are instead
        the rows that together settle what its rule needs, and there may be none."""
        if node.place in self._asserted or not len(queries):
            return [np.zeros(0, int)] * len(queries)
        if node.rule:
            return self._through_rule(node, x, queries, flags)
        rows, stored = self._precedents[node, x]
        return [rows[at] for at in order.some_above(stored, -node.support(x, queries, flags), most)]
