"""Cases as a trained model's users give them: rows of numbers, of which some are missing."""

from collections.abc import Mapping

import numpy as np

from bcl.errors import InputError
from bcl.space.vocabulary import Situation, SituationLike, Vocabulary, as_values, column_name
from bcl.trained.thresholds import LARGEST
from solvers.dominance.bitsets import Array


def is_missing(value: object) -> bool:
    """Return whether a `value` is None or NaN."""
    return value is None or (isinstance(value, float | np.floating) and value != value)


def flag_of(name: str) -> str:
    """Return the name of the factor that says that the feature `name` has no value."""
    return f"{name} is missing"


def with_flags(vocabulary: Vocabulary, case: SituationLike) -> tuple[SituationLike, list[str]]:
    """Return a `case` in which each missing value is replaced by a stand-in and its "is missing"
    factor, and the names of the features that were missing."""
    given = as_values(case)
    if isinstance(given, Situation) and given.blank:
        given = dict.fromkeys(given.facts, True) | given.values | dict.fromkeys(given.unknown)
    elif isinstance(given, np.ndarray | list | tuple) and np.size(given) == len(vocabulary):
        row = np.ravel(given)
        given = dict(zip(vocabulary.names, row)) if row.dtype.kind in "iufb" else given
    if not isinstance(given, Mapping):
        return given, []
    # The libraries widen a 32-bit number to its exact value, not to the decimal that it prints as.
    given = {name: float(v) if isinstance(v, np.floating) else v for name, v in given.items()}
    gone = [name for name in vocabulary.names if is_missing(given.get(name, 0))]
    for feature in map(vocabulary.__getitem__, vocabulary.indices(gone)):
        given |= {feature.name: feature.value(feature.size // 2), flag_of(feature.name): True}
    return given, gone


def as_matrix(vocabulary: Vocabulary, rows: object) -> Array:
    """Return a data frame or a matrix of `rows` as an array with a column for each feature."""
    if hasattr(rows, "columns") and hasattr(rows, "__getitem__"):
        named = {column_name(name): name for name in rows.columns}
        # LightGBM writes a space in a name as an underscore.
        named = {own.replace(" ", "_"): name for own, name in named.items()} | named
        if absent := [name for name in vocabulary.names if name not in named]:
            raise InputError(f"the frame has no column {absent[0]!r}.")
        rows = np.column_stack([rows[named[name]] for name in vocabulary.names])
    found = np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows)
    if found.ndim != 2 or found.shape[1] != len(vocabulary):
        raise InputError(f"a row needs a value for each of {len(vocabulary)} features.")
    return found


def as_ranks(vocabulary: Vocabulary, rows: Array) -> tuple[Array, Array]:
    """Return the ranks of a matrix of `rows` of numbers, and flags on the rows that those ranks
    describe faithfully. The rank of a missing value is arbitrary, and does not affect the flag."""
    ranks, plain = np.zeros(rows.shape, vocabulary.dtype), np.ones(len(rows), bool)
    for index, (feature, given) in enumerate(zip(vocabulary, rows.T)):
        own = np.nan_to_num(given)
        if feature.kind == "numeric":
            cells = sum(np.searchsorted(feature.values, own, side) for side in ("left", "right"))
            ranks[:, index] = feature.ranks_at(cells)
            plain &= np.isnan(given) | ((np.abs(own) <= LARGEST) & ~feature.outside(own))
        else:
            ranks[:, index] = own == 1
            plain &= ((own == 0) | (own == 1)) & (feature.kind == "factor")
    return ranks, plain
