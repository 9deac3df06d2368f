"""Precedent, in words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from bcl.circuits.sampling import Shares
from bcl.options import either
from bcl.space.vocabulary import Situation, Vocabulary
from cbr.casebase import Casebase
from cbr.phrases import count, series
from cbr.present.text.blocks import Block, Items, Meaning, Text, Weight
from cbr.present.text.comparing import cells
from cbr.present.text.details import detail, several
from cbr.present.text.estimates import estimated
from cbr.present.text.reply import Listed, Reply
from cbr.present.text.words import (
    case_link,
    cite,
    columns,
    grade_or_amount,
    listed,
    named,
    outcome,
    plainly,
    quoted,
    share,
    supported,
)
from cbr.present.wording.base import Wording
from cbr.reasoners.answers import Prediction
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.rounding import exact
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.reasoners.precedent.arguments import Citation

_WAYS = ("a lower outcome", "a higher outcome")
_OPEN, _TORN = "open (no outcome is forced)", "in conflict (two are forced)"
Reach = Sequence[tuple[int, int]]  # the row of each landmark, and how many cases it forces
Measured = Shares[int | str] | dict[str, Any]  # as `measure_situations` gives it


def _factors(anchor: Situation, x: int) -> list[int]:
    """Return the indices of the factors of side `x` that are present in an `anchor`."""
    features = enumerate(anchor.vocabulary)
    return [i for i, f in features if f.kind == "factor" and f.side == x and anchor.ranks[i]]


def _clash(reasoner: Precedent, one: int, zero: int) -> list[Block]:
    """Explain why the row `one`, which has the higher outcome, conflicts with the row `zero`."""
    casebase, lines = reasoner.casebase, list[Block]()
    cases, anchors = (
        (casebase[zero], casebase[one]),
        (reasoner.anchor(zero, 0), reasoner.anchor(one, 1)),
    )
    names, vocabulary = [case_link(case.id) for case in cases], anchors[1].vocabulary
    blank = {index for case in cases for index in case.situation.blank}
    higher = _WAYS[1] if vocabulary.graded else outcome(casebase, cases[1].outcome)
    stated = [reasoner.model == "reason" and case.reason is not None for case in cases]
    for x in (1, 0):
        own = _factors(anchors[x], x)
        if any(stated):
            side = outcome(casebase, cases[x].outcome)
            what = "The reason given in " if stated[x] else f"All that favours {side} in "
            title = what + names[x] + " is also present in " + names[1 - x]
            empty = (
                ["The decision in " + names[x] + " rests on no factor."]
                if vocabulary.factors
                else []
            )
            lines += listed(title, [vocabulary[i] for i in own]) or empty
        else:
            only = {*_factors(anchors[1 - x], x)} - {*own} - blank
            title = f"{'For' if x else 'Against'} that outcome, only " + names[1 - x] + " has"
            lines += listed(title, [vocabulary[i] for i in sorted(only)])
    known = [index for index in vocabulary.valued if index not in blank]
    compared = [
        f"{named(vocabulary[i])} {now} against {then}"
        for i in known
        for now, then in [cells(anchors, i)]
        if now != then
    ]
    if any(stated):
        values = several(compared, "; ") or "all are equal"
        strong = "On each value, " + names[0] + f" is at least as strong for {higher}: "
        strong += values + "."
        if known:
            lines.append(strong)
    elif lines or compared:
        values = "Its values: " + several(compared, "; ")
        strong = "Yet " + names[0] + f" is at least as strong for {higher} on every fact compared:"
        lines = [strong, Items([*([values] if compared else []), *lines])]
    else:
        lines = [f"Yet they are alike in every {'known ' if blank else ''}fact compared."]
    lacking = [
        n + f" has none for {series(c.situation.unknown)}"
        for n, c in zip(names, cases)
        if c.situation.blank
    ]
    if lacking:
        lines.append("That is so whatever the blank values (" + Text("; ").join(lacking) + ").")
    return lines


def _distinctions(citation: Citation, facts: Situation) -> list[Block]:
    """Say what a case shares with the `facts` of a precedent, and how that can be distinguished."""
    vocabulary, pair = citation.anchor.vocabulary, (citation.situation, citation.anchor)
    weaker = [
        f"{named(vocabulary[i])} {now} against {then}"
        for i in citation.weaker
        for now, then in [cells(pair, i)]
    ]
    both = {*facts.facts} & {*citation.situation.facts}
    shared = [f for f in vocabulary if f.name in both and f.side is not None]
    reply = "The other side can distinguish it, as"
    return [
        *(
            ["None of the factors that it rests on is present here."]
            if citation.missing and not citation.shared and not vocabulary.valued
            else []
        ),
        *listed("Present in both", [f for f in shared if f.side == citation.x]),
        *listed(
            "Present in both, and outweighed there", [f for f in shared if f.side != citation.x]
        ),
        *listed(f"{reply} absent here", [vocabulary[i] for i in citation.missing]),
        *listed(f"{reply} present only here", [vocabulary[i] for i in citation.new]),
        *([f"{reply} weaker here: {several(weaker, '; ')}"] if weaker else []),
    ]


def _permitted(vocabulary: Vocabulary, found: Listed[Sequence[str]]) -> list[Block]:
    """List the minimal reasons with which an outcome would conflict with no precedent."""
    reasons, complete = found.entries, found.complete
    if not all(reasons):
        return ["The precedents allow this outcome, whatever reason is given."]
    each = [series(quoted(vocabulary[i]) for i in vocabulary.indices(r)) for r in reasons]
    title = "The precedents allow this outcome if the reason given includes any one line of these:"
    return [title, Items([*each, *(["or perhaps others"] if not complete else [])])] if each else []


def _open_case(
    casebase: Casebase,
    best: Sequence[Sequence[Citation]],
    reasons: Sequence[Listed[Sequence[str]]],
) -> Reply:
    outcomes, names = casebase.vocabulary.outcomes, casebase.vocabulary.names
    reply, citations, permitted = Reply(), {}, {}
    for x in (1, 0):
        title = f"To argue for {outcome(casebase, outcomes[x])}:" + (
            " there is no precedent." if not best[x] else ""
        )
        lines: list[Block] = []
        for citation in best[x]:
            compared = _distinctions(citation, casebase[citation.row].situation)
            lines += ["Cite " + cite(casebase, citation.row) + ".", Items(compared)]
        lines += [
            "The other side can cite " + case_link(casebase[c.row].id) + " in reply."
            for c in best[1 - x][:1]
            if best[x]
        ]
        citations[outcomes[x]] = [
            {"id": casebase[c.row].id}
            | {
                key: [names[i] for i in getattr(c, key)]
                for key in ("shared", "missing", "new", "weaker")
            }
            for c in best[x]
        ]
        if reasons:
            permitted[outcomes[x]] = {
                "minimal": reasons[x].entries,
                "complete": reasons[x].complete,
            }
            lines += _permitted(casebase.vocabulary, reasons[x])
        reply.add(Reply({}, [title, Items(lines)]))
    reply.data["best_precedents"], reply.blocks = citations, detail(Weight.EXTRA, reply.blocks)
    return reply.add(Reply({"reasons": permitted})) if reasons else reply


def _landmarks(casebase: Casebase, sides: Sequence[Reach], limit: int | None) -> Reply:
    reply, totals, listed, graded = Reply(), {}, {}, casebase.vocabulary.graded
    for side, reach in zip(_WAYS if graded else casebase.vocabulary.outcomes, sides):
        totals[side], listed[side] = len(reach), {casebase[row].id: n for row, n in reach[:limit]}
        rows = [(cite(casebase, row), f"forces {count(n, 'case')}") for row, n in reach[:limit]]
        title = f"{count(len(reach), 'landmark')} for {side if graded else outcome(casebase, side)}"
        if len(rows) < len(reach):
            title += f"; the {len(rows)} that force most cases"
        reply.add(Reply({}, [title + (":" if rows else "."), *columns(rows)]))
    return reply.add(Reply({"landmarks": totals, "landmark_cases": listed}))


def _estimated(reasoner: Precedent, shares: Shares[int | str], what: str) -> Reply:
    parts, outcomes = shares.parts, reasoner.vocabulary.outcomes
    rows = [
        (f"decided {outcome(reasoner.casebase, name)}", parts[x]) for x, name in enumerate(outcomes)
    ]
    rows += [(_OPEN, parts["open"]), (_TORN, parts["conflict"])]
    data = shares.to_json() | {
        "decided": {name: parts[x].to_json() for x, name in enumerate(outcomes)},
        "open": parts["open"].to_json(),
        "conflict": parts["conflict"].to_json(),
        "share_decided": shares.overall.to_json(),
    }
    blocks = estimated(what, rows, shares.overall.samples)
    return Reply({"situations": None, "situations_estimate": data}, blocks)


def _situations(reasoner: Precedent, counts: Measured | None) -> Reply:
    unknown = {"situations": None, "situations_estimate": None}
    if counts is None:
        why = "they could be neither counted nor sampled within the limits"
        return Reply(unknown, [f"The share of situations decided is unknown: {why}."])
    what = plainly(reasoner.vocabulary.noun)[0]
    if reasoner.casebase.constraints:
        what += " that meet the constraints"
    if isinstance(counts, Shares):
        return _estimated(reasoner, counts, what)
    total = counts["total"]
    rows = [
        (f"decided {outcome(reasoner.casebase, x)}", share(n, total))
        for x, n in counts["decided"].items()
    ]
    rows += [
        (_OPEN, share(counts["open"], total)),
        (_TORN, share(counts["conflict"], total)),
    ]
    counts["share_decided"] = float(Fraction(sum(counts["decided"].values()), total))
    return Reply(unknown | {"situations": counts}, [f"Of all {total:,} {what}:", *columns(rows)])


class PrecedentWording(Wording):
    """How the answers of precedential constraint are put into words."""

    reasoner: Precedent
    consistent, no_conflict = "consistent", "no conflict"
    open, torn = "no precedent forces either outcome", "precedents force both outcomes"
    structure_title, bound_by_precedents = "Landmarks", True
    conflicts_refute_own_cases = True
    comparable = "that can be compared"
    comparable_in_full = "in which one case is at least as strong as the other in every respect"
    unsettled = "no earlier case settled it"
    fitted, forced = "directions found by search", "an earlier case required it"
    binding = (
        "An earlier decision forces an outcome on a case that is at least as strong for it, and"
        " forbids any outcome that would conflict. Otherwise it leaves the case open."
    )
    structure_meaning = (
        "A landmark is a decision that goes further than the rest: no other with its outcome"
        " forces it. Its count of forced cases includes itself, unless it has blanks."
    )

    def __init__(self, reasoner: Precedent) -> None:
        super().__init__(reasoner)
        self.in_brief = "In the result model a decision binds later cases by all its facts."
        if reasoner.model == "reason":
            self.in_brief = (
                "In the reason model a decision binds later cases as far as its stated reason goes,"
                " or by all its facts if it states none."
            )
        self.conflict = (
            "Two cases conflict when one is at least as strong for an outcome, yet only"
            " the other got it." + self._on_reasons()
        )
        if reasoner.vocabulary.graded:
            grade, tolerance = grade_or_amount(self.casebase), self.casebase.tolerance
            beyond = f", by more than {exact(tolerance)}" if tolerance else ""
            self.conflict = (
                "Two cases conflict when one is at least as strong on every fact, yet got a"
                f" lower {grade}{beyond}."
            )
            self.open, self.torn = (
                f"the precedents allow several {grade}s",
                f"the precedents allow no {grade}",
            )

    def _on_reasons(self) -> str:
        stated = self.reasoner.model == "reason" and self.casebase.origin.reasons
        return (
            " Where a decision gives its reason, only that counts in its favour." if stated else ""
        )

    def terms(self) -> list[Block]:
        if self.casebase.vocabulary.graded:
            grade = grade_or_amount(self.casebase)
            exactly = " The tolerance has no part in that." if self.casebase.tolerance else ""
            return [
                Meaning(
                    f"A precedent forces at least its {grade} on a case that is at least as"
                    f" strong, and at most its {grade} on one that is no stronger.{exactly}"
                )
            ]
        return [
            Meaning(
                "A precedent forces its outcome on any case that is at least as strong"
                " for that outcome." + self._on_reasons()
            )
        ]

    def why_no_trial(self) -> str:
        return ""

    def settings(self) -> str:
        return f", within {self.casebase.within}" if self.casebase.within else ""

    def notes(self) -> list[str]:
        names = [name for name in self.casebase.marked if name not in self.casebase.protected]
        unmark = either("load it with protected=()", 'add --protected ""')
        kind, them = ("protected columns", "them") if names[1:] else ("a protected column", "it")
        note = (
            f"No direction is learned for {series(names)}, as {kind}. To compare {them},"
            f" declare {them} in a schema, or {unmark}."
        )
        return [note] if names else []

    def clash(self, higher: int, lower: int) -> list[Block]:
        return _clash(self.reasoner, higher, lower)

    def forcing(
        self, situation: Situation, prediction: Prediction
    ) -> Iterator[tuple[str, int, Array]]:
        """Yield each outcome or bound that is forced, in words, with its side and the rows that
        force it."""
        sides = list(enumerate(self.casebase.vocabulary.outcomes))
        if prediction.at_least is not None:
            sides = [(1, f"at least {prediction.at_least}"), (0, f"at most {prediction.at_most}")]
        for x, side in sides:
            if len(rows := self.reasoner.forcing(situation, x)):
                yield self.outcome(side), x, rows

    def forced_by(self, sides: Mapping[str, tuple[Array, Array, Array]]) -> list[Block]:
        """List the precedents that force each of these `sides`, as `best_first` gives them."""
        lines: list[Block] = []
        for side, best in sides.items():
            lines += supported(f"{side} is forced", self.casebase, *best)
        return [*lines, *detail(Weight.EXTRA, self.terms())]

    def reason(self, situation: Situation) -> str:
        forced = [
            f"{side} is forced by " + series(map(case_link, self.casebase.ids(rows)))
            for side, _, rows in self.forcing(situation, self.reasoner.predict(situation))
        ]
        return Text(", and ").join(forced) or "no precedent forces anything"

    def open_case(
        self, best: Sequence[Sequence[Citation]], reasons: Sequence[Listed[Sequence[str]]]
    ) -> Reply:
        """Argue an open case for each outcome: the `best` precedents to cite, how they can be
        distinguished, and any minimal `reasons` with which the precedents would allow it."""
        return _open_case(self.casebase, best, reasons)

    def landmarks(self, sides: Sequence[Reach], limit: int | None) -> Reply:
        """List up to `limit` landmarks for each of the two `sides`."""
        return _landmarks(self.casebase, sides, limit)

    def coverage(self, counts: Measured | None) -> Reply:
        """Report how many situations are decided. `counts` is None if a limit stopped that."""
        return _situations(self.reasoner, counts)
