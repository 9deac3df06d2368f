"""Conflicts that come from an order of strength, as precedent's and twins' do.

Two cases conflict when the one with the lower outcome is at least as strong. That relation is
transitive, so a cheapest repair is a minimum cut (König, 1931; for grades, Dilworth, 1950).
"""

from dataclasses import dataclass, replace

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from cbr.casebase import Casebase
from cbr.definitions.cases import Opposed
from cbr.reasoners.conflicts.base import Conflicts, Mending, members
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.vertex_cover import cheapest_covers


def share_opposed(casebase: Casebase) -> float:
    """Return the share of ordered pairs of cases in which the first has the higher outcome, beyond
    any tolerance. No shuffle of the outcomes changes it."""
    tally, size = np.bincount(casebase.outcomes, minlength=len(casebase.scale)), len(casebase)
    return int(tally @ (size - tally.cumsum()[casebase.tolerated()])) / max(1, size * (size - 1))


def _moves(table: Opposed, cost: Array) -> Array:
    """Return two cheapest repairs of a `table`: the one that lowers most cases, and the one that
    lowers fewest. Each gives a row -1 if its outcome is too high, 1 if too low, and otherwise 0."""
    higher, floors, lower, ceilings = table
    nodes, levels, costs = (list[Array]() for _ in range(3))
    for rows, own in ((higher, floors), (lower, ceilings)):  # equal cases stand or fall together
        first, node = order.distinct(own)
        nodes.append(node + sum(map(len, levels)))
        levels.append(own[first])
        costs.append(np.bincount(node, cost[rows]).astype(int))
    covers, moves = cheapest_covers(*levels, *costs), np.zeros((2, len(cost)), np.int8)
    moves[:, lower] = covers[:, nodes[1]]
    moves[:, higher] = np.where(covers[:, nodes[0]], -1, moves[:, higher])
    return moves


def _membership(moves: Array) -> Array:
    """Say whether each row is in "no", "some" or "every" cheapest repair, given the `moves` of the
    two extreme ones.

    Every cheapest repair lies between those two. A grade that one lowers and the other raises may
    or may not stay unchanged in a third, so it is marked "some or every".
    """
    lowest, highest = np.sign(moves)
    kinds = np.where(lowest * highest < 0, 3, abs(lowest + highest))
    names: Array = np.array(["no", "some", "every", "some or every"])[kinds]
    return names


def _highest_below(lower: Array, grades: Array, upper: Array, none: Array) -> Array:
    """Return, for each row of `upper`, the highest of the `grades` of the rows of `lower` at or
    below it, but at least its entry in `none`."""
    falling = np.argsort(-grades, kind="stable")
    first = order.first_above(-lower[falling], -upper)
    return np.where(first < 0, none, np.maximum(none, np.r_[grades[falling], 0][first]))


@dataclass(frozen=True, eq=False)
class Ordered(Conflicts):
    """Conflicts from an order of `strength`. They have just one of the `tables`, in which the case
    with the higher outcome comes first, so that each pair is there once."""

    def strength(self, top: bool) -> Array:
        """Return the levels of each row, with its blanks filled at the `top` or at the bottom."""
        raise NotImplementedError

    def without(self, feature: str) -> Conflicts:
        casebase = replace(self.casebase, constraints=())
        if feature == casebase.within:
            casebase = replace(casebase, within=None)
        return self.on(casebase.set_aside([feature]))

    def tally(self, codes: Array) -> Array:
        counts, size = np.zeros((3, len(codes)), int), int(codes.max(initial=0)) + 1
        ((higher, floors, lower, ceilings),) = self.tables
        for high, low in zip(members(codes[higher], size), members(codes[lower], size)):
            counts[0, lower[low]], counts[1, higher[high]] = order.count_pairs(
                ceilings[low], floors[high]
            )
        return counts

    @property
    def repair_work(self) -> int:
        return int(np.count_nonzero(self.counts))

    def removal(self, cost: Array) -> Mending:
        moves = _moves(self.tables[0], cost)
        return Mending(moves[0] != 0, _membership(moves), self.casebase.outcomes)

    def relabelling(self, cost: Array, steps: bool) -> Mending:
        if self.casebase.tolerance:
            raise InputError(
                "amounts cannot be relabelled under a tolerance. Remove cases instead, or leave out"
                f" {option('tolerance')}."
            )
        outcomes, graded = self.casebase.outcomes, self.casebase.vocabulary.graded
        if steps and graded:
            extremes = np.array([self._fewest_steps(cost, extreme) for extreme in (0, 1)])
            moves = extremes - outcomes
            return Mending(abs(moves[0]), _membership(moves), extremes[0])
        found, new = self.removal(cost), outcomes.copy()
        rows = np.flatnonzero(found.changes)
        new[rows] = self._nearest_grades(rows) if graded else 1 - outcomes[rows]
        return found._replace(outcomes=new)

    def _nearest_grades(self, rows: Array) -> Array:
        """Return new grades for the `rows` of a repair that conflict neither with the other cases
        nor with each other."""
        grades, top, bottom = self.casebase.outcomes, self.strength(True), self.strength(False)
        kept = np.delete(np.arange(len(grades)), rows)
        new = -_highest_below(-bottom[kept], -grades[kept], -top[rows], -grades[rows])
        settled = np.r_[top[kept], top[rows]], np.r_[grades[kept], new]
        return _highest_below(*settled, bottom[rows], new)

    def _fewest_steps(self, cost: Array, extreme: int) -> Array:
        """Return consistent grades that are the fewest steps from the given ones, weighted by
        `cost`. Of equally cheap answers, `extreme` chooses the lowest (0) or the highest (1).

        The cheapest cut at the middle grade settles which half of the scale each case ends in. So
        each round halves every case's range, and compares only cases with the same range.
        """
        grades, top, bottom = self.casebase.outcomes, self.strength(True), self.strength(False)
        low = np.zeros(len(grades), np.int32)
        high = low + len(self.casebase.vocabulary.outcomes) - 1
        while (undecided := low < high).any():
            middle = (low + high + 1) // 2
            above = grades >= middle
            higher, lower = np.flatnonzero(undecided & above), np.flatnonzero(undecided & ~above)
            floors = np.c_[top[higher], low[higher], -low[higher]]
            ceilings = np.c_[bottom[lower], low[lower], -low[lower]]
            above ^= _moves((higher, floors, lower, ceilings), cost)[extreme] != 0
            low = np.where(undecided & above, middle, low)
            high = np.where(undecided & ~above, middle - 1, high)
        return low
