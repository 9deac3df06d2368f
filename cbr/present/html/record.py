"""The section that records what was audited, and how."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import cbr
from cbr.phrases import count
from cbr.present.answers.directions import model_name
from cbr.present.html.section import Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Heading, Items, Table, Verbatim

if TYPE_CHECKING:
    from cbr.predictors.held import Held


_NAMED, _QUOTED = 200, 20_000  # compared columns, and bytes of a schema: a few printed pages


def _columns(subject: Subject) -> Iterator[tuple[str, str]]:
    """Yield each role that columns played in the audit, such as "Compared" or "Ignored", with the
    columns that had it."""
    casebase, origin = subject.casebase, subject.casebase.origin
    table, schema, names = origin.table, origin.schema, subject.wording.compared()
    roles: dict[str, Iterable[object]] = {
        "Outcome column": [schema and schema.outcome_column],
        "Id column": [schema and schema.id_column],
        "Cases counted in": [schema and schema.count],
        "Clustered by": [schema and schema.cluster],
        "Facts listed in": [schema and schema.facts_column],
        "Reasons listed in": [schema and schema.reason_column],
        "Compared": names,
        "Findings": subject.wording.findings(),
        "Compared only within": [casebase.within],
        "Protected": subject.protected,
        "Grouped by": casebase.by,
        "Ordered in time by": [subject.order_by],
    }
    used = {role: [str(name) for name in own if name] for role, own in roles.items()}
    if table is not None:
        known = {table.find(name) for own in used.values() for name in own}
        used["Ignored"] = [name for name in table.frame.columns if name not in known]
    if len(names) > _NAMED:
        used["Compared"] = [*names[:_NAMED], f"and {len(names) - _NAMED:,} more"]
    for role, own in used.items():
        if own or role in ("Protected", "Ignored"):
            yield role, ", ".join(own) or "none"
    for name, value in schema.fill.items() if schema else ():
        yield "Blanks filled", f"{name} with {value}"
    if schema and schema.positive:
        yield "Counted as the higher outcome", ", ".join(schema.positive)
    if schema and schema.blank_values:
        yield "Read as blank", ", ".join(schema.blank_values)


def record(subject: Subject, held: Held | None) -> Section:
    """Return the section that records the input, the model and the version. No budget cuts it
    short."""
    casebase, origin, rows = subject.casebase, subject.casebase.origin, list[tuple[str, str]]()
    if origin.path is not None:
        rows += [("Input", origin.path.name), ("Its SHA-256", origin.digest)]
    if origin.table is not None and origin.table.sheet:
        rows.append(("Sheet", origin.table.sheet))
    path, schema = origin.schema_path, b""
    rows.append(("Schema", path.name if path else "no separate file"))
    if path is not None and path.is_file():
        rows.append(("Its SHA-256", hashlib.sha256(schema := path.read_bytes()).hexdigest()))
    if held is not None:
        rows.append(
            ("Trained model", f"{held.title}, from {held.file.name}" if held.file else held.title)
        )
    if held is not None and held.file:
        rows.append(("Its SHA-256", hashlib.sha256(held.file.read_bytes()).hexdigest()))
    rows += [
        ("Case-based reasoner" if held else "Model", model_name(subject.reasoner)),
        ("Size", f"{count(len(casebase), 'case')}, {count(len(casebase.vocabulary), 'feature')}"),
        ("Outcomes", casebase.vocabulary.scale),
        *_columns(subject),
        *(("Constraint", constraint.unicode()) for constraint in casebase.constraints),
        ("Made by", f"bcl-cbr {cbr.__version__}"),
    ]
    section = Section("Record", "", [Table(rows)])
    if casebase.notes:
        section.blocks += [Heading("Notes on reading the input"), Items(casebase.notes)]
    if 0 < len(schema) <= _QUOTED:
        section.blocks += [Heading("The schema"), Verbatim(schema.decode(errors="replace"))]
    return section
