"""What was found of a trained model, in words."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import cast

import numpy as np

from cbr.definitions.language import Property
from cbr.predictors.held import Held
from cbr.present.answers.bias import STAND_INS
from cbr.present.answers.verification import verification_data
from cbr.present.text.blocks import Block, Heading, Items, Text, hint
from cbr.present.text.comparing import cells, differing, shared_facts
from cbr.rounding import percent
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import (
    cite,
    cite_all,
    columns,
    count,
    facts,
    named,
    outcome,
    quoted,
    series,
)
from cbr.present.wording.trained import FORCES, Words
from cbr.reproduction import Reproduction
from cbr.verification.predictors.faults import NO_BIAS, Fault
from cbr.verification.predictors.search import A_FORTIORI, QUESTIONS, RESPECTS_PRECEDENT
from cbr.verification.predictors.vacuity import misfed
from cbr.verification.predictors.violations import bound_rows, defied_rows
from cbr.verification.verdict import Verification

_WIDE = 12  # merits, beyond which a precedent is compared only where it differs; a matter of taste
_VERDICTS = {  # if it holds, if it fails, and if that is unknown
    RESPECTS_PRECEDENT.name: (
        "{model} respects the precedents{where}.",
        "{model} defies the precedents.",
        "Unknown whether {model} respects the precedents.",
    ),
    A_FORTIORI.name: (
        "{model} is monotone{within}: making a case stronger for an outcome never loses it.",
        "{model} is not monotone{within}: making a case stronger for an outcome can lose it.",
        "Unknown whether {model} is monotone{within}.",
    ),
    NO_BIAS.name: (
        "A change to {names} alone never changes the answer of {model}.",
        "A change to {names} alone can change the answer of {model}.",
        "Unknown whether a change to {names} alone can change the answer of {model}.",
    ),
}


def questions(held: Held) -> list[Property]:
    """Return the properties that can be asked of a `held` model."""
    return [question for question in QUESTIONS if question is not NO_BIAS or held.protected]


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
    roles = ("weaker", "stronger") if found.property is A_FORTIORI else ("one case", "the other")
    titles = [
        (Text(role, ": ", own) if own else Text(role))
        if found.property is A_FORTIORI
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
        *([f"Stronger means more in favour of {towards}."] if found.property is A_FORTIORI else []),
        *([] if any(real) else _made_up(found)),
        *same,
    ]


def _defiance(found: Fault) -> list[Block]:
    held, (step,), (real,) = cast(Held, found.reasoner), found.steps, _origin(found)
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


def _reach(held: Held) -> Reply:
    """Say how many real cases the question is about, and on how many the model fails."""
    bound, defied, total = len(bound_rows(held)), len(defied_rows(held)), len(held.casebase)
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
    if property is RESPECTS_PRECEDENT:
        return []
    read = {held.vocabulary.names[index] for index in held.read}
    what = series(names, "or") if names else "any merit"
    unread = read.isdisjoint(names or held.vocabulary.names[: held.merits])
    return [
        *([f"That is so only because it is not given {what}."] if unread else []),
        *([STAND_INS] if property is NO_BIAS else []),
    ]


def finding(
    held: Held, property: Property, result: Verification, features: Iterable[str] | None = None
) -> Reply:
    """Report the `result` of one question, asked of some `features`."""
    names = list(features or (held.protected if property is NO_BIAS else ()))
    faults = cast(list[Fault], result.counterexamples)
    if property is NO_BIAS and faults:
        names = list(dict.fromkeys(name for fault in faults for name in fault.changed))
    torn = property is RESPECTS_PRECEDENT and not held.precedents.consistent
    verdict = _VERDICTS[property.name][{True: 0, False: 1, None: 2}[result.holds]].format(
        model=Words(held).name(),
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
    elif result.holds is None and misfed(held):
        reply.blocks += [f"It was not searched: {result.stopped}."]
    elif result.holds is None:
        reply.blocks += [f"No counterexample was found, and there is no proof: {result.stopped}."]
    reply.blocks.append(Words(held).cut())
    if property is RESPECTS_PRECEDENT and not misfed(held):
        reach = _reach(held)
        reply.data |= reach.data
        reply.blocks += [*reach.blocks, FORCES]
    if held.learned and property is not NO_BIAS:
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
        reply.blocks += _defiance(fault) if property is RESPECTS_PRECEDENT else _pair(fault)
        if property is A_FORTIORI and (doubtful := weak.intersection(fault.changed)):
            reply.blocks += [f"The direction learned for {series(sorted(doubtful))} may be chance."]
    if len(faults) > 1 and result.stopped:
        reply.blocks += ["", f"There may be more: {result.stopped}."]
    return reply


def agreement(held: Held) -> Reply:
    """Say how often a `held` model predicts the real decision."""
    same, total = Words(held).agreement()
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
        f" {Words(found.held).name()} {percent(found.fidelity)} of the time."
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
