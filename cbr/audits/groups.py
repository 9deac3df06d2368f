"""The audit of each group: by a protected column, or by who decided, where or when."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.space.numbers import number
from cbr.audits.leaning import Strata, nearest_pairs, sign_test
from cbr.casebase import Casebase
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.forcing import MAX_GROUPS, Forcing
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress

LEVEL = 0.05  # the chance that any group of a fair table is said to lean
BLANK = "(blank)"
_BANDED = 100  # distinct numbers, beyond which the groups are fifths; a guess
_PAIRED = 10_000  # cases of a group that seek a partner; a stated limit


@dataclass(frozen=True)
class GroupAudit:
    """The `rows` that have a `value` in a `column`, with the number of each of their `outcomes`.

    `conflict_pairs` lie within the group. In `lost_pairs` its equal or stronger case got a lower
    outcome than one of another group, and `won_pairs` are the reverse. Those counts prove no
    bias, but a group that `leans` gets that outcome, or that end of the scale, more often than any
    group-blind rule explains. None means "not shown", never "fair". `p` allows for every group
    tested, and `inside` has each row's conflicts within the group.
    """

    column: str
    value: str
    outcomes: Mapping[str, int]
    conflict_pairs: int
    lost_pairs: int
    won_pairs: int
    leans: str | None
    p: float
    rows: Array = field(repr=False, compare=False)
    inside: Array = field(repr=False, compare=False)

    @property
    def cases(self) -> int:
        """How many it has."""
        return len(self.rows)

    def to_json(self) -> dict[str, Any]:
        """As the command prints it."""
        shown = {key: value for key, value in vars(self).items() if key not in ("rows", "inside")}
        return shown | {"cases": self.cases}


def protected_columns(casebase: Casebase) -> list[str]:
    """Those that were named, and those whose names mark them and that are no features."""
    marked = (name for name in casebase.marked if name not in casebase.vocabulary)
    return list(dict.fromkeys([*casebase.protected, *marked]))


def grouped(casebase: Casebase, column: str) -> tuple[list[str], Array]:
    """A column's values in order, and each row's place among them."""
    table = casebase.origin.table
    if table is not None and table.find(column):
        cells, codes = table.distinct(column, casebase.positions)
    else:
        index: dict[Any, int] = {}
        codes = np.array([index.setdefault(v, len(index)) for v in casebase.column(column)], int)
        cells = list(index)
    numeric = all(type(cell) in (int, float, type(None)) for cell in cells)
    if numeric and len(cells) > _BANDED:
        values = np.array(cells, float)
        cuts = np.unique(np.nanquantile(values[codes], np.linspace(0, 1, 6), method="lower"))
        names = [
            f"{number(a)} to {'under ' * bool(b < cuts[-1])}{number(b)}" for a, b in pairwise(cuts)
        ]
        bands = np.where(np.isnan(values), len(names), np.searchsorted(cuts[1:-1], values, "right"))
        return [*names, BLANK], bands[codes]
    words = {True: "yes", False: "no"}
    texts = [
        BLANK
        if cell in (None, "")
        else words[cell]
        if isinstance(cell, bool)
        else str(number(cell) if numeric else cell)
        for cell in cells
    ]
    counts, spelling = np.bincount(codes, minlength=len(texts)), dict[str, str]()
    for code in np.argsort(-counts, kind="stable").tolist():
        spelling.setdefault(texts[code].casefold(), texts[code])
    keys = sorted(
        spelling, key=lambda k: (k == BLANK, float(k) if numeric and k != BLANK else 0, k)
    )
    if len(keys) > MAX_GROUPS:
        raise InputError(f"{column!r} makes more than {MAX_GROUPS:,} groups. Choose another.")
    place = {key: at for at, key in enumerate(keys)}
    return [spelling[key] for key in keys], np.array([place[t.casefold()] for t in texts], int)[
        codes
    ]


def _members(codes: Array, size: int) -> list[Array]:
    ends = np.bincount(codes, minlength=size).cumsum()
    return np.split(np.argsort(codes.astype(np.int16), kind="stable"), ends[:-1])


def _inside(forcing: Forcing, codes: Array, size: int) -> Array:
    """Each row's conflicts within its group, on each side."""
    inside = np.zeros((2, len(codes)), int)
    sides = [
        [(rows[part], levels[part]) for part in _members(codes[rows], size)]
        for rows, levels in forcing.in_conflict()
    ]
    for (high, ceilings), (low, floors) in zip(*sides):
        inside[0, high], inside[1, low] = order.count_pairs(ceilings, floors)
    return inside


class _Leaning:
    """The complete cases, in a seeded order: a file's own may follow the outcomes."""

    def __init__(self, forcing: Forcing) -> None:
        casebase = forcing.casebase
        rows = np.random.default_rng(0).permutation(len(casebase))[: 20 * _PAIRED]
        self.rows = rows if casebase.blanks is None else rows[~casebase.blanks[rows].any(axis=1)]
        self.levels = forcing.merits(True)[self.rows]
        self.grades = casebase.outcomes[self.rows].astype(int)
        self.strata, self.score = Strata(self.levels, self.grades), np.zeros(len(self.rows))
        for column in self.levels.T if len(self.rows) else ():
            counts = np.bincount(column := column.astype(int) - column.min())
            self.score += (counts.cumsum() - counts / 2)[column]

    def tests(self, member: Array) -> Iterator[tuple[float, int]]:
        """The least p-value for leaning to the lowest outcome, and for the highest."""
        own, others = np.flatnonzero(member), np.flatnonzero(~member)
        seeking, sought = own[:_PAIRED], others[: max(2000, min(4 * len(own), _PAIRED))]
        for end, sign in ((0, 1), (-1, -1)):
            p = self.strata.lower(own, sign) if len(own) else 1
            if len(own) > 6:  # fewer pairs could never be significant
                ours, theirs = nearest_pairs(sign * self.levels, sign * self.score, seeking, sought)
                p = min(p, sign_test(sign * np.sign(self.grades[theirs] - self.grades[ours])))
            yield p, end


@checking_types
def groups(precedent: Reasoner, columns: Sequence[str] | None = None) -> list[GroupAudit]:
    """The groups of a `precedent` in these `columns`; by default, in its `protected` and `by`."""
    casebase = precedent.casebase
    if columns is None:
        columns = list(dict.fromkeys([*protected_columns(casebase), *casebase.by]))
    if not (columns := [columns] if isinstance(columns, str) else columns):
        return []
    precedent.require("precedents", "an audit by groups")
    if merits := [c for c in columns if c in casebase.vocabulary and c != casebase.within]:
        raise InputError(f"{merits[0]!r} is compared as a merit. Load it with `by` or `protected`.")
    forcing, scale = precedent.precedents, casebase.vocabulary.outcomes
    parts = {column: grouped(casebase, column) for column in columns}
    # Two tests, each way. With two groups, the second's tests are the first's again.
    tests = 4 * sum(1 if len(values) == 2 else len(values) for values, _ in parts.values())
    counts, leaning, found = forcing.side_conflicts(), _Leaning(forcing), []
    for column, (values, codes) in parts.items():
        inside, tested = _inside(forcing, codes, len(values)), codes[leaning.rows]
        p, end = 1.0, 0
        for code, rows in enumerate(_members(codes, len(values))):
            progress("testing groups", code / len(values))
            p, end = (p, ~end) if code and len(values) == 2 else min(leaning.tests(tested == code))
            grades, tally = np.unique(casebase.outcomes[rows], return_counts=True)
            outcomes = dict.fromkeys(scale if len(scale) <= 20 else (), 0)
            outcomes |= zip(map(scale.__getitem__, grades.tolist()), tally.tolist())
            lost, won = (counts[:, rows] - inside[:, rows]).sum(axis=1).tolist()
            own, adjusted = inside[:, rows].sum(axis=0), min(1.0, p * tests)
            leans = scale[end] if adjusted < LEVEL else None
            figures = outcomes, int(own.sum()) // 2, lost, won, leans, adjusted
            found += [GroupAudit(column, values[code], *figures, rows, own)] if len(rows) else []
    return found


def twins(casebase: Casebase, columns: Sequence[str]) -> tuple[Array, Array]:
    """Two numbers for each row: one that it shares with the complete cases that have the same
    features outside these `columns`, and one for its values in them."""
    rest = casebase.set_aside(columns)
    kind = order.distinct(rest.ranks)[1]
    blank, codes = np.zeros(len(kind), bool), []
    for values, own in (grouped(casebase, column) for column in columns):
        blank |= np.array([value == BLANK for value in values], bool)[own]
        codes.append(own)
    blank |= rest.blanks is not None and rest.blanks.any(axis=1)
    kind = np.where(blank, len(kind) + np.arange(len(kind)), kind)
    return kind, order.distinct(np.transpose(codes))[1]
