"""One typed column, from any source: its numbers or its distinct words, and its blanks."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from bcl.errors import InputError, listing
from bcl.options import option
from bcl.space.features import YES_NO, Feature
from bcl.space.numbers import EXACT, number
from cbr.reading.advice import blank_values_option
from cbr.reading.assemble import Column
from cbr.reading.bands import FEW, on_a_scale, own_order
from cbr.reading.known_words import CURRENCY, DASHES, NO_VALUE
from cbr.reading.numbers import AMBIGUOUS, convention, is_padded, lengths, numbers
from cbr.reading.schema import Schema
from cbr.reading.table import Table
from solvers.dominance.bitsets import Array

_NO_TEXTS = pl.Series(dtype=pl.String)
_OR_DECLARE = "Otherwise correct it, or declare the column under `dimensions` or `categories`."


def _two_marks() -> str:
    remedy = f"Give {option('decimal', ',')} or {option('decimal', '.')}"
    return f"has a mark that could separate decimals or thousands. {remedy}"


def among(texts: pl.Series, words: Iterable[str]) -> pl.Series:
    """Flag the `texts` that are among some `words`, whatever their letter case."""
    return texts.str.to_lowercase().is_in([word.lower() for word in words])


class Cells:
    """One column, as numbers if every cell is plainly one, and otherwise as distinct texts.

    A schema may declare it as a `feature`. With `as_text` it holds outcomes or lists of names.
    """

    def __init__(
        self, series: pl.Series, schema: Schema, feature: Feature | None, as_text: bool
    ) -> None:
        self.schema, self.feature, self.european = schema, feature, schema.european
        self.name, self.count, self.given = series.name, len(series), _NO_TEXTS
        self.decimal, self.unit = ".", ""  # as `typed` finds them
        self.plain: Array | None = None  # without the blanks
        kind, codes = feature and feature.kind, schema.blank_codes(self.name)
        if series.dtype == pl.Boolean or (kind == "numeric" and not series.dtype.is_numeric()):
            series = series.cast(pl.String).replace(["true", "false"], ["True", "False"])
        self.dtype, self.categorical = series.dtype, series.dtype in (pl.Enum, pl.Categorical)
        amounts = numbers(pl.Series(codes), ".").drop_nulls().to_list() if codes else []
        worded = as_text or kind in ("ordered", "category")
        if not worded and (parsed := self._parsed(series)) is not None:
            self._all = (parsed.fill_null(0) if parsed.has_nulls() else parsed).to_numpy()
            self.blanks, self.plain = None, self._all
            if parsed.has_nulls() or amounts:
                self.blanks = parsed.is_null().to_numpy() | np.isin(self._all, amounts)
                self.plain = self._all[~self.blanks]
            self.numbers = Column.of_numbers(self.plain)
            return
        if series.dtype == pl.Int32 and not series.has_nulls():
            whole = Column.of_numbers(series.to_numpy())
            distinct, self.codes = pl.Series(whole.texts(), dtype=pl.String), whole.codes
        else:
            distinct = (cells := series.cast(pl.String).fill_null("")).unique().sort()
            self.codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        listed = feature.values if feature and kind != "numeric" else ()
        distinct = _tidy(distinct)
        self.texts = distinct if as_text or self.categorical else _respelt(distinct, listed)
        absent = among(self.texts, ["", *codes])
        for mark in (",." if self.european else ".") if amounts else "":
            absent |= numbers(self.texts, mark).is_in(amounts).fill_null(False)
        if (marked := among(self.texts, {*NO_VALUE} - {*map(str.lower, listed)}) & ~absent).any():
            absent |= self._blank_markers(marked, self.texts.filter(~(marked | absent)))
        self.given, self.texts = self.texts.filter(~absent), self.texts.set(absent, "")
        self.blanks = absent.to_numpy()[self.codes] if absent.any() else None

    def _parsed(self, series: pl.Series) -> pl.Series | None:
        """Return the column as numbers if every cell is a plain number or null, and else None."""
        if series.dtype == pl.Int32:
            return series
        if not (written := series.dtype == pl.String) and not series.dtype.is_numeric():
            return None
        if series.dtype == pl.Float32:  # as it prints, since 0.1 was meant and not 0.100000001
            fraction = series.cast(pl.String).cast(pl.Float64)
            series = fraction.zip_with(series != series.round(), series.cast(pl.Float64))
        kinds = [pl.Int32] if written or series.dtype.is_integer() else []
        for kind in kinds if self.european and written else [*kinds, pl.Float64]:
            if series[:50].cast(kind, strict=False).null_count() == series[:50].null_count():
                parsed = series.cast(kind, strict=False)
                whole = parsed.null_count() == series.null_count() < len(series)
                if whole and (kind is pl.Int32 or parsed.abs().lt(EXACT).all()):
                    return None if written and is_padded(series) else parsed
        return None

    def _blank_markers(self, marked: pl.Series, rest: pl.Series) -> pl.Series:
        """Flag those of the `marked` texts, such as n/a, that stand for blanks. They do if the
        `rest` are quantities, a scale or yes and no; in a category they are values.

        In accounts, which have negatives in brackets and write no zero, a dash is zero instead.
        """
        amounts = convention(rest, self.european)
        if amounts and rest.str.contains(r"\(").any() and not (numbers(rest) == 0).any():
            dashes = marked & self.texts.is_in(DASHES)
            self.texts, marked = self.texts.set(dashes, "0"), marked & ~dashes
        typed = amounts or among(rest, YES_NO).all() or own_order(rest)
        return marked & bool(len(rest) and (typed or not lengths(rest)[0].has_nulls()))

    @cached_property
    def order(self) -> list[str] | None:
        """Return the values from least to most, for an ordered categorical, bands or a scale."""
        if self.plain is not None or among(self.given, YES_NO).all():
            return None
        if isinstance(self.dtype, pl.Enum):
            return list(dict.fromkeys(_tidy(self.dtype.categories)))
        order = own_order(self.given)
        return None if order and convention(self.given, True) else order  # 5% is a number

    @cached_property
    def amounts(self) -> Array | None:
        """Return the distinct numbers if the column holds mostly numbers, and otherwise None."""
        if self.plain is not None:
            return np.asarray(self.numbers.values)
        parsed = numbers(self.given).drop_nulls().to_numpy()
        return parsed if 2 * len(parsed) > len(self.given) and not self.categorical else None

    @cached_property
    def mark(self) -> str | None:
        """Return the decimal mark that this column is evidence of, if any."""
        if self.plain is not None:
            return "." if self.plain.dtype.kind == "f" else None
        mark = convention(self.given, True) if self.given.str.contains("[.,]").any() else None
        return mark if mark in (".", ",") else None

    def column(self, rows: Array) -> Column:
        """Return some `rows` of the column. Plain numbers stay numbers, and then the `rows` must
        have no blank. Any other column is text, with "" for a blank."""
        if self.plain is not None:
            whole = len(rows) == len(self.plain)
            own = self.numbers if whole else Column.of_numbers(self._all[rows])
            return replace(own, single=True) if self.dtype == pl.Float32 else own
        used = Column.of_numbers(self.codes if len(rows) == len(self.codes) else self.codes[rows])
        texts = self.texts.gather(np.array(used.values, int)).to_list()
        return replace(used.renamed(texts), exact=self.categorical)

    def typed(self, rows: Array, others: Iterable["Cells"], table: Table) -> Column:
        """Return some `rows` of a feature as quantities, ordered words or other words. The `others`
        columns of its `table` may show what a decimal mark means."""
        column, feature = self.column(rows), self.feature
        if self.plain is not None or (feature.kind != "numeric" if feature else self.order):
            return column if feature or not self.order else replace(column, order=self.order)
        texts, counts = pl.Series(column.values, dtype=pl.String), np.bincount(column.codes)

        def refuse(flags: pl.Series, cause: str) -> None:
            if flags.any():
                at = int(flags.fill_null(False).to_numpy()[column.codes].argmax())
                place, cell = table.where([rows[at]]), texts[int(column.codes[at])]
                raise InputError(f"{place}, column {self.name!r}: {cell!r} {cause}")

        parsed, unit = lengths(texts)
        if self.categorical and parsed.has_nulls():
            return column
        if (mark := self.schema.decimal or convention(texts, self.european)) == AMBIGUOUS:
            if len(evidence := {other.mark for other in others} - {None}) != 1:
                refuse(numbers(texts, ".") != numbers(texts, ","), _two_marks())
            mark = evidence.pop()
        if (plain := numbers(texts, mark)).count() >= parsed.count():
            parsed, unit = plain, ""
        refuse(parsed.abs() >= EXACT, "is past 9e15, and cannot be compared exactly. Rescale it.")
        if not (worded := parsed.is_null()).any():
            if len(signs := texts.str.extract(f"({CURRENCY})").drop_nulls().unique().sort()) > 1:
                mixes = " and ".join(signs)
                raise InputError(f"column {self.name!r} mixes {mixes}. Convert it to one currency.")
            self.decimal, self.unit = mark or ".", unit
            return Column.of_numbers(parsed.to_numpy()[column.codes])
        if not feature and not (odd := ~among(texts, YES_NO)).any():
            return column
        # A few words among numbers are codes for blanks, unless they are like "none" and "some".
        found, words = parsed.count(), texts.filter(worded)
        few = len(words) <= max(found, 5 if found > 2 else 0)
        coded = few and not len(words) == len(on_a_scale(words)) > 1
        if feature or coded or 2 * counts[worded].sum() < len(rows):
            codes = blank_values_option(f"{self.name}={word}" for word in words[:5])
            blank = f"If it stands for a blank, add {codes}. {_OR_DECLARE}"
            refuse(worded, f"cannot be read as a number like the others. {blank}")
        if counts[odd].sum() <= len(rows) / 20:
            blank = (
                f"If it stands for a blank, name it with {option('blank_values')}. {_OR_DECLARE}"
            )
            refuse(odd, f"is neither yes nor no, like the others. {blank}")
        return column

    def labels(self, rows: Array) -> Column:
        """Return some `rows` as outcomes. Grades like $1,500 or 0,7 become plain numbers."""
        texts = pl.Series((labels := self.column(rows)).values, dtype=pl.String)
        twins = texts.filter(texts.str.to_lowercase().is_duplicated())
        if self.categorical and not among(twins, YES_NO).all():
            raise InputError(f"the outcomes {listing(twins)} differ only in case. Rename them.")
        given, named = texts.filter(texts != ""), {*self.schema.outcomes, *self.schema.positive}
        plain = not self.european and not given.cast(pl.Float64, strict=False).has_nulls()
        if self.categorical or plain or (len(given) < 3 and not named):
            return labels
        mark = convention(given, self.european)
        dressed = mark and given.str.contains(r"[^\d.-]" if mark == "." else r"\D").any()
        if not dressed or not named.isdisjoint(given.filter(given.str.contains(r"[^\d-]"))):
            return labels
        if mark == AMBIGUOUS and not self.schema.decimal:
            raise InputError(f"among the outcomes, {given[0]!r} or another {_two_marks()}")
        if (parsed := numbers(texts, self.schema.decimal or mark)).count() < len(given):
            return labels
        return labels.renamed(["" if v is None else str(number(v)) for v in parsed])


def _tidy(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()


def _respelt(texts: pl.Series, listed: Iterable[str]) -> pl.Series:
    """Return the `texts` with a stray full stop or full-width letters corrected, where that gives
    one of the `listed` values or, if none is listed, another of the `texts`."""
    if len(texts) > FEW or not texts.str.contains(r"\.$|[^ -~]").any():
        return texts
    bare = texts.str.normalize("NFKC").str.strip_chars_end(".")
    known = among(bare, listed or [*texts, *YES_NO]) & ~among(texts, listed)
    return bare.zip_with(known & bare.str.contains(r"\p{L}$"), texts)
