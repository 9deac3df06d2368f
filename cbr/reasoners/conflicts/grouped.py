"""Conflicts where only the cases of one group are compared, under any rule for conflicts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cbr.definitions.cases import Opposed
from cbr.reasoners.conflicts.base import Conflicts, Mending, Recount
from cbr.reasoners.forcing import rows_by_group
from solvers.dominance.bitsets import Array


@dataclass(frozen=True, eq=False)
class Grouped(Conflicts):
    """The conflicts that the `rule` of some other conflicts finds inside each of the groups that
    the casebase's feature `within` makes."""

    rule: Conflicts

    @cached_property
    def _parts(self) -> list[tuple[Array, Conflicts]]:
        """The rows of each group, with its conflicts. No cases at all make one empty group."""
        groups = list(rows_by_group(self.casebase).values()) or [np.zeros(0, int)]
        casebase = replace(self.casebase, within=None)
        return [(rows, self.rule.on(casebase.take(rows))) for rows in groups]

    @cached_property
    def _places(self) -> Array:
        """The place of each row, once the groups are laid end to end."""
        return np.argsort(np.concatenate([rows for rows, _ in self._parts]))

    def _each(self, work: Callable[[Array, Conflicts], Array]) -> Array:
        """Do some `work` on the rows and conflicts of each group, which gives a column for each of
        its rows, and put those columns in the order of all the rows."""
        return np.concatenate([work(*part) for part in self._parts], axis=-1)[..., self._places]

    def without(self, feature: str) -> Conflicts:
        ungrouped = self.rule.on(replace(self.casebase, within=None)).without(feature)
        if feature == self.casebase.within:
            return ungrouped
        return Grouped(replace(ungrouped.casebase, within=self.casebase.within), ungrouped)

    def require_pairs(self, purpose: str) -> None:
        self.rule.require_pairs(purpose)

    @cached_property
    def breaches(self) -> dict[int, list[str]]:
        own = ((rows, part.breaches.items()) for rows, part in self._parts)
        return dict(sorted((int(rows[at]), names) for rows, found in own for at, names in found))

    @cached_property
    def tables(self) -> list[Opposed]:
        return [
            (rows[first], lower, rows[second], upper)
            for rows, part in self._parts
            for first, lower, second, upper in part.tables
        ]

    def opponents(self, row: int) -> Array:
        rows, part = next((rows, part) for rows, part in self._parts if row in rows)
        others: Array = rows[part.opponents(int(np.searchsorted(rows, row)))]
        return others

    def tally(self, codes: Array) -> Array:
        return self._each(lambda rows, part: part.tally(codes[rows]))

    def forced_by_earlier(self, times: Array) -> Array:
        return self._each(lambda rows, part: part.forced_by_earlier(times[rows]))

    @property
    def fitted_to_outcomes(self) -> bool:
        return self.rule.fitted_to_outcomes

    def comparable_rows(self) -> Array | None:
        return self.rule.on(replace(self.casebase, within=None)).comparable_rows()

    def comparable(self) -> tuple[int, float]:
        pairs, expected = zip(*(part.comparable() for _, part in self._parts))
        return sum(pairs), sum(expected)

    def recount(self) -> Recount:
        parts = [(rows, part.recount()) for rows, part in self._parts]

        def count(outcomes: Array) -> tuple[int, float]:
            pairs, expected = zip(*(own(outcomes[rows]) for rows, own in parts))
            return sum(pairs), sum(expected)

        return count

    @property
    def repair_work(self) -> int:
        return sum(part.repair_work for _, part in self._parts)

    def _mended(self, mend: Callable[[Array, Conflicts], Mending]) -> Mending:
        found = [mend(*part) for part in self._parts]
        return Mending(*(np.concatenate(field)[self._places] for field in zip(*found)))

    def removal(self, cost: Array) -> Mending:
        return self._mended(lambda rows, part: part.removal(cost[rows]))

    def relabelling(self, cost: Array, steps: bool) -> Mending:
        return self._mended(lambda rows, part: part.relabelling(cost[rows], steps))
