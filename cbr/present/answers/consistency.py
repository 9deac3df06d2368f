"""Consistency, in words: as it stands, over time, and under solved directions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bcl.errors import listing
from cbr.phrases import count
from cbr.present.answers.directions import directions
from cbr.present.text.blocks import Block, Heading, Items, Table, Verbatim, Weight, hint
from cbr.present.text.details import detail, verbose
from cbr.present.text.reply import Reply
from cbr.present.text.words import cite, columns, link, links, outcome, outcome_column, share
from cbr.present.wording.base import Wording
from cbr.present.wording.families import wording
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.reasoners.precedent.sides import Sides

WORST = 5  # cases with most conflicts that are named; a matter of taste
WORST_TITLE = Heading("The cases with most conflicts")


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


def as_example(blocks: Sequence[Block], place: int, pairs: int) -> list[Block]:
    """Mark the `blocks` on the conflict in this `place`, of so many `pairs`. One screen shows only
    the first."""
    example: list[Block] = ["One conflict, as an example:", *blocks] if pairs > 1 else [*blocks]
    return verbose(blocks, () if place else detail(Weight.EXAMPLE, example))


def figures(result: Consistency, pairs: Sequence[tuple[int, int]]) -> Reply:
    """Return the counts of a check, and its first `pairs` in conflict, as JSON."""
    casebase, worst = result.casebase, result.worst_first()[:WORST].tolist()
    ids = casebase.ids(np.array(pairs, int).reshape(-1))
    data = {
        "consistent": result.result,
        "cases": len(casebase),
        "cases_in_conflict": result.cases_in_conflict,
        "conflict_pairs": result.conflict_pairs,
        "conflicts": list(zip(ids[::2], ids[1::2])),
        "complete": len(pairs) == result.conflict_pairs,
        "worst_offenders": dict(zip(casebase.ids(worst), result.counts[worst].tolist())),
    }
    return Reply(data)


def worst_cases(result: Consistency, most: int = WORST, shares: bool = False) -> Table:
    """Return a table of at `most` so many cases with most conflicts. With `shares`, each count
    comes with its share of all the conflicts."""
    casebase, rows = result.casebase, []
    for row in result.worst_first()[:most].tolist():
        number = int(result.counts[row])
        figure = share(number, result.conflict_pairs) if shares else f"{number:,}"
        rows.append((cite(casebase, row), str(casebase[row].outcome), figure))
    return Table(rows, ("case", outcome_column(casebase), "conflicts"))


def examples(
    reasoner: Reasoner, result: Consistency, pairs: Sequence[tuple[int, int]], stopped: bool
) -> Reply:
    """Name the cases with most conflicts, and explain these `pairs`. A time limit may have
    `stopped` the list of pairs."""
    reply = Reply()
    if result.conflict_pairs > 1:
        reply.blocks += verbose([WORST_TITLE, worst_cases(result)])
    for at, pair in enumerate(pairs):
        reply.add(Reply({}, as_example(clash(reasoner, *pair), at, result.conflict_pairs)))
    if len(pairs) < result.conflict_pairs:
        more = hint("; --limit N or --all shows more")
        why = "; the time limit stopped the list" if stopped else more
        line = f"Shown: {len(pairs):,} of {count(result.conflict_pairs, 'pair')}" + why + "."
        reply.add(Reply({}, verbose([line])))
    return reply


def derivation(text: str, ids: Sequence[str]) -> Reply:
    """Show the `text` of a derivation from the anchors of the two cases with these `ids`."""

    title = (
        "Derivation, checked by the kernel, from the anchors of "
        + link(ids[0])
        + " (s1) and "
        + link(ids[1])
        + " (s0):"
    )
    return Reply({"derivation": text}, [title, Verbatim(text)])


def history(words: Wording, statuses: Array, column: str) -> Reply:
    """Report how many decisions the earlier cases left open, forced or forbade, in the order of a
    `column`."""
    casebase = words.casebase
    meanings = {
        "open": f"open: {words.unsettled}",
        "forced": f"forced: {words.forced}",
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
            *verbose(
                columns(rows, ("cases", "the decision was", "such as")),
                columns([row[:2] for row in rows], ("cases", "the decision was")),
            ),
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
