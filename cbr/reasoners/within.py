"""Any reasoner, made to reason within groups: a case is decided by the cases of its own group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.space.merging import rerank
from bcl.space.states import State
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Bound
from cbr.casebase import Casebase
from cbr.definitions.algebra import Algebra, Truth
from cbr.definitions.cases import Cases, Definition
from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, monotonicity
from cbr.definitions.within import InGroups
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.base import Reasoner, Takes, split_at
from cbr.reasoners.conflicts.base import Conflicts
from cbr.reasoners.conflicts.grouped import Grouped
from cbr.reasoners.forcing import rows_by_group
from cbr.reasoners.speedups import AddedCase, Excluded, Piece, Predictor, Reduction, Speedups
from solvers.dominance.bitsets import Array


class Within(Reasoner):
    """A model that is fitted apart to each group that the feature `within` of a `casebase` makes.

    `whole` is the same model on the `ungrouped` casebase, and each group takes its directions and
    thresholds. `cbr.fit` makes one unless the model keeps groups apart itself, as precedent does.
    """

    takes = Takes(blanks=True, within=True)

    def __init__(self, casebase: Casebase, whole: Reasoner) -> None:
        def grouped(own: Casebase) -> Casebase:
            aside = casebase.protected, casebase.by, casebase.marked
            return replace(
                own, within=casebase.within, protected=aside[0], by=aside[1], marked=aside[2]
            )

        super().__init__(grouped(whole.casebase))
        self.whole, self.model, self.learned = whole, whole.model, whole.learned
        self.findings, self.asserted = whole.findings, dict(whole.asserted)
        self.given, self.within = grouped(whole.given), str(casebase.within)
        self.index, self.groups = self.vocabulary.index(self.within), rows_by_group(self.casebase)
        self._parts: dict[int | None, Reasoner] = {}

    @staticmethod
    def ungrouped(casebase: Casebase) -> Casebase:
        """Return a `casebase` as one group. Its feature `within` stays, even if it is protected or
        names who decided, since it is needed to find a case's group."""

        def others(names: Sequence[str]) -> tuple[str, ...]:
            return tuple(name for name in names if name != casebase.within)

        protected, by, marked = map(others, (casebase.protected, casebase.by, casebase.marked))
        return replace(casebase, within=None, protected=protected, by=by, marked=marked)

    def refit(self, casebase: Casebase) -> Self:
        casebase = replace(casebase, within=self.within)
        return type(self)(casebase, self.whole.refit(self.ungrouped(casebase)))

    def on(self, casebase: Casebase) -> Self:
        casebase = replace(casebase, within=self.within)
        return type(self)(casebase, self.whole.on(self.ungrouped(casebase)))

    def split(self, grade: object) -> Self:
        """Return the same model within the same groups, on two outcomes: below `grade`, and `grade`
        or above."""
        return self.on(split_at(self.casebase, grade))

    def asserting(self, findings: Mapping[str, object]) -> Self:
        return type(self)(self.casebase, self.whole.asserting(findings)) if findings else self

    def group(self, rank: int | None) -> Reasoner:
        """Return the reasoner on the cases that have this `rank` on the feature `within`. There may
        be none."""
        rank = rank if rank in self.groups else None
        if rank not in self._parts:
            rows = np.zeros(0, int) if rank is None else self.groups[rank]
            self._parts[rank] = self.whole.on(self.whole.casebase.take(rows))
        return self._parts[rank]

    def part(self, situation: Situation) -> Reasoner:
        """Return the reasoner that decides a `situation`, which is that of its group."""
        blank = [name for name in situation.unknown if name != self.within]
        own = self.vocabulary.situation(
            situation, self.vocabulary.indices(name for name in blank if name in self.vocabulary)
        )
        return self.group(own.ranks[self.index])

    def parts(self, cases: Casebase) -> Iterator[tuple[Array, Reasoner]]:
        """Yield the rows of the `cases` that are in each group, with that group's reasoner."""
        index = cases.vocabulary.index(self.within)
        if cases.blanks is not None and cases.blanks[:, index].any():
            cases.require_no_blanks("finding a case's group")
        ranks = rerank(cases.ranks, cases.vocabulary, self.vocabulary)[:, self.index]
        for rank in np.unique(ranks).tolist():
            yield np.flatnonzero(ranks == rank), self.group(rank)

    @property
    def title(self) -> str:
        return self.whole.title

    @property
    def size(self) -> tuple[int, str]:
        return sum(self.group(rank).size[0] for rank in self.groups), self.group(None).size[1]

    @property
    def is_encoded(self) -> bool:
        return self.whole.is_encoded

    def settings(self) -> dict[str, object]:
        return self.whole.settings()

    @cached_property
    def definition(self) -> Definition:
        inner = self.whole.definition
        own = (lambda rank: self.group(rank).definition) if inner.fitted else None
        return InGroups(inner, self.index, own)

    def cases(self, algebra: Algebra, presence: Sequence[Truth] | None = None) -> Cases:
        cases, kept = super().cases(algebra, presence), self.examined_rows()
        return cases if len(kept) == len(self.casebase) else cases.take(kept)

    def examined_rows(self) -> Array:
        """Return the rows that are left once each group has prepared its cases, as by dropping
        twins."""
        parts = (self.group(rank).speedups.examined().casebase for rank in self.groups)
        kept = np.concatenate([np.zeros(0, int), *(part.positions for part in parts)])
        return np.flatnonzero(np.isin(self.casebase.positions, kept))

    def _speedups(self) -> Speedups[Reasoner]:
        return _ByGroup(self)

    @cached_property
    def audited(self) -> Reasoner:
        rule = self.whole.audited
        return self if rule is self.whole else rule.on(self.casebase)

    def _conflicts(self) -> Conflicts:
        return Grouped(self.casebase, self.whole.conflicts)

    def _check(self, engine: str) -> Consistency:
        # A hierarchy may be inconsistent although no two of its cases conflict.
        results = [self.group(rank)._check(engine).result for rank in self.groups]
        return replace(super()._check(engine), result=all(results))

    def _compile(self) -> Classifier:
        def outcomes(state: State) -> list[int]:
            circuit = state.circuit
            members: dict[int | None, int] = {
                r: state.between(self.index, r, r) for r in self.groups
            }
            members[None] = -circuit.any(members.values())
            each = (
                [
                    circuit.and_(member, x)
                    for x in self.group(rank).classifier.outcomes_within(state)
                ]
                for rank, member in members.items()
            )
            return list(map(circuit.any, zip(*each)))

        casebase = self.casebase
        return Classifier(self.vocabulary, outcomes, casebase.constraint, None, casebase.ranks)

    def _predict(self, situation: Situation) -> Prediction:
        if self.is_encoded or situation.ranks[self.index] in self.groups:
            return self.part(situation).predict(situation)
        return Prediction(None, "open")  # a learner may not run on no cases

    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        found: dict[int, Prediction] = {}
        for rank in np.unique(ranks[:, self.index]).tolist():
            rows, part = np.flatnonzero(ranks[:, self.index] == rank).tolist(), self.group(rank)
            own = rerank(ranks[rows], self.vocabulary, part.vocabulary)
            found.update(zip(rows, part._predict_all(own, [ids[row] for row in rows])))
        return [found[row] for row in range(len(ids))]

    def _predict_incomplete(self, cases: Casebase) -> list[Prediction]:
        found: dict[int, Prediction] = {}
        for rows, part in self.parts(cases):
            found.update(zip(rows.tolist(), part.predict_all(cases.take(rows))))
        return [found[row] for row in range(len(cases))]


class _ByGroup(Speedups[Within]):
    """Verification of a reasoner within groups, which searches each group before all together."""

    @property
    def in_bulk(self) -> bool:
        return self.reasoner.whole.speedups.in_bulk

    @property
    def by_running(self) -> bool:
        return self.reasoner.whole.speedups.by_running

    def predictor(self, added: Sequence[AddedCase] = ()) -> Predictor:
        within = self.reasoner.with_cases(added)

        def outcomes(situations: Sequence[Situation]) -> list[str | None]:
            ranks = [within.vocabulary.situation(s).ranks[within.index] for s in situations]
            found: dict[int, str | None] = {}
            for rank in set(ranks):
                if within.is_encoded or rank in within.groups:
                    places = [at for at, own in enumerate(ranks) if own == rank]
                    predictor = within.group(rank).speedups.predictor()
                    found.update(zip(places, predictor([situations[at] for at in places])))
            return list(map(found.get, range(len(situations))))

        return outcomes

    def nearest(self, situation: Situation) -> list[int]:
        within = self.reasoner
        rows = within.groups.get(situation.ranks[within.index], np.zeros(0, int))
        return list(rows[within.part(situation).speedups.nearest(situation)].tolist())

    def bearing_on(self, situation: Situation) -> list[int]:
        return list(map(int, self.reasoner.groups.get(situation.ranks[self.reasoner.index], ())))

    def examined(self) -> Reasoner:
        within = self.reasoner
        whole = within.whole.speedups.examined()
        if whole is within.whole:
            return within
        kept = within.casebase.take(within.examined_rows())
        return Within(kept, whole.on(within.ungrouped(kept)))

    def probe(self) -> None:
        self.reasoner.whole.speedups.probe()

    def parts(self) -> Iterator[tuple[Reasoner, list[Bound]]]:
        within = self.reasoner
        for rank in within.groups:
            for part, bounds in within.group(rank).speedups.parts():
                yield part, [*bounds, (within.index, rank, rank)]

    def reduction(self, property: Property) -> Reduction | None:
        """Return the pieces of each group, if the `property` asks only whether an added case
        changes a prediction. A case changes none outside its own group, so such a property can fail
        only inside one."""
        if property.holds not in (*CUMULATIVE, monotonicity):
            return None
        sizes = self.reasoner.vocabulary.sizes
        ranks = range(sizes[self.reasoner.index])
        return Reduction(piece for rank in ranks for piece in self._pieces(property, rank))

    def _pieces(self, property: Property, rank: int) -> Iterator[Piece]:
        """Yield the pieces of the group with this `rank`, with all other groups excluded."""
        part, index = self.reasoner.group(rank), self.reasoner.index
        high = np.tile(part.vocabulary.sizes - 1, (2, 1))
        low = np.zeros_like(high)
        high[0, index], low[1, index] = rank - 1, rank + 1
        boxes = (low <= high).all(axis=1)
        own = part.speedups.reduction(property)
        for piece, excluded in own.pieces if own else [(part, ())]:
            yield piece, [Excluded(low[boxes], high[boxes]), *excluded]
