"""The section on the decisions to look at first, and the chart of the card that finds them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bcl.options import either
from cbr.casebase import Casebase
from cbr.phrases import count, series
from cbr.present.answers import review as answers
from cbr.present.html.section import Bar, Cards, Chart, Finding, Section
from cbr.present.text import points, words
from cbr.present.text.blocks import Block, Text
from cbr.present.text.words import case_link, cite, named

if TYPE_CHECKING:
    from cbr.audits.held_out import HeldOut
    from cbr.audits.review import Surprise
    from cbr.reasoners.scorecard.reasoner import Scorecard

LISTED, _NAMED = 6, 3  # decisions in the section, and on the first screen
_WEIGHED = 12  # facts in a chart or a comparison


def _copies(casebase: Casebase, row: int) -> int:
    """Return how many other cases have the same facts and outcome as the one in this `row`."""
    columns = [*map(casebase.ranks_or_blank, range(len(casebase.vocabulary))), casebase.outcomes]
    return int(np.all([own == own[row] for own in columns], axis=0).sum()) - 1


def _card(casebase: Casebase, place: int, entry: Surprise) -> list[Block]:
    """Say why the decision at this `place` in the list is surprising, and set it beside the
    precedent that speaks against it."""
    blocks: list[Block] = [f"{place}. " + answers.decided(casebase, entry)]
    row, balance = casebase.row(entry.id), entry.balance
    if others := _copies(casebase, row):
        blocks.append(
            f"{count(others, 'other case has', 'other cases have')} the same facts and outcome."
        )
    blocks.append(answers.beside(casebase, entry)[0])
    if balance is not None:
        kinds = {" (stronger)": balance.better, " (weaker)": balance.worse, "": balance.unknown}
        rows = [
            (name, here + kind, there)  # a fourth column would not fit a phone
            for kind, own in kinds.items()
            for name, here, there in (points.described(casebase, fact) for fact in own)
        ]
        header = "fact", case_link(entry.id), case_link(balance.id)
        blocks += words.columns(rows[:_WEIGHED], header, words.rest(len(rows) - _WEIGHED))
    return blocks


def review(section: Section, casebase: Casebase, found: Sequence[Surprise], trust: HeldOut) -> None:
    """Write the decisions that were `found` most surprising. The first screen names some, unless
    there is no reason to `trust` their order."""
    section.meaning = answers.MEANING
    section.blocks.append(points.record(casebase, trust))
    odd = [entry for entry in found if entry.expected != entry.outcome]
    if not odd:
        section.blocks.append("The card expected even the least likely decisions.")
        return
    if trust.ranks:
        rows = [casebase.row(entry.id) for entry in odd[:_NAMED]]
        first = series(cite(casebase, row, row == rows[0]) for row in rows)
        which = "decisions" if rows[1:] else "decision"
        alike = any(_copies(casebase, row) for row in rows)
        tie = " Some others have the same facts and outcome." if alike else ""
        text = Text(first, f": the most surprising {which}.", tie)
        section.findings.append(Finding("Look at first", text))
    else:
        section.blocks.append(answers.weak(casebase, trust))
    section.blocks += [
        Cards([_card(casebase, place, entry) for place, entry in enumerate(odd, 1)]),
        either("cbr.review lists more.", "The command cbr review lists more."),
    ]


def weights(section: Section, scorecard: Scorecard) -> None:
    """Chart how far each fact can move the score of a `scorecard`."""
    card, vocabulary = scorecard.card, scorecard.card.vocabulary
    spans = {index: card.unit * float(np.ptp(card.steps[index].points)) for index in card.used}
    shown = sorted(spans, key=lambda index: -spans[index])[:_WEIGHED]
    bars = [
        Bar(named(vocabulary[i]), [spans[i] / spans[shown[0]]], points.number(spans[i]))
        for i in shown
    ]
    caption = "Each bar is the most points that one fact can add. It shows no cause."
    if len(shown) < len(spans):
        caption += f" Shown: {len(shown)} of {len(spans):,} facts."
    if bars:
        section.blocks.append(
            Chart("What counts most on the card", [("", "strong")], bars, caption)
        )
