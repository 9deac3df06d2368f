"""Whether a classifier's outcome can fall as a situation grows stronger, by SAT."""

from collections.abc import Sequence

from bcl.circuits.function import Function
from bcl.space.order import Order
from bcl.space.states import State
from bcl.space.vocabulary import Situation
from solvers.boolean.circuit import Circuit
from solvers.engines.sat import Session


def falling_pair(classifier: Function, signs: Sequence[int]) -> tuple[Situation, Situation] | None:
    """Return a weaker and a stronger situation whose outcomes break 2Mon, or None if none do.

    `signs` says of each feature whether its higher ranks are the stronger (1), its lower ranks are
    (-1), or it must be the same in both (0).
    """
    vocabulary, circuit = classifier.vocabulary, Circuit()
    weaker = State.fresh(circuit, vocabulary)
    shared = {index: bits for index, bits in enumerate(weaker.bits) if not signs[index]}
    stronger = State.fresh(circuit, vocabulary, shared)
    low, high = map(classifier.outcomes_at, (weaker, stronger))
    falls = [circuit.and_(low[x], circuit.any(high[:x])) for x in range(1, len(low))]
    falls += circuit.and_(low[-1], -high[-1]), circuit.and_(high[0], -low[0])
    possible = [x for s in (weaker, stronger) for x in (s.valid(), classifier.exists_at(s))]
    session, ordered = Session(circuit), Order(vocabulary, signs).holds(weaker, stronger)
    if not session.solve([circuit.any(falls), ordered, *possible]):
        return None
    return vocabulary.at(weaker.read(session)), vocabulary.at(stronger.read(session))
