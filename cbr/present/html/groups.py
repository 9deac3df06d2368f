"""The section on groups."""

from collections.abc import Sequence

import numpy as np

from cbr.phrases import count
from cbr.present.answers.groups import Gaps, gaps
from cbr.present.html import gap_charts
from cbr.present.html.charts import outcome_bands, percent
from cbr.present.html.columns import Column
from cbr.present.html.gap_charts import SHOWN
from cbr.present.html.section import Bar, Chart, Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Text

_ON_FIRST_SCREEN = 6  # groups in its chart


def _chart(subject: Subject, column: Column) -> Chart:
    (names, band), scale = outcome_bands(subject), subject.casebase.vocabulary.outcomes
    tally = np.zeros((len(column.values), len(names)), int)
    np.add.at(tally, (column.codes - 1, band), 1)
    sizes, graded, bars = tally.sum(axis=1).tolist(), len(scale) > 2, []
    groups = [at for at, size in enumerate(sizes) if size]
    first = sorted(groups, key=lambda at: -sizes[at])
    for at in sorted(first[:SHOWN]):
        value, size = str(column.values[at]), sizes[at]
        figure = count(size, "case") if graded else f"{percent(tally[at, 1], size)} of {size:,}"
        parts = (tally[at] / size).tolist()[:: 1 if graded else -1]
        bars.append(Bar(value, parts, figure, (column.name, value)))
    cut = f" Shown: {len(bars)} of {len(groups):,} groups, the largest."
    shades: list[tuple[str, str | float]] = [
        (n, at / (len(names) - 1)) for at, n in enumerate(names)
    ]
    return Chart(
        f"Outcomes by {column.name}" if graded else f"Share with {names[1]}, by {column.name}",
        shades if graded else [(names[1], "strong"), (names[0], "plain")],
        bars,
        "Unlike the gaps, these bars take no account of the merits."
        + (cut if len(bars) < len(groups) else ""),
    )


def groups(section: Section, subject: Subject, columns: Sequence[Column], measured: Gaps) -> None:
    """Write the outcomes of the groups in these `columns`, and the gaps that were `measured`."""
    section.meaning = (
        "Do cases with the same merits fare differently by group? The merits are the columns that"
        " were compared."
    )
    casebase, (tables, findings, brief) = measured.cases.casebase, gaps(measured, SHOWN)
    leaning = any(g.leans or (g.against and g.against.shown) for g in measured.groups)
    section.findings.append(Finding("Groups", Text(" ").join(brief), leaning))
    section.blocks += findings
    clearest = min(measured.groups, key=lambda group: (group.gap is None, group.p)).column
    for column in columns:
        if own := [group for group in measured.groups if group.column == column.name]:
            section.blocks += gap_charts.of_groups(casebase, own)
        if column.name == clearest:
            section.chart = next(gap_charts.of_groups(casebase, own, _ON_FIRST_SCREEN), None)
        section.blocks.append(_chart(subject, column))
    # The gaps of the second of two groups only mirror those of the first.
    mirrored = {
        (column.name, column.values[1 - measured.spoken_for[column.name]])
        for column in columns
        if column.name in measured.spoken_for
    }
    under = [gap for gap in measured.under if (gap.column, gap.value) not in mirrored]
    section.blocks += gap_charts.under_deciders(casebase, under)
    section.say(tables)
