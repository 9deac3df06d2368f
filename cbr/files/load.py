"""Opening a casebase of any format."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from bcl.errors import InputError, at
from cbr.casebase import Casebase, Origin
from cbr.files.dialects import in_our_structure
from cbr.files.document import from_entries
from cbr.files.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_BYTES, read_bytes
from cbr.files.markup import read_markup
from cbr.files.schema import Schema, items, mapping, texts

FilePath = str | PathLike[str]
DOCUMENTS = (".yaml", ".yml", ".json")


def _read(path: Path, declarations: Mapping[str, Any], schema: Schema | None) -> Casebase:
    if path.suffix.lower() not in DOCUMENTS:
        from cbr.files.columns import from_table
        from cbr.files.delimited import read_delimited
        from cbr.files.workbook import WORKBOOKS, read_workbook

        schema = schema or Schema.parse(declarations)
        if path.suffix.lower() in WORKBOOKS:
            table = read_workbook(read_bytes(path, MAX_DOCUMENT_BYTES), schema.sheet)
        else:
            table = read_delimited(read_bytes(path, MAX_TABLE_BYTES))
        return from_table(table, schema, path)
    given = read_markup(path)
    document, notes = in_our_structure(given)
    own = Schema.parse({**document, **declarations})
    if "cases" not in document:
        raise InputError("it has no `cases`. List them there; a schema goes after --schema.")
    if own.ignore or own.fill or own.missing or own.outcome_column:
        raise InputError("options for a table's columns and blanks do not apply to this format.")
    origin = Origin(path=path, document=given)
    casebase = from_entries(items(document["cases"], "cases"), schema or own, origin)
    return replace(casebase, notes=(*notes, *casebase.notes))


def load(
    path: FilePath,
    schema: FilePath | Mapping[str, Any] | None = None,
    aside: Iterable[str] = (),
    **options: Any,
) -> Casebase:
    """Read YAML, JSON, CSV, TSV or xlsx. `options` are schema keys, and override the schema.

    `aside` names columns, such as a year or a weight, that are features only if declared so.
    """
    declarations = schema if isinstance(schema, Mapping) else {}
    if isinstance(schema, str | PathLike):
        with at(str(schema)):
            declarations = mapping(read_markup(Path(schema)), "a schema")
            Schema.parse(declarations)
    given = {key: value for key, value in options.items() if value not in (None, (), [], {})}
    with at(str(path)):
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
        casebase = _read(Path(path), {**declarations, **given}, None)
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
    return replace(casebase, notes=(*casebase.notes, *notes))


def load_cases(path: FilePath, like: Casebase) -> Casebase:
    """Read new cases, whose outcomes may be missing, by the features of a known casebase."""
    with at(str(path)):
        return _read(Path(path), {}, (like.origin.schema or Schema()).for_new_cases(like))
