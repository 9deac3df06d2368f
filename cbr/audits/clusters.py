"""Which rows are not independent of each other."""

from dataclasses import dataclass

import numpy as np

from cbr.audits.caching import remembered
from cbr.audits.grouping import group_columns, grouped
from cbr.audits.near_copies import near_copies
from cbr.casebase import Casebase
from cbr.fingerprints import shuffled_rows
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import equal_pairs

_FAR_MORE = 10  # times as many equal pairs as chance gives, from which rows count as copies
_NEAR = 3  # the same, where chance is judged from rows that differ in one column
_PATTERNS = 20  # distinct rows, up to which a table simply has few possible rows
_NOTICEABLE = 0.05  # equal pairs for each row, below which copies hardly narrow an interval
_EXAMINED, _NEIGHBOURS = 20_000, 24  # rows, and earlier columns that a column may depend on


@dataclass(frozen=True, eq=False)
class Clusters:
    """A number from 0 for each row, as `codes`, which rows share if they are not independent.
    They come from a `column` or, if that is None, from rows that are copies of each other."""

    codes: Array
    column: str | None

    @property
    def count(self) -> int:
        """The number of clusters."""
        return int(self.codes.max(initial=-1)) + 1


def _follow_patterns(rows: Array, last: int) -> bool:
    """Say whether `rows` that agree in all else often differ in one of the `last` columns. Cases
    drawn from a list of set patterns do, in their group or their outcome, and copies do not."""
    columns, pairs = list(rows.T), len(rows) * (len(rows) - 1) / 2
    equal = equal_pairs(*columns)
    for at in range(len(columns) - last, len(columns)):
        differing = equal_pairs(0 * columns[at], *columns[:at], *columns[at + 1 :]) - equal
        agreeing = equal_pairs(columns[at])
        if equal * (pairs - agreeing) < _NEAR * differing * agreeing:
            return True
    return False


def _are_copies(rows: Array) -> bool:
    """Say whether `rows` are equal far more often than their columns explain.

    The chance that two rows are equal is taken as the product, over the columns, of the chance
    that they agree there, given the one earlier column that makes it likeliest (after Chow and
    Liu). Copies would raise each of those chances, so only the equal pairs that this model expects
    are counted in them, until the figure settles.
    """
    size, columns = len(rows), list(rows.T)
    pairs, equal = size * (size - 1) / 2, equal_pairs(*columns)
    alone = np.array([equal_pairs(column) for column in columns]) - equal
    together = np.zeros((len(columns), _NEIGHBOURS))
    given = np.ones_like(together) * pairs
    for at, column in enumerate(columns):
        for slot, earlier in enumerate(range(max(0, at - _NEIGHBOURS), at)):
            if alone[earlier]:  # otherwise it names the row, and would seem to explain anything
                together[at, slot] = equal_pairs(column, columns[earlier]) - equal
                given[at, slot] = alone[earlier]
    expected = float(equal)
    for _ in range(8):
        conditional = ((together + expected) / (given + expected + 1e-9)).max(axis=1)
        chances = np.maximum(conditional, (alone + expected) / (pairs - equal + expected + 1e-9))
        expected = min(equal, pairs * chances.prod())
    return equal > _FAR_MORE * (expected + 0.5)


def _copies(casebase: Casebase) -> Clusters | None:
    """Return the sets of equal rows as clusters, or None if chance can explain them."""
    ranks = casebase.ranks
    # A column with a value for nearly every row leaves no room for copies.
    if any(len(f.values) > (1 - _NOTICEABLE / 10) * len(ranks) for f in casebase.vocabulary):
        return None
    labels = [grouped(casebase, column)[1] for column in group_columns(casebase)]
    if len(ranks) > _EXAMINED and equal_pairs(ranks) < _NOTICEABLE * len(ranks):
        return None
    merits = map(casebase.ranks_or_blank, range(ranks.shape[1]))
    rows = np.array([*merits, *labels, casebase.outcomes]).T
    kinds = order.distinct(rows)[1]
    if kinds.max(initial=0) < _PATTERNS or equal_pairs(kinds) < _NOTICEABLE * len(rows):
        return None
    examined = rows if len(rows) <= _EXAMINED else rows[shuffled_rows(casebase, labels)[:_EXAMINED]]
    copied = not _follow_patterns(examined, len(labels) + 1) and _are_copies(examined)
    return Clusters(kinds, None) if copied else None


@remembered
def clusters(casebase: Casebase) -> Clusters | None:
    """Return the clusters of a `casebase`, or None if all its rows count as independent.

    They are those of its `cluster` column, in which a blank stands alone. Without one they are the
    sets of equal or nearly equal rows, if those are far more than chance gives and were not asked
    for by `count`.
    """
    schema, table = casebase.origin.schema, casebase.origin.table
    if schema is None or schema.cluster is None:
        if table is None or (schema and schema.count):
            return None
        if equal := _copies(casebase):
            return equal
        return None if (near := near_copies(casebase)) is None else Clusters(near, None)
    if table is None:
        cells, codes = np.unique(
            np.array(casebase.column(schema.cluster), str), return_inverse=True
        )
    else:
        cells, codes = table.distinct(schema.cluster, casebase.positions)  # type: ignore[assignment]
    texts = np.array(["" if cell is None else str(cell).casefold() for cell in cells])
    keys = np.unique(texts, return_inverse=True)[1][codes]
    keys = np.where((texts == "")[codes], len(texts) + np.arange(len(keys)), keys)
    found = Clusters(np.unique(keys, return_inverse=True)[1], schema.cluster)
    return found if found.count < len(casebase) else None
