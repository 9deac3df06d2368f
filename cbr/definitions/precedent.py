"""Precedential constraint: Horty's result and reason models, for outcomes on any scale."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from bcl.space.numbers import Array
from bcl.space.vocabulary import Vocabulary
from cbr.definitions.algebra import Point, Truth
from cbr.definitions.cases import Cases, Definition, Opposed, PastCase
from cbr.definitions.orders import Column, Order, agreeing

S = TypeVar("S")
T = TypeVar("T")


def strength(vocabulary: Vocabulary, directions: Mapping[str, int | list[str] | None]) -> Order:
    """Return the order in which higher is more favourable to higher outcomes. `directions` has, for
    a feature with no side of its own, a side, or its values from least to most favourable."""
    columns: list[Column] = []
    for index, feature in enumerate(vocabulary):
        side, levels = directions.get(feature.name, feature.side), np.arange(feature.size)
        if isinstance(side, list):
            columns.append((index, np.array([side.index(v) for v in feature.values] or [0])))
        elif side is None and feature.kind == "category":
            columns += agreeing(index, feature.size)
        elif side is None:
            raise InputError(f"{feature.name!r} has no direction.")
        else:
            columns.append((index, levels if side else levels[::-1]))
    return Order(columns)


def forces(at_most: Callable[[S, S], T], anchor: S, query: S, upward: bool) -> T:
    """Return whether a precedent binds the `query`. It sets a floor above its `anchor`, and a
    ceiling below it."""
    return at_most(anchor, query) if upward else at_most(query, anchor)


@dataclass(frozen=True, eq=False)
class Precedents(Definition):
    """The result model or, with `reasons`, the reason model. Cases bind each other only if they
    agree on the feature `within`, if there is one. Each of its ranks then has an order of its
    own."""

    orders: Mapping[int | None, Order]
    reasons: bool
    within: int | None = None
    symmetric = True
    title = "precedent"

    def anchors(self, cases: Cases, order: Order, top: bool = True) -> Array:
        """Return the levels of the weakest situation that each case forces, with its blanks at the
        `top` or at the bottom."""
        ranks, vocabulary = cases.ranks.copy(), cases.algebra.vocabulary
        for index, levels in order.columns if cases.blanks is not None else ():
            assert cases.blanks is not None
            ranks[cases.blanks[:, index], index] = levels.argmax() if top else levels.argmin()
        for row, reason in cases.reasons.items() if self.reasons else ():
            for index, levels in order.columns:
                own = vocabulary[index].kind == "factor" and levels[1] == cases.outcomes[row]
                ranks[row, index] = reason.get(index, 0 if own else ranks[row, index])
        return order.levels(ranks)

    def _groups(self, cases: Cases) -> list[tuple[int | None, Order, Array, list[Array]]]:
        """Return each group's rank, order, rows and their anchors, with blanks at the bottom and
        top."""
        found = []
        ranks = [None] if self.within is None else np.unique(cases.ranks[:, self.within]).tolist()
        for rank in ranks:
            rows = np.arange(len(cases.ranks))
            rows = rows if rank is None else rows[cases.ranks[:, self.within] == rank]
            order = self.orders[rank]
            anchors = [self.anchors(cases.take(rows), order, top) for top in (False, True)]
            found.append((rank, order, rows, anchors))
        return found

    @staticmethod
    def _bounded(cases: Cases, order: Order, rows: Array, upward: bool) -> Array:
        """Flag the `rows` that bind some situation however their blanks are filled. A blank that
        may be any number lies beyond every situation for some filling."""
        flags, vocabulary = np.ones(len(rows), bool), cases.algebra.vocabulary
        for index, levels in order.columns:
            if cases.blanks is not None and vocabulary[index].unbounded(upward == (levels[0] == 0)):
                flags &= ~cases.blanks[rows, index]
        return flags

    def stronger(self, upper: Point, lower: Point) -> Truth:
        """Return the truth of: `upper` is at least as favourable to the higher outcomes as
        `lower`."""
        if self.within is not None:
            raise InputError(
                f"this needs one set of directions for all cases. Leave out {option('within')}."
            )
        return self.orders[None].at_most(lower, upper)

    def stored_bound(self, cases: Cases, query: Point, grade: int, upward: bool) -> Truth:
        """Return the truth of: some stored case forces at least this `grade` on the `query` or,
        unless `upward`, at most this grade."""
        parts, sign = [], 1 if upward else -1
        for rank, order, rows, filled in cases.once(self._groups):
            member, anchors = cases.algebra.true, filled[upward]
            if rank is not None and self.within is not None:
                member = query.between(self.within, rank, rank)
            binding = sign * cases.outcomes[rows] >= sign * grade
            binding &= self._bounded(cases, order, rows, upward)
            if query.known:  # which only saves time
                own = order.levels(np.array([query.ranks], int))
                binding &= forces(np.less_equal, anchors, own, upward).all(axis=1)
            reached = partial(order.above if upward else order.below, query)
            for row, anchor in zip(rows[binding].tolist(), anchors[binding]):
                parts.append(member & cases.present(row) & reached(anchor))
        return cases.algebra.any(parts)

    def bound(self, cases: Cases, query: Point, grade: int, upward: bool) -> Truth:
        """Return the truth of: some stored or added case forces that bound, or the `grade` is the
        end of the scale."""
        if grade == (0 if upward else len(cases.algebra.vocabulary.outcomes) - 1):
            return cases.algebra.true

        def anchor(case: PastCase) -> Point:
            return case.anchor if self.reasons and case.stated is not None else case.situation

        added = (
            case.present & forces(lambda a, b: self.stronger(b, a), anchor(case), query, upward)
            for case in cases.added
            if (case.outcome >= grade if upward else case.outcome <= grade)
        )
        return self.stored_bound(cases, query, grade, upward) | cases.algebra.any(added)

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        grades = range(len(cases.algebra.vocabulary.outcomes))
        return [
            self.bound(cases, query, x, True) & self.bound(cases, query, x, False) for x in grades
        ]

    def opposed(self, cases: Cases) -> Iterator[Opposed]:
        return self._opposed(cases, True)

    def possibly_opposed(self, cases: Cases) -> Iterator[Opposed]:
        return self._opposed(cases, False)

    def _opposed(self, cases: Cases, surely: bool) -> Iterator[Opposed]:
        for _, order, rows, filled in cases.once(self._groups):
            grades = cases.outcomes[rows]
            low, high = (
                self._bounded(cases, order, rows, up) | (not surely) for up in (True, False)
            )
            floors, ceilings = np.c_[filled[surely], 1 - grades], np.c_[filled[not surely], -grades]
            yield rows[low], floors[low], rows[high], ceilings[high]
