"""An AA-CBR decision in its own terms: the labelling, nearest cases and the dispute tree."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from bcl.errors import listing
from bcl.space.vocabulary import SituationLike
from cbr.reasoners.aacbr.framework import DEFAULT, NEW, grounded

if TYPE_CHECKING:
    from cbr.reasoners.aacbr.reasoner import AACBR


@dataclass(frozen=True, eq=False, repr=False)
class DisputeTree:
    """An arbitrated dispute tree. A subtree that occurs twice is the same object."""

    argument: int
    wins: bool
    children: tuple[DisputeTree, ...] = ()
    size: int = 1  # of the tree written out in full

    def __repr__(self) -> str:
        return (
            f"<Dispute tree of {self.size:,} nodes, whose root {'wins' if self.wins else 'loses'}>"
        )

    def walk(self) -> Iterator[tuple[int, DisputeTree, bool]]:
        """Yield each subtree in reading order, as its depth, the subtree, and whether it has
        occurred before. The children of a repeated subtree are skipped."""
        stack, seen = [(0, self)], set()
        while stack:
            depth, node = stack.pop()
            yield depth, node, node in seen
            if node not in seen:
                seen.add(node)
                stack += [(depth + 1, child) for child in reversed(node.children)]

    def nodes(self) -> list[DisputeTree]:
        """Return the nodes in reading order, without repeats."""
        return [node for _, node, repeated in self.walk() if not repeated]


class Dispute:
    """The framework of a `reasoner` with a new `case` in it. Building one never changes the
    reasoner."""

    def __init__(self, reasoner: AACBR, case: SituationLike) -> None:
        self.reasoner, self.framework = reasoner, reasoner.framework
        self.situation = reasoner.situation(case)
        levels = reasoner.specificity.levels(reasoner.vocabulary.matrix([self.situation.ranks]))
        self.relevant: list[int] = self.framework.relevant(levels).tolist()
        self._included = set(self.relevant)
        attackers = {argument: self.framework.attackers(argument) for argument in self.relevant}
        defeated = set().union(*attackers.values()) - self._included
        self._stage, self._rejected = grounded(attackers | {a: [] for a in defeated}, defeated)

    def __reduce__(self) -> tuple[object, ...]:
        return Dispute, (self.reasoner, self.situation)

    def __repr__(self) -> str:
        nearest = listing(self.reasoner.casebase.ids(self.nearest)) or "none"
        return f"<Dispute: {self.outcome} for {self.situation}; nearest cases: {nearest}>"

    def name(self, argument: int) -> str:
        """Return the id of an `argument`."""
        return "new case" if argument == NEW else self.reasoner.name(argument)

    def label(self, argument: int) -> str:
        """Return the grounded label of an `argument`: "in", "out" or "undecided"."""
        if argument == NEW or argument in self._stage:
            return "in"
        return (
            "out" if argument in self._rejected or argument not in self._included else "undecided"
        )

    def is_irrelevant(self, argument: int) -> bool:
        """Return whether this `argument` is irrelevant to the new case, which then attacks it."""
        return argument != NEW and argument not in self._included

    @property
    def labelling(self) -> dict[str, str]:
        """Each argument's grounded label, by its id."""
        return {self.name(a): self.label(a) for a in range(len(self.framework))}

    @property
    def outcome(self) -> str:
        """The outcome that is predicted for the new case."""
        return self.reasoner.vocabulary.outcomes[
            self.reasoner.default ^ (self.label(DEFAULT) != "in")
        ]

    @cached_property
    def nearest(self) -> list[int]:
        """The rows of the most specific cases that the new case includes."""
        rows = self.reasoner.rows[np.isin(self.framework.argument, self.relevant)]
        return self.reasoner.most_specific(rows)

    @cached_property
    def tree(self) -> DisputeTree | None:
        """The smallest dispute tree, or None if the default is undecided."""
        if self.label(DEFAULT) == "undecided":
            return None
        attackers, stage = self.framework.attackers, self._stage
        winning = {NEW: DisputeTree(NEW, True)}
        losing: dict[tuple[int, int], DisputeTree] = {}

        def loser(argument: int, before: float) -> DisputeTree:
            answers = (a for a in attackers(argument) if stage.get(a, inf) < before)
            answer = (
                min(answers, key=lambda a: winning[a].size) if argument in self._included else NEW
            )
            child = winning[answer]
            return losing.setdefault(
                (argument, answer), DisputeTree(argument, False, (child,), 1 + child.size)
            )

        for argument in sorted(stage, key=stage.__getitem__):
            children = tuple(loser(attacker, stage[argument]) for attacker in attackers(argument))
            winning[argument] = DisputeTree(
                argument, True, children, 1 + sum(c.size for c in children)
            )
        return winning[DEFAULT] if DEFAULT in stage else loser(DEFAULT, inf)

    @cached_property
    def blocking_path(self) -> list[int]:
        """A shortest chain of undecided attackers that leads from the default to a pair of twins.
        It is empty unless the default is undecided."""
        twin, parent = self.framework.twin, {DEFAULT: DEFAULT}
        queue = deque([DEFAULT] if self.label(DEFAULT) == "undecided" else [])
        while queue:
            argument = queue.popleft()
            if argument in twin and self.label(twin[argument]) == "undecided":
                path = [twin[argument], argument]
                while path[-1] != DEFAULT:
                    path.append(parent[path[-1]])
                return path[::-1]
            for attacker in self.framework.attackers(argument):
                if self.label(attacker) == "undecided" and attacker not in parent:
                    parent[attacker] = argument
                    queue.append(attacker)
        return []

    @cached_property
    def excess_features(self) -> list[str]:
        """The features that the new case lacks and that the irrelevant cases in the tree have."""
        reasoner, nodes = self.reasoner, self.tree.nodes() if self.tree else ()
        rows = [reasoner.row(node.argument) for node in nodes if self.is_irrelevant(node.argument)]
        low, high = reasoner.specificity.boxes(reasoner.ranks[rows], upward=True)
        own = reasoner.vocabulary.matrix([self.situation.ranks])
        lacked = np.flatnonzero(((own < low) | (own > high)).any(axis=0))
        return [reasoner.vocabulary.names[index] for index in lacked.tolist()]

    def to_json(self) -> dict[str, Any]:
        """Return the dispute as plain data, as the command prints it."""
        tree = self.tree
        number = {node: at for at, node in enumerate(tree.nodes() if tree else ())}
        return {
            "labelling": {self.name(a): self.label(a) for a in self.relevant},
            "nearest": self.reasoner.casebase.ids(self.nearest),
            "tree": (
                tree
                and {
                    "size": tree.size,
                    "nodes": [
                        {
                            "id": self.name(n.argument),
                            "wins": n.wins,
                            "children": [number[c] for c in n.children],
                        }
                        for n in number
                    ],
                }
            ),
            "blocked_by": list(map(self.name, self.blocking_path)),
            "excess_features": self.excess_features,
        }

    def _repr_svg_(self) -> str:
        from cbr.present.pictures.aacbr import dispute_tree

        return dispute_tree(self).svg
