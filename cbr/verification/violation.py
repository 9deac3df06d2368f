"""A property's violation, as a question for the solver."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from bcl.circuits.encoding import proposition
from bcl.space.states import State, spelling
from bcl.syntax.terms import Bound
from cbr.definitions.language import Property
from cbr.reasoners.base import Reasoner
from cbr.reasoners.speedups import Excluded
from cbr.reasoners.worlds import SymbolicWorld
from cbr.verification.replay import Counterexample, replay
from solvers.boolean.circuit import FALSE
from solvers.dominance.bitsets import Array, members
from solvers.minimal.by_sat import Unsatisfiable

_BOXES = 8  # ruled out for each model; measured: fewer take more solving, and more take more gates


class Violation:
    """The violation of a `property` in one symbolic `world`. Each situation has its `pinned` ranks,
    and lies `within` bounds."""

    def __init__(
        self,
        property: Property,
        world: SymbolicWorld,
        pinned: Sequence[Mapping[int, int]],
        within: Sequence[Bound] = (),
    ) -> None:
        self.property, self.world = property, world
        circuit, vocabulary = world.circuit, world.vocabulary
        given = [
            {i: spelling(vocabulary[i], rank) for i, rank in ranks.items()} for ranks in pinned
        ]
        self.states = [State.fresh(circuit, vocabulary, bits) for bits in given]
        self.chosen = [world.any_outcome() for _ in property.outcomes]
        constraint = world.reasoner.casebase.constraint
        possible = [
            x for state in self.states for x in (state.valid(), proposition(constraint, state))
        ]
        possible += [state.between(*bound) for state in self.states for bound in within]
        self.violated = circuit.all(
            [*possible, property.violation(world, self.states, self.chosen)]
        )

    def exclude(self, boxes: Excluded) -> None:
        """Rule out these `boxes`. The solver is told of a box only once a model lies in it."""
        for state in self.states if len(boxes.low) else ():
            untold = np.ones(len(boxes.low), bool)
            self.world.session.refinements.append(partial(self._tell, boxes, state, untold))

    def _tell(self, boxes: Excluded, state: State, untold: Array) -> bool:
        world, ranks = self.world, np.array(state.read(self.world.session))
        rows = np.flatnonzero(untold & ((boxes.low <= ranks) & (ranks <= boxes.high)).all(axis=1))
        if not len(rows := rows[:_BOXES]):
            return False
        untold[rows] = False
        unless = FALSE if boxes.outcome is None else -world.outcome((), state)[boxes.outcome]
        for literal in state.boxes(boxes.low[rows], boxes.high[rows], finely=True):
            world.session.add(-literal, unless)
        return True

    def _plainness(self) -> list[int]:
        """Return literals that make a counterexample easy to read: few factors, known values and
        few differences."""
        wishes = []
        for state in self.states:
            for index, feature in enumerate(self.world.vocabulary):
                if feature.kind in ("factor", "numeric") and feature.width:
                    wishes.append(state.bits[index][0] * (-1 if feature.kind == "factor" else 1))
                if feature.kind != "factor" and state is not self.states[0]:
                    wishes.append(state.agrees(self.states[0], [index]))
        return [wish for wish in wishes if abs(wish) != abs(FALSE)]

    def solve(self, *assumed: int) -> bool:
        """Find a violation from which no factor can be dropped, and leave it in the session."""
        session, hard = self.world.session, [self.violated, *assumed]
        # Refuting it once is quicker than refuting each wish for a plain one.
        if self.violated == FALSE or (self.world.lemmas and not session.solve(hard)):
            return False
        wishes = self._plainness()
        broken = Unsatisfiable(session, hard, wishes).dual
        given_up = broken.some(broken.everything)
        if given_up is None:
            return False
        return session.solve([*hard, *(wishes[at] for at in members(broken.everything ^ given_up))])

    def replayed(
        self, reasoner: Reasoner, against: Reasoner | None = None
    ) -> Counterexample | None:
        """Return the solver's model as a counterexample, if the real `reasoner` confirms it,
        with any second one that it is set `against`."""
        session, vocabulary, property = self.world.session, self.world.vocabulary, self.property
        situations = [vocabulary.at(state.read(session)) for state in self.states]
        holding = (list(map(session.really_holds, t)) for t in self.chosen)
        outcomes = [vocabulary.outcomes[flags.index(True)] for flags in holding]
        return replay(
            property,
            reasoner,
            dict(zip(property.situations, situations)),
            dict(zip(property.outcomes, outcomes)),
            against,
        )

    def block(self, found: Counterexample) -> None:
        """Rule out this counterexample, with or without further factors."""
        self.world.session.add(
            *(
                -state.between(index, rank, rank)
                for state, situation in zip(self.states, found.situations.values())
                for index, rank in enumerate(situation.ranks)
                if rank or state.vocabulary[index].kind != "factor"
            )
        )
