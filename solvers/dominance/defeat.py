"""Rules with exceptions, judged at many points at once.

A rule applies at the points at or above its row of levels. It stands where it applies and none of
its exceptions stands. Rule 0 applies everywhere, and each rule comes before its exceptions.
"""

from collections.abc import Callable, Sequence

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import Array, as_integers, to_flags
from solvers.runtime.limits import check_time, progress, without_collection


def _applying(levels: Array, points: Array) -> tuple[Array, Array]:
    """Flags on the rules that apply somewhere, and on the points where any of them does."""
    used, reached = np.zeros(len(levels), bool), np.zeros(len(points), bool)
    for point_ids, rule_ids, words in order.scan(points, levels):
        some = words.any(axis=1)
        used[rule_ids[some]] = True
        met = np.bitwise_or.reduce(words[some], axis=0, keepdims=True)
        reached[point_ids[order.set_bits(met)[1]]] = True
    return used, reached


@without_collection()
def first_stands(
    levels: Array, exceptions: Callable[[int], Sequence[int]], points: Array
) -> tuple[Array, Array]:
    """Flags on the points where rule 0 stands, and on those where no other rule applies."""
    used, reached = _applying(levels[1:], points)
    matters = [True, *used.tolist()].__getitem__
    targets: dict[int, list[int]] = {0: []}  # of the rules that bear on rule 0 at some point
    for rule in [0, *(np.flatnonzero(used) + 1).tolist()]:
        if rule in targets:
            check_time()
            for exception in filter(matters, exceptions(rule)):
                targets.setdefault(exception, []).append(rule)
    rules = np.array(sorted(targets, reverse=True))
    asked, stands = levels.T.take(rules, axis=1).T, np.zeros(len(points), bool)
    for start in range(0, len(points), order.BLOCK):
        batch, fallen = points[start : start + order.BLOCK], [0] * len(levels)
        words = order.above(batch, asked)
        active = np.flatnonzero(words.any(axis=1))
        for rule, where in zip(rules[active].tolist(), as_integers(words[active])):
            if not rule % 256:
                progress("predicting", start / len(points))
            if lost := fallen[rule]:
                where ^= where & lost
            for target in targets[rule] if where else ():
                fallen[target] |= where
        stands[start : start + order.BLOCK] = ~to_flags(fallen[0], len(batch))
    return stands, ~reached
