"""From a table to a casebase: the job of each column, and what is done about blanks."""

import re
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from bcl.errors import InputError, listing, suggestion
from bcl.options import either, option
from bcl.space.vocabulary import Feature
from cbr.reading.advice import blank_remedy, blank_values_option
from cbr.reading.assemble import Cases, Column, assemble, each
from cbr.reading.cells import Cells
from cbr.reading.column_kinds import CODE, IDENTIFIER, likely_codes, rule_for
from cbr.reading.contents import Contents, Origin
from cbr.reading.counts import check_for_counts, written_out
from cbr.reading.courts import KEYS as COURT_KEYS
from cbr.reading.hierarchy import parse_hierarchy
from cbr.reading.known_words import DETAILS, FACTS_NAMES, ID_NAME, OUTCOME_NAMES, REASON_NAMES
from cbr.reading.non_cases import only_cases
from cbr.reading.schema import EVERY_COLUMN, Schema, flag, folded
from cbr.reading.table import Table, numbered
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress
from solvers.runtime.threads import in_threads


def _as_id(cell: str, known: Container[str]) -> str:
    """Return the id that a `cell` names. A column of numbers with blanks often has 3.0 for 3, which
    is read so unless it is a `known` id itself."""
    return cell if cell in known else re.sub(r"^(\d+)\.0$", r"\1", cell)


class _Reader:
    """The state of reading one table: its columns as read so far, and the notes for the user."""

    def __init__(self, table: Table, schema: Schema, path: Path | None) -> None:
        self.table, self.schema, self.path = table, schema, path
        self.notes: list[str] = []
        self.declared = {folded(name): feature for name, feature in schema.features.items()}
        self.new = schema.reference is not None
        self.cells: dict[str, Cells] = {}
        if table.separator == ";" or schema.decimal == ",":
            self.schema = replace(schema, european=True)
        self.filled: dict[str, str] = {}
        self.coded: set[str] = set()  # the columns whose digits are labels
        uncomputed = " An error, or a formula never calculated, is blank too."
        self._uncomputed = uncomputed if table.native else ""

    def _named(self, name: str) -> str | None:
        """Return the table's spelling of a column's `name`. If it is missing, a casebase is
        refused, while a table of new cases gives None."""
        return self.table.find(name) if self.new else self.table.named(name)

    def _role(self, declared: str | None, usual: tuple[str, ...] = ()) -> str | None:
        """Return the column that is `declared` for a job, or else one that has a `usual` name."""
        if declared is not None:
            return self._named(declared)
        wanted = {*usual} - {*self.declared, *map(folded, self.schema.ignore)}
        found = sorted(filter(None, map(self.table.find, wanted)))
        if len(found) > 1 and usual == OUTCOME_NAMES:
            raise InputError(
                f"either {found[0]!r} or {found[1]!r} could be the outcome. Choose with"
                f" {option('outcome_column')}."
            )
        return found[0] if found else None

    def _outcome_column(self) -> str | None:
        name = self._role(self.schema.outcome_column, OUTCOME_NAMES)
        columns = self.table.frame.columns
        taken = f"is taken as the outcome. Choose another with {option('outcome_column')}."
        if name is None and not self.new:
            if not (self.table.outcome_last or self.schema.no_header):
                raise InputError(
                    "no column is named Label, outcome or class. Say which holds the outcome with "
                    f"{either('`outcome_column`', '--outcome-column NAME')}, from: "
                    f"{listing(columns[::-1], 12)}."
                )
            self.notes.append(f"The last column, {(name := columns[-1])!r}, {taken}")
        elif name is not None and self.schema.outcome_column is None and folded(name) == "class":
            self.notes.append(f"Column {name!r} {taken}")
        return name and self.table.flat(name).name

    def _read(self, name: str, as_text: bool = False) -> Cells:
        if name not in self.cells:
            feature, series = self.declared.get(folded(name)), self.table.flat(name)
            self.cells[name] = Cells(series, self.schema, feature, as_text)
        return self.cells[name]

    def _column(self, name: str, rows: Array) -> Column:
        """Return some `rows` of a feature, none of them blank, as numbers or as words."""
        cells = self.cells[name]
        if name not in self.coded:
            return cells.typed(rows, self.cells.values(), self.table)
        if cells.mark:  # section 2.10 is not 2.1
            cells = Cells(self.table.flat(name), self.schema, None, as_text=True)
        own = cells.column(rows)
        return own.renamed([code.removesuffix(".0") for code in own.texts()])

    def _typical(self, name: str, statistic: str, insist: bool) -> str:
        """Return the column's median or mode, written as a cell of that column would be."""
        cells, feature = self._read(name), self.declared.get(folded(name))
        given = np.flatnonzero(np.ones(cells.count) if cells.blanks is None else ~cells.blanks)
        if statistic in (texts := (column := self._column(name, given)).texts()):
            return statistic
        if not len(given):
            raise InputError(f"the column {name!r} is all blank, so it has no {statistic}.")
        ordered = feature.values if feature and feature.kind == "ordered" else column.order
        code = int(np.bincount(column.codes).argmax())
        if statistic == "median" and not isinstance(column.values, list):
            exact = np.median(column.values[column.codes])
            if exact not in column.values and not (cells.unit or (feature and feature.integer)):
                plain = f"{exact:.12g}".replace(".", cells.decimal)
                return re.sub(r"[.,]\d{3}$", r"\g<0>0", plain)  # not thousands
            code = int(np.searchsorted(column.values, exact, "right")) - 1
        elif statistic == "median" and ordered:
            ranks = np.array([Feature(name, "ordered", 1, ordered).rank(text) for text in texts])
            code = int(column.codes[ranks[column.codes].argsort()[(len(given) - 1) // 2]])
        elif statistic == "median" and insist and len(texts) > 2:
            raise InputError(f"{name!r} has no order, so it has no median. Fill it with its mode.")
        return str(self.table.frame[name].cast(pl.String)[int(given[column.codes == code][0])])

    def _fill(self, wanted: Mapping[str, str], insist: bool = True) -> None:
        """Fill the blanks of each column with its `wanted` value, median or mode. A column that has
        no order is refused a median if we `insist`, and otherwise gets its mode."""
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
        """Read the columns again if one has a decimal comma, since 1.500 may then be 1500."""
        own = [self.cells[name] for name in names]
        pointed = not self.schema.european and any(c.plain is not None and c.mark for c in own)
        if pointed and any(cells.mark == "," for cells in own):
            self.schema = replace(self.schema, european=True)
            self.cells = {name: c for name, c in self.cells.items() if name not in names}

    def _blank_cells(self, names: list[str]) -> tuple[Array, str]:
        """Return the rows with a blank in these columns, and where those are in words."""
        flags = {name: self._read(name).blanks for name in names}
        blanks = {n: np.flatnonzero(f) for n, f in flags.items() if f is not None and f.any()}
        places = (
            f"{n!r} has {len(r):,} blank cell{'s' if len(r) > 1 else ''} ({self.table.where(r)})"
            for n, r in blanks.items()
        )
        return np.unique(np.concatenate([np.zeros(0, int), *blanks.values()])), listing(places, 4)

    def _kept_rows(self, features: list[str], outcome: list[str]) -> Array:
        """Return the rows that stay. Features may be unknown, but a precedent's outcome not."""
        everything, missing = np.arange(len(self.table)), self.schema.missing or "unknown"
        rows, where = self._blank_cells(outcome if missing == "unknown" else features + outcome)
        if len(rows) and missing == "error":
            first = next(name for name in features + outcome if self._blank_cells([name])[1])
            raise InputError(f"column {where}. {blank_remedy(first)}{self._uncomputed}")
        if len(rows):
            self.notes.append(f"Dropped {len(rows):,} of {len(everything):,} cases: {where}.")
        if len(rows) == len(everything) > 0:
            raise InputError(f"no case is left. {self.notes[-1]}")
        if missing == "unknown" and (where := self._blank_cells(features)[1]):
            self.notes.append(f"Blanks count as unknown: {where}.{self._uncomputed}")
        return np.delete(everything, rows) if len(rows) else everything

    def _note_blank_codes(self, columns: dict[str, Column]) -> None:
        """Add a note on any numbers in these `columns` that may be codes for blanks."""
        found = {name: codes for name, own in columns.items() if (codes := likely_codes(own))}
        if found:
            where = listing(f"{listing(codes)} in {name!r}" for name, codes in found.items())
            entries = (f"{n}={c}" for n, codes in list(found.items())[:8] for c in codes)
            self.notes.append(
                f"These lie far from the other values, and may be codes for blanks: {where}. They"
                f" were compared as numbers. If they are codes, add {blank_values_option(entries)}."
            )

    def _ids(self, name: str | None) -> list[str] | None:
        """Return the cases' ids from the column with this `name`, or else from a frame's index.
        An id that repeats in a column is numbered, as in 17, 17#2 and 17#3."""
        if name is None:
            if (index := self.table.index) is None or np.array_equal(index, np.arange(len(index))):
                return None
            if len(set(labels := list(map(str, index[self.table.source_rows])))) == len(labels):
                return labels
            self.notes.append("The frame's index repeats, so cases are named by position, from 1.")
            return None
        if len(blank := ((ids := self.table.texts(name)) == "").arg_true()):
            remedy = f"Give each case an id, or add {option('ignore', name)}."
            raise InputError(f"{self.table.where([blank[0]])}: the id is blank. {remedy}")
        return numbered(ids)

    def _identify(self, names: list[str], own: str | None, cluster: str | None) -> list[str | None]:
        """Return the column of ids and the column of clusters. The table's `own` ids and a declared
        `cluster` are kept. Otherwise each is chosen from the identifiers with these `names`, and
        one whose values repeat gives the clusters."""
        usable, repeating = list[tuple[bool, int, str]](), list[str | None]()
        for name in [own, *names] if own else names:
            given = (ids := self.table.texts(name)).filter(ids != "")
            distinct, named = given.n_unique(), name == own or ID_NAME.fullmatch(name)
            if folded(name) == "id" or (len(given) == len(ids) and (named or distinct == len(ids))):
                usable.append((folded(name) != "id" and distinct < len(ids), len(usable), name))
            if named and 1 < distinct < len(given) and not (cluster or self.new or repeating):
                repeating.append(name)
                self.notes.append(
                    f"{name!r} repeats ({distinct:,} values in {len(given):,} rows), so rows that"
                    " share it are not counted as independent in the statistics."
                )
        return [own or (min(usable)[2] if usable else None), *(repeating or [cluster])]

    def _lists(self, name: str, rows: Array) -> list[list[str] | None]:
        """Return the names that each cell lists, or None for a blank cell."""
        if (series := self.table.frame[name]).dtype == pl.List(pl.String):
            return list(series.gather(rows).list.drop_nulls().to_list())
        column = self._read(name, as_text=True).column(rows)
        parsed = [
            [] if not cell.strip("[]{}-∅ ") else
            [item.strip(" '\"") for item in re.split("[,;|]", cell.strip("[]{}")) if item.strip()]
            for cell in column.texts()
        ]  # fmt: skip
        return [parsed[code] if column.values[code] else None for code in column.codes.tolist()]

    def _sort(self, taken: set[str | None], within: str | None) -> tuple[list[str], dict[str, str]]:
        """Sort the columns that no other job has `taken`. Return the features, and for each of
        the rest the reason why it is left out."""
        features, left_out, frame = [], {}, self.table.frame
        names = [name for name in frame.columns if name not in taken]
        read = in_threads(self._read, names) if frame.height > 100_000 else map(self._read, names)
        for done, (name, cells) in enumerate(zip(names, read)):
            progress("reading", done / frame.width)
            rule, said = (None, "") if cells.feature else rule_for(cells, name == within)
            if rule and rule.kind == "left out":
                left_out[name] = rule.text
                continue
            if self.new and not cells.feature:
                hint = suggestion(name, self.schema.features)
                raise InputError(f"the column {name!r} is not a feature of the casebase. {hint}")
            if rule and rule.kind == "refused":
                raise InputError(f"the column {name!r} {said}")
            self.notes += [f"Column {name!r} {said}"] if said else []
            self.coded |= {name} if rule is CODE else set()
            features.append(name)
        return features, left_out

    def _check_namesakes(self, ignored: set[str], roles: set[str | None]) -> None:
        """Note each column that has the name of another, or refuse it if that name has a job."""
        for name, first in self.table.namesakes.items():
            if first in ignored or name in ignored:
                ignored.add(name)
            elif first in roles or (folded(first) in self.declared and name not in roles):
                remedy = f"Rename one, or leave the second out with {option('ignore', name)}."
                raise InputError(f"two different columns are named {first!r}. {remedy}")
            else:
                self.notes.append(f"Two columns are named {first!r}; the second is now {name!r}.")

    def _declared(self, features: set[str], ignored: set[str], listed: bool) -> dict[str, Feature]:
        """Return the declared features in use. Each needs a column, unless factors are `listed`."""
        declared = {}
        for name, feature in self.schema.features.items():
            if (column := self.table.find(name)) in ignored:
                continue
            if column in features or (listed and feature.kind == "factor"):
                declared[name] = feature
            elif column is None:
                needs = "the casebase needs" if self.new else "the schema declares"
                there = listing(self.table.frame.columns)
                raise InputError(f"{needs} a column {name!r}. Add it, or correct one of: {there}.")
            else:
                raise InputError(
                    f"the column {name!r} is a declared feature but has another job, such as"
                    " holding the outcomes or the ids. Take it out of the declared features."
                )
        return declared

    def _details(self, left_out: dict[str, str], ids: str | None) -> dict[int, dict[str, str]]:
        """Add a note on each column that is left out, and return each case's name, citation and
        note from those columns."""
        details: dict[int, dict[str, str]] = {}
        for name, why in left_out.items():
            why += ", so it names the cases" if name == ids else ""
            if folded(name) != "id":
                hint = self._uncomputed if why == "is empty" else ""
                self.notes.append(f"Column {name!r} {why} and is left out of the comparison.{hint}")
            for row, cell in enumerate(self.table.texts(name) if folded(name) in DETAILS else ()):
                if cell:
                    details.setdefault(row, {})[folded(name)] = cell
        return details

    def _cases(self, origin: Origin, features: dict[str, str], outcome: str | None) -> Cases:
        """Read the rows that stay. `features` gives each column's name in the casebase."""
        self._settle_mark(list(features))
        if EVERY_COLUMN in self.schema.fill:
            unfilled = (name for name in features if name not in map(self._named, self.filled))
            self._fill(dict.fromkeys(unfilled, self.schema.fill[EVERY_COLUMN]), insist=False)
        rows = self._kept_rows(list(features), [outcome] if outcome and not self.new else [])
        origin = replace(origin, table=self.table, dropped=len(self.table) - len(rows))
        labels = self.cells[outcome].labels(rows) if outcome else Column.of_texts([""] * len(rows))
        cases = Cases(origin, rows, labels)
        for name, own in features.items():
            progress("reading", 1)
            if (blank := self.cells[name].blanks) is None or not (blank := blank[rows]).any():
                cases.columns[own] = self._column(name, rows)
            else:
                cases.blanks[own] = blank
                cases.columns[own] = self._column(name, rows[~blank]).spread(blank)
            if (unit := self.cells[name].unit) and self.new and unit != self.schema.units.get(own):
                known = self.schema.units.get(own, "plain numbers")
                raise InputError(
                    f"column {name!r} is in {unit}, the casebase's in {known}. Convert it."
                )
            if unit:
                self.notes.append(f"Column {name!r} holds lengths, which are compared in {unit}.")
        grades = pl.Series(labels.values, dtype=pl.String).cast(pl.Float64, strict=False)
        scale = Column(np.unique(grades.to_numpy()), labels.codes)
        declared = grades.has_nulls() or self.schema.outcomes
        amounts = {outcome: scale} if outcome and not declared else {}
        self._note_blank_codes(cases.columns | amounts)
        return cases

    def _add_facts_and_reasons(self, cases: Cases, facts: str | None, reasons: str | None) -> None:
        """Give the `cases` what the columns of `facts` and `reasons` list, if the table has any."""
        if facts:
            cases.facts = [listed or [] for listed in self._lists(facts, cases.positions)]
        for row, listed in enumerate(self._lists(reasons, cases.positions) if reasons else ()):
            if listed is not None:
                parts = (entry.partition("=") for entry in listed)
                cases.reasons[row] = {key.strip(): value.strip() or None for key, _, value in parts}

    def _add_docket(self, cases: Cases, columns: Mapping[str, str]) -> None:
        """Give the `cases` their courts, dates and overrulings, from the `columns` for those."""
        details = {at: dict(cases.origin.details.get(at, {})) for at in cases.positions.tolist()}
        for key, name in columns.items():
            if key == "overrules":
                known = set(map(cases.origin.id, details))
                named = zip(details, self._lists(name, cases.positions))
                cases.overrules = {
                    cases.origin.id(at): tuple(_as_id(id, known) for id in ids)
                    for at, ids in named
                    if ids
                }
                continue
            column = self._read(name, as_text=True).column(cases.positions)
            cells = map(column.texts().__getitem__, column.codes.tolist())
            for own, cell in zip(details.values(), cells):
                if cell:
                    own[key] = cell
        if cases.overrules and self.schema.count:
            raise InputError(f"rows that are counted overrule none. Leave out {option('count')}.")
        cases.origin = replace(cases.origin, details=details)

    def _findings(self, column: str, cases: Cases) -> Array:
        """Return each case's finding in a `column`: 1, 0, or -1 if it is blank."""
        stated = self._read(column, as_text=True).column(cases.positions)
        truth = each(
            lambda c: flag(c, f"{c!r}, as a finding,") if c else -1, stated, cases, f", {column!r}"
        )
        return truth.take(stated.codes)

    def read(self) -> Contents:
        """Give each column its job, and assemble the cases."""
        asked = schema = replace(self.schema, european=self.new and self.schema.european)
        outcome, size = self._outcome_column(), len(self.table)
        ids, facts = self._role(schema.id_column), self._role(schema.facts_column, FACTS_NAMES)
        reasons = self._role(schema.reason_column, REASON_NAMES)
        count, cluster = self._role(schema.count), self._role(schema.cluster)
        if not ids and folded(self.table.id_column or "") not in self.declared:
            ids = self.table.id_column
        self.table = only_cases(self.table, outcome, [*filter(None, [facts, reasons])], self.new)
        if not len(self.table) and not (self.new and self.path is None):
            raise InputError("it has a header, but no cases. Add a row for each decision.")
        for column in filter(None, (entry.rpartition("=")[0] for entry in schema.blank_values)):
            self._named(column.strip())
        self._fill({name: v for name, v in schema.fill.items() if name != EVERY_COLUMN})
        if outcome is not None:
            self.cells.pop(outcome, None)
            order = (cells := self._read(outcome, as_text=True)).dtype == pl.Enum and cells.order
            if order and len(order) > 1 and not (schema.outcomes or schema.positive):
                schema = replace(schema, outcomes=tuple(order))
        ignored = set(filter(None, map(self._named, schema.ignore)))
        self._check_namesakes(ignored, {outcome, ids, facts, reasons})
        within = schema.within and self.table.named(schema.within)
        protected, by = (
            tuple((facts and not self.table.find(n) and n) or self.table.named(n) for n in names)
            for names in (schema.protected or (), schema.by)
        )
        if outcome in (groups := {*protected, *by, *filter(None, [count, cluster])}):
            raise InputError(f"{outcome!r} is the outcome, so it cannot also group or count rows.")
        if count is not None and count in (within, cluster):
            raise InputError(f"{count!r} counts the rows, so it cannot also group them.")
        ignored |= {*groups, *filter(None, map(self.table.find, schema.aside))} - {within}
        keys = () if schema.courts is None else COURT_KEYS
        docket = {key: own for key in keys if (own := self.table.find(key))}
        ignored |= {name for name in docket.values() if name != within}  # they are no merits
        nodes = () if schema.hierarchy is None else parse_hierarchy(schema.hierarchy).findings
        findings = {name: own for name in nodes if (own := self.table.find(name))}
        taken = {outcome, ids, facts, reasons, *ignored, *findings.values()}
        features, left_out = self._sort(taken, within)
        declared = self._declared(set(features), ignored, facts is not None)
        if ignored and not (features or facts or self.new):
            self.notes.append("No column is left to compare, so all the cases count as alike.")
        elif left_out and not (features or facts or self.new):
            causes = listing(f"{name!r} {why}" for name, why in left_out.items())
            raise InputError(f"no column is left to compare: {causes}. Declare one in a schema.")
        if cluster and not ids and ID_NAME.fullmatch(cluster) and cluster != within:
            left_out[cluster] = IDENTIFIER.text
        identifiers = [name for name, why in left_out.items() if why == IDENTIFIER.text]
        ids, cluster = self._identify(identifiers, ids, cluster)
        origin = Origin(self._ids(ids), {}, self._details(left_out, ids), self.table.lines)
        origin = replace(origin, path=self.path, asked=asked, not_cases=size - len(self.table))
        names = {name: getattr(self.declared.get(folded(name)), "name", name) for name in features}
        cases = self._cases(origin, names, outcome)
        cases.findings = {name: self._findings(own, cases) for name, own in findings.items()}
        if docket:
            self._add_docket(cases, docket)
        cases.notes = [*self.table.notes, *self.notes]
        self._add_facts_and_reasons(cases, facts, reasons)
        schema = replace(
            schema,
            outcome_column=outcome,
            id_column=ids,
            facts_column=facts,
            reason_column=reasons,
            count=count,
            cluster=cluster,
            by=by,
            protected=schema.protected and protected,
            within=within and names.get(within, within),
            ignore=(*schema.ignore, *(name for name in left_out if name != ids)),
            features=declared,
            fill=self.filled,
            european=self.schema.european or any(self.cells[n].decimal == "," for n in features),
            units={own: unit for name, own in names.items() if (unit := self.cells[name].unit)},
        )
        contents = assemble(schema, cases)
        if count is not None and not self.new:
            return written_out(contents, self.table, count)
        return check_for_counts(contents, self.table, schema)


def from_table(table: Table, schema: Schema, path: Path | None = None) -> Contents:
    """Return the casebase in a table of any source."""
    reader = _Reader(table, schema, path)
    try:
        return reader.read()
    except InputError as error:  # the wrong sheet or header row may be the real cause
        raise InputError(" ".join([str(error), *reader.table.notes])) from None
