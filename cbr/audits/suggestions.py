"""The scorecard's suggestions for the cases that another reasoner leaves unsettled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.reasoners.answers import Prediction, Predictions
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import seen_by
from cbr.reasoners.within import Within
from cbr.rounding import roughly
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.audits.held_out import HeldOut
    from cbr.reasoners.scorecard.reasoner import Scored


class Suggestions(NamedTuple):
    """A scorecard's prediction for each case in `suggested`, or None where there is no suggestion.

    `held_out` says how far the card can be trusted, and is None if no case needed it. If some did
    and nothing is suggested, `why_none` gives the reason. The card gives points for any
    features in `protected`, although their names mark them as such.
    """

    suggested: list[Scored | None]
    held_out: HeldOut | None = None
    why_none: str | None = None
    protected: Sequence[str] = ()


def _why_none(found: HeldOut) -> str:
    if not found.cases:
        return "there are no past cases to fit a scorecard to"
    figures = (
        f"off by {roughly(found.error or 0)} on average, against {roughly(found.usual_error or 0)}"
        if found.accuracy is None
        else f"{found.accuracy:.1%} right, against {found.majority:.1%}"
    )
    return (
        f"on {found.cases:,} held-out cases, a scorecard is not clearly better than always saying"
        f" “{found.usual}” ({figures})"
    )


def _suggested(
    reasoner: Reasoner,
    wanted: Array,
    predict: Callable[[Reasoner, Array], Sequence[Prediction | None]],
) -> Suggestions:
    """Return suggestions for the cases that are flagged as `wanted`. `predict` asks a card about
    the cases in some rows, and gives None for one in a group that has no past case."""
    suggested: list[Scored | None] = [None] * len(wanted)
    if not wanted.any():
        return Suggestions(suggested)

    # What fits a card would slow every small command that needs no suggestion.
    from cbr.audits.held_out import as_scorecard, by_card, held_out
    from cbr.reasoners.scorecard.reasoner import Scored

    card, rows = as_scorecard(reasoner), np.flatnonzero(wanted)
    if not (found := held_out(card)).better:
        return Suggestions(suggested, found, _why_none(found))
    for row, prediction in zip(rows.tolist(), predict(card, rows)):
        assert prediction is None or isinstance(prediction, Scored)
        suggested[row] = prediction
    # Within groups this fits the card of every group.
    cards = by_card(card, card.casebase) if any(f.protected for f in card.vocabulary) else ()
    names = {name for _, own in cards for name in own.protected_with_points}
    return Suggestions(suggested, found, protected=sorted(names))


def suggestions(
    reasoner: Reasoner, predictions: Predictions, contested: Sequence[bool] = ()
) -> Suggestions:
    """Return what a scorecard of the `reasoner`'s cases suggests for each of its `predictions` that
    is not decided, or that is flagged as `contested`.

    Nothing is suggested unless the card does better than the majority on held-out cases.
    """
    wanted = np.array([prediction.status != "decided" for prediction in predictions], bool)
    wanted[np.flatnonzero(contested)] = True

    def predicted(card: Reasoner, rows: Array) -> list[Prediction | None]:
        cases, found = predictions.cases.take(rows), dict[int, Prediction]()
        parts = card.parts(cases) if isinstance(card, Within) else [(np.arange(len(rows)), card)]
        for part, own in parts:
            if len(own.casebase):
                found.update(zip(part.tolist(), own.predict_all(cases.take(part))))
        return list(map(found.get, range(len(rows))))

    return _suggested(reasoner, wanted, predicted)


def suggestion(reasoner: Reasoner, situation: Situation) -> Suggestions:
    """Return what a scorecard of the `reasoner`'s cases suggests for one `situation`, on the same
    condition as `suggestions`."""

    def predicted(card: Reasoner, _: Array) -> list[Prediction | None]:
        own = seen_by(card, situation)
        card = card.part(own) if isinstance(card, Within) else card
        return [card.predict(own) if len(card.casebase) else None]

    return _suggested(reasoner, np.ones(1, bool), predicted)
