"""Outcomes that are forced only by precedents which the other cases contradict."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from cbr.reasoners.answers import Prediction
from cbr.reasoners.forcing import Forcing
from solvers.dominance.bitsets import Array


def _cited(prediction: Prediction, x: int) -> Sequence[str]:
    """Return the ids that force the higher outcome or the floor (`x` is 1), or else the lower."""
    sides = list((prediction.forcing or {}).values())
    if prediction.status == "conflict" or not sides:
        return ()
    return sides[x if prediction.at_least is None else 1 - x]


def outvoted(forcing: Forcing, rows: Array, x: int) -> Array:
    """Flag each of the `rows` that is contradicted by most of the other cases that it forces, as a
    floor (`x` is 1) or else as a ceiling."""
    agree, forced = forcing.support(rows, x)
    return np.asarray(2 * agree < forced)


def contested(forcing: Forcing, predictions: Sequence[Prediction]) -> list[bool]:
    """Say of each of the `predictions` whether it is contested: each precedent that it cites for
    its outcome, or for one end of its range, is contradicted by most of the other cases that that
    precedent forces. A prediction that cites only some must cite the best supported."""
    flags = np.zeros(len(predictions), bool)
    for x in (0, 1):
        cited = [_cited(prediction, x) for prediction in predictions]
        ids = list(set[str]().union(*cited))
        rows = np.array(list(map(forcing.casebase.row, ids)), int)
        doubted = set(compress(ids, outvoted(forcing, rows, x)))
        flags |= np.array([bool(own) and doubted.issuperset(own) for own in cited], bool)
    return list(flags.tolist())
