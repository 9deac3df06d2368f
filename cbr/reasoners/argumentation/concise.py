"""The concise subset: the cases that are surprising given the concise cases below them."""

from collections.abc import Iterable, Sequence

import numpy as np

from cbr.reasoners.argumentation.framework import DEFAULT, Framework
from solvers.dominance import order
from solvers.dominance.bitsets import split
from solvers.runtime.limits import progress

_BATCH = 1024


class Selection:
    """Algorithm 2 with the attacks of Definition 3. Offer arguments from general to specific.

    An attack is never undone by a more specific case, so the framework only grows.
    """

    def __init__(self, against: Sequence[bool]) -> None:
        self._against = against
        self.attackers: dict[int, set[int]] = {DEFAULT: set()}  # of each argument kept
        self._default_twin: int | None = None

    def offer(self, twins: Iterable[int], below: Sequence[int]) -> None:
        """Keep the surprising one, if any, of the arguments that share a characterisation.

        `below` lists the kept arguments that are less specific, general ones first.
        """
        attackers, accepted = self.attackers, set[int]()
        for argument in reversed(below):
            if accepted.isdisjoint(attackers[argument]):
                accepted.add(argument)
        against = DEFAULT not in accepted or self._default_twin in accepted
        for new in twins:
            if self._against[new] != against:
                attackers[new], relevant = set(), set(below)
                for argument in below:
                    if self._against[argument] == against and relevant.isdisjoint(
                        attackers[argument]
                    ):
                        attackers[argument].add(new)

    def keep_default_twin(self, twin: int) -> None:
        """A case on the default's characterisation, with the other outcome, always surprises."""
        self._default_twin, self.attackers[twin] = twin, set()


def concise(framework: Framework) -> list[int]:
    """The arguments kept, the default among them."""
    selection, twin, levels = (
        Selection(framework.against.tolist()),
        framework.twin,
        -framework.levels,
    )
    kept = selection.attackers
    if DEFAULT in twin:
        selection.keep_default_twin(twin[DEFAULT])
    for start in range(len(kept), len(framework), _BATCH):
        progress("selecting", start / len(framework))
        end = min(start + _BATCH, len(framework))
        known = np.r_[list(kept), start:end]
        asking, found = order.set_bits(order.above(levels[known], levels[start:end]))
        for argument, included in enumerate(split(known[found], asking, end - start), start):
            other = twin.get(argument, argument)
            if other >= argument:
                selection.offer({argument, other}, [a for a in included if a in kept])
    return sorted(kept)
