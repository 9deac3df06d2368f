"""What a definition sees of a casebase, and what a definition is."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn, TypeVar, cast

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from bcl.space.numbers import Array
from cbr.definitions.algebra import FALSE, Algebra, Point, Symbolic, Truth, instead, lacking
from cbr.definitions.aspects import Docket, favouring, note, side

T = TypeVar("T")
ADDED = -1  # the position of a case that a property adds


@dataclass(frozen=True, eq=False)
class PastCase(Symbolic):
    """A `situation` with its `outcome`'s number, from 0. It counts only where it is `present`.

    Read its reason through `reason` and `cites`. They are worked out from what the case `stated`,
    which leaves out the dimensions in `uncited`. Its `court` and `date` are those at its `position`
    in a `docket`.
    """

    situation: Point
    outcome: int
    present: Truth
    stated: Point | None = None
    uncited: frozenset[int] = frozenset()
    docket: Docket = field(default_factory=Docket, repr=False)
    position: int = ADDED

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("compare two cases by their situations and outcomes")

    __iter__ = __getitem__ = instead("write case.situation, case.outcome and case.present")
    if not TYPE_CHECKING:  # which would let any name through
        __getattr__ = lacking("a case in a definition", "Write case.situation for its facts")

    def _weakened(self, keeping_others: bool) -> Point:
        """Return the situation with each feature no more favourable to the outcome than the stated
        reason has it. Factors for the other side are absent, unless it is `keeping_others`."""
        note("reasons")
        own, algebra = self.situation, self.situation.algebra
        if algebra.vocabulary.graded:
            raise InputError("a reason is for one of two outcomes, and these cases have grades.")
        ranks = list(own.ranks)
        for index, feature in enumerate(algebra.vocabulary):
            if feature.kind == "category":
                continue
            upward = side(feature) == self.outcome
            if feature.kind == "factor" and not upward:
                ranks[index] = ranks[index] if keeping_others else 0
            elif self.stated is not None:
                ranks[index] = own.extreme(self.stated, index, lowest=upward)
        return Point(algebra, tuple(ranks))

    @cached_property
    def reason(self) -> Point:
        """Its reason, as a situation. That has the factors that the reason names, and on each
        dimension the value that it names, or else the case's own. A case that gives no reason has
        all its factors that favour its outcome."""
        return self._weakened(keeping_others=False)

    @cached_property
    def anchor(self) -> Point:
        """Its `reason` with its factors for the other side: the weakest situation that it forces in
        the reason model."""
        return self._weakened(keeping_others=True)

    def cites(self, name: str) -> Truth:
        """Return the truth of: its reason names this feature. A case that gives no reason cites
        every dimension."""
        reason, vocabulary = self.reason, self.situation.algebra.vocabulary
        kind = vocabulary[index := vocabulary.index(name)].kind
        if kind == "factor":
            return reason[name]
        return reason.algebra.constant(kind != "category" and index not in self.uncited)

    @property
    def court(self) -> str | None:
        """The name of its court. An added case is from the court whose law this is."""
        return self.docket.court(self.position)

    @property
    def date(self) -> int:
        """Its date, as a number like 19820601. An added or undated case is later than any other."""
        return self.docket.date(self.position)


@dataclass(frozen=True, eq=False)
class Cases:
    """What a definition reasons from, in an `algebra`. Iterating gives each `PastCase`, in
    order.

    Stored cases are rows of `ranks` with `outcomes`; `reasons` and `blanks` are by row, and each
    has one of the `positions` in a `docket`. All are present unless `presence` says otherwise.
    `added` ones come last.
    """

    algebra: Algebra
    ranks: Array
    outcomes: Array
    reasons: Mapping[int, Mapping[int, int]] = field(default_factory=dict)
    blanks: Array | None = None
    presence: Sequence[Truth] | None = None
    added: tuple[PastCase, ...] = ()
    docket: Docket = field(default_factory=Docket)
    positions: Array | None = None
    _worked_out: dict[object, object] = field(default_factory=dict, init=False)

    def present(self, row: int) -> Truth:
        """Return the truth of: the stored case in this `row` is present."""
        return self.algebra.true if self.presence is None else self.presence[row]

    def _positions(self) -> Array:
        return np.arange(len(self.ranks)) if self.positions is None else self.positions

    def _stored(self) -> list[PastCase]:
        algebra, found = self.algebra, []
        valued = frozenset(algebra.vocabulary.valued)
        rows = zip(self.ranks.tolist(), self.outcomes.tolist(), self._positions().tolist())
        for row, (ranks, x, position) in enumerate(rows):
            stated, uncited = None, frozenset[int]()
            if (named := self.reasons.get(row)) is not None:
                own = (named.get(i, rank if i in valued else 0) for i, rank in enumerate(ranks))
                stated, uncited = algebra.point(own), valued.difference(named)
            situation, present = algebra.point(ranks), self.present(row)
            found.append(PastCase(situation, x, present, stated, uncited, self.docket, position))
        return found

    def __iter__(self) -> Iterator[PastCase]:
        yield from self.once(Cases._stored)
        yield from self.added

    def some(self, condition: Callable[[PastCase], Truth]) -> Truth:
        """Return the truth of: some case is present and meets the `condition`."""
        return self.algebra.any(case.present & condition(case) for case in self)

    @property
    def factors(self) -> list[str]:
        """The names of the factors."""
        return [feature.name for feature in self.algebra.vocabulary if feature.kind == "factor"]

    @property
    def dimensions(self) -> list[str]:
        """The names of the dimensions, which are the features with ordered values."""
        return [f.name for f in self.algebra.vocabulary if f.kind in ("numeric", "ordered")]

    def favouring(self, outcome: int) -> list[str]:
        """Return the names of the factors that favour the `outcome`, which is 0 or 1."""
        return favouring(self.algebra.vocabulary, outcome)

    def binds(self, higher: str | None, lower: str | None) -> bool:
        """Return whether the court `higher` is the court `lower`, or is above it."""
        return self.docket.binds(higher, lower)

    def adding(
        self, situation: Point, outcome: Sequence[Truth], reason: Point | None = None
    ) -> "Cases":
        """Return these cases and one more on `situation`, whose `outcome` is a truth for each
        possible one. It may state a `reason`."""
        new = (
            PastCase(situation, x, truth, reason, docket=self.docket)
            for x, truth in enumerate(outcome)
            if truth.literal != FALSE
        )
        return replace(self, added=(*self.added, *new))

    def only(self, kept: Sequence[Truth]) -> "Cases":
        """Return these cases, each present only where its truth among the `kept` ones holds too."""
        stored = len(self.ranks)
        presence = [self.present(row) & truth for row, truth in enumerate(kept[:stored])]
        added = (replace(c, present=c.present & t) for c, t in zip(self.added, kept[stored:]))
        return replace(self, presence=presence, added=tuple(added))

    def without(self, situation: Point, outcome: Sequence[Truth], last: bool = False) -> "Cases":
        """Return these cases without those on `situation` that have an `outcome` whose truth holds.
        With `last`, those come at the end instead. A case with blanks is on no situation."""
        blank = () if self.blanks is None else set(np.flatnonzero(self.blanks.any(axis=1)).tolist())
        gone = [
            self.algebra.false if at in blank else outcome[c.outcome] & c.situation.same(situation)
            for at, c in enumerate(self)
        ]
        rest = self.only([~truth for truth in gone])
        moved = (replace(c, present=c.present & t) for c, t in zip(self, gone) if last)
        return replace(rest, added=(*rest.added, *(c for c in moved if c.present.literal != FALSE)))

    def take(self, rows: Array) -> "Cases":
        """Return only these stored `rows`."""
        at = rows.tolist()
        return replace(
            self,
            ranks=self.ranks[rows],
            outcomes=self.outcomes[rows],
            reasons={new: self.reasons[old] for new, old in enumerate(at) if old in self.reasons},
            blanks=None if self.blanks is None else self.blanks[rows],
            presence=self.presence and list(map(self.present, at)),
            added=(),
            positions=self._positions()[rows],
        )

    def once(self, work: Callable[["Cases"], T]) -> T:
        """Return `work(cases)`, which is computed only once."""
        if work not in self._worked_out:
            self._worked_out[work] = work(self)
        return cast(T, self._worked_out[work])


Opposed = tuple[Array, Array, Array, Array]


class Refits(InputError):
    """A definition was given other cases than those that it was fitted to."""


class Definition:
    """What a reasoner concludes. Subclass it, or decorate a function with `cbr.definition`."""

    title = "your reasoner"
    values: Mapping[str, Iterable[float]] = {}  # numbers that it compares dimensions with
    symmetric = False  # renaming the factors renames its answers, and nothing more
    fitted = False  # it holds what one set of cases taught, and raises `Refits` if they change

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        """Return, for each outcome from the lowest, the truth of: the `cases` lead to it for the
        `query`.

        The query is decided where exactly one does, open where none does, and else in conflict.
        """
        raise NotImplementedError

    def opposed(self, cases: Cases) -> Iterator[Opposed]:
        """Yield the stored `cases` that may conflict, as (rows, their levels, other rows, their
        levels).

        Two conflict if the first's levels are all at most the other's. By default, twins do.
        """
        rows = np.arange(len(cases.ranks))
        levels = np.c_[cases.ranks, -cases.ranks]
        yield rows, np.c_[levels, 1 - cases.outcomes], rows, np.c_[levels, -cases.outcomes]

    @property
    def opposes_twins(self) -> bool:
        """Whether it leaves `opposed` as it is, so that only twins conflict."""
        return type(self).opposed is Definition.opposed

    def possibly_opposed(self, cases: Cases) -> Iterator[Opposed]:
        """Yield the tables of `opposed` for the `cases` that conflict for some filling of their
        blanks."""
        if cases.blanks is not None:
            raise InputError(f"{self.title} takes no blanks.")
        return self.opposed(cases)

    def includes(self, larger: Point, smaller: Point) -> Truth:
        """Return the truth of: `larger` is at least as specific as `smaller`."""
        raise self._not_aacbr("specificity belongs")

    def nearest(self, cases: Cases, query: Point, outcome: int) -> Truth:
        """Return the truth of: of the `cases` that `query` includes, a most specific one has this
        `outcome`."""
        raise self._not_aacbr("nearest cases belong")

    def _not_aacbr(self, subject: str) -> InputError:
        return InputError(f"{subject} to AA-CBR, and not to {self.title}. See {option('model')}.")
