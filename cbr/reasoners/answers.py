"""What a reasoner answers: predictions, and whether its cases conflict."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar, Literal

import numpy as np

from bcl.errors import listing
from bcl.verdict import Verdict
from cbr.casebase import Casebase
from cbr.frames import Frame, row_keys, to_frame
from cbr.phrases import count
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

Status = Literal["decided", "open", "conflict", "unknown"]


@dataclass(frozen=True)
class Prediction:
    """The prediction for the case with this `id`.

    `status` is "decided", "open", "conflict" or, if it depends on the case's blanks, "unknown".
    `outcome` is None unless the status is "decided".

    For AA-CBR, `by_default` says that no past case applied. For precedent, `forcing` gives the ids
    of the cases that force each outcome. With grades, `at_least` and `at_most` give the allowed
    range, and `forcing` gives the ids that force each end.
    """

    figures: ClassVar[tuple[str, ...]] = ()  # the fields of a subclass that a frame shows

    outcome: str | None  # None unless decided
    status: Status = "decided"
    by_default: bool | None = None  # AA-CBR: no case applied
    forcing: Mapping[str, Sequence[str]] | None = None  # precedent: ids, for each outcome
    id: str = "new"
    at_least: str | None = None
    at_most: str | None = None

    @classmethod
    def of(cls, reached: Sequence[str], id: str = "new") -> "Prediction":
        """Return the prediction for the case with this `id`, given the outcomes that were
        `reached`: decided if there is one, open if none, and a conflict if several."""
        if len(reached) == 1:
            return cls(reached[0], id=id)
        return cls(None, "conflict" if reached else "open", id=id)

    def for_case(self, id: str) -> "Prediction":
        """Return a copy of this prediction for the case with this `id`."""
        other = object.__new__(type(self))  # half the cost of a frozen class's constructor
        other.__dict__.update(self.__dict__, id=id)
        return other

    def to_json(self) -> dict[str, object]:
        """Return the prediction as plain data, as the command prints it."""
        found: dict[str, object] = {"id": self.id, "outcome": self.outcome, "status": self.status}
        if self.at_least:
            found |= {"at_least": self.at_least, "at_most": self.at_most}
        if self.forcing is None:
            return found | {"by_default": self.by_default}
        return found | {"forcing": self.forcing}


class Predictions(list[Prediction]):
    """A list of `predictions`, one for each of the `cases`, that were made from `past` ones."""

    def __init__(
        self, predictions: Iterable[Prediction], cases: Casebase, past: Casebase | None = None
    ) -> None:
        super().__init__(predictions)
        self.cases, self._labels = cases, (cases if past is None else past).origin.labels

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a row for each case, to join to the cases' own frame. Outcomes have the type
        that they had in the frame of past cases. The `library` is "pandas" or "polars"."""
        own = self._labels.column
        columns: dict[str, Sequence[object]] = {
            "id": [p.id for p in self],
            "predicted": own(p.outcome for p in self),
            "status": [p.status for p in self],
        }
        if self and self[0].at_least:
            columns["at_least"] = own(p.at_least for p in self)
            columns["at_most"] = own(p.at_most for p in self)
        for name in self[0].figures if self else ():
            columns[name] = [getattr(p, name) for p in self]
        return to_frame(self.cases, columns, library)

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())


def no_opponents(row: int) -> Array:
    """Return no rows. This stands in for `opponents` when a check was stopped."""
    return np.zeros(0, int)


@dataclass(frozen=True, eq=False, repr=False)
class Consistency(Verdict):
    """Whether a `casebase` is consistent: its `result` is None if a limit `stopped` the check, or
    if blanks decide.

    `counts` has each row's number of certain conflicts, and `opponents(row)` their rows.
    `possible` counts those of any filling of the blanks. For AA-CBR a conflict is a pair of twins.
    """

    casebase: Casebase = field(kw_only=True, repr=False)
    counts: Array = field(kw_only=True, repr=False)
    opponents: Callable[[int], Array] = field(kw_only=True, repr=False)

    possible: Array | None = field(default=None, kw_only=True, repr=False)

    def __repr__(self) -> str:
        if self.result is None:
            return f"<Unknown whether it is consistent: {self.stopped}>"
        if self.result:
            return f"<No conflict among {len(self.casebase):,} cases>"
        if not self.conflict_pairs:
            return f"<Inconsistent, though no two of {len(self.casebase):,} cases conflict>"
        pairs = listing(f"{a} against {b}" for a, b in self.conflicts(3))
        return (
            f"<Inconsistent: {self.cases_in_conflict:,} of {len(self.casebase):,} cases are in"
            f" conflict, in {count(self.conflict_pairs, 'pair')}, such as {pairs}>"
        )

    @property
    def consistent(self) -> bool | None:
        """True if the casebase is consistent, False if it is not, and None if that is unknown."""
        return self.result

    @property
    def cases_in_conflict(self) -> int:
        """The number of cases that are in at least one conflict."""
        return int(np.count_nonzero(self.counts))

    @property
    def conflict_pairs(self) -> int:
        """The number of pairs of cases that conflict."""
        return int(self.counts.sum()) // 2

    @property
    def possible_pairs(self) -> int:
        """The number of pairs that conflict for some filling of the blanks."""
        return self.conflict_pairs if self.possible is None else int(self.possible.sum()) // 2

    def require_counts(self) -> None:
        """Raise `Stopped` if a limit stopped the check before the conflicts were counted."""
        if self.possible is None:
            bool(self)

    def oriented(self, row: int, other: int) -> tuple[int, int]:
        """Return `row` and `other` as a pair, with the one that has the higher outcome first."""
        outcomes = self.casebase.outcomes
        return (row, other) if outcomes[row] > outcomes[other] else (other, row)

    def worst_first(self, rows: Array | None = None) -> Array:
        """Return the `rows` sorted by their number of conflicts, most first. By default these are
        all the rows in conflict."""
        rows = np.flatnonzero(self.counts) if rows is None else rows
        ordered: Array = rows[np.argsort(-self.counts[rows], kind="stable")]
        return ordered

    def pairs(self) -> Iterator[tuple[int, int]]:
        """Yield each conflict as a pair of rows, with the higher outcome first. The pairs of the
        cases with most conflicts come first."""
        done, left = np.zeros(len(self.counts), bool), self.conflict_pairs
        for row in self.worst_first().tolist():
            check_time()
            if not left:
                return
            done[row], others = True, self.opponents(row)
            others = self.worst_first(others[~done[others]]).tolist()
            left -= len(others)
            yield from (self.oriented(row, other) for other in others)

    def conflicts(self, limit: int | None = None) -> list[tuple[str, str]]:
        """Return up to `limit` conflicts as pairs of ids, in the order of `pairs`."""
        ids = self.casebase.ids(np.array(list(islice(self.pairs(), limit)), int).reshape(-1))
        return list(zip(ids[::2], ids[1::2]))

    def to_frame(self, library: str | None = None) -> Frame:
        """Return each case's number of conflicts, as a frame that joins to the cases' own.
        `library` is "pandas" or "polars"; by default it is that of the cases' frame."""
        self.require_counts()
        return to_frame(
            self.casebase, {"id": self.casebase.ids(), "conflicts": self.counts}, library
        )

    def conflicts_frame(self, limit: int | None = None, library: str | None = None) -> Frame:
        """Return a frame with a row for each of up to `limit` conflicts, in the `library` "pandas"
        or "polars".

        The columns "higher" and "lower" name the cases with the higher and the lower outcome: by
        index label if they came from a pandas frame, and otherwise by row number, from 0.
        """
        self.require_counts()
        rows = np.array(list(islice(self.pairs(), limit)), int).reshape(-1, 2).T
        columns = {name: row_keys(self.casebase)[at] for name, at in zip(("higher", "lower"), rows)}
        columns |= {f"{name}_id": self.casebase.ids(at) for name, at in zip(list(columns), rows)}
        return to_frame(self.casebase, columns, library, by_case=False)
