"""The findings and outcomes of past cases that apply to a new case, whether or not they bind."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.definitions.hierarchy import Node, possible
from cbr.reasoners.hierarchy.reasoner import Hierarchical


class Holding(NamedTuple):
    """The `value` that a case gives to the `node` with this name."""

    node: str
    value: int


def _open_nodes(law: Hierarchical, case: Situation) -> list[Node]:
    """Return the nodes that bear on the outcome of a `case`, and that are neither asserted nor
    above one of its blanks."""
    unknown = set[int]()
    for node in (node for node in law.nodes if node.name not in law.asserted):
        leaves = {index for index, _ in node.leaves.columns}
        if leaves.intersection(case.blank) or unknown.intersection(dict(node.findings)):
            unknown.add(node.place)
    return [n for n in law.contested if n.place not in unknown and n.name not in law.asserted]


def holdings(every: Hierarchical, law: Hierarchical, case: Situation) -> dict[int, list[Holding]]:
    """Return, by their rows in the model on `every` case, the holdings that would settle a node for
    a `case`, given the findings below it that the `law` forces. The law has some of those cases."""
    nodes, steps = _open_nodes(law, case), law.steps(case)
    forced = np.zeros((2, 1, len(law.nodes)), bool)
    for step in steps:
        forced[step.value, 0, step.node.place] = True
    query, found = law.vocabulary.matrix([case.ranks]), defaultdict[int, list[Holding]](list)
    own_rows = {position: row for row, position in enumerate(every.casebase.positions.tolist())}
    for node in nodes:
        ranks, values = every.conflicts.record.anchors(every.nodes[node.place])
        for x in (0, 1):
            reached = node.support(x, ranks, possible(values)) <= node.support(x, query, forced)
            applies = reached.all(axis=1) & (values[:, node.place] == x) & (not node.rule)
            rows = set(np.flatnonzero(applies).tolist())
            if law.why_searched and not law.obstacle:  # Several cases may force it only together.
                together = [r for s in steps if (s.node, s.value) == (node, x) for r in s.rows]
                rows.update(own_rows[at] for at in law.casebase.positions[together].tolist())
            for row in rows:
                found[row].append(Holding(node.name, x))
    return found
