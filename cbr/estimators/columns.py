"""Convert the columns that scikit-learn passes around to features and their ranks."""

import warnings
from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_selection import f_classif
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.utils import check_array

from bcl.errors import InputError
from bcl.space.numbers import as_printed
from bcl.space.vocabulary import Feature, Vocabulary
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    import pandas

Matrix: TypeAlias = "Array | sparse.sparray"
Data: TypeAlias = "ArrayLike | pandas.DataFrame | sparse.sparray"  # or a Polars frame


def declared_order(column: object) -> list[object] | None:
    """Return the values of an ordered categorical or a Polars enum, in order, or None for any other
    `column`."""
    dtype = getattr(column, "dtype", None)
    ordered = getattr(dtype, "ordered", type(dtype).__name__ == "Enum")
    return list(dtype.categories) if dtype is not None and ordered else None


def _word(value: object) -> str:
    """Return a value as text, spelled the same whatever the type of its column: 1.0 and 1 are both
    "1", and every kind of missing value is "(blank)"."""
    if isinstance(value, float | np.floating):
        return "(blank)" if value != value else str(int(value) if value % 1 == 0 else value)
    return "(blank)" if type(value).__name__ in ("NoneType", "NAType", "NaTType") else str(value)


def _words(column: Iterable[object]) -> Array:
    return np.array(list(map(_word, column)), object)[:, None]


def _numeric(values: object) -> bool:
    try:
        np.asarray(values, float)
    except (TypeError, ValueError):
        return False
    return True


def _encoder(column: "pandas.Series") -> "OneHotEncoder | OrdinalEncoder | None":
    """Return a fitted encoder for a `column` of categories, or None for a column of numbers."""
    if (order := declared_order(column)) is not None:
        return OrdinalEncoder(categories=[list(map(_word, order))]).fit(_words(column))
    if not hasattr(column.dtype, "categories"):
        if _numeric(column):
            return None
        # One stray word must not turn a column of numbers into thousands of categories.
        words = [value for value in column if not _numeric(value)]
        if 2 * len(words) < len(column):
            raise InputError(
                f"{column.name!r} has mostly numbers, but also {words[0]!r}. Correct that, or make"
                " the column categorical."
            )
    return OneHotEncoder(handle_unknown="ignore").fit(_words(column))


def _series(X: "pandas.DataFrame") -> list["pandas.Series"]:
    """Return the columns of `X` if it is a data frame, and otherwise none."""
    return [X[name] for name in getattr(X, "columns", ())]


class Columns:
    """How the columns of `X` become features. Only a data frame may hold words. A number may be
    NaN if there may be `blanks`."""

    def __init__(self, X: Data, blanks: bool = False) -> None:
        self.finite = "allow-nan" if blanks else True
        self.encoders = list(map(_encoder, _series(X)))

    def numbers(self, X: Data) -> Data:
        """Return `X` as numbers: a category becomes one column for each value, and ordered values
        become ranks."""
        if not any(self.encoders):
            return X
        given = _series(X) or np.asarray(X, object).T
        blocks = (
            encoder.transform(_words(column)) if encoder else np.asarray(column, float)[:, None]
            for encoder, column in zip(self.encoders, given, strict=True)
        )
        return sparse.hstack([sparse.csc_array(block) for block in blocks], format="csc")

    def choose(
        self,
        matrix: Matrix,
        y: Array,
        names: Sequence[str],
        most: int | None,
        wanted: Container[str],
    ) -> None:
        """Keep the `most` columns of a `matrix` that best tell the classes `y` apart, and any
        that are `wanted`. `names` are those of the columns as they were given."""
        features = []
        for name, encoder in zip(names, self.encoders or [None] * len(names)):
            if isinstance(encoder, OneHotEncoder):
                features += [Feature(f"{name}={value}") for value in encoder.categories_[0]]
            elif encoder:
                features.append(Feature(name, "ordered", values=tuple(encoder.categories_[0])))
            else:
                features.append(Feature(name))
        kept = np.ones(len(features), bool)
        if most is not None and most < len(features):
            with warnings.catch_warnings(action="ignore"):  # a constant column has no score
                scores = np.nan_to_num(np.abs(f_classif(matrix, y)[0]))
            kept[np.argsort(-scores, kind="stable")[most:]] = False
            kept |= [feature.name in wanted for feature in features]
        self.kept = np.flatnonzero(kept)
        self.aside = frozenset(f.name for f, used in zip(features, kept) if not used)
        self.features = [
            feature
            if feature.kind == "ordered" or np.isin(column, (0, 1)).all()
            else Feature(feature.name, "numeric").with_values(column)
            for feature, cells in zip((features[at] for at in self.kept), self.dense(matrix).T)
            for column in [cells[~np.isnan(cells)]]
        ]

    def dense(self, matrix: Matrix) -> Array:
        """Return the kept columns of a `matrix` as a dense array. The other columns of a sparse
        matrix are never made dense."""
        matrix = matrix[:, self.kept]
        return as_printed(matrix.toarray() if hasattr(matrix, "toarray") else matrix)

    def read(self, X: Data) -> Matrix:
        """Return `X` as a matrix of numbers that has passed scikit-learn's checks."""
        return check_array(
            self.numbers(X), "csc", dtype=float, ensure_all_finite=self.finite, input_name="X"
        )

    def ranks(self, vocabulary: Vocabulary, matrix: Array) -> Array:
        """Convert a dense `matrix` to ranks in a `vocabulary`, which may know more values than the
        data had. A NaN gets a rank that means nothing."""
        ranks = np.zeros(matrix.shape, vocabulary.dtype, order="F")
        for index, (feature, column) in enumerate(zip(vocabulary, matrix.T)):
            if feature.kind == "numeric":
                sides = (np.searchsorted(feature.values, column, s) for s in ("left", "right"))
                ranks[:, index] = sum(sides)
            else:
                ranks[:, index] = column >= 1 if feature.kind == "factor" else column
        return ranks
