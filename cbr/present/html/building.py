"""Put the sections of a report together as one page."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bcl.options import either
from cbr.present.answers.directions import in_brief, model_name
from cbr.present.answers.standing import law_notes
from cbr.present.answers.verdict import limits, opposite_directions
from cbr.present.html import columns, script_data, verdict
from cbr.present.html.columns import Column
from cbr.present.html.rendering import render
from cbr.present.html.section import Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.html.trained import LABEL
from cbr.present.text.blocks import Block, Forewarning
from cbr.present.text.words import outcome_column

# The order of the first screen. Cautions and the test against chance belong with the verdict.
_FIRST = ("Caution", "Chance", LABEL, "Groups", "Look at first", "To repair")
_COUNTED = "A row stands for several cases. An id such as 7#2 means the second case of the row 7."


def _place(finding: Finding) -> int:
    """Return how early a `finding` comes on the first screen."""
    return _FIRST.index(finding.label) if finding.label in _FIRST else len(_FIRST)


def _columns(subject: Subject) -> Iterator[Column]:
    casebase, result = subject.casebase, subject.result
    yield Column.of_texts("id", "id", casebase.ids())
    scale = casebase.vocabulary.outcomes
    yield Column(outcome_column(casebase), "outcome", scale, casebase.outcomes.astype(int) + 1)
    yield from (column for column in subject.columns if column.role == "trained")
    if subject.counted:
        certain = "" if result.possible is None else "certain conflicts"
        yield Column.of_numbers("conflicts", "audit", result.counts, certain)
    if result.possible is not None:
        yield Column.of_numbers("possible conflicts", "audit", result.possible - result.counts)
    own = [*columns.details(casebase), *(c for c in subject.columns if c.role != "trained")]
    listed = {column.name for column in subject.columns}
    yield from (
        c for c in own if c.role != "audit" and (c.role != "detail" or c.name not in listed)
    )
    yield from columns.features(casebase)
    yield from columns.findings(casebase) if subject.wording.findings() else ()
    yield from (column for column in own if column.role == "audit")
    if casebase.origin.lines is not None:
        yield Column.of_numbers(
            "line",
            "audit",
            np.asarray(casebase.origin.lines)[casebase.positions],
            "line in the file",
        )


def _notes(subject: Subject, overview: Section, own: Sequence[str]) -> list[Block]:
    """Return the notes for the small print of the first screen, which include the report's `own`. A
    note without which the verdict would mislead is added to the `overview` as a finding instead."""
    left_out = limits(subject.reasoner, subject.protected)
    opposite = opposite_directions(subject.reasoner).blocks
    marked = [*opposite, *(n for n in own if isinstance(n, Forewarning))]
    overview.findings += [Finding("Caution", n, True) for n in marked if isinstance(n, str)]
    learned, schema = subject.reasoner.learned, subject.casebase.origin.schema
    notes = [verdict.terms(subject), *(in_brief(learned) if learned else ())]
    notes += [overview.meaning, *left_out.blocks, *own]
    notes += [_COUNTED] if schema and schema.count else []
    return [note for note in notes if note not in marked]


def page(
    subject: Subject,
    overview: Section,
    sections: Sequence[Section],
    cautions: Sequence[str],
    rule: Mapping[str, object] | None,
    no_trial: str,
    card: Mapping[str, object] | None,
) -> str:
    """Return the HTML page on a `subject`, with an `overview`, its `cautions` and these `sections`.
    Its scripts find conflicts by the `rule`, which is None if a limit stopped the check. New
    cases are tried, on any `card` too, unless there is a reason for `no_trial`."""
    reasoner, casebase = subject.reasoner, subject.casebase
    notes = _notes(subject, overview, cautions)
    findings = [(f, s) for s in (overview, *sections) for f in s.findings]
    if cut := [section.title for section in sections if section.cut]:
        why = "A limit was reached" if subject.budget is None else "Time ran out"
        findings.append((Finding("Incomplete", f"{why} in: {', '.join(cut)}.", True), overview))
    findings.sort(key=lambda entry: _place(entry[0]))
    path = casebase.origin.path
    table = columns.named_apart(_columns(subject))
    data = {
        "columns": [column.to_json() for column in table],
        "rule": rule,
        "noTrial": no_trial if rule else "A limit stopped the check.",
        "card": card,
        "scope": law_notes(casebase.in_force)[0] if casebase.in_force else "",
        "trained": subject.trained,
        "idOption": either("`ids`", "--id"),
        "blanks": casebase.blanks is not None,
        "learned": bool(reasoner.learned or casebase.solved),
        "conflict": subject.wording.conflict,
        "outcomes": list(map(subject.wording.outcome, casebase.vocabulary.outcomes)),
        "stem": path.stem if path else "audit",
        **script_data.situations(reasoner),
    }
    return render(
        set(casebase.ids()),
        {column.name for column in table},
        name=path.name if path else "a casebase",
        headline=verdict.headline(subject, [finding for finding, _ in findings]),
        model=model_name(reasoner),
        findings=findings,
        charts=[section.chart for section in (overview, *sections) if section.chart],
        notes=notes,
        sections=[section for section in sections if section.blocks or section.cut],
        seconds=None if subject.budget is None else f"{subject.budget:g}",
        data=data,
    )
