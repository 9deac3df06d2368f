"""The pieces that charts share."""

from itertools import pairwise

import numpy as np

from cbr.present.html.subject import Subject
from cbr.rounding import percents
from solvers.dominance.bitsets import Array

_SHADES = 10  # The eye can still put this many shades in order.


def percent(part: float, whole: float) -> str:
    """Return `part` of `whole` as a whole percentage, with more digits if that would round it to 0%
    or 100%."""
    return percents([part / (whole or 1)], 0)[0]


def span(first: object, last: object) -> str:
    """Return a range as "first to last", or as one value if the two are equal."""
    return str(first) if first == last else f"{first} to {last}"


def outcome_bands(subject: Subject) -> tuple[list[str], Array]:
    """Return the names of the outcomes, and each case's index among them. A long scale is merged
    into bands."""
    scale = subject.casebase.vocabulary.outcomes
    cuts = np.linspace(0, len(scale), min(len(scale), _SHADES) + 1).round().astype(int)
    names = [
        subject.wording.outcome(span(scale[a], scale[b - 1])) for a, b in pairwise(cuts.tolist())
    ]
    return names, np.searchsorted(cuts, subject.casebase.outcomes, "right") - 1
