"""What cases force when they are read as precedents, by the order index."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from bcl.errors import InputError
from bcl.space.merging import rerank
from bcl.space.states import State
from bcl.space.vocabulary import Feature, Situation, SituationLike, Value, Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.observations import Observations
from cbr.casebase import Casebase
from cbr.reasoners.directions import Direction, directed_like, learn_directions
from solvers.boolean.circuit import TRUE
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.vertex_cover import cheapest_covers
from solvers.runtime.limits import check_time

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
        casebase = casebase.with_vocabulary(vocabulary)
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


class Forcing:
    """Directions that the casebase does not declare are taken from `like`, or else learned."""

    groups: list[Group]

    def __init__(
        self, casebase: Casebase, model: str = "reason", like: "Forcing | None" = None
    ) -> None:
        self.casebase, self.model = casebase, model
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

    @property
    def vocabulary(self) -> Vocabulary:
        """The features, with their directions unless each group has its own."""
        return self.casebase.vocabulary

    def group_value(self, rank: int | None) -> Value | None:
        """The value that the group with this `rank` shares."""
        within = self.casebase.within
        if within is None or rank is None:
            return None
        return self.vocabulary[self.vocabulary.index(within)].value(rank)

    def directions_for(self, vocabulary: Vocabulary) -> dict[str, Any]:
        """The settings that give each group's directions to the features of a `vocabulary`."""

        def direction(own: Feature, plain: Feature) -> Any:
            return (
                list(own.values)[:: 1 if own.side else -1] if plain.kind == "category" else own.side
            )

        groups = [
            [
                g.rank,
                {
                    f.name: direction(own, f)
                    for own, f in zip(g.casebase.vocabulary, vocabulary)
                    if f.side is None
                },
            ]
            for g in self.groups
        ]
        return {"within": self.casebase.within, "directions": groups}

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
        """Is there no conflict?"""
        return not any(group.anchors.opposed.any() for group in self.groups)

    def _members(self, ranks: Array, group: Group) -> Array:
        if self.casebase.within is None:
            return np.arange(len(ranks))
        return np.flatnonzero(ranks[:, self.vocabulary.index(self.casebase.within)] == group.rank)

    def group_of(self, situation: Situation) -> Group | None:
        """The cases that can bind a `situation`."""
        ranks = self.vocabulary.matrix([situation.ranks])
        return next((group for group in self.groups if len(self._members(ranks, group))), None)

    def anchor(self, row: int) -> Situation:
        """In the vocabulary of the row's group."""
        group = self.group_of(self.vocabulary.at(self.casebase.ranks[row]))
        assert group is not None
        return group.anchors.vocabulary.at(group.anchors.ranks[np.searchsorted(group.rows, row)])

    def count_conflicts(self) -> Array:
        """For each row, the number of cases that it conflicts with."""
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

    def cheapest_repairs(self, cost: Array, counts: Array) -> Array:
        """Flags on the rows for the two extreme cheapest repairs, given each row's `cost` and its
        `counts` of conflicts. They are minimum vertex covers, found by minimum cuts (König)."""
        wrong = np.zeros((2, len(cost)), bool)
        for group in self.groups:
            rows, nodes, levels, costs = (list[Array]() for _ in range(4))
            for x in (1, 0):  # equal anchors stand or fall together
                involved = np.flatnonzero(counts[group.side(x)])
                first, node = order.distinct(group.anchors.levels[x][involved])
                rows.append(group.side(x)[involved])
                nodes.append(node + sum(map(len, levels)))
                levels.append(group.anchors.levels[x][involved[first]])
                costs.append(np.bincount(node, cost[rows[-1]]).astype(int))
            covers = cheapest_covers(*levels, *costs)
            wrong[:, np.concatenate(rows)] = covers[:, np.concatenate(nodes)]
        return wrong

    def landmarks(self, x: int) -> Array:
        """The rows of outcome x that no other forces. Of equal anchors, only the first."""
        parts = (group.rows[group.anchors.landmarks(x)] for group in self.groups)
        return np.sort(np.concatenate([np.zeros(0, int), *parts]))

    def forcing_in(self, group: Group, situation: Situation, x: int) -> Array:
        """The rows of a `group` that force `x` on a `situation`."""
        vocabulary = group.anchors.vocabulary
        levels = group.anchors.strength.levels(
            vocabulary.matrix([vocabulary.situation(situation).ranks])
        )
        found = order.rows_above(*group.anchors.forcing(x, levels))
        rows: Array = group.rows[group.anchors.rows[x][found]]
        return rows

    def forcing(self, case: SituationLike, x: int) -> Array:
        """The rows that force x on the case."""
        situation = self.vocabulary.situation(case)
        group = self.group_of(situation)
        return np.zeros(0, int) if group is None else self.forcing_in(group, situation, x)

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


class Broadcast:
    """The same conflicts, by comparing every pair without the order index."""

    def __init__(self, forcing: Forcing) -> None:
        self._groups = forcing.groups
        self.conflict_counts = counts = np.zeros(len(forcing.casebase), int)
        for group in self._groups:
            zeros, ones = group.anchors.levels
            for start in range(0, len(ones), 64):
                check_time()
                clash = np.ones((len(block := ones[start : start + 64]), len(zeros)), bool)
                for own, column in zip(block.T, zeros.T):
                    clash &= own[:, None] <= column
                counts[group.side(1)[start : start + 64]] += clash.sum(axis=1)
                counts[group.side(0)] += clash.sum(axis=0)

    def opponents(self, row: int) -> Array:
        found = [np.zeros(0, int)]
        for group, x in product(self._groups, (0, 1)):
            for own in group.anchors.levels[x][group.side(x) == row]:
                stored, asked = group.anchors.forcing(1 - x, own)
                found.append(group.side(1 - x)[(stored >= asked).all(axis=1)])
        return np.sort(np.concatenate(found))
