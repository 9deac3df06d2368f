"""The columns that are held equal, and the additive model of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cbr.audits.regression.boxes import BINS
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import mid_ranks

if TYPE_CHECKING:
    from scipy import sparse

MAX_TERMS = 3000  # in the additive model, whose fit takes their number cubed; a stated limit
_CASES_A_TERM = 80  # Each optional term costs about as much power as losing one case.
_MOST_BENDS = 12
_MOST_PARTS = 120  # simple functions, whose products are the candidate interactions
_MOST_STEPS = 7
_NULL = 1e-10  # an eigenvalue of the scaled Gram matrix below which terms are collinear
_BLOCK = 1024  # rows, whose terms fit in the processor's cache
_DENSE = 1 / 25  # of a matrix's entries, from which multiplying its zeros too is quicker


@dataclass(frozen=True)
class Control:
    """One column that is held equal. Its `values` are numbers with NaN for a blank or, if it is
    `categorical`, codes from 0."""

    values: Array
    categorical: bool = False

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self.values[~np.isnan(self.values)])

    def quantiles(self, count: int) -> Array:
        """Return the distinct values at `count` evenly spaced quantiles, with both ends."""
        known = self._sorted
        return np.unique(known[np.linspace(0, len(known) - 1, count).round().astype(int)])

    @cached_property
    def shares(self) -> Array:
        """Each number's mid-rank as a share of the cases. A blank is put in the middle."""
        _, codes, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        ranks = mid_ranks(counts)[codes] / max(1, len(self._sorted))
        return np.where(np.isnan(self.values), 0.5, ranks)

    @cached_property
    def curved(self) -> bool:
        """Whether it has more than two numbers, so that its effect need not be a line."""
        known = np.zeros(0) if self.categorical else self._sorted
        return bool(np.count_nonzero(known[1:] > known[:-1]) > 1)

    def basis(self, bends: int) -> "sparse.csr_array":
        """Return an indicator for each category, or else a linear spline with so many `bends` and
        an indicator for the blanks."""
        from scipy import sparse

        size = len(self.values)
        if not self.curved:
            return indicators(np.unique(self.values, return_inverse=True)[1])
        knots, blank = self.quantiles(bends + 2), np.isnan(self.values)
        place = np.interp(np.where(blank, knots[0], self.values), knots, np.arange(len(knots)))
        left = np.where(blank, len(knots), np.minimum(place.astype(int), len(knots) - 2))
        right = np.where(blank, 0, place - left)
        weights, columns = np.c_[1 - right, right].ravel(), np.c_[left, left + 1].ravel()
        starts = np.arange(0, 2 * size + 1, 2)
        return sparse.csr_array((weights, columns, starts), shape=(size, columns.max() + 1))

    def parts(self, steps: int) -> list[Array]:
        """Return simple functions of the column, the plainest first: its rank and some `steps`, or
        the indicators of its common values."""
        if self.curved:
            cuts = self.quantiles(steps + 2)[1:-1]
            return [self.shares, np.isnan(self.values), *(self.values >= cut for cut in cuts)]
        _, codes, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        common = np.flatnonzero(counts * 4 * (steps + 2) >= len(codes))
        return [codes == 1] if len(counts) == 2 else [codes == code for code in common]


def indicators(codes: Array) -> "sparse.csr_array":
    """Return a sparse matrix with a column for each code, and a 1 in each row."""
    from scipy import sparse

    size = len(codes)
    shape = size, int(codes.max(initial=0)) + 1
    return sparse.csr_array((np.ones(size), codes, np.arange(size + 1)), shape=shape)


def _standardised(columns: Sequence[Array], size: int) -> Array:
    """Return the columns that vary, each with mean 0 and variance 1."""
    matrix = np.array(columns, float).reshape(len(columns), size)
    matrix -= matrix.mean(axis=1, keepdims=True)
    spread = matrix.std(axis=1, keepdims=True)
    varying = spread[:, 0] > 1e-9
    scaled: Array = (matrix[varying] / spread[varying]).T
    return scaled


def row_blocks(size: int) -> Iterator[slice]:
    """Yield slices that cover `size` rows. Sums of products are quicker a block at a time."""
    return (slice(start, start + _BLOCK) for start in range(0, size, _BLOCK))


def _gram(terms: "sparse.csr_array") -> Array:
    """Return the sum of the products of each two columns of `terms`."""
    size, width = terms.shape
    if terms.nnz < _DENSE * size * width:
        return np.asarray((terms.T @ terms).toarray())
    gram = np.zeros((width, width))
    for rows in row_blocks(size):
        block = terms[rows].toarray()
        gram += block.T @ block
    return gram


class NoEstimate(Exception):
    """The table cannot give an estimate. The message says why, as a clause."""


class Additive:
    """The least-squares fit on one curve for each of the `controls`, over `size` cases.

    It contains linear regression. Where there are cases to spare, the curves bend, and the product
    of each two numbers is a term too. `rank` counts the independent terms.
    """

    def __init__(self, controls: Sequence[Control], size: int) -> None:
        from scipy import sparse

        self.controls, self.size = controls, size
        curved, spare = [c for c in controls if c.curved], size // _CASES_A_TERM
        bends = min(_MOST_BENDS, max(spare // max(1, len(curved)), size >= 20 * len(curved)))
        blocks = [indicators(np.zeros(size, int)), *(control.basis(bends) for control in controls)]
        if len(curved) > 1 and len(curved) * (len(curved) - 1) // 2 <= min(2 * spare, 15):
            ranks = _standardised([control.shares for control in curved], size)
            first, second = np.triu_indices(ranks.shape[1], 1)
            blocks.append(sparse.csr_array(ranks[:, first] * ranks[:, second]))
        if sum(block.shape[1] for block in blocks) > MAX_TERMS:
            raise NoEstimate(f"the other columns have more than {MAX_TERMS:,} values between them")
        self._terms = sparse.hstack(blocks, format="csr")
        gram = _gram(self._terms)
        scale = 1 / np.sqrt(np.maximum(gram.diagonal(), _NULL))
        values, vectors = np.linalg.eigh(gram * scale * scale[:, None])
        kept = values > _NULL * values[-1]
        self._whitening = scale[:, None] * vectors[:, kept] / np.sqrt(values[kept])
        self.rank = int(kept.sum())

    def coordinates(self, targets: "Array | sparse.csr_array") -> Array:
        """Return the fit of the `targets`, in an orthonormal basis of the terms."""
        products = self._terms.T @ targets
        found: Array = self._whitening.T @ products
        return found

    def residuals(self, targets: Array) -> Array:
        """Return what the fit leaves of one target, or of each column of `targets`."""
        found: Array = targets - self._terms @ (self._whitening @ self.coordinates(targets))
        return found

    @cached_property
    def parts(self) -> Array:
        """The simple functions of all the controls, standardised, as the columns of a matrix."""
        steps = min(_MOST_STEPS, _MOST_PARTS // max(1, len(self.controls)) - 1)
        steps = max(0, min(steps, self.size // 60))
        parts = [part for control in self.controls for part in control.parts(steps)]
        return _standardised(parts, self.size)

    @cached_property
    def binned(self) -> list[Array]:
        """Each number in bins of about equal size, and the indicators of the other controls."""
        columns = [
            [control.shares * BINS] if control.curved else control.parts(0)
            for control in self.controls[:_MOST_PARTS]
        ]
        return [np.minimum(column, BINS - 1).astype(np.uint16) for own in columns for column in own]
