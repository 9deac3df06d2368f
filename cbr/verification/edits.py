"""The changes that a property makes to a real casebase."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from bcl.space.vocabulary import Situation, Value
from cbr.casebase import Casebase
from cbr.definitions.language import Change
from solvers.boolean.circuit import TRUE
from solvers.dominance.bitsets import Array


class Edit(NamedTuple):
    """One change to a casebase. By its `kind`, it adds a case on a `situation` with an `outcome`
    and perhaps a `reason`, or it removes the cases there, or moves them last. Those are the cases
    with that outcome or, if it is None, with any."""

    kind: Literal["add", "remove", "move"]
    situation: Situation
    outcome: str | None
    reason: tuple[tuple[str, Value], ...] | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it only adds a case with no reason."""
        return self.kind == "add" and self.reason is None

    def of(self, casebase: Casebase, id: str = "added") -> Casebase:
        """Return a `casebase` after this edit. A case that it adds has this `id`."""
        if self.kind == "add":
            x = casebase.vocabulary.outcome(self.outcome)
            reason = None if self.reason is None else dict(self.reason)
            return casebase.with_case(self.situation, x, id, reason)
        flags = on_situation(casebase, self.situation, self.outcome)
        moved = np.flatnonzero(flags & (self.kind == "move"))
        return casebase.take(np.r_[np.flatnonzero(~flags), moved])

    def to_json(self) -> dict[str, object]:
        """Return it as the command prints it with --json."""
        written = {"change": self.kind, **self.situation.to_json(), "outcome": self.outcome}
        return written if self.reason is None else written | {"reason": dict(self.reason)}


def _reason(case: Situation, x: int, stated: Situation) -> tuple[tuple[str, Value], ...]:
    """Return the reason of a `case` for the outcome numbered `x`, as far as the situation `stated`
    has it too."""
    named: list[tuple[str, Value]] = []
    for index, feature in enumerate(case.vocabulary):
        upward = feature.side == x
        if feature.kind == "factor":
            if upward and case.ranks[index] and stated.ranks[index]:
                named.append((feature.name, True))
        elif feature.side is not None:
            weaker = (min if upward else max)(case, stated, key=lambda s: s.ranks[index])
            named.append((feature.name, weaker.value(index)))
    return tuple(named)


def as_edits(changes: Sequence[Change]) -> tuple[Edit, ...]:
    """Return `changes` whose literals are all constants as edits. One with an undecided outcome
    changes nothing."""
    edits = []
    for kind, case, t, stated in changes:
        labels = case.vocabulary.outcomes
        chosen = [x for x, literal in enumerate(t) if literal == TRUE]
        if kind != "add" and len(chosen) == len(t):
            edits.append(Edit(kind, case, None))
            continue
        for x in chosen:
            reason = None if stated is None else _reason(case, x, stated)
            edits.append(Edit(kind, case, labels[x], reason))
    return tuple(edits)


def on_situation(casebase: Casebase, situation: Situation, outcome: str | None) -> Array:
    """Flag the cases on a `situation` that have this `outcome` or, if it is None, any."""
    vocabulary = casebase.vocabulary
    flags: Array = (casebase.ranks == vocabulary.situation(situation).ranks).all(axis=1)
    if casebase.blanks is not None:  # a blank's stored rank is no fact of its case
        flags &= ~casebase.blanks.any(axis=1)
    return flags if outcome is None else flags & (casebase.outcomes == vocabulary.outcome(outcome))
