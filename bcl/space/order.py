"""Orders on situations, such as strength and specificity."""

from collections.abc import Sequence

import numpy as np

from bcl.errors import InputError, listing
from bcl.options import either
from bcl.space.states import State
from bcl.space.vocabulary import Vocabulary
from solvers.boolean.circuit import TRUE
from solvers.dominance.bitsets import Array


class Order:
    """A product order on situations: each feature counts up (1), down (-1), or must agree (0)."""

    def __init__(self, vocabulary: Vocabulary, signs: Sequence[int]) -> None:
        self.vocabulary = vocabulary
        self.signs = np.array(signs, int)
        self.top = (vocabulary.sizes - 1).astype(vocabulary.dtype)
        self._down, self._equal = np.flatnonzero(self.signs < 0), np.flatnonzero(self.signs == 0)

    @classmethod
    def of_strength(cls, vocabulary: Vocabulary) -> "Order":
        """Return the order on a `vocabulary` in which higher is more favourable to outcome 1."""
        ordered = [feature for feature in vocabulary if feature.kind != "category"]
        if missing := [feature.name for feature in ordered if feature.side is None]:
            how = either("Vocabulary.of_sides", "--pro and --con")
            raise InputError(
                f"2Mon needs the side that each feature favours, and {listing(missing)} has none. "
                f"Give sides with {how}, or use a casebase that declares them."
            )
        signs = [0 if f.kind == "category" else 1 if f.side else -1 for f in vocabulary]
        return cls(vocabulary, signs)

    def levels(self, ranks: Array) -> Array:
        """Return `ranks` as a matrix whose componentwise order is this order. A row of zeros lies
        at or below every row."""
        down, equal = self._down, self._equal
        levels = ranks.copy(order="K") if len(down) else ranks
        if len(down):
            levels[:, down] = self.top[down] - ranks[:, down]
        if len(equal):
            levels = np.hstack([levels, self.top[equal] + 1 - ranks[:, equal]])
        return levels

    def favour(self, ranks: Array, x: int) -> Array:
        """Return `ranks` as levels that rise towards outcome `x`. Every feature must count up or
        down."""
        return np.where(self.signs == 2 * x - 1, ranks, self.top - ranks)

    def boxes(self, ranks: Array, upward: bool) -> tuple[Array, Array]:
        """Return the lowest and highest ranks of the situations above each row of `ranks` or, if
        not `upward`, below it."""
        signs = self.signs if upward else -self.signs
        low = ranks * (signs >= 0)
        return low, np.maximum(ranks, self.top * (signs > 0))

    def extreme(self, top: bool) -> dict[int, int]:
        """Return the rank of each ordered feature in the greatest situation or, if not `top`, in
        the least."""
        pairs = enumerate(zip(self.signs.tolist(), self.top.tolist()))
        return {i: last if (sign > 0) == top else 0 for i, (sign, last) in pairs if sign}

    def filled(self, ranks: Array, blanks: Array | None, top: bool) -> Array:
        """Return `ranks` with the `blanks` at the most favourable end of their features or, if not
        `top`, at the least favourable."""
        if blanks is None:
            return ranks
        return np.where(blanks, self.top * ((self.signs > 0) == top), ranks)

    def holds(self, lower: State, upper: State) -> int:
        """Return the literal that is true when `lower` is at or below `upper`."""
        parts = []
        for index, sign in enumerate(self.signs.tolist()):
            if lower.bits[index] != upper.bits[index]:
                parts.append(lower.at_most(upper, index) if sign >= 0 else TRUE)
                parts.append(upper.at_most(lower, index) if sign <= 0 else TRUE)
        return lower.circuit.all(parts)
