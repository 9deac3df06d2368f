"""Hashes of a casebase's rows that depend neither on their order nor on how values are spelt.

Seeded draws and ties are settled by these, so that a verdict depends only on what the table says.
"""

from collections.abc import Iterable

import numpy as np

from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array

_ODD = np.uint64(0x9E37_79B9_7F4A_7C15)  # 2⁶⁴ over the golden ratio, as in Fibonacci hashing


def _mixed(start: Array, columns: Iterable[Array]) -> Array:
    hashes = start.copy()
    for column in columns:
        np.add(hashes, column, out=hashes, dtype=np.uint64, casting="unsafe")
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _described(codes: Array, hashes: Array) -> Array:
    """Replace each label by the sum of the `hashes` of the rows that have it."""
    sums = np.zeros(int(codes.max(initial=0)) + 1, np.uint64)
    np.add.at(sums, codes, hashes)
    return sums.take(codes)


def fingerprints(casebase: Casebase, labels: Iterable[Array] = ()) -> Array:
    """Return a hash of each case's features, outcome and further `labels`, which are codes from 0.

    A label counts by the rows that have it and not by its code, as in colour refinement. So two
    values are confused only if the table treats them alike.
    """
    quantities, labels = list[Array](), list(labels)
    for index, feature in enumerate(casebase.vocabulary):
        column = casebase.ranks[:, index]
        if casebase.blanks is not None and casebase.blanks[:, index].any():
            column = np.where(casebase.blanks[:, index], feature.size, column.astype(int))
        is_label = feature.given_kind in ("factor", "category")
        (labels if is_label else quantities).append(column)
    (quantities if casebase.vocabulary.graded else labels).append(casebase.outcomes)
    hashes = _mixed(np.full(len(casebase), _ODD), quantities)
    for _ in range(2):
        hashes = _mixed(hashes, (_described(codes, hashes) for codes in labels))
    return hashes


def shuffled_rows(casebase: Casebase, labels: Iterable[Array] = ()) -> Array:
    """Return the rows in a random order that is the same for every order of the file."""
    rows = np.argsort(fingerprints(casebase, labels))
    np.random.default_rng(0).shuffle(rows)
    return rows


def in_order_of_appearance(codes: Array) -> Array:
    """Return the `codes` renumbered from 0 in order of first appearance, so that the result does
    not depend on the alphabetical order of their names."""
    _, first, places = np.unique(codes, return_index=True, return_inverse=True)
    numbers: Array = first.argsort().argsort()[places]
    return numbers
