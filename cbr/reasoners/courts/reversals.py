"""Refusing to learn one direction for a feature that the courts have turned round."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from bcl.errors import InputError
from cbr.reading.courts import Docket
from cbr.reading.days import day_text
from cbr.reasoners.forcing import Forcing
from solvers.dominance.bitsets import Array

_LEVEL = 0.001  # the chance of refusing a file in which nothing has turned
_FEWEST = 6  # cases on each side of a division


def _divisions(docket: Docket) -> Iterator[tuple[Array, str]]:
    """Yield flags on the decisions that may be of an older law, and words for them."""
    named = np.isin(np.arange(len(docket.date)), docket.named[:, 1])
    yield named, "that are named as overruled"
    for day in np.unique(np.quantile(docket.date, (0.15, 0.3, 0.5, 0.7, 0.85), method="lower")):
        yield docket.date <= day, f"up to {day_text(int(day))}"


def _lean(ranks: Array, outcomes: Array) -> tuple[float, float]:
    """Return Fisher's z for the correlation of `ranks` with `outcomes`, and its variance."""
    if len(ranks) < _FEWEST or not np.ptp(ranks) or not np.ptp(outcomes):
        return 0.0, 1.0
    r = np.corrcoef(ranks, outcomes)[0, 1].clip(-0.95, 0.95)
    return float(np.arctanh(r)), 1 / (len(ranks) - 3)


def require_one_direction(precedents: Forcing, docket: Docket) -> None:
    """Refuse `precedents` in which a feature with a learned direction clearly favours one outcome
    in the older decisions of their `docket`, and another in the rest. Decisions that are no longer
    law could then set the direction, and good ones would seem to overrule each other."""
    tests = sum(len(group.learned) for group in precedents.groups)
    if not tests or len(docket.date) < 2 * _FEWEST:
        return
    divisions = list(_divisions(docket))
    bar = NormalDist().inv_cdf(_LEVEL / (2 * tests * len(divisions))) ** 2
    for group in precedents.groups:
        cases = group.casebase
        for name in (own.feature.name for own in group.learned if own.source != "reasons"):
            ranks = cases.ranks_or_blank(index := cases.vocabulary.index(name))
            known = ranks < cases.vocabulary[index].size
            for flags, words in divisions:
                sides = known & flags[group.rows], known & ~flags[group.rows]
                (old, u), (new, v) = (_lean(ranks[own], cases.outcomes[own]) for own in sides)
                clear = old * new < 0 and min(old**2 / u, new**2 / v) > 4
                if clear and (old - new) ** 2 / (u + v) > bar:
                    raise InputError(
                        f"{name!r} favours one outcome in the decisions {words}, and another in"
                        " the rest, so its direction cannot be learned. Declare the direction that"
                        " it has in the law that you ask about."
                    )
