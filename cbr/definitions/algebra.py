"""The Boolean algebra that definitions are written in.

Constants fold as a definition runs, so on known cases it computes. With an unknown situation it
builds a circuit, which bitsets or a solver then read; with unknown presence, for all casebases.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NoReturn, Protocol, TypeVar, cast

import numpy as np

from bcl.errors import InputError
from bcl.options import option
from bcl.space.numbers import Array
from bcl.space.vocabulary import Vocabulary
from bcl.syntax.terms import rank_bounds

T = TypeVar("T")
TRUE, FALSE = 1, -1  # literals are as in DIMACS

Bits = tuple[int, ...]  # a rank's literals, least significant first
Ranks = tuple[int | Bits, ...]  # of a situation; they stand for it as the key of a cache


class Circuit(Protocol):
    """What an algebra needs of a circuit: new inputs, and AND gates over literals."""

    def input(self) -> int: ...
    def all(self, literals: Iterable[int], /) -> int: ...


class Symbolic:
    """A value that the solver chooses. Python cannot know it, so it must not test, hash or print
    it: whatever Python decided would be proved in place of what was meant."""

    __slots__ = ()

    def __bool__(self) -> NoReturn:
        raise TypeError("write &, |, ~ and .implies(...), not and, or, not, in and if")

    def __hash__(self) -> NoReturn:
        raise TypeError("this value is not known, so no set or dict can hold it. Compare with ==")

    def __str__(self) -> NoReturn:
        raise TypeError("this value is not known, so it has no text. Compare with ==")


class Truth(Symbolic):
    """True, false or not yet known: a `literal` of a `circuit`. Combine with `&`, `|`, `~` and
    `implies`. `==` and `!=` give a truth too."""

    __slots__ = ("circuit", "literal")

    def __init__(self, circuit: Circuit, literal: int) -> None:
        self.circuit, self.literal = circuit, literal

    def __invert__(self) -> "Truth":
        return Truth(self.circuit, -self.literal)

    def __and__(self, other: "Truth") -> "Truth":
        return Truth(self.circuit, self.circuit.all((self.literal, other.literal)))

    def __or__(self, other: "Truth") -> "Truth":
        return Truth(self.circuit, -self.circuit.all((-self.literal, -other.literal)))

    def implies(self, other: "Truth") -> "Truth":
        """Return the truth of: this is false, or `other` is true."""
        return ~self | other

    def iff(self, other: "Truth") -> "Truth":
        """Return the truth of: this and `other` are both true or both false."""
        return self.implies(other) & other.implies(self)

    def __eq__(self, other: object) -> "Truth":  # type: ignore[override]
        if isinstance(other, bool):
            return self if other else ~self
        if not isinstance(other, Truth):
            raise TypeError("compare a truth only with another truth")
        return self.iff(other)

    def __ne__(self, other: object) -> "Truth":  # type: ignore[override]
        return ~(self == other)


class Algebra:
    """Truths of a `circuit` about situations over a `vocabulary`."""

    def __init__(self, circuit: Circuit, vocabulary: Vocabulary) -> None:
        self.circuit, self.vocabulary = circuit, vocabulary
        self.true, self.false = Truth(circuit, TRUE), Truth(circuit, FALSE)
        self.assumed: list[Truth] = []  # what ties its variables to their meanings
        self.reaches = cache(self._reaches)

    def constant(self, value: object) -> Truth:
        """Return the truth of a Python `value`."""
        return self.true if value else self.false

    def variable(self) -> Truth:
        """Return a new unknown truth."""
        return Truth(self.circuit, self.circuit.input())

    def all(self, truths: Iterable[Truth]) -> Truth:
        """Return the truth of: each of the `truths` holds."""
        literals = []
        for truth in truths:
            if truth.literal == FALSE:
                return self.false
            literals.append(truth.literal)
        return Truth(self.circuit, self.circuit.all(literals))

    def any(self, truths: Iterable[Truth]) -> Truth:
        """Return the truth of: at least one of the `truths` holds."""
        return ~self.all(~truth for truth in truths)

    def counts(self, truths: Iterable[Truth]) -> list[Truth]:
        """Return, for 0, 1, 2, …, the truth of: at least so many of the `truths` hold."""
        reached = [self.true]
        for truth in truths:
            more = zip(reached, [*reached[1:], self.false])
            reached = [self.true, *(already | (fewer & truth) for fewer, already in more)]
        return reached

    def fewer(self, first: Iterable[Truth], second: Iterable[Truth]) -> Truth:
        """Return the truth of: fewer of the `first` hold than of the `second`."""
        left, right = self.counts(first), self.counts(second)
        return self.any(~a & b for a, b in zip(left + [self.false] * len(right), right))

    def exactly_one(self, truths: Sequence[Truth]) -> list[Truth]:
        """Return, for each of the `truths`, the truth of: it holds, and no other does."""
        seen = twice = self.false
        for truth in truths:
            seen, twice = seen | truth, twice | (seen & truth)
        return [truth & ~twice for truth in truths]

    def _reaches(self, bits: Bits, rank: int) -> Truth:
        if rank <= 0 or rank >> len(bits):
            return self.constant(rank <= 0)
        half, top = 1 << len(bits) - 1, Truth(self.circuit, bits[-1])
        rest = self.reaches(bits[:-1], rank % half)
        return top & rest if rank >= half else top | rest

    def point(self, ranks: Iterable[int]) -> "Point":
        """Return the known situation with these `ranks`."""
        return Point(self, tuple(map(int, ranks)))

    def unknown(self) -> "Point":
        """Return a new situation, which may be any."""
        widths = (feature.width for feature in self.vocabulary)
        point = Point(self, tuple(tuple(self.circuit.input() for _ in range(w)) for w in widths))
        self.assumed += [~point.reaches(i, self.vocabulary[i].size) for i in self.vocabulary.valued]
        return point


@dataclass(frozen=True, eq=False)
class Point(Symbolic):
    """A situation in an `algebra`. Each of its `ranks` is a number, or bits if it is unknown.

    `point[name]` is the truth of "this factor is present", and `==` that of "it is the same".
    """

    algebra: Algebra = field(repr=False)
    ranks: Ranks

    def __eq__(self, other: object) -> Truth:  # type: ignore[override]
        if not isinstance(other, Point):
            raise TypeError("compare a situation only with another situation")
        return self.same(other)

    def __ne__(self, other: object) -> Truth:  # type: ignore[override]
        return ~(self == other)

    @property
    def known(self) -> bool:
        """Whether it has no unknown feature."""
        return tuple not in map(type, self.ranks)

    def __getitem__(self, name: str) -> Truth:
        return self.reaches(self.algebra.vocabulary.factor(name), 1)

    def has(self, name: str, relation: str, value: object) -> Truth:
        """Return the truth of: the feature `name` stands in a `relation` (=, !=, >=, >, <= or <) to
        a `value`."""
        if relation == "!=":
            return ~self.has(name, "=", value)
        index = self.algebra.vocabulary.index(name)
        low, high = rank_bounds(self.algebra.vocabulary[index], relation, value)
        return self.reaches(index, low) & ~self.reaches(index, high + 1)

    def reaches(self, index: int, rank: int) -> Truth:
        """Return the truth of: the feature at `index` has at least this `rank`."""
        own = self.ranks[index]
        if isinstance(own, int):
            return self.algebra.constant(own >= rank)
        return self.algebra.reaches(own, rank)

    def at_most(self, other: "Point", index: int) -> Truth:
        """Return the truth of: the feature at `index` is no higher here than in `other`."""
        own, theirs = self.ranks[index], other.ranks[index]
        if isinstance(own, int):
            return other.reaches(index, own)
        if isinstance(theirs, int):
            return ~self.reaches(index, theirs + 1)
        result, circuit = self.algebra.true, self.algebra.circuit
        for a, b in ((Truth(circuit, a), Truth(circuit, b)) for a, b in zip(own, theirs) if a != b):
            result = (~a & b) | (a.implies(b) & result)
        return result

    def differences(self, other: "Point") -> list[Truth]:
        """Return, for each feature, the truth of: it has another value in `other`."""
        indices = range(len(self.ranks))
        return [~(self.at_most(other, i) & other.at_most(self, i)) for i in indices]

    def same(self, other: "Point") -> Truth:
        """Return the truth of: this is the situation `other`."""
        return ~self.algebra.any(self.differences(other))


@dataclass(frozen=True, eq=False)
class PastCase(Symbolic):
    """A `situation` with its `outcome`'s number, from 0. It counts only where it is `present`."""

    situation: Point
    outcome: int
    present: Truth

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("compare two cases by their situations and outcomes")


@dataclass(frozen=True, eq=False)
class Cases:
    """What a definition reasons from, in an `algebra`. Iterating gives each `PastCase`, in
    order.

    Stored cases are rows of `ranks` with `outcomes`; `reasons` and `blanks` are by row. All are
    present unless `presence` says otherwise. `added` ones come last.
    """

    algebra: Algebra
    ranks: Array
    outcomes: Array
    reasons: Mapping[int, Mapping[int, int]] = field(default_factory=dict)
    blanks: Array | None = None
    presence: Sequence[Truth] | None = None
    added: tuple[PastCase, ...] = ()
    _worked_out: dict[object, object] = field(default_factory=dict, init=False)

    def present(self, row: int) -> Truth:
        """Return the truth of: the stored case in this `row` is present."""
        return self.algebra.true if self.presence is None else self.presence[row]

    def __iter__(self) -> Iterator[PastCase]:
        for row, (ranks, x) in enumerate(zip(self.ranks.tolist(), self.outcomes.tolist())):
            yield PastCase(self.algebra.point(ranks), x, self.present(row))
        yield from self.added

    def some(self, condition: Callable[[PastCase], Truth]) -> Truth:
        """Return the truth of: some case is present and meets the `condition`."""
        return self.algebra.any(case.present & condition(case) for case in self)

    def adding(self, situation: Point, outcome: Sequence[Truth]) -> "Cases":
        """Return these cases and one more on `situation`, whose `outcome` is a truth for each
        possible one."""
        new = (PastCase(situation, x, t) for x, t in enumerate(outcome) if t.literal != FALSE)
        return replace(self, added=(*self.added, *new))

    def take(self, rows: Array) -> "Cases":
        """Return only these stored `rows`."""
        at = rows.tolist()
        reasons = {new: self.reasons[old] for new, old in enumerate(at) if old in self.reasons}
        blanks = None if self.blanks is None else self.blanks[rows]
        presence = self.presence and list(map(self.present, at))
        return Cases(self.algebra, self.ranks[rows], self.outcomes[rows], reasons, blanks, presence)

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
