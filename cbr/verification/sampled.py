"""Differences between two classifiers, found by running them, where their circuits would take
far longer to build than that. It shows differences, and never that there is no other."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from operator import getitem

import numpy as np

from bcl.circuits.function import Function
from bcl.explaining.boxes import widest
from bcl.space.merging import rerank
from bcl.space.vocabulary import OPEN, Feature, Ranks, Situation, Vocabulary
from bcl.syntax.terms import Bound, Term
from solvers.boolean.circuit import TRUE
from solvers.dominance.bitsets import Array
from solvers.dominance.order import BLOCK

_COMPARISONS = 30_000  # in two circuits, which take about a second to build and copy

Pair = tuple[int, int]  # each side's own number for its outcome


class Sampled:
    """Two `sides` in a `vocabulary` that knows the values of both. `places` has the second's
    number for each outcome of the first."""

    def __init__(
        self, vocabulary: Vocabulary, sides: Sequence[Function], places: Sequence[int]
    ) -> None:
        self._vocabulary, self._sides, self._places = vocabulary, sides, np.array([*places, OPEN])
        self._images = [list(map(Feature.ranks_of, s.vocabulary, vocabulary)) for s in sides]

    @classmethod
    def where_quicker(
        cls, vocabulary: Vocabulary, sides: Sequence[Function], places: Sequence[int]
    ) -> "Sampled | None":
        """It needs a structure on both sides, and a box to be a box for each."""
        sizes = [side.structure.comparisons for side in sides if side.structure]
        if len(sizes) < 2 or sum(sizes) <= _COMPARISONS:
            return None
        if any(s.domain != TRUE or s.vocabulary.names != vocabulary.names for s in sides):
            return None
        found = cls(vocabulary, sides, places)
        return (
            found if all((np.diff(image) >= 0).all() for image in chain(*found._images)) else None
        )

    def outcomes(self, ranks: Array) -> tuple[Array, Array, Array]:
        """Each side's outcomes on the rows, and where they differ."""
        first, second = (
            side.outcomes(rerank(ranks, self._vocabulary, side.vocabulary)) for side in self._sides
        )
        return first, second, self._places[first] != second

    def differences(self, drawn: Array) -> Iterator[tuple[Ranks, Pair]]:
        """Among the rows `drawn`, and then the sides' examples. None comes twice."""
        seen = set()
        examples = (rerank(s.examples, s.vocabulary, self._vocabulary) for s in self._sides)
        for rows in chain([drawn], examples):
            for start in range(0, len(rows), BLOCK):
                first, second, differ = self.outcomes(block := rows[start : start + BLOCK])
                for at in np.flatnonzero(differ):
                    if (ranks := tuple(block[at].tolist())) not in seen:
                        seen.add(ranks)
                        yield ranks, (int(first[at]), int(second[at]))

    def rule(self, situation: Situation, pair: Pair) -> Term:
        """A maximal box around a difference, in which each side keeps its outcome."""

        def find_counterexample(bounds: Collection[Bound]) -> Situation | None:
            for side, images, x in zip(self._sides, self._images, pair):
                own = [(i, int(images[i][low]), int(images[i][high])) for i, low, high in bounds]
                near = tuple(map(int, map(getitem, images, situation.ranks)))
                if found := side.find_counterexample(own, x, near):
                    ranks = list(map(bisect_left, images, found.ranks))
                    for index, low, _ in bounds:
                        ranks[index] = max(ranks[index], low)
                    return self._vocabulary.at(ranks)
            return None

        return widest(Term.of(situation, range(len(self._vocabulary))), find_counterexample)
