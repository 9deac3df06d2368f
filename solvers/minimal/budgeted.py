"""Shrinking a set towards a minimal one, within a budget of work."""

from collections.abc import Callable

from solvers.dominance.bitsets import members
from solvers.minimal.sets import MinimalSets
from solvers.runtime.limits import allowance, steps_left

_USUAL = 0.6  # The usual search gets this share of the budget, before any element is passed over.
_EACH = 0.25  # In the first round of single tests, each gets this share of what is left.


def shrink_within(
    sets: MinimalSets, subset: int, steps: float, least_proved: Callable[[int], int]
) -> tuple[int, int]:
    """Shrink a `subset` of which the predicate `sets` holds, for at most so many `steps`.

    Return a part of which it still holds, and the elements of that part that were not shown to be
    needed. If there are none, the part is minimal. `least_proved` gives the smallest part of a set
    that the tests so far have proved. One hard test is not left to use up the whole budget.
    """
    unsettled = subset
    with allowance(steps):
        with allowance(_USUAL * steps):
            return sets.shrink(subset), 0
        subset = unsettled = least_proved(subset)
        for share in (_EACH, 1):
            # The usual search starts from the first element, so those are the ones that it tried.
            for element in reversed(list(members(unsettled))):
                if unsettled >> element & 1:
                    with allowance(share * steps_left()):
                        part = sets.enough(subset ^ 1 << element)
                        subset = subset if part is None else part
                        unsettled &= subset & ~(1 << element)
    return subset, unsettled
