"""Whether observations break 2Mon, decided by Z3 alone, without the order index."""

from itertools import pairwise

import numpy as np

from bcl.syntax.observations import Observations
from solvers.engines import smt
from solvers.runtime.limits import check_time


def observations_clash(observed: Observations) -> bool:
    """Is some situation at or above an anchor for 1, and at or below one for 0?

    The situation has a Boolean for each level that an anchor for 1 needs, so the formula is linear
    in the casebase.
    """
    zeros, ones = (np.unique(levels, axis=0) for levels in observed.levels)
    if not len(zeros) or not len(ones):
        return False
    lines, reach, stay = [], [], []
    for at, (low, high) in enumerate(zip(ones.T, zeros.T)):
        check_time()
        cuts = np.unique(low)
        names = [f"x{at}_{cut}" for cut in cuts.tolist()]
        lines += [f"(declare-const {name} Bool)" for name in names]
        lines += [f"(assert (=> {upper} {lower}))" for lower, upper in pairwise(names)]
        reach.append(np.array(names, object)[np.searchsorted(cuts, low)])
        beyond = np.array([*(f"(not {name})" for name in names), "true"], object)
        stay.append(beyond[np.searchsorted(cuts, high, "right")])
    for side in (reach, stay) if len(reach) else ():
        cubes = (f"(and true {' '.join(cube)})" for cube in zip(*side))
        lines.append(f"(assert (or false {' '.join(cubes)}))")
    return smt.solve("\n".join(lines)) is not None
