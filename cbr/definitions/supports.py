"""AA-CBR with supports (our reading of Gould et al., 2025)."""

from collections.abc import Iterator
from heapq import heappop, heappush

from cbr.definitions.algebra import FALSE, Truth
from cbr.definitions.argumentation import Arguments
from cbr.definitions.orders import Poset


class Supports(Arguments):
    """AA-CBR with supports, in which a case that supports an attacker, directly or through a chain
    of supports, attacks the same target."""

    title = "AA-CBR with supports"

    def supporters(self, poset: Poset, node: int, among: int) -> Iterator[tuple[int, Truth]]:
        """Yield each possible supporter of the `node`, with the truth of: it supports. It has the
        same outcome and is more specific, with no case of either outcome between."""
        own = poset.outcomes[node]
        return (pair for pair in poset.next_above(node, among) if poset.outcomes[pair[0]] == own)

    def attackers(self, poset: Poset, target: int, among: int) -> Iterator[tuple[int, Truth]]:
        found, false = dict(super().attackers(poset, target, among)), poset.algebra.false
        # A chain through an unknown node seems able to lead anywhere, but stays above the target.
        above = poset.known if target in poset.points else poset.strictly_above(target)
        above |= poset.unknown
        # A pass follows chains up the known nodes. Each unknown one in a chain takes another.
        unknown = among & poset.unknown & ~poset.with_outcome(poset.outcomes[target])
        for _ in range(1 + unknown.bit_count()):
            waiting = sorted(found)
            while waiting:
                if found[node := heappop(waiting)].literal == FALSE:
                    continue
                for upper, supports in self.supporters(poset, node, among):
                    if not above >> upper & 1:
                        continue
                    if upper not in found:
                        heappush(waiting, upper)
                    found[upper] = found.get(upper, false) | (found[node] & supports)
        return iter(found.items())
