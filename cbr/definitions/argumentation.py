"""AA-CBR and its cautious form (Paulino-Passos and Toni, Definitions 3, 4, 6, 14, 15 and 22)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bcl.space.vocabulary import Vocabulary
from cbr.definitions.algebra import FALSE, TRUE, Point, Truth
from cbr.definitions.cases import Cases, Definition, Opposed
from cbr.definitions.orders import Column, Order, Poset, agreeing, members
from solvers.runtime.limits import check_time

DEFAULT = 0  # the default argument's node


def specificity(
    vocabulary: Vocabulary, default: int, thresholds: Mapping[str, Sequence[object]]
) -> Order:
    """Return the order of specificity. A case has its factors, its categories' values, and the
    `thresholds` that it reaches on each dimension, counted from the end that favours the
    `default`."""
    columns: list[Column] = []
    for index, feature in enumerate(vocabulary):
        levels = np.arange(feature.size)
        if feature.kind == "category":
            columns += agreeing(index, feature.size)
            continue
        upward = feature.kind == "factor" or feature.side != default
        levels = levels if upward else levels[::-1]
        if feature.name in thresholds:
            ranks = (feature.nearest(value, upward) for value in thresholds[feature.name])
            cuts = {int(levels[rank]) for rank in ranks if 0 <= rank < feature.size} - {0}
            levels = np.searchsorted(sorted(cuts), levels, "right")
        columns.append((index, levels))
    return Order(columns)


@dataclass(frozen=True, eq=False)
class Arguments(Definition):
    """AA-CBR under an `order` of specificity, with a `default` outcome, in its plain or its
    `cautious` form. A variant overrides `attackers`, and nothing else. An attacker must have the
    other outcome and be a later node, and whether it attacks may depend only on the cases below the
    two."""

    order: Order
    default: int
    cautious: bool = False
    symmetric = True
    title = "AA-CBR"

    def attackers(self, poset: Poset, target: int, among: int) -> Iterator[tuple[int, Truth]]:
        """Yield each possible attacker of the `target`, with the truth of: it attacks. By
        Definition 3, without twins, it has the other outcome and is more specific, with none
        between.

        `among` holds all that lies below any of its nodes.
        """
        return poset.covers(target, among & ~poset.with_outcome(poset.outcomes[target]))

    def supporters(self, poset: Poset, node: int, among: int) -> Iterator[tuple[int, Truth]]:
        """Yield each node that may support this `node`, with the truth of: it does. Plain AA-CBR
        has none."""
        return iter(())

    def _exceptions(self, poset: Poset, target: int, among: int) -> Iterator[tuple[int, Truth]]:
        """Yield the attackers of the `target`, with its twins if it has the default outcome. Twins
        attack each other, but for the default's fate only one of the two attacks counts."""
        yield from self.attackers(poset, target, among)
        if poset.outcomes[target] == self.default:
            near = (
                poset.everything if target in poset.points else poset.equals(target) | poset.unknown
            )
            for twin in members(near & among & ~poset.with_outcome(self.default)):
                same = poset.at_most(twin, target) & poset.at_most(target, twin)
                yield twin, poset.present[twin] & same

    def attacks_towards_default(
        self, poset: Poset, among: int
    ) -> dict[int, list[tuple[int, Truth]]]:
        """Return the possible attackers of each node that is no spike."""
        found, waiting = dict[int, list[tuple[int, Truth]]](), [DEFAULT]
        while waiting:
            if (target := waiting.pop()) not in found:
                check_time()
                attacks = self._exceptions(poset, target, among)
                found[target] = [(a, truth) for a, truth in attacks if truth.literal != FALSE]
                waiting += [attacker for attacker, _ in found[target]]
        return found

    def default_stands(self, poset: Poset, among: int, relevant: Callable[[int], Truth]) -> Truth:
        """Return the truth of: the default is in. By Definition 4, a node is in when it is
        `relevant` and no attacker is in."""
        algebra, attacks = poset.algebra, self.attacks_towards_default(poset, among)
        # An unknown node has no place in the order. Its equation has one solution all the same.
        stands = {node: algebra.variable() for node in attacks if node in poset.points}

        def unbeaten(node: int) -> Truth:
            return relevant(node) & ~algebra.any(stands[a] & truth for a, truth in attacks[node])

        for node in sorted(attacks.keys() - poset.points.keys(), reverse=True):
            stands[node] = unbeaten(node)
        algebra.assumed += [
            stands[node].iff(unbeaten(node)) for node in poset.points if node in stands
        ]
        return stands[DEFAULT]

    def surprising(self, poset: Poset, node: int) -> Truth:
        """Return the truth of: the present nodes strictly below this `node` predict the other
        outcome."""
        unknown = node in poset.points
        among = poset.everything if unknown else poset.down(node) & ~poset.equals(node)
        among = (among | poset.unknown) & ~(1 << node)

        def below(other: int) -> Truth:
            sure = other == DEFAULT or not (unknown or other in poset.points)
            return poset.algebra.true if sure else poset.less(other, node)

        stands = self.default_stands(poset, among, below)
        return ~stands if poset.outcomes[node] == self.default else stands

    def all_cases(self, cases: Cases) -> Poset:
        """Return the poset of all the `cases`, with the default as node 0."""
        return Poset(cases, self.order, self.default)

    def mined(self, cases: Cases) -> Poset:
        """Return the poset of the `cases` that become arguments."""
        return self.surprising_cases(cases) if self.cautious else self.all_cases(cases)

    def surprising_cases(self, cases: Cases) -> Poset:
        """Return the poset of the `cases` that the cautious form keeps, judged from general to
        specific."""
        poset, algebra = self.all_cases(cases), cases.algebra
        for node in poset.points:
            poset.present[node] = algebra.variable()
        for node in range(1, len(poset.present)):
            kept = poset.given[node] & self.surprising(poset, node)
            if node in poset.points:
                algebra.assumed.append(poset.present[node].iff(kept))
            else:
                poset.present[node] = kept
        return poset

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        poset = cases.once(self.mined)
        stands = self.default_stands(
            poset, poset.maybe_below(query), lambda n: poset.included(n, query)
        )
        return [stands if x == self.default else ~stands for x in (0, 1)]

    def mispredicts(self, cases: Cases, point: Point) -> Truth:
        """Return the truth of: a kept case on this known `point` is not predicted as it was
        decided."""
        poset, t = cases.once(self.mined), self.conclusions(cases, point)
        nodes = members(poset.maybe_below(point) & ~1)
        own = (n for n in nodes if self.order.below(point, poset.levels[n]).literal == TRUE)
        return cases.algebra.any(poset.present[n] & ~t[poset.outcomes[n]] for n in own)

    def opposed(self, cases: Cases) -> Iterator[Opposed]:
        levels = self.order.levels(cases.ranks)
        ones, zeros = (np.flatnonzero(cases.outcomes == x) for x in (1, 0))
        yield ones, np.c_[levels, -levels][ones], zeros, np.c_[levels, -levels][zeros]

    def includes(self, larger: Point, smaller: Point) -> Truth:
        return self.order.at_most(smaller, larger)

    def nearest(self, cases: Cases, query: Point, outcome: int) -> Truth:
        poset, algebra = cases.once(self.all_cases), cases.algebra
        among = poset.maybe_below(query)
        return algebra.any(
            poset.given[node]
            & poset.included(node, query)
            & ~algebra.any(t & poset.included(up, query) for up, t in poset.covers(node, among))
            for node in members(among & poset.with_outcome(outcome))
        )
