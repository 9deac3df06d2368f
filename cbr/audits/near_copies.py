"""Rows that are nearly copies of each other, as when a case is entered again with another date, or
a table is enlarged by adding noise to its rows."""

import numpy as np

from cbr.audits.sampling import drawn
from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import mid_ranks
from solvers.runtime.limits import check_time

_ROWS = 60, 100_000  # between which near copies are sought; the second is a stated limit
_COLUMNS = 3, 12  # the fewest that can show a copy, and the most that are compared
_FINE = 0.05  # the chance that two rows agree in a column, below which agreeing means something
_LEVELS = np.linspace(0, 1, 17)  # the quantiles that are spaced evenly along a column
_PROBES, _FIRST_PROBES, _MOST_COPIES = 100, 20, 30
_APART = 5  # times as far as a row's copies, at which the next row must lie
# Of rows along a line, a quarter have such copies by chance. In more dimensions, hardly any do.
_SHARE = 0.4
_ROUNDING = 1e-6  # of a distance in 32 bits
_HALVED = 8  # columns, from which half of them are enough to look copies up by


def _placed(casebase: Casebase, index: int) -> tuple[Array, Array]:
    """Return where each row lies along a numeric column, from 0 to 1, and the share of the rows
    that have the same value. Ranks alone would spread the copies of a row apart."""
    feature, ranks = casebase.vocabulary[index], casebase.ranks_or_blank(index)
    counts, known = np.bincount(ranks) / len(ranks), ranks < feature.size
    if not known.any():
        return np.zeros(len(ranks), np.float32), counts[ranks]
    numbers = feature.numbers(np.minimum(ranks, feature.size - 1))
    knots = np.quantile(numbers[known], _LEVELS)
    return np.where(known, np.interp(numbers, knots, _LEVELS), 2).astype(np.float32), counts[ranks]


def _fine_columns(casebase: Casebase) -> list[tuple[Array, Array]]:
    """Return `_placed` for the numeric columns in which rows agree most rarely."""
    numeric = [
        index
        for index, feature in enumerate(casebase.vocabulary)
        if feature.given_kind == "numeric" and len(feature.values) > 1 / _FINE
    ]
    numeric.sort(key=lambda index: -len(casebase.vocabulary[index].values))
    columns = (_placed(casebase, index) for index in numeric[: _COLUMNS[1]])
    return [(places, ties) for places, ties in columns if ties.mean() < _FINE]


def _distances(places: Array, others: Array) -> Array:
    """Add up the differences between `places` and `others` in each column, all but the largest."""
    apart = abs(places - others)
    found: Array = apart.sum(axis=0) - apart.max(axis=0)
    return found


def _radius(places: Array, ties: Array, outcomes: Array, probes: Array) -> float | None:
    """Return the distance that sets the copies of most `probes` apart from all other rows, or None
    if few have any.

    Rows may also be close because they follow set patterns, or share an office's figures. So they
    count as copies only if their `outcomes` agree far more than those of the next rows do.
    """
    found = list[tuple[float, float, float]]()
    for tried, row in enumerate(probes.tolist()):
        if tried == _FIRST_PROBES and len(found) < _SHARE * tried / 4:
            return None
        distances = _distances(places, places[:, row, None])
        distances[row] = np.inf
        near = np.flatnonzero(distances <= np.partition(distances, _MOST_COPIES)[_MOST_COPIES])
        near = near[distances[near].argsort()]
        # Rows with equal values are no closer than the column's ties let one tell.
        rising = distances[near] + (ties[:, row].sum() - ties[:, row].max()) / 4
        last = int((rising[1:] / rising[:-1]).argmax())
        if rising[last + 1] > _APART * rising[last]:
            differences = abs(outcomes[near] - outcomes[row])
            means = differences[: last + 1].mean(), differences[last + 1 :].mean()
            found.append(((_APART - 1) * distances[near[last]] + _ROUNDING, *means))
    if len(found) < _SHARE * len(probes):
        return None
    reach, within, beyond = np.array(found).T
    return float(np.median(reach)) if 3 * within.sum() < beyond.sum() else None


def _linked(places: Array, radius: float) -> Array:
    """Return a number for each row, which rows share if their `places` lie within a `radius`."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    (width, size), links = places.shape, []
    # The one column in which copies may differ freely is left out of one of the searches.
    for left_out in np.array_split(np.arange(width), 2 if width >= _HALVED else width):
        check_time()
        tree = KDTree(np.delete(places, left_out, axis=0).T)
        pairs = tree.query_pairs(radius, p=1, output_type="ndarray").T
        links.append(pairs[:, _distances(places[:, pairs[0]], places[:, pairs[1]]) <= radius])
    ends = np.hstack(links)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(size, size))
    codes: Array = csgraph.connected_components(graph, directed=False)[1].astype(int)
    return codes


def near_copies(casebase: Casebase) -> Array | None:
    """Return a number for each row of a `casebase`, which near copies share, or None if few rows
    have any. They are far closer to each other than to any other row, in all numeric columns but
    one."""
    size = len(casebase)
    if not _ROWS[0] <= size <= _ROWS[1] or len(columns := _fine_columns(casebase)) < _COLUMNS[0]:
        return None
    places, ties = map(np.array, zip(*columns))
    outcomes = mid_ranks(np.bincount(casebase.outcomes))[casebase.outcomes]
    if (radius := _radius(places, ties, outcomes, drawn(casebase)[:_PROBES])) is None:
        return None
    return _linked(places, radius)
