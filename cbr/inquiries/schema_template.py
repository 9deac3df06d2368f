"""A commented schema for a table, to edit."""

import json

from bcl.errors import InputError
from bcl.options import option
from cbr.casebase import Casebase
from cbr.files.save import declarations
from cbr.reasoners.directions import learn_directions

_COLUMN_KEYS = ("outcome_column", "id_column", "facts_column", "reason_column")
_FILE_KEYS = ("sheet", "decimal", "encoding", "no_header", "header_row")
_CELL_KEYS = ("blank_values", "ignore", "positive", "missing", "fill")
_AUDIT_KEYS = ("within", "by", "count", "cluster", "tolerance")
_HEADINGS = {
    "factors": "the outcome that each favours",
    "dimensions": "ascending, descending, or the values in order",
    "categories": "values with no order",
}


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
    lines = [
        "# Directions decide the audit. Check each against what you know, then use"
        f" {option('schema')}.",
        '# To confirm one, delete its `"learned": true`.',
    ]
    for key in (*_COLUMN_KEYS, *_FILE_KEYS, *_CELL_KEYS, *_AUDIT_KEYS):
        if value := getattr(schema, key):
            lines.append(f"{key}: {_yaml(value)}")
    if (protected := [*casebase.protected, *casebase.marked]) or schema.protected is not None:
        lines.append(f"protected: {_yaml(protected)}  # left out of the comparison")
    if casebase.hierarchy is not None:
        lines.append(f"hierarchy: {_yaml(casebase.hierarchy.to_json())}")
    if casebase.courts:
        lines.append(f"courts: {_yaml(casebase.courts.to_json())}")
    if tiers := casebase.stated_tiers():
        lines.append(f"tiers: {_yaml(tiers)}  # most preferred first")
    if vocabulary.graded and not schema.outcomes:  # the table itself gives the scale
        lines.append("# outcomes: numbers  # dimensions run towards the last")
    else:
        lines.append(f"outcomes: {_yaml(vocabulary.outcomes)}  # dimensions run towards the last")
    default = f"default: {_yaml(vocabulary.outcomes[casebase.default or 0])}  # for AA-CBR"
    lines.append(default if casebase.default is not None else f"# {default}")
    if casebase.constraints:
        lines.append(f"constraints: {_yaml(list(map(repr, casebase.constraints)))}")
    remarks = {}
    for found in learned:
        r = found.correlation
        remark = "constant column" if r is None else f"learned, r = {r:.2f}{found.warning}"
        remarks[found.feature.name] = f"  # {remark}"
    if casebase.within:
        lines.append(
            "# A feature with no direction gets one for each group. Write one to fix it for all."
        )
        vocabulary, remarks = casebase.vocabulary, {}
    declared = declarations(vocabulary, marking=True)
    for key in filter(declared.get, _HEADINGS):
        lines.append(f"{key}:  # {_HEADINGS[key]}")
        for name, entry in declared[key].items():
            value = "" if entry is None else _yaml(entry)
            lines.append(f"  {_yaml(name)}: {value}{remarks.get(name, '')}".rstrip())
    return "\n".join([*lines, ""])
