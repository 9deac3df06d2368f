"""How often some answers defy the other past cases, beside how often the decisions do."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cbr.reasoners.forcing import Forcing, Group
from solvers.dominance import order
from solvers.dominance.bitsets import Array

LEVEL = 0.05
_FEWEST = 10  # independent cases, below which no interval is given
# Each case is also a precedent for others, so the cases are not independent, and a variance is
# multiplied. One conflict can flag both its cases, which doubles the variance of a count. A mean
# share is like a U-statistic of pairs, whose variance is up to four times the naive one.
FLAGS, SHARES = 2, 4
_ADDED = 4  # discordant cases, as in Agresti and Coull's interval, for when few were seen


@dataclass(frozen=True)
class Excess:
    """How much the `model` defies precedent, and how much the past `decisions` do, as shares on the
    same number of `cases`.

    The model's share less the decisions' has a 95% interval from `low` to `high`, which is None
    for too few cases. The model `defies` precedent "more" or "less" if that excludes zero. None
    means "not shown", and never "the same".
    """

    cases: int
    model: float | None = None
    decisions: float | None = None
    low: float | None = None
    high: float | None = None
    defies: Literal["more", "less"] | None = None


class OtherCases:
    """What the other cases of some `precedents` force on each case, however blanks are filled.

    `forcing` counts, for each case, the others that set it a floor or a ceiling. `setting` has the
    row that sets its lowest ceiling and the row that sets its highest floor, or -1. Of equals, that
    is the one with the fewest conflicts. A case is `torn` if those two conflict.
    """

    def __init__(self, precedents: Forcing) -> None:
        casebase = precedents.casebase
        self._groups, self._outcomes = precedents.groups, casebase.outcomes.astype(int)
        self._tolerated, self._top = casebase.tolerated(), len(casebase.vocabulary.outcomes) - 1
        self.setting = np.full((2, len(casebase)), -1)
        for group in self._groups:
            for x in (0, 1):
                self.setting[x, group.rows] = self._tightest(group, x)
        self.forcing = self._counts(0, self._top - 1) + self._counts(1, self._tolerated[0] + 1)
        self._ceiling = np.r_[self._tolerated[self._outcomes], self._top][self.setting[0]]
        self._floor = np.r_[self._outcomes, 0][self.setting[1]]
        self.torn = self._floor > self._ceiling

    def _tightest(self, group: Group, x: int) -> Array:
        """Return, for each case of a `group`, the other row that binds it most on side `x`."""
        anchors = group.clashing()
        if not len(rows := group.rows[anchors.rows[x]]):
            return np.full(len(group.rows), -1)
        stored, asked = anchors.forcing(x, anchors.graded(x, group.merits(not x), None))
        ranked = np.lexsort((anchors.conflicts[x], self._outcomes[rows] * (1 - 2 * x)))
        rows, firsts = rows[ranked].tolist(), order.some_above(stored[ranked], asked, 2)
        others = zip(group.rows.tolist(), firsts)
        return np.array([next((rows[i] for i in at if rows[i] != own), -1) for own, at in others])

    def _counts(self, x: int, grades: Array | int) -> Array:
        """Count for each case the others that force it to at least (`x` is 1), or to at most (`x`
        is 0), its entry in `grades`."""
        found = np.zeros(len(self._outcomes), int)
        grades = found + grades
        for group in self._groups:
            anchors, own = group.clashing(), grades[group.rows]
            stored, asked = anchors.forcing(x, anchors.graded(x, group.merits(not x), own))
            counts = order.count_above(stored, asked)
            counts[anchors.rows[x]] -= (stored >= asked[anchors.rows[x]]).all(axis=1)
            found[group.rows] = np.where((x <= own) & (own < self._top + x), counts, 0)
        return found

    def defied(self, answers: Array) -> Array:
        """Return, for each case, the row of a precedent that rules out its entry in `answers`, or
        -1. Precedents that conflict on a case rule nothing out."""
        below, above = self._tolerated[answers] < self._floor, answers > self._ceiling
        found = np.where(below, self.setting[1], np.where(above, self.setting[0], -1))
        return np.where(self.torn, -1, found)

    def against(self, answers: Array) -> Array:
        """Count for each case the others that rule out its entry in `answers`."""
        found: Array = self._counts(0, answers - 1) + self._counts(1, self._tolerated[answers] + 1)
        return found


def excess(
    model: Array, decisions: Array, inflation: float, clusters: Array | None = None
) -> Excess:
    """Compare two measures of defiance between 0 and 1, which are paired by case. The variance is
    multiplied by the `inflation`. Cases with the same number in `clusters` are not independent."""
    from scipy.special import stdtrit

    if not (size := len(model)):
        return Excess(0)
    shares = float(model.mean()), float(decisions.mean())
    units = np.arange(size) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    if (count := int(units.max()) + 1) < _FEWEST:
        return Excess(size, *shares)
    gap = shares[0] - shares[1]
    sums = np.bincount(units, model.astype(float) - decisions - gap)
    squares = sums @ sums * count / (count - 1) + _ADDED * (size / count) ** 2
    margin = float(stdtrit(count - 1, 1 - LEVEL / 2) * np.sqrt(inflation * squares) / size)
    low, high = max(-1.0, gap - margin), min(1.0, gap + margin)
    return Excess(size, *shares, low, high, "more" if low > 0 else "less" if high < 0 else None)
