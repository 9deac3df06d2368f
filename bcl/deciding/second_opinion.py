"""Whether observations break 2Mon, decided by Z3 alone, without the order index."""

from itertools import pairwise

import numpy as np

from bcl.syntax.observations import Observations
from solvers.engines import smt
from solvers.runtime.limits import check_time


def observations_clash(observed: Observations) -> bool:
    """Return whether some situation is at or above an anchor, and at or below one with a lower
    outcome.

    The situation has a Boolean for each level that the first kind of anchor needs, and the cut
    between the outcomes is one more level, so the formula is linear in the casebase.
    """
    levels = observed.strength.levels(observed.ranks)
    grades = observed.outcomes.astype(np.min_scalar_type(-len(observed.vocabulary.outcomes)))
    zeros, ones = (
        np.unique(np.c_[levels[rows], x - 1 - grades[rows]], axis=0)
        for x, rows in enumerate(observed.rows)
    )
    if not len(zeros) or not len(ones):
        return False
    lines, reach, stay = [], [], []
    for at, (low, high) in enumerate(zip(ones.T, zeros.T)):
        check_time()
        cuts = np.unique(low)
        names = [f"x{at}_{place}" for place in range(len(cuts))]
        lines += [f"(declare-const {name} Bool)" for name in names]
        lines += [f"(assert (=> {upper} {lower}))" for lower, upper in pairwise(names)]
        reach.append(np.array(names, object)[np.searchsorted(cuts, low)])
        beyond = np.array([*(f"(not {name})" for name in names), "true"], object)
        stay.append(beyond[np.searchsorted(cuts, high, "right")])
    for side in (reach, stay):
        cubes = (f"(and true {' '.join(cube)})" for cube in zip(*side))
        lines.append(f"(assert (or false {' '.join(cubes)}))")
    return smt.solve("\n".join(lines)) is not None
