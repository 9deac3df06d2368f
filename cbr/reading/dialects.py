"""Other tools' files, put into our structure."""

from collections.abc import Mapping
from typing import Any

from bcl.errors import InputError
from cbr.reading.markup import Placed
from cbr.reading.schema import items, mapping, text


def _renamed(entry: object, names: Mapping[str, str]) -> Placed:
    given = mapping(entry, "a case")
    result = Placed({names.get(key, key): value for key, value in given.items()})
    result.line = getattr(given, "line", 0)
    return result


def _is_default(entry: object) -> bool:
    return isinstance(entry, Mapping) and entry.get("id") == "default"


def _aacbr(entries: list[Any]) -> dict[str, Any]:
    """CLArg-group/AACBR: a list of cases, one of which may stand for the default argument."""
    document: dict[str, Any] = {
        "cases": [_renamed(e, {"factors": "facts"}) for e in entries if not _is_default(e)]
    }
    for entry in filter(_is_default, entries):
        if entry.get("factors") or "default" in document:
            raise InputError("there must be at most one entry 'default', with no factors.")
        document["default"] = text(entry.get("outcome"), "the outcome of the entry 'default'")
    return document


def _openlcbr(given: Mapping[str, Any]) -> dict[str, Any]:
    factors = {}
    for name, entry in mapping(given.get("factors"), "factors").items():
        entry = mapping(entry, f"factor {name!r}")
        factors[name] = {
            "favours": entry.get("favored_side"),
            "description": entry.get("description"),
            "alias": entry.get("proposition"),
        }
    cases = [
        _renamed(entry, {"factors": "facts", "winner": "outcome"})
        for collection in mapping(given["case_collections"], "case_collections").values()
        for entry in items(mapping(collection, "a case collection").get("cases"), "cases")
    ]
    return {"outcomes": ["d", "p"], "factors": factors, "cases": cases}


def in_our_structure(given: Any) -> tuple[Mapping[str, Any], list[str]]:
    """The document, and notes on what was left out of it."""
    if isinstance(given, list):
        return _aacbr(given), []
    if isinstance(given, Mapping) and "case_collections" in given:
        unused = "The file's issue tree (domain_models) is not used: only factors and cases are."
        return _openlcbr(given), [unused] if given.get("domain_models") else []
    return mapping(given, "a casebase file"), []


def with_cases(given: Any, kept: Mapping[int, tuple[str, str | None]]) -> Any:
    """The document in its own dialect, with only the cases at the `kept` positions.

    Each of those is given its id, and a new outcome if there is one.
    """
    position = -1

    def edited(entries: list[Any], outcome_key: str) -> list[Any]:
        nonlocal position
        result = []
        for entry in entries:
            if isinstance(given, list) and _is_default(entry):
                result.append(entry)
            elif (position := position + 1) in kept:
                name, outcome = kept[position]
                entry = {"id": name, **entry}
                if outcome is not None:  # its old reason was for the other side
                    entry = {k: v for k, v in entry.items() if k != "reason"} | {
                        outcome_key: outcome
                    }
                result.append(entry)
        return result

    if isinstance(given, list):
        return edited(given, "outcome")
    if "case_collections" not in given:
        return {**given, "cases": edited(items(given["cases"], "cases"), "outcome")}
    collections = {
        name: {**(part or {}), "cases": edited(items((part or {}).get("cases"), "cases"), "winner")}
        for name, part in given["case_collections"].items()
    }
    return {**given, "case_collections": collections}
