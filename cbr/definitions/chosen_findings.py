"""The hierarchical model on cases that a solver chooses, removes or adds."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np

from bcl.errors import InputError
from bcl.space.numbers import Array
from cbr.definitions.algebra import Point, Truth
from cbr.definitions.cases import ADDED, Cases
from cbr.definitions.hierarchy import Node, RecordedFindings, why_no_pass
from cbr.definitions.implied import implied

_MAX_GUESSED = 10  # values of added cases, which are tried in every combination; a stated limit
_MAX_LISTED = 4096  # situations, for each of which the rules' implications are listed; likewise

Values = tuple[int, ...]  # one for each node


class ChosenFindings(RecordedFindings):
    """The hierarchical model, also where its cases may be absent."""

    def _chosen(self, cases: Cases) -> "_Chosen":
        return _Chosen(self, cases)

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        if cases.presence is not None and self.has_all(cases):
            return cases.once(self._chosen).conclusions(query)
        return super().conclusions(cases, query)


class _Chosen:
    """A `model` on `cases` that may be absent, and to which some with no findings may be added.

    Each choice of the added cases' findings gives a casebase for which one pass is exact. A value
    is forced when every choice that is consistent forces it. But if the rules imply all their
    findings, the one pass with those decides, even if the cases are inconsistent.
    """

    def __init__(self, model: RecordedFindings, cases: Cases) -> None:
        self.model, self.algebra, self.added = model, cases.algebra, cases.added
        # One addition gives a case for each outcome that it may have, on one situation object.
        self.situations = list(
            {id(case.situation): case.situation for case in cases.added}.values()
        )
        why = why_no_pass(model.nodes, model.record.values)
        if any(case.position != ADDED for case in cases.added):
            why = "a moved case would lose its findings"
        if any(case.stated is not None for case in cases.added):
            why = "an added case has reasons only at its findings"
        if len(model.nodes) * len(self.situations) > _MAX_GUESSED:
            why = "the added cases could have too many findings"
        ruled = any(node.rule for node in model.nodes)
        if cases.added and ruled and self.algebra.vocabulary.count() > _MAX_LISTED:
            why = "there are too many situations for its fixed nodes"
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
        own = (case for case in self.added if case.situation is situation)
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

    @cached_property
    def _implying(self) -> dict[Values, list[list[int]]]:
        """For any values, the ranks of each situation on which the rules imply them all from the
        outcome alone."""
        nodes, found = self.model.nodes, dict[Values, list[list[int]]]()
        ranks = np.array(list(np.ndindex(*self.algebra.vocabulary.sizes)), int)
        for x in (0, 1):
            recorded = np.tile([*[-1] * (len(nodes) - 1), x], (len(ranks), 1))
            for own, values in zip(ranks.tolist(), implied(nodes, ranks, recorded).tolist()):
                found.setdefault(tuple(values), []).append(own)
        return found

    def _implied(self, situation: Point, values: Values) -> Truth:
        """Return the truth of: if a case is added on a `situation`, it is known to have just these
        `values`."""
        algebra, nodes = self.algebra, self.model.nodes
        known = algebra.constant(len(nodes) == 1)
        if any(node.rule for node in nodes):
            known = algebra.any(
                situation == algebra.point(r) for r in self._implying.get(values, ())
            )
        return self._there(situation).implies(self._there(situation, values[-1]) & known)

    def conclusions(self, query: Point) -> list[Truth]:
        """Return, for each outcome, the truth of: it is forced on the `query`."""
        if not self.added:
            return self._pass(query, ())
        algebra, each = self.algebra, list(product((0, 1), repeat=len(self.model.nodes)))
        direct, complete, searched = [algebra.false] * 2, algebra.false, [algebra.true] * 2
        for choice in product(each, repeat=len(self.situations)):
            added = list(zip(self.situations, choice))
            known, fits = algebra.all(self._implied(*case) for case in added), self._fits(added)
            complete |= known
            for x, forced in enumerate(self._pass(query, added)):
                direct[x] |= known & forced
                searched[x] &= fits.implies(forced)
        return [direct[x] | (~complete & (self._inconsistent | searched[x])) for x in (0, 1)]
