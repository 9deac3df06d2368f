"""The scores of a cross-validation, in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from cbr.present.text.reply import STOPPED, Reply
from cbr.present.text.words import columns

if TYPE_CHECKING:
    from cbr.evaluation import Score

_UNITS = {
    "landmarks": "A landmark is a past case that no other with its outcome forces.",
    "arguments": "An argument is a past case that can bear on a prediction.",
}


def table(scores: Sequence[Score], folds: int, cases: int) -> Reply:
    """Set the `scores` side by side, from so many `folds` of so many `cases`."""
    rows = [
        (
            s.model,
            f"{s.accuracy:.1%}",
            f"{s.balanced_accuracy:.1%}",
            f"{s.decided:.1%}",
            "-" if s.accuracy_when_decided is None else f"{s.accuracy_when_decided:.1%}",
            f"{s.size:,.1f} {s.unit}",
        )
        for s in scores
    ]
    title = f"{folds}-fold cross-validation on {cases:,} cases. An undecided case counts as wrong."
    header = ("model", "accuracy", "balanced", "decided", "right when decided", "size")
    key = ["Balanced accuracy gives each outcome the same weight."]
    if any(s.model == "majority" for s in scores):
        key.append("The majority model always gives the commonest outcome.")
    key += [meaning for unit, meaning in _UNITS.items() if any(s.unit == unit for s in scores)]
    return Reply(
        {"scores": list(map(asdict, scores))}, [title, *columns(rows, header), " ".join(key)]
    )


def unfinished(whole: Reply, done: int, folds: int, reason: str) -> Reply:
    """Mark a `whole` table of scores as resting on only so many `done` of the `folds`, since a
    limit stopped the rest for this `reason`. In the JSON they have a key of their own."""
    line = f"Unfinished: {reason}. These scores are from only {done} of the {folds} folds."
    data = {"stopped": reason, "folds_done": done, "scores_so_far": whole.data["scores"]}
    return Reply(data, [line, *whole.blocks], STOPPED)
