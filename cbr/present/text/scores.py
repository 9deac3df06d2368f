"""A trained model's scores in words, rounded so that they do not mislead."""

from collections.abc import Sequence

from cbr.rounding import exact, roundings

_PLACES = range(3, 18)  # decimals, up to all that a float has


def scores(values: Sequence[float], cut: float | None = None) -> list[str]:
    """Write scores with enough decimals that different `values` stay different, and that each stays
    on its own side of the `cut`."""

    def faithful(places: int) -> bool:
        rounded = [round(value, places) for value in values]
        sides = cut is None or all((a < cut) == (b < cut) for a, b in zip(values, rounded))
        return sides and len(set(rounded)) == len(set(values))

    places = next(filter(faithful, _PLACES), _PLACES[-1])
    return [f"{value:.{places}f}" for value in values]


def score(value: float, cut: float | None) -> str:
    """Write one score, so that it stays on its own side of the `cut`."""
    return scores([value], cut)[0]


def at_least(value: float) -> str:
    """Write a lower bound, which is rounded down."""
    return exact(next(roundings(value, False)))


def at_most(value: float) -> str:
    """Write an upper bound, which is rounded up."""
    return exact(next(roundings(value, True)))
