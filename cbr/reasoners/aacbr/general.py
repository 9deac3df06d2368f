"""AA-CBR over any partial order (Definitions 2 to 5 of the paper). It only predicts."""

from collections.abc import Callable, Iterable, Sequence, Set
from functools import cached_property, reduce
from operator import and_
from typing import Any, Generic, TypeVar

import numpy as np

from bcl.errors import InputError, listing
from cbr.reasoners.aacbr.concise import Selection
from cbr.reasoners.aacbr.framework import DEFAULT, grounded
from solvers.dominance.bitsets import bitset, members
from solvers.runtime.limits import check_time

Facts = TypeVar("Facts")  # a characterisation, as the paper calls it
Label = TypeVar("Label")
Relation = Callable[[Facts, Facts], bool]


def componentwise(lower: Any, upper: Any) -> bool:
    """Return whether `lower` is at most `upper`: by ⊆ for sets, by ≤ on every component for lists,
    tuples and arrays, and by ≤ for anything else."""
    if isinstance(lower, list | tuple | np.ndarray) and not isinstance(upper, Set):
        if len(lower) != len(upper):
            raise InputError(
                f"{lower!r} and {upper!r} differ in length, so they cannot be compared."
            )
        return all(map(componentwise, lower, upper))
    return bool(lower <= upper)


def _lower_sets(relation: Relation[Facts], given: Sequence[Facts]) -> list[int]:
    """Return, for each `given` characterisation, the bitset of those at or below it."""
    below = []
    for upper in given:
        check_time()
        below.append(bitset(at for at, lower in enumerate(given) if relation(lower, upper)))
    for at, lower in enumerate(below):
        if not lower >> at & 1 or any(below[other] & ~lower for other in members(lower)):
            raise InputError("less_specific must be reflexive and transitive, like ≤.")
    return below


class GeneralAACBR(Generic[Facts, Label]):
    """AA-CBR over any partial order. The `cases` are pairs of a characterisation and an outcome,
    and `default` is such a pair for the default argument.

    `less_specific(a, b)` is the partial order a ⪯ b. A list of preorders, most preferred first,
    gives AA-CBR with preferences, and a ⪯ b then means all of them. `irrelevant(new, past)`
    defaults to "not past ⪯ new". `outcomes` is needed only if the cases show no second one.

    If `cautious`, only the concise cases are used.
    """

    def __init__(
        self,
        cases: Iterable[tuple[Facts, Label]],
        default: tuple[Facts, Label],
        less_specific: Relation[Facts] | Sequence[Relation[Facts]] = componentwise,
        irrelevant: Relation[Facts] | None = None,
        cautious: bool = False,
        outcomes: Iterable[Label] = (),
    ) -> None:
        self._orders = [less_specific] if callable(less_specific) else list(less_specific)
        if not self._orders or not all(map(callable, self._orders)):
            raise InputError("less_specific must be a function, or a list of one or more.")
        self._irrelevant = irrelevant
        given = [default, *cases]
        self.outcomes = list(dict.fromkeys([*(outcome for _, outcome in given), *outcomes]))
        if len(self.outcomes) > 2:
            raise InputError(f"there must be two outcomes, but there are {listing(self.outcomes)}.")
        self._tiers = [_lower_sets(each, [case for case, _ in given]) for each in self._orders]
        below = [reduce(and_, sets) for sets in zip(*self._tiers)]
        self._given, self._below = given, below
        self._against = [outcome != default[1] for _, outcome in given]
        first: dict[tuple[int, bool], int] = {}  # a casebase is a set
        for at, key in enumerate(zip(below, self._against)):
            first.setdefault(key, at)
        self._distinct = sorted(  # so that attackers come later
            first.values(), key=lambda at: [tier[at].bit_count() for tier in self._tiers]
        )
        self._arguments = self._concise if cautious else self._distinct

    def __repr__(self) -> str:
        return f"<AA-CBR on {len(self._given) - 1:,} cases, with default {self.outcomes[0]}>"

    def less_specific(self, lower: Facts, upper: Facts) -> bool:
        """Return whether `lower` ⪯ `upper` in every one of the orders."""
        return all(order(lower, upper) for order in self._orders)

    @property
    def regular(self) -> bool:
        """Whether the default lies below every case, and irrelevance is the standard one."""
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
                below = [at for at in selection.attackers if lower >> at & 1]
                if (new := selection.surprising(twins, below)) is not None:
                    outranked = self._outranked[new]
                    beaten = [at for at in selection.attackers if outranked >> at & 1]
                    selection.admit(new, below, beaten)
            elif len(twins) > 1:
                selection.admit_default_twin(twins[1])
        return list(selection.attackers)

    @property
    def concise(self) -> list[tuple[Facts, Label]]:
        """The cases that cAA-CBR keeps."""
        return [self._given[at] for at in sorted(self._concise) if at != DEFAULT]

    @cached_property
    def _attackers(self) -> dict[int, list[int]]:
        return self._attacks_among(self._arguments)

    @cached_property
    def _outranked(self) -> list[int]:
        """For each case, the bitset of those strictly below it in the first order that does not tie
        the two."""
        found = [0] * len(self._given)
        for below in reversed(self._tiers):
            tied: dict[int, int] = {}
            for at, lower in enumerate(below):
                tied[lower] = tied.get(lower, 0) | 1 << at
            found = [lower & (~tied[lower] | later) for lower, later in zip(below, found)]
        return found

    def _attacks_among(self, arguments: list[int]) -> dict[int, list[int]]:
        below, against, outranked = self._below, self._against, self._outranked
        attackers: dict[int, list[int]] = {at: [] for at in arguments}
        sides = [bitset(at for at in attackers if against[at] == side) for side in (False, True)]
        for a in attackers:
            check_time()
            shielded = 0
            for between in members(below[a] & outranked[a] & sides[against[a]]):
                shielded |= outranked[between]
            for b in members((below[a] | outranked[a]) & sides[not against[a]] & ~shielded):
                attackers[b].append(a)
        return attackers

    @property
    def attacks(self) -> list[tuple[tuple[Facts, Label], tuple[Facts, Label]]]:
        """Every attack, as a pair of cases with the attacker first."""
        given = self._given
        return [(given[a], given[b]) for b, listed in self._attackers.items() for a in listed]

    def predict(self, characterisation: Facts) -> Label:
        """Return the outcome predicted for a new `characterisation`."""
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
