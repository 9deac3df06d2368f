"""Ranking each case's features by their gains."""

from collections.abc import Iterator
from functools import cache
from numbers import Integral

import numpy as np

from bcl.errors import InputError
from bcl.space.vocabulary import OPEN, Value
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


def _ranked(
    scorer: Scorer, rows: Array, aim: Aim, most: int, unsure: Array
) -> Iterator[tuple[int, int, int, float, bool, int]]:
    """Yield the `most` main reasons of each case at these `rows`, in order: the row, the feature,
    its best rank, its gain, whether that is enough, and the outcome that it gives."""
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
    indices = order[case, place]
    outcomes, rise = scorer.changed(rows[case], indices, best[case, indices])
    gain, enough = gains[case, indices] if rise is None else aim.way * rise, aim.met(outcomes)
    columns = rows[case], indices, best[case, indices], gain.astype(float), enough, outcomes
    # The real score may be flat where the sum behind it still moves.
    yield from zip(*(column[(gain > 0) | enough].tolist() for column in columns))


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

    @cache
    def value(index: int, rank: int) -> Value:
        return vocabulary[index].value(rank)

    @cache
    def own_value(column: int, rank: int) -> Value:
        return own.vocabulary[column].value(rank)

    columns = {name: at for at, name in enumerate(own.vocabulary.names)}
    reasons: list[list[MainReason]] = [[] for _ in range(len(own))]
    ways = np.sign(goals - outcomes)
    for goal, way in np.unique(np.c_[goals, ways][goals != OPEN], axis=0).tolist():
        aim, rows = Aim(goal + (way < 0), way), np.flatnonzero((goals == goal) & (ways == way))
        for row, index, rank, gain, enough, x in _ranked(scorer, rows, aim, most, unsure):
            name, now = vocabulary.names[index], None
            if name not in columns:  # a factor that none of the cases has
                now = value(index, 0)
            elif not blanks[row, index]:
                now = own_value(columns[name], int(own.ranks[row, columns[name]]))
            best, outcome = value(index, rank), vocabulary.label(x)
            reasons[row].append(MainReason(name, gain, enough, now, best, outcome, name in protected))
    labels = (map(vocabulary.label, numbers.tolist()) for numbers in (outcomes, goals))
    exact = (scorer.exact & ~unsure).tolist()
    entries = map(CaseReasons, own.ids(), *labels, map(tuple, reasons), exact)
    notes = [*_notes(scorer, unsure), *(reasoner.notes if isinstance(reasoner, Held) else ())]
    most = min(most, len(vocabulary))
    return MainReasons(entries, own, reasoner.given, most, scorer.unit, notes)
