"""AA-CBR with preferences (our reading of Gould et al., 2024). Stages are a later tier."""

from collections.abc import Iterator
from dataclasses import dataclass

from cbr.definitions.algebra import Truth
from cbr.definitions.argumentation import Arguments
from cbr.definitions.orders import Poset


@dataclass(frozen=True)
class Preferred:
    """A ranking in which a node is preferred if it is strictly above on the first of the `tiers` on
    which the two are not tied."""

    tiers: list[Poset]

    def less(self, lower: int, upper: int) -> Truth:
        found = self.tiers[0].algebra.false
        for tier in reversed(self.tiers):
            found = tier.at_most(lower, upper) & (~tier.at_most(upper, lower) | found)
        return found

    def strictly_above(self, node: int) -> int:
        found = 0
        for tier in reversed(self.tiers):
            found = tier.up(node) & (~tier.down(node) | found)
        return found


@dataclass(frozen=True, eq=False)
class Preferences(Arguments):
    """AA-CBR with preferences. `tiers` are runs of the order's columns, most preferred first. So an
    attacker, which need not be more specific than its target, is still a later node."""

    tiers: tuple[range, ...] = ()
    symmetric = False
    title = "AA-CBR with preferences"

    def attackers(self, poset: Poset, target: int, among: int) -> Iterator[tuple[int, Truth]]:
        """Yield each possible attacker of the `target`, with the truth of: it attacks. It has the
        other outcome, is preferred to the target, and is more specific than no other such case."""
        rivals = among & ~poset.with_outcome(poset.outcomes[target])
        return poset.covers(target, rivals, Preferred(list(map(poset.within, self.tiers))))
