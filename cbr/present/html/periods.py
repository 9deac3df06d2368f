"""The section on time."""

from itertools import pairwise

import numpy as np

from bcl.space.numbers import number
from cbr.phrases import count
from cbr.present.answers import consistency
from cbr.present.html.charts import percent, span
from cbr.present.html.columns import Column
from cbr.present.html.section import Bar, Chart, Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Text
from cbr.present.text.reply import Reply
from solvers.dominance.bitsets import Array

_EACH, _PERIODS = 20, 12  # times that get a bar each; or else bars, as for a year's months


def _columns(subject: Subject, name: str, times: Array) -> tuple[Column, Column]:
    """Return a column of each case's time, and one of its period. Periods have about as many cases
    each."""
    _, first, places = np.unique(times, return_index=True, return_inverse=True)
    cells = subject.casebase.take(first).column(name)
    cells = [number(cell) if isinstance(cell, float) else cell for cell in cells]
    starts = np.arange(len(cells))
    if len(cells) > _EACH:
        starts = np.unique(np.sort(places)[np.arange(_PERIODS) * len(places) // _PERIODS])
    names = [span(cells[a], cells[b - 1]) for a, b in pairwise([*starts.tolist(), len(cells)])]
    period = Column(f"period of {name}", "audit", names, np.searchsorted(starts, places, "right"))
    return Column(name, "group", cells, places + 1), period


def _chart(title: str, period: Column, parts: dict[tuple[str, str], Array], caption: str) -> Chart:
    sizes, *tallies = (
        np.bincount(period.codes - 1, flags, len(period.values)).astype(int).tolist()
        for flags in (None, *parts.values())
    )
    bars = [
        Bar(
            str(name),
            [n / size for n in own],
            f"{percent(own[0], size)} of {size:,}",
            (period.name, str(name)),
        )
        for name, size, *own in zip(period.values, sizes, *tallies)
    ]
    return Chart(title, list(parts), bars, caption)


def trend(section: Section, reply: Reply, shown: bool) -> None:
    """Write the `reply` on trends, which is marked if any is `shown`."""
    lines = (line for line in reply.blocks if isinstance(line, str))
    section.findings.append(Finding("Trend", Text(" ").join(lines), shown))
    section.say(reply)


def periods(subject: Subject, name: str, times: Array) -> Column:
    """Add the `times` of the column with this `name` to the table of cases, and return the column
    of their periods."""
    moment, period = _columns(subject, name, times)
    listed = name in subject.casebase.vocabulary or any(c.name == name for c in subject.columns)
    if not listed and len(period.values) == len(moment.values):
        period = moment  # a second column would only repeat it
    if not listed:
        subject.columns.append(moment)
    if period is not moment:
        subject.columns.append(period)
    return period


def history(section: Section, subject: Subject, name: str, period: Column, statuses: Array) -> None:
    """Write what earlier decisions made of each one, which is among the `statuses`, by `period`."""
    section.meaning = subject.wording.binding
    subject.columns.append(
        Column.of_texts(
            "earlier cases", "audit", statuses.tolist(), "what earlier cases made of it"
        )
    )
    against = np.isin(statuses, ("forbidden", "both"))
    parts = {
        ("conflicts with an earlier case", "bad"): against,
        ("forced by earlier cases", "strong"): statuses == "forced",
        ("left open", "plain"): statuses == "open",
    }
    caption = "Later decisions have more precedents, so a rising share need not mean a decline."
    title = f"Decisions that conflict with an earlier one, by {name}"
    section.blocks.append(_chart(title, period, parts, caption))
    section.say(consistency.history(subject.wording, statuses, name))
    total = int(against.sum())
    text = (
        f"{count(total, 'decision')} ({percent(total, len(against))}) went against an earlier one."
    )
    section.findings.append(Finding("Time", text))
