"""Numbers to add to a linear model's vocabulary, since its outcome may change between any two."""

from collections.abc import Iterable, Iterator
from math import ceil, floor, inf, log10, nextafter

from bcl.space.vocabulary import Feature, Situation
from bcl.trained.ensemble import Ensemble
from bcl.trained.thresholds import LARGEST


def beside(feature: Feature, values: Iterable[float]) -> Iterator[float]:
    """Yield the numbers just below and just above each of the `values` of a `feature`. With these
    known, "above 3" can be tested without including 3 itself."""
    for value in values:
        if feature.integer:
            yield from (ceil(value) - 1, floor(value) + 1)
        else:
            yield from (nextafter(value, -inf), nextafter(value, inf))


def _past(feature: Feature, own: float, move: float) -> float:
    """Return a round number that lies a little further from `own` than `own + move` does."""
    if feature.integer:
        return floor(own + move) + 1 if move > 0 else ceil(own + move) - 1
    return round(own + 1.01 * move, 2 - floor(log10(abs(move) or 1)))


def turning_points(ensemble: Ensemble, situation: Situation) -> dict[str, list[float]]:
    """Return, by continuous feature, its number in a `situation`, and a round number just past each
    point at which changing that feature alone swaps the order of two classes."""
    weights, inputs, found = ensemble.parts.weights, ensemble.inputs, {}
    assert weights is not None
    row = inputs.rows([situation])[0]
    terms = (ensemble.parts.term(at, own)[0] for at, own in enumerate(row[:, None]))
    scores = ensemble.parts.base + sum(terms)
    for at, (index, own) in enumerate(zip(inputs.indices, row.tolist())):
        if index in ensemble.continuous:
            feature, slopes = inputs.vocabulary[index], weights[at] - weights[at][:, None]
            moves = ((scores[:, None] - scores)[slopes > 0] / slopes[slopes > 0]).tolist()
            past = (_past(feature, own, move) for move in moves if abs(own + move) < LARGEST / 2)
            found[feature.name] = [own, *past]
    return found
