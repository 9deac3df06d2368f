"""Precedential constraint in a hierarchy, where every case records every finding.

A case's *values* are its findings and then its outcome, one for each node: 1, 0, or -1 if unknown.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from bcl.space.numbers import Array
from bcl.space.vocabulary import Vocabulary
from cbr.definitions.algebra import Point, Truth
from cbr.definitions.cases import Cases, Definition, Opposed
from cbr.definitions.orders import Order
from cbr.reading.hierarchy import Hierarchy, signs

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
    top. Its children are the `leaves` of an order, and `findings` as (place, sign). A child that
    counts both ways is there twice. A fixed node has the `rule` "all" or "any"."""

    name: str
    place: int
    ways: set[int]
    leaves: Order
    findings: list[tuple[int, int]]
    rule: str | None = None

    def needs_all(self, x: int) -> bool:
        """Return whether its rule gives `x` only if every child speaks for `x`. Otherwise one child
        is enough."""
        return (self.rule == "all") == bool(x)

    def speaking(self, x: int, ranks: Array, flags: Array) -> Array:
        """Return flags on the children of a fixed node that speak for `x`, in cases with these
        `ranks` and `flags`."""
        speaking = self.support(x, ranks, flags)
        speaking[:, : len(self.leaves.columns)] += 1 - x
        return speaking.astype(bool)

    def ruled(self, x: int, ranks: Array, flags: Array) -> Array:
        """Flag the cases, with these `ranks` and `flags`, to which its rule gives `x`."""
        speaking = self.speaking(x, ranks, flags)
        return np.asarray(speaking.all(axis=1) if self.needs_all(x) else speaking.any(axis=1))

    def broken(self, ranks: Array, values: Array) -> Array:
        """Flag the cases, with these `ranks` and `values`, that have one value here although its
        rule gives them the other."""
        flags = known(values)
        zero, one = (self.ruled(x, ranks, flags) & flags[1 - x, :, self.place] for x in (0, 1))
        return np.asarray(zero | one)

    def ruled_at(self, x: int, query: Point, below: Sequence[Sequence[Truth]]) -> Truth:
        """Return the truth of: its rule gives `x` to the `query`. `below` has, by place and value,
        the truth of: the query has that finding."""
        leaves = (self.leaves.reaches(query, at, 1) for at in range(len(self.leaves.columns)))
        speaking = [holds if x else ~holds for holds in leaves]
        speaking += [below[place][value] for place, value in self.helping(x)]
        return query.algebra.all(speaking) if self.needs_all(x) else query.algebra.any(speaking)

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

    def follows(
        self, x: int, query: Point, support: Array, below: Sequence[Sequence[Truth]]
    ) -> Truth:
        """Return the truth of: a precedent for `x` with this `support` binds the `query`, whose
        findings are `below` as for `ruled_at`."""
        needed = zip(self.helping(x), support[len(self.leaves.columns) :])
        findings = (below[place][value] for (place, value), had in needed if had)
        return self.reached(x, query, support) & query.algebra.all(findings)

    def clashes(self, one: Array, zero: Array) -> bool:
        """Return whether a case with the support `one` for 1 clashes with a case that has the
        support `zero` for 0."""
        leaves = len(self.leaves.columns)
        return bool((one[:leaves] <= -zero[:leaves]).all() and not (one & zero)[leaves:].any())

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
        signed = [(child, sign) for child, link in children.items() for sign in signs(link)]
        leaves = ((vocabulary.index(c), sign) for c, sign in signed if c not in places)
        order = Order((i, np.arange(vocabulary[i].size)[:: 2 * sign - 1]) for i, sign in leaves)
        findings = [(places[child], sign) for child, sign in signed if child in places]
        rule = hierarchy.rules.get(name)
        found.append(Node(name, places[name], ways[name], order, findings, rule))
    return found


Reasons = Mapping[str, Mapping[int, Sequence[str]]]  # the children named, by node and row


@dataclass(frozen=True, eq=False)
class Record:
    """Past cases with their `ranks` and `values`. For each node at which some give a reason,
    `dropped` flags the features and the findings that those reasons leave out."""

    ranks: Array
    values: Array
    dropped: Mapping[Node, tuple[Array, Array]] = field(default_factory=dict)

    @staticmethod
    def of(
        nodes: Sequence[Node], vocabulary: Vocabulary, ranks: Array, values: Array, reasons: Reasons
    ) -> "Record":
        """Return the record of cases with these `ranks` in a `vocabulary`, and these `values` and
        `reasons` at the `nodes`. A reason drops each factor and finding that counts only for the
        case's value and is not named. It keeps every dimension."""
        dropped = {}
        for node in (node for node in nodes if reasons.get(node.name)):
            leaves = [(i, int(levels[0] == 0)) for i, levels in node.leaves.columns]
            factors = [(i, sign) for i, sign in leaves if vocabulary[i].kind == "factor"]
            dropped[node] = np.zeros(ranks.shape, bool), np.zeros(values.shape, bool)
            names = vocabulary.names, [own.name for own in nodes]
            for flags, children, called in zip(dropped[node], (factors, node.findings), names):
                for row, named in reasons[node.name].items():
                    for at, sign in children:
                        favours = sign == values[row, node.place] and (at, 1 - sign) not in children
                        flags[row, at] |= favours and called[at] not in named
        return Record(ranks, values, dropped)

    def anchors(self, node: Node, false: int = 0) -> tuple[Array, Array]:
        """Return the ranks and the values by which the cases bind at a `node`: their own, except
        that what a reason drops is absent, or has the value `false`."""
        if node not in self.dropped:
            return self.ranks, self.values
        features, findings = self.dropped[node]
        return np.where(features, 0, self.ranks), np.where(findings, false, self.values)

    def take(self, rows: Array | list[int]) -> "Record":
        """Return the record of only these `rows`."""
        dropped = {node: (one[rows], two[rows]) for node, (one, two) in self.dropped.items()}
        return Record(self.ranks[rows], self.values[rows], dropped)

    def supports(self, node: Node, x: int) -> tuple[Array, Array]:
        """Return the rows that have the value `x` at a `node`, and the support of their anchors."""
        ranks, values = self.anchors(node)
        rows = np.flatnonzero(values[:, node.place] == x)
        return rows, node.support(x, ranks, known(values))[rows]


def why_no_pass(nodes: Sequence[Node], values: Array) -> str | None:
    """Return why one pass up the `nodes` would not find all that is forced, if it would not."""
    if (values < 0).any():
        return "some cases do not record every finding"
    return next((f"{n.name!r} counts both ways" for n in nodes if len(n.ways) > 1), None)


@dataclass(frozen=True, eq=False)
class RecordedFindings(Definition):
    """The hierarchical model, as one pass up the `nodes`. The `record` has every stored case. New
    cases have the values that are `asserted`, by place."""

    nodes: Sequence[Node]
    record: Record
    asserted: Mapping[int, int] = field(default_factory=dict)
    title = "the hierarchical model"

    def __post_init__(self) -> None:
        if not np.isin(self.record.values, (0, 1)).all():
            raise InputError(
                "some cases do not record every finding, so the answer rests on a search for them,"
                " which has no circuit or certificate. Record them, or use"
                f" {option('model', 'result')}. {_TRIED}"
            )

    def has_all(self, cases: Cases) -> bool:
        """Return whether the stored `cases` are just those of its record, in order."""
        own, values = self.record.ranks, self.record.values
        return np.array_equal(cases.ranks, own) and np.array_equal(cases.outcomes, values[:, -1])

    def _recorded(self, cases: Cases) -> tuple[Array, Record]:
        """Return rows of `cases`, with their record.

        Cases may have been picked out and renumbered, so their findings are looked up by their
        facts and outcome. A row brings those of all its duplicates.
        """
        if cases.presence is not None and self.has_all(cases):
            return np.arange(len(cases.ranks)), self.record
        keys = list(map(tuple, np.c_[self.record.ranks, self.record.values[:, -1]].tolist()))
        rows = {tuple(k): r for r, k in enumerate(np.c_[cases.ranks, cases.outcomes].tolist())}
        if cases.presence is not None or not rows.keys() <= set(keys):
            raise InputError("a hierarchy needs the findings of each case, so give it a casebase.")
        kept = [at for at, key in enumerate(keys) if key in rows]
        return np.array([rows[keys[at]] for at in kept], int), self.record.take(kept)

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        algebra, (_, record) = cases.algebra, cases.once(self._recorded)
        why = why_no_pass(self.nodes, record.values)
        if why or (cases.added and len(self.nodes) > 1):
            raise InputError(
                f"{why or 'an added case records no findings'}, so the answer rests on a search for"
                f" findings, which has no circuit or certificate. Use {option('model', 'result')}."
                f" {_TRIED}"
            )
        forced: list[list[Truth]] = []

        def settled(node: Node, x: int) -> Truth:
            if node.place in self.asserted:
                return algebra.constant(self.asserted[node.place] == x)
            if node.rule:
                return node.ruled_at(x, query, forced)
            supports = np.unique(record.supports(node, x)[1], axis=0)
            parts = [node.follows(x, query, support, forced) for support in supports]
            for case in (case for case in cases.added if case.outcome == x):
                lower, upper = (case.situation, query) if x else (query, case.situation)
                parts.append(case.present & node.leaves.at_most(lower, upper))
            return algebra.any(parts)

        for node in self.nodes:
            forced.append([settled(node, x) for x in (0, 1)])
        return forced[-1]

    def opposed(self, cases: Cases) -> Iterator[Opposed]:
        """Yield the clashes at each node. A case that breaks a rule is opposed to itself."""
        rows, record = cases.once(self._recorded)
        for node in self.nodes:
            if node.rule:
                for row in rows[node.broken(record.ranks, record.values)].reshape(-1, 1):
                    yield row, np.zeros((1, 1), int), row, np.zeros((1, 1), int)
            else:
                lower, upper = node.opposed(*record.anchors(node))
                yield rows, lower, rows, upper
