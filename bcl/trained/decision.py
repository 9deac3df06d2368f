"""Explanations of one decision of a trained model."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Unpack

from bcl.errors import InputError
from bcl.explaining.advice import Limits
from bcl.explaining.boxes import Finder, stretch
from bcl.explaining.decision import BUDGET, Choice, Decision, Kind
from bcl.explaining.sufficient import Sufficient
from bcl.space.vocabulary import OPEN, Situation
from bcl.syntax.terms import Bound, Term
from bcl.trained.ensemble import Ensemble
from solvers.dominance.bitsets import members
from solvers.ensembles.search import Guarantees
from solvers.minimal.budgeted import shrink_within
from solvers.minimal.sets import MinimalSets
from solvers.runtime.limits import OutOfEffort, allowance
from solvers.runtime.locks import exclusive

if TYPE_CHECKING:
    from bcl.trained.classifier import TrainedModel

# Widening the ranges is sure of the first of these shares of a budget, and gets at most the second.
_LEAST_FOR_RANGES, _MOST_FOR_RANGES = 0.15, 0.4


class TrainedDecision(Decision):
    """A decision whose explanations and advice come from a search on the model's trees. The ranges
    of an AXp are widened only as far as a short search can prove them safe."""

    classifier: "TrainedModel"

    def _find(
        self, ensemble: Ensemble, wanted: Sequence[int], bounds: Collection[Bound]
    ) -> Situation | None:
        found = ensemble.find(bounds, wanted, self.situation.ranks)
        return None if found is None else self.vocabulary.at(found)

    def _changes(self, wanted: Sequence[int], limits: Limits | None) -> tuple[MinimalSets, Finder]:
        if not self.classifier.structure:
            return super()._changes(wanted, limits)
        ensemble, ranks = self.classifier.ensemble, self.situation.ranks
        if limits:
            ensemble = ensemble.limited(list(map(limits.allowed, range(len(ranks)))))
        decided = [x for x in wanted if x != OPEN]
        if ensemble.continuous:  # "no change gives it" must hold between the known numbers too
            ensemble.find((), decided)
        return ensemble.barring(ranks, decided).dual, partial(self._find, ensemble, decided)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.classifier, self.situation)

    def _avoiding_stand_ins(self, choice: Choice) -> Choice:
        """Return a `choice` that also avoids the missing features. Each holds a stand-in value,
        which is no fact of the case."""
        flags = ((column.feature, column.missing) for column in self.classifier.reads.columns)
        gone = [name for name, flag in flags if flag and flag in self.situation.facts]
        return {**choice, "avoid": [*self._names(self._mask(choice.get("avoid", ()))), *gone]}

    def _sets(self, kind: Kind, many: bool, choice: Choice) -> Iterator[int]:
        choice = self._avoiding_stand_ins(choice) if kind == "axp" else choice
        return super()._sets(kind, many, choice)

    def _stretched(self, term: Term, index: int, steps: float) -> Term:
        """Return a sufficient `term` with the range of the feature at `index` widened as far as
        short proofs go, in about so many `steps`."""

        def find(bounds: Collection[Bound]) -> Situation | None:
            nonlocal steps
            if steps > 0:
                with allowance(steps) as own:
                    try:
                        return self.classifier.shortly(bounds, self.x, self.situation.ranks)
                    finally:
                        steps -= own.spent
            raise OutOfEffort

        return stretch(term, find, index)

    def _widened(self, term: Term, steps: float = inf) -> Term:
        """Return a sufficient `term` with its ranges widened, in about so many `steps` in all."""
        kinds = {index: self.vocabulary[index].kind for index, _, _ in term.bounds}
        ranged = [index for index, kind in kinds.items() if kind not in ("factor", "category")]
        with allowance(inf) as so_far:
            for at, index in enumerate(ranged):
                # Most ranges take little work, so each may have more than an even share.
                share = min(1, 3 / (len(ranged) - at + 2))
                term = self._stretched(term, index, share * (steps - so_far.spent))
        return self.classifier.on_real_values(term, self.situation)

    def _terms(self, kind: Kind, sets: Iterator[int], choice: Choice) -> Iterator[Term]:
        if kind == "cxp" or not choice.get("ranges", True) or not self.classifier.structure:
            return super()._terms(kind, sets, choice)
        return map(self._widened, super()._terms(kind, sets, {"ranges": False}))

    @exclusive
    def axp(self, *, budget: float | None = BUDGET, **choice: Unpack[Choice]) -> Term | None:
        if budget is not None and not (isinstance(budget, Real) and budget >= 0):
            raise InputError(f"a budget is a number of steps, or None, and {budget!r} is not.")
        choice = self._avoiding_stand_ins(choice)
        sets = self._solved if self.classifier.structure else None
        best = any(choice.get(keyword) for keyword in ("smallest", "costs", "prefer"))
        if budget is None or best or not isinstance(sets, Guarantees):
            return self.explanation("axp", **choice)
        self._sets("axp", False, choice)  # This checks the choice, and searches nothing.
        if (start := sets.enough(sets.everything & ~self._mask(choice["avoid"]))) is None:
            return None
        ranges = choice.get("ranges", True)
        with allowance(inf) as whole:
            share = 1 - _LEAST_FOR_RANGES if ranges else 1
            found, unsettled = shrink_within(sets, start, share * budget, sets.least_proved)
        term = Term.of(self.situation, members(found))
        if ranges:
            term = self._widened(term, min(budget - whole.spent, _MOST_FOR_RANGES * budget))
        # Widening may have freed a feature altogether.
        if doubted := [name for name in self._names(unsettled) if name in term.features]:
            return Sufficient(term.vocabulary, term.bounds, term.exact, tuple(doubted))
        return term
