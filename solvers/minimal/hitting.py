"""Minimal hitting sets, by depth-first search with critical edges (MMCS: Murakami and Uno,
2014)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from math import inf

from solvers.dominance.bitsets import bitset, members, transposed
from solvers.runtime.limits import check_time

# After this many dead ends in a row, a set that was found another way is yielded; a guess.
_DEAD_ENDS = 50


class Hypergraph:
    """A list of `edges`, each a bitset over `size` elements. More may be added while a search runs.

    `edges_of` has, for each element, the bitset of the edges that contain it.
    """

    def __init__(self, size: int, edges: Iterable[int] = ()) -> None:
        self.edges = list(edges)
        self.edges_of = transposed(self.edges, size)

    def add(self, edge: int) -> None:
        """Add an `edge`, given as a bitset of elements."""
        mark = 1 << len(self.edges)
        self.edges.append(edge)
        for element in members(edge):
            self.edges_of[element] |= mark

    def _coverage(self, chosen: Sequence[int]) -> tuple[int, int]:
        """Return the bitsets of the edges that the `chosen` elements miss, and that they hit
        once."""
        unhit, once = (1 << len(self.edges)) - 1, 0
        for element in chosen:
            hit = self.edges_of[element]
            once = once & ~hit | unhit & hit
            unhit &= ~hit
        return unhit, once

    def _tightest(self, unhit: int, allowed: int) -> int:
        """Return the `allowed` elements of the edge that has fewest, among the first few
        `unhit`."""
        best, fewest = 0, inf
        for _ in range(12):
            lowest = unhit & -unhit
            choices = self.edges[lowest.bit_length() - 1] & allowed
            if (count := choices.bit_count()) < fewest:
                best, fewest = choices, count
            unhit ^= lowest
            if count < 2 or not unhit:
                break
        return best

    def _exceeds(self, unhit: int, allowed: int, costs: Sequence[float], budget: float) -> bool:
        """Return whether disjoint edges show that hitting the `unhit` ones costs more than
        `budget`."""
        while unhit and budget >= 0:
            choices = members(self.edges[(unhit & -unhit).bit_length() - 1] & allowed)
            if not choices:
                return True
            budget -= min(map(costs.__getitem__, choices))
            for element in choices:
                unhit &= ~self.edges_of[element]
        return budget < 0

    def hitting_sets(
        self,
        allowed: int,
        costs: Sequence[float] | None = None,
        bound: Callable[[], float] = lambda: inf,
        meanwhile: Iterable[int] = (),
    ) -> Iterator[int]:
        """Yield the minimal hitting sets within `allowed` whose `costs` sum to at most `bound()`.

        Each is minimal for the edges known when it is yielded. All are yielded provided that no
        edge is added. When the search meets many dead ends in a row, it yields a set from
        `meanwhile`.
        """
        edges_of, dead_ends, meanwhile = self.edges_of, 0, iter(meanwhile)
        stack: list[tuple[tuple[int, ...], int, float, int, int, int]] = [
            ((), allowed, 0, -1, 0, 0)
        ]
        while stack:
            check_time()
            chosen, allowed, cost, known, unhit, once = stack.pop()
            if known != len(self.edges):
                known = len(self.edges)
                unhit, once = self._coverage(chosen)
            if costs is not None and self._exceeds(unhit, allowed, costs, bound() - cost):
                continue
            if not unhit:
                dead_ends = 0
                yield bitset(chosen)
                if known != len(self.edges) and self._coverage(chosen)[0]:
                    stack.append((chosen, allowed, cost, -1, 0, 0))
                continue
            choices, depth = self._tightest(unhit, allowed), len(stack)
            allowed ^= choices
            elements = members(choices)
            if costs is not None:  # the most useful element is searched first, and alone
                elements.sort(key=lambda e: (unhit & edges_of[e]).bit_count() / costs[e])
            for element in elements:
                hit = edges_of[element]
                still_once = once & ~hit
                for earlier in chosen:
                    if not edges_of[earlier] & still_once:
                        break
                else:
                    newly = unhit & hit

                    total = cost + costs[element] if costs else 0
                    more = *chosen, element
                    stack.append((more, allowed, total, known, unhit ^ newly, still_once | newly))
                allowed |= 1 << element
            if len(stack) == depth and not (dead_ends := dead_ends + 1) % _DEAD_ENDS:
                yield from islice(meanwhile, 1)
