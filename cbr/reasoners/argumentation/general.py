"""AA-CBR over any partial order (Definitions 2 to 5 of the paper). It only predicts."""

from collections.abc import Callable, Iterable, Set
from functools import cached_property
from typing import Any

import numpy as np

from bcl.errors import InputError, listing
from cbr.reasoners.argumentation.concise import Selection
from cbr.reasoners.argumentation.framework import DEFAULT, grounded
from solvers.dominance.bitsets import bitset, members
from solvers.runtime.limits import check_time

Relation = Callable[[Any, Any], bool]


def componentwise(lower: Any, upper: Any) -> bool:
    """⊆ on sets, ≤ on every component of lists, tuples and arrays, and ≤ on anything else."""
    if isinstance(lower, list | tuple | np.ndarray) and not isinstance(upper, Set):
        if len(lower) != len(upper):
            raise InputError(
                f"{lower!r} and {upper!r} differ in length, so they cannot be compared."
            )
        return all(map(componentwise, lower, upper))
    return bool(lower <= upper)


class GeneralAACBR:
    """`cases` are (characterisation, outcome), and `default` is the default argument.

    `less_specific(a, b)` is the partial order a ⪯ b. `irrelevant(new, past)` defaults to "not
    past ⪯ new". `outcomes` is needed only if the cases show no second one.

    If `cautious`, only the concise cases are used.
    """

    def __init__(
        self,
        cases: Iterable[tuple[Any, Any]],
        default: tuple[Any, Any],
        less_specific: Relation = componentwise,
        irrelevant: Relation | None = None,
        cautious: bool = False,
        outcomes: Iterable[Any] = (),
    ) -> None:
        self.less_specific, self._irrelevant = less_specific, irrelevant
        given = [default, *cases]
        self.outcomes = list(dict.fromkeys([*(outcome for _, outcome in given), *outcomes]))
        if len(self.outcomes) > 2:
            raise InputError(f"there must be two outcomes, but there are {listing(self.outcomes)}.")
        below = []
        for upper, _ in given:
            check_time()
            below.append(
                bitset(at for at, (lower, _) in enumerate(given) if less_specific(lower, upper))
            )
        for at, lower in enumerate(below):
            if not lower >> at & 1 or any(below[other] & ~lower for other in members(lower)):
                raise InputError("less_specific must be reflexive and transitive, like ≤.")
        self._given, self._below = given, below
        self._against = [outcome != default[1] for _, outcome in given]
        first: dict[tuple[int, bool], int] = {}  # a casebase is a set
        for at, key in enumerate(zip(below, self._against)):
            first.setdefault(key, at)
        self._distinct = sorted(first.values(), key=lambda at: below[at].bit_count())
        self._arguments = self._concise if cautious else self._distinct

    def __repr__(self) -> str:
        return f"<AA-CBR on {len(self._given) - 1:,} cases, with default {self.outcomes[0]}>"

    @property
    def regular(self) -> bool:
        """Is the default below every case, with the standard irrelevance?"""
        return self._irrelevant is None and all(lower & 1 for lower in self._below)

    @cached_property
    def _concise(self) -> list[int]:
        if not self.regular:
            raise InputError(
                "the concise subset is unique only in a regular framework: the default must lie "
                "below every case, and irrelevance must be the standard one."
            )
        selection, groups = Selection(self._against), dict[int, list[int]]()
        for at in self._distinct:
            groups.setdefault(self._below[at], []).append(at)
        for lower, twins in groups.items():
            if DEFAULT not in twins:
                selection.offer(twins, [at for at in selection.attackers if lower >> at & 1])
            elif len(twins) > 1:
                selection.keep_default_twin(twins[1])
        return list(selection.attackers)

    @property
    def concise(self) -> list[tuple[Any, Any]]:
        """The cases that cAA-CBR keeps."""
        return [self._given[at] for at in sorted(self._concise) if at != DEFAULT]

    @cached_property
    def _attackers(self) -> dict[int, list[int]]:
        below, against = self._below, self._against
        attackers: dict[int, list[int]] = {at: [] for at in self._arguments}
        sides = [bitset(at for at in attackers if against[at] == side) for side in (False, True)]
        strictly = {
            a: bitset(b for b in members(below[a]) if below[b] != below[a]) for a in attackers
        }
        for a in attackers:
            check_time()
            shielded = 0
            for between in members(strictly[a] & sides[against[a]]):
                shielded |= strictly[between]
            for b in members(below[a] & sides[not against[a]] & ~shielded):
                attackers[b].append(a)
        return attackers

    @property
    def attacks(self) -> list[tuple[tuple[Any, Any], tuple[Any, Any]]]:
        """Each (attacker, attacked), as cases."""
        given = self._given
        return [(given[a], given[b]) for b, listed in self._attackers.items() for a in listed]

    def predict(self, characterisation: Any) -> Any:
        """The outcome for a new `characterisation`."""
        irrelevant = self._irrelevant or (lambda new, past: not self.less_specific(past, new))
        defeated = [
            at for at in self._arguments if irrelevant(characterisation, self._given[at][0])
        ]
        if DEFAULT in grounded(self._attackers, defeated)[0]:
            return self.outcomes[0]
        if len(self.outcomes) < 2:
            raise InputError(
                "the answer is the non-default outcome, which has no name. Give `outcomes`."
            )
        return self.outcomes[1]
