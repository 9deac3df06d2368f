"""Rows that are not cases: totals, repeated headers, units, question texts and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from bcl.errors import InputError, listing
from bcl.vocabulary import YES_NO
from cbr.files.cells import NO_VALUE
from cbr.files.numbers import NUMBER, numbers
from cbr.files.table import Table, folded, is_blank
from solvers.bitsets import Array

_SUMS = r"totals?|totale|totaal|totaux|sum|summe|gesamt\w*|insgesamt|somme|suma|razem|итого|合计"
_OTHERS = r"averages?|avg|mean|median|count|min(imum)?|max(imum)?|all|overall|mittelwert|moyenne"
_SUMMARY = rf"(?i)^\W*((grand|sub|zwischen)\W?)?({_SUMS})\b|\b(sub)?totals?\W*$|^\W*({_OTHERS})\W*$"
_TOTAL = re.compile(r"\W*((grand|sub)\W?)?totals?\W*", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(sources?|notes?|quelle|n\.?b\.?)\s*:|[*†‡©#]+\s*[^\W\d]", re.IGNORECASE)
_UNIT = re.compile(r"\(.*\)|\[.*\]|\{.*\}")
_WIDTH, _SAMPLE = 100, 100  # columns, and rows, that show what a case looks like
_HEAD = 3  # rows under the header that may continue it


def _shape(cell: str) -> str:
    if not cell or cell.lower() in NO_VALUE:
        return "blank"
    return "plain" if cell.lower() in YES_NO or NUMBER.fullmatch(cell) else "words"


class _Rows:
    """Only suspects are looked at: the first and last rows, and those with a rare outcome or a
    total's label. Each is compared with what a sample shows of each column."""

    def __init__(self, table: Table, outcome: str | None, listed: Sequence[str]) -> None:
        frame = table.frame
        names = [name for name in frame.columns[:_WIDTH] if name not in (outcome, *listed)]
        self.frame = frame.select(frame[n] for n in names if not frame[n].dtype.is_nested())
        self.table, self.height, self.listed = table, frame.height, bool(listed)
        self.outcome = None if outcome is None else frame[outcome]
        self.header = list(map(folded, self.frame.columns))

    def cells(self, rows: Array) -> list[list[str]]:
        columns = (s.gather(rows) for s in self.frame.iter_columns())
        texts = [["" if c is None else str(c).strip() for c in s.to_list()] for s in columns]
        return [list(row) for row in zip(*texts)] if texts else [[] for _ in rows]

    @cached_property
    def seen(self) -> list[Counter[str]]:
        sample = self.cells(np.arange(0, self.height, max(1, self.height // _SAMPLE)))
        return [Counter(c for c in column if _shape(c) != "blank") for column in zip(*sample)]

    @cached_property
    def plain(self) -> list[bool]:
        """For each column: does it hold numbers, or yes and no?"""
        counts = (sum(n for c, n in seen.items() if _shape(c) == "plain") for seen in self.seen)
        return [0 < seen.total() <= 2 * n for n, seen in zip(counts, self.seen)]

    @cached_property
    def repetitive(self) -> list[bool]:
        return [2 * len(seen) <= seen.total() + 2 and seen.total() > 4 for seen in self.seen]

    @cached_property
    def odd(self) -> Array:
        """Rows with no outcome, or with a word that is hardly used as one."""
        outcome = self.outcome
        if outcome is None:
            return np.ones(self.height, bool)
        if outcome.dtype != pl.String:
            return outcome.is_null().to_numpy()
        counts = outcome.drop_nulls().value_counts(sort=True, name="\0")
        if counts.height > 1000:  # numbers, surely
            return (is_blank(outcome) | outcome.str.contains(r"\p{L}{2}")).to_numpy()
        labels = {label: n for label, n in counts.rows() if label.strip()}
        plain = sum(n for label, n in labels.items() if _shape(label.strip()) == "plain")
        second = [*labels.values(), 0, 0][1]
        rare = [
            label
            for label, n in labels.items()
            if _shape(label.strip()) != "plain"
            and (2 * plain >= self.height or (len(labels) > 2 and n <= max(1, second / 2)))
        ]
        return (is_blank(outcome) | outcome.is_in([*rare, outcome.name])).to_numpy()

    @cached_property
    def amounts(self) -> Array:
        """The columns of numbers, with NaN for other cells."""
        found = [np.full(self.height, np.nan)]
        for series, plain in zip(self.frame.iter_columns(), self.plain):
            if plain and series.dtype.is_numeric():
                found.append(series.cast(pl.Float64).to_numpy())
            elif plain:
                readings = (numbers(series.cast(pl.String), mark) for mark in ".,")
                found.append(max(readings, key=pl.Series.count).to_numpy())
        return np.array(found)

    def summarises(self, row: int, rows: Array, sums_only: bool = False) -> bool:
        """Is each of the row's numbers the sum, or the like, of those in the rows?"""
        given = ~np.isnan(self.amounts[:, row])
        own, others = self.amounts[given, row], self.amounts[given][:, rows]
        if not given.any() or (~np.isnan(others)).sum(axis=1).min() < 2:
            return False
        sums = np.isclose(own, np.nansum(others, axis=1), rtol=1e-4)
        if (own > np.nanmax(others, axis=1))[sums].any():
            return bool(2 * sums.sum() >= len(sums) * (1 + sums_only))
        kinds = () if sums_only else (np.nanmean, np.nanmedian, np.nanmin, np.nanmax)
        return any(np.allclose(own, kind(others, axis=1), 1e-3, 0.051) for kind in kinds)

    def _names_cases(self, column: int) -> bool:
        words = [n for cell, n in self.seen[column].items() if not re.search(_SUMMARY, cell)]
        return max(words, default=1) == 1 and len(words) != 1

    def _is_summary(self, column: int, start: int, row: int, ordinary: Array) -> bool:
        """For a row with such a label in this column. The rows since `start` have none."""
        if self.plain[column] or (self.outcome is not None and self.odd[row]):
            return True
        names = self._names_cases(column)
        if not names and np.count_nonzero(~np.isnan(self.amounts[:, row])) < 2:
            return False  # one number may be a sum by chance
        parts = np.arange(start, row), ordinary
        return any(self.summarises(row, part, sums_only=not names) for part in parts)

    def totals(self) -> dict[int, str]:
        found: dict[int, str] = {}
        texts = [(at, s) for at, s in enumerate(self.frame.iter_columns()) if s.dtype == pl.String]
        for at, series in texts[:3]:
            labels = series if self.height < 5000 or not self.repetitive[at] else series.unique()
            labels = labels.filter(labels.str.contains(_SUMMARY)).unique()
            rows = series.is_in(labels.implode()).arg_true().to_list() if len(labels) else []
            ordinary = np.delete(np.arange(self.height), [*rows, *found]) if rows else np.arange(0)
            by_label: dict[str, list[tuple[int, int]]] = {}
            for before, row in zip([-1, *rows], rows):
                by_label.setdefault(series[row].strip(), []).append((before + 1, row))
            for label, uses in by_label.items():
                # A loss may be total and a rating average, so each use must show that it is none.
                if all(self._is_summary(at, start, row, ordinary) for start, row in uses):
                    found |= {row: f"is a total or the like ({label!r})" for _, row in uses}
                elif _TOTAL.fullmatch(label) and self._names_cases(at) and len(uses) == 1:
                    raise InputError(
                        f"{_place(self.table, [uses[0][1]])}: {label!r} seems to be a total, and"
                        " no case. Delete the row or, if it is a case, rename it."
                    )
        last = self.height - 1
        if last > 2 and last not in found and self._unlabelled(last):
            above = np.delete(np.arange(last), list(found))
            if self.summarises(last, above, sums_only=True):
                found[last] = "holds the sums of the rows above"
        return found

    def _unlabelled(self, row: int) -> bool:
        """Has it no outcome of another row, or nothing where the others have words?"""
        (cells,) = self.cells(np.array([row]))
        words = [c for c, plain, seen in zip(cells, self.plain, self.seen) if seen and not plain]
        outcome = self.outcome
        lone = outcome is not None and (outcome[row] is None or (outcome == outcome[row]).sum() < 2)
        third = lone and outcome is not None and outcome.n_unique() > 2
        return not any(words) and (bool(words) or third)

    def fault(self, cells: list[str], label: str | None) -> str | None:
        """Why a row with an odd outcome is no case, if it is none."""
        named = sum(folded(cell) == name for cell, name in zip(cells, self.header))
        own = self.outcome is None or folded(label or "") == folded(self.outcome.name)
        if own and 2 * named >= len(cells) + (self.outcome is None):
            return "repeats the header"
        filled = [cell for cell in [*cells, label or ""] if cell]
        text = f"is a note, a title or the like ({listing(map(repr, filled), 2)[:80]})"
        noted = filled and (_FOOTNOTE.match(filled[0]) or _UNIT.fullmatch(label or ""))
        if noted and self.outcome is not None:
            return text
        shapes = [_shape(cell) for cell, plain in zip(cells, self.plain) if plain]
        repeats = [seen[c] > 1 for c, seen, r in zip(cells, self.seen, self.repetitive) if r]
        if "plain" in shapes or any(repeats) or not filled:
            return None
        if len(filled) == 1 and (shapes or repeats or self.outcome is not None) and cells:
            return None if self.listed and self.outcome is None else text
        words = shapes.count("words") + (len(repeats) if len(repeats) > 1 else 0)
        return text if words >= (1 if self.outcome is not None else 2) else None


def _place(table: Table, rows: Sequence[int]) -> str:
    word = ("row" if table.lines is None else "line") + "s" * (len(rows) > 1)
    return f"{word} {listing(map(table.place, rows), 12)}"


def only_cases(table: Table, outcome: str | None, listed: Sequence[str], new: bool) -> Table:
    """The table without such rows, and with a note on each. `listed` are columns of lists.

    Among `new` cases only totals and headers are left out, since each of the rest needs an answer.
    """
    if not len(table):
        return table
    rows = _Rows(table, outcome, listed)
    found = rows.totals()
    suspects = np.flatnonzero(rows.odd)
    if len(suspects) > 10_000:
        ends = (suspects < _HEAD) | (suspects >= len(table) - 50)
        first = rows.frame.to_series(0).cast(pl.String) if rows.frame.width else pl.Series([""])
        suspects = np.union1d(suspects[ends], (first == first.name).arg_true().to_numpy())
    labels = [None] * len(suspects) if outcome is None else table.frame[outcome].gather(suspects)
    for row, cells, label in zip(suspects.tolist(), rows.cells(suspects), labels):
        if row not in found and (fault := rows.fault(cells, label and str(label).strip())):
            if new and "header" not in fault:
                raise InputError(f"{_place(table, [row])}: it {fault}, and no case. Delete it.")
            found[row] = fault
    by_cause: dict[str, list[int]] = {}
    for row in sorted(found):
        by_cause.setdefault(found[row], []).append(row)
    notes = [f"Left out {_place(table, at)}: it {cause}." for cause, at in by_cause.items()]
    if len(notes) > 8:
        rest = sorted(row for at in list(by_cause.values())[7:] for row in at)
        notes[7:] = [f"Left out {_place(table, rest)} too: they are no cases."]
    return table.without(list(found)).noting(*notes) if found else table
