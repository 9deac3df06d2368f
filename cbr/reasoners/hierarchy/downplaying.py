"""Distinctions between a precedent and a new case, and how CATO downplays them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.definitions.hierarchy import Node, Record
from solvers.dominance.bitsets import Array


@dataclass(frozen=True)
class Distinction:
    """A `feature` in which the new case is weaker than a precedent. `answers` maps each parent
    under which that can be downplayed to the features there in which the new case is stronger."""

    feature: int
    answers: dict[str, list[int]]


def _gains(nodes: Sequence[Node], x: int, record: Record, query: Array) -> list[tuple[Node, Array]]:
    """Return each node with how much more each of its leaves favours the outcome `x` in the `query`
    than in each case of a `record`. A node that counts both ways appears twice. It is no loss to
    lack a factor that the precedent's reason left out."""
    found = []
    for node in nodes:
        own = node.leaves.levels(query).astype(int)
        facts, anchors = (node.leaves.levels(r) for r in (record.ranks, record.anchors(node)[0]))
        for sign in (1 if way == x else -1 for way in sorted(node.ways)):
            gain, over_anchor = sign * (own - facts), sign * (own - anchors)
            found.append((node, np.where((gain < 0) & (over_anchor >= 0), 0, gain)))
    return found


def _downplaying(node: Node) -> Array:
    """Flag the leaves of a `node` that can downplay a distinction. One that counts both ways
    favours no side, and under a fixed rule nothing is weighed."""
    indices = [index for index, _ in node.leaves.columns]
    return np.array([not node.rule and indices.count(index) == 1 for index in indices], bool)


def closest(nodes: Sequence[Node], x: int, record: Record, query: Array) -> int:
    """Return the index, in a `record`, of the precedent for `x` that is closest to the `query`. It
    has the fewest distinctions that cannot be downplayed, and then the fewest in all."""
    weaker, answered = np.zeros((2, *record.ranks.shape), bool)
    for node, gain in _gains(nodes, x, record, query):
        stronger = (gain > 0)[:, _downplaying(node)].any(axis=1)
        for (index, _), own in zip(node.leaves.columns, gain.T):
            weaker[:, index] |= own < 0
            answered[:, index] |= (own < 0) & stronger
    return int(np.lexsort([weaker.sum(axis=1), (weaker & ~answered).sum(axis=1)])[0])


def distinctions(nodes: Sequence[Node], x: int, record: Record, query: Array) -> list[Distinction]:
    """Return the distinctions between the `query` and the one precedent for `x` in a `record`."""
    found: dict[int, dict[str, list[int]]] = {}
    for node, (gain,) in _gains(nodes, x, record, query):
        features = np.array([index for index, _ in node.leaves.columns], int)
        for feature in features[gain < 0].tolist():
            answers = found.setdefault(feature, {})
            if stronger := features[(gain > 0) & _downplaying(node)].tolist():
                answers[node.name] = stronger
    return [Distinction(*entry) for entry in sorted(found.items())]
