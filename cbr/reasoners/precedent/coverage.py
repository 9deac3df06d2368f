"""How far landmarks reach, and how much of all situations is decided."""

from typing import Any

import numpy as np

from bcl.circuits.sampling import Estimate, Shares, sample
from bcl.explaining.forced import bounds
from bcl.space.vocabulary import OPEN
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.boolean.circuit import FALSE
from solvers.dominance import order
from solvers.runtime.limits import OutOfEffort

# Above this many landmarks × features, building the circuit alone takes longer than a quick count
# may. The figure is a guess.
_COMPILED = 400_000


def landmark_reach(precedent: Precedent, x: int) -> list[tuple[int, int]]:
    """Return each landmark of side `x` as its row and the number of cases on which it forces `x`,
    largest number first."""
    reach: list[tuple[int, int]] = []
    for group in precedent.groups:
        anchors, sign = group.anchors, 1 if x else -1
        rows, levels = anchors.landmarks(x), anchors.strength.levels
        counts = order.count_above(
            sign * group.merits(not x), sign * levels(anchors.filled(x, rows))
        )
        reach += zip(group.rows[rows].tolist(), counts.tolist())
    return sorted(reach, key=lambda entry: (-entry[1], entry[0]))


def situation_counts(precedent: Precedent, quick: bool = False) -> dict[str, Any]:
    """Count exactly the situations that are decided for each outcome, open, and in conflict. With
    `quick`, raise `OutOfEffort` after about a second's work."""
    if quick and precedent.size[0] * len(precedent.vocabulary) > _COMPILED:
        raise OutOfEffort
    classifier = precedent.classifier
    with classifier.lock:
        circuit = classifier.circuit
        torn = FALSE if precedent.consistent else precedent.torn(classifier.state)
        *decided, conflict, undecided = classifier.counts(
            [*classifier.t[:-1], torn, circuit.and_(classifier.t[-1], -torn)], quick
        )
    return {
        "total": sum(decided) + conflict + undecided,
        "decided": dict(zip(precedent.vocabulary.outcomes, decided)),
        "open": undecided,
        "conflict": conflict,
    }


def situation_shares(precedent: Precedent) -> Shares[int | str]:
    """Estimate from a sample the share of situations that get each outcome (by number), that are
    "open", and that are in "conflict". The overall figure is the share decided."""
    drawn, outcomes = sample(precedent.classifier), precedent.vocabulary.outcomes
    floor, ceiling = bounds(precedent.vocabulary, precedent.observed_groups(), drawn.ranks)
    torn, never = floor > ceiling, Estimate(0, len(floor), 0.0, 0.0)
    found = np.where(floor == ceiling, floor, OPEN)
    if not precedent.is_encoded:  # a subclass may decide otherwise
        found = precedent.classifier.outcomes(drawn.ranks)
    parts: dict[int | str, Estimate] = {x: Estimate.of(found == x) for x in range(len(outcomes))}
    parts["open"] = Estimate.of((found == OPEN) & ~torn)
    parts["conflict"] = never if precedent.consistent else Estimate.of(torn)
    return Shares(drawn.total, parts, Estimate.of(found != OPEN))


def measure_situations(precedent: Precedent) -> dict[str, Any] | Shares[int | str]:
    """Return exact counts of situations if about a second's work gives them, and otherwise
    estimated shares."""
    try:
        return situation_counts(precedent, quick=True)
    except OutOfEffort:
        return situation_shares(precedent)
