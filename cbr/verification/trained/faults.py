"""A trained model's counterexamples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cbr.casebase import Casebase
from cbr.definitions.algebra import Truth
from cbr.definitions.language import Property, State, Subject
from cbr.reasoners.trained.model import Held
from cbr.verification.replay import Counterexample, Step
from cbr.verification.trained.outwards import nearest_row
from solvers.dominance.bitsets import Array


def no_bias(r: Subject, case: State, other: State) -> Truth:
    """Two cases that differ only in protected columns get the same outcome."""
    return r(case) == r(other)


NO_BIAS = Property(no_bias)


@dataclass(frozen=True, eq=False, repr=False)
class Fault(Counterexample):
    """A `Counterexample` to a `property` of a trained model, which is its `reasoner`. Its
    `situations`, `outcomes`, `steps`, `cited`, `sides` and `synthesised` are as there.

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
        first, *_, last = [*self.situations.values()] * 2
        return [n for n, a, b in zip(first.vocabulary.names, first.ranks, last.ranks) if a != b]

    def to_json(self) -> dict[str, Any]:
        """As the command prints it."""
        near = None if self.near is None else self.reasoner.casebase[self.near].id
        return super().to_json() | {"changed": self.changed, "nearest_case": near}


def fault(held: Held, property: Property, points: Array, near: int | None = None) -> Fault:
    """With what the real model makes of these rows of ranks."""
    situations = list(map(held.vocabulary.at, points))
    outcomes = held.run(points).tolist()
    steps = [Step((), s, held.vocabulary.label(x)) for s, x in zip(situations, outcomes)]
    if near is None:
        rows = [row for point in points if (row := nearest_row(held, point)) is not None]
        near = min(
            zip(rows, points),
            key=lambda own: np.count_nonzero(held.casebase.ranks[own[0]] != own[1]),
            default=[None],
        )[0]
    defied, wanted = [], {}
    if property.outcomes:
        low, high = (int(end[0]) for end in held.allowed(points))
        wanted = {"outcome": held.vocabulary.outcomes[low if low > max(outcomes[0], 0) else high]}
        x = outcomes[0] if outcomes[0] >= 0 else 1 - min(low, 1)
        defied = sorted(held.citing(situations[0], x)[1].tolist(), key=lambda row: row == near)
    named = dict(zip(property.situations, situations))
    return Fault(property, held, named, wanted, steps, frozenset(defied), None, False, defied, near)
