"""Pairs of cases that clash at a node, on what they record."""

from collections.abc import Sequence

import numpy as np

from cbr.definitions.hierarchy import Node, opposed
from solvers.dominance import order
from solvers.dominance.bitsets import Array

_PAIRS = 1 << 28  # compared at once, a bit each


def _clashing(lower: Array, upper: Array) -> Array:
    """Flags on the cases that clash with some other."""
    flags = np.zeros(len(lower), bool)
    ones, zeros = np.flatnonzero(lower[:, -1] == 0), np.flatnonzero(upper[:, -1] == 0)
    # A node has few children, so most cases look alike there.
    (first, kind), (others, other_kind) = order.distinct(lower[ones]), order.distinct(upper[zeros])
    low, high = lower[ones[first]], upper[zeros[others]]
    flags[ones] = (order.count_above(high, low) > 0)[kind]
    if flags.any():
        flags[zeros] = (order.count_above(-low, -high) > 0)[other_kind]
    return flags


class Clashes:
    """At the `nodes`, among cases with these `ranks` and `values`."""

    def __init__(self, nodes: Sequence[Node], ranks: Array, values: Array) -> None:
        self.size, self.involved, self._levels = len(ranks), {}, {}
        for node, levels in zip(nodes, opposed(nodes, ranks, values)):
            if (flags := _clashing(*levels)).any():
                self.involved[node], self._levels[node] = flags, levels

    def counts(self) -> Array:
        """For each row, the number of cases that it clashes with, at however many nodes."""
        counts = np.zeros(self.size, int)
        rows = np.flatnonzero(sum(self.involved.values(), counts))
        step = max(1, _PAIRS // max(1, len(rows)))
        for block in (rows[start : start + step] for start in range(0, len(rows), step)):
            words = np.zeros((len(block), -(-len(rows) // 64)), "<u8")
            for lower, upper in self._levels.values():
                first, kind = order.distinct(np.c_[lower[block], upper[block]])
                found = order.above(upper[rows], lower[block[first]])
                words |= (found | order.above(-lower[rows], -upper[block[first]]))[kind]
            counts[block] = np.bitwise_count(words).sum(axis=1)
        return counts

    def opponents(self, row: int) -> Array:
        """The rows that clash with this `row`."""
        found = np.zeros(self.size, bool)
        for lower, upper in self._levels.values():
            found[order.rows_above(upper, lower[row])] = True
            found[order.rows_above(-lower, -upper[row])] = True
        return np.flatnonzero(found)

    def between(self, first: int, second: int) -> list[Node]:
        """The nodes at which the `first` and the `second` row clash."""
        return [
            node
            for node, (lower, upper) in self._levels.items()
            if (lower[first] <= upper[second]).all() or (lower[second] <= upper[first]).all()
        ]
