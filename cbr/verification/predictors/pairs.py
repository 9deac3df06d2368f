"""Pairs of situations on which a trained model goes against a fortiori, or shows bias."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from bcl.space.vocabulary import OPEN
from cbr.predictors.held import Held
from cbr.verification.predictors.local_search import batches, complete_rows, simplified
from solvers.dominance.bitsets import Array

Ways = Mapping[int, int]  # as in Classifier.against


def goes_against(held: Held, ways: Ways, pair: Array) -> bool:
    """Return whether the real model goes against the `ways` on a `pair` of a weaker and a stronger
    row of ranks."""
    steps = (pair[1] - pair[0].astype(int)).tolist()
    if any(step and (i not in ways or step * ways[i] < 0) for i, step in enumerate(steps)):
        return False
    weaker, stronger = held.run(pair).tolist()
    if weaker == stronger or not any(ways.values()):
        return bool(weaker != stronger)
    top = len(held.vocabulary.outcomes) - 1
    return bool(weaker == top or stronger == 0 or weaker > stronger != OPEN)


def by_running(held: Held, ways: Ways, budget: int) -> Iterator[Array]:
    """Yield at most one pair for each feature, found by changing real cases. In a batch, short
    steps come first."""
    left = set(ways).intersection(held.read)
    for batch in batches(held, sorted(left), budget):
        step = batch.rank - batch.bases[:, batch.feature].astype(int)
        way, before = np.array([ways[i] for i in batch.feature.tolist()]), batch.before[:, None]
        turned = (batch.after != before) & (batch.after != OPEN) & (before != OPEN)
        base, change = np.nonzero(turned & (step * way * (batch.after - before) <= 0))
        length = np.abs(step[base, change]) / held.vocabulary.sizes[batch.feature[change]]
        for at in np.argsort(length, kind="stable").tolist():
            if (index := int(batch.feature[change[at]])) in left:
                left.remove(index)
                pair = np.array([batch.bases[base[at]], batch.changed[base[at], change[at]]])
                yield pair[::-1] if step[base[at], change[at]] * ways[index] < 0 else pair
        if not left:
            return


def by_proof(held: Held, ways: Ways) -> Iterator[Array]:
    """Yield a failing pair for each of the features that has any. With constraints a change may
    need several features at once, and then there is one for them all."""
    rows = complete_rows(held)
    near = held.vocabulary.at(held.casebase.ranks[rows[0]]) if len(rows) else None
    questions: list[Ways] = [{index: way} for index, way in ways.items()]
    if ways and held.classifier.structure is None:
        questions = [ways]
    for own in questions:
        if found := held.classifier.against(own, near):
            pair = held.vocabulary.matrix([situation.ranks for situation in found])
            if not goes_against(held, own, pair):
                raise AssertionError("a counterexample did not replay on the model")
            yield simplified(held, pair, partial(goes_against, held, own))
