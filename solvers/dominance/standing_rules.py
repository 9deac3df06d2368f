"""Rules with exceptions, judged at many points at once.

A rule applies at the points at or above its row of levels. It stands where it applies and none of
its exceptions stands. Rule 0 applies everywhere, and each rule comes before its exceptions.
"""

from collections.abc import Callable, Sequence

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import Array, as_integers, to_flags
from solvers.dominance.blocks import answers, by_column, nonempty
from solvers.runtime.limits import check_time, progress, without_collection


def _applying(levels: Array, points: Array) -> tuple[Array, Array]:
    """Return flags on the rules that apply at some of the `points`, and flags on the points at
    which some rule applies."""
    used, reached = np.zeros(len(levels), bool), np.zeros(len(points), bool)
    for point_ids, rule_ids, words in order.scan(points, levels):
        some = nonempty(words)
        used[rule_ids[some]] = True
        met = np.bitwise_or.reduce(words[some], axis=0, keepdims=True)
        reached[point_ids[order.set_bits(met)[1]]] = True
    return used, reached


@without_collection()
def first_stands(
    levels: Array, exceptions: Callable[[int], Sequence[int]], points: Array
) -> tuple[Array, Array]:
    """Return flags on the `points` where rule 0 stands, and on those where no other rule applies.

    Each rule has a row of `levels`, and `exceptions(rule)` lists its exceptions.
    """
    used, reached = _applying(levels[1:], points)
    matters = [True, *used.tolist()].__getitem__
    # For each rule that bears on rule 0 at some point, the rules that it is an exception to.
    targets: dict[int, list[int]] = {0: []}
    for rule in [0, *(np.flatnonzero(used) + 1).tolist()]:
        if rule in targets:
            check_time()
            for exception in filter(matters, exceptions(rule)):
                targets.setdefault(exception, []).append(rule)
    rules = np.array(sorted(targets, reverse=True))
    asked, stands = by_column(levels).take(rules, axis=1), np.zeros(len(points), bool)
    # Where like points share a block, few rules apply in it.
    columns, alike = by_column(points), np.argsort(order.distinct(points)[1])
    for start in range(0, len(points), order.BLOCK):
        own, fallen = alike[start : start + order.BLOCK], [0] * len(levels)
        block = columns.take(own, axis=1)
        near = np.flatnonzero((asked <= block.max(axis=1, keepdims=True)).all(axis=0))
        for first, words in answers(block, asked.take(near, axis=1)):
            progress("predicting", start / len(points))
            active = np.flatnonzero(nonempty(words))
            for rule, where in zip(
                rules[near[first + active]].tolist(), as_integers(words[active])
            ):
                if lost := fallen[rule]:
                    where ^= where & lost
                for target in targets[rule] if where else ():
                    fallen[target] |= where
        stands[own] = ~to_flags(fallen[0], len(own))
    return stands, ~reached
