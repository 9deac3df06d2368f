"""The language in which properties are declared.

A property is an ordinary function. The search runs it on symbolic values, and the replay runs
the same function on the real reasoner.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from bcl.order import Order
from bcl.states import State
from bcl.vocabulary import Vocabulary
from solvers.circuit import Circuit, constant

Pair = tuple[int, int]  # literals for t(0) and t(1)
Added = tuple[tuple[State, Pair], ...]


@dataclass(frozen=True)
class Truth:
    """Combine with `&`, `|`, `~` and `.implies`."""

    circuit: Circuit
    literal: int

    def __invert__(self) -> "Truth":
        return Truth(self.circuit, -self.literal)

    def __and__(self, other: "Truth") -> "Truth":
        return Truth(self.circuit, self.circuit.and_(self.literal, other.literal))

    def __or__(self, other: "Truth") -> "Truth":
        return ~(~self & ~other)

    def implies(self, other: "Truth") -> "Truth":
        return ~self | other

    def __bool__(self) -> NoReturn:
        raise TypeError("in a property, write &, |, ~ and .implies(...), not and, or, not and if")


class World(ABC):
    """What the questions of a property mean: symbolically, or on a real reasoner."""

    def __init__(self, vocabulary: Vocabulary, circuit: Circuit | None = None) -> None:
        self.vocabulary, self.circuit = vocabulary, circuit or Circuit()

    def pair(self, outcome: object) -> Pair:
        if isinstance(outcome, Outcome):
            return outcome.t
        x = self.vocabulary.outcome(outcome)
        return constant(x == 0), constant(x == 1)

    @abstractmethod
    def outcome(self, added: Added, case: State) -> Pair: ...

    @abstractmethod
    def contains(self, case: State, x: int) -> int: ...

    @abstractmethod
    def nearest(self, case: State, x: int) -> int: ...

    @abstractmethod
    def forced(self, case: State, x: int) -> int: ...

    @abstractmethod
    def includes(self, larger: State, smaller: State) -> int: ...

    def stronger(self, upper: State, lower: State) -> int:
        sided = self.sided()
        return Order.of_strength(sided).holds(lower.seen_as(sided), upper.seen_as(sided))

    @abstractmethod
    def sided(self) -> Vocabulary:
        """The vocabulary with a side for every feature."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """Compare with `==` and `!=`, to another outcome or to an outcome's name."""

    world: World
    t: Pair

    def __eq__(self, other: object) -> Truth:  # type: ignore[override]
        circuit = self.world.circuit
        return Truth(circuit, circuit.all(map(circuit.same, self.t, self.world.pair(other))))

    def __ne__(self, other: object) -> Truth:  # type: ignore[override]
        return ~(self == other)

    @property
    def decided(self) -> Truth:
        return Truth(self.world.circuit, self.world.circuit.any(self.t))

    @property
    def opposite(self) -> "Outcome":
        return Outcome(self.world, (self.t[1], self.t[0]))


@dataclass(frozen=True)
class Subject:
    """The reasoner under examination. `r(case)` is its prediction."""

    world: World
    added: Added = ()

    def __call__(self, case: State) -> Outcome:
        return Outcome(self.world, self.world.outcome(self.added, case))

    def add(self, case: State, outcome: object) -> "Subject":
        """The reasoner with one more case. An undecided outcome adds nothing."""
        return Subject(self.world, (*self.added, (case, self.world.pair(outcome))))

    def _for(self, ask: Callable[[State, int], int], case: State, outcome: object) -> Truth:
        if self.added:
            raise TypeError("after add(), a property may ask only for predictions")
        circuit, wanted = self.world.circuit, self.world.pair(outcome)
        return Truth(circuit, circuit.any(circuit.and_(wanted[x], ask(case, x)) for x in (0, 1)))

    def contains(self, case: State, outcome: object) -> Truth:
        """The casebase has this case with this outcome."""
        return self._for(self.world.contains, case, outcome)

    def nearest(self, case: State, outcome: object) -> Truth:
        """Some nearest case has this outcome (AA-CBR)."""
        return self._for(self.world.nearest, case, outcome)

    def forced(self, case: State, outcome: object) -> Truth:
        """Some case, read as a precedent, forces this outcome."""
        return self._for(self.world.forced, case, outcome)

    def includes(self, larger: State, smaller: State) -> Truth:
        """The first is at least as specific as the second (AA-CBR)."""
        return Truth(self.world.circuit, self.world.includes(larger, smaller))

    def stronger(self, upper: State, lower: State) -> Truth:
        """The first is at least as favourable to outcome 1 as the second."""
        return Truth(self.world.circuit, self.world.stronger(upper, lower))


@dataclass(frozen=True)
class Property:
    """`holds(r, ...)` must be true for all values of its other parameters. A parameter that is
    annotated `Outcome` ranges over the two outcomes, and any other over situations."""

    holds: Callable[..., Truth]
    situations: Sequence[str] = field(init=False)
    outcomes: Sequence[str] = field(init=False)

    def __post_init__(self) -> None:
        _, *parameters = inspect.signature(self.holds).parameters.values()
        outcomes = [p.name for p in parameters if "Outcome" in str(p.annotation)]
        object.__setattr__(self, "outcomes", outcomes)
        object.__setattr__(
            self, "situations", [p.name for p in parameters if p.name not in outcomes]
        )

    @property
    def name(self) -> str:
        return self.holds.__name__.replace("_", "-")

    @property
    def statement(self) -> str:
        return " ".join((self.holds.__doc__ or "").split())

    def violation(self, world: World, states: Sequence[State], ones: Sequence[int]) -> int:
        """The literal for "it fails here". Each of `ones` says that an outcome is 1."""
        outcomes = {name: Outcome(world, (-one, one)) for name, one in zip(self.outcomes, ones)}
        truth = self.holds(Subject(world), **dict(zip(self.situations, states)), **outcomes)
        if not isinstance(truth, Truth):
            raise TypeError("a property must return a comparison of outcomes, such as r(a) == r(b)")
        return -truth.literal
