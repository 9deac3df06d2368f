"""A commented schema for a table, to edit."""

import json

from bcl.errors import InputError
from cbr.casebase import Casebase
from cbr.files.save import declarations
from cbr.reasoners.directions import learn_directions


def _yaml(value: object) -> str:
    """Return a `value` as JSON, which is YAML too, and whose quotes keep no and 1.10 as text."""
    return json.dumps(value, ensure_ascii=False)


def schema_text(casebase: Casebase) -> str:
    """Return a commented schema for the table of a `casebase`. Protected columns get no direction,
    and each direction that was learned is marked so."""
    casebase = casebase.set_aside(casebase.marked)
    schema = casebase.origin.schema
    if schema is None or casebase.origin.table is None:
        raise InputError("only a table needs a schema. This file declares its features itself.")
    vocabulary, learned = learn_directions(casebase)
    lines = ["# Directions decide the audit. Check each against what you know, then use --schema."]
    lines.append('# To confirm one, delete its `"learned": true`.')
    for key in (
        "outcome_column",
        "id_column",
        "facts_column",
        "reason_column",
        "sheet",
        "decimal",
        "encoding",
        "no_header",
        "header_row",
        "blank_values",
        "ignore",
        "positive",
        "missing",
        "fill",
        "within",
        "by",
        "count",
        "cluster",
        "tolerance",
    ):
        if value := getattr(schema, key):
            lines.append(f"{key}: {_yaml(value)}")
    if (protected := [*casebase.protected, *casebase.marked]) or schema.protected is not None:
        lines.append(f"protected: {_yaml(protected)}  # left out of the comparison")
    if casebase.hierarchy is not None:
        lines.append(f"hierarchy: {_yaml(casebase.hierarchy.to_json())}")
    if tiers := casebase.stated_tiers():
        lines.append(f"tiers: {_yaml(tiers)}  # most preferred first")
    numbers = vocabulary.graded and not schema.outcomes  # whose scale the table gives
    scale = "numbers" if numbers else _yaml(vocabulary.outcomes)
    lines.append("# " * numbers + f"outcomes: {scale}  # dimensions run towards the last")
    default = f"default: {_yaml(vocabulary.outcomes[casebase.default or 0])}  # for AA-CBR"
    lines.append(default if casebase.default is not None else f"# {default}")
    if casebase.constraints:
        lines.append(f"constraints: {_yaml(list(map(repr, casebase.constraints)))}")
    remarks = {
        d.feature.name: (
            "constant column"
            if d.correlation is None
            else f"learned, r = {d.correlation:.2f}" + d.warning
        )
        for d in learned
    }
    if casebase.within:
        lines.append(
            "# A feature with no direction gets one for each group. Write one to fix it for all."
        )
        vocabulary, remarks = casebase.vocabulary, {}
    headings = {
        "factors": "the outcome that each favours",
        "dimensions": "ascending, descending, or the values in order",
        "categories": "values with no order",
    }
    for key, heading in headings.items():
        entries = declarations(vocabulary, marking=True).get(key, {})
        lines += [f"{key}:  # {heading}"] if entries else []
        for name, entry in (
            entries if isinstance(entries, dict) else dict.fromkeys(entries)
        ).items():
            remark = f"  # {remarks[name]}" if name in remarks else ""
            lines.append(
                f"  {_yaml(name)}: {'' if entry is None else _yaml(entry)}{remark}".rstrip()
            )
    return "\n".join([*lines, ""])
