"""The cautious form of any reasoner, which keeps only the cases that surprise it.

It goes up the strata of specificity, and keeps each case that the reasoner, fitted on those kept so
far, does not predict (after Algorithm 2 of Paulino-Passos and Toni, 2020).
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from bcl.errors import InputError, checking_types
from cbr.casebase import Casebase
from cbr.definitions.algebra import FALSE, TRUE, Algebra, Point, Truth
from cbr.definitions.argumentation import specificity
from cbr.definitions.cases import Cases, Definition
from cbr.reasoners.base import Reasoner
from cbr.reasoners.custom import Derived, Failed, Opaque
from cbr.reasoners.fitting import fit
from cbr.reasoners.registry import MODELS, cautious_form
from cbr.reasoners.speedups import AddedCase, Predictor
from solvers.boolean.circuit import Circuit
from solvers.runtime.limits import check_time


def _strata(cases: Cases) -> Iterator[list[Truth]]:
    """Yield, for each stratum, the truth for each case of: it is in that stratum. The first has the
    cases that include no other, and each later one those that include only earlier ones."""
    algebra, points = cases.algebra, [case.situation for case in cases]
    order, width = specificity(algebra.vocabulary, 0, {}), len(algebra.vocabulary)
    known = np.array([point.known for point in points], bool)
    ranks = [point.ranks if point.known else [0] * width for point in points]
    levels = order.levels(np.array(ranks, int).reshape(len(points), width))

    @cache
    def below(at: int) -> list[tuple[int, Truth]]:
        """Return each case that may be strictly below this one, with the truth of its being so."""
        lower = (levels <= levels[at]).all(axis=1) & (levels != levels[at]).any(axis=1)
        sure, own = known & known[at], points[at]
        found = [(other, algebra.true) for other in np.flatnonzero(lower & sure).tolist()]
        for other in np.flatnonzero(~sure).tolist():
            less = order.at_most(points[other], own) & ~order.at_most(own, points[other])
            found.append((other, less))
        return found

    left = [case.present for case in cases]
    for _ in range(min(len(left), 1 + sum(int(own.max()) for _, own in order.columns))):
        if all(truth.literal == FALSE for truth in left):
            return
        check_time()
        later = [
            own
            if own.literal == FALSE
            else own & algebra.any(left[i] & less for i, less in below(at))
            for at, own in enumerate(left)
        ]
        yield [own & ~waits for own, waits in zip(left, later)]
        left = later


def _only(cases: Cases, kept: Sequence[Truth]) -> Cases:
    """Return the `cases` where they are `kept`, without those that surely are not."""
    some = cases.only(kept)
    rows = np.flatnonzero([truth.literal != FALSE for truth in some.presence or ()])
    added = tuple(case for case in some.added if case.present.literal != FALSE)
    return replace(some.take(rows), added=added)


class _CautiousDefinition(Definition):
    """The cautious form of the definition `inner`."""

    def __init__(self, inner: Definition) -> None:
        self.inner, self.title = inner, f"cautious {inner.title}"
        self.values, self.symmetric = inner.values, inner.symmetric

    def _kept(self, cases: Cases) -> Cases:
        algebra = cases.algebra
        kept = [algebra.false for _ in cases]
        for stratum in _strata(cases):
            so_far, predicted = _only(cases, kept), dict[object, list[Truth]]()
            for at, (case, member) in enumerate(zip(cases, stratum)):
                if member.literal == FALSE:
                    continue
                if (key := case.situation.ranks) not in predicted:
                    check_time()
                    predicted[key] = algebra.exactly_one(
                        self.inner.conclusions(so_far, case.situation)
                    )
                kept[at] |= member & ~predicted[key][case.outcome]
        return _only(cases, kept)

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        return self.inner.conclusions(cases.once(self._kept), query)


class _CautiousRun(Opaque[object]):
    """The cautious form of a model that can only be run, which is its `learner`."""

    def __init__(self, casebase: Casebase, learner: object) -> None:
        self._whole = fit(casebase, learner)
        super().__init__(self._whole.casebase, learner)

    @property
    def title(self) -> str:
        return f"cautious {self._whole.title.removeprefix('the ')}"

    @cached_property
    def _kept(self) -> Reasoner:
        casebase, kept = self.casebase, list[int]()
        for stratum in _strata(self.cases(Algebra(Circuit(), self.vocabulary))):
            rows = [row for row, member in enumerate(stratum) if member.literal == TRUE]
            cases = [casebase[row] for row in rows]
            predicted: Sequence[str | None] = [None] * len(rows)
            with suppress(Failed):  # a learner that cannot run on so few cases predicts nothing
                so_far = self._whole.on(casebase.take(sorted(kept)))
                predicted = so_far.speedups.predictor()([case.situation for case in cases])
            kept += [row for row, case, x in zip(rows, cases, predicted) if x != case.outcome]
        return self._whole.on(casebase.take(sorted(kept)))

    def predictor(self, added: Sequence[AddedCase]) -> Predictor:
        return self.with_cases(added)._kept.speedups.predictor()


@dataclass(frozen=True)
class _Cautious(Derived):
    """The cautious form of the model `inner`, before it is fitted."""

    inner: object

    def fit(self, casebase: Casebase) -> Reasoner:
        return _CautiousRun(casebase, self.inner)


@checking_types
def cautious(model: object) -> object:
    """Return the cautious form of a `model`, as a model for `fit` and `verify_all`.

    It goes from general cases to specific ones, and keeps those that the model, fitted on the cases
    kept so far, does not predict. That need not make it cautiously monotonic, so verify it.
    """
    if isinstance(model, str) and model in MODELS and MODELS[cautious_form(model)].cautious:
        return cautious_form(model)
    if isinstance(model, Definition):
        return _CautiousDefinition(model)
    if isinstance(model, Reasoner):
        raise InputError("give the model itself, as for cbr.fit, and not a fitted reasoner.")
    return _Cautious(model)
