"""Searching a given casebase for counterexamples, over all situations at once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from bcl.errors import InputError
from bcl.syntax.terms import Bound
from cbr.definitions.cases import Refits
from cbr.definitions.language import Property
from cbr.definitions.properties import (
    PROPERTIES,
    PropertyLike,
    as_property,
    for_survey,
    own_cases,
    premise_denied,
)
from cbr.definitions.survey import with_room
from cbr.phrases import count
from cbr.reasoners.base import Reasoner
from cbr.reasoners.speedups import Excluded, Reduction
from cbr.reasoners.worlds import require_whole_cases
from cbr.verification.replay import Counterexample, not_replayed, replay
from cbr.verification.running import by_running
from cbr.verification.scope import constancy, is_satisfiable, scope
from cbr.verification.verdict import Verification, collected
from cbr.verification.violation import Violation
from solvers.boolean.circuit import Circuit
from solvers.runtime.limits import check_time, progress

SMALL = 100  # cases, up to which no shorter proof is worth its lemmas; a guess


def _own_case_failures(property: Property, reasoner: Reasoner) -> Iterator[Counterexample]:
    """Yield the mispredicted cases from which no factor can be dropped."""
    casebase, valued = reasoner.casebase, reasoner.vocabulary.valued
    rows = np.flatnonzero(
        reasoner.speedups.case_predictions(np.arange(len(casebase))) != casebase.outcomes
    )
    if casebase.blanks is not None:  # a blank's stored rank is no fact of its case
        rows = rows[~casebase.blanks[rows].any(axis=1)]
    factors = np.delete(casebase.ranks[rows], valued, axis=1).sum(axis=1)
    rows = rows[np.argsort(factors, kind="stable")]
    while len(rows):
        check_time()
        case, left = casebase[int(rows[0])], casebase.ranks[rows]
        found = replay(
            property, reasoner, {"query": case.situation}, {"outcome": str(case.outcome)}
        )
        if found is None:
            not_replayed([reasoner])
        yield found
        rows = rows[(left < left[0]).any(axis=1) | (left != left[0])[:, valued].any(axis=1)]


class _Search:
    """The search for counterexamples to a `property`, among the situations that lie inside the
    bounds of a `region`. `method` is the one in use."""

    def __init__(self, property: Property, region: Sequence[Bound] = ()) -> None:
        self.property, self.region, self.method = property, region, "SAT"
        self._known: list[Counterexample] = []

    def counterexamples(self, reasoner: Reasoner) -> Iterator[Counterexample]:
        if not reasoner.speedups.by_running:
            # If the property adds a case to a fitted model, only fitting it again can test that.
            with suppress(Refits):
                yield from self._encoded(reasoner)
                return
        self.method = "running it"
        yield from by_running(self.property, reasoner)

    def _encoded(self, reasoner: Reasoner) -> Iterator[Counterexample]:
        property, large = self.property, len(reasoner.casebase) > SMALL
        if property.holds is own_cases and (large or reasoner.casebase.blanks is not None):
            self.method = "predicting each case"
            yield from _own_case_failures(property, reasoner)
            require_whole_cases(reasoner.casebase)
            return
        if large and (proof := reasoner.speedups.short_proof(property, quick=True)):
            self.method = proof.method
            return
        for part, bounds in chain(reasoner.speedups.parts() if large else (), [(reasoner, [])]):
            reduction = (part.speedups.reduction(property) if large else None) or Reduction(
                iter([(part, ())])
            )
            proofs = []
            for piece, excluded in reduction.pieces:
                progress("searching", len(part.casebase) / max(1, len(reasoner.casebase)))
                proofs.append(piece.speedups.short_proof(property) if large else None)
                if proofs[-1]:
                    continue
                for replayed in self._in_piece(reasoner, piece, bounds, excluded):
                    if replayed is None and part is reasoner:
                        not_replayed([reasoner])
                    if replayed is None:
                        break  # the property looks beyond this part
                    self._known.append(replayed)
                    yield replayed
        proof = reduction.proof or (proofs[0] if proofs and all(proofs) else None)
        if proof and not self._known:
            self.method = proof.method

    def _in_piece(
        self, whole: Reasoner, piece: Reasoner, bounds: list[Bound], excluded: Sequence[Excluded]
    ) -> Iterator[Counterexample | None]:
        """Yield the piece's counterexamples that are not known yet, replayed on the whole."""
        property = self.property
        pinned = [{i: low for i, low, high in bounds if low == high}] * len(property.situations)
        world = (
            piece.speedups.world_for(property)
            if len(whole.casebase) > SMALL
            else piece.speedups.world()
        )
        violation = Violation(property, world, pinned, [*bounds, *self.region])
        for boxes in excluded:
            violation.exclude(boxes)
        for found in self._known:
            violation.block(found)
        while violation.solve():
            yield (replayed := violation.replayed(whole))
            assert replayed is not None
            violation.block(replayed)


def _with_room(reasoner: Reasoner, property: Property) -> tuple[Reasoner, list[Bound]]:
    """Return the `reasoner` on a grid of numbers that is fine enough for a `property`, and the
    bounds within which to search that grid.

    A built-in property of a built-in reasoner needs no finer one: if it fails, it fails with equal
    values inside each gap between known numbers.
    """
    if property in PROPERTIES.values() and reasoner.speedups.ignores_gaps:
        return reasoner, []
    own = for_survey(property, reasoner.vocabulary)
    finer, bounds = with_room(own, property, reasoner.model, Circuit())
    if finer is own:
        return reasoner, bounds
    casebase = reasoner.casebase.with_vocabulary(reasoner.vocabulary.with_features(finer))
    return reasoner.on(casebase), bounds


def search_casebase(
    reasoner: Reasoner,
    property: PropertyLike,
    limit: int | None = 1,
    timeout: float | None = None,
) -> Verification:
    """Search all situations for up to `limit` counterexamples to a `property` of a `reasoner` on
    its own casebase, for at most `timeout` seconds.

    This is the part of `cbr.verify` that serves a reasoner that learns from cases. A caller that
    has such a reasoner may call it directly, and so avoid importing what reads trained models.
    """
    if "predict" in vars(reasoner):
        raise InputError(
            "this object's predict was replaced, which refitting would undo. Subclass it."
        )
    search = _Search(as_property(property))
    if reasoner.casebase.constraints and not is_satisfiable(reasoner):
        raise InputError("no situation meets the constraints, so anything would hold. Correct one.")
    covered, vacuous = scope(reasoner, search.property), False

    def counterexamples() -> Iterator[Counterexample]:
        nonlocal covered, vacuous
        examined = reasoner.speedups.examined()
        if dropped := len(reasoner.casebase) - len(examined.casebase):
            covered += f", with {count(dropped, 'twin')} left out of the casebase"
        roomy, search.region = _with_room(examined, search.property)
        found = False
        for counterexample in search.counterexamples(roomy):
            found = True
            yield counterexample
        if not found:
            covered += constancy(examined)
            if denied := premise_denied(search.property, roomy.vocabulary, Circuit()):
                vacuous = next(_Search(denied, search.region).counterexamples(roomy), None) is None

    result = collected(counterexamples(), lambda: search.method, covered, limit, timeout)
    return replace(result, scope=covered, vacuous=vacuous)
