"""Exact model counting and uniform sampling, with binary decision diagrams (Bryant, 1986)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import inf
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from solvers.boolean.circuit import TRUE, Circuit
from solvers.boolean.truth_table import truth_table
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import OutOfEffort, Stopped, progress
from solvers.runtime.threads import in_threads

if TYPE_CHECKING:
    from oxidd.bcdd import BCDDFunction

T = TypeVar("T")

MAX_NODES = 1 << 24  # about 1 GB, with the library's tables
# A quick count's budget. Each limit alone was measured to take about half a second.
QUICK_NODES, QUICK_STEPS = 1 << 21, 200_000
_TABLED = 16  # Up to this many inputs, a truth table takes less time than importing the library.
_WALKED = 20_000  # The most nodes of a diagram that is sampled, at about 25 µs each.


def count_models(
    circuit: Circuit, roots: Sequence[int], inputs: Sequence[int], quick: bool = False
) -> list[int]:
    """Return, for each of the `roots`, how many assignments to the `inputs` make it true.

    The order of the `inputs` is the diagram's order of variables. If the count must be `quick`,
    `OutOfEffort` is raised after an amount of work that is the same on every machine.
    """
    if len(inputs) <= _TABLED:
        return [truth_table(circuit, root, inputs).bit_count() for root in roots]
    return _with_diagrams(
        circuit, roots, inputs, quick, lambda built: [d.sat_count(len(inputs)) for d in built]
    )


def sample_models(
    circuit: Circuit, root: int, inputs: Sequence[int], count: int, rng: "np.random.Generator"
) -> tuple[int, Array]:
    """Return the number of models of `root`, and `count` of them drawn independently and uniformly.

    The sample is a Boolean matrix with a line for each of the `inputs`. `OutOfEffort` is raised if
    the diagram is too large for this to be quick.
    """
    return _with_diagrams(
        circuit, [root], inputs, True, lambda built: _walk(built[0], len(inputs), count, rng)
    )


def _branches(node: "BCDDFunction") -> tuple["BCDDFunction", "BCDDFunction"]:
    """Return the children of an inner `node`, for its variable true and for it false."""
    branches = node.cofactors()
    assert branches is not None
    return branches


def _walk(
    root: "BCDDFunction", size: int, count: int, rng: "np.random.Generator"
) -> tuple[int, Array]:
    """Return the number of models of a diagram over `size` inputs, and a sample of `count` of them.

    All samples descend the diagram together. Each takes a branch with a probability proportional to
    the models below it. An input that its path skips gets a random value.
    """
    if root.node_count() > _WALKED:
        raise OutOfEffort
    models = {root.manager.false(): 0, root.manager.true(): 1 << size}

    def weight(node: "BCDDFunction") -> int:
        stack = [node]
        while stack:
            if (top := stack.pop()) not in models:
                if missing := [branch for branch in _branches(top) if branch not in models]:
                    stack += [top, *missing]
                else:
                    models[top] = sum(map(models.__getitem__, _branches(top))) // 2
        return models[node]

    flags = rng.integers(0, 2, (size, count if weight(root) else 0), bool)
    arrived: dict[int | None, dict[BCDDFunction, list[Array]]] = defaultdict(
        lambda: defaultdict(list)
    )
    arrived[root.node_level()][root].append(np.arange(flags.shape[1]))
    for level in range(size):
        progress("sampling", level / size)
        for node, parts in arrived.pop(level, {}).items():
            samples, (high, low) = np.concatenate(parts), _branches(node)
            taken = rng.random(len(samples)) < models[high] / (2 * models[node])
            flags[level, samples] = taken
            for branch, part in ((high, samples[taken]), (low, samples[~taken])):
                if len(part):
                    arrived[branch.node_level()][branch].append(part)
    return models[root], flags


def _with_diagrams(
    circuit: Circuit,
    roots: Sequence[int],
    inputs: Sequence[int],
    quick: bool,
    use: Callable[[list["BCDDFunction"]], T],
) -> T:
    """Build the diagrams of the `roots` in a thread with a large stack, and return what `use` makes
    of them."""
    stack = (8 + len(inputs) // 2048) << 20  # the library recurses once for each input
    (found,) = in_threads(lambda own: use(_diagrams(circuit, own, inputs, quick)), [roots], stack)
    return found


def _diagrams(
    circuit: Circuit, roots: Sequence[int], inputs: Sequence[int], quick: bool
) -> list["BCDDFunction"]:
    """Return the decision diagram of each of the `roots`, built gate by gate."""
    cone = circuit.cone(roots)
    if sum(len(circuit.gates[node][1:]) for node in cone) > (QUICK_STEPS if quick else inf):
        raise OutOfEffort
    from oxidd.bcdd import BCDDManager
    from oxidd.util import DDMemoryError

    manager = BCDDManager(QUICK_NODES if quick else MAX_NODES, 1 << 20, 1)
    value = {node: manager.var(at) for node, at in zip(inputs, manager.add_vars(len(inputs)))}
    value[TRUE] = manager.true()
    # Holding every diagram keeps the library's collector from making the budget vary by run.
    kept: list[BCDDFunction] = []
    try:
        for done, node in enumerate(cone):
            if node in value:
                continue
            parts = [value[x] if x > 0 else ~value[-x] for x in circuit.gates[node]]
            while len(parts) > 1:  # A balanced tree of ANDs keeps the diagrams small.
                joined = []
                for left, right in zip(parts[::2], parts[1::2]):
                    progress("counting", done / len(cone))
                    joined.append(left & right)
                kept += joined if quick else ()
                parts = joined + parts[2 * len(joined) :]
            value[node] = parts[0]
    except DDMemoryError:
        if quick:
            raise OutOfEffort from None
        raise Stopped(f"counting needs more than {MAX_NODES:,} diagram nodes") from None
    return [value[x] if x > 0 else ~value[-x] for x in roots]
