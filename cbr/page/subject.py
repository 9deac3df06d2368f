"""What a report is about, and what its sections share."""

from collections.abc import Callable

from bcl.errors import InputError
from cbr.audits.history import places_in_time
from cbr.page.columns import Column
from cbr.page.section import Section
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import wording
from solvers.runtime.limits import Stopped, time_limit, work_limit

# Sizes decide what is attempted. A solver's work has no bound in them, so a section also ends after
# so many steps of work, and more for each case. No section on the benchmarks' shapes takes 35,000.
LAST_RESORT, _PER_CASE = 500_000, 10


class Subject:
    """The audit of a `reasoner`, with a `budget` of seconds for each section if the user gave one,
    and over time if a column is there to `order_by`. Sections add `columns` to the table."""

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
        """Is work of this `size` attempted? With a budget all is, and otherwise at `most` so
        much."""
        return self.budget is not None or size <= most

    def section(self, title: str, write: Callable[[Section, "Subject"], None]) -> Section:
        """What `write` makes of a section with this `title`, within the budget."""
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
