"""Writing files: whole or not at all, and never over an input."""

import io
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bcl.errors import InputError
from cbr.files.load import FilePath
from solvers.limits import check_time, without_collection

_FORMULA = re.compile(r"(?![-+]?[\d.]*$)[=+\-@\t\r]")
_SHEET = (1_048_576, "rows"), (16_384, "columns"), (32_767, "characters in a cell")
_ESCAPED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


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


@without_collection()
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


def _workbook(rows: Sequence[Sequence[Any]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    longest = max((len(v) for row in rows for v in row if isinstance(v, str)), default=0)
    for size, (most, what) in zip((len(rows), len(rows[0]), longest), _SHEET):
        if size > most:
            raise InputError(f"a workbook holds at most {most:,} {what}. Write it as .csv.")
    book, output = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if isinstance(value, float) and float(f"{value:.16g}") != value:  # as openpyxl writes it
            text, kind = repr(value), "n"
        elif isinstance(value, str) and value:  # text that starts with = is still text
            text, kind = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value), "s"
        else:
            return None if value == "" else value
        made = WriteOnlyCell(sheet, text)
        made.data_type = kind
        return made

    for row in rows:
        check_time()
        sheet.append(list(map(cell, row)))
    book.save(output)
    return output.getvalue()


def as_table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], suffix: str, separator: str = ","
) -> bytes:
    if suffix.lower() == ".xlsx":
        return _workbook([header, *rows])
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
