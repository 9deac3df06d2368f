"""Situations in which a trained model violates what the precedents force.

Where precedents conflict they force nothing here, since no model could follow them all.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bcl.space.vocabulary import OPEN
from cbr.predictors.held import Held
from cbr.verification.predictors.local_search import batches, complete_rows, simplified
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.cone_search import Corners, box_without
from solvers.runtime.limits import Stopped, progress


def _ruled_out(own: Array, low: Array, high: Array) -> Array:
    """Flag the outcomes `own` that lie outside the range from `low` to `high`. An undecided one is
    ruled out only where just one outcome is allowed, and none is where the range is empty."""
    flags: Array = (low <= high) & np.where(own == OPEN, low == high, (own < low) | (own > high))
    return flags


def violates(held: Held, ranks: Array, outcomes: Array | None = None) -> Array:
    """Flag the rows of `ranks` to which the real model gives an outcome that is ruled out."""
    return _ruled_out(held.run(ranks) if outcomes is None else outcomes, *held.allowed(ranks))


def _blank_merits(held: Held) -> Array:
    """Flag the real cases that have a blank in a merit."""
    blanks = held.casebase.blanks
    if blanks is None:
        return np.zeros(len(held.casebase), bool)
    return np.asarray(blanks[:, : held.merits].any(axis=1))


def _real_bounds(held: Held) -> tuple[Array, Array]:
    """Return the lowest and the highest outcome that precedent allows each real case. One with a
    blank merit is bound by its own decision, unless some filling puts it in conflict."""
    low, high = held.allowed(held.casebase.ranks)
    if not (blank := _blank_merits(held)).any():
        return low, high
    torn, own = held.precedents.side_conflicts(False).any(axis=0), held.casebase.outcomes
    return np.where(blank, own + torn, low), np.where(blank, own, high)


def bound_rows(held: Held) -> Array:
    """Return the real cases that the model can take, and on which the precedents, their own
    included, do not conflict."""
    low, high = _real_bounds(held)
    rows = np.union1d(complete_rows(held), np.flatnonzero(held.own_outcomes != OPEN))
    found: Array = rows[low[rows] <= high[rows]]
    return found


def defied_rows(held: Held) -> Array:
    """Return those of the `bound_rows` on which the model violates precedent. Complete cases come
    first, and of those the ones that most cases force."""
    rows, anchors = bound_rows(held), held.precedents.whole.anchors
    low, high = (end[rows] for end in _real_bounds(held))
    rows = rows[_ruled_out(held.own_outcomes[rows], low, high)]
    levels = anchors.strength.levels(held.casebase.ranks[rows, : held.merits])
    sides = (anchors.forcing(x, anchors.graded(x, levels, None)) for x in (0, 1))
    forcing = sum(order.count_above(*side) for side in sides)
    found: Array = rows[np.lexsort((np.negative(forcing), _blank_merits(held)[rows]))]
    return found


def unsettled_rows(held: Held) -> Array:
    """Return the real cases whose decision the model goes against, and whose blanks decide whether
    that decision binds."""
    own, (low, high) = held.own_outcomes, _real_bounds(held)
    flags = _blank_merits(held) & (low > high) & (own != OPEN) & (own != held.casebase.outcomes)
    return np.flatnonzero(flags & (held.conflict_counts == 0) if flags.any() else flags)


def by_running(held: Held, budget: int) -> Iterator[Array]:
    """Yield violations of precedent: at most one for each real case, or mix of two, with a
    change to one feature."""
    for batch in batches(held, held.read, budget):
        flat, after = batch.changed.reshape(-1, batch.bases.shape[1]), batch.after.ravel()
        flags = (violates(held, flat, after) & (after != OPEN)).reshape(batch.after.shape)
        length = np.abs(batch.rank - batch.bases[:, batch.feature].astype(int))
        length = np.where(flags, length / held.vocabulary.sizes[batch.feature], np.inf)
        for base in np.argsort(length.min(axis=1), kind="stable")[: flags.any(axis=1).sum()]:
            yield batch.changed[base, length[base].argmin(), None]


def _cone(held: Held, x: int, row: int) -> Corners:
    """Return the box of the merits that the landmark in a `row` forces on side `x`."""
    anchors = held.precedents.whole.anchors
    low, high = anchors.strength.boxes(anchors.filled(x, np.array([row])), upward=x == 1)
    return low[0].astype(int), high[0].astype(int)


def _in_cone(held: Held, x: int, row: int) -> Array | None:
    """Return a situation, with no merit missing, in which the model violates what the landmark in a
    `row` forces on side `x`, or None if there is none. Each region of conflict that the search
    meets is cut out of the landmark's cone."""
    anchors, grade = held.precedents.whole.anchors, int(held.casebase.outcomes[row])
    wanted = [*range(grade)] if x else [*range(grade + 1, len(held.vocabulary.outcomes))]
    boxes, near = [_cone(held, x, row)], held.vocabulary.at(held.casebase.ranks[row])
    while boxes:
        box = boxes.pop()
        bounds = list(zip(range(held.merits), box[0].tolist(), box[1].tolist()))
        bounds += [(flag, 0, 0) for index, flag in held.flags.items() if index < held.merits]
        found = held.classifier.reach(bounds, wanted + ([OPEN] if anchors.top == 1 else []), near)
        if found is None:
            continue
        point = held.vocabulary.matrix([found.ranks])
        low, high = held.allowed(point)
        if low <= high and not violates(held, point)[0]:  # in a gap of a linear model's numbers
            raise Stopped("the model turns between two known numbers, just where a conflict ends")
        if low <= high:
            return point
        levels = anchors.strength.levels(point[:, : held.merits])
        one, other = (_cone(held, side, anchors.setting(side, levels)[0]) for side in (0, 1))
        boxes += box_without(box, (np.maximum(one[0], other[0]), np.minimum(one[1], other[1])))
    return None


def by_proof(held: Held) -> Iterator[Array]:
    """Yield a violation for each landmark that has one."""
    anchors = held.precedents.whole.anchors
    landmarks = [(x, row) for x in (1, 0) for row in anchors.landmarks(x).tolist()]
    for done, (x, row) in enumerate(landmarks):
        progress("searching what each precedent forces", done / len(landmarks))
        if (point := _in_cone(held, x, row)) is not None:
            yield simplified(held, point, partial(_all_violate, held))


def _all_violate(held: Held, points: Array) -> bool:
    return bool(violates(held, points).all())
