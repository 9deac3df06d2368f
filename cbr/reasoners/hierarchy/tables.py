"""A node's unknown monotone function as a truth table, with a variable for each line.

Cases then constrain the table, and not each other: clauses grow with the cases, not their pairs.
"""

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np

from cbr.definitions.algebra import Point
from cbr.definitions.hierarchy import Node
from solvers.boolean.circuit import FALSE, TRUE, Circuit
from solvers.dominance.bitsets import Array

_FINDINGS = 6  # below a node: a case that records none of them takes 128 clauses


def _shape(node: Node) -> list[int]:
    return [*(len(levels) for _, levels in node.leaves.columns), *[2] * len(node.findings)]


def pays(node: Node, cases: int) -> bool:
    """With more lines than cases, the pairs that ever clash are the fewer."""
    return len(node.findings) <= _FINDINGS and prod(_shape(node)) <= cases


class Table:
    """`lines` has an axis for each child of the `node`, along which it speaks ever more for 1.
    Clauses are the rows of matrices."""

    def __init__(self, node: Node, circuit: Circuit) -> None:
        self.node, shape = node, _shape(node)
        self.lines: Array = np.array([circuit.input() for _ in range(prod(shape))]).reshape(shape)
        self._places = [place for place, _ in node.findings]
        self._signs = np.array([2 * sign - 1 for _, sign in node.findings], int)

    def monotone(self) -> Iterator[Array]:
        for axis in range(self.lines.ndim):
            along = np.moveaxis(self.lines, axis, 0)
            yield np.c_[-along[:-1].ravel(), along[1:].ravel()]

    def votes(self) -> Array:
        """Literals for one monotone function: the majority of its children."""
        shares = np.meshgrid(*(np.linspace(0, 1, n) for n in self.lines.shape), indexing="ij")
        return np.where(np.mean(shares, axis=0) > 0.5, self.lines, -self.lines).ravel()

    def at(self, ranks: Array) -> Array:
        """For each row of `ranks`, the lines with its leaves, whatever the findings."""
        leaves = len(self.node.leaves.columns)
        lines = self.lines[tuple(self.node.leaves.levels(ranks).T)] if leaves else self.lines
        return np.broadcast_to(lines, (len(ranks), *self.lines.shape[leaves:]))

    def _clauses(self, x: int, lines: Array, literals: Array, unless: Array) -> Iterator[Array]:
        """A case whose findings speak for `x` as a line's do has that value, if the line has."""
        sign, helping = 2 * x - 1, literals[:, self._places] * self._signs
        own = sign * literals[:, self.node.place]
        for truths in product((0, 1), repeat=len(self._places)):
            flags = np.array(truths, bool)
            # A line that a recorded finding contradicts follows from another, by monotonicity.
            possible = (np.where(flags, helping, -helping) != FALSE).all(axis=1)
            line = sign * lines.T[truths[::-1]]
            rows = possible & (own != TRUE) & (own != line)
            yield np.c_[unless, own, -line, -sign * helping[:, flags == x]][rows]

    def obeyed(self, ranks: Array, literals: Array, present: Array) -> Iterator[Array]:
        """By each case that is `present`, with these `ranks` and `literals` for its values."""
        lines = self.at(ranks)
        for x in (0, 1):
            yield from self._clauses(x, lines, literals, -present)

    def obeyed_at(self, point: Point, literals: list[int]) -> Iterator[Array]:
        """By a case with unknown features."""
        leaves = self.lines.shape[: len(self.node.leaves.columns)]
        cells = np.array(list(np.ndindex(*leaves)), int)
        lines = self.lines.reshape(len(cells), *self.lines.shape[len(leaves) :])
        for x in (0, 1):
            reached = [self.node.reached(x, point, (2 * x - 1) * cell).literal for cell in cells]
            yield from self._clauses(
                x, lines, np.tile(literals, (len(cells), 1)), -np.array(reached)
            )
