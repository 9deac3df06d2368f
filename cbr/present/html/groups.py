"""The section on groups."""

from collections.abc import Mapping, Sequence

import numpy as np

from cbr.phrases import count
from cbr.present.answers.groups import Gaps, gaps
from cbr.present.html.charts import outcome_bands, percent
from cbr.present.html.columns import Column
from cbr.present.html.section import Bar, Chart, Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Text

_SHOWN = 20  # groups of a column: about a screen


def _chart(subject: Subject, column: Column, leans: Mapping[str, str]) -> Chart:
    (names, band), scale = outcome_bands(subject), subject.casebase.vocabulary.outcomes
    tally = np.zeros((len(column.values), len(names)), int)
    np.add.at(tally, (column.codes - 1, band), 1)
    sizes, graded, bars = tally.sum(axis=1).tolist(), len(scale) > 2, []
    groups = [at for at, size in enumerate(sizes) if size]
    first = sorted(groups, key=lambda at: (column.values[at] not in leans, -sizes[at]))
    for at in sorted(first[:_SHOWN]):
        value, size, flag = str(column.values[at]), sizes[at], ""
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
        "The bars take no account of the merits." + (cut if len(bars) < len(groups) else ""),
    )


def groups(section: Section, subject: Subject, columns: Sequence[Column], measured: Gaps) -> None:
    """Write the outcomes of the groups in these `columns`, and the gaps that were `measured`."""
    section.meaning = "The merits are the columns that were compared."
    tables, findings = gaps(measured, _SHOWN)
    leaning = any(g.leans or (g.against and g.against.shown) for g in measured.groups)
    section.findings.append(Finding("Groups", Text(" ").join(findings), leaning))
    for column in columns:
        leans = {g.value: g.leans for g in measured.groups if g.column == column.name and g.leans}
        section.blocks.append(_chart(subject, column, leans))
    section.say(tables)
