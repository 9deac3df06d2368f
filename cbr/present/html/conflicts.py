"""The sections on conflicts: who is in them, what removes them, and the blanks that they rest
on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bcl.options import either
from cbr.phrases import count, series
from cbr.present.answers import consistency
from cbr.present.html.charts import percent
from cbr.present.html.columns import NO_YES, Column
from cbr.present.html.section import Finding, Pairs, Section
from cbr.present.html.subject import Subject
from cbr.present.pictures import graphs
from cbr.present.text.blocks import Heading, Text
from cbr.present.text.words import cite, links, rest

if TYPE_CHECKING:
    from cbr.audits.repair import Repair

# Rows, pairs and nodes that fill about a screen.
LISTED, _NAMED, PAIRS, _DRAWN = 10, 3, 4, 12


def conflicts(section: Section, subject: Subject, pairs: Sequence[tuple[int, int]]) -> None:
    """Write the section on the cases with most conflicts, with some `pairs` side by side."""
    reasoner, result, casebase = subject.reasoner, subject.result, subject.casebase
    section.meaning = (
        "These are the decisions in most conflicts. That does not make them the wrong"
        " ones. Follow an id to all the decisions that it conflicts with."
    )
    worst = result.worst_first()[:_NAMED].tolist()
    counts = result.counts[worst].tolist()
    named = [
        cite(casebase, row, row == worst[0]) + f" with {count(n, 'conflict')}"
        for row, n in zip(worst, counts)
    ]
    last = counts[-1]
    tied = int((result.counts == last).sum()) - counts.count(last)
    verb = "has" if tied == 1 else "have"
    tie = f" {count(tied, 'other')} {verb} as many as the last." if tied else ""
    section.findings.append(Finding("Most conflicts", Text(series(named), ".", tie)))
    table = consistency.worst_cases(result, LISTED)
    section.blocks.append(replace(table, more=rest(result.cases_in_conflict - len(table.rows))))
    clashes = [block for pair in pairs for block in consistency.clash(reasoner, *pair)]
    title = f"{len(pairs):,} of {count(result.conflict_pairs, 'pair')}, side by side"
    section.blocks += [Heading(title), Pairs(pairs, clashes)]
    if result.conflict_pairs > 1:
        section.draw(graphs.conflict_graph(result, _DRAWN))


def breaches(section: Section, subject: Subject) -> None:
    """Write the finding on the cases that break a fixed rule, if any do, and add a column that
    names the nodes to the table of cases."""
    if not (broken := subject.reasoner.conflicts.breaches):
        return
    named = links(subject.casebase.ids(list(broken)), _NAMED)
    section.findings.append(Finding("Fixed rules", Text("Broken by ", named, "."), True))
    nodes = [", ".join(broken.get(row, ["none"])) for row in range(len(subject.casebase))]
    subject.columns.append(Column.of_texts("breaks", "audit", nodes, "fixed rules that it breaks"))


def repair(section: Section, subject: Subject, fix: Repair | None) -> None:
    """Write the finding on the smallest repair, and add its columns to the table of cases. `fix` is
    None if the repair was too large to seek."""
    result, size = subject.result, len(subject.casebase)
    section.meaning = "A smallest repair ends the conflicts by removing as few decisions as it can."
    if fix is None:
        section.findings.append(Finding("To repair", "Unknown: the repair was not sought."))
        how = either("cbr.repair, or a budget", "The command cbr repair, or --budget")
        section.blocks.append(f"It is too large to seek here. {how}, seeks it.")
        return
    certain = "certain " if result.possible is not None else ""
    text = (
        f"{count(len(fix.rows), 'decision')} ({percent(len(fix.rows), size)}) would have to be set"
        f" aside to end every {certain}conflict. No fewer would do."
    )
    if (fix.membership == "some").any():
        text += " Other choices would do as well, so this names no culprits."
    section.findings.append(Finding("To repair", text, cases=("removed", "yes")))
    removed = np.isin(np.arange(size), fix.rows)
    added = [
        Column.of_texts(
            "in smallest repair",
            "audit",
            np.where(fix.membership == "no", "none", fix.membership).tolist(),
            "smallest repairs that remove it",
        ),
        Column("removed", "audit", NO_YES, removed + 1, "removed by the repair in this report"),
    ]
    subject.columns.extend(added)


def blanks(section: Section, subject: Subject) -> None:
    """Write the finding on the conflicts that depend on blanks."""
    result = subject.result
    section.meaning = (
        "A blank stands for any value. A conflict is certain if it holds however the blanks are"
        " filled, and possible if it holds for some fillings but not for all."
    )
    unsure = result.possible_pairs - result.conflict_pairs
    text = (
        f"Values that are blank leave {count(unsure, 'possible conflict')}, which may not be real."
    )
    text = text if unsure else "No value for the blanks would add a conflict."
    section.findings.append(Finding("Blanks", text))
