"""A table from JSON lines, in which each line is an object and each key a column."""

import io
from dataclasses import replace

import numpy as np
import polars as pl

from bcl.errors import InputError
from cbr.reading.data_frames import as_table
from cbr.reading.decoding import as_utf_8
from cbr.reading.schema import Schema
from cbr.reading.table import EMPTY, Table, by_library


def read_json_lines(given: bytes, schema: Schema) -> Table:
    """Read JSON lines. A key that a line lacks is blank there."""
    data, notes = as_utf_8(given, schema.encoding)
    lines = [line for line, text in enumerate(io.BytesIO(data), 1) if text.strip()]
    if not lines:
        raise InputError(EMPTY)
    with by_library(
        "it is not JSON lines ({}). Put one object on each line, and null for a blank."
    ):
        frame = pl.read_ndjson(io.BytesIO(data), infer_schema_length=None)
    numbered = np.array(lines) if len(lines) == frame.height else None
    return replace(as_table(frame), lines=numbered).noting(*notes)
