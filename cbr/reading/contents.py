"""The records that the readers return: a case, the fields of a casebase, and their origin."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from bcl.space.vocabulary import Situation, Value, Vocabulary
from bcl.syntax.formula import Formula
from cbr.reading.hierarchy import TOP, Hierarchy, NodeReason
from cbr.reading.labels import OwnLabels
from cbr.reading.schema import Schema
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.reading.courts import Courts
    from cbr.reading.table import Table
    from cbr.reasoners.courts.standing import InForce

Reason = Mapping[str, Value]  # True for each factor named, and the weaker value of a dimension
UNDECIDED = -1  # the outcome of a new case


@dataclass(frozen=True, eq=False)
class Origin:
    """What the input said of each case beyond its features, by position in the input."""

    ids: Sequence[str] | None = None
    reasons: Mapping[int, Reason] = field(default_factory=dict)
    details: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    lines: Sequence[int] | Array | None = None
    path: Path | None = None
    schema: Schema | None = None  # with what the reader found out
    asked: Schema | None = None  # for a table: only what the user declared
    schema_path: Path | None = None
    table: "Table | None" = None
    document: object = None  # a YAML or JSON file, as it was written
    labels: OwnLabels = field(default_factory=OwnLabels)
    relabelled: Mapping[int, str] = field(default_factory=dict)  # outcomes changed since
    aside: Mapping[str, Mapping[int, Value | None]] = field(default_factory=dict)  # once features
    dropped: int = 0  # cases that were left out for their blanks
    not_cases: int = 0  # rows that were left out, such as totals
    node_reasons: Mapping[int, Mapping[str, NodeReason]] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        """Return the SHA-256 of the input file."""
        assert self.path is not None
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def id(self, position: int) -> str:
        """Return the id of the case at a `position`, or else its number from 1."""
        return str(position + 1) if self.ids is None else self.ids[position]

    def place(self, position: int) -> str:
        """Return the line and id of the case at a `position`, for a message."""
        line = "" if self.lines is None else f"line {self.lines[position]}, "
        return f"{line}case {self.id(position)}"


@dataclass(frozen=True)
class Case:
    """One case: its `id`, its `situation`, its `outcome` (None if it is new), any `reason`,
    `details` such as its name, its `line` in its file, the `findings` that it records, and its
    `reasons` at the nodes of a hierarchy."""

    id: str
    situation: Situation
    outcome: str | None
    reason: Reason | None = None
    details: Mapping[str, str] = field(default_factory=dict)  # name, citation, year, note
    line: int | None = None
    findings: Mapping[str, bool] = field(default_factory=dict)
    reasons: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def to_json(self) -> dict[str, object]:
        """Return the case as it is written in a casebase file."""
        given = self.situation.to_json().items()
        entry: dict[str, object] = {"id": self.id}
        entry |= {key: own for key, own in given if own or key == "facts"}
        if self.findings:
            entry["findings"] = dict(self.findings)
        if self.reasons:
            entry["reasons"] = {node: list(children) for node, children in self.reasons.items()}
        if self.reason is not None:
            entry["reason"] = [n if v is True else {n: v} for n, v in self.reason.items()]
        return entry | {"outcome": self.outcome, **self.details}


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    """The fields of a casebase, which are immutable and stored by column."""

    vocabulary: Vocabulary
    ranks: Array  # a row a case, a column a feature
    outcomes: Array  # places on the scale, or UNDECIDED
    positions: Array  # in the input, from 0
    origin: Origin = field(default_factory=Origin)
    default: int | None = None  # AA-CBR's, where one was given
    ordered: bool = True  # is it known which outcome is 0 and which is 1?
    model: str = "aacbr"  # the reasoner that the input calls for
    constraints: tuple[Formula, ...] = ()
    within: str | None = None  # precedents bind only cases that agree on this feature
    notes: tuple[str, ...] = ()  # what the reader did that the user should know
    solved: bool = False  # its directions were found by search, not declared
    blanks: Array | None = None  # flags like `ranks`; None if no cell is blank
    protected: tuple[str, ...] = ()  # columns that are no merits, and whose groups are audited
    by: tuple[str, ...] = ()  # likewise, for those that say who decided, where or when
    marked: tuple[str, ...] = ()  # features that precedent treats as protected, by their names
    hierarchy: Hierarchy | None = None
    findings: Array | None = None  # a column for each of the hierarchy's: 1, 0, or -1 if unknown
    tiers: tuple[tuple[str, ...], ...] = ()  # of features, most preferred first
    courts: "Courts | None" = None  # each case's court and date are among its details
    overrules: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by id, as stated
    in_force: "InForce | None" = None  # set if these cases are the law of one court at one date

    def take(self, rows: Sequence[int] | Array) -> Self:
        """Return a casebase of only these `rows`, which keep their ids."""
        rows = np.asarray(rows, int)
        return replace(
            self,
            ranks=self.ranks.T.take(rows, axis=1).T,
            outcomes=self.outcomes[rows],
            positions=self.positions[rows],
            blanks=None if self.blanks is None else self.blanks[rows],
            findings=None if self.findings is None else self.findings[rows],
        )

    def reasons_at(self, row: int) -> dict[str, NodeReason]:
        """Return the reasons that the case in a `row` gives at the nodes of the hierarchy. One for
        an outcome that the case no longer has is left out."""
        given = self.origin.node_reasons.get(int(self.positions[row]), {}).items()
        return {n: own for n, own in given if n != TOP or own.value == self.outcomes[row]}

    def stated_overrulings(self) -> dict[int, list[str]]:
        """Return, by position, the ids that a case says it overrules, of those that are here."""
        ids = {self.origin.id(p): p for p in self.positions.tolist()} if self.overrules else {}
        stated = ((ids[id], others) for id, others in self.overrules.items() if id in ids)
        return {position: [id for id in others if id in ids] for position, others in stated}

    def stated_tiers(self) -> list[list[str]]:
        """Return the tiers, without any feature that was set aside."""
        tiers = ([name for name in tier if name in self.vocabulary] for tier in self.tiers)
        return list(filter(None, tiers))

    def schema_for_new_cases(self, unseen_as_blank: bool = False) -> Schema:
        """Return the schema that reads new cases by the features of this casebase. A value that is
        new to a category whose order was learned is an error, unless `unseen_as_blank` is set."""
        schema = self.origin.schema or Schema()
        declared = schema.features.get(self.within or "")
        return replace(
            schema,
            open_category=None if declared and len(declared.values) else self.within,
            unseen_as_blank=unseen_as_blank,
            constraints=tuple(map(repr, self.constraints)),
            outcomes=self.vocabulary.outcomes,
            features={feature.name: feature for feature in self.vocabulary},
            favours={},
            lists_factors=True,
            lists_values=True,
            reference=self.vocabulary,
            default=None,
            sheet=None,
            header_row=None,
            within=None,
            aside=(*self.vocabulary.aside, *self.protected, *self.by),
            protected=(),
            by=(),
            tiers=(),
            learned=frozenset(),
        )
