"""The findings that a case does not record, but that the fixed nodes leave no doubt about."""

from collections.abc import Sequence

import numpy as np

from bcl.space.numbers import Array
from cbr.definitions.hierarchy import Node, known


def _upwards(fixed: Sequence[Node], ranks: Array, values: Array) -> None:
    """Fill in each missing value that the rule of its node gives."""
    for node in fixed:
        flags, missing = known(values), values[:, node.place] < 0
        for x in (0, 1):
            values[missing & node.ruled(x, ranks, flags), node.place] = x


def _downwards(node: Node, ranks: Array, values: Array) -> None:
    """Fill in each missing child of a fixed `node` that its value there calls for: every child if
    the rule takes all, and otherwise the only one that can still give that value."""
    flags = known(values)
    for x in (0, 1):
        rows = flags[x, :, node.place]
        if not node.needs_all(x):
            rows = rows & ((~node.speaking(1 - x, ranks, flags)).sum(axis=1) == 1)
        for place, value in node.helping(x):
            values[rows & (values[:, place] < 0), place] = value


def implied(nodes: Sequence[Node], ranks: Array, recorded: Array) -> Array:
    """Return the `recorded` values of cases with these `ranks`, with the missing ones that follow
    from the rules of the `nodes`. Nothing is inferred downwards for a case that breaks a rule."""
    fixed = [node for node in nodes if node.rule]
    if not fixed or (recorded >= 0).all():
        return recorded
    values = recorded.copy(order="F")
    while True:
        before = values.copy()
        _upwards(fixed, ranks, values)
        rows = np.flatnonzero(~np.any([node.broken(ranks, values) for node in fixed], axis=0))
        part = values[rows]
        for node in reversed(fixed):
            _downwards(node, ranks[rows], part)
        values[rows] = part
        if (values == before).all():
            return values
