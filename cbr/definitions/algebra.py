"""The Boolean algebra that definitions are written in.

Constants fold as a definition runs, so on known cases it computes. With an unknown situation it
builds a circuit, which bitsets or a solver then read; with unknown presence, for all casebases.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NoReturn, Protocol

from bcl.errors import InputError
from bcl.space.vocabulary import Vocabulary
from bcl.syntax.terms import rank_bounds
from cbr.definitions.aspects import as_side, side

TRUE, FALSE = 1, -1  # literals are as in DIMACS

Bits = tuple[int, ...]  # a rank's literals, least significant first
Ranks = tuple[int | Bits, ...]  # of a situation; they stand for it as the key of a cache


class Circuit(Protocol):
    """What an algebra needs of a circuit: new inputs, and AND gates over literals."""

    def input(self) -> int: ...
    def all(self, literals: Iterable[int], /) -> int: ...


def instead(advice: str) -> Callable[..., NoReturn]:
    """Return a method for an operation that is not supported, which says what to write."""

    def refuse(*_: object) -> NoReturn:
        raise TypeError(advice)

    return refuse


def lacking(owner: str, advice: str) -> Callable[[object, str], NoReturn]:
    """Return a `__getattr__` for an `owner`, which says what to write in place of a name."""

    def refuse(_: object, name: str) -> NoReturn:
        raise AttributeError(f"{owner} has no {name}. {advice}")

    return refuse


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
    premises: tuple["Truth", ...] = ()

    def __init__(self, circuit: Circuit, literal: int) -> None:
        self.circuit, self.literal = circuit, literal

    def __invert__(self) -> "Truth":
        return Truth(self.circuit, -self.literal)

    def __and__(self, other: "Truth") -> "Truth":
        return Truth(self.circuit, self.circuit.all((self.literal, _literal(other))))

    def __or__(self, other: "Truth") -> "Truth":
        return Truth(self.circuit, -self.circuit.all((-self.literal, -_literal(other))))

    __rand__, __ror__ = __and__, __or__
    __rshift__ = __le__ = instead("write p.implies(q)")
    __xor__ = instead("write p != q")
    __add__ = __radd__ = instead("truths cannot be added up. Use algebra.counts or algebra.fewer")

    def implies(self, other: "Truth") -> "Truth":
        """Return the truth of: this is false, or `other` is true."""
        found = Implication(self.circuit, (~self | other).literal)
        found.premises = (self, *other.premises)
        return found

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


class Implication(Truth):
    """A truth that holds wherever one of its `premises` does not."""

    __slots__ = ("premises",)


def _literal(truth: object) -> int:
    """Return the literal of a `truth`. Python's own are refused, since ~True is -2."""
    if not isinstance(truth, Truth):
        raise TypeError(
            f"&, |, all, any and implies join truths, and not a {type(truth).__name__}. Put"
            " brackets around each comparison, as in (r(a) == x) & (r(b) == x), or use"
            " algebra.constant"
        )
    return truth.literal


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
            if (literal := _literal(truth)) == FALSE:
                return self.false
            literals.append(literal)
        return Truth(self.circuit, self.circuit.all(literals))

    def any(self, truths: Iterable[Truth]) -> Truth:
        """Return the truth of: at least one of the `truths` holds."""
        return ~self.all(Truth(self.circuit, -_literal(truth)) for truth in truths)

    def counts(self, truths: Iterable[Truth], most: int | None = None) -> list[Truth]:
        """Return, for 0, 1, 2 and so on, the truth of: at least so many of the `truths` hold. The
        list ends at `most` if that is given, and otherwise at their number."""
        reached = [self.true]
        for truth in truths:
            more = islice(zip(reached, [*reached[1:], self.false]), most)
            reached = [self.true, *(already | (fewer & truth) for fewer, already in more)]
        return reached if most is None else reached + [self.false] * (most + 1 - len(reached))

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
    `a <= b` says that `b` has all the factors of `a`, and the same values.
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

    __iter__ = __len__ = __contains__ = __and__ = __or__ = __sub__ = __xor__ = instead(
        'a situation is no set here. Ask about each factor, as in situation["a"]'
    )

    def __le__(self, other: "Point") -> Truth:
        parts = (
            self.at_most(other, i)
            & (self.algebra.true if f.kind == "factor" else other.at_most(self, i))
            for i, f in enumerate(self.algebra.vocabulary)
        )
        return self.algebra.all(parts)

    def __lt__(self, other: "Point") -> Truth:
        return (self <= other) & (self != other)

    def has(self, name: str, relation: str, value: object) -> Truth:
        """Return the truth of: the feature `name` stands in a `relation` (=, !=, >=, >, <= or <) to
        a `value`."""
        if relation == "!=":
            return ~self.has(name, "=", value)
        if relation not in ("=", ">=", ">", "<=", "<"):
            raise InputError(f"{relation!r} is no relation. Write =, !=, >=, >, <= or <.")
        feature = self.algebra.vocabulary[index := self.algebra.vocabulary.index(name)]
        if feature.kind == "numeric" and not feature.cell_of(feature.number(value)) % 2:
            raise InputError(
                f"{value} is not among the known values of {name!r}. Declare it, as in"
                f" cbr.definition(function, {{{name!r}: [{value}]}})."
            )
        return self.between(index, *rank_bounds(feature, relation, value))

    def between(self, index: int, low: int, high: int) -> Truth:
        """Return the truth of: the feature at `index` has a rank from `low` to `high`."""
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

    def extreme(self, other: "Point", index: int, lowest: bool) -> int | Bits:
        """Return the `lowest`, or else the highest, of the ranks that the feature at `index` has
        here and in `other`."""
        own, theirs = self.ranks[index], other.ranks[index]
        if isinstance(own, int) and isinstance(theirs, int):
            return min(own, theirs) if lowest else max(own, theirs)
        mine = self.at_most(other, index) if lowest else other.at_most(self, index)
        pairs = zip(self._bits(index), other._bits(index))
        return tuple(((mine & a) | (~mine & b)).literal for a, b in pairs)

    def _bits(self, index: int) -> list[Truth]:
        own, algebra = self.ranks[index], self.algebra
        if isinstance(own, int):
            return [
                algebra.constant(own >> at & 1) for at in range(algebra.vocabulary[index].width)
            ]
        return [Truth(algebra.circuit, bit) for bit in own]

    def stronger(self, other: "Point", outcome: int = 1, on: Iterable[str] | None = None) -> Truth:
        """Return the truth of: this is at least as favourable to the `outcome`, 0 or 1, as `other`
        is, `on` each of the features named or else on all. Categories must be equal."""
        vocabulary, parts = self.algebra.vocabulary, []
        names = [on] if isinstance(on, str) else on
        for index in range(len(vocabulary)) if names is None else map(vocabulary.index, names):
            category = vocabulary[index].kind == "category"
            upward = category or side(vocabulary[index]) == as_side(outcome)
            if upward:
                parts.append(other.at_most(self, index))
            if category or not upward:
                parts.append(self.at_most(other, index))
        return self.algebra.all(parts)

    def differences(self, other: "Point") -> list[Truth]:
        """Return, for each feature, the truth of: it has another value in `other`."""
        indices = range(len(self.ranks))
        return [~(self.at_most(other, i) & other.at_most(self, i)) for i in indices]

    def same(self, other: "Point") -> Truth:
        """Return the truth of: this is the situation `other`."""
        return ~self.algebra.any(self.differences(other))
