"""Any definition, applied within groups of cases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cbr.definitions.algebra import FALSE, Point, Truth
from cbr.definitions.cases import Cases, Definition, Opposed


@dataclass(frozen=True, eq=False)
class InGroups(Definition):
    """What the definition `inner` concludes from just those cases that have the query's own value
    of the feature at `index`. If it is fitted to its cases, `own` gives each group's by rank."""

    inner: Definition
    index: int
    own: Callable[[int], Definition] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "fitted", self.inner.fitted)

    def _has(self, point: Point, rank: int) -> Truth:
        return point.between(self.index, rank, rank)

    def _groups(self, cases: Cases, query: Point) -> Iterator[tuple[Truth, Definition, Cases]]:
        """Yield each group that the `query` may be in: the truth of its being so, its definition
        and its cases."""
        for rank in range(cases.algebra.vocabulary[self.index].size):
            if (member := self._has(query, rank)).literal != FALSE:
                stored = cases.take(np.flatnonzero(cases.ranks[:, self.index] == rank))
                added = (
                    replace(case, present=case.present & self._has(case.situation, rank))
                    for case in cases.added
                )
                inner = self.inner if self.own is None else self.own(rank)
                yield member, inner, replace(stored, added=tuple(added))

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        each = (
            [member & truth for truth in inner.conclusions(own, query)]
            for member, inner, own in self._groups(cases, query)
        )
        return list(map(cases.algebra.any, zip(*each)))

    def opposed(self, cases: Cases) -> Iterator[Opposed]:
        for rank in np.unique(cases.ranks[:, self.index]):
            rows = np.flatnonzero(cases.ranks[:, self.index] == rank)
            for first, lower, second, upper in self.inner.opposed(cases.take(rows)):
                yield rows[first], lower, rows[second], upper

    def includes(self, larger: Point, smaller: Point) -> Truth:
        return self.inner.includes(larger, smaller)

    def nearest(self, cases: Cases, query: Point, outcome: int) -> Truth:
        groups = self._groups(cases, query)
        return cases.algebra.any(m & inner.nearest(own, query, outcome) for m, inner, own in groups)
