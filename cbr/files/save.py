"""A casebase as a file, in the form that it came in where there is one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bcl.errors import InputError, at, checking_types
from bcl.space.vocabulary import Vocabulary
from cbr.casebase import Casebase
from cbr.files.load import DOCUMENTS
from cbr.files.write import FilePath, as_markup, check_outputs, write_file
from cbr.reading.dialects import with_cases
from cbr.reading.schema import text
from solvers.runtime.limits import without_collection

TABLES = (".csv", ".tsv", ".txt", ".data", ".xlsx", ".parquet")


def declarations(vocabulary: Vocabulary, marking: bool = False) -> dict[str, Any]:
    """Return the keys of a casebase file that declare a `vocabulary`. With `marking`, they also say
    which directions were learned."""
    keys: dict[str, Any] = {"outcomes": list(vocabulary.outcomes)}
    for f in vocabulary:
        extra = {key: value for key in ("description", "alias") if (value := getattr(f, key))}
        extra |= f.domain | ({"learned": True} if marking and f.learned_from else {})
        entry: Any = [] if f.kind == "numeric" else list(f.values)
        if f.kind == "factor":
            entry = None if f.side is None else vocabulary.outcomes[-f.side]
        elif f.kind == "numeric":
            entry = None if f.side is None else "ascending" if f.side else "descending"
        elif marking and f.learned_from and f.learned_from.kind == "ordered":
            entry, extra = "ascending" if f.side else "descending", {"values": entry, **extra}
        elif f.side == 0:
            entry.reverse()
        elif f.kind == "ordered" and f.side is None:
            entry, extra = None, {"values": entry, **extra}
        key = {"factor": "factors", "category": "categories"}.get(f.kind, "dimensions")
        inner = "favours" if f.kind == "factor" else "order"
        keys.setdefault(key, {})[f.name] = {inner: entry, **extra} if extra else entry
    if not any(keys.get("factors", {"": True}).values()):
        keys["factors"] = list(keys["factors"])
    return keys


@without_collection()
def to_document(casebase: Casebase) -> dict[str, Any]:
    """Return a `casebase` as the lists and mappings of a casebase file."""
    document = declarations(casebase.vocabulary)
    if casebase.default is not None:
        document["default"] = casebase.vocabulary.outcomes[casebase.default]
    if casebase.constraints:
        document["constraints"] = list(map(repr, casebase.constraints))
    if casebase.within:
        document["within"] = casebase.within
    if casebase.hierarchy is not None and not casebase.hierarchy.implied:
        document["hierarchy"] = casebase.hierarchy.to_json()
    if tiers := casebase.stated_tiers():
        document["tiers"] = tiers
    for key in ("protected", "by"):
        if names := [
            n
            for n in (*getattr(casebase, key), *casebase.marked * (key != "by"))
            if n in casebase.vocabulary
        ]:
            document[key] = names
    return document | {"cases": [case.to_json() for case in casebase]}


def _with_audit_keys(document: dict[str, Any], casebase: Casebase) -> dict[str, Any]:
    """Add the tolerance and each case's cluster. A document lists every case, so has no count."""
    schema, cases = casebase.origin.schema, document.pop("cases")
    if schema is not None and schema.tolerance:
        document["tolerance"] = schema.tolerance
    if schema is not None and schema.cluster is not None:
        document["cluster"] = "cluster"
        for case, value in zip(cases, casebase.column(schema.cluster)):
            case["cluster"] = f"case {case['id']}" if value in (None, "") else text(value, "it")
    return document | {"cases": cases}


@checking_types
def save(
    casebase: Casebase, path: FilePath, inputs: Iterable[FilePath] = (), declared: bool = False
) -> None:
    """Write a `casebase` to a `path`. One that was read from this kind of file keeps all else
    that it held.

    Neither the file that it was read from, nor any of `inputs`, is overwritten. With `declared`,
    YAML and JSON are written afresh, declaring every feature, direction and default in use.
    """
    sources = [casebase.origin.path, casebase.origin.schema_path, *inputs]
    check_outputs([path], sources)
    origin, suffix = casebase.origin, Path(path).suffix.lower()
    changed = origin.relabelled
    if changed and origin.schema is not None and origin.schema.positive:
        raise InputError("outcomes that --positive merged cannot be relabelled in the file.")
    content: str | bytes
    if suffix in DOCUMENTS and origin.document is not None and not declared:
        kept = {p: (origin.id(p), changed.get(p)) for p in casebase.positions.tolist()}
        content = as_markup(with_cases(origin.document, kept), suffix)
    elif suffix in DOCUMENTS:
        content = as_markup(_with_audit_keys(to_document(casebase), casebase), suffix)
    elif origin.table is not None and suffix in TABLES:
        from cbr.files.rewrite import like_its_table

        with at(str(path)):
            content = like_its_table(casebase, suffix)
    else:
        kinds = ", ".join(DOCUMENTS if origin.table is None else TABLES + DOCUMENTS)
        raise InputError(f"{path}: this casebase can be written as {kinds}. Rename it.")
    write_file(path, content)
