"""Samples of a casebase that do not depend on the order of its rows."""

from cbr.audits.caching import remembered
from cbr.casebase import Casebase
from cbr.fingerprints import shuffled_rows
from cbr.reasoners.conflicts.precedents import narrowed
from solvers.dominance.bitsets import Array

COUNTED = 50_000  # cases, beyond which pairs are counted in a sample of SAMPLED; stated limits
SAMPLED = 10_000


@remembered
def drawn(casebase: Casebase) -> Array:
    """Return the rows of a `casebase` in a seeded order."""
    return shuffled_rows(casebase)


def sampled(casebase: Casebase, size: int) -> Casebase:
    """Return at most `size` of the cases, by a seeded draw."""
    return casebase if len(casebase) <= size else narrowed(casebase.take(drawn(casebase)[:size]))


def counted_part(casebase: Casebase) -> tuple[Casebase, float]:
    """Return the cases whose pairs are counted, and how many of the casebase's pairs each of their
    pairs stands for."""
    if (size := len(casebase)) <= COUNTED:
        return casebase, 1
    part = casebase.take(drawn(casebase)[:SAMPLED])
    return part, size * (size - 1) / (SAMPLED * (SAMPLED - 1))
