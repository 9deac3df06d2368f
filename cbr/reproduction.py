"""A casebase that imitates a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec

import numpy as np

from bcl.errors import InputError
from bcl.options import either
from cbr.casebase import Casebase
from cbr.evaluation import Score, evaluate
from cbr.frames import Entries, Frame
from cbr.predictors.held import Held, as_held
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import fit
from cbr.reasoners.registry import taking


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """A `casebase` whose outcomes are those that a `held` model predicts, and a `reasoner` that was
    fitted to it with some `options`.

    `scores` tell how often each reasoner that was tried, and the commonest outcome, agree with the
    model on cases that they have not seen.
    """

    held: Held
    casebase: Casebase
    reasoner: Reasoner
    options: dict[str, object]
    scores: Entries[Score]

    def __repr__(self) -> str:
        return (
            f"<{self.reasoner.title} agrees with {self.held.title} on {self.fidelity:.1%} of"
            " unseen cases>"
        )

    @property
    def fidelity(self) -> float:
        """The share of unseen cases on which the reasoner agrees with the model. An undecided case
        counts as a disagreement."""
        return next(score.accuracy for score in self.scores if score.model == self.reasoner.model)

    def to_frame(self, library: str | None = None) -> Frame:
        """Return the `scores` as a frame with a row for each reasoner that was tried. The `library`
        is "pandas" or "polars"."""
        return self.scores.to_frame(library)


def reproduce(
    model: object, casebase: Casebase | None = None, models: Sequence[str] = (), folds: int = 5
) -> Reproduction:
    """Give each case of a `casebase` the outcome that a trained `model` predicts, and fit the best
    of some reasoners, named as `models`. Their fidelity is measured in so many `folds`.

    The model is as for `hold`, or one that is held already. AA-CBR keeps the majority of twins, and
    learns thresholds if scikit-learn is installed.
    """
    held = as_held(model, casebase)
    predicted, given = held.own_outcomes, held.given
    if (predicted < 0).any():
        given.require_no_blanks(held.title)
        held.casebase.require_no_blanks(held.title)
        raise InputError(f"{held.title} leaves some of the cases undecided.")
    if len(np.unique(predicted)) == 1:
        how = either("cbr.hold(cut=…)", "--cut")
        advice = "" if held.cut is None else f" Give the cut that is really used, with {how}."
        raise InputError(
            f"{held.title} says {given.vocabulary.label(int(predicted[0]))} for every case, so any"
            f" reasoner would reproduce it.{advice}"
        )
    rows = np.flatnonzero(predicted != given.outcomes)
    copied = given.relabel(rows, predicted[rows]).without_courts().unlearned()
    if copied.default is None and not copied.ordered:
        copied = replace(copied, default=int(np.bincount(predicted).argmax()))
    arguing = copied.blanks is None and not copied.vocabulary.graded
    names = ([models] if isinstance(models, str) else list(models)) or (
        ["result", "aacbr"] if arguing else ["result"]
    )
    learned = "learn" if find_spec("sklearn") and copied.vocabulary.valued else None
    options: dict[str, object] = {"incoherent": "majority", "thresholds": learned}
    scores = evaluate(copied, [*names, "majority"], folds, 0, "majority", learned)
    best = max(scores[:-1], key=lambda score: score.accuracy).model
    own = {key: value for key, value in options.items() if value and best in taking(key)}
    return Reproduction(held, copied, fit(copied, best, **own), own, scores)
