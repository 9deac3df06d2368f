"""What observations force, as rules with exceptions, where `Cones` does not serve: under
constraints, or where each group of situations has observations and directions of its own.

A landmark is a rule that applies in its cone. A rule that applies everywhere stands where none of
its exceptions does, so a few of those make the outcomes out of the landmarks.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bcl.circuits.forbidden import Box
from bcl.explaining.ruled import Ruled
from bcl.space.merging import rerank
from bcl.space.order import Order
from bcl.space.vocabulary import OPEN, Vocabulary
from bcl.syntax.observations import Observations
from bcl.syntax.terms import Bound
from solvers.dominance.bitsets import Array, bitset, from_flags

Group = tuple[Observations, Bound | None]  # and the rank of a feature that its situations have

# The rules that apply everywhere. Those in pairs are for the outcomes 0 and 1.
_UNDECIDED, _DECIDED, _UNFORCED = 0, (1, 2), (3, 4)
_LANDMARKS = 5  # the number of the first landmark's rule, after those above


def bounds(vocabulary: Vocabulary, groups: Sequence[Group], ranks: Array) -> tuple[Array, Array]:
    """The lowest and the highest grade that each row of ranks may get, by its group."""
    floor, ceiling = np.repeat([[0], [len(vocabulary.outcomes) - 1]], len(ranks), axis=1)
    for observed, member in groups:
        rows = slice(None) if member is None else ranks[:, member[0]] == member[1]
        own = rerank(ranks[rows], vocabulary, observed.vocabulary)
        floor[rows], ceiling[rows] = observed.bounds(own)
    return floor, ceiling


class Forced(Ruled):
    """Pre: there are two outcomes, and each group's features are ordered and have sides."""

    def __init__(
        self, vocabulary: Vocabulary, groups: Sequence[Group], forbidden: Sequence[Box]
    ) -> None:
        self._given = vocabulary, groups, forbidden
        order = Order(vocabulary, [1] * len(vocabulary))
        # A group's own order of a category makes its cones no boxes. So each value has a rule,
        # which is an exception to the landmarks that it does not reach.
        grouping = {member[0] for _, member in groups if member}
        reordered = [
            i
            for i in vocabulary.valued
            if i not in grouping
            and vocabulary[i].kind != "numeric"
            and any(own.vocabulary[i].values != vocabulary[i].values for own, _ in groups)
        ]
        values = [(index, rank) for index in reordered for rank in range(vocabulary[index].size)]
        ends = np.cumsum(
            [_LANDMARKS, *(sum(len(own.landmarks(x)) for own, _ in groups) for x in (0, 1))]
        ).tolist()
        low, high = np.zeros((2, len(vocabulary), ends[2] + len(values)), order.top.dtype)
        high[:] = order.top[:, None]
        unreached, at = [0] * _LANDMARKS, _LANDMARKS
        for x in (0, 1):
            for observed, member in groups:
                demands = observed.demands(x).T
                span = slice(at, at := at + demands.shape[1])
                rising = observed.strength.signs == 2 * x - 1
                np.multiply(demands, rising[:, None], out=low[:, span])
                high[:, span] -= demands - low[:, span]
                if member is not None:
                    low[member[0], span] = high[member[0], span] = member[1]
                flags = []
                for index in reordered:
                    place = observed.vocabulary[index].ranks_of(vocabulary[index])[:, None]
                    flags.append((place < low[index, span]) | (place > high[index, span]))
                    low[index, span], high[index, span] = 0, order.top[index]
                unreached += from_flags(np.vstack(flags).T) if flags else ()
        for rule, (index, rank) in enumerate(values, ends[2]):
            low[index, rule] = high[index, rule] = rank
        fixed = {_UNDECIDED: bitset(_DECIDED)}
        for x in (0, 1):
            fixed[_UNFORCED[x]] = landmarks = (1 << ends[x + 1]) - (1 << ends[x])
            fixed[_DECIDED[1 - x]] = landmarks | 1 << _UNFORCED[1 - x]

        def exceptions(rule: int) -> int:
            if rule < _LANDMARKS:
                return fixed[rule]
            return unreached[rule] << ends[2] if rule < len(unreached) else 0

        super().__init__(order, low.T, high.T, exceptions, forbidden)

    @cached_property
    def _consistent(self) -> bool:
        """It compares every case, which predictions do not need."""
        return not any(observed.opposed.any() for observed, _ in self._given[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return Forced, self._given

    def _outcome(self, point: int) -> int:
        standing = self._rules.standing(bitset(_DECIDED), point)
        return _DECIDED.index(standing.bit_length() - 1) if standing else OPEN

    def _sign(self, x: int) -> tuple[int, bool]:
        if x == OPEN:
            return _UNDECIDED, True
        return (_UNFORCED[x], False) if self._consistent else (_DECIDED[x], True)

    def outcomes(self, ranks: Array) -> Array:
        floor, ceiling = bounds(*self._given[:2], ranks)
        return np.where(floor == ceiling, floor, OPEN)
