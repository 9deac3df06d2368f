"""Find the columns and the blanks on which the result of an audit depends."""

from collections import Counter
from itertools import product
from typing import NamedTuple

import numpy as np

from bcl.errors import checking_types
from cbr.audits.sampling import counted_part
from cbr.frames import Columns, Entries, Frame, PairCounts, row_keys, to_frame
from cbr.reasoners.base import Reasoner
from solvers.dominance import order
from solvers.runtime.limits import progress


@checking_types
def hidden_conflicts(precedent: Reasoner) -> PairCounts:
    """Return, for each feature of a `precedent` or of any other reasoner, how many more pairs would
    conflict if that feature were left out. On more than 50,000 cases the counts are estimated from
    a sample."""
    part, scale = counted_part(precedent.conflicts.casebase)
    found, conflicts = {}, precedent.conflicts.on(part)
    for done, name in enumerate(names := part.vocabulary.names):
        progress("leaving out each column", done / len(names))
        found[name] = round(scale * (conflicts.without(name).size - conflicts.size))
    return PairCounts(precedent.conflicts.casebase, found)


class Blank(NamedTuple):
    """One blank cell: the `feature` that is missing in a `row`, and the number of possible
    conflicts, in `pairs`, that depend on its value."""

    row: int
    feature: str
    pairs: int


class BlankEntries(Entries[Blank]):
    """A list of blanks, whose frame names each one's case as other frames do."""

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each blank. Its column "row" has the case's label in its
        pandas frame, or else its row in its source, from 0. `library` is "pandas" or "polars"."""
        rows = np.array([blank.row for blank in self], int)
        columns: Columns = {
            "row": row_keys(self.casebase)[rows],
            "id": self.casebase.ids(rows),
            "feature": [blank.feature for blank in self],
            "pairs": [blank.pairs for blank in self],
        }
        return to_frame(self.casebase, columns, library, by_case=False)


@checking_types
def blanks_to_look_up(precedent: Reasoner) -> Entries[Blank]:
    """Return the blanks of a `precedent` on which some possible conflict depends, starting with the
    blank that affects most pairs."""
    found: Counter[tuple[int, int]] = Counter()
    precedent = precedent.audited
    # Only precedent takes blanks, so any other reasoner has none to look up.
    for group in () if precedent.casebase.blanks is None else precedent.precedents.groups:
        possible, blanks = group.clashing(False), group.possible.blanks
        if blanks is None:
            continue
        strength = possible.strength
        sure = [strength.levels(group.anchors.filled(x, possible.rows[x])) for x in (0, 1)]
        for x, index in product((0, 1), np.flatnonzero(blanks.any(axis=0)).tolist()):
            rows = possible.rows[x]
            asking = np.flatnonzero(blanks[rows, index] & (possible.conflicts[x] > 0))
            stored, asked = possible.forcing(1 - x, possible.levels[x][asking])
            # Subtract the pairs in which this feature compares the same way whatever its value.
            sign = 2 * x - 1
            settled = order.count_above(
                np.c_[stored, sign * sure[1 - x][:, index]],
                np.c_[asked, sign * sure[x][asking, index]],
            )
            pairs = possible.conflicts[x][asking] - settled
            for row, count in zip(group.rows[rows[asking]].tolist(), pairs.tolist()):
                found[row, index] += count
    names = precedent.vocabulary.names
    entries = (Blank(row, names[index], n) for (row, index), n in found.most_common() if n)
    return BlankEntries(precedent.casebase, entries, kind=Blank)
