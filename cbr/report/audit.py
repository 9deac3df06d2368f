"""Groups, blanks, gaps and the columns that decide an audit, in words."""

from itertools import accumulate, groupby
from operator import attrgetter

from cbr.audits.chance import COUNTED
from cbr.audits.columns import blanks_to_look_up, hidden_conflicts
from cbr.audits.gaps import gap_sizes
from cbr.audits.groups import GroupAudit, groups, protected_columns
from cbr.reasoners.contract import Reasoner
from cbr.text.blocks import Heading, hint
from cbr.text.reply import Reply, attempt_counting
from cbr.text.words import cite, columns, count, rest, series

_COLUMNS = 200  # beyond which each is not left out in turn


def _outcomes(group: GroupAudit, scale: tuple[str, ...]) -> str:
    if len(scale) == 2:
        return f"{group.outcomes[scale[1]] / group.cases:.0%}"
    passed = accumulate(group.outcomes.values())
    return next(label for label, n in zip(group.outcomes, passed) if 2 * n >= group.cases)


def _leaning(group: GroupAudit, scale: tuple[str, ...]) -> str:
    way = {scale[0]: "lower outcomes", scale[-1]: "higher outcomes"} if len(scale) > 2 else {}
    return "not shown" if group.leans is None else f"to {way.get(group.leans, group.leans)}"


def by_groups(reasoner: Reasoner, limit: int | None) -> tuple[Reply, list[str]]:
    """The tables, and a line for the verdict on the groups that lean."""
    if not reasoner.can("precedents"):
        asked = reasoner.casebase.by or protected_columns(reasoner.casebase)
        line = "Groups are not audited in this model" + hint(": add --model result") + "."
        return Reply(), [line] * bool(asked)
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
        typical = "median" if len(scale) > 2 else f"got {scale[1]}"
        rows = [
            (
                g.value,
                f"{g.cases:,}",
                _outcomes(g, scale),
                f"{g.conflict_pairs:,}",
                f"{g.lost_pairs:,}",
                f"{g.won_pairs:,}",
                _leaning(g, scale),
            )
            for g in shown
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
        "A conflict between groups is listed under what this group's case got, although it had at"
        " least as good a claim to the other case's outcome. These counts prove no bias.",
        'A group "leans" if it gets an outcome more often than the compared columns explain. That'
        ' shows no cause, and "not shown" does not mean fair.',
    ]
    leaning = [f"{g.column} {g.value} leans {_leaning(g, scale)}" for g in found if g.leans]
    more = [f"{len(leaning) - 6:,} more"] if len(leaning) > 6 else []
    return reply, [f"Beyond what the merits explain, {series(leaning[:6] + more)}."] * bool(leaning)


def blanks(reasoner: Reasoner, limit: int | None) -> Reply:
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
        (f"{100 * v:.4g}%", meaning)
        for v, meaning in zip(indexes.values(), meanings)
        if v is not None
    ]
    apart = [
        (f"{gap} grade{'s' * (gap != '1')} apart", count(n, "pair")) for gap, n in sizes.items()
    ]
    lines = [
        Heading("The size of each gap"),
        *columns(apart),
        "",
        Heading("In proportion"),
        *columns(rows),
    ]
    return Reply({"gaps": sizes, "indexes": indexes}, lines if pairs else [])


def deciding_columns(reasoner: Reasoner, limit: int | None) -> Reply:
    if reasoner.casebase.origin.table is None or not reasoner.can("precedents"):
        return Reply()
    few = len(reasoner.vocabulary) <= _COLUMNS
    found = attempt_counting(lambda: hidden_conflicts(reasoner), 0.5) if few else None
    if found is None:
        lines = ["The conflicts that each column hides were not counted: the table is too large."]
        return Reply({"hidden_conflicts": None}, lines)
    weak = {direction.feature.name for direction in reasoner.learned if direction.weak}
    ranked = sorted(found.items(), key=lambda entry: -entry[1])[:limit]
    rows = [(name, f"{n:,}", "its direction may be chance" * (name in weak)) for name, n in ranked]
    sample = ", estimated from a sample" * (len(reasoner.casebase) > COUNTED)
    title = f"Conflicts that only this column hides (the pairs that appear without it{sample}):"
    return Reply({"hidden_conflicts": found}, [title, *columns(rows)] if rows else [])
