"""Word the AXps of sparse cases. What is present comes first, and a long list of absent factors is
folded into a count."""

from collections.abc import Sequence
from dataclasses import replace

from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Term
from cbr.casebase import Casebase
from cbr.phrases import count
from cbr.present.text.blocks import Block, Items, hint
from cbr.present.text.reply import Reply
from cbr.present.text.words import cite, conditions, listed, outcome, quoted, rest, sentence

SPELT_OUT = 15  # more absent factors than this are folded; a matter of taste
NAMED = 5  # of those that are folded; a matter of taste


def folding(axp: Term) -> tuple[Term, Term]:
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
    shown, folded = folding(axp)
    if not folded:
        return str(axp)
    absent = (
        str(folded) if whole else f"{len(folded):,} absent factors" + hint(" (--json lists them)")
    )
    return f"{shown} ∧ " + absent if shown else absent


def in_words(term: Term) -> str:
    """Return a `term` as one clause, with exact thresholds."""
    shown, folded = folding(term)
    examples = ", ".join(quoted(term.vocabulary[index]) for index, _, _ in folded.bounds[:3])
    absent = f"{len(folded):,} particular factors ({examples}, …) are absent" if folded else ""
    return "; ".join(filter(None, [sentence(shown), absent]))


def in_lists(axp: Term, case: Situation | None) -> list[Block]:
    """Return an `axp` of a `case`, or a rule if `case` is None, as lists of conditions."""
    shown, folded = folding(axp)
    examples = [axp.vocabulary[index] for index, _, _ in folded.bounds]
    return [*conditions(shown, case), *listed("Absent", examples, 3)]


def kept_out(casebase: Casebase, found: Sequence[tuple[int, Term]]) -> Reply:
    """List the rows that were `found` to apply only with a folded factor, each with what it lacks.
    Even if one applied, it need not change the decision."""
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
