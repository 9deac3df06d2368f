"""The first lines of an audit: the verdict, and how it stands against chance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from shlex import quote
from typing import TYPE_CHECKING

from bcl.errors import listing
from cbr.casebase import Casebase
from cbr.phrases import count, series
from cbr.present.text.blocks import Forewarning, Meaning, Weight, hint
from cbr.present.text.details import as_many_as_fit, detail, verbose
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import outcome
from cbr.present.wording.base import Wording
from cbr.present.wording.families import wording
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from cbr.reasoners.directions import Direction, direction_text
from cbr.rounding import average, percent

if TYPE_CHECKING:
    from cbr.audits.chance import Chance
    from cbr.audits.clusters import Clusters
    from cbr.audits.leaks import Leak

_LISTED = 60  # compared columns: a few lines
_NAMED = 8  # compared columns that one screen names: about a line
_FEWER = 0.9  # of the conflicts of chance, below which a reader sees a difference; a guess
_PAIRS_A_CASE = 5  # that can be compared, below which a failed test is put down to that; a guess


@dataclass(frozen=True)
class Tested:
    """A test against chance. If it has no `chance`, then `why_not` says why."""

    chance: Chance | None
    why_not: str = ""


def compares_few(found: Chance, cases: int) -> bool:
    """Return whether too few pairs of so many `cases` can be compared to show a rule."""
    return found.comparable_pairs < _PAIRS_A_CASE * cases


def doubt(found: Chance, pairs: int, cases: int) -> str:
    """Word a failed test against chance, of so many `cases` with `pairs` in conflict. It is called
    no better than chance only if its conflicts are not plainly fewer than chance gives."""
    if pairs + 1 < _FEWER * found.expected_pairs:
        return "not shown to be better than chance"
    few = ", as too few cases can be compared" if compares_few(found, cases) else ""
    return f"no better than chance{few}"


def standing(test: Tested, result: Consistency) -> str:
    """Say in a phrase how the `result` of a check stands against chance."""
    found = test.chance
    if found is None or found.better_than_chance is None:
        return "not tested against chance"
    if found.better_than_chance:
        return "better than chance"
    return doubt(found, result.conflict_pairs, len(result.casebase))


def against_chance(words: Wording, found: Chance, result: Consistency) -> list[str]:
    """Compare the conflicts in a `result` with those that chance gives, and say what follows."""
    about, pairs = "about " if found.estimated else "", result.conflict_pairs
    counted = (
        f"Of {about}{count(found.comparable_pairs, 'pair')} {words.comparable},"
        f" {count(pairs, 'conflicts', 'conflict')}; with {words.shuffled},"
        f" {about}{average(found.expected_pairs, pairs)} would."
    )
    sample = f" (judged on a sample of {found.sample:,} cases)" if found.sample else ""
    if found.better_than_chance is None:
        return [counted, f"{words.fitted.capitalize()} can fit shuffled outcomes too."]
    if found.better_than_chance:
        return [counted, f"That is better than chance{sample}."]
    lines = [counted]
    if found.shuffled_pairs is not None:
        lines.append("Directions that are learned from the outcomes lower the count by themselves.")
    lines.append(
        f"Random outcomes do as well too often{sample}, so this shows no rule, and excludes none."
    )
    if compares_few(found, len(result.casebase)):
        lines[-1] += " Too few cases can be compared: use more cases, or fewer columns."
    return lines


def opposite_directions(reasoner: Reasoner) -> Reply:
    """Report the features that the groups of `within` count in opposite directions."""
    ways: dict[str, dict[tuple[object, ...], Direction]] = defaultdict(dict)
    for direction in sorted(reasoner.learned, key=lambda direction: direction.weak):
        feature = direction.feature
        if direction.group and direction.correlation:
            order = tuple(feature.values) if feature.kind == "ordered" else (0, 1)
            ways[feature.name].setdefault(order[:: 1 if feature.side else -1], direction)
    names, firm, doubtful = list[str](), list[list[str]](), list[list[str]]()
    outcomes = tuple(outcome(reasoner.casebase, x) for x in reasoner.vocabulary.outcomes)
    for name, own in ways.items():
        pairs = ([d, own[key[::-1]]] for key, d in own.items() if key[::-1] in own)
        if pair := next(pairs, None):
            names.append(name)
            sides = (f"for {d.group}, {direction_text(d.feature, outcomes)}" for d in pair)
            weak = " That may be chance." if any(direction.weak for direction in pair) else ""
            line = f"The groups use {name} in opposite directions: {'; '.join(sides)}.{weak}"
            (doubtful if weak else firm).append([line])
    blocks = as_many_as_fit([*firm, *doubtful], "such column")
    return Reply({"opposite_directions": names}, blocks) if reasoner.casebase.within else Reply()


def limits(reasoner: Reasoner, protected: Sequence[str]) -> Reply:
    """Report what was left out of the comparison, such as the `protected` columns, and how the
    groups of `within` disagree."""
    casebase, reply = reasoner.casebase, opposite_directions(reasoner)
    dropped = casebase.origin.dropped
    if dropped:
        reply.blocks.append(
            f"{count(dropped, 'row')} with blanks {'were' if dropped > 1 else 'was'} dropped."
        )
    if other := casebase.origin.not_cases:
        reply.blocks.append(f"Left out as no case: {count(other, 'row')}; the notes say which.")
    if casebase.origin.table is not None and len(casebase.vocabulary):
        reply.data["compared"] = compared = list(wording(reasoner).compared())
        names = [f"Compared: {listing(compared, _LISTED)}."]
        counted = [f"Compared: {count(len(compared), 'column')}."]
        brief = counted if len(compared) > _NAMED else names
        reply.blocks += verbose(names, detail(Weight.GROUNDS, brief))
    if protected:
        reply.blocks.append(f"Set aside as protected, and not compared: {series(protected)}.")
    if by := [name for name in casebase.by if name not in (*protected, casebase.within)]:
        grouping = f"Set aside to make groups, and not compared: {series(by)}."
        reply.blocks += detail(Weight.GROUNDS, [grouping])
    if merits := [feature.name for feature in casebase.vocabulary if feature.protected]:
        reply.blocks.append(
            "Compared like any other column, though its name marks it as protected:"
            f" {listing(merits)}."
        )
    reply.data |= {"protected": protected, "dropped_rows": dropped}
    return reply


def cautions(
    casebase: Casebase, found: Sequence[Leak], linked: Clusters | None
) -> tuple[Reply, list[str]]:
    """Return the JSON keys and the notes on the columns that were `found` to give the outcome away,
    and on rows that are `linked` as copies of each other."""
    notes = list[str]()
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
            f"The {len(casebase):,} rows repeat, exactly or nearly, far more than chance would have"
            f" it, so the statistics count them as {count(linked.count, 'independent case')}. If"
            " each row is a case of its own, number the rows in a column and name it as the"
            " cluster."
        )
    data = {
        "gives_outcome_away": [leak.column for leak in found],
        "clusters": linked and {"column": linked.column, "count": linked.count},
    }
    return Reply(data if casebase.origin.table is not None or linked else {}), notes


def _inconsistent(head: str, result: Consistency, repaired: int | None, sought: bool) -> list[str]:
    """Say after the `head` how many cases are in conflict, and how many must be set aside."""
    extent = (
        f"{result.cases_in_conflict:,} of {count(len(result.casebase), 'case')} are in conflict, in"
        f" {count(result.conflict_pairs, 'pair')}"
    )
    if not sought:
        return [f"{head}: {extent}."]
    if repaired is None:
        command = hint(": `cbr repair` finds the fewest decisions to set aside")
        return [f"{head}: {extent}.", "It is too large to repair here" + command + "."]
    aim = "for the rest to agree" if result.possible is None else "to end every certain conflict"
    return [
        f"{head}: {count(repaired, 'decision')} must be set aside {aim}.",
        *detail(Weight.GROUNDS, [f"{extent}."]),
    ]


def verdict(
    words: Wording, result: Consistency, test: Tested, repaired: int | None, left_out: Reply
) -> Reply:
    """Say whether the cases are consistent, how that stood the `test` against chance, and what was
    `left_out`. For a table, `repaired` is the size of a smallest repair, if one was found."""
    casebase, found, name = result.casebase, test.chance, words.name()
    cases, table = count(len(casebase), "case"), casebase.origin.table is not None
    data: dict[str, object] = {"possible_pairs": result.possible_pairs}
    data |= asdict(found) if found else {}
    better = bool(found and found.better_than_chance)
    caveat = f", and {standing(test, result)}" if table and not better else ""
    if result.result:
        remark = f", {'and' if better else 'but'} {standing(test, result)}" if table else ""
        lines = [
            f"{words.consistent.capitalize()} in {name}{remark}: {cases}, {words.no_conflict}."
        ]
    elif result.result is None:
        lines = [f"Unknown whether it is consistent in {name}{caveat}: that depends on the blanks."]
    elif broken := len(words.reasoner.conflicts.breaches):
        verb = "breaks" if broken == 1 else "break"
        lines = [f"In{words.consistent} in {name}: {broken:,} of {cases} {verb} a fixed rule."]
        if result.conflict_pairs:
            lines += _inconsistent("Between cases", result, None, False)
    elif not result.conflict_pairs:
        lines = [f"In{words.consistent} in {name}: {cases}."]
    else:
        head = f"In{words.consistent} in {name}{caveat if found else ''}"
        lines = _inconsistent(head, result, repaired, found is not None)
        data |= {"smallest_repair": repaired} if found else {}
    if found:
        compared = against_chance(words, found, result)
        lines += detail(Weight.GROUNDS, [" ".join(compared)]) if better else compared
    elif table:
        lines.append(f"There is no test against chance: {test.why_not}.")
    if result.possible is not None and casebase.blanks is not None:
        blank = int(casebase.blanks.any(axis=1).sum())
        unsure = result.possible_pairs - result.conflict_pairs
        lines.append(
            f"With blanks in {count(blank, 'case')},"
            f" {count(result.conflict_pairs, 'conflict is', 'conflicts are')} certain, and"
            f" {count(unsure, 'more is', 'more are')} possible."
        )
    if words.bound_by_precedents or not result.result:  # or else the first line has said it
        lines += detail(Weight.GROUNDS, [Meaning(words.conflict)])
    return Reply(data | left_out.data, [*lines, *left_out.blocks], status_of(result.result))
