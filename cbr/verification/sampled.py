"""Differences between two classifiers, found by running them, where their circuits would take
far longer to build than that. It shows differences, and never that there is no other."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import cast

import numpy as np

from bcl.circuits.function import Function
from bcl.explaining.boxes import widest
from bcl.explaining.cones import Cones
from bcl.explaining.defeasible import Defeasible
from bcl.space.merging import rerank
from bcl.space.vocabulary import OPEN, Situation, Vocabulary
from bcl.syntax.terms import Bound, Term
from bcl.trained.classifier import TrainedModel
from solvers.boolean.circuit import TRUE
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import OutOfEffort, progress

_COMPARISONS = 30_000  # in two circuits, which take about a second to build and copy
_SUSPECTS = 8192  # rules of each kind, whose pairs take about half a second
_UNSHARED = 100  # cases, on which predictions that need a solver take about half a second

Pair = tuple[int, int]  # each side's own number for its outcome


class Sampled:
    """A comparison of two `sides` by running them, in a `vocabulary` that knows the values of both.
    `places` has the second's number for each outcome of the first."""

    def __init__(
        self, vocabulary: Vocabulary, sides: Sequence[Function], places: Sequence[int]
    ) -> None:
        self._vocabulary, self._sides, self._places = vocabulary, sides, np.array([*places, OPEN])
        self._continuous = any(isinstance(s, TrainedModel) and s.ensemble.continuous for s in sides)
        self._images = [
            {
                vocabulary.index(f.name): f.ranks_of(vocabulary[vocabulary.index(f.name)])
                for f in side.vocabulary
            }
            for side in sides
        ]

    @classmethod
    def where_quicker(
        cls, vocabulary: Vocabulary, sides: Sequence[Function], places: Sequence[int]
    ) -> "Sampled | None":
        """Return a sampled comparison if it is the quicker kind, or else None. It needs a trained
        model, or rules with exceptions or cones on both sides. A box must also be a box for each
        side."""
        ruled = [s.structure for s in sides if isinstance(s.structure, Defeasible | Cones)]
        large = len(ruled) == 2 and sum(own.comparisons for own in ruled) > _COMPARISONS
        trained = any(isinstance(side, TrainedModel) and side.intricate for side in sides)
        if not (large or trained) or any(side.domain != TRUE for side in sides):
            return None
        own = (vocabulary.with_outcomes(side.vocabulary.outcomes) for side in sides)
        sides = [
            s.with_vocabulary(v) if isinstance(s, TrainedModel) else s for s, v in zip(sides, own)
        ]
        found = cls(vocabulary, sides, places)
        images = (image for own in found._images for image in own.values())
        return found if all((np.diff(image) >= 0).all() for image in images) else None

    def outcomes(self, ranks: Array) -> tuple[Array, Array, Array]:
        """Return each side's outcomes on the rows, and where they differ."""
        first, second = (
            side.outcomes(
                np.column_stack([image[ranks[:, i]] for i, image in images.items()]).astype(
                    side.vocabulary.dtype
                )
            )
            for side, images in zip(self._sides, self._images)
        )
        return first, second, self._places[first] != second

    def _suspects(self) -> Array:
        """Return the situations at which two sets of rules are likeliest to differ. They differ
        only where a rule that is not in both applies. These are the least such situations, and each
        shared rule's, raised to meet the nearest of them."""
        structures = [cast(Defeasible | Cones, side.structure) for side in self._sides]
        rows = np.vstack(
            [
                rerank(own.corners(), side.vocabulary, self._vocabulary)
                for own, side in zip(structures, self._sides)
            ]
        )
        places, kinds = order.distinct(rows)
        alone = np.bincount(kinds) == 1
        if not isinstance(first := structures[0], Defeasible):  # a cone has no exceptions
            return np.asarray(rows[places[alone]])
        signs = np.ones(len(self._vocabulary), self._vocabulary.dtype)
        signs[np.flatnonzero(first.order.signs < 0)] = -1
        rows = signs * rows
        odd, shared = (
            part[:: 1 + len(part) // _SUSPECTS]
            for part in (rows[places[alone]], rows[places[~alone]])
        )
        columns, raised = np.ascontiguousarray(odd.T), shared.copy()
        for at, row in enumerate(shared if len(odd) else ()):
            progress("comparing", at / len(shared))
            short = np.maximum(columns - row[:, None], 0).sum(axis=0, dtype=np.uint32)
            raised[at] = np.maximum(row, odd[(short - 1).argmin()])  # 0 wraps round, and is last
        found: Array = signs * np.vstack([raised, odd])
        return found

    def differences(self, drawn: Array) -> dict[Situation, Pair]:
        """Return the differences among the rows `drawn`, and where they are likeliest. For a
        trained model, those among the real cases come first."""
        trained = [side for side in self._sides if isinstance(side, TrainedModel)]
        real = [rerank(side.examples, side.vocabulary, self._vocabulary) for side in trained]
        return self._among(np.vstack([*real, drawn] if trained else [drawn, self._suspects()]))

    def at_unshared_cases(self) -> dict[Situation, Pair]:
        """Return the differences among the first few past cases that only one side has."""
        rows = np.vstack([rerank(s.examples, s.vocabulary, self._vocabulary) for s in self._sides])
        places, kinds = order.distinct(rows)
        return self._among(rows[places[np.bincount(kinds) == 1][:_UNSHARED]])

    def _among(self, rows: Array) -> dict[Situation, Pair]:
        first, second, differ = self.outcomes(rows)
        pairs = zip(first[differ].tolist(), second[differ].tolist())
        return dict(zip(map(self._vocabulary.at, rows[differ]), pairs))

    @property
    def is_exact(self) -> bool:
        """Whether each `rule` is as wide as a solver would make it. A trained model may give up
        first."""
        return not any(isinstance(side, TrainedModel) for side in self._sides)

    def rule_at(self, situation: Situation) -> Term:
        """Return the `rule` for a difference that was found in another way. This needs
        `is_exact`."""
        first, second, _ = self.outcomes(self._vocabulary.matrix([situation.ranks]))
        rule = self.rule(situation, (int(first[0]), int(second[0])))
        assert rule is not None
        return rule

    def rule(self, situation: Situation, pair: Pair) -> Term | None:
        """Return a maximal box around a difference, in which each side keeps its outcome. There may
        be none: a linear model can change within the situation's own gap between known numbers."""

        def find_counterexample(bounds: Collection[Bound]) -> Situation | None:
            for side, images, x in zip(self._sides, self._images, pair):
                place = {index: at for at, index in enumerate(images)}
                own = [
                    (place[i], int(images[i][low]), int(images[i][high]))
                    for i, low, high in bounds
                    if i in images
                ]
                near = tuple([int(image[situation.ranks[i]]) for i, image in images.items()])
                find = side.shortly if isinstance(side, TrainedModel) else side.find_counterexample
                if found := find(own, x, near):
                    ranks = list(situation.ranks)
                    for (index, image), rank in zip(images.items(), found.ranks):
                        ranks[index] = bisect_left(image, rank)
                    for index, low, high in bounds:
                        ranks[index] = min(max(ranks[index], low), high)
                    return self._vocabulary.at(ranks)
            return None

        own = Term.of(situation, range(len(self._vocabulary)))
        with suppress(OutOfEffort):
            if not (self._continuous and find_counterexample(own.bounds)):
                rule = widest(own, find_counterexample)
                trained = (side for side in self._sides if isinstance(side, TrainedModel))
                return next((side.on_real_values(rule, situation) for side in trained), rule)
        return None
