"""Shares of all situations, estimated from a uniform sample where they cannot be counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from bcl.circuits.function import Function
from solvers.boolean.circuit import TRUE
from solvers.boolean.counting import sample_models
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import OutOfEffort, Stopped

K = TypeVar("K")

CONFIDENCE = 0.95  # the customary level
SAMPLES = 10_000  # This many samples put any share within one percentage point.
# A sample has at most this many ranks, so that it is quick on thousands of features too; a guess.
_RANKS = 10_000_000
_FEWEST = 1000  # There are at least this many samples, however many features there are; a guess.
# Rejection sampling gets this many rounds, each about as long as the estimate itself; a guess.
_ROUNDS = 10
_SEED = 0


@dataclass(frozen=True)
class Estimate:
    """An estimate of a share of all situations, from the number of `hits` among uniform `samples`.

    The share lies between `low` and `high` with 95% confidence. This is the interval of Clopper and
    Pearson (1934), which is valid however small the share. Having no hit does not show that there
    is no such situation: only a `high` of 0 does.
    """

    hits: int
    samples: int
    low: float
    high: float

    @classmethod
    def of(cls, flags: Array) -> "Estimate":
        """Return the estimate from `flags` that mark the hits in a sample."""
        return cls.of_hits(int(np.count_nonzero(flags)), len(flags))

    @classmethod
    def of_hits(cls, hits: int, samples: int) -> "Estimate":
        """Return the estimate from the number of `hits` among this many `samples`."""
        from scipy.special import betaincinv

        tail = (1 - CONFIDENCE) / 2
        low = betaincinv(hits, samples - hits + 1, tail) if hits else 0
        high = betaincinv(hits + 1, samples - hits, 1 - tail) if hits < samples else 1
        return cls(hits, samples, float(low), float(high))

    @property
    def share(self) -> float:
        """The share in the sample."""
        return self.hits / self.samples

    def to_json(self) -> dict[str, float]:
        """Return the estimate as the command prints it in JSON."""
        return {"share": self.share, "low": self.low, "high": self.high, "hits": self.hits}


@dataclass(frozen=True)
class Sample:
    """Rows of `ranks`, drawn independently and uniformly from the situations that exist. `total` is
    the number of those, or None if they could not be counted."""

    ranks: Array
    total: int | None


@dataclass(frozen=True)
class Shares(Generic[K]):
    """Estimates from one sample: one for each of some `parts`, and one `overall`. `total` is the
    number of all situations, or None if they could not be counted."""

    total: int | None
    parts: dict[K, Estimate]
    overall: Estimate

    def to_json(self) -> dict[str, float | None]:
        """Return what the estimates have in common, as the command prints it in JSON."""
        return {"samples": self.overall.samples, "confidence": CONFIDENCE, "total": self.total}


def _uniform(function: Function, count: int, rng: "np.random.Generator") -> Array:
    """Return `count` rows of ranks, drawn uniformly without regard to the constraints."""
    vocabulary = function.vocabulary
    ranks = rng.integers(0, 2, (len(vocabulary), count), np.int8).astype(vocabulary.dtype)
    for index in vocabulary.valued:
        ranks[index] = rng.integers(0, vocabulary[index].size, count)
    return ranks.T


def _constrain(function: Function, ranks: Array, rng: "np.random.Generator") -> int:
    """Redraw, in place, the columns of `ranks` that the constraints name, so that every row meets
    them. Return the number of situations that do.

    The draws come from a decision diagram, so this works however few situations that is.
    """

    circuit, state, total = function.circuit, function.state, function.vocabulary.count()
    used, sizes = set(circuit.cone([function.domain])), function.vocabulary.sizes.tolist()
    named = [index for index, bits in enumerate(state.bits) if not used.isdisjoint(bits)]
    root = circuit.and_(function.domain, *(-state.at_least(i, sizes[i]) for i in named))
    inputs: Sequence[int] = [bit for index in named for bit in state.bits[index][::-1]]
    models, flags = sample_models(circuit, root, inputs, len(ranks), rng)
    lines = iter(flags)
    for index in named if models else ():
        total //= sizes[index]
        ranks[:, index] = 0
        for _ in state.bits[index]:
            ranks[:, index] = 2 * ranks[:, index] + next(lines)
    return total * models


def sample(function: Function) -> Sample:
    """Return a uniform sample of the situations that meet a `function`'s constraints.

    It is the same on every run. `Stopped` is raised if no such situation was found.
    """
    rng, vocabulary = np.random.default_rng(_SEED), function.vocabulary
    count = max(_FEWEST, min(SAMPLES, _RANKS // max(1, len(vocabulary))))
    ranks, total = _uniform(function, count, rng), None
    with function.lock:
        if function.domain == TRUE:
            return Sample(ranks, vocabulary.count())
        try:
            total = _constrain(function, ranks, rng)
        except OutOfEffort:  # Rejection sampling is as uniform, but may give fewer rows.
            drawn = (_uniform(function, count, rng) for _ in range(_ROUNDS))
            met = [rows[function.evaluate([function.domain], rows)[0]] for rows in drawn]
            ranks = np.vstack(met)[:count]
    if total == 0 or not len(ranks):
        raise Stopped("no sampled situation meets the constraints")
    return Sample(ranks, total)
