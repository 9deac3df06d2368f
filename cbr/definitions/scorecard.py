"""A scorecard: each feature gives whole points, and cut-offs turn their sum into an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from cbr.definitions.algebra import Point, Truth
from cbr.definitions.cases import Cases, Definition, Refits


@dataclass(frozen=True, eq=False)
class Points(Definition):
    """One fitted card. For each feature, `steps` has pairs of a rank and the points from that rank
    up, starting at rank 0. They rise or they fall, and the least is 0. A situation's outcome is the
    number of `cuts` that the sum of its points reaches.

    The card is what some cases taught, so it says nothing of other cases.
    """

    steps: Sequence[Sequence[tuple[int, int]]]
    cuts: Sequence[int]
    title = "the scorecard"
    fitted = True

    def _levels(self, query: Point, index: int) -> list[tuple[int, Truth]]:
        """Return each number of points that the feature at `index` can give, with the truth of: it
        gives the `query` at least so many."""
        found = [(0, query.algebra.true)]
        for (_, below), (rank, above) in pairwise(self.steps[index]):
            reached = query.reaches(index, rank)
            found.append((above, reached) if above > below else (below, ~reached))
        return found

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        if cases.added or cases.presence is not None:
            raise Refits(
                "a scorecard is fitted anew when its cases change, which no circuit describes."
            )
        algebra = cases.algebra
        # reached[n] is the truth of: the features so far give at least n points.
        reached = [algebra.true]
        for index in (index for index, steps in enumerate(self.steps) if len(steps) > 1):
            levels = self._levels(query, index)
            reached = [
                algebra.any(
                    given & reached[max(0, total - points)]
                    for points, given in levels
                    if total - points < len(reached)
                )
                for total in range(len(reached) + max(points for points, _ in levels))
            ]
        passed = (
            reached[max(0, cut)] if cut < len(reached) else algebra.false for cut in self.cuts
        )
        return [this & ~above for this, above in pairwise([algebra.true, *passed, algebra.false])]
