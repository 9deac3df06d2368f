"""How the outcome, and each group's gap, change over time."""

from dataclasses import asdict, dataclass
from itertools import starmap

import numpy as np

from bcl.errors import checking_types
from cbr.audits.grouped_cases import GroupedCases
from cbr.audits.groups import LEVEL, compared
from cbr.audits.regression.controls import NoEstimate
from cbr.audits.regression.effects import Adjusted
from cbr.audits.regression.intervals import Estimate, interval
from cbr.frames import Entries
from cbr.reasoners.base import Reasoner

_PERIODS = 8  # from which the periods themselves can serve as clusters


@dataclass(frozen=True)
class Trend:
    """The `slope` of the outcome over time, given the merits and the groups. If it has a `column`
    and a `value`, it is the slope of that group's gap instead.

    The slope is for one `unit` of time, and `low` and `high` are the ends of its 95% interval. It
    is `shown` if it is clear after allowing for the other trends, as `p` does. If there is no
    slope to estimate, `why_not` gives the reason. For a gap, `first` and `last` are its values on
    that line at the first and the last time.
    """

    column: str | None
    value: str | None
    unit: str
    slope: float | None = None
    low: float | None = None
    high: float | None = None
    shown: bool = False
    p: float = 1.0
    why_not: str | None = None
    first: float | None = None
    last: float | None = None

    def to_json(self) -> dict[str, object]:
        """Return the trend as the command prints it in JSON."""
        return asdict(self)


def _of_outcome(cases: GroupedCases) -> Estimate:
    """Estimate the outcome's slope. All the cases of a period may share its luck, so the periods
    are tried as clusters too, and the wider interval decides."""
    controls, time = cases.controls(cases.order_by), cases.time - cases.time.mean()
    clusterings = [cases.units]
    if cases.periods is not None and cases.periods.max() + 1 >= _PERIODS:
        clusterings.append(cases.periods)
    found = (Adjusted(cases.outcome, controls, own).effect(time).overall() for own in clusterings)
    return max(found, key=lambda estimate: estimate.margin())


def over_time(cases: GroupedCases) -> list[Trend]:
    """Return the trend of the outcome over the time of the `cases`, and then that of the gap of
    each protected group."""
    (groups, tests), time = cases.protected_groups(), cases.time

    def trend(column: str | None, code: int) -> Trend:
        value, ends = column and cases.groups[column][0][code], [None, None]
        try:
            if not len(time) or time.min() == time.max():
                raise NoEstimate(f"all cases have the same {cases.order_by}")
            if column is None:
                found = _of_outcome(cases)
            else:
                found, middle = (effect := cases.effect(column, code)).trend(time)
                span = np.array([time.min(), time.max()]) - middle
                ends = (effect.overall().value + found.value * span).tolist()
        except NoEstimate as reason:
            return Trend(column, value, cases.unit, why_not=str(reason))
        p = min(1.0, found.p() * (1 + tests))
        return Trend(column, value, cases.unit, *interval(found), p < LEVEL, p, None, *ends)

    own = [(column, code) for column, code in groups if column != cases.order_by]
    return [trend(None, 0), *starmap(trend, own)]


@checking_types
def trends(reasoner: Reasoner, order_by: str) -> Entries[Trend]:
    """Return the trend of a `reasoner`'s outcomes over the column `order_by`, which holds numbers
    or dates, and then the trend of the gap of each protected group."""
    return Entries(reasoner.casebase, over_time(compared(reasoner, None, order_by)), kind=Trend)
