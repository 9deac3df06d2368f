"""What every fit agrees on, for whole boxes of situations, where predictions take a search.

That a box is forced throughout is one call to the solver, with the new case's features left open.
That some situation in it is forced has a second quantifier, so it is found by refinement: each fit
that the solver shows rules out all the situations to which it gives the other outcome. What is
left once no fit rules out more is exactly what is forced, and that is the classifier's circuit.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import starmap

import numpy as np

from bcl.circuits.encoding import proposition
from bcl.circuits.structure import Allowed, Changes, Structure
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Ranks
from bcl.syntax.terms import Bound
from cbr.definitions.algebra import Truth
from cbr.definitions.hierarchy import Node, Record
from cbr.reasoners.hierarchy.conflicts import Clashes
from cbr.reasoners.hierarchy.search import Query, Search
from solvers.boolean.circuit import TRUE
from solvers.dominance.bitsets import Array, bitset
from solvers.engines.sat import Session
from solvers.minimal.by_sat import Unsatisfiable
from solvers.minimal.by_search import Searched
from solvers.minimal.sets import MinimalSets

Finder = Callable[[Iterable[Bound]], Ranks | None]


def _held(ranks: Ranks, features: Iterable[int]) -> list[Bound]:
    return [(index, ranks[index], ranks[index]) for index in features]


def _blocking(ranks: Ranks, find: Finder) -> MinimalSets:
    """Return the sets of features that, held at these `ranks`, leave nothing to `find`."""

    def changed(fixed: Sequence[int]) -> int | None:
        found = find(_held(ranks, fixed))
        return None if found is None else bitset(np.flatnonzero(np.subtract(found, ranks)).tolist())

    return Searched(len(ranks), changed)


class Fits(Structure):
    """The outcomes that all fits give to new cases with the values that are `asserted`, by place.
    The past cases are those of some `clashes`, and must be consistent."""

    def __init__(self, clashes: Clashes, asserted: Mapping[int, int]) -> None:
        self._clashes, self._asserted, self._nodes = clashes, asserted, clashes.nodes
        self._vocabulary = clashes.casebase.vocabulary
        # For each outcome, a literal that is false only where some fit is known to deny it.
        self._unrefuted = [TRUE, TRUE]

    def __reduce__(self) -> tuple[object, ...]:
        return Fits, (self._clashes, self._asserted)

    @cached_property
    def _search(self) -> Search:
        """A search of its own, which only the classifier's lock need guard."""
        search = Search(self._nodes, self._vocabulary, self._clashes.record)
        for present in search.present:
            search.add(present)
        return search

    @cached_property
    def _query(self) -> Query:
        return self._search.query(self._asserted)

    @cached_property
    def _domain(self) -> int:
        return proposition(self._clashes.casebase.constraint, self._query.state)

    @cached_property
    def _picker(self) -> Session:
        """A solver that proposes situations, and knows nothing of the cases."""
        picker = Session(self._search.circuit)
        picker.add(self._query.state.valid())
        picker.add(self._domain)
        return picker

    def _within(self, bounds: Iterable[Bound]) -> list[int]:
        return list(starmap(self._query.state.between, bounds))

    def _denied(self, x: int, *literals: int) -> bool:
        """Return whether some fit denies the outcome `x` to a situation that meets the
        `literals`."""
        return self._search.solve([self._query.denying(-1, x), *literals])

    # Refinement.

    def _extreme(self, node: Node, y: int, record: Record, below: list[list[Truth]]) -> Truth:
        """Return the truth of: the new case gets `y` at a `node`, by the function that gives `y`
        wherever the complete `record` allows it."""
        point = self._query.point
        if node.place in self._asserted:
            return point.algebra.constant(self._asserted[node.place] == y)
        if node.rule:
            return node.ruled_at(y, point, below)
        supports = np.unique(record.supports(node, 1 - y)[1], axis=0)
        return ~point.algebra.any(node.follows(1 - y, point, own, below) for own in supports)

    def _learn(self, x: int) -> None:
        """After `_denied` found a fit, rule out every situation that is denied `x` by the least
        favourable fit with the same findings for the past cases."""
        search, truths = self._search, list[list[Truth]]()
        record = replace(search.record, values=search.found())
        for node, own in zip(self._nodes, self._query.values):
            # A node that counts both ways keeps its value here, so this situation is ruled out.
            y = int(search.holds(own)) if len(node.ways) > 1 else int(x not in node.ways)
            gets = self._extreme(node, y, record, truths)
            truths.append([~gets, gets] if y else [gets, ~gets])
        self._unrefuted[x] = search.circuit.and_(self._unrefuted[x], truths[-1][x].literal)

    @cached_property
    def _sides(self) -> dict[int, int]:
        """The side of each feature that counts only one way, by its index."""
        hierarchy = self._clashes.casebase.hierarchy
        assert hierarchy is not None
        return {self._vocabulary.index(name): side for name, side in hierarchy.sides().items()}

    def _strongest(self, x: int, bounds: Sequence[Bound]) -> list[int]:
        """Return literals that put each feature that counts one way at the end of its `bounds`
        that favours `x`."""
        low, high = [0] * len(self._vocabulary), (self._vocabulary.sizes - 1).tolist()
        for index, least, most in bounds:
            low[index], high[index] = max(low[index], least), min(high[index], most)
        ends = {i: high[i] if side == x else low[i] for i, side in self._sides.items()}
        return self._within((index, end, end) for index, end in ends.items())

    def _forced(self, x: int, bounds: Iterable[Bound], allowed: int = TRUE) -> Ranks | None:
        """Return a situation that is forced to `x`, is within the `bounds` and meets the literal
        `allowed`, or None if there is none."""
        bounds, picker, state = list(bounds), self._picker, self._query.state
        box, corner = [allowed, *self._within(bounds)], self._strongest(x, bounds)
        while any(picker.solve([self._unrefuted[x], *box, *first]) for first in (corner, ())):
            ranks = state.read(picker)
            if not self._denied(x, *state.literals(ranks)):
                return ranks
            self._learn(x)
        return None

    def _strengthen(self, x: int) -> None:
        """After `_denied` found a situation, move it in favour of `x` for as long as some fit still
        denies it. That fit then rules out more."""
        state, search = self._query.state, self._search
        ranks, kept = state.read(search), [self._unrefuted[x]]
        for index, side in self._sides.items():
            step = 1 if side == x else -1
            reached, end = ranks[index], (self._vocabulary[index].size - 1) * (side == x)

            def beyond(rank: int, index: int = index, step: int = step) -> int:
                return state.at_least(index, rank) if step > 0 else -state.at_least(index, rank + 1)

            while reached != end:
                middle = reached + step * ((abs(end - reached) + 1) // 2)
                if self._denied(x, *kept, beyond(middle)):
                    ranks = state.read(search)
                    reached = ranks[index]
                else:
                    end = middle - step
            kept.append(beyond(reached))
        denied = self._denied(x, *state.literals(ranks))
        assert denied

    def circuit(self, state: State) -> list[int]:
        """Return, for each outcome, the literal that says that it is forced at a `state`."""
        for x in (0, 1):
            while self._denied(x, self._unrefuted[x]):
                self._strengthen(x)
                self._learn(x)
        zero, one = state.copied(self._query.state, self._unrefuted)
        return [state.circuit.and_(zero, -one), state.circuit.and_(one, -zero)]

    # As a structure.

    def outcome(self, ranks: Ranks) -> int:
        literals = self._query.state.literals(ranks)
        return next((x for x in (0, 1) if not self._denied(x, *literals)), OPEN)

    def outcomes(self, ranks: Array) -> Array:
        distinct, kind = np.unique(ranks, axis=0, return_inverse=True)
        found: Array = np.array(list(map(self.outcome, distinct.tolist())), int)[kind.ravel()]
        return found

    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        if (x := self.outcome(ranks)) == OPEN:
            return x, _blocking(ranks, lambda bounds: self.find_counterexample(bounds, OPEN, ranks))
        own = self._within(_held(ranks, range(len(ranks))))
        return x, Unsatisfiable(self._search, [self._domain, self._query.denying(-1, x)], own)

    def find_counterexample(
        self, bounds: Iterable[Bound], x: int, near: Ranks | None = None
    ) -> Ranks | None:
        bounds, state = list(bounds), self._query.state
        if near is not None:
            (self._picker if x == OPEN else self._search).prefer(state.literals(near))
        if x == OPEN:
            found = self._forced(0, bounds)
            return self._forced(1, bounds) if found is None else found
        denied = self._denied(x, self._domain, *self._within(bounds))
        return state.read(self._search) if denied else None

    def changes_to(self, x: int, ranks: Ranks, allowed: Allowed) -> Changes | None:
        if x == OPEN:
            return None
        limits = self._search.circuit.all(starmap(self._query.state.among, allowed.items()))

        def find(bounds: Iterable[Bound]) -> Ranks | None:
            return self._forced(x, bounds, limits)

        return _blocking(ranks, find).dual, find
