"""The language in which properties are declared.

A property is an ordinary function. The search and the checker run it on symbolic values, and the
replay runs the same function on the real reasoner.
"""

import dis
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import CodeType
from typing import Any, NoReturn

from bcl.errors import InputError
from cbr.definitions.algebra import FALSE, Algebra, Symbolic, Truth

State = Any  # a situation, in whatever form the world holds it
Literals = tuple[int, ...]  # one for each outcome
Added = tuple[tuple[State, Literals], ...]


class World(ABC):
    """What the questions of a property mean: symbolically, or on a real reasoner."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra, self.vocabulary = algebra, algebra.vocabulary

    def truth(self, literal: int) -> Truth:
        return Truth(self.algebra.circuit, literal)

    def literals(self, outcome: object) -> Literals:
        if isinstance(outcome, Outcome):
            return outcome.t
        if isinstance(outcome, Chosen):
            raise TypeError("a parameter is a situation unless it is annotated: o: cbr.Outcome")
        own, count = self.vocabulary.outcome(outcome), len(self.vocabulary.outcomes)
        return tuple(self.algebra.constant(x == own).literal for x in range(count))

    def any_outcome(self) -> Literals:
        """Return an unknown outcome: the highest whose variable is true, or else the lowest."""
        chosen = [
            self.algebra.true,
            *(self.algebra.variable() for _ in self.vocabulary.outcomes[1:]),
        ]
        return tuple(
            (own & ~self.algebra.any(chosen[x + 1 :])).literal for x, own in enumerate(chosen)
        )

    @abstractmethod
    def outcome(self, added: Added, case: State) -> Literals: ...

    @abstractmethod
    def same(self, first: State, second: State) -> int: ...

    @abstractmethod
    def contains(self, case: State, x: int) -> int: ...

    @abstractmethod
    def nearest(self, case: State, x: int) -> int: ...

    @abstractmethod
    def forced(self, case: State, x: int) -> int: ...

    @abstractmethod
    def includes(self, larger: State, smaller: State) -> int: ...

    @abstractmethod
    def stronger(self, upper: State, lower: State) -> int: ...


@dataclass(frozen=True, eq=False)
class Chosen(Symbolic):
    """A situation in a property, which a `world` holds as a `state`. `==` and `!=` compare it with
    another. It offers nothing else, so a property means the same when it is proved and replayed."""

    world: World
    state: State

    def __eq__(self, other: object) -> Truth:  # type: ignore[override]
        return self.world.truth(self.world.same(self.state, _state(other)))

    def __ne__(self, other: object) -> Truth:  # type: ignore[override]
        return ~(self == other)


def _state(case: object) -> State:
    if not isinstance(case, Chosen):
        raise TypeError("a situation in a property must be one of the property's parameters")
    return case.state


@dataclass(frozen=True, eq=False)
class Outcome(Symbolic):
    """An outcome in a property: in a `world`, `t` has a literal for each possible one. Compare with
    `==` and `!=`, to another outcome or to an outcome's name."""

    world: World
    t: Literals

    def _among(self, outcomes: slice) -> Truth:
        return self.world.algebra.any(self.world.truth(t) for t in self.t[outcomes] if t != FALSE)

    def __eq__(self, other: object) -> Truth:  # type: ignore[override]
        truth, theirs = self.world.truth, self.world.literals(other)
        pairs = (pair for pair in zip(self.t, theirs) if pair != (FALSE, FALSE))
        return self.world.algebra.all(truth(a).iff(truth(b)) for a, b in pairs)

    def __ne__(self, other: object) -> Truth:  # type: ignore[override]
        return ~(self == other)

    def __gt__(self, other: object) -> Truth:
        """Return the truth of: both are decided, and this one is higher on the scale."""
        theirs, truth = Outcome(self.world, self.world.literals(other)), self.world.truth
        lower = (truth(own) & theirs._among(slice(x)) for x, own in enumerate(self.t))
        return self.world.algebra.any(lower)

    @property
    def decided(self) -> Truth:
        """The truth of: this is some outcome, and not "?"."""
        return self._among(slice(None))

    @property
    def opposite(self) -> "Outcome":
        """The other outcome. On a longer scale it stands for any other."""
        others = (
            self._among(slice(x)) | self._among(slice(x + 1, None)) for x in range(len(self.t))
        )
        return Outcome(self.world, tuple(truth.literal for truth in others))


@dataclass(frozen=True, eq=False)
class Subject(Symbolic):
    """The reasoner under examination. `r(case)` is its prediction."""

    world: World
    added: Added = ()

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("compare two reasoners by their predictions, as in r(a) == other(a)")

    def __call__(self, case: Chosen) -> Outcome:
        return Outcome(self.world, self.world.outcome(self.added, _state(case)))

    def add(self, case: Chosen, outcome: object) -> "Subject":
        """Return the reasoner with one more case. An undecided outcome adds nothing."""
        return Subject(self.world, (*self.added, (_state(case), self.world.literals(outcome))))

    def _for(self, ask: Callable[[State, int], int], case: Chosen, outcome: object) -> Truth:
        if self.added:
            raise TypeError("after add(), a property may ask only for predictions")
        truth, wanted, state = self.world.truth, self.world.literals(outcome), _state(case)
        return self.world.algebra.any(truth(t) & truth(ask(state, x)) for x, t in enumerate(wanted))

    def contains(self, case: Chosen, outcome: object) -> Truth:
        """Return the truth of: the casebase has this `case` with this `outcome`."""
        return self._for(self.world.contains, case, outcome)

    def nearest(self, case: Chosen, outcome: object) -> Truth:
        """Return the truth of: some case that is nearest to this `case` has this `outcome`
        (AA-CBR)."""
        return self._for(self.world.nearest, case, outcome)

    def forced(self, case: Chosen, outcome: object) -> Truth:
        """Return the truth of: some precedent forces this `outcome` on this `case`."""
        return self._for(self.world.forced, case, outcome)

    def includes(self, larger: Chosen, smaller: Chosen) -> Truth:
        """Return the truth of: `larger` is at least as specific as `smaller` (AA-CBR)."""
        return self.world.truth(self.world.includes(_state(larger), _state(smaller)))

    def stronger(self, upper: Chosen, lower: Chosen) -> Truth:
        """Return the truth of: `upper` is at least as favourable to outcome 1 as `lower`."""
        return self.world.truth(self.world.stronger(_state(upper), _state(lower)))


def _tests_identity(code: CodeType, outer: Sequence[str], helper: bool) -> bool:
    """Return whether this `code` applies `is` or `id` to anything but constants, globals and the
    `outer` function's variables. Python lets no object refuse that test, so it is found in the
    code. A `helper` may also compare anything with those, as it may have options of its own."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    known = [
        step.opname in ("LOAD_CONST", "LOAD_GLOBAL")
        or (step.opname == "LOAD_DEREF" and step.argval in outer)
        for step in steps
    ]
    for at, step in enumerate(steps):
        if step.opname == "IS_OP" and not (any if helper else all)(known[at - 2 : at]):
            return True
        if step.opname.endswith("_NONE") and not (helper or known[at - 1]):
            return True
        if step.opname == "LOAD_GLOBAL" and step.argval == "id":
            return True
    inner = (own for own in code.co_consts if isinstance(own, CodeType))
    return any(_tests_identity(own, outer, helper) for own in inner)


def _code(holds: Callable[..., object]) -> list[CodeType]:
    """Return the code of a property, and then that of the functions in its file that it names."""
    while isinstance(holds, partial):
        holds = holds.func
    found = [inspect.unwrap(holds if inspect.isroutine(holds) else type(holds).__call__)]
    for function in found if hasattr(found[0], "__code__") else ():
        file, used = function.__code__.co_filename, []
        with suppress(ValueError):  # a variable that it names may have no value yet
            used = [
                value for part in inspect.getclosurevars(function)[:2] for value in part.values()
            ]
        for other in used:
            local = inspect.isfunction(other) and other.__code__.co_filename == file
            if local and other not in found:
                found.append(other)
    return [function.__code__ for function in found if hasattr(function, "__code__")]


@dataclass(frozen=True)
class Property:
    """`holds(r, ...)` must be true for all values of its other parameters. A parameter that is
    annotated `Outcome` ranges over the outcomes, and any other over situations."""

    holds: Callable[..., Truth]
    situations: Sequence[str] = field(init=False)
    outcomes: Sequence[str] = field(init=False)

    def __post_init__(self) -> None:
        if not callable(self.holds):
            raise InputError("a property is one of the built-in names, or a function.")
        codes = enumerate(_code(self.holds))
        if any(_tests_identity(code, code.co_freevars, helper=at > 0) for at, code in codes):
            raise InputError(
                "a property cannot use `is` or `id`, which Python decides without the solver. Write"
                " a == b, or ~r(a).decided for an outcome that is None."
            )
        parameters = list(inspect.signature(self.holds).parameters.values())[1:]
        outcomes = [p.name for p in parameters if "Outcome" in str(p.annotation)]
        object.__setattr__(self, "outcomes", outcomes)
        object.__setattr__(
            self, "situations", [p.name for p in parameters if p.name not in outcomes]
        )

    @property
    def name(self) -> str:
        return str(getattr(self.holds, "__name__", "given")).replace("_", "-")

    @property
    def statement(self) -> str:
        return " ".join((self.holds.__doc__ or "").split())

    def violation(self, world: World, states: Sequence[State], chosen: Sequence[Literals]) -> int:
        """Return the literal for: it fails on these `states` and `chosen` outcomes."""
        situations = {name: Chosen(world, state) for name, state in zip(self.situations, states)}
        outcomes = {name: Outcome(world, t) for name, t in zip(self.outcomes, chosen)}
        truth = self.holds(Subject(world), **situations, **outcomes)
        if not isinstance(truth, Truth):
            raise TypeError("a property must return a comparison of outcomes, such as r(a) == r(b)")
        return -truth.literal
