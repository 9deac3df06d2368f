"""Writing files: whole or not at all, and never over an input."""

import io
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bcl.errors import InputError
from bcl.vocabulary import Vocabulary
from cbr.casebase import Casebase
from cbr.files.dialects import with_cases
from cbr.files.load import DOCUMENTS, FilePath

_FORMULA = re.compile(r"(?![-+]?[\d.]*$)[=+\-@\t\r]")


def write_file(
    path: FilePath, content: str | bytes, inputs: Iterable[FilePath | None] = ()
) -> None:
    target = Path(path)
    if target.exists() and any(p and Path(p).exists() and target.samefile(p) for p in inputs):
        raise InputError(
            f"{path}: that is an input, which is never overwritten. Choose another name."
        )
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(data)
            return
        target = target.resolve()
        partial = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            partial.write_bytes(data)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}). Check the folder.") from None


def as_markup(document: Any, suffix: str) -> str:
    if suffix.lower() == ".json":
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    import yaml

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(entry) for key, entry in value.items()}
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    options: Any = {"sort_keys": False, "allow_unicode": True, "default_flow_style": None}
    return str(yaml.dump(plain(document), Dumper=dumper, width=100, **options))


def as_table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], suffix: str, separator: str = ","
) -> bytes:
    if suffix.lower() == ".xlsx":
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        book, output = Workbook(write_only=True), io.BytesIO()
        sheet = book.create_sheet()

        def cell(value: Any) -> Any:
            if not isinstance(value, str):
                return value
            made = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
            made.data_type = "s"  # text that starts with = is still text
            return made if value else None

        for row in (header, *rows):
            sheet.append(list(map(cell, row)))
        book.save(output)
        return output.getvalue()
    import csv

    text = io.StringIO()
    writer = csv.writer(
        text, delimiter="\t" if suffix.lower() == ".tsv" else separator, lineterminator="\n"
    )
    writer.writerow(header)
    writer.writerows(rows)
    written = text.getvalue()
    return written.encode("utf-8" if written.isascii() else "utf-8-sig")  # Excel needs the mark


def write_sheet(
    path: FilePath, columns: Mapping[str, Sequence[Any]], inputs: Iterable[FilePath | None]
) -> None:
    """Our own table. In CSV, an apostrophe keeps a spreadsheet from running text as a formula."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"{path}: a table is written as .csv, .tsv or .xlsx. Rename it.")

    def inert(value: Any) -> Any:
        return (
            f"'{value}"
            if suffix != ".xlsx" and isinstance(value, str) and _FORMULA.match(value)
            else value
        )

    rows = zip(*(map(inert, column) for column in columns.values()))
    write_file(path, as_table(list(map(inert, columns)), rows, suffix), inputs)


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
