"""Many states with known outcomes, kept by column rather than as formula nodes."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from bcl.space.merging import rerank
from bcl.space.order import Order
from bcl.space.vocabulary import OPEN, Feature, Situation, Vocabulary
from bcl.syntax.formula import Formula, cn, conjunction, diamond, t
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term, literal_bounds
from solvers.dominance import order, pairwise
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time


def description(situation: Situation) -> Formula:
    """Return cn(s, A), the formula that is true at just this `situation`."""
    vocabulary = situation.vocabulary
    parts = [cn(situation.facts)] if vocabulary.factors or not vocabulary.valued else []
    values = Term.of(vocabulary.at(situation.ranks), vocabulary.valued).formula()
    return conjunction([*parts, *values.conjuncts()])


class Observations:
    """The conjunction of ⟨∅⟩(cn(s, A) ∧ t(x)) over the rows s of `ranks`, with their `outcomes` x.

    By 2Mon, a row sets a floor on the outcomes of stronger situations (side 1), and a ceiling on
    those of weaker ones (side 0), unless its outcome is that end of the scale. A row with `blanks`
    binds as it would under every filling of them or, if not `surely`, under some filling.

    Under a tolerance, `tolerated` maps each outcome to the higher one that is its ceiling instead.

    Observations that are made while the order index is switched off never use it, even later.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        ranks: Array,
        outcomes: Array,
        blanks: Array | None = None,
        surely: bool = True,
        tolerated: Array | None = None,
    ) -> None:
        self.vocabulary, self.ranks, self.outcomes = vocabulary, ranks, outcomes
        self.blanks, self.surely, self.top = blanks, surely, len(vocabulary.outcomes) - 1
        self.grades = outcomes if tolerated is None else tolerated[outcomes], outcomes
        binding = [self.grades[0] < self.top, outcomes > 0]
        if blanks is not None and surely:
            # A blank with no bound can be filled beyond any situation, so its row binds none.
            for x in (0, 1):
                endless = [f.unbounded(f.side == x) for f in vocabulary]
                binding[x] &= ~blanks[:, endless].any(axis=1)
        self.rows = list(map(np.flatnonzero, binding))
        self.indexed = not pairwise.required()
        self._landmarks: dict[int, Array] = {}
        self._demands: dict[int, Array] = {}

    @property
    def formula(self) -> Formula:
        """The formula of one node that stands for all the observations."""
        return Formula(Op.OBSERVED, self)

    def written_out(self) -> Formula:
        """Return the observations as a conjunction of diamonds, with no node that stands for them
        all."""
        return conjunction(self.conjuncts())

    def conjuncts(self) -> Iterator[Formula]:
        """Yield, for each row, the formula that some state has its description and its outcome."""
        for ranks, outcome in zip(self.ranks, self.outcomes.tolist()):
            check_time()
            yield diamond((), description(self.vocabulary.at(ranks)) & t(outcome))

    @cached_property
    def strength(self) -> Order:
        """The vocabulary's order of strength."""
        return Order.of_strength(self.vocabulary)

    def filled(self, x: int, rows: Array | slice = slice(None)) -> Array:
        """Return the ranks from which these `rows` bind on side `x`, with their blanks filled
        in."""
        blanks = None if self.blanks is None else self.blanks[rows]
        return self.strength.filled(self.ranks[rows], blanks, (x == 1) == self.surely)

    def graded(self, x: int, levels: Array, grades: Array | int | None) -> Array:
        """Return `levels` of side `x` with a last column made from their `grades`, so that a floor
        lies at or below a ceiling only if its grade is also higher. Two outcomes need no such
        column.

        If `grades` is None, the column is such that any row of side `x` forces what its levels
        reach.
        """
        if self.top == 1:
            return levels
        grades = (1 if x else self.top - 1) if grades is None else grades
        kind = np.promote_types(levels.dtype, np.min_scalar_type(-2 - self.top))
        found = np.empty((len(levels), levels.shape[1] + 1), kind, order="F")
        found[:, :-1], found[:, -1] = levels, self.top - 1 + x - grades
        return found

    @cached_property
    def levels(self) -> list[Array]:
        """For each side, the levels of strength of its rows, with the column that `graded` adds."""
        found, columns = [], None
        for x, rows in enumerate(self.rows):
            if columns is None or self.blanks is not None:
                columns = self.strength.levels(self.filled(x)).T
            found.append(self.graded(x, columns.take(rows, axis=1).T, self.grades[x][rows]))
        return found

    @cached_property
    def _weakness(self) -> Array:
        return -self.levels[1]

    def forcing(self, x: int, levels: Array) -> tuple[Array, Array]:
        """Return rows and queries for the order index, such that a row is above a query just if
        that row of side `x` forces the situation with those `levels`. With grades, that means
        forcing it to at least (side 1), or at most (side 0), the grade in its last column."""
        return (self._weakness, -levels) if x else (self.levels[0], levels)

    def setting(self, x: int, levels: Array) -> Array:
        """Return, for each row of `levels`, the observation that sets its highest floor (`x` is 1)
        or its lowest ceiling (`x` is 0), or -1 if none does."""
        stored, asked = self.forcing(x, self.graded(x, levels, None))
        tightest = np.argsort(self.outcomes[self.rows[x]] * (1 - 2 * x), kind="stable")
        first = (order if self.indexed else pairwise).first_above(stored[tightest], asked)
        rows: Array = np.r_[self.rows[x][tightest], -1][first]
        return rows

    def bounds(self, ranks: Array) -> tuple[Array, Array]:
        """Return the lowest and the highest grade that each row of `ranks` may get."""
        floor, ceiling = (self.setting(x, self.strength.levels(ranks)) for x in (1, 0))
        return np.r_[self.outcomes, 0][floor], np.r_[self.outcomes, self.top][ceiling]

    @cached_property
    def opposed(self) -> Array:
        """For each floor, the number of rows with a lower outcome that are at least as strong."""
        own = self.two_sided
        # Counting for the ceilings too costs up to half as much again, but saves a second pass if
        # they are wanted later. That pass takes over 0.1 s only on a large table.
        if "conflicts" in vars(own) or len(own.ranks) > 100_000 or not self.indexed:
            return own.conflicts[1]
        return order.count_above(own.levels[0], own.levels[1])

    @cached_property
    def two_sided(self) -> "Observations":
        """Observations on two outcomes, without blanks, that conflict just as these do. The grade
        becomes one more feature, so that the cost does not grow with the scale."""
        if self.top == 1 and self.blanks is None:
            return self
        with pairwise.instead_of_index(not self.indexed):
            return two_sided(*self.levels)

    @cached_property
    def conflicts(self) -> list[Array]:
        """The number of conflicts of each ceiling, and of each floor."""
        if self.two_sided is not self:
            return self.two_sided.conflicts
        return list((order if self.indexed else pairwise).count_pairs(*self.levels))

    def clash(self) -> tuple[int, int] | None:
        """Return the rows of a floor and of a ceiling that together break 2Mon, or None if none
        do."""
        opposed = self.conflicts[1]  # a check goes on to report both sides
        if not opposed.any():
            return None
        worst = opposed.argmax()
        others = pairwise.rows_above(self.levels[0], self.levels[1][worst])
        if not len(others):
            raise AssertionError("the order index counts a conflict that does not exist")
        return int(self.rows[1][worst]), int(self.rows[0][others[0]])

    def landmarks(self, x: int) -> Array:
        """Return the rows of side `x` that no other row forces. Of equal rows, only the first
        counts."""
        if x not in self._landmarks:
            levels = self.levels[x] if x else -self.levels[x]
            self._landmarks[x] = self.rows[x][(order if self.indexed else pairwise).minimal(levels)]
        return self._landmarks[x]

    def demands(self, x: int) -> Array:
        """Return the levels of the landmarks of side `x`, counted so that higher favours `x`."""
        if x not in self._demands:
            levels = self.strength.favour(self.filled(x, self.landmarks(x)), x)
            # NumPy is quick only along long lines.
            self._demands[x] = np.asarray(levels, order="F" if levels.shape[1] < 200 else "C")
        return self._demands[x]

    def with_vocabulary(self, vocabulary: Vocabulary) -> "Observations":
        """Return the same observations in a vocabulary that knows more values. If the order index
        is switched off, they keep nothing that it found."""
        if vocabulary is self.vocabulary and not (self.indexed and pairwise.required()):
            return self
        ranks = rerank(self.ranks, self.vocabulary, vocabulary)
        return Observations(vocabulary, ranks, self.outcomes, self.blanks, self.surely)


def two_sided(ceilings: Array, floors: Array) -> Observations:
    """Return observations on two outcomes in which a floor conflicts with each ceiling whose
    levels are at or above its own."""
    levels = np.asfortranarray(np.vstack([ceilings, floors]))
    tops = enumerate(levels.max(axis=0, initial=0).tolist())
    vocabulary = Vocabulary(Feature(f"x{i}", "ordered", 1, range(top + 1)) for i, top in tops)
    sides = np.repeat(np.array([0, 1], np.int8), [len(ceilings), len(floors)])
    return Observations(vocabulary, levels.astype(vocabulary.dtype, copy=False), sides)


def _observation(formula: Formula, vocabulary: Vocabulary) -> tuple[list[int], int] | None:
    """Return the ranks s and the outcome x if a `formula` says just that the state s has the
    outcome x. Otherwise return None."""
    if formula.op is not Op.DIAMOND or formula.data:
        return None
    # Pairs of a feature's index and its rank. The outcome has the index -1.
    said: set[tuple[int, int]] = set()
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
    """Return those of the `conjuncts` that are observations, however they are written, as one
    `Observations` or None; and a list of the other conjuncts."""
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
