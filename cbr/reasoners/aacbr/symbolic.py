"""AA-CBR on a framework in which cases may be absent, and added cases are symbolic."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from cbr.reasoners.aacbr.framework import DEFAULT, Framework
from solvers.boolean.circuit import FALSE, TRUE
from solvers.dominance import order
from solvers.dominance.bitsets import split
from solvers.engines.sat import Session


@dataclass(frozen=True, eq=False)
class Placed:
    """The place of a symbolic situation in the order of specificity. Each list has a literal for
    every stored argument, and then for every added one."""

    includes: Sequence[int]
    included_in: Sequence[int]


@dataclass(frozen=True, eq=False)
class Extra:
    """An added argument. Its place must cover the stored arguments and all the added ones."""

    place: Placed
    against: bool


class Comparable:
    """For each argument of a framework, the lists of all strictly less specific and all strictly
    more specific arguments."""

    def __init__(self, framework: Framework) -> None:
        lower, upper = order.set_bits(order.above(framework.levels, framework.levels))
        kind = order.distinct(framework.levels)[1]
        lower, upper = (side[kind[lower] != kind[upper]] for side in (lower, upper))
        by_upper = np.argsort(upper, kind="stable")
        self.above = split(upper, lower, len(framework))
        self.below = split(lower[by_upper], upper[by_upper], len(framework))
        self.below_sets = list(map(set, self.below))


class SymbolicFramework:
    """An argumentation framework as a circuit. Arguments are numbered as in `framework`, with the
    `extras` after them.

    With `comparable`, `present` may hold any literals; without, every stored argument is present
    and the framework's own attacks serve. Twins are unrolled as in the Boolean function: the
    non-default one attacks the other, and is not attacked back.
    """

    def __init__(
        self,
        session: Session,
        framework: Framework,
        present: Sequence[int],
        comparable: Comparable | None = None,
        extras: Sequence[Extra] = (),
    ) -> None:
        self.session, self.circuit, self.framework = session, session.circuit, framework
        self.present, self.comparable, self.extras = list(present), comparable, extras
        self.stored = len(framework)
        self.added = range(self.stored, self.stored + len(extras))
        self.against = [*framework.against.tolist(), *(extra.against for extra in extras)]
        self.less = cache(self._less)
        self._attack = cache(self._attack_condition)

    def _at_most(self, lower: int, upper: int) -> int:
        """Return the literal for "`upper` includes `lower`". One of the two must be an added
        argument."""
        if upper >= self.stored:
            return self.extras[upper - self.stored].place.includes[lower]
        return self.extras[lower - self.stored].place.included_in[upper]

    def _less(self, lower: int, upper: int) -> int:
        return self.circuit.and_(self._at_most(lower, upper), -self._at_most(upper, lower))

    @cached_property
    def _below_same(self) -> list[list[int]]:
        """For each argument, less specific arguments with its outcome: enough of them to tell
        whether any lies between it and a target."""
        if self.comparable is not None:
            below = enumerate(self.comparable.below)
            return [[b for b in lower if self.against[b] == self.against[a]] for a, lower in below]
        found: list[list[int]] = [[] for _ in range(self.stored)]
        for lower, covers in enumerate(self.framework.covers):
            for upper in covers:
                found[upper].append(lower)
        return found

    def _attack_condition(self, attacker: int, target: int) -> int:
        """Return the literal for "`attacker` attacks `target`", by Definition 3. If both are stored
        arguments, the attacker must be one of the target's `_rivals`."""
        and_, less, present, side = (
            self.circuit.and_,
            self.less,
            self.present,
            self.against[attacker],
        )
        ordered, between = TRUE, []
        if target >= self.stored or attacker >= self.stored:
            ordered = self._at_most(target, attacker) if side else less(target, attacker)
            if ordered == FALSE:
                return FALSE
            if attacker < self.stored:
                between = [and_(present[g], less(target, g)) for g in self._below_same[attacker]]
            elif target < self.stored:
                between = [and_(present[g], less(g, attacker)) for g in self._strict_rivals(target)]
            else:
                stored = (g for g in range(self.stored) if self.against[g] == side)
                between = [and_(present[g], less(target, g), less(g, attacker)) for g in stored]
        elif self.comparable is not None:
            below = self.comparable.below_sets
            between = [present[g] for g in self._below_same[attacker] if target in below[g]]
        for g in self.added:
            if self.against[g] == side and g != attacker:
                between.append(and_(present[g], less(target, g), less(g, attacker)))
        return and_(ordered, -self.circuit.any(between))

    def _strict_rivals(self, target: int) -> Sequence[int]:
        if self.comparable is None:
            return self.framework.strict_attackers[target]
        return [a for a in self.comparable.above[target] if self.against[a] != self.against[target]]

    def _rivals(self, target: int) -> list[int]:
        """Return the arguments that might attack `target`."""
        side = self.against[target]
        if target >= self.stored:
            return [a for a, against in enumerate(self.against) if against != side]
        twin = [target + 1] if self.framework.twin.get(target) == target + 1 else []
        added = (a for a in self.added if self.against[a] != side)
        return [*twin, *self._strict_rivals(target), *added]

    def define(self, variable: int, literal: int) -> None:
        """Make a `variable` equivalent to a `literal`."""
        self.session.add(-variable, literal)
        self.session.add(variable, -literal)

    def accepted(
        self, relevant: Callable[[int], int], among: Iterable[int] | None = None
    ) -> dict[int, int]:
        """Return, for each argument, a literal that is true when it is accepted. `relevant` gives
        the literal for "the new case includes this argument".

        `among` lists, in ascending order, the stored arguments that can be relevant.
        """
        circuit, attack, plain = (
            self.circuit,
            self._attack,
            self.comparable is None and not self.extras,
        )
        active = {a: circuit.and_(self.present[a], relevant(a)) for a in self.added}
        # Added arguments have no fixed place in the order, so they are defined last.
        accepted = {a: circuit.input() for a in self.added if active[a] != FALSE}

        def own(target: int, active: int) -> int:
            rivals = [a for a in self._rivals(target) if a in accepted]
            if plain:
                return circuit.all([active, *[-accepted[a] for a in rivals]])
            return circuit.all(
                [active, *[-circuit.and_(accepted[a], attack(a, target)) for a in rivals]]
            )

        for target in reversed(list(range(1, self.stored) if among is None else among)):
            if (
                target != DEFAULT
                and (literal := circuit.and_(self.present[target], relevant(target))) != FALSE
            ):
                accepted[target] = own(target, literal)
        accepted[DEFAULT] = own(DEFAULT, TRUE)
        for argument in self.added:
            if argument in accepted:
                self.define(accepted[argument], own(argument, active[argument]))
        return accepted

    def select_concise(self) -> None:
        """Keep present only the surprising arguments, judging from general to specific."""
        assert self.comparable is not None
        given, circuit = self.present.copy(), self.circuit
        if self.extras:  # an attack by an added argument mentions arguments not judged yet
            self.present[1:] = [circuit.input() for _ in given[1:]]
        for argument in range(1, len(given)):
            stored = argument < self.stored

            def strictly_below(other: int, argument: int = argument) -> int:
                return TRUE if max(other, argument) < self.stored else self.less(other, argument)

            wins = self.accepted(
                strictly_below, self.comparable.below[argument] if stored else None
            )[DEFAULT]
            kept = circuit.and_(given[argument], wins if self.against[argument] else -wins)
            if self.extras:
                self.define(self.present[argument], kept)
            else:
                self.present[argument] = kept
