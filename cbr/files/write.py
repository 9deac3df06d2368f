"""Writing files: whole or not at all, and never over an input."""

import csv
import io
import json
import os
import re
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bcl.errors import InputError, expect
from cbr.reading.saved_marks import WRITER
from solvers.runtime.limits import check_time, without_collection

FilePath = str | os.PathLike[str]
_FORMULA = re.compile(r"(?![-+]?[$€£¥]?[\d.,’ ]*(\d[eE][-+]?\d+)? ?[%$€£¥]?$)'*[=+\-@\t\r]")
_SHEET = (1_048_576, "rows"), (16_384, "columns"), (32_767, "characters in a cell")
_ESCAPED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _same_file(first: FilePath, second: FilePath) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.isfile(first) and os.path.samefile(first, second)
    # Most file systems of Windows and macOS ignore letter case.
    return os.path.realpath(first).casefold() == os.path.realpath(second).casefold()


def check_outputs(outputs: Sequence[FilePath], inputs: Iterable[FilePath | None]) -> None:
    """Refuse to write over an input, or one output over another."""
    read = [path for path in inputs if path and os.path.exists(path)]
    for at, output in enumerate(outputs):
        expect(output, (str, os.PathLike), "Give the name of the file to write.")
        if os.path.exists(output) and any(_same_file(output, path) for path in read):
            raise InputError(
                f"{output}: that is an input, which is never overwritten. Choose another name."
            )
        if any(_same_file(output, path) for path in outputs[:at]):
            raise InputError(f"{output}: two outputs have that name. Give each its own.")


def write_file(
    path: FilePath, content: str | bytes, inputs: Iterable[FilePath | None] = ()
) -> None:
    """Write `content` to a `path` whole or not at all, and never over one of the `inputs`. A file
    that is replaced keeps its permissions."""
    check_outputs([path], inputs)
    target = Path(path)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(data)
            return
        target = target.resolve()
        old = target.stat() if target.exists() else None
        if old and not os.access(target, os.W_OK):
            raise InputError(f"{path}: it is read-only. Choose another name.")
        partial = target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
        try:
            partial.touch(0o600 if old else 0o666)
            partial.write_bytes(data)
            if old:
                if hasattr(os, "chown"):
                    with suppress(PermissionError):
                        os.chown(partial, -1, old.st_gid)
                        os.chown(partial, old.st_uid, -1)
                partial.chmod(stat.S_IMODE(old.st_mode))
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}). Check the folder.") from None


@without_collection()
def as_markup(document: object, suffix: str) -> str:
    """Return the `document` as JSON if the `suffix` says so, and otherwise as YAML."""
    if suffix.lower() == ".json":
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    import yaml

    def plain(value: object) -> object:
        if isinstance(value, Mapping):
            return {key: plain(entry) for key, entry in value.items()}
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(
        plain(document),
        Dumper=dumper,
        width=100,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
    )


def as_workbook(rows: Sequence[Sequence[object]], name: str | None = None) -> bytes:
    """Return an .xlsx file with these `rows` on a sheet of this `name`. Text stays text, and
    numbers keep all their digits."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    longest = max((len(v) for row in rows for v in row if isinstance(v, str)), default=0)
    for size, (most, what) in zip((len(rows), len(rows[-1]), longest), _SHEET):
        if size > most:
            raise InputError(f"a workbook holds at most {most:,} {what}. Write it as .csv.")
    book, output = Workbook(write_only=True), io.BytesIO()
    book.properties.creator = book.properties.lastModifiedBy = WRITER
    sheet = book.create_sheet(name)

    def cell(value: object) -> object:
        if isinstance(value, float) and float(f"{value:.16g}") != value:  # as openpyxl writes it
            text, kind = repr(value), "n"
        elif isinstance(value, str) and value:  # text that starts with = is still text
            text, kind = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value), "s"
        else:
            return None if value == "" else value
        made = WriteOnlyCell(sheet, text)
        made.data_type = kind
        return made

    try:
        for row in rows:
            check_time()
            sheet.append(list(map(cell, row)))
        book.save(output)
    except OSError as error:
        raise InputError(f"cannot write a temporary file ({error.strerror}). Free space.") from None
    return output.getvalue()


def as_delimited(rows: Iterable[Sequence[object]], separator: str) -> str:
    """Return the `rows` as text with this `separator`. A cell that a spreadsheet would run as a
    formula gets an apostrophe in front."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(map(inert, row) for row in rows)
    return text.getvalue()


def for_spreadsheets(text: str) -> bytes:
    """Return `text` in UTF-8, with the byte-order mark that Excel needs unless it is ASCII."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write_sheet(
    path: FilePath, columns: Mapping[str, Sequence[object]], inputs: Iterable[FilePath | None]
) -> None:
    """Write `columns` of results to a `path` as CSV, TSV or a workbook, never over `inputs`."""
    suffix, rows = Path(path).suffix.lower(), [list(columns), *zip(*columns.values())]
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"{path}: a table is written as .csv, .tsv or .xlsx. Rename it.")
    if suffix == ".xlsx":
        write_file(path, as_workbook(rows), inputs)
    else:
        text = as_delimited(rows, "," if suffix == ".csv" else "\t")
        write_file(path, for_spreadsheets(text), inputs)
