"""Find the decisions that are per incuriam or overruled, with the order index.

A decision's standing depends only on its own court and on higher ones. So the courts are settled
from the top down, and the dates become further columns of the index. Only a strict court has to be
gone through in order of time, since there a decision depends on the standing of earlier ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cbr.definitions.cases import Opposed
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

if TYPE_CHECKING:
    from cbr.reading.courts import Docket

_BATCH = 1024  # rows in a matrix of conflicts, as for the decisions of a strict court


class Opponents:
    """Queries on the conflicts among `size` cases, given as `tables` that show each conflict from
    both of its sides. If they are `overlapping`, a conflict may be in several of them."""

    def __init__(self, tables: Sequence[Opposed], size: int, overlapping: bool) -> None:
        self._overlapping = overlapping
        self._tables: list[Opposed] = []
        self.involved = np.zeros(size, bool)
        for rows, lower, others, upper in tables:
            places = np.full((2, size), -1)
            places[0, rows], places[1, others] = np.arange(len(rows)), np.arange(len(others))
            self._tables.append((places[0], lower, places[1], upper))
            self.involved[rows] = True

    def _parts(self, asked: Array, among: Array) -> list[Opposed]:
        """Return each table for only the rows `asked` about and those that they are sought `among`,
        which it names by their places in these two arrays."""
        parts = []
        for own, lower, other, upper in self._tables:
            first, second = np.flatnonzero(own[asked] >= 0), np.flatnonzero(other[among] >= 0)
            if len(first) and len(second):
                parts.append((first, lower[own[asked[first]]], second, upper[other[among[second]]]))
        return parts

    def first(self, asked: Array, least: Array, among: Array, figures: Array) -> Array:
        """Return, for each row `asked` about, the first row `among` some others that conflicts with
        it, and whose `figures` all reach its own `least` ones. It is -1 if there is none."""
        found = np.full(len(asked), len(among))
        for first, lower, second, upper in self._parts(asked, among):
            at = order.first_above(np.c_[upper, figures[second]], np.c_[lower, least[first]])
            found[first] = np.minimum(found[first], np.r_[second, len(among)][at])
        rows: Array = np.r_[among, -1][found]
        return rows

    def matrix(self, asked: Array, among: Array) -> Array:
        """Return whether each row `asked` about conflicts with each one `among` some others."""
        flags = np.zeros((len(asked), len(among)), bool)
        for first, lower, second, upper in self._parts(asked, among):
            octets = order.above(upper, lower).view(np.uint8)
            bits = np.unpackbits(octets, axis=1, count=len(second), bitorder="little")
            flags[np.ix_(first, second)] |= bits.view(bool)
        return flags

    def counts(self, asked: Array, among: Array) -> Array:
        """Count, for each row `asked` about, its conflicts `among` some others."""
        counts = np.zeros(len(asked), int)
        if self._overlapping:
            for start in range(0, len(asked), _BATCH):
                check_time()
                batch = slice(start, start + _BATCH)
                counts[batch] = self.matrix(asked[batch], among).sum(axis=1)
            return counts
        for first, lower, _, upper in self._parts(asked, among):
            counts[first] += order.count_above(upper, lower)
        return counts


class _Settling:
    """The standing of the cases of a `docket`, as far as it has been worked out."""

    def __init__(self, docket: Docket, opponents: Opponents) -> None:
        self.docket, self.opponents = docket, opponents
        self.time = np.unique(docket.date, return_inverse=True)[1].astype(np.int32)
        self.never = len(self.time)
        self.ignored, self.overruled_by = np.full((2, len(self.time)), -1)
        self.until = np.full(len(self.time), self.never, np.int32)  # when it was overruled
        # Of equally good causes, the one from the first court and then the first row is named.
        self.in_order = np.lexsort((docket.court, self.time))

    def _deciding(self, courts: Array) -> Array:
        """Return, earliest first, the rows of the flagged `courts` that are in some conflict and
        are not known to be per incuriam."""
        flags = courts[self.docket.court] & self.opponents.involved & (self.ignored < 0)
        rows: Array = self.in_order[flags[self.in_order]]
        return rows

    def _hold_to(self, rows: Array, binding: Array) -> Array:
        """Mark as per incuriam the `rows` that conflict with one of the `binding` rows that was in
        good standing when their day began. Return the other rows."""
        time = self.time
        least, spans = np.c_[1 - time[rows], time[rows]], np.c_[-time[binding], self.until[binding]]
        self.ignored[rows] = self.opponents.first(rows, least, binding, spans)
        left: Array = rows[self.ignored[rows] < 0]
        return left

    def _hold_to_each_other(self, rows: Array) -> Array:
        """Do as `_hold_to` for the `rows` of a strict court, earliest first, among themselves."""
        check_time()
        if len(rows) > _BATCH:
            earlier = self._hold_to_each_other(rows[: len(rows) // 2])
            later = self._hold_to(rows[len(rows) // 2 :], earlier)
            return np.concatenate([earlier, self._hold_to_each_other(later)])
        time, good = self.time[rows, None], np.ones(len(rows), bool)
        against = self.opponents.matrix(rows, rows) & (time > time.T) & (self.until[rows] >= time)
        for at in np.flatnonzero(against.any(axis=1)).tolist():
            if (binding := against[at] & good).any():
                good[at], self.ignored[rows[at]] = False, rows[binding.argmax()]
        left: Array = rows[good]
        return left

    def _overrule(self, rows: Array, court: int) -> None:
        """Find the first decision that overrules each of these `rows` of a `court`, and each of its
        cases that another names."""
        docket, time = self.docket, self.time
        later = self._deciding(docket.courts.may_overrule[:, court])
        causes = self.opponents.first(rows, time[rows, None] + 1, later, time[later, None])
        self.overruled_by[rows] = causes
        self.until[rows[causes >= 0]] = time[causes[causes >= 0]]
        for cause, row in docket.named[docket.court[docket.named[:, 1]] == court].tolist():
            if self.ignored[cause] < 0 and time[cause] <= self.until[row]:
                self.overruled_by[row], self.until[row] = cause, time[cause]

    def settle(self, court: int) -> None:
        """Settle the cases of a `court`, once those of all higher courts are settled."""
        courts = self.docket.courts
        own = np.arange(len(courts.names)) == court
        rows = self._hold_to(self._deciding(own), self._deciding(courts.binds[:, court] & ~own))
        self._overrule(rows, court)
        if not courts.may_overrule[court, court]:
            self._hold_to_each_other(rows)


def settled(docket: Docket, opponents: Opponents) -> tuple[Array, Array]:
    """Return two rows for each case of a `docket`, each -1 if there is none: the earliest binding
    decision against which it is per incuriam, and the first decision that overruled it."""
    work = _Settling(docket, opponents)
    for court in np.unique(docket.court).tolist():
        check_time()
        work.settle(court)
    return work.ignored, np.where(work.ignored < 0, work.overruled_by, -1)
