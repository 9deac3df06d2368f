"""Weighted MaxSAT on a session, by relaxing cores with counters (OLL, the method of RC2).

PySAT's RC2 keeps a solver of its own, and needs all clauses first. A session may find its clauses
as it goes, and heeds time limits.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from solvers.boolean.circuit import FALSE, TRUE
from solvers.engines.sat import Session


def _bounds(session: Session, core: Sequence[int]) -> Iterator[int]:
    """Yield literals that allow at most 1, 2, … of the `core` to be false."""
    circuit = session.circuit
    reached = [TRUE] * (len(core) + 1)  # at least so many are false, among the first 0, 1, …
    for least in range(1, len(core) + 1):
        fewer, reached = reached, [FALSE]
        for literal, before in zip(core, fewer):
            reached.append(circuit.or_(reached[-1], circuit.and_(before, -literal)))
        if least > 1:
            session.add(-(bound := circuit.input()), -reached[-1])
            yield bound


def optimum(session: Session, hard: Sequence[int], weights: Mapping[int, int]) -> list[int]:
    """Return assumptions that hold of exactly the solutions with the least weight of false
    literals.

    The `weights` are positive, and the `hard` literals must be able to hold.
    """
    soft = Counter(weights)
    looser: dict[int, tuple[Iterator[int], int | None]] = {}
    waiting: Counter[int] = Counter()  # held back, so that cores are disjoint and stay small

    def offer(bounds: Iterator[int], weight: int, bound: int | None = None) -> int | None:
        if (bound := bound or next(bounds, None)) is not None:
            looser.setdefault(bound, (bounds, None))
            waiting[bound] += weight
        return bound

    while True:
        if session.solve([*hard, *soft]):
            if not waiting:
                return [*hard, *soft]
            soft.update(waiting)
            waiting.clear()
            continue
        core = [literal for literal in session.core() if literal in soft]
        least = min(map(soft.__getitem__, core))
        for literal in core:
            soft[literal] -= least
            if not soft[literal]:
                del soft[literal]
            if literal in looser:  # it may fail, so the next bound takes over that weight
                bounds, following = looser[literal]
                looser[literal] = bounds, offer(bounds, least, following)
        offer(_bounds(session, core), least)
