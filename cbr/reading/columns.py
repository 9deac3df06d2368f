"""What each column of a table means, and what to do about cells that mean nothing."""

import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np
import polars as pl

from bcl.errors import InputError, at, listing, suggestion
from bcl.space.features import YES_NO
from bcl.space.numbers import number
from bcl.space.vocabulary import Feature
from cbr.reading.assemble import Cases, Column, assemble
from cbr.reading.cells import Cells, is_yes_no
from cbr.reading.contents import Contents, Origin, blank_remedy
from cbr.reading.kinds import CODE, DETAILS, ID_NAME, IDENTIFIER, likely_codes, rule_for
from cbr.reading.numbers import (
    AMBIGUOUS,
    EXACT,
    convention,
    is_padded,
    lengths,
    most_numbers,
    numbers,
)
from cbr.reading.rows import only_cases
from cbr.reading.schema import EVERY_COLUMN, OUTCOME_NAMES, Schema, flag, folded
from cbr.reading.table import Table
from cbr.reading.words import CURRENCY, NO_VALUE
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress
from solvers.runtime.threads import in_threads

_ROLES = {
    "outcome_column": set(OUTCOME_NAMES),
    "id_column": set(),
    "facts_column": {"facts", "factors"},
    "reason_column": {"reason", "reasons"},
}
_TWO_MARKS = (
    "has a mark that could separate decimals or thousands. Say which mark is the decimal one with"
    " --decimal , or --decimal ."
)


class _Reader:
    def __init__(self, table: Table, schema: Schema, path: Path | None) -> None:
        self.table, self.schema, self.path = table, schema, path
        self.notes: list[str] = []
        self.declared = {folded(name): feature for name, feature in schema.features.items()}
        self.new = schema.reference is not None
        self.cells: dict[str, Cells] = {}
        self.european = table.separator == ";" or schema.decimal == "," or schema.european
        self.filled: dict[str, str] = {}
        self.coded: set[str] = set()  # the columns whose digits are labels
        self.marks: dict[str, str] = {}  # of the columns whose numbers needed a decimal mark
        self._uncomputed = (
            " An error, or a formula never calculated, is blank too." if table.native else ""
        )

    def _named(self, name: str) -> str | None:
        """A column that the casebase's table must have, and one of new cases may lack."""
        return self.table.find(name) if self.new else self.table.named(name)

    def _role(self, key: str) -> str | None:
        if (name := getattr(self.schema, key)) is not None:
            return self._named(name)
        wanted = _ROLES[key] - {*self.declared, *map(folded, self.schema.ignore)}
        found = sorted(filter(None, map(self.table.find, wanted)))
        if len(found) > 1 and key == "outcome_column":
            raise InputError(
                f"either {found[0]!r} or {found[1]!r} could be the outcome. Choose with"
                " --outcome-column."
            )
        return found[0] if found else None

    def _read(self, name: str, as_text: bool = False) -> Cells:
        if name not in self.cells:
            series, feature = self.table.flat(name), self.declared.get(folded(name))
            as_text |= feature is not None and feature.kind in ("ordered", "category")
            if feature is not None and feature.kind == "numeric" and not series.dtype.is_numeric():
                series = series.cast(pl.String)
            self.cells[name] = Cells(series, as_text, self.european, self.schema.blank_codes(name))
        return self.cells[name]

    def _typical(self, name: str, statistic: str, insist: bool) -> str:
        """The column's median or mode, as a cell."""
        cells, feature = self._read(name), self.declared.get(folded(name))
        given = (
            np.arange(len(self.table)) if cells.blanks is None else np.flatnonzero(~cells.blanks)
        )
        notes, column = list(self.notes), self._column(name, given)
        self.notes, texts = notes, column.texts()
        if statistic in texts:
            return statistic
        if not len(given):
            raise InputError(f"the column {name!r} is all blank, so it has no {statistic}.")
        ordered = feature.values if feature and feature.kind == "ordered" else column.order
        code = int(np.bincount(column.codes).argmax())
        if statistic == "median" and not isinstance(column.values, list):
            exact = np.median(column.values[column.codes])
            if exact not in column.values and not (feature and feature.integer):
                plain = f"{exact:.12g}".replace(".", self.marks.get(name, "."))
                return plain + "0" * bool(re.search(r"[.,]\d{3}$", plain))  # not thousands
            code = int(np.searchsorted(column.values, exact, "right")) - 1
        elif statistic == "median" and ordered:
            ranks = np.array([Feature(name, "ordered", 1, ordered).rank(text) for text in texts])
            code = int(column.codes[ranks[column.codes].argsort()[(len(given) - 1) // 2]])
        elif statistic == "median" and insist and len(texts) > 2:
            raise InputError(f"{name!r} has no order, so it has no median. Fill it with its mode.")
        return str(self.table.frame[name].cast(pl.String)[int(given[column.first(code)])])

    def _fill(self, wanted: Mapping[str, str], insist: bool = True) -> None:
        for given, value in wanted.items():
            if (name := self._named(given)) is None:
                continue
            if value in ("median", "mode") and not self.new:
                value = self._typical(name, value, insist)
            self.filled[given] = value
            if (blank := self._read(name).blanks) is None or not blank.any():
                continue
            series, rows = self.table.frame[name], np.flatnonzero(blank)
            filled = series.cast(pl.String).scatter(rows, value)
            if isinstance(series.dtype, pl.Enum | pl.Categorical | pl.Float32):
                with suppress(pl.exceptions.PolarsError):  # unless the value is of another kind
                    filled = filled.cast(series.dtype)
            self.table = replace(self.table, stored=self.table.frame.with_columns(filled))
            del self.cells[name]
            self.notes.append(f"Filled {name!r} with {value} on {self.table.where(rows)}.")

    def _settle_mark(self, names: list[str]) -> None:
        """A decimal comma in one column means that 1.500 in another may be 1500."""
        worded = [self.cells[name] for name in names if self.cells[name].plain is None]
        pointed = [n for n in names if self.cells[n].plain is not None and self.cells[n].mark()]
        if pointed and not self.european and any(cells.mark() == "," for cells in worded):
            self.european = True
            for name in names:
                del self.cells[name]
                self._read(name)

    def _blank_cells(self, names: list[str]) -> tuple[Array, str]:
        """The rows with a blank in these columns, and where those are in words."""
        flags = {name: self.cells[name].blanks for name in names}
        blanks = {n: np.flatnonzero(f) for n, f in flags.items() if f is not None and f.any()}
        places = (
            f"{name!r} has {len(rows):,} blank cell{'s' * (len(rows) > 1)} ({self.table.where(rows)})"
            for name, rows in blanks.items()
        )
        return np.unique(np.concatenate([np.zeros(0, int), *blanks.values()])), listing(places, 4)

    def _kept_rows(self, features: list[str], outcome: list[str]) -> Array:
        """A case with no outcome is no precedent, so only its features may stay unknown."""
        everything, missing = np.arange(len(self.table)), self.schema.missing or "unknown"
        rows, where = self._blank_cells(outcome if missing == "unknown" else features + outcome)
        if len(rows) and missing == "error":
            first = next(name for name in features + outcome if self._blank_cells([name])[1])
            raise InputError(f"column {where}. {blank_remedy(first)}{self._uncomputed}")
        if len(rows):
            self.notes.append(f"Dropped {len(rows):,} of {len(everything):,} cases: {where}.")
        if missing == "unknown" and (where := self._blank_cells(features)[1]):
            self.notes.append(f"Blanks count as unknown: {where}.{self._uncomputed}")
        return np.delete(everything, rows) if len(rows) else everything

    def _respelt(self, name: str, column: Column, feature: Feature | None) -> Column:
        """A word with a stray full stop, or in full-width letters, is the word without."""
        texts = column.texts()
        declared = set() if feature is None else set(map(str.casefold, feature.values))
        known = declared or {*map(str.casefold, texts), *YES_NO}
        odd = {
            text: bare
            for text in texts
            if (bare := normalize("NFKC", text).rstrip(".")) != text and bare.casefold() in known
            if text.casefold() not in declared and bare[-1:].isalpha()
        }
        if not odd:
            return column
        pairs = listing(f"{text!r} as {bare!r}" for text, bare in odd.items())
        self.notes.append(f"In {name!r}, read {pairs}.")
        merged = Column.of_texts([odd.get(text, text) for text in texts])
        return Column(merged.values, merged.codes[column.codes])

    def _column(self, name: str, rows: Array) -> Column:
        """Return some `rows` of a feature, none of them blank, as numbers or as words."""
        cells, feature = self.cells[name], self.declared.get(folded(name))
        column = cells.column(rows)
        if name in self.coded:
            return Column(column.texts(), column.codes, exact=True)
        if cells.plain is not None:
            return replace(column, single=cells.dtype == pl.Float32)
        if feature is None or feature.kind != "numeric":
            column = column if column.exact else self._respelt(name, column, feature)
            if feature is not None or cells.order or cells.categorical:
                return replace(column, order=None if feature else cells.order)
        texts = pl.Series(column.values, dtype=pl.String)

        def fault(flags: pl.Series, cause: str) -> InputError:
            first = int(flags.to_numpy()[column.codes].argmax())
            cell = texts[int(column.codes[first])]
            return InputError(
                f"{self.table.where([rows[first]])}, column {name!r}: {cell!r} {cause}"
            )

        parsed, counts = self._quantities(name, texts, fault), np.bincount(column.codes)
        if (huge := (parsed.abs() >= EXACT).fill_null(False)).any():
            raise fault(
                huge, "is past 9e15, and cannot be compared exactly. Rescale or --ignore it."
            )
        if not (worded := parsed.is_null()).any():
            return Column.of_numbers(parsed.to_numpy()[column.codes])
        odd = ~texts.str.to_lowercase().is_in(list(YES_NO))
        share, found = counts[worded.to_numpy()].sum() / len(rows), parsed.count()
        # Few words beside as many numbers, or a few numbers, are codes however often they occur.
        coded = odd.any() and (found >= worded.sum() or (found > 2 and worded.sum() < 6))
        if feature is not None or (odd.any() and share < 0.5) or coded:
            option = shlex.quote(",".join(f"{name}={word}" for word in texts.filter(worded)[:5]))
            raise fault(
                worded,
                "cannot be read as a number like the others. If it stands for a blank, add"
                f" --blank-values {option}. Otherwise correct it, or declare the column in a schema,"
                " under `categories` or with its values in order under `dimensions`.",
            )
        if 0 < counts[odd.to_numpy()].sum() <= len(rows) / 20:
            raise fault(
                odd,
                "is neither yes nor no, like the others. Correct it, name it with --blank-values,"
                " or declare the column under `categories` in a schema.",
            )
        if texts.str.contains(r"^\W*\d").sum() >= 0.6 * len(texts) and odd.any():
            self.notes.append(
                f"{name!r} looks like quantities but is read as a category. Declare its order under"
                " `dimensions`."
            )
        if marked := texts.filter(texts.str.to_lowercase().is_in(NO_VALUE)).to_list():
            self.notes.append(
                f"In {name!r}, {marked[0]!r} is read as a value like the others, not as missing."
            )
        return column

    def _quantities(
        self, name: str, texts: pl.Series, fault: Callable[[pl.Series, str], InputError]
    ) -> pl.Series:
        """Return a column's distinct `texts` as numbers or lengths, with null for any other."""
        mark = self.schema.decimal or convention(texts, self.european)
        if mark == AMBIGUOUS:
            if len(evidence := {other.mark() for other in self.cells.values()} - {None}) != 1:
                raise fault(numbers(texts, ".") != numbers(texts, ","), _TWO_MARKS)
            mark = evidence.pop()
        parsed = numbers(texts, mark) if mark else most_numbers(texts)
        if parsed.has_nulls() and (found := lengths(texts))[0].count() > parsed.count():
            self.notes += [] if found[0].has_nulls() else [f"{name!r} is compared in {found[1]}."]
            return found[0]
        if not parsed.has_nulls():
            if len(signs := texts.str.extract(f"({CURRENCY})").drop_nulls().unique().sort()) > 1:
                raise InputError(
                    f"column {name!r} mixes {' and '.join(signs)}. Convert it to one currency."
                )
            self.marks[name] = mark or "."
        return parsed

    def _name_codes(self, columns: dict[str, Column]) -> None:
        found = {
            name: codes
            for name, column in columns.items()
            if not isinstance(column.values, list) and (codes := likely_codes(column.values))
        }
        if found:
            where = listing(f"{listing(codes)} in {name!r}" for name, codes in found.items())
            option = ",".join(f"{n}={c}" for n, codes in list(found.items())[:8] for c in codes)
            self.notes.append(
                f"These lie far from the other values, and may be codes for blanks: {where}. They"
                f" were compared as numbers. If they are codes, add --blank-values"
                f" {shlex.quote(option)}."
            )

    def _as_grades(self, name: str | None, labels: Column) -> dict[str, Column]:
        """The outcome column, if it holds numbers that nobody declared."""
        values = pl.Series(labels.values, dtype=pl.String).cast(pl.Float64, strict=False)
        if name is None or values.has_nulls() or self.schema.outcomes:
            return {}
        return {name: Column(np.unique(values.to_numpy()), labels.codes)}

    def _labels(self) -> list[str] | None:
        """The ids that a pandas frame's index gives, unless it only counts the rows."""
        index = self.table.index
        if index is None or np.array_equal(index, np.arange(len(index))):
            return None
        labels = list(map(str, index[self.table.source_rows]))
        if len(set(labels)) == len(labels):
            return labels
        self.notes.append("The frame's index repeats, so cases are named by position, from 1.")
        return None

    def _stripped(self, name: str) -> pl.Series:
        return self.table.flat(name).cast(pl.String).str.strip_chars().fill_null("")

    def _ids(self, name: str) -> list[str]:
        """Return a distinct id for each row. A repeated 17 becomes 17, 17#2, 17#3 and so on."""
        ids = self._stripped(name)
        if len(blank := (ids == "").arg_true().to_numpy()):
            raise InputError(
                f"{self.table.where(blank[:1])}, column {name!r}: the id is blank. Give each case an"
                f" id, or add --ignore {shlex.quote(name)}."
            )
        while ids.n_unique() < len(ids):  # again if the table has a 17#2 of its own
            turn = pl.int_range(1, pl.len() + 1).over("id")
            numbered = pl.when(turn > 1).then(pl.format("{}#{}", "id", turn)).otherwise("id")
            ids = pl.DataFrame({"id": ids}).select(numbered).to_series()
        return ids.to_list()

    def _cluster(self, identifiers: list[str]) -> str | None:
        """Return the first of these columns whose values repeat, and note it."""
        for name in identifiers:
            ids = self._stripped(name)
            if 1 < (distinct := (given := ids.filter(ids != "")).n_unique()) < len(given):
                self.notes.append(
                    f"{name!r} repeats ({distinct:,} values in {len(given):,} rows), so rows that"
                    " share it are not counted as independent in the statistics."
                )
                return name
        return None

    def _lists(self, name: str, rows: Array) -> list[list[str] | None]:
        """Each cell's names; None for a blank cell."""
        if (series := self.table.frame[name]).dtype == pl.List(pl.String):
            return list(series.gather(rows).list.drop_nulls().to_list())
        column = self._read(name, as_text=True).column(rows)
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
            rule, found = (None, None) if declared else rule_for(cells)
            if name == within and rule:  # whatever it holds, it makes the groups
                rule = CODE if CODE.holds(cells) or is_padded(cells.given) else None
            if rule and rule.kind == "left out":
                left_out[name] = rule.text
                continue
            if self.new and not declared:
                hint = suggestion(name, self.schema.features)
                raise InputError(f"the column {name!r} is not a feature of the casebase. {hint}")
            if rule and rule.text:
                said = f"{name!r} {rule.text.format(name=shlex.quote(name), found=found)}"
                if rule.kind == "refused":
                    raise InputError(f"the column {said}")
                self.notes.append(f"Column {said}")
            self.coded |= {name} if rule is CODE else set()
            features.append(name)
        return features, left_out

    def _check_namesakes(self, ignored: set[str], roles: set[str | None]) -> None:
        for name, first in self.table.namesakes.items():
            if first in ignored or name in ignored:
                ignored.add(name)
            elif first in roles or (folded(first) in self.declared and name not in roles):
                raise InputError(
                    f"two different columns are named {first!r}. Rename one, or leave the second"
                    f" out with --ignore {shlex.quote(name)}."
                )
            else:
                self.notes.append(f"Two columns are named {first!r}; the second is now {name!r}.")

    def _declared(self, features: set[str], ignored: set[str], listed: bool) -> dict[str, Feature]:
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
        if id_column is None:
            found = {n: self._stripped(n) for n, why in left_out.items() if why == IDENTIFIER.text}
            full = [n for n, ids in found.items() if folded(n) == "id" or (ids != "").all()]
            unique = [n for n in full if folded(n) == "id" or found[n].is_unique().all()]
            id_column = next(iter([*unique, *filter(ID_NAME.fullmatch, full)]), None)
        ids = self._ids(id_column) if id_column else None
        details: dict[int, dict[str, str]] = {}
        for name, why in left_out.items():
            if name == id_column:
                why = f"{why}, so it names the cases"
            if folded(name) != "id":
                hint = self._uncomputed if why == "is empty" else ""
                self.notes.append(f"Column {name!r} {why} and is left out of the comparison.{hint}")
            if folded(name) in DETAILS:
                for row, cell in enumerate(self._stripped(name)):
                    if cell:
                        details.setdefault(row, {})[folded(name)] = cell
        ids = self._labels() if ids is None else ids
        origin = Origin(ids, {}, details, self.table.lines, self.path, table=self.table)
        return replace(origin, asked=self.schema), id_column

    def _outcome_column(self) -> str | None:
        name = self._role("outcome_column")
        if name is None and not self.new and self.table.outcome_last:
            name = self.table.frame.columns[-1]
            self.notes.append(
                f"The last column, {name!r}, is taken as the outcome. Choose another with"
                " --outcome-column."
            )
        elif name is None and not self.new:
            raise InputError(
                "no column is named Label, outcome or class. Say which holds the outcome with "
                f"--outcome-column NAME, from: {listing(self.table.frame.columns[::-1], 12)}."
            )
        elif name is not None and self.schema.outcome_column is None and folded(name) == "class":
            self.notes.append(
                f"Column {name!r} is taken as the outcome. Choose another with --outcome-column."
            )
        return name

    def _declared_order(self, outcome: str) -> tuple[str, ...]:
        """The order of an outcome column that is an ordered categorical of two values."""
        order = self.cells[outcome].order if self.cells[outcome].dtype == pl.Enum else None
        return tuple(order) if order and len(order) > 1 else ()

    def _outcomes(self, name: str, rows: Array) -> Column:
        """Grades that are written like $1,500 or 0,7 become plain numbers."""
        labels = self.cells[name].column(rows)
        texts = pl.Series(labels.values, dtype=pl.String)
        twins = texts.filter(texts.str.to_lowercase().is_duplicated())
        if labels.exact and not is_yes_no(twins):
            raise InputError(f"the outcomes {listing(twins)} differ only in case. Rename them.")
        given, named = texts.filter(texts != ""), {*self.schema.outcomes, *self.schema.positive}
        if self.cells[name].categorical or (len(given) < 3 and not named):
            return labels
        if not self.european and not given.cast(pl.Float64, strict=False).has_nulls():
            return labels
        mark = convention(given, self.european) if len(given) else None
        if mark is None or not given.str.contains(r"[^\d.-]" if mark == "." else r"\D").any():
            return labels
        if any(label in named for label in given.filter(given.str.contains(r"[^\d-]"))):
            return labels
        if mark == AMBIGUOUS and not self.schema.decimal:
            raise InputError(f"among the outcomes, {given[0]!r} or another {_TWO_MARKS}")
        parsed = numbers(texts, self.schema.decimal or mark)
        if parsed.count() < len(given):
            return labels
        plain = Column.of_texts(["" if v is None else str(number(v)) for v in parsed])
        return Column(plain.values, plain.codes[labels.codes])

    def _findings(self, name: str, rows: Array) -> Array:
        column = self._read(name, as_text=True).column(rows)
        found = []
        for code, cell in enumerate(column.texts()):
            with at(f"{self.table.where(rows[[column.first(code)]])}, column {name!r}"):
                found.append(flag(cell, "a finding") if cell else -1)
        return np.array(found, np.int8)[column.codes]

    def read(self) -> Contents:
        schema, outcome = self.schema, self._outcome_column()
        id_column, facts, reasons = map(self._role, ("id_column", "facts_column", "reason_column"))
        own = self.table.id_column
        id_column = id_column or (None if folded(own or "") in self.declared else own)
        size, listed_in = len(self.table), [*filter(None, [facts, reasons])]
        self.table = only_cases(
            self.table, outcome and self.table.flat(outcome).name, listed_in, self.new
        )
        if not len(self.table) and not (self.new and self.path is None):
            raise InputError("it has a header, but no cases. Add a row for each decision.")
        for entry in schema.blank_values:
            if column := entry.rpartition("=")[0]:
                self._named(column.strip())
        self._fill({name: v for name, v in schema.fill.items() if name != EVERY_COLUMN})
        if outcome is not None:
            self.cells.pop(outcome, None)
            self._read(outcome, as_text=True)
        ignored = set(filter(None, map(self._named, schema.ignore)))
        self._check_namesakes(ignored, {outcome, id_column, facts, reasons})
        within = schema.within and self.table.named(schema.within)
        protected, by = (
            tuple((facts and not self.table.find(n) and n) or self.table.named(n) for n in names)
            for names in (schema.protected or (), schema.by)
        )
        if outcome in (*protected, *by):
            raise InputError(f"{outcome!r} is the outcome, so it cannot also make the groups.")
        count, cluster = (n and self._named(n) for n in (schema.count, schema.cluster))
        if outcome is not None and outcome in (count, cluster):
            raise InputError(f"{outcome!r} is the outcome, so it cannot count or cluster the rows.")
        if count is not None and count in (within, cluster):
            raise InputError(f"{count!r} counts the rows, so it cannot also group them.")
        ignored |= {name for name in (count, cluster) if name} - {within}
        ignored |= {*protected, *by, *filter(None, map(self.table.find, schema.aside))} - {within}
        findings = {}
        if schema.hierarchy is not None:
            from cbr.reading.hierarchy import parse_hierarchy

            with at("hierarchy"):
                named = parse_hierarchy(schema.hierarchy).findings
            findings = {name: own for name in named if (own := self.table.find(name))}
        features, left_out = self._sort_columns(
            {outcome, id_column, facts, reasons, *ignored, *findings.values()}, within
        )
        declared = self._declared(set(features), ignored, facts is not None)
        if ignored and not (features or facts or self.new):
            self.notes.append("No column is left to compare, so all the cases count as alike.")
        elif left_out and not (features or facts or self.new):
            causes = listing(f"{name!r} {why}" for name, why in left_out.items())
            raise InputError(
                f"no column is left to compare: {causes}. Declare one under `dimensions` in a"
                " schema."
            )
        if cluster and not id_column and ID_NAME.fullmatch(cluster) and cluster != within:
            left_out[cluster] = IDENTIFIER.text
        origin, id_column = self._origin(id_column, left_out)
        if cluster is None and not self.new:
            named = [
                n for n, why in left_out.items() if why == IDENTIFIER.text and ID_NAME.fullmatch(n)
            ]
            cluster = self._cluster([*filter(None, [id_column]), *named])
        self._settle_mark(features)
        if EVERY_COLUMN in schema.fill:
            unfilled = (name for name in features if name not in map(self._named, self.filled))
            self._fill(dict.fromkeys(unfilled, schema.fill[EVERY_COLUMN]), insist=False)
            list(map(self._read, features))
        rows = self._kept_rows(features, [outcome] if outcome and not self.new else [])
        dropped, not_cases = len(self.table) - len(rows), size - len(self.table)
        origin = replace(origin, table=self.table, dropped=dropped, not_cases=not_cases)
        if len(self.table) and not len(rows):
            raise InputError(f"no case is left. {self.notes[-1]}")
        labels = self._outcomes(outcome, rows) if outcome else Column.of_texts([""] * len(rows))
        cases = Cases(origin, rows, labels)
        cases.findings = {name: self._findings(column, rows) for name, column in findings.items()}
        names = {name: getattr(self.declared.get(folded(name)), "name", name) for name in features}
        for name in features:
            progress("reading", 1)
            if (blank := self.cells[name].blanks) is None or not (blank := blank[rows]).any():
                cases.columns[names[name]] = self._column(name, rows)
            else:
                cases.blanks[names[name]] = blank
                cases.columns[names[name]] = self._column(name, rows[~blank]).spread(blank)
        self._name_codes(cases.columns | self._as_grades(outcome, labels))
        cases.notes = [*self.table.notes, *self.notes]
        if outcome and not schema.outcomes and not schema.positive:
            schema = replace(schema, outcomes=self._declared_order(outcome))
        if facts:
            cases.facts = [listed or [] for listed in self._lists(facts, rows)]
        for row, listed in enumerate(self._lists(reasons, rows) if reasons else ()):
            if listed is not None:
                parts = (entry.partition("=") for entry in listed)
                cases.reasons[row] = {key.strip(): value.strip() or None for key, _, value in parts}
        resolved = replace(
            schema,
            features=declared,
            fill=self.filled,
            protected=None if schema.protected is None else protected,
            by=by,
            count=count,
            cluster=cluster,
            outcome_column=outcome,
            id_column=id_column,
            facts_column=facts,
            reason_column=reasons,
            ignore=(*schema.ignore, *(name for name in left_out if name != id_column)),
            within=within and names.get(within, within),
            european=self.european or "," in self.marks.values(),
        )
        return assemble(resolved, cases)


def from_table(table: Table, schema: Schema, path: Path | None = None) -> Contents:
    """The casebase in a table of any source."""
    reader = _Reader(table, schema, path)
    try:
        return reader.read()
    except InputError as error:  # the wrong sheet or header row may be the real cause
        raise InputError(" ".join([str(error), *reader.table.notes])) from None
