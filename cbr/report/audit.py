"""Groups, blanks, gaps and the columns that decide an audit, in words."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from operator import attrgetter

from cbr.audits.chance import COUNTED
from cbr.audits.columns import blanks_to_look_up, hidden_conflicts
from cbr.audits.gaps import gap_sizes
from cbr.audits.groups import GroupAudit, groups, protected_columns
from cbr.casebase import Casebase
from cbr.reasoners.contract import Reasoner
from cbr.text.blocks import Heading, hint
from cbr.text.numbers import percent, percents
from cbr.text.reply import Reply, attempt
from cbr.text.words import (
    cite,
    columns,
    count,
    outcome,
    outcome_column,
    rest,
    series,
)

_WORK = 200_000_000  # columns² × cases, which was measured to take 5 to 10 seconds
_COLUMNS = 200  # beyond which each is not left out in turn; a stated limit


def _median(group: GroupAudit) -> str:
    passed = accumulate(group.outcomes.values())
    return next(label for label, n in zip(group.outcomes, passed) if 2 * n >= group.cases)


def _outcomes(shown: Sequence[GroupAudit], scale: tuple[str, ...]) -> list[str]:
    if len(scale) > 2:
        return list(map(_median, shown))
    return percents([group.outcomes[scale[1]] / group.cases for group in shown], 0)


def _leaning(group: GroupAudit, casebase: Casebase) -> str:
    if group.leans is None:
        return "not shown"
    if casebase.vocabulary.graded:
        way = "lower" if group.leans == casebase.vocabulary.outcomes[0] else "higher"
        return f"to a {way} {outcome_column(casebase)}"
    return f"to {outcome(casebase, group.leans)}"


def by_groups(reasoner: Reasoner, limit: int | None) -> tuple[Reply, list[str]]:
    """The tables, and a line for the verdict on the groups that lean."""
    if not reasoner.can("precedents"):
        asked = reasoner.casebase.by or protected_columns(reasoner.casebase)
        line = "Groups are not audited in this model" + hint(": add --model result") + "."
        return Reply(), [line] if asked else []
    found, scale = groups(reasoner), reasoner.vocabulary.outcomes
    reply = Reply({"groups": [group.to_json() for group in found]} if found else {})
    low, high = scale if len(scale) == 2 else ("less", "more")
    between_groups = f"between: got {low}", f"between: got {high}"
    for column, members in groupby(found, attrgetter("column")):
        own = list(members)
        within = sum(group.conflict_pairs for group in own)
        between = sum(group.lost_pairs for group in own)
        shown = (
            own if limit is None or len(own) <= limit else sorted(own, key=attrgetter("p"))[:limit]
        )
        typical = (
            f"median {outcome_column(reasoner.casebase)}"
            if len(scale) > 2
            else outcome(reasoner.casebase, scale[1])
        )
        rows = [
            (
                g.value,
                f"{g.cases:,}",
                got,
                f"{g.conflict_pairs:,}",
                f"{g.lost_pairs:,}",
                f"{g.won_pairs:,}",
                _leaning(g, reasoner.casebase),
            )
            for g, got in zip(shown, _outcomes(shown, scale))
        ]
        header = column, "cases", typical, "conflicts within", *between_groups, "leans"
        lines = [
            f"By {column}: {count(within, 'conflict')} within a group, and {between:,}"
            " between groups.",
            *columns(rows, header, rest(len(own) - len(rows))),
        ]
        reply.add(Reply({}, lines))
    if not found:
        return reply, []
    reply.blocks += [
        f"“{between_groups[0]}” counts the conflicts in which this group's case got"
        f" {low}, though it"
        f" was at least as strong as another group's case that got {high}. These counts"
        " prove no bias.",
        'A group "leans" if it gets an outcome more often than the compared columns explain. That'
        ' shows no cause, and "not shown" does not mean fair.',
    ]
    leaning = [
        f"{g.column} {g.value} leans {_leaning(g, reasoner.casebase)}" for g in found if g.leans
    ]
    more = [f"{len(leaning) - 6:,} more"] if len(leaning) > 6 else []
    verdict = f"Beyond what the compared columns explain, {series(leaning[:6] + more)}."
    return reply, [verdict] if leaning else []


def blanks(reasoner: Reasoner, limit: int | None) -> Reply:
    """The blank cells that are worth looking up."""
    casebase = reasoner.casebase
    if casebase.blanks is None:
        return Reply()
    found = blanks_to_look_up(reasoner)
    data = [
        {"id": casebase[b.row].id, "column": b.feature, "pairs": b.pairs} for b in found[:limit]
    ]
    rows = [
        (cite(casebase, b.row), b.feature, f"bears on {count(b.pairs, 'possible conflict')}")
        for b in found[:limit]
    ]
    title = f"Worth looking up: {len(found):,} of {count(int(casebase.blanks.sum()), 'blank')}"
    title += f"; the first {len(rows)}:" if len(rows) < len(found) else ":" if found else "."
    return Reply({"blanks_to_look_up": data}, [title, *columns(rows)])


def gaps(reasoner: Reasoner, comparable: int | None, repaired: int | None) -> Reply:
    """With the indexes of the literature on monotone classification."""
    if not reasoner.vocabulary.graded or not reasoner.can("precedents"):
        return Reply()
    counts, size = reasoner.conflict_counts, max(1, len(reasoner.casebase))
    pairs, sizes = int(counts.sum()) // 2, gap_sizes(reasoner.precedents)
    indexes = {
        "pairs_in_conflict": 2 * pairs / max(1, size * (size - 1)),
        "cases_in_conflict": int((counts > 0).sum()) / size,
        "cases_relabelled": None if repaired is None else repaired / size,
        "comparable_pairs_in_order": 1 - pairs / comparable if comparable else None,
    }
    meanings = (
        "of all pairs conflict",
        "of the cases are in a conflict",
        "of the cases must be relabelled",
        "of the comparable pairs are in order",
    )
    rows = [
        (percent(v), meaning) for v, meaning in zip(indexes.values(), meanings) if v is not None
    ]
    distances = [
        (f"{gap} grade{'s' * (gap != '1')} apart", count(n, "pair")) for gap, n in sizes.items()
    ]
    lines = [
        Heading("The size of each gap"),
        *columns(distances),
        "",
        Heading("In proportion"),
        *columns(rows),
    ]
    return Reply({"gaps": sizes, "indexes": indexes}, lines if pairs else [])


def deciding_columns(reasoner: Reasoner, limit: int | None) -> Reply:
    """The further conflicts that would appear without each column of a table."""
    if reasoner.casebase.origin.table is None or not reasoner.can("precedents"):
        return Reply()
    width, cases = len(reasoner.vocabulary), len(reasoner.casebase)
    few = width <= _COLUMNS and width**2 * min(cases, COUNTED) <= _WORK
    found = attempt(lambda: hidden_conflicts(reasoner), 0.5) if few else None
    if found is None:
        lines = ["The conflicts that each column hides were not counted: the table is too large."]
        return Reply({"hidden_conflicts": None}, lines)
    weak = {direction.feature.name for direction in reasoner.learned if direction.weak}
    ranked = sorted(found.items(), key=lambda entry: -entry[1])[:limit]
    rows = [
        (name, f"{n:,}", "its direction may be chance" if name in weak else "")
        for name, n in ranked
    ]
    sample = ", estimated from a sample" if len(reasoner.casebase) > COUNTED else ""
    title = f"The further conflicts that would appear if one column were left out{sample}:"
    return Reply({"hidden_conflicts": found}, [title, *columns(rows)] if rows else [])
