"""Many states with known outcomes, kept by column rather than as formula nodes."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from bcl.space.merging import rerank
from bcl.space.order import Order
from bcl.space.vocabulary import OPEN, Situation, Vocabulary
from bcl.syntax.formula import Formula, cn, conjunction, diamond, t
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term, literal_bounds
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time


def description(situation: Situation) -> Formula:
    """cn(s, A): the formula true at just this situation."""
    vocabulary = situation.vocabulary
    parts = [cn(situation.facts)] if vocabulary.factors or not vocabulary.valued else []
    values = Term.of(vocabulary.at(situation.ranks), vocabulary.valued).formula()
    return conjunction([*parts, *values.conjuncts()])


class Observations:
    """The conjunction of ⟨∅⟩(cn(s, A) ∧ t(x)) over rows s of `ranks`, with x 0 or 1."""

    def __init__(self, vocabulary: Vocabulary, ranks: Array, outcomes: Array) -> None:
        self.vocabulary, self.ranks, self.outcomes = vocabulary, ranks, outcomes
        self.rows = [np.flatnonzero(outcomes == x) for x in (0, 1)]
        self._landmarks: dict[int, Array] = {}
        self._demands: dict[int, Array] = {}

    @property
    def formula(self) -> Formula:
        return Formula(Op.OBSERVED, self)

    def written_out(self) -> Formula:
        return conjunction(self.conjuncts())

    def conjuncts(self) -> Iterator[Formula]:
        for ranks, outcome in zip(self.ranks, self.outcomes.tolist()):
            check_time()
            yield diamond((), description(self.vocabulary.at(ranks)) & t(outcome))

    @cached_property
    def strength(self) -> Order:
        return Order.of_strength(self.vocabulary)

    @cached_property
    def levels(self) -> list[Array]:
        """The strength of the rows of each outcome."""
        columns = self.strength.levels(self.ranks).T
        return [columns.take(rows, axis=1).T for rows in self.rows]

    @cached_property
    def _weakness(self) -> Array:
        return -self.levels[1]

    def forcing(self, x: int, levels: Array) -> tuple[Array, Array]:
        """Arguments for the order index under which "above" means "this row forces x on it"."""
        return (self._weakness, -levels) if x else (self.levels[0], levels)

    @cached_property
    def opposed(self) -> Array:
        """For each row of outcome 1, how many rows of outcome 0 are at least as strong."""
        return order.count_above(self.levels[0], self.levels[1])

    def clash(self) -> tuple[int, int] | None:
        """Rows for 1 and for 0 that break an instance of 2Mon, if any do."""
        if not self.opposed.any():
            return None
        worst = self.opposed.argmax()
        other = order.first_above(self.levels[0], self.levels[1][worst, None])[0]
        return int(self.rows[1][worst]), int(self.rows[0][other])

    def landmarks(self, x: int) -> Array:
        """The rows for x that no other forces. Of equal rows, the first stands for all."""
        if x not in self._landmarks:
            levels = self.levels[x]
            self._landmarks[x] = self.rows[x][order.minimal(levels if x else -levels)]
        return self._landmarks[x]

    def demands(self, x: int) -> Array:
        """How favourable to x each landmark is."""
        if x not in self._demands:
            levels = self.strength.favour(self.ranks[self.landmarks(x)], x)
            # NumPy is quick only along long lines.
            self._demands[x] = np.asarray(levels, order="F" if levels.shape[1] < 200 else "C")
        return self._demands[x]

    def with_vocabulary(self, vocabulary: Vocabulary) -> "Observations":
        """The same, in a vocabulary that knows more values."""
        if vocabulary is self.vocabulary:
            return self
        ranks = rerank(self.ranks, self.vocabulary, vocabulary)
        return Observations(vocabulary, ranks, self.outcomes)


def _observation(formula: Formula, vocabulary: Vocabulary) -> tuple[list[int], int] | None:
    """(s, x) if the formula says just that the state s has the outcome x, 0 or 1."""
    if formula.op is not Op.DIAMOND or formula.data:
        return None
    said: set[tuple[int, int]] = set()  # of features, and of the outcome at -1
    for part in formula.args[0].conjuncts():
        if part.op is Op.OUTCOME and part.data != OPEN:
            said.add((-1, part.data))
        elif part.op is Op.CN and part.data[1] is None:
            present = set(map(vocabulary.factor, part.data[0]))
            said.update((index, int(index in present)) for index in vocabulary.factors.values())
        elif (bound := literal_bounds(vocabulary, part)) and bound[1] == bound[2]:
            said.add(bound[:2])
        else:
            return None
    if not len(said) == len(dict(said)) == len(vocabulary) + 1:
        return None
    x, *ranks = (value for _, value in sorted(said))
    return ranks, x


def gather(
    conjuncts: Iterable[Formula], vocabulary: Vocabulary
) -> tuple[Observations | None, list[Formula]]:
    """Split conjuncts into observations, however they are written, and the others."""
    parts, single, others = [], [], []
    for formula in conjuncts:
        if formula.op is Op.OBSERVED:
            parts.append(formula.data.with_vocabulary(vocabulary))
        elif found := _observation(formula, vocabulary):
            single.append(found)
        else:
            others.append(formula)
    if single:
        ranks, outcomes = zip(*single)
        parts.append(Observations(vocabulary, vocabulary.matrix(ranks), np.array(outcomes)))
    if len(parts) > 1:
        stacked = np.vstack([part.ranks for part in parts])
        parts = [
            Observations(vocabulary, stacked, np.concatenate([part.outcomes for part in parts]))
        ]
    return parts[0] if parts else None, others
