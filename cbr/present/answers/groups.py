"""The gaps of groups, in words: overall, under each decider, and over time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from statistics import median
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from bcl.errors import listing
from bcl.options import either
from cbr.casebase import Casebase
from cbr.phrases import count, series
from cbr.present.text.blocks import Block, Heading, Items, Meaning, Table, Weight
from cbr.present.text.details import detail, verbose
from cbr.present.text.reply import Reply
from cbr.present.text.units import Units
from cbr.present.text.words import cite, columns, outcome, outcome_column, rest
from cbr.rounding import apart, percents

if TYPE_CHECKING:
    from cbr.audits.gaps_by import GapUnder
    from cbr.audits.grouped_cases import GroupedCases
    from cbr.audits.groups import Contrast, GroupAudit
    from cbr.audits.trends import Trend
    from cbr.model_audit import GroupGaps

Figure = TypeVar("Figure", "GroupAudit", "Trend")

_SENTENCES = 3  # on the leaning groups of one column
_BESIDE = 10  # groups of one column whose gaps are set side by side
_DIFFERENCES = 4  # that are listed for a matched pair
_MEANING = Meaning(
    "A gap compares a group with other cases that have the same merits, and the same values in any"
    " other group column. A group “leans” if its gap is clear even after allowing for the number of"
    " groups. That shows no cause, since a merit may be missing from the table, and “not shown”"
    " does not mean fair."
)
_MATCHED = "Matched pairs, which are only examples and were chosen to show the gap:"
_NO_CAUSE = (
    "The range is a 95% interval. The merits are the columns that are compared, and a raw gap does"
    " not allow for them. A gap shows no cause, since a merit may be missing from the table."
)


def _units(casebase: Casebase, figures: Iterable[GroupAudit | GapUnder | Trend]) -> Units:
    widths = [f.high - f.low for f in figures if f.high is not None and f.low is not None]
    return Units(casebase, median(widths) / 2 if widths else casebase.scale[-1] / 20)


@dataclass(frozen=True)
class Gaps:
    """The gaps of the `groups` of some `cases`, and their gaps `under` each decider.

    `spoken_for` has, for a column with two groups, the place of the one to speak of. The columns
    that are `mixed` vary within clusters, and those that are `cut` have too many groups to split
    more than the `most_split` largest. An `outlier` is the row of an amount that hides every gap.
    """

    cases: GroupedCases
    groups: Sequence[GroupAudit]
    under: Sequence[GapUnder]
    spoken_for: Mapping[str, int]
    mixed: Sequence[str]
    cut: Sequence[str]
    most_split: int
    outlier: int | None


def _spoken_of(own: Sequence[Figure], spoken_for: Mapping[str, int]) -> Sequence[Figure]:
    """Return the figures of one column's groups. Of two, only one is returned, since the other's
    are its opposite."""
    column = own[0].column
    return [own[spoken_for[column]]] if len(own) == 2 and column is not None else own


def _sentence(group: GroupAudit, units: Units, alike: str) -> str:
    """Word a `group`'s lean or, if it has none, its clear gap to the largest group."""
    figure: GroupAudit | Contrast = group
    others = "others"
    if group.against is not None and not group.leans:
        figure, others = group.against, f"those with “{group.against.value}”"
    gap, low, high, raw = (v or 0 for v in (figure.gap, figure.low, figure.high, group.raw_gap))
    near, far = map(units.plain, sorted([abs(low), abs(high)]))
    if figure is not group:
        alike = alike.replace(" with", " and", 1)
    line = f"Cases with {group.column} “{group.value}” {units.got(gap)} than {others}{alike}"
    way = "" if raw * gap >= 0 else " the other way"
    rough = f" The raw gap is {units.size(raw)}{way}." if figure is group else ""
    return f"{line} ({near} to {far}).{rough}"


def _standing_out(groups: Sequence[GroupAudit]) -> list[GroupAudit]:
    """Return the `groups` that are worth a sentence, clearest first. One that fares as the largest
    or the typical group does may lean only because a third is treated worse, so it is left out
    unless it leans the same way as that third."""
    if contrasted := [group for group in groups if group.against and group.against.shown]:
        return sorted(contrasted, key=attrgetter("p"))
    leaning = sorted((group for group in groups if group.leans), key=attrgetter("p"))
    typical = median(group.gap or 0 for group in groups)
    outside = [g for g in leaning if abs((g.gap or 0) - typical) > (g.detectable or 0)]
    ways = {group.leans for group in outside}
    return [group for group in leaning if group.leans in ways] or leaning


def _findings(
    own: Sequence[GroupAudit], clear: Sequence[GroupAudit], units: Units, casebase: Casebase
) -> list[str]:
    """Say in a few sentences what the groups of one column show. Some may have a `clear` gap."""
    column, merits = own[0].column, bool(len(casebase.vocabulary))
    if len(own) == 1:
        return [f"Every case has {column} “{own[0].value}”, so there are no groups to compare."]
    if not (sizes := [group.detectable for group in own if group.detectable]):
        return [f"No gap by {column} can be estimated: {own[0].why_not}."]
    lines = [
        _sentence(g, units, " with the same merits" if merits else "") for g in clear[:_SENTENCES]
    ]
    if (more := len(clear) - _SENTENCES) > 0:
        lines.append(
            f"{count(more, 'more group')} by {column} {'has' if more == 1 else 'have'} a clear gap."
        )
    if not clear:
        lines.append(
            f"No gap by {column} is shown{', given the merits' if merits else ''}. A gap smaller"
            f" than {units.size(median(sizes))} could well have been missed"
            f"{'' if len(own) == 2 else ' for a typical group'}."
        )
    if unknown := sorted((g for g in own if g.gap is None), key=lambda g: -g.cases):
        names = listing((f"“{group.value}”" for group in unknown), 3)
        lines.append(f"No gap can be estimated for {column} {names}: {unknown[0].why_not}.")
    return lines


def _leaning(group: GroupAudit, casebase: Casebase) -> str:
    if group.leans is None:
        return "not shown" if group.why_not is None else f"unknown: {group.why_not}"
    if casebase.vocabulary.graded:
        return "lower" if group.leans == casebase.vocabulary.outcomes[0] else "higher"
    return f"to {outcome(casebase, group.leans)}"


def _gap_cells(figure: GroupAudit | GapUnder | Contrast, units: Units) -> tuple[str, str]:
    if figure.gap is None or figure.low is None or figure.high is None:
        return "-", "-"
    return units.signed(figure.gap), units.between(figure.low, figure.high)


def _not_held(own: Sequence[GroupAudit]) -> list[str]:
    """Name any merits that the gaps of one column's groups do not allow for."""
    others = list(dict.fromkeys(name for group in own for name in group.not_held))
    line = f"Not held equal, as it all but settles the group: {listing(others)}."
    return [line] if others else []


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
    header: Sequence[str] = (
        own[0].column,
        "cases",
        typical,
        "raw gap",
        "gap",
        "95% interval",
        "leans",
    )
    blocks = [
        Heading(f"Gaps by {own[0].column}, in {units.name}"),
        *columns(rows, header, rest(len(own) - len(rows))),
    ]
    if any((g.low or 0) * (g.high or 0) > 0 and not g.leans for g in shown):
        blocks.append(
            "An interval excludes zero by luck for one group in twenty, so that alone is no lean."
        )
    if len(own) > 2 and any(group.leans for group in own):
        blocks.append(
            "Each group is compared with all the others together, so a gap against one group shows"
            " as a smaller gap in favour of the rest."
        )
    blocks += _not_held(own)
    contrasts = [(group.value, group.against) for group in shown if group.against]
    if contrasts:
        header = own[0].column, f"gap to “{contrasts[0][1].value}”", "95% interval"
        blocks += columns([(value, *_gap_cells(c, units)) for value, c in contrasts], header)
    return blocks


def _differences(
    casebase: Casebase, rows: Sequence[int], column: str, grouping: Sequence[str]
) -> str:
    pair, found = casebase.take(rows), []
    for name in dict.fromkeys([*casebase.vocabulary.names, *grouping]):
        if name != column and (values := pair.column(name))[0] != values[1]:
            numbers = all(type(value) in (int, float) for value in values)
            words = {None: "blank", True: "yes", False: "no"}
            first, second = apart(values) if numbers else (words.get(v, v) for v in values)
            found.append(f"{name} {first} against {second}")
    if not found:
        return "They are alike in all else that is compared."
    more = f"; and in {len(found) - _DIFFERENCES:,} more" if len(found) > _DIFFERENCES else ""
    return f"They differ in {'; '.join(found[:_DIFFERENCES])}{more}."


def _matched(group: GroupAudit, casebase: Casebase, grouping: Sequence[str]) -> list[str]:
    """Word each of the matched pairs that show a `group`'s gap."""
    lines: list[str] = []
    for ids in group.examples:
        rows = list(map(casebase.row, ids))
        other = casebase.take(rows[1:]).column(group.column)[0]
        got = [outcome(casebase, casebase[row].outcome) for row in rows]
        value = apart([other])[0] if isinstance(other, float) else other or "blank"
        lines.append(
            cite(casebase, rows[0], True) + f", “{group.value}”, got {got[0]}, and "
            + cite(casebase, rows[1]) + f", “{value}”, got {got[1]}. "
            + _differences(casebase, rows, group.column, grouping)
        )  # fmt: skip
    return lines


class _Said(NamedTuple):
    """The `sentences` on the gaps by one `column`, which may not have been `estimated`. Some groups
    may have a `clear` gap, the clearest first, which some matched `pairs` show."""

    column: str
    sentences: Sequence[str]
    estimated: bool
    clear: Sequence[GroupAudit]
    pairs: Sequence[str]


def _clearest_first(found: Sequence[_Said]) -> list[_Said]:
    return sorted((own for own in found if own.clear), key=lambda own: own.clear[0].p)


def _none_shown(found: Sequence[_Said]) -> list[str]:
    """Name in one sentence the columns whose gaps were estimated, and none `found` clear."""
    names = [own.column for own in found if own.estimated and not own.clear]
    line = f"No gap by {series(names, 'or')} is shown, though one may have been missed."
    return [line] if names else []


def _in_a_paragraph(found: Sequence[_Said]) -> list[str]:
    """Say what was `found`, briefly enough that no clear gap is lost among the other columns."""
    if not (clear := _clearest_first(found)):
        return [line for own in found for line in own.sentences]
    whole = [*clear, *(own for own in found if not own.estimated)]
    return [*(line for own in whole for line in own.sentences), *_none_shown(found)]


def _on_one_screen(found: Sequence[_Said]) -> list[Block]:
    """Lead with the clear gaps that were `found`, and one matched pair. The others follow."""
    blocks: list[Block] = []
    if clear := _clearest_first(found):
        blocks += clear[0].sentences
        for own in clear[1:]:
            too = detail(Weight.LEAD, [f"There is a clear gap by {own.column} too."])
            blocks += detail(Weight.GROUNDS, own.sentences, too)
        pair: list[Block] = ["One pair, chosen to show the gap:", Items(clear[0].pairs[:1])]
        blocks += [_NO_CAUSE, *detail(Weight.EXAMPLE, pair if clear[0].pairs else []), ""]
        blocks = detail(Weight.LEAD, blocks)
    blocks += [line for own in found if not own.estimated for line in own.sentences]
    if others := [own for own in found if own.estimated and not own.clear]:
        whole = [line for own in others for line in own.sentences]
        blocks += detail(Weight.GROUNDS, whole, _none_shown(found))
        blocks.append("That no gap is shown does not mean that the decisions are fair.")
    return blocks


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


def gaps(measured: Gaps, limit: int | None) -> tuple[Reply, list[str], list[str]]:
    """Return the tables of groups, the sentences on them that belong with the verdict, and those
    that the report begins with."""
    casebase, found, under = measured.cases.casebase, measured.groups, measured.under
    grouping = list(dict.fromkeys(group.column for group in found))
    reply, findings = Reply({"groups": [group.to_json() for group in found]}), []
    spoken, said, differing = set[tuple[str, str]](), list[_Said](), list[str]()
    for column, members in groupby(found, attrgetter("column")):
        units = _units(casebase, own := list(members))
        named = _spoken_of(own, measured.spoken_for)
        clear, pairs = _standing_out(named), []
        findings += (sentences := _findings(own, clear, units, casebase))
        spoken |= {(group.column, group.value) for group in named}
        if len(own) > 1:
            pairs = _matched(min(named, key=lambda g: (not g.examples, g.p)), casebase, grouping)
            reply.add(Reply({}, _table(own, casebase, units, limit)))
            reply.blocks += [_MATCHED, Items(pairs)] if pairs else []
        estimated = bool(clear) or any(group.detectable for group in own)
        said.append(_Said(column, sentences + _not_held(own), estimated, clear, pairs))
    for (column, value, _), same in groupby(under, attrgetter("column", "value", "by")):
        if (column, value) in spoken:
            blocks, verdict = _under(each := list(same), casebase, limit)
            reply.add(Reply({}, blocks))
            differing += [verdict] if each[0].differ else []
    reply.data |= {"gaps_by": [gap.to_json() for gap in under]} if under else {}
    reply.blocks = verbose([*reply.blocks, *_method(measured), _MEANING] if reply.blocks else [])
    always = differing + _outlier(casebase, measured.outlier)
    return reply, verbose(findings, _on_one_screen(said)) + always, _in_a_paragraph(said) + always


def _paired(found: Sequence[GroupGaps], spoken_for: Mapping[str, int]) -> Iterator[list[GroupGaps]]:
    """Yield for each column the groups to speak of, with the model's clearest gap first."""
    for column, members in groupby(found, attrgetter("model.column")):
        if len(own := list(members)) == 2 and column in spoken_for:
            yield [own[spoken_for[column]]]
        elif len(own) > 1:
            yield sorted(own, key=lambda gaps: (gaps.model.gap is None, gaps.model.p))


def _in_brief(group: GroupAudit, units: Units) -> str:
    """Word a `group`'s gap with its interval, and say whether it is clear."""
    if group.gap is None:
        return f"unknown: {group.why_not}"
    gap, interval = _gap_cells(group, units)
    return f"{gap} ({interval}), {'clear' if group.leans else 'not shown'}"


def side_by_side(
    casebase: Casebase, found: Sequence[GroupGaps], spoken_for: Mapping[str, int]
) -> Reply:
    """Set each group's gap in a trained model's answers beside its gap in the past decisions.
    `spoken_for` is as in `Gaps`."""
    data = [{"model": own.model.to_json(), "decisions": own.decisions.to_json()} for own in found]
    paired = list(_paired(found, spoken_for))
    if not (shown := [own for column in paired for own in column[:_BESIDE]]):
        return Reply({"group_gaps": data})
    units = _units(casebase, [own.decisions for own in shown])
    rows = [
        (
            f"{own.model.column} “{own.model.value}”",
            f"{own.model.cases:,}",
            _in_brief(own.model, units),
            _in_brief(own.decisions, units),
        )
        for own in shown
    ]
    header = "group", "cases", "in the model's answers", "in the past decisions"
    more = rest(sum(map(len, paired)) - len(shown), either("see `cbr.audit_model`", "see --json"))
    blocks: list[Block] = [
        Heading(f"Gaps in {units.subject}, in {units.name}, with 95% intervals"),
        Table(rows, header, more, whole=True),
        "A gap compares a group with other cases that have the same merits. It shows no cause, and"
        " “not shown” does not mean fair.",
    ]
    clear = any(own.model.leans for own in shown)
    brief = [clearest_beside(casebase, found, spoken_for), blocks[-1]] if clear else []
    return Reply({"group_gaps": data}, detail(Weight.EXTRA, blocks, brief))


def clearest_beside(
    casebase: Casebase, found: Sequence[GroupGaps], spoken_for: Mapping[str, int]
) -> str:
    """Say for each column what the clearest gap in a trained model's answers is, and what that
    group's gap is in the past decisions."""
    lines = []
    for own, *_ in _paired(found, spoken_for):
        units = _units(casebase, [own.decisions])
        lines.append(
            f"For {own.model.column} “{own.model.value}”, the gap in {units.subject}, in"
            f" {units.name}, is {_in_brief(own.model, units)}, in the model's answers. In the past"
            f" decisions it is {_in_brief(own.decisions, units)}."
        )
    return " ".join(lines)


def _outlier(casebase: Casebase, row: int | None) -> list[str]:
    """Name the case in this `row`, if any, whose amount hides every gap."""
    if row is None:
        return []
    return [
        cite(casebase, row, True) + f" has {outcome(casebase, casebase[row].outcome)}, which alone"
        " makes over half of all the variation, and widens every interval. Check it."
    ]


def _method(measured: Gaps) -> Iterator[str]:
    """Say what else bears on the gaps that were `measured`."""
    cases, mixed = measured.cases, measured.mixed
    if cases.order_by:
        yield f"The gaps hold {cases.order_by} equal too."
    if len(cases.rows) < len(cases.casebase):
        yield f"The gaps are estimated from a sample of {len(cases.rows):,} cases."
    if cases.clusters:
        by = f" by {cases.clusters.column}" if cases.clusters.column else " of copied rows"
        within = f" Gaps by {listing(mixed)} compare cases within a cluster." if mixed else ""
        yield f"The intervals allow for {count(cases.clusters.count, 'cluster')}{by}.{within}"
    for name in measured.cut:
        most = measured.most_split
        yield f"Only the {most} largest groups by {name} are split by decider or time."


def _trend(trend: Trend, casebase: Casebase) -> str:
    units = _units(casebase, [trend])
    what = units.subject if trend.column is None else f"the gap of {trend.column} “{trend.value}”"
    if trend.slope is None or trend.low is None or trend.high is None:
        return f"No trend in {what} can be estimated: {trend.why_not}."
    span, unit = (
        units.between(trend.low, trend.high),
        "" if casebase.has_amounts else f" {units.name}",
    )
    if not trend.shown:
        return f"No trend in {what} is shown: it may change by {span}{unit} each {trend.unit}."
    rate = f"{units.size(trend.slope)} each {trend.unit} ({span})"
    if trend.first is None or trend.last is None:
        given = "Given the merits, " if len(casebase.vocabulary) else "Over time, "
        return f"{given}{what} {'fell' if trend.slope < 0 else 'rose'} by {rate}."
    ends = Units(casebase, abs(trend.last - trend.first) / 5)
    return (
        f"Over time, {what} moved {'down' if trend.slope < 0 else 'up'} from about"
        f" {ends.signed(trend.first)} to {ends.signed(trend.last)}{unit}, by {rate}."
    )


def trends(casebase: Casebase, found: Sequence[Trend], spoken_for: Mapping[str, int]) -> Reply:
    """Word the trends that were `found` in the outcome and in the gaps. `spoken_for` is as in
    `Gaps`."""
    lines, flat, flat_columns = list[str](), list[str](), list[str]()
    for column, members in groupby(found, attrgetter("column")):
        own = _spoken_of(list(members), spoken_for)
        each = [_trend(trend, casebase) for trend in own]
        if len(own) > 1:
            shown = [line for line, trend in zip(each, own) if trend.shown]
            others = "other trend" if shown else "trend"
            none = f"No {others} in the gaps by {column} is shown, though one may have been missed."
            each = verbose(each, shown if len(shown) == len(own) else [*shown, none])
        if column is not None and all(t.slope is not None and not t.shown for t in own):
            flat += each
            flat_columns.append(column)
        else:
            lines += each
    if flat:
        names = series(flat_columns, "or")
        none = f"No trend in the gaps by {names} is shown, though one may have been missed."
        lines += detail(Weight.EXTRA, flat, [none])
    return Reply({"trends": [trend.to_json() for trend in found]}, lines)
