"""The section on groups."""

from collections.abc import Mapping

import numpy as np

from cbr.audits.grouping import group_columns, grouped
from cbr.present.answers.groups import by_groups
from cbr.present.html.charts import outcome_bands, percent
from cbr.present.html.columns import Column
from cbr.present.html.section import Bar, Chart, Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Text
from cbr.present.text.words import count

_SHOWN = 20  # groups of a column: about a screen


def _chart(subject: Subject, column: Column, leans: Mapping[str, str]) -> Chart:
    (names, band), scale = outcome_bands(subject), subject.casebase.vocabulary.outcomes
    tally = np.zeros((len(column.values), len(names)), int)
    np.add.at(tally, (column.codes - 1, band), 1)
    sizes, graded, bars = tally.sum(axis=1).tolist(), len(scale) > 2, []
    groups = [at for at, size in enumerate(sizes) if size]
    first = sorted(groups, key=lambda at: (column.values[at] not in leans, -sizes[at]))
    for at in sorted(first[:_SHOWN]):
        value, size, flag = column.values[at], sizes[at], ""
        if value in leans:
            way = "lower" if leans[value] == scale[0] else "higher"
            flag = f"leans {way}" if graded else f"leans to {subject.wording.outcome(leans[value])}"
        figure = count(size, "case") if graded else f"{percent(tally[at, 1], size)} of {size:,}"
        parts = (tally[at] / size).tolist()[:: 1 if graded else -1]
        bars.append(Bar(value, parts, figure, flag, column.name))
    cut = f" Shown: {len(bars)} of {len(groups):,} groups, those that lean and then the largest."
    shades: list[tuple[str, str | float]] = [
        (n, at / (len(names) - 1)) for at, n in enumerate(names)
    ]
    return Chart(
        f"Outcomes by {column.name}" if graded else f"Share with {names[1]}, by {column.name}",
        shades if graded else [(names[1], "strong"), (names[0], "plain")],
        bars,
        "The bars take no account of the merits." + cut * (len(bars) < len(groups)),
    )


def groups(section: Section, subject: Subject) -> None:
    """Each group's outcomes, and whether it leans."""
    reasoner, casebase = subject.reasoner, subject.casebase
    columns = []
    for name in group_columns(casebase):
        values, places = grouped(casebase, name)
        columns.append(Column(name, "group", values, places + 1))
    if not columns:
        return
    subject.columns += [column for column in columns if column.name not in casebase.vocabulary]
    section.meaning = "The merits are the columns that were compared."
    tables, findings = by_groups(reasoner, _SHOWN, subject.order_by)
    leaning = any(
        g["leans"] or (g["against"] or {}).get("shown") for g in tables.data.get("groups", ())
    )
    section.findings.append(Finding("Groups", Text(" ").join(findings), leaning))
    for column in columns:
        own = (g for g in tables.data.get("groups", ()) if g["column"] == column.name)
        leans = {group["value"]: group["leans"] for group in own if group["leans"]}
        section.blocks.append(_chart(subject, column, leans))
    section.say(tables)
