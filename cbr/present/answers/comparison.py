"""Where two classifiers differ, in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from bcl.circuits.sampling import Estimate, Shares
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Term
from cbr.casebase import Casebase
from cbr.present.text.blocks import Heading, Items, Weight
from cbr.present.text.comparing import briefly
from cbr.present.text.details import as_many_as_fit, detail, verbose
from cbr.present.text.estimates import estimated
from cbr.present.text.reply import Listed, Reply, status_of
from cbr.present.text.words import (
    cite,
    columns,
    ending,
    outcome,
    plainly,
    rest,
    share,
    stated,
)
from cbr.reasoners.answers import Prediction

if TYPE_CHECKING:
    from cbr.verification.compare import Comparison
    from cbr.verification.differences import Change, Difference


def _estimate(shares: Shares[Change]) -> dict[str, object]:
    changes = [{"first": a, "second": b} | part.to_json() for (a, b), part in shares.parts.items()]
    return shares.to_json() | shares.overall.to_json() | {"changes": changes}


@dataclass(frozen=True)
class Disagreement:
    """Where two classifiers differ: some `examples`, the `rules` that cover them, and how many
    situations were `measured` to change in each way, or None if a limit stopped that. The
    examples and the rules may be only for where both have `decided`."""

    examples: Listed[Difference]
    rules: Listed[Difference]
    measured: Mapping[Change, int] | Shares[Change] | None
    decided: bool = False


def comparison(
    found: Comparison,
    differences: Disagreement | None,
    names: tuple[str, str],
    most: int | None,
    casebase: Casebase,
) -> Reply:
    """Report the comparison that was `found` between the reasoners with these `names`, with any
    `differences` and at `most` so many examples. Outcomes are named as in the `casebase`."""

    def change(first: str | None, second: str | None) -> str:
        return f"{outcome(casebase, first)} → {outcome(casebase, second)}"

    what, meaning = plainly(found.vocabulary.noun)
    if found.constrained:
        what += " that meet the constraints of both"
    if differences is None:
        data = {"equivalent": True, "differences": [], "count": 0, "rules": [], "complete": True}
        # A name may end in a clause, which a comma must close.
        first, second = (name + "," * ("," in name) for name in names)
        return Reply(
            data | {"estimate": None, "scope": found.scope},
            [f"Equivalent: {first} and {second} agree on {plainly(found.scope)[0]}.", *meaning],
        )
    examples, rules, measured = (
        differences.examples.entries,
        differences.rules,
        differences.measured,
    )
    counts, shares = (None, measured) if isinstance(measured, Shares) else (measured, None)
    reply = Reply(
        {
            "equivalent": False,
            "scope": found.scope,
            "differences": [
                d.where.to_json() | {"first": d.first, "second": d.second} for d in examples
            ],
            "complete": differences.examples.complete,
            "count": counts and sum(counts.values()),
            "changes": (
                counts and [{"first": a, "second": b, "count": n} for (a, b), n in counts.items()]
            ),
            "estimate": shares and _estimate(shares),
            "rules": [
                {"term": r.where.to_json(), "first": r.first, "second": r.second}
                for r in rules.entries
            ],
            "rules_complete": rules.complete,
        },
        [f"Not equivalent. First: {names[0]}. Second: {names[1]}."],
        status_of(False),
    )
    if shares is not None:
        parts = [(change(a, b), part) for (a, b), part in shares.parts.items()]
        others = [("any other way", Estimate.of_hits(0, shares.overall.samples))] if parts else []
        parts = [("they differ on", shares.overall), *parts, *others]
        reply.blocks += estimated(what, parts, shares.overall.samples)
    elif counts is None:
        why = "they could be neither counted nor sampled within the limits"
        reply.blocks.append(f"On how many {what} they differ is unknown: {why}.")
    else:
        reply.blocks.append(f"They differ on exactly {sum(counts.values()):,} of the {what}:")
        reply.blocks += columns([(change(a, b), f"{n:,}") for (a, b), n in counts.items()])
    reply.blocks += meaning
    if differences.decided and rules.complete and not rules.entries:
        return reply.add(Reply({}, ["Wherever both decide, they agree."]))
    worded = [
        stated(f"{change(r.first, r.second)} where", cast(Term, r.where)) for r in rules.entries
    ]
    reply.blocks += [
        "",
        Heading(
            f"{'Where both decide, as' if differences.decided else 'As'} rules, first → second"
        ),
        Items(as_many_as_fit(worded, "rule")),
    ]
    reply.blocks += ending(rules, "rule").blocks
    shown = examples[:most]
    where = briefly([cast(Situation, d.where) for d in shown])
    rows = [(change(d.first, d.second), own) for d, own in zip(shown, where)]
    reply.blocks += verbose(
        ["", Heading("For example"), *columns(rows)],
        detail(Weight.EXAMPLE, ["", Heading("For example"), *columns(rows[:1])]),
    )
    return reply


def departures(
    casebase: Casebase,
    titles: tuple[str, str],
    found: Sequence[tuple[Prediction, Prediction]],
    limit: int | None,
    shown: int | None,
    bound: bool,
) -> Reply:
    """Report the past cases that were `found` to get another outcome than they had, each with the
    predictions of the two reasoners with these `titles`. Up to `limit` are in the JSON, and so many
    are `shown` in words. The second reasoner may be `bound` by precedents."""
    firm = sum(theirs.outcome == casebase[ours.id].outcome for ours, theirs in found)
    data = {
        "cases_departed_from": len(found),
        "departures": [
            {"id": ours.id, "real_outcome": casebase[ours.id].outcome, "suggested": ours.outcome}
            | {"other": theirs.outcome, "other_status": theirs.status}
            for ours, theirs in found[:limit]
        ],
    }
    if not found:
        return Reply(data, [f"{titles[0].capitalize()} gives every past case its real outcome."])
    line = (
        f"{titles[0].capitalize()} departs from the real outcome in"
        f" {share(len(found), len(casebase))} of the past cases. "
    )
    if bound:
        line += f"Those that no other case contradicts, {firm:,} in all, come first:"
    else:
        line += f"In {firm:,} of those, {titles[1]} gives the real outcome:"
    statuses = {"conflict": "in conflict", "open": "open", "unknown": "its blanks decide"}
    rows = [
        (
            cite(casebase, casebase.row(ours.id)),
            casebase[ours.id].outcome,
            ours.outcome,
            theirs.outcome or statuses[theirs.status],
        )
        for ours, theirs in found[:shown]
    ]
    more = rest(len(found) - len(rows), "--limit N lists more")
    return Reply(data, [line, *columns(rows, ("case", "really", *titles), more)])
