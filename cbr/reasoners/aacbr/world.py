"""AA-CBR and cAA-CBR as circuits, on a given casebase or on any selection of its cases."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from bcl.space.order import Order
from bcl.space.states import State
from cbr.definitions.argumentation import Arguments
from cbr.definitions.language import Added, Literals, Property
from cbr.definitions.preferences import Preferences
from cbr.definitions.properties import CUMULATIVE, PROPERTIES, monotonicity, nearest_cases
from cbr.reasoners.aacbr.framework import DEFAULT, Framework
from cbr.reasoners.aacbr.symbolic import Comparable, Extra, Placed, SymbolicFramework
from cbr.reasoners.worlds import SymbolicWorld
from solvers.boolean.circuit import FALSE, TRUE, constant
from solvers.runtime.limits import Stopped, progress

if TYPE_CHECKING:
    from cbr.reasoners.aacbr.reasoner import AACBR

# A stated limit on the number of cases: choosing the concise ones again takes gates for each triple
# of them.
MAX_RESELECTED = 600


class ArgumentWorld(SymbolicWorld):
    """AA-CBR as a circuit, for verification."""

    reasoner: AACBR

    def __init__(self, reasoner: AACBR, selecting: bool, lemmas: bool) -> None:
        super().__init__(reasoner, selecting, lemmas)
        self.cautious = reasoner.cautious
        self.specificity: Order = reasoner.specificity
        self._side = cache(self._bounds)
        self._with = cache(self._extended)
        self._rounded = cache(self._round)

    def _round(self, case: State) -> State:
        rounding = self.reasoner.rounding.items()
        return case.with_bits(
            {i: case.mapped(i, image, len(case.bits[i])) for i, image in rounding}
        )

    def _bounds(self, framework: Framework, case: State, includes: bool) -> list[int]:
        """Return a literal for each argument: that the `case` includes it if `includes` is set, and
        otherwise that it includes the `case`."""
        reasoner, order = self.reasoner, self.specificity
        rows = (reasoner.admitted if framework is reasoner.full_framework else reasoner.rows)[
            framework.row[1:]
        ]
        least = order.extreme(top=False)
        ranks = np.vstack(
            [
                self.vocabulary.matrix([[least.get(i, 0) for i in range(len(order.signs))]]),
                reasoner.ranks[rows],
            ]
        )
        literals = self._rounded(case).boxes(*order.boxes(ranks, upward=includes), finely=True)
        if not order.signs.all():  # the default has no category's value
            literals[DEFAULT] = constant(includes)
        if self.lemmas:
            sign = 1 if includes else -1
            for lower, attackers in enumerate(framework.strict_attackers):
                for upper in attackers if len(attackers) < 3 else ():
                    self.session.add(-sign * literals[upper], sign * literals[lower])
        return literals

    def includes(self, larger: State, smaller: State) -> int:
        return self.specificity.holds(self._rounded(smaller), self._rounded(larger))

    @cached_property
    def _comparable(self) -> Comparable:
        if len(self.reasoner.full_framework) > MAX_RESELECTED and not self.selecting:
            raise Stopped(
                f"with cAA-CBR this property is searched on at most {MAX_RESELECTED} distinct cases"
            )
        return Comparable(self.reasoner.full_framework)

    @cached_property
    def _given(self) -> list[int]:
        """For each argument of the full framework, the literal for "some selected row stands for
        it"."""
        full = self.reasoner.full_framework
        rows: list[list[int]] = [[] for _ in range(len(full))]
        for row, argument in zip(self.reasoner.admitted.tolist(), full.argument.tolist()):
            rows[argument].append(self.selected[row])
        return list(map(self.circuit.any, rows))

    def _framework(self, added: Added, reselect: bool) -> SymbolicFramework:
        framework = self.reasoner.full_framework if reselect else self.reasoner.framework
        present = [TRUE, *self._given[1:]] if reselect else [TRUE] * len(framework)
        extras, cases = [], [case for case, _ in added for _ in (0, 1)]
        for case, t in added:
            place = Placed(
                [
                    *self._side(framework, case, True),
                    *(self.includes(case, other) for other in cases),
                ],
                [
                    *self._side(framework, case, False),
                    *(self.includes(other, case) for other in cases),
                ],
            )
            extras += [Extra(place, x != self.reasoner.default) for x in (0, 1)]
            present += t
        return SymbolicFramework(
            self.session, framework, present, self._comparable if reselect else None, extras
        )

    def _can_surprise(self, base: SymbolicFramework, case: State, t: Literals) -> bool:
        """Return whether cAA-CBR could keep this added `case`, with the outcome literals `t`, as a
        new argument. If it never can, adding the case changes nothing.

        `base` holds the kept cases. All that is assumed of them is that any with the added case's
        own situation is surprising.
        """
        circuit = self.circuit
        below, above = (self._side(base.framework, case, way) for way in (True, False))
        strictly = base.accepted(lambda a: circuit.and_(below[a], -above[a]))
        surprising = [-strictly[DEFAULT], strictly[DEFAULT]]  # for the default's side; against it
        same = [circuit.and_(base.present[a], below[a], above[a]) for a in range(base.stored)]
        known = [
            circuit.any(x for a, x in enumerate(same) if base.against[a] == against)
            for against in (False, True)
        ]
        given = [case.valid()]
        if self.selecting:
            given += [circuit.or_(-x, surprising[y]) for x, y in zip(same[1:], base.against[1:])]
            self._prove_by_strata(base, below, strictly, circuit.any(known))
        sides = (x != self.reasoner.default for x in (0, 1))
        return any(
            self.session.solve([*given, own, -known[side], surprising[side]])
            for own, side in zip(t, sides)
        )

    def _prove_by_strata(
        self, base: SymbolicFramework, below: list[int], strictly: dict[int, int], known: int
    ) -> None:
        """Give the solver one lemma for each argument, from the most specific down.

        Each says that, unless a stored case is `known` to have the new case's situation, the
        argument stands exactly when it does among the arguments `strictly` below the new case. A
        lemma is added only once the solver has proved it, so it changes the speed but not the
        answer.
        """
        circuit, stands = self.circuit, base.accepted(below.__getitem__)
        for argument, literal in stands.items():
            lemma = circuit.or_(known, circuit.same(literal, strictly.get(argument, FALSE)))
            if not self.session.solve([-lemma]):
                self.session.add(lemma)

    def proves(self, property: Property, firsts: Sequence[Sequence[int]]) -> bool:
        """Return whether the `property` holds of cAA-CBR because no predicted case is surprising.
        This is checked for any selection of cases, which avoids encoding the choice of the concise
        ones."""
        if not self.cautious or property.holds not in CUMULATIVE:
            return False
        base = self._framework((), reselect=True)
        for done, ranks in enumerate(firsts):
            progress("searching", done / len(firsts))
            case = State.ground(self.circuit, self.vocabulary, ranks)
            wins = base.accepted(self._side(base.framework, case, True).__getitem__)[DEFAULT]
            if self._can_surprise(base, case, self._literals(wins)):
                return False
        return True

    def _extended(self, added: Added) -> SymbolicFramework:
        if self.cautious and len(added) == 1 and not self._can_surprise(self._with(()), *added[0]):
            return self._with(())
        reselect = self.selecting or (self.cautious and bool(added))
        symbolic = self._framework(added, reselect)
        if reselect and self.cautious:
            symbolic.select_concise()
        return symbolic

    def _literals(self, wins: int) -> Literals:
        """Return the literal for each outcome, given the literal for "the default argument
        `wins`"."""
        return (-wins, wins) if self.reasoner.default else (wins, -wins)

    def predict(self, added: Added, case: State) -> Literals:
        symbolic = self._with(added)
        extra = [self.includes(case, extra) for extra, _ in added for _ in (0, 1)]
        extra = extra if symbolic.extras else []
        relevant = [*self._side(symbolic.framework, case, True), *extra]
        # Spikes matter only once a case is added.
        fixed = symbolic.comparable is None and not symbolic.extras
        wins = symbolic.accepted(
            relevant.__getitem__, symbolic.framework.connected if fixed else None
        )[DEFAULT]
        if symbolic.extras:  # Lemma 9, which a solver would otherwise rediscover for every argument
            unchanged = self.outcome((), case)[self.reasoner.default]
            wins = self.circuit.choose(self.circuit.any(extra), wins, unchanged)
        for place, larger in zip((e.place for e in symbolic.extras[::2]), extra[::2]):
            for below, included in zip(place.includes[: symbolic.stored], relevant):
                self.session.add(-larger, -below, included)  # inclusion is transitive
        return self._literals(wins)

    def _some_topmost(
        self, framework: Framework, x: int, included: list[int], above: Sequence[Sequence[int]]
    ) -> int:
        """Return the literal for "some argument with outcome `x` is `included`, and none of those
        `above` it is"."""
        circuit = self.circuit
        own = np.flatnonzero(framework.against == (x != self.reasoner.default)).tolist()
        return circuit.any(
            circuit.all([included[a], *(-included[b] for b in above[a])]) for a in own
        )

    def attacks(self, case: State, x: int) -> int:
        """Return the literal for "added with outcome `x`, the `case` would attack some
        argument"."""
        framework = self.reasoner.framework
        included = self._side(framework, case, True)
        return self._some_topmost(framework, 1 - x, included, framework.strict_attackers)

    def nearest(self, case: State, x: int) -> int:
        full = self.reasoner.full_framework
        included = list(map(self.circuit.and_, self._given, self._side(full, case, True)))
        above = (
            self._comparable.above
            if self.selecting
            else list(map(list.__add__, full.covers, full.strict_attackers))
        )
        return self._some_topmost(full, x, included, above)


class VariantWorld(SymbolicWorld):
    """A variant of AA-CBR as the circuit of its own definition, with one lemma."""

    def proves(self, property: Property, firsts: Sequence[Sequence[int]]) -> bool:
        """Return whether a lemma proves the `property`. The cautious form keeps a predicted case
        only if it mispredicts a kept case with the same situation, so it is enough that this never
        happens."""
        definition, points = self.reasoner.definition, map(self.algebra.point, firsts)
        assert isinstance(definition, Arguments)
        if not definition.cautious or property.holds not in CUMULATIVE:
            return False
        wrong = (definition.mispredicts(self.defined.cases, point).literal for point in points)
        return not any(self.session.solve([self.settled(literal)]) for literal in wrong)


def count_tiers(reasoner: AACBR) -> int:
    """Return the number of tiers of preference, or 0 if the model has no preferences. With one
    tier, being preferred is being more specific, so the attacks are those of plain AA-CBR."""
    definition = reasoner.definition
    return len(definition.tiers) if isinstance(definition, Preferences) else 0


def quickest(property: Property, reasoner: AACBR) -> SymbolicWorld:
    """Return the quickest circuit in which to search for a violation of the `property`. A variant
    can use `ArgumentWorld` whenever that relies only on the attacks of the variant's own
    framework."""
    if reasoner.plain or property not in PROPERTIES.values():
        return reasoner.speedups.world(lemmas=True)
    if (tiers := count_tiers(reasoner)) == 1:
        return ArgumentWorld(reasoner, selecting=False, lemmas=True)
    # Under tiers an attacker need not include its target, as the lemmas and `nearest` assume.
    if property.holds in (*CUMULATIVE, monotonicity) or (tiers and property.holds is nearest_cases):
        return reasoner.speedups.world(lemmas=True)
    return ArgumentWorld(reasoner, selecting=False, lemmas=not tiers)
