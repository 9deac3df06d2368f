"""A fitted card, and what it says of rows of ranks."""

from bisect import bisect_right
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from bcl.space.vocabulary import Vocabulary
from cbr.reasoners.scorecard.likelihood import logistic
from solvers.dominance.bitsets import Array

COVERED = 0.8  # the share of amounts that their ranges should hold


class Steps(NamedTuple):
    """One feature's whole `points`, from each of the ranks `starts` up to the next. The first start
    is 0, and the least points are 0. A `blank` gets the mean points of the past cases, rounded,
    unless past blanks fared clearly better or worse."""

    starts: Array
    points: Array
    blank: int

    def at(self, ranks: Array) -> Array:
        """Return the points at these `ranks`."""
        found: Array = self.points[np.searchsorted(self.starts, ranks, "right") - 1]
        return found

    def of(self, rank: int) -> int:
        """Return the points at one `rank`."""
        return int(self.points[bisect_right(self.starts, rank) - 1])


class Line(NamedTuple):
    """One line of a card: a case gets these `points` if its `feature` is as `when` says. The line
    covers the ranks from `low` to `high`, which are None on the line for a blank."""

    feature: str
    when: str
    points: float
    low: int | None
    high: int | None


@dataclass(frozen=True, eq=False)
class Odds:
    """The probabilities of outcomes: a point adds `per_point` to the log odds of a higher one, and
    the odds of exceeding each outcome are even at its total in `even`."""

    per_point: float
    even: Array

    def probabilities(self, totals: Array) -> Array:
        """Return a row for each of the `totals`, with the probability of each outcome."""
        above = logistic(self.per_point * (totals[:, None] - self.even))
        return -np.diff(above, prepend=1.0, append=0.0, axis=1)


@dataclass(frozen=True, eq=False)
class Ranges:
    """How far amounts lie from their scores. The totals are split into bands at the `edges`. Each
    band has a row of `errors`: the amount less the typical one at the low end of the range, at its
    middle, and at its high end."""

    edges: Array
    errors: Array
    signed: bool = True  # whether an amount can be negative

    def at(self, totals: Array) -> Array:
        """Return the low, the middle and the high error, each for all the `totals`."""
        found: Array = self.errors[np.searchsorted(self.edges, totals, "right")].T
        return found


@dataclass(frozen=True, eq=False, repr=False)
class Card:
    """A scorecard over a `vocabulary`, with `steps` for each feature.

    A case's *total* is the sum of its whole points. Its outcome's number is how many of the `cuts`
    the total reaches. Its *score* is `base` + `unit` × total, which for amounts is an amount, and
    otherwise the total itself. `noise` says how outcomes scatter about their scores.
    """

    vocabulary: Vocabulary
    steps: list[Steps]
    cuts: Array
    noise: Odds | Ranges
    unit: float = 1
    base: float = 0

    def __repr__(self) -> str:
        return f"<Card of {len(self.lines())} lines on {len(self.used)} features>"

    @property
    def used(self) -> list[int]:
        """The indices of the features that can give points."""
        return [index for index, steps in enumerate(self.steps) if len(steps.starts) > 1]

    def points(self, index: int, ranks: Array, blanks: Array | None = None) -> Array:
        """Return the whole points of the feature at `index`, for rows of `ranks` and `blanks`."""
        steps = self.steps[index]
        points = steps.at(ranks[:, index])
        return points if blanks is None else np.where(blanks[:, index], steps.blank, points)

    def totals(self, ranks: Array, blanks: Array | None = None) -> Array:
        """Return the sum of the whole points of each row of `ranks`, with any `blanks`."""
        totals = np.zeros(len(ranks), int)
        for index in self.used:
            totals += self.points(index, ranks, blanks)
        return totals

    def extremes(self, ranks: Array, blanks: Array | None) -> tuple[Array, Array]:
        """Return the least and the greatest total of each row of `ranks`, over all the values that
        its `blanks` may have."""
        totals = self.totals(ranks, blanks)
        if blanks is None:
            return totals, totals
        least = totals - blanks @ np.array([steps.blank for steps in self.steps])
        return least, least + blanks @ np.array([steps.points.max() for steps in self.steps])

    def outcomes(self, totals: Array) -> Array:
        """Return the number of the outcome of each of the `totals`. That is the likeliest one or,
        for amounts, the past amount that is nearest to the score."""
        return np.searchsorted(self.cuts, totals, "right")

    def in_units(self, points: Array) -> Array:
        """Return whole `points` in the units of the score, free of binary rounding."""
        if self.unit >= 1:
            return points * self.unit
        return np.round(points * self.unit, self._decimals)

    @property
    def _decimals(self) -> int:
        return -int(Decimal(str(self.unit)).as_tuple().exponent)

    def scores(self, totals: Array) -> Array:
        """Return the score of each of the `totals`."""
        return self.in_units(totals + round(self.base / self.unit))

    def typical(self, totals: Array) -> Array:
        """Return the typical amount at each of the `totals`. That is the score, but it is never
        negative unless some past amount was."""
        return self._possible(self.scores(totals))

    def _possible(self, amounts: Array) -> Array:
        unsigned = isinstance(self.noise, Ranges) and not self.noise.signed
        return np.maximum(amounts, 0) if unsigned else amounts

    def ranges(self, totals: Array) -> tuple[Array, Array]:
        """Return the low and the high end of the 80% range of an amount, for each of the
        `totals`."""
        assert isinstance(self.noise, Ranges)
        ends = (self.typical(totals) + self.noise.at(totals)).round(self._decimals + 1)
        return self._possible(ends[0]), self._possible(ends[2])

    def chances(self, totals: Array, outcomes: Array, scale: Array) -> Array:
        """Return how likely a case with each of the `totals` is to get its one of the `outcomes`,
        or one further out on the same side. Amounts are on this `scale`, and beyond their ranges
        are taken to thin out as the logistic law does."""
        if isinstance(self.noise, Ranges):
            low, middle, high = self.noise.at(totals)
            errors = scale[outcomes] - self.typical(totals) - middle
            reach = np.maximum(np.where(errors > 0, high - middle, middle - low), self.unit / 2)
            return logistic(-abs(errors) / reach * np.log((1 + COVERED) / (1 - COVERED)))
        even = np.r_[-np.inf, self.noise.even, np.inf]
        margins = np.minimum(totals - even[outcomes], even[1:][outcomes] - totals)
        return logistic(self.noise.per_point * margins)

    def expected(self, totals: Array) -> Array:
        """Return the number of the outcome to expect at each of the `totals`. For grades it is the
        mean under their probabilities, which rises even while the likeliest one stays the same."""
        if isinstance(self.noise, Ranges):
            return self.outcomes(totals)
        return self.noise.probabilities(totals) @ np.arange(len(self.cuts) + 1)

    def cut_offs(self) -> dict[str, int]:
        """Return the least score of each outcome that some score gives, lowest first. It is empty
        for amounts, where the score is the answer."""
        if isinstance(self.noise, Ranges):
            return {}
        most = sum(int(steps.points.max()) for steps in self.steps)
        least = np.unique(np.r_[0, self.cuts[(self.cuts > 0) & (self.cuts <= most)]])
        return {self.vocabulary.outcomes[x]: int(n) for x, n in zip(self.outcomes(least), least)}

    def lines(self, blanks: bool = False) -> list[Line]:
        """Return the lines of the card, with the features that give most points first. Each value
        is on one line of its feature. With `blanks`, each feature has a line for a blank too."""
        lines = []
        for index in sorted(self.used, key=lambda index: -self.steps[index].points.max()):
            feature, steps = self.vocabulary[index], self.steps[index]
            ends = [*steps.starts[1:].tolist(), feature.size]
            *points, blank = self.in_units(np.r_[steps.points, steps.blank]).tolist()
            for start, end, own in zip(steps.starts.tolist(), ends, points):
                lines.append(Line(feature.name, self._when(index, start, end), own, start, end - 1))
            if blanks:
                lines.append(Line(feature.name, "blank", blank, None, None))
        return lines

    def _when(self, index: int, start: int, end: int) -> str:
        """Return words for the ranks from `start` up to, but without, `end`."""
        feature = self.vocabulary[index]
        if feature.kind == "factor":
            return "yes" if start else "no"
        if feature.kind != "numeric":
            return ", ".join(f"“{own}”" if "," in own else own for own in feature.values[start:end])
        if not start:
            return f"below {feature.value(end)}"
        if end == feature.size:
            return f"{feature.value(start)} or more"
        return f"{feature.value(start)} to below {feature.value(end)}"
