"""What a report is about, and what its sections share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cbr.casebase import Casebase
from cbr.present.html.columns import Column
from cbr.present.wording.base import Wording
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner


@dataclass(frozen=True)
class Subject:
    """A `reasoner`, with its `wording` and the `result` of its check.

    `budget` is the number of seconds for each section, if the user gave one. `order_by` names the
    column of time, if there is one. `protected` names the protected columns. Sections may add
    `columns` to the table of cases. `trained` is the title of any trained model that the page has.
    """

    reasoner: Reasoner
    wording: Wording
    result: Consistency
    budget: float | None
    order_by: str | None
    protected: Sequence[str]
    columns: list[Column] = field(default_factory=list)
    trained: str = ""

    @property
    def called(self) -> str:
        """What the reasoner is called, so that it is not taken for a trained model."""
        return "the case-based reasoner" if self.trained else "the model"

    @property
    def casebase(self) -> Casebase:
        """The reasoner's casebase."""
        return self.reasoner.casebase

    @property
    def counted(self) -> bool:
        """Whether the check counted the conflicts before any limit stopped it."""
        return self.result.result is not None or self.result.possible is not None
