"""Distinctions between a precedent and a new case, and how CATO downplays them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.definitions.hierarchy import Node
from solvers.dominance.bitsets import Array


@dataclass(frozen=True)
class Distinction:
    """A `feature` in which the new case is weaker than a precedent. `answers` maps each parent
    under which that can be downplayed to the features there in which the new case is stronger."""

    feature: int
    answers: dict[str, list[int]]


def _gains(nodes: Sequence[Node], x: int, ranks: Array, query: Array) -> list[tuple[Node, Array]]:
    """Return each node with how much more each of its leaves favours the outcome `x` in the `query`
    than in each row of `ranks`. A node that counts both ways appears twice."""
    gains = [(n, n.leaves.levels(query).astype(int) - n.leaves.levels(ranks)) for n in nodes]
    return [
        (node, gain if way == x else -gain) for node, gain in gains for way in sorted(node.ways)
    ]


def closest(nodes: Sequence[Node], x: int, ranks: Array, query: Array) -> int:
    """Return the index, in `ranks`, of the precedent for `x` that is closest to the `query`. It has
    the fewest distinctions that cannot be downplayed, and then the fewest in all."""
    weaker, answered = np.zeros((2, *ranks.shape), bool)
    for node, gain in _gains(nodes, x, ranks, query):
        features = [index for index, _ in node.leaves.columns]
        weaker[:, features] |= gain < 0
        answered[:, features] |= (gain < 0) & (gain > 0).any(axis=1, keepdims=True)
    return int(np.lexsort([weaker.sum(axis=1), (weaker & ~answered).sum(axis=1)])[0])


def distinctions(nodes: Sequence[Node], x: int, ranks: Array, query: Array) -> list[Distinction]:
    """Return the distinctions between the `query` and one precedent for `x`, which has these
    `ranks`."""
    found: dict[int, dict[str, list[int]]] = {}
    for node, (gain,) in _gains(nodes, x, ranks[None], query):
        features = np.array([index for index, _ in node.leaves.columns], int)
        for feature in features[gain < 0].tolist():
            answers = found.setdefault(feature, {})
            if stronger := features[gain > 0].tolist():
                answers[node.name] = stronger
    return [Distinction(*entry) for entry in sorted(found.items())]
