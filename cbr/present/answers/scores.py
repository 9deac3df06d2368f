"""The scores of a cross-validation, in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from cbr.present.text.reply import Reply
from cbr.present.text.words import columns

if TYPE_CHECKING:
    from cbr.evaluation import Score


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
    return Reply(
        {"scores": list(map(asdict, scores))}, [title, *columns(rows, header), " ".join(key)]
    )
