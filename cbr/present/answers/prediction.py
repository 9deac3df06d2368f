"""Predictions, in words."""

from collections import Counter
from collections.abc import Sequence

from cbr.casebase import Casebase
from cbr.phrases import count
from cbr.present.answers.directions import model_name
from cbr.present.text.blocks import Block, Meaning, Text
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import cite, cite_all, columns, links, outcome, outcome_column
from cbr.present.wording.base import Wording
from cbr.present.wording.families import wording
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner

_CONTESTED = Meaning(
    "An outcome is contested when each precedent that forces it is contradicted by most of the"
    " other cases that it forces."
)


def as_json(prediction: Prediction, contested: bool | None) -> dict[str, object]:
    """Return a `prediction` as JSON. `contested` is None if the model has no such notion."""
    return prediction.to_json() | ({} if contested is None else {"contested": contested})


def allowed_range(casebase: Casebase, prediction: Prediction) -> str:
    """Word the range of grades that a `prediction` allows."""
    return outcome(casebase, f"at least {prediction.at_least} and at most {prediction.at_most}")


def verdict(
    words: Wording, prediction: Prediction, grounds: Sequence[Block], contested: bool | None
) -> list[Block]:
    """Word one `prediction`, with its `grounds`, and say so if it is `contested`."""
    first = {
        "decided": f"Outcome: {words.outcome(prediction.outcome)}, in {words.name()}.",
        "open": f"Open in {words.name()}: {words.open}.",
        "conflict": f"In conflict in {words.name()}: {words.torn}.",
    }
    if prediction.at_least is not None:
        ends = allowed_range(words.casebase, prediction)
        first["open"] = f"Outcome: {ends}, in {words.name()}."
        if not any((prediction.forcing or {}).values()):
            first["open"] = f"Open in {words.name()}: the precedents allow every grade."
        first["conflict"] = (
            f"In conflict in {words.name()}: precedents force {ends}, which no grade meets."
        )
    line = first[prediction.status]
    if contested:
        return [line.replace("Outcome:", "Contested outcome:", 1), *grounds, _CONTESTED]
    return [line, *grounds]


def was_decided(casebase: Casebase, id: str) -> str:
    """Say in a clause how the case with this `id` was decided."""
    decided = outcome(casebase, casebase[id].outcome)
    return cite(casebase, casebase.row(id), True) + f" was decided {decided}"


def really(casebase: Casebase, id: str, prediction: Prediction | None = None) -> str:
    """Word the real decision on the case with this `id`, and compare it with the `prediction` that
    the other cases give."""
    real, scale = casebase[id].outcome, casebase.vocabulary.outcomes
    line = was_decided(casebase, id)
    if prediction is None or prediction.status == "unknown":
        return line + ". Here it is judged by the other cases alone."
    if prediction.status == "conflict":
        return line + ". The other cases pull both ways."
    if prediction.at_least is not None and prediction.status == "open":
        low, own, high = map(scale.index, map(str, (prediction.at_least, real, prediction.at_most)))
        verb = "allow" if low <= own <= high else "rule out"
        return line + f", which the other cases {verb}."
    if prediction.status == "open":
        return line + ". The other cases leave it open."
    if prediction.by_default:
        return line + ". The other cases say nothing of it."
    if prediction.outcome == real:
        return line + ", as the other cases imply."
    joined = ", but the" if prediction.outcome in scale else ". The"  # or the scale was split
    return line + f"{joined} other cases imply {outcome(casebase, prediction.outcome)}."


def preference(
    reasoner: Reasoner, reason: Sequence[str], over: Sequence[str], ids: Sequence[str]
) -> Reply:
    """Say whether a `reason` is preferred `over` another, by the precedents with these `ids`."""
    casebase = reasoner.casebase
    stronger, weaker = ("{" + ", ".join(names) + "}" for names in (reason, over))
    by = f", by {cite_all(casebase, list(map(casebase.row, ids)))}" if ids else ""
    verb = "is" if ids else "is not"
    line = f"{stronger} {verb} preferred to {weaker} in {model_name(reasoner)}{by}."
    return Reply({"preferred": bool(ids), "precedents": ids}, [line], status_of(bool(ids)))


def batch(
    reasoner: Reasoner, predictions: Sequence[Prediction], contested: Sequence[bool | None]
) -> Reply:
    """Report many `predictions` as a table, with a tally of their outcomes. Each may be
    `contested`."""
    words = wording(reasoner)
    tally = Counter((p.outcome is None, p.outcome or p.status) for p in predictions)
    counts = [
        f"{n:,} {name if left else words.outcome(name)}"
        for (left, name), n in sorted(tally.items())
    ]
    entries = list(map(as_json, predictions, contested))
    title = f"{count(len(predictions), 'case')} in {words.name()}"
    title += f": {', '.join(counts)}." if counts else "."
    if doubted := sum(map(bool, contested)):
        title += f" Of these, {count(doubted, 'is', 'are')} contested."
    rows = []
    for prediction, is_contested in zip(predictions, contested):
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
        if is_contested:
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
