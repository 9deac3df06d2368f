"""Predictions, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cbr.casebase import Casebase
from cbr.phrases import count
from cbr.present.answers import suggestion
from cbr.present.answers.directions import model_name
from cbr.present.text import points
from cbr.present.text.blocks import Block, Meaning, Text
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import (
    cite,
    cite_all,
    columns,
    grade_or_amount,
    links,
    outcome,
    outcome_column,
)
from cbr.present.wording.base import Wording
from cbr.present.wording.families import wording
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner

if TYPE_CHECKING:
    from cbr.audits.suggestions import Suggestions
    from cbr.reasoners.scorecard.reasoner import Scored

CONTESTED = Meaning(
    "An outcome is contested when each precedent that forces it is contradicted by most of the"
    " other cases that it forces."
)


def as_json(
    casebase: Casebase, prediction: Prediction, contested: bool | None, suggested: Scored | None
) -> dict[str, object]:
    """Return a `prediction` as JSON, with anything that was `suggested`. `contested` is None if the
    model has no such notion."""
    data = prediction.to_json() | ({} if contested is None else {"contested": contested})
    return data | {
        k: v for k, v in suggestion.as_json(casebase, suggested).items() if k not in data
    }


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
        grade = grade_or_amount(words.casebase)
        first["open"] = f"Outcome: {ends}, in {words.name()}."
        if not any((prediction.forcing or {}).values()):
            first["open"] = f"Open in {words.name()}: the precedents allow every {grade}."
        first["conflict"] = (
            f"In conflict in {words.name()}: precedents force {ends}, which no {grade} meets."
        )
    line = words.answer(prediction) or first[prediction.status]
    if contested:
        return [line.replace("Outcome:", "Contested outcome:", 1), *grounds, CONTESTED]
    return [line, *grounds]


def with_blanks(words: Wording, contested: bool | None, found: Suggestions) -> Reply:
    """Say that what is forced on a case with blanks is `contested`, if it is, and give any
    suggestion that was `found`."""
    data = {"contested": contested} | suggestion.as_json(words.casebase, found.suggested[0])
    doubt = [f"What precedents force is contested, in {words.name()}.", CONTESTED]
    reply = Reply(data | suggestion.figures(found), doubt if contested else [])
    return reply.add(Reply({}, suggestion.single(words.casebase, found)[1:]))


def on_findings(reasoner: Reasoner, cases: Casebase) -> list[str]:
    """Return notes on what a `reasoner` does with the findings that new `cases` give."""
    if cases.findings is None or not (giving := (cases.findings >= 0).any(axis=1)).any():
        return []
    if not reasoner.findings:
        return [f"its findings are not used in {reasoner.title}."]
    decided = cases.outcomes >= 0
    notes = {
        "the findings in {} are taken as asserted, whatever the facts.": giving & ~decided,
        "the findings in {} with an outcome are not used, since only a case that is not yet"
        " decided asserts them.": giving & decided,
    }
    return [text.format(count(int(own.sum()), "case")) for text, own in notes.items() if own.any()]


def was_decided(casebase: Casebase, id: str) -> str:
    """Say in a clause how the case with this `id` was decided."""
    decided = outcome(casebase, casebase[id].outcome)
    return cite(casebase, casebase.row(id), True) + f" was decided {decided}"


def _by_rules(casebase: Casebase, prediction: Prediction) -> bool:
    """Return whether the fixed nodes of a hierarchy decide a `prediction`, with no help from any
    case."""
    if casebase.hierarchy is None or prediction.outcome is None or prediction.forcing is None:
        return False
    return bool(casebase.hierarchy.rules) and not any(prediction.forcing.values())


def really(
    casebase: Casebase, id: str, prediction: Prediction | None = None, contested: bool = False
) -> str:
    """Word the real decision on the case with this `id`, and compare it with the `prediction` that
    the other cases give, which may be `contested`."""
    if contested:
        return really(casebase, id, prediction) + " What they force is contested."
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
    source = "fixed rules" if _by_rules(casebase, prediction) else "other cases"
    if prediction.outcome == real:
        return line + f", as the {source} imply."
    joined = ", but the" if prediction.outcome in scale else ". The"  # or the scale was split
    return line + f"{joined} {source} imply {outcome(casebase, prediction.outcome)}."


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
    reasoner: Reasoner,
    predictions: Sequence[Prediction],
    contested: Sequence[bool | None],
    found: Suggestions,
) -> Reply:
    """Report many `predictions` as a table, with a tally of their outcomes. Each may be
    `contested`, and a suggestion may have been `found` for it."""
    words, casebase = wording(reasoner), reasoner.casebase
    tally = Counter((p.outcome is None, p.outcome or p.status) for p in predictions)
    counts = [
        f"{n:,} {name if left else words.outcome(name)}"
        for (left, name), n in sorted(tally.items())
    ]
    entries = [as_json(casebase, *own) for own in zip(predictions, contested, found.suggested)]
    data = {"predictions": entries} | suggestion.figures(found)
    title = f"{count(len(predictions), 'case')} in {words.name()}"
    title += (
        f": {', '.join(counts)}."
        if counts and not (words.suggests and casebase.has_amounts)
        else "."
    )
    if own := words.listing(predictions):
        return Reply(data, [f"Suggestions for {title}", *own])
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
        if _by_rules(reasoner.casebase, prediction):
            note = "by the fixed rules"
        if is_contested:
            note = "contested, but " + note
        if prediction.status == "unknown":
            note += "; its blanks decide" if note else "its blanks decide"
        ranged = prediction.at_least and prediction.status == "open"
        undecided = (
            f"{prediction.at_least} to {prediction.at_most}" if ranged else f"({prediction.status})"
        )
        rows.append([prediction.id, prediction.outcome or undecided, note])
    why = "why" if any(note for _, _, note in rows) else ""
    header = ["case", outcome_column(casebase), why]
    if any(found.suggested):
        header.insert(2, "only suggested")
        for row, scored in zip(rows, found.suggested):
            row.insert(2, points.briefly(scored) if scored else "")
    lines = [title, *columns(rows, header)]
    if any(p.forcing for p in predictions):
        lines += words.terms()
    statuses = {"open": words.open, "conflict": words.torn}
    lines += [
        f"{name.capitalize()}: {text}." for name, text in statuses.items() if (True, name) in tally
    ]
    reply = Reply(data, [*lines, CONTESTED] if doubted else lines)
    return reply.add(Reply({}, suggestion.trust(casebase, found)))
