"""Where situations differ from each other."""

from collections.abc import Sequence

from bcl.space.vocabulary import Situation


def differing(situations: Sequence[Situation]) -> list[int]:
    """Return the indices of the features on which the `situations` are not all alike."""
    features = range(len(situations[0].vocabulary))
    return [index for index in features if len({s.value(index) for s in situations}) > 1]
