"""From a user's frame or array to a casebase that remembers the type of its outcomes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import polars as pl

from bcl.space.features import YES_NO
from cbr.reading.contents import Contents
from cbr.reading.data_frames import GivenColumn, given_table
from cbr.reading.from_table import from_table
from cbr.reading.labels import OwnLabels
from cbr.reading.schema import Schema, folded


def _like(label: str, known: object, categories: Sequence[object]) -> object:
    """Return the value of an outcome that no case has, in the type of a `known` one, or None."""
    if listed := [value for value in categories if str(value) == label]:
        return listed[0]
    if isinstance(known, bool):
        return YES_NO.get(label.casefold())
    with suppress(ValueError):  # it may be named in words, as "not 5" is
        return type(known)(label) if isinstance(known, int | float | str) else None
    return None


def _own_labels(contents: Contents, given: GivenColumn) -> OwnLabels:
    """Return the value that stands for each outcome among the cells that the user has `given`."""
    table, schema = contents.origin.table, contents.origin.schema
    labels = contents.vocabulary.outcomes
    assert table is not None and schema is not None and schema.outcome_column is not None
    first = np.full(len(labels), -1)
    first[contents.outcomes[::-1]] = contents.positions[::-1]
    used = np.flatnonzero(first >= 0).tolist()
    column = table.frame[schema.outcome_column]
    merged = schema.positive and column[contents.positions].n_unique() > len(used)
    if merged or schema.outcome_column in map(table.find, schema.fill):
        return OwnLabels()  # no one value of the user's stands for each outcome
    cells = getattr(given, "iloc", given)
    found = (cells[row] for row in table.source_rows[first[used]].tolist())
    values = {labels[x]: v.item() if isinstance(v, np.generic) else v for x, v in zip(used, found)}
    dtype = getattr(given, "dtype", None)
    listed = () if isinstance(dtype, pl.Categorical) else getattr(dtype, "categories", ())
    known, categories = values[labels[used[0]]], list(listed)
    for label in labels:
        if label not in values and (value := _like(label, known, categories)) is not None:
            values[label] = value
    return OwnLabels(values, dtype)


def from_frame(data: object, y: object, columns: Sequence[str] | None, schema: Schema) -> Contents:
    """Return the casebase in a frame, a mapping or an array, with its outcomes there or in `y`."""
    table, given = given_table(data, y, columns)
    contents = from_table(table, schema)
    assert contents.origin.schema is not None
    wanted = folded(str(contents.origin.schema.outcome_column))
    own = [cells for name, cells in given if folded(normalize("NFC", name)) == wanted]
    labels = _own_labels(contents, own[0]) if own else OwnLabels()
    return replace(contents, origin=replace(contents.origin, labels=labels))
