"""The cheapest upward-closed set of a directed acyclic graph, by a minimum cut."""

from itertools import chain

import numpy as np

from solvers.bitsets import Array

UNCUTTABLE = 2**30  # SciPy's capacities have 32 bits


def cheapest_closures(
    successors: list[list[int]], if_outside: Array, if_inside: Array
) -> tuple[Array, Array]:
    """Flags for the least and the greatest of the cheapest closed sets.

    A node costs `if_inside` or `if_outside`. Pre: some closed set costs under UNCUTTABLE.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    size = len(successors)
    nodes, source, sink = np.arange(size), size, size + 1
    tails = np.repeat(nodes, [len(row) for row in successors])
    heads = np.fromiter(chain.from_iterable(successors), int, len(tails))
    # What a node costs either way changes no choice.
    pull = np.clip(if_outside - if_inside, -UNCUTTABLE, UNCUTTABLE)
    capacities = np.r_[np.full(len(tails), UNCUTTABLE), pull.clip(0), (-pull).clip(0)]
    ends = np.r_[tails, np.full(size, source), nodes], np.r_[heads, nodes, np.full(size, sink)]
    graph = csr_array((capacities.astype(np.int32), ends), shape=(size + 2, size + 2))
    residual = (graph - maximum_flow(graph, source, sink).flow) > 0
    reached = np.zeros((2, size + 2), bool)
    reached[0, breadth_first_order(residual, source, return_predecessors=False)] = True
    reached[1, breadth_first_order(residual.T, sink, return_predecessors=False)] = True
    return reached[0, :size], ~reached[1, :size]
