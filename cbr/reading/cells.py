"""One typed column, from any source: its numbers or its distinct words, and its blanks."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from bcl.space.features import YES_NO
from cbr.reading.assemble import Column
from cbr.reading.bands import band_order
from cbr.reading.numbers import EXACT, convention, is_padded, lengths, most_numbers, numbers
from cbr.reading.scales import on_a_scale
from cbr.reading.words import DASHES, NO_VALUE
from solvers.dominance.bitsets import Array

_MAX_BANDS, _MAX_SCALE = 5000, 30  # distinct texts; guesses


class Cells:
    """One column, as numbers if every cell is plainly one, and otherwise as distinct texts.

    `codes` are the values that stand for a blank.
    """

    def __init__(
        self, series: pl.Series, as_text: bool, european: bool, codes: Sequence[str] = ()
    ) -> None:
        self.name, self.dtype, self.count = series.name, series.dtype, len(series)
        self.european, self.texts = european, pl.Series(dtype=pl.String)
        self.plain: Array | None = None  # without the blanks
        self.categorical = isinstance(series.dtype, pl.Enum | pl.Categorical)
        coded = pl.Series(codes, dtype=pl.String).str.to_lowercase()
        amounts = numbers(coded, ".").drop_nulls().to_numpy() if codes else np.zeros(0)
        if series.dtype == pl.Boolean:
            series = series.cast(pl.String).str.to_titlecase()
        elif not (as_text or self.categorical) and (parsed := self._parsed(series)) is not None:
            self._all = (parsed.fill_null(0) if parsed.has_nulls() else parsed).to_numpy()
            self.blanks, self.plain, self.given = None, self._all, self.texts
            if parsed.has_nulls() or codes:
                self.blanks = parsed.is_null().to_numpy() | np.isin(self._all, amounts)
                self.plain = self._all[~self.blanks]
            self.numbers = Column.of_numbers(self.plain)
            return
        if series.dtype == pl.Int32 and not series.has_nulls():
            whole = Column.of_numbers(series.to_numpy())
            distinct, self.codes = pl.Series(whole.texts(), dtype=pl.String), whole.codes
        else:
            cells = series.cast(pl.String).fill_null("")
            distinct = cells.unique().sort()
            self.codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        self.texts = _tidy(distinct)
        lower = self.texts.str.to_lowercase()
        absent = lower.is_in(["", *coded])
        for mark in (",." if european else ".") if len(amounts) else "":
            absent |= numbers(self.texts, mark).is_in(amounts.tolist()).fill_null(False)
        if (marked := lower.is_in(NO_VALUE) & ~absent).any():
            absent |= self._blank_markers(marked, self.texts.filter(~(marked | absent)))
        self.given = self.texts.filter(~absent)  # the distinct texts that give a value
        self.texts = self.texts.set(absent, "")
        self.blanks = absent.to_numpy()[self.codes] if absent.any() else None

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
                if whole and (kind is pl.Int32 or parsed.abs().lt(EXACT).all()):
                    return None if written and is_padded(series) else parsed
        return None

    def _blank_markers(self, marked: pl.Series, rest: pl.Series) -> pl.Series:
        """Return which markers, like n/a, are blanks: those among quantities, scales or yes/no.

        In accounts, which have negatives in brackets and write no zero, a dash is zero instead.
        """
        if len(rest) and convention(rest, self.european):
            if rest.str.contains(r"\(").any() and not (most_numbers(rest) == 0).any():
                dashes = marked & self.texts.is_in(DASHES)
                self.texts, marked = self.texts.set(dashes, "0"), marked & ~dashes
            return marked
        typed = is_yes_no(rest) or own_order(rest) or not lengths(rest)[0].has_nulls()
        return marked & bool(typed and len(rest))

    @cached_property
    def order(self) -> list[str] | None:
        """The values from least to most, for an ordered categorical, bands or a known scale."""
        if self.plain is not None or is_yes_no(self.given):
            return None
        if isinstance(self.dtype, pl.Enum):
            return list(dict.fromkeys(_tidy(self.dtype.categories)))
        order = own_order(self.given)
        return None if order and convention(self.given, True) else order  # 5% is a number

    @cached_property
    def amounts(self) -> Array | None:
        """The numbers in a column that holds mostly numbers, or None for any other column."""
        if self.plain is not None or self.categorical or not self.given.str.contains(r"\d").any():
            return self.plain
        parsed = most_numbers(self.given).drop_nulls()
        return parsed.to_numpy() if 2 * len(parsed) > len(self.given) else None

    def mark(self) -> str | None:
        """Return the decimal mark that this column is evidence of."""
        if self.plain is not None:
            return "." if self.plain.dtype.kind == "f" else None
        mark = convention(self.given, True) if self.given.str.contains("[.,]").any() else None
        return mark if mark in (".", ",") else None

    def column(self, rows: Array) -> Column:
        """Return these `rows` as numbers, none of which may be blank, or as text with "" for that."""
        if self.plain is not None:
            whole = len(rows) == len(self.plain)
            return self.numbers if whole else Column.of_numbers(self._all[rows])
        codes = self.codes if len(rows) == len(self.codes) else self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        merged = Column.of_texts(self.texts.filter(used).to_list())
        renumbered = np.zeros(len(used), np.int32)
        renumbered[used] = merged.codes
        return Column(merged.values, renumbered.take(codes), exact=self.categorical)


def _tidy(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()


def is_yes_no(texts: pl.Series) -> bool:
    """Tell whether each of the `texts` is a spelling of yes or no."""
    return texts.str.to_lowercase().is_in(list(YES_NO)).all()


def spellings(texts: pl.Series) -> list[str]:
    """Return one spelling of each of a few `texts`, or nothing if they are too many for a scale."""
    few = texts.sort(descending=True) if len(texts) <= _MAX_SCALE else texts.clear()
    return sorted(
        dict(zip(few.str.normalize("NFKC").str.to_lowercase().str.strip_chars("."), few)).values()
    )


def own_order(texts: pl.Series) -> list[str] | None:
    """Return the `texts` from least to most, if they are bands, or three or more on one scale."""
    if len(few := spellings(texts)) > 2 and len(scale := on_a_scale(few)) == len(few):
        return scale
    distinct = {text.casefold(): text for text in texts.head(_MAX_BANDS + 1)}
    return band_order(list(distinct.values())) if len(texts) <= _MAX_BANDS else None
