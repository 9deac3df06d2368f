"""How far apart the grades of conflicting cases are."""

import numpy as np

from cbr.reasoners.forcing import Forcing
from solvers.dominance import order

SIZES = 10  # gaps that are counted one by one; a matter of taste


def gap_sizes(forcing: Forcing) -> dict[str, int]:
    """The conflicting pairs by their gap in grades. The last size may stand for "or more"."""
    (high, ceilings), (low, floors) = forcing.in_conflict()
    grades, at_least = forcing.casebase.outcomes.astype(np.int32), []
    stored = np.c_[ceilings, -grades[high]]
    for gap in range(1, SIZES + 1):
        counts = order.count_above(stored, np.c_[floors, gap - grades[low]])
        floors, low = floors[counts > 0], low[counts > 0]
        at_least.append(int(counts.sum()))
    last = f"{SIZES}+" if len(forcing.vocabulary.outcomes) > SIZES + 1 else str(SIZES)
    sizes = zip([*map(str, range(1, SIZES)), last], (-np.diff(at_least, append=0)).tolist())
    return {size: pairs for size, pairs in sizes if pairs}
