"""A trained model's counterexamples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bcl.space.differences import differing
from cbr.casebase import Casebase
from cbr.definitions.algebra import Truth
from cbr.definitions.language import Chosen, Property, Subject
from cbr.predictors.held import Held
from cbr.verification.predictors.local_search import nearest_row
from cbr.verification.replay import Counterexample, Step
from solvers.dominance.bitsets import Array


def no_bias(r: Subject, case: Chosen, other: Chosen) -> Truth:
    """Two cases that differ only in protected columns get the same outcome."""
    return r(case) == r(other)


NO_BIAS = Property(no_bias)


@dataclass(frozen=True, eq=False, repr=False)
class Fault(Counterexample):
    """A `Counterexample` to a `property` of a trained model, which is its `reasoner`. Its
    `situations`, `outcomes`, `steps`, `cited`, `sides`, `synthesised` and `against` are as there.

    `defied` has the rows of the precedents that the model goes against, best supported first.
    `near` is the row of the real case that is nearest, if there is one.
    """

    defied: Sequence[int] = ()
    near: int | None = None

    @cached_property
    def responsible(self) -> Casebase:
        """The precedents that it defies."""
        return self.reasoner.casebase.take(self.defied)

    @property
    def changed(self) -> list[str]:
        """The features in which its situations differ."""
        situations = list(self.situations.values())
        return [self.reasoner.vocabulary.names[index] for index in differing(situations)]

    def to_json(self) -> dict[str, object]:
        """Return it as the command prints it in JSON."""
        near = None if self.near is None else self.reasoner.casebase[self.near].id
        return super().to_json() | {"changed": self.changed, "nearest_case": near}


def nearest_case(held: Held, points: Array) -> int | None:
    """Return the real case that differs from one of the `points` in the fewest features."""
    rows = [row for point in points if (row := nearest_row(held, point)) is not None]
    apart = [np.count_nonzero(held.casebase.ranks[row] != own) for row, own in zip(rows, points)]
    return rows[int(np.argmin(apart))] if rows else None


def fault(held: Held, property: Property, points: Array, near: int | None = None) -> Fault:
    """Replay these rows of ranks on the real model, and return them as a counterexample. `near` is
    the real case that the only row is, blanks and all, if it is one."""
    if near is None:
        situations = [held.in_base(held.vocabulary.at(point)) for point in points]
        outcomes, near = held.replay(points).tolist(), nearest_case(held, points)
    else:
        situations, outcomes = [held.casebase[near].situation], [int(held.own_outcomes[near])]
    steps = [Step((), s, held.vocabulary.label(x)) for s, x in zip(situations, outcomes)]
    defied, wanted = [], {}
    if property.outcomes:
        low, high = (int(end[0]) for end in held.allowed(points))
        x = outcomes[0] if outcomes[0] >= 0 else 1 - min(low, 1)
        defied = sorted(held.base.citing(situations[0], x)[1].tolist(), key=lambda row: row == near)
        if near is not None and any(index < held.merits for index in situations[0].blank):
            low = high = int(held.casebase.outcomes[near])  # its own decision binds it
            defied = list(dict.fromkeys([*defied, near]))
        wanted = {"outcome": held.vocabulary.outcomes[low if low > max(outcomes[0], 0) else high]}
    named, cited = dict(zip(property.situations, situations)), frozenset(defied)
    return Fault(property, held.base, named, wanted, steps, cited, None, False, defied, near)
