"""A table from a file of Stata, SPSS or SAS, with its value labels and missing codes."""

import io
import re
import subprocess
import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec

import polars as pl

from bcl.errors import InputError
from cbr.reading.data_frames import as_table
from cbr.reading.known_words import NON_ANSWER
from cbr.reading.limits import check_size
from cbr.reading.schema import Schema, folded, text
from cbr.reading.table import Table, by_library

# By the ending of a file's name: the program that wrote it, and pyreadstat's function.
PROGRAMS = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}
_TRIAL = (
    "import io, sys, pyreadstat;"
    "pyreadstat.read_sav(io.BytesIO(sys.stdin.buffer.read()), True, output_format='dict')"
)


def _require_whole(data: bytes, suffix: str) -> None:
    """Raise `ValueError` for damage that pyreadstat would overlook, or would not survive."""
    if suffix == ".xpt":
        cut = len(data) % 80 > 0  # the length of its records
    else:
        cut = data.startswith(b"<stata_dta>") and b"</stata_dta>" not in data[-512:]
    if cut:
        raise ValueError("it is cut short")
    if PROGRAMS[suffix][1] == "read_sav":  # a damaged value label ends the process that reads it
        trial = subprocess.run([sys.executable, "-Pc", _TRIAL], input=data, capture_output=True)
        if trial.returncode not in (0, 1):
            raise ValueError("it is damaged")


def _still_a_number(code: float, label: str, others: list[float]) -> bool:
    """Tell whether a label only describes its number, as "10 Very high" and "89 or older" do."""
    near = min(others) - 1 <= code <= max(others) + 1 or code == 0
    says_it = text(code, "a code") in re.findall(r"\d+", label)
    return (near or says_it) and not re.fullmatch(NON_ANSWER, label.casefold())


def _labelled(
    cells: pl.Series, labels: Mapping[float | str, str], ordinal: bool, schema: Schema
) -> pl.Series:
    """Return a column with its `labels` in place of its codes.

    Where only some values have one, the column is a quantity. Labels such as "Refused" are then
    words among its numbers, which the user is asked about.
    """
    labels = {code: label.strip() for code, label in labels.items() if label.strip()}
    blank = set(map(str.casefold, schema.blank_codes(cells.name)))
    used = [code for code in cells.drop_nulls().unique().sort() if code != ""]
    shown = {code: labels.get(code) or text(code, "a code") for code in used}
    shown = {c: s for c, s in shown.items() if blank.isdisjoint([s.casefold(), text(c, "a code")])}
    bare = [code for code in shown if code not in labels]
    own = {folded(name): feature.kind for name, feature in schema.features.items()}
    kind: pl.DataType | type[pl.DataType] = pl.Categorical
    if cells.dtype.is_numeric() and (bare or own.get(folded(cells.name)) == "numeric"):
        kind, declared = pl.String, own.get(folded(cells.name)) == "numeric"
        for code, label in shown.items():
            if declared or _still_a_number(code, label, bare):
                shown[code] = text(code, "a code")
    elif ordinal and len(order := list(dict.fromkeys(shown.values()))) > 2:
        # A code for no answer has no place on the scale, whatever its number.
        answers = not any(re.fullmatch(NON_ANSWER, label.casefold()) for label in order)
        kind = pl.Enum(order) if answers else kind
    if not shown:
        return cells.clear(len(cells))
    return cells.replace_strict(shown, default=None, return_dtype=pl.String).cast(kind)


def read_statistical(data: bytes, suffix: str, schema: Schema, catalog: bytes = b"") -> Table:
    """Read the format that `suffix` names. SAS keeps its value labels in a `catalog`."""
    program, function = PROGRAMS[suffix]
    if not find_spec("pyreadstat"):
        raise InputError(f"{program} files need pyreadstat: pip install 'bcl-cbr[stats]'")
    library = import_module("pyreadstat")
    options = {"encoding": schema.encoding} if schema.encoding and suffix != ".por" else {}
    options["output_format"] = "polars"
    with by_library(f"it is not a {program} file that can be read ({{}}). Save it again."):
        _require_whole(data, suffix)
        _, about = getattr(library, function)(io.BytesIO(data), metadataonly=True, **options)
        check_size(about.number_rows or 0, about.number_columns - 2)
        frame, about = getattr(library, function)(io.BytesIO(data), **options)
        labels = dict(about.variable_value_labels)
        if catalog:
            formats = library.read_sas7bcat(io.BytesIO(catalog), **options)[1].value_labels
            labels |= {n: formats[f] for n, f in about.variable_to_label.items() if f in formats}
    frame = frame.with_columns(
        _labelled(frame[name], own, about.variable_measure.get(name) == "ordinal", schema)
        for name, own in labels.items()
        if not frame[name].dtype.is_temporal()
    )
    table = as_table(frame)
    if program == "Stata" and (lost := [n for n in about.variable_to_label if n not in labels]):
        return table.noting(
            f"The value labels of {lost[0]!r} are not in the file, which may be cut short. Its"
            " codes were read as numbers."
        )
    return table
