"""What one column's cells hold: numbers or words, blanks, or no feature at all."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from bcl.vocabulary import YES_NO
from cbr.files.assemble import Column
from cbr.files.numbers import convention, numbers
from cbr.files.table import folded
from solvers.bitsets import Array

DETAILS = ("name", "citation", "note")
NO_VALUE = ["na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—", "."]
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|identifier|ref\.?|reference|no\.|nr\.?)|.*#|index|unnamed.*"
    r"|(case|row|record|docket|file|serial|ref|reference|account)([\W_]?(no|nr|num|number))?)"
    r"|.*[a-z](ID|Id)"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    r"(\d{4}[/-]\d\d?[/-]\d\d?|\d\d?[./-]\d\d?[./-](\d\d){1,2})([ T].*)?|\d{4}-(0\d|1[0-2])"
    rf"|(\d\d?(st|nd|rd|th|\.)?[ -])?{_MONTH}[ -](\d\d?(st|nd|rd|th)?,? )?(\d\d){{1,2}}",
    re.IGNORECASE,
)


class Cells:
    """One column, as numbers if every cell is plainly one, and otherwise as distinct texts."""

    def __init__(self, series: pl.Series, as_text: bool, european: bool) -> None:
        self.name, self.european = series.name, european
        self.plain: Array | None = None
        self.all_distinct = False  # whole numbers that may yet be identifiers
        if not as_text and (parsed := self._parsed(series)) is not None:
            self.plain = parsed.to_numpy()
            self.numbers = Column.of_numbers(self.plain)
            return
        cells = series.cast(pl.String).fill_null("")
        distinct = cells.unique().sort()
        self.codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        self.texts = distinct.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()

    def _parsed(self, series: pl.Series) -> pl.Series | None:
        for kind in [pl.Int32] if self.european else [pl.Int32, pl.Float64]:
            if kind is pl.Int32 and series.dtype.is_float():
                continue
            if not series.head(50).cast(kind, strict=False).null_count():
                parsed = series.cast(kind, strict=False)
                if not parsed.null_count() and (kind is pl.Int32 or parsed.abs().le(2**53).all()):
                    return parsed
        return None

    @cached_property
    def _absent(self) -> pl.Series:
        """Which distinct texts give no value. Markers like "n/a" count among numbers and yes/no."""
        lower = self.texts.str.to_lowercase()
        marked = lower.is_in(["", *NO_VALUE])
        rest = lower.filter(~marked)
        typed = len(rest) and (rest.is_in(list(YES_NO)).all() or convention(rest, self.european))
        return marked if typed else lower == ""

    def blanks(self) -> Array:
        if self.plain is not None:
            return np.zeros(len(self.plain), bool)
        blank: Array = self._absent.to_numpy()[self.codes]
        return blank

    def mark(self) -> str | None:
        """The decimal mark that this column is evidence of."""
        if self.plain is not None:
            return "." if self.plain.dtype.kind == "f" else None
        given = self.texts.filter(~self._absent)
        mark = convention(given, True)
        return mark if mark in (".", ",") and given.str.contains("[.,]").any() else None

    def text_column(self, rows: Array) -> Column:
        codes = self.codes if len(rows) == len(self.codes) else self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        merged = Column.of_texts(self.texts.filter(used).to_list())
        renumbered = np.zeros(len(used), np.int32)
        renumbered[used] = merged.codes
        return Column(merged.values, renumbered.take(codes))

    def left_out_as(self, count: int) -> str | None:
        """Why an undeclared column is no feature, if it is none."""
        name = self.name
        named = _ID_NAME.fullmatch(name) is not None
        if self.plain is not None:
            values = self.plain
        else:
            given = self.texts.filter(self.texts != "")
            if not len(given):
                return "is empty" if count else None
            if folded(name) != "id" and given.str.to_lowercase().is_in([*YES_NO, *NO_VALUE]).all():
                return None
            dated = given.filter(given != "00:00:00")  # a workbook's date before 1900
            if len(dated) and all(map(_DATE.fullmatch, dated)):
                return "holds dates"
            if folded(name) in DETAILS:
                return "describes the case"
            parsed = numbers(given, self.mark() or ".").drop_nulls()
            if len(parsed) * 2 <= len(given):
                scattered = len(given) == count >= 6 or (count >= 20 and len(given) * 2 > count)
                return "looks like an identifier" if named or scattered else None
            values = parsed.to_numpy()
        if not count or (values.dtype.kind == "f" and (values != values.round()).any()):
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
