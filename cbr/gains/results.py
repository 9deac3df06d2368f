"""The main reasons of many cases, as values."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bcl.space.vocabulary import Value
from cbr.casebase import Casebase
from cbr.frames import Frame, own_outcomes, to_frame
from cbr.gains.scorers import Unit


class MainReason(NamedTuple):
    """A `feature` that holds a case's score back.

    Changing it alone from its `value`, which is None for a blank, to the `best` one moves the score
    by the `gain` towards the wanted outcome. The case then gets the `outcome`, and the change is
    `enough` if that is wanted. A `protected` feature is a reason like any other, but is no advice.
    """

    feature: str
    gain: float
    enough: bool
    value: Value | None
    best: Value
    outcome: str | None
    protected: bool


class CaseReasons(NamedTuple):
    """The `main_reasons` why the case with this `id` gets its `outcome`, and not the `wanted` one
    or one beyond that, greatest gain first.

    `wanted` is None if the case has the wanted outcome already, or if the model gives it no
    `outcome`. If it is not `exact`, only some values were tried: each gain can be had, but a
    greater one may exist, and a feature that is not marked as enough may be so.
    """

    id: str
    outcome: str | None
    wanted: str | None
    main_reasons: tuple[MainReason, ...]
    exact: bool

    def to_json(self) -> dict[str, object]:
        """Return the case's reasons as plain data."""
        return self._asdict() | {"main_reasons": [reason._asdict() for reason in self.main_reasons]}


class MainReasons(list[CaseReasons]):
    """A list of `entries`, one for each of the `cases`, each with up to `most` main reasons. The
    model was set beside the `past` cases, and `notes` say what was assumed or left out.

    Gains are in a `unit`: "probability", of the wanted outcome; "points" on a scorecard; "score",
    for any other score or amount; "lead", of the best wanted class over the best other one in the
    model's raw scores; or "outcomes", which counts the steps by which the answer itself moves.
    """

    def __init__(
        self,
        entries: Iterable[CaseReasons],
        cases: Casebase,
        past: Casebase,
        most: int,
        unit: Unit,
        notes: Sequence[str],
    ) -> None:
        super().__init__(entries)
        self.cases, self._past, self._most = cases, past, most
        self.unit, self.notes = unit, list(notes)

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a row for each case, to join to the cases' own frame. The first reason is in the
        columns "feature_1", "gain_1" and so on, with its values as text. The `library` is "pandas"
        or "polars"."""
        columns: dict[str, Sequence[object]] = {
            "id": [case.id for case in self],
            "predicted": own_outcomes(self._past, (case.outcome for case in self)),
            "wanted": own_outcomes(self._past, (case.wanted for case in self)),
            "exact": [case.exact for case in self],
        }
        for at in range(self._most):
            reasons = [c.main_reasons[at] if at < len(c.main_reasons) else None for c in self]
            for name in ("feature", "gain", "enough", "value", "best", "protected"):
                cells = [getattr(reason, name, None) for reason in reasons]
                if name in ("value", "best"):  # One column holds values of several features.
                    cells = [None if cell is None else str(cell) for cell in cells]
                columns[f"{name}_{at + 1}"] = cells
        return to_frame(self.cases, columns, library)

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())
