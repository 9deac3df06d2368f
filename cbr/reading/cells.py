"""What one column's cells hold: numbers or words, blanks, or no feature at all."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from bcl.space.features import YES_NO
from cbr.reading.assemble import Column
from cbr.reading.bands import band_order
from cbr.reading.dates import are_dates, are_numbered_dates
from cbr.reading.numbers import convention, numbers
from cbr.reading.table import folded
from solvers.dominance.bitsets import Array

DETAILS = ("name", "citation", "note")
NO_VALUE = ["na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—", "."]
NO_VALUE += ["#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]  # blank in a workbook too
_REMARKS = ("notes", "remark", "remarks", "comment", "comments", "description")
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|identifier|ref\.?|reference|no\.|nr\.?)|.*#|index|unnamed.*|row.?names?"
    r"|(case|row|record|docket|file|serial|ref|reference|account)([\W_]?(no|nr|num|number))?)"
    r"|.*[a-z](ID|Id)"
)
_CODE = re.compile(r"(7+|8+|9+)[6-9]|-(1|[7-9]|7{2,}|8{2,}|9+[6-9])")
_MAX_BANDS = 5000  # a guess


class Cells:
    """One column, as numbers if every cell is plainly one, and otherwise as distinct texts.

    `codes` are the values that stand for a blank.
    """

    def __init__(
        self, series: pl.Series, as_text: bool, european: bool, codes: Sequence[str] = ()
    ) -> None:
        self.name, self.dtype, self.european = series.name, series.dtype, european
        self.plain: Array | None = None  # without the blanks
        self.all_distinct = False  # whole numbers that may yet be identifiers
        self.categorical = isinstance(series.dtype, pl.Enum | pl.Categorical)
        self._codes = pl.Series(codes, dtype=pl.String) if codes else None
        if series.dtype == pl.Boolean:
            series = series.cast(pl.String).str.to_titlecase()
        elif not (as_text or self.categorical) and (parsed := self._parsed(series)) is not None:
            values = parsed.to_numpy() if not parsed.has_nulls() else parsed.fill_null(0).to_numpy()
            self.blanks = parsed.is_null().to_numpy() if parsed.has_nulls() else None
            if self._codes is not None:
                coded = np.isin(values, numbers(self._codes, ".").drop_nulls().to_numpy())
                self.blanks = coded if self.blanks is None else coded | self.blanks
            self._all = values
            self.plain = values if self.blanks is None else values[~self.blanks]
            self.numbers = Column.of_numbers(self.plain)
            return
        if series.dtype.is_integer() and not series.has_nulls():
            whole = Column.of_numbers(series.to_numpy())
            distinct, self.codes = pl.Series(whole.texts(), dtype=pl.String), whole.codes
        else:
            cells = series.cast(pl.String).fill_null("")
            distinct = cells.unique().sort()
            self.codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        self.texts = _tidy(distinct)
        absent = self._absent.to_numpy()
        self.blanks = absent[self.codes] if absent.any() else None

    def _parsed(self, series: pl.Series) -> pl.Series | None:
        if series.dtype == pl.Int32:
            return series
        written = series.dtype == pl.String
        if not written and not series.dtype.is_numeric():
            return None
        if series.dtype == pl.Float32:  # as it prints, since 0.1 was meant and not 0.100000001
            fraction = series.cast(pl.String).cast(pl.Float64)
            series = fraction.zip_with(series != series.round(), series.cast(pl.Float64))
        for kind in [pl.Int32] if self.european and written else [pl.Int32, pl.Float64]:
            if kind is pl.Int32 and not (written or series.dtype.is_integer()):
                continue
            start = series.head(50)
            if start.cast(kind, strict=False).null_count() == start.null_count():
                parsed = series.cast(kind, strict=False)
                whole = parsed.null_count() == series.null_count() < len(series)
                if whole and (kind is pl.Int32 or parsed.abs().lt(2**53).all()):
                    return parsed
        return None

    @cached_property
    def _absent(self) -> pl.Series:
        """Which distinct texts give no value. Markers like "n/a" count among numbers, bands
        and yes/no."""
        lower = self.texts.str.to_lowercase()
        empty = lower == ""
        if self._codes is not None:
            empty |= lower.is_in(self._codes.str.to_lowercase().implode())
            for mark in ",." if self.european else ".":
                coded = numbers(lower, mark).is_in(numbers(self._codes, ".").implode())
                empty |= coded.fill_null(False)
        marked = empty | lower.is_in(NO_VALUE)
        if not (marked & ~empty).any():
            return empty
        rest = lower.filter(~marked)
        if not len(rest):
            return empty
        typed = rest.is_in(list(YES_NO)).all() or convention(rest, self.european)
        return marked if typed or self._bands(rest) else empty

    @staticmethod
    def _bands(texts: pl.Series) -> list[str] | None:
        spellings = {text.casefold(): text for text in texts.head(_MAX_BANDS + 1)}
        return band_order(list(spellings.values())) if len(texts) <= _MAX_BANDS else None

    @cached_property
    def _given(self) -> pl.Series:
        return self.texts.filter(~self._absent)

    @cached_property
    def order(self) -> list[str] | None:
        """The values from least to most, for an ordered categorical or for bands."""
        if self.plain is not None or self._given.str.to_lowercase().is_in(list(YES_NO)).all():
            return None
        if isinstance(self.dtype, pl.Enum):
            return list(dict.fromkeys(_tidy(self.dtype.categories)))
        bands = self._bands(self._given)
        return None if bands and convention(self._given, True) else bands  # 5% is a number

    def mark(self) -> str | None:
        """The decimal mark that this column is evidence of."""
        if self.plain is not None:
            return "." if self.plain.dtype.kind == "f" else None
        mark = convention(self._given, True)
        return mark if mark in (".", ",") and self._given.str.contains("[.,]").any() else None

    def number_column(self, rows: Array) -> Column:
        """Pre: the cells are plain, and none of these rows is blank."""
        assert self.plain is not None
        return self.numbers if len(rows) == len(self.plain) else Column.of_numbers(self._all[rows])

    def text_column(self, rows: Array) -> Column:
        """With "" for a blank."""
        codes = self.codes if len(rows) == len(self.codes) else self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        texts = self.texts if self.blanks is None else self.texts.clone().set(self._absent, "")
        merged = Column.of_texts(texts.filter(used).to_list())
        renumbered = np.zeros(len(used), np.int32)
        renumbered[used] = merged.codes
        return Column(merged.values, renumbered.take(codes))

    def left_out_as(self, count: int) -> str | None:
        """Why an undeclared column is no feature, if it is none."""
        name = self.name
        named = ID_NAME.fullmatch(name) is not None
        if self.dtype.is_temporal():
            return "holds dates"
        if self.plain is not None:
            values = self.plain
        else:
            given = self._given
            if not len(given):
                return "is empty" if count else None
            if folded(name) != "id" and given.str.to_lowercase().is_in([*YES_NO, *NO_VALUE]).all():
                return None
            if are_dates(given.filter(~given.str.to_lowercase().is_in(NO_VALUE))):  # type: ignore[arg-type]
                return "holds dates"
            if folded(name) in DETAILS:
                return "describes the case"
            parsed = numbers(given, self.mark() or ".").drop_nulls()
            if len(parsed) * 2 <= len(given) or self.categorical:
                if folded(name) in _REMARKS:
                    return "describes the case"
                scattered = len(given) == count >= 6 or (count >= 20 and len(given) * 2 > count)
                scattered = scattered and self.order is None
                return "looks like an identifier" if named or scattered else None
            values = parsed.to_numpy()
        if are_numbered_dates(name, values):
            return "seems to hold dates as numbers (if not, declare it under `dimensions`)"
        if not len(values) or (values.dtype.kind == "f" and (values != values.round()).any()):
            return None
        low, high = float(values.min()), float(values.max())
        if named and (low < 0 or high > 1 or count <= 2):
            return "looks like an identifier"
        # The start of a long column usually shows a repeat without sorting all of it.
        if count >= 10 and all(len(np.unique(values[:n])) == n for n in (min(count, 2000), count)):
            if high - low < 1.5 * count and not 1 < low < 1000:
                return "looks like an identifier"
            self.all_distinct = count >= 30
        return None


def _tidy(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()


def likely_codes(values: Array) -> list[int]:
    """Of a column's sorted distinct numbers, those like 9999 or -1 that lie far from the rest."""
    if len(values) < 3:
        return []
    ends = {*values[:4].tolist(), *values[-4:].tolist()}
    codes = sorted(int(v) for v in ends if v % 1 == 0 and _CODE.fullmatch(str(int(v))))
    rest = values[~np.isin(values, [code for code in codes if code < 0])] if codes else values[:0]
    high = []
    while len(rest) > 2 and rest[-1] in codes and rest[-1] > 0:
        high.append(int(rest[-1]))
        rest = rest[:-1]
    if len(rest) < 2:
        return []
    low = [code for code in codes if code < 0] if rest[0] >= 0 and len(rest) > 2 else []
    return low + sorted(code for code in high if code > 2.5 * rest[-1])
