"""What a certificate is about: its casebase, and the reasoner with all that it learned."""

from base64 import b64decode
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np

from bcl.space.numbers import Array
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.checker.gates import Gates, require
from cbr.definitions.algebra import Algebra, Cases, Definition, Point, Truth
from cbr.definitions.argumentation import Arguments
from cbr.definitions.orders import bitset

Json = Mapping[str, Any]


def _unpacked(stored: Any, kind: str) -> Array:
    """A list; a string of digits; or, for a long one, {"base64": its bytes}."""
    if isinstance(stored, str):
        return np.asarray(np.frombuffer(stored.encode(), "u1") - 48)
    packed = isinstance(stored, dict)
    return np.frombuffer(b64decode(stored["base64"]), kind) if packed else np.array(stored, kind)


def _numbers(stored: Any, below: int) -> Array:
    found = _unpacked(stored, "<i4")
    require(found.ndim == 1 and ((found >= 0) & (found < below)).all(), "a rank is out of range")
    return found


def _feature(stored: Json) -> Feature:
    feature = Feature(**stored)
    values = _unpacked(feature.values, "<f8") if feature.kind == "numeric" else None
    require(values is None or (np.diff(values) > 0).all(), "a dimension's values are not in order")
    require(feature.kind in ("factor", "numeric", "ordered", "category"), "a kind is unknown")
    ends = (end for end in (feature.minimum, feature.maximum) if end is not None)
    require(all(values is not None and end in values for end in ends), "a range's end is unknown")
    return replace(feature, values=tuple(feature.values) if values is None else values)


def stored_cases(stored: Json) -> Cases:
    """From a certificate's "casebase"."""
    vocabulary = Vocabulary(map(_feature, stored["features"]), stored["outcomes"])
    outcomes = _numbers(stored["decided"], len(vocabulary.outcomes)).astype(int)
    ranks = np.zeros((len(outcomes), len(vocabulary)), vocabulary.dtype)
    for index, (feature, column) in enumerate(zip(vocabulary, stored["ranks"], strict=True)):
        ranks[:, index] = _numbers(column, feature.size).reshape(len(outcomes))
    reasons = {
        row: {
            vocabulary.index(n): vocabulary[vocabulary.index(n)].rank(v) for n, v in reason.items()
        }
        for row, reason in stored["reasons"]
    }
    blanks = np.zeros(ranks.shape, bool) if stored.get("blanks") else None
    for name, rows in stored.get("blanks", {}).items():
        assert blanks is not None
        blanks[_numbers(rows, len(ranks)), vocabulary.index(name)] = True
    return Cases(Algebra(Gates(), vocabulary), ranks, outcomes, reasons, blanks)


def all_cases(features: int, empty_case: bool) -> Cases:
    """Every case over so many factors, each of which favours +."""
    require(0 <= features <= 10, "it has too many features")
    vocabulary = Vocabulary([Feature(n, side=1) for n in ascii_lowercase[:features]], "-+")
    numbers = np.arange(0 if empty_case else 2, 2 << features)
    ranks = numbers[:, None] >> np.arange(1, features + 1) & 1
    return Cases(Algebra(Gates(), vocabulary), ranks, numbers % 2)


def admitted(cases: Cases, reasoner: Definition, incoherent: str) -> Cases:
    """The cases left once twins are dealt with: "keep" all, the "majority", or "drop" them."""
    if incoherent == "keep":
        return cases
    require(incoherent in ("majority", "drop"), "its way with twins is unknown")
    assert isinstance(reasoner, Arguments)
    keys = list(zip(map(bytes, reasoner.order.levels(cases.ranks)), cases.outcomes.tolist()))
    count = Counter(keys)
    bars = (count[key] if incoherent == "majority" else 1 for key in keys)
    return cases.take(np.flatnonzero([count[k, 1 - x] < bar for (k, x), bar in zip(keys, bars)]))


def some_above(rows: Array, queries: Array) -> Array:
    """For each query: some row is at or above it. It compares every pair."""
    found = np.zeros(len(queries), bool)
    for start in range(0, len(rows), 1024):
        block = rows[start : start + 1024]
        above = np.packbits(np.ones((1, len(block)), bool), axis=1).repeat(len(queries), axis=0)
        for column, asked in zip(block.T, queries.T):
            values = np.unique(column)
            table = np.packbits(column >= np.r_[values, np.inf][:, None], axis=1)
            above &= table[np.searchsorted(values, asked)]
        found |= above.any(axis=1)
    return found


def has_conflict(cases: Cases, reasoner: Definition, possible: bool = False) -> bool:
    """Certainly or, if `possible`, for some filling of the blanks. It compares every pair."""
    for _, lower, _, upper in (reasoner.possibly_opposed if possible else reasoner.opposed)(cases):
        lower = lower[(lower <= upper.max(axis=0)).all(axis=1)] if len(upper) else lower[:0]
        upper = upper[(upper >= lower.min(axis=0)).all(axis=1)] if len(lower) else upper[:0]
        if some_above(upper, lower).any():
            return True
    return False


def on_rows(truths: Sequence[Truth], point: Point, ranks: Array) -> list[int]:
    """For each truth about an unknown point, the bitset of the rows at which it holds."""
    gates, inputs = point.algebra.circuit, dict[int, int]()
    assert isinstance(gates, Gates)
    for column, bits in zip(ranks.T, point.ranks):
        assert isinstance(bits, tuple)
        inputs |= {bit: bitset(column >> place & 1) for place, bit in enumerate(bits)}
    return gates.values([truth.literal for truth in truths], inputs, (1 << len(ranks)) - 1)
