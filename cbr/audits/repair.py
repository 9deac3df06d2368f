"""The smallest repair of an inconsistent casebase: a cheapest vertex cover of its conflicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bcl.errors import InputError, checking_types, listing
from bcl.options import option
from bcl.space.numbers import whole_weights
from cbr.casebase import Casebase
from cbr.frames import Frame, own_outcomes, to_frame
from cbr.reasoners.base import Reasoner
from solvers.dominance.bitsets import Array
from solvers.dominance.vertex_cover import UNCUTTABLE


@dataclass(frozen=True, eq=False, repr=False)
class Repair:
    """One smallest repair of the `original` casebase: the `rows` to remove or `relabel`, at a
    `cost`, and their new `grades`.

    `membership` says of each row whether it is in "every", "some" or "no" smallest repair: a
    case in only some is no guiltier than its opponents. With grades it may be left at "some or
    every".
    """

    original: Casebase
    rows: Array
    membership: Array
    relabel: bool
    cost: float
    grades: Array | None = None

    @property
    def removed(self) -> list[str]:
        """The ids of the cases removed, or relabelled."""
        return self.original.ids(self.rows)

    def __repr__(self) -> str:
        verb, size = "relabel" if self.relabel else "remove", len(self.original)
        return f"<Repair: {verb} {len(self.rows):,} of {size:,} cases: {listing(self.removed)}>"

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each case, which joins to the cases' own frame. After
        relabelling it has each case's "new_outcome". The `library` is "pandas" or "polars"."""
        changed = np.isin(range(len(self.original)), self.rows)
        columns: dict[str, Sequence[object] | Array] = {
            "id": self.original.ids(),
            "relabelled" if self.relabel else "removed": changed,
            "in_smallest_repair": self.membership.tolist(),
        }
        if self.relabel:
            labels = map(self.original.vocabulary.label, self.casebase.outcomes.tolist())
            columns["new_outcome"] = own_outcomes(self.original, labels)
        return to_frame(self.original, columns, library)

    def ids_in(self, membership: str) -> list[str]:
        """Return the ids of the cases with this `membership`, such as "every"."""
        return self.original.ids(np.flatnonzero(self.membership == membership))

    @property
    def casebase(self) -> Casebase:
        """The repaired casebase."""
        if self.relabel:
            return self.original.relabel(self.rows, self.grades)
        return self.original.take(np.delete(np.arange(len(self.original)), self.rows))


def _weights(casebase: Casebase, given: str | Mapping[str, float] | None) -> tuple[Array, int]:
    """Return the `given` weights scaled to whole numbers, and the factor that scaled them."""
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
    precedent: Reasoner,
    relabel: bool = False,
    weights: str | Mapping[str, float] | None = None,
    keep: Iterable[str] = (),
    steps: bool = False,
) -> Repair:
    """Return a smallest set of cases whose removal makes a `precedent`, or any other reasoner,
    consistent. With `relabel`, return a smallest set to decide otherwise.

    `weights` names a column or maps ids to numbers; the repair then has the least total weight. The
    cases whose ids are in `keep` are not changed. Among equal repairs of precedents or of twins, it
    takes the one that forces outcome 1 least. With `steps`, it relabels by the fewest grade steps,
    however many cases that takes.
    """
    conflicts = precedent.conflicts
    casebase = conflicts.casebase
    if steps and not relabel:
        raise InputError(f"steps are counted for relabelling. Add {option('relabel', True)}.")
    weight, scale = _weights(casebase, weights)
    cost = weight.copy()
    kept = np.array(
        [casebase.row(name) for name in ([keep] if isinstance(keep, str) else keep)], int
    )
    cost[kept] = 2 * UNCUTTABLE
    for row in kept.tolist():
        if len(clash := np.intersect1d(conflicts.opponents(row), kept)):
            both = " and ".join(casebase.ids([row, clash[0]]))
            raise InputError(f"{both} conflict, so both cannot stay. Release one.")
    found = conflicts.relabelling(cost, steps) if relabel else conflicts.removal(cost)
    rows = np.flatnonzero(found.changes)
    grades = found.outcomes[rows] if relabel and casebase.vocabulary.graded else None
    total = int(weight @ found.changes)
    spent = total / scale if total % scale else total // scale
    return Repair(casebase, rows, found.membership, relabel, spent, grades)
