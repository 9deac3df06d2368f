"""What follows for new cases, and whether the precedents that force it are contested."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.audits.contested import contested
from cbr.audits.suggestions import Suggestions, suggestion, suggestions
from cbr.casebase import Casebase
from cbr.inquiries import accounts
from cbr.present.answers import prediction as answers
from cbr.present.answers import suggestion as suggesting
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.reasoners.answers import Prediction, Predictions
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


def _suggests(reasoner: Reasoner) -> bool:
    """Return whether a scorecard is asked about the cases that a `reasoner` does not settle."""
    return reasoner.casebase.origin.table is not None and reasoner.learns


def suggested(
    reasoner: Reasoner, predictions: Predictions, doubted: Sequence[bool | None]
) -> Suggestions:
    """Return the suggestions for those of the `predictions` that are unsettled or `doubted`."""
    if not _suggests(reasoner):
        return Suggestions([None] * len(predictions))
    return suggestions(reasoner, predictions, list(map(bool, doubted)))


def verdict(reasoner: Reasoner, situation: Situation, prediction: Prediction) -> Reply:
    """Report one `prediction` with its grounds, and with a suggestion if it settles nothing."""
    words, (doubted,) = wording(reasoner), _contested(reasoner, [prediction])
    grounds, found = accounts.grounds(words, situation, prediction), Suggestions([None])
    if _suggests(reasoner) and (doubted or prediction.status != "decided"):
        found = suggestion(reasoner, situation)
    data = answers.as_json(reasoner.casebase, prediction, doubted, found.suggested[0])
    return Reply(
        data | suggesting.figures(found) | accounts.figures(words, situation, prediction),
        answers.verdict(words, prediction, grounds, doubted)
        + suggesting.single(reasoner.casebase, found),
    )


def with_blanks(reasoner: Reasoner, situation: Situation) -> tuple[Prediction | None, Reply]:
    """Return any prediction for a `situation` with blanks, and what there is to say of it beyond
    which outcomes can still follow: a card's answer, a doubt, or a suggestion."""
    if filled := accounts.despite_blanks(wording(reasoner), situation):
        return filled, verdict(reasoner, situation, filled)
    if not isinstance(reasoner, Precedent):
        return None, Reply()
    predicted = reasoner.best_supported().predict_all([situation.to_json()])
    (doubted,) = _contested(reasoner, predicted)
    found = suggested(reasoner, predicted, [doubted])
    return predicted[0], answers.with_blanks(wording(reasoner), doubted, found)


def really(casebase: Casebase, id: str, judge: Reasoner, prediction: Prediction | None) -> str:
    """Compare the real decision on the case of a `casebase` with this `id` with the `prediction` of
    a `judge` that has not seen it."""
    if prediction is None:
        return answers.really(casebase, id)
    if ending := wording(judge).beside_real(str(casebase[id].outcome), prediction):
        return answers.was_decided(casebase, id) + ending
    return answers.really(casebase, id, prediction, bool(_contested(judge, [prediction])[0]))


def single(reasoner: Reasoner, situation: Situation, prediction: Prediction) -> Reply:
    """Report one `prediction` as `verdict` does, but as a list of one in JSON."""
    if isinstance(reasoner, Precedent):
        prediction = _best_first(reasoner, prediction)
    reply = verdict(reasoner, situation, prediction)
    return Reply({"predictions": [reply.data]}, reply.blocks)


def batch(reasoner: Reasoner, predictions: Predictions) -> Reply:
    """Report many `predictions` as a table."""
    doubted = _contested(reasoner, predictions)
    reply = answers.batch(reasoner, predictions, doubted, suggested(reasoner, predictions, doubted))
    return reply.add(accounts.record(wording(reasoner)))
