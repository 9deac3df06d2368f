"""What a report is about, and what its sections share."""

from collections.abc import Callable

from bcl.errors import InputError
from cbr.audits.history import places_in_time
from cbr.present.html.columns import Column
from cbr.present.html.section import Section
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import wording
from solvers.runtime.limits import Stopped, time_limit, work_limit

# Sizes decide what is attempted. A solver's work has no bound in them, so a section also ends after
# so many steps of work, and more for each case. No section on the benchmarks' shapes takes 35,000.
LAST_RESORT, _PER_CASE = 500_000, 10


class Subject:
    """What the sections of one report share: the `reasoner`, and the result of its check.

    `budget` is the number of seconds for each section, if the user gave one. `order_by` names the
    column of time, if there is one. Sections may add `columns` to the table of cases.
    """

    def __init__(self, reasoner: Reasoner, budget: float | None, order_by: str | None) -> None:
        self.reasoner, self.casebase, self.wording = reasoner, reasoner.casebase, wording(reasoner)
        self.budget, self.order_by = budget, order_by
        self.times = None if order_by is None else places_in_time(self.casebase, order_by)
        self.result = reasoner.check()
        self.counted = self.result.result is not None or self.result.possible is not None
        self.columns: list[Column] = []
        self.comparable: int | None = None  # pairs, once a section has counted them
        self.repaired: int | None = None  # cases in a smallest repair, likewise

    def affords(self, size: int, most: int) -> bool:
        """Return whether work of this `size` should be attempted. With a budget it always is, and
        otherwise only up to the size `most`."""
        return self.budget is not None or size <= most

    def section(self, title: str, write: Callable[[Section, "Subject"], None]) -> Section:
        """Return a section with this `title`, filled in by `write` within the budget. A limit or a
        refusal is recorded in the section rather than raised."""
        section = Section(title)
        steps = LAST_RESORT + _PER_CASE * len(self.casebase)
        try:
            with work_limit(steps) if self.budget is None else time_limit(self.budget):
                write(section, self)
        except Stopped:
            section.cut = True
        except InputError as refusal:
            section.blocks.append(f"Not worked out: {refusal}")
        return section
