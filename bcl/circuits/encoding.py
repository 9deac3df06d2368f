"""The encoding of a formula's Boolean connectives as a circuit, at one symbolic state."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate

from bcl.errors import InputError
from bcl.space.order import Order
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Feature, Vocabulary
from bcl.syntax.definitions import unfold
from bcl.syntax.formula import TWO_MON, Formula
from bcl.syntax.operators import Op
from bcl.syntax.terms import literal_bounds, rank_bounds
from solvers.boolean.circuit import FALSE, TRUE, Circuit, constant

QUANTIFIERS = frozenset([Op.BOX, Op.DIAMOND, Op.COMPL, Op.TWO_MON])


def cuts(circuit: Circuit, outcomes: Sequence[int]) -> list[tuple[int, int]]:
    """Return two literals for each cut between neighbours on the scale: that one of the `outcomes`
    below it holds, and that one above it does. Each is built on the last, so the size is linear."""
    below, above = (
        list(accumulate(side, circuit.or_)) for side in (outcomes[:-1], outcomes[:0:-1])
    )
    return list(zip(below, reversed(above)))


class Point:
    """A symbolic `state`, with the literals that say whether it `exists` in the model and which of
    the `outcomes` it has. These are built when they are first needed."""

    def __init__(
        self,
        state: State,
        exists: Callable[[State], int],
        outcomes: Callable[[State], Sequence[int]],
        generation: int = 0,
    ) -> None:
        self.state, self._exists, self._outcomes = state, exists, outcomes
        self.generation = generation  # how many instances of boxes led here
        self.encoded: dict[tuple[Formula, bool], int] = {}

    @cached_property
    def exists(self) -> int:
        """The literal that says that this state is in the model."""
        return self._exists(self.state)

    @cached_property
    def outcomes(self) -> Sequence[int]:
        """The literal for each outcome here."""
        return self._outcomes(self.state)

    @cached_property
    def cuts(self) -> list[tuple[int, int]]:
        """For each cut of the scale, the literals for an outcome below it, and for one above it."""
        return cuts(self.state.circuit, self.outcomes)

    def t(self, x: int) -> int:
        """Return the literal for t(x) at this state, where `x` may be OPEN."""
        return -self.state.circuit.any(self.outcomes) if x == OPEN else self.outcomes[x]


class Encoder:
    """Encodes formulas over a `vocabulary` as literals of a circuit.

    `encode(φ, True, p)` returns a literal that implies φ at the point p, and `encode(φ, False, p)`
    one that implies ¬φ. Only that direction is needed, as in Plaisted and Greenbaum (1986).
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._unfolded: dict[Formula, Formula] = {}

    def quantifier(self, formula: Formula, positive: bool, point: Point) -> int:
        """Return the literal for a modal `formula`. This class refuses, and subclasses encode
        it."""
        raise InputError(f"{formula} is modal, and only features and connectives may stand here.")

    def unfolded(self, formula: Formula) -> Formula:
        """Return the definition of the abbreviation at the root of a `formula`."""
        if formula not in self._unfolded:
            self._unfolded[formula] = unfold(formula, self.vocabulary)
        return self._unfolded[formula]

    def encode(self, formula: Formula, positive: bool, point: Point) -> int:
        """Return the literal for a `formula` at a `point`, or for its negation if not
        `positive`."""
        literal = point.encoded.get((formula, positive))
        if literal is not None:
            return literal
        op, state, args = formula.op, point.state, formula.args
        circuit, sign = state.circuit, 1 if positive else -1
        if op is Op.ATOM:
            literal = sign * state.bits[self.vocabulary.factor(formula.data)][0]
        elif op is Op.NOT:
            literal = self.encode(args[0], not positive, point)
        elif op in (Op.AND, Op.OR, Op.IMPLIES):
            # A disjunction is the negated conjunction of the negations.
            flip = 1 if (op is Op.AND) == positive else -1
            parts = []
            for at, arg in enumerate(args):
                polarity = positive != (op is Op.IMPLIES and not at)
                parts.append(flip * self.encode(arg, polarity, point))
                if parts[-1] == FALSE:
                    break
            literal = flip * circuit.all(parts)
        elif op is Op.IFF:
            left, right = args
            both = self.encode(left, True, point), self.encode(right, positive, point)
            neither = self.encode(left, False, point), self.encode(right, not positive, point)
            literal = circuit.or_(circuit.all(both), circuit.all(neither))
        elif op is Op.OUTCOME:
            literal = sign * point.t(formula.data)
        elif op is Op.COMPARE:
            index = self.vocabulary.index(formula.data[0])
            bounds = rank_bounds(self.vocabulary[index], *formula.data[1:])
            literal = sign * state.between(index, *bounds)
        elif op in (Op.TRUE, Op.FALSE):
            literal = sign * constant(op is Op.TRUE)
        elif op in QUANTIFIERS:
            literal = self.quantifier(formula, positive, point)
        else:
            literal = self.encode(self.unfolded(formula), positive, point)
        point.encoded[formula, positive] = literal
        return literal

    def pins(self, formula: Formula, positive: bool) -> dict[int, int]:
        """Return, by feature, the ranks that the top-level literals of a `formula` fix. If not
        `positive`, those of its negation are returned."""
        pinned, stack = {}, [(formula, positive)]
        seen = set()
        while stack:
            if stack[-1] in seen:
                stack.pop()
                continue
            seen.add(stack[-1])
            formula, positive = stack.pop()
            op, args = formula.op, formula.args
            if op is Op.NOT:
                stack.append((args[0], not positive))
            elif op is (Op.AND if positive else Op.OR):
                stack += [(arg, positive) for arg in args]
            elif op is Op.IMPLIES and not positive:
                stack += [(args[0], True), (args[1], False)]
            elif op in (Op.CN, Op.NOTION):
                stack.append((self.unfolded(formula), positive))
            elif bound := literal_bounds(self.vocabulary, formula, positive):
                index, low, high = bound
                if low == high:
                    pinned[index] = low
        return pinned


def _check_outcome(x: int, vocabulary: Vocabulary) -> None:
    if x >= len(vocabulary.outcomes):
        raise InputError(
            f"{x} is not an outcome of the logic here. Give a vocabulary with a longer scale."
        )


def check_names(formula: Formula, vocabulary: Vocabulary) -> None:
    """Raise `InputError` if a `formula` has a name, a value or an outcome that a `vocabulary`
    lacks. A misspelling is thus refused even where the answer would not depend on it."""
    vocabulary.indices(formula.names())
    for node in formula.nodes():
        if node.op is Op.CN:
            for name in (*node.data[0], *(node.data[1] or ())):
                vocabulary.factor(name)
        elif node.op in (Op.OUTCOME, Op.NOTION, Op.BIAS):
            _check_outcome(node.data if node.op is Op.OUTCOME else node.data[1], vocabulary)
        elif node.op is Op.OBSERVED:
            _check_outcome(node.data.outcomes.max(initial=0), vocabulary)
        elif node.op is not Op.NOT:
            literal_bounds(vocabulary, node)


def proposition(formula: Formula, state: State) -> int:
    """Return the literal for a `formula` at a `state`. It may have no outcome and no modality."""

    def no_outcome(_: State) -> tuple[int, int]:
        raise InputError("t(...) is an outcome, and only features and connectives may stand here.")

    return Encoder(state.vocabulary).encode(formula, True, Point(state, lambda _: TRUE, no_outcome))


def vocabulary_of(formula: Formula, given: Vocabulary | Iterable[str] | None = None) -> Vocabulary:
    """Return the `given` vocabulary, or else one made from the names in a `formula`, extended with
    every number that the formula mentions."""
    thresholds = formula.thresholds()
    if given is None:
        observed = (node.data for node in formula.nodes() if node.op is Op.OBSERVED)
        given = next((observations.vocabulary for observations in observed), formula.names())
    if not isinstance(given, Vocabulary):
        given = Vocabulary(Feature(n, "numeric" if n in thresholds else "factor") for n in given)
    if len(given.outcomes) < 2:
        raise InputError("the logic needs a scale of at least two outcomes. Add one.")
    vocabulary = given.with_values(thresholds)
    check_names(formula, vocabulary)
    if TWO_MON in set(formula.nodes()):
        Order.of_strength(vocabulary)
    return vocabulary
