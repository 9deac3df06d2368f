"""Putting the page together."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bcl.errors import checking_types
from bcl.space.vocabulary import SituationLike
from cbr.predictors.held import Held, hold
from cbr.present.answers.directions import model_name
from cbr.present.answers.verdict import cautions, limits
from cbr.present.html import script_data as rules
from cbr.present.html import conflicts as audits
from cbr.present.html import columns, groups, periods, trained, verdict
from cbr.present.html import reasoning as model
from cbr.present.html.asked import Asked
from cbr.present.html.columns import Column
from cbr.present.html.record import record
from cbr.present.html.rendering import render
from cbr.present.html.section import Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Block, Forewarning
from cbr.present.text.reply import attempt
from cbr.present.text.words import outcome_column
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import fit
from solvers.runtime.limits import progress

_FIRST = "Caution", "Chance", "Explained by"  # the findings that say how much the verdict matters


def _sections(subject: Subject) -> Iterator[Section]:
    writers = {
        "Conflicts": audits.conflicts,
        "Repair": audits.repairs,
        "Groups": groups.groups,
        "Time": periods.time,
        "Distances": audits.gaps,
        "Blanks": audits.blanks,
        "Properties": model.properties,
        "Rules": model.rules,
        subject.wording.structure_title: model.structure,
        "Directions": model.directions,
    }
    for done, (title, write) in enumerate(writers.items()):
        attempt(partial(progress, "writing the report", done / len(writers)))
        yield subject.section(title, write)


def _columns(subject: Subject) -> Iterator[Column]:
    casebase, result = subject.casebase, subject.result
    yield Column.of_texts("id", "id", casebase.ids())
    scale = casebase.vocabulary.outcomes
    yield Column(outcome_column(casebase), "outcome", scale, casebase.outcomes.astype(int) + 1)
    if subject.counted:
        yield Column.of_numbers("conflicts", "audit", result.counts)
    if result.possible is not None:
        yield Column.of_numbers("possible conflicts", "audit", result.possible)
    own = [*columns.details(casebase), *subject.columns]
    listed = {column.name for column in subject.columns}
    yield from (
        c for c in own if c.role != "audit" and (c.role != "detail" or c.name not in listed)
    )
    yield from columns.features(casebase)
    yield from columns.findings(casebase) if subject.reasoner.can("findings") else ()
    yield from (column for column in own if column.role == "audit")
    if casebase.origin.lines is not None:
        yield Column.of_numbers(
            "line",
            "audit",
            np.asarray(casebase.origin.lines)[casebase.positions],
            "line in the file",
        )


def _notes(subject: Subject, overview: Section) -> list[Block]:
    """Return the notes for the small print of the first screen. A note without which the verdict
    would mislead is added to the `overview` as a finding instead."""
    left_out = limits(subject.reasoner)
    opposite = len(left_out.data.get("opposite_directions", ()))  # these come first
    own = [*cautions(subject.reasoner)[1], *(attempt(subject.wording.notes) or [])]
    marked = [*left_out.blocks[:opposite], *(n for n in own if isinstance(n, Forewarning))]
    overview.findings += [Finding("Caution", n, True) for n in marked if isinstance(n, str)]
    return [n for n in (verdict.terms(subject), *left_out.blocks, *own) if n not in marked]


def page(subject: Subject, asked: Sequence[Asked] = (), held: Held | None = None) -> str:
    """Return the HTML page on a `subject`. The cases that were `asked` about come first, and then
    any trained model that is `held` to its casebase."""
    reasoner, casebase = subject.reasoner, subject.casebase
    rule = rules.conflict_rule(reasoner, subject.result) if subject.counted else None
    overview = subject.section("Overview", verdict.overview)
    sections = [subject.section(case.title, case.write) for case in asked]
    sections += [trained.section(subject, held, asked)] if held else []
    sections += [*_sections(subject), record(subject, held)]
    notes = _notes(subject, overview)
    findings = [(f, s) for s in (overview, *sections) for f in s.findings]
    if cut := [section.title for section in sections if section.cut]:
        why = "A limit was reached" if subject.budget is None else "Time ran out"
        findings.append((Finding("Incomplete", f"{why} in: {', '.join(cut)}.", True), overview))
    findings.sort(key=lambda entry: entry[0].label not in _FIRST)
    path = casebase.origin.path
    data: dict[str, Any] = {
        "columns": [column.to_json() for column in columns.named_apart(_columns(subject))],
        "rule": rule,
        "noTrial": rules.why_no_trial(reasoner, rule) if rule else "A limit stopped the check.",
        "blanks": casebase.blanks is not None,
        "learned": bool(reasoner.learned or casebase.solved),
        "conflict": subject.wording.conflict,
        "outcomes": list(map(subject.wording.outcome, casebase.vocabulary.outcomes)),
        "stem": path.stem if path else "audit",
        **rules.situations(reasoner),
    }
    return render(
        set(casebase.ids()),
        name=path.name if path else "a casebase",
        headline=verdict.headline(subject, [finding for finding, _ in findings]),
        model=model_name(reasoner),
        findings=findings,
        overview=overview,
        notes=notes,
        sections=[section for section in sections if section.blocks or section.cut],
        seconds=None if subject.budget is None else f"{subject.budget:g}",
        data=data,
    )


@checking_types
def report(
    reasoner: Reasoner,
    cases: Mapping[str, SituationLike] | None = None,
    ids: Sequence[str] = (),
    budget: float | None = None,
    order_by: str | None = None,
    predictor: Any = None,
) -> str:
    """Return the audit of a `reasoner` as one HTML page.

    It explains the named new `cases`, and the cases with these `ids`. It shows conflicts over time
    if there is a column to `order_by`. With a `budget` of seconds for each section, it attempts
    work that it would otherwise skip as too large. A `predictor`, as for `hold`, gets a section of
    its own.
    """
    held = None if predictor is None else hold(predictor, reasoner.given)
    if isinstance(reasoner, Held):
        held, reasoner = reasoner, fit(reasoner.given, reasoner.precedents.model)
    asked = [Asked(name, reasoner, reasoner.situation(c)) for name, c in (cases or {}).items()]
    asked += [Asked.of_id(reasoner, str(id)) for id in ([ids] if isinstance(ids, str) else ids)]
    return page(Subject(reasoner, budget, order_by), asked, held)
