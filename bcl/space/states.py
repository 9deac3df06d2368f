"""Situations as circuit literals."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bcl.space.vocabulary import Feature, Vocabulary
from solvers.boolean import arithmetic
from solvers.boolean.circuit import FALSE, Circuit, constant
from solvers.dominance import order
from solvers.dominance.bitsets import Array, split
from solvers.engines.sat import Session
from solvers.runtime.limits import check_time

Bits = tuple[int, ...]
_RUN = 24  # features that share a gate; three levels of such runs span 10,000 features
_FINE = 8  # the same for verification, where on 60 dense factors it measured 1.3 to 2 times as fast


def spelling(feature: Feature, rank: int) -> Bits:
    """Return the constant bits of a `rank` of a `feature`, lowest first."""
    return tuple([constant(rank >> place & 1) for place in range(feature.width)])


def _same_ranks(one: Feature, other: Feature) -> bool:
    return one.kind == other.kind and one.values is other.values


@dataclass(frozen=True)
class State:
    """A symbolic situation: each feature's rank in binary, so a factor is one literal."""

    circuit: Circuit = field(compare=False)
    vocabulary: Vocabulary = field(compare=False)
    bits: tuple[Bits, ...]

    @classmethod
    def fresh(
        cls, circuit: Circuit, vocabulary: Vocabulary, given: Mapping[int, Bits] | None = None
    ) -> "State":
        """Return a state with new inputs for every feature whose bits are not `given`."""
        given = given or {}
        bits = [
            given[i] if i in given else tuple([circuit.input() for _ in range(feature.width)])
            for i, feature in enumerate(vocabulary)
        ]
        return cls(circuit, vocabulary, tuple(bits))

    @classmethod
    def ground(cls, circuit: Circuit, vocabulary: Vocabulary, ranks: Iterable[int]) -> "State":
        """Return the state at known `ranks`, all of whose bits are constants."""
        return cls(circuit, vocabulary, tuple(map(spelling, vocabulary, ranks)))

    def with_bits(self, given: Mapping[int, Bits]) -> "State":
        """Return this state with the `given` bits in place of those features' own."""
        bits = tuple([given.get(index, own) for index, own in enumerate(self.bits)])
        return State(self.circuit, self.vocabulary, bits)

    def mapped(self, index: int, image: Array, width: int) -> Bits:
        """Return the `width` bits of `image[rank]`, for the rank of the feature at `index`."""
        return tuple([self.among(index, image >> place & 1 > 0) for place in range(width)])

    def seen_as(self, coarser: Vocabulary) -> "State":
        """Return this state in a `coarser` vocabulary, which has fewer features or known values."""
        bits = []
        for feature in coarser:
            index = self.vocabulary.index(feature.name)
            own = self.vocabulary[index]
            if _same_ranks(own, feature):
                bits.append(self.bits[index])
            else:
                bits.append(self.mapped(index, feature.ranks_of(own), feature.width))
        return State(self.circuit, coarser, tuple(bits))

    def copied(self, source: "State", roots: Sequence[int]) -> list[int]:
        """Return the `roots`, which are literals about a fresh `source`, as literals about this
        state as it is `seen_as` the source's vocabulary.

        A threshold becomes a threshold. Working out the coarser rank's bits would take gates for
        every value, and hide from a solver that two thresholds are the same.
        """
        inputs, instead = dict[int, int](), dict[int, Callable[[], int]]()
        rising: dict[Bits, tuple[int, list[int]]] = {}  # our first rank for each of theirs
        for feature, bits in zip(source.vocabulary, source.bits):
            index = self.vocabulary.index(feature.name)
            if _same_ranks(own := self.vocabulary[index], feature):
                inputs.update(zip(bits, self.bits[index]))
                continue
            image = feature.ranks_of(own)
            for place, bit in enumerate(bits):
                instead[bit] = partial(self.among, index, image >> place & 1 > 0)
            if (np.diff(image) >= 0).all():
                rising[bits] = index, image.searchsorted(np.arange(1 << len(bits))).tolist()

        def threshold(index: int, rank: int, sign: int) -> int:
            return sign * self.at_least(index, rank)

        for (bits, rank), literal in source.circuit.comparisons.items() if rising else ():
            if bits in rising:
                index, first = rising[bits]
                instead[abs(literal)] = partial(
                    threshold, index, first[rank], 1 if literal > 0 else -1
                )
        return self.circuit.copy(source.circuit, roots, inputs, instead)

    @property
    def flat(self) -> list[int]:
        """Return the bits of all features, in order."""
        return [bit for bits in self.bits for bit in bits]

    def valid(self) -> int:
        """Return the literal that is true when every feature's bits spell one of its ranks."""
        sizes = self.vocabulary.sizes
        return self.circuit.all(-self.at_least(i, int(sizes[i])) for i in self.vocabulary.valued)

    def at_least(self, index: int, rank: int) -> int:
        """Return the literal that is true when the feature at `index` has at least this `rank`."""
        return arithmetic.at_least(self.circuit, self.bits[index], rank)

    def between(self, index: int, low: int, high: int) -> int:
        """Return the literal that is true when the feature at `index` has a rank from `low` to
        `high`, both included."""
        if low > high:
            return FALSE
        if low == high:
            own = arithmetic.literals(self.bits[index], low)
            return own[0] if len(own) == 1 else self.circuit.all(own)
        beyond = (
            FALSE if high >= self.vocabulary[index].size - 1 else self.at_least(index, high + 1)
        )
        return self.circuit.and_(self.at_least(index, low), -beyond)

    def among(self, index: int, flags: Array) -> int:
        """Return the literal that is true when the feature at `index` has a rank in `flags`."""
        edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
        return self.circuit.any(
            self.between(index, low, end - 1) for low, end in zip(edges[::2], edges[1::2])
        )

    def literals(self, ranks: Sequence[int]) -> list[int]:
        """Return the input literals that fix this state at these `ranks`."""
        return [x for bits, rank in zip(self.bits, ranks) for x in arithmetic.literals(bits, rank)]

    def at_most(self, other: "State", index: int) -> int:
        """Return the literal that is true when the feature at `index` ranks no higher here than in
        the `other` state."""
        return arithmetic.at_most_as(self.circuit, self.bits[index], other.bits[index])

    def agrees(self, other: "State", features: Iterable[int] | None = None) -> int:
        """Return the literal that is true when this state and the `other` have the same ranks in
        these `features`, or in all."""
        indices = range(len(self.bits)) if features is None else features
        return self.circuit.all(
            arithmetic.equal(self.circuit, self.bits[i], other.bits[i]) for i in indices
        )

    def cubes(self, low: Array, high: Array) -> list[list[int]]:
        """Return, for each row, the literals that keep every rank from `low` to `high`."""
        sizes = self.vocabulary.sizes
        offsets = np.concatenate([[0], sizes.cumsum()])
        parts = []
        for sign, bound, binding in ((1, low, low > 0), (-1, high, high < sizes - 1)):
            check_time()
            row, column = np.nonzero(binding)
            if not len(row):
                continue
            cut = offsets[column] + bound[row, column] + (sign < 0)
            used = np.flatnonzero(np.bincount(cut))
            owner = np.searchsorted(offsets, used, "right") - 1
            literal = np.empty(offsets[-1], object)  # so that all cubes share one int for each
            ranks = (used - offsets[owner]).tolist()
            literal[used] = [sign * x for x in map(self.at_least, owner.tolist(), ranks)]
            parts.append(split(literal[cut], row, len(low)))
        if len(parts) == 2:
            return [lower + upper for lower, upper in zip(*parts)]
        return parts[0] if parts else [[] for _ in range(len(low))]

    def boxes(self, low: Array, high: Array, finely: bool = False) -> list[int]:
        """Return, for each row, one literal that keeps every rank from `low` to `high`.

        Long cubes that are much alike, as over thousands of sparse factors, share a gate for each
        run of features that they agree on. Sharing `finely` takes longer to build, and spares the
        solver of a proof.
        """
        circuit, top = self.circuit, self.vocabulary.sizes - 1
        size, longest = (_FINE, 2 * _FINE) if finely else (_RUN, 4 * _RUN)
        if np.count_nonzero(low) + np.count_nonzero(high < top) <= longest * len(low):
            return list(map(circuit.all if finely else circuit.gate, self.cubes(low, high)))
        runs = []
        for start in range(0, len(top), size):
            run = slice(start, start + size)
            part = State(circuit, Vocabulary(self.vocabulary.features[run]), self.bits[run])
            first, kind = order.distinct(np.c_[low[:, run], high[:, run]])
            cubes = part.cubes(low[first, run], high[first, run])
            runs.append(np.array(list(map(circuit.all, cubes)))[kind])
        while len(runs) > 1:
            blocks = [np.array(runs[at : at + size]).T for at in range(0, len(runs), size)]
            runs = [
                np.array(list(map(circuit.all, block[first].tolist())))[kind]
                for block in blocks
                for first, kind in [order.distinct(block)]
            ]
        return list(runs[0].tolist())

    def read(self, session: Session) -> tuple[int, ...]:
        """Return this state's ranks in the model that a `session` found."""
        return tuple([session.number(bits) for bits in self.bits])
