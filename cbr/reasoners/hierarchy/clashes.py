"""Pairs of cases that clash at a node, on what they record.

A node has few children, so most cases look alike there. One of each kind is compared.
"""

from collections.abc import Sequence
from functools import reduce
from operator import ior

import numpy as np

from cbr.definitions.hierarchy import Node
from solvers.dominance import order
from solvers.dominance.bitsets import Array

# Sizes are guesses, unless they are said to be measured.
_PAIRS = 1 << 27  # compared at once, a bit each
_CACHED = 256  # rows whose bits stay in cache together


def _kinds(node: Node, ranks: Array, values: Array) -> tuple[Array, Array]:
    """(a row of each kind, the kind of each row), by the `node` and its children."""
    places = [node.place, *dict(node.findings)]
    columns = [
        *(ranks[:, i] for i, _ in node.leaves.columns),
        *(values[:, at] + 1 for at in places),
    ]
    return order.distinct(np.array(columns).T)


class Clashes:
    """At the `nodes`, among cases with these `ranks` and `values`. `involved` has, for each node
    with a clash, flags on the cases in one."""

    def __init__(self, nodes: Sequence[Node], ranks: Array, values: Array) -> None:
        self.size, self.involved, self._tables = len(ranks), {}, {}
        for node in nodes:
            rows, kind = _kinds(node, ranks, values)
            lower, upper = node.opposed(ranks[rows], values[rows])
            if (clashing := np.add(*order.count_pairs(upper, lower)) > 0).any():
                self.involved[node] = clashing[kind]
                self._tables[node] = lower, upper, kind

    def counts(self) -> Array:
        """For each row, the number of cases that it clashes with, at however many nodes."""
        counts = np.zeros(self.size, int)
        rows = np.flatnonzero(sum(self.involved.values(), counts))
        step = max(64, _PAIRS // max(1, len(rows)))
        for block in (rows[start : start + step] for start in range(0, len(rows), step)):
            tables = [
                (
                    order.above(upper[kind[block]], lower)
                    | order.above(-lower[kind[block]], -upper),
                    kind,
                )
                for lower, upper, kind in self._tables.values()
            ]
            for part in (rows[start : start + _CACHED] for start in range(0, len(rows), _CACHED)):
                words = reduce(ior, (table.take(kind[part], axis=0) for table, kind in tables))
                counts[part] += np.bitwise_count(words).sum(axis=1, dtype=int)
        return counts

    def _against(self, node: Node, row: int) -> Array:
        lower, upper, kind = self._tables[node]
        own = kind[row]
        flags: Array = (lower[own] <= upper).all(axis=1) | (lower <= upper[own]).all(axis=1)
        return flags[kind]

    def opponents(self, row: int) -> Array:
        """The rows that clash with this `row`."""
        nodes = (node for node, flags in self.involved.items() if flags[row])
        return np.flatnonzero(sum(self._against(node, row) for node in nodes))

    def between(self, first: int, second: int) -> list[Node]:
        """The nodes at which the `first` and the `second` row clash."""
        return [node for node in self._tables if self._against(node, first)[second]]
