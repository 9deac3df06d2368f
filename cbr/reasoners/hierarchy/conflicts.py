"""Conflicts in a hierarchy: pairs of cases that clash at a node, single cases that break a fixed
node, and missing findings that nothing fits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bcl.errors import InputError, listing
from bcl.options import option
from cbr.definitions.hierarchy import Node, Record
from cbr.definitions.implied import implied
from cbr.reading.hierarchy import TOP
from cbr.reasoners.conflicts.base import Conflicts, Mending, Recount
from cbr.reasoners.hierarchy.search import Search, guessed
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.union import Relation
from solvers.dominance.vertex_cover import UNCUTTABLE, settled_rows

_MANY = 500  # cases in conflict, from which a minimum cut settles most before MaxSAT; a guess


def _relation(node: Node, ranks: Array, values: Array) -> Relation:
    """Return the clashes at a `node` among cases with these `ranks` and `values`. A node has few
    children, so most cases look alike there, and only one of each kind is compared."""
    leaves = (ranks[:, index] for index, _ in node.leaves.columns)
    findings = (values[:, place] + 1 for place in (node.place, *dict(node.findings)))
    rows, kind = order.distinct(np.array([*leaves, *findings]).T)
    return Relation(*node.opposed(ranks[rows], values[rows]), kind)


@dataclass(frozen=True, eq=False)
class Clashes(Conflicts):
    """Cases conflict when their recorded findings or outcomes clash at one of the `nodes` that
    is left to precedent. If `top_only`, just the clashes at the outcome count."""

    nodes: Sequence[Node]
    top_only: bool = False

    @cached_property
    def values(self) -> Array:
        """Each case's findings and then its outcome, with -1 for a finding that is neither
        recorded nor implied by the fixed nodes."""
        recorded = np.asfortranarray(np.c_[self.casebase.findings, self.casebase.outcomes], np.int8)
        return implied(self.nodes, self.casebase.ranks, recorded)

    @cached_property
    def reasons(self) -> dict[str, dict[int, Sequence[str]]]:
        """The children that cases name as their reasons, by node and row."""
        casebase, found = self.casebase, dict[str, dict[int, Sequence[str]]]()
        for row in range(len(casebase)) if casebase.origin.node_reasons else ():
            for node, reason in casebase.reasons_at(row).items():
                found.setdefault(node, {})[row] = reason.children
        return found

    @cached_property
    def record(self) -> Record:
        """The cases' features, `values` and `reasons`."""
        vocabulary, ranks = self.casebase.vocabulary, self.casebase.ranks
        return Record.of(self.nodes, vocabulary, ranks, self.values, self.reasons)

    @cached_property
    def breaches(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for node in (node for node in self.nodes if node.rule):
            for row in np.flatnonzero(node.broken(self.casebase.ranks, self.values)).tolist():
                found.setdefault(row, []).append(node.name)
        return dict(sorted(found.items()))

    @cached_property
    def complete(self) -> bool:
        """Whether every finding of every case is recorded, or implied by the fixed nodes."""
        return bool((self.values >= 0).all())

    def require_pairs(self, purpose: str) -> None:
        if rule := self.nodes[-1].rule:
            raise InputError(
                f"{purpose} asks how the outcomes stand to those of other cases, but here the"
                f" outcome is fixed by `rule: {rule}`, and no other case bears on it. Use"
                f" {option('model', 'result')}."
            )
        if self.breaches:
            raise InputError(
                f"{purpose} compares the cases in pairs, but some break a fixed node by themselves:"
                f" {listing(self.casebase.ids(list(self.breaches)))}. Correct or remove them."
            )
        if not self.complete:
            raise InputError(
                f"{purpose} compares the cases in pairs, but some cases do not record every"
                " finding, so several may be inconsistent together although no two are. Record the"
                " findings."
            )

    @cached_property
    def _at_nodes(self) -> dict[Node, Relation]:
        nodes = self.nodes[-1:] if self.top_only else self.nodes
        return {
            node: _relation(node, *self.record.anchors(node)) for node in nodes if not node.rule
        }

    def _relations(self) -> Iterator[Relation]:
        return iter(self._at_nodes.values())

    def _on_outcomes(self) -> Conflicts:
        return replace(self, top_only=True)

    def _for_shuffling(self) -> "Clashes":
        """Return the clashes without the reasons for outcomes, which a shuffle would falsify."""
        origin = self.casebase.origin
        reasons = {
            position: {node: reason for node, reason in own.items() if node != TOP}
            for position, own in origin.node_reasons.items()
        }
        return self.on(replace(self.casebase, origin=replace(origin, node_reasons=reasons)))

    def comparable(self) -> tuple[int, float]:
        return Conflicts.comparable(self._for_shuffling())

    def recount(self) -> Recount:
        return Conflicts.recount(self._for_shuffling())

    @cached_property
    def involved(self) -> dict[Node, Array]:
        """For each node that has a clash, flags on the cases that are in one there."""
        nodes = {id(relation): node for node, relation in self._at_nodes.items()}
        return {nodes[id(relation)]: flags for relation, flags in self._involved}

    def between(self, first: int, second: int) -> list[Node]:
        """Return the nodes at which the rows `first` and `second` clash."""
        return [node for node, relation in self._at_nodes.items() if relation.joins(first, second)]

    @cached_property
    def search(self) -> Search:
        """The SAT search for findings that fit the cases."""
        return Search(self.nodes, self.casebase.vocabulary, self.record)

    @cached_property
    def fitting(self) -> Array | None:
        """The `values` with missing findings filled in consistently, or None if that is
        impossible."""
        if self.involved or self.breaches:
            return None
        if self.complete:
            return self.values
        ranks = self.casebase.ranks
        votes = guessed(self.nodes, ranks, self.values)
        voted = replace(self.record, values=votes)
        faults = (
            node.broken(ranks, votes)
            if node.rule
            else _relation(node, *voted.anchors(node)).involved()
            for node in self.nodes
        )
        return self.search.fitting() if any(flags.any() for flags in faults) else votes

    def _settled(self, cost: Array) -> tuple[Array, Array]:
        """Flag some rows that every cheapest repair removes, and some that none does. Every finding
        must be recorded, so that a repair is a vertex cover of the clashes."""
        broken, light = np.zeros(len(cost), bool), cost[cost < UNCUTTABLE].sum() < UNCUTTABLE / 2
        broken[list(self.breaches)] = True
        if np.count_nonzero(self.counts) < _MANY or not light:
            return np.zeros_like(broken), (self.counts == 0) & ~broken
        rest = np.flatnonzero(~broken)
        others, gone, kept = self.on(self.casebase.take(rest)), broken, np.zeros_like(broken)
        gone[rest], kept[rest] = settled_rows(list(others.both_ways()), cost[rest])
        return gone, kept

    def removal(self, cost: Array) -> Mending:
        """Find the rows of least `cost` without which some findings fit the rest."""
        for row, names in self.breaches.items():
            if cost[row] >= UNCUTTABLE:
                raise InputError(
                    f"case {self.casebase[row].id} breaks the rule of {names[0]!r} by itself, so it"
                    " cannot stay. Release it."
                )
        if self.complete:
            gone, spared = self._settled(cost)
        else:
            gone, spared = np.zeros(len(cost), bool), np.full(len(cost), self.fitting is not None)
        casebase, rows = self.casebase, np.flatnonzero(~gone & ~spared)
        search = self.on(casebase.take(rows)).search
        kept = np.flatnonzero(cost[rows] >= UNCUTTABLE)
        if not search.solve([search.present[at] for at in kept.tolist()]):
            stuck = listing(casebase.ids(rows[search.fewest(rows=kept)]))
            raise InputError(f"no findings fit {stuck} together, so not all can stay. Release one.")
        found = self._removing(rows, search, search.present, cost)
        found.changes[gone], found.membership[gone] = 1, "every"
        return found
