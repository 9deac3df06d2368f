"""Word the AXps of sparse cases. What is present comes first, and a long list of absent factors is
folded into a count."""

from dataclasses import replace
from typing import Any

from bcl.explaining.decision import Decision
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Term
from cbr.present.text.blocks import Block, Items, hint
from cbr.present.text.reply import Reply
from cbr.present.text.words import (
    cite,
    conditions,
    count,
    listed,
    outcome,
    quoted,
    rest,
    sentence,
)
from solvers.runtime.limits import check_time

SPELT_OUT = 15  # more absent factors than this are folded; a matter of taste
NAMED = 5  # of those that are folded; a matter of taste


def _parts(axp: Term) -> tuple[Term, Term]:
    """Split an `axp` into the conditions that are shown and the absent factors that are folded."""
    absent = [b for b in axp.bounds if axp.vocabulary[b[0]].kind == "factor" and not b[2]]
    folded = set(absent if len(absent) > SPELT_OUT else ())
    return (
        replace(axp, bounds=tuple(b for b in axp.bounds if b not in folded)),
        replace(axp, bounds=tuple(sorted(folded))),
    )


def in_symbols(axp: Term, whole: bool) -> str:
    """Return an `axp` as a formula. Its folded absent factors are only counted, unless it is wanted
    `whole`."""
    shown, folded = _parts(axp)
    if not folded:
        return str(axp)
    absent = (
        str(folded) if whole else f"{len(folded):,} absent factors" + hint(" (--json lists them)")
    )
    return f"{shown} ∧ " + absent if shown else absent


def in_words(term: Term) -> str:
    """Return a `term` as one clause, with exact thresholds."""
    shown, folded = _parts(term)
    examples = ", ".join(quoted(term.vocabulary[index]) for index, _, _ in folded.bounds[:3])
    absent = f"{len(folded):,} particular factors ({examples}, …) are absent" if folded else ""
    return "; ".join(filter(None, [sentence(shown), absent]))


def in_lists(axp: Term, case: Situation | None) -> list[Block]:
    """Return an `axp` of a `case`, or a rule if `case` is None, as lists of conditions."""
    shown, folded = _parts(axp)
    examples = [axp.vocabulary[index] for index, _, _ in folded.bounds]
    return [*conditions(shown, case), *listed("Absent", examples, 3)]


def kept_out(reasoner: Any, decision: Decision, axp: Term) -> Reply | None:
    """List the cases for the other outcome that would apply only with a folded factor of the `axp`,
    nearest first. Return None if there are none.

    Only AA-CBR and its variants have such cases. Even if one applied, it need not change the
    `decision`.
    """
    absent = set(_parts(axp)[1].bounds)
    if not absent or not reasoner.can("attacks"):
        return None
    casebase, found = reasoner.casebase, []
    for argument in reasoner.framework.connected[1:]:
        check_time()
        if casebase.outcomes[row := reasoner.row(argument)] != decision.x:
            lacked = reasoner.features(argument, decision.situation)
            if any((index, 0, 0) in absent for index, _, _ in lacked.bounds):
                found.append((row, lacked))
    if not found:
        return None
    found.sort(key=lambda entry: (len(entry[1]), entry[0]))
    other = casebase[found[0][0]].outcome
    title = (
        f"The absent factors keep out {count(len(found), 'case')} decided"
        f" {outcome(casebase, other)}:"
    )
    lines: list[str] = [
        cite(casebase, row, True)
        + (
            f" would apply if {sentence(lacked)}."
            if len(lacked) <= SPELT_OUT
            else f" would apply with {len(lacked):,} more facts."
        )
        for row, lacked in found[:NAMED]
    ]
    if len(found) > NAMED:
        lines.append(rest(len(found) - NAMED, "see --json"))
    ids = casebase.ids([row for row, _ in found])
    cases = [{"id": id, "needs": lacked.to_json()} for id, (_, lacked) in zip(ids, found)]
    return Reply({"cases": cases}, [title, Items(lines)])
