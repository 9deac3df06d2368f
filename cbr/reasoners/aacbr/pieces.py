"""Cut a casebase into pieces that together have exactly its counterexamples."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cbr.casebase import Casebase
from cbr.definitions.argumentation import Arguments
from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, a_fortiori, nearest_cases, respects_precedent
from cbr.definitions.settled import Unsettled, applies_to, unsettled
from cbr.reasoners.speedups import Excluded, Piece, Proof, Reduction
from cbr.reasoners.worlds import defined_precedents
from solvers.dominance import order
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.reasoners.aacbr.reasoner import AACBR

_BATCH = 150  # Encoding this many cases takes a few times as long as setting up a search.


def _batches(cells: Array, rows: Array) -> Iterator[Array]:
    """Yield masks over all cases, each selecting a batch of the `cells` in which these `rows` lie.
    Cells are batched until they hold more than `_BATCH` of the rows."""
    batch, size = [], 0
    for cell, count in zip(*np.unique(cells[rows], return_counts=True)):
        batch.append(cell)
        if (size := size + count) > _BATCH:
            yield np.isin(cells, batch)
            batch, size = [], 0
    if batch:
        yield np.isin(cells, batch)


def _pieces(reasoner: AACBR, casebase: Casebase, levels: Array, rows: Unsettled) -> Iterator[Piece]:
    """Yield one piece for each batch of combinations of categories. This is exact because a case,
    stored or added, affects only situations with the same categories as its own."""
    specificity = reasoner.specificity

    def excluded(cases: Array, outcome: int | None) -> Excluded:
        cases = cases[order.minimal(levels[cases])] if len(cases) else cases
        height = (levels[cases] / np.maximum(1, levels.max(axis=0))).sum(axis=1)
        cases = cases[np.argsort(height, kind="stable")]
        return Excluded(*specificity.boxes(reasoner.ranks[cases], upward=True), outcome)

    cells = order.distinct(reasoner.ranks[:, specificity.signs == 0])[1]
    for flags in _batches(cells, rows.kept):
        kept, firm, lone = (own[flags[own]] for own in (rows.kept, rows.firm, rows.lone))
        whole = len(kept) == len(levels)
        piece = reasoner if whole else reasoner.on(casebase.take(kept))
        yield piece, [excluded(firm, None), excluded(lone, reasoner.default)]


def reduction(property: Property, reasoner: AACBR) -> Reduction | None:
    """Return pieces that can be searched separately for violations of the `property`, or None if
    the casebase cannot be split for it."""
    definition, casebase = reasoner.definition, reasoner.casebase
    assert isinstance(definition, Arguments)
    if reasoner.incoherent != "keep":
        return None
    levels, every = reasoner.specificity.levels(reasoner.ranks), np.arange(len(casebase))
    precedents = partial(defined_precedents, reasoner)
    if applies_to(property, definition, any(casebase.reasons()), precedents):
        against = casebase.outcomes != reasoner.default
        rows = unsettled(property, levels, against, lambda *pair: order.count_above(*pair) > 0)
        # A piece must use the whole casebase's directions, and not learn its own.
        if property.holds in (a_fortiori, respects_precedent):
            casebase = reasoner.precedents.casebase
    elif property.holds in CUMULATIVE or property.holds is nearest_cases:
        rows = Unsettled(every, every[:0], every[:0])
    else:
        return None
    method = (
        "SAT, apart from the situations that an unattacked case settles"
        if len(rows.kept)
        else "comparing the cases, as none with the default outcome includes an opposite one"
    )
    proof = Proof(method, {"method": "unsettled_cases"}) if len(rows.kept) < len(every) else None
    return Reduction(_pieces(reasoner, casebase, levels, rows), proof)
