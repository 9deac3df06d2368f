"""The decisions to look at first, in words and as a sheet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cbr.casebase import Casebase
from cbr.phrases import count
from cbr.present.text import points
from cbr.present.text.blocks import Block, Items, Meaning, Text, hint
from cbr.present.text.details import as_many_as_fit
from cbr.present.text.reply import Reply
from cbr.present.text.words import case_link, cite, grade_or_amount, outcome
from cbr.rounding import roughly

if TYPE_CHECKING:
    from cbr.audits.held_out import HeldOut
    from cbr.audits.review import Surprise
    from cbr.reasoners.scorecard.citing import Fact

_FACTS = 6  # on each side of a comparison: about two lines
MEANING = Meaning(
    "A decision is surprising if a scorecard that was fitted without it finds its outcome unlikely."
    " It need not be wrong: it may rest on a fact that the table lacks."
)


def _facts(casebase: Casebase, facts: Sequence[Fact], most: int | None = None) -> str:
    said = ["{} ({} against {})".format(*points.described(casebase, fact)) for fact in facts[:most]]
    if len(said) < len(facts):
        said.append(f"and {len(facts) - len(said):,} more")
    return "; ".join(said)


def decided(casebase: Casebase, entry: Surprise) -> Text:
    """Say how a case was decided, and how unlikely that is."""
    chance, real = 1 - entry.surprise, outcome(casebase, entry.outcome)
    odds = "under 0.1%" if chance < 0.001 else f"{chance:.1%}"
    what = "the real outcome"
    if casebase.vocabulary.graded:
        what = f"{'an' if casebase.has_amounts else 'a'} {grade_or_amount(casebase)} so far out"
    expected = outcome(casebase, entry.expected)
    if entry.expected == entry.outcome:
        expected = "the same"
    elif casebase.has_amounts:
        expected = (
            f"about {roughly(casebase.scale[casebase.vocabulary.outcome(entry.expected)].item())}"
        )
    return (
        cite(casebase, casebase.row(entry.id), True)
        + f" was decided {real}."
        + f" The card expected {expected}, and gave {what} a chance of {odds}."
    )


def beside(casebase: Casebase, entry: Surprise) -> list[Block]:
    """Name the precedent that makes a decision odd, and say what differs."""
    if (balance := entry.balance) is None:
        return ["No precedent that agrees with the card speaks against it."]
    aim = points.side(casebase, balance)
    lead = (
        "Compare "
        + cite(casebase, casebase.row(balance.id))
        + f", decided {outcome(casebase, balance.outcome)}."
    )
    if balance.a_fortiori and not balance.better:
        lead += " The two are the same in every fact compared."
    elif balance.a_fortiori:
        lead += " Yet " + case_link(entry.id)
        lead += f" is at least as strong for {aim} in every fact compared."
    else:
        enough = balance.gained >= 0 if balance.upward else balance.gained <= 0
        lead += " By the card's points, " + case_link(entry.id)
        lead += f" is {'at least as strong' if enough else 'weaker'} for {aim}."
    kinds = {
        f"Stronger here for {aim}": balance.better,
        f"Weaker here for {aim}": balance.worse,
        "Not known": balance.unknown,
    }
    said = [f"{title}: {_facts(casebase, own, _FACTS)}." for title, own in kinds.items() if own]
    return [lead, *said]


def entries(casebase: Casebase, found: Sequence[Surprise]) -> list[Block]:
    """List the decisions that were `found`, each beside its precedent."""
    each: list[list[Block]] = [
        ["", f"{place}. " + decided(casebase, entry), Items(beside(casebase, entry))]
        for place, entry in enumerate(found, 1)
    ]
    return as_many_as_fit(each, "decision")


def weak(casebase: Casebase, trust: HeldOut) -> str:
    """Say that the order means little, for a card that ranks cases no better than chance."""
    usual = outcome(casebase, trust.usual)
    return f"The order means little: a scorecard is not clearly better than always saying {usual}."


def review(casebase: Casebase, found: Sequence[Surprise], trust: HeldOut) -> Reply:
    """Report the decisions that were `found` most surprising, and how far to `trust` the card."""
    data = {
        "cases": len(casebase),
        "review": [entry.to_json() for entry in found],
        "complete": len(found) == len(casebase),
        "held_out": trust.to_json(),
    }
    if not found:
        return Reply(data, ["There is no decision to review."])
    title = f"{len(found):,} of {count(len(casebase), 'decision')}, most surprising first."
    title = f"To look at first: {title}" if trust.ranks else f"{title} {weak(casebase, trust)}"
    blocks: list[Block] = [title, MEANING, points.record(casebase, trust)]
    if all(entry.expected == entry.outcome for entry in found):
        blocks.append("The card expected each of these outcomes. They are only the least certain.")
    blocks += entries(casebase, found)
    blocks += ["", "Each fact gives the value in the case under review, and then the precedent's."]
    if len(found) < len(casebase):
        if casebase.origin.schema and casebase.origin.schema.count:
            blocks.append("Cases with the same facts and outcome are listed once.")
        blocks.append(hint("--limit N or --all lists more, in a sheet too."))
    return Reply(data, blocks)


def sheet(
    casebase: Casebase, found: Sequence[Surprise], trust: HeldOut
) -> dict[str, Sequence[object]]:
    """Return the columns of a sheet to work from, with a row for each decision that was `found`."""
    balances = [entry.balance for entry in found]
    columns: dict[str, Sequence[object]] = {
        "rank": range(1, len(found) + 1),
        "id": [entry.id for entry in found],
        "line": [casebase[entry.id].line or "" for entry in found],
        "outcome": [entry.outcome for entry in found],
        "expected": [entry.expected for entry in found],
        "surprise": [round(entry.surprise, 6) for entry in found],
        "compare_with": [entry.compare_with or "" for entry in found],
        "its_outcome": [own.outcome if own else "" for own in balances],
        "stronger_for_its_outcome": [_facts(casebase, b.better) if b else "" for b in balances],
        "weaker_for_its_outcome": [_facts(casebase, b.worse) if b else "" for b in balances],
        "not_known": [_facts(casebase, b.unknown) if b else "" for b in balances],
    }
    if not trust.ranks:  # a sheet is passed on without the command's own words
        columns["caution"] = [weak(casebase, trust)] * len(found)
    return columns | {"finding": [""] * len(found)}
