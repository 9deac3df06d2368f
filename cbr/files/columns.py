"""What each column of a table means, and what to do about cells that mean nothing."""

import re
import shlex
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bcl.errors import InputError, listing, suggestion
from bcl.vocabulary import YES_NO
from cbr.casebase import Casebase, Origin
from cbr.files.assemble import Cases, Column, assemble
from cbr.files.numbers import AMBIGUOUS, convention, currencies, numbers
from cbr.files.schema import Schema
from cbr.files.table import Table, folded
from solvers.bitsets import Array
from solvers.limits import progress

_ROLES = {
    "outcome_column": ("label", "outcome", "class"),
    "facts_column": ("facts", "factors"),
    "reason_column": ("reason", "reasons"),
}
_DETAILS = ("name", "citation", "note")
_NO_VALUE = ["na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—", "."]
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


class _Cells:
    """One column, as numbers if every cell is plainly one, and otherwise as distinct texts."""

    def __init__(self, series: pl.Series, as_text: bool, european: bool) -> None:
        self.name, self.european = series.name, european
        self.plain: Array | None = None
        if not as_text and (parsed := self._parsed(series)) is not None:
            self.plain = parsed.to_numpy()
            return
        cells = series.cast(pl.String).fill_null("")
        distinct = cells.unique().sort()
        self.codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        self.texts = distinct.str.replace_all(r"\s+", " ").str.strip_chars()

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
        marked = lower.is_in(["", *_NO_VALUE])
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
        used = np.bincount(codes := self.codes[rows], minlength=len(self.texts)) > 0
        merged = Column.of_texts(self.texts.filter(used).to_list())
        return Column(
            merged.values, merged.codes[(used.cumsum() - 1)[codes]] if len(rows) else codes
        )


class _Reader:
    def __init__(self, table: Table, schema: Schema, path: Path | None) -> None:
        self.table, self.schema, self.path = table, schema, path
        self.notes = list(table.notes)
        self.declared = {folded(name): feature for name, feature in schema.features.items()}
        self.new = schema.reference is not None
        self.cells: dict[str, _Cells] = {}
        self.european = table.separator == ";"

    def _place(self, rows: Array) -> str:
        lines = self.table.lines
        word = ("row" if lines is None else "line") + "s" * (len(rows) > 1)
        return f"{word} {listing((rows + 1 if lines is None else lines[rows]).tolist(), 12)}"

    def _role(self, key: str) -> str | None:
        if (name := getattr(self.schema, key)) is not None:
            return self.table.find(name) if self.new else self.table.named(name)
        skipped = {*self.declared, *map(folded, self.schema.ignore)}
        found = [
            c for c in self.table.frame.columns if folded(c) in set(_ROLES.get(key, ())) - skipped
        ]
        if len(found) > 1 and key == "outcome_column":
            raise InputError(
                f"either {found[0]!r} or {found[1]!r} could be the outcome. Choose with"
                " --outcome-column."
            )
        return found[0] if found else None

    def _read(self, name: str, as_text: bool = False) -> _Cells:
        if name not in self.cells:
            feature = self.declared.get(folded(name))
            as_text |= feature is not None and feature.kind in ("ordered", "category")
            european = (
                self.table.separator == ";" or self.schema.decimal == "," or self.schema.european
            )
            self.cells[name] = _Cells(self.table.frame[name], as_text, european)
        return self.cells[name]

    def _fill(self) -> None:
        for given, value in self.schema.fill.items():
            name = self.table.find(given) if self.new else self.table.named(given)
            if name is None or not (blank := self._read(name).blanks()).any():
                continue
            filled = self.table.frame[name].cast(pl.String).scatter(np.flatnonzero(blank), value)
            self.table = replace(self.table, frame=self.table.frame.with_columns(filled))
            del self.cells[name]
            self.notes.append(
                f"Filled {name!r} with {value} on {self._place(np.flatnonzero(blank))}."
            )

    def _left_out_as(self, name: str) -> str | None:
        """Why an undeclared column is no feature, if it is none."""
        cells, count = self._read(name), self.table.frame.height
        named = _ID_NAME.fullmatch(name) is not None
        if cells.plain is not None:
            values = cells.plain
        else:
            given = cells.texts.filter(cells.texts != "")
            if not len(given):
                return "is empty" if count else None
            if folded(name) != "id" and given.str.to_lowercase().is_in([*YES_NO, *_NO_VALUE]).all():
                return None
            if all(map(_DATE.fullmatch, given)):
                return "holds dates"
            if folded(name) in _DETAILS:
                return "describes the case"
            parsed = numbers(given, cells.mark() or ".").drop_nulls()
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
            if count >= 30:
                hint = f"If that is an identifier, add --ignore {shlex.quote(name)}."
                self.notes.append(f"Every case has its own {name!r}. {hint}")
        return None

    def _kept_rows(self, names: list[str]) -> Array:
        blanks = {name: np.flatnonzero(self.cells[name].blanks()) for name in names}
        blanks = {name: rows for name, rows in blanks.items() if len(rows)}
        everything = np.arange(self.table.frame.height)
        if not blanks:
            return everything
        where = listing(
            (
                f"{name!r} has {len(rows):,} blank cell{'s' * (len(rows) > 1)}"
                f" ({self._place(rows)})"
                for name, rows in blanks.items()
            ),
            4,
        )
        if self.schema.missing != "drop":
            first = next(iter(blanks))
            raise InputError(
                f"column {where}. A blank, or a marker like n/a, is not taken as 0 or absent: leave"
                " those cases out with --missing drop, give a value with --fill"
                f" {shlex.quote(f'{first}=VALUE')}, or leave the column out with --ignore"
                f" {shlex.quote(first)}."
            )
        kept = np.delete(everything, np.concatenate(list(blanks.values())))
        self.notes.append(
            f"Dropped {len(everything) - len(kept):,} of {len(everything):,} cases: {where}."
        )
        return kept

    def _column(self, name: str, rows: Array) -> Column:
        cells, feature = self.cells[name], self.declared.get(folded(name))
        if cells.plain is not None:
            return Column.of_numbers(
                cells.plain if len(rows) == len(cells.plain) else cells.plain[rows]
            )
        column = cells.text_column(rows)
        if feature is not None and feature.kind != "numeric":
            return column
        texts = pl.Series(column.values, dtype=pl.String)
        mark = self.schema.decimal or convention(texts, cells.european)
        if mark == AMBIGUOUS:
            evidence = {other.mark() for other in self.cells.values()} - {None}
            if len(evidence) != 1:
                code = int((numbers(texts, ".") != numbers(texts, ",")).arg_max() or 0)
                raise InputError(
                    f"{self._place(rows[[column.first(code)]])}, column {name!r}: in"
                    f" {texts[code]!r} the mark could separate decimals or thousands. Say which"
                    " mark is the decimal one with --decimal , or --decimal ."
                )
            mark = evidence.pop()
        parsed = numbers(texts, mark or max(".,", key=lambda m: numbers(texts, m).count()))
        wrong = (~parsed.is_between(-(2**53), 2**53)).fill_null(True).to_numpy()[column.codes]
        if not wrong.any():
            if len(signs := currencies(texts)) > 1:
                raise InputError(
                    f"column {name!r} mixes {' and '.join(signs)}. Convert it to one currency."
                )
            self.european |= mark == ","
            return Column.of_numbers(parsed.to_numpy()[column.codes])
        if feature is not None or parsed.is_not_null().to_numpy()[column.codes].mean() > 0.5:
            first = int(wrong.argmax())
            raise InputError(
                f"{self._place(rows[[first]])}, column {name!r}:"
                f" {texts[int(column.codes[first])]!r} cannot be read as a number like the others."
                " Correct it, or list the column's values in order under `dimensions` in a schema."
            )
        odd = ~texts.str.to_lowercase().is_in(list(YES_NO)).to_numpy()[column.codes]
        if 0 < odd.sum() <= len(odd) / 20:
            first = int(odd.argmax())
            raise InputError(
                f"{self._place(rows[[first]])}, column {name!r}:"
                f" {texts[int(column.codes[first])]!r} is neither yes nor no, like the others."
                " Correct it, or declare the column under `categories` in a schema."
            )
        if texts.str.contains(r"^\W?\d").all() and not texts.is_in(list(YES_NO)).all():
            self.notes.append(
                f"{name!r} looks like quantities but is read as a category. Declare its order under"
                " `dimensions`."
            )
        if marked := texts.filter(texts.str.to_lowercase().is_in(_NO_VALUE)).to_list():
            self.notes.append(
                f"In {name!r}, {marked[0]!r} is read as a value like the others, not as missing."
            )
        return column

    def _ids(self, name: str) -> list[str] | None:
        ids = self.table.frame[name].cast(pl.String).str.strip_chars().fill_null("")
        faulty = np.flatnonzero((~ids.is_first_distinct() | (ids == "")).to_numpy())
        if not len(faulty):
            return ids.to_list()
        if self.schema.id_column is not None or folded(name) == "id":
            given = ids[int(faulty[0])]
            cause = f"the id {given!r} is repeated" if given else "the id is blank"
            raise InputError(
                f"{self._place(faulty[:1])}, column {name!r}: {cause}. Give each case its own id, "
                f"or add --ignore {name}."
            )
        return None

    def _lists(self, name: str, rows: Array) -> list[list[str] | None]:
        """Each cell's names; None for a blank cell."""
        column = self._read(name, as_text=True).text_column(rows)
        parsed = [
            [] if not cell.strip("[]{}-∅ ") else
            [item.strip(" '\"") for item in re.split("[,;|]", cell.strip("[]{}")) if item.strip()]
            for cell in column.texts()
        ]  # fmt: skip
        return [parsed[code] if column.values[code] else None for code in column.codes.tolist()]

    def read(self) -> Casebase:
        self._fill()
        schema, table = self.schema, self.table
        roles = {key: self._role(key) for key in ("id_column", *_ROLES)}
        outcome, id_column = roles["outcome_column"], roles["id_column"]
        if outcome is None and not self.new:
            raise InputError(
                "no column is named Label, outcome or class. Say which holds the outcome with "
                f"--outcome-column NAME, from: {listing(table.frame.columns[::-1], 12)}."
            )
        ignored = {table.find(name) if self.new else table.named(name) for name in schema.ignore}
        within = schema.within and table.named(schema.within)
        features, left_out = [], {}
        ids = self._ids(id_column) if id_column else None
        for done, name in enumerate(table.frame.columns):
            progress("reading", done / table.frame.width)
            if name in ignored or name in roles.values():
                continue
            self._read(name)
            why = (
                None if folded(name) in self.declared or name == within else self._left_out_as(name)
            )
            if why is None and self.new and folded(name) not in self.declared:
                hint = suggestion(name, schema.features)
                raise InputError(f"the column {name!r} is not a feature of the casebase. {hint}")
            if why is None:
                features.append(name)
                continue
            left_out[name] = why
            if ids is None and "identifier" in why and (ids := self._ids(name)) is not None:
                id_column, why = name, f"{why}, so it names the cases"
            if folded(name) != "id":
                self.notes.append(f"Column {name!r} {why} and is left out of the comparison.")
        declared = {
            name: feature
            for name, feature in schema.features.items()
            if table.find(name) not in ignored - {None}
        }
        for name, feature in declared.items():
            if table.find(name) not in features and not (
                roles["facts_column"] and feature.kind == "factor"
            ):
                if table.find(name) is None:
                    needs = "the casebase needs" if self.new else "the schema declares"
                    raise InputError(
                        f"{needs} a column {name!r}. Add it, or correct one of:"
                        f" {listing(table.frame.columns)}."
                    )
                raise InputError(
                    f"the column {name!r} is declared as a feature but has another job."
                )
        if left_out and not features and not roles["facts_column"] and not self.new:
            causes = listing(f"{name!r} {why}" for name, why in left_out.items())
            raise InputError(
                f"no column is left to compare: {causes}. Declare one under `dimensions` in a"
                " schema."
            )
        if outcome is not None:
            self._read(outcome, as_text=True)
            if schema.outcome_column is None and folded(outcome) == "class":
                self.notes.append(
                    f"Column {outcome!r} is taken as the outcome. Choose another with"
                    " --outcome-column."
                )
        rows = self._kept_rows([*features, outcome] if outcome and not self.new else features)
        details: dict[int, dict[str, str]] = {}
        for name in (name for name in left_out if folded(name) in _DETAILS):
            for row, cell in enumerate(table.frame[name].cast(pl.String).str.strip_chars()):
                if cell:
                    details.setdefault(row, {})[folded(name)] = cell
        origin = Origin(ids, {}, details, table.lines, self.path, table=table)
        outcomes = (
            self.cells[outcome].text_column(rows) if outcome else Column.of_texts([""] * len(rows))
        )
        cases = Cases(origin, rows, outcomes, notes=self.notes)
        names = {name: getattr(self.declared.get(folded(name)), "name", name) for name in features}
        for name in features:
            progress("reading", 1)
            cases.columns[names[name]] = self._column(name, rows)
        if roles["facts_column"]:
            cases.facts = [listed or [] for listed in self._lists(roles["facts_column"], rows)]
        reasons = self._lists(roles["reason_column"], rows) if roles["reason_column"] else []
        for row, listed in enumerate(reasons):
            if listed is not None:
                parts = (entry.partition("=") for entry in listed)
                cases.reasons[row] = {key.strip(): value.strip() or None for key, _, value in parts}
        resolved: dict[str, Any] = dict(roles) | {
            "id_column": id_column,
            "features": declared,
            "european": self.european,
        }
        resolved |= {"ignore": (*schema.ignore, *(name for name in left_out if name != id_column))}
        return assemble(
            replace(schema, within=within and names.get(within, within), **resolved), cases
        )


def from_table(table: Table, schema: Schema, path: Path | None = None) -> Casebase:
    try:
        return _Reader(table, schema, path).read()
    except InputError as error:  # the wrong sheet or header row may be the real cause
        raise InputError(" ".join([str(error), *table.notes])) from None
