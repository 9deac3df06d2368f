"""Conflicts between precedents, read from what they force."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from cbr.casebase import Casebase
from cbr.definitions.cases import Opposed
from cbr.reasoners.conflicts.base import Mending, Recount
from cbr.reasoners.conflicts.ordered import Ordered, share_opposed
from cbr.reasoners.forcing import Forcing, Group
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import equal_pairs


def narrowed(casebase: Casebase) -> Casebase:
    """Return a sample of cases in a vocabulary that knows only their own numbers, so that work on
    it does not grow with the casebase that it was drawn from."""
    features, ranks = list(casebase.vocabulary), casebase.ranks.copy(order="F")
    for index, feature in enumerate(features):
        if feature.kind == "numeric" and len(feature.values) > len(casebase):
            own = feature.numbers(ranks[:, index])
            ends = [end for end in (feature.minimum, feature.maximum) if end is not None]
            features[index] = fewer = replace(feature, values=np.union1d(own, ends))
            ranks[:, index] = fewer.ranks_at(2 * np.searchsorted(fewer.values, own) + 1)
    vocabulary = casebase.vocabulary.with_features(features)
    return replace(casebase, vocabulary=vocabulary, ranks=ranks.astype(vocabulary.dtype))


def _ordered_pairs(group: Group) -> int:
    """Count the ordered pairs of distinct cases of which the second is surely as strong."""
    lower, upper = group.merits(True), group.merits(False)
    first, kind = order.distinct(lower)  # equal cases are asked about once
    return int(order.count_above(upper, lower[first])[kind].sum() - (lower == upper).all(1).sum())


@dataclass(frozen=True, eq=False)
class PrecedentConflicts(Ordered):
    """Cases conflict when one forces another outcome on the other, in the model and under the
    directions of the precedents that they are `like`."""

    like: Forcing

    @cached_property
    def forcing(self) -> Forcing:
        """The cases as precedents."""
        if self.casebase is self.like.casebase:
            return self.like
        return Forcing(self.casebase, self.like.model, self.like)

    def strength(self, top: bool) -> Array:
        return self.forcing.merits(top)

    @cached_property
    def tables(self) -> list[Opposed]:
        ceilings, floors = self.forcing.in_conflict()
        return [(*floors, *ceilings)]

    def opponents(self, row: int) -> Array:
        return self.forcing.opponents(row)

    @cached_property
    def overall(self) -> Array:
        return np.vstack([self.forcing.side_conflicts(), np.zeros(len(self.casebase), int)])

    @property
    def possible_counts(self) -> Array | None:
        blanks = self.casebase.blanks is not None
        return self.forcing.side_conflicts(False).sum(axis=0) if blanks else None

    @property
    def size(self) -> int:
        return self.forcing.count_pairs()

    def forced_by_earlier(self, times: Array) -> Array:
        """Flag the rows on which earlier cases set both a floor and a ceiling at their outcome. A
        tolerance has no part in that, and a row's own reason has none."""
        forced = np.ones(len(times), bool)
        for group in self.forcing.groups:
            anchors, when = group.anchors, times[group.rows]
            for x in (0, 1):
                own = anchors.graded(x, group.merits(not x), anchors.outcomes)
                stored, asked = anchors.forcing(x, own)
                earlier = np.c_[stored, -when[anchors.rows[x]]], np.c_[asked, 1 - when]
                at_end = anchors.outcomes == anchors.top * (1 - x)
                forced[group.rows] &= (order.count_above(*earlier) > 0) | at_end
        return forced

    @property
    def fitted_to_outcomes(self) -> bool:
        """Whether the directions were found by search, which each shuffle would have to repeat."""
        return self.casebase.solved

    def comparable(self) -> tuple[int, float]:
        comparable, expected = 0, 0.0
        for group in self.forcing.groups:
            lower, ordered = group.merits(True), _ordered_pairs(group)
            comparable += ordered - equal_pairs(lower[(lower == group.merits(False)).all(axis=1)])
            expected += ordered * share_opposed(group.casebase)
        return comparable, expected

    def recount(self) -> Recount:
        """Return the count in the result model, since reasons do not go with other outcomes."""
        plain = replace(self.casebase, origin=replace(self.casebase.origin, reasons={}))
        casebase, known = narrowed(plain).unlearned(), dict[object, int]()

        def expected(group: Group) -> float:
            features = (direction.feature for direction in group.learned)
            key = group.rank, *((f.side, f.kind == "ordered" and f.values) for f in features)
            if key not in known:
                known[key] = _ordered_pairs(group)
            return known[key] * share_opposed(group.casebase)

        def count(outcomes: Array) -> tuple[int, float]:
            forcing = Forcing(replace(casebase, outcomes=outcomes), "result")
            mean = sum(map(expected, forcing.groups))
            return forcing.count_pairs() if mean else 0, mean

        return count

    def relabelling(self, cost: Array, steps: bool) -> Mending:
        if self.like.model == "reason" and any(self.casebase.reasons()):
            raise InputError(
                f"relabelling repairs the result model only. Use {option('model', 'result')}."
            )
        return super().relabelling(cost, steps)
