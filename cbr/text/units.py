"""Differences in the outcome, worded in its own unit: points, grades or an amount."""

import math

from cbr.casebase import Casebase
from cbr.text.words import outcome, outcome_column


class Units:
    """Words a difference in the outcomes of a `casebase`.

    Numbers get as many digits as the `margin` of their interval makes meaningful.
    """

    def __init__(self, casebase: Casebase, margin: float) -> None:
        self._casebase, self._graded = casebase, casebase.vocabulary.graded
        self._factor = 1 if self._graded else 100
        self._places = 1 - math.floor(math.log10(max(margin * self._factor, 1e-9)))
        self.name = "points"
        if self._graded:
            self.name = outcome_column(casebase) if casebase.has_amounts else "grades"

    def plain(self, value: float) -> str:
        """Write a `value` without its sign. One that is not zero is never rounded to zero."""
        size, places = abs(value) * self._factor, self._places
        while size > 1e-12 and not round(size, places):
            places += 1
        return f"{round(size, places):,.{max(0, places)}f}"

    def signed(self, value: float) -> str:
        """Write a `value` with its sign."""
        return ("−" if value < 0 else "+") + self.plain(value)

    def between(self, low: float, high: float) -> str:
        """Write an interval with its signs."""
        return f"{self.signed(low)} to {self.signed(high)}"

    def size(self, value: float) -> str:
        """Write a `value` without its sign, and with the unit unless it is an amount."""
        return (
            self.plain(value) if self._casebase.has_amounts else f"{self.plain(value)} {self.name}"
        )

    def got(self, value: float) -> str:
        """Say what cases got that differ by this `value`, as in "got 4,800 less salary"."""
        casebase, way = self._casebase, "less" if value < 0 else "more"
        if not self._graded:
            higher = outcome(casebase, casebase.vocabulary.outcomes[1])
            return f"got {higher} {self.size(value)} {way} often"
        if casebase.has_amounts:
            return f"got {self.size(value)} {way} in {self.name}"
        return f"were {self.size(value)} {'lower' if value < 0 else 'higher'}"

    @property
    def subject(self) -> str:
        """What a difference is a difference in."""
        casebase = self._casebase
        if self._graded:
            return f"the mean {outcome_column(casebase)}"
        return f"the share of {outcome(casebase, casebase.vocabulary.outcomes[1])}"
