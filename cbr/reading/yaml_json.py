"""YAML and JSON as plain lists, dicts and text."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from bcl.errors import InputError
from cbr.reading.decoding import as_utf_8
from cbr.reading.limits import MAX_ALIASED, MAX_DOCUMENT_BYTES, MAX_NESTING, read_bytes
from solvers.runtime.limits import check_time, without_collection

if TYPE_CHECKING:
    import yaml

_NULL = frozenset(["", "~", "null", "Null", "NULL"])


class Placed(dict[str, object]):
    """A YAML mapping that knows its line."""

    line = 0


def line_of(value: object) -> int:
    """Return the line on which a mapping of a YAML file starts, or 0 for any other `value`."""
    return value.line if isinstance(value, Placed) else 0


def _mapping(
    pairs: Iterable[tuple[object, object]], result: dict[str, object]
) -> dict[str, object]:
    """Fill `result` with the `pairs`, and with any mappings that YAML's key << merges in."""
    for key, value in pairs:
        if not isinstance(key, str):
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


def _line(event: "yaml.Event") -> int:
    return event.start_mark.line + 1 if event.start_mark else 0


def _yaml(data: bytes) -> object:
    """Build values from parser events, so that scalars stay text and nothing recurses."""
    import yaml

    anchors: dict[str, tuple[object, int]] = {}
    open_nodes: list[tuple[yaml.CollectionStartEvent, list[object], int]] = []
    items: list[object] = []
    nodes = aliased = line = 0
    try:
        for event in yaml.parse(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            nodes, size = nodes + 1, 1
            value: object
            if isinstance(event, yaml.ScalarEvent):
                value = None if event.value in _NULL and not event.style else event.value
            elif isinstance(event, yaml.CollectionStartEvent):
                check_time()
                line = _line(event)
                if len(open_nodes) == MAX_NESTING:
                    raise InputError(f"it is nested more than {MAX_NESTING} levels deep.")
                open_nodes.append((event, items, nodes))
                items = []
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                value = inner = items
                event, items, first = open_nodes.pop()
                line, size = _line(event), nodes - first
                if isinstance(event, yaml.MappingStartEvent):
                    value = _mapping(zip(inner[::2], inner[1::2]), placed := Placed())
                    placed.line = line
            elif isinstance(event, yaml.AliasEvent):
                line = _line(event)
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


def _json(data: bytes) -> object:
    try:
        return json.loads(data, object_pairs_hook=lambda pairs: _mapping(pairs, {}))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg}. Check commas and brackets."
        raise InputError(f"line {error.lineno}, column {error.colno}: {cause}") from None
    except InputError:
        raise
    except RecursionError:
        raise InputError("it is nested too deeply to be a casebase.") from None
    except ValueError:
        raise InputError("it has a number with too many digits. Put quotes around it.") from None


@without_collection()
def read_markup(path: Path, encoding: str | None = None) -> object:
    """Read the JSON or YAML at `path`, in UTF-8 or UTF-16 unless an `encoding` is given."""
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    data = as_utf_8(data, encoding or json.detect_encoding(data))[0]
    return _json(data) if path.suffix.lower() == ".json" else _yaml(data)
