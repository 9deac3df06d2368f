"""Predictions, in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.audits.contested import contested
from cbr.casebase import Casebase
from cbr.present.text.blocks import Block, Meaning, Text
from cbr.present.text.reply import Reply
from cbr.present.text.words import (
    cite,
    columns,
    count,
    links,
    outcome,
    outcome_column,
)
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import wording

_CONTESTED = Meaning(
    "An outcome is contested when each precedent that forces it is contradicted by most of the"
    " other cases that it forces."
)


def as_json(reasoner: Reasoner, predictions: Sequence[Prediction]) -> list[dict[str, Any]]:
    """Return the `predictions` as JSON. Those of precedent say whether they are contested."""
    entries = [prediction.to_json() for prediction in predictions]
    if reasoner.can("precedents"):
        for entry, flag in zip(entries, contested(reasoner.precedents, predictions)):
            entry["contested"] = flag
    return entries


def allowed_range(casebase: Casebase, prediction: Prediction) -> str:
    """Word the range of grades that a `prediction` allows."""
    return outcome(casebase, f"at least {prediction.at_least} and at most {prediction.at_most}")


def verdict(reasoner: Reasoner, situation: Situation, prediction: Prediction) -> list[Block]:
    """Word one `prediction`, with its grounds."""
    words = wording(reasoner)
    first = {
        "decided": f"Outcome: {words.outcome(prediction.outcome)}, in {words.name()}.",
        "open": f"Open in {words.name()}: {words.open}.",
        "conflict": f"In conflict in {words.name()}: {words.torn}.",
    }
    if prediction.at_least is not None:
        ends = allowed_range(reasoner.casebase, prediction)
        first["open"] = f"Outcome: {ends}, in {words.name()}."
        if not any((prediction.forcing or {}).values()):
            first["open"] = f"Open in {words.name()}: the precedents allow every grade."
        first["conflict"] = (
            f"In conflict in {words.name()}: precedents force {ends}, which no grade meets."
        )
    line, grounds = first[prediction.status], words.grounds(situation, prediction)
    if as_json(reasoner, [prediction])[0].get("contested"):
        return [line.replace("Outcome:", "Contested outcome:", 1), *grounds, _CONTESTED]
    return [line, *grounds]


def really(casebase: Casebase, id: str, prediction: Prediction | None = None) -> list[Block]:
    """Word the real decision on the case with this `id`, and compare it with the `prediction` that
    the other cases give."""
    real, scale = casebase[id].outcome, casebase.vocabulary.outcomes
    line = cite(casebase, casebase.row(id), True) + f" was decided {outcome(casebase, real)}"
    if prediction is None or prediction.status == "unknown":
        return [line + ". Here it is judged by the other cases alone."]
    if prediction.status == "conflict":
        return [line + ". The other cases pull both ways."]
    if prediction.at_least is not None and prediction.status == "open":
        low, own, high = map(scale.index, map(str, (prediction.at_least, real, prediction.at_most)))
        verb = "allow" if low <= own <= high else "rule out"
        return [line + f", which the other cases {verb}."]
    if prediction.status == "open":
        return [line + ". The other cases leave it open."]
    if prediction.by_default:
        return [line + ". The other cases say nothing of it."]
    if prediction.outcome == real:
        return [line + ", as the other cases imply."]
    joined = ", but the" if prediction.outcome in scale else ". The"  # or the scale was split
    return [line + f"{joined} other cases imply {outcome(casebase, prediction.outcome)}."]


def batch(reasoner: Reasoner, predictions: Sequence[Prediction]) -> Reply:
    """Report many `predictions` as a table, with a tally of their outcomes."""
    words = wording(reasoner)
    tally = Counter((p.outcome is None, p.outcome or p.status) for p in predictions)
    counts = [
        f"{n:,} {name if left else words.outcome(name)}"
        for (left, name), n in sorted(tally.items())
    ]
    entries = as_json(reasoner, predictions)
    title = f"{count(len(predictions), 'case')} in {words.name()}"
    title += f": {', '.join(counts)}." if counts else "."
    if doubted := sum(entry.get("contested", False) for entry in entries):
        title += f" Of these, {count(doubted, 'is', 'are')} contested."
    rows = []
    for prediction, entry in zip(predictions, entries):
        cited = [
            f"{side} by " + links(ids[:3]) + (", …" if len(ids) > 3 else "")
            for side, ids in (prediction.forcing or {}).items()
            if ids
        ]
        note = (
            "only the default: no case applies"
            if prediction.by_default
            else ("forced: " if cited else "") + Text("; ").join(cited)
        )
        if entry.get("contested"):
            note = "contested, but " + note
        if prediction.status == "unknown":
            note += "; its blanks decide" if note else "its blanks decide"
        ranged = prediction.at_least and prediction.status == "open"
        undecided = (
            f"{prediction.at_least} to {prediction.at_most}" if ranged else f"({prediction.status})"
        )
        rows.append((prediction.id, prediction.outcome or undecided, note))
    why = "why" if any(note for _, _, note in rows) else ""
    lines = [title, *columns(rows, ("case", outcome_column(reasoner.casebase), why))]
    if any(p.forcing for p in predictions):
        lines += words.terms()
    statuses = {"open": words.open, "conflict": words.torn}
    lines += [
        f"{name.capitalize()}: {text}." for name, text in statuses.items() if (True, name) in tally
    ]
    return Reply({"predictions": entries}, [*lines, _CONTESTED] if doubted else lines)


def best_first(reasoner: Reasoner, prediction: Prediction) -> Prediction:
    """Return the `prediction` with the precedents of each side sorted, best supported first."""
    casebase, forcing = reasoner.casebase, {}
    for at, (side, ids) in enumerate((prediction.forcing or {}).items()):
        rows = np.array(list(map(casebase.row, ids)), int)
        x = at if prediction.at_least is None else 1 - at
        forcing[side] = casebase.ids(reasoner.precedents.best_first(rows, x)[0])
    return replace(prediction, forcing=forcing)
