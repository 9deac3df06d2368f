"""Consistency, updates, repairs and solved directions, in words."""

import re
from itertools import islice

import numpy as np

from bcl.errors import listing
from cbr.audits.repair import Repair
from cbr.casebase import Casebase
from cbr.reasoners.answers import Consistency
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import wording
from cbr.reasoners.precedent.arguments import Update
from cbr.reasoners.precedent.model import Precedent
from cbr.reasoners.precedent.sides import Sides
from cbr.report.model import directions, model_name
from cbr.text.reply import Reply, status_of
from cbr.text.words import cite, columns, count
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped


def clash(reasoner: Reasoner, one: int, zero: int) -> list[str]:
    """Why two cases conflict."""
    casebase = reasoner.casebase
    first, second = casebase[one], casebase[zero]
    lines = [
        f"{cite(casebase, one)} went to {first.outcome}, but {cite(casebase, zero)} went to"
        f" {second.outcome}."
    ]
    lines[0] = re.sub("^case ", "Case ", lines[0])
    return [*lines, *wording(reasoner).clash(one, zero)]


def _first_conflicts(result: Consistency, limit: int | None) -> tuple[list[tuple[int, int]], bool]:
    pairs: list[tuple[int, int]] = []
    try:
        pairs.extend(islice(result.pairs(), limit))
    except Stopped:
        return pairs, True
    return pairs, False


def telling_pairs(result: Consistency, most: int) -> list[tuple[int, int]]:
    """Each of the worst offenders with its worst opponent that has not been shown."""
    pairs: list[tuple[int, int]] = []
    shown: set[int] = set()
    for row in result.worst_first()[: 4 * most].tolist():
        if row not in shown and len(pairs) < most:
            others = result.worst_first(result.opponents(row)).tolist()
            other = next((other for other in others if other not in shown), others[0])
            shown |= {row, other}
            pairs.append((row, other) if result.casebase.outcomes[row] else (other, row))
    return pairs


def check(
    reasoner: Reasoner, result: Consistency, limit: int | None, chosen: bool, text: bool = True
) -> Reply:
    """`chosen` says that the user set the limit, and wants that many conflicts explained."""
    if result.result is None:
        raise Stopped(result.stopped)
    casebase, words = reasoner.casebase, wording(reasoner)
    word = words.consistent
    pairs, stopped = _first_conflicts(result, limit)
    ids = casebase.ids(np.array(pairs, int).reshape(-1))
    worst = result.worst_first()[:5].tolist()
    data = {
        "consistent": result.result,
        "cases": len(casebase),
        "cases_in_conflict": result.cases_in_conflict,
        "conflict_pairs": result.conflict_pairs,
        "conflicts": list(zip(ids[::2], ids[1::2])),
        "complete": len(pairs) == result.conflict_pairs,
        "worst_offenders": dict(zip(casebase.ids(worst), result.counts[worst].tolist())),
    }
    if result.result:
        return Reply(
            data,
            [
                f"{word.capitalize()} in {model_name(reasoner)}: {count(len(casebase), 'case')},"
                f" {words.no_conflict}."
            ],
        )
    lines = [
        f"In{word} in {model_name(reasoner)}: {result.cases_in_conflict:,} of"
        f" {count(len(casebase), 'case')} are in conflict, in"
        f" {count(result.conflict_pairs, 'pair')}."
    ]
    if result.conflict_pairs > 1:
        rows = [
            (cite(casebase, r), casebase[r].outcome, count(int(result.counts[r]), "conflict"))
            for r in worst
        ]
        lines += ["", "Worst offenders:", *columns(rows)]
    shown = pairs if chosen or result.conflict_pairs <= 5 else telling_pairs(result, 3)
    for pair in shown if text else ():
        lines += ["", *clash(reasoner, *pair)]
    if len(shown) < result.conflict_pairs:
        why = "the time limit stopped the list" if stopped else "--limit N or --all shows more"
        lines += ["", f"Shown: {len(shown):,} of {count(result.conflict_pairs, 'pair')}; {why}."]
    return Reply(data, lines, status_of(False))


def update(reasoner: Precedent, answer: Update, limit: int | None) -> Reply:
    if answer.combined is None or answer.consistency is None:
        raise Stopped(answer.stopped)
    combined, forbidden = answer.combined, answer.forbidden_by or {}
    reply = check(combined, answer.consistency, limit, False, False)
    reply.data |= {"permitted": answer.result, "forbidden_by": forbidden}
    added = combined.casebase.ids(range(len(reasoner.casebase), len(combined.casebase)))
    if answer.result:
        reply.lines = [
            f"Permitted in {model_name(reasoner)}: with {listing(added) or 'nothing added'} the"
            " casebase stays consistent."
        ]
        return reply
    reply.lines = [f"Not permitted in {model_name(reasoner)}."]
    if reasoner.conflict_counts.any():
        reply.lines.append(
            "The casebase is inconsistent already, so no update leaves it consistent."
        )
        reply.lines += [] if forbidden else ["The new cases add no conflict of their own."]
    for name, opponents in islice(forbidden.items(), limit):
        row, other = combined.casebase.row(name), combined.casebase.row(opponents[0])
        pair = (row, other) if combined.casebase.outcomes[row] else (other, row)
        reply.lines += [
            "",
            f"{name} is forbidden by {listing(opponents)}.",
            *clash(combined, *pair),
        ]
    return reply


def derivation(reasoner: Precedent, result: Consistency, latex: bool) -> Reply:
    from bcl.derivation import contradiction, write
    from bcl.syntax.observations import description

    if result.result:
        return Reply()
    rows = next(result.pairs())
    anchors, ids = [reasoner.anchor(row) for row in rows], reasoner.casebase.ids(rows)
    taken = set(reasoner.vocabulary.names)
    names = {
        f"s{x}" + ("_" if f"s{x}" in taken else ""): description(a) for x, a in zip((1, 0), anchors)
    }
    text = write(contradiction(*anchors), names, latex)
    title = (
        f"Derivation, checked by the kernel, from the anchors of {ids[0]} (s1) and {ids[1]} (s0):"
    )
    return Reply({"derivation": text}, [title, *text.splitlines()])


def repair(reasoner: Reasoner, fix: Repair, limit: int | None) -> Reply:
    casebase, verb = reasoner.casebase, "relabel" if fix.relabel else "remove"
    membership = {kind: fix.ids_in(kind) for kind in ("every", "some")}
    data = {
        "removed": fix.removed,
        "method": verb,
        "cost": fix.cost,
        "cases": len(casebase),
        "in_every": membership["every"],
        "in_some": membership["some"],
        "in_none": len(casebase) - sum(map(len, membership.values())),
    }
    if not len(fix.rows):
        return Reply(
            data, [f"Nothing to repair: the casebase is consistent in {model_name(reasoner)}."]
        )
    weight = f", of total weight {fix.cost:,}" if fix.cost != len(fix.rows) else ""
    order = fix.rows[np.argsort(-reasoner.conflict_counts[fix.rows], kind="stable")][
        :limit
    ].tolist()
    rows = [
        (
            cite(casebase, r),
            casebase[r].outcome,
            count(int(reasoner.conflict_counts[r]), "conflict"),
            f"in {fix.membership[r]} smallest repair" + "s" * (fix.membership[r] == "some"),
        )
        for r in order
    ]
    more = (
        [f"  and {len(fix.rows) - len(rows):,} more (--all lists them)"]
        if len(rows) < len(fix.rows)
        else []
    )
    every, some = (len(ids) for ids in membership.values())
    caveat = (
        "This is one of several smallest repairs, not a list of the guilty. In every one:"
        f" {count(every, 'case')}. In some: {some:,}. In none: {data['in_none']:,}."
    )
    title = (
        f"Smallest repair in {model_name(reasoner)}: {verb} {len(fix.rows):,} of"
        f" {count(len(casebase), 'case')}{weight}."
    )
    return Reply(
        data, [title, *columns(rows), *more, "", caveat if some else "No other repair is as small."]
    )


def history(casebase: Casebase, statuses: Array, column: str) -> Reply:
    meanings = {
        "open": "left open",
        "forced": "forced",
        "forbidden": "forbidden: it conflicts with an earlier case",
        "both": "forced by one earlier case and forbidden by another",
    }
    counts = {status: int((statuses == status).sum()) for status in meanings}
    some = {status: casebase.ids(np.flatnonzero(statuses == status)[:5]) for status in meanings}
    rows = [
        (f"{counts[s]:,}", meaning, ", ".join(some[s]) + (", …" if counts[s] > 5 else ""))
        for s, meaning in meanings.items()
    ]
    return Reply(
        {"history": counts, "earlier_cases": dict(zip(casebase.ids(), statuses.tolist()))},
        [f"Each decision, given the cases with an earlier {column}:", *columns(rows)],
    )


def sides(found: Sides) -> Reply:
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
            else "No side is the same in every solution."
        )
        lines, title = (
            ["Some assignment of sides makes the casebase consistent.", same],
            "One that does:",
        )
    else:
        lines = [
            "No assignment of sides makes the casebase consistent. These cases alone rule out all:"
            f" {listing(found.obstacle, 30)}."
        ]
        title = (
            "The assignment with fewest conflicts:"
            if found.fewest
            else "The assignment with fewest conflicts found (not proved the best):"
        )
    return Reply(data, lines).add(
        directions(found.directions, found.casebase.vocabulary.outcomes, title)
    )
