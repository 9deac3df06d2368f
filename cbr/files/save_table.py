"""A casebase's own table, written again so that it reads back as the same casebase."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from bcl.errors import InputError
from bcl.options import either
from cbr.casebase import Casebase
from cbr.files.formats import read_table
from cbr.files.write import as_delimited, as_workbook, for_spreadsheets
from cbr.reading.bands import band_order
from cbr.reading.from_table import from_table
from cbr.reading.numbers import convention, lengths, numbers
from cbr.reading.table import Table, is_flat

_PLAIN = re.compile(r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,9})\.\d{0,14}[1-9]")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")

Columns = dict[str, list[object]]


def _cells(casebase: Casebase, table: Table, native: bool) -> Columns:
    """Return the cells as they were written or, if `native`, as a workbook held them."""
    assert casebase.origin.schema is not None
    positions, filled = casebase.positions, set(map(table.find, casebase.origin.schema.fill))
    written = table.reread() if table.reread else table
    rows = np.searchsorted(written.source_rows, table.source_rows[positions])
    columns = {}
    for name in table.frame.columns:
        if native and name in table.native and name not in filled:
            columns[name] = [table.native[name][at] for at in table.source_rows[positions].tolist()]
            continue
        series = table.frame[name][positions] if name in filled else written.frame[name][rows]
        if series.dtype == pl.List(pl.String):
            series = series.list.join("; ").replace("", "-")
        elif not is_flat(series):
            series = pl.Series([None if c is None else str(c) for c in series.to_list()])
        elif series.dtype == pl.Float32 or series.dtype.is_temporal():
            series = series.cast(pl.String)
        columns[name] = series.to_list()
    return columns


def _unambiguous(cells: list[object], values: Sequence[object], european: bool) -> list[object]:
    """Return the `cells` if they read back as these `values`, and otherwise plain numbers."""
    given = [(at, value) for at, value in enumerate(values) if value is not None]
    texts = pl.Series([str(cells[at]) for at, _ in given], dtype=pl.String)
    mark, wanted = convention(texts, european), [value for _, value in given]
    if mark in (".", ",") and numbers(texts, mark).to_list() == wanted:
        return cells
    if lengths(texts)[0].to_list() == wanted and not band_order(texts.unique().to_list()):
        return cells
    for at, value in given:
        plain = repr(value).replace(".", "," if european else ".")
        cells[at] = plain + "0" if european and _THOUSANDS.fullmatch(plain) else plain
    return cells


def _with_numbers(cells: Sequence[object]) -> list[object]:
    """Return the `cells` as numbers if all are plainly so, and none is like 007."""
    if all(isinstance(cell, str) and _PLAIN.fullmatch(cell) for cell in cells if cell):
        return [cell and (float if "." in str(cell) else int)(str(cell)) for cell in cells]
    return list(cells)


def _content(casebase: Casebase, table: Table, suffix: str) -> bytes:
    """Return the rows of the `table` that the `casebase` still has, in the format of a `suffix`."""
    schema, positions = casebase.origin.schema, casebase.positions.tolist()
    assert schema is not None and schema.outcome_column is not None
    typed, tabbed = suffix in (".xlsx", ".parquet"), suffix == ".tsv"
    usual = (",", ";", "|") if suffix == ".csv" else (",", ";", "|", "\t")
    separator = "\t" if tabbed else str(table.separator) if table.separator in usual else ","
    columns = _cells(casebase, table, suffix == ".xlsx")
    for row, position in enumerate(positions):
        if position in casebase.origin.relabelled:
            columns[schema.outcome_column][row] = casebase.origin.relabelled[position]
            if schema.reason_column:
                columns[schema.reason_column][row] = None
    if casebase.overrules and (column := table.find("overrules")):  # some of those may be gone
        named = casebase.stated_overrulings()
        columns[column] = ["; ".join(named.get(position, ())) or None for position in positions]
    if schema.count is not None:  # its rows were written out, so each is now one case
        columns[schema.count] = ["1"] * len(positions)
        if schema.id_column not in (None, schema.cluster):
            columns[str(schema.id_column)] = [*casebase.ids()]
    european = schema.decimal == "," or (schema.decimal is None and separator == ";")
    worded = {table.find(f.name) for f in casebase.vocabulary if f.kind in ("ordered", "category")}
    for name, cells in columns.items():
        if typed and not table.native and name not in worded:
            cells[:] = _with_numbers(cells)
    for feature in casebase.vocabulary:
        if feature.kind == "numeric":
            cells, values = columns[table.named(feature.name)], casebase.column(feature.name)
            if typed:
                cells[:] = [
                    c if v is None or isinstance(c, timedelta) else v for c, v in zip(cells, values)
                ]
            else:
                cells[:] = _unambiguous(cells, values, european)
    if schema.id_column is not None and schema.id_column == table.id_column:
        del columns[schema.id_column]  # only its source said that it names the cases
    if schema.id_column in (None, table.id_column):
        ids = casebase.ids()
        columns = {"case_id" if table.find("id") else "id": _with_numbers(ids), **columns}
    if suffix == ".parquet":
        return _parquet(columns, table, casebase)
    rows = [*[()] * ((schema.header_row or 1) - 1), list(columns), *zip(*columns.values())]
    if suffix == ".xlsx":
        return as_workbook(rows, table.sheet)
    text = as_delimited(rows, separator)
    try:
        return text.encode(schema.encoding) if schema.encoding else for_spreadsheets(text)
    except UnicodeError:
        raise InputError(f"not all of it can be written in {schema.encoding}. Use .xlsx.") from None


def _parquet(columns: Columns, table: Table, casebase: Casebase) -> bytes:
    """Return the `columns` as Parquet. Those that had a type in the `table` keep it."""
    origin, series = casebase.origin, []
    assert origin.schema is not None
    changed: list[str | None] = []
    if origin.relabelled:
        changed += origin.schema.outcome_column, origin.schema.reason_column
    if casebase.overrules:
        changed.append(table.find("overrules"))
    if origin.schema.count is not None:
        changed += origin.schema.count, origin.schema.id_column
    for name, cells in columns.items():
        own = table.frame.get_column(name, default=None)
        if own is None or own.dtype == pl.String or name in changed:
            series.append(pl.Series(name, cells, strict=False))
        else:
            series.append(own[casebase.positions])
    pl.DataFrame(series).write_parquet(output := io.BytesIO())
    return output.getvalue()


def _difference(casebase: Casebase, back: Casebase) -> str | None:
    """Return in words how the casebase that was read `back` differs, or None if it does not."""
    if len(back) != len(casebase):
        return f"{len(back):,} of its {len(casebase):,} rows would be read as cases"
    for feature in back.vocabulary:
        if feature.name not in casebase.vocabulary:
            return f"{feature.name!r} would become a feature"
    for feature in casebase.vocabulary.unlearned():
        if feature.name not in back.vocabulary:
            if feature.kind != "factor" or any(casebase.column(feature.name)):
                return f"{feature.name!r} would be left out"
            continue
        read = back.vocabulary[back.vocabulary.index(feature.name)]
        pairs = set(zip(casebase.column(feature.name), back.column(feature.name)))
        if feature.kind == "category" and read.kind == "numeric" and len(pairs) > 2:
            return f"{feature.name!r} would become a quantity"
        if feature.kind == "numeric" and any(old != new for old, new in pairs):
            return f"{feature.name!r} would have other values"
        if len({new for _, new in pairs}) < len(pairs):
            return f"values of {feature.name!r} would merge"
        if feature.kind == "ordered" and read.kind == "category" and len(pairs) > 2:
            return f"{feature.name!r} would lose its order"
    return None


def like_its_table(casebase: Casebase, suffix: str) -> bytes:
    """Return a `casebase` as a file of the format that `suffix` names, with its table's other
    columns and an id for each case. Refuse if it would not read back the same."""
    origin = casebase.origin
    assert origin.table is not None and origin.schema is not None and origin.asked is not None
    if not len(casebase):
        raise InputError("no case is left, and a table needs one. Write it as .yaml.")
    content = _content(casebase, origin.table, suffix)
    # What an undeclared column is depends on its cells, and some of those may be gone.
    schema = replace(origin.asked, outcome_column=origin.schema.outcome_column, sheet=None)
    schema = replace(schema, ignore=tuple(filter(origin.table.find, schema.ignore)))
    if schema.positive:  # which may name an outcome that is gone
        schema = replace(schema, positive=(), outcomes=())
    try:
        table = read_table(content, suffix, schema)
        if origin.asked.positive:
            column = pl.Series(origin.schema.outcome_column, casebase.outcomes)
            table = replace(table, stored=table.frame.with_columns(column))
            schema = replace(schema, favours={}, default=None)
        back = Casebase.of(from_table(table, schema)).set_aside(casebase.vocabulary.aside)
        fault = _difference(casebase, back)
    except InputError as error:
        fault = str(error).rstrip(".")
    if fault:
        raise InputError(
            f"it would not read back as the same casebase: {fault}. Declare the columns in a schema"
            f"{either('', ' (see `cbr init`)')}, or write it as .yaml."
        )
    return content
