"""Ranking each case's features by their gains."""

from collections.abc import Collection, Iterator
from numbers import Integral

import numpy as np

from bcl.errors import InputError
from bcl.space.features import Feature
from bcl.space.vocabulary import OPEN
from bcl.trained.classifier import TrainedModel
from cbr.casebase import Casebase
from cbr.gains.choices import TRIED, distances
from cbr.gains.results import CaseReasons, MainReason, MainReasons
from cbr.gains.scorers import Aim, ByRunning, OnCard, OnTrees, OnWeights, Scorer
from cbr.predictors.held import Held
from cbr.reasoners.base import Reasoner
from cbr.reasoners.scorecard.reasoner import Scorecard
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress, without_collection


def _scorer(reasoner: Held | Scorecard, cases: Casebase) -> Scorer:
    if isinstance(reasoner, Scorecard):
        return OnCard(reasoner, cases.set_aside(reasoner.vocabulary.aside))
    cases, model = reasoner.readable(cases), reasoner.matched.classifier
    if not isinstance(model, TrainedModel):
        return ByRunning(reasoner, cases)
    return (OnTrees if model.parts.weights is None else OnWeights)(reasoner, cases, model)


def _best_changes(scorer: Scorer, rows: Array, aim: Aim, unsure: Array) -> tuple[Array, Array]:
    """Return each feature's gain for the cases at these `rows`, and the nearest rank that gives it.
    The cases flagged as `unsure` keep every feature that a constraint names."""
    shape = len(rows), len(scorer.vocabulary)
    gains, best, ranks = np.zeros(shape), np.zeros(shape, int), scorer.ranks[rows]
    for index, each in scorer.gains(rows, aim):
        choices = scorer.choices[index]
        if index in scorer.allowed.constrained:
            admitted = scorer.allowed.admitted(ranks, index, choices) & ~unsure[rows, None]
            each = np.where(admitted, each, -np.inf)
        most = each.max(axis=1)
        at = np.flatnonzero(most > scorer.noise)
        # A blank is as near to the middle as to anything.
        middle = choices.rising[len(choices.rising) // 2]
        own = np.where(scorer.blanks[rows[at], index], middle, ranks[at, index])
        tied = each[at] >= most[at, None] - scorer.noise
        far = np.where(tied, distances(scorer.vocabulary[index], choices, own), np.inf)
        rising, falling = (ends[far.argmin(axis=1)] for ends in choices)
        gains[at, index], best[at, index] = most[at], np.where(rising > own, rising, falling)
    return gains, best


def _values(feature: Feature, ranks: Array) -> Array:
    """Return the value of each of these `ranks` of a `feature`, as Python objects."""
    distinct, which = np.unique(ranks, return_inverse=True)
    found: Array = np.array(list(map(feature.value, distinct.tolist())), object)[which]
    return found


def _own_values(scorer: Scorer, rows: Array, index: int) -> Array:
    """Return the true value of a feature in each case at these `rows`, or None for a blank."""
    cases, feature = scorer.cases, scorer.vocabulary[index]
    if feature.name in cases.vocabulary:
        column = cases.vocabulary.index(feature.name)
        found = _values(cases.vocabulary[column], cases.ranks[rows, column])
    else:  # a factor that none of the cases has
        found = _values(feature, scorer.ranks[rows, index])
    found[scorer.blanks[rows, index]] = None
    return found


def _ranked(
    scorer: Scorer, rows: Array, aim: Aim, most: int, unsure: Array, protected: Collection[str]
) -> Iterator[tuple[int, MainReason]]:
    """Yield the `most` main reasons of each case at these `rows`, in order, each with its row."""
    found = []
    for start in range(0, len(rows), scorer.batch):
        progress("finding main reasons", start / len(rows))
        found.append(_best_changes(scorer, rows[start : start + scorer.batch], aim, unsure))
    gains, best = map(np.vstack, zip(*found))
    level = np.round(gains / scorer.noise) if scorer.noise else gains
    order = np.argsort(-level, axis=1, kind="stable")[:, :most]
    case, place = np.nonzero(np.take_along_axis(level, order, 1) > 0)
    if not len(case):
        return
    indices, at, vocabulary = order[case, place], rows[case], scorer.vocabulary
    outcomes, rise = scorer.changed(at, indices, ranks := best[case, indices])
    gain, enough = gains[case, indices] if rise is None else aim.way * rise, aim.met(outcomes)
    before, after = np.empty((2, len(at)), object)
    for index in np.unique(indices).tolist():
        own = np.flatnonzero(indices == index)
        before[own] = _own_values(scorer, at[own], index)
        after[own] = _values(vocabulary[index], ranks[own])
    names = np.array(vocabulary.names, object)[indices]
    labels = np.array([*vocabulary.outcomes, None], object)[outcomes]
    marked = np.array([name in protected for name in vocabulary.names])[indices]
    fields = names, gain.astype(float), enough, before, after, labels, marked
    kept = (gain > 0) | enough  # The real score may be flat where the sum behind it still moves.
    yield from zip(at[kept].tolist(), map(MainReason, *(own[kept].tolist() for own in fields)))


def _wanted(outcomes: Array, wanted: int | None, count: int) -> Array:
    """Return the outcome that each case should get, among `count`, or OPEN if it needs none."""
    default = np.where(outcomes < count - 1, outcomes + 1, outcomes - 1)
    found = default if wanted is None else np.where(outcomes == wanted, OPEN, wanted)
    return np.where(outcomes == OPEN, OPEN, found)


def _notes(scorer: Scorer, unsure: Array) -> Iterator[str]:
    if not scorer.exact:
        yield (
            f"The model was tried on known values only, and on about {TRIED} of them at most for a"
            " number. Another value may gain more."
        )
    if count := unsure.sum():
        yield (
            f"A constraint names a feature that is blank in {count:,} of the cases. For those, no"
            " feature that a constraint names was changed."
        )


@without_collection()
def main_reasons(
    reasoner: Reasoner, cases: object = None, most: int = 3, wanted: object = None
) -> MainReasons:
    """Return up to `most` main reasons for the answer that a `reasoner` gives each of the `cases`,
    which by default are its past ones. It is a model from `cbr.hold`, or a scorecard.

    A feature's gain is the most by which changing it alone moves the score towards the `wanted`
    outcome. Numbers stay within the range seen or declared, and whole if all were, and the
    constraints hold. Protected features are ranked too, and marked. The main reasons are the
    features with the greatest gains. One that is enough to get the wanted outcome is a CXp.

    By default each case wants the next higher outcome or, if it has the highest, the next lower.
    Among grades, one beyond the wanted grade will do as well.
    """
    if not isinstance(reasoner, Held | Scorecard):
        raise InputError(
            "main reasons need a score, which only a trained model or a scorecard has. Otherwise,"
            " ask for a case's contrastive explanations (CXps)."
        )
    if not isinstance(most, Integral) or most < 1:
        raise InputError(f"the number of main reasons must be 1 or more, and {most!r} is not.")
    vocabulary = reasoner.vocabulary
    named = None if wanted is None else vocabulary.outcome(wanted)
    if named == OPEN:
        raise InputError("the wanted outcome cannot be an undecided one.")
    cases = reasoner.given if cases is None else cases
    given = cases if isinstance(cases, Casebase) else reasoner.casebase.new_cases(cases)
    scorer = _scorer(reasoner, given)
    outcomes, blanks, own = scorer.outcomes, scorer.blanks, scorer.cases
    goals = _wanted(outcomes, named, len(vocabulary.outcomes))
    unsure = blanks[:, scorer.allowed.constrained].any(axis=1) & (goals != OPEN)
    protected = set(reasoner.protected if isinstance(reasoner, Held) else reasoner.given.protected)
    reasons: list[list[MainReason]] = [[] for _ in range(len(own))]
    ways = np.sign(goals - outcomes)
    for goal, way in np.unique(np.c_[goals, ways][goals != OPEN], axis=0).tolist():
        aim, rows = Aim(goal + (way < 0), way), np.flatnonzero((goals == goal) & (ways == way))
        for row, reason in _ranked(scorer, rows, aim, most, unsure, protected):
            reasons[row].append(reason)
    labels = (map(vocabulary.label, numbers.tolist()) for numbers in (outcomes, goals))
    exact = (scorer.exact & ~unsure).tolist()
    entries = map(CaseReasons, own.ids(), *labels, map(tuple, reasons), exact)
    notes = [*_notes(scorer, unsure), *(reasoner.notes if isinstance(reasoner, Held) else ())]
    most = min(most, len(vocabulary))
    return MainReasons(entries, own, reasoner.given, most, scorer.unit, notes)
