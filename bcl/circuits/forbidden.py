"""Constraints as lists of the boxes that they forbid, which a search can avoid without a solver."""

from collections.abc import Iterable
from functools import lru_cache

from bcl.space.vocabulary import Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.operators import Op
from bcl.syntax.terms import Bound, literal_bounds
from solvers.runtime.limits import OutOfEffort

Box = tuple[Bound, ...]
# This many boxes are enough for "exactly one" of 60 factors, and take about 10 ms to write.
_MOST = 2000


def _meet(first: Box, second: Box) -> Box | None:
    """Return the intersection of two boxes, or None if it is empty."""
    merged = {bound[0]: bound for bound in first}
    for index, low, high in second:
        _, least, most = merged.get(index, (index, low, high))
        if (low := max(low, least)) > (high := min(high, most)):
            return None
        merged[index] = index, low, high
    return tuple(merged.values())


def _all(parts: Iterable[list[Box]]) -> list[Box]:
    """Return boxes for the intersection of some `parts`, each of which is a union of boxes."""
    boxes, *others = parts
    for part in others:
        if len(boxes) * len(part) > _MOST:
            raise OutOfEffort
        boxes = [both for a in boxes for b in part if (both := _meet(a, b)) is not None]
    return boxes


def _any(parts: Iterable[list[Box]]) -> list[Box]:
    """Return boxes for the union of some `parts`, each of which is a union of boxes."""
    boxes = [box for part in parts for box in part]
    if len(boxes) > _MOST:
        raise OutOfEffort
    return boxes


@lru_cache(4)  # A reasoner and then its classifier ask about the same constraint.
def forbidden(constraint: Formula, vocabulary: Vocabulary) -> list[Box] | None:
    """Return boxes that together hold just the situations that break a `constraint`, or None if
    that takes too many boxes, or the constraint is not made of plain literals."""
    known: dict[tuple[Formula, bool], list[Box]] = {}

    def where(formula: Formula, true: bool) -> list[Box]:
        """Return boxes for the situations at which a `formula` has the truth value `true`."""
        op = formula.op
        if op is Op.ATOM:
            return [((vocabulary.factor(formula.data), int(true), int(true)),)]
        if op is Op.NOT:
            return where(formula.args[0], not true)
        if (formula, true) not in known:
            known[formula, true] = compound(formula, op, true)
        return known[formula, true]

    def compound(formula: Formula, op: Op, true: bool) -> list[Box]:
        args = formula.args
        if op is Op.IMPLIES:
            return (_any if true else _all)([where(args[0], not true), where(args[1], true)])
        if op is Op.AND or op is Op.OR:
            return (_all if (op is Op.AND) == true else _any)([where(arg, true) for arg in args])
        if op is Op.IFF:
            return _any(_all([where(args[0], x), where(args[1], x == true)]) for x in (True, False))
        if op is Op.TRUE or op is Op.FALSE:
            return [()] if (op is Op.TRUE) == true else []
        if (bound := literal_bounds(vocabulary, formula)) is None:
            # It is an abbreviation, or an error that building the circuit will report.
            raise OutOfEffort
        index, low, high = bound
        ends = [(low, high)] if true else [(0, low - 1), (high + 1, vocabulary[index].size - 1)]
        return [((index, low, high),) for low, high in ends if low <= high]

    try:
        return where(constraint, False)
    except OutOfEffort:
        return None
