"""Hitting sets of least cost: by branch and bound, or over many elements by integer programming."""

import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from math import inf
from operator import or_
from typing import TYPE_CHECKING

import numpy as np

from solvers.dominance.bitsets import bitset, members
from solvers.minimal.hitting import Hypergraph
from solvers.runtime.limits import (
    Stopped,
    check_time,
    processor_seconds_left,
    progress,
    seconds_left,
    steps_left,
)
from solvers.runtime.threads import in_threads

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

Edge = frozenset[int]
_NODE = 100  # One node of HiGHS's search counts as this many steps of work; a guess.


def cheaper_sets(
    graph: Hypergraph, allowed: int, costs: Sequence[int], bound: Callable[[], float]
) -> Iterator[int]:
    """Yield hitting sets of a `graph` that lie within `allowed` and cost at most `bound()`. Every
    other such hitting set contains one of those yielded.

    This is branch and bound, with disjoint edges as the lower bound. The caller may add edges and
    lower the bound between two results.
    """
    edges, edges_of, size = graph.edges, graph.edges_of, int.bit_count
    least = min(costs, default=0)
    uniform = least == max(costs, default=0)

    def packing(rest: list[int]) -> tuple[int, int]:
        """Pick disjoint edges greedily, smallest first. Return the union of their elements, and the
        least cost of hitting them all."""
        rest.sort(key=size)
        used = total = 0
        for edge in rest:
            if not edge & used:
                used |= edge
                total += least if uniform or not edge else min(costs[e] for e in members(edge))
        return used, total

    stack = [(0, allowed, 0, list[int](), 0, 0)]
    while stack:
        check_time()
        chosen, allowed, cost, rest, known, hit = stack.pop()
        rest = [edge & allowed for edge in rest if not edge & chosen]
        if known < len(edges):
            for place, edge in enumerate(edges[known:], known):
                if edge & chosen:
                    hit |= 1 << place
                else:
                    rest.append(edge & allowed)
            known = len(edges)
        used, total = packing(rest)
        slack = bound() - cost - total
        if 0 <= slack < least and rest:  # only the elements of those edges can be afforded
            rest = [edge & used for edge in rest]
            slack = bound() - cost - packing(rest)[1]
        if slack < 0 or (rest and not rest[0]):
            continue
        if not rest:
            yield chosen
            if known < len(edges):
                stack.append((chosen, allowed, cost, rest, known, hit))
        elif size(rest[0]) == 1:
            for element in members(reduce(or_, rest[: bisect_right(rest, 1, key=size)])):
                chosen |= 1 << element
                cost += costs[element]
                hit |= edges_of[element]
            stack.append((chosen, allowed, cost, rest, known, hit))
        else:  # the most useful element is searched first, and the others without it
            elements, unhit = members(rest[0]), ~hit
            elements.sort(key=lambda e: size(edges_of[e] & unhit) / costs[e])
            allowed ^= rest[0]
            for e in elements:
                stack.append(
                    (chosen | 1 << e, allowed, cost + costs[e], rest, known, hit | edges_of[e])
                )
                allowed |= 1 << e


def _kernel(edges: set[Edge], costs: Sequence[int]) -> tuple[set[int], set[Edge]]:
    """Simplify a hitting set problem. Return elements that some cheapest hitting set has, and the
    edges that are left to hit.

    An edge of one element forces that element. An element is dropped if another that costs no more
    is in all its edges.
    """
    taken: set[int] = set()
    while True:
        check_time()
        units = {element for edge in edges if len(edge) == 1 for element in edge}
        edges = {edge for edge in edges if edge.isdisjoint(units)}
        edges_of, dropped = defaultdict(list), set[int]()
        for edge in edges:
            for element in edge:
                edges_of[element].append(edge)
        for element, own in edges_of.items():
            others = frozenset.intersection(*own) - dropped - {element}
            if any(costs[other] <= costs[element] for other in others):
                dropped.add(element)
        if not units and not dropped:
            return taken, edges
        taken, edges = taken | units, {edge - dropped for edge in edges}


def by_programming(edges: Sequence[int], costs: Sequence[int]) -> int:
    """Return a cheapest hitting set of the `edges`, found by integer programming with HiGHS.

    No edge may be empty, and the `costs` must be small enough to be told apart in floating point.
    """
    taken, rest = _kernel({frozenset(members(edge)) for edge in edges}, costs)
    if not rest:
        return bitset(taken)
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array

    rows = sorted(map(sorted, rest))
    elements, columns = np.unique(np.concatenate(rows), return_inverse=True)
    matrix = csr_array((np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])))

    # Without strong branching, hard covers were measured to take half the time.
    options = {"mip_rel_gap": 0, "mip_pscost_minreliable": 0}
    covering, binary = LinearConstraint(matrix, 1), Bounds(0, 1)

    def solve(prices: list[int]) -> "OptimizeResult":
        progress("finding the cheapest explanation", 0)
        # Without its own limit, the solver's thread would outlive ours. It reads the clock, which
        # on a busy machine runs ahead of the processor's time.
        limited = options | {
            "time_limit": max(0, min(seconds_left(), 3 * processor_seconds_left()))
        }
        if (steps := steps_left()) < inf:
            limited["node_limit"] = int(steps) // _NODE + 1
        return milp(prices, constraints=covering, integrality=1, bounds=binary, options=limited)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unrecognized options")  # SciPy still passes it on
        (found,) = in_threads(solve, [[costs[element] for element in elements]])
    check_time(_NODE * (found.mip_node_count or 0))
    if not found.success:
        raise Stopped(f"the integer program was not solved: {found.message}")
    return bitset([*taken, *elements[found.x > 0.5].tolist()])
