"""Findings that fit the cases, by SAT.

Values extend to a monotone function for each node exactly when no two cases clash at any. So a
missing finding is a variable, and a pair of cases gets a clause once a solution makes it clash.
Where many cases meet a node with few children, they are held to its truth table instead.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from threading import RLock
from typing import NamedTuple

import numpy as np

from bcl.space.states import State
from bcl.space.vocabulary import Vocabulary
from cbr.definitions.algebra import Algebra, Point, Truth
from cbr.definitions.hierarchy import Node, Record, known, possible
from cbr.reasoners.encoding import as_point
from cbr.reasoners.hierarchy.tables import Table, pays
from solvers.boolean.circuit import FALSE, TRUE, Circuit
from solvers.dominance import order
from solvers.dominance.bitsets import Array, members
from solvers.engines.sat import Session
from solvers.minimal.by_sat import Unsatisfiable
from solvers.runtime.limits import check_time
from solvers.runtime.locks import exclusive


class Query(NamedTuple):
    """A new case with unknown features, as a `state` and as a `point`, and a literal for each of
    its `values`."""

    state: State
    point: Point
    values: list[int]

    def denying(self, place: int, x: int) -> int:
        """Return the literal that says that it lacks the value `x` at the node in this `place`."""
        return -self.values[place] if x else self.values[place]


def guessed(nodes: Sequence[Node], ranks: Array, values: Array) -> Array:
    """Return the `values`, with each missing one filled in by a vote of its children, or by the
    rule of its node."""
    guess = values.copy()
    for node in nodes:
        missing = values[:, node.place] < 0
        if node.rule:
            guess[missing, node.place] = node.ruled(1, ranks, known(guess))[missing]
        elif missing.any():
            support = node.support(1, ranks, known(guess)).astype(float)
            votes = (support / np.ptp(support, axis=0).clip(min=1)).sum(axis=1)
            guess[missing, node.place] = votes[missing] > votes.mean()
    return guess


class Search(Session):
    """A SAT problem whose solutions give consistent findings at the `nodes` to the cases that are
    `present`. The cases are in a `record`, with the features of a `vocabulary`."""

    def __init__(self, nodes: Sequence[Node], vocabulary: Vocabulary, record: Record) -> None:
        super().__init__(Circuit())
        self.nodes, self.vocabulary, self.record = nodes, vocabulary, record
        ranks, values, free = record.ranks, record.values, [n for n in nodes if not n.rule]
        self.present = [self.circuit.input() for _ in ranks]
        self._literals: Array = np.where(values == 1, TRUE, FALSE)
        self._paired = [node for node in free if not pays(node, len(ranks))]
        self._tables = [Table(node, self.circuit) for node in free if node not in self._paired]
        fresh = values < 0
        for table in (table for table in self._tables if not table.node.findings):
            rows = np.flatnonzero(fresh[:, place := table.node.place])  # These give no reason.
            self._literals[rows, place], fresh[rows, place] = table.at(ranks[rows]), False
        self._literals[fresh] = [self.circuit.input() for _ in range(fresh.sum())]
        self._inputs = len(self.circuit.gates) - 1
        symbolic = replace(record, values=self._literals)
        self._anchors = {node: symbolic.anchors(node, FALSE) for node in free}
        self._queries: dict[frozenset[tuple[int, int]], Query] = {}
        self._fitting: list[int] | None = None  # the last solution that had no clash
        self._rng, self.lock = np.random.default_rng(0), RLock()
        # Votes are monotone, so the search starts near a fit.
        signs = np.where(guessed(nodes, ranks, values), 1, -1)
        self.prefer((signs * self._literals)[fresh].tolist())
        for table in self._tables:
            self.prefer(table.votes().tolist())
            self._add_all(table.monotone())
            self._add_all(table.obeyed(*self._anchors[table.node], np.array(self.present)))
        for node in (node for node in nodes if node.rule):
            self._add_all(self._obeyed(node))

    def _obeyed(self, node: Node) -> Iterator[Array]:
        """Yield the clauses that make each case that is present obey the rule of a fixed `node`."""
        x = int(node.needs_all(1))  # the value that takes every child
        leaves = np.where(node.leaves.levels(self.record.ranks) == x, TRUE, FALSE)
        below = (self._literals[:, at] * (2 * value - 1) for at, value in node.helping(x))
        children = np.column_stack([leaves, *below])
        absent, own = -np.array(self.present, int), self._literals[:, node.place] * (2 * x - 1)
        yield np.c_[absent, own, -children]
        for child in children.T:
            yield np.c_[absent, -own, child]

    def _add_all(self, matrices: Iterable[Array]) -> None:
        for clauses in matrices:
            check_time()
            for clause in clauses.tolist():
                self.add(*clause)

    def _bind(
        self, node: Node, x: int, precedent: list[int], case: list[int], unless: Sequence[int]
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
        solved = replace(self.record.take(rows), values=values)
        absent = [-self.present[row] for row in rows.tolist()]
        for node in self._paired:
            ranks, anchored = solved.anchors(node)
            flags, literals = known(anchored), self._anchors[node][1][rows].tolist()
            support = node.support(1, ranks, flags)
            zeros, ones = (np.flatnonzero(flags[x, :, node.place]) for x in (0, 1))
            for x, own, others in ((1, ones, zeros), (0, zeros, ones)):
                levels = support if x else -support
                asked, met = order.sample_above(levels[others], levels[own], 1, self._rng)
                if not len(asked):
                    break
                found = True
                for a, b in zip(own[asked].tolist(), others[met].tolist()):
                    self._bind(node, x, literals[a], literals[b], (absent[a], absent[b]))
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
        return self.found()

    def found(self) -> Array:
        """Return the values of the cases that are present in the last solution."""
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

    def _hold_to_cases(self, node: Node, point: Point, own: list[int]) -> None:
        """Make every past case bind, at a `node` that has no table, a new case at a `point` with
        its `own` literals."""
        ranks, values = self.record.anchors(node)
        flags, literals = possible(values), self._anchors[node][1]
        for x in (0, 1):
            check_time()
            support = node.support(x, ranks, flags)
            for row in np.flatnonzero(flags[x, :, node.place]).tolist():
                unless = -self.present[row], -node.reached(x, point, support[row]).literal
                self._bind(node, x, literals[row].tolist(), own, unless)

    def _new_query(self, asserted: Mapping[int, int]) -> Query:
        state = State.fresh(self.circuit, self.vocabulary)
        point = as_point(Algebra(self.circuit, self.vocabulary), state)
        own, tables = [self.circuit.input() for _ in self.nodes], {t.node: t for t in self._tables}
        truths = [(Truth(self.circuit, -x), Truth(self.circuit, x)) for x in own]
        self.add(state.valid())
        for node in self.nodes:
            if node.place in asserted:
                self.add(truths[node.place][asserted[node.place]].literal)
            elif node.rule:
                self.add(truths[node.place][1].iff(node.ruled_at(1, point, truths)).literal)
            elif node in tables:
                self._add_all(tables[node].obeyed_at(point, own))
            else:
                self._hold_to_cases(node, point, own)
        return Query(state, point, own)

    @exclusive
    def query(self, asserted: Mapping[int, int]) -> Query:
        """Return a new case that has the values that are `asserted`, by place. At each other node
        it obeys the rule, or every past case binds it."""
        if (key := frozenset(asserted.items())) not in self._queries:
            self._queries[key] = self._new_query(asserted)
        return self._queries[key]

    @exclusive
    def forces(self, query: Query, ranks: Sequence[int], place: int, x: int) -> bool:
        """Return whether every fit gives a `query` with these `ranks` the value `x` at the node in
        this `place`."""
        return not self.solve(
            [*self.present, *query.state.literals(ranks), query.denying(place, x)]
        )

    @exclusive
    def forcing(
        self, query: Query, ranks: Sequence[int], place: int, x: int, minimal: bool = True
    ) -> list[int] | None:
        """Return cases that together force `x` at the node in this `place` on a `query` with these
        `ranks`, or None if `x` is not forced. The rules may need no case. Unless the set must be
        `minimal`, it is the one that the solver's proof used."""
        if not self.forces(query, ranks, place, x):
            return None
        if not minimal:
            return np.flatnonzero(np.isin(self.present, self.core())).tolist()
        return self.fewest([*query.state.literals(ranks), query.denying(place, x)])
