"""Columns that give the outcome away, as one does that was recorded after the decision."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bcl.errors import checking_types
from bcl.space.vocabulary import Feature
from cbr.audits.sampling import sampled
from cbr.casebase import Casebase
from cbr.frames import Entries
from cbr.reading.known_words import NO_VALUE
from cbr.reasoners.base import Reasoner
from solvers.dominance.bitsets import Array

_FEWEST = 15  # cases that lack the commonest outcome; with fewer, luck could separate them
_LEFT = 0.15  # of the errors of always guessing the commonest outcome, that the column may leave
_FILLED = 0.3  # of one outcome's cases, that have a value which no other case has
_CORRELATION = 0.95  # of ranks, from which a column restates a grade or an amount
_NOTHING = ("0", "none", "no", "nil", "not applicable", *NO_VALUE)
_EXAMINED, _COLUMNS = 10_000, 500  # cases and columns; stated limits


class Leak(NamedTuple):
    """A `column` that by itself gives the outcome of this `share` of the cases. With grades or
    amounts, the share is the correlation of their ranks. It may be zero or blank in all cases but
    those of the outcome that it is `only_for`."""

    column: str
    share: float
    only_for: str | None = None


def _errors(tally: Array, ordered: bool) -> float:
    """Count the errors of the best guess from one column, given the number of cases with each of
    its values, the blank last, and each of two outcomes. An ordered column gets one threshold."""
    if not ordered:  # Each case is guessed from the others, or an identifier would never err.
        return float(np.where(tally - 1 > tally[:, ::-1], 0, tally).sum())
    below = np.r_[np.zeros((1, 2)), tally[:-1].cumsum(axis=0)]
    return float((below + (below[-1] - below)[:, ::-1]).min() + tally[-1].min())


def _only_for(tally: Array) -> int | None:
    """Return the one outcome for which a column has values, if it is zero or blank for the other.
    It must have three values or more, since a plain factor may simply be required."""
    sizes = tally.sum(axis=0)
    for x, usual in enumerate(tally.argmax(axis=0)[::-1].tolist()):
        others = sizes - tally[usual]
        filled = others[x] >= max(_FEWEST, _FILLED * sizes[x]) and sizes[1 - x] >= 2 * _FEWEST
        if filled and not others[1 - x] and np.count_nonzero(tally.sum(axis=1)) > 2:
            return x
    return None


def _may_be_empty(feature: Feature, counts: Array) -> bool:
    """Say whether the rank of a `feature` with the highest of the `counts` stands for no value."""
    rank = int(counts.argmax())
    return rank == feature.size or str(feature.value(rank)).casefold() in _NOTHING


def _middle_ranks(ranks: Array) -> Array:
    counts = np.bincount(ranks)
    middles: Array = (counts.cumsum() - counts / 2)[ranks]
    return middles


def _leaks(casebase: Casebase) -> Iterator[Leak]:
    if casebase.origin.table is None or len(casebase.vocabulary) > _COLUMNS:
        return
    casebase = sampled(casebase, _EXAMINED)
    outcomes, size = casebase.outcomes.astype(int), len(casebase)
    if (minority := size - np.bincount(outcomes).max(initial=0)) < _FEWEST:
        return
    for index, feature in enumerate(casebase.vocabulary):
        ranks = casebase.ranks[:, index].astype(int)
        if casebase.blanks is not None:
            ranks[casebase.blanks[:, index]] = feature.size
        ordered = feature.given_kind != "category"
        if not casebase.vocabulary.graded:
            tally = np.bincount(2 * ranks + outcomes, minlength=2 * feature.size + 2).reshape(-1, 2)
            errors = _errors(tally, ordered)
            if (x := _only_for(tally)) is not None and _may_be_empty(feature, tally[:, 1 - x]):
                yield Leak(feature.name, 1 - errors / size, casebase.vocabulary.outcomes[x])
            elif errors <= _LEFT * minority and len(casebase.vocabulary) > 1:
                yield Leak(feature.name, 1 - errors / size)
        elif (ordered or feature.size * _FEWEST <= size) and len(casebase.vocabulary) > 1:
            grades = _middle_ranks(outcomes)
            means = np.bincount(ranks, grades) / np.maximum(1, np.bincount(ranks))
            own = _middle_ranks(ranks) if ordered else means[ranks]
            if own.std() and (share := abs(np.corrcoef(own, grades)[0, 1])) >= _CORRELATION:
                yield Leak(feature.name, float(share))


@checking_types
def leaks(reasoner: Reasoner) -> Entries[Leak]:
    """Return the columns of a `reasoner`'s table that nearly settle the outcome alone. The rule
    may read just that column, so only the user can tell whether it belongs among the merits."""
    casebase = reasoner.audited.casebase
    return Entries(casebase, _leaks(casebase), kind=Leak, outcomes=["only_for"])
