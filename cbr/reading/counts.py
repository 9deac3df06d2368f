"""Tables in which each row stands for a number of cases."""

import math
import re
from dataclasses import replace

import numpy as np
import polars as pl

from bcl.errors import InputError
from bcl.options import option
from cbr.reading.contents import Contents
from cbr.reading.known_words import COUNT_NAME
from cbr.reading.limits import check_size
from cbr.reading.schema import Schema, words
from cbr.reading.table import Table, numbered
from solvers.dominance.sorting import distinct

_FEW = 20  # values of a column, up to which cases may have been tallied by it
_TALLIED = 8, 100_000  # rows of a table of counts that is known by its shape alone


def _has_whole_numbers(contents: Contents, index: int) -> bool:
    seen = contents.vocabulary[index].seen
    return seen is not None and seen[0] >= 0 and seen[2]


def _tally(contents: Contents, table: Table, index: int) -> tuple[bool, bool]:
    """Judge the table without the feature at `index`, and return two flags. The first says that it
    looks like a tally: no row repeats, but many differ only in their outcome. The second says that
    most combinations of its values occur."""
    groups = [name for name in (*contents.protected, *contents.by) if table.find(name)]
    columns = [contents.outcomes, *np.delete(contents.ranks, index, axis=1).T]
    columns += (table.distinct(name, contents.positions)[1] for name in groups)
    size, values = len(contents.ranks), [len(np.unique(column)) for column in columns]
    if len(columns) < 2 or max(values) > max(_FEW, size / 4):
        return False, False
    whole, merits = (len(distinct(np.array(own).T)[0]) for own in (columns, columns[1:]))
    return merits <= 0.75 * size and whole == size, whole == size >= 0.75 * math.prod(values)


def check_for_counts(contents: Contents, table: Table, schema: Schema) -> Contents:
    """Return the `contents`, unless an undeclared feature seems to say how many cases each row
    stands for. It is refused if both its name and the table's shape suggest that, and gets a note
    if only one of them does."""
    vocabulary, notes = contents.vocabulary, list(contents.notes)
    shaped = _TALLIED[0] <= len(contents.ranks) <= _TALLIED[1] and len(vocabulary) <= _FEW
    many = [i for i, feature in enumerate(vocabulary) if len(feature.values) > len(table) / 3]
    for index, name in enumerate(vocabulary.names):
        if name in schema.features or not _has_whole_numbers(contents, index):
            continue
        named = bool(re.fullmatch(COUNT_NAME, words(name)))
        if not (named or (shaped and many == [index])):
            continue
        tallied, complete = _tally(contents, table, index)
        remedy = f"If it says how many cases each row stands for, add {option('count', name)}."
        if named and tallied:
            raise InputError(
                f"the column {name!r} looks like counts of cases. {remedy} If it is a merit,"
                f" declare it under `dimensions` in a schema; or add {option('ignore', name)}."
            )
        if named or (tallied and complete):
            notes.append(f"Column {name!r} is compared as a merit. {remedy}")
    return replace(contents, notes=tuple(notes))


def written_out(contents: Contents, table: Table, column: str) -> Contents:
    """Return the `contents` with each row repeated as often as its cell in `column` says."""
    cells, origin = table.values(column, contents.positions), contents.origin
    for position, cell in zip(contents.positions.tolist(), cells):
        whole = cell.isdecimal() if isinstance(cell, str) else cell is not None and cell % 1 == 0
        if not whole or float(cell or 0) < 0:
            raise InputError(
                f"{table.where([position])}, column {column!r}: a count must be a whole number,"
                f" 0 or more, and this is {cell or 'blank'}."
            )
    counts = np.array(cells, float)
    if not counts.any():
        raise InputError(f"every count in {column!r} is 0, so there are no cases.")
    check_size(int(counts.sum()), len(contents.vocabulary))
    rows = np.repeat(np.arange(len(counts)), counts.astype(int))
    sources = contents.positions[rows]
    names = pl.Series(list(map(origin.id, contents.positions.tolist())))
    listed = list(enumerate(sources.tolist())) if origin.reasons or origin.details else []
    table = table.take(sources)
    origin = replace(
        origin,
        ids=numbered(names.gather(rows)),
        reasons={row: origin.reasons[at] for row, at in listed if at in origin.reasons},
        details={row: origin.details[at] for row, at in listed if at in origin.details},
        lines=table.lines,
        table=table,
    )
    return replace(contents.take(rows), positions=np.arange(len(rows)), origin=origin)
