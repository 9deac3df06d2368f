"""What cases force when they are read as precedents, computed with the order index.

A case has two sides. On side 1 it sets a floor: stronger situations get at least its outcome. On
side 0 it sets a ceiling: weaker situations get at most its outcome. With two outcomes, only the
side of its own outcome forces anything. Throughout, `x` is a side.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from bcl.space.merging import rerank
from bcl.space.states import State
from bcl.space.vocabulary import Feature, Situation, SituationLike, Value, Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.observations import Observations, two_sided
from cbr.casebase import Casebase
from cbr.reasoners.directions import Direction, directed_like, learn_directions, unconfirmed
from solvers.boolean.circuit import TRUE
from solvers.dominance import order, pairwise
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

MAX_GROUPS = 2000  # a stated limit
# A stated limit: at most this many precedents have their support counted exactly. The rest are
# ranked on a sample of about as many cases.
_SUPPORTED = 1000


def rows_by_group(casebase: Casebase) -> dict[int, Array]:
    """Return the rows of each group that the feature `within` of a `casebase` makes, by the rank
    that they share."""
    within = casebase.vocabulary.index(str(casebase.within))
    if casebase.blanks is not None and casebase.blanks[:, within].any():
        (id,) = casebase.ids([int(casebase.blanks[:, within].argmax())])
        raise InputError(
            f"case {id}: {casebase.within!r} is blank, so the case is in no group. Give it a value."
        )
    ranks, sizes = np.unique(casebase.ranks[:, within], return_counts=True)
    if len(ranks) > MAX_GROUPS:
        raise InputError(
            f"{casebase.within!r} makes more than {MAX_GROUPS:,} groups. Choose another."
        )
    rows = np.split(np.argsort(casebase.ranks[:, within], kind="stable"), sizes.cumsum()[:-1])
    return dict(zip(ranks.tolist(), rows))


def anchors(casebase: Casebase) -> Array:
    """Return the ranks of each precedent's anchor: the weakest situation that it forces, given its
    reason."""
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


def _observed(
    casebase: Casebase, model: str, tolerated: Array | None = None
) -> tuple[Observations, Observations]:
    """Return what the cases force surely, and what they might force if the blanks were filled."""
    ranks, blanks = casebase.ranks, casebase.blanks
    if model == "reason":
        ranks = anchors(casebase)
        if blanks is not None and ranks is not casebase.ranks:  # a reason drops blank factors too
            blanks = blanks & (anchors(replace(casebase, ranks=casebase.ranks | blanks)) > 0)
    observed = partial(Observations, casebase.vocabulary, ranks, casebase.outcomes, blanks)
    sure = observed(True, tolerated)
    return sure, sure if blanks is None else observed(False, tolerated)


@dataclass(frozen=True, eq=False)
class Group:
    """A set of cases that bind each other, with its own directions. Unless cases are compared
    within a feature, one group holds them all."""

    rank: int | None  # on the feature that cases are compared within
    rows: Array  # in the whole casebase
    casebase: Casebase
    learned: list[Direction]
    anchors: Observations
    possible: Observations  # what they might force, were the blanks filled
    tolerant: tuple[Observations, Observations]  # those two, with ceilings raised by the tolerance

    @classmethod
    def of(
        cls, casebase: Casebase, model: str, rank: int | None, rows: Array, learned: list[Direction]
    ) -> "Group":
        """Return the group of these `rows`, whose `casebase` has a direction for every feature."""
        exact = _observed(casebase, model)
        tolerant = _observed(casebase, model, casebase.tolerated()) if casebase.tolerance else exact
        return cls(rank, rows, casebase, learned, *exact, tolerant)

    def clashing(self, surely: bool = True) -> Observations:
        """Return the observations that break 2Mon just where two cases conflict: `surely`, or else
        for some filling of the blanks."""
        return self.tolerant[not surely]

    def strength(self, ranks: Array, whole: Casebase) -> Array:
        """Convert `ranks` from the vocabulary of the `whole` casebase to this group's levels of
        strength."""
        return self.anchors.strength.levels(
            rerank(ranks, whole.vocabulary, self.casebase.vocabulary)
        )

    def merits(self, top: bool) -> Array:
        """Return the strength of each case's facts, with its blanks filled at the `top` or else at
        the bottom."""
        strength = self.anchors.strength
        return strength.levels(strength.filled(self.casebase.ranks, self.casebase.blanks, top))

    def side(self, x: int) -> Array:
        """Return the rows of the whole casebase that `anchors.levels[x]` stands for."""
        rows: Array = self.rows[self.anchors.rows[x]]
        return rows

    def cones(self, x: int, grade: int) -> tuple[Array, Array]:
        """Return the lower and upper corners of the boxes forced by the landmarks of side `x` that
        have this `grade`."""
        rows = self.anchors.landmarks(x)
        landmarks = self.anchors.filled(x, rows[self.anchors.outcomes[rows] == grade])
        return self.anchors.strength.boxes(landmarks, upward=x == 1)


def _directed(
    casebase: Casebase, like: Group | None, shared: dict[tuple[str, int | None], Feature]
) -> tuple[Casebase, list[Direction]]:
    """Give every feature a direction, which is learned unless the group it is `like` has one.

    A number's feature may keep a table as long as the whole casebase, so all groups that direct it
    the same way use the one copy in `shared`.
    """

    def one_copy(feature: Feature) -> Feature:
        if feature.kind != "numeric":
            return feature
        return shared.setdefault((feature.name, feature.side), feature)

    if like is None:
        vocabulary, learned = learn_directions(casebase)
        learned = [*unconfirmed(casebase), *learned]
    else:
        vocabulary, learned = directed_like(casebase, like.casebase.vocabulary), like.learned
    if casebase.within is not None:
        vocabulary = vocabulary.with_features(map(one_copy, vocabulary))
    if casebase.within is not None and like is None:
        learned = [replace(d, feature=one_copy(d.feature)) for d in learned]
    return casebase.with_vocabulary(vocabulary), learned


def _with_ordered_groups(casebase: Casebase, within: int) -> Casebase:
    """Give the feature at `within` a direction. Any will do, since it is constant in a group, and
    learning one would cost each group a list of all the groups."""
    features = list(casebase.vocabulary)
    if (feature := features[within]).side is None:
        kind = "ordered" if feature.kind == "category" else feature.kind
        features[within] = replace(feature, kind=kind, side=1)
    return replace(casebase, vocabulary=casebase.vocabulary.with_features(features))


class Forcing:
    """The cases of a `casebase` read as precedents, in the "reason" or the "result" `model`.

    Directions that the casebase does not declare are taken from `like`, or else learned.
    """

    groups: list[Group]

    def __init__(
        self, casebase: Casebase, model: str = "reason", like: "Forcing | None" = None
    ) -> None:
        self.casebase, self.model = casebase, model
        if like is None and casebase.in_force:
            like = casebase.in_force.directions
        known = {like.group_value(group.rank): group for group in like.groups} if like else {}
        if casebase.within is None:
            self.casebase, learned = _directed(casebase, known.get(None), {})
            self.groups = [Group.of(self.casebase, model, None, np.arange(len(casebase)), learned)]
            return
        within = casebase.vocabulary.index(casebase.within)
        groups = rows_by_group(casebase)
        casebase, self.groups = _with_ordered_groups(casebase, within), []
        shared: dict[tuple[str, int | None], Feature] = {}
        for rank, rows in groups.items():
            check_time(0)
            own, learned = _directed(casebase.take(rows), known.get(self.group_value(rank)), shared)
            self.groups.append(Group.of(own, model, rank, rows, learned))

    def without_index(self) -> "Forcing":
        """Return the same precedents, which compare every pair and keep nothing that the order
        index found."""
        plain = Forcing.__new__(Forcing)
        plain.casebase, plain.model = self.casebase, self.model
        with pairwise.instead_of_index():
            plain.groups = [
                Group.of(g.casebase, self.model, g.rank, g.rows, g.learned) for g in self.groups
            ]
        return plain

    @property
    def vocabulary(self) -> Vocabulary:
        """The features, with their directions unless each group has its own."""
        return self.casebase.vocabulary

    def group_value(self, rank: int | None) -> Value | None:
        """Return the value shared by the group with this `rank`, or None if cases are not
        grouped."""
        within = self.casebase.within
        if within is None or rank is None:
            return None
        return self.vocabulary[self.vocabulary.index(within)].value(rank)

    def directions_for(self, vocabulary: Vocabulary) -> dict[str, object]:
        """Return, as the settings of a definition, each group's direction for every feature that
        has none in `vocabulary`."""

        def direction(own: Feature, plain: Feature) -> object:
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
        """The only group. It raises `InputError` if cases are compared within several."""
        if self.casebase.within is not None:
            raise InputError(
                f"this needs one set of directions for all cases. Leave out {option('within')}."
            )
        return self.groups[0]

    @property
    def translation(self) -> Formula:
        """The casebase's translation into BCL, tr(CB), which has a diamond for each anchor."""
        return self.whole.anchors.formula

    @property
    def consistent(self) -> bool:
        """Whether no situation is forced both ways. A tolerance has no part in that."""
        return not any(group.anchors.opposed.any() for group in self.groups)

    def _members(self, ranks: Array, group: Group) -> Array:
        """Return the numbers of the rows of `ranks` that belong to this `group`."""
        if self.casebase.within is None:
            return np.arange(len(ranks))
        return np.flatnonzero(ranks[:, self.vocabulary.index(self.casebase.within)] == group.rank)

    def group_of(self, situation: Situation) -> Group | None:
        """Return the group whose cases can bind a `situation`, or None if there is none."""
        ranks = self.vocabulary.matrix([situation.ranks])
        return next((group for group in self.groups if len(self._members(ranks, group))), None)

    def _place(self, row: int) -> tuple[Group, int]:
        """Return the group of a `row`, and the row's position in that group."""
        group = self.group_of(self.vocabulary.at(self.casebase.ranks[row]))
        assert group is not None
        return group, int(np.searchsorted(group.rows, row))

    def anchor(self, row: int, x: int | None = None, surely: bool = True) -> Situation:
        """Return the anchor of a `row`, in the vocabulary of its group.

        Blanks are filled to give what it `surely` forces, or else what it might force, on side `x`.
        By default that is the side of its outcome.
        """
        group, at = self._place(row)
        x = int(self.casebase.outcomes[row] > 0) if x is None else x
        own = group.anchors if surely else group.possible
        return own.vocabulary.at(own.filled(x, np.array([at]))[0])

    def _joined(self, parts: Sequence[Array]) -> Array:
        """Stack the levels of all groups, adding two columns that make cases from different groups
        incomparable."""
        if len(parts) == 1:
            return parts[0]
        group = np.repeat(np.arange(len(parts), dtype=np.int16), list(map(len, parts)))
        return (
            np.c_[np.vstack(parts), group, len(parts) - 1 - group]
            if parts
            else np.zeros((0, 0), int)
        )

    def merits(self, top: bool) -> Array:
        """Return the strength of each row's facts, with its blanks filled at the `top` or else at
        the bottom."""
        levels = self._joined([group.merits(top) for group in self.groups])
        if len(self.groups) < 2:
            return levels
        return levels[np.argsort(np.concatenate([group.rows for group in self.groups]))]

    def opposing(self, surely: bool = True) -> list[tuple[Array, Array]]:
        """Return the rows and levels of the ceilings, and then those of the floors.

        A floor conflicts with each ceiling at or above it. The conflicts are those that hold
        `surely`, or else those that hold for some filling of the blanks.
        """
        parts = [(g.rows, g.clashing(surely)) for g in self.groups]
        return [
            (
                np.concatenate([np.zeros(0, int), *(rows[own.rows[x]] for rows, own in parts)]),
                self._joined([own.levels[x] for _, own in parts]),
            )
            for x in (0, 1)
        ]

    def two_sided(self, surely: bool = True) -> Observations:
        """Return observations on two outcomes, for all groups at once, that break 2Mon exactly if
        some cases conflict: `surely`, or else for some filling of the blanks."""
        if len(self.groups) == 1:
            return self.groups[0].clashing(surely).two_sided
        (_, ceilings), (_, floors) = self.opposing(surely)
        return two_sided(ceilings, floors)

    def in_conflict(self) -> list[tuple[Array, Array]]:
        """Return what `opposing` does, but only the ceilings and floors that surely conflict."""
        sides = zip(self.side_conflicts(), self.opposing())
        return [(rows[own[rows] > 0], levels[own[rows] > 0]) for own, (rows, levels) in sides]

    def count_pairs(self) -> int:
        """Return the number of pairs that conflict however the blanks are filled."""
        return sum(int(group.clashing().opposed.sum()) for group in self.groups)

    def side_conflicts(self, surely: bool = True) -> Array:
        """Count each row's conflicts, in two arrays: first as the stronger case, then as the case
        with the higher outcome. They hold `surely`, or else for some filling of the blanks."""
        counts = np.zeros((2, len(self.casebase)), int)
        for group in self.groups:
            own = group.clashing(surely)
            for x in (0, 1):
                counts[x, group.rows[own.rows[x]]] = own.conflicts[x]
        return counts

    def opponents(self, row: int, surely: bool = True) -> Array:
        """Return the rows that conflict with this `row`: `surely`, or else for some filling of the
        blanks."""
        (group, at), found = self._place(row), [np.zeros(0, int)]
        anchors = group.clashing(surely)
        for x in (0, 1):
            place = np.searchsorted(anchors.rows[x], at)
            if at in anchors.rows[x][place : place + 1]:
                others = pairwise.rows_above(*anchors.forcing(1 - x, anchors.levels[x][place]))
                found.append(group.rows[anchors.rows[1 - x][others]])
        return np.sort(np.concatenate(found))

    def support(self, rows: Array, x: int, roughly: bool = False) -> tuple[Array, Array]:
        """Return two counts for each of these `rows` of side `x`: how many of the other cases that
        it forces agree with it, and how many it forces in all. With `roughly`, a large group is
        sampled."""
        agree, forced, sign = *np.zeros((2, len(rows)), int), 2 * x - 1
        for group in self.groups:
            if not len(asked := np.flatnonzero(np.isin(rows, group.rows))):
                continue
            at, anchors = np.searchsorted(group.rows, rows[asked]), group.anchors
            facts = sign * np.c_[group.merits(not x), anchors.outcomes]
            own = sign * np.c_[anchors.strength.levels(anchors.filled(x, at)), anchors.outcomes[at]]
            itself = (facts[at] >= own).all(axis=1)
            if roughly and (step := len(facts) // _SUPPORTED) > 1:
                facts, itself = facts[::step], itself & (at % step == 0)
            agree[asked] = order.count_above(facts, own) - itself
            forced[asked] = order.count_above(facts[:, :-1], own[:, :-1]) - itself
        return agree, forced

    def best_first(self, rows: Array, x: int) -> tuple[Array, Array, Array]:
        """Sort these `rows` of side `x`, best supported first, and return them with the two counts
        of `support`.

        They are ranked by Laplace's rule, (agreeing + 1) / (forced + 2), so a share of few cases
        counts for less. If there are very many rows, only the best are counted exactly.
        """
        agree, forced = self.support(rows, x, len(rows) > _SUPPORTED)
        best = np.argsort(-(agree + 1) / (forced + 2), kind="stable")
        found = np.array([rows, agree, forced])[:, best]
        if len(rows) > _SUPPORTED:
            found[:, :_SUPPORTED] = self.best_first(found[0, :_SUPPORTED], x)
        return found[0], found[1], found[2]

    def landmarks(self, x: int) -> Array:
        """Return the rows of side `x` that no other row forces. Of equal anchors, only the first is
        returned."""
        parts = (group.rows[group.anchors.landmarks(x)] for group in self.groups)
        return np.sort(np.concatenate([np.zeros(0, int), *parts]))

    def forcing_in(
        self, group: Group, situation: Situation, x: int, grade: int | None = None
    ) -> Array:
        """Return the rows of a `group` that force side `x` on a `situation`. With a `grade`, return
        only those whose floor or ceiling reaches it."""
        anchors, vocabulary = group.anchors, group.anchors.vocabulary
        levels = anchors.strength.levels(vocabulary.matrix([vocabulary.situation(situation).ranks]))
        found = pairwise.rows_above(*anchors.forcing(x, anchors.graded(x, levels, grade)))
        rows: Array = group.rows[anchors.rows[x][found]]
        return rows

    def forcing(self, case: SituationLike, x: int) -> Array:
        """Return the rows that force the outcome numbered `x` on a `case`. With grades, return
        those that set its highest floor (`x` is 1) or its lowest ceiling (`x` is 0)."""
        situation = self.vocabulary.situation(case)
        group = self.group_of(situation)
        rows = np.zeros(0, int) if group is None else self.forcing_in(group, situation, x)
        if self.vocabulary.graded and len(grades := self.casebase.outcomes[rows]):
            rows = rows[grades == (grades.max() if x else grades.min())]
        return rows

    def _forced_exactly(self, state: State, x: int, grade: int, finely: bool) -> int:
        """Return a literal that is true when a landmark with exactly this `grade` forces side `x`
        on the `state`."""
        circuit, parts = state.circuit, []
        for group in self.groups:
            member = TRUE
            if self.casebase.within is not None and group.rank is not None:
                member = state.between(
                    self.vocabulary.index(self.casebase.within), group.rank, group.rank
                )
            boxes = state.seen_as(group.anchors.vocabulary).boxes(*group.cones(x, grade), finely)
            parts.append(circuit.and_(member, circuit.any(boxes)))
        return circuit.any(parts)

    def forced(self, state: State, x: int, finely: bool = False) -> list[int]:
        """Return, for each cut between adjacent outcomes, the literal for "some precedent forces
        the `state` to side `x` of the cut". With `finely`, the landmarks' boxes share more
        gates."""
        cuts, way = range(len(self.vocabulary.outcomes) - 1), -1 if x else 1
        exact = (self._forced_exactly(state, x, cut + x, finely) for cut in cuts[::way])
        return list(accumulate(exact, state.circuit.or_))[::way]
