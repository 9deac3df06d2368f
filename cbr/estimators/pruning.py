"""Leaving out the arguments that change no prediction on the training cases."""

import numpy as np

from cbr.reasoners.aacbr.framework import DEFAULT, Framework
from cbr.reasoners.aacbr.reasoner import AACBR
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.standing_rules import first_stands
from solvers.runtime.limits import progress

MOST = 256  # arguments; each costs a fit, and a larger model would not be read anyway


def pruned(reasoner: AACBR) -> AACBR:
    """Return a plain AA-CBR `reasoner` without the arguments that no prediction on its own cases
    needs.

    Spikes are dropped first, and the other arguments are tried from specific to general. A reasoner
    with more than `MOST` of them is returned unchanged.
    """
    whole, levels = reasoner.framework, reasoner.specificity.levels(reasoner.ranks)
    kept, points = whole.connected[1:], levels[order.distinct(levels)[0]]
    if len(kept) > MOST:
        return reasoner

    def predictions(arguments: list[int]) -> Array:
        part = Framework(whole.levels[arguments], whole.against[arguments])
        return first_stands(part.levels, part.exceptions, points)[0]

    wanted, tried = predictions(kept), kept[::-1]
    for done, argument in enumerate(tried):
        progress("pruning", done / len(tried))
        fewer = [other for other in kept if other != argument]
        if np.array_equal(predictions(fewer), wanted):
            kept = fewer
    rows = reasoner.rows[np.isin(whole.argument, [DEFAULT, *kept])]
    return reasoner.on(reasoner.casebase.take(rows))
