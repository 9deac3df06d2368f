"""The precedents that a card cites, and how a case compares with them on balance."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bcl.space.order import Order
from bcl.space.vocabulary import Situation, Value
from cbr.casebase import Casebase
from cbr.reasoners.scorecard.card import Card, Ranges
from solvers.dominance.bitsets import Array
from solvers.dominance.nearly import least_exceeding
from solvers.dominance.sorting import distinct

NONE = -1  # the row of a precedent that does not exist


class Fact(NamedTuple):
    """A `feature` on which a case has this `value`, and a precedent has `theirs`; a blank is "?".
    `points` is the case's points for it, less the precedent's."""

    feature: str
    value: Value
    theirs: Value
    points: float


@dataclass(frozen=True)
class Balance:
    """How a case compares with the precedent that has this `id`, `outcome` and `score`.

    The precedent is cited for a higher outcome if `upward`, and else for a lower one. For that
    side, the case is `worse` than the precedent in some facts and `better` in others, and blanks
    leave some `unknown`. Those with most points come first. The points of all three add up to the
    case's score less the precedent's.
    """

    id: str
    outcome: str
    score: float
    upward: bool
    worse: list[Fact]
    better: list[Fact]
    unknown: list[Fact]

    @property
    def a_fortiori(self) -> bool:
        """Whether the case is at least as strong for that side in every feature."""
        return not self.worse and not self.unknown

    @property
    def gained(self) -> float:
        """The case's score less the precedent's."""
        facts = [*self.worse, *self.better, *self.unknown]
        return float(sum(Decimal(str(fact.points)) for fact in facts))

    def to_json(self) -> dict[str, object]:
        """Return the comparison as plain data."""
        facts = {"worse": self.worse, "better": self.better, "unknown": self.unknown}
        listed = {name: [fact._asdict() for fact in own] for name, own in facts.items()}
        return {**vars(self), "a_fortiori": self.a_fortiori, **listed}


class Rows(NamedTuple):
    """Cases as `ranks`, with any `blanks`, and with their `totals` on a card."""

    ranks: Array
    blanks: Array | None
    totals: Array

    def take(self, rows: Array) -> "Rows":
        """Return only these `rows`."""
        blanks = None if self.blanks is None else self.blanks[rows]
        return Rows(self.ranks[rows], blanks, self.totals[rows])


class Cited(NamedTuple):
    """For each case, the row of a precedent or `NONE`, and whether it is cited `upward`."""

    rows: Array
    upward: Array


class Citing:
    """The search for precedents among the cases of a `casebase` that are in line with a `card`.

    The best precedent is the one than which a case is worse in the fewest features, then the
    nearest in score, and then the strongest. A feature counts even if it gives no points, and a
    blank counts if any value of it would.
    """

    def __init__(self, card: Card, casebase: Casebase) -> None:
        self.card, self.casebase = card, casebase
        self.past = self.rows(casebase.ranks, casebase.blanks)
        self._amounts, self._order = (
            isinstance(card.noise, Ranges),
            Order.of_strength(card.vocabulary),
        )
        self._pools: dict[tuple[int, int, bool], tuple[Array, Array, Array]] = {}

    def rows(self, ranks: Array, blanks: Array | None = None) -> Rows:
        """Return the cases with these `ranks` and `blanks`, with their totals."""
        return Rows(ranks, blanks, self.card.totals(ranks, blanks))

    @cached_property
    def in_line(self) -> Array:
        """Flags on the past cases that got the card's outcome, or an amount within its range."""
        card, totals, outcomes = self.card, self.past.totals, self.casebase.outcomes
        if not self._amounts:
            return np.asarray(card.outcomes(totals) == outcomes)
        (low, high), amounts = card.ranges(totals), self.casebase.scale[outcomes]
        return (low <= amounts) & (amounts <= high)

    def _levels(self, cases: Rows, upward: bool, best: bool) -> Array:
        """Return how much each feature of the `cases` favours one side, with each blank at its
        `best` for that side or else at its worst, which may lie beyond every known number."""
        levels = self._order.favour(cases.ranks, int(upward))
        if cases.blanks is None:
            return levels
        beyond = [f.unbounded((f.side == upward) == best) for f in self.card.vocabulary]
        ends = self._order.top + beyond if best else -np.array(beyond, int)
        return np.where(cases.blanks, ends.astype(levels.dtype), levels)

    def _pool(self, low: int, high: int, upward: bool) -> tuple[Array, Array, Array]:
        """Return the distinct cases in line whose outcomes are from `low` to `high`, strongest for
        one side first: their rows, their levels, and how far each total is against that side."""
        if (key := (low, high, upward)) not in self._pools:
            outcomes = self.casebase.outcomes
            rows = np.flatnonzero(self.in_line & (low <= outcomes) & (outcomes <= high))
            levels, sign = self._levels(self.past.take(rows), upward, True), 1 if upward else -1
            keys = -sign * self.past.totals[rows]
            if self._amounts:  # of equal cases, the one whose amount is nearest to its score
                errors = self.casebase.scale[outcomes[rows]] - self.card.scores(-sign * keys)
                by_error = np.lexsort([errors, abs(errors)])
                rows, levels, keys = rows[by_error], levels[by_error], keys[by_error]
            first = distinct(np.c_[keys, distinct(-levels)[1]])[0]
            self._pools[key] = rows[first], levels[first], keys[first]
        return self._pools[key]

    def _best(self, cases: Rows, low: int, high: int, upward: bool) -> Array:
        """Return the row of the best precedent, with an outcome from `low` to `high`, than which
        each of the `cases` is at least as strong on balance for one side."""
        rows, levels, keys = self._pool(low, high, upward)
        asked, own = self._levels(cases, upward, False), -cases.totals if upward else cases.totals
        first, kinds = distinct(asked)
        if cases.blanks is not None:  # a blank and a value at its level may differ in points
            first, kinds = distinct(np.c_[kinds, own])
        found = least_exceeding(levels, asked[first], np.searchsorted(keys, own[first]))
        return np.append(rows, NONE).take(found[kinds])

    def _rival(self, cases: Rows, low: int, high: int, upward: bool) -> Array:
        """Do as `_best` does for cases that are weaker on balance than all those precedents, of
        which the weakest is then the nearest."""
        rows, levels, keys = self._pool(low, high, upward)
        nearest = np.argsort(-keys, kind="stable")
        asked = self._levels(cases, upward, False)
        found = least_exceeding(levels[nearest], asked, np.zeros(len(asked), int))
        return np.append(rows[nearest], NONE).take(found)

    def supporting(self, cases: Rows, upward: Array | None = None) -> Cited:
        """Return a precedent for the card's answer to each of the `cases`.

        It has that outcome, or any amount. It is cited `upward`, with a score that is no higher, or
        else downward. By default the lowest outcome is cited downward and the highest upward. Any
        other is cited upward if it can be, and else downward.
        """
        outcomes, top = self.card.outcomes(cases.totals), len(self.card.cuts)
        found = np.full(len(outcomes), NONE)
        ways = (outcomes > 0) | self._amounts if upward is None else upward.copy()
        for low, high in [(0, top)] if self._amounts else ((x, x) for x in np.unique(outcomes)):
            for way in (True, False):
                usual = high > 0 if way else low < top
                wanted = usual if upward is None else upward == way
                at = np.flatnonzero((low <= outcomes) & (outcomes <= high) & (found < 0) & wanted)
                if len(at):
                    found[at] = self._best(cases.take(at), low, high, way)
                    ways[at[found[at] != NONE]] = way
        return Cited(found, ways)

    def opposing(self, cases: Rows, upward: Array) -> Cited:
        """Return the best precedent for the other side of each of the `cases`: for a higher outcome
        than the card's where `upward`, and else for a lower one.

        An amount has no sides, so there it is the best bound of that kind, as `supporting` gives
        it.
        """
        if self._amounts:
            return self.supporting(cases, upward)
        outcomes, found = self.card.outcomes(cases.totals), np.full(len(upward), NONE)
        for x, way in set(zip(outcomes.tolist(), upward.tolist())):
            at = np.flatnonzero((outcomes == x) & (upward == way))
            low, high = (x + 1, len(self.card.cuts)) if way else (0, x - 1)
            found[at] = self._rival(cases.take(at), low, high, way)
        return Cited(found, upward)

    def of(self, situation: Situation) -> Rows:
        """Return one `situation`, in the card's vocabulary, as rows."""
        blanks = np.isin(np.arange(len(situation.ranks)), situation.blank)[None]
        ranks = self.card.vocabulary.matrix([situation.ranks])
        return self.rows(ranks, blanks if situation.blank else None)

    def balance(self, situation: Situation, row: int, upward: bool) -> Balance | None:
        """Return how a `situation` compares with the precedent in a `row`, or None for `NONE`."""
        if row == NONE:
            return None
        card, precedent = self.card, self.casebase[row]
        ours, theirs = self.of(situation), self.past.take(np.array([row]))
        own, needed = self._levels(ours, upward, False)[0], self._levels(theirs, upward, True)[0]
        blank = {*situation.blank, *precedent.situation.blank}
        worse, better, unknown = list[Fact](), list[Fact](), list[Fact]()
        for index in sorted({*np.flatnonzero(own != needed).tolist(), *blank}):
            gained = card.points(index, *ours[:2]) - card.points(index, *theirs[:2])
            values = situation.value(index), precedent.situation.value(index)
            kind = better if own[index] >= needed[index] else unknown if index in blank else worse
            kind.append(Fact(card.vocabulary.names[index], *values, card.in_units(gained).item()))
        for facts in (worse, better, unknown):
            facts.sort(key=lambda fact: -abs(fact.points))
        score = card.scores(theirs.totals).item()
        return Balance(precedent.id, str(precedent.outcome), score, upward, worse, better, unknown)
