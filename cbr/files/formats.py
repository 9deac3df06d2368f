"""Choosing the reader of a table by the ending of its file's name."""

import gzip
import io
from pathlib import Path

from bcl.errors import InputError
from cbr.reading.arff import read_arff
from cbr.reading.data_frames import read_parquet
from cbr.reading.delimited import read_delimited
from cbr.reading.json_lines import read_json_lines
from cbr.reading.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_BYTES, read_bytes
from cbr.reading.schema import Schema
from cbr.reading.stata_spss_sas import PROGRAMS, read_statistical
from cbr.reading.table import Table, by_library, require_polars

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_EXPORT, _UNPACK = "Export its table as CSV or Parquet.", "Unpack it first."
# Formats that are not read: their endings, how their files start, and the remedy.
_NOT_READ: dict[str, tuple[str, tuple[bytes, ...], str]] = {
    "an R data file": (".rds .rda .rdata", (b"RDX", b"X\n\0\0\0"), _EXPORT),
    "an Arrow or Feather file": (".arrow .feather .ipc", (b"ARROW1", b"FEA1"), _EXPORT),
    "an ORC file": (".orc", (), _EXPORT),
    "an Avro file": (".avro", (b"Obj\1",), _EXPORT),
    "an SQLite database": (".sqlite .sqlite3", (b"SQLite format 3",), _EXPORT),
    "a database": (".db .duckdb .sql", (), _EXPORT),
    "an Access database": (".mdb .accdb", (), _EXPORT),
    "a dBase file": (".dbf", (), _EXPORT),
    "an HDF5 file": (".h5 .hdf5 .hdf", (b"\x89HDF",), _EXPORT),
    "a MATLAB file": (".mat", (b"MATLAB 5.0",), _EXPORT),
    "a NumPy file": (".npy .npz", (b"\x93NUMPY",), _EXPORT),
    "a Python pickle": (".pkl .pickle .joblib", (), _EXPORT),
    "a SAS catalog": (".sas7bcat", (), "Give the .sas7bdat file beside it."),
    "a Numbers spreadsheet": (".numbers", (), _EXPORT),
    "a flat OpenDocument file": (".fods", (), "Save it as .ods."),
    "a PDF document": (".pdf", (b"%PDF-",), _EXPORT),
    "a word processor's document": (".doc .docx .odt .rtf", (), _EXPORT),
    "an HTML page": (".html .htm", (b"<!DOCTYPE html", b"<!doctype html", b"<html"), _EXPORT),
    "an XML file": (".xml", (b"<?xml",), _EXPORT),
    "a zip archive": (".zip", (), _UNPACK),
    "a tar archive": (".tar .tgz", (), _UNPACK),
    "a 7-Zip archive": (".7z", (b"7z\xbc\xaf",), _UNPACK),
    "a RAR archive": (".rar", (b"Rar!\x1a",), _UNPACK),
    "a bzip2 file": (".bz2", (), _UNPACK),
    "an xz file": (".xz", (b"\xfd7zXZ",), _UNPACK),
    "a Zstandard file": (".zst", (b"\x28\xb5\x2f\xfd",), _UNPACK),
    "a casebase in gzip": (".json .yaml .yml", (), _UNPACK),
}


def _check_format(suffix: str, data: bytes = b"") -> None:
    for name, (endings, starts, remedy) in _NOT_READ.items():
        if suffix in endings.split() or data.startswith(starts):
            raise InputError(f"it is {name}, which is not read. {remedy}")


def read_table(data: bytes, suffix: str, schema: Schema, catalog: bytes = b"") -> Table:
    """Read a table in the format that `suffix` names. Any other ending means delimited text."""
    require_polars()
    _check_format(suffix, data)
    if suffix in WORKBOOKS:
        from cbr.reading.workbook import read_workbook  # it imports calamine

        return read_workbook(data, schema)
    if suffix == ".arff":
        return read_arff(data, schema)
    if suffix in (".parquet", ".pq"):
        return read_parquet(data, schema.ignore)
    if suffix in (".jsonl", ".ndjson"):
        return read_json_lines(data, schema)
    if suffix in PROGRAMS:
        return read_statistical(data, suffix, schema, catalog)
    return read_delimited(data, schema)


def _unpacked(data: bytes, most: int) -> bytes:
    """Return what a gzip file holds. It is measured first, so that too much is never kept."""
    stated = int.from_bytes(data[-4:], "little")  # the size, if the file is whole and under 4 GB
    with by_library("it is not gzip that can be read ({})."), gzip.open(io.BytesIO(data)) as file:
        size = len(file.read(1))
        while size <= most and not most < stated < 1032 * len(data):  # gzip's greatest ratio
            if not (block := file.read(1 << 20)):
                file.seek(0)
                return file.read()
            size += len(block)
    raise InputError(
        f"it unpacks to more than the limit of {most >> 20:,} MB, or is cut short. Split it or"
        " sample it."
    )


def open_table(path: Path, schema: Schema) -> Table:
    """Read the table in a file, which may be in gzip, unless it is past its format's limit."""
    packed = path.suffix.lower() == ".gz"
    plain = path.with_suffix("") if packed else path
    _check_format(suffix := plain.suffix.lower())
    most = MAX_DOCUMENT_BYTES if suffix in WORKBOOKS else MAX_TABLE_BYTES
    data, catalog = read_bytes(path, most), b""
    if packed or data.startswith(b"\x1f\x8b"):
        data = _unpacked(data, most)
    if suffix == ".sas7bdat":
        beside = plain.with_suffix(".sas7bcat"), plain.with_name("formats.sas7bcat")
        catalog = next((read_bytes(own, most) for own in beside if own.is_file()), b"")
    return read_table(data, suffix, schema, catalog)
