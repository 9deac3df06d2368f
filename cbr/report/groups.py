"""The gaps of groups, in words: overall, under each decider, and over time."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from statistics import median
from typing import TypeVar

import numpy as np

from cbr.audits.deciders import GapUnder, under_deciders
from cbr.audits.grouping import group_columns, grouped
from cbr.audits.groups import GroupAudit, audited, compared
from cbr.audits.trends import Trend, over_time
from cbr.casebase import Casebase
from cbr.reasoners.contract import Reasoner
from cbr.text.blocks import Block, Heading, Items, Meaning
from cbr.text.numbers import apart, percents
from cbr.text.reply import Reply
from cbr.text.units import Units
from cbr.text.words import cite, columns, count, outcome, outcome_column, rest

Figure = TypeVar("Figure", GroupAudit, Trend)

_SENTENCES = 3  # on the leaning groups of one column
_DIFFERENCES = 4  # that are listed for a matched pair
_MEANING = Meaning(
    "A gap compares a group with other cases that have the same merits, and the same values in any"
    " other group column. A group “leans” if its gap is clear even after allowing for the number of"
    " groups. That shows no cause, since a merit may be missing from the table, and “not shown”"
    " does not mean fair."
)


def _units(casebase: Casebase, figures: Iterable[GroupAudit | GapUnder | Trend]) -> Units:
    widths = [f.high - f.low for f in figures if f.high is not None and f.low is not None]
    return Units(casebase, median(widths) / 2 if widths else casebase.scale[-1] / 20)


def _spoken_of(own: Sequence[Figure], casebase: Casebase, column: str | None) -> Sequence[Figure]:
    """Return the figures of a `column`'s groups, or of two only one, since the other's are its
    opposite. That one is a clear minority, or else the one with the lower outcomes."""
    if len(own) != 2 or column is None:
        return own
    codes = grouped(casebase, column)[1]
    sizes, sums = np.bincount(codes), np.bincount(codes, casebase.outcomes)
    return [own[np.lexsort((sums / sizes, sizes > 0.45 * len(codes)))[0]]]


def _sentence(group: GroupAudit, units: Units) -> str:
    assert None not in (group.gap, group.low, group.high, group.raw_gap)
    gap, low, high, raw = (v or 0 for v in (group.gap, group.low, group.high, group.raw_gap))
    near, far = map(units.plain, sorted([abs(low), abs(high)]))
    way = "" if raw * gap >= 0 else " the other way"
    return (
        f"Cases with {group.column} “{group.value}” {units.got(gap)} than others with the same"
        f" merits ({near} to {far}). The raw gap is {units.size(raw)}{way}."
    )


def _findings(own: Sequence[GroupAudit], named: Sequence[GroupAudit], units: Units) -> list[str]:
    """Say in a few sentences what the groups of one column show, by those that are `named`."""
    column = own[0].column
    if len(own) == 1:
        return [f"Every case has {column} “{own[0].value}”, so there are no groups to compare."]
    if leaning := sorted((g for g in named if g.leans), key=attrgetter("p")):
        more = len(leaning) - _SENTENCES
        others = [f"{more:,} more of the groups by {column} lean{'s' if more == 1 else ''}."]
        return [_sentence(g, units) for g in leaning[:_SENTENCES]] + (others if more > 0 else [])
    if not (sizes := [group.detectable for group in own if group.detectable]):
        return [f"No gap by {column} can be estimated: {own[0].why_not}."]
    which = "" if len(own) == 2 else " for a typical group"
    return [
        f"No gap by {column} is shown, given the merits. One of under {units.size(median(sizes))}"
        f" could well have been missed{which}."
    ]


def _leaning(group: GroupAudit, casebase: Casebase) -> str:
    if group.leans is None:
        return "not shown" if group.why_not is None else f"unknown: {group.why_not}"
    if casebase.vocabulary.graded:
        return "lower" if group.leans == casebase.vocabulary.outcomes[0] else "higher"
    return f"to {outcome(casebase, group.leans)}"


def _gap_cells(figure: GroupAudit | GapUnder, units: Units) -> tuple[str, str]:
    if figure.gap is None or figure.low is None or figure.high is None:
        return "-", "-"
    return units.signed(figure.gap), units.between(figure.low, figure.high)


def _table(
    own: Sequence[GroupAudit], casebase: Casebase, units: Units, limit: int | None
) -> list[Block]:
    """Rank the groups of one column by their gaps. Of very many, the clearest are shown."""

    def strength(group: GroupAudit) -> tuple[float, float]:
        return group.p, -abs(group.gap or 0) / (group.detectable or 1)

    shown = sorted(sorted(own, key=strength)[:limit], key=lambda g: (g.gap is None, g.gap or 0))
    means = [casebase.scale[casebase.outcomes[group.rows]].mean() for group in shown]
    if casebase.vocabulary.graded:
        typical, got = f"mean {outcome_column(casebase)}", list(map(units.plain, means))
        got = ["−" + text if mean < 0 else text for text, mean in zip(got, means)]
    else:
        typical, got = (
            outcome(casebase, casebase.vocabulary.outcomes[1]),
            [percents([mean], 0)[0] for mean in means],
        )
    rows = [
        (
            g.value,
            f"{g.cases:,}",
            mean,
            units.signed(g.raw_gap or 0),
            *_gap_cells(g, units),
            _leaning(g, casebase),
        )
        for g, mean in zip(shown, got)
    ]
    header = own[0].column, "cases", typical, "raw gap", "gap", "95% interval", "leans"
    blocks = [
        Heading(f"Gaps by {own[0].column}, in {units.name}"),
        *columns(rows, header, rest(len(own) - len(rows))),
    ]
    if any((g.low or 0) * (g.high or 0) > 0 and not g.leans for g in shown):
        blocks.append(
            "An interval excludes zero by luck for one group in twenty, so that alone is no lean."
        )
    return blocks


def _differences(casebase: Casebase, rows: Sequence[int], column: str) -> str:
    pair, found = casebase.take(rows), []
    for name in dict.fromkeys([*casebase.vocabulary.names, *group_columns(casebase)]):
        if name != column and (values := pair.column(name))[0] != values[1]:
            numbers = all(type(value) in (int, float) for value in values)
            words = {None: "blank", True: "yes", False: "no"}
            first, second = apart(values) if numbers else (words.get(v, v) for v in values)
            found.append(f"{name} {first} against {second}")
    if not found:
        return "They are alike in all else."
    more = f"; and in {len(found) - _DIFFERENCES:,} more" if len(found) > _DIFFERENCES else ""
    return f"They differ in {'; '.join(found[:_DIFFERENCES])}{more}."


def _examples(group: GroupAudit, casebase: Casebase) -> list[Block]:
    lines = []
    for ids in group.examples:
        rows = list(map(casebase.row, ids))
        other = casebase.take(rows[1:]).column(group.column)[0]
        got = [outcome(casebase, casebase[row].outcome) for row in rows]
        value = apart([other])[0] if isinstance(other, float) else other or "blank"
        lines.append(
            cite(casebase, rows[0], True) + f", “{group.value}”, got {got[0]}, and "
            + cite(casebase, rows[1]) + f", “{value}”, got {got[1]}. "
            + _differences(casebase, rows, group.column)
        )  # fmt: skip
    title = "Matched pairs, which are only examples and were chosen to show the gap:"
    return [title, Items(lines)] if lines else []


def _under(
    own: Sequence[GapUnder], casebase: Casebase, limit: int | None
) -> tuple[list[Block], str]:
    """Return the table of one group's gaps under each decider, and whether those differ."""
    first, units = own[0], _units(casebase, own)
    known = [gap for gap in own if gap.gap is not None]
    shown = sorted(sorted(known, key=lambda gap: -gap.cases)[:limit], key=lambda gap: gap.gap or 0)
    rows = [(gap.by_value, f"{gap.cases:,}", *_gap_cells(gap, units)) for gap in shown]
    name = f"{first.column} “{first.value}”"
    verdict = {
        True: f"The gap of {name} differs from one {first.by} to another.",
        False: f"The gap of {name} is not shown to differ from one {first.by} to another.",
        None: f"There are too few cases to compare the gap of {name} by {first.by}.",
    }[first.differ]
    header = first.by, f"“{first.value}” cases", "gap", "95% interval"
    blocks = [Heading(f"The gap of {name} under each {first.by}, in {units.name}")] if rows else []
    few = f" {count(len(own) - len(known), 'more has', 'more have')} too few cases to compare."
    table = columns(rows, header, rest(len(known) - len(rows)))
    return [*blocks, *table, verdict + (few if rows and len(known) < len(own) else "")], verdict


def by_groups(reasoner: Reasoner, limit: int | None) -> tuple[Reply, list[str]]:
    """Return the tables of groups, and the sentences on them that belong with the verdict."""
    casebase = reasoner.casebase
    if not group_columns(casebase) or not len(casebase):
        return Reply(), []
    cases = compared(reasoner)
    found, under = audited(reasoner, cases), under_deciders(cases)
    reply, findings = Reply({"groups": [group.to_json() for group in found]}), []
    spoken = set[tuple[str, str]]()
    for _, members in groupby(found, attrgetter("column")):
        units = _units(casebase, own := list(members))
        named = _spoken_of(own, casebase, own[0].column)
        findings += _findings(own, named, units)
        spoken |= {(group.column, group.value) for group in named}
        if len(own) > 1:
            clearest = min(named, key=lambda g: (not g.examples, g.p))
            reply.add(
                Reply({}, _table(own, casebase, units, limit) + _examples(clearest, casebase))
            )
    for (column, value, _), gaps in groupby(under, attrgetter("column", "value", "by")):
        if (column, value) in spoken:
            blocks, verdict = _under(each := list(gaps), casebase, limit)
            reply.add(Reply({}, blocks))
            findings += [verdict] if each[0].differ else []
    reply.data |= {"gaps_by": [gap.to_json() for gap in under]} if under else {}
    if reply.blocks and len(cases.rows) < len(casebase):
        reply.blocks.append(f"The gaps are estimated from a sample of {len(cases.rows):,} cases.")
    if reply.blocks and cases.clusters:
        by = f" by {cases.clusters.column}" if cases.clusters.column else " of equal rows"
        reply.blocks.append(
            f"The intervals allow for {count(cases.clusters.count, 'cluster')}{by}."
        )
    reply.blocks += [_MEANING] if reply.blocks else []
    return reply, findings


def _trend(trend: Trend, casebase: Casebase) -> str:
    units = _units(casebase, [trend])
    what = units.subject if trend.column is None else f"the gap of {trend.column} “{trend.value}”"
    if trend.slope is None or trend.low is None or trend.high is None:
        return f"No trend in {what} can be estimated: {trend.why_not}."
    span = units.between(trend.low, trend.high)
    if not trend.shown:
        unit = "" if casebase.has_amounts else f" {units.name}"
        return f"No trend in {what} is shown: it may change by {span}{unit} each {trend.unit}."
    way = "fell" if trend.slope < 0 else "rose"
    return (
        f"Given the merits, {what} {way} by {units.size(trend.slope)} each {trend.unit} ({span})."
    )


def trends(reasoner: Reasoner, order_by: str) -> Reply:
    """Word the trends of the outcome and of the gaps over the column `order_by`."""
    found = over_time(compared(reasoner), order_by) if len(reasoner.casebase) else []
    lines = []
    for column, members in groupby(found, attrgetter("column")):
        own = _spoken_of(list(members), reasoner.casebase, column)
        lines += [_trend(trend, reasoner.casebase) for trend in own]
    return Reply({"trends": [trend.to_json() for trend in found]}, lines)
