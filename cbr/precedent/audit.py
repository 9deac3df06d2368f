"""Figures about a casebase of precedents, and a row of findings for each case."""

import re
from typing import Any

import numpy as np

from bcl.errors import InputError
from bcl.vocabulary import number
from cbr.casebase import Casebase
from cbr.precedent.model import Precedent
from cbr.precedent.repair import repair
from cbr.reasoner import Reasoner
from solvers import order
from solvers.bitsets import Array


def landmark_reach(precedent: Precedent, x: int) -> list[tuple[int, int]]:
    """(row, the number of cases on which it forces x) for each landmark, widest first."""
    reach: list[tuple[int, int]] = []
    for group in precedent.groups:
        anchors, sign = group.anchors, 1 if x else -1
        rows, levels = anchors.landmarks(x), anchors.strength.levels
        counts = order.count_above(
            sign * levels(group.casebase.ranks), sign * levels(anchors.ranks[rows])
        )
        reach += zip(group.rows[rows].tolist(), counts.tolist())
    return sorted(reach, key=lambda entry: (-entry[1], entry[0]))


def situation_counts(precedent: Precedent) -> dict[str, Any]:
    """How many cells of the grid are decided each way, open, and in conflict. Exact."""
    classifier = precedent.classifier
    zero, one = (precedent.forced(classifier.state, x) for x in (0, 1))
    both = classifier.circuit.and_
    *decided, conflict, undecided = classifier.counts(
        [both(zero, -one), both(one, -zero), both(zero, one), both(-zero, -one)]
    )
    return {
        "total": sum(decided) + conflict + undecided,
        "decided": dict(zip(precedent.vocabulary.outcomes, decided)),
        "open": undecided,
        "conflict": conflict,
    }


def _times(casebase: Casebase, column: str) -> Array:
    """Each case's place in time, from numbers or from dates written year first."""
    values = casebase.column(column)
    if not all(isinstance(v, str) and re.match(r"\d{4}-\d\d-\d\d", v) for v in values):
        for row, value in enumerate(values):
            try:
                values[row] = number(value)
            except InputError:
                place = casebase.origin.place(int(casebase.positions[row]))
                raise InputError(
                    f"{place}: {column!r} is {value or 'blank'!r}. To order the cases it must be a "
                    "number, or a date like 2024-01-31, in every case."
                ) from None
    times: Array = np.unique(values, return_inverse=True)[1].astype(np.int32)
    return times


def history(precedent: Precedent, order_by: str) -> Array:
    """What strictly earlier cases made of each decision: left it "open", "forced" it,
    "forbidden" it (it conflicts with one), or "both"."""
    times, result = _times(precedent.casebase, order_by), np.zeros(len(precedent.casebase), int)
    for group in precedent.groups:
        anchors, facts = group.anchors, group.anchors.strength.levels(group.casebase.ranks)
        for x in (0, 1):
            rows = group.side(x)
            for y, levels, mark in ((x, facts[anchors.rows[x]], 1), (1 - x, anchors.levels[x], 2)):
                stored, asked = anchors.forcing(y, levels)
                earlier = np.c_[stored, -times[group.side(y)]], np.c_[asked, 1 - times[rows]]
                result[rows] += mark * (order.count_above(*earlier) > 0)
    statuses: Array = np.array(["open", "forced", "forbidden", "both"])[result]
    return statuses


def worst_opponents(precedent: Precedent) -> Array:
    """For each row the opponent with most conflicts, or -1."""
    counts = precedent.conflict_counts
    worst = np.full(len(counts), -1)
    for group in precedent.groups:
        for x in (0, 1):
            others, rows = group.side(1 - x), group.side(x)
            ranked = np.argsort(-counts[others], kind="stable")[: np.count_nonzero(counts[others])]
            asking = np.flatnonzero(counts[rows])
            stored, asked = group.anchors.forcing(1 - x, group.anchors.levels[x][asking])
            worst[rows[asking]] = others[ranked[order.first_above(stored[ranked], asked)]]
    return worst


def audit(reasoner: Reasoner, order_by: str | None = None) -> dict[str, list[Any]]:
    """Columns of findings, with an entry for each case. For AA-CBR they stop at its twins."""
    casebase = reasoner.casebase
    ids, labels = casebase.ids(), casebase.vocabulary.outcomes
    columns: dict[str, list[Any]] = {"id": ids}
    if casebase.origin.lines is not None:
        columns["line"] = np.asarray(casebase.origin.lines)[casebase.positions].tolist()
    columns["outcome"] = [labels[x] for x in casebase.outcomes.tolist()]
    columns["conflicts"] = reasoner.conflict_counts.tolist()
    if isinstance(reasoner, Precedent):
        fix = repair(reasoner)
        columns["worst_opponent"] = [
            ids[row] if row >= 0 else "" for row in worst_opponents(reasoner).tolist()
        ]
        columns["in_smallest_repair"] = fix.membership.tolist()
        columns["removed"] = np.where(np.isin(np.arange(len(ids)), fix.rows), "yes", "no").tolist()
        if order_by is not None:
            columns["earlier_cases"] = history(reasoner, order_by).tolist()
    return columns
