"""The standing of decisions and the law of each court, in words."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from shlex import quote
from typing import TYPE_CHECKING

import numpy as np

from bcl.errors import listing
from bcl.options import either
from cbr.phrases import count, series
from cbr.present.text.blocks import Block, Forewarning, Heading, Items, Meaning, Text, Weight, hint
from cbr.present.text.details import as_many_as_fit, detail, verbose
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import case_link, cite, columns, link, outcome, outcome_column, rest
from cbr.reading.days import day_text

if TYPE_CHECKING:
    from cbr.audits.court_laws import Laws
    from cbr.reasoners.courts.standing import InForce, Standing
    from solvers.dominance.bitsets import Array

TERMS = Meaning(
    "A court binds itself and the courts below it. A decision is per incuriam, and never binds, if"
    " it conflicts with an earlier one in good standing from a higher court, or from its own if"
    " that is strict. Otherwise it overrules the earlier ones that it conflicts with or names, from"
    " the courts below it, and from its own unless that is strict."
)
_BY_CONSTRUCTION = (
    "A decision that loses a conflict is left out of the law. So this does not show that the courts"
    " agree, and it is not tested against chance."
)
_RULES = {
    "reason": "the conflicts of the reason model",
    "result": "the conflicts of the result model",
    "hierarchy": "the conflicts of the hierarchical model, at any finding or at the outcome",
    "twins": "twins: cases with the same facts and different outcomes",
}


def law_name(law: InForce) -> str:
    """Return the name of a `law` within a sentence, such as "the law for north as of 1990"."""
    return f"the law for {law.court} {law.standing.when}".strip()


def basis(found: Standing) -> list[str]:
    """Return the sentences on what the standing that was `found` rests on."""
    said = [f"Standing follows from {_RULES[found.rule]}."]
    if found.precedents is not None and any(group.learned for group in found.precedents.groups):
        said.append(
            "It rests on learned directions. They were learned once, from the decisions of all"
            " courts and dates, including any that are not good law or are being judged."
        )
    recorded = None if found.hierarchy is None else found.casebase.findings
    if recorded is not None and (recorded < 0).any():
        said.append("Only findings that a case records, or the rules imply, cost it its standing.")
    if found.conflicts.casebase.blanks is not None:
        said.append(
            "Only a conflict that is certain, however the blanks are filled, costs a decision its"
            " standing. Filling them may change the law."
        )
    return said


def law_notes(law: InForce) -> list[str]:
    """Return the notes that say which `law` an answer is about, and what was left out of it."""
    found, size = law.standing, len(law.standing.casebase)
    others = np.arange(size) != law.judging
    flags = {
        "overruled": (found.causes >= 0) & (found.ignored < 0),
        "per incuriam": (found.causes >= 0) & (found.ignored >= 0),
        "from courts that do not bind it": found.good & ~law.binding,
        "not yet decided": ~found.decided,
    }
    left = [f"{n:,} {why}" for why, own in flags.items() if (n := int((own & others).sum()))]
    total = count(int(others.sum()), "decision" if law.judging is None else "other decision")
    line = f"This is about {law_name(law)}: {int((law.binding & others).sum()):,} of {total}."
    line += f" Left out: {series(left)}." if left else ""
    dates = found.docket.date
    if law.judging is not None and (law.binding & others)[dates >= dates[law.judging]].any():
        line += " It has decisions that are no earlier than this case, and did not bind it then."
    said = basis(found)
    return [Forewarning(line), *([" ".join(said)] if said[1:] else [])]


def fate(found: Standing, row: int) -> Text:
    """Say in a clause what has become of the decision in a `row`, which is not in good standing."""
    cause = cite(found.casebase, int(found.causes[row]))
    if found.ignored[row] >= 0:
        return "was decided per incuriam, against " + cause
    return "was overruled by " + cause


def tally(found: Standing) -> str:
    """Say how many decisions have each standing."""
    decided, good = int(found.decided.sum()), int(found.good.sum())
    ignored = int((found.decided & (found.ignored >= 0)).sum())
    splits = count(int(found.split_counts.sum()), "split")
    return (
        f"Of {count(decided, 'decision')}, {count(good, 'is', 'are')} in good standing,"
        f" {decided - good - ignored:,} overruled and {ignored:,} per incuriam, with {splits}"
        " between courts."
    )


def _standing(found: Standing, row: int) -> str:
    status, cause = found.status(row), int(found.causes[row])
    if cause < 0:
        return status
    other = case_link(found.casebase.ids([cause])[0])
    if found.ignored[row] >= 0:
        return "per incuriam, against " + other
    return "overruled by " + other + (", which names it" if found.is_named(row) else "")


def cases(found: Standing, limit: int | None) -> list[Block]:
    """Return a table of the decisions in order of time. If there are more than `limit`, it lists
    only those that are not in good standing."""
    casebase, docket, title = found.casebase, found.docket, "Each decision"
    rows = np.flatnonzero(found.decided)
    if limit is not None and len(rows) > limit:
        rows, title = np.flatnonzero(found.causes >= 0), "The decisions that are not good law"
    rows, table = rows[np.argsort(docket.date[rows], kind="stable")], []
    for row in rows[:limit].tolist():
        case, court = casebase[row], docket.courts.names[docket.court[row]]
        name = link(case.id) + (f" ({case.details['name']})" if "name" in case.details else "")
        table.append((name, court, day_text(docket.date[row]), case.outcome, _standing(found, row)))
    header = "case", "court", "date", outcome_column(casebase), "standing"
    more = rest(len(rows) - len(table))
    return [Heading(title), *columns(table, header, more)] if table else []


def splits(found: Standing, pairs: Sequence[tuple[int, int]]) -> list[Block]:
    """List these `pairs`, which are the first of the splits between courts."""
    casebase = found.casebase

    def side(row: int) -> Text:
        return cite(casebase, row) + f" for {outcome(casebase, casebase[row].outcome)}"

    lines = [side(first) + ", and " + side(second) for first, second in pairs]
    total = int(found.split_counts.sum())
    more = rest(total - len(pairs))
    title = Heading("Splits, where both decisions stand because neither court binds the other")
    listed = as_many_as_fit([[line] for line in lines], "split", total=total)
    return [title, Items([*listed, *verbose(filter(None, [more]))])] if lines else []


def verdict(result: Laws, model: str, court: str | None) -> Reply:
    """Give the `result` of checking the law for a `court`, or every law, in the `model` named."""
    found, when = result.standing, f" {result.standing.when}".rstrip()
    failing = listing(name for name, own in result.courts.items() if own is result.result)
    if result.result:
        whose = (
            f"no court's law{when} has a" if court is None else f"the law for {court}{when} has no"
        )
        lines: list[Block] = [
            f"Consistent in {model}: {whose} conflict.",
            tally(found),
            _BY_CONSTRUCTION,
        ]
    elif result.result is None:
        line = f"Unknown in {model}: blanks decide if the law for {failing}{when} has a conflict."
        lines = [line, tally(found)]
    else:
        pairs = result.conflict_pairs
        what = count(pairs, "conflict is", "conflicts are") if pairs else "an inconsistency is"
        lines = [f"Inconsistent in {model}: {what} left in the law for {failing}{when}."]
        lines.append(tally(found))
    return Reply({}, lines, status_of(result.result))


def courts(result: Laws, limit: int | None) -> Reply:
    """Report the size of the law of up to `limit` courts, with the `result` of its check."""
    found, words = result.standing, {True: "consistent", False: "inconsistent", None: "unknown"}
    sizes = {name: int(found.binding(name).sum()) for name in result.courts}
    data = [{"court": n, "cases": sizes[n], "consistent": own} for n, own in result.courts.items()]
    worst_first = sorted(result.courts.items(), key=lambda entry: entry[1] is True)
    rows = [(name, f"{sizes[name]:,}", words[own]) for name, own in worst_first[:limit]]
    table = columns(rows, ("court", "cases", "verdict"), rest(len(sizes) - len(rows)))
    blocks = detail(Weight.EXTRA, [Heading("The law for each court"), *table] if data[1:] else [])
    return Reply({"courts": data}, blocks)


def breaches(found: Standing, shown: Array, limit: int | None) -> Reply:
    """Name up to `limit` of the decisions that break a fixed node, each with its standing. Those
    that are flagged as `shown` already are only in the JSON."""
    broken = found.breaches
    others = {row: nodes for row, nodes in broken.items() if not shown[row]}
    rows = [
        (cite(found.casebase, row), ", ".join(nodes), _standing(found, row))
        for row, nodes in islice(others.items(), limit)
    ]
    which = "Other decisions" if len(others) < len(broken) else "Decisions"
    title = Heading(f"{which} that break a fixed node, and so are inconsistent by themselves")
    table = columns(rows, ("case", "at", "standing"), rest(len(others) - len(rows)))
    data = {"breaches": dict(zip(found.casebase.ids(list(broken)), broken.values()))}
    return Reply(data, [title, *table] if rows else [])


def why_left(result: Laws, pair: tuple[int, int]) -> str:
    """Say why no rule has settled the conflict between the `pair` of rows in a `result`."""
    found = result.standing
    rows = found.rows_of(result.casebase)[list(pair)]
    first, second = found.docket.court[rows]
    if not found.docket.courts.binds[[first, second], [second, first]].any():
        return "Neither court binds the other, and both bind a lower one."
    if len(set(found.docket.date[rows])) == 1:
        return "They have the same date, so neither bears on the other."
    return f"They conflict in this model, but standing follows from {_RULES[found.rule]}."


def how_to_repair(result: Laws, shown: int) -> list[Block]:
    """Return the advice on ending the conflicts in a `result`, of which so many were `shown`."""
    court = next(name for name, own in result.courts.items() if own is False)
    command = either(f"cbr.repair on the law for {court}", f"`cbr repair --court {quote(court)}`")
    lines: list[Block] = [f"{command} finds the fewest cases to remove from that law."]
    if shown < result.conflict_pairs:
        listed = f"Shown: {shown:,} of {count(result.conflict_pairs, 'pair')}"
        lines[:0] = verbose([listed + hint("; --limit N or --all shows more") + "."])
    return lines


def figures(found: Standing, pairs: Sequence[tuple[int, int]]) -> Reply:
    """Return the standing as JSON, with these `pairs` as the first of the splits."""
    overruled, ignored, total = found.overruled, found.per_incuriam, int(found.split_counts.sum())
    data = {
        "cases": int(found.decided.sum()),
        "good_standing": int(found.good.sum()),
        "overruled": list(overruled),
        "per_incuriam": list(ignored),
        "because_of": overruled | ignored,
        "splits": [found.casebase.ids(pair) for pair in pairs],
        "split_pairs": total,
        "splits_complete": len(pairs) == total,
        "standing_by": found.rule,
    }
    return Reply(data)
