"""The smallest repair of an inconsistent casebase.

A consistent remainder is a division of the anchors into an upward-closed part, for outcome 1,
and the rest. Each case on the wrong side goes, so the cheapest division is a minimum cut.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from bcl.errors import InputError, expect
from bcl.vocabulary import whole_weights
from cbr.casebase import Casebase
from cbr.precedent.model import Precedent
from solvers import order
from solvers.bitsets import Array
from solvers.closure import UNCUTTABLE, cheapest_closures


@dataclass(frozen=True, eq=False)
class Repair:
    """One smallest repair. `membership` says of each row whether it is in "every", "some" or
    "no" smallest repair: a case in only some is no guiltier than its opponents."""

    original: Casebase
    rows: Array
    membership: Array
    relabel: bool
    cost: float

    @property
    def removed(self) -> list[str]:
        """The ids of the cases removed, or relabelled."""
        return self.original.ids(self.rows)

    def ids_in(self, membership: str) -> list[str]:
        return self.original.ids(np.flatnonzero(self.membership == membership))

    @property
    def casebase(self) -> Casebase:
        """The repaired casebase."""
        if self.relabel:
            return self.original.relabel(self.rows)
        return self.original.take(np.delete(np.arange(len(self.original)), self.rows))


def _weights(casebase: Casebase, given: str | Mapping[str, float] | None) -> tuple[Array, int]:
    """Whole weights, and the number that they were multiplied by."""
    if given is None:
        return np.ones(len(casebase), int), 1
    if isinstance(given, str):
        listed = casebase.column(given)
    else:
        listed = [1] * len(casebase)
        for name, weight in given.items():
            listed[casebase.row(name)] = weight
    weights, scale = whole_weights(listed, lambda row: f"the weight of case {casebase[row].id}")
    if sum(weights) >= UNCUTTABLE:
        raise InputError(
            "the weights are too large or have too many digits to be exact. Round them."
        )
    return np.array(weights, int), scale


def repair(
    precedent: Precedent,
    relabel: bool = False,
    weights: str | Mapping[str, float] | None = None,
    keep: Iterable[str] = (),
) -> Repair:
    """The fewest cases, or the least weight, to remove or relabel. `weights` names a column or
    maps ids to numbers. Among equal repairs it takes the one that forces outcome 1 least."""
    expect(precedent, Precedent, 'Use cbr.fit(casebase, "reason").')
    casebase = precedent.casebase
    if relabel and precedent.model == "reason" and any(casebase.reasons()):
        raise InputError("relabelling repairs the result model only. Add --model result.")
    weight, scale = _weights(casebase, weights)
    cost = weight.copy()
    kept = np.array(
        [casebase.row(name) for name in ([keep] if isinstance(keep, str) else keep)], int
    )
    cost[kept] = 2 * UNCUTTABLE
    for row in kept.tolist():
        if len(clash := np.intersect1d(precedent.opponents(row), kept)):
            both = " and ".join(casebase.ids([row, clash[0]]))
            raise InputError(f"{both} conflict, so both cannot stay. Release one.")
    wrong = np.zeros((2, len(casebase)), bool)  # under the least and the greatest best division
    for group in precedent.groups:
        local = np.flatnonzero(precedent.conflict_counts[group.rows])
        if not len(local):
            continue
        rows, levels = group.rows[local], group.anchors.strength.levels(group.anchors.ranks[local])
        first, node = order.distinct(levels)
        successors = order.minimal_above(levels[first], levels[first], np.arange(len(first)))
        one = casebase.outcomes[rows] == 1
        outside, inside = (np.bincount(node, cost[rows] * side).astype(int) for side in (one, ~one))
        for which, closure in enumerate(cheapest_closures(successors, outside, inside)):
            wrong[which, rows] = closure[node] != one
    membership = np.array(["no", "some", "every"])[wrong.sum(axis=0)]
    total = int(weight[wrong[0]].sum())
    return Repair(
        casebase,
        np.flatnonzero(wrong[0]),
        membership,
        relabel,
        total / scale if total % scale else total // scale,
    )
