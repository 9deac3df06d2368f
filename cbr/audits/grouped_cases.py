"""A casebase as the regressions see it: outcomes as numbers, merits, groups, time and clusters."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from cbr.audits.clusters import clusters
from cbr.audits.grouping import grouped, protected_columns
from cbr.audits.history import times
from cbr.audits.regression.controls import Control, NoEstimate
from cbr.audits.regression.effects import DETERMINED, Adjusted, Effect
from cbr.casebase import Casebase
from cbr.fingerprints import in_order_of_appearance, shuffled_rows
from solvers.dominance.bitsets import Array

MAX_CASES = 100_000  # beyond which gaps are estimated from a sample; a stated limit
MODELLED = 12  # groups of a protected column, up to which each has a model of its own
_MOSTLY = 0.85  # of a group's variance, from which one column is said to give the group away
_LARGE = 10  # cases in a cluster or a period, on average, from which it is held equal
_MIXED = 2 / 3  # of a group's variance, up to which smaller clusters leave enough to compare


def _explained(member: Array, codes: Array) -> float:
    """Return the share of the variance of `member` that its means for each code explain, beyond
    what so many means would explain of noise."""
    sizes = np.bincount(codes)
    left = member @ member - (np.bincount(codes, member) ** 2 / np.maximum(sizes, 1)).sum()
    spare = len(codes) - np.count_nonzero(sizes)
    return float(1 - left / spare / member.var()) if spare and member.var() else 0.0


class GroupedCases:
    """The cases of a `casebase`, ready to be compared across the groups of some `columns`. Any
    column to `order_by` is held equal too.

    `groups` has each column's values, and each case's place among them. The regressions use the
    cases at `rows`, whose order is not the file's. Of very many they are a sample.
    """

    def __init__(self, casebase: Casebase, columns: Sequence[str], order_by: str | None) -> None:
        self.casebase, table = casebase, casebase.origin.table
        self.groups = {column: grouped(casebase, column) for column in columns}
        self.clusters = clusters(casebase)
        self.order_by = (order_by and table and table.find(order_by)) or order_by
        moments, self.unit = times(casebase, order_by) if order_by else (np.zeros(0), "")
        labels = [codes for _, codes in self.groups.values()]
        labels += [self.clusters.codes] if self.clusters else []
        labels += [np.unique(moments, return_inverse=True)[1]] if order_by else []
        self.rows = shuffled_rows(casebase, labels)[:MAX_CASES]
        self.time = moments[self.rows] if order_by else moments
        self.outcome = casebase.scale[casebase.outcomes[self.rows]]
        self.units = None  # the cluster of each of the rows
        if self.clusters:
            self.units = in_order_of_appearance(self.clusters.codes[self.rows])
        self._adjusted: dict[tuple[str, ...], Adjusted] = {}
        self._effects: dict[tuple[str, int], Effect] = {}

    def codes(self, column: str) -> Array:
        """Return the group of each case that the regressions use."""
        codes: Array = self.groups[column][1][self.rows]
        return codes

    @property
    def widest(self) -> float:
        """The largest gap that there can be, which is from the lowest outcome to the highest."""
        return float(np.ptp(self.casebase.scale))

    def by_size(self, column: str) -> list[int]:
        """Return the codes of a `column`'s groups, largest first. No name settles a tie."""
        codes, first, sizes = np.unique(self.codes(column), return_index=True, return_counts=True)
        return list(codes[np.lexsort((first, -sizes))].tolist())

    def protected_groups(self) -> tuple[list[tuple[str, int]], int]:
        """Return the column and the code of the largest groups of each protected column, and the
        number of distinct tests that they make. Two groups of one column make one test."""
        groups, tests = list[tuple[str, int]](), 0
        for column in protected_columns(self.casebase):
            if len(largest := sorted(self.by_size(column)[:MODELLED])) > 1:
                groups += [(column, code) for code in largest]
                tests += len(largest) if len(largest) > 2 else 1
        return groups, tests

    @cached_property
    def periods(self) -> Array | None:
        """The period of each case, if the times are few enough to have many cases each."""
        periods = np.unique(self.time, return_inverse=True)[1]
        few = self.order_by and periods.max(initial=0) < min(len(periods) / (3 * _LARGE), 50)
        return periods if few else None

    @cached_property
    def _controls(self) -> dict[str, Control]:
        """The merits, with no learned direction, then the group columns and the time, by name."""
        casebase, found = self.casebase, {}
        for index, feature in enumerate(casebase.vocabulary):
            ranks = casebase.ranks_or_blank(index, self.rows)
            if feature.given_kind in ("factor", "category"):
                found[feature.name] = Control(in_order_of_appearance(ranks), categorical=True)
            else:
                known = np.minimum(ranks, feature.size - 1)
                numbers = feature.numbers(known) if feature.kind == "numeric" else known
                found[feature.name] = Control(
                    np.where(ranks > known, np.nan, numbers.astype(float))
                )
        for name in self.groups:
            found[name] = Control(in_order_of_appearance(self.codes(name)), categorical=True)
        if self.order_by and self.order_by not in found:
            periods = self.periods
            found[self.order_by] = Control(self.time) if periods is None else Control(periods, True)
        return found

    def controls(self, *left_out: str | None) -> list[Control]:
        """Return the columns that are held equal, but for those that are `left_out`."""
        return [control for name, control in self._controls.items() if name not in left_out]

    def shares_in_clusters(self, column: str) -> Iterator[Control]:
        """Yield each group's share of its case's cluster, if the clusters are mixed.

        Holding that equal compares cases within their cluster (Mundlak, 1978). Otherwise clusters
        such as offices could each be fair, and show a gap together. In small clusters it costs
        power, so it is done only if their shares differ by more than chance.
        """
        units, largest = self.units, self.by_size(column)
        if units is None or not (self.clusters and self.clusters.column) or len(largest) > MODELLED:
            return
        sizes = np.bincount(units)
        chance = 2 * (2 * len(sizes) / len(units) / max(1, len(units) - len(sizes))) ** 0.5
        least, most = (-np.inf, 0.97) if np.median(sizes[units]) >= _LARGE else (chance, _MIXED)
        for code in largest[1:]:
            if least < _explained(member := (self.codes(column) == code) * 1.0, units) < most:
                yield Control((np.bincount(units, member) / sizes)[units])

    def _giving_away(self, column: str, member: Array) -> list[str]:
        """Return the other columns of labels that each nearly settle who is a `member`."""
        labels = ((name, own) for name, own in self._controls.items() if own.categorical)
        return [n for n, own in labels if n != column and _explained(member, own.values) > _MOSTLY]

    def overlapping(self, column: str, code: int) -> list[str]:
        """Return the other group columns that nearly settle who is in this group, as the judge does
        for an office. They are not held equal, since no comparison would be left."""
        member = (self.codes(column) == code) * 1.0
        others = self._giving_away(column, member) if len(self.groups) > 1 else ()
        return [name for name in others if name in self.groups]

    def adjusted(self, column: str, code: int | None = None) -> Adjusted:
        """Return the model of the outcome for the groups of a `column`, or for that with `code`."""
        key = column, *(() if code is None else self.overlapping(column, code))
        if key not in self._adjusted:
            controls = [*self.controls(*key), *self.shares_in_clusters(column)]
            self._adjusted[key] = Adjusted(self.outcome, controls, self.units)
        return self._adjusted[key]

    def effect(self, column: str, code: int, sampled: bool = False) -> Effect:
        """Return the effect of being in the group of a `column` that has this `code`. Raise
        `NoEstimate` if the table cannot tell it. If `sampled`, a small group is compared with only
        some of the other cases."""
        if (column, code) in self._effects:
            return self._effects[column, code]
        member = (self.codes(column) == code) * 1.0
        merits = [name for name in self._giving_away(column, member) if name not in self.groups]
        in_strata = bool(merits)
        if self.units is not None and not in_strata:
            in_strata = (
                any(self.shares_in_clusters(column)) and _explained(member, self.units) > _MOSTLY
            )
        try:
            adjusted = self.adjusted(column, code)
            effect = (adjusted.sampled_effect if sampled else adjusted.effect)(member, in_strata)
        except NoEstimate as reason:
            if merits and str(reason) == DETERMINED:
                raise NoEstimate(f"the column {merits[0]!r} all but determines it") from None
            raise
        if len(self.groups[column][0]) <= MODELLED:  # each holds several columns of numbers
            self._effects[column, code] = effect
        return effect
