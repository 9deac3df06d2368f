"""The first lines of an audit: the verdict, and how much it shows."""

from collections import defaultdict
from dataclasses import asdict
from shlex import quote

from bcl.errors import listing
from cbr.audits.chance import Chance, chance
from cbr.audits.clusters import clusters
from cbr.audits.grouping import protected_columns
from cbr.audits.leaks import leaks
from cbr.audits.repair import repair
from cbr.present.text.blocks import Forewarning, Meaning, hint
from cbr.present.text.numbers import average, percent
from cbr.present.text.reply import Reply, attempt, status_of
from cbr.present.text.words import (
    count,
    outcome,
    series,
)
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from cbr.reasoners.directions import Direction, direction_text
from cbr.reasoners.fitting import wording

# Cases in conflict, beyond which the repair is left to `cbr repair`; a stated limit.
REPAIRED = 20_000
_LISTED = 60  # compared columns: a few lines
_FEWER = 0.9  # of the conflicts of chance, below which a reader sees a difference; a guess
_PAIRS_A_CASE = 5  # that can be compared, below which a failed test is put down to that; a guess


def compares_few(found: Chance, cases: int) -> bool:
    """Can too few pairs of so many `cases` be compared to show a rule?"""
    return found.comparable_pairs < _PAIRS_A_CASE * cases


def doubt(found: Chance, pairs: int, cases: int) -> str:
    """Word a failed test against chance, of so many `cases` with `pairs` in conflict. It is called
    no better than chance only if its conflicts are not plainly fewer than chance gives."""
    if pairs + 1 < _FEWER * found.expected_pairs:
        return "not shown to be better than chance"
    few = ", as too few cases can be compared" if compares_few(found, cases) else ""
    return f"no better than chance{few}"


def no_rule(found: Chance) -> str:
    """Say what follows from a failed test against chance."""
    sample = f" (judged on a sample of {found.sample:,} cases)" if found.sample else ""
    return (
        f"Random outcomes do as well too often{sample}, so this shows no rule, and excludes none."
    )


def _chance(found: Chance, result: Consistency, twins: bool) -> list[str]:
    """Where only `twins` conflict, no other pairs are compared."""
    which = "with the same features" if twins else "that can be compared"
    about = "about " * found.estimated
    lines = [
        f"Of {about}{count(found.comparable_pairs, 'pair')} {which},"
        f" {result.conflict_pairs:,} conflict{'s' * (result.conflict_pairs == 1)}; with"
        " the outcomes"
        f" shuffled, {about}{average(found.expected_pairs, result.conflict_pairs)} would."
    ]
    sample = f" (judged on a sample of {found.sample:,} cases)" if found.sample else ""
    if found.better_than_chance is None:
        fitted = "Thresholds chosen by the outcomes" if twins else "Directions found by search"
        return [*lines, f"{fitted} can fit shuffled outcomes too."]
    if found.better_than_chance:
        return [f"{lines[0]} That is better than chance{sample}."]
    if found.shuffled_pairs is not None:
        lines.append("Directions that are learned from the outcomes lower the count by themselves.")
    few = compares_few(found, len(result.casebase))
    advice = " Too few cases can be compared: use more cases, or fewer columns." * few
    return [*lines, no_rule(found) + advice]


def _opposite(reasoner: Reasoner) -> Reply:
    """Features that the groups of `within` count in opposite directions."""
    ways: dict[str, dict[tuple[object, ...], Direction]] = defaultdict(dict)
    for direction in sorted(reasoner.learned, key=lambda direction: direction.weak):
        feature = direction.feature
        if direction.group and direction.correlation:
            order = tuple(feature.values) if feature.kind == "ordered" else (0, 1)
            ways[feature.name].setdefault(order[:: 1 if feature.side else -1], direction)
    reply = Reply({"opposite_directions": []})
    outcomes = tuple(outcome(reasoner.casebase, x) for x in reasoner.vocabulary.outcomes)
    for name, own in ways.items():
        pairs = ([d, own[key[::-1]]] for key, d in own.items() if key[::-1] in own)
        if pair := next(pairs, None):
            reply.data["opposite_directions"].append(name)
            sides = (f"for {d.group}, {direction_text(d.feature, outcomes)}" for d in pair)
            weak = " That may be chance." if any(direction.weak for direction in pair) else ""
            reply.blocks.append(
                f"The groups use {name} in opposite directions: {'; '.join(sides)}.{weak}"
            )
    return reply if reasoner.casebase.within else Reply()


def limits(reasoner: Reasoner) -> Reply:
    """What was left out of the comparison, and how the groups of `within` disagree."""
    casebase, reply = reasoner.casebase, _opposite(reasoner)
    protected, dropped = protected_columns(casebase), casebase.origin.dropped
    if dropped:
        reply.blocks.append(
            f"{count(dropped, 'row')} with blanks {'were' if dropped > 1 else 'was'} dropped."
        )
    if other := casebase.origin.not_cases:
        reply.blocks.append(f"Left out as no case: {count(other, 'row')}; the notes say which.")
    if casebase.origin.table is not None and len(casebase.vocabulary):
        reply.blocks.append(f"Compared: {listing(casebase.vocabulary.names, _LISTED)}.")
        reply.data["compared"] = list(casebase.vocabulary.names)
    if protected:
        reply.blocks.append(f"Set aside as protected, and not compared: {series(protected)}.")
    if by := [name for name in casebase.by if name not in (*protected, casebase.within)]:
        reply.blocks.append(f"Set aside to make groups, and not compared: {series(by)}.")
    if merits := [feature.name for feature in casebase.vocabulary if feature.protected]:
        reply.blocks.append(
            "Compared like any other column, though its name marks it as protected:"
            f" {listing(merits)}."
        )
    reply.data |= {"protected": protected, "dropped_rows": dropped}
    return reply


def cautions(reasoner: Reasoner) -> tuple[Reply, list[str]]:
    """Return the JSON keys and the notes on columns that give the outcome away, and on rows that
    are copies of each other."""
    casebase, notes = reasoner.casebase, list[str]()
    found, linked = attempt(lambda: leaks(reasoner)) or (), attempt(lambda: clusters(casebase))
    for column, share, only_for in found[:3]:
        how = (
            f"follows the outcome almost exactly (rank correlation {share:.2f})"
            if casebase.vocabulary.graded
            else f"gives the outcome away in {percent(share)} of the cases"
        )
        if only_for is not None:
            how = f"gives the outcome away: only cases with {outcome(casebase, only_for)} have one"
        notes.append(
            Forewarning(
                f"By itself, {column!r} {how}. If it was recorded after the decision, it is no"
                " merit, and it hides conflicts and gaps",
                hint(f": leave it out with --ignore {quote(column)}"),
                ".",
            )
        )
    if linked and linked.column is None:
        notes.append(
            f"The {len(casebase):,} rows repeat far more than chance would have it, so the"
            f" statistics count them as {count(linked.count, 'independent case')}. If each row is a"
            " case of its own, number the rows in a column and name it as the cluster."
        )
    data = {
        "gives_outcome_away": [leak.column for leak in found],
        "clusters": linked and {"column": linked.column, "count": linked.count},
    }
    return Reply(data if casebase.origin.table is not None or linked else {}), notes


def against_chance(reasoner: Reasoner) -> Chance | None:
    """For precedent on a table."""
    table = reasoner.casebase.origin.table is not None and reasoner.can("precedents")
    return chance(reasoner) if table else None


def _repair_size(reasoner: Reasoner, result: Consistency) -> int | None:
    if result.cases_in_conflict > REPAIRED:
        return None
    return attempt(lambda: len(repair(reasoner).rows), 0.5)


def verdict(reasoner: Reasoner, result: Consistency) -> Reply:
    """Whether the cases are consistent, and how that compares with chance."""
    words, cases = wording(reasoner), count(len(result.casebase), "case")
    table = result.casebase.origin.table is not None
    twins = table and not reasoner.can("repair")
    found = chance(reasoner) if twins else against_chance(reasoner)
    data = {"possible_pairs": result.possible_pairs} | (asdict(found) if found else {})
    name, better = words.name(), found.better_than_chance if found else None if table else True
    caveat = "" if better else "not tested against chance"
    if found and better is False:
        caveat = doubt(found, result.conflict_pairs, len(result.casebase))
    extent = (
        f"{result.cases_in_conflict:,} of {cases} are in conflict, in"
        f" {count(result.conflict_pairs, 'pair')}"
    )
    if result.result:
        lines = [
            f"{words.consistent.capitalize()} in {name}{caveat and ', but ' + caveat}:"
            f" {cases}, {words.no_conflict}."
        ]
        if found and better:
            lines = [
                f"{words.consistent.capitalize()} in {name}, and better than chance:"
                f" {cases}, {words.no_conflict}."
            ]
    elif result.result is None:
        lines = [
            f"Unknown whether it is consistent in {name}{caveat and ', and ' + caveat}:"
            " that depends on the blanks."
        ]
    elif not result.conflict_pairs:
        lines = [f"In{words.consistent} in {name}: {cases}."]
    elif found and not twins:
        size = data["smallest_repair"] = _repair_size(reasoner, result)
        head = f"Inconsistent in {name}{caveat and ', and ' + caveat}"
        lines = [
            f"{head}: {extent}.",
            "It is too large to repair here"
            + hint(": `cbr repair` finds the fewest decisions that explain it")
            + ".",
        ]
        if size is not None:
            explain = "decision explains" if size == 1 else "decisions explain"
            lines = [
                f"{head}: {size:,} {explain} all of it.",
                f"{extent}. Without {'that decision' if size == 1 else 'those decisions'}, the"
                f" rest have no{' certain' * (result.possible is not None)} conflict.",
            ]
    else:
        lines = [f"In{words.consistent} in {name}: {extent}."]
    lines += _chance(found, result, twins) if found else []
    if result.possible is not None:
        blank = int(result.casebase.blanks.any(axis=1).sum())  # type: ignore[union-attr]
        lines.append(
            f"With blanks in {count(blank, 'case')}, {count(result.conflict_pairs, 'conflict')}"
            f" {'is' if result.conflict_pairs == 1 else 'are'} certain and"
            f" {result.possible_pairs:,} possible."
        )
    left_out = limits(reasoner)
    meaning = [Meaning(words.conflict)] if reasoner.can("repair") or not result.result else []
    blocks = [*lines, *meaning, *left_out.blocks]
    return Reply(data | left_out.data, blocks, status_of(result.result))
