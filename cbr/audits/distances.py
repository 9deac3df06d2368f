"""How far apart the outcomes of conflicting cases are."""

from itertools import pairwise

import numpy as np

from cbr.reasoners.forcing import Forcing
from cbr.rounding import exact
from solvers.dominance import order

SIZES = 10  # distances that are counted one by one; a matter of taste


def _sizes(forcing: Forcing) -> dict[float, str]:
    """Return the name of each band of distances, by the distance that it lies beyond."""
    casebase = forcing.casebase
    if not casebase.has_amounts:
        last = f"{SIZES}+" if len(casebase.scale) > SIZES + 1 else str(SIZES)
        return dict(enumerate([*map(str, range(1, SIZES)), last]))
    span = float(np.ptp(casebase.scale))
    rounds = [m * 10.0 ** (int(np.log10(span)) + e) for e in (-3, -2, -1, 0) for m in (1, 2, 5)]
    ends = [
        float(f"{end:.1g}") for end in rounds if max(span / 40, casebase.tolerance) < end < span / 2
    ]
    ends = [casebase.tolerance, *ends]
    names = [f"{exact(a)} to {exact(b)}" if a else f"up to {exact(b)}" for a, b in pairwise(ends)]
    return dict(zip(ends, [*names, f"over {exact(ends[-1])}"]))


def gap_sizes(forcing: Forcing) -> dict[str, int]:
    """Count the conflicting pairs by how far apart their outcomes are: in grades, of which the
    last size may stand for "or more", or in bands of the amount that include their upper end."""
    (high, ceilings), (low, floors) = forcing.in_conflict()
    casebase, sizes, beyond = forcing.casebase, _sizes(forcing), []
    stored = np.c_[ceilings, -casebase.outcomes[high].astype(np.int32)]
    for size in sizes:
        # The lowest outcome that each one exceeds by at most this much.
        near = np.searchsorted(casebase.tolerated(size), casebase.outcomes[low]).astype(np.int32)
        counts = order.count_above(stored, np.c_[floors, 1 - near])
        floors, low = floors[counts > 0], low[counts > 0]
        beyond.append(int(counts.sum()))
    counted = zip(sizes.values(), (-np.diff(beyond, append=0)).tolist())
    return {name: pairs for name, pairs in counted if pairs}
