"""What was found of a trained model, in words."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, cast

import numpy as np

from bcl.space.differences import differing
from cbr.definitions.language import Property
from cbr.phrases import count, series
from cbr.present.answers.bias import STAND_INS
from cbr.present.answers.verification import verification_data
from cbr.present.text.blocks import Block, Heading, Items, Text, hint
from cbr.present.text.comparing import cells, shared_facts
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import cite, cite_all, columns, facts, named, outcome, quoted
from cbr.present.wording.trained import FORCES, TrainedWording
from cbr.rounding import percent

if TYPE_CHECKING:
    from cbr.predictors.held import Held
    from cbr.reproduction import Reproduction
    from cbr.verification.predictors.faults import Fault
    from cbr.verification.verdict import Verification

_WIDE = 12  # merits, beyond which a precedent is compared only where it differs; a matter of taste
_RESPECTS, _MONOTONE, _UNBIASED = "respects-precedent", "a-fortiori", "no-bias"
QUESTIONS = {
    _RESPECTS: "Does it respect the precedents?",
    _MONOTONE: "Is it monotone?",
    _UNBIASED: "Can a protected column alone change its answer?",
}
_VERDICTS = {  # if it holds, if it fails, and if that is unknown
    _RESPECTS: (
        "{model} respects the precedents{where}.",
        "{model} defies the precedents.",
        "Unknown whether {model} respects the precedents.",
    ),
    _MONOTONE: (
        "{model} is monotone{within}: making a case stronger for an outcome never loses it.",
        "{model} is not monotone{within}: making a case stronger for an outcome can lose it.",
        "Unknown whether {model} is monotone{within}.",
    ),
    _UNBIASED: (
        "A change to {names} alone never changes the answer of {model}.",
        "A change to {names} alone can change the answer of {model}.",
        "Unknown whether a change to {names} alone can change the answer of {model}.",
    ),
}


def _origin(found: Fault) -> list[Text | None]:
    """Return, for each situation, a citation of the real case that it is, or else None."""
    casebase, row = found.reasoner.casebase, found.near
    return [
        cite(casebase, row)
        if row is not None and not differing([casebase[row].situation, own])
        else None
        for own in found.situations.values()
    ]


def _made_up(found: Fault) -> list[Block]:
    casebase, situation = found.reasoner.casebase, found.steps[0].situation
    if found.near is None:
        return []
    apart = differing([casebase[found.near].situation, situation])
    names = [quoted(casebase.vocabulary[index]) for index in apart]
    where = series(names) if len(names) < 5 else f"{len(names)} of its facts"
    return [
        "This is no real case. The nearest is "
        + cite(casebase, found.near)
        + f", which differs in {where}."
    ]


def _pair(found: Fault) -> list[Block]:
    casebase, situations = found.reasoner.casebase, list(found.situations.values())
    real, apart = _origin(found), differing(situations)
    roles = (
        ("weaker", "stronger") if found.property.name == _MONOTONE else ("one case", "the other")
    )
    titles = [
        (Text(role, ": ", own) if own else Text(role))
        if found.property.name == _MONOTONE
        else own or ("changed" if any(real) else role)
        for role, own in zip(roles, real)
    ]
    rows = [(named(casebase.vocabulary[index]), *cells(situations, index)) for index in apart]
    rows.append(("the model says", *(outcome(casebase, step.outcome) for step in found.steps)))
    shared = shared_facts(situations)
    same: list[Block] = [Heading("All else is the same"), Items(shared)] if shared else []
    towards = outcome(casebase, casebase.vocabulary.outcomes[-1])
    return [
        *columns(rows, ("", *titles)),
        *(
            [f"Stronger means more in favour of {towards}."]
            if found.property.name == _MONOTONE
            else []
        ),
        *([] if any(real) else _made_up(found)),
        *same,
    ]


def _defiance(found: Fault) -> list[Block]:
    held, (step,), (real,) = cast("Held", found.reasoner), found.steps, _origin(found)
    casebase, (first, *others) = held.casebase, found.defied
    subject, decided = real or Text("this situation"), outcome(casebase, casebase[first].outcome)
    lines: list[Block] = ["For " + subject + f" the model says {outcome(casebase, step.outcome)}."]
    if real and first == found.near:
        return [lines[0], f"But it was decided {decided}, and no other case conflicts with that."]
    lines.append("But " + cite(casebase, first) + f" was decided {decided}, and forces that here:")
    both = [casebase[first].situation, step.situation]
    apart = set(differing(both))
    shown = [i for i in range(held.merits) if held.merits <= _WIDE or i in apart]
    rows = [(named(casebase.vocabulary[index]), *cells(both, index)) for index in shown]
    lines += columns(rows, ("merit", "the precedent", subject))
    if others := [row for row in others if not (real and row == found.near)]:
        lines.append("It also defies " + cite_all(casebase, others, 3) + ".")
    rest = facts(step.situation, range(held.merits, len(casebase.vocabulary)))
    if rest:
        lines += [Heading("The model also read"), Items(rest)]
    return [*lines, *([] if real else _made_up(found))]


def _reach(total: int, bound: int, defied: int) -> Reply:
    """Say how many of the `total` of real cases are `bound`, and how many the model `defied`."""
    line = f"It goes against {defied:,} of the {count(total, 'past decision')}."
    others = "conflict with a precedent, or have blanks"
    if 0 < bound < total:
        line = (
            f"Only {bound:,} of the {count(total, 'past decision')} can be tested: the others"
            f" {others}. It goes against {defied:,} of those {bound:,}."
        )
    elif not bound:
        line = "No past decision can be tested" + (f": they all {others}." if total else ".")
    return Reply({"cases_bound": bound, "cases_defied": defied}, [line])


def _caveats(held: Held, property: Property, names: list[str]) -> list[Block]:
    if property.name == _RESPECTS:
        return []
    read = {held.vocabulary.names[index] for index in held.read}
    what = series(names, "or") if names else "any merit"
    unread = read.isdisjoint(names or held.vocabulary.names[: held.merits])
    return [
        *([f"That is so only because it is not given {what}."] if unread else []),
        *([STAND_INS] if property.name == _UNBIASED else []),
    ]


def finding(
    held: Held,
    property: Property,
    result: Verification,
    features: Iterable[str] | None,
    searched: bool,
    reach: tuple[int, int] | None,
) -> Reply:
    """Report the `result` of one question, asked of some `features`. A model that is fed wrongly is
    not `searched`. `reach` has the numbers of real cases that precedents bind and that it
    defies."""
    names = list(features or (held.protected if property.name == _UNBIASED else ()))
    faults = cast("list[Fault]", result.counterexamples)
    if property.name == _UNBIASED and faults:
        names = list(dict.fromkeys(name for fault in faults for name in fault.changed))
    torn = property.name == _RESPECTS and not held.precedents.consistent
    verdict = _VERDICTS[property.name][{True: 0, False: 1, None: 2}[result.holds]].format(
        model=TrainedWording(held).name(),
        where=", but only where they do not conflict with each other" if torn else "",
        names=series(names, "or"),
        within=f" in {series(names)}" if names else "",
    )
    reply = Reply(verification_data(result, property), [verdict[0].upper() + verdict[1:]])
    reply.status = status_of(result.holds)
    reply.data["cut"] = held.cut
    if result.holds:
        reply.blocks += [f"Proved by {result.method}, for {result.scope}."]
        reply.blocks += _caveats(held, property, names)
    elif result.holds is None and not searched:
        reply.blocks += [f"It was not searched: {result.stopped}."]
    elif result.holds is None:
        reply.blocks += [f"No counterexample was found, and there is no proof: {result.stopped}."]
    reply.blocks.append(TrainedWording(held).cut())
    if reach is not None:
        tested = _reach(len(held.casebase), *reach)
        reply.data |= tested.data
        reply.blocks += [*tested.blocks, FORCES]
    if held.learned and property.name != _UNBIASED:
        reply.blocks += [
            "This rests on directions learned from the data"
            + hint("; `cbr check` lists them")
            + "."
        ]
    weak = {direction.feature.name for direction in held.learned if direction.weak}
    for at, fault in enumerate(faults, 1):
        number = f" {at}" if len(faults) > 1 else ""
        title = f"Counterexample{number}, replayed on the model"
        reply.blocks += ["", Heading(title)]
        reply.blocks += _defiance(fault) if property.name == _RESPECTS else _pair(fault)
        if property.name == _MONOTONE and (doubtful := weak.intersection(fault.changed)):
            reply.blocks += [f"The direction learned for {series(sorted(doubtful))} may be chance."]
    if len(faults) > 1 and result.stopped:
        reply.blocks += ["", f"There may be more: {result.stopped}."]
    return reply


def agreement(same: int, total: int) -> Reply:
    """Say that a model predicts the `same` as so many of a `total` of real decisions."""
    line = (
        f"The model matches {same:,} of {count(total, 'past decision')}"
        f" ({percent(same / (total or 1))})."
    )
    return Reply({"matches": same, "cases": total}, [line])


def reproduction(found: Reproduction) -> Reply:
    """Say how well a case-based reasoner reproduces a trained model."""
    changed = int(np.count_nonzero(found.casebase.outcomes != found.held.given.outcomes))
    title = (
        f"On cases that it has not seen, {found.reasoner.title} agrees with"
        f" {TrainedWording(found.held).name()} {percent(found.fidelity)} of the time."
    )
    rows = [(s.model, percent(s.accuracy), percent(s.decided)) for s in found.scores]
    data = {
        "model": found.reasoner.model,
        "options": found.options,
        "fidelity": found.fidelity,
        "relabelled": changed,
        "scores": list(map(asdict, found.scores)),
    }
    return Reply(
        data,
        [
            title,
            f"Each of the {count(len(found.casebase), 'case')} was given the model's prediction as"
            f" its outcome, which changed {changed:,}.",
            *columns(rows, ("reasoner", "agrees", "decides")),
            "An undecided case counts as a disagreement. The majority always gives the commonest"
            " outcome.",
        ],
    )
