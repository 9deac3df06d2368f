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

# The most findings below a tabulated node. A case that records none of them takes 128 clauses.
_FINDINGS = 6


def _shape(node: Node) -> list[int]:
    return [*(len(levels) for _, levels in node.leaves.columns), *[2] * len(node.findings)]


def pays(node: Node, cases: int) -> bool:
    """Return whether a truth table for this `node` is worthwhile for so many `cases`. If it has
    more lines than there are cases, clauses for the pairs that clash are fewer."""
    return len(node.findings) <= _FINDINGS and prod(_shape(node)) <= cases


class Table:
    """The truth table of one `node`, with a variable for each line.

    `lines` has an axis for each child, ordered from least to most in favour of 1. The methods yield
    clauses as the rows of matrices.
    """

    def __init__(self, node: Node, circuit: Circuit) -> None:
        self.node, shape = node, _shape(node)
        self.lines: Array = np.array([circuit.input() for _ in range(prod(shape))]).reshape(shape)
        self._places = [place for place, _ in node.findings]
        self._signs = np.array([2 * sign - 1 for _, sign in node.findings], int)

    def monotone(self) -> Iterator[Array]:
        """Yield the clauses that make the table monotone along every axis."""
        for axis in range(self.lines.ndim):
            along = np.moveaxis(self.lines, axis, 0)
            yield np.c_[-along[:-1].ravel(), along[1:].ravel()]

    def votes(self) -> Array:
        """Return a literal for each line, which together describe one monotone function: the
        majority vote of the children."""
        shares = np.meshgrid(*(np.linspace(0, 1, n) for n in self.lines.shape), indexing="ij")
        return np.where(np.mean(shares, axis=0) > 0.5, self.lines, -self.lines).ravel()

    def at(self, ranks: Array) -> Array:
        """Return, for each row of `ranks`, the lines that match its leaves: one for each
        combination of the findings below."""
        leaves = len(self.node.leaves.columns)
        lines = self.lines[tuple(self.node.leaves.levels(ranks).T)] if leaves else self.lines
        return np.broadcast_to(lines, (len(ranks), *self.lines.shape[leaves:]))

    def _clauses(self, x: int, lines: Array, literals: Array, unless: Array) -> Iterator[Array]:
        """Yield clauses that say: if a line has the value `x`, so has each case whose findings
        favour `x` at least as much, except where its literal in `unless` holds."""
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
        """Yield the clauses that make each `present` case obey the table. The cases have these
        `ranks`, and these `literals` for their values."""
        lines = self.at(ranks)
        for x in (0, 1):
            yield from self._clauses(x, lines, literals, -present)

    def obeyed_at(self, point: Point, literals: list[int]) -> Iterator[Array]:
        """Yield the clauses that make a case with unknown features, at `point`, obey the table."""
        leaves = self.lines.shape[: len(self.node.leaves.columns)]
        cells = np.array(list(np.ndindex(*leaves)), int)
        lines = self.lines.reshape(len(cells), *self.lines.shape[len(leaves) :])
        for x in (0, 1):
            reached = [self.node.reached(x, point, (2 * x - 1) * cell).literal for cell in cells]
            yield from self._clauses(
                x, lines, np.tile(literals, (len(cells), 1)), -np.array(reached)
            )
