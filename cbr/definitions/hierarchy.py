"""Precedential constraint in a hierarchy, where every case records every finding.

A case's *values* are its findings and then its outcome, one for each node: 1, 0, or -1 if unknown.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from bcl.space.numbers import Array
from bcl.space.vocabulary import Vocabulary
from cbr.definitions.algebra import Point, Truth
from cbr.definitions.cases import ADDED, Cases, Definition, Opposed
from cbr.definitions.orders import Order
from cbr.reading.hierarchy import Hierarchy, signs

_MAX_GUESSED = 10  # values of added cases, which are tried in every combination; a stated limit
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

    def _has_all(self, cases: Cases) -> bool:
        """Return whether the stored `cases` are just those of its record, in order."""
        own, values = self.record.ranks, self.record.values
        return np.array_equal(cases.ranks, own) and np.array_equal(cases.outcomes, values[:, -1])

    def _chosen(self, cases: Cases) -> "_Chosen":
        return _Chosen(self, cases)

    def _recorded(self, cases: Cases) -> tuple[Array, Record]:
        """Return rows of `cases`, with their record.

        Cases may have been picked out and renumbered, so their findings are looked up by their
        facts and outcome. A row brings those of all its duplicates.
        """
        if cases.presence is not None and self._has_all(cases):
            return np.arange(len(cases.ranks)), self.record
        keys = list(map(tuple, np.c_[self.record.ranks, self.record.values[:, -1]].tolist()))
        rows = {tuple(k): r for r, k in enumerate(np.c_[cases.ranks, cases.outcomes].tolist())}
        if cases.presence is not None or not rows.keys() <= set(keys):
            raise InputError("a hierarchy needs the findings of each case, so give it a casebase.")
        kept = [at for at, key in enumerate(keys) if key in rows]
        return np.array([rows[keys[at]] for at in kept], int), self.record.take(kept)

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        if cases.presence is not None and self._has_all(cases):
            return cases.once(self._chosen).conclusions(query)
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


Values = tuple[int, ...]  # one for each node


class _Chosen:
    """A `model` on `cases` that may be absent, and to which some with no findings may be added.

    Each choice of the added cases' findings gives a casebase for which one pass is exact. A value
    is forced when every choice that is consistent forces it.
    """

    def __init__(self, model: RecordedFindings, cases: Cases) -> None:
        self.model, self.algebra, self.added = model, cases.algebra, cases.added
        self.situations = list(
            {case.situation.ranks: case.situation for case in cases.added}.values()
        )
        why = why_no_pass(model.nodes, model.record.values)
        if any(case.position != ADDED for case in cases.added):
            why = "a moved case would lose its findings"
        if any(case.stated is not None for case in cases.added):
            why = "an added case has reasons only at its findings"
        if len(model.nodes) * len(self.situations) > _MAX_GUESSED:
            why = "the added cases could have too many findings"
        if why:
            raise InputError(f"{why}, so this property has no circuit in the hierarchy.")
        # For each node and value, each distinct support with the truth of: a case has it.
        self.supports: dict[tuple[Node, int], list[tuple[Array, Truth]]] = {}
        for node, x in product((node for node in model.nodes if not node.rule), (0, 1)):
            rows, supports = model.record.supports(node, x)
            self.supports[node, x] = [
                (own, self.algebra.any(map(cases.present, rows[(supports == own).all(axis=1)])))
                for own in np.unique(supports, axis=0)
            ]

    def _stored(self, node: Node, x: int, point: Point, below: Sequence[Sequence[Truth]]) -> Truth:
        """Return the truth of: the rule of a `node`, or else a stored case, gives a `point` the
        value `x` there. Its findings are `below`, as for `Node.ruled_at`."""
        if node.rule:
            return node.ruled_at(x, point, below)
        supports = self.supports[node, x]
        return self.algebra.any(t & node.follows(x, point, own, below) for own, t in supports)

    def _by_added(
        self, node: Node, case: tuple[Point, Values], point: Point, below: Sequence[Sequence[Truth]]
    ) -> Truth:
        """Return the truth of: an added `case` with its values, if it is there, gives a `point` its
        own value at a `node`."""
        situation, values = case
        x = values[node.place]
        lower, upper = (situation, point) if x else (point, situation)
        needed = (below[place][value] for place, value in node.helping(x) if values[place] == value)
        return self._there(situation) & node.leaves.at_most(lower, upper) & self.algebra.all(needed)

    def _there(self, situation: Point, x: int | None = None) -> Truth:
        """Return the truth of: a case is added on a `situation`, with any outcome or with `x`."""
        own = (case for case in self.added if case.situation.ranks == situation.ranks)
        return self.algebra.any(case.present for case in own if x in (None, case.outcome))

    def _pass(self, query: Point, added: Sequence[tuple[Point, Values]]) -> list[Truth]:
        forced: list[list[Truth]] = []
        for node in self.model.nodes:
            own = [self._stored(node, x, query, forced) for x in (0, 1)]
            for case in () if node.rule else added:
                own[case[1][node.place]] |= self._by_added(node, case, query, forced)
            if node.place in self.model.asserted:
                own = [self.algebra.constant(self.model.asserted[node.place] == x) for x in (0, 1)]
            forced.append(own)
        return forced[-1]

    @cached_property
    def _inconsistent(self) -> Truth:
        """The truth of: the stored cases are inconsistent by themselves."""
        record, algebra, clashes = self.model.record, self.algebra, []
        for node in self.model.nodes:
            if node.rule and node.broken(record.ranks, record.values).any():
                raise InputError(
                    "a case breaks a fixed node, so no added case has findings that fit."
                )
            pairs = () if node.rule else product(self.supports[node, 1], self.supports[node, 0])
            clashes += [p & q for (one, p), (zero, q) in pairs if node.clashes(one, zero)]
        return algebra.any(clashes)

    def _fits(self, added: Sequence[tuple[Point, Values]]) -> Truth:
        """Return the truth of: the `added` cases, with these values, clash with no case or rule."""
        algebra, faults = self.algebra, []
        for situation, values in added:
            below = [[algebra.constant(value == x) for x in (0, 1)] for value in values]
            against = [self._there(situation, 1 - values[-1])]
            for node in self.model.nodes:
                x = 1 - values[node.place]
                against.append(self._stored(node, x, situation, below))
                others = (case for case in added if case[1][node.place] == x and not node.rule)
                against += [self._by_added(node, case, situation, below) for case in others]
            faults.append(self._there(situation) & algebra.any(against))
        return ~algebra.any(faults)

    def conclusions(self, query: Point) -> list[Truth]:
        """Return, for each outcome, the truth of: it is forced on the `query`."""
        algebra, plain = self.algebra, self._pass(query, ())
        if not self.added:
            return plain
        each = list(product((0, 1), repeat=len(self.model.nodes)))
        choices = [
            list(zip(self.situations, own)) for own in product(each, repeat=len(self.situations))
        ]
        passes = [(self._fits(added), self._pass(query, added)) for added in choices]
        some = algebra.any(case.present for case in self.added)
        searched = (
            self._inconsistent | algebra.all(fits.implies(own[x]) for fits, own in passes)
            for x in (0, 1)
        )
        return [(some & new) | (~some & old) for new, old in zip(searched, plain)]
