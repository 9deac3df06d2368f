"""Find the pairs of cases whose recorded findings clash at a node.

A node has few children, so most cases look alike there. Cases that do are of one kind, and only one
case of each kind is compared.
"""

from collections.abc import Sequence
from functools import reduce
from operator import ior

import numpy as np

from cbr.definitions.hierarchy import Node
from solvers.dominance import order
from solvers.dominance.bitsets import Array

# Sizes are guesses, unless they are said to be measured.
_PAIRS = 1 << 27  # This many pairs are compared at once, with one bit for each.
_FEW = 32  # Up to this many kinds, a byte for each pair was measured to beat the order index.
_CACHED = 256  # The bits of this many rows stay in cache together.


def _kinds(node: Node, ranks: Array, values: Array) -> tuple[Array, Array]:
    """Group the cases by their values at a `node` and its children. Return one row of each kind,
    and the kind of each row."""
    places = [node.place, *dict(node.findings)]
    columns = [
        *(ranks[:, i] for i, _ in node.leaves.columns),
        *(values[:, at] + 1 for at in places),
    ]
    return order.distinct(np.array(columns).T)


def _met(lower: Array, upper: Array, kinds: Array) -> Array:
    """Return a bitset for each kind, given its `lower` and `upper` levels. It flags the entries of
    `kinds` that this kind clashes with."""
    if len(lower) > _FEW:
        return order.above(upper[kinds], lower) | order.above(-lower[kinds], -upper)
    one_way = (lower[:, None] <= upper).all(axis=2)
    flags = np.zeros((len(lower), -(-len(kinds) // 64) * 64), bool)
    flags[:, : len(kinds)] = (one_way | one_way.T).take(kinds, axis=1)
    return np.packbits(flags, axis=1, bitorder="little").view("<u8")


def _joined(tables: list[tuple[Array, Array]], rows: int) -> list[tuple[Array, Array]]:
    """Merge lookup tables without changing the union of what each row looks up.

    Each table is a bitset for each kind, paired with each row's kind. Two are merged into a table
    over pairs of kinds if that has far fewer lines than there are `rows` to look up.
    """
    found = tables[:1]
    for table, kind in tables[1:]:
        last, before = found[-1]
        if 8 * len(last) * len(table) > rows:
            found.append((table, kind))
        else:
            found[-1] = (
                (last[:, None] | table).reshape(-1, last.shape[1]),
                before * len(table) + kind,
            )
    return found


class Clashes:
    """The clashes at the `nodes` among cases with these `ranks` and `values`. `involved` maps each
    node that has a clash to flags on the cases in one."""

    def __init__(self, nodes: Sequence[Node], ranks: Array, values: Array) -> None:
        self.size, self.involved, self._tables = len(ranks), {}, {}
        for node in nodes:
            rows, kind = _kinds(node, ranks, values)
            lower, upper = node.opposed(ranks[rows], values[rows])
            if (clashing := np.add(*order.count_pairs(upper, lower)) > 0).any():
                self.involved[node] = clashing[kind]
                self._tables[node] = lower, upper, kind

    def counts(self) -> Array:
        """Return, for each row, the number of cases that it clashes with at one node or more."""
        counts = np.zeros(self.size, int)
        rows = np.flatnonzero(sum(self.involved.values(), counts))
        step = max(64, _PAIRS // max(1, len(rows)))
        for block in (rows[start : start + step] for start in range(0, len(rows), step)):
            tables = [(_met(low, up, kind[block]), kind) for low, up, kind in self._tables.values()]
            tables = _joined(tables, len(rows))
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
        """Return the rows that clash with this `row`."""
        nodes = (node for node, flags in self.involved.items() if flags[row])
        return np.flatnonzero(sum(self._against(node, row) for node in nodes))

    def between(self, first: int, second: int) -> list[Node]:
        """Return the nodes at which the rows `first` and `second` clash."""
        return [node for node in self._tables if self._against(node, first)[second]]
