"""Rows that are not cases: totals, repeated headers, units, question texts and footnotes.

Each is known by what it holds, and never by its place in the table.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import polars as pl

from bcl.errors import InputError, listing
from bcl.space.features import YES_NO
from cbr.reading.known_words import NO_VALUE, STATISTICS, SUMS
from cbr.reading.numbers import NUMBER, numbers
from cbr.reading.schema import folded
from cbr.reading.table import Table, is_blank, is_flat
from solvers.dominance.bitsets import Array

_SUMMARY = rf"(?i)^\W*((grand|sub|zwischen)\W?)?({SUMS}|{STATISTICS})\b|\b(sub)?totals?\W*$"
_TOTAL = re.compile(rf"(?i)\W*(?P<sure>(grand|sub|zwischen)\W?)?(.+ total|{SUMS})\W*")
FOOTNOTE = re.compile(r"(sources?|notes?|quelle|n\.?b\.?)\s*:", re.IGNORECASE)
_REMARK = re.compile(r"[*†‡©#]+ ?\S+ .*|.*:|(\S+ ){3}.*")
_UNIT = re.compile(r"\(.*\)|\[.*\]|\{.*\}|[^\W\d]+ ?/ ?[^\W\d]+|.+\?|[-–]")  # or a question
_STATISTICS = np.nanmean, np.nanmedian, np.nanmin, np.nanmax, np.nanstd, partial(np.nanstd, ddof=1)
_WIDTH, _SAMPLE = 100, 500  # columns, and rows, that show what a case looks like; guesses


def _is_plain(cell: str) -> bool:
    return cell.lower() in YES_NO or bool(NUMBER.fullmatch(cell))


class _Rows:
    """Compares the rows that have a total's label or an odd outcome with the other rows."""

    def __init__(self, table: Table, outcome: str | None, listed: Sequence[str]) -> None:
        frame, self.table, self.height = table.frame, table, len(table)
        names = [name for name in frame.columns[:_WIDTH] if name not in (outcome, *listed)]
        self.columns, self.listed = [frame[n] for n in names if is_flat(frame[n])], bool(listed)
        if table.index is not None and table.index.dtype.kind == "O":
            labels = pl.Series("\0", list(map(str, table.index[table.source_rows])), pl.String)
            self.columns.insert(0, labels)
        self.outcome = None if outcome is None else frame[outcome]
        self.odd, self.foreign = np.ones(self.height, bool), np.zeros(self.height, bool)
        if self.outcome is not None:
            self._flag(self.outcome)

    def _flag(self, outcome: pl.Series) -> None:
        """Flag the rows whose `outcome` is suspect. It is `odd` if it is a blank or a rare word,
        and `foreign` if it is a rare number among 0 and 1."""
        counts = outcome.drop_nulls().value_counts(sort=True, name="\0")
        if counts.height > 1000:  # numbers, surely
            worded = outcome.dtype == pl.String and outcome.str.contains(r"\p{L}{2}")
            self.odd = (is_blank(outcome) | worded).to_numpy()
            return
        labels = {label: n for label, n in counts.rows() if str(label).strip()}
        plain = {label: n for label, n in labels.items() if _is_plain(str(label).strip())}
        few = max(1, [*labels.values(), 0, 0][1] / 2) if len(labels) > 2 else 0
        few = self.height if 2 * sum(plain.values()) >= self.height else few
        rare = [x for x, n in labels.items() if x not in plain and (n <= few or x == outcome.name)]
        self.odd = (is_blank(outcome) | (bool(rare) and outcome.is_in(rare))).to_numpy()
        foreign = [label for label in plain if str(label).strip().lower() not in YES_NO]
        if foreign and 3 * sum(map(plain.__getitem__, foreign)) <= sum(plain.values()):
            self.foreign = outcome.is_in(foreign).fill_null(False).to_numpy()

    def cells(self, rows: Array) -> list[list[str]]:
        """Return these `rows` as text, without their outcomes."""
        texts = [s.gather(rows).cast(str).fill_null("").str.strip_chars() for s in self.columns]
        return list(map(list, zip(*texts))) if texts else [[] for _ in rows]

    @cached_property
    def seen(self) -> list[Counter[str]]:
        """Return how often each value occurs in each column. A long table is sampled."""
        sample = self.cells(np.arange(0, self.height, max(1, self.height // _SAMPLE)))
        return [Counter(c for c in own if c and c.lower() not in NO_VALUE) for own in zip(*sample)]

    @cached_property
    def plain(self) -> list[bool]:
        """Return, for each column, whether it holds mostly numbers, or yes and no."""
        counts = (sum(n for cell, n in seen.items() if _is_plain(cell)) for seen in self.seen)
        return [0 < seen.total() <= 2 * n for n, seen in zip(counts, self.seen)]

    @cached_property
    def amounts(self) -> Array:
        """Return the columns of numbers and then the outcome, with NaN for other cells."""
        columns = [series for series, plain in zip(self.columns, self.plain) if plain]
        columns += [] if self.outcome is None else [self.outcome]
        found = [s if s.dtype.is_numeric() else numbers(s.cast(pl.String)) for s in columns]
        return np.array([s.cast(pl.Float64).to_numpy() for s in found]).reshape(-1, self.height)

    def evidence(self, rows: Array, suspects: Array, sums_only: bool) -> int:
        """Return in how many columns the `rows` together sum up those that are no `suspects`.

        That must be so in most columns. A sum counts only if it exceeds its terms, and a mean or
        the like only in a column of three or more values.
        """
        own, others = self.amounts[:, rows], np.delete(self.amounts, suspects, axis=1)
        given = ~np.isnan(own).any(axis=1) & ((~np.isnan(others)).sum(axis=1) > len(rows))
        if not given.any():
            return 0
        own, others = own[given], others[given]
        low, high = np.nanmin(others, axis=1), np.nanmax(others, axis=1)
        sums = np.isclose(own.sum(axis=1), np.nansum(others, axis=1), rtol=1e-6)
        tests = [sums & (own.max(axis=1) > np.maximum(high, 2)) & (sums.mean() > 0.5)]
        varied = ((low < others.T) & (high > others.T)).any(axis=0)
        for statistic in _STATISTICS if len(rows) == 1 and not sums_only else ():
            fits = np.isclose(own[:, 0], statistic(others, axis=1), 1e-3, 0.051)
            tests.append(fits & varied & fits[:-1].all())  # the last may be a rounded outcome
        return int(np.sum(tests, axis=1).max())

    def labelled(self, at: int) -> Iterator[tuple[int, str]]:
        """Yield the summary rows that a label in the column `at` reveals, each with its cause.

        A label alone is not enough, since a loss may be total and a person may be called Max. It
        needs two more signs, such as an odd outcome or numbers that add up. "Subtotal" needs none
        if it occurs once, and one if it recurs, as the name of a kind of surgery may.
        """
        labels = own.unique() if (own := self.columns[at]).head(1000).n_unique() < 100 else own
        if not len(labels := labels.filter(labels.str.contains(_SUMMARY)).unique().sort()):
            return
        suspects, done = own.is_in(labels.implode()).arg_true().to_numpy(), set[str]()
        others = [n for cell, n in self.seen[at].items() if not re.search(_SUMMARY, cell)]
        names_cases, misplaced = len(others) != 1 and set(others) <= {1}, self.plain[at]
        parts = [label for label in labels if re.search(r"(?i)\w total|total \w", label)]
        for group in (g for g in [parts, *([x] for x in labels.head(200))] if {*g} - done):
            rows, total = own.is_in(group).arg_true().to_numpy(), _TOTAL.fullmatch(group[0])
            odd = self.outcome is not None and bool((self.odd | self.foreign)[rows].all())
            # A mean or the like has no word as its outcome, and is no value of a category.
            worded = self.outcome is not None and np.isnan(self.amounts[-1, rows[0]]) and not odd
            sums_only = bool(total or worded) or not (names_cases or misplaced or odd)
            sure = bool(total and total["sure"])
            signs = misplaced + odd + sure + bool(total and (names_cases or misplaced))
            if signs + self.evidence(rows, suspects, sums_only) > 1 or (sure and not rows[1:].size):
                done.update(group)
                yield from ((r, f"is a total or the like ({own[r]!r})") for r in rows.tolist())
            elif sure or (total and names_cases and len(rows) == 1):
                cause = f"{group[0]!r} seems to be a total, and no case"
                raise InputError(f"{self.table.where(rows)}: {cause}. Delete or rename the row.")

    def unlabelled(self, outcome: pl.Series, found: list[int]) -> Iterator[tuple[int, str]]:
        """Yield the summary rows that have no label, each with its cause. The outcome must be one
        that no case can have, and the numbers must add up. A sum whose outcome a case could have is
        refused."""
        rows = np.setdiff1d(np.flatnonzero(self.foreign | self.odd), found)
        names = next((series for series in self.columns if series.dtype == pl.String), None)
        for row in rows.tolist() if len(rows) <= 6 and self.height > 4 else ():
            if self.foreign[row] or re.search(rf"{_SUMMARY}|^\s*$", str(outcome[row] or "")):
                suspects = np.array([row, *found, *rows[self.foreign[rows]]])
                tops = np.fmax.reduce(np.delete(self.amounts, suspects, axis=1), axis=1, initial=0)
                nameless = names is not None and not names[row] and self.foreign[row]
                subtotal = nameless and (self.amounts[:, row] > tops).sum() > 2
                if subtotal or self.evidence(np.array([row]), suspects, not nameless) > 1:
                    yield row, "sums up the other rows"
        if self.height > 7 and (outcome.dtype == pl.String or outcome.dtype.is_numeric()):
            halves = 2 * (grades := outcome.cast(pl.Float64, strict=False)) - grades.sum()
            half = np.setdiff1d((halves.abs() < 1e-3).arg_true()[:1], [*found, *rows])
            bare = len(half) and all(map(_is_plain, filter(None, self.cells(half)[0])))
            if bare and self.evidence(half, half, True) > 1:
                raise InputError(
                    f"{self.table.where(half)}: it is the sum of the other rows, and has no label."
                    " Label it Total or, if it is a case, add a column that names each case."
                )

    def fault(self, cells: list[str], label: str) -> str | None:
        """Return why a row with these `cells` and an odd outcome is no case, if it is none."""
        named = sum(folded(cell) == folded(own.name) for cell, own in zip(cells, self.columns))
        judged = self.outcome is not None
        own = self.outcome is None or folded(label) == folded(self.outcome.name)
        if own and 2 * named >= len(cells) + (not judged):
            return "repeats the header"
        filled = [c for c, s in zip(cells, self.columns) if c and s.name != "\0"]
        filled += [label] if label else []
        text = f"is a note, a title or the like ({listing(map(repr, filled), 2)[:80]})"
        if judged and filled:
            remark = not label and len(filled) <= 2 <= len(cells) and _REMARK.fullmatch(filled[0])
            if remark or FOOTNOTE.match(filled[0]) or all(map(_UNIT.fullmatch, filled)):
                return text
        numeric = [cell for cell, plain in zip(cells, self.plain) if plain]
        usual = [s[c] > 1 for c, s in zip(cells, self.seen) if 4 < s.total() >= 2 * len(s) - 2]
        if not filled or any(usual) or any(map(_is_plain, numeric)):
            return None
        if len(filled) == 1 and (numeric or usual or judged) and cells:
            return None if self.listed and not judged else f"holds only {filled[0][:60]!r}"
        worded = sum(bool(cell) and cell.lower() not in NO_VALUE for cell in numeric)
        return text if worded >= (1 if judged else 2) else None


def only_cases(table: Table, outcome: str | None, listed: Sequence[str], new: bool) -> Table:
    """Return the table without the rows that are no cases, and with a note on each of those.
    `listed` names the columns that hold lists of facts or reasons.

    Among `new` cases only totals and headers are left out, since each of the rest needs an answer.
    """
    if not len(table):
        return table
    rows = _Rows(table, outcome, listed)
    worded = [at for at, series in enumerate(rows.columns) if series.dtype == pl.String]
    found = {row: cause for at in worded[:3] for row, cause in rows.labelled(at)}
    found |= {} if rows.outcome is None else dict(rows.unlabelled(rows.outcome, [*found]))
    suspects = np.flatnonzero(rows.odd)
    if len(suspects) > 10_000 and rows.columns:  # too many to look at each
        first = rows.columns[0].cast(pl.String)
        headers = (first == first.name).arg_true().to_numpy()
        suspects = np.union1d(np.r_[suspects[:3], suspects[-50:]], headers)
    labels = [None] * len(suspects) if outcome is None else table.frame[outcome].gather(suspects)
    for row, cells, label in zip(suspects.tolist(), rows.cells(suspects), labels):
        if row not in found and (fault := rows.fault(cells, str(label or "").strip())):
            if new and "header" not in fault:
                raise InputError(f"{table.where([row])}: it {fault}, so it is no case. Delete it.")
            found[row] = fault
    for row in np.flatnonzero(np.isin(table.source_rows, [*table.short])).tolist():
        if row not in found:
            raise InputError(f"{table.where([row])}: {table.short[table.source_rows[row]]}")
    by_cause: dict[str, list[int]] = {}
    for row, cause in sorted(found.items()):
        by_cause.setdefault(cause if len(by_cause) < 7 else "is no case either", []).append(row)
    notes = [f"Left out {table.where(at)}: it {cause}." for cause, at in by_cause.items()]
    return table.without(list(found)).noting(*notes) if found else table
