"""The section on the decisions to look at first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bcl.options import either
from cbr.casebase import Casebase
from cbr.phrases import series
from cbr.present.answers import review as answers
from cbr.present.html.section import Finding, Section
from cbr.present.text import points
from cbr.present.text.blocks import Text
from cbr.present.text.words import cite

if TYPE_CHECKING:
    from cbr.audits.held_out import HeldOut
    from cbr.audits.review import Surprise

LISTED, _NAMED = 5, 3  # decisions in the section, and on the first screen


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
        named = series(cite(casebase, row, row == rows[0]) for row in rows)
        which = "decisions" if rows[1:] else "decision"
        section.findings.append(
            Finding("Look at first", Text(named, f": the most surprising {which}."))
        )
    else:
        section.blocks.append(answers.weak(casebase, trust))
    more = either("`cbr.review`", "`cbr review`")
    section.blocks += [
        *answers.entries(casebase, odd),
        f"Each fact gives the value in the case under review, and then the precedent's. {more}"
        " lists more.",
    ]
