"""Tables that are already in memory: pandas, Polars and NumPy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from bcl.errors import InputError
from cbr.casebase import Casebase
from cbr.files.columns import from_table
from cbr.files.schema import Schema, text
from cbr.files.table import Table


def _cell(value: Any) -> str | None:
    if isinstance(value, set | frozenset | list | tuple):
        return ";".join(sorted(map(str, value))) or "-"
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return None
    return (
        text(value, "a cell")
        if isinstance(value, float | np.floating) and np.isfinite(value)
        else str(value)
    )


def _series(name: object, cells: Any) -> pl.Series:
    array = np.asarray(cells.to_numpy() if hasattr(cells, "to_numpy") else cells)
    if array.dtype.kind in "iuf" and array.ndim == 1:
        return pl.Series(str(name).strip(), array, nan_to_null=True)
    return pl.Series(str(name).strip(), list(map(_cell, cells)), pl.String)


def as_table(data: Any, y: Any = None, columns: Sequence[str] | None = None) -> Table:
    if hasattr(data, "columns"):
        own = list(data.columns)
        cells = [data[name] for name in own] if len(set(own)) == len(own) else []
    else:
        array = data if isinstance(data, np.ndarray) else np.array(data, object)
        if array.ndim != 2:
            raise InputError("a table must have two dimensions: a row a case, a column a feature.")
        own, cells = [f"x{at}" for at in range(array.shape[1])], list(array.T)
    names = own if columns is None else list(columns)
    if len(names) != len(cells) or len({str(name).strip() for name in names}) < len(names):
        raise InputError(f"the table needs one distinct name for each of its {len(own)} columns.")
    series = list(map(_series, names, cells))
    if y is not None:
        if len(y) != len(data) or "outcome" in names:
            raise InputError(
                "give one outcome for each row, and no column named 'outcome' beside y."
            )
        series.append(_series("outcome", y))
    return Table(pl.DataFrame(series))


def from_frame(
    data: Any, y: Any, columns: Sequence[str] | None, keys: Mapping[str, Any]
) -> Casebase:
    outcome = {} if y is None else {"outcome_column": "outcome"}
    return from_table(as_table(data, y, columns), Schema.parse({**keys, **outcome}))
