"""The cases of AA-CBR that can matter to a counterexample, without preferences.

A case against the default is *firm* if no default case is at or above it, nor at or above one of
its outcome below it. It then includes an attacker of the default that nothing attacks. A situation
that includes a firm case is *settled*: it gets that outcome, whatever predicted case is added, and
one of its nearest cases has that outcome too.

So a counterexample to `nearest_cases`, or to one of `CUMULATIVE`, has no settled situation, and the
settled cases bear on none. A default case that includes no opposite one attacks nothing. It matters
only as a nearest case, and it is sure to give one if no case that is kept lies above it.

The same goes for `a_fortiori` and `respects_precedent` where more specific means just the same as
stronger against the default: each can fail only at a situation that gets the default outcome and
includes an opposite case, and at one below it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bcl.space.numbers import Array
from cbr.definitions.argumentation import Arguments
from cbr.definitions.language import Property
from cbr.definitions.precedent import Precedents
from cbr.definitions.preferences import Preferences
from cbr.definitions.properties import CUMULATIVE, a_fortiori, nearest_cases, respects_precedent

SomeAbove = Callable[[Array, Array], Array]  # (rows, queries) to flags: some row is at or above it


@dataclass(frozen=True)
class Unsettled:
    """The rows that can matter. The counterexamples are those of the `kept` cases in which no
    situation includes a `firm` case, and none that is predicted as the default includes a `lone`
    one."""

    kept: Array
    firm: Array
    lone: Array


def applies_to(
    property: Property, reasoner: Arguments, reasons: bool, precedents: Callable[[], Precedents]
) -> bool:
    """Return whether settled situations can be left out of a proof of the `property`, for cases
    that may have `reasons` and are read as these `precedents`."""
    if isinstance(reasoner, Preferences) and len(reasoner.tiers) > 1:
        return False
    if property.holds not in (a_fortiori, respects_precedent):
        return property.holds in CUMULATIVE or property.holds is nearest_cases
    own, theirs = reasoner.order.columns, precedents().orders[None].columns
    return (
        not reasons
        and len(own) == len(theirs)
        and all(
            np.array_equal(levels, other.max() - other if reasoner.default else other)
            for (_, levels), (_, other) in zip(own, theirs)
        )
    )


def unsettled(property: Property, levels: Array, against: Array, above: SomeAbove) -> Unsettled:
    """Return the rows that can matter to the `property`, for cases with these `levels`, of which
    some are `against` the default."""

    def including(rows: Array, others: Array) -> Array:
        return above(-levels[others], -levels[rows])

    ones, zeros = np.flatnonzero(against), np.flatnonzero(~against)
    contested = ones[above(levels[zeros], levels[ones])]
    doubtful, attacking = including(ones, contested), including(zeros, contested)
    firm, ones = ones[~doubtful], ones[doubtful]
    ones, lone = ones[~including(ones, firm)], zeros[:0]
    if property.holds is nearest_cases:
        attacking |= above(levels[ones], levels[zeros])
        lone = zeros[~attacking]
    return Unsettled(np.sort(np.r_[ones, zeros[attacking]]), firm, lone)
