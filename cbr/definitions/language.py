"""The language in which properties are declared.

A property is an ordinary function. The search and the checker run it on symbolic values, and the
replay runs the same function on the real reasoner.
"""

import dis
import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import CodeType
from typing import Any, Literal, NamedTuple, NoReturn

from bcl.errors import InputError
from bcl.options import either
from cbr.definitions.algebra import FALSE, Algebra, Point, Symbolic, Truth, instead, lacking
from cbr.definitions.aspects import note

State = Any  # a situation, in whatever form the world holds it
Literals = tuple[int, ...]  # one for each outcome
Added = tuple[tuple[State, Literals], ...]


class Change(NamedTuple):
    """One change to a casebase. By its `kind`, it adds a `case` with an `outcome` and perhaps a
    `reason`, or it removes the cases on that situation with such an outcome, or moves them last."""

    kind: Literal["add", "remove", "move"]
    case: State
    outcome: Literals
    reason: State | None = None

    def through(self, convert: Callable[[State], State]) -> "Change":
        """Return the same change, with its situations in the form that `convert` gives them."""
        reason = None if self.reason is None else convert(self.reason)
        return self._replace(case=convert(self.case), reason=reason)


class World(ABC):
    """What the questions of a property mean: symbolically, or on a real reasoner. A property of two
    reasoners also has the world of the `second`, in the same algebra."""

    second: "World | None" = None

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

    def has(self, case: State, name: str, relation: str, value: object) -> Truth:
        return self.point(case).has(name, relation, value)

    def outcome(self, added: Added, case: State) -> Literals:
        """Return the prediction once cases are `added` with no reasons. A world may have a quicker
        way for this than for other changes."""
        return self.changed([Change("add", *one) for one in added], case)

    @abstractmethod
    def changed(self, changes: Sequence[Change], case: State) -> Literals: ...

    @abstractmethod
    def point(self, case: State) -> Point: ...

    def same(self, first: State, second: State) -> int:
        return self.point(first).same(self.point(second)).literal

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
    """A situation in a property, which a `world` holds as a `state`. It offers only what means the
    same when a property is proved and when it is replayed."""

    world: World
    state: State

    def __eq__(self, other: object) -> Truth:  # type: ignore[override]
        return self.world.truth(self.world.same(self.state, _state(other)))

    def __ne__(self, other: object) -> Truth:  # type: ignore[override]
        return ~(self == other)

    def __le__(self, other: object) -> Truth:
        return self.world.point(self.state) <= self.world.point(_state(other))

    def __lt__(self, other: object) -> Truth:
        return (self <= other) & (self != other)

    def __getitem__(self, name: str) -> Truth:
        note("names")
        return self.world.point(self.state)[name]

    def has(self, name: str, relation: str, value: object) -> Truth:
        """Return the truth of: the feature `name` stands in a `relation` (=, !=, >=, >, <= or <) to
        a `value`."""
        note("names")
        return self.world.has(self.state, name, relation, value)

    __iter__ = __len__ = __contains__ = instead(
        'a situation in a property is not known. Ask about one factor, as in case["a"]'
    )
    __and__ = __or__ = __sub__ = __xor__ = __add__ = instead(
        "a property cannot build a situation. Take one more parameter, and say how it relates to"
        ' the others, as in (a <= b).implies(...) or b["c"].implies(...)'
    )

    __getattr__ = lacking(
        "a situation in a property", 'Write case["a"], case.has("age", ">=", 18), a == b or a <= b'
    )


def _state(case: object) -> State:
    if not isinstance(case, Chosen):
        raise TypeError(
            "a situation in a property must be one of the property's parameters. To speak of"
            ' particular facts, write (case["a"] & ~case["b"]).implies(...)'
        )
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

    def __lt__(self, other: object) -> Truth:
        return Outcome(self.world, self.world.literals(other)) > self

    __ge__ = __le__ = instead("write (x > y) | (x == y), since an outcome may be undecided")
    __invert__ = instead("write x.opposite for the other outcome, or x != y")
    __and__ = __or__ = __rand__ = __ror__ = instead(
        "an outcome is no truth. Put brackets around each comparison, as in (x == y) & (y == z)"
    )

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
    changes: tuple[Change, ...] = ()

    __getattr__ = lacking(
        "a reasoner in a property",
        "Write r(case) for its prediction, or use add, without, last, contains, forced, nearest,"
        " includes or stronger",
    )

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("compare two reasoners by their predictions, as in r(a) == other(a)")

    def __call__(self, case: Chosen) -> Outcome:
        world, changes = self.world, self.changes
        if any(change.kind != "add" or change.reason is not None for change in changes):
            return Outcome(world, world.changed(changes, _state(case)))
        added = tuple([(change.case, change.outcome) for change in changes])
        return Outcome(world, world.outcome(added, _state(case)))

    def add(self, case: Chosen, outcome: object, reason: Chosen | None = None) -> "Subject":
        """Return the reasoner with one more `case`. An undecided `outcome` adds nothing.

        Its reason has those of its factors for that outcome which the situation `reason` has too,
        and on each dimension the weaker of their two values.
        """
        if reason is not None:
            note("sides", "reasons")
            if self.world.vocabulary.graded:
                raise InputError(
                    "a reason is for one of two outcomes, and these cases have grades."
                )
        given = None if reason is None else _state(reason)
        change = Change("add", _state(case), self.world.literals(outcome), given)
        return Subject(self.world, (*self.changes, change))

    def _each(self, kind: Literal["remove", "move"], case: Chosen, outcome: object) -> "Subject":
        every = (self.world.algebra.true.literal,) * len(self.world.vocabulary.outcomes)
        change = Change(
            kind, _state(case), every if outcome is None else self.world.literals(outcome)
        )
        return Subject(self.world, (*self.changes, change))

    def without(self, case: Chosen, outcome: object = None) -> "Subject":
        """Return the reasoner without any case on the situation `case`, or only without those that
        have this `outcome`."""
        return self._each("remove", case, outcome)

    def last(self, case: Chosen, outcome: object = None) -> "Subject":
        """Return the reasoner with the cases that `without` would remove moved to the end."""
        note("order")
        return self._each("move", case, outcome)

    def _for(self, ask: Callable[[State, int], int], case: Chosen, outcome: object) -> Truth:
        if self.changes:
            raise TypeError(
                "after add(), without() or last(), a property may ask only for predictions. Ask"
                " this of the reasoner as it was before"
            )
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
        note("sides", "forcing")
        return self._for(self.world.forced, case, outcome)

    def includes(self, larger: Chosen, smaller: Chosen) -> Truth:
        """Return the truth of: `larger` is at least as specific as `smaller` (AA-CBR)."""
        return self.world.truth(self.world.includes(_state(larger), _state(smaller)))

    def stronger(self, upper: Chosen, lower: Chosen) -> Truth:
        """Return the truth of: `upper` is at least as favourable to outcome 1 as `lower`."""
        note("sides")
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


def _function(holds: Callable[..., object]) -> Callable[..., object]:
    """Return the function of a property, to which `partial` may have given some arguments."""
    return _function(holds.func) if isinstance(holds, partial) else holds


def _code(holds: Callable[..., object]) -> list[CodeType]:
    """Return the code of a property, and then that of the functions in its file that it names."""
    holds = _function(holds)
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


class _NoTruth(InputError, TypeError):
    """A property returned something other than a truth."""


def _ranging(holds: Callable[..., object]) -> list[inspect.Parameter]:
    """Return the parameters of a property after the reasoner, without those that are settings:
    `partial` has given them a value, or their default is no situation and no outcome."""
    every = list(inspect.signature(holds).parameters.values())
    if not every or any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in every[1:]):
        raise InputError(
            "a property takes the reasoner, and then each situation or outcome by its name, as in"
            " def claim(r, case, query)."
        )
    given = holds.keywords if isinstance(holds, partial) else {}
    return [
        p
        for p in every[1:]
        if p.name not in given
        and (p.default is p.empty or p.default is None or "Outcome" in str(p.annotation))
    ]


@dataclass(frozen=True)
class Property:
    """`holds(r, ...)` must be true for all values of its other parameters. A parameter that is
    annotated `Outcome` ranges over the outcomes, one annotated `Reasoner` is the `second` reasoner,
    and any other ranges over situations. If it is `denying`, it says instead that the premises of
    that implication are never met."""

    holds: Callable[..., Truth]
    denying: bool = field(default=False, kw_only=True)
    situations: Sequence[str] = field(init=False)
    outcomes: Sequence[str] = field(init=False)
    second: str | None = field(init=False)

    def __post_init__(self) -> None:
        if not callable(self.holds):
            raise InputError("a property is one of the built-in names, or a function.")
        codes = enumerate(_code(self.holds))
        if any(_tests_identity(code, code.co_freevars, helper=at > 0) for at, code in codes):
            raise InputError(
                "a property cannot use `is` or `id`, which Python decides without the solver. Write"
                " a == b, or ~r(a).decided for an outcome that is None."
            )
        parameters = _ranging(self.holds)
        outcomes = [p.name for p in parameters if "Outcome" in str(p.annotation)]
        others = [p.name for p in parameters if re.search("Reasoner|Subject", str(p.annotation))]
        if len(others) > 1:
            raise InputError("a property can speak of at most two reasoners.")
        situations = [p.name for p in parameters if p.name not in (*outcomes, *others)]
        object.__setattr__(self, "outcomes", outcomes)
        object.__setattr__(self, "second", others[0] if others else None)
        object.__setattr__(self, "situations", situations)

    @property
    def name(self) -> str:
        return str(getattr(_function(self.holds), "__name__", "given")).replace("_", "-")

    @property
    def statement(self) -> str:
        return " ".join((_function(self.holds).__doc__ or "").split())

    def violation(self, world: World, states: Sequence[State], chosen: Sequence[Literals]) -> int:
        """Return the literal for: it fails on these `states` and `chosen` outcomes."""
        situations = {name: Chosen(world, state) for name, state in zip(self.situations, states)}
        outcomes = {name: Outcome(world, t) for name, t in zip(self.outcomes, chosen)}
        second = {}
        if self.second is not None:
            if world.second is None:
                raise InputError(
                    f"{self.name} speaks of two reasoners, so it is searched over all casebases."
                    f" Use {either('verify_all with against=', '--features N --against MODEL')}."
                )
            second[self.second] = Subject(world.second)
        truth = self.holds(Subject(world), **second, **situations, **outcomes)
        if not isinstance(truth, Truth):
            raise _NoTruth("a property must return a comparison of outcomes, such as r(a) == r(b).")
        return world.algebra.all(truth.premises).literal if self.denying else -truth.literal
