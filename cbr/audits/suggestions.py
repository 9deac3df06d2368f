"""The scorecard's suggestions for the cases that another reasoner leaves unsettled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cbr.audits.held_out import HeldOut, as_scorecard, held_out
from cbr.reasoners.answers import Predictions
from cbr.reasoners.base import Reasoner
from cbr.reasoners.scorecard.reasoner import Scored


class Suggestions(NamedTuple):
    """A scorecard's prediction for each case in `suggested`, or None where there is no suggestion.

    `held_out` says how far the card can be trusted, and is None if no case needed it. If some did
    and nothing is suggested, `why_none` gives the reason.
    """

    suggested: list[Scored | None]
    held_out: HeldOut | None = None
    why_none: str | None = None


def _why_none(found: HeldOut) -> str:
    if not found.cases:
        return "there are no past cases to fit a scorecard to"
    figures = (
        f"off by {found.error:,.4g} on average, against {found.usual_error:,.4g}"
        if found.accuracy is None
        else f"{found.accuracy:.0%} right, against {found.majority:.0%}"
    )
    return (
        f"on {found.cases:,} held-out cases, a scorecard is not clearly better than always saying"
        f" “{found.usual}” ({figures})"
    )


def suggestions(
    reasoner: Reasoner, predictions: Predictions, contested: Sequence[bool] = ()
) -> Suggestions:
    """Return what a scorecard of the `reasoner`'s cases suggests for each of its `predictions` that
    is not decided, or that is flagged as `contested`.

    Nothing is suggested unless the card does better than the majority on held-out cases.
    """
    suggested: list[Scored | None] = [None] * len(predictions)
    wanted = np.array([prediction.status != "decided" for prediction in predictions], bool)
    wanted[np.flatnonzero(contested)] = True
    if not wanted.any():
        return Suggestions(suggested)
    card, rows = as_scorecard(reasoner), np.flatnonzero(wanted)
    if not (found := held_out(card)).better:
        return Suggestions(suggested, found, _why_none(found))
    for row, prediction in zip(rows.tolist(), card.predict_all(predictions.cases.take(rows))):
        assert isinstance(prediction, Scored)
        suggested[row] = prediction
    return Suggestions(suggested, found)
