"""Consistency, in words: as it stands, over time, and under solved directions."""

from itertools import islice

import numpy as np

from bcl.errors import listing
from cbr.casebase import Casebase
from cbr.present.answers import conflict_details as audit
from cbr.present.answers import groups
from cbr.present.answers.directions import directions
from cbr.present.answers.verdict import verdict
from cbr.present.text.blocks import Block, Heading, Items, Verbatim, hint
from cbr.present.text.reply import Reply
from cbr.present.text.words import (
    cite,
    columns,
    count,
    link,
    links,
    outcome,
    outcome_column,
)
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import wording
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.reasoners.precedent.sides import Sides
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped


def clash(reasoner: Reasoner, one: int, zero: int) -> list[Block]:
    """Explain why the cases in the rows `one` and `zero` conflict."""
    casebase = reasoner.casebase
    first, second = casebase[one], casebase[zero]
    line = cite(casebase, one, True) + f" was decided {outcome(casebase, first.outcome)}, "
    if first.outcome == second.outcome:
        line += "and so was " + cite(casebase, zero) + "."
    else:
        line += "but " + cite(casebase, zero) + f" was decided {outcome(casebase, second.outcome)}."
    return [line, Items(wording(reasoner).clash(one, zero))]


def _first_conflicts(result: Consistency, limit: int | None) -> tuple[list[tuple[int, int]], bool]:
    """Return up to `limit` conflicts, and whether a limit on time or work cut the list short."""
    pairs: list[tuple[int, int]] = []
    try:
        pairs.extend(islice(result.pairs(), limit))
    except Stopped:
        return pairs, True
    return pairs, False


def telling_pairs(result: Consistency, most: int) -> list[tuple[int, int]]:
    """Choose at `most` so many conflicts to show. Each pairs one of the cases with most conflicts
    with its worst opponent, preferring one that has not been shown."""
    pairs: list[tuple[int, int]] = []
    shown: set[int] = set()
    for row in result.worst_first()[: 4 * most].tolist():
        if row not in shown and len(pairs) < most:
            others = result.worst_first(result.opponents(row)).tolist()
            other = next((other for other in others if other not in shown), others[0])
            shown |= {row, other}
            pairs.append(result.oriented(row, other))
    return pairs


def figures(result: Consistency, limit: int | None) -> tuple[Reply, list[tuple[int, int]], bool]:
    """Return the counts of a check as a reply, its first `limit` conflicts, and whether a limit on
    time or work cut that list short."""
    result.require_counts()
    casebase, (pairs, stopped) = result.casebase, _first_conflicts(result, limit)
    ids, worst = casebase.ids(np.array(pairs, int).reshape(-1)), result.worst_first()[:5].tolist()
    data = {
        "consistent": result.result,
        "cases": len(casebase),
        "cases_in_conflict": result.cases_in_conflict,
        "conflict_pairs": result.conflict_pairs,
        "conflicts": list(zip(ids[::2], ids[1::2])),
        "complete": len(pairs) == result.conflict_pairs,
        "worst_offenders": dict(zip(casebase.ids(worst), result.counts[worst].tolist())),
    }
    return Reply(data), pairs, stopped


def check(
    reasoner: Reasoner,
    result: Consistency,
    limit: int | None,
    chosen: bool,
    text: bool = True,
    order_by: str | None = None,
) -> Reply:
    """Report the `result` of a consistency check.

    `chosen` says that the user set the `limit`, and wants that many conflicts explained. Without
    `text`, as for JSON, none is explained in words.
    """
    (reply, pairs, stopped), casebase = figures(result, limit), reasoner.casebase
    by_groups, leaning = groups.by_groups(reasoner, limit and max(limit, 20), order_by)
    reply.add(verdict(reasoner, result)).blocks += leaning
    reply.add(wording(reasoner).check(result)).add(by_groups)
    reply.add(audit.gaps(reasoner, *map(reply.data.get, ("comparable_pairs", "smallest_repair"))))
    if result.conflict_pairs > 1:
        rows = [
            (cite(casebase, r), casebase[r].outcome, f"{result.counts[r]:,}")
            for r in result.worst_first()[:5].tolist()
        ]
        reply.blocks += [
            "",
            Heading("The cases with most conflicts"),
            *columns(rows, ("case", outcome_column(casebase), "conflicts")),
        ]
    shown = pairs if chosen or result.conflict_pairs <= 5 else telling_pairs(result, 3)
    for pair in shown if text else ():
        reply.blocks += ["", *clash(reasoner, *pair)]
    if len(shown) < result.conflict_pairs:
        why = (
            "; the time limit stopped the list"
            if stopped
            else hint("; --limit N or --all shows more")
        )
        reply.blocks += [
            "",
            f"Shown: {len(shown):,} of {count(result.conflict_pairs, 'pair')}" + why + ".",
        ]
    return reply.add(audit.blanks(reasoner, limit if chosen or not text else 5))


def derivation(reasoner: Precedent, result: Consistency, latex: bool) -> Reply:
    """Derive in the logic the contradiction that the first conflict gives. The reply is empty
    unless the casebase is inconsistent."""
    from bcl.derivation import contradiction, write
    from bcl.syntax.observations import description

    if result.result is not False:
        return Reply()
    rows = next(result.pairs())
    reasoner.casebase.take(rows).require_no_blanks("a derivation")
    anchors, ids = [reasoner.anchor(row) for row in rows], reasoner.casebase.ids(rows)
    taken = set(reasoner.vocabulary.names)
    names = {
        f"s{x}" + ("_" if f"s{x}" in taken else ""): description(a) for x, a in zip((1, 0), anchors)
    }
    text = write(
        contradiction(*anchors, grades=reasoner.casebase.outcomes[list(rows)].tolist()),
        names,
        latex,
    )
    title = (
        "Derivation, checked by the kernel, from the anchors of "
        + link(ids[0])
        + " (s1) and "
        + link(ids[1])
        + " (s0):"
    )
    return Reply({"derivation": text}, [title, Verbatim(text)])


def history(casebase: Casebase, statuses: Array, column: str) -> Reply:
    """Report how many decisions the earlier cases left open, forced or forbade, in the order of a
    `column`."""
    meanings = {
        "open": "open: no earlier case settled it",
        "forced": "forced: an earlier case required it",
        "forbidden": "forbidden: it conflicts with an earlier case",
        "both": "both: one earlier case required it, and it conflicts with another",
    }
    counts = {status: int((statuses == status).sum()) for status in meanings}
    some = {status: casebase.ids(np.flatnonzero(statuses == status)[:5]) for status in meanings}
    rows = [
        (f"{counts[s]:,}", meaning, links(some[s]) + (", …" if counts[s] > 5 else ""))
        for s, meaning in meanings.items()
    ]
    return Reply(
        {"history": counts, "earlier_cases": dict(zip(casebase.ids(), statuses.tolist()))},
        [
            f"Each decision, given the cases with an earlier {column}:",
            *columns(rows, ("cases", "the decision was", "such as")),
        ],
    )


def sides(found: Sides) -> Reply:
    """Report whether some choice of sides makes the cases consistent."""
    data = {
        "sides": {
            "possible": found.possible,
            "forced": found.forced,
            "obstacle": found.obstacle,
            "fewest_proved": found.fewest,
        }
    }
    if found.possible:
        same = (
            f"The same in every solution: {listing(found.forced, 30)}."
            if found.forced
            else "No direction is the same in every solution."
        )
        lines, title = (
            ["Some choice of directions makes the casebase consistent.", same],
            "One that does:",
        )
    else:
        lines = [
            "No choice of directions makes the casebase consistent. These cases alone rule out all:"
            " " + links(found.obstacle, 30) + "."
        ]
        title = (
            "The choice with fewest conflicts:"
            if found.fewest
            else "The choice with fewest conflicts found (not proved the best):"
        )
    return Reply(data, lines).add(directions(found.directions, found.casebase, title))
