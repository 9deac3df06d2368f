"""Whether new decisions are permitted, and which precedents support and oppose them."""

import numpy as np

from cbr.audits.contested import contested, outvoted
from cbr.audits.gate import Update
from cbr.audits.suggestions import Suggestions
from cbr.inquiries import audit, predictions
from cbr.present.answers import consistency, gate
from cbr.present.answers.gate import Judged
from cbr.present.text.reply import Reply
from cbr.reasoners.answers import Predictions
from cbr.reasoners.base import Reasoner
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped


def _best_first(past: Reasoner, combined: Reasoner, rows: Array, row: int, opposing: bool) -> Array:
    """Sort the `rows` that support the new case in `row`, or that are `opposing` it, best supported
    first.

    Return three arrays: the rows, how many of the cases that each forces agree with it, and how
    many it forces. Other new decisions come last, with counts of zero.
    """
    grades, new = combined.casebase.outcomes, rows[rows >= len(past.casebase)]
    rows = rows[rows < len(past.casebase)]
    floors = grades[rows] > grades[row] if opposing else grades[rows] >= max(1, grades[row])
    parts = [past.precedents.best_first(rows[floors == x], x) for x in (1, 0)]
    return np.hstack([np.array(part) for part in [*parts, (new, 0 * new, 0 * new)]])


def _contested(past: Reasoner, answer: Update, predicted: Predictions) -> list[bool]:
    """Say of each new decision whether the precedents that forbid it, or that force it, are all
    contested. `predicted` is what the `past` cases say of its facts."""
    assert answer.combined is not None and answer.decisions is not None
    casebase, old = answer.combined.casebase, len(past.casebase)
    flags = contested(past.precedents, predicted)
    for at, permitted in enumerate(answer.decisions.values()):
        if not flags[at]:
            continue
        if permitted is not False:
            flags[at] = predicted[at].status == "decided"
            continue
        rows = answer.combined.precedents.opponents(old + at)
        floors = casebase.outcomes[rows] > casebase.outcomes[old + at]
        flags[at] = bool((rows < old).all()) and all(
            outvoted(past.precedents, rows[floors == x], x).all() for x in (0, 1)
        )
    return flags


def _doubts(past: Precedent, answer: Update) -> tuple[list[bool], Suggestions]:
    """Return which new decisions are contested, and the suggestions for those and for any that the
    `past` cases leave unsettled."""
    assert answer.added is not None
    size = len(answer.added)
    if past.casebase.origin.table is None and not past.conflict_counts.any():
        return [False] * size, Suggestions([None] * size)
    if answer.new_groups:  # which only the combined vocabulary knows
        assert answer.combined is not None
        past = past.on(past.given.with_vocabulary(answer.combined.given.vocabulary))
    predicted = past.best_supported().predict_all(answer.added)
    flags = _contested(past, answer, predicted)
    return flags, predictions.suggested(past, predicted, flags)


def judged(past: Precedent, answer: Update, limit: int | None) -> Reply:
    """Report the `answer` on some new decisions, with the precedents on up to `limit` of them.
    Those that are not permitted come first."""
    combined, result, decisions = answer.combined, answer.consistency, answer.decisions
    if combined is None or result is None or decisions is None:
        raise Stopped(answer.stopped)
    reply, shown = consistency.figures(result, audit.first_conflicts(result, limit)[0]), []
    for id in sorted(decisions, key=lambda id: decisions[id] is True)[:limit]:
        row, (backing, against) = combined.casebase.row(id), answer.cited(id)
        supporters = _best_first(past, combined, backing, row, False)
        opponents = _best_first(past, combined, against, row, True)
        possible = combined.precedents.opponents(row, False) if decisions[id] is None else None
        shown.append(Judged(row, supporters, opponents, possible))
    return reply.add(
        gate.update(past, answer, shown, audit.left_out(past).blocks, *_doubts(past, answer))
    )
