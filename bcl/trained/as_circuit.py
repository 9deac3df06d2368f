"""A sum of trees as a circuit, for the questions that the searches on its trees do not answer."""

from collections.abc import Sequence

import numpy as np

from bcl.errors import InputError
from bcl.space.states import State
from bcl.syntax.terms import Bound
from bcl.trained.ensemble import Ensemble, OneTree
from solvers.runtime.limits import Stopped, progress

MAX_REGIONS = 100_000  # A circuit may have this many boxes, which the solver loads in some seconds.
# The search for them may process this many words, which also takes a few seconds.
_MAX_WORK = 10**8


class NoRules(InputError, Stopped):
    """Raised when a model has no finite set of rules. As an `InputError` it refuses a question, and
    as `Stopped` it ends a list whose first answers did not need the rules."""


def as_rules(ensemble: Ensemble, bounds: Sequence[Bound], state: State) -> list[int]:
    """Return the literal for each outcome at a `state`, built as a union of boxes. The literals are
    right only for situations within the `bounds`."""
    pinned = {index for index, low, high in bounds if low == high}
    if free := [state.vocabulary.names[i] for i in ensemble.continuous if i not in pinned]:
        raise NoRules(
            f"a linear model amounts to no finite set of rules, as {free[0]!r} may be any number;"
            " it has one if its numbers are declared whole, in a range of up to 1,000"
        )
    literals, boxes, work = [], [], 0
    for x in ensemble.classes[1:]:
        boxes.append(own := [(np.zeros((0, len(state.vocabulary)), int),) * 2])
        for box, spent in ensemble.regions(x, bounds):
            own.append(box)
            work += spent + len(box[0]) * (_MAX_WORK // MAX_REGIONS)
            progress("writing the model out", work / _MAX_WORK)
            if work > _MAX_WORK and not isinstance(ensemble, OneTree):
                raise Stopped("the model is too intricate to be written out as rules")
    for own in boxes:
        cubes = state.cubes(*map(np.vstack, zip(*own)))
        literals.append(state.circuit.any(map(state.circuit.all, cubes)))
    return [-state.circuit.any(literals), *literals]
