"""A reasoner that keeps groups of cases apart, in words."""

from collections.abc import Callable, Iterator, Sequence
from typing import Self

from bcl.space.features import Feature
from bcl.space.vocabulary import Situation
from cbr.present.text.blocks import Block
from cbr.present.text.comparing import cells
from cbr.present.text.drawing import Drawing, Panel
from cbr.present.wording.base import Wording
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner
from cbr.reasoners.within import Within

# The phrases that are the same with groups as without them.
_SHARED = (
    "consistent", "no_conflict", "open", "torn", "in_brief", "structure_title", "structure_meaning",
    "comparable", "comparable_in_full", "shuffled", "fitted", "forced", "bound_by_precedents",
    "draws_added_cases", "unsettled",
    "suggests", "audit_caveat", "reported_properties",
)  # fmt: skip


class WithinWording(Wording):
    """The wording of a `reasoner` within groups. It says of each situation what the reasoner of its
    group says, whose `wording` it looks up."""

    reasoner: Within

    def __init__(self, reasoner: Within, wording: Callable[[Reasoner], Wording]) -> None:
        super().__init__(reasoner)
        self._wording, self.whole = wording, wording(reasoner.whole)
        self.whole.grouped_by = reasoner.within
        for phrase in _SHARED:
            setattr(self, phrase, getattr(self.whole, phrase))
        only = f" Only cases with the same {reasoner.within} are compared."
        self.conflict, self.binding = self.whole.conflict + only, self.whole.binding + only

    def part(self, situation: Situation) -> Wording:
        """Return the wording of the reasoner that decides a `situation`."""
        # A learner may not run on a group with no cases, and has no reasons to give anyway.
        own = self.reasoner.part(situation) if self.reasoner.is_encoded else self.reasoner.whole
        return self._wording(own)

    def groups(self) -> Iterator[tuple[str, Wording]]:
        """Yield the value of each group, with the wording of its reasoner."""
        within = self.reasoner
        for rank, rows in within.groups.items() if within.is_encoded else ():
            (value,) = cells([self.casebase[int(rows[0])].situation], within.index)
            yield value, self._wording(within.group(rank))

    def settings(self) -> str:
        return f"{self.whole.settings()}, within {self.reasoner.within}"

    def terms(self) -> list[Block]:
        return self.whole.terms()

    def clash(self, higher: int, lower: int) -> list[Block]:
        return self.whole.clash(higher, lower)

    def answer(self, prediction: Prediction) -> str:
        line = self.whole.answer(prediction)
        return line and f"{line.removesuffix('.')}, within {self.reasoner.within}."

    def beside_real(self, real: str, prediction: Prediction) -> str:
        return self.whole.beside_real(real, prediction)

    def explained(self, prediction: Prediction) -> list[Block]:
        return self.whole.explained(prediction)

    def listing(self, predictions: Sequence[Prediction]) -> list[Block]:
        return self.whole.listing(predictions)

    def reason(self, situation: Situation) -> str:
        return self.part(situation).reason(situation)

    def changes(self, before: Self, situation: Situation) -> list[Block]:
        return self.part(situation).changes(before.part(situation), situation)

    def declared_directions(self) -> list[Feature] | None:
        return self.whole.declared_directions()

    def why_no_trial(self) -> str:
        return f"Each {self.reasoner.within} has its own reasoner, and the page does not hold them."

    def compared(self) -> Sequence[str]:
        return self.whole.compared()

    def findings(self) -> Sequence[str]:
        return self.whole.findings()

    def picture(self, situation: Situation | None, most: int) -> Drawing | None:
        return None if situation is None else self.part(situation).picture(situation, most)

    def panel(self, situation: Situation, most: int, name: str) -> Panel:
        if not self.reasoner.is_encoded:
            return super().panel(situation, most, name)
        return self.part(situation).panel(situation, most, name)
