"""Cheapest vertex covers of the graph that joins each low row to the high rows at or above it.

A cheapest cover of a bipartite graph is a minimum cut (König, 1931), which is found from a maximum
flow (Ford and Fulkerson, 1956).
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from solvers.dominance import order, pairwise
from solvers.dominance.bitsets import Array
from solvers.dominance.small_flow import SmallFlow
from solvers.runtime.limits import check_time

UNCUTTABLE = 2**30  # SciPy's capacities have 32 bits
# More queries than this with the same partner get random ones too. It affects only the time.
_CROWD = 64
_SMALL = 8000  # rows, and their total cost, up to which a flow in Python beats importing SciPy
# Low rows with their levels, and high rows with theirs.
Joined = tuple[Array, Array, Array, Array]


def _extreme_cuts(tails: Array, heads: Array, low_costs: Array, high_costs: Array) -> Array:
    """Return flags on the rows on the source's side of the least minimum cut, and of the greatest.
    The edges run from the low rows `tails` to the high rows `heads`."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    low, size = len(low_costs), len(low_costs) + len(high_costs)
    source, sink = size, size + 1
    capacities = np.r_[np.full(len(tails), UNCUTTABLE), low_costs, high_costs].clip(max=UNCUTTABLE)
    starts = np.r_[tails, np.full(low, source), low:size]
    ends = np.r_[heads + low, :low, np.full(size - low, sink)]
    graph = csr_array(
        (capacities.astype(np.int32), (starts.astype(np.int32), ends.astype(np.int32))),
        shape=(size + 2, size + 2),
    )
    residual = (graph - maximum_flow(graph, source, sink).flow) > 0
    reached = np.zeros((2, size + 2), bool)
    reached[0, breadth_first_order(residual, source, return_predecessors=False)] = True
    reached[1, breadth_first_order(residual.T, sink, return_predecessors=False)] = True
    return np.array([reached[0, :size], ~reached[1, :size]])


def _partners(rows: Array, queries: Array, rng: "np.random.Generator") -> Array:
    """Return pairs of a query and a row at or above it, at least one for each query that has any.

    The lowest such row covers fewest other queries, so it is the likeliest to matter. Where many
    queries pick the same row, random rows are added to spread them out.
    """
    if not len(rows) or not len(queries):
        return np.zeros((2, 0), int)
    weights = (1 + 2 * rng.random(rows.shape[1])) / (1 + rows[:: len(rows) // 256 + 1].std(axis=0))
    nearest = np.argsort(rows @ weights)
    first = order.first_above(rows[nearest], queries)
    asking = np.flatnonzero(first >= 0)
    crowded = asking[np.bincount(first[asking], minlength=1)[first[asking]] > _CROWD]
    more = order.sample_above(rows, queries[crowded], 3, rng)
    pairs = np.hstack([[asking, nearest[first[asking]]], [crowded[more[0]], more[1]]])
    pairwise.confirm(rows[pairs[1]], queries[pairs[0]])
    return pairs


def _open_edges(joined: Joined, lows: Array, highs: Array, rng: "np.random.Generator") -> Array:
    """Return some edges among the rows that are `joined` and flagged in `lows` and in `highs`, at
    least one at each row that has any. An edge is its low row × all high rows + its high row."""
    low_rows, low, high_rows, high = joined
    left, right = np.flatnonzero(lows[low_rows]), np.flatnonzero(highs[high_rows])
    tails, heads = _partners(high[right], low[left], rng)
    found = low_rows[left[tails]] * len(highs) + high_rows[right[heads]]
    left = left[np.bincount(tails, minlength=len(left)) > 0]
    heads, tails = _partners(-low[left], -high[right], rng)
    return np.concatenate([found, low_rows[left[tails]] * len(highs) + high_rows[right[heads]]])


def _covers(union: Sequence[Joined], low_costs: Array, high_costs: Array) -> Array:
    """Return `cheapest_covers` for the `union` of several graphs on the same rows."""
    rng, edges = np.random.default_rng(0), np.zeros(0, int)
    low, high = len(low_costs), len(high_costs)
    covers = np.zeros((2, low + high), bool)
    cuts: Callable[[Array, Array], Array]
    cuts = partial(_extreme_cuts, low_costs=low_costs, high_costs=high_costs)
    size = max(low + high, low_costs.sum() + high_costs.sum())
    if size <= _SMALL and "scipy.sparse.csgraph" not in sys.modules:
        cuts = SmallFlow(low_costs, high_costs).extreme_cuts
    while True:
        found = [
            _open_edges(joined, ~cover[:low], ~cover[low:], rng)
            for cover in (covers[:1] if np.array_equal(*covers) else covers)
            for joined in union
        ]
        if not any(map(len, found)):
            return covers
        edges = np.sort(np.concatenate([edges, *found]))
        edges = edges[np.diff(edges, prepend=-1) > 0]  # np.unique hashes, and is slower
        check_time()
        covers = cuts(edges // high, edges % high)
        covers[:, :low] ^= True


def cheapest_covers(low: Array, high: Array, low_costs: Array, high_costs: Array) -> Array:
    """Return two cheapest covers: the one with most `low` rows, and the one with fewest. Each is a
    line of flags on the `low` rows and then the `high` rows. Some cover must cost under UNCUTTABLE.

    The graph can have quadratically many edges, so it starts empty and gains only edges that a
    cover leaves open. Those are picked at random, but the two covers are unique.
    """
    return _covers([(np.arange(len(low)), low, np.arange(len(high)), high)], low_costs, high_costs)


def settled_rows(union: Sequence[Joined], costs: Array) -> tuple[Array, Array]:
    """Return flags on some rows that are in every cheapest cover of a graph that need not be
    bipartite, and on some that are in none. Its edges are a `union` that has each both ways, and
    its rows have these `costs`. Some cover must cost under half of UNCUTTABLE.

    Covering two copies of the rows solves the linear relaxation. A row that has the same whole
    value in all its solutions has it in every cheapest cover (Hammer, Hansen and Simeone, 1982).
    """
    copies = _covers(union, costs, costs).reshape(4, -1)
    return copies.min(axis=0), ~copies.max(axis=0)
