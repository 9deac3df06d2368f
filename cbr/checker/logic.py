"""BCL. A formula is refuted from finitely many instances of its modalities and of the axioms.

Each modal formula at a state is an atom. The evidence lists steps, and each adds something that is
true in every model, so no choice of steps can refute a formula that has one.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate

from bcl.json_objects import Json
from bcl.syntax.formula import Formula
from bcl.syntax.notions import unfold_notion
from bcl.syntax.operators import Op
from cbr.checker.form import require_keys
from cbr.checker.gates import require
from cbr.definitions.algebra import Algebra, Point, Ranks, Truth
from cbr.definitions.precedent import strength

Label = tuple[Truth, Sequence[Truth]]  # the situation is a state; it has each outcome
_MODAL = (Op.BOX, Op.DIAMOND, Op.COMPL, Op.TWO_MON)


def parsed(text: str, outcomes: Sequence[str]) -> Formula:
    """Return the formula in a `text`, which may name these `outcomes`."""
    from bcl.syntax.parser import parse  # It imports Lark, which is slow to load.

    return parse(text, outcomes)


def cuts(outcomes: Sequence[Truth]) -> list[tuple[Truth, Truth]]:
    """Return two truths for each cut of the scale: one of the `outcomes` below it holds, and one
    above it does."""
    below, above = (list(accumulate(t, Truth.__or__)) for t in (outcomes[:-1], outcomes[:0:-1]))
    return list(zip(below, reversed(above)))


def any_model(algebra: Algebra, complete: bool) -> Callable[[Point], Label]:
    """Return a labelling of states by new unknowns. `complete` says that Compl is assumed."""

    def label(_: Point) -> Label:
        outcomes = algebra.exactly_one([algebra.variable() for _ in algebra.vocabulary.outcomes])
        return algebra.true if complete else algebra.variable(), outcomes

    return label


def stored_model(algebra: Algebra, stored: Json) -> Callable[[Point], Label]:
    """Return the labelling that a `stored` circuit gives. It has "gates" over a situation's bits,
    and "roots" for S and for each outcome."""
    require_keys(stored, "model", ("gates", "roots"))
    require(len(stored["roots"]) == 1 + len(algebra.vocabulary.outcomes), "its model is malformed")

    def label(point: Point) -> Label:
        nodes = [algebra.false, algebra.true]
        for feature, rank in zip(algebra.vocabulary, point.ranks):
            if isinstance(rank, int):
                nodes += [algebra.constant(rank >> place & 1) for place in range(feature.width)]
            else:
                nodes += [Truth(algebra.circuit, bit) for bit in rank]

        def value(literal: int) -> Truth:
            return nodes[literal] if literal > 0 else ~nodes[-literal]

        for operands in stored["gates"]:
            nodes.append(algebra.all(map(value, operands)))
        exists, *raw = map(value, stored["roots"])
        # Whatever the circuit says, a state gets at most one outcome.
        return exists, [*(t & ~higher for t, (_, higher) in zip(raw, cuts(raw))), raw[-1]]

    return label


class Theory:
    """Formulas at states, where `label` says what is known of the model."""

    def __init__(self, algebra: Algebra, label: Callable[[Point], Label]) -> None:
        self.algebra, self.vocabulary = algebra, algebra.vocabulary
        self._label = cache(lambda ranks: label(Point(algebra, ranks)))
        self._truth = cache(self._encoded)
        self._atom = cache(lambda formula, fixed: algebra.variable())

    def label(self, point: Point) -> Label:
        """Return the truths of: the `point` is a state, and it has each outcome."""
        return self._label(point.ranks)

    def truth(self, formula: Formula, point: Point) -> Truth:
        """Return the truth of the `formula` at the `point`."""
        return self._truth(formula, point.ranks)

    def _universal(self, formula: Formula, point: Point) -> Truth:
        """Return the atom for a box, Compl or 2Mon. For a diamond, return that for its negation."""
        fixed = self.vocabulary.indices(formula.data or ())
        return self._atom(formula, tuple(point.ranks[index] for index in fixed))

    def _encoded(self, formula: Formula, ranks: Ranks) -> Truth:
        algebra, op, point = self.algebra, formula.op, Point(self.algebra, ranks)
        parts = (self.truth(arg, point) for arg in formula.args)
        if op in _MODAL:
            atom = self._universal(formula, point)
            return ~atom if op is Op.DIAMOND else atom
        match op:
            case Op.TRUE | Op.FALSE:
                return algebra.constant(op is Op.TRUE)
            case Op.ATOM:
                return point[formula.data]
            case Op.COMPARE:
                return point.has(*formula.data)
            case Op.OUTCOME:
                outcomes = self.label(point)[1]
                return [*outcomes, ~algebra.any(outcomes)][int(formula.data)]
            case Op.NOT:
                return ~next(parts)
            case Op.AND | Op.OR:
                return algebra.all(parts) if op is Op.AND else algebra.any(parts)
            case Op.IMPLIES | Op.IFF:
                return (Truth.implies if op is Op.IMPLIES else Truth.iff)(*parts)
        return self.truth(unfold_notion(formula, self.vocabulary), point)

    def matrix(self, formula: Formula, points: Sequence[Point]) -> Truth:
        """Return what the universal atom of a `formula` says of the first of the `points` or, for
        2Mon, of the first two."""
        algebra, (exists, t) = self.algebra, self.label(points[0])
        if formula.op is Op.COMPL:
            return exists
        if formula.op is Op.TWO_MON:
            (there, u), order = self.label(points[1]), strength(self.vocabulary, {})
            kept = (
                above.implies(upper_above) & upper_below.implies(below)
                for (below, above), (upper_below, upper_above) in zip(cuts(t), cuts(u))
            )
            return (exists & there & order.at_most(*points)).implies(algebra.all(kept))
        body = self.truth(formula.args[0], points[0])
        return exists.implies(body if formula.op is Op.BOX else ~body)

    def follow(
        self, steps: Sequence[tuple[str, str, *tuple[Sequence[int], ...]]], here: Point
    ) -> None:
        """Assume the instance that each of the `steps` names. A state in a step has, for each
        feature, a rank, or -1 - n for that of the n-th witness. The 0th witness is `here`."""
        algebra, witnesses = self.algebra, [here]
        formulas = cache(
            lambda text: parsed(text, list(map(str, range(len(self.vocabulary.outcomes)))))
        )

        def state(terms: Sequence[int]) -> Point:
            sizes = zip(terms, self.vocabulary.sizes, strict=True)
            require(all(type(t) is int and t < n for t, n in sizes), "a step has no such state")
            ranks = (t if t >= 0 else witnesses[-1 - t].ranks[i] for i, t in enumerate(terms))
            return Point(algebra, tuple(ranks))

        for kind, text, *states in steps:
            at, *points = map(state, states)
            if kind == "Funct":
                (exists, t), (there, u) = self.label(at), self.label(points[0])
                alike = algebra.all(map(Truth.iff, [exists, *t], [there, *u]))
                algebra.assumed.append(at.same(points[0]).implies(alike))
                continue
            formula = formulas(text)
            modal = formula.op in _MODAL and kind in ("instance", "witness")
            require(modal, "a step is no instance of a modality")
            if kind == "witness":
                points = [algebra.unknown() for _ in range(1 + (formula.op is Op.TWO_MON))]
            fixed = set(self.vocabulary.indices(formula.data or ()))
            for place, point in enumerate(points):
                ranks = ((at if i in fixed else point).ranks[i] for i in range(len(at.ranks)))
                points[place] = Point(algebra, tuple(ranks))
            claim, matrix = self._universal(formula, at), self.matrix(formula, points)
            algebra.assumed.append(
                matrix.implies(claim) if kind == "witness" else claim.implies(matrix)
            )
            witnesses += points if kind == "witness" else []
