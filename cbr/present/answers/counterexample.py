"""A counterexample, in words."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from bcl.space.differences import differing
from cbr.definitions.properties import BUILT_IN
from cbr.phrases import count, series
from cbr.present.text.blocks import Block, Heading, Items
from cbr.present.text.comparing import briefly, shared_facts, side_by_side
from cbr.present.text.words import cite, columns, outcome, outcome_column
from cbr.present.wording.families import wording
from cbr.present.wording.stages import Stages, for_reason

if TYPE_CHECKING:
    from cbr.verification.replay import Counterexample


def _roles(stages: Stages) -> list[str]:
    """Say what the property's parameters stand for, where no added case makes that plain."""
    found = stages.found
    built_in = found.property in BUILT_IN.values()
    if built_in and (stages.added or not stages.plain):
        return []
    roles = [f"“{role}” is {stages.name(s)}" for role, s in found.situations.items()]
    outcomes = {role: outcome(found.reasoner.casebase, x) for role, x in found.outcomes.items()}
    if outcomes and built_in:
        return [f"By the property it should be {x}." for x in outcomes.values()]
    roles += [f"“{role}” is {x}" for role, x in outcomes.items()]
    return [f"In the property's terms, {series(roles)}."] if len(roles) > 1 else []


def _situations(stages: Stages) -> list[Block]:
    situations, names = stages.situations, list(map(stages.name, stages.situations))
    if not situations:
        return []
    apart = differing(situations)
    shared = shared_facts(situations)
    title = "What they share" if situations[1:] else f"The facts of {names[0]}"
    lines: list[Block] = (
        [Heading("How they differ"), *side_by_side(situations, names)] if apart else []
    )
    return [*lines, Heading(title), Items(shared)] if shared else lines


def _declared(found: Counterexample) -> list[Block]:
    """Say what the search chose besides the cases: the features' sides, and the courts."""
    casebase, lines = found.reasoner.casebase, list[Block]()
    vocabulary, courts = casebase.vocabulary, casebase.courts
    factors = [feature for feature in vocabulary if feature.kind == "factor"]
    if found.sides or any(feature.side == 0 for feature in factors):
        for x, label in reversed(list(enumerate(vocabulary.outcomes))):
            if names := [feature.name for feature in factors if feature.side == x]:
                lines.append(f"Factors that favour {outcome(casebase, label)}: {', '.join(names)}.")
    if len(factors) < len(vocabulary):
        lines.append(f"Higher values favour {outcome(casebase, vocabulary.outcomes[-1])}.")
    if courts and casebase.in_force:
        above = (
            f"{name} is above {series(lower)}" for name, lower in courts.above.items() if lower
        )
        lines.append(f"{'; '.join([f'This is the law for {casebase.in_force.court}', *above])}.")
    return lines


def _cases(found: Counterexample) -> list[Block]:
    cases = found.reasoner.casebase if found.synthesised else found.responsible
    if not len(cases):
        return ["No past case is involved.", *(_declared(found) if found.synthesised else ())]
    if wording(found.reasoner).suggests:
        return [f"The model was fitted to {count(len(cases), 'past case')}, which all bear on it."]
    listed = list(briefly([case.situation for case in cases]))
    for row, case in enumerate(cases if found.synthesised else ()):
        more = [f"{name} {'found' if own else 'not found'}" for name, own in case.findings.items()]
        more += [] if case.reason is None else [for_reason(case.reason)]
        more += [f"{key} {value}" for key, value in case.details.items()]
        listed[row] += f" ({'; '.join(more)})" if more else ""
    rows = [(cite(cases, row), case.outcome, listed[row]) for row, case in enumerate(cases)]
    return [
        Heading(
            "The casebase" if found.synthesised else "The past cases that are enough to cause it"
        ),
        *columns(rows, ("case", outcome_column(cases), "facts")),
        *columns([(f"Tier {i}:", ", ".join(t)) for i, t in enumerate(cases.stated_tiers(), 1)]),
        *(_declared(found) if found.synthesised else ()),
    ]


def why(stages: Stages) -> list[Block]:
    """Return the reasoning behind each prediction that bears on the failure."""
    found, lines = stages.found, list[Block]()
    own = wording(found.reasoner)
    terms = own.terms() or (wording(found.against).terms() if found.against else [])
    if not terms:
        return [
            f"No account of why can be given, since {found.reasoner.title} gives only outcomes."
        ]
    for stage in stages.stages:
        if stage.asked:
            words = stages.words(stage)
            situation = words.reasoner.vocabulary.situation(stage.situation)
            if stage.edits and stages.plain:
                lines += words.changes(stages.words(stages.stages[0]), situation)
            name = stages.name(stage.situation)
            leads = dict.fromkeys(("", "Added"), f"For {name}")
            same = name == stages.name(stages.situations[0])
            lead = leads.get(stage.when, stage.when if same else f"{stage.when}, for {name}")
            if not stages.plain:
                lead = f"At step {stages.stages.index(stage) + 1}"
            if reason := words.reason(situation):
                lines.append(f"{lead}: " + reason + ".")
    title = "Why the prediction turned" if stages.plain and found.before != found.after else "Why"
    return [Heading(title), Items(lines), *terms] if lines else []


def story(stages: Stages, reasons: Sequence[Block]) -> list[Block]:
    """Tell what happens in the `stages` of a counterexample, to which situations, and for which
    `reasons`."""
    found = stages.found
    steps = [f"{at}. {stages.title(stage)}" for at, stage in enumerate(stages.stages, 1)]
    return [
        Items([*steps, *_roles(stages)]),
        *chain.from_iterable(
            wording(own).undecided(
                *(s.outcome for s in stages.stages if s.asked and s.second == at)
            )
            for at, own in enumerate(filter(None, [found.reasoner, found.against]))
        ),
        *_situations(stages),
        *_cases(found),
        *reasons,
    ]
