"""What a property's questions mean for a reasoner that is given by its definition."""

from collections.abc import Callable
from functools import cache

from bcl.errors import InputError
from cbr.definitions.algebra import Cases, Definition, Point, Ranks
from cbr.definitions.language import Added, Literals, World
from cbr.definitions.precedent import Precedents

_Added = tuple[tuple[Ranks, Literals], ...]


class DefinedWorld(World):
    """The world of a `definition` on some `cases`. `precedents` gives the same cases read as
    precedents, for the properties that ask."""

    def __init__(
        self, definition: Definition, cases: Cases, precedents: Callable[[], Precedents]
    ) -> None:
        super().__init__(cases.algebra)
        self.definition, self.cases, self.precedents = definition, cases, cache(precedents)
        self._with, self._outcome = cache(self._adding), cache(self._decided)
        self._forced = cache(
            lambda ranks: self.precedents().conclusions(cases, Point(self.algebra, ranks))
        )

    def _adding(self, added: _Added) -> Cases:
        if not added:
            return self.cases
        situation, outcome = Point(self.algebra, added[-1][0]), added[-1][1]
        return self._with(added[:-1]).adding(situation, list(map(self.truth, outcome)))

    def _decided(self, added: _Added, ranks: Ranks) -> Literals:
        conclusions = self.definition.conclusions(self._with(added), Point(self.algebra, ranks))
        return tuple(truth.literal for truth in self.algebra.exactly_one(conclusions))

    def outcome(self, added: Added, case: Point) -> Literals:
        return self._outcome(tuple((point.ranks, t) for point, t in added), case.ranks)

    def same(self, first: Point, second: Point) -> int:
        return first.same(second).literal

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
