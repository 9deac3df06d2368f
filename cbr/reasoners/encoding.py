"""A casebase and a symbolic state, as the values that a definition takes."""

from collections.abc import Sequence

from bcl.space.states import State
from cbr.casebase import Casebase
from cbr.definitions.algebra import Algebra, Point, Truth
from cbr.definitions.aspects import Docket
from cbr.definitions.cases import Cases
from solvers.boolean.circuit import TRUE


def as_cases(
    casebase: Casebase, algebra: Algebra, presence: Sequence[Truth] | None = None
) -> Cases:
    """Return a `casebase` as values of an `algebra`. `presence` gives the condition under which
    each case is in the casebase; by default all are."""
    vocabulary, index = casebase.vocabulary, casebase.vocabulary.index
    reasons = {
        row: {index(name): vocabulary[index(name)].rank(value) for name, value in reason.items()}
        for row, reason in casebase.reasons()
    }
    stored = casebase.ranks, casebase.outcomes, reasons, casebase.blanks, presence
    return Cases(algebra, *stored, docket=as_docket(casebase), positions=casebase.positions)


def as_docket(casebase: Casebase) -> Docket:
    """Return who decided each case of a `casebase`, and when, by the case's position."""
    if casebase.courts is None:
        return Docket(casebase.origin.details, unread=casebase.origin.table is not None)
    own = casebase.in_force.court if casebase.in_force else None
    return Docket(casebase.origin.details, casebase.courts.above, own)


def as_point(algebra: Algebra, state: State) -> Point:
    """Return a `state` as the point that definitions take."""
    known = (all(abs(bit) == TRUE for bit in bits) for bits in state.bits)
    ranks = (sum(1 << at for at, bit in enumerate(bits) if bit == TRUE) for bits in state.bits)
    return Point(algebra, tuple(r if k else bits for r, k, bits in zip(ranks, known, state.bits)))
