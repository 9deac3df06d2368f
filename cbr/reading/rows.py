"""Rows that are not cases: totals, repeated headers, units, question texts and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import polars as pl

from bcl.errors import InputError, listing
from bcl.space.features import YES_NO
from cbr.reading.cells import NO_VALUE
from cbr.reading.numbers import NUMBER, numbers
from cbr.reading.table import Table, folded, is_blank
from solvers.dominance.bitsets import Array

_SUMS = r"totals?|totale|totaal|totaux|sum|summe|gesamt\w*|insgesamt|somme|suma|razem|итого|合计"
_OTHERS = (
    r"averages?|avg|mean|median|count|min(imum)?|max(imum)?|all|overall|std|mittelwert|moyenne"
)
_SUMMARY = rf"(?i)^\W*((grand|sub|zwischen)\W?)?({_SUMS}|{_OTHERS})\b|\b(sub)?totals?\W*$"
_TOTAL = re.compile(r"\W*((grand|sub)\W?)?totals?\W*", re.IGNORECASE)
FOOTNOTE = re.compile(r"(sources?|notes?|quelle|n\.?b\.?)\s*:", re.IGNORECASE)
_REMARK = re.compile(r"[*†‡©#]+ ?\S+ .*|.*:|(\S+ ){3}.*")
_UNIT = re.compile(r"\(.*\)|\[.*\]|\{.*\}|\w+ ?/ ?\w+")
_STATISTICS = np.nanmean, np.nanmedian, np.nanmin, np.nanmax, np.nanstd, partial(np.nanstd, ddof=1)
_WIDTH, _SAMPLE = 100, 100  # columns, and rows, that show what a case looks like; guesses
# Rows under the header that may continue it; at the end, that may sum up; guesses.
_HEAD, _TAIL = 3, 6
_SUMMING = "sums up the rows above it"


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
        if table.index is not None and table.index.dtype.kind == "O":
            labels = pl.Series("\0", list(map(str, table.index[table.source_rows])), pl.String)
            self.frame = pl.DataFrame([labels, *self.frame.get_columns()])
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

    def evidence(self, row: int, rows: Array, sums_only: bool = False) -> int:
        """In how many columns the row is the sum, or the like, of the rows, if it is in all.

        A column of two values shows nothing, and neither does a sum that is one of its terms.
        """
        given = ~np.isnan(self.amounts[:, row])
        own, others = self.amounts[given, row], self.amounts[given][:, rows]
        if not given.any() or (~np.isnan(others)).sum(axis=1).min() < 2:
            return 0
        low, high = np.nanmin(others, axis=1), np.nanmax(others, axis=1)
        sums = np.isclose(own, np.nansum(others, axis=1), rtol=1e-6)
        if (telling := sums & (own > high) & (own > 2)).any() and 2 * sums.sum() > len(sums):
            return int(telling.sum())
        varied = ((low < others.T) & (high > others.T)).any(axis=0)
        for statistic in () if sums_only else _STATISTICS:
            if np.allclose(own, statistic(others, axis=1), 1e-3, 0.051):
                return int(varied.sum())
        return 0

    def _names_cases(self, column: int) -> bool:
        words = [n for cell, n in self.seen[column].items() if not re.search(_SUMMARY, cell)]
        return max(words, default=1) == 1 and len(words) != 1

    @cached_property
    def strange(self) -> Array:
        """Rows whose outcome is blank, or a number that no other row has and that sums up those
        above it. A grade is often rare, so that alone shows nothing."""
        outcome = self.outcome
        if outcome is None:
            return np.zeros(self.height, bool)
        flags = is_blank(outcome).to_numpy().copy()
        last = range(max(2, self.height - _TAIL), self.height)
        for row in (r for r in last if NUMBER.fullmatch(str(outcome[r])) and self._is_alone(r)):
            grades = self._grades
            for end in range(max(2, row - _TAIL), row + 1):  # other summaries may stand between
                if (above := grades[:end][~np.isnan(grades[:end])]).size > 1:
                    summaries = [statistic(above) for statistic in (np.sum, *_STATISTICS)]
                    flags[row] |= np.isclose(grades[row], summaries, 1e-3, 0.051).any()
        return flags

    @cached_property
    def _grades(self) -> Array:
        assert self.outcome is not None
        texts = self.outcome.cast(pl.String)
        if not (plain := texts.cast(pl.Float64, strict=False)).has_nulls():
            return plain.to_numpy()
        return max((numbers(texts, mark) for mark in ".,"), key=pl.Series.count).to_numpy()

    def _is_alone(self, row: int) -> bool:
        outcome = self.outcome
        return outcome is not None and (outcome == outcome[row]).sum() == 1 < outcome.n_unique() - 1

    def _labelled(
        self, column: int, label: str, uses: list[tuple[int, int]], ordinary: Array
    ) -> bool:
        """Are the rows with this label summaries? Each use is (where its group starts, its row).

        A loss may be total and a person called Max, so the numbers must show it.
        """
        named = bool(_TOTAL.fullmatch(label)) or label.lower().endswith(" total")
        shown, alone = [], self._names_cases(column)
        for start, row in uses:
            if label and (self.plain[column] or (named and self.strange[row])):
                shown.append(2)
            elif row == start + 1 and named:  # a group of one
                shown.append(
                    int(np.array_equal(self.amounts[:, start], self.amounts[:, row], True))
                )
            else:
                parts, sums_only = (np.arange(start, row), ordinary), named or not label
                found = max(self.evidence(row, part, sums_only) for part in parts)
                shown.append(found and found + ((named and alone) or self.strange[row]))
            if not shown[-1]:
                return False
        return max(shown) > 1 or label.lower().endswith(" total")

    def totals(self) -> dict[int, str]:
        found: dict[int, str] = {}
        texts = [(at, s) for at, s in enumerate(self.frame.iter_columns()) if s.dtype == pl.String]
        for at, series in texts[:3]:
            labels = series if self.height < 5000 or not self.repetitive[at] else series.unique()
            labels = labels.filter(labels.str.contains(_SUMMARY)).unique()
            suspect = series.is_in(labels.implode()).fill_null(
                at == texts[0][0] and not self.plain[at]
            )
            if not (rows := suspect.arg_true().to_list()):
                continue
            ordinary = np.delete(np.arange(self.height), [*rows, *found])
            by_label: dict[str, list[tuple[int, int]]] = {}
            for before, row in zip([-1, *rows], rows):
                by_label.setdefault((series[row] or "").strip(), []).append((before + 1, row))
            for label, uses in by_label.items():
                if self._labelled(at, label, uses, ordinary):
                    cause = f"is a total or the like ({label!r})" if label else _SUMMING
                    found |= {row: cause for _, row in uses}
                elif _TOTAL.fullmatch(label) and self._names_cases(at) and len(uses) == 1:
                    raise InputError(
                        f"{_place(self.table, [uses[0][1]])}: {label!r} seems to be a total, and"
                        " no case. Delete the row or, if it is a case, rename it."
                    )
        for row in range(max(3, self.height - _TAIL), self.height):  # whatever their labels
            label = "" if self.outcome is None else str(self.outcome[row])
            unusual = bool(self.strange[row] or re.search(_SUMMARY, label))
            if row not in found and (unusual or self.odd[row] or self._outsized(row)):
                above = np.delete(np.arange(row), [r for r in found if r < row])
                # A few small numbers add up by chance, so a row with an outcome needs more.
                if unusual or not label or len(above) > _TAIL:
                    found |= {row: _SUMMING} if self.evidence(row, above, not unusual) > 1 else {}
        return found

    def _outsized(self, row: int) -> bool:
        """A quick sign of a sum: some number is larger than all before it."""
        for series in self.frame.iter_columns():
            cells = (
                series
                if series.dtype.is_numeric()
                else series.tail(_SAMPLE).cast(pl.String).cast(pl.Float64, strict=False)
            )
            at = row - self.height + len(cells)
            if cells[at] is not None and at > 2 and (cells[:at] < cells[at]).all():
                return True
        return False

    def fault(self, row: int, cells: list[str], label: str) -> str | None:
        """Why a row with an odd outcome is no case, if it is none."""
        named = sum(folded(cell) == name for cell, name in zip(cells, self.header))
        judged = self.outcome is not None
        own = self.outcome is None or folded(label) == folded(self.outcome.name)
        if own and 2 * named >= len(cells) + (not judged):
            return "repeats the header"
        filled = [cell for cell in [*cells[self.header[:1] == ["\0"] :], label] if cell]
        text = f"is a note, a title or the like ({listing(map(repr, filled), 2)[:80]})"
        shapes = [_shape(cell) for cell, plain in zip(cells, self.plain) if plain]
        repeats = [seen[c] > 1 for c, seen, r in zip(cells, self.seen, self.repetitive) if r]
        if judged and filled:
            last = row >= self.height - _TAIL and not label and len(filled) <= 2
            if FOOTNOTE.match(filled[0]) or (
                last and _REMARK.fullmatch(filled[0]) and len(cells) > 1
            ):
                return text
            asking = 2 * sum(cell.endswith("?") and len(cell) > 1 for cell in filled) > len(filled)
            units = _UNIT.fullmatch(label) and not all(
                c[:1].isdigit() for c, p in zip(cells, self.plain) if p
            )
            if row < _HEAD and (asking or units):
                return text
        if "plain" in shapes or any(repeats) or not filled:
            return None
        if len(filled) == 1 and (shapes or repeats or judged) and cells:
            return None if self.listed and not judged else f"holds only {filled[0][:60]!r}"
        words = shapes.count("words") + (len(repeats) if len(repeats) > 1 and row < _HEAD else 0)
        return text if words >= (1 if judged else 2) else None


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
        if row not in found and (
            fault := rows.fault(row, cells, "" if label is None else str(label).strip())
        ):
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
