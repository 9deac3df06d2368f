"""Which changes to a case a person could follow."""

from collections.abc import Iterable
from itertools import starmap

import numpy as np

from bcl.circuits.function import Function
from bcl.errors import InputError
from bcl.space.vocabulary import Situation
from solvers.dominance.bitsets import Array


class Limits:
    """A feature may stay as it is, or take a value that it advises; some only upward or downward.
    With `anywhere`, only those ways bind."""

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
            if (feature.learned_from or feature).kind == "category":
                raise InputError(f"{feature.name!r} has no order, so it cannot go one way only.")

    def allowed(self, index: int) -> Array:
        """Flags on a feature's ranks."""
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
        """Whether every change that leads to the `other` situation is allowed."""
        pairs = enumerate(zip(other.ranks, self._ranks))
        return all(self.allowed(index)[new] for index, (new, old) in pairs if new != old)

    def literal(self, classifier: Function) -> int:
        """The allowed values, as a literal in the `classifier`'s circuit."""
        return classifier.circuit.all(starmap(classifier.state.among, self.by_feature().items()))
