"""Conflicts in a hierarchy: pairs of cases that clash at a node, and findings that fit no rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bcl.errors import InputError, listing
from cbr.definitions.hierarchy import Node
from cbr.reasoners.conflicts.base import Conflicts, Mending
from cbr.reasoners.hierarchy.search import Search, guessed
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.union import Relation
from solvers.dominance.vertex_cover import UNCUTTABLE


def _relation(node: Node, ranks: Array, values: Array) -> Relation:
    """Return the clashes at a `node` among cases with these `ranks` and `values`. A node has few
    children, so most cases look alike there, and only one of each kind is compared."""
    leaves = (ranks[:, index] for index, _ in node.leaves.columns)
    findings = (values[:, place] + 1 for place in (node.place, *dict(node.findings)))
    rows, kind = order.distinct(np.array([*leaves, *findings]).T)
    return Relation(*node.opposed(ranks[rows], values[rows]), kind)


@dataclass(frozen=True, eq=False)
class Clashes(Conflicts):
    """Cases conflict when their recorded findings or outcomes clash at one of the `nodes`."""

    nodes: Sequence[Node]

    @cached_property
    def values(self) -> Array:
        """Each case's findings and then its outcome, with -1 for a finding that is not recorded."""
        return np.asfortranarray(np.c_[self.casebase.findings, self.casebase.outcomes], np.int8)

    @cached_property
    def complete(self) -> bool:
        """Whether every case records every finding."""
        return bool((self.values >= 0).all())

    def require_pairs(self, purpose: str) -> None:
        if not self.complete:
            raise InputError(
                f"{purpose} compares the cases in pairs, but some cases do not record every"
                " finding, so several may be inconsistent together although no two are. Record the"
                " findings."
            )

    @cached_property
    def _at_nodes(self) -> dict[Node, Relation]:
        return {node: _relation(node, self.casebase.ranks, self.values) for node in self.nodes}

    def _relations(self) -> Iterator[Relation]:
        return iter(self._at_nodes.values())

    def _on_outcomes(self) -> Conflicts:
        return replace(self, nodes=self.nodes[-1:])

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
        return Search(self.nodes, self.casebase.vocabulary, self.casebase.ranks, self.values)

    @cached_property
    def fitting(self) -> Array | None:
        """The `values` with missing findings filled in consistently, or None if that is
        impossible."""
        if self.involved:
            return None
        if self.complete:
            return self.values
        ranks = self.casebase.ranks
        votes = guessed(self.nodes, ranks, self.values)
        clashing = any(_relation(node, ranks, votes).involved().any() for node in self.nodes)
        return self.search.fitting() if clashing else votes

    def removal(self, cost: Array) -> Mending:
        """Find the rows of least `cost` without which some findings fit the rest."""
        # With every finding recorded, only a case in a clash can be at fault.
        suspected = self.counts > 0 if self.complete else np.full(len(cost), self.fitting is None)
        casebase, rows = self.casebase, np.flatnonzero(suspected)
        search = self.on(casebase.take(rows)).search
        kept = np.flatnonzero(cost[rows] >= UNCUTTABLE)
        if not search.solve([search.present[at] for at in kept.tolist()]):
            stuck = listing(casebase.ids(rows[search.fewest(rows=kept)]))
            raise InputError(f"no findings fit {stuck} together, so not all can stay. Release one.")
        return self._removing(rows, search, search.present, cost)
