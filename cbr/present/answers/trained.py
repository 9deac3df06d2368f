"""What was found of a trained model, in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from bcl.options import either
from bcl.space.differences import differing
from bcl.space.vocabulary import Situation
from cbr.definitions.language import Property
from cbr.phrases import SEEN_IN_TRAINING, count, series
from cbr.present.answers import trained_figures
from cbr.present.answers.bias import STAND_INS
from cbr.present.answers.groups import side_by_side
from cbr.present.answers.verification import verification_data
from cbr.present.text.blocks import Block, Heading, Items, Table, Text, Weight, hint
from cbr.present.text.comparing import cells, shared_facts
from cbr.present.text.details import detail, verbose
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.scores import scores
from cbr.present.text.words import cite, cite_all, columns, facts, named, outcome, quoted
from cbr.present.wording.trained import FORCES, TrainedWording
from cbr.rounding import percent

if TYPE_CHECKING:
    from cbr.model_audit import ModelAudit
    from cbr.predictors.held import Held
    from cbr.reproduction import Reproduction
    from cbr.verification.predictors.faults import Fault
    from cbr.verification.score_results import ScorePair
    from cbr.verification.verdict import Verification

_WIDE = 12  # merits, beyond which a precedent is compared only where it differs; a matter of taste
RESPECTS, _MONOTONE, _UNBIASED = "respects-precedent", "a-fortiori", "no-bias"
QUESTIONS = {
    RESPECTS: "Does it respect the precedents?",
    _MONOTONE: "Is it monotone?",
    _UNBIASED: "Can a protected column alone change its answer?",
}
_VERDICTS = {  # if it holds, if it fails, and if that is unknown
    RESPECTS: (
        "{model} respects the precedents{where}.",
        "{model} defies the precedents.",
        "Unknown whether {model} respects the precedents.",
    ),
    _MONOTONE: (
        "{model} is monotone{within}{here}: making a case stronger for an outcome never loses it.",
        "{model} is not monotone{within}: making a case stronger for an outcome can lose it.",
        "Unknown whether {model} is monotone{within}.",
    ),
    _UNBIASED: (
        "A change to {names} alone never changes the answer of {model}{here}.",
        "A change to {names} alone can change the answer of {model}.",
        "Unknown whether a change to {names} alone can change the answer of {model}.",
    ),
}
_GRAVITY = {_UNBIASED: 0, RESPECTS: 1, _MONOTONE: 2}  # whose counterexample one screen shows
_TOPICS = {RESPECTS: " on precedent", _MONOTONE: " on monotonicity", _UNBIASED: " on bias"}


@dataclass(frozen=True)
class Examined:
    """The `result` of verifying a `property` of a trained model, in any named `features`."""

    property: Property
    result: Verification
    features: Sequence[str] | None


@dataclass(frozen=True)
class Examination:
    """What was found of some `properties` of a `held` model. One that is fed wrongly is not
    `searched`.

    `matches` counts the past decisions that it predicts, and those that it answers. `reach` has the
    number of real cases that precedents bind, their own decisions included, and the ids of those
    that it defies. The `audit` measures it on the real cases, unless a limit stopped that.
    `spoken_for` has, for a column with two groups, the place of the one to speak of.
    """

    held: Held
    properties: Sequence[Examined]
    searched: bool
    matches: tuple[int, int]
    reach: tuple[int, Sequence[str]] | None
    audit: ModelAudit | None
    spoken_for: Mapping[str, int]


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


def _all_else(situations: Sequence[Situation]) -> list[Block]:
    """Say what a blank among the differences of two `situations` is, and list all they share."""
    apart, shared, lines = set(differing(situations)), shared_facts(situations), list[Block]()
    if any(apart.intersection(own.blank) for own in situations):
        lines.append("“?” means that the value is left blank.")
    same: list[Block] = [Heading("All else is the same"), Items(shared)] if shared else []
    return lines + detail(Weight.EXTRA, same, ["All else is the same."])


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
    towards = outcome(casebase, casebase.vocabulary.outcomes[-1])
    return [
        Table(rows, ("", *titles), result=True),
        *(
            [f"Stronger means more in favour of {towards}."]
            if found.property.name == _MONOTONE
            else []
        ),
        *([] if any(real) else _made_up(found)),
        *_all_else(situations),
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


def _score_pair(held: Held, pair: ScorePair, title: str, roles: Sequence[str]) -> list[Block]:
    """Set two situations side by side with their scores, under a `title` and in these `roles`."""
    casebase, situations = held.casebase, pair.situations
    rows = [(named(casebase.vocabulary[i]), *cells(situations, i)) for i in differing(situations)]
    rows.append(("the model's score", *scores(pair.scores, held.cut)))
    lines: list[Block] = ["", Heading(title), Table(rows, ("", *roles), result=True)]
    if pair.near is not None:
        near = cite(casebase, casebase.row(pair.near))
        real = any(not differing([casebase[pair.near].situation, own]) for own in situations)
        lead = "One of them is " if real else "These are no real cases. The nearest is "
        lines.append(lead + near + ".")
    return lines + _all_else(situations)


def _caveats(held: Held, property: Property, names: list[str]) -> list[Block]:
    if property.name == RESPECTS:
        return []
    read = {held.vocabulary.names[index] for index in held.read}
    what = series(names, "or") if names else "any merit"
    unread = read.isdisjoint(names or held.vocabulary.names[: held.merits])
    return [
        *([f"That is so only because it is not given {what}."] if unread else []),
        *([STAND_INS] if property.name == _UNBIASED else []),
    ]


def _named(held: Held, own: Examined) -> list[str]:
    """Return the features that a property was asked about, or none if it was of all merits."""
    return list(own.features or (held.protected if own.property.name == _UNBIASED else ()))


def varied(held: Held, own: Examined) -> str:
    """Name the columns that were changed in the search for bias."""
    return series(_named(held, own), "or")


def verdict(held: Held, own: Examined) -> str:
    """Say in one sentence whether a property holds of a `held` model."""
    name, names = own.property.name, _named(held, own)
    faults = cast("list[Fault]", own.result.counterexamples)
    if name == _UNBIASED and faults:
        names = list(dict.fromkeys(changed for fault in faults for changed in fault.changed))
    here = " at a cut of 0.5" if held.cut == 0.5 else " at that cut"  # which its name gives
    torn = name == RESPECTS and not held.precedents.consistent
    line = _VERDICTS[name][{True: 0, False: 1, None: 2}[own.result.holds]].format(
        model=TrainedWording(held).name(),
        where=", but only where they do not conflict with each other" if torn else "",
        names=series(names, "or"),
        here="" if held.cut is None or own.result.at_every_cut else here,
        within=f" in {series(names)}" if names else "",
    )
    return line[0].upper() + line[1:]


def figures(found: Examination, own: Examined) -> list[str]:
    """Say how much one property matters: on how many real cases, at which cuts, and by how much."""
    result, audit = own.result, found.audit
    if not found.searched:
        return []
    if own.property.name == RESPECTS:
        if audit is None or found.reach is None:
            return ["How often it defies them on the past cases was not worked out."]
        only_own = set(found.reach[1]).difference(case.id for case in audit.defiant)
        return trained_figures.defiance_in_full(audit, len(only_own))
    lines = list(trained_figures.every_cut(result)) if found.held.has_scores else []
    if result.changes is not None and not result.holds:
        lines.append(trained_figures.changed(result.changes, varied(found.held, own)))
    if result.largest_change is not None and not result.at_every_cut:
        largest = [trained_figures.largest(result.largest_change)]
        lines += detail(Weight.EXTRA, largest) if result.holds is False else largest
    return lines


def _grounds(found: Examination, own: Examined) -> list[Block]:
    """Give what follows a verdict: its proof or why there is none, and its `figures`."""
    held, result, lines = found.held, own.result, list[Block]()
    if result.holds:
        lines.append(f"Proved by {result.method}, for {result.scope}.")
    elif result.holds is None and not found.searched:
        lines.append(f"It was not searched: {result.stopped}.")
    elif result.holds is None:
        lines.append(f"No counterexample was found, and there is no proof: {result.stopped}.")
    lines += figures(found, own)
    return lines + (_caveats(held, own.property, _named(held, own)) if result.holds else [])


def _terms(found: Examination, asked: Sequence[Examined]) -> list[Block]:
    """Say what the verdicts on the properties that were `asked` rest on."""
    names = {own.property.name for own in asked}
    lines: list[Block] = (
        [*detail(Weight.EXTRA, [FORCES])] if RESPECTS in names and found.searched else []
    )
    if found.held.learned and names != {_UNBIASED}:
        where = either("`held.learned`", "`cbr check`")
        lines.append(
            "Which way each merit counts rests on directions learned from the data"
            + hint(f"; {where} lists them")
            + "."
        )
    return lines


def _evidence(held: Held, own: Examined, topic: str = "") -> list[Block]:
    """Show the counterexamples to one property, with any `topic` in their titles."""
    name, result, lines = own.property.name, own.result, list[Block]()
    faults = cast("list[Fault]", result.counterexamples)
    weak = {direction.feature.name for direction in held.learned if direction.weak}
    for at, fault in enumerate(faults, 1):
        number = f" {at}" if len(faults) > 1 else ""
        lines += ["", Heading(f"Counterexample{number}{topic}, replayed on the model")]
        lines += _defiance(fault) if name == RESPECTS else _pair(fault)
        if name == _MONOTONE and (doubtful := weak.intersection(fault.changed)):
            lines += [f"The direction learned for {series(sorted(doubtful))} may be chance."]
    if len(faults) > 1 and result.stopped:
        lines += ["", f"There may be more: {result.stopped}."]
    pair = trained_figures.telling_pair(result)
    if pair is not None and name == _UNBIASED and (result.largest_change or not faults):
        title = "The largest change in the score that was found"
        largest = _score_pair(held, pair, title, ("one case", "the other"))
        lines += verbose(largest) if faults else largest
    elif pair is not None and not faults:
        title = f"Counterexample{topic} at another cut, replayed on the model"
        lines += _score_pair(held, pair, title, ("weaker", "stronger"))
    return lines


def _data(found: Examination, own: Examined) -> dict[str, object]:
    data = verification_data(own.result, own.property) | {"cut": found.held.cut}
    if own.property.name != RESPECTS:
        return data | trained_figures.score_data(own.result, own.property.name == _UNBIASED)
    if found.reach is not None:
        data |= {"cases_bound": found.reach[0], "cases_defied": len(found.reach[1])}
    return data | {"at_every_cut": None} | trained_figures.defiance_data(found.audit)


def finding(found: Examination, own: Examined) -> Reply:
    """Report one of the properties of a trained model that were `found`."""
    held = found.held
    cut = [] if own.result.at_every_cut else [TrainedWording(held).cut()]
    lines = [verdict(held, own), *_grounds(found, own), *cut, *_terms(found, [own])]
    return Reply(_data(found, own), lines + _evidence(held, own), status_of(own.result.holds))


def gaps(found: Examination) -> Reply:
    """Set the model's gaps by group beside those of the past decisions."""
    if found.audit is None:
        return Reply({"group_gaps": None})
    return side_by_side(found.held.casebase, found.audit.gaps, found.spoken_for)


def cautions(found: Examination) -> list[Block]:
    """Return what a reader must know of the figures on the real cases."""
    if found.audit is None:
        return []
    lines: list[Block] = [note for note in found.audit.notes if note not in found.held.notes]
    if SEEN_IN_TRAINING in lines and not found.audit.unanimous.defies:  # no difference to doubt
        lines[lines.index(SEEN_IN_TRAINING)] = verbose([SEEN_IN_TRAINING])[0]
    if "less" in (found.audit.unanimous.defies, found.audit.weighed.defies):
        lines.append(
            "Defying less does not make a model right: any smooth rule evens out chance decisions."
        )
    return lines


def agreement(found: Examination) -> str:
    """Say how many of the real decisions the model predicts."""
    same, total = found.matches
    return (
        f"The model matches {same:,} of {count(total, 'past decision')}"
        f" ({percent(same / (total or 1))})."
    )


def _headline(found: Examination) -> str:
    """Say in one line what tells this model from another: how many of its answers turn on a
    protected column, and its defiance beside the decisions' own."""
    name, audit, said = TrainedWording(found.held).name(), found.audit, []
    for own in found.properties:
        if (changes := own.result.changes) is not None and changes.cases:
            least = "" if changes.complete else "at least "
            said.append(
                f"changes its answer with {varied(found.held, own)} alone in {least}"
                f"{len(changes.cases):,} of {count(changes.tried, 'past case')}."
            )
    if audit is None or not audit.tested:
        said.append("was not compared with the past decisions.")
    elif way := audit.unanimous.defies:
        said.append(f"defies precedent {way} often than the past decisions do.")
    else:
        said.append("is not shown to defy precedent more or less often than the past decisions.")
    return f"{name[0].upper()}{name[1:]} {' It '.join(said)}"


def findings(found: Examination) -> Reply:
    """Report all that was `found` of a trained model. Of several properties, the verdicts and
    figures come first, and the counterexamples last."""
    held, asked = found.held, found.properties
    if len(asked) == 1:
        reply = finding(found, asked[0])
        if asked[0].property.name == RESPECTS:
            return reply.add(Reply({}, cautions(found)))
        return reply.add(gaps(found)) if asked[0].property.name == _UNBIASED else reply
    answers = {own.result.holds for own in asked}
    holds = False if False in answers else None if None in answers else True
    data = {"holds": holds, "properties": [_data(found, own) for own in asked]}
    lead = [_headline(found), agreement(found), TrainedWording(held).cut()]
    reply = Reply(data, lead, status_of(holds))
    for own in asked:
        reply.blocks += ["", verdict(held, own), Items(_grounds(found, own))]
    reply.add(gaps(found)).add(Reply({}, [*_terms(found, asked), *cautions(found)]))
    failed = [own for own in asked if own.result.holds is False] or asked
    gravest = min(failed, key=lambda own: _GRAVITY[own.property.name])
    for own in asked:
        evidence = _evidence(held, own, _TOPICS[own.property.name])
        reply.blocks += detail(Weight.EXAMPLE if own is gravest else Weight.VERBOSE, evidence)
    return reply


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
