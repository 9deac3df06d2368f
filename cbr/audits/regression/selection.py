"""Finding the interactions that an additive model misses.

Terms are chosen for the outcome and for the group separately, and both are then fitted on all of
them. That is the double selection of Belloni, Chernozhukov and Hansen (2014): a term can bias the
gap only if it matters to both, so it has two chances to be found. The search is greedy, as in
Friedman's MARS (1991). Nothing in it is random.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cbr.audits.regression.boxes import best_box, best_steps
from cbr.audits.regression.controls import Additive, row_blocks
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

if TYPE_CHECKING:
    from scipy import sparse

_ROUNDS = 8
_SHORTLIST = 12  # products that are tried exactly in each round
_MOST_SEARCHED = 200  # parts; of more, those that go most with the target
_CASES_A_TERM, _CASES_A_KNOT = 20, 100
_MOST_KNOTS = 7


@dataclass(frozen=True)
class Fit:
    """What a model leaves of a target, as `residuals`. Its `terms` beyond the additive model's are
    orthonormal columns, and orthogonal to that model."""

    residuals: Array
    terms: Array

    def beyond(self, columns: Array) -> Array:
        """Return the `columns` less their fit on the terms."""
        found: Array = columns - self.terms @ (self.terms.T @ columns)
        return found

    def extended(self, columns: Array) -> "Fit":
        """Return the fit with these further `columns`, which must be orthogonal to the additive
        model and at most of length 1."""
        rest = self.beyond(columns)
        values, vectors = np.linalg.eigh(rest.T @ rest)
        kept = values > 1e-9
        new = rest @ (vectors[:, kept] / np.sqrt(values[kept]))
        return Fit(self.residuals - new @ (new.T @ self.residuals), np.c_[self.terms, new])


def _unit(columns: Array) -> Array:
    found: Array = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-12)
    return found


def _link(fitted: Array) -> Array:
    """Return hinges of the `fitted` values, by which a sum can level off as a probability does."""
    count = min(len(fitted) // _CASES_A_KNOT, _MOST_KNOTS)
    knots = np.quantile(fitted, (np.arange(count) + 0.5) / max(1, count))
    hinges: Array = np.maximum(fitted[:, None] - knots, 0)
    return hinges[:, hinges.max(axis=0, initial=0) > 1e-9 * np.abs(fitted).max()]


def _shortlist(parts: Array, others: Array, residuals: Array) -> Array:
    """Return the products that go most with the `residuals`. Each multiplies one of the `parts`
    by another, or by one of the `others`."""
    width = parts.shape[1]
    sums, squares = np.zeros((2, width + others.shape[1], width))
    for rows in row_blocks(len(parts)):
        weighted = np.c_[parts[rows], others[rows]] * residuals[rows, None]
        sums += weighted.T @ parts[rows]
        squares += np.square(weighted).T @ np.square(parts[rows])
    scores = sums**2 / (squares + 1e-12)
    scores[np.triu_indices(width, 1)] = 0  # each pair of parts comes twice
    # Equal scores stand or fall together, so that the order of the parts does not matter.
    last = np.sort(scores, axis=None)[-min(_SHORTLIST, scores.size)]
    pairs = np.argwhere(scores >= max(last * (1 - 1e-7), 1))[: 4 * _SHORTLIST]
    parents = [*parts.T, *others.T]
    return np.array([parents[a] * parents[b] for a, b in pairs]).reshape(-1, len(parts)).T


def _chosen(
    fit: Fit, candidates: Array, clusters: "sparse.csr_array | None", bar: float
) -> list[int]:
    """Return the `candidates` that forward selection takes, while their squared t passes a
    `bar`."""
    left, residuals, chosen = fit.beyond(candidates), fit.residuals, list[int]()
    while left.size:
        scores = left * residuals[:, None]
        scores = scores if clusters is None else clusters.T @ scores
        lengths = np.einsum("ij,ij->j", left, left)
        squared_t = scores.sum(axis=0) ** 2 / (np.einsum("ij,ij->j", scores, scores) + 1e-18)
        if not (clear := (lengths > 1e-6) & (squared_t >= bar)).any():
            break
        best = int(np.argmax(clear * (residuals @ left) ** 2 / np.maximum(lengths, 1e-6)))
        chosen.append(best)
        term = left[:, best] / np.sqrt(lengths[best])
        residuals = residuals - term * (term @ residuals)
        left = left - np.outer(term, term @ left)
    return chosen


def selected(additive: Additive, target: Array, clusters: "sparse.csr_array | None") -> Fit:
    """Fit a `target` on the `additive` model, a link, and the interactions that clearly matter.
    `clusters` has an indicator for each set of rows that are not independent."""
    size, parts = additive.size, additive.parts
    fit = Fit(additive.residuals(target), np.zeros((size, 0)))
    if parts.shape[1] > _MOST_SEARCHED:
        parts = parts[:, np.argsort(-abs(target @ parts), kind="stable")[:_MOST_SEARCHED]]
    if not parts.size or size < 2 * additive.rank:
        return fit

    def linked(fit: Fit) -> Fit:
        return fit.extended(additive.residuals(_unit(_link(target - fit.residuals))))

    fit, taken, spread = linked(fit), np.zeros((size, 0)), target.std()
    # About one in three searches of pure noise takes a term, which costs little.
    bar = max(6.0, 2 * np.log(parts.shape[1] ** 2 / 2) - 2)
    for done in range(_ROUNDS):
        check_time()
        if fit.terms.shape[1] > size / _CASES_A_TERM or fit.residuals.std() <= 1e-7 * spread:
            break
        index = (target - fit.residuals - target.mean()) / spread
        products = _shortlist(parts, np.c_[taken, index], fit.residuals / spread)
        sought = fit.residuals if done else target
        rules = [*best_box(additive.binned, sought), *best_box(additive.binned, -sought)]
        rules += best_steps(additive.binned, sought)
        products = _unit(np.column_stack([products, *rules]))
        candidates = additive.residuals(products)
        if not (chosen := _chosen(fit, candidates, clusters, bar)):
            break
        fit = fit.extended(candidates[:, chosen])
        fit = linked(fit) if size >= _CASES_A_KNOT * _MOST_KNOTS else fit
        taken = np.c_[taken, products[:, chosen] * np.sqrt(size)]
    return fit
