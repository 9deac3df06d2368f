"""A reasoner's definition as a circuit with a solver on it, for verification."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from bcl.circuits.encoding import proposition
from bcl.space.states import State, spelling
from cbr.definitions.algebra import Algebra, Point, Ranks
from cbr.definitions.built_in import precedents as precedent_definition
from cbr.definitions.cases import Definition
from cbr.definitions.language import Added, Change, Literals, Property, World
from cbr.definitions.meaning import DefinedWorld
from cbr.definitions.precedent import Precedents
from cbr.reasoners.encoding import as_point
from solvers.boolean.circuit import TRUE, Circuit
from solvers.dominance.bitsets import Array
from solvers.engines.sat import Session
from solvers.runtime.limits import Stopped

if TYPE_CHECKING:
    from cbr.casebase import Casebase
    from cbr.reasoners.base import Reasoner


def defined_precedents(reasoner: "Reasoner") -> Precedents:
    """Return the definition of precedential constraint under which a `reasoner` reads its cases as
    precedents."""
    forcing, vocabulary = reasoner.precedents, reasoner.vocabulary
    return precedent_definition(vocabulary, forcing.model, forcing.directions_for(vocabulary))


def require_whole_cases(casebase: "Casebase") -> None:
    """Raise `Stopped` if the `casebase` has blanks, for a proof about which situations it
    contains."""
    if casebase.blanks is not None:
        raise Stopped("a case with blanks could be any of several situations")


class _States:
    """The state that each point was made from. A point itself cannot be a key."""

    def __init__(self) -> None:
        self._by_ranks: dict[Ranks, State] = {}

    def __getitem__(self, point: Point) -> State:
        return self._by_ranks[point.ranks]

    def __setitem__(self, point: Point, state: State) -> None:
        self._by_ranks[point.ranks] = state


class SymbolicWorld(World):
    """A reasoner may have a quicker subclass, which must mean the same.

    With `selecting`, a variable says of each row whether it is in the casebase. With `lemmas`, the
    solver may be told facts about the order that it would otherwise find out case by case. It may
    be `sharing` the circuit, the solver and those variables of another world.
    """

    def __init__(
        self,
        reasoner: "Reasoner",
        selecting: bool = False,
        lemmas: bool = False,
        sharing: "SymbolicWorld | None" = None,
    ) -> None:
        self.circuit: Circuit = sharing.circuit if sharing else Circuit()
        super().__init__(sharing.algebra if sharing else Algebra(self.circuit, reasoner.vocabulary))
        self.reasoner, self.selecting, self.lemmas = reasoner, selecting, lemmas
        self.session: Session = sharing.session if sharing else Session(self.circuit)
        chosen = (
            self.circuit.input() if selecting else TRUE for _ in range(len(reasoner.casebase))
        )
        self.selected: list[int] = sharing.selected if sharing else list(chosen)
        self.states = _States()
        self._outcome = cache(self.predict)
        self._forced = cache(
            lambda case: [reasoner.precedents.forced(case, x, finely=True) for x in (0, 1)]
        )

    def possible_state(self, pinned: Mapping[int, int] | None = None) -> State:
        """Return a new situation with these ranks. The solver keeps it within the constraints."""
        given = {i: spelling(self.vocabulary[i], rank) for i, rank in (pinned or {}).items()}
        state = State.fresh(self.circuit, self.vocabulary, given)
        self.session.add(state.valid())
        self.session.add(proposition(self.reasoner.casebase.constraint, state))
        return state

    def point(self, state: State) -> Point:
        self.states[point := as_point(self.algebra, state)] = state
        return point

    def settled(self, literal: int) -> int:
        """Return the literal, once the solver has been told what its variables mean."""
        while self.algebra.assumed:
            self.session.add(self.algebra.assumed.pop().literal)
        return literal

    def definition(self) -> Definition:
        return self.reasoner.definition

    @cached_property
    def defined(self) -> DefinedWorld:
        """The same world, built from the reasoner's definition."""
        presence = list(map(self.truth, self.selected)) if self.selecting else None
        precedents = partial(defined_precedents, self.reasoner)
        return DefinedWorld(
            self.definition(), self.reasoner.cases(self.algebra, presence), precedents
        )

    @cached_property
    def _literal(self) -> DefinedWorld:
        """The world of the reasoner's very definition. A quicker stand-in for that may take the
        stored cases as fixed."""
        own = self.defined
        if own.definition is self.reasoner.definition:
            return own
        return DefinedWorld(self.reasoner.definition, own.cases, own.precedents)

    def changed(self, changes: Sequence[Change], case: State) -> Literals:
        points = [change.through(self.point) for change in changes]
        return tuple(map(self.settled, self._literal.changed(points, self.point(case))))

    def beside(self, reasoner: "Reasoner") -> None:
        """Give it a `second` world, for another `reasoner` on the same cases."""
        reasoner.speedups.probe()
        self.second = SymbolicWorld(reasoner, self.selecting, sharing=self)

    def predict(self, added: Added, case: State) -> Literals:
        points = tuple((self.point(state), t) for state, t in added)
        return tuple(map(self.settled, self.defined.outcome(points, self.point(case))))

    def outcome(self, added: Added, case: State) -> Literals:
        return self._outcome(added, case)

    def proves(self, property: Property, firsts: Sequence[Sequence[int]]) -> bool:
        """Return whether a lemma shows that the `property` holds where its first situation is one
        of the `firsts`, given as ranks."""
        return False

    def same(self, first: State, second: State) -> int:
        return first.agrees(second)

    def nearest(self, case: State, x: int) -> int:
        return self.settled(self.defined.nearest(self.point(case), x))

    def includes(self, larger: State, smaller: State) -> int:
        return self.defined.includes(self.point(larger), self.point(smaller))

    def stronger(self, upper: State, lower: State) -> int:
        order = self.reasoner.precedents.whole.anchors.strength
        return order.holds(lower.seen_as(order.vocabulary), upper.seen_as(order.vocabulary))

    def forced(self, case: State, x: int) -> int:
        if self.selecting:
            return self.defined.forced(self.point(case), x)
        at_most, at_least = self._forced(case)
        return self.circuit.and_([TRUE, *at_least][x], [*at_most, TRUE][x])

    def _some(self, rows: Array, literals: Sequence[int]) -> int:
        and_ = self.circuit.and_
        return self.circuit.any(
            and_(self.selected[row], x) for row, x in zip(rows.tolist(), literals)
        )

    def contains(self, case: State, x: int) -> int:
        require_whole_cases(self.reasoner.casebase)
        rows = np.flatnonzero(self.reasoner.casebase.outcomes == x)
        ranks = self.reasoner.casebase.ranks[rows]
        return self._some(rows, case.boxes(ranks, ranks, finely=True))
