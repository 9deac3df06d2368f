"""A casebase as a file, in the form that it came in where there is one."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bcl.errors import InputError
from bcl.vocabulary import Vocabulary
from cbr.casebase import Casebase
from cbr.files.dialects import with_cases
from cbr.files.load import DOCUMENTS, FilePath
from cbr.files.write import as_markup, as_table, write_file
from solvers.limits import without_collection


def declarations(vocabulary: Vocabulary) -> dict[str, Any]:
    """The keys of a casebase file that declare this vocabulary."""
    keys: dict[str, Any] = {"outcomes": list(vocabulary.outcomes)}
    for f in vocabulary:
        extra = {key: value for key in ("description", "alias") if (value := getattr(f, key))}
        entry: Any = list(f.values)
        if f.kind == "factor":
            entry = None if f.side is None else vocabulary.outcomes[f.side]
        elif f.kind == "numeric":
            entry = None if f.side is None else "ascending" if f.side else "descending"
        elif f.side == 0:
            entry.reverse()
        key = {"factor": "factors", "category": "categories"}.get(f.kind, "dimensions")
        inner = "favours" if f.kind == "factor" else "order"
        keys.setdefault(key, {})[f.name] = {inner: entry, **extra} if extra else entry
    if not any(keys.get("factors", {"": True}).values()):
        keys["factors"] = list(keys["factors"])
    return keys


@without_collection()
def to_document(casebase: Casebase) -> dict[str, Any]:
    """The structure of a casebase file."""
    document = declarations(casebase.vocabulary)
    if casebase.default is not None:
        document["default"] = casebase.vocabulary.outcomes[casebase.default]
    if casebase.constraints:
        document["constraints"] = list(map(repr, casebase.constraints))
    if casebase.within:
        document["within"] = casebase.within
    return document | {"cases": [case.to_json() for case in casebase]}


def _table_like_input(casebase: Casebase, suffix: str, relabelled: Mapping[int, str]) -> bytes:
    table, schema = casebase.origin.table, casebase.origin.schema
    assert table is not None and schema is not None and schema.outcome_column is not None
    header, positions = table.frame.columns, casebase.positions.tolist()
    rows = [list(row) for row in table.frame[positions].iter_rows()]
    if table.typed_rows and suffix == ".xlsx":
        filled = {header.index(table.named(name)) for name in schema.fill}
        for row, position in zip(rows, positions):
            typed = enumerate(table.typed_rows[position])
            row[:] = [row[at] if at in filled and isinstance(v, str) else v for at, v in typed]
    for row, position in zip(rows, positions):
        if position in relabelled:
            row[header.index(schema.outcome_column)] = relabelled[position]
            for name in filter(None, [schema.reason_column]):
                row[header.index(name)] = None
    if schema.id_column is None:
        header = ["case_id" if table.find("id") else "id", *header]
        rows = [[position + 1, *row] for position, row in zip(positions, rows)]
    own = table.separator if suffix != ".csv" or table.separator != "\t" else None
    return as_table(header, rows, suffix, own or ",")


def save(
    casebase: Casebase, path: FilePath, inputs: Iterable[FilePath] = (), declared: bool = False
) -> None:
    """Write a casebase. One that was read from this kind of file keeps all else that it held.

    Neither the file that it was read from, nor any of `inputs`, is overwritten. With `declared`,
    YAML and JSON are written afresh, declaring every feature, direction and default in use.
    """
    origin, suffix = casebase.origin, Path(path).suffix.lower()
    changed = origin.relabelled
    if changed and origin.schema is not None and origin.schema.positive:
        raise InputError("outcomes that --positive merged cannot be relabelled in the file.")
    content: str | bytes
    if suffix in DOCUMENTS and origin.document is not None and not declared:
        kept = {at: (origin.id(at), changed.get(at)) for at in casebase.positions.tolist()}
        content = as_markup(with_cases(origin.document, kept), suffix)
    elif suffix in DOCUMENTS:
        content = as_markup(to_document(casebase), suffix)
    elif origin.table is not None and suffix in (".csv", ".tsv", ".txt", ".xlsx"):
        content = _table_like_input(casebase, suffix, changed)
    else:
        kinds = ".yaml or .json" if origin.table is None else ".csv, .tsv, .xlsx, .yaml or .json"
        raise InputError(f"{path}: this casebase can be written as {kinds}. Rename it.")
    write_file(path, content, [origin.path, *inputs])
