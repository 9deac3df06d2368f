"""The pieces that charts share."""

from itertools import pairwise

import numpy as np

from cbr.page.subject import Subject
from cbr.text.numbers import percents
from solvers.dominance.bitsets import Array

_SHADES = 10  # that the eye can still put in order


def percent(part: float, whole: float) -> str:
    """A share in whole per cent, unless that would round it to none or to all."""
    return percents([part / (whole or 1)], 0)[0]


def span(first: object, last: object) -> str:
    """A range of values, which may be just one."""
    return str(first) if first == last else f"{first} to {last}"


def outcome_bands(subject: Subject) -> tuple[list[str], Array]:
    """The names of the outcomes or, on a long scale, of its bands; and each case's among them."""
    scale = subject.casebase.vocabulary.outcomes
    cuts = np.linspace(0, len(scale), min(len(scale), _SHADES) + 1).round().astype(int)
    names = [
        subject.wording.outcome(span(scale[a], scale[b - 1])) for a, b in pairwise(cuts.tolist())
    ]
    return names, np.searchsorted(cuts, subject.casebase.outcomes, "right") - 1
