"""What each column of a table means, and what to do about cells that mean nothing."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from bcl.errors import InputError, listing, suggestion
from bcl.vocabulary import YES_NO, Feature
from cbr.casebase import Casebase, Origin
from cbr.files.assemble import Cases, Column, assemble
from cbr.files.cells import DETAILS, NO_VALUE, Cells
from cbr.files.numbers import AMBIGUOUS, convention, currencies, numbers
from cbr.files.schema import Schema
from cbr.files.table import Table, folded
from solvers.bitsets import Array
from solvers.limits import progress
from solvers.threads import in_threads

_ROLES = {
    "outcome_column": ("label", "outcome", "class"),
    "facts_column": ("facts", "factors"),
    "reason_column": ("reason", "reasons"),
}


class _Reader:
    def __init__(self, table: Table, schema: Schema, path: Path | None) -> None:
        self.table, self.schema, self.path = table, schema, path
        self.notes = list(table.notes)
        self.declared = {folded(name): feature for name, feature in schema.features.items()}
        self.new = schema.reference is not None
        self.cells: dict[str, Cells] = {}
        self.european = table.separator == ";"
        self._uncomputed = " An error, or a formula never calculated, is blank too." * bool(
            table.typed_rows
        )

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

    def _read(self, name: str, as_text: bool = False) -> Cells:
        if name not in self.cells:
            feature = self.declared.get(folded(name))
            as_text |= feature is not None and feature.kind in ("ordered", "category")
            european = (
                self.table.separator == ";" or self.schema.decimal == "," or self.schema.european
            )
            self.cells[name] = Cells(self.table.frame[name], as_text, european)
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
                f" {shlex.quote(first)}.{self._uncomputed}"
            )
        kept = np.delete(everything, np.concatenate(list(blanks.values())))
        self.notes.append(
            f"Dropped {len(everything) - len(kept):,} of {len(everything):,} cases: {where}."
        )
        return kept

    def _column(self, name: str, rows: Array) -> Column:
        cells, feature = self.cells[name], self.declared.get(folded(name))
        if cells.plain is not None:
            return (
                cells.numbers
                if len(rows) == len(cells.plain)
                else Column.of_numbers(cells.plain[rows])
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
        if marked := texts.filter(texts.str.to_lowercase().is_in(NO_VALUE)).to_list():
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

    def _sort_columns(
        self, taken: set[str | None], within: str | None
    ) -> tuple[list[str], dict[str, str]]:
        """The other columns: (the features, the rest with why each is left out)."""
        features, left_out, frame = [], {}, self.table.frame
        names = [name for name in frame.columns if name not in taken]
        read = in_threads(self._read, names) if frame.height > 100_000 else map(self._read, names)
        for done, (name, cells) in enumerate(zip(names, read)):
            progress("reading", done / frame.width)
            declared = folded(name) in self.declared
            if not declared and name != within and (why := cells.left_out_as(frame.height)):
                left_out[name] = why
                continue
            if self.new and not declared:
                hint = suggestion(name, self.schema.features)
                raise InputError(f"the column {name!r} is not a feature of the casebase. {hint}")
            if cells.all_distinct:
                hint = f"If that is an identifier, add --ignore {shlex.quote(name)}."
                self.notes.append(f"Every case has its own {name!r}. {hint}")
            features.append(name)
        return features, left_out

    def _declared(self, features: list[str], ignored: set[str], listed: bool) -> dict[str, Feature]:
        """The declared features in use. Each needs a column, unless factors are `listed` in one."""
        declared = {}
        for name, feature in self.schema.features.items():
            column = self.table.find(name)
            if column in features or (
                column not in ignored and listed and feature.kind == "factor"
            ):
                declared[name] = feature
            elif column is None:
                needs = "the casebase needs" if self.new else "the schema declares"
                there = listing(self.table.frame.columns)
                raise InputError(f"{needs} a column {name!r}. Add it, or correct one of: {there}.")
            elif column not in ignored:
                raise InputError(
                    f"the column {name!r} is declared as a feature but has another job."
                )
        return declared

    def _origin(self, id_column: str | None, left_out: dict[str, str]) -> tuple[Origin, str | None]:
        """Ids and details, and the column that the ids come from."""
        ids = self._ids(id_column) if id_column else None
        details: dict[int, dict[str, str]] = {}
        for name, why in left_out.items():
            if ids is None and "identifier" in why and (ids := self._ids(name)) is not None:
                id_column, why = name, f"{why}, so it names the cases"
            if folded(name) != "id":
                hint = self._uncomputed * (why == "is empty")
                self.notes.append(f"Column {name!r} {why} and is left out of the comparison.{hint}")
            if folded(name) in DETAILS:
                for row, cell in enumerate(
                    self.table.frame[name].cast(pl.String).str.strip_chars()
                ):
                    if cell:
                        details.setdefault(row, {})[folded(name)] = cell
        return Origin(ids, {}, details, self.table.lines, self.path, table=self.table), id_column

    def _outcome_column(self) -> str | None:
        name = self._role("outcome_column")
        if name is None and not self.new:
            raise InputError(
                "no column is named Label, outcome or class. Say which holds the outcome with "
                f"--outcome-column NAME, from: {listing(self.table.frame.columns[::-1], 12)}."
            )
        if name is not None:
            self._read(name, as_text=True)
            if self.schema.outcome_column is None and folded(name) == "class":
                self.notes.append(
                    f"Column {name!r} is taken as the outcome. Choose another with"
                    " --outcome-column."
                )
        return name

    def read(self) -> Casebase:
        self._fill()
        schema, table, outcome = self.schema, self.table, self._outcome_column()
        id_column, facts, reasons = map(self._role, ("id_column", "facts_column", "reason_column"))
        ignored = set(filter(None, map(table.find if self.new else table.named, schema.ignore)))
        within = schema.within and table.named(schema.within)
        features, left_out = self._sort_columns(
            {outcome, id_column, facts, reasons, *ignored}, within
        )
        declared = self._declared(features, ignored, facts is not None)
        if left_out and not (features or facts or self.new):
            causes = listing(f"{name!r} {why}" for name, why in left_out.items())
            raise InputError(
                f"no column is left to compare: {causes}. Declare one under `dimensions` in a"
                " schema."
            )
        origin, id_column = self._origin(id_column, left_out)
        rows = self._kept_rows([*features, outcome] if outcome and not self.new else features)
        labels = (
            self.cells[outcome].text_column(rows) if outcome else Column.of_texts([""] * len(rows))
        )
        cases = Cases(origin, rows, labels, notes=self.notes)
        names = {name: getattr(self.declared.get(folded(name)), "name", name) for name in features}
        for name in features:
            progress("reading", 1)
            cases.columns[names[name]] = self._column(name, rows)
        if facts:
            cases.facts = [listed or [] for listed in self._lists(facts, rows)]
        for row, listed in enumerate(self._lists(reasons, rows) if reasons else ()):
            if listed is not None:
                parts = (entry.partition("=") for entry in listed)
                cases.reasons[row] = {key.strip(): value.strip() or None for key, _, value in parts}
        resolved = replace(
            schema,
            features=declared,
            outcome_column=outcome,
            id_column=id_column,
            facts_column=facts,
            reason_column=reasons,
            ignore=(*schema.ignore, *(name for name in left_out if name != id_column)),
            within=within and names.get(within, within),
            european=self.european,
        )
        return assemble(resolved, cases)


def from_table(table: Table, schema: Schema, path: Path | None = None) -> Casebase:
    try:
        return _Reader(table, schema, path).read()
    except InputError as error:  # the wrong sheet or header row may be the real cause
        raise InputError(" ".join([str(error), *table.notes])) from None
