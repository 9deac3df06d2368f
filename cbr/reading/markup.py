"""YAML and JSON as plain lists, dicts and text."""

import json
from pathlib import Path
from typing import Any

from bcl.errors import InputError
from cbr.reading.decoding import as_utf_8
from cbr.reading.limits import MAX_ALIASED, MAX_DOCUMENT_BYTES, MAX_NESTING, read_bytes
from solvers.runtime.limits import check_time, without_collection

_NULL = frozenset(["", "~", "null", "Null", "NULL"])


class Placed(dict[str, Any]):
    """A YAML mapping that knows its line."""

    line = 0


def _mapping(pairs: list[tuple[Any, Any]], result: dict[str, Any]) -> dict[str, Any]:
    for key, value in pairs:
        if isinstance(key, list | dict):
            raise InputError("a key must be plain text. Put quotes around it.")
        if key in result:
            raise InputError(f"the key {key!r} appears twice. Keep one.")
        result[key] = value
    inherited = result.pop("<<", [])
    for base in inherited if isinstance(inherited, list) else [inherited]:
        if not isinstance(base, dict):
            raise InputError("<< must merge a mapping.")
        result.update({key: value for key, value in base.items() if key not in result})
    return result


def _yaml(data: bytes) -> Any:
    """Build values from parser events, so that scalars stay text and nothing recurses."""
    import yaml

    anchors: dict[str, tuple[Any, int]] = {}
    open_nodes: list[tuple[Any, list[Any], int]] = []
    items: list[Any] = []
    nodes = aliased = line = 0
    try:
        events: Any = yaml.parse(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for event in events:
            kind, nodes, size = type(event), nodes + 1, 1
            if kind is yaml.ScalarEvent:
                value = None if event.value in _NULL and not event.style else event.value
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                check_time()
                line = event.start_mark.line + 1
                if len(open_nodes) == MAX_NESTING:
                    raise InputError(f"it is nested more than {MAX_NESTING} levels deep.")
                open_nodes.append((event, items, nodes))
                items = []
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                value = items
                event, items, first = open_nodes.pop()
                line, size = event.start_mark.line + 1, nodes - first
                if kind is yaml.MappingEndEvent:
                    value = _mapping(list(zip(value[::2], value[1::2])), placed := Placed())
                    placed.line = line
            elif kind is yaml.AliasEvent:
                line = event.start_mark.line + 1
                if event.anchor not in anchors:
                    raise InputError(
                        f"the alias *{event.anchor} has no anchor. Put quotes around it."
                    )
                value, size = anchors[event.anchor]
                nodes, aliased = nodes + size, aliased + size
                if aliased > MAX_ALIASED:
                    raise InputError(f"its aliases expand to more than {MAX_ALIASED:,} items.")
            else:
                continue
            if event.anchor:
                anchors[event.anchor] = value, size
            items.append(value)
    except InputError as error:
        raise InputError(f"line {line}: {error}") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        remedy = "Check the indentation (spaces, not tabs), brackets and quotes."
        raise InputError(f"{place}not valid YAML: {error.problem}. {remedy}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise InputError(f"line {line}: it has a control character. Remove it.") from None
    documents = [item for item in items if item is not None]
    if len(documents) > 1:
        raise InputError("it holds several YAML documents. Remove the --- between them.")
    return documents[0] if documents else None


def _json(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=lambda pairs: _mapping(pairs, {}))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg}. Check commas and brackets."
        raise InputError(f"line {error.lineno}, column {error.colno}: {cause}") from None
    except RecursionError:
        raise InputError("it is nested too deeply to be a casebase.") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {str(error).rstrip('.')}.") from None


@without_collection()
def read_markup(path: Path, encoding: str | None = None) -> Any:
    """Read the JSON or YAML at `path`, in UTF-8 or UTF-16 unless an `encoding` is given."""
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    data = as_utf_8(data, encoding or json.detect_encoding(data))[0]
    return _json(data) if path.suffix.lower() == ".json" else _yaml(data)
