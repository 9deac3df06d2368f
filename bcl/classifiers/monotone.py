"""Whether a classifier's outcome can fall as a situation grows stronger, by SAT."""

from collections.abc import Sequence

from bcl.circuits.function import Function
from bcl.explaining.sensitivity import find_pair
from bcl.space.order import Order
from bcl.space.states import State
from bcl.space.vocabulary import Situation


def falling_pair(classifier: Function, signs: Sequence[int]) -> tuple[Situation, Situation] | None:
    """Return a weaker and a stronger situation whose outcomes break 2Mon, or None if none do.

    `signs` says of each feature whether its higher ranks are the stronger (1), its lower ranks are
    (-1), or it must be the same in both (0).
    """

    def breaks(weaker: State, stronger: State) -> list[int]:
        circuit = weaker.circuit
        low, high = map(classifier.outcomes_at, (weaker, stronger))
        falls = [circuit.and_(low[x], circuit.any(high[:x])) for x in range(1, len(low))]
        falls += circuit.and_(low[-1], -high[-1]), circuit.and_(high[0], -low[0])
        return [circuit.any(falls), Order(classifier.vocabulary, signs).holds(weaker, stronger)]

    return find_pair(classifier, {index for index, sign in enumerate(signs) if sign}, breaks)
