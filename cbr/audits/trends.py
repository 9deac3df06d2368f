"""How the outcome, and each group's gap, change over time."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from bcl.errors import checking_types
from cbr.audits.groups import LEVEL, compared
from cbr.audits.history import times
from cbr.frames import Entries
from cbr.reasoners.contract import Reasoner

if TYPE_CHECKING:
    from cbr.audits.grouped_cases import GroupedCases


@dataclass(frozen=True)
class Trend:
    """The `slope` of the outcome over time, given the merits and the groups. If it has a `column`
    and a `value`, it is the slope of that group's gap instead.

    The slope is for one `unit` of time, and `low` and `high` are the ends of its 95% interval. It
    is `shown` if it is clear after allowing for the other trends, as `p` does. If there is no
    slope to estimate, `why_not` gives the reason.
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

    def to_json(self) -> dict[str, Any]:
        """Return its figures as the command prints them."""
        return asdict(self)


def over_time(cases: "GroupedCases", order_by: str) -> list[Trend]:
    """Return the trend of the outcome over the column `order_by`, and then that of the gap of each
    protected group among the `cases`."""
    from cbr.regression.controls import Control, NoEstimate
    from cbr.regression.intervals import Estimate, interval

    moments, unit = times(cases.casebase, order_by)
    time, (groups, tests) = moments[cases.rows], cases.protected_groups()
    time = time - time.mean()
    own = ((table := cases.casebase.origin.table) and table.find(order_by)) or order_by

    def estimate(column: str | None, code: int) -> Estimate:
        controls = cases.controls(column, own)
        if column is None:
            return cases.adjusted_for(controls).effect(time).overall()
        member = (cases.codes(column) == code).astype(float)
        return cases.adjusted_for([*controls, Control(time)]).effect(member).trend(time)

    def trend(column: str | None, code: int) -> Trend:
        value = column and cases.groups[column][0][code]
        try:
            found = estimate(column, code)
        except NoEstimate as reason:
            return Trend(column, value, unit, why_not=str(reason))
        p = min(1.0, found.p() * (1 + tests))
        return Trend(column, value, unit, *interval(found), p < LEVEL, p)

    return [trend(None, 0), *(trend(column, code) for column, code in groups if column != own)]


@checking_types
def trends(reasoner: Reasoner, order_by: str) -> Entries[Trend]:
    """Return the trend of a `reasoner`'s outcomes over the column `order_by`, which holds numbers
    or dates, and then the trend of the gap of each protected group."""
    return Entries(reasoner.casebase, over_time(compared(reasoner), order_by))
