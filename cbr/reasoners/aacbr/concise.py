"""The concise subset: the cases that are surprising given the concise cases below them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from solvers.dominance import order
from solvers.dominance.bitsets import Array, split
from solvers.dominance.blocks import Tiers
from solvers.runtime.limits import check_time, progress, without_collection

# This many arguments are compared at once. A larger batch would spend time on too many that are
# then dropped. The figure is a guess.
_BATCH = 1024


class Selection:
    """The state of Algorithm 2 of Paulino-Passos and Toni, which selects the concise cases. Each
    argument must be offered after all those that it can attack. Argument 0 is the default.

    An attack is never undone by a later case, so the framework only grows.
    """

    def __init__(self, against: Sequence[bool], supported: bool = False) -> None:
        self._against, self._supported = against, supported
        self.attackers: dict[int, set[int]] = {0: set()}  # of each argument admitted
        self._below: dict[int, Sequence[int]] = {}
        self._default_twin: int | None = None

    def surprising(self, twins: Iterable[int], below: Sequence[int]) -> int | None:
        """Return the one of these `twins` whose outcome the admitted arguments do not predict, or
        None. Twins share a characterisation.

        `below` lists the admitted arguments that are less specific, in the order of admission.
        """
        attackers, accepted = self.attackers, set[int]()
        for argument in reversed(below):
            if accepted.isdisjoint(attackers[argument]):
                accepted.add(argument)
        against = 0 not in accepted or self._default_twin in accepted
        for new in twins:
            if self._against[new] != against:
                return new
        return None

    def admit(self, new: int, below: Sequence[int], outranked: Iterable[int]) -> None:
        """Add the argument `new`, with its attacks. `below` lists the admitted arguments that are
        less specific, and `outranked` those that it is preferred to. Without preferences the two
        are the same."""
        attackers, against, relevant = self.attackers, self._against, set(below)
        side, supported = against[new], set[int]()
        if self._supported:
            self._below[new], hidden = below, set[int]()
            for argument in reversed(below):
                if argument not in hidden:
                    hidden.update(self._below.get(argument, ()))
                    if against[argument] == side:
                        supported.add(argument)
        for argument in outranked:
            if against[argument] != side:
                own = attackers[argument]
                if relevant.isdisjoint(own) or not supported.isdisjoint(own):
                    own.add(new)
        attackers[new] = set()

    def admit_default_twin(self, twin: int) -> None:
        """Admit a case that has the default's characterisation and the other outcome. Such a case
        is always surprising."""
        self._default_twin, self.attackers[twin] = twin, set()


def _below(levels: Array, known: Array, asked: Array, tiers: Tiers = ()) -> Array:
    rows, queries = (-levels.T.take(at, axis=1).T for at in (known, asked))
    return order.above(rows, queries, tiers)


def _lower(levels: Array, known: Array, asked: Array) -> list[list[int]]:
    asking, found = order.set_bits(_below(levels, known, asked))
    return split(known[found], asking, len(asked))


@without_collection()
def concise(
    levels: Array, against: Array, twin: Mapping[int, int], tiers: Tiers, supported: bool
) -> list[int]:
    """Return the arguments of the concise subset. The parameters are the attributes of a
    `Framework` with the same names."""
    selection = Selection(against.tolist(), supported)
    admitted = selection.attackers
    if 0 in twin:
        selection.admit_default_twin(twin[0])
    kept = list(admitted)
    # An argument with nothing above it bears on no other's fate, so its attacks are not needed.
    inner = order.count_above(levels, levels) > 1
    for start in range(len(kept), len(levels), _BATCH):
        progress("selecting", start / len(levels))
        batch = np.arange(start, min(start + _BATCH, len(levels)))
        bearing = batch[inner[batch]]
        known = np.r_[list(admitted), bearing]
        # These are many, so they stay bitsets until an argument is admitted.
        outranked = (
            dict(zip(bearing.tolist(), _below(levels, known, bearing, tiers))) if tiers else {}
        )
        sides = against[known]
        for argument, included in enumerate(_lower(levels, known, batch), start):
            if (other := twin.get(argument, argument)) < argument:
                continue
            check_time()
            below = [a for a in included if a in admitted]
            if (new := selection.surprising((argument, other), below)) is not None:
                kept.append(new)
                if inner[new]:
                    lower: Iterable[int] = below
                    if tiers:
                        flags = np.unpackbits(outranked[argument].view(np.uint8), bitorder="little")
                        rivals = known[flags[: len(known)].view(bool) & (sides != against[new])]
                        lower = filter(admitted.__contains__, rivals.tolist())
                    selection.admit(new, below, lower)
    return kept
