"""How strongly the cases like a new one lean to each outcome."""

import numpy as np
from sklearn.metrics import pairwise_distances_chunked

from solvers.dominance.bitsets import Array


def votes(known: Array, outcomes: Array, asked: Array) -> Array:
    """Return, for each row `asked`, each outcome's share of the votes of the `known` rows of ranks,
    which have these `outcomes`.

    A row's vote fades with its distance, in standard deviations. One more vote is split as the
    outcomes are, so that no share is 0 or 1.
    """
    prior, spread = np.bincount(outcomes) / len(outcomes), known.std(axis=0)
    if not (used := spread > 0).any():
        return np.tile(prior, (len(asked), 1))
    (rows, kind), (queries, query) = (
        np.unique(ranks[:, used] / spread[used], axis=0, return_inverse=True)
        for ranks in (known, asked)
    )
    counts = np.zeros((len(rows), len(prior)))
    np.add.at(counts, (kind.ravel(), outcomes), 1)

    def shares(distances: Array, _: int) -> Array:
        cast = np.exp(-2 * (distances - distances.min(axis=1, keepdims=True))) @ counts + prior
        found: Array = cast / cast.sum(axis=1, keepdims=True)
        return found

    chunks = pairwise_distances_chunked(
        queries, rows, reduce_func=shares, metric="manhattan", working_memory=64
    )
    return np.vstack(list(chunks))[query.ravel()]
