"""Blanks, the sizes of conflicts, and the columns that decide an audit, in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cbr.casebase import Casebase
from cbr.phrases import count
from cbr.present.text.blocks import Heading, Weight
from cbr.present.text.details import detail, verbose
from cbr.present.text.reply import Reply
from cbr.present.text.words import cite, columns
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from cbr.rounding import percent

if TYPE_CHECKING:
    from cbr.audits.columns import Blank


def blanks(casebase: Casebase, found: Sequence[Blank], limit: int | None) -> Reply:
    """List up to `limit` of the blank cells that were `found` to be worth looking up."""
    data = [
        {"id": casebase[b.row].id, "column": b.feature, "pairs": b.pairs} for b in found[:limit]
    ]
    rows = [
        (cite(casebase, b.row), b.feature, f"bears on {count(b.pairs, 'possible conflict')}")
        for b in found[:limit]
    ]
    total = 0 if casebase.blanks is None else int(casebase.blanks.sum())
    title = f"Worth looking up: {len(found):,} of {count(total, 'blank')}"
    title += f"; the first {len(rows)}:" if len(rows) < len(found) else ":" if found else "."
    return Reply({"blanks_to_look_up": data}, detail(Weight.EXTRA, [title, *columns(rows)]))


def distances(
    result: Consistency, sizes: Mapping[str, int], comparable: int | None, repaired: int | None
) -> Reply:
    """Report the `sizes` of the conflicts between grades, and the indexes of non-monotonicity that
    the literature uses. Two need the numbers of `comparable` pairs and of `repaired` cases."""
    counts, pairs, size = result.counts, result.conflict_pairs, max(1, len(result.casebase))
    unit = "" if result.casebase.has_amounts else "grade"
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
    apart = [
        (
            f"{gap} {unit}{'' if gap == '1' else 's'} apart" if unit else f"{gap} apart",
            count(n, "pair"),
        )
        for gap, n in sizes.items()
    ]
    lines = [
        Heading("How far apart the outcomes in conflict are"),
        *columns(apart),
        "",
        Heading("In proportion"),
        *columns(rows),
    ]
    return Reply({"gaps": sizes, "indexes": indexes}, verbose(lines) if pairs else [])


def deciding_columns(
    reasoner: Reasoner, found: Mapping[str, int] | None, sampled: bool, limit: int | None
) -> Reply:
    """List the further conflicts that were `found` without each column, or None if they were not
    counted. They are estimates if the cases were `sampled`."""
    if found is None:
        lines = ["The conflicts that each column hides were not counted: the table is too large."]
        return Reply({"hidden_conflicts": None}, verbose(lines))
    weak = {direction.feature.name for direction in reasoner.learned if direction.weak}
    ranked = sorted(found.items(), key=lambda entry: -entry[1])[:limit]
    rows = [
        (name, f"{n:,}", "its direction may be chance" if name in weak else "")
        for name, n in ranked
    ]
    sample = ", estimated from a sample" if sampled else ""
    title = f"The further conflicts that would appear if one column were left out{sample}:"
    blocks = detail(Weight.EXTRA, [title, *columns(rows)] if rows else [])
    return Reply({"hidden_conflicts": found}, blocks)
