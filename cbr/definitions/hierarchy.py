"""Precedential constraint in a hierarchy, where every case records every finding.

A case's *values* are its findings and then its outcome, one for each node: 1, 0, or -1 if unknown.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from bcl.space.numbers import Array
from bcl.space.vocabulary import Vocabulary
from cbr.definitions.algebra import Cases, Definition, Opposed, Point, Truth
from cbr.definitions.orders import Order
from cbr.reading.hierarchy import Hierarchy

_TRIED = (
    "A property can also be tried on every situation if they are few and no column is a number,"
    " so leave out any column that the hierarchy does not use."
)


def known(values: Array) -> Array:
    """Return flags by value, case and node, which say that the case has that value there."""
    return np.stack([values == 0, values == 1])


def possible(values: Array) -> Array:
    """Return flags by value, case and node, which say that the case may have that value there."""
    return ~known(values)[::-1]


@dataclass(frozen=True, eq=False)
class Node:
    """A finding or the outcome, at a `place` among the values, counting these `ways` towards the
    top. Its children are the `leaves` of an order, and `findings` as (place, sign)."""

    name: str
    place: int
    ways: set[int]
    leaves: Order
    findings: list[tuple[int, int]]

    def helping(self, x: int) -> list[tuple[int, int]]:
        """Return each finding below, with the value that speaks for `x` here."""
        return [(place, int(sign == x)) for place, sign in self.findings]

    def support(self, x: int, ranks: Array, flags: Array) -> Array:
        """Return how strongly each child speaks for `x`, in cases with these `ranks` and
        `flags`."""
        levels = self.leaves.levels(ranks)
        below = (flags[value, :, place] for place, value in self.helping(x))
        return np.column_stack([levels if x else -levels, *below])

    def reached(self, x: int, query: Point, support: Array) -> Truth:
        """Return the truth of: each leaf of the `query` speaks for `x` at least as strongly as in
        this `support`."""
        levels = support[: len(self.leaves.columns)]
        return self.leaves.above(query, levels) if x else self.leaves.below(query, -levels)

    def opposed(self, ranks: Array, values: Array) -> tuple[Array, Array]:
        """Return two rows of levels for each case with `ranks` and `values`.

        One case clashes with another here if its first levels are all at most the other's second:
        it got 1, and the other, which is surely as strong, got 0.
        """
        maybe = possible(values)
        zero, one = maybe[:, :, self.place].astype(np.int8)
        return (
            np.column_stack([self.support(1, ranks, maybe), zero]),
            np.column_stack([self.support(1, ranks, known(values)), -one]),
        )


def nodes(hierarchy: Hierarchy, vocabulary: Vocabulary) -> list[Node]:
    """Return the nodes of a `hierarchy` over a `vocabulary`, children first."""
    if len(vocabulary.outcomes) != 2:
        raise InputError(
            "a hierarchy takes two outcomes, since each of its nodes is a yes or a no. Split the"
            f" grades with {option('positive')}, or use {option('model', 'result')}."
        )
    if aside := sorted(vocabulary.aside & hierarchy.ways().keys()):
        raise InputError(
            f"{aside[0]!r} is set aside as protected or as a group, so it cannot count in the"
            " hierarchy. Take it out of that."
        )
    hierarchy.check(vocabulary)
    places, ways, found = {n: at for at, n in enumerate(hierarchy.links)}, hierarchy.ways(), []
    for name, children in hierarchy.links.items():
        leaves = ((vocabulary.index(c), sign) for c, sign in children.items() if c not in places)
        order = Order((i, np.arange(vocabulary[i].size)[:: 2 * sign - 1]) for i, sign in leaves)
        findings = [(places[child], sign) for child, sign in children.items() if child in places]
        found.append(Node(name, places[name], ways[name], order, findings))
    return found


def why_no_pass(nodes: Sequence[Node], values: Array) -> str | None:
    """Return why one pass up the `nodes` would not find all that is forced, if it would not."""
    if (values < 0).any():
        return "some cases do not record every finding"
    return next((f"{n.name!r} counts both ways" for n in nodes if len(n.ways) > 1), None)


@dataclass(frozen=True, eq=False)
class RecordedFindings(Definition):
    """The hierarchical model, as one pass up the `nodes`. Every stored case has `ranks`, and
    `recorded` values."""

    nodes: Sequence[Node]
    ranks: Array
    recorded: Array
    title = "the hierarchical model"

    def __post_init__(self) -> None:
        if not np.isin(self.recorded, (0, 1)).all():
            raise InputError(
                "some cases do not record every finding, so the answer rests on a search for them,"
                " which has no circuit or certificate. Record them, or use"
                f" {option('model', 'result')}. {_TRIED}"
            )

    def _recorded(self, cases: Cases) -> tuple[Array, Array, Array]:
        """Return rows of `cases`, with their ranks and values.

        Cases may have been picked out and renumbered, so their findings are looked up by their
        facts and outcome. A row brings those of all its duplicates.
        """
        keys = list(map(tuple, np.c_[self.ranks, self.recorded[:, -1]].tolist()))
        rows = {tuple(k): r for r, k in enumerate(np.c_[cases.ranks, cases.outcomes].tolist())}
        if cases.presence is not None or not rows.keys() <= set(keys):
            raise InputError("a hierarchy needs the findings of each case, so give it a casebase.")
        kept = [at for at, key in enumerate(keys) if key in rows]
        return np.array([rows[keys[at]] for at in kept], int), self.ranks[kept], self.recorded[kept]

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        algebra, (_, ranks, values) = cases.algebra, cases.once(self._recorded)
        why = why_no_pass(self.nodes, values)
        if why or (cases.added and len(self.nodes) > 1):
            raise InputError(
                f"{why or 'an added case records no findings'}, so the answer rests on a search for"
                f" findings, which has no circuit or certificate. Use {option('model', 'result')}."
                f" {_TRIED}"
            )
        forced: list[list[Truth]] = []

        def settled(node: Node, x: int, support: Array) -> Truth:
            needed = zip(node.helping(x), support[len(node.leaves.columns) :])
            below = (forced[place][value] for (place, value), had in needed if had)
            return node.reached(x, query, support) & algebra.all(below)

        for node in self.nodes:
            forced.append([])
            for x in (0, 1):
                supports = node.support(x, ranks, known(values))[values[:, node.place] == x]
                parts = [settled(node, x, support) for support in np.unique(supports, axis=0)]
                for case in (case for case in cases.added if case.outcome == x):
                    lower, upper = (case.situation, query) if x else (query, case.situation)
                    parts.append(case.present & node.leaves.at_most(lower, upper))
                forced[-1].append(algebra.any(parts))
        return forced[-1]

    def opposed(self, cases: Cases) -> Iterator[Opposed]:
        rows, ranks, values = cases.once(self._recorded)
        for node in self.nodes:
            lower, upper = node.opposed(ranks, values)
            yield rows, lower, rows, upper
