"""The judgement of new decisions, in words."""

from itertools import islice
from typing import Any

import numpy as np

from bcl.errors import listing
from cbr.audits.gate import Update
from cbr.present.answers.consistency import clash, figures
from cbr.present.answers.directions import model_name
from cbr.present.answers.verdict import limits
from cbr.present.text.blocks import Block, Items, hint
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import (
    cite_all,
    count,
    link,
    links,
    outcome,
    supported,
)
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import wording
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped

_WORDS = {
    True: "permitted",
    False: "not permitted",
    None: "unknown: the blank values decide whether it is permitted",
}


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


def update(reasoner: Reasoner, answer: Update, limit: int | None) -> Reply:
    """Report whether each new decision is permitted, with the precedents that support and oppose
    it."""
    if answer.combined is None or answer.consistency is None or answer.decisions is None:
        raise Stopped(answer.stopped)
    combined, decisions, name = answer.combined, answer.decisions, model_name(reasoner)
    casebase, (reply, _, _) = combined.casebase, figures(answer.consistency, limit)
    refused = [id for id, verdict in decisions.items() if verdict is False]
    first = {
        True: f"Permitted in {name}: " + (links(list(decisions)) or "nothing was added") + ".",
        False: (
            f"Not permitted in {name}: " + links(refused) + ", of"
            f" {count(len(decisions), 'new decision')}."
        ),
        None: f"Unknown whether it is permitted in {name}: {answer.stopped}.",
    }
    reply.blocks, reply.status = (
        [first[answer.result], *limits(reasoner).blocks],
        status_of(answer.result),
    )
    if answer.new_groups:
        reply.data["new_groups"] = list(answer.new_groups)
        reply.blocks.append(
            f"No past case has the {casebase.within} {listing(map(repr, answer.new_groups))}, so"
            " no precedent binds the new decisions there. If that is a slip in spelling, correct"
            " it."
        )
    if old := int(reasoner.conflict_counts.sum()) // 2:
        reply.blocks.append(
            f"The past decisions have {count(old, 'conflict')} of their own. A new one is permitted"
            " if none opposes it, or if one supports it."
        )
    judged: dict[str, dict[str, Any]] = {
        id: {"id": id, "permitted": verdict} for id, verdict in decisions.items()
    }
    for id in islice(sorted(decisions, key=lambda id: decisions[id] is True), limit):
        row, sides = casebase.row(id), answer.cited(id)
        details: list[Block] = []
        for key, verb, rows in zip(("supporters", "opponents"), ("Supported", "Opposed"), sides):
            best = _best_first(reasoner, combined, rows, row, key == "opponents")
            judged[id][key] = casebase.ids(best[0])
            details += supported(verb, casebase, *best)
        if decisions[id] is None:
            possible = combined.precedents.opponents(row, False)
            judged[id]["possible_opponents"] = casebase.ids(possible)
            details.append(
                "Depending on the blanks, it may conflict with "
                + cite_all(casebase, possible)
                + "."
            )
        if decisions[id] is False:
            pair = answer.consistency.oriented(row, int(best[0, 0]))
            details += clash(combined, *pair)
        title = (
            link(id)
            + f", decided {outcome(casebase, casebase[row].outcome)}, is {_WORDS[decisions[id]]}."
        )
        reply.blocks += ["", title, Items(details)]
    if decisions:
        reply.blocks += [
            "",
            "A precedent supports a decision if it forces that outcome, and opposes it"
            " if it forces another.",
            *wording(reasoner).terms(),
        ]
    if limit is not None and len(decisions) > limit:
        reply.blocks += [
            "",
            f"Shown: {limit:,} of {count(len(decisions), 'decision')}"
            + hint("; --all shows more")
            + ".",
        ]
    reply.data |= {
        "permitted": answer.result,
        "forbidden_by": answer.forbidden_by,
        "decisions": list(judged.values()),
    }
    return reply
