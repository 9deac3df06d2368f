"""Opening a casebase of any format."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from bcl.errors import InputError, at, checking_types
from cbr.casebase import Casebase
from cbr.files.formats import open_table
from cbr.files.write import FilePath
from cbr.reading.contents import Contents, Origin
from cbr.reading.dialects import in_our_structure
from cbr.reading.document import from_entries
from cbr.reading.markup import read_markup
from cbr.reading.schema import Schema, fills, items, mapping, texts

DOCUMENTS = (".yaml", ".yml", ".json")


def _read(path: Path, declarations: Mapping[str, Any], schema: Schema | None) -> Contents:
    if path.suffix.lower() not in DOCUMENTS:
        from cbr.reading.columns import from_table

        schema = schema or Schema.parse(declarations)
        return from_table(open_table(path, schema), schema, path)
    given = read_markup(path, Schema.parse(declarations).encoding)
    document, notes = in_our_structure(given)
    own = Schema.parse({**document, **declarations})
    if "cases" not in document:
        raise InputError("it has no `cases`. List them there; a schema goes after --schema.")
    tabular = (
        own.ignore,
        own.fill,
        own.missing not in (None, "unknown"),
        own.outcome_column,
        own.blank_values,
        own.count,
    )
    if any(tabular) or own.no_header or own.header_row:
        raise InputError("options for a table's columns and blanks do not apply to this format.")
    origin = Origin(path=path, document=given)
    casebase = from_entries(items(document["cases"], "cases"), schema or own, origin)
    return replace(casebase, notes=(*notes, *casebase.notes))


@checking_types
def load(
    path: FilePath,
    schema: FilePath | Mapping[str, Any] | None = None,
    aside: Iterable[str] = (),
    **options: Any,
) -> Casebase:
    """Read YAML, JSON or a table in any known format from a `path`, with a `schema` as a file
    or a mapping.

    `options` are schema keys. They override the schema's, but add to its `ignore`, `fill`,
    `blank_values`, `protected` and `by`. `aside` names columns, such as a year or a weight, that
    are features only if declared so.
    """
    declarations = schema if isinstance(schema, Mapping) else {}
    if isinstance(schema, str | PathLike):
        with at(str(schema)):
            declarations = mapping(read_markup(Path(schema)), "a schema")
            Schema.parse(declarations)
    given = {
        key: value
        for key, value in options.items()
        if value is not None
        and (key == "protected" or not (isinstance(value, tuple | list | dict) and not value))
    }
    with at(str(path)):
        if "fill" in given:
            given["fill"] = {**fills(declarations.get("fill")), **fills(given["fill"])}
        for key in ("blank_values", "protected", "by"):
            if given.get(key):
                given[key] = [*texts(declarations.get(key) or None, key), *texts(given[key], key)]
        unused = []
        if Path(path).suffix.lower() not in DOCUMENTS:
            declared = {name.casefold() for name in Schema.parse(declarations).features}
            ignored = [
                name
                for keys in (declarations, given)
                for name in texts(keys.get("ignore"), "ignore")
            ]
            unused = [
                name for name in aside if name.casefold() not in declared and name not in ignored
            ]
            given["ignore"] = ignored + unused
        casebase = Casebase.of(_read(Path(path), {**declarations, **given}, None))
    notes = [
        f"Column {name!r} has another job here, so it is left out of the comparison. Declare it in"
        " a schema to compare it too."
        for name in unused
    ]
    if schema is None and casebase.origin.table is not None:
        for suffix in DOCUMENTS:
            if (beside := Path(path).with_suffix(f".schema{suffix}")).is_file():
                notes.append(
                    f"{beside} lies beside the table and was not used. Add --schema {beside} to"
                    " use it."
                )
    schema_path = Path(schema) if isinstance(schema, str | PathLike) else None
    origin = replace(casebase.origin, schema_path=schema_path)
    return replace(casebase, origin=origin, notes=(*casebase.notes, *notes))


@checking_types
def load_cases(path: FilePath, like: Casebase) -> Casebase:
    """Read new cases from a `path`, by the features of the casebase that they are `like`. Their
    outcomes may be missing."""
    with at(str(path)):
        return Casebase.of(_read(Path(path), {}, like.schema_for_new_cases()))
