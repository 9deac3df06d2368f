"""A casebase as the regressions see it: outcomes as numbers, merits, groups and clusters."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cbr.audits.clusters import clusters
from cbr.audits.grouping import grouped, protected_columns
from cbr.casebase import Casebase
from cbr.fingerprints import in_order_of_appearance, shuffled_rows
from cbr.regression.controls import Control
from cbr.regression.effects import Adjusted, Effect
from solvers.dominance.bitsets import Array

MAX_CASES = 100_000  # beyond which gaps are estimated from a sample; a stated limit
MODELLED = 12  # groups of a protected column, up to which each has a model of its own


class GroupedCases:
    """The cases of a `casebase`, ready to be compared across the groups of some `columns`.

    `groups` has each column's values, and each case's place among them. The regressions use the
    cases at `rows`, whose order is not the file's. Of very many they are a sample, which keeps the
    small groups whole.
    """

    def __init__(self, casebase: Casebase, columns: Sequence[str]) -> None:
        self.casebase = casebase
        self.groups = {column: grouped(casebase, column) for column in columns}
        self.clusters = clusters(casebase)
        labels = [codes for _, codes in self.groups.values()]
        self.rows = shuffled_rows(
            casebase, labels + ([self.clusters.codes] if self.clusters else [])
        )
        if len(casebase) > MAX_CASES:
            sizes = [np.bincount(codes)[codes[self.rows]] for codes in labels]
            priority = np.arange(1, len(casebase) + 1) * (np.min(sizes, axis=0) if sizes else 1)
            self.rows = self.rows[np.sort(np.argpartition(priority, MAX_CASES)[:MAX_CASES])]
        self.outcome = casebase.scale[casebase.outcomes[self.rows]]
        self._adjusted: dict[str | None, Adjusted] = {}
        self._effects: dict[tuple[str, int], Effect] = {}

    def codes(self, column: str) -> Array:
        """Return the group of each case that the regressions use."""
        codes: Array = self.groups[column][1][self.rows]
        return codes

    @cached_property
    def merits(self) -> dict[str, Control]:
        """The compared columns by name, with no learned direction."""
        casebase, found = self.casebase, {}
        for index, feature in enumerate(casebase.vocabulary):
            if feature.name in self.groups:
                continue
            ranks = casebase.ranks[self.rows, index]
            blank = False if casebase.blanks is None else casebase.blanks[self.rows, index]
            if (feature.learned_from or feature).kind in ("factor", "category"):
                labels = in_order_of_appearance(np.where(blank, -1, ranks.astype(int)))
                found[feature.name] = Control(labels, categorical=True)
            else:
                numbers = feature.numbers(ranks) if feature.kind == "numeric" else ranks
                found[feature.name] = Control(np.where(blank, np.nan, numbers.astype(float)))
        return found

    def protected_groups(self) -> tuple[list[tuple[str, int]], int]:
        """Return the column and the code of the largest groups of each protected column, and the
        number of distinct tests that they make. Two groups of one column make one test."""
        groups, tests = list[tuple[str, int]](), 0
        for column in protected_columns(self.casebase):
            if len(sizes := np.bincount(self.groups[column][1])) > 1:
                largest = np.sort(np.argsort(-sizes, kind="stable")[:MODELLED]).tolist()
                groups += [(column, code) for code in largest]
                tests += len(largest) if len(largest) > 2 else 1
        return groups, tests

    def controls(self, *left_out: str | None) -> list[Control]:
        """Return the merits and the group columns, but for those that are `left_out`."""
        merits = (control for name, control in self.merits.items() if name not in left_out)
        others = (name for name in self.groups if name not in left_out)
        labels = (in_order_of_appearance(self.codes(name)) for name in others)
        return [*merits, *(Control(codes, categorical=True) for codes in labels)]

    def adjusted_for(self, controls: Sequence[Control]) -> Adjusted:
        """Model the outcome on these `controls`."""
        own = in_order_of_appearance(self.clusters.codes[self.rows]) if self.clusters else None
        return Adjusted(self.outcome, controls, own)

    def adjusted(self, column: str | None) -> Adjusted:
        """Return the model of the outcome that leaves out the group `column`."""
        if column not in self._adjusted:
            self._adjusted[column] = self.adjusted_for(self.controls(column))
        return self._adjusted[column]

    def effect(self, column: str, code: int) -> Effect:
        """Return the effect of being in the group of a `column` that has this `code`. Raise
        `NoEstimate` if the table cannot tell it."""
        if (column, code) not in self._effects:
            effect = self.adjusted(column).effect((self.codes(column) == code).astype(float))
            if len(self.groups[column][0]) > MODELLED:  # each holds several columns of numbers
                return effect
            self._effects[column, code] = effect
        return self._effects[column, code]
