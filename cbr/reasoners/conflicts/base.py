"""The conflicts of a casebase, computed from the tables of a definition's `opposed`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from cbr.casebase import Casebase
from cbr.definitions.algebra import Algebra
from cbr.definitions.cases import Definition, Opposed
from cbr.reasoners.conflicts.removal import cheapest_removal
from cbr.reasoners.encoding import as_cases
from solvers.boolean.circuit import Circuit
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.union import Relation, degrees, relations
from solvers.engines.sat import Session
from solvers.runtime.limits import check_time

_BY_SOLVER = 40  # times as long as a minimum cut, for each case; measured on hierarchies
# From other outcomes for the same cases, to the number of conflicts and the number expected.
Recount = Callable[[Array], tuple[int, float]]


class Mending(NamedTuple):
    """A cheapest way to end all conflict.

    `changes` says how many times each row's cost is paid, and is 0 for a row that stays as it is.
    `membership` says whether each row is in "every", "some" or "no" cheapest repair. `outcomes`
    has each row's outcome afterwards, which is its old one unless it was relabelled.
    """

    changes: Array
    membership: Array
    outcomes: Array


def members(codes: Array, size: int = 0) -> list[Array]:
    """Return the places that hold each number in `codes`, for at least `size` numbers from 0."""
    ends = np.bincount(codes, minlength=size).cumsum()
    narrow = codes.astype(np.min_scalar_type(len(ends)))  # NumPy sorts these by radix
    return np.split(np.argsort(narrow, kind="stable"), ends[:-1])


@dataclass(frozen=True, eq=False)
class Conflicts:
    """Which cases of a `casebase` conflict with each other, as some reasoner sees it.

    Get one as `reasoner.conflicts`. Cases are named by their rows, and only the conflicts that are
    certain however any blanks are filled are counted.
    """

    casebase: Casebase

    def __getstate__(self) -> dict[str, object]:
        """Return the state to pickle, without anything that can be worked out again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def on(self, casebase: Casebase) -> Self:
        """Return the conflicts of another `casebase` with the same features, by the same rule."""
        return replace(self, casebase=casebase)

    def without(self, feature: str) -> "Conflicts":
        """Return the conflicts that there would be if this `feature` were not compared."""
        raise InputError("this model's conflicts name its features, so none can be left out.")

    def require_pairs(self, purpose: str) -> None:
        """Refuse a `purpose` if the cases can be inconsistent without any two of them in
        conflict."""

    @property
    def breaches(self) -> dict[int, list[str]]:
        """The rows that are inconsistent by themselves, each with the names of the fixed rules
        that it breaks. Only a hierarchy has such rules, and `counts` does not count these."""
        return {}

    # The pairs in conflict.

    def _relations(self) -> Iterator[Relation]:
        """Yield relations on the rows, whose union is the conflicts. A subclass supplies these."""
        raise NotImplementedError

    @cached_property
    def _involved(self) -> list[tuple[Relation, Array]]:
        """Each relation that joins some rows, with flags on those rows."""
        found = ((relation, relation.involved()) for relation in self._relations())
        return [(relation, flags) for relation, flags in found if flags.any()]

    @cached_property
    def tables(self) -> list[Opposed]:
        """The cases in conflict, as (rows, their levels, other rows, their levels). Two conflict
        if, in some table, the levels of the first are all at most those of the other."""
        found = []
        for (lower, upper, kind), flags in self._involved:
            rows = np.flatnonzero(flags)
            found.append((rows, lower[kind[rows]], rows, upper[kind[rows]]))
        return found

    def opponents(self, row: int) -> Array:
        """Return the rows that conflict with this `row`, in ascending order."""
        found = np.flatnonzero(
            sum(own.neighbours(row) for own, flags in self._involved if flags[row])
        )
        others: Array = found[found != row]
        return others

    def _by_outcome(self, codes: Array) -> Array:
        """Count each row's conflicts with the rows that have its code, in a line for each of their
        outcomes."""
        outcomes, scale = self.casebase.outcomes, len(self.casebase.vocabulary.outcomes)
        counts, union = np.zeros((scale, len(outcomes)), int), [own for own, _ in self._involved]
        involved = np.flatnonzero(sum(flags for _, flags in self._involved))
        for rows in (involved[part] for part in members(codes[involved]) if len(part)):
            counts[:, rows] = degrees(union, rows, outcomes[rows], scale)
        return counts

    def tally(self, codes: Array) -> Array:
        """Count each row's conflicts with the rows that have the same number among the `codes`.

        The result has three lines: conflicts with a case that got a higher outcome, with one that
        got a lower outcome, and with one that got the same.
        """
        counts = self._by_outcome(codes)
        way = np.sign(np.arange(len(counts))[:, None] - self.casebase.outcomes)
        return np.array([(counts * (way == sign)).sum(axis=0) for sign in (1, -1, 0)])

    @cached_property
    def overall(self) -> Array:
        """The `tally` of each row's conflicts with all other rows."""
        return self.tally(np.zeros(len(self.casebase), int))

    @cached_property
    def counts(self) -> Array:
        """For each row, the number of cases that it conflicts with."""
        counts: Array = self.overall.sum(axis=0)
        return counts

    @property
    def possible_counts(self) -> Array | None:
        """For each row, the number of cases that it conflicts with for some filling of the blanks.
        It is None if there are no blanks."""
        return None

    @property
    def size(self) -> int:
        """The number of pairs of cases that conflict."""
        return int(self.counts.sum()) // 2

    def both_ways(self) -> Iterator[Opposed]:
        """Yield each of the `tables`, and then the same with its two sides exchanged, so that every
        conflict is seen from each of its cases."""
        for rows, lower, others, upper in self.tables:
            yield rows, lower, others, upper
            yield others, -upper, rows, -lower

    # Time.

    def against_earlier(self, times: Array) -> Array:
        """Flag the rows that conflict with a case from a strictly earlier one of the `times`."""
        return self._against_earlier(times, times)

    def _against_earlier(self, asked_at: Array, stored_at: Array) -> Array:
        flags = np.zeros(len(self.casebase), bool)
        for rows, lower, others, upper in self.both_ways():
            stored = np.c_[upper, -stored_at[others]]
            flags[rows[order.count_above(stored, np.c_[lower, 1 - asked_at[rows]]) > 0]] = True
        return flags

    def _with_copies(self, outcomes: Sequence[Array]) -> Self:
        """Return the conflicts of a casebase that has all the cases once for each of these arrays
        of `outcomes`."""
        copies = self.casebase.take(np.tile(np.arange(len(self.casebase)), len(outcomes)))
        return self.on(
            replace(copies, outcomes=np.concatenate(outcomes).astype(copies.outcomes.dtype))
        )

    def forced_by_earlier(self, times: Array) -> Array:
        """Flag the rows whose outcome is the only one that earlier cases left: every other outcome
        would conflict with a case from a strictly earlier one of the `times`."""
        own, scale = self.casebase.outcomes.astype(int), len(self.casebase.vocabulary.outcomes)
        forced, never = np.ones(len(own), bool), np.full(len(own), times.max(initial=0) + 1)
        for shift in range(1, scale):
            both = self._with_copies([own, (own + shift) % scale])._on_outcomes()
            forced &= both._against_earlier(np.r_[times, times], np.r_[times, never])[len(own) :]
        return forced

    def _on_outcomes(self) -> "Conflicts":
        """Return only the conflicts that another outcome could end. By default that is all."""
        return self

    # Chance.

    @property
    def fitted_to_outcomes(self) -> bool:
        """Whether the rule for conflicts was chosen by the outcomes, in a way that a shuffle of the
        outcomes cannot repeat."""
        return False

    def comparable_rows(self) -> Array | None:
        """Flag the rows that are in some comparable pair, or return None if it is slow."""
        return None

    def comparable(self) -> tuple[int, float]:
        """Return the number of pairs that would conflict under some outcomes, and the number that
        conflict on average when the outcomes are shuffled."""
        size, scale = len(self.casebase), len(self.casebase.vocabulary.outcomes)
        rows, tally = np.arange(size), np.bincount(self.casebase.outcomes, minlength=scale)
        copies = self._with_copies([np.full(size, x) for x in range(scale)])
        # pairs[x, y] counts the ordered pairs of distinct cases that conflict if given x and y.
        pairs = copies._by_outcome(np.zeros(size * scale, int)).reshape(scale, scale, size).sum(2)
        for x, y in np.argwhere(~np.eye(scale, dtype=bool)):
            itself = sum(own.joins(rows + x * size, rows + y * size) for own, _ in copies._involved)
            pairs[x, y] -= np.count_nonzero(itself)
        chances = (np.outer(tally, tally) - np.diag(tally)) / max(1, size * (size - 1))
        union = [
            relation
            for first, lower, second, upper in copies.tables
            for relation in relations(size, first % size, lower, second % size, upper)
        ]
        return int(degrees(union, rows, 0 * rows, 1).sum()) // 2, float((pairs * chances).sum() / 2)

    def recount(self) -> Recount:
        """Return a function that counts the conflicts if the same cases have other outcomes.

        Anything that the rule learned from the outcomes is learned again. The function also returns
        the number that chance gives under the rule then, or 0 if that is always the same.
        """
        return lambda outcomes: (self.on(replace(self.casebase, outcomes=outcomes)).size, 0.0)

    # Repair.

    @property
    def repair_work(self) -> int:
        """About how long a repair takes, as the number of cases in conflict that a minimum cut
        would handle in that time."""
        return _BY_SOLVER * len(self.casebase)

    def removal(self, cost: Array) -> Mending:
        """Find the rows of least total `cost` without which nothing conflicts: a cheapest vertex
        cover of the conflicts."""
        session, rows = Session(Circuit()), np.flatnonzero(self.counts)
        present = {row: session.circuit.input() for row in rows.tolist()}
        for row, literal in present.items():
            check_time()
            for other in self.opponents(row).tolist():
                if other > row:
                    session.add(-literal, -present[other])
        return self._removing(rows, session, list(present.values()), cost)

    def _removing(self, rows: Array, session: Session, present: list[int], cost: Array) -> Mending:
        """Remove the cheapest of these `rows`, given a `session` whose solutions are the consistent
        selections of them, with a literal that says of each that it is `present`."""
        removed, often = np.zeros((2, len(cost)), int)
        removed[rows], often[rows] = cheapest_removal(session, present, cost[rows])
        return Mending(removed, np.array(["no", "some", "every"])[often], self.casebase.outcomes)

    def relabelling(self, cost: Array, steps: bool) -> Mending:
        """Find the new outcomes of least `cost` under which nothing conflicts. The cost of a case
        is paid once or, with `steps`, for each grade that it moves."""
        raise InputError(
            "a new outcome need not end a conflict in this model, so it is repaired only by"
            f" removing cases. Leave out {option('relabel')}."
        )


@dataclass(frozen=True, eq=False)
class DefinedConflicts(Conflicts):
    """The conflicts that a `definition` states in its `opposed`."""

    definition: Definition

    def _relations(self) -> Iterator[Relation]:
        if self.casebase.tolerance:
            raise InputError(
                f"{self.definition.title} states its own conflicts in `opposed`, which is given no"
                f" tolerance. Leave out {option('tolerance')}."
            )
        cases = as_cases(self.casebase, Algebra(Circuit(), self.casebase.vocabulary))
        for table in self.definition.opposed(cases):
            yield from relations(len(self.casebase), *table)
