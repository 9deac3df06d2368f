"""Tables that have types of their own: pandas, Polars, NumPy and Parquet."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np
import polars as pl

from bcl.errors import InputError, expect
from bcl.space.vocabulary import column_name
from cbr.reading.schema import text
from cbr.reading.table import Table, by_library, named_table, require_polars
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    import pandas as pd

GivenColumn: TypeAlias = "pd.Series | pl.Series | Array | Sequence[object]"
_LISTS = (set, frozenset, list, tuple, np.ndarray, pl.Series)


def _is_pandas(data: object) -> bool:
    return type(data).__module__.startswith("pandas") or hasattr(data, "iloc")


def _of_objects(cells: Sequence[object]) -> pl.Series:
    """Return Python's own values as a column. Numbers stay numbers, and lists stay lists."""
    cells = [None if c is None or str(c) in ("nan", "<NA>", "NaT") else c for c in cells]
    kinds = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, (*_LISTS, Mapping)) for kind in kinds):
        lists = (c if c is None or isinstance(c, _LISTS) else [c] for c in cells)
        with suppress(InputError):
            entries = [c if c is None else sorted(text(e, "an entry") for e in c) for c in lists]
            return pl.Series(entries, dtype=pl.List(pl.String))
        return pl.DataFrame({"cell": list(map(str, cells))}).to_struct()  # refused unless ignored
    for own, dtype in ((bytes, pl.Binary), (timedelta, pl.Duration), (np.float32, pl.Float32)):
        if kinds and all(issubclass(kind, own) for kind in kinds):
            return _series(pl.Series(cells, dtype=dtype))
    written = (text(c, "a cell") if isinstance(c, float) and np.isfinite(c) else c for c in cells)
    return pl.Series([c if c is None else str(c) for c in written], dtype=pl.String)


def _of_pandas(cells: "pd.Series") -> pl.Series:
    """Convert a pandas column. Polars would need Arrow, and lose the order of categories."""
    if hasattr(cells, "cat"):
        labels = _of_objects(list(cells.cat.categories)).cast(pl.String)
        codes = pl.Series(cells.cat.codes.to_numpy()).cast(pl.Int64).replace(-1, None)
        return labels.gather(codes).cast(pl.Enum(labels) if cells.cat.ordered else pl.Categorical)
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iufbMm":
        return _series(cells.to_numpy())
    if cells.dtype.kind in "iufb" and hasattr(cells.dtype, "numpy_dtype"):
        series = _series(cells.to_numpy(cells.dtype.numpy_dtype, na_value=0))
        return series.scatter(np.flatnonzero(cells.isna()), None)
    if str(cells.dtype).startswith("period"):
        return _series(cells.dt.to_timestamp())
    if str(cells.dtype).startswith(("str", "large_str")):
        return pl.Series(cells.to_numpy(object, na_value=None).tolist(), dtype=pl.String)
    return _of_objects(cells.tolist())


def _series(cells: GivenColumn) -> pl.Series:
    """Convert a column of any library to Polars, in a type that the other readers know."""
    if _is_pandas(cells):
        return _of_pandas(import_module("pandas").Series(cells, copy=False))
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iufbMm":
        unit = f"{cells.dtype.kind}8[us]" if cells.dtype.kind in "Mm" else cells.dtype
        cells = pl.Series(cells.astype(unit, copy=False))
    if not isinstance(cells, pl.Series) or cells.dtype == pl.Object:
        return _of_objects(list(cells))
    if isinstance(cells.dtype, pl.List | pl.Array) and not cells.dtype.inner.is_nested():
        return cells.cast(pl.List(pl.String), strict=False)
    if isinstance(cells.dtype, pl.Duration):
        return cells.dt.total_microseconds() / 86_400e6  # in days
    if cells.dtype == pl.Binary:  # as older programs store text
        with suppress(pl.exceptions.PolarsError):
            return cells.cast(pl.String)
    if isinstance(cells.dtype, pl.Date | pl.Datetime):
        with by_library("a date is out of range ({}). Is its unit of time right?"):
            pl.concat([cells.top_k(1), cells.bottom_k(1)]).cast(pl.String)
    if cells.dtype == pl.Float16:
        cells = cells.cast(pl.Float32)
    return pl.Series(cells.fill_nan(None) if cells.dtype.is_float() else cells)


def _columns(data: object) -> tuple[Sequence[object], Sequence[GivenColumn]]:
    """Return the names and the columns of a frame, a mapping or an array."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if hasattr(data, "iloc") and hasattr(data, "columns") and hasattr(data, "items"):
        return list(map(column_name, data.columns)), [cells for _, cells in data.items()]
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return (frame := pl.DataFrame(data)).columns, frame.get_columns()
    if isinstance(data, Mapping) and all(isinstance(c, _LISTS) for c in data.values()):
        return list(data), [list(c) if isinstance(c, Set) else c for c in data.values()]
    dense = data.toarray() if hasattr(data, "toarray") else data
    array = np.asarray(dense, None if isinstance(dense, np.ndarray) else object)
    if array.dtype.names:
        return list(array.dtype.names), [array[name] for name in array.dtype.names]
    if array.ndim != 2:
        raise InputError(
            "a table needs a row for each case and a column for each feature, which this"
            f" {type(data).__name__} lacks. Give a data frame or an array; for a file, cbr.load."
        )
    return [f"x{at}" for at in range(array.shape[1])], list(array.T)


def _outcomes(y: object, index: "pd.Index | None") -> GivenColumn:
    """Return `y` in the order of the rows, matched by label where both sides have labels."""
    if isinstance(y, pl.LazyFrame) or len(getattr(y, "shape", ())) == 2:
        y, *others = _columns(y)[1] or [None]
        if others:
            raise InputError("y must be one column of outcomes.")
    if isinstance(y, str | Mapping | Set) or not hasattr(y, "__len__"):
        raise InputError("y must list an outcome for each row. Name a column by outcome_column=.")
    if not _is_pandas(y):
        return y if isinstance(y, pl.Series | np.ndarray) else list(cast(Iterable[object], y))
    labels = import_module("pandas").Series(y, copy=False)
    if index is None or not hasattr(y, "iloc") or labels.index.equals(index):
        return labels
    if not (
        labels.index.is_unique and len(labels) == len(index) and labels.index.isin(index).all()
    ):
        raise InputError(
            "y has another index than the table, so their rows cannot be matched. Give them"
            " the same index, or pass y.to_numpy() to match by position."
        )
    return labels.loc[index]


def given_table(
    data: object, y: object, columns: Sequence[str] | None
) -> tuple[Table, list[tuple[str, GivenColumn]]]:
    """Return a frame, a mapping or an array as a table, with any `y` as its column "outcome". Also
    return the name and the cells of each column as the user gave them."""
    require_polars()
    expect(columns, (Iterable, type(None)), "Give the columns' names.")
    if _is_pandas(data) and not hasattr(data, "iloc"):
        raise InputError(f"a {type(data).__name__} is no table. Give its data frame.")
    own, cells = _columns(data)
    names = [str(name) for name in (own if columns is None else columns)]
    if len(names) != len(cells):
        raise InputError(f"the table needs one name for each of its {len(own)} columns.")
    if len(set(map(len, cells))) > 1:
        raise InputError("the table's columns differ in length.")
    index = data.index if hasattr(data, "iloc") and hasattr(data, "index") else None
    if y is not None:
        if "outcome" in map(str.casefold, names):
            raise InputError("the table has a column named 'outcome' beside y. Drop or rename it.")
        names, cells = [*names, "outcome"], [*cells, _outcomes(y, index)]
        if len(cells[-1]) != len(cells[0]):
            raise InputError(
                f"y has {len(cells[-1]):,} outcomes for {len(cells[0]):,} rows. Give one outcome"
                " for each row."
            )
    frame = pl.DataFrame([_series(column).alias(str(at)) for at, column in enumerate(cells)])
    return replace(named_table(names, frame), index=index), list(zip(names, cells))


def as_table(data: object, columns: Sequence[str] | None = None) -> Table:
    """Return a frame, a mapping or an array as a table, whose `columns` may get other names."""
    return given_table(data, None, columns)[0]


def _by_pandas(frame: pl.DataFrame, data: bytes, names: list[str]) -> pl.DataFrame:
    """Read some columns again through pandas, which alone knows their periods or their order."""
    if not (find_spec("pyarrow") and find_spec("pandas")):
        raise InputError(f"only pandas can read {names[0]!r}: pip install pandas pyarrow")
    import_module("pandas").io.parquet.get_engine("pyarrow")  # which teaches Arrow the periods
    own = import_module("pyarrow.parquet").ParquetFile(io.BytesIO(data)).read(names)
    return frame.with_columns(_series(own[name].to_pandas()).alias(name) for name in names)


def read_parquet(data: bytes, ignored: Sequence[str] = ()) -> Table:
    """Read Parquet. What pandas wrote of its index and of the order of categories is kept."""
    with by_library("it is not Parquet that can be read ({}). Save it again."):
        frame = pl.read_parquet(io.BytesIO(data))
        described = json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}"))
        own = {
            column["field_name"]
            for column in described.get("columns", ())
            if (column.get("metadata") or {}).get("ordered") or "period" in column["numpy_type"]
        } & {*frame.columns} - {*ignored}  # a description outlives a column that is dropped
        frame = _by_pandas(frame, data, sorted(own)) if own else frame
        stored = [name for name in described.get("index_columns", ()) if name in frame.columns]
    names = ["index" if name == "__index_level_0__" else name for name in frame.columns]
    index = names[frame.columns.index(stored[0])] if len(stored) == 1 else None
    return replace(as_table(frame, columns=names), id_column=index)
