"""How far landmarks reach, and how much of all situations is decided."""

from typing import Any

from cbr.reasoners.precedent.model import Precedent
from solvers.dominance import order


def landmark_reach(precedent: Precedent, x: int) -> list[tuple[int, int]]:
    """(row, the number of cases on which it forces x) for each landmark, widest first."""
    reach: list[tuple[int, int]] = []
    for group in precedent.groups:
        anchors, sign = group.anchors, 1 if x else -1
        rows, levels = anchors.landmarks(x), anchors.strength.levels
        counts = order.count_above(
            sign * group.merits(not x), sign * levels(anchors.filled(x, rows))
        )
        reach += zip(group.rows[rows].tolist(), counts.tolist())
    return sorted(reach, key=lambda entry: (-entry[1], entry[0]))


def situation_counts(precedent: Precedent) -> dict[str, Any]:
    """How many cells of the grid are decided each way, open, and in conflict. Exact."""
    classifier = precedent.classifier
    with classifier.lock:
        circuit, torn = classifier.circuit, precedent.torn(classifier.state)
        *decided, conflict, undecided = classifier.counts(
            [*classifier.t[:-1], torn, circuit.and_(classifier.t[-1], -torn)]
        )
    return {
        "total": sum(decided) + conflict + undecided,
        "decided": dict(zip(precedent.vocabulary.outcomes, decided)),
        "open": undecided,
        "conflict": conflict,
    }
