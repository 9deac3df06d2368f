"""How a model's columns follow from a vocabulary's features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bcl.space.vocabulary import Situation, Vocabulary
from solvers.dominance.bitsets import Array


class Column(NamedTuple):
    """One of a model's columns. It holds the value of a numeric `feature` or, if `codes` are given,
    the code of the feature's rank.

    The model gets the number `blank` for a blank cell, and wherever the factor named by `missing`
    is present.
    """

    feature: str
    codes: Sequence[float] | Array | None = None
    missing: str | None = None
    blank: float = np.nan


@dataclass(frozen=True, eq=False)
class Inputs:
    """The `columns` of numbers that a model is given for the situations of a `vocabulary`.

    `far` lists, for some features, known values that were added only to stand for all the numbers
    beyond the others.
    """

    vocabulary: Vocabulary
    columns: Sequence[Column]
    far: Mapping[str, Sequence[float]] = field(default_factory=dict)

    @cached_property
    def indices(self) -> list[int]:
        """The index of each column's feature in the vocabulary."""
        return self.vocabulary.indices(column.feature for column in self.columns)

    def numbers(self, at: int, ranks: Array) -> Array:
        """Return the values of the column numbered `at`, for these `ranks` of its feature."""
        feature, codes = self.vocabulary[self.indices[at]], self.columns[at].codes
        if codes is not None:
            return np.asarray(codes, float)[ranks]
        found = feature.numbers(ranks)
        gaps = np.flatnonzero((feature.cells[ranks] if feature.domain else ranks) % 2 == 0)
        if len(gaps):
            distinct, which = np.unique(ranks[gaps], return_inverse=True)
            found[gaps] = np.array(list(map(feature.value, distinct.tolist())))[which]
        return found

    def matrix(
        self, ranks: Array, blanks: Array | None = None, exact: Array | None = None
    ) -> Array:
        """Return the model's input for each row of `ranks`, with the filler of each column at the
        `blanks` and at missing values. Numbers are taken from the matrix `exact`, if that is
        given."""
        found = np.empty((len(ranks), len(self.columns)))
        for at, (index, column) in enumerate(zip(self.indices, self.columns)):
            if exact is None or column.codes is not None:
                found[:, at] = self.numbers(at, ranks[:, index])
            else:
                found[:, at] = exact[:, index]
            if column.missing:
                found[ranks[:, self.vocabulary.index(column.missing)] > 0, at] = column.blank
        fillers = [column.blank for column in self.columns]
        return found if blanks is None else np.where(blanks[:, self.indices], fillers, found)

    def rows(self, situations: Sequence[Situation]) -> Array:
        """Return the model's input for each of the `situations`, with their exact numbers."""
        ranks = self.vocabulary.matrix([situation.ranks for situation in situations])
        found = self.matrix(ranks)
        for row, situation in zip(found, situations):
            for at, index in enumerate(self.indices if situation.exact else ()):
                flag = self.columns[at].missing
                if not (flag and situation.ranks[self.vocabulary.index(flag)]):
                    row[at] = situation.exact.get(index, row[at])
        return found
