"""Conflicts between twins: cases with the same facts and different outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cbr.definitions.cases import Opposed
from cbr.reasoners.conflicts.base import Recount
from cbr.reasoners.conflicts.ordered import Ordered, share_opposed
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import equal_pairs


@dataclass(frozen=True, eq=False)
class Twins(Ordered):
    """Cases conflict when the reasoner cannot tell their facts apart, yet their outcomes differ by
    more than any tolerance.

    `rounding` maps the name of each feature that has thresholds to the rank that each of its ranks
    is rounded to. As an order, each case is as strong as its twins and comparable with no other.
    """

    rounding: Mapping[str, Array] = field(default_factory=dict)

    @cached_property
    def kinds(self) -> Array:
        """A number for each row, which two rows share just if their facts are the same."""
        ranks, vocabulary = self.casebase.ranks, self.casebase.vocabulary
        if self.rounding:
            ranks = ranks.copy(order="F")
            for name in filter(vocabulary.__contains__, self.rounding):
                index = vocabulary.index(name)
                ranks[:, index] = self.rounding[name][ranks[:, index]]
        return order.distinct(ranks)[1].astype(np.int64)

    def strength(self, top: bool) -> Array:
        return np.column_stack([self.kinds, -self.kinds])

    @cached_property
    def tables(self) -> list[Opposed]:
        lower, higher = (np.flatnonzero(line) for line in self.overall[:2])
        levels, outcomes = self.strength(True), self.casebase.outcomes.astype(int)
        floors = np.c_[levels[higher], 1 - outcomes[higher]]
        tolerated = self.casebase.tolerated()[outcomes[lower]]
        return [(higher, floors, lower, np.c_[levels[lower], -tolerated])]

    def opponents(self, row: int) -> Array:
        twins, tolerated = np.flatnonzero(self.kinds == self.kinds[row]), self.casebase.tolerated()
        own, theirs = self.casebase.outcomes[row], self.casebase.outcomes[twins]
        others: Array = twins[(theirs > tolerated[own]) | (own > tolerated[theirs])]
        return others

    def tally(self, codes: Array) -> Array:
        """Count by sorting. Twins then lie side by side, in the order of their outcomes."""
        alike = order.distinct(np.array([self.kinds, codes]).T)[1].astype(np.int64)
        paired, tolerated = np.flatnonzero(np.bincount(alike)[alike] > 1), self.casebase.tolerated()
        scale = len(tolerated)
        keys = alike[paired] * scale + self.casebase.outcomes[paired]
        first, kind = order.distinct(keys[:, None])
        keys, before = keys[first], np.r_[0, np.bincount(kind).cumsum()]
        own = keys % scale

        def place(outcome: Array | int) -> Array:
            """Return the place in the sorted rows of the first twin with at least this outcome."""
            found: Array = before[np.searchsorted(keys, keys - own + outcome)]
            return found

        counts = np.zeros((3, len(codes)), int)
        counts[0, paired] = (place(scale) - place(tolerated[own] + 1))[kind]
        counts[1, paired] = (place(np.searchsorted(tolerated, own)) - place(0))[kind]
        return counts

    def forced_by_earlier(self, times: Array) -> Array:
        """Flag the rows that have an earlier twin with their own outcome."""
        same = order.distinct(np.array([self.kinds, self.casebase.outcomes]).T)[1]
        first = np.full(len(times), times.max(initial=0))
        np.minimum.at(first, same, times)
        flags: Array = first[same] < times
        return flags

    @property
    def fitted_to_outcomes(self) -> bool:
        return bool(self.rounding)

    def comparable_rows(self) -> Array:
        flags: Array = np.bincount(self.kinds)[self.kinds] > 1
        return flags

    def comparable(self) -> tuple[int, float]:
        alike = equal_pairs(self.kinds)
        return alike, 2 * alike * share_opposed(self.casebase)

    def recount(self) -> Recount:
        alike = equal_pairs(self.kinds)

        def count(outcomes: Array) -> tuple[int, float]:
            if self.casebase.tolerance:
                shuffled = self.on(replace(self.casebase, outcomes=outcomes))
                return shuffled.size, shuffled.comparable()[1]
            # Shuffling clusters may repeat or drop outcomes, so their shares are taken afresh.
            opposed = 1 - equal_pairs(outcomes) / max(1, len(outcomes) * (len(outcomes) - 1) // 2)
            return alike - equal_pairs(self.kinds, outcomes), alike * opposed

        return count
