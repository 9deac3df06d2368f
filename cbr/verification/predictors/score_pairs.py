"""Pairs of situations between which the real model's score moves a forbidden way."""

from collections.abc import Collection

import numpy as np

from bcl.trained.classifier import TrainedModel
from cbr.predictors.held import Held
from cbr.verification.predictors.faults import nearest_case
from cbr.verification.predictors.local_search import batches, moves
from cbr.verification.predictors.pairs import Ways
from cbr.verification.score_results import ScorePair
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped, check_time

_CLIMBING, _ROUNDS = 30_000, 12  # the predictions and the moves that a climb may take


def tolerance(held: Held) -> float:
    """Return the difference between two scores up to which rounding may be its cause. A model that
    can only be run may compute in 32 bits, as XGBoost does."""
    model = held.matched.classifier
    return 1e-9 if isinstance(model, TrainedModel) and model.parts.rounding < 1e-10 else 1e-6


def falls(held: Held, ways: Ways, pairs: Array) -> Array:
    """Return how far the score goes against the `ways` in each of the `pairs` of a weaker and a
    stronger row of ranks. It is -inf for a pair that breaks a constraint."""
    flat = pairs.reshape(-1, pairs.shape[2])
    admitted, found = held.admitted(flat).reshape(-1, 2).all(axis=1), np.full(len(pairs), -np.inf)
    fall = -np.diff(held.run_scores(flat[admitted.repeat(2)]).reshape(-1, 2))[:, 0]
    found[admitted] = fall if any(ways.values()) else np.abs(fall)
    return found


def by_running(held: Held, ways: Ways, budget: int) -> Array | None:
    """Return a pair whose scores go against the `ways` by more than the tolerance, if changing one
    feature of the real cases, or of mixes of them, finds any."""
    for batch in batches(held, sorted(set(ways).intersection(held.read)), budget, scored=True):
        step = batch.rank - batch.bases[:, batch.feature].astype(int)
        way = np.sign(step) * np.array([ways[i] for i in batch.feature.tolist()])
        rise = np.nan_to_num(batch.after - batch.before[:, None]) * (step != 0)
        fall = np.where(way, -way * rise, np.abs(rise))
        base, change = np.unravel_index(fall.argmax(), fall.shape)
        if fall[base, change] > tolerance(held):
            pair = np.array([batch.bases[base], batch.changed[base, change]])
            return pair[::-1] if way[base, change] < 0 else pair
    return None


def climbed(held: Held, ways: Ways, starts: Array, varied: Collection[int]) -> Array:
    """Return the pair with the greatest fall that is reached from some pairs, the `starts`, by
    changing one feature at a time in both rows. The features that are `varied` stay or, for bias,
    change in one row."""
    feature, rank = moves(held, [index for index in held.read if index not in varied])
    sides = np.ones((len(feature), 2), bool)
    if not any(ways.values()):
        own = moves(held, [index for index in held.read if index in varied])
        feature, rank = np.r_[feature, own[0], own[0]], np.r_[rank, own[1], own[1]]
        sides = np.r_[sides, np.eye(2, dtype=bool).repeat(len(own[0]), axis=0)]
    move, side = np.nonzero(sides)
    affordable = _CLIMBING // max(1, 2 * len(feature))
    pairs = starts[: max(1, affordable // _ROUNDS)].copy()
    heights, going = falls(held, ways, pairs), np.arange(len(pairs))
    for _ in range(min(_ROUNDS, affordable) if len(feature) else 0):
        check_time()
        trials = np.repeat(pairs[going, None], len(feature), axis=1)
        trials[:, move, side, feature[move]] = rank[move]
        reached = falls(held, ways, trials.reshape(-1, *pairs.shape[1:])).reshape(len(going), -1)
        better = np.flatnonzero(reached.max(axis=1) > heights[going] * (1 + 1e-6))
        best, going = reached.argmax(axis=1)[better], going[better]
        pairs[going], heights[going] = trials[better, best], reached[better, best]
        if not len(going):
            break
    found: Array = pairs[heights.argmax()]
    return found


def _cut_between(low: float, high: float) -> float:
    """Return a short decimal well between two scores, or the higher if there is no room."""
    middle, room = (low + high) / 2, (high - low) / 4
    rounded = (round(middle, digits) for digits in range(1, 17))
    return next((cut for cut in rounded if abs(cut - middle) <= room and low < cut), high)


def replayed(held: Held, ways: Ways, pair: Array) -> ScorePair:
    """Run the real model on a `pair` of rows of ranks, and describe them."""
    scores = held.replay_scores(pair)
    if np.sign(np.diff(scores)) != np.sign(np.diff(held.run_scores(pair))):
        raise Stopped(f"a pair of scores did not replay on the whole {held.title}")
    if not any(ways.values()) and scores[0] > scores[1]:
        pair, scores = pair[::-1], scores[::-1]
    first, second = (held.in_base(held.vocabulary.at(ranks)) for ranks in pair)
    flagged = {flag: index for index, flag in held.flags.items()}
    moved = {flagged.get(index, index) for index in np.flatnonzero(pair[0] != pair[1]).tolist()}
    changed, near = [held.vocabulary.names[i] for i in sorted(moved)], nearest_case(held, pair)
    id = None if near is None else held.casebase.ids([near])[0]
    cut = _cut_between(*sorted(scores.tolist()))
    return ScorePair((first, second), (float(scores[0]), float(scores[1])), changed, cut, id)
