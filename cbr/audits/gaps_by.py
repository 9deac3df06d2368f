"""The gap of each protected group under each judge or office."""

from dataclasses import asdict, dataclass

import numpy as np

from bcl.errors import checking_types
from cbr.audits.grouped_cases import GroupedCases
from cbr.audits.grouping import protected_columns
from cbr.audits.groups import LEVEL, compared
from cbr.audits.regression.controls import NoEstimate
from cbr.audits.regression.intervals import interval, p_of_differing
from cbr.frames import Entries
from cbr.reasoners.base import Reasoner


@dataclass(frozen=True)
class GapUnder:
    """The `gap` of the group that has a `value` in a protected `column`, among the cases that have
    `by_value` in the column `by`. The group has so many `cases` there.

    `low` and `high` are the ends of its 95% interval. All three are None if there are too few
    cases to compare. `differ` says whether the group's gaps are shown to differ across all the
    values of `by`, and `p` is the p-value of that, allowing for the other groups tested.
    """

    column: str
    value: str
    by: str
    by_value: str
    cases: int
    gap: float | None
    low: float | None
    high: float | None
    differ: bool | None
    p: float | None

    def to_json(self) -> dict[str, object]:
        """Return the gap as the command prints it in JSON."""
        return asdict(self)


def _under(cases: GroupedCases, column: str, code: int, by: str, tests: int) -> list[GapUnder]:
    """Return the gap of the group with this `code` in a `column`, under each value of the column
    `by`. The p-value allows for so many `tests`."""
    (values, codes), (deciders, places) = cases.groups[column], cases.groups[by]
    try:
        effect = cases.effect(column, code)
    except NoEstimate:
        return []
    member, segments = cases.codes(column) == code, cases.codes(by)
    sizes = np.bincount(segments * 2 + member, minlength=2 * len(deciders)).reshape(-1, 2)
    found = zip(effect.within(segments, len(deciders)), sizes.min(axis=1).tolist())
    estimates = [estimate if fewest > 1 else None for estimate, fewest in found]
    known = [estimate for estimate in estimates if estimate]
    p = min(1.0, tests * p_of_differing(known)) if len(known) > 1 else None
    differ = None if p is None else p < LEVEL
    counts = np.bincount(places[codes == code], minlength=len(deciders)).tolist()
    return [
        GapUnder(column, values[code], by, decider, size, *interval(e, cases.widest), differ, p)
        for decider, size, e in zip(deciders, counts, estimates)
    ]


def under_deciders(cases: GroupedCases) -> list[GapUnder]:
    """Return the gap of each protected group among the `cases`, under each decider."""
    deciders = [by for by in cases.casebase.by if len(cases.groups[by][0]) > 1]
    groups, tests = cases.protected_groups()
    return [
        gap
        for by in deciders
        for column, code in groups
        if column != by
        for gap in _under(cases, column, code, by, tests * len(deciders))
    ]


@checking_types
def gaps_by(reasoner: Reasoner, *, order_by: str | None = None) -> Entries[GapUnder]:
    """Return the gap of each protected group of a `reasoner` under each value of its `by` columns,
    such as each judge. The time in a column to `order_by` is held equal."""
    casebase = reasoner.audited.casebase
    asked = casebase.by and protected_columns(casebase)
    found = under_deciders(compared(reasoner, None, order_by)) if asked else ()
    return Entries(casebase, found, kind=GapUnder)
