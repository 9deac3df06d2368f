"""Distinctions between a precedent and a new case, and how CATO downplays them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.definitions.hierarchy import Node
from solvers.dominance.bitsets import Array


@dataclass(frozen=True)
class Distinction:
    """The new case is weaker in a `feature`. That is downplayed under each parent in `answers`, by
    the features there in which it is stronger."""

    feature: int
    answers: dict[str, list[int]]


def _gains(nodes: Sequence[Node], x: int, ranks: Array, query: Array) -> list[tuple[Node, Array]]:
    """For each parent and way that it counts: how much better each of its leaves is for the outcome
    `x` in the `query` than in each row of `ranks`."""
    gains = [(n, n.leaves.levels(query).astype(int) - n.leaves.levels(ranks)) for n in nodes]
    return [
        (node, gain if way == x else -gain) for node, gain in gains for way in sorted(node.ways)
    ]


def closest(nodes: Sequence[Node], x: int, ranks: Array, query: Array) -> int:
    """Of precedents for `x` with these `ranks`, the one with the fewest distinctions from the
    `query` that cannot be downplayed, and then with the fewest."""
    weaker, answered = np.zeros((2, *ranks.shape), bool)
    for node, gain in _gains(nodes, x, ranks, query):
        features = [index for index, _ in node.leaves.columns]
        weaker[:, features] |= gain < 0
        answered[:, features] |= (gain < 0) & (gain > 0).any(axis=1, keepdims=True)
    return int(np.lexsort([weaker.sum(axis=1), (weaker & ~answered).sum(axis=1)])[0])


def distinctions(nodes: Sequence[Node], x: int, ranks: Array, query: Array) -> list[Distinction]:
    """Those of the `query` from one precedent for `x`, with these `ranks`."""
    found: dict[int, dict[str, list[int]]] = {}
    for node, (gain,) in _gains(nodes, x, ranks[None], query):
        features = np.array([index for index, _ in node.leaves.columns], int)
        for feature in features[gain < 0].tolist():
            answers = found.setdefault(feature, {})
            if stronger := features[gain > 0].tolist():
                answers[node.name] = stronger
    return [Distinction(*entry) for entry in sorted(found.items())]
