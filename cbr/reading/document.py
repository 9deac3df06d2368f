"""Casebases written as nested values: our YAML and JSON, and plain Python."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import cast

import numpy as np

from bcl.errors import InputError, suggestion
from bcl.space.numbers import number
from bcl.space.vocabulary import Situation, Vocabulary
from cbr.reading.assemble import Cases, Column, assemble
from cbr.reading.contents import Case, Contents, Origin
from cbr.reading.schema import Schema, flag, items, mapping, text, texts
from cbr.reading.yaml_json import line_of
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time, without_collection

_COLLECTIONS = (list, set, frozenset)
_Pairs = list[tuple[Collection[object], object]]
_DETAILS = ("name", "citation", "year", "note", "weight", "cluster", "court", "date")
_CASE_KEYS = frozenset(["id", "facts", "values", "reason", "outcome", *_DETAILS])
_CASE_KEYS |= {"overrules", "unknown", "findings", "reasons"}


def _reason(given: object) -> dict[str, str | None]:
    reason = {}
    for entry in [given] if isinstance(given, Mapping) else items(given, "the reason"):
        for name, value in entry.items() if isinstance(entry, Mapping) else [(entry, None)]:
            name = text(name, "a name in the reason")
            reason[name] = None if value is None else text(value, f"the reason's {name}")
    return reason


def _column(name: str, cells: list[str], schema: Schema) -> Column:
    column = Column.of_texts(cells)
    if name in schema.features:
        return column
    try:
        return Column.of_numbers(np.array([number(v) for v in column.values], float)[column.codes])
    except InputError:
        if all(cell.lstrip("-").isdecimal() for cell in column.texts()):  # too large to compare
            raise
        return column


def _values(entries: list[Mapping[str, object]], schema: Schema, cases: Cases) -> None:
    """Give the `cases` a column for each feature that is declared or that the `entries` name."""
    names = dict.fromkeys(name for values in entries for name in values if name not in schema.aside)
    names |= dict.fromkeys(f.name for f in schema.features.values() if f.kind != "factor")
    for name in names:
        cells: list[str] = []
        blank = cases.blanks.get(name)
        feature = schema.features.get(name)
        # A factor is absent unless it is named; a dimension has no such value to fall back on.
        stated = (str(values[name]).casefold() for values in entries if name in values)
        factor = feature.kind == "factor" if feature else {*stated} <= {"true", "false"}
        unlisted = not feature and (schema.lists_factors if factor else schema.lists_values)
        try:
            for row, values in enumerate(entries):
                if unlisted and name in values:
                    hint = suggestion(str(name), schema.features)
                    raise InputError(f"{name!r} is not a declared feature. {hint}")
                value = values.get(name, "no" if factor else None)
                unknown = blank is not None and blank[row]
                cells.append("" if unknown else text(value, f"the value of {name!r}"))
            column = _column(name, list(filter(None, cells)), schema)
            column = column if blank is None else column.spread(blank)
            cases.columns[text(name, "a feature's name")] = column
        except InputError as error:
            raise InputError(f"{cases.place(min(len(cells), len(entries) - 1))}: {error}") from None


@without_collection()
def from_entries(entries: list[object], schema: Schema, origin: Origin | None = None) -> Contents:
    """Return a casebase's contents, from the `entries` under a document's `cases`."""
    ids: dict[str, int] = {}
    facts, outcomes, values, reasons, details = [], [], [], {}, {}
    blanks: dict[str, Array] = defaultdict(lambda: np.zeros(len(entries), bool))
    findings: dict[str, Array] = defaultdict(lambda: np.full(len(entries), -1, np.int8))
    node_reasons: dict[int, dict[str, list[str]]] = {}
    overrules: dict[str, tuple[str, ...]] = {}
    lines = [line_of(entry) for entry in entries]
    for row, entry in enumerate(entries):
        name = str(row + 1)
        try:
            if not row % 4096:
                check_time()
            if not isinstance(entry, dict) or not entry.keys() <= _CASE_KEYS:
                entry = mapping(entry, "a case", sorted(_CASE_KEYS))
            if entry.get("id") is not None:
                name = text(entry["id"], "its id")
            if ids.setdefault(name, row) != row:
                raise InputError(
                    f"case number {ids[name] + 1} has the same id. Make each id unique."
                )
            outcome = entry.get("outcome")
            new = outcome is None and schema.reference is not None
            outcomes.append("" if new else text(outcome, "its outcome"))
            listed = entry.get("facts")
            facts.append(listed if isinstance(listed, _COLLECTIONS) else items(listed, "facts"))
            values.append(mapping(entry["values"], "values") if "values" in entry else {})
            if schema.aside:
                facts[-1] = [fact for fact in facts[-1] if fact not in schema.aside]
            for feature in texts(entry["unknown"], "unknown") if "unknown" in entry else ():
                if feature in facts[-1] or feature in values[-1]:
                    raise InputError(f"{feature!r} is both given and unknown. Keep one.")
                if feature not in schema.aside:
                    blanks[feature][row] = True
            if "findings" in entry:
                for finding, truth in mapping(entry["findings"], "findings").items():
                    if truth is not None:
                        findings[text(finding, "a finding")][row] = flag(truth, repr(finding))
            if "reasons" in entry:
                node_reasons[row] = {
                    text(node, "a node's name"): texts(children, f"the reason at {node!r}")
                    for node, children in mapping(entry["reasons"], "reasons").items()
                    if children is not None
                }
            if entry.get("reason") is not None:
                reasons[row] = _reason(entry["reason"])
            if "overrules" in entry and (named := texts(entry["overrules"], "overrules")):
                overrules[name] = tuple(named)
            if isinstance(entry.get("date"), date):
                entry = {**entry, "date": str(entry["date"])}
            if not entry.keys().isdisjoint(_DETAILS):
                given = (key for key in _DETAILS if entry.get(key) not in (None, ""))
                details[row] = {key: text(entry[key], key) for key in given}
        except InputError as error:
            line = f"line {lines[row]}, " if lines[row] else ""
            raise InputError(f"{line}case {name}: {error}") from None
    placed = lines if all(lines) else None
    origin = replace(origin or Origin(), ids=list(ids), details=details, lines=placed)
    cases = Cases(origin, np.arange(len(entries)), Column.of_texts(outcomes), {}, facts, reasons)
    cases.blanks, cases.findings, cases.node_reasons = dict(blanks), dict(findings), node_reasons
    cases.overrules = overrules
    _values(values, schema, cases)
    return assemble(schema, cases)


def _as_entry(given: object, new_for: Vocabulary | None) -> object:
    """Return a case as a file would list it, from (facts, outcome) or (facts, outcome, reason).

    A new case for a known vocabulary may also be its facts or values alone.
    """
    if isinstance(given, Case | Situation):
        return given.to_json()
    paired = isinstance(given, tuple | list) and bool(given) and not isinstance(given[0], str | int)
    if new_for is not None and not paired:
        if not isinstance(given, dict):
            return {"facts": given}
        filed = given.keys() <= _CASE_KEYS and not any(key in new_for for key in given)
        return given if filed else {"values": given}
    if not isinstance(given, tuple | list):
        return given
    if len(given) not in (2, 3):
        raise InputError(
            f"{given!r} is not a case. Write (facts, outcome) or (facts, outcome, reason)."
        )
    entry = {"values" if isinstance(given[0], dict) else "facts": given[0], "outcome": given[1]}
    return entry if len(given) == 2 else entry | {"reason": given[2]}


def _only(values: Iterable[object], *kinds: type) -> bool:
    return set(map(type, values)).issubset(kinds)


def _bare(given: list[object], schema: Schema) -> Cases | None:
    """Read the two commonest forms quickly: pairs of facts and an outcome, and new cases that are
    sets of facts. Return None for any other form."""
    if schema.reference is not None and _only(given, set, frozenset):
        facts, outcomes = cast(list[Collection[object]], given), Column.of_texts([""] * len(given))
    elif _only(given, tuple) and set(map(len, pairs := cast(_Pairs, given))) == {2}:
        facts, labels = [case[0] for case in pairs], [case[1] for case in pairs]
        plain = _only(facts, *_COLLECTIONS) and _only(labels, int, str)
        if not plain or not all(str(label).strip() for label in set(labels)):
            return None
        names = {label: text(label, "its outcome") for label in set(labels)}
        outcomes = Column.of_texts(list(map(names.__getitem__, labels)))
    else:
        return None
    origin = Origin(list(map(str, range(1, len(given) + 1))))
    return Cases(origin, np.arange(len(given)), outcomes, {}, facts)


@without_collection()
def from_values(cases: Iterable[object], schema: Schema) -> Contents:
    """Return a casebase's contents, from `cases` given as Python values."""
    given = list(cases)
    factors_only = all(feature.kind == "factor" for feature in schema.features.values())
    if factors_only and not schema.aside and (bare := _bare(given, schema)):
        return assemble(schema, bare)
    return from_entries([_as_entry(case, schema.reference) for case in given], schema)
