"""Differences in the outcome, worded in its own unit: percentage points, grades or an amount."""

import math

import numpy as np

from cbr.casebase import Casebase
from cbr.present.text.words import outcome, outcome_column


class Units:
    """Words a difference in the outcomes of a `casebase`.

    Numbers get as many digits as the `margin` of their interval makes meaningful.
    """

    def __init__(self, casebase: Casebase, margin: float) -> None:
        self._casebase, self._graded = casebase, casebase.vocabulary.graded
        self._factor = 1 if self._graded else 100
        self._places = 1 - math.floor(
            math.log10(max(margin, np.ptp(casebase.scale) * 1e-6, 1e-12) * self._factor)
        )
        self.name = "percentage points"
        if self._graded:
            self.name = outcome_column(casebase) if casebase.has_amounts else "grades"

    def plain(self, value: float) -> str:
        """Write a `value` without its sign. One that is not zero gets up to two more digits, so
        that it is not rounded to zero."""
        size = abs(value) * self._factor
        places = next((p for p in range(self._places, self._places + 3) if round(size, p)), None)
        return "0" if places is None else f"{round(size, places):,.{max(0, places)}f}"

    def signed(self, value: float) -> str:
        """Write a `value` with its sign."""
        size = self.plain(value)
        return size if size == "0" else ("−" if value < 0 else "+") + size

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
