"""The limits that keep advice to changes that a person could make."""

from collections.abc import Iterable
from itertools import starmap

import numpy as np

from bcl.circuits.function import Function
from bcl.errors import InputError
from bcl.space.vocabulary import Situation
from solvers.dominance.bitsets import Array


class Limits:
    """The values that advice may give to the features of a `situation`.

    A feature may keep its value, or take one that `Feature.advisable` allows. With `anywhere`, it
    may take any. In both cases, features named in `increase_only` or `decrease_only` move only that
    way.
    """

    def __init__(
        self,
        situation: Situation,
        increase_only: Iterable[str] = (),
        decrease_only: Iterable[str] = (),
        anywhere: bool = False,
    ) -> None:
        vocabulary, self._ranks, self._anywhere = situation.vocabulary, situation.ranks, anywhere
        self._vocabulary = vocabulary
        self._rising, self._falling = map(vocabulary.indices, (increase_only, decrease_only))
        for index in (*self._rising, *self._falling):
            feature = vocabulary[index]
            if feature.given_kind == "category":
                raise InputError(f"{feature.name!r} has no order, so it cannot go one way only.")

    def allowed(self, index: int) -> Array:
        """Return flags on the ranks that the feature at `index` may take."""
        feature, own = self._vocabulary[index], self._ranks[index]
        flags = np.ones(feature.size, bool) if self._anywhere else feature.advisable()
        flags[: own if index in self._rising else 0] = False
        flags[own if index in self._falling else feature.size :] = False
        flags[own] = True
        return flags

    def by_feature(self) -> dict[int, Array]:
        """Return the `allowed` flags, by index, of each feature that may have a limit."""
        protected = (index for index, feature in enumerate(self._vocabulary) if feature.protected)
        limited = {*self._vocabulary.valued, *self._rising, *self._falling, *protected}
        return {index: self.allowed(index) for index in limited}

    def admit(self, other: Situation) -> bool:
        """Return whether every change that leads to the `other` situation is allowed."""
        pairs = enumerate(zip(other.ranks, self._ranks))
        return all(self.allowed(index)[new] for index, (new, old) in pairs if new != old)

    def literal(self, classifier: Function) -> int:
        """Return a literal of the `classifier`'s circuit that says that all values are allowed."""
        return classifier.circuit.all(starmap(classifier.state.among, self.by_feature().items()))
