"""Findings that fit the cases, by SAT.

Values extend to a monotone function for each node exactly when no two cases clash at any. So a
missing finding is a variable, and a pair of cases gets a clause once a solution makes it clash.
Where many cases meet a node with few children, they are held to its truth table instead.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from threading import RLock

import numpy as np

from bcl.space.vocabulary import Vocabulary
from cbr.definitions.algebra import Algebra, Point
from cbr.definitions.hierarchy import Node, known, possible
from cbr.reasoners.hierarchy.tables import Table, pays
from solvers.boolean.circuit import FALSE, TRUE, Circuit
from solvers.dominance import order
from solvers.dominance.bitsets import Array, members
from solvers.engines.sat import Session
from solvers.minimal.by_sat import Unsatisfiable
from solvers.runtime.limits import check_time
from solvers.runtime.locks import exclusive


def guessed(nodes: Sequence[Node], ranks: Array, values: Array) -> Array:
    """Return the `values`, with each missing one filled in by a vote of its children."""
    guess = values.copy()
    for node in nodes:
        if (missing := values[:, node.place] < 0).any():
            support = node.support(1, ranks, known(guess)).astype(float)
            votes = (support / np.ptp(support, axis=0).clip(min=1)).sum(axis=1)
            guess[missing, node.place] = votes[missing] > votes.mean()
    return guess


class Search(Session):
    """A SAT problem whose solutions give consistent findings at the `nodes` to the cases that are
    `present`. The cases have `ranks` in a `vocabulary`, and recorded `values`."""

    def __init__(
        self, nodes: Sequence[Node], vocabulary: Vocabulary, ranks: Array, values: Array
    ) -> None:
        super().__init__(Circuit())
        self.nodes, self.vocabulary, self.ranks, self.values = nodes, vocabulary, ranks, values
        self.present = [self.circuit.input() for _ in ranks]
        self._literals: Array = np.where(values == 1, TRUE, FALSE)
        self._paired = [node for node in nodes if not pays(node, len(ranks))]
        self._tables = [Table(node, self.circuit) for node in nodes if node not in self._paired]
        fresh = values < 0
        for table in (table for table in self._tables if not table.node.findings):
            rows = np.flatnonzero(fresh[:, place := table.node.place])
            self._literals[rows, place], fresh[rows, place] = table.at(ranks[rows]), False
        self._literals[fresh] = [self.circuit.input() for _ in range(fresh.sum())]
        self._inputs = len(self.circuit.gates) - 1
        self._fitting: list[int] | None = None  # the last solution that had no clash
        self._rng, self.lock = np.random.default_rng(0), RLock()
        # Votes are monotone, so the search starts near a fit.
        signs = np.where(guessed(nodes, ranks, values), 1, -1)
        self.prefer((signs * self._literals)[fresh].tolist())
        for table in self._tables:
            self.prefer(table.votes().tolist())
            self._add_all(table.monotone())
            self._add_all(table.obeyed(ranks, self._literals, np.array(self.present)))

    def _add_all(self, matrices: Iterable[Array]) -> None:
        for clauses in matrices:
            check_time()
            for clause in clauses.tolist():
                self.add(*clause)

    def _bind(
        self, node: Node, x: int, precedent: list[int], case: list[int], *unless: int
    ) -> None:
        """Add this clause: if the `precedent` has `x` at the `node`, so has the `case`, unless it
        is weaker in a finding below or one of the literals `unless` holds."""
        weaker = (
            self.circuit.and_(precedent[at], -case[at])
            if value
            else self.circuit.and_(-precedent[at], case[at])
            for at, value in node.helping(x)
        )
        sign = 1 if x else -1
        clause = [*unless, -sign * precedent[node.place], sign * case[node.place], *weaker]
        if TRUE not in clause:
            self.add(*(literal for literal in clause if literal != FALSE))

    def _solution(self, model: list[int]) -> tuple[Array, Array]:
        """Return the rows that are present in a `model`, and their values."""
        true = np.zeros(self._inputs + 1, bool)  # an input that nothing mentions is false
        true[1 : len(model) + 1] = np.array(model) > 0
        rows = np.flatnonzero(true[self.present])
        literals = self._literals[rows]
        return rows, (true[np.abs(literals)] == (literals > 0)).astype(np.int8)

    def _rule_out_clashes(self, model: list[int]) -> bool:
        """Add clauses against a sample of the clashes in a `model`, and return whether it had
        any."""
        (rows, values), found = self._solution(model), False
        ranks, flags, literals = self.ranks[rows], known(values), self._literals[rows].tolist()
        absent = [-self.present[row] for row in rows.tolist()]
        for node in self._paired:
            support = node.support(1, ranks, flags)
            zeros, ones = (np.flatnonzero(flags[x, :, node.place]) for x in (0, 1))
            for x, own, others in ((1, ones, zeros), (0, zeros, ones)):
                levels = support if x else -support
                asked, met = order.sample_above(levels[others], levels[own], 1, self._rng)
                if not len(asked):
                    break
                found = True
                for a, b in zip(own[asked].tolist(), others[met].tolist()):
                    self._bind(node, x, literals[a], literals[b], absent[a], absent[b])
        return found

    def solve(self, assumptions: Iterable[int] = ()) -> bool:
        """Return whether there is a solution without clashes under the `assumptions`, adding
        clauses against clashes as they appear."""
        assumed = list(assumptions)
        while super().solve(assumed):
            if not self._paired:
                return True
            model = self._solver.model()[: self._inputs]
            if model == self._fitting or not self._rule_out_clashes(model):
                self._fitting = model
                return True
        return False

    @exclusive
    def fitting(self) -> Array | None:
        """Return consistent values for every case that agree with the recorded ones, or None if
        there are none."""
        if not self.solve(self.present):
            return None
        return self._solution(self._solver.model()[: self._inputs])[1]

    @exclusive
    def fewest(self, assumed: Sequence[int] = (), rows: Array | None = None) -> list[int]:
        """Return a minimal set of cases, among these `rows`, that contradicts the `assumed`
        literals. Such a set must exist."""
        among = range(len(self.present)) if rows is None else rows.tolist()
        sets = Unsatisfiable(self, assumed, [self.present[row] for row in among])
        found = sets.some(sets.everything)
        assert found is not None
        return [among[at] for at in members(found)]

    @cached_property
    def _query(self) -> tuple[Point, list[int]]:
        """A new case with unknown features, and a literal for its value at each node. Every past
        case binds it."""
        point = Algebra(self.circuit, self.vocabulary).unknown()
        own, flags = [self.circuit.input() for _ in self.nodes], possible(self.values)
        for table in self._tables:
            self._add_all(table.obeyed_at(point, own))
        for node in self._paired:
            for x in (0, 1):
                check_time()
                support = node.support(x, self.ranks, flags)
                for row in np.flatnonzero(flags[x, :, node.place]).tolist():
                    unless = -self.present[row], -node.reached(x, point, support[row]).literal
                    self._bind(node, x, self._literals[row].tolist(), own, *unless)
        return point, own

    def _denial(self, ranks: Sequence[int], place: int, x: int) -> list[int]:
        """Return literals that say that the new case has these `ranks`, and does not have `x` at
        the node in this `place`."""
        point, own = self._query
        spelt = [
            bit if rank >> at & 1 else -bit
            for bits, rank in zip(point.ranks, ranks)
            if isinstance(bits, tuple)
            for at, bit in enumerate(bits)
        ]
        return [*spelt, -own[place] if x else own[place]]

    @exclusive
    def forces(self, ranks: Sequence[int], place: int, x: int) -> bool:
        """Return whether every fit gives a new case with these `ranks` the value `x` at the node in
        this `place`."""
        return not self.solve([*self.present, *self._denial(ranks, place, x)])

    @exclusive
    def forcing(self, ranks: Sequence[int], place: int, x: int) -> list[int]:
        """Return a minimal set of cases that together force `x` at the node in this `place` on a
        case with these `ranks`. It is empty if `x` is not forced."""
        return self.fewest(self._denial(ranks, place, x)) if self.forces(ranks, place, x) else []
