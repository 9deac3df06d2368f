"""Opening a casebase of any format."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from bcl.errors import InputError, at, checking_types
from bcl.options import either, option
from cbr.casebase import Casebase
from cbr.files.write import FilePath
from cbr.reading.contents import Contents, Origin
from cbr.reading.document import from_entries
from cbr.reading.other_tools import in_our_structure
from cbr.reading.schema import Schema, fills, items, mapping, texts
from cbr.reading.yaml_json import read_markup

DOCUMENTS = (".yaml", ".yml", ".json")


def _read(path: Path, declarations: Mapping[str, object], schema: Schema | None) -> Contents:
    """Read a file by the `declarations` or, if it holds new cases, by their `schema`."""
    if path.suffix.lower() not in DOCUMENTS:
        from cbr.files.formats import open_table  # these two import Polars
        from cbr.reading.from_table import from_table

        schema = schema or Schema.parse(declarations)
        return from_table(open_table(path, schema), schema, path)
    given = read_markup(path, Schema.parse(declarations).encoding)
    document, notes = in_our_structure(given)
    own = Schema.parse({**document, **declarations})
    if "cases" not in document:
        place = either("is given as `schema`", "goes after --schema")
        raise InputError(f"it has no `cases`. List them there; a schema {place}.")
    columns = own.ignore or own.outcome_column or own.count or own.no_header or own.header_row
    if columns or own.fill or own.blank_values or own.missing not in (None, "unknown"):
        raise InputError("options for a table's columns and blanks do not apply to this format.")
    origin = Origin(path=path, document=given)
    casebase = from_entries(items(document["cases"], "cases"), schema or own, origin)
    return replace(casebase, notes=(*notes, *casebase.notes))


def _overrides(options: Mapping[str, object], declared: Mapping[str, object]) -> dict[str, object]:
    """Return the `options` that were given. Those that add to the `declared` keys include them."""
    given = {
        key: value
        for key, value in options.items()
        if value is not None
        and (key == "protected" or not (isinstance(value, tuple | list | dict) and not value))
    }
    if "fill" in given:
        given["fill"] = {**fills(declared.get("fill")), **fills(given["fill"])}
    for key in ("ignore", "blank_values", "protected", "by"):
        own = given.get(key)
        if not (isinstance(own, str) and own == "") and (added := texts(own, key)):
            given[key] = [*texts(declared.get(key) or None, key), *added]
    return given


@checking_types
def load(
    path: FilePath,
    schema: FilePath | Mapping[str, object] | None = None,
    aside: Iterable[str] = (),
    **options: object,
) -> Casebase:
    """Read YAML, JSON or a table in any known format from a `path`, with a `schema` as a file
    or a mapping.

    `options` are schema keys. They override the schema's, but add to its `ignore`, `fill`,
    `blank_values`, `protected` and `by`. `aside` names columns, such as a year or a weight, that
    are features only if declared so.
    """
    declarations = schema if isinstance(schema, Mapping) else {}
    schema_path = Path(schema) if isinstance(schema, str | PathLike) else None
    if schema_path:
        with at(str(schema)):
            declarations = mapping(read_markup(schema_path), "a schema")
            Schema.parse(declarations)
    with at(str(path)):
        keys, unused = {**declarations, **_overrides(options, declarations)}, []
        if Path(path).suffix.lower() not in DOCUMENTS:
            declared = {name.casefold() for name in Schema.parse(declarations).features}
            ignored = texts(keys.get("ignore"), "ignore")
            unused = [n for n in aside if n.casefold() not in declared and n not in ignored]
            keys["ignore"] = ignored + unused
        casebase = Casebase.of(_read(Path(path), keys, None))
    notes = [
        f"Column {name!r} has another job here, so it is left out of the comparison. Declare it in"
        " a schema to compare it too."
        for name in unused
    ]
    if schema is None and casebase.origin.table is not None:
        for suffix in DOCUMENTS:
            if (beside := Path(path).with_suffix(f".schema{suffix}")).is_file():
                remedy = f"Add {option('schema', str(beside))} to use it."
                notes.append(f"{beside} lies beside the table and was not used. {remedy}")
    origin = replace(casebase.origin, schema_path=schema_path)
    return replace(casebase, origin=origin, notes=(*casebase.notes, *notes))


@checking_types
def load_cases(path: FilePath, like: Casebase, unseen_as_blank: bool = False) -> Casebase:
    """Read new cases from a `path`, by the features of the casebase that they are `like`. Their
    outcomes may be missing. A value that is new to a category whose order was learned is an error
    or, with `unseen_as_blank`, a blank."""
    with at(str(path)):
        return Casebase.of(_read(Path(path), {}, like.schema_for_new_cases(unseen_as_blank)))
