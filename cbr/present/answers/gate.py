"""The judgement of new decisions, in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bcl.errors import listing
from cbr.phrases import count
from cbr.present.answers import suggestion
from cbr.present.answers.consistency import clash
from cbr.present.answers.directions import model_name
from cbr.present.answers.prediction import CONTESTED
from cbr.present.text.blocks import Block, Items, Weight, hint
from cbr.present.text.details import as_many_as_fit, detail, verbose
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import cite_all, link, links, outcome, supported
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.audits.gate import Update
    from cbr.audits.suggestions import Suggestions

_WORDS = {
    True: "permitted",
    False: "not permitted",
    None: "unknown: the blank values decide whether it is permitted",
}
_SIDES = (
    "A precedent supports a decision if it forces that outcome, and opposes it if it forces"
    " another."
)
_GRADED_SIDES = (
    "A precedent opposes a decision if it forces a higher outcome or a lower one. A decision that"
    " is too low for some is supported by those that force at most its outcome, and one that is"
    " too high by those that force at least it. Where past cases conflict, one can do both."
)


@dataclass(frozen=True)
class Judged:
    """The new decision in a `row`, with its `supporters` and `opponents` as `supported` takes them.
    If blanks decide whether it is permitted, these are its `possible` opponents."""

    row: int
    supporters: Array
    opponents: Array
    possible: Array | None


def _doubt(decisions: Mapping[str, bool | None], contested: Mapping[str, bool]) -> str:
    """Return the sentences for the first line on the `decisions` that are `contested`."""
    said: str = ""
    for refused, verb in ((True, "forbids"), (False, "forces")):
        ids = [id for id, own in decisions.items() if contested[id] and (own is False) == refused]
        if ids:
            said += f" What {verb} " + links(ids) + " is contested."
    return said


def update(
    reasoner: Reasoner,
    answer: Update,
    shown: Sequence[Judged],
    left_out: Sequence[Block],
    contested: Sequence[bool],
    found: Suggestions,
) -> Reply:
    """Report whether each new decision is permitted and what was `left_out` of the comparison,
    with the precedents on those that are `shown`. Each may be `contested`, and a suggestion may
    have been `found` for it."""
    assert (
        answer.combined is not None
        and answer.consistency is not None
        and answer.decisions is not None
    )
    combined, decisions, name = answer.combined, answer.decisions, model_name(reasoner)
    casebase = combined.casebase
    refused = [id for id, verdict in decisions.items() if verdict is False]
    first = {
        True: f"Permitted in {name}: " + (links(list(decisions)) or "nothing was added") + ".",
        False: (
            f"Not permitted in {name}: " + links(refused) + ", of"
            f" {count(len(decisions), 'new decision')}."
        ),
        None: f"Unknown whether it is permitted in {name}: {answer.stopped}.",
    }
    doubted, suggested = dict(zip(decisions, contested)), dict(zip(decisions, found.suggested))
    line = first[answer.result] + _doubt(decisions, doubted)
    reply = Reply(suggestion.figures(found), [line, *left_out], status_of(answer.result))
    if refused and (unsure := [id for id, verdict in decisions.items() if verdict is None]):
        reply.blocks.insert(1, "Unknown, since blanks decide: " + links(unsure) + ".")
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
    judged: dict[str, dict[str, object]] = {
        id: {"id": id, "permitted": verdict, "contested": doubted[id]}
        | suggestion.as_json(casebase, suggested[id])
        for id, verdict in decisions.items()
    }
    entries: list[list[Block]] = []
    for own in shown:
        row, id, details = own.row, casebase[own.row].id, list[Block]()
        sides = ("supporters", "Supported", own.supporters), ("opponents", "Opposed", own.opponents)
        for key, verb, best in sides:
            judged[id][key] = casebase.ids(best[0])
            details += supported(verb, casebase, *best)
        if (possible := own.possible) is not None:
            judged[id]["possible_opponents"] = casebase.ids(possible)
            details.append(
                "Depending on the blanks, it may conflict with "
                + cite_all(casebase, possible)
                + "."
            )
        if decisions[id] is False:
            pair = answer.consistency.oriented(row, int(own.opponents[0, 0]))
            details += detail(Weight.EXAMPLE, clash(combined, *pair))
        if scored := suggested[id]:
            details.append(suggestion.line(casebase, scored))
        title = link(id) + f", decided {outcome(casebase, casebase[row].outcome)}, is"
        title += f" {_WORDS[decisions[id]]}."
        if doubted[id]:
            title += (
                f" The precedents that {'forbid' if id in refused else 'force'} it are contested."
            )
        entries.append(["", title, Items(details)])
    reply.blocks += as_many_as_fit(entries, "decision", total=len(decisions))
    if decisions:
        sides_meaning = _GRADED_SIDES if casebase.vocabulary.graded else _SIDES
        reply.blocks += ["", *detail(Weight.EXTRA, [sides_meaning, *wording(reasoner).terms()])]
    if any(contested):
        reply.blocks.append(CONTESTED)
    reply.add(Reply({}, suggestion.trust(casebase, found)))
    if len(shown) < len(decisions):
        listed = f"Shown: {len(shown):,} of {count(len(decisions), 'decision')}"
        reply.blocks += verbose(["", listed + hint("; --all shows more") + "."])
    reply.data |= {
        "permitted": answer.result,
        "forbidden_by": answer.forbidden_by,
        "decisions": list(judged.values()),
    }
    return reply
