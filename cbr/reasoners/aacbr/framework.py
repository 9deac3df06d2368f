"""The argumentation framework mined from a casebase, and its grounded extension."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from cbr.reasoners.aacbr.concise import concise
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.blocks import Tiers
from solvers.dominance.covering import minimal_above
from solvers.runtime.limits import check_time, without_collection

DEFAULT = 0  # the number of the default argument
NEW = -1  # that of the new case


def _reached(start: Iterable[int], onward: Callable[[int], Iterable[int]]) -> set[int]:
    """Return every argument that can be reached from `start` by following `onward`."""
    seen = set(start)
    frontier = seen
    while frontier:
        check_time()
        frontier = set[int]().union(*map(onward, frontier)) - seen
        seen |= frontier
    return seen


class Framework:
    """An argumentation framework, whose arguments are the default and the distinct cases. Each
    argument is numbered before all that are more specific.

    `levels` has a row for each case. Rows are compared componentwise, and the default argument is a
    row of zeros. `against` flags the cases with the non-default outcome. If `tiers` of columns are
    given, an attacker need only be preferred to its target, and it is still numbered later. If
    `supported` is set, supports give rise to further attacks.
    """

    def __init__(
        self, levels: Array, against: Array, tiers: Tiers = (), supported: bool = False
    ) -> None:
        self.tiers, self.supported = tiers, supported
        rows = np.hstack([np.zeros((levels.shape[1], 1), levels.dtype), levels.T]).T
        keys = 2 * self._kinds(rows) + np.r_[False, against]
        keys, first, argument = np.unique(keys, return_index=True, return_inverse=True)
        self.levels: Array = rows.T.take(first, axis=1).T
        self.against: Array = keys % 2 == 1
        self.row: Array = first - 1  # each argument's first case; -1 for the default
        self.argument: Array = argument[1:]  # each case's argument
        paired = np.flatnonzero(keys[1:] // 2 == keys[:-1] // 2).tolist()
        self.twin = {at: at + 1 for at in paired} | {at + 1: at for at in paired}

    def __len__(self) -> int:
        return len(self.levels)

    def _kinds(self, rows: Array) -> Array:
        """Number the distinct `rows` so that an attacker's number is above its target's."""
        return order.distinct(rows.T[np.concatenate(self.tiers)].T if self.tiers else rows)[1]

    @without_collection()
    def _minimal_above(self, same: bool) -> list[list[int]]:
        """Return, for each argument, the most general of the more specific arguments that have the
        `same` outcome, or else the other outcome."""
        found: list[list[int]] = [[] for _ in range(len(self))]
        equal = np.arange(len(self)) if same else np.full(len(self), -1)
        if not same:
            equal[list(self.twin)] = list(self.twin.values())
        for side in (self.against, ~self.against):
            lower, upper = np.flatnonzero(side), np.flatnonzero(side == same)
            place = np.where(equal[lower] < 0, -1, np.searchsorted(upper, equal[lower]))
            rows, queries = (self.levels.T.take(at, axis=1).T for at in (upper, lower))
            tiers = () if same else self.tiers
            above = minimal_above(rows, queries, place, upper.tolist(), tiers)
            for argument, minimal in zip(lower.tolist(), above):
                found[argument] = minimal
        return found

    @cached_property
    def strict_attackers(self) -> list[list[int]]:
        """For each argument, its attackers other than its twin. These are the most general of the
        more specific arguments with the other outcome, and any that support those, directly or
        through a chain."""
        direct = self._minimal_above(same=False)
        if not self.supported:
            return direct
        return [sorted(_reached(own, self._supporters.__getitem__)) for own in direct]

    @cached_property
    def _supporters(self) -> list[list[int]]:
        """For each argument, the more specific arguments with the same outcome that have no case of
        either outcome between them and it."""
        twin, against = self.twin, self.against.tolist()
        firsts = [a for a in range(len(self)) if twin.get(a, a) >= a]
        levels, found = self.levels.T.take(firsts, axis=1).T, list[list[int]]()
        covers = minimal_above(levels, levels, np.arange(len(firsts)), firsts)
        for first, above in zip(firsts, covers):
            above += [twin[a] for a in above if a in twin]
            for side in (False, True) if first in twin else (against[first],):
                found.append(sorted(a for a in above if against[a] == side))
        return found

    @cached_property
    def covers(self) -> list[list[int]]:
        """For each argument, the most general of the more specific ones with the same outcome."""
        return self._minimal_above(same=True)

    def attackers(self, argument: int) -> list[int]:
        """Return the arguments that attack an `argument`, with its twin first."""
        twin = [self.twin[argument]] if argument in self.twin else []
        return twin + self.strict_attackers[argument]

    def includes(self, larger: int, smaller: int) -> bool:
        """Return whether the argument `larger` is at least as specific as `smaller`."""
        return bool((self.levels[larger] >= self.levels[smaller]).all())

    def supporters(self, argument: int) -> list[int]:
        """Return the arguments that support an `argument`. Plain AA-CBR has none."""
        return self._supporters[argument] if self.supported else []

    def through(self, attacker: int, target: int) -> int | None:
        """Return the attacker of `target` that `attacker` supports, if it owes its attack to that
        support, and otherwise None."""
        return next(
            (
                a
                for a in self.attackers(target)
                if attacker in self.supporters(a) and a != self.twin.get(target)
            ),
            None,
        )

    def exceptions(self, argument: int) -> list[int]:
        """Return the attackers of an `argument`, with cycles broken: of two twins, only the one
        with the default outcome is attacked."""
        attackers = self.strict_attackers[argument]
        return [*attackers, argument + 1] if self.twin.get(argument, 0) > argument else attackers

    @property
    def attack_count(self) -> int:
        """The number of attacks."""
        return sum(map(len, self.strict_attackers)) + len(self.twin)

    @cached_property
    def connected(self) -> list[int]:
        """The arguments from which a path of attacks leads to the default. No other bears on a
        prediction."""
        return sorted(_reached([DEFAULT], self.attackers))

    @cached_property
    def spikes(self) -> list[int]:
        """The arguments from which no path of attacks and supports leads to the default."""
        linked = _reached([DEFAULT], lambda a: [*self.attackers(a), *self.supporters(a)])
        return [argument for argument in range(len(self)) if argument not in linked]

    def concise(self) -> list[int]:
        """Return the arguments that the cautious form keeps, including the default."""
        return concise(self.levels, self.against, self.twin, self.tiers, self.supported)

    @cached_property
    def generality(self) -> Array:
        """The levels negated, so that a new case includes exactly the rows at or above its own."""
        return np.asfortranarray(-self.levels)

    def relevant(self, levels: Array) -> Array:
        """Return the arguments that a new case with these `levels` includes."""
        return order.rows_above(self.generality, -levels)


def grounded(
    attackers: Mapping[int, Sequence[int]], defeated: Iterable[int] = ()
) -> tuple[dict[int, int], set[int]]:
    """Compute the grounded extension. Return the accepted arguments, each with the stage at which
    it enters, and the set of rejected arguments.

    `defeated` are the arguments attacked by the new case, which nothing attacks. An argument in
    neither result is undecided.
    """
    targets: dict[int, list[int]] = {argument: [] for argument in attackers}
    for argument, listed in attackers.items():
        for attacker in listed:
            targets[attacker].append(argument)
    standing = {argument: len(listed) for argument, listed in attackers.items()}
    accepted: dict[int, int] = {}
    rejected, newly_rejected = set(defeated), set(defeated)
    entering = [a for a, count in standing.items() if not count and a not in rejected]
    stage = 0
    while entering or newly_rejected:
        check_time()
        accepted |= dict.fromkeys(entering, stage)
        newly_rejected |= {target for a in entering for target in targets[a]} - rejected
        rejected |= newly_rejected
        entering, stage = [], stage + 1
        for argument in newly_rejected:
            for target in targets[argument]:
                standing[target] -= 1
                if not standing[target] and target not in rejected:
                    entering.append(target)
        newly_rejected = set()
    return accepted, rejected
