"""What follows for new cases, and whether the precedents that force it are contested."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.audits.contested import contested
from cbr.inquiries import accounts
from cbr.present.answers import prediction as answers
from cbr.present.text.blocks import Block
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.present.wording.trained import is_trained
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner
from cbr.reasoners.precedent.reasoner import Precedent


def _contested(reasoner: Reasoner, predictions: Sequence[Prediction]) -> Sequence[bool | None]:
    """Return whether each of the `predictions` is contested, or None unless precedents force it."""
    if isinstance(reasoner, Precedent):
        return contested(reasoner.precedents, predictions)
    return [None] * len(predictions)


def _best_first(reasoner: Reasoner, prediction: Prediction) -> Prediction:
    """Return the `prediction` with the precedents of each side sorted, best supported first."""
    casebase, forcing = reasoner.casebase, {}
    for at, (side, ids) in enumerate((prediction.forcing or {}).items()):
        rows = np.array(list(map(casebase.row, ids)), int)
        x = at if prediction.at_least is None else 1 - at
        forcing[side] = casebase.ids(reasoner.precedents.best_first(rows, x)[0])
    return replace(prediction, forcing=forcing)


def verdict(reasoner: Reasoner, situation: Situation, prediction: Prediction) -> list[Block]:
    """Report one `prediction`, with its grounds."""
    words, (doubted,) = wording(reasoner), _contested(reasoner, [prediction])
    return answers.verdict(
        words, prediction, accounts.grounds(words, situation, prediction), doubted
    )


def single(reasoner: Reasoner, situation: Situation, prediction: Prediction) -> Reply:
    """Report one `prediction` with its grounds, and as JSON."""
    if isinstance(reasoner, Precedent):
        prediction = _best_first(reasoner, prediction)
    words, (doubted,) = wording(reasoner), _contested(reasoner, [prediction])
    data = answers.as_json(prediction, doubted)
    if is_trained(reasoner):
        data |= accounts.account(words, situation, prediction).data
    grounds = accounts.grounds(words, situation, prediction)
    return Reply({"predictions": [data]}, answers.verdict(words, prediction, grounds, doubted))


def batch(reasoner: Reasoner, predictions: Sequence[Prediction]) -> Reply:
    """Report many `predictions` as a table."""
    return answers.batch(reasoner, predictions, _contested(reasoner, predictions))
