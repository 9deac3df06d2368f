"""What a property's questions mean for a reasoner that is given by its definition."""

from collections.abc import Callable, Sequence
from functools import cache

from bcl.errors import InputError
from cbr.definitions.algebra import Point, Ranks
from cbr.definitions.cases import Cases, Definition
from cbr.definitions.language import Change, Literals, World
from cbr.definitions.precedent import Precedents


class DefinedWorld(World):
    """The world of a `definition` on some `cases`. `precedents` gives the same cases read as
    precedents, for the properties that ask."""

    def __init__(
        self, definition: Definition, cases: Cases, precedents: Callable[[], Precedents]
    ) -> None:
        super().__init__(cases.algebra)
        self.definition, self.cases, self.precedents = definition, cases, cache(precedents)
        self._with, self._outcome = cache(self._changing), cache(self._decided)
        self._forced = cache(
            lambda ranks: self.precedents().conclusions(cases, Point(self.algebra, ranks))
        )

    def _changing(self, changes: tuple[Change, ...]) -> Cases:
        """Return the cases after these `changes`, in which each situation is given by its ranks."""
        if not changes:
            return self.cases
        cases, (kind, ranks, literals, reason) = self._with(changes[:-1]), changes[-1]
        situation, outcome = Point(self.algebra, ranks), list(map(self.truth, literals))
        if kind != "add":
            return cases.without(situation, outcome, last=kind == "move")
        return cases.adding(
            situation, outcome, None if reason is None else Point(self.algebra, reason)
        )

    def _decided(self, changes: tuple[Change, ...], ranks: Ranks) -> Literals:
        conclusions = self.definition.conclusions(self._with(changes), Point(self.algebra, ranks))
        return tuple(truth.literal for truth in self.algebra.exactly_one(conclusions))

    def changed(self, changes: Sequence[Change], case: Point) -> Literals:
        keys = (change.through(lambda point: point.ranks) for change in changes)
        return self._outcome(tuple(keys), case.ranks)

    def point(self, case: Point) -> Point:
        return case

    def contains(self, case: Point, x: int) -> int:
        cases, rows = self.cases, self.cases.outcomes == x
        if cases.blanks is not None:
            if not case.known:
                raise InputError("a case with blanks could be any of several situations.")
            rows &= ~cases.blanks.any(axis=1)
        if case.known:  # which only saves time
            rows &= (cases.ranks == case.ranks).all(axis=1)
        return cases.take(rows.nonzero()[0]).some(lambda c: c.situation.same(case)).literal

    def nearest(self, case: Point, x: int) -> int:
        return self.definition.nearest(self.cases, case, x).literal

    def forced(self, case: Point, x: int) -> int:
        return self._forced(case.ranks)[x].literal

    def includes(self, larger: Point, smaller: Point) -> int:
        return self.definition.includes(larger, smaller).literal

    def stronger(self, upper: Point, lower: Point) -> int:
        return self.precedents().stronger(upper, lower).literal
