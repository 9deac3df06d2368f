"""The first lines of an audit: the verdict, and how much it shows."""

from collections import defaultdict
from dataclasses import asdict

from bcl.errors import listing
from cbr.audits.chance import Chance, chance, chance_of_twins
from cbr.audits.groups import protected_columns
from cbr.audits.repair import repair
from cbr.reasoners.answers import Consistency
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.directions import Direction, direction_text
from cbr.reasoners.fitting import wording
from cbr.text.blocks import Meaning, hint
from cbr.text.numbers import average
from cbr.text.reply import Reply, attempt, status_of
from cbr.text.words import (
    count,
    outcome,
    series,
)

# Cases in conflict, beyond which the repair is left to `cbr repair`; a stated limit.
REPAIRED = 20_000
_SEEMING = 2  # times as many conflicts, which a reader takes for a clear difference; a guess
_FEWER = 0.9  # of the shuffles' conflicts, below which relearning is worth a mention; a guess
_PAIRS_A_CASE = 5  # that can be compared, below which a failed test is put down to that; a guess


def relearned_pairs(found: Chance) -> float | None:
    """The conflicts of shuffles that learn their own directions, where that makes them fewer."""
    pairs = found.shuffled_pairs
    return pairs if pairs is not None and pairs < _FEWER * found.expected_pairs else None


def compares_few(found: Chance, cases: int) -> bool:
    """Can too few pairs of so many `cases` be compared to show a rule?"""
    return found.comparable_pairs < _PAIRS_A_CASE * cases


def no_rule(found: Chance, pairs: int) -> str:
    """Why `pairs` in conflict are no better than chance. That needs more words where the average
    shuffle seems to say otherwise."""
    sample = f" (judged on a sample of {found.sample:,} cases)" if found.sample else ""
    if found.shuffled_pairs is not None and found.shuffled_pairs > _SEEMING * max(pairs, 1):
        return (
            "Shuffles have far more conflicts on average, but too many have as few: the directions"
            " that they learn can leave few pairs to compare. So the test cannot tell whether there"
            " is a rule. Declare the directions in a schema."
        )
    return f"Random outcomes often do as well{sample}, so this shows no rule."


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
    if (relearned := relearned_pairs(found)) is not None:
        lines.append(
            "With directions learned from each shuffle,"
            f" {average(relearned, result.conflict_pairs)} would."
        )
    few = compares_few(found, len(result.casebase))
    advice = " Too few cases can be compared: use more cases, or fewer columns." * few
    return [*lines, no_rule(found, result.conflict_pairs) + advice]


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
            doubt = " That may be chance." if any(direction.weak for direction in pair) else ""
            reply.blocks.append(
                f"The groups use {name} in opposite directions: {'; '.join(sides)}.{doubt}"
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
    found = chance_of_twins(reasoner) if twins else against_chance(reasoner)
    data = {"possible_pairs": result.possible_pairs} | (asdict(found) if found else {})
    name, better = words.name(), found.better_than_chance if found else None if table else True
    doubt = {True: "", False: "no better than chance", None: "not tested against chance"}[better]
    extent = (
        f"{result.cases_in_conflict:,} of {cases} are in conflict, in"
        f" {count(result.conflict_pairs, 'pair')}"
    )
    if result.result:
        lines = [
            f"{words.consistent.capitalize()} in {name}{doubt and ', but ' + doubt}:"
            f" {cases}, {words.no_conflict}."
        ]
        if found and better:
            lines = [
                f"{words.consistent.capitalize()} in {name}, and better than chance:"
                f" {cases}, {words.no_conflict}."
            ]
    elif result.result is None:
        lines = [
            f"Unknown whether it is consistent in {name}{doubt and ', and ' + doubt}:"
            " that depends on the blanks."
        ]
    elif not result.conflict_pairs:
        lines = [f"In{words.consistent} in {name}: {cases}."]
    elif found and not twins:
        size = data["smallest_repair"] = _repair_size(reasoner, result)
        head = f"Inconsistent in {name}{doubt and ', and ' + doubt}"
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
