"""Columns that give the outcome away, as one does that was recorded after the decision."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bcl.errors import checking_types
from cbr.audits.sampling import sampled
from cbr.casebase import Casebase
from cbr.reasoners.contract import Reasoner
from solvers.dominance.bitsets import Array

_FEWEST = 15  # cases that lack the commonest outcome; with fewer, luck could separate them
_LEFT = 0.15  # of the errors of always guessing the commonest outcome, that the column may leave
_CORRELATION = 0.98  # of ranks, from which a column restates a grade or an amount
_EXAMINED, _COLUMNS = 10_000, 500  # cases and columns; stated limits


class Leak(NamedTuple):
    """A `column` that by itself gives the outcome of this `share` of the cases. With grades or
    amounts, the share is the correlation of their ranks."""

    column: str
    share: float


def _errors(tally: Array, ordered: bool) -> float:
    """Count the errors of the best guess from one column, given the number of cases with each of
    its values, the blank last, and each of two outcomes. An ordered column gets one threshold."""
    if not ordered:  # Each case is guessed from the others, or an identifier would never err.
        return float(np.where(tally - 1 > tally[:, ::-1], 0, tally).sum())
    below = np.r_[np.zeros((1, 2)), tally[:-1].cumsum(axis=0)]
    return float((below + (below[-1] - below)[:, ::-1]).min() + tally[-1].min())


def _exists_for_one_outcome(tally: Array) -> bool:
    """Say whether a column has many values, but is always zero or blank for one of the outcomes."""
    usual, sizes = tally.argmax(axis=0), tally.sum(axis=0)
    fixed = (tally.max(axis=0) == sizes) & (2 * tally[usual, [1, 0]] < sizes[::-1])
    return bool(fixed.any() and np.count_nonzero(tally.sum(axis=1)) > _FEWEST)


def _middle_ranks(ranks: Array) -> Array:
    counts = np.bincount(ranks)
    middles: Array = (counts.cumsum() - counts / 2)[ranks]
    return middles


def _leaks(casebase: Casebase) -> Iterator[Leak]:
    if casebase.origin.table is None or not 1 < len(casebase.vocabulary) <= _COLUMNS:
        return
    casebase = sampled(casebase, _EXAMINED)
    outcomes, size = casebase.outcomes.astype(int), len(casebase)
    if (minority := size - np.bincount(outcomes).max(initial=0)) < _FEWEST:
        return
    for index, feature in enumerate(casebase.vocabulary):
        ranks = casebase.ranks[:, index].astype(int)
        if casebase.blanks is not None:
            ranks[casebase.blanks[:, index]] = feature.size
        ordered = (feature.learned_from or feature).kind != "category"
        if not casebase.vocabulary.graded:
            tally = np.bincount(2 * ranks + outcomes, minlength=2 * feature.size + 2).reshape(-1, 2)
            errors = _errors(tally, ordered)
            if errors <= _LEFT * minority or (ordered and _exists_for_one_outcome(tally)):
                yield Leak(feature.name, 1 - errors / size)
        elif (ordered or feature.size * _FEWEST <= size) and ranks.min() < ranks.max():
            grades = _middle_ranks(outcomes)
            means = np.bincount(ranks, grades) / np.maximum(1, np.bincount(ranks))
            own = _middle_ranks(ranks) if ordered else means[ranks]
            if own.std() and (share := abs(np.corrcoef(own, grades)[0, 1])) >= _CORRELATION:
                yield Leak(feature.name, float(share))


@checking_types
def leaks(reasoner: Reasoner) -> list[Leak]:
    """Return the columns of a `reasoner`'s table that nearly settle the outcome alone. The rule
    may read just that column, so only the user can tell whether it belongs among the merits."""
    return list(_leaks(reasoner.audited.casebase))
