"""The result model and the reason model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bcl.classifier import Classifier
from bcl.cones import Cones
from bcl.errors import InputError
from bcl.formula import COMPL, TWO_MON, Formula
from bcl.merging import rerank
from bcl.observations import Observations
from bcl.states import State
from bcl.vocabulary import Situation, SituationLike, Value
from cbr.casebase import Casebase
from cbr.precedent.directions import Direction, directed_like, learn_directions
from cbr.reasoner import Consistency, Prediction, Reasoner, Status
from solvers import order
from solvers.bitsets import Array
from solvers.circuit import TRUE

CITED = 20  # forcing precedents cited on each side in a batch of predictions
MAX_GROUPS = 2000


def anchors(casebase: Casebase) -> Array:
    """The weakest situation that each precedent forces, given its reason."""
    vocabulary, ranks = casebase.vocabulary, casebase.ranks
    reasons = list(casebase.reasons())
    if not reasons:
        return ranks
    ranks, rows = ranks.copy(order="F"), np.array([row for row, _ in reasons])
    sides = np.array([f.side if f.kind == "factor" else -1 for f in vocabulary], np.int8)
    ranks[rows] *= sides != casebase.outcomes[rows, None]
    for row, reason in reasons:
        for name, value in reason.items():
            index = vocabulary.index(name)
            ranks[row, index] = 1 if value is True else vocabulary[index].rank(value)
    return ranks


@dataclass(frozen=True, eq=False)
class Group:
    """Cases that bind each other, under directions of their own. Usually all the cases."""

    rank: int | None  # on the feature that cases are compared within
    rows: Array  # in the whole casebase
    casebase: Casebase
    learned: list[Direction]
    anchors: Observations

    @classmethod
    def of(
        cls, casebase: Casebase, model: str, rank: int | None, rows: Array, like: "Group | None"
    ) -> "Group":
        if like is None:
            vocabulary, learned = learn_directions(casebase)
        else:
            vocabulary, learned = (
                directed_like(casebase, like.casebase.vocabulary),
                like.learned,
            )
        casebase = casebase.over(vocabulary)
        ranks = anchors(casebase) if model == "reason" else casebase.ranks
        return cls(
            rank, rows, casebase, learned, Observations(vocabulary, ranks, casebase.outcomes)
        )

    def strength(self, ranks: Array, whole: Casebase) -> Array:
        return self.anchors.strength.levels(
            rerank(ranks, whole.vocabulary, self.casebase.vocabulary)
        )

    def side(self, x: int) -> Array:
        """The rows of the whole casebase that `anchors.levels[x]` stands for."""
        rows: Array = self.rows[self.anchors.rows[x]]
        return rows

    def cones(self, x: int) -> tuple[Array, Array]:
        landmarks = self.anchors.ranks[self.anchors.landmarks(x)]
        return self.anchors.strength.boxes(landmarks, upward=x == 1)


class Precedent(Reasoner):
    how_to_get = 'Use cbr.fit(casebase, "reason").'
    groups: list[Group]

    def __init__(
        self, casebase: Casebase, model: str = "reason", like: "Precedent | None" = None
    ) -> None:
        """Directions that are not declared are taken from `like`, or else learned."""
        super().__init__(casebase)
        if model not in ("reason", "result"):
            raise InputError(f"{model!r} is not a model of precedent. Choose 'reason' or 'result'.")
        self.model = model
        known = {like.group_value(group.rank): group for group in like.groups} if like else {}
        if casebase.within is None:
            self.groups = [
                Group.of(casebase, model, None, np.arange(len(casebase)), known.get(None))
            ]
            self.casebase = self.groups[0].casebase
            return
        column = casebase.ranks[:, casebase.vocabulary.index(casebase.within)]
        ranks = np.unique(column).tolist()
        if len(ranks) > MAX_GROUPS:
            raise InputError(
                f"{casebase.within!r} makes more than {MAX_GROUPS:,} groups. Choose another."
            )
        parts = (
            (rank, np.flatnonzero(column == rank), known.get(self.group_value(rank)))
            for rank in ranks
        )
        self.groups = [
            Group.of(casebase.take(rows), model, rank, rows, old) for rank, rows, old in parts
        ]

    def group_value(self, rank: int | None) -> Value | None:
        within = self.casebase.within
        return (
            None
            if within is None or rank is None
            else self.vocabulary[self.vocabulary.index(within)].value(rank)
        )

    def refit(self, casebase: Casebase) -> Self:
        if casebase.solved:
            from cbr.precedent.sides import solve_sides

            casebase = solve_sides(casebase, self.model).casebase
        return type(self)(casebase, self.model)

    def on(self, casebase: Casebase) -> Self:
        return type(self)(casebase, self.model, like=self)

    @property
    def whole(self) -> Group:
        """The one group, for questions that need one set of directions."""
        if self.casebase.within is not None:
            raise InputError("this needs one set of directions for all cases. Leave out --within.")
        return self.groups[0]

    @property
    def translation(self) -> Formula:
        """tr(CB): a diamond for each precedent's anchor."""
        return self.whole.anchors.formula

    @property
    def consistent(self) -> bool:
        return not any(group.anchors.opposed.any() for group in self.groups)

    def _members(self, ranks: Array, group: Group) -> Array:
        if self.casebase.within is None:
            return np.arange(len(ranks))
        return np.flatnonzero(ranks[:, self.vocabulary.index(self.casebase.within)] == group.rank)

    def group_of(self, situation: Situation) -> Group | None:
        ranks = self.vocabulary.matrix([situation.ranks])
        return next((group for group in self.groups if len(self._members(ranks, group))), None)

    def anchor(self, row: int) -> Situation:
        """In the vocabulary of the row's group."""
        group = self.group_of(self.vocabulary.at(self.casebase.ranks[row]))
        assert group is not None
        return group.anchors.vocabulary.at(group.anchors.ranks[np.searchsorted(group.rows, row)])

    def _count_conflicts(self) -> Array:
        counts = np.zeros(len(self.casebase), int)
        for group in self.groups:
            zeros, ones = group.anchors.levels
            counts[group.side(1)] = opposed = group.anchors.opposed
            counts[group.side(0)] = order.count_above(-ones[opposed > 0], -zeros)
        return counts

    def opponents(self, row: int) -> Array:
        """The rows in conflict with this one."""
        anchor = self.anchor(row)
        group = self.group_of(self.vocabulary.at(self.casebase.ranks[row]))
        assert group is not None
        return self.forcing_in(group, anchor, 1 - int(self.casebase.outcomes[row]))

    def _check(self, engine: Any) -> Consistency:
        from bcl.decide import Problem

        formulas = (group.anchors.formula & COMPL & TWO_MON for group in self.groups)
        consistent = all(Problem.of(formula).has_model(engine) for formula in formulas)
        counts = self.conflict_counts
        return Consistency(
            consistent, casebase=self.casebase, counts=counts, opponents=self.opponents
        )

    def landmarks(self, x: int) -> Array:
        """The rows of outcome x that no other forces. Of equal anchors, only the first."""
        parts = (group.rows[group.anchors.landmarks(x)] for group in self.groups)
        return np.sort(np.concatenate([np.zeros(0, int), *parts]))

    def forcing_in(self, group: Group, situation: Situation, x: int) -> Array:
        vocabulary = group.anchors.vocabulary
        levels = group.anchors.strength.levels(
            vocabulary.matrix([vocabulary.situation(situation).ranks])
        )
        found = order.rows_above(*group.anchors.forcing(x, levels))
        rows: Array = group.rows[group.anchors.rows[x][found]]
        return rows

    def forcing(self, case: SituationLike, x: int) -> Array:
        """The rows that force x on the case."""
        situation = self.situation(case)
        group = self.group_of(situation)
        return np.zeros(0, int) if group is None else self.forcing_in(group, situation, x)

    def _prediction(self, cited: Sequence[Sequence[str]], id: str = "new") -> Prediction:
        labels = self.vocabulary.outcomes
        status: Status = "conflict" if all(cited) else "decided" if any(cited) else "open"
        outcome = labels[bool(cited[1])] if status == "decided" else None
        return Prediction(outcome, status, None, dict(zip(labels, cited)), id)

    def _predict(self, situation: Situation) -> Prediction:
        return self._prediction([self.casebase.ids(self.forcing(situation, x)) for x in (0, 1)])

    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        cited: list[list[list[str]]] = [[[], []] for _ in ids]
        for group in self.groups:
            members = self._members(ranks, group)
            levels = group.strength(ranks[members], self.casebase)
            for x in (0, 1):
                names = self.casebase.ids(group.side(x))
                found = order.some_above(*group.anchors.forcing(x, levels), CITED)
                for member, rows in zip(members.tolist(), found):
                    cited[member][x] = list(map(names.__getitem__, rows))
        return list(map(self._prediction, cited, ids))

    def forced(self, state: State, x: int) -> int:
        """The literal for "some precedent forces x"."""
        circuit, parts = state.circuit, []
        for group in self.groups:
            member = TRUE
            if self.casebase.within is not None and group.rank is not None:
                member = state.between(
                    self.vocabulary.index(self.casebase.within), group.rank, group.rank
                )
            cubes = state.seen_as(group.anchors.vocabulary).cubes(*group.cones(x))
            parts.append(circuit.and_(member, circuit.any(map(circuit.gate, cubes))))
        return circuit.any(parts)

    def _compile(self) -> Classifier:
        def outcomes(state: State) -> tuple[int, int]:
            zero, one = self.forced(state, 0), self.forced(state, 1)
            if self.consistent:
                return zero, one
            return state.circuit.and_(zero, -one), state.circuit.and_(one, -zero)

        casebase = self.casebase
        plain = not casebase.constraints and casebase.within is None
        structure = Cones(self.whole.anchors) if plain else None
        examples = self.whole.anchors.ranks if plain else casebase.ranks
        return Classifier(self.vocabulary, outcomes, casebase.constraint, structure, examples)
