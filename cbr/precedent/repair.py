"""The smallest repair of an inconsistent casebase: a cheapest vertex cover of its conflicts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bcl.errors import InputError, checking_types, listing
from bcl.numbers import whole_weights
from cbr.casebase import Casebase
from cbr.frames import to_frame
from cbr.precedent.model import Precedent
from solvers import order
from solvers.bitsets import Array
from solvers.cover import UNCUTTABLE, cheapest_covers


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        verb, size = "relabel" if self.relabel else "remove", len(self.original)
        return f"<Repair: {verb} {len(self.rows):,} of {size:,} cases: {listing(self.removed)}>"

    def to_frame(self, library: str | None = None) -> Any:
        """A row for each case, to join to the cases' own frame; in "pandas" or "polars"."""
        columns = {
            "id": self.original.ids(),
            "relabelled" if self.relabel else "removed": np.isin(
                range(len(self.original)), self.rows
            ),
            "in_smallest_repair": self.membership.tolist(),
        }
        return to_frame(self.original, columns, library)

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


@checking_types
def repair(
    precedent: Precedent,
    relabel: bool = False,
    weights: str | Mapping[str, float] | None = None,
    keep: Iterable[str] = (),
) -> Repair:
    """The fewest cases, or the least weight, to remove or relabel. `weights` names a column or
    maps ids to numbers. Among equal repairs it takes the one that forces outcome 1 least."""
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
    wrong = np.zeros((2, len(casebase)), bool)  # in the two extreme smallest repairs
    for group in precedent.groups:
        rows, nodes, levels, costs = (list[Array]() for _ in range(4))
        for x in (1, 0):  # equal anchors stand or fall together
            involved = np.flatnonzero(precedent.conflict_counts[group.side(x)])
            first, node = order.distinct(group.anchors.levels[x][involved])
            rows.append(group.side(x)[involved])
            nodes.append(node + sum(map(len, levels)))
            levels.append(group.anchors.levels[x][involved[first]])
            costs.append(np.bincount(node, cost[rows[-1]]).astype(int))
        wrong[:, np.concatenate(rows)] = cheapest_covers(*levels, *costs)[:, np.concatenate(nodes)]
    membership = np.array(["no", "some", "every"])[wrong.sum(axis=0)]
    total = int(weight[wrong[0]].sum())
    return Repair(
        casebase,
        np.flatnonzero(wrong[0]),
        membership,
        relabel,
        total / scale if total % scale else total // scale,
    )
