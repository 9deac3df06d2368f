"""Verification and comparison, in words."""

from typing import Any

from bcl.circuits.sampling import Estimate, Shares
from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, a_fortiori, respects_precedent
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import wording
from cbr.text.blocks import Block, Heading, Items
from cbr.text.estimates import estimated
from cbr.text.reply import Reply, attempt_counting, status_of
from cbr.text.words import cite, columns, count, ending, label
from cbr.verification.compare import Change, Comparison
from cbr.verification.replay import Counterexample
from cbr.verification.verdict import Verification


def story(found: Counterexample) -> list[Block]:
    lines = []
    if found.added is not None:
        added, outcome = found.added
        predicted = next((s for s in found.steps if not s.added and s.situation == added), None)
        lines.append(f"For {found.query} the prediction is {label(found.before)}.")
        if predicted is not None and predicted.outcome == outcome:
            lines.append(
                f"For {added} the prediction is {outcome}. Add that case, just as predicted."
            )
        else:
            lines.append(f"Add the case {added} with outcome {outcome}.")
        others = {case for step in found.steps for case in step.added} - {found.added}
        lines += sorted(f"Add also {situation} with outcome {x}." for situation, x in others)
        lines.append(f"Now the prediction for {found.query} is {label(found.after)}.")
    else:
        lines += [
            f"For {step.situation} the prediction is {label(step.outcome)}." for step in found.steps
        ]
        lines += [f"By the property it should be {outcome}." for outcome in found.outcomes.values()]
        if len(found.situations) > 1:
            order = [
                name
                for step in found.steps
                for name, s in found.situations.items()
                if s == step.situation
            ]
            lines.append(f"In the property's terms, these are: {', '.join(order)}.")
    cases = found.reasoner.casebase if found.synthesised else found.responsible
    rows = [
        (cite(cases, row), repr(case.situation), case.outcome) for row, case in enumerate(cases)
    ]
    title = "The casebase:" if found.synthesised else "The cases responsible:"
    return [
        Items(lines),
        title if rows else "No past case is involved.",
        *columns(rows),
        *columns([(f"Tier {i}:", ", ".join(t)) for i, t in enumerate(cases.stated_tiers(), 1)]),
    ]


def triviality(reasoner: Reasoner, property: Property) -> str:
    """Why a property could not have failed, where that is so."""
    return wording(reasoner).triviality() if property.holds in CUMULATIVE else ""


def learns_sides(reasoner: Reasoner, property: Property) -> bool:
    """Does the property need sides that AA-CBR itself does not?"""
    unsided = any(feature.side is None for feature in reasoner.vocabulary)
    return unsided and property.holds in (a_fortiori, respects_precedent)


def verification(result: Verification, property: Property, model: str, trivial: str = "") -> Reply:
    found, name = result.counterexamples, f"The property {property.name}"
    if property.holds in CUMULATIVE:
        name = property.name.replace("-", " ").capitalize()
    written = [counterexample.to_json() for counterexample in found]
    data = {
        "property": property.name,
        "holds": result.holds,
        "counterexample": written[0] if written else None,
        "counterexamples": written,
        "complete": result.complete,
        "searched": result.searched,
        "scope": result.scope,
        "method": result.method,
        "trivial": trivial or None,
    }
    if result.holds is None:
        lines: list[Block] = [
            f"Unknown for {model}: {result.stopped}, with no counterexample found and no proof."
        ]
    elif result.holds:
        lines = [
            f"{name} holds for {model}.",
            f"Proved by {result.method}: there is no counterexample in {result.scope}.",
        ]
        lines += [f"It holds trivially: {trivial}."] if trivial else []
    else:
        lines = [f"{name} fails for {model}."]
        lines += [f"It says: {property.statement}"] * bool(property.statement)
    for at, counterexample in enumerate(found, 1):
        number = f" {at}" if len(found) > 1 else ""
        lines += [
            "",
            Heading(f"Counterexample{number}, replayed on the reasoner"),
            *story(counterexample),
        ]
    if found and found[0].synthesised:
        size = (
            count(len(found[0].reasoner.casebase), "case"),
            count(len(found[0].reasoner.vocabulary), "feature"),
        )
        least = (
            f"It is not proved the smallest: {result.stopped}"
            if result.stopped
            else f"None is smaller in {result.scope}"
        )
        lines += ["", f"It has {size[0]} and {size[1]}. {least}."]
    elif found and result.complete:
        lines += ["", "There is no other minimal counterexample."]
    elif found and result.stopped:
        lines += ["", f"There may be more: {result.stopped}."]
    return Reply(data, lines, status_of(result.holds))


def _estimate(shares: Shares[Change]) -> dict[str, Any]:
    changes = [{"first": a, "second": b} | part.to_json() for (a, b), part in shares.parts.items()]
    return shares.to_json() | shares.overall.to_json() | {"changes": changes}


def comparison(found: Comparison, names: tuple[str, str], limit: int | None) -> Reply:
    what = found.vocabulary.noun + " that meet the constraints of both" * found.constrained
    if found.equivalent:
        data = {"equivalent": True, "differences": [], "count": 0, "rules": [], "complete": True}
        return Reply(
            data | {"estimate": None},
            [f"Equivalent: {names[0]} and {names[1]} agree on all {what}."],
        )
    listed = found.differences(limit)
    examples = list(listed)
    measured = attempt_counting(found.measure, 0.5)
    counts, shares = (None, measured) if isinstance(measured, Shares) else (measured, None)
    rules = found.rules(limit)
    reply = Reply(
        {
            "equivalent": False,
            "differences": [
                d.where.to_json() | {"first": d.first, "second": d.second} for d in examples
            ],
            "complete": listed.complete,
            "count": counts and sum(counts.values()),
            "changes": (
                counts and [{"first": a, "second": b, "count": n} for (a, b), n in counts.items()]
            ),
            "estimate": shares and _estimate(shares),
            "rules": [
                {"term": r.where.to_json(), "first": r.first, "second": r.second} for r in rules
            ],
            "rules_complete": rules.complete,
        },
        [f"Not equivalent. First: {names[0]}. Second: {names[1]}."],
        status_of(False),
    )
    if shares is not None:
        parts = [(f"{label(a)} → {label(b)}", part) for (a, b), part in shares.parts.items()]
        rest = [("any other way", Estimate.of_hits(0, shares.overall.samples))] if parts else []
        parts = [("they differ on", shares.overall), *parts, *rest]
        reply.blocks += estimated(what, parts, shares.overall.samples)
    elif counts is None:
        why = "they could be neither counted nor sampled within the limits"
        reply.blocks.append(f"On how many {what} they differ is unknown: {why}.")
    else:
        reply.blocks.append(f"They differ on exactly {sum(counts.values()):,} of the {what}:")
        reply.blocks += columns(
            [(f"{label(a)} → {label(b)}", f"{n:,}") for (a, b), n in counts.items()]
        )
    rows = [(f"{label(r.first)} → {label(r.second)}", f"where {r.where}") for r in rules]
    reply.blocks += ["", "As rules:", *columns(rows), *ending(rules, len(rows), "rule").blocks]
    rows = [
        (f"{label(d.first)} → {label(d.second)}", repr(d.where))
        for d in examples[: 5 if limit == 20 else None]
    ]
    reply.blocks += ["", "For example:", *columns(rows)]
    return reply
