"""AA-CBR and cAA-CBR as circuits, on a given casebase or on any selection of its cases."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from bcl.space.order import Order
from bcl.space.states import State
from cbr.definitions.language import Added, Literals
from cbr.reasoners.argumentation.framework import DEFAULT, Framework
from cbr.reasoners.argumentation.symbolic import Comparable, Extra, Placed, SymbolicFramework
from cbr.reasoners.worlds import SymbolicWorld
from solvers.boolean.circuit import FALSE, TRUE, constant
from solvers.runtime.limits import Stopped

if TYPE_CHECKING:
    from cbr.reasoners.argumentation.model import AACBR

MAX_RESELECTED = 600


class ArgumentWorld(SymbolicWorld):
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
        """For each argument: the case includes it or, the other way, is included in it."""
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
        literals = self.inside(self._rounded(case), *order.boxes(ranks, upward=includes))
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
        """For each argument of the full framework: some selected row stands for it."""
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
        symbolic = SymbolicFramework(
            self.session, framework, present, self._comparable if reselect else None, extras
        )
        if reselect and self.cautious:
            symbolic.select_concise()
        return symbolic

    def _can_surprise(self, case: State, t: Literals) -> bool:
        """Can cAA-CBR keep this added case as a new one? If never, it changes nothing."""
        base, circuit = self._with(()), self.circuit
        below, above = (self._side(base.framework, case, way) for way in (True, False))
        strictly = base.accepted(lambda a: circuit.and_(below[a], -above[a]))
        known = [
            circuit.any(
                circuit.and_(base.present[a], below[a], above[a])
                for a in range(base.stored)
                if base.against[a] == against
            )
            for against in (False, True)
        ]
        if self.selecting:
            self._prove_by_strata(base, below, strictly, known)
        for x in (0, 1):
            against = x != self.reasoner.default
            surprising = strictly[DEFAULT] if against else -strictly[DEFAULT]
            if self.session.solve([t[x], -known[against], surprising, case.valid()]):
                return True
        return False

    def _prove_by_strata(
        self, base: SymbolicFramework, below: list[int], strictly: dict[int, int], known: list[int]
    ) -> None:
        """Lemmas for the solver, from the most specific arguments down: a stored case equal to
        the new one makes just its own side stand, and without one nothing differs.

        Each is kept only once the solver has proved it, so they change its speed, not its answer.
        """
        circuit, sizes = self.circuit, base.framework.levels.sum(axis=1).tolist()
        strata: dict[int, list[int]] = {}
        for argument, stands in base.accepted(below.__getitem__).items():
            side, active = (
                base.against[argument],
                circuit.and_(base.present[argument], below[argument]),
            )
            strata.setdefault(sizes[argument], []).extend(
                [
                    circuit.or_(-known[side], known[not side], -active, stands),
                    circuit.or_(-known[not side], known[side], -stands),
                    circuit.or_(*known, circuit.same(stands, strictly.get(argument, FALSE))),
                ]
            )
        for lemmas in strata.values():
            if not self.session.solve([-circuit.all(lemmas)]):
                self.session.add(circuit.all(lemmas))

    def _extended(self, added: Added) -> SymbolicFramework:
        if self.cautious and len(added) == 1 and not self._can_surprise(*added[0]):
            return self._with(())
        return self._framework(added, self.selecting or (self.cautious and bool(added)))

    def predict(self, added: Added, case: State) -> Literals:
        symbolic = self._with(added)
        extra = [self.includes(case, extra) for extra, _ in added for _ in (0, 1)] * bool(
            symbolic.extras
        )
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
        return (-wins, wins) if self.reasoner.default else (wins, -wins)

    def _some_topmost(
        self, framework: Framework, x: int, included: list[int], above: Sequence[Sequence[int]]
    ) -> int:
        """Some argument with outcome x is included, and none of those `above` it."""
        circuit = self.circuit
        own = np.flatnonzero(framework.against == (x != self.reasoner.default)).tolist()
        return circuit.any(
            circuit.all([included[a], *(-included[b] for b in above[a])]) for a in own
        )

    def attacks(self, case: State, x: int) -> int:
        """Added with outcome x, the case would attack some argument."""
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
