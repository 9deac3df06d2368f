"""The effect of each compared column on the outcome, with the other columns held equal."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import mid_ranks

CLEAR = 3  # the t beyond which an effect is clear
# Where the others explain nine tenths of a column, what is left is mostly the misfit of straight
# lines. In a table of tenure, monthly charge and their product, that gives tenure a false sign. So
# such a column needs a partial correlation of this size too.
_INFLATED, _PARTIAL = 10, 0.1
MAX_TERMS = 500  # a stated limit, as is the next
MAX_WORK = 20_000_000_000  # cases × terms², which takes about a second
_CHUNK = 1 << 20  # cells of the design that are held at once


def _rows(casebase: Casebase, terms: int) -> Array | slice:
    """Return the complete cases, which are the ones that can conflict for certain, if there are
    enough of them. Otherwise all cases are used, with each blank at its column's mean."""
    if casebase.blanks is None:
        return slice(None)
    complete = np.flatnonzero(~casebase.blanks.any(axis=1))
    return complete if len(complete) >= min(len(casebase) / 2, 20 * terms) else slice(None)


def _coding(ranks: Array, size: int, category: bool) -> Array:
    """Return each rank's centred terms as a column: its mid-rank, or an indicator for each value
    of a category. The last rank, `size`, stands for a blank."""
    shares = np.bincount(ranks, minlength=size + 1)[:size].astype(float)
    shares /= max(1, shares.sum())
    coding = np.zeros((size if category else 1, size + 1))
    if category:
        coding[:, :size] = np.eye(size) - shares[:, None]
    else:
        coding[0, :size] = mid_ranks(shares) - 0.5
    return coding


class HeldEqual:
    """The least-squares regression of a `casebase`'s outcomes on the ranks of its features.

    A category has a term for each value. Features with the most values are left out until the
    terms are within the limits, and none is used if that is not enough.
    """

    def __init__(self, casebase: Casebase) -> None:
        features = list(casebase.vocabulary)
        categories = [f.given_kind == "category" for f in features]
        widths = [f.size if category else 1 for f, category in zip(features, categories)]
        most = min(MAX_TERMS, (MAX_WORK / max(1, len(casebase))) ** 0.5)
        fitting = [width for width in set(widths) if sum(w for w in widths if w <= width) <= most]
        used = [index for index, width in enumerate(widths) if width <= max(fitting, default=0)]
        ends = list(accumulate(widths[index] for index in used))
        self._terms = {index: slice(end - widths[index], end) for index, end in zip(used, ends)}
        if len(used) < 2 or len(casebase) < 3:
            self._terms = {}
            return
        rows, columns = _rows(casebase, ends[-1]), []
        for index in used:
            ranks = casebase.ranks_or_blank(index, rows)
            columns.append((_coding(ranks, features[index].size, categories[index]), ranks))
        grades = casebase.outcomes[rows] - casebase.outcomes[rows].mean()

        def chunks(step: int) -> Iterator[Array]:
            for start in range(0, len(grades), step):
                part = slice(start, start + step)
                terms = (coding.take(ranks[part], axis=1) for coding, ranks in columns)
                yield np.vstack([*terms, grades[part]])

        gram = np.sum([chunk @ chunk.T for chunk in chunks(_CHUNK // ends[-1])], axis=0)
        self._solve(gram, len(grades))

    def _solve(self, gram: Array, size: int) -> None:
        """Fit the regression from the `gram` matrix of the terms and the outcome over `size` cases,
        and keep its coefficients and their errors."""
        lengths = np.sqrt(gram.diagonal()[:-1])
        scale = np.where(lengths > 1e-9, 1 / np.maximum(lengths, 1e-9), 1)
        values, vectors = np.linalg.eigh(gram[:-1, :-1] * scale * scale[:, None])
        vectors, kept = vectors * scale[:, None], values > 1e-9
        whitening = vectors[:, kept] / np.sqrt(values[kept])
        fit, freedom = whitening.T @ gram[:-1, -1], size - 1 - int(kept.sum())
        left = max(gram[-1, -1] - fit @ fit, 1e-10 * gram[-1, -1], 1e-18)
        self._effects = whitening @ fit
        self._errors = whitening * np.sqrt(left / max(1, freedom))
        inflated = np.square(whitening).sum(axis=1) * lengths**2 > _INFLATED
        bars = np.maximum(CLEAR, inflated * _PARTIAL * max(0, freedom) ** 0.5)
        # Collinear columns cannot be told apart, and a saturated fit shows nothing.
        self._untold = vectors[:, ~kept] if freedom > 0 else vectors
        errors, untold = (np.linalg.norm(own, axis=1) for own in (self._errors, self._untold))
        self._clear_alone = (untold < 1e-6) & (abs(self._effects) > bars * errors + 1e-9)

    def effects(self, index: int) -> Array | None:
        """Return the coefficient of the feature at `index`, or one for each value of a category.
        It is None if the feature was left out."""
        return self._effects[self._terms[index]].round(8) if index in self._terms else None

    def clear(self, index: int) -> Array:
        """Return a matrix that says of each two values of the feature at `index` whether the first
        is clearly the more favourable. For any other feature they are its low and its high end."""
        terms = self._terms[index]
        if terms.stop - terms.start == 1:
            effect = self._effects[terms.start] * self._clear_alone[terms.start]
            return np.array([[False, effect < 0], [effect > 0, False]])
        parts = [own[terms] for own in (self._effects, self._errors, self._untold)]

        def distances(rows: Array) -> Array:
            products = rows @ rows.T
            squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
            lengths: Array = np.sqrt(np.maximum(squares, 0))
            return lengths

        differences = parts[0][:, None] - parts[0]
        told = distances(parts[2]) < 1e-6
        flags: Array = told & (differences > CLEAR * distances(parts[1]) + 1e-9)
        return flags
