"""The sections on conflicts: who is in them, what removes them, and the blanks that they rest
on."""

import numpy as np

from cbr.audits.repair import repair
from cbr.present.answers import conflict_details as audit
from cbr.present.answers import consistency
from cbr.present.answers.repair import repaired
from cbr.present.html.charts import percent
from cbr.present.html.columns import NO_YES, Column
from cbr.present.html.section import Finding, Pairs, Section
from cbr.present.html.subject import Subject
from cbr.present.pictures import graphs
from cbr.present.text.blocks import Heading, Table, Text
from cbr.present.text.words import cite, count, outcome_column, rest, series

# Rows, pairs and nodes that fill about a screen.
_LISTED, _NAMED, _PAIRS, _DRAWN = 10, 3, 4, 12
# The sizes at which a repair takes some seconds: cases in conflict for a minimum cut, and cases in
# all for a solver.
_CUT, _SOLVED = 200_000, 5000


def conflicts(section: Section, subject: Subject) -> None:
    """Write the section on the cases with most conflicts, with some pairs side by side."""
    reasoner, result, casebase = subject.reasoner, subject.result, subject.casebase
    if not subject.counted:
        return
    section.say(subject.wording.check(result))
    if not result.conflict_pairs:
        return
    section.meaning = (
        "The worst offenders are the decisions in most conflicts. That does not make them the wrong"
        " ones. Follow an id to all the decisions that it conflicts with."
    )
    worst = result.worst_first()[: _LISTED + 1].tolist()
    counts = result.counts[worst].tolist()
    named = [
        cite(casebase, row, row == worst[0]) + f" with {count(n, 'conflict')}"
        for row, n in zip(worst[:_NAMED], counts)
    ]
    last = counts[len(named) - 1]
    tied = int((result.counts == last).sum()) - counts[:_NAMED].count(last)
    verb = "has" if tied == 1 else "have"
    tie = f" {count(tied, 'other')} {verb} as many as the last." if tied else ""
    section.findings.append(Finding("Worst offenders", Text(series(named), ".", tie)))
    rows = [
        (cite(casebase, row), str(casebase[row].outcome), f"{n:,}")
        for row, n in zip(worst[:_LISTED], counts)
    ]
    left = result.cases_in_conflict - len(rows)
    header = ("worst offenders", outcome_column(casebase), "conflicts")
    section.blocks.append(Table(rows, header, rest(left)))
    pairs = consistency.telling_pairs(result, _PAIRS)
    clashes = [block for pair in pairs for block in consistency.clash(reasoner, *pair)]
    title = f"{len(pairs):,} of {count(result.conflict_pairs, 'pair')}, side by side"
    section.blocks += [Heading(title), Pairs(pairs, clashes)]
    if result.conflict_pairs > 1:
        section.draw(graphs.conflict_graph(result, _DRAWN))


def repairs(section: Section, subject: Subject) -> None:
    """Write the section on the smallest repair, and add its columns to the table of cases."""
    reasoner, result, size = subject.reasoner, subject.result, len(subject.casebase)
    if result.result is not False:
        return
    section.meaning = "A smallest repair removes the fewest decisions that it can."
    if not reasoner.can("repair"):
        section.blocks.append(f"None is sought: repairs are for precedent, not {reasoner.title}.")
        return
    work = (result.cases_in_conflict, _CUT) if reasoner.can("precedents") else (size, _SOLVED)
    if not subject.affords(*work):
        section.findings.append(Finding("Explained by", "Unknown: the repair was not sought."))
        section.blocks.append("It is too large to seek here. `cbr repair`, or --budget, seeks it.")
        return
    fix = repair(reasoner)
    subject.repaired = len(fix.rows)
    certain = "certain " if result.possible is not None else ""
    text = (
        f"{count(len(fix.rows), 'decision')} ({percent(len(fix.rows), size)}). Without"
        f" {'it' if len(fix.rows) == 1 else 'them'} no {certain}conflict is left, and no fewer"
        " would do."
    )
    if (fix.membership == "some").any():
        text += " Other choices would do as well, so this names no culprits."
    section.findings.append(Finding("Explained by", text))
    removed = np.isin(np.arange(size), fix.rows)
    subject.columns += [
        Column.of_texts(
            "in smallest repair",
            "audit",
            np.where(fix.membership == "no", "none", fix.membership).tolist(),
            "smallest repairs that remove it",
        ),
        Column("removed", "audit", NO_YES, removed + 1, "removed by the repair in this report"),
    ]
    section.say(repaired(reasoner, fix, _LISTED))


def blanks(section: Section, subject: Subject) -> None:
    """Write the section on the conflicts that depend on blanks."""
    result = subject.result
    if result.possible is None:
        return
    section.meaning = (
        "A blank stands for any value. A conflict is certain if it holds however the blanks are"
        " filled, and possible if it holds for some filling."
    )
    unsure = result.possible_pairs - result.conflict_pairs
    text = f"{count(unsure, 'more pair')} may conflict, depending on values that are blank."
    text = text if unsure else "No value for the blanks would add a conflict."
    section.findings.append(Finding("Blanks", text))
    section.say(audit.blanks(subject.reasoner, _LISTED))


def gaps(section: Section, subject: Subject) -> None:
    """Write the section on how far apart the grades of conflicting decisions are."""
    if subject.counted:
        section.meaning = "A conflict matters more, the further apart its two outcomes are."
        section.say(audit.gaps(subject.reasoner, subject.comparable, subject.repaired))
