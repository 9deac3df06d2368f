"""A casebase as a file, in the form that it came in where there is one."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bcl.errors import InputError, at, checking_types
from bcl.options import option
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.casebase import Casebase
from cbr.files.load import DOCUMENTS
from cbr.files.write import FilePath, as_markup, check_outputs, write_file
from cbr.reading.other_tools import with_cases
from cbr.reading.schema import text
from solvers.runtime.limits import without_collection

TABLES = (".csv", ".tsv", ".txt", ".data", ".xlsx", ".parquet")


def _declaration(feature: Feature, outcomes: Sequence[str], marking: bool) -> object:
    """Return what a casebase file says after the name of a `feature`."""
    side, values = feature.side, list(feature.values) if feature.kind != "numeric" else []
    direction = None if side is None else "ascending" if side else "descending"
    learned = feature.learned_from if marking else None
    extra: dict[str, object] = {"description": feature.description, "alias": feature.alias}
    extra = {key: value for key, value in extra.items() if value} | feature.domain
    extra |= {"learned": True} if learned else {}
    entry: object = values[::-1] if side == 0 else values
    if feature.kind == "factor":
        entry = None if side is None else outcomes[-side]
    elif feature.kind == "numeric":
        entry = direction
    elif feature.kind == "ordered" and (side is None or (learned and learned.kind == "ordered")):
        entry, extra = direction, {"values": values, **extra}
    return {"favours" if feature.kind == "factor" else "order": entry, **extra} if extra else entry


def declarations(vocabulary: Vocabulary, marking: bool = False) -> dict[str, dict[str, object]]:
    """Return the `factors`, `dimensions` and `categories` of a casebase file that declare a
    `vocabulary`. With `marking`, they also say which directions were learned."""
    keys: dict[str, dict[str, object]] = {}
    for feature in vocabulary:
        key = {"factor": "factors", "category": "categories"}.get(feature.kind, "dimensions")
        keys.setdefault(key, {})[feature.name] = _declaration(feature, vocabulary.outcomes, marking)
    return keys


@without_collection()
def to_document(casebase: Casebase, audit_keys: bool = False) -> dict[str, object]:
    """Return a `casebase` as the lists and mappings of a casebase file. With `audit_keys`, it
    also has the tolerance and each case's cluster."""
    declared, schema = declarations(casebase.vocabulary), casebase.origin.schema
    document: dict[str, object] = {"outcomes": list(casebase.vocabulary.outcomes), **declared}
    if "factors" in declared and not any(declared["factors"].values()):
        document["factors"] = list(declared["factors"])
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
    for key, names in (("protected", casebase.protected + casebase.marked), ("by", casebase.by)):
        if features := [name for name in names if name in casebase.vocabulary]:
            document[key] = features
    cases = [case.to_json() for case in casebase]
    if casebase.courts and all("court" in case for case in cases):  # an added case may have none
        document["courts"], named = casebase.courts.to_json(), casebase.stated_overrulings()
        for case, position in zip(cases, casebase.positions.tolist()):
            if named.get(position):
                case["overrules"] = named[position]
    if audit_keys and schema and schema.tolerance:
        document["tolerance"] = schema.tolerance
    if audit_keys and schema and schema.cluster is not None:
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
        merged = f"outcomes that {option('positive')} merged"
        raise InputError(f"{merged} cannot be relabelled in the file.")
    content: str | bytes
    if suffix in DOCUMENTS and origin.document is not None and not declared:
        kept = {p: (origin.id(p), changed.get(p)) for p in casebase.positions.tolist()}
        document = with_cases(origin.document, kept, casebase.stated_overrulings())
        content = as_markup(document, suffix)
    elif suffix in DOCUMENTS:
        content = as_markup(to_document(casebase, audit_keys=True), suffix)
    elif origin.table is not None and suffix in TABLES:
        from cbr.files.save_table import like_its_table

        with at(str(path)):
            content = like_its_table(casebase, suffix)
    else:
        kinds = ", ".join(DOCUMENTS if origin.table is None else TABLES + DOCUMENTS)
        raise InputError(f"{path}: this casebase can be written as {kinds}. Rename it.")
    write_file(path, content)
