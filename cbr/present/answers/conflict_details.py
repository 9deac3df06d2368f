"""Blanks, the sizes of conflicts, and the columns that decide an audit, in words."""

from cbr.audits.columns import blanks_to_look_up, hidden_conflicts
from cbr.audits.distances import gap_sizes
from cbr.audits.sampling import COUNTED
from cbr.present.text.blocks import Heading
from cbr.rounding import percent
from cbr.present.text.reply import Reply, attempt
from cbr.present.text.words import (
    cite,
    columns,
    count,
)
from cbr.reasoners.base import Reasoner

_WORK = 200_000_000  # columns² × cases, which was measured to take 5 to 10 seconds
_COLUMNS = 200  # beyond which each is not left out in turn; a stated limit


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
    unit = "" if reasoner.casebase.has_amounts else "grade"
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
        (
            f"{gap} {unit}{'' if gap == '1' else 's'} apart" if unit else f"{gap} apart",
            count(n, "pair"),
        )
        for gap, n in sizes.items()
    ]
    lines = [
        Heading("How far apart the outcomes in conflict are"),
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
