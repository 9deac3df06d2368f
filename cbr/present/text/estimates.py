"""Estimated shares of situations in words, which never read as exact."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context

from bcl.circuits.sampling import CONFIDENCE, Estimate
from cbr.present.text.blocks import Block
from cbr.present.text.words import columns


def _percent(share: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """Write a `share` as a percentage with three significant digits, or four above 99%."""
    digits = 3 if share <= 0.99 else 4
    return f"{Context(digits, rounding).create_decimal(repr(100 * share)).normalize():f}%"


def about(estimate: Estimate) -> str:
    """Word an `estimate` with its confidence interval, which is rounded outward."""
    low, high = _percent(estimate.low, ROUND_FLOOR), _percent(estimate.high, ROUND_CEILING)
    if not estimate.high:
        return "exactly none"
    if not estimate.hits:
        return f"under {high} (none in the sample)"
    if estimate.hits == estimate.samples:
        return f"over {low} (the whole sample)"
    return f"about {_percent(estimate.share)} ({low} to {high})"


def estimated(what: str, rows: Iterable[tuple[str, Estimate]], samples: int) -> list[Block]:
    """Return a titled table of estimated shares of `what`, with a name and an estimate in each of
    the `rows`."""
    title = (
        f"Estimated shares of the {what}, since exact counting gave up. They are from {samples:,}"
        f" drawn at random, each with its {CONFIDENCE:.0%} confidence interval:"
    )
    return [title, *columns([(name, about(estimate)) for name, estimate in rows])]
