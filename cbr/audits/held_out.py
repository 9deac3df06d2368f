"""How a scorecard does on cases that it was not fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from bcl.errors import checking_types
from cbr.audits.caching import remembered
from cbr.audits.clusters import Clusters, clusters
from cbr.casebase import Casebase
from cbr.fingerprints import in_order_of_appearance, shuffled_rows
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import fit
from cbr.reasoners.scorecard.learning import resampled
from cbr.reasoners.scorecard.reasoner import Scorecard
from cbr.reasoners.within import Within
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress

FOLDS = 5
_SINGLY = 20  # clusters, up to which each is held out by itself
# A card is judged on about so many cells, but on no fewer or more cases than this; stated limits.
_CELLS, _JUDGED = 1_000_000, (3000, 30_000)
_GROUPS = 40  # under `within`, whose cards are judged; a stated limit
_LEVEL = 0.05


@remembered
def _fitted(casebase: Casebase) -> Reasoner:
    return fit(casebase.take(np.arange(len(casebase))), "scorecard")  # a copy, so that it can die


def as_scorecard(subject: Reasoner | Casebase) -> Reasoner:
    """Return the `subject` if it is a scorecard, and otherwise the scorecard of its cases."""
    if isinstance(subject, Casebase):
        return _fitted(subject)
    whole = subject.whole if isinstance(subject, Within) else subject
    return subject if isinstance(whole, Scorecard) else _fitted(subject.audited.given)


def by_card(reasoner: Reasoner, cases: Casebase) -> Iterator[tuple[Array, Scorecard]]:
    """Yield each card of a scorecard `reasoner`, after the rows of the `cases` that it decides. It
    has several if it reasons within groups."""
    if isinstance(reasoner, Within):
        for rows, part in reasoner.parts(cases):
            assert isinstance(part, Scorecard)
            yield rows, part
    else:
        assert isinstance(reasoner, Scorecard)
        yield np.arange(len(cases)), reasoner


class Unseen(NamedTuple):
    """What cards that were fitted without them say of the cases in some `rows`, each of which is in
    one of the `clusters`: their predicted `outcomes`, their `typical` amounts, the `chances` of
    outcomes as far out as theirs, flags on amounts `in_range`, and their `expected` outcomes."""

    rows: Array
    clusters: Array
    outcomes: Array
    typical: Array
    chances: Array
    in_range: Array
    expected: Array


def _cross_validated(
    reasoner: Reasoner,
    together: Clusters | None,
    most: int | None = None,
    among: Array | None = None,
) -> Unseen:
    """Return what a scorecard `reasoner` says of each of its cases when fitted without that case's
    fold. Directions are learned inside the folds, and the clusters `together` are never split. Only
    cases flagged in `among` are used and, of more than `most`, only a sample of whole clusters."""
    casebase = reasoner.given.unlearned()
    rows = shuffled_rows(casebase, [] if together is None else [together.codes])
    rows = rows if among is None else rows[among[rows]]
    codes = (
        np.arange(len(rows)) if together is None else in_order_of_appearance(together.codes[rows])
    )
    if most is not None:
        kept = codes < max(_SINGLY, int(np.count_nonzero(np.bincount(codes).cumsum() <= most)))
        rows, codes = rows[kept], codes[kept]
    count = int(codes.max(initial=-1)) + 1
    folds = count if count <= _SINGLY else FOLDS
    outcomes, (typical, chances, expected) = np.zeros(len(rows), int), np.zeros((3, len(rows)))
    in_range = np.zeros(len(rows), bool)
    for fold in range(folds):
        progress("fitting scorecards", fold / folds)
        held = np.flatnonzero(codes % folds == fold)
        others, cases = casebase.take(np.delete(rows, held)), casebase.take(rows[held])
        for part, own in by_card(reasoner.refit(others), cases):
            at, card, actual = held[part], own.card, cases.outcomes[part]
            totals = own.rows(cases.take(part)).totals
            outcomes[at], typical[at] = card.outcomes(totals), card.typical(totals)
            expected[at] = card.expected(totals)
            chances[at] = card.chances(totals, actual, casebase.scale)
            if own.amounts:
                (low, high), amounts = card.ranges(totals), casebase.scale[actual]
                in_range[at] = (low <= amounts) & (amounts <= high)
    return Unseen(rows, codes, outcomes, typical, chances, in_range, expected)


_UNSEEN = WeakKeyDictionary[Reasoner, Unseen]()


def unseen(reasoner: Reasoner) -> Unseen:
    """Return what a scorecard `reasoner` says of every case when fitted without it. Rows that
    merely are equal speak for each other, unlike the rows of a declared cluster."""
    if reasoner not in _UNSEEN:
        together = clusters(reasoner.given)
        declared = together if together and together.column else None
        _UNSEEN[reasoner] = _cross_validated(reasoner, declared)
    return _UNSEEN[reasoner]


@dataclass(frozen=True)
class HeldOut:
    """How a scorecard did on so many `cases` when it was fitted without them.

    `accuracy` is its share of right outcomes, and `majority` is that of always answering `usual`,
    the commonest outcome. For amounts those two are None, and `usual` is the median: `error` is the
    card's mean absolute error, `usual_error` is that of the median, and `covered` is the share of
    amounts within their 80% ranges. With no cases every figure is None.

    `p` is the one-sided p-value for the card being no better than that constant answer.
    `p_ranks` is that for its ranking the cases no better than chance.
    """

    cases: int
    usual: str | None = None
    p: float = 1
    accuracy: float | None = None
    majority: float | None = None
    error: float | None = None
    usual_error: float | None = None
    covered: float | None = None
    p_ranks: float = 1

    @property
    def better(self) -> bool:
        """Whether the card does better than the constant answer, by more than chance would."""
        return self.p <= _LEVEL

    @property
    def ranks(self) -> bool:
        """Whether higher scores go with higher outcomes, by more than chance would. With a rare
        outcome they may, although the likeliest outcome is always the commonest."""
        return self.better or self.p_ranks <= _LEVEL

    def to_json(self) -> dict[str, object]:
        """Return the figures as plain data."""
        return {**vars(self), "better": self.better, "ranks": self.ranks}


def _p_value(gains: Array, codes: Array) -> float:
    """Return the chance of `gains` that add up to so much, if each cluster's sum were as likely to
    be negative. This is the normal approximation with a continuity correction, which for gains of
    ±1 is McNemar's test."""
    sums = np.bincount(codes, gains)
    if not (sizes := abs(sums[sums != 0])).size:
        return 1.0
    return NormalDist().cdf(-(sums.sum() - np.median(sizes)) / np.sqrt(sizes @ sizes))


def _standing_for(reasoner: Reasoner) -> Array:
    """Return how many cases each case of a `reasoner` stands for when its cards are judged.

    Every group needs a card in every fold, so of many groups only some are drawn, each whole. A
    small group is drawn less often and then stands for more, which leaves the figures unbiased
    (Horvitz and Thompson, 1952).
    """
    casebase, shares = reasoner.casebase, np.ones(len(reasoner.casebase))
    if isinstance(reasoner, Within) and len(reasoner.groups) > _GROUPS:
        rows = shuffled_rows(reasoner.given.unlearned(), [])
        groups = in_order_of_appearance(casebase.ranks[rows, reasoner.index])
        chances = np.minimum(np.bincount(groups) * _GROUPS / len(casebase), 1)
        shares[rows] = (resampled(chances, chances.sum()) / chances)[groups]
    return shares


def _judged(reasoner: Reasoner) -> HeldOut:
    casebase, whole = (
        reasoner.casebase,
        reasoner.whole if isinstance(reasoner, Within) else reasoner,
    )
    assert isinstance(whole, Scorecard)
    if not len(casebase):
        return HeldOut(0)
    most = int(np.clip(_CELLS / max(1, len(casebase.vocabulary)), *_JUDGED))
    together, shares = clusters(reasoner.given), _standing_for(reasoner)
    if len(reasoner.given) <= most and shares.all() and (together is None or together.column):
        found = unseen(reasoner)  # the same folds as a review's, so they are fitted only once
    else:
        found = _cross_validated(reasoner, together, most, shares > 0)
    actual, size = casebase.outcomes[found.rows], len(found.rows)
    weights = (shares if whole.weights is None else shares * whole.weights)[found.rows]
    counts, labels = np.bincount(actual, weights), casebase.vocabulary.outcomes
    # The constant answer has seen the held-out cases, which can only count against the card.
    if whole.amounts:
        usual = int(np.searchsorted(counts.cumsum(), counts.sum() / 2))
        ours, theirs = (
            abs(casebase.scale[actual] - x) for x in (found.typical, casebase.scale[usual])
        )
    else:
        usual = int(counts.argmax())
        ours, theirs = (1.0 * (actual != x) for x in (found.outcomes, usual))
    p = _p_value(weights * (theirs - ours), found.clusters)
    centred = [own - np.average(own, weights=weights) for own in (actual, found.expected)]
    p_ranks = _p_value(weights * centred[0] * centred[1].round(9), found.clusters)
    loss, plain, covered = np.average([ours, theirs, found.in_range], 1, weights).tolist()
    if whole.amounts:
        return HeldOut(size, labels[usual], p, None, None, loss, plain, covered, p_ranks)
    return HeldOut(size, labels[usual], p, 1 - loss, 1 - plain, p_ranks=p_ranks)


_JUDGEMENTS = WeakKeyDictionary[Reasoner, HeldOut]()


@checking_types
def held_out(subject: Reasoner | Casebase) -> HeldOut:
    """Return how the scorecard of a `subject`, which is a casebase or any reasoner, does on cases
    that it has not seen, beside always giving the commonest outcome.

    This is cross-validation in five folds, which keep clusters together and learn their own
    directions. A large casebase is judged on a sample: 30,000 cases, or fewer if it is wide, and
    up to 40 groups of `within`.
    """
    reasoner = as_scorecard(subject)
    if reasoner not in _JUDGEMENTS:
        _JUDGEMENTS[reasoner] = _judged(reasoner)
    return _JUDGEMENTS[reasoner]
