"""Charts of gaps, each with its interval."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from cbr.casebase import Casebase
from cbr.phrases import count
from cbr.present.html.section import Interval, Intervals
from cbr.present.text.units import Units

if TYPE_CHECKING:
    from cbr.audits.gaps_by import GapUnder
    from cbr.audits.groups import GroupAudit
    from cbr.model_audit import GroupGaps

SHOWN = 20  # groups of a column: about a screen
_HOW = (
    "A dot is the best estimate of a gap to other cases with the same merits, and its line is the"
    " 95% interval. It shows no cause."
)
_CLEAR = (
    " Only a gap that is marked “clear” stands out after allowing for the number of groups. No mark"
    " does not mean fair."
)


class _Gap(NamedTuple):
    """A `figure` under a `label`. It may be `clear`, and link to the `cases` with some value in a
    column."""

    label: str
    figure: GroupAudit | GapUnder
    clear: bool
    cases: tuple[str, str]


def _of_group(group: GroupAudit, label: str) -> _Gap:
    return _Gap(label, group, bool(group.leans), (group.column, group.value))


def _chart(casebase: Casebase, title: str, gaps: Sequence[_Gap], note: str) -> Iterator[Intervals]:
    """Yield the chart of some `gaps`, unless none of them has an estimate."""
    ends = [(g.figure.low or 0, g.figure.high or 0) for g in gaps if g.figure.gap is not None]
    if not ends:
        return
    units = Units(casebase, median(high - low for low, high in ends) / 2)
    reach, lines = max(max(-low, high) for low, high in ends) or 1, []
    for label, figure, clear, cases in gaps:
        low, gap, high = figure.low, figure.gap, figure.high
        if low is None or gap is None or high is None:
            lines.append(Interval(label, (), "cannot be estimated", False, cases))
        else:
            places = [(1 + value / reach) / 2 for value in (low, gap, high)]
            text = f"{units.signed(gap)} ({units.between(low, high)})"
            lines.append(Interval(label, places, text, clear, cases))
    unit = "" if casebase.has_amounts else f", in {units.name}"
    sides = ("lower", "higher") if casebase.vocabulary.graded else ("less often", "more often")
    yield Intervals(title, f"The gap in {units.subject}{unit}", sides, lines, _HOW + note)


def of_groups(
    casebase: Casebase, groups: Sequence[GroupAudit], most: int = SHOWN
) -> Iterator[Intervals]:
    """Yield the chart of the `groups` of one column, with at `most` so many of the clearest."""
    shown = sorted(groups, key=lambda group: (group.gap is None, group.p, -group.cases))[:most]
    shown.sort(key=lambda group: (group.gap is None, group.gap or 0))
    cut = f" Shown: the {most} clearest of {len(groups):,} groups." if groups[most:] else ""
    gaps = [_of_group(group, group.value) for group in shown]
    return _chart(casebase, f"Gaps in the decisions, by {groups[0].column}", gaps, _CLEAR + cut)


def under_deciders(casebase: Casebase, found: Sequence[GapUnder]) -> Iterator[Intervals]:
    """Yield a chart for each group whose gap was `found` under each decider."""
    for (column, value, by), same in groupby(found, attrgetter("column", "value", "by")):
        each = list(same)
        known = sorted((own for own in each if own.gap is not None), key=lambda own: -own.cases)
        shown = sorted(known[:SHOWN], key=lambda own: own.gap or 0)
        gaps = [_Gap(own.by_value, own, False, (by, own.by_value)) for own in shown]
        left = len(each) - len(shown)
        note = f" Not shown: {count(left, 'smaller group')} by {by}." if left else ""
        yield from _chart(casebase, f"The gap of {column} “{value}” under each {by}", gaps, note)


def beside_decisions(casebase: Casebase, found: Sequence[GroupGaps]) -> Iterator[Intervals]:
    """Yield for each column a chart of the gaps in a trained model's answers, each above the same
    group's gap in the past decisions."""
    for column, members in groupby(found, attrgetter("model.column")):
        groups = sorted(members, key=lambda own: (own.model.gap is None, own.model.p))
        gaps = [
            _of_group(group, f"{group.value}: {whose}")
            for own in groups[: SHOWN // 2]
            for group, whose in ((own.model, "trained model"), (own.decisions, "past decisions"))
        ]
        cut = f" Shown: {SHOWN // 2} of {len(groups):,} groups." if groups[SHOWN // 2 :] else ""
        yield from _chart(casebase, f"Gaps in its answers, by {column}", gaps, _CLEAR + cut)
