"""Samples of a casebase that do not depend on the order of its rows."""

from dataclasses import replace

import numpy as np

from cbr.audits.caching import remembered
from cbr.casebase import Casebase
from cbr.fingerprints import shuffled_rows
from solvers.dominance.bitsets import Array

COUNTED = 50_000  # cases, beyond which pairs are counted in a sample of SAMPLED; stated limits
SAMPLED = 10_000


def narrowed(casebase: Casebase, rows: Array) -> Casebase:
    """Return the cases at these `rows`, in a vocabulary that knows only their own numbers."""
    part = casebase.take(rows)
    features, ranks = list(part.vocabulary), part.ranks.copy(order="F")
    for index, feature in enumerate(features):
        if feature.kind == "numeric" and len(feature.values) > len(rows):
            own = feature.numbers(ranks[:, index])
            ends = [end for end in (feature.minimum, feature.maximum) if end is not None]
            features[index] = fewer = replace(feature, values=np.union1d(own, ends))
            ranks[:, index] = fewer.ranks_at(2 * np.searchsorted(fewer.values, own) + 1)
    vocabulary = part.vocabulary.with_features(features)
    return replace(part, vocabulary=vocabulary, ranks=ranks.astype(vocabulary.dtype))


@remembered
def drawn(casebase: Casebase) -> Array:
    """Return the rows of a `casebase` in a seeded order."""
    return shuffled_rows(casebase)


def sampled(casebase: Casebase, size: int) -> Casebase:
    """Return at most `size` of the cases, by a seeded draw."""
    return casebase if len(casebase) <= size else narrowed(casebase, drawn(casebase)[:size])


def counted_part(casebase: Casebase) -> tuple[Casebase, float]:
    """Return the cases whose pairs are counted, and how many of the casebase's pairs each of their
    pairs stands for."""
    if (size := len(casebase)) <= COUNTED:
        return casebase, 1
    return sampled(casebase, SAMPLED), size * (size - 1) / (SAMPLED * (SAMPLED - 1))
