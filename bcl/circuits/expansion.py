"""Modal operators, expanded lazily into a SAT problem.

A model maps each situation to "absent", to an outcome or to ?, so a modality is a quantifier over
situations. An existential one gets a fresh witness state. A universal one gets a flag, and is
instantiated at just those states where a candidate model refutes it. With the model given, this is
the model checker. The method is expansion guided by counterexamples, which Janota and Marques-Silva
(2011) used for quantified Boolean formulas.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bcl.circuits.encoding import Encoder, Point
from bcl.circuits.function import Function
from bcl.space.order import Order
from bcl.space.states import Bits, State, spelling
from bcl.space.vocabulary import Ranks, Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.operators import Op
from solvers.boolean.circuit import FALSE, TRUE, Circuit
from solvers.engines.sat import Session

Step = tuple[str, Formula | None, list[State]]


@dataclass(eq=False)
class Obligation:
    """A universal claim, that `formula` has the truth value `positive` at `point`.

    While the literal `flag` is true, all its `instances` must hold. It ranges over the states that
    have the `fixed` bits of some features.
    """

    flag: int
    formula: Formula
    positive: bool
    point: Point
    fixed: Mapping[int, Bits]
    instances: dict[tuple[Point, ...], int] = field(default_factory=dict)


class Expansion(Encoder):
    """An encoder that also expands modalities. A subclass says which states exist, and which
    outcomes they have.

    If a list of `steps` is given, each witness and each instance is appended to it for a
    certificate, as its kind, its formula and its states.
    """

    def __init__(self, vocabulary: Vocabulary, steps: list[Step] | None = None) -> None:
        super().__init__(vocabulary)
        self.circuit, self.steps = Circuit(), steps
        self.session = Session(self.circuit)
        self.obligations: dict[int, Obligation] = {}
        self.witnesses: dict[int, tuple[Point, ...]] = {}
        self._points: dict[State, Point] = {}
        self._quantifiers: dict[tuple[Formula, bool, tuple[Bits, ...]], int] = {}

    def exists(self, state: State) -> int:
        """Return the literal that says that a `state` is in the model."""
        raise NotImplementedError

    def outcomes(self, state: State) -> Sequence[int]:
        """Return the literal for each outcome at a `state`."""
        raise NotImplementedError

    @cached_property
    def strength(self) -> Order:
        """The vocabulary's order of strength."""
        return Order.of_strength(self.vocabulary)

    def note(self, kind: str, formula: Formula | None, *points: Point) -> None:
        """Record a step for a certificate, if one is wanted."""
        if self.steps is not None:
            self.steps.append((kind, formula, [point.state for point in points]))

    def witness_pins(self, formula: Formula, positive: bool) -> dict[int, int]:
        """Return the ranks that a witness of a `formula` may be given in advance. There are none
        when steps are recorded, since a certificate's checker assumes nothing about its
        witnesses."""
        return self.pins(formula, positive) if self.steps is None else {}

    def point(self, state: State, generation: int = 0) -> Point:
        """Return the one `Point` of a `state`, which is made with this `generation` if it is
        new."""
        if state not in self._points:
            self._points[state] = Point(state, self.exists, self.outcomes, generation)
        return self._points[state]

    def ground(self, ranks: Iterable[int]) -> Point:
        """Return the point whose state has these constant `ranks`."""
        return self.point(State.ground(self.circuit, self.vocabulary, ranks))

    def spelt(self, ranks: Mapping[int, int]) -> dict[int, Bits]:
        """Return the constant bits that spell the `ranks` of some features, by index."""
        return {index: spelling(self.vocabulary[index], rank) for index, rank in ranks.items()}

    def fresh(self, given: Mapping[int, Bits], generation: int = 0) -> Point:
        """Return a point with the `given` bits for some features, and new variables for the
        others."""
        state = State.fresh(self.circuit, self.vocabulary, given)
        self.session.add(state.valid())
        return self.point(state, generation)

    def two_mon(self, lower: Point, upper: Point) -> int:
        """Return the literal for the instance of 2Mon at the points `lower` and `upper`."""
        circuit = self.circuit
        applies = circuit.and_(
            lower.exists, upper.exists, self.strength.holds(lower.state, upper.state)
        )
        broken = []
        for (below, above), (upper_below, upper_above) in zip(lower.cuts, upper.cuts):
            broken += [circuit.and_(above, -upper_above), circuit.and_(upper_below, -below)]
        return -circuit.and_(applies, circuit.any(broken))

    def matrix(self, formula: Formula, positive: bool, points: tuple[Point, ...]) -> int:
        """Return the literal for what a modal `formula`, or its negation if not `positive`, says of
        the `points` that are put for the states that it binds."""
        sign, point = 1 if positive else -1, points[0]
        if formula.op is Op.COMPL:
            return sign * point.exists
        if formula.op is Op.TWO_MON:
            return sign * self.two_mon(*points)
        body = self.encode(formula.args[0], positive, point)
        if (formula.op is Op.BOX) == positive:
            return TRUE if body == TRUE else self.circuit.or_(-point.exists, body)
        return FALSE if body == FALSE else self.circuit.and_(point.exists, body)

    def quantifier(self, formula: Formula, positive: bool, point: Point) -> int:
        fixed = {i: point.state.bits[i] for i in self.vocabulary.indices(formula.data or ())}
        key = formula, positive, tuple(fixed.values())
        if key in self._quantifiers:
            return self._quantifiers[key]
        if (formula.op is Op.DIAMOND) != positive:
            literal = self.circuit.input()
            self.obligations[literal] = Obligation(literal, formula, positive, point, fixed)
        else:
            given = (
                self.spelt(self.witness_pins(formula.args[0], positive) if formula.args else {})
                | fixed
            )
            count = 2 if formula.op is Op.TWO_MON else 1
            points = tuple([self.fresh(given, point.generation) for _ in range(count)])
            self.note("witness", formula, point, *points)
            literal = self.matrix(formula, positive, points)
            if literal != FALSE:
                # A node of its own identifies the witnesses.
                literal = self.circuit.gate([literal, TRUE])
                self.witnesses[literal] = points
        self._quantifiers[key] = literal
        return literal

    def instantiate(self, obligation: Obligation, *near: Point) -> bool:
        """Add the instance of an `obligation` at the states that it ranges over which are closest
        to the points `near`. Return whether the instance is new."""
        formula, positive = obligation.formula, obligation.positive
        pins = self.pins(formula.args[0], not positive) if formula.args else {}
        given = self.spelt(pins) | dict(obligation.fixed)
        generation = 1 + max(point.generation for point in (obligation.point, *near))
        points = tuple([self.point(point.state.with_bits(given), generation) for point in near])
        if points in obligation.instances:
            return False
        self.note("instance", formula, obligation.point, *points)
        instance = obligation.instances[points] = self.matrix(formula, positive, points)
        self.session.add(-obligation.flag, instance)
        return True

    def support(self, root: int) -> tuple[list[Obligation], set[int]]:
        """After the solver has satisfied `root`, return the universal claims that this rests on,
        and the set of all the literals that it rests on."""
        active: list[Obligation] = []
        seen: set[int] = set()
        roots = [root]
        while roots:
            inputs = self.session.justification(roots, seen)
            found = [self.obligations[flag] for flag in inputs if flag in self.obligations]
            roots = [literal for claim in found for literal in claim.instances.values()]
            active += found
        return active, seen

    def refutation(self, claim: Obligation, checker: "Checker") -> list[Ranks] | None:
        """After the solver has found an assignment, return states at which the `checker`'s model
        breaks a `claim`, or None if the claim holds there."""
        ranks = claim.point.state.read(self.session)
        key = claim.formula, claim.positive, tuple([ranks[index] for index in claim.fixed])
        if key not in checker.refuted:
            inner = Checker(checker.model, checker)
            literal = inner.encode(claim.formula, not claim.positive, inner.ground(ranks))
            points = inner.witnesses[literal] if inner.solve(literal) else ()
            checker.refuted[key] = [point.state.read(inner.session) for point in points] or None
        return checker.refuted[key]


class Checker(Expansion):
    """Checks formulas in a given `model` without listing its states. A checker for a nested claim
    shares its results with the `outer` one."""

    def __init__(
        self, model: Function, outer: "Checker | None" = None, steps: list[Step] | None = None
    ) -> None:
        super().__init__(model.vocabulary, steps)
        self.model = model
        # Shared all the way down, or nested boxes would be checked exponentially often.
        self.refuted: dict[tuple[Formula, bool, Ranks], list[Ranks] | None] = (
            outer.refuted if outer else {}
        )
        self._unfolded = outer._unfolded if outer else {}

    def exists(self, state: State) -> int:
        return self.model.exists_at(state)

    def outcomes(self, state: State) -> Sequence[int]:
        return self.model.outcomes_at(state)

    def solve(self, root: int) -> bool:
        """Return whether the literal `root` can hold in the model. If it can, the session's
        assignment has states that show it."""
        while root != FALSE and self.session.solve([root]):
            refined = False
            for claim in self.support(root)[0] if self.obligations else ():
                if (states := self.refutation(claim, self)) is not None:
                    # If this instance is old, a claim inside it is broken, and gets a new one.
                    refined |= self.instantiate(claim, *map(self.ground, states))
            if not refined:
                return True
        return False

    def find(self, formula: Formula, positive: bool, at: Ranks | None = None) -> Ranks | None:
        """Return a state of the model at which a `formula` has the truth value `positive`, or None
        if there is none. If ranks are given as `at`, only that state is tried."""
        pinned = self.witness_pins(formula, positive) if at is None else dict(enumerate(at))
        point = self.fresh(self.spelt(pinned))
        self.note("here", None, point)
        root = self.circuit.and_(point.exists, self.encode(formula, positive, point))
        if not self.solve(root):
            return None
        self._root = root
        return point.state.read(self.session)

    def shown_by(self) -> list[Ranks]:
        """After `find` has succeeded, return the witness states that its answer rests on."""
        used = self.support(self._root)[1]
        points = [p for literal, ps in self.witnesses.items() if literal in used for p in ps]
        return list(dict.fromkeys(point.state.read(self.session) for point in reversed(points)))
