"""Separating the findings that a new case asserts from its facts."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from bcl.space.vocabulary import SituationLike, as_values
from cbr.casebase import Casebase
from cbr.reading.contents import UNDECIDED, Case
from cbr.reading.schema import mapping


def _is_blank(value: object) -> bool:
    return value is None or str(value).casefold() in ("", "nan", "<na>")


def facts_and_findings(
    case: SituationLike, findings: Collection[str], outcome_column: str | None
) -> tuple[SituationLike, Mapping[str, object]]:
    """Return a `case` without the `findings` that it names, and the values that it asserts for
    them. A case that has an outcome, as under the `outcome_column` of a row, asserts none."""
    if isinstance(case, Case):
        return case, case.findings if case.outcome is None else {}
    if isinstance(case, set | frozenset | list | tuple):
        named = [name for name in case if name in findings]
        return ([n for n in case if n not in findings] if named else case), dict.fromkeys(
            named, True
        )
    values = as_values(case)
    if not isinstance(values, Mapping):
        return case, {}
    if outcome_column in values and not _is_blank(values[outcome_column]):
        return case, {}
    if "findings" in values and values.keys() <= {"facts", "values", "findings"}:
        nested = mapping(values["findings"], "findings")
        facts = {key: own for key, own in values.items() if key != "findings"}
        return facts, {name: own for name, own in nested.items() if own is not None}
    asserted = {n: values[n] for n in findings if n in values and not _is_blank(values[n])}
    if values is not case:  # A row of a frame is read as a table, which may have findings.
        return case, asserted
    return {name: own for name, own in values.items() if name not in findings}, asserted


def rows_by_assertion(cases: Casebase) -> dict[tuple[tuple[str, bool], ...], list[int]]:
    """Group the rows of new `cases` by the findings that they assert. Return nothing if none
    asserts any."""
    if cases.findings is None:
        return {}
    asserting = (cases.findings >= 0).any(axis=1) & (cases.outcomes == UNDECIDED)
    groups = defaultdict(list)
    for row in range(len(cases)) if np.any(asserting) else ():
        groups[tuple(cases[row].findings.items()) if asserting[row] else ()].append(row)
    return groups
