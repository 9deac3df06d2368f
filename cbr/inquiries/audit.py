"""Whether a casebase is consistent, how much that shows, and what would mend it."""

from contextlib import AbstractContextManager
from itertools import islice
from math import inf

from bcl.derivation import contradiction, write
from bcl.errors import InputError
from bcl.options import default_limit
from bcl.syntax.observations import description
from cbr.audits.chance import chance
from cbr.audits.clusters import clusters
from cbr.audits.columns import blanks_to_look_up, hidden_conflicts
from cbr.audits.distances import gap_sizes
from cbr.audits.grouping import group_columns, protected_columns
from cbr.audits.history import history as statuses_by
from cbr.audits.leaks import leaks
from cbr.audits.repair import Repair, repair
from cbr.audits.sampling import COUNTED
from cbr.inquiries import accounts
from cbr.inquiries.attempts import attempt
from cbr.present.answers import conflict_details, consistency, verdict
from cbr.present.answers import repair as repairs
from cbr.present.answers.summary import conflicts, contents
from cbr.present.answers.verdict import Tested
from cbr.present.text.blocks import Weight
from cbr.present.text.details import detail, verbose
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.runtime.limits import Stopped

# The `repair_work` beyond which a check leaves the repair to be asked for; a stated limit.
REPAIRED = 20_000
_WORK = 200_000_000  # columns² × cases, which was measured to take 5 to 10 seconds
_COLUMNS = 200  # beyond which each is not left out in turn; a stated limit
_ROWS = 20  # A table of groups or columns may have this many rows, whatever the limit.


def against_chance(reasoner: Reasoner) -> Tested:
    """Test a reasoner's conflicts against chance, if its cases come from a table."""
    if reasoner.casebase.origin.table is None:
        return Tested(None, "that is for tables of decisions")
    try:
        return Tested(chance(reasoner))
    except InputError as refusal:
        return Tested(None, str(refusal).removesuffix("."))


def left_out(reasoner: Reasoner) -> Reply:
    """Report the rows and columns that were not compared."""
    return verdict.limits(reasoner, protected_columns(reasoner.casebase))


def cautions(reasoner: Reasoner) -> tuple[Reply, list[str]]:
    """Look for columns that give the outcome away, and for rows that are copies of each other.
    Return the JSON keys and the notes on them."""
    found = attempt(lambda: leaks(reasoner)) or ()
    return verdict.cautions(reasoner.casebase, found, attempt(lambda: clusters(reasoner.casebase)))


def _verdict(reasoner: Reasoner, result: Consistency) -> tuple[Reply, Tested, int | None]:
    """Return the verdict on a `result`, with the test against chance and the size of any repair
    that it rests on."""
    test, size = against_chance(reasoner), None
    if test.chance and result.cases_in_conflict and reasoner.conflicts.repair_work <= REPAIRED:
        size = attempt(lambda: len(repair(reasoner).rows), 0.5)
    return verdict.verdict(wording(reasoner), result, test, size, left_out(reasoner)), test, size


def first_conflicts(result: Consistency, limit: int | None) -> tuple[list[tuple[int, int]], bool]:
    """Return up to `limit` conflicts, and whether a limit on time or work cut the list short."""
    result.require_counts()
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


def blanks(reasoner: Reasoner, limit: int | None) -> Reply:
    """Report up to `limit` of the blank cells that are worth looking up."""
    if reasoner.casebase.blanks is None:
        return Reply()
    return conflict_details.blanks(reasoner.casebase, blanks_to_look_up(reasoner), limit)


def distances(reasoner: Reasoner, result: Consistency, test: Tested, repaired: int | None) -> Reply:
    """Report how far apart the grades in conflict are, if precedent is applied to grades."""
    if not reasoner.vocabulary.graded or not isinstance(reasoner, Precedent):
        return Reply()
    comparable = test.chance.comparable_pairs if test.chance else None
    return conflict_details.distances(result, gap_sizes(reasoner.precedents), comparable, repaired)


def _deciding_columns(reasoner: Reasoner, limit: int | None) -> Reply:
    """Report the further conflicts that would appear without each column of a table."""
    if reasoner.casebase.origin.table is None:
        return Reply()
    width, cases = len(reasoner.vocabulary), len(reasoner.casebase)
    few = width <= _COLUMNS and width**2 * min(cases, COUNTED) <= _WORK
    try:
        found = attempt(lambda: hidden_conflicts(reasoner), 0.5) if few else None
    except InputError as refusal:
        line = f"The conflicts that each column hides were not counted: {refusal}"
        return Reply({"hidden_conflicts": None}, [line])
    return conflict_details.deciding_columns(reasoner, found, cases > COUNTED, limit)


def _by_groups(
    reasoner: Reasoner, limit: int | None, order_by: str | None = None
) -> tuple[Reply, list[str]]:
    """Return the tables of groups, and the sentences on them that belong with the verdict."""
    if not group_columns(reasoner.casebase):
        return Reply(), []

    # The regressions would slow the start of every check that has no groups.
    from cbr.inquiries.groups import measure_gaps
    from cbr.present.answers.groups import gaps

    measured = measure_gaps(reasoner, order_by)
    return (Reply(), []) if measured is None else gaps(measured, limit)[:2]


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
    pairs, stopped = first_conflicts(result, limit)
    tables, leaning = _by_groups(reasoner, limit and max(limit, _ROWS), order_by)
    said, test, size = _verdict(reasoner, result)
    reply = consistency.figures(result, pairs).add(said)
    reply.blocks += leaning
    reply.add(accounts.check(wording(reasoner), result)).add(tables)
    reply.add(distances(reasoner, result, test, size))
    if text:
        shown = pairs if chosen or result.conflict_pairs <= 5 else telling_pairs(result, 3)
        reply.add(consistency.examples(reasoner, result, shown, stopped))
    return reply.add(blanks(reasoner, limit if chosen or not text else 5))


def caveat(reasoner: Reasoner) -> Reply:
    """Say why a `reasoner`'s past cases are audited in another model, if they are."""
    return Reply({}, filter(None, [wording(reasoner).audit_caveat]))


def searching_for_repair(reasoner: Reasoner, seconds: float) -> AbstractContextManager[None]:
    """Limit a repair to so many processor `seconds` if it is a search, as in a hierarchy."""
    return default_limit(seconds if reasoner.findings else inf)


def repair_in_time(reasoner: Reasoner, seconds: float) -> Repair | None:
    """Return the smallest repair, or None if a search for it takes over so many `seconds`."""
    with searching_for_repair(reasoner, seconds):
        return attempt(lambda: repair(reasoner))


def _audit_in_brief(reasoner: Reasoner, limit: int | None, seconds: float) -> Reply:
    """Summarise the conflicts of a casebase, and its gaps between groups."""
    most = limit and max(limit, _ROWS)
    (tables, leaning), result = _by_groups(reasoner, most), reasoner.check()
    result.require_counts()
    said, test, size = _verdict(reasoner, result)
    if size is None and (fix := repair_in_time(reasoner, seconds)) is not None:
        size = len(fix.rows)
    reply = Reply(said.data | {"consistent": result.result}, said.blocks + leaning)
    reply.add(conflicts(result, size)).add(tables).add(distances(reasoner, result, test, size))
    return reply.add(_deciding_columns(reasoner, most)).add(blanks(reasoner, limit))


def summary(reasoner: Reasoner, limit: int | None, seconds: float = inf) -> Reply:
    """Summarise a casebase: its cases, outcomes and features, its conflicts, and what the reasoner
    has made of it. That comes first if the conflicts are another model's. A search for the
    smallest repair is given so many processor `seconds`."""
    words, audited = wording(reasoner), _audit_in_brief(reasoner.audited, limit, seconds)
    structure = accounts.structure(words, limit)
    if built := list(structure.blocks):
        structure.blocks += [*filter(None, [words.structure_meaning]), *words.terms()]
    if words.audit_caveat:
        audited = caveat(reasoner).add(audited)
        left = "The audit of the past decisions, with any gaps between groups, is left out here."
        audited.blocks = detail(Weight.EXTRA, audited.blocks, [left])
        return contents(reasoner).add(structure).add(audited)
    coverage = accounts.coverage(words)
    meaning_first = [*filter(None, [words.structure_meaning]), *built, *words.terms()]
    structure.blocks = verbose(structure.blocks, detail(Weight.EXAMPLE, meaning_first))
    coverage.blocks = detail(Weight.EXTRA, coverage.blocks)
    return contents(reasoner).add(audited).add(structure).add(coverage)


def repaired(reasoner: Reasoner, fix: Repair, limit: int | None) -> Reply:
    """Report a repair, and how many conflicts it leaves because they depend on blanks."""
    unsure = 0
    if reasoner.casebase.blanks is not None:
        result = reasoner.check()
        result.require_counts()
        unsure = result.possible_pairs - result.conflict_pairs
    return repairs.repaired(reasoner, fix, unsure, limit)


def history(reasoner: Reasoner, column: str) -> Reply:
    """Judge each decision by those that come earlier in a `column`."""
    return consistency.history(wording(reasoner), statuses_by(reasoner, column), column)


def derivation(reasoner: Precedent, result: Consistency, latex: bool) -> Reply:
    """Derive in the logic the contradiction that the first conflict gives. The reply is empty
    unless the casebase is inconsistent."""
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
    return consistency.derivation(text, ids)
