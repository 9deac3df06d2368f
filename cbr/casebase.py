"""The one casebase that every reasoner reads: immutable, and stored by column."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bcl.errors import InputError, suggestion
from bcl.options import option
from bcl.space.merging import merged, rerank
from bcl.space.vocabulary import Situation, Vocabulary
from bcl.syntax.formula import Formula, conjunction
from cbr.reading.advice import blank_remedy
from cbr.reading.contents import UNDECIDED, Case, Contents, Origin, Reason
from cbr.reading.document import from_values
from cbr.reading.hierarchy import NodeReason
from cbr.reading.schema import Schema
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.reasoners.courts.standing import Standing

_GRADES = 20  # whole numbers in a row, beyond which outcomes are called amounts


@lru_cache(maxsize=4)  # Each shuffle and fold is a new casebase, and amounts may have many labels.
def _scale(labels: tuple[str, ...]) -> Array:
    """Return the `Casebase.scale` of the outcomes with these `labels`."""
    scale = np.arange(len(labels), dtype=float)
    with suppress(ValueError):
        if len(labels) > 2 and (np.diff(numbers := np.array(labels, float)) > 0).all():
            scale = numbers
    scale.flags.writeable = False
    return scale


class Row(dict[str, Sequence[object]]):
    """Named columns, such as one row of a frame, that `new_cases` is to read as a table. It then
    recognises an id, an outcome and columns that are left out."""


@dataclass(frozen=True, eq=False, repr=False)
class Casebase(Contents):
    """Past cases, with their features and outcomes. It is immutable, and stored by column.

    Make one with `cbr.load`, `from_cases` or `from_table`. Iterating gives each `Case`. It has a
    `vocabulary`, and for each case its `ranks`, one of the `outcomes`, and one of the
    `positions` in its `origin`. `default` is AA-CBR's, `ordered` says that the outcomes' order
    is known, and `model` is the reasoner that it calls for. `constraints` restrict new cases,
    and precedents bind only `within` that feature's groups. `notes` tell what the reader did,
    and `solved` that its directions were found by search.

    `blanks` flags the ranks that are unknown. The columns `protected` and `by` are no merits, and
    precedent treats the features `marked` by their names as protected too. A `hierarchy` comes
    with each case's `findings`. `tiers` lists features, most preferred first. With
    `courts`, a case's id may map to those that it `overrules`, and `in_force` is set on a `law`.
    """

    how_to_get: ClassVar = "Read a file with cbr.load, or a frame with cbr.Casebase.from_table."

    def __post_init__(self) -> None:
        for array in (self.ranks, self.outcomes, self.positions):
            array.flags.writeable = False
        if self.blanks is not None and not self.blanks.any():
            object.__setattr__(self, "blanks", None)

    @staticmethod
    def of(contents: Contents) -> "Casebase":
        """Return the casebase with the `contents` that a reader found."""
        return Casebase(**vars(contents))

    @staticmethod
    def from_cases(cases: Iterable[object], **declarations: object) -> "Casebase":
        """Return a casebase of these `cases`. Each is (facts, outcome), (facts, outcome, reason) or
        a mapping as in a file.

        Facts are the factors present, or a mapping of features to values. The keywords are a
        casebase file's keys: outcomes, default, factors, dimensions, categories, constraints.
        """
        if hasattr(cases, "columns") or isinstance(cases, str) or not isinstance(cases, Iterable):
            raise InputError("give a list of cases. See Casebase.from_table, and cbr.load.")
        return Casebase.of(from_values(cases, Schema.parse(declarations)))

    @staticmethod
    def from_table(
        data: object, y: object = None, columns: Sequence[str] | None = None, **declarations: object
    ) -> "Casebase":
        """Return the casebase in `data`, which is a pandas or Polars frame or a NumPy array. The
        outcomes are one of its columns, or else `y`.

        `columns` names an array's columns. The keywords are a schema's keys.
        """
        from cbr.reading.from_frame import from_frame

        outcome = {} if y is None else {"outcome_column": "outcome"}
        return Casebase.of(from_frame(data, y, columns, Schema.parse(declarations | outcome)))

    def new_cases(self, cases: object, unseen_as_blank: bool = False) -> "Casebase":
        """Return new `cases`, read by the features of this casebase. They may be a table, or a list
        of cases as `predict` or `from_cases` takes them. `unseen_as_blank` is as for
        `cbr.load_cases`."""
        schema = self.schema_for_new_cases(unseen_as_blank)
        unnamed = isinstance(cases, np.ndarray) or hasattr(cases, "toarray")
        if unnamed or hasattr(type(cases), "columns") or isinstance(cases, Row):
            from cbr.reading.data_frames import as_table
            from cbr.reading.from_table import from_table

            names = self.vocabulary.names if unnamed else None
            return Casebase.of(from_table(as_table(cases, columns=names), schema))
        if isinstance(cases, str | Mapping) or not isinstance(cases, Iterable):
            raise InputError(
                "give a list of cases, or a data frame. For a file, use cbr.load_cases."
            )
        return Casebase.of(from_values(cases, schema))

    def law(
        self,
        court: str | None = None,
        as_of: object = None,
        model: object = None,
        before: str | None = None,
    ) -> "Casebase":
        """Return the cases that bind a `court` and are in good standing `as_of` a year or a date,
        as a casebase for any reasoner.

        By default that is the top court, if there is just one, and the last date. If it is to be
        the law `before` the case with some id, the defaults are that case's court and the start of
        its day. The `model` is as for `cbr.standing`.
        """
        from cbr.reasoners.courts.standing import law  # which reasons about casebases

        found = law(self, court, as_of, model, before)
        return found if before is None else found.without(before)

    def as_law(self, model: object = None) -> "Casebase":
        """Return the cases that a `model` may reason from: the default `law` if the casebase has
        courts and is no law yet, and otherwise the casebase itself."""
        return self.law(model=model) if self.courts and not self.in_force else self

    def without_courts(self) -> "Casebase":
        """Return the cases of `as_law` as a plain casebase, which learns its own directions."""
        return replace(self.as_law(), courts=None, overrules={}, in_force=None)

    @cached_property
    def standings(self) -> "dict[str, Standing]":
        """What `cbr.standing` has worked out so far, for each rule for conflicts."""
        return {}

    def __len__(self) -> int:
        return len(self.ranks)

    def __iter__(self) -> Iterator[Case]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, which: int | str) -> Case:
        """Return the case with this row number or id."""
        row = self.row(which) if isinstance(which, str) else which
        origin, position, x = self.origin, int(self.positions[row]), int(self.outcomes[row])
        situation, findings, reasons = self.vocabulary.at(self.ranks[row]), {}, {}
        if self.blanks is not None:
            situation = replace(situation, blank=tuple(np.flatnonzero(self.blanks[row]).tolist()))
        if self.hierarchy is not None and self.findings is not None:
            recorded = zip(self.hierarchy.findings, self.findings[row].tolist())
            findings = {name: bool(truth) for name, truth in recorded if truth >= 0}
            reasons = {node: own.children for node, own in self.reasons_at(row).items()}
        return Case(
            origin.id(position),
            situation,
            None if x == UNDECIDED else self.vocabulary.outcomes[x],
            origin.reasons.get(position),
            origin.details.get(position, {}),
            None if origin.lines is None else int(origin.lines[position]),
            findings,
            reasons,
        )

    def __repr__(self) -> str:
        outcomes = self.vocabulary.scale
        return f"<Casebase: {len(self):,} cases, {len(self.vocabulary):,} features, {outcomes}>"

    def ids(self, rows: Sequence[int] | Array | None = None) -> list[str]:
        """Return the ids of these `rows`, or of all the cases."""
        positions = self.positions if rows is None else self.positions[np.asarray(rows, int)]
        return list(map(self.origin.id, positions.tolist()))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.ids())}

    def row(self, id: str) -> int:
        """Return the row of the case with this `id`."""
        if (id := str(id)) not in self._rows:
            hint = suggestion(id, islice(self._rows, 5000))
            raise InputError(f"no case has the id {id!r}. {hint}")
        return self._rows[id]

    def reasons(self) -> Iterator[tuple[int, Reason]]:
        """Yield the row and the reason of each case that gives one."""
        given = self.origin.reasons
        rows = enumerate(self.positions.tolist() if given else ())
        return ((row, given[position]) for row, position in rows if position in given)

    @cached_property
    def constraint(self) -> Formula:
        """The constraints as one formula."""
        return conjunction(self.constraints)

    @cached_property
    def scale(self) -> Array:
        """A number for each outcome: its own, if the grades are rising numbers, or else its place
        on the scale from 0."""
        return _scale(self.vocabulary.outcomes)

    @property
    def has_amounts(self) -> bool:
        """Whether the outcomes are amounts, such as pay, rather than a short run of grades."""
        scale = self.scale
        if not self.vocabulary.graded or not self.vocabulary.outcomes[-1][-1:].isdecimal():
            return False
        return bool(self.tolerance or len(scale) > _GRADES or (np.diff(scale) != 1).any())

    @property
    def tolerance(self) -> float:
        """The most by which two amounts may differ without a conflict."""
        schema = self.origin.schema
        return schema.tolerance if schema and self.vocabulary.graded else 0

    def tolerated(self, by: float | None = None) -> Array:
        """Return, for each outcome, the highest one that exceeds it by no more than `by`. That is
        the tolerance by default."""
        by = self.tolerance if by is None else by
        # Decimals are rounded in binary, so that 0.7 + 0.1 falls just short of 0.8.
        slack = 4 * np.spacing(abs(self.scale) + by) if by else 0
        return np.searchsorted(self.scale, self.scale + by + slack, "right") - 1

    def default_outcome(self) -> int:
        """Return the number of AA-CBR's default outcome."""
        if self.default is None and not self.ordered:
            first, second = self.vocabulary.outcomes
            raise InputError(
                f"AA-CBR needs a default outcome, and {first!r} and {second!r} have no order. "
                f"Give one with {option('default', first)}, or with `default:` in the file."
            )
        return self.default or 0

    def without(self, *ids: str) -> "Casebase":
        """Return the casebase without the cases with these `ids`."""
        return self.take(np.delete(np.arange(len(self)), [self.row(id) for id in ids]))

    def unlearned(self) -> "Casebase":
        """Return the casebase without the directions that were learned from its outcomes."""
        return self.with_vocabulary(self.vocabulary.unlearned())

    def ranks_or_blank(self, index: int, rows: Array | slice = slice(None)) -> Array:
        """Return the ranks of the feature at `index` in these `rows`, with a blank as one more rank
        above all the others."""
        ranks = self.ranks[rows, index]
        if self.blanks is None or not (blank := self.blanks[rows, index]).any():
            return ranks
        return np.where(blank, self.vocabulary[index].size, ranks.astype(int))

    def require_no_blanks(self, purpose: str) -> None:
        """Raise `InputError` if a cell is blank, saying that this `purpose` needs every value."""
        if self.blanks is not None:
            row, index = np.argwhere(self.blanks)[0].tolist()
            raise InputError(
                f"{self.origin.place(int(self.positions[row]))}: {self.vocabulary.names[index]!r}"
                f" is blank ({int(self.blanks.sum()):,} blank in all), and {purpose} needs every"
                f" value. {blank_remedy(self.vocabulary.names[index])}"
            )

    def set_aside(self, names: Iterable[str]) -> "Casebase":
        """Return the casebase without the features with these `names`, where it has them. `column`
        still gives their values."""
        vocabulary, table = self.vocabulary, self.origin.table
        gone = {name for name in names if name in vocabulary.names and name != self.within}
        if not gone:
            return self
        if tied := gone.intersection(self.constraint.names()):
            raise InputError(f"a constraint names {min(tied)!r}, so it cannot be set aside.")
        kept = [index for index, name in enumerate(vocabulary.names) if name not in gone]
        aside = {
            name: dict(zip(self.positions.tolist(), self.column(name)))
            for name in gone
            if table is None or table.find(name) is None
        }
        reasons = {
            position: {name: value for name, value in reason.items() if name not in gone}
            for position, reason in self.origin.reasons.items()
        }
        fewer = Vocabulary(
            [vocabulary[i] for i in kept], vocabulary.outcomes, vocabulary.aside | gone
        )
        return replace(
            self,
            vocabulary=fewer,
            ranks=self.ranks.T[kept].T.astype(fewer.dtype, copy=False),
            blanks=None if self.blanks is None else self.blanks[:, kept],
            origin=replace(self.origin, aside={**self.origin.aside, **aside}, reasons=reasons),
        )

    def split(self, grade: int) -> "Casebase":
        """Return the casebase with its grades merged into two outcomes: below the `grade` with this
        number, and that grade or above."""
        outcomes = (self.outcomes >= grade).astype(np.int8)
        return replace(self, vocabulary=self.vocabulary.split(grade), outcomes=outcomes)

    def relabel(self, rows: Sequence[int] | Array, to: Array | None = None) -> "Casebase":
        """Return the casebase with the outcomes of these `rows` changed `to` others, given by
        number. By default each gets the opposite outcome. Those cases lose their reasons."""
        outcomes, origin = self.outcomes.copy(), self.origin
        outcomes[rows] = len(self.vocabulary.outcomes) - 1 - outcomes[rows] if to is None else to
        labels = {int(self.positions[row]): self.vocabulary.outcomes[outcomes[row]] for row in rows}
        reasons = {at: reason for at, reason in origin.reasons.items() if at not in labels}
        origin = replace(origin, reasons=reasons, relabelled={**origin.relabelled, **labels})
        return replace(self, outcomes=outcomes, origin=origin)

    def with_vocabulary(self, vocabulary: Vocabulary) -> "Casebase":
        """Return the same cases in a `vocabulary` that has all their features and values."""
        if vocabulary is self.vocabulary:
            return self
        ranks = rerank(self.ranks, self.vocabulary, vocabulary)
        casebase = replace(self, vocabulary=vocabulary, ranks=ranks)
        if self.blanks is not None and vocabulary.names != self.vocabulary.names:
            blanks = np.zeros(ranks.shape, bool)
            for name in filter(self.vocabulary.__contains__, vocabulary.names):
                blanks[:, vocabulary.index(name)] = self.blanks[:, self.vocabulary.index(name)]
            casebase = replace(casebase, blanks=blanks)
        if vocabulary.outcomes == self.vocabulary.outcomes:
            return casebase
        order = [vocabulary.outcome(label) for label in self.vocabulary.outcomes]
        kind = np.min_scalar_type(-1 - len(vocabulary.outcomes))
        default = None if self.default is None else order[self.default]
        outcomes = np.array([*order, UNDECIDED], kind)[self.outcomes]
        return replace(casebase, outcomes=outcomes, default=default)

    def extended(self, added: "Casebase") -> "Casebase":
        """Return these cases followed by the `added` ones. An added id that is already taken gets a
        "+" in front."""
        vocabulary = merged(self.vocabulary, added.vocabulary)
        old, new = self.with_vocabulary(vocabulary), added.with_vocabulary(vocabulary)
        ids, taken = self.ids(), set(self._rows)
        for name in added.ids():
            while name in taken:
                name = f"+{name}"
            ids.append(name)
            taken.add(name)
        renamed = dict(zip(added.ids(), ids[len(self) :])) if added.overrules else {}
        named = {renamed[id]: own for id, own in added.overrules.items() if id in renamed}
        reasons: dict[int, Reason] = {}
        details: dict[int, Mapping[str, str]] = {}
        at_nodes: dict[int, Mapping[str, NodeReason]] = {}
        for start, part in ((0, self), (len(self), added)):
            if part.origin.node_reasons:
                at_nodes |= {start + row: part.reasons_at(row) for row in range(len(part))}
            reasons |= {start + row: reason for row, reason in part.reasons()}
            given, rows = part.origin.details, enumerate(part.positions.tolist(), start)
            details |= {row: given[at] for row, at in rows if at in given}
        if schema := self.origin.schema:
            schema = Schema(outcome_column=schema.outcome_column, tolerance=self.tolerance)
        blanks, findings = None, old.findings
        if old.blanks is not None or new.blanks is not None:
            flags = [
                np.zeros(c.ranks.shape, bool) if c.blanks is None else c.blanks for c in (old, new)
            ]
            blanks = np.vstack(flags)
        if findings is not None:
            unknown = np.full((len(new), findings.shape[1]), -1, np.int8)
            findings = np.vstack([findings, unknown if new.findings is None else new.findings])
        return replace(
            old,
            ranks=np.vstack([old.ranks, new.ranks]),
            outcomes=np.r_[old.outcomes, new.outcomes],
            positions=np.arange(len(ids)),
            origin=Origin(
                ids,
                reasons,
                details,
                schema=schema,
                labels=self.origin.labels,
                node_reasons=at_nodes,
            ),
            blanks=blanks,
            findings=findings,
            overrules={**self.overrules, **named},
        )

    def with_case(
        self, situation: Situation, x: int, id: str = "added", reason: Reason | None = None
    ) -> "Casebase":
        """Return the casebase with one more case, which has this `situation`, the outcome number
        `x`, this `id` and any `reason`. Its numbers are kept exactly, even if no other case has
        them."""
        vocabulary = self.vocabulary
        for given in (situation.values, reason or {}):
            numbers = {n: [v] for n, v in given.items() if not isinstance(v, str | bool)}
            vocabulary = vocabulary.with_values(numbers)
        ranks = vocabulary.matrix([vocabulary.situation(situation).ranks])
        outcomes = np.array([x], self.outcomes.dtype)
        origin = Origin([id], {} if reason is None else {0: reason})
        return self.extended(Casebase(vocabulary, ranks, outcomes, np.arange(1), origin))

    def column(self, name: str) -> list[Any]:
        """Return each case's value of the feature, the other column of the table, or the detail
        such as year, that has this `name`. A blank is None."""
        if name in self.vocabulary:
            index = self.vocabulary.index(name)
            ranks = self.ranks[:, index].tolist()
            blank = repeat(False) if self.blanks is None else self.blanks[:, index].tolist()
            return [None if b else self.vocabulary[index].value(r) for r, b in zip(ranks, blank)]
        if name in self.origin.aside:
            return list(map(self.origin.aside[name].__getitem__, self.positions.tolist()))
        if self.origin.table is not None:
            return self.origin.table.values(name, self.positions)
        values = [self.origin.details.get(at, {}).get(name) for at in self.positions.tolist()]
        if None in values:
            place = self.origin.place(int(self.positions[values.index(None)]))
            raise InputError(f"{place}: it has no {name!r}. Give one for every case.")
        return values
