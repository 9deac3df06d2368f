"""Learning a card from cases whose features all have directions."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cbr.casebase import Casebase
from cbr.reasoners.scorecard.bins import Binned, Candidate, binned, candidates
from cbr.reasoners.scorecard.card import COVERED, Card, Odds, Ranges, Steps
from cbr.reasoners.scorecard.likelihood import Likelihood, ProportionalOdds, Scatter
from cbr.reasoners.scorecard.newton import Design, Objective, Penalty, Solution
from solvers.dominance.bitsets import Array

# These were tuned on the public tables of benchmarks/scorecard.py.
_RIDGE = 0.2  # the first guess of the ridge for a factor, which the cases then correct
_PRICE, _PRICE_PER_CASE = 0.25, 2e-4  # the loss that a step must save, in all and for each case
_FEW_STEPS = 80  # to choose from; with more, chance fits more, so the price rises to double
_BLANK_PRICE = 3.0  # the loss that blanks must save to get points of their own: p is about 0.015
_TYPICAL, _MOST = 10, 100  # points that a feature can give: on average, and at most
_SAMPLE = 30_000  # kinds of case, on about so many of which the steps are chosen
_BAND, _BANDS = 100, 8  # cases in a band of amounts, at least; and bands, at most
_VAST = 4  # times the median error; under the logistic law one error in 40 is so large
_QUANTILES_FROM = 20  # cases; with fewer, a range comes from the logistic law


def _penalty(casebase: Casebase, chosen: list[Candidate], design: Design, noise: float) -> Penalty:
    """Return the penalty on each step. `noise` is the standard deviation of the slope of the loss,
    summed over all cases.

    A feature with many steps has a stronger ridge on each, which favours an even rise. A category's
    order was chosen to fit the outcomes, so its steps pay back what that would gain by chance.
    """
    features = [casebase.vocabulary[own.feature] for own in chosen]
    ranked = [f.size if f.learned_from and f.given_kind == "category" else 0 for f in features]
    luck = 0.8 * np.maximum(np.sqrt(ranked) - 2, 0)
    deviations = [np.sqrt(abs(table[:, 0] * table[:, -2])) for table in design.tables]
    sizes = np.array([len(own.starts) for own in chosen])
    lasso = noise * luck[design.owners] * np.concatenate([np.zeros(0), *deviations])
    return Penalty(_RIDGE * sizes[design.owners], lasso)


def _tuned(penalty: Penalty, found: Solution) -> Penalty:
    """Return the `penalty` with its ridge scaled to suit the steps `found`, by MacKay's (1992) rule
    for the evidence."""
    used = found.steps > 0
    shrunk = np.linalg.inv(found.curvature[used][:, used]).diagonal() @ penalty.ridge[used]
    factor = (used.sum() - shrunk + 1) / (penalty.ridge @ found.steps**2 + 1)
    return penalty._replace(ridge=penalty.ridge * factor)


def resampled(weights: Array, size: float) -> Array:
    """Return how often each row is drawn in a systematic sample of this `size`, in proportion to
    the `weights`. Whole weights that add up to the size come back as they are."""
    reached = np.floor(weights.cumsum() * (size / weights.sum()) + 0.5)
    counts: Array = np.diff(reached, prepend=0).astype(int)
    return counts


def _sample(rows: Binned) -> Binned:
    """Return about `_SAMPLE` of the `rows` at most, which weigh as much as all do. Those that hold
    the prior are always among them."""
    if len(rows.weights) <= _SAMPLE:
        return rows
    weights = resampled(rows.weights, _SAMPLE) * (rows.weights.sum() / _SAMPLE)
    prior = slice(len(weights) - rows.prior, None)
    weights[prior] = rows.weights[prior]
    at = np.flatnonzero(weights)
    design = replace(rows.design, codes=[codes[at] for codes in rows.design.codes])
    return Binned(design, rows.outcomes[at], weights[at], rows.prior)


def _solved(rows: Binned, model: Callable[[Binned], Likelihood], penalty: Penalty) -> Solution:
    """Return the steps that pay, with the others at 0. They are chosen on a sample of the `rows`,
    and then fitted to all, by the likelihood that the `model` gives for each."""
    sample = _sample(rows)
    first = Objective(sample.design, model(sample), penalty)
    found = first.minimise(0 * penalty.ridge, first.likelihood.start())
    tuned = replace(first, penalty=_tuned(penalty, found))
    found = tuned.minimise(found.steps, found.offsets)
    price = _PRICE * float(np.clip(math.sqrt(len(found.steps) / _FEW_STEPS), 1, 2))
    steps = tuned.worth_keeping(found, max(price, _PRICE_PER_CASE * rows.weights.sum()))
    kept = steps > 0
    penalty = Penalty(tuned.penalty.ridge[kept], penalty.lasso[kept])
    last = Objective(rows.design.only(kept), model(rows), penalty)
    found = last.minimise(steps[kept], found.offsets)
    steps[kept] = found.steps
    return found._replace(steps=steps)


def _unit(design: Design, steps: Array) -> float:
    """Return the size of a point that keeps the sums small, and yet loses little to rounding."""
    heights = np.bincount(design.owners, steps)
    if not heights.any():
        return 1.0
    return float(max(heights[heights > 0].mean() / _TYPICAL, heights.max() / _MOST))


def _rounded(design: Design, steps: Array) -> Array:
    """Return whole rises for the `steps`. Each feature's points are rounded from its most average
    value outwards, which gives the same card whichever outcome is called the higher."""
    rises = [np.zeros(0)]
    for table, own in zip(design.tables, design.by_feature(steps)):
        points = own @ table[:, :-1]
        rises.append(abs(np.diff((points - points[abs(points).argmin()]).round(9).round())))
    return np.concatenate(rises).astype(int)


def _round_number(about: float) -> float:
    """Return the greatest of …, 0.5, 1, 2, 5, 10, … that is at most `about`."""
    power = math.floor(math.log10(about))
    digit = max(d for d in (1, 2, 5) if d == 1 or d * 10.0**power <= about)
    return digit * 10**power if 0 <= power < 15 else float(f"{digit}e{power}")


def _tabled(
    casebase: Casebase, chosen: list[Candidate], design: Design, rises: Array
) -> list[Steps]:
    """Return each feature's points, given by how many whole points each step `rises`."""
    steps = [Steps(np.zeros(1, int), np.zeros(1, int), 0)] * len(casebase.vocabulary)
    for (index, starts, _), table, own in zip(chosen, design.tables, design.by_feature(rises)):
        points = np.r_[0, own[own > 0].cumsum()]
        points = points if casebase.vocabulary[index].side else points[-1] - points
        blank = round(round(-(own @ table).min(), 9))
        steps[index] = Steps(np.r_[0, starts[own > 0]], points, blank)
    return steps


def _totals(rows: Binned, chosen: list[Candidate], steps: list[Steps]) -> Array:
    """Return the sum of the whole points of each of the `rows`."""
    totals = np.zeros(len(rows.weights), int)
    for (index, starts, _), codes in zip(chosen, rows.design.codes):
        totals += np.r_[steps[index].at(np.r_[0, starts]), steps[index].blank].take(codes)
    return totals


def _with_telling_blanks(
    rows: Binned, chosen: list[Candidate], steps: list[Steps], likelihood: Likelihood, unit: float
) -> list[Steps]:
    """Return the `steps` with other points for any feature's blanks that fared clearly better or
    worse than its mean points say. They stay among the points that its values can get. A point
    adds `unit` to the score of the `likelihood`."""
    indices, codes, tables = [], [], []
    for (index, starts, _), own in zip(chosen, rows.design.codes):
        blank = len(starts) + 1
        if steps[index].points.any() and blank in own[: len(own) - rows.prior]:
            indices.append(index)
            codes.append(own)
            tables.append(np.outer([1.0, -1.0], np.arange(blank + 1) == blank))
    if not indices:
        return steps
    totals, zeros = _totals(rows, chosen, steps), np.zeros(2 * len(indices))
    fixed = unit * (totals - np.average(totals, weights=rows.weights))
    shifting = Objective(Design(codes, tables), likelihood, Penalty(zeros + _RIDGE, zeros), fixed)
    shifts = shifting.worth_keeping(shifting.minimise(zeros, likelihood.start()), _BLANK_PRICE)
    steps = steps.copy()
    for index, (up, down) in zip(indices, shifts.reshape(-1, 2) / unit):
        points = np.clip(steps[index].blank + round(up - down), 0, steps[index].points.max())
        steps[index] = steps[index]._replace(blank=int(points))
    return steps


def _with_prior(rows: Binned, count: int) -> Binned:
    """Return the `rows` with half a case of each of so many outcomes, all of whose features are
    blank. That keeps every probability above 0, even if there are no cases."""
    design = rows.design
    blanks = (np.full(count, table.shape[1] - 1, np.int8) for table in design.tables)
    return Binned(
        replace(design, codes=list(map(np.concatenate, zip(design.codes, blanks)))),
        np.r_[rows.outcomes, np.arange(count)],
        np.r_[rows.weights, np.full(count, 0.5)],
        count,
    )


def _of_grades(casebase: Casebase, weights: Array) -> Card:
    """Return the card for two outcomes, or for grades."""
    outcomes = casebase.outcomes
    chosen = candidates(casebase, outcomes, weights)
    rows = _with_prior(binned(casebase, chosen, weights), len(casebase.vocabulary.outcomes))
    likelihood = ProportionalOdds(rows.outcomes, rows.weights)
    slopes = likelihood.derivatives(np.zeros(len(rows.weights)), likelihood.start())
    penalty = _penalty(casebase, chosen, rows.design, math.sqrt(slopes.curvature.sum()))
    found = _solved(rows, lambda own: ProportionalOdds(own.outcomes, own.weights), penalty)
    unit = _unit(rows.design, found.steps)
    rises = _rounded(rows.design, found.steps / unit)
    common = max(1, int(np.gcd.reduce(rises)))
    unit, steps = unit * common, _tabled(casebase, chosen, rows.design, rises // common)
    steps = _with_telling_blanks(rows, chosen, steps, likelihood, unit)
    # Rounding moved the scores, so the offsets are fitted again to the whole points.
    totals = _totals(rows, chosen, steps)
    mean = np.average(totals, weights=rows.weights)
    nothing, fixed = np.zeros(0), unit * (totals - mean)
    rest = Objective(Design([], []), likelihood, Penalty(nothing, nothing), fixed)
    offsets = rest.minimise(nothing, found.offsets).offsets
    odds = Odds(unit, (mean + offsets / unit).round(9))
    # Under proportional odds the likeliest outcome never falls as the total rises.
    every = np.arange(sum(own.points.max() for own in steps) + 1)
    likeliest = np.maximum.accumulate(odds.probabilities(every).argmax(axis=1))
    cuts = np.searchsorted(likeliest, np.arange(len(offsets)), "right")
    return Card(casebase.vocabulary, steps, cuts, odds)


def _quantiles(values: Array, weights: Array, shares: Array) -> Array:
    """Return the quantiles of `values` with these `weights`, at the `shares`."""
    order = np.argsort(values)
    reached = weights[order].cumsum()
    at = np.searchsorted(reached, shares * reached[-1] * (1 - 1e-12))
    found: Array = values[order][at]
    return found


def _ranges(totals: Array, errors: Array, weights: Array, terms: int) -> Ranges:
    """Return how the `errors` of a fit with so many `terms` scatter, in bands of the `totals`. They
    are widened, since a card is nearer to its own cases than to new ones."""
    size = weights.sum()
    bands = int(np.clip(size // _BAND, 1, _BANDS))
    edges: list[int] = []
    for edge in np.unique(_quantiles(totals, weights, np.arange(1, bands) / bands)).tolist():
        below = weights[(totals < edge) & (totals >= max(edges, default=0))].sum()
        if min(below, weights[totals >= edge].sum()) >= _BAND / 2:
            edges.append(edge)
    band, shares = np.searchsorted(edges, totals, "right"), 0.5 + COVERED * np.r_[-0.5, 0, 0.5]
    parts = (band == own for own in np.unique(band))
    found = np.array([_quantiles(errors[own], weights[own], shares) for own in parts])
    middle, widening = found[:, 1:2], (size + 1) / max(size - terms - 1, size / 3)
    low, middle, high = (middle + (found - middle) * widening).T
    # A range always holds the typical amount, even in a band where the card is off to one side.
    return Ranges(np.array(edges, int), np.c_[np.minimum(low, 0), middle, np.maximum(high, 0)])


def _scale(rows: Binned, target: Array, found: Solution) -> float:
    """Return the scale of the logistic law that suits the errors of a fit. One made-up case that is
    off by 1 keeps it above 0. Vast errors are cut down, or else with skewed amounts they would draw
    the scores far above the typical ones."""
    errors = abs(rows.design.scores(found.steps, len(target)) - found.offsets - target)
    errors = np.minimum(errors, _VAST * _quantiles(errors, rows.weights, np.array(0.5)))
    freedom = max(0, rows.weights.sum() - np.count_nonzero(found.steps) / 2 - 1)
    return float((rows.weights @ errors + 1) / (freedom + 1) / math.log(4))


def _of_amounts(casebase: Casebase, weights: Array) -> Card:
    """Return the card for amounts."""
    amounts = casebase.scale
    if not len(casebase):  # all that is known is the scale
        ranks = np.zeros((len(amounts), len(casebase.vocabulary)), casebase.ranks.dtype)
        places, weights = np.arange(len(amounts)), np.ones(len(amounts))
        casebase = Casebase(casebase.vocabulary, ranks, places, places)
    counts = np.bincount(casebase.outcomes, weights, len(amounts))
    median = float(_quantiles(amounts, counts, np.array(0.5)))
    spread = float(np.average(abs(amounts - median), weights=counts) or amounts.std())
    standard = (amounts - median) / spread
    chosen = candidates(casebase, standard[casebase.outcomes], weights)
    rows = binned(casebase, chosen, weights)

    def model(scale: float, own: Binned) -> Scatter:
        return Scatter(standard[own.outcomes], own.weights, scale)

    # First fits tell how large the errors are, and so what the cases weigh against the penalty.
    penalty = _penalty(casebase, chosen, rows.design, (counts.sum() / 3) ** 0.5)
    sample, scale, guess = _sample(rows), 1.0, (0 * penalty.ridge, np.zeros(1))
    for _ in range(2):
        first = Objective(sample.design, model(scale, sample), penalty).minimise(*guess)
        scale, guess = _scale(sample, standard[sample.outcomes], first), first[:2]
    found = _solved(rows, partial(model, scale), Penalty(penalty.ridge, penalty.lasso / scale))
    unit = _round_number(spread * min(_unit(rows.design, found.steps), scale, 0.2))
    rises = _rounded(rows.design, found.steps * spread / unit)
    steps = _tabled(casebase, chosen, rows.design, rises)
    steps = _with_telling_blanks(rows, chosen, steps, model(scale, rows), unit / spread)
    totals = _totals(rows, chosen, steps)
    mean = (median - spread * found.offsets[0]) / unit
    start = round(mean - np.average(totals, weights=rows.weights))
    signed = bool(amounts[0] < 0)
    errors = amounts[rows.outcomes] / unit - np.maximum(start + totals, -np.inf if signed else 0)
    ranges = _ranges(totals, errors, rows.weights, int(np.count_nonzero(rises)))
    if counts.sum() < _QUANTILES_FROM:
        reach = scale * spread / unit * math.log((1 + COVERED) / (1 - COVERED))
        ranges = replace(ranges, errors=np.array([[-reach, 0, reach]]))
    tidy = np.vectorize(lambda value: float(f"{value:.15g}"))
    ranges = replace(ranges, errors=tidy(ranges.errors.round(1) * unit), signed=signed)
    cuts = np.ceil(((amounts[1:] + amounts[:-1]) / 2 / unit - start).round(9)).astype(int)
    return Card(casebase.vocabulary, steps, cuts, ranges, unit, tidy(start * unit).item())


def learn_card(casebase: Casebase, weights: Array | None, amounts: bool) -> Card:
    """Return the card that fits a `casebase`, in which every feature has a direction. Each case
    counts as so many as its entry in `weights` says. The outcomes are `amounts`, or else grades."""
    weights = np.ones(len(casebase)) if weights is None else weights
    return _of_amounts(casebase, weights) if amounts else _of_grades(casebase, weights)
