"""Predictions, in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.reasoners.answers import Prediction
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import wording
from cbr.report.model import model_name
from cbr.text.blocks import Block, Text
from cbr.text.reply import Reply
from cbr.text.words import columns, count, links


def verdict(reasoner: Reasoner, situation: Situation, prediction: Prediction) -> list[Block]:
    words = wording(reasoner)
    first = {
        "decided": f"Outcome: {prediction.outcome}, in {words.name()}.",
        "open": f"Open in {words.name()}: {words.open}.",
        "conflict": f"In conflict in {words.name()}: {words.torn}.",
    }
    if prediction.at_least is not None:
        ends = f"at least {prediction.at_least} and at most {prediction.at_most}"
        first["open"] = f"Outcome: {ends}, in {words.name()}."
        if not any((prediction.forcing or {}).values()):
            first["open"] = f"Open in {words.name()}: no precedent rules out any grade."
        first["conflict"] = f"In conflict in {words.name()}: precedents force both {ends}."
    return [first[prediction.status], *words.grounds(situation, prediction)]


def batch(reasoner: Reasoner, predictions: Sequence[Prediction]) -> Reply:
    tally = Counter(p.outcome or p.status for p in predictions)
    title = f"{count(len(predictions), 'case')} in {model_name(reasoner)}"
    title += (
        (": " if tally else "")
        + ", ".join(
            f"{name} ({n:,})" if name[-1].isdigit() else f"{name} {n:,}"
            for name, n in sorted(tally.items())
        )
        + "."
    )
    rows = []
    for prediction in predictions:
        cited = [
            f"for {outcome}: " + links(ids[:3]) + (", …" if len(ids) > 3 else "")
            for outcome, ids in (prediction.forcing or {}).items()
            if ids
        ]
        note = (
            "only the default: no case applied" if prediction.by_default else Text("; ").join(cited)
        )
        note += f"{'; ' * bool(note)}its blanks decide" * (prediction.status == "unknown")
        ranged = prediction.at_least and prediction.status == "open"
        undecided = (
            f"{prediction.at_least} to {prediction.at_most}" if ranged else f"({prediction.status})"
        )
        rows.append((prediction.id, prediction.outcome or undecided, note))
    return Reply({"predictions": [p.to_json() for p in predictions]}, [title, *columns(rows)])


def best_first(reasoner: Reasoner, prediction: Prediction) -> Prediction:
    """With the precedents of each side in the order of their support."""
    casebase, forcing = reasoner.casebase, {}
    for at, (side, ids) in enumerate((prediction.forcing or {}).items()):
        rows = np.array(list(map(casebase.row, ids)), int)
        x = at if prediction.at_least is None else 1 - at
        forcing[side] = casebase.ids(reasoner.precedents.best_first(rows, x)[0])
    return replace(prediction, forcing=forcing)
