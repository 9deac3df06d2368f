"""The section on courts."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from cbr.present.answers import standing
from cbr.present.html.section import Bar, Cards, Chart, Finding, Section
from cbr.present.pictures.timeline import timeline
from cbr.present.text.blocks import Block, Heading
from cbr.present.text.comparing import side_by_side
from cbr.present.text.words import case_link, cite, outcome

if TYPE_CHECKING:
    from cbr.reasoners.courts.standing import InForce, Standing

_LISTED, _EXPLAINED = 50, 6  # decisions in the table, and side by side with what undid them


def _chart(found: Standing) -> Chart:
    lost, ignored = found.causes >= 0, found.ignored >= 0
    kinds = found.good, found.decided & lost & ~ignored, found.decided & lost & ignored
    names = found.docket.courts.names
    tally = np.array([np.bincount(found.docket.court[own], minlength=len(names)) for own in kinds])
    sizes = tally.sum(axis=0)
    busiest = np.sort(np.argsort(-sizes, kind="stable")[:_EXPLAINED])
    bars = [
        Bar(names[at], (tally[:, at] / sizes.max()).tolist(), f"{tally[0, at]:,} of {sizes[at]:,}")
        for at in busiest[sizes[busiest] > 0]
    ]
    key = [("still good law", "strong"), ("overruled", "plain"), ("per incuriam", "bad")]
    caption = "A decision is per incuriam if it went against one that bound it."
    if np.count_nonzero(sizes) > _EXPLAINED:
        caption += f" Shown: the {_EXPLAINED} busiest courts."
    return Chart("Decisions that are still good law, by court", key, bars, caption)


def _undone(found: Standing, row: int) -> list[Block]:
    """Set the decision in a `row` beside the one that cost it its standing."""
    casebase = found.casebase
    cases = casebase[row], casebase[int(found.causes[row])]
    first, second = (outcome(casebase, case.outcome) for case in cases)
    line = cite(casebase, row, True) + f", for {first}, " + standing.fate(found, row)
    table = side_by_side([c.situation for c in cases], [case_link(c.id) for c in cases])
    return [line + f", for {second}.", *(table or ["They have the same facts."])]


def courts(law: InForce | None, section: Section) -> None:
    """Write the `section` on the line of cases that a `law` comes from, if there is one."""
    if law is None:
        return
    found, (scope, *doubts) = law.standing, standing.law_notes(law)
    section.meaning = standing.TERMS
    scope += " Since the loser of a conflict is left out, this does not show that the courts agree."
    section.findings += [Finding("Caution", note, True) for note in (scope, *doubts)]
    section.findings.append(Finding("Standing", standing.tally(found)))
    section.chart = _chart(found)
    section.blocks += [standing.tally(found), " ".join(standing.basis(found))]
    section.blocks += standing.cases(found, _LISTED)
    section.blocks += standing.splits(found, list(islice(found.split_rows(), _LISTED)))
    section.blocks.append(Heading("The line of cases"))
    section.draw(timeline(found))
    lost = np.flatnonzero(found.decided & (found.causes >= 0))
    latest = lost[np.argsort(found.docket.date[lost], kind="stable")][-_EXPLAINED:].tolist()
    if latest:
        which = (
            f"the latest {len(latest)} such decisions" if len(latest) < len(lost) else "decisions"
        )
        title = f"How {which} lost their standing, with the facts that differ"
        section.blocks += [Heading(title), Cards([_undone(found, row) for row in latest])]
