"""Running a predictor on the real cases, and on situations ever further from them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bcl.space.vocabulary import OPEN
from cbr.predictors.held import Held
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress

# Budgets count predictions. A forest of 100 trees makes the larger in about three seconds.
PREDICTIONS, BEFORE_A_PROOF = 400_000, 50_000
# Predictions in a batch, which doubles from one to the other; guesses.
_FIRST, _MOST = 2_000, 50_000
_VALUES = 16  # that are tried for a number: quantiles of those seen; a guess


class Batch(NamedTuple):
    """A batch of trials. Each of the `bases` has its outcome `before`. With each one `feature` set
    to a `rank`, it has the `changed` ranks and the outcome `after`, which is OPEN where it says
    nothing."""

    bases: Array
    before: Array
    feature: Array
    rank: Array
    changed: Array
    after: Array


def complete_rows(held: Held) -> Array:
    """Return the real cases that meet the constraints, and have no blank but those flagged."""
    blanks = (casebase := held.casebase).blanks
    whole = True if blanks is None else ~np.delete(blanks, list(held.flags), axis=1).any(axis=1)
    return np.flatnonzero(held.admitted(casebase.ranks) & whole)


def seen_ranks(held: Held, index: int) -> Array:
    """Return the ranks of a number that some case has, or all the ranks of any other feature."""
    casebase, feature = held.casebase, held.vocabulary[index]
    own = casebase.ranks[:, index]
    own = own if casebase.blanks is None else own[~casebase.blanks[:, index]]
    return np.unique(own) if feature.kind == "numeric" else np.arange(feature.size)


def _bases(held: Held, count: int) -> Iterator[Array]:
    """Yield distinct real cases, those with blanks first. Then yield mixes of two that are
    predicted differently, where a small change is likeliest to turn the outcome."""
    rng, real = np.random.default_rng(0), held.casebase.ranks[complete_rows(held)]
    if not len(real):
        return
    real = rng.permutation(real[order.distinct(real)[0]])
    complete = ~real[:, list(held.flags.values())].any(axis=1)
    real = real[np.argsort(complete, kind="stable")][: max(1, 2 * count // 3)]
    yield real
    outcomes, size = held.run(real), count - len(real)
    first, second = rng.integers(len(real), size=(2, size))
    for _ in range(8):
        second = np.where(outcomes[first] == outcomes[second], rng.permutation(second), second)
    taken = rng.random((size, real.shape[1])) < np.linspace(0.1, 0.5, size)[:, None]
    mixed = np.where(taken, real[second], real[first])
    yield mixed[np.sort(order.distinct(mixed)[0])]


def moves(held: Held, features: Sequence[int]) -> tuple[Array, Array]:
    """Return the changes that are tried in these `features`, as a feature and a rank for each."""
    tried = [seen_ranks(held, index) for index in features]
    for at, (index, own) in enumerate(zip(features, tried)):
        if held.vocabulary[index].kind == "numeric" and len(own) > _VALUES:
            tried[at] = own[np.linspace(0, len(own) - 1, _VALUES).astype(int)]
    feature = np.repeat(np.array(features, int), list(map(len, tried)))
    return feature, np.concatenate([np.zeros(0, int), *tried])


def batches(
    held: Held, features: Sequence[int], budget: int, scored: bool = False
) -> Iterator[Batch]:
    """Yield about `budget` changes to one of these `features`, the nearest to real cases first. If
    they are `scored`, they have scores in place of outcomes, and NaN in place of OPEN."""
    feature, rank = moves(held, features)
    if not len(feature):
        return
    run, nothing = (held.run_scores, np.nan) if scored else (held.run, OPEN)
    size, done = _FIRST, 0
    most = max(1, 20 * _MOST // len(held.vocabulary))  # so that a wide batch stays small
    for bases in _bases(held, budget // len(feature) + 1):
        while len(bases):
            progress("trying cases", done / budget)
            own, bases = np.split(bases, [min(size, _MOST, most) // len(feature) + 1])
            changed = np.repeat(own[:, None], len(feature), axis=1)
            changed[:, np.arange(len(feature)), feature] = rank
            flat = changed.reshape(-1, own.shape[1])
            after = np.where(held.admitted(flat), run(flat), nothing).reshape(len(own), -1)
            before = np.where(held.admitted(own), run(own), nothing)
            yield Batch(own, before, feature, rank, changed, after)
            size, done = 2 * size, done + after.size


def nearest_row(held: Held, ranks: Array) -> int | None:
    """Return the real case that is fewest steps away, with each feature's whole range as one
    step."""
    if not len(rows := complete_rows(held)):
        return None
    steps = np.abs(held.casebase.ranks[rows] - ranks.astype(int)) / held.vocabulary.sizes
    return int(rows[steps.sum(axis=1).argmin()])


def simplified(held: Held, points: Array, faulty: Callable[[Array], bool]) -> Array:
    """Return these `points`, still `faulty`, with as many values as possible taken from the nearest
    real case. Others become values that were seen, or at least not those of the model's own
    splits."""
    row = nearest_row(held, points[0])
    for index, feature in enumerate(held.vocabulary):
        seen, shared = seen_ranks(held, index), len(set(points[:, index].tolist())) == 1
        for which in [slice(None)] if shared else map(slice, range(len(points)), range(1, 3)):
            own = int(points[which, index][0])
            wishes = [] if row is None else [int(held.casebase.ranks[row, index])]
            if feature.kind == "numeric" and own not in seen:
                at = np.searchsorted(seen, own)
                wishes += seen[max(0, at - 1) : at + 1].tolist()
                wishes += [own - 1, own + 1] if feature.cell(own) % 2 else []
            for wish in (wish for wish in wishes if 0 <= wish < feature.size):
                trial = points.copy()
                trial[which, index] = wish
                if wish == own or (held.admitted(trial).all() and faulty(trial)):
                    points = trial
                    break
    return points
