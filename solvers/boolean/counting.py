"""Exact model counting, with binary decision diagrams (Bryant)."""

from collections.abc import Sequence
from functools import partial

from solvers.boolean.circuit import TRUE, Circuit
from solvers.boolean.truth_table import truth_table
from solvers.runtime.limits import Stopped, progress
from solvers.runtime.threads import in_threads

MAX_NODES = 1 << 24


def count_models(circuit: Circuit, roots: Sequence[int], inputs: Sequence[int]) -> list[int]:
    """How many assignments to `inputs` make each root true. Their order is the diagram's."""
    if len(inputs) <= 16:
        return [truth_table(circuit, root, inputs).bit_count() for root in roots]
    stack = (8 + len(inputs) // 2048) << 20  # the library recurses once for each input
    (counts,) = in_threads(partial(_by_diagram, circuit, inputs), [roots], stack)
    return counts


def _by_diagram(circuit: Circuit, inputs: Sequence[int], roots: Sequence[int]) -> list[int]:
    from oxidd.bcdd import BCDDManager
    from oxidd.util import DDMemoryError

    manager = BCDDManager(MAX_NODES, 1 << 20, 1)
    value = {node: manager.var(at) for node, at in zip(inputs, manager.add_vars(len(inputs)))}
    value[TRUE] = manager.true()
    cone = circuit.cone(roots)
    try:
        for done, node in enumerate(cone):
            if node in value:
                continue
            parts = [value[x] if x > 0 else ~value[-x] for x in circuit.gates[node]]
            while len(parts) > 1:  # in a balanced tree, which keeps the diagrams small
                joined = []
                for left, right in zip(parts[::2], parts[1::2]):
                    progress("counting", done / len(cone))
                    joined.append(left & right)
                parts = joined + parts[2 * len(joined) :]
            value[node] = parts[0]
    except DDMemoryError:
        raise Stopped(f"counting needs more than {MAX_NODES:,} diagram nodes") from None
    return [(value[x] if x > 0 else ~value[-x]).sat_count(len(inputs)) for x in roots]
