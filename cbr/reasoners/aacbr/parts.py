"""Ever larger parts of a casebase, each with the bounds that keep situations inside it.

By Lemma 9 the other cases cannot affect those situations. Where counterexamples exist, a small
part nearly always has one.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from bcl.syntax.terms import Bound
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.reasoners.aacbr.reasoner import AACBR

_SMALL = 20  # cases in the first part, which takes milliseconds with every variant

Part = tuple["AACBR", list[Bound]]


def _growing(reasoner: AACBR, needed: Array, growth: int) -> Iterator[tuple[AACBR, int]]:
    """Yield ever larger parts, while they hold under half of the cases. Each is the reasoner on the
    cases whose `needed` value is at most some count, with that count.

    Each part is about `growth` times the last. That should be about the largest step at which the
    first part with a counterexample is still quick to search.
    """
    size, used = _SMALL, -1
    while 2 * size < len(needed):
        count = int(np.partition(needed, size)[size])
        rows = np.flatnonzero(needed <= count)
        if used < count and 2 * len(rows) < len(needed):
            yield reasoner.on(reasoner.casebase.take(rows)), count
        size, used = size * growth, count


def by_factors(reasoner: AACBR) -> Iterator[Part]:
    """Yield parts whose cases have only the commonest factors."""
    factors = sorted(set(reasoner.vocabulary.factors.values()))
    facts = reasoner.ranks[:, factors]
    by_use = np.argsort(-facts.sum(axis=0), kind="stable")
    places = np.arange(1, len(factors) + 1, dtype=np.int32)
    for part, count in _growing(reasoner, (facts[:, by_use] * places).max(axis=1, initial=0), 4):
        yield part, [(factors[at], 0, 0) for at in by_use[count:].tolist()]


def by_dimension(reasoner: AACBR) -> Iterator[Part]:
    """Yield parts whose cases lie at the general end of the dimension with most values."""
    order = reasoner.specificity
    if dimensions := [i for i in reasoner.vocabulary.valued if order.signs[i]]:
        index = max(dimensions, key=order.top.__getitem__)
        top, rising = int(order.top[index]), order.signs[index] > 0
        for part, level in _growing(reasoner, order.levels(reasoner.ranks)[:, index], 2):
            yield part, [(index, 0, level) if rising else (index, top - level, top)]
