"""Precedents as circuits, and what the circuits of all reasoners share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from bcl.errors import InputError
from bcl.states import State
from bcl.vocabulary import Vocabulary
from cbr.precedent.model import Precedent
from cbr.reasoner import Reasoner
from cbr.verification.language import Added, Pair, World
from solvers.bitsets import Array
from solvers.circuit import TRUE
from solvers.order import distinct
from solvers.sat import Session

# Re-selecting the concise subset symbolically is cubic in the number of cases at worst.


def as_precedent(reasoner: Reasoner) -> Precedent:
    return reasoner if isinstance(reasoner, Precedent) else Precedent(reasoner.casebase)


class SymbolicWorld(World):
    """With `selecting`, a variable says of each row whether it is in the casebase. With `lemmas`,
    the solver is told facts about the order that it would otherwise find out case by case."""

    def __init__(self, reasoner: Reasoner, selecting: bool, lemmas: bool) -> None:
        super().__init__(reasoner.vocabulary)
        self.reasoner, self.selecting, self.lemmas = reasoner, selecting, lemmas
        self.session = Session(self.circuit)
        self.selected = [
            self.circuit.input() if selecting else TRUE for _ in range(len(reasoner.casebase))
        ]
        self._outcome = cache(self.predict)

    @abstractmethod
    def predict(self, added: Added, case: State) -> Pair: ...

    def outcome(self, added: Added, case: State) -> Pair:
        return self._outcome(added, case)

    @cached_property
    def precedent(self) -> Precedent:
        return as_precedent(self.reasoner)

    def sided(self) -> Vocabulary:
        return self.precedent.whole.anchors.vocabulary

    def inside(self, case: State, low: Array, high: Array) -> list[int]:
        """For each box, the literal for "the case lies in it"."""
        all_ = self.circuit.all
        # Long cubes are built from short pieces, which many of them share.
        if ((low > 0) | (high < case.vocabulary.sizes - 1)).sum() < 16 * len(low):
            return list(map(all_, case.cubes(low, high)))
        pieces = []
        for start in range(0, low.shape[1], 8):
            part = slice(start, start + 8)
            first, kind = distinct(np.hstack([low[:, part], high[:, part]]))
            own = State(self.circuit, Vocabulary(case.vocabulary.features[part]), case.bits[part])
            pieces.append(
                np.array(list(map(all_, own.cubes(low[first, part], high[first, part]))))[kind]
            )
        return list(map(all_, np.transpose(pieces).tolist()))

    def _some(self, rows: Array, literals: Sequence[int]) -> int:
        and_ = self.circuit.and_
        return self.circuit.any(
            and_(self.selected[row], x) for row, x in zip(rows.tolist(), literals)
        )

    def contains(self, case: State, x: int) -> int:
        rows = np.flatnonzero(self.reasoner.casebase.outcomes == x)
        ranks = self.reasoner.casebase.ranks[rows]
        return self._some(rows, self.inside(case, ranks, ranks))

    def forced(self, case: State, x: int) -> int:
        if not self.selecting:
            return self.precedent.forced(case, x)
        anchors = self.precedent.whole.anchors
        rows = anchors.rows[x]
        return self._some(
            rows, self.inside(case, *anchors.strength.boxes(anchors.ranks[rows], x == 1))
        )


class PrecedentWorld(SymbolicWorld):
    @cached_property
    def _known(self) -> dict[State, Pair]:
        return {}

    def _forcing(self, case: State) -> Pair:
        return super().forced(case, 0), super().forced(case, 1)

    def forced(self, case: State, x: int) -> int:
        if not self.lemmas or self.reasoner.casebase.within is not None:
            return super().forced(case, x)
        if case not in self._known:
            self._known[case] = self._forcing(case)
            for other in self._known:
                self._relate(case, other)
                self._relate(other, case)
        return self._known[case][x]

    def _relate(self, upper: State, lower: State) -> None:
        """Forcing is monotone, and in a consistent casebase never goes both ways."""
        apart, above, below = -self.stronger(upper, lower), self._known[upper], self._known[lower]
        self.session.add(apart, -below[1], above[1])
        self.session.add(apart, -above[0], below[0])
        if self.precedent.consistent:
            self.session.add(apart, -below[1], -above[0])

    def predict(self, added: Added, case: State) -> Pair:
        circuit, zero, one = self.circuit, self.forced(case, 0), self.forced(case, 1)
        for other, t in added:
            zero = circuit.or_(zero, circuit.and_(t[0], self.stronger(other, case)))
            one = circuit.or_(one, circuit.and_(t[1], self.stronger(case, other)))
        return circuit.and_(zero, -one), circuit.and_(one, -zero)

    def nearest(self, case: State, x: int) -> int:
        raise InputError("nearest cases belong to AA-CBR. Use --model aacbr or --model cautious.")

    def includes(self, larger: State, smaller: State) -> int:
        raise InputError("specificity belongs to AA-CBR. Use --model aacbr or --model cautious.")


class AnyPrecedents(PrecedentWorld):
    """Knows only the lemmas. What cannot fail here holds; a failure here shows nothing."""

    def _forcing(self, case: State) -> Pair:
        return self.circuit.input(), self.circuit.input()

    def contains(self, case: State, x: int) -> int:
        return self.circuit.and_(self.circuit.input(), self.forced(case, x))
