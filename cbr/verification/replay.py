"""Counterexamples, replayed on the real reasoner."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from bcl.states import State
from bcl.vocabulary import Situation, Vocabulary
from cbr.argumentation.model import AACBR
from cbr.casebase import Casebase
from cbr.files.save import to_document
from cbr.precedent.model import Precedent
from cbr.reasoner import Reasoner
from cbr.verification.language import Added, Pair, Property, World
from cbr.verification.worlds import as_precedent
from solvers import order
from solvers.circuit import TRUE, constant
from solvers.limits import Stopped

Case = tuple[Situation, str]


@dataclass(frozen=True)
class Step:
    """One prediction that the property asked for."""

    added: tuple[Case, ...]
    situation: Situation
    outcome: str | None


def with_cases(reasoner: Reasoner, added: Sequence[Case]) -> Reasoner:
    casebase = reasoner.casebase
    for situation, label in added:
        casebase = casebase.with_case(situation, reasoner.vocabulary.outcome(label))
    return reasoner.on(casebase) if added else reasoner


class _Replay(World):
    """Every literal here is a constant, computed by the reasoner itself."""

    def __init__(
        self, reasoner: Reasoner, situations: Sequence[Situation], sides: Vocabulary | None
    ) -> None:
        super().__init__(reasoner.vocabulary)
        self.reasoner, self.sides = reasoner, sides
        self.states = [State.ground(self.circuit, self.vocabulary, s.ranks) for s in situations]
        self._situation = dict(zip(self.states, situations))
        self._fitted = cache(lambda added: with_cases(reasoner, added))
        self.steps: dict[Step, None] = {}
        self.cited: set[int] = set()

    def outcome(self, added: Added, case: State) -> Pair:
        labels, situation = self.vocabulary.outcomes, self._situation[case]
        cases = tuple((self._situation[s], labels[t[1] == TRUE]) for s, t in added if TRUE in t)
        outcome = self._fitted(cases).predict(situation).outcome
        self.steps[Step(cases, situation, outcome)] = None
        return self.pair(outcome)

    def _any(self, rows: Any, x: int) -> int:
        found = [row for row in list(rows) if self.reasoner.casebase.outcomes[row] == x]
        self.cited.update(found)
        return constant(found)

    def contains(self, case: State, x: int) -> int:
        same = (self.reasoner.casebase.ranks == self._situation[case].ranks).all(axis=1)
        return self._any(np.flatnonzero(same), x)

    def nearest(self, case: State, x: int) -> int:
        reasoner = self.reasoner
        assert isinstance(reasoner, AACBR)
        plain = (
            AACBR(reasoner.casebase, thresholds=reasoner.thresholds)
            if reasoner.model != "aacbr"
            else reasoner
        )
        return self._any(plain.dispute(self._situation[case]).nearest, x)

    @cached_property
    def _precedent(self) -> Precedent:
        if self.sides is not None and not isinstance(self.reasoner, Precedent):
            return Precedent(self.reasoner.casebase.over(self.sides))
        precedent = as_precedent(self.reasoner)
        self.sides = precedent.whole.anchors.vocabulary
        return precedent

    def forced(self, case: State, x: int) -> int:
        return self._any(self._precedent.forcing(self._situation[case], x), x)

    def sided(self) -> Vocabulary:
        return self._precedent.whole.anchors.vocabulary

    def includes(self, larger: State, smaller: State) -> int:
        reasoner = self.reasoner
        assert isinstance(reasoner, AACBR)
        ranks = self.vocabulary.matrix([self._situation[case].ranks for case in (larger, smaller)])
        upper, lower = reasoner.specificity.levels(reasoner.rounded(ranks))
        return constant((upper >= lower).all())


@dataclass(frozen=True, eq=False, repr=False)
class Counterexample:
    """Values of the property's parameters, and the predictions that break it."""

    property: Property
    reasoner: Reasoner
    situations: Mapping[str, Situation]
    outcomes: Mapping[str, str]
    steps: Sequence[Step]
    cited: frozenset[int]  # rows that the property asked about
    sides: Vocabulary | None  # the sides that it used, which must not shift as cases are left out
    synthesised: bool = False

    def __repr__(self) -> str:
        values = (f"{name}={value}" for name, value in {**self.situations, **self.outcomes}.items())
        return f"<Counterexample to {self.property.name}: {', '.join(values)}>"

    @cached_property
    def _change(self) -> Step | None:
        return next((step for step in self.steps if step.added), None)

    @cached_property
    def added(self) -> Case | None:
        return self._change.added[0] if self._change else None

    @cached_property
    def query(self) -> Situation | None:
        return (self._change or self.steps[-1]).situation if self.steps else None

    @cached_property
    def before(self) -> str | None:
        known = [
            step.outcome for step in self.steps if not step.added and step.situation == self.query
        ]
        if known or self.query is None:
            return known[0] if known else None
        return self.reasoner.predict(self.query).outcome

    @cached_property
    def after(self) -> str | None:
        return self._change.outcome if self._change else self.before

    @cached_property
    def responsible(self) -> Casebase:
        """A few cases that by themselves give the same predictions and the same failure."""
        reasoner, casebase = self.reasoner, self.reasoner.casebase
        rows = sorted(
            self.cited.union(*(_bearing_on(reasoner, s) for s in self.situations.values()))
        )

        def suffice(kept: list[int]) -> bool:
            part = _Replay(
                reasoner.on(casebase.take(kept)), list(self.situations.values()), self.sides
            )
            return _fails(self.property, part, self.outcomes) and list(part.steps) == list(
                self.steps
            )

        size, before = len(rows), -1
        with suppress(Stopped):  # out of time, a longer list is still right
            while size > 1 or len(rows) != before:
                size, before = max(1, min(size, len(rows)) // 2), len(rows)
                for start in reversed(range(0, len(rows), size)):
                    if suffice(rest := rows[:start] + rows[start + size :]):
                        rows = rest
        return casebase.take(rows)

    def to_json(self) -> dict[str, Any]:
        def written(situation: Situation, outcome: str | None) -> dict[str, Any]:
            return situation.to_json() | {"outcome": outcome}

        result = {
            "added": self.added and written(*self.added),
            "query": (
                self.query and self.query.to_json() | {"before": self.before, "after": self.after}
            ),
            "situations": {name: s.to_json() for name, s in self.situations.items()},
            "outcomes": dict(self.outcomes),
            "predictions": [
                written(step.situation, step.outcome)
                | {"after_adding": [written(*c) for c in step.added]}
                for step in self.steps
            ],
            "responsible": self.responsible.ids(),
        }
        return result | (
            {"casebase": to_document(self.reasoner.casebase)} if self.synthesised else {}
        )

    def _repr_svg_(self) -> str:
        from cbr.report.graphs import counterexample_graph

        return counterexample_graph(self).svg


def _bearing_on(reasoner: Reasoner, situation: Situation) -> list[int]:
    """The rows that can matter to a prediction: by Lemma 9, or by forcing."""
    if isinstance(reasoner, Precedent):
        return [row for x in (0, 1) for row in reasoner.forcing(situation, x).tolist()]
    assert isinstance(reasoner, AACBR)
    levels = reasoner.specificity.levels
    rows: list[int] = order.rows_above(
        -levels(reasoner.ranks), -levels(reasoner.vocabulary.matrix([situation.ranks]))
    ).tolist()
    return rows


def _fails(property: Property, world: _Replay, outcomes: Mapping[str, str]) -> bool:
    ones = [constant(world.vocabulary.outcome(outcomes[name])) for name in property.outcomes]
    return property.violation(world, world.states, ones) == TRUE


def replay(
    property: Property,
    reasoner: Reasoner,
    situations: Mapping[str, Situation],
    outcomes: Mapping[str, str],
) -> Counterexample | None:
    """The counterexample, if the real reasoner does break the property on these values."""
    ordered = {
        name: reasoner.vocabulary.situation(situations[name]) for name in property.situations
    }
    world = _Replay(reasoner, list(ordered.values()), None)
    if not _fails(property, world, outcomes):
        return None
    return Counterexample(
        property,
        reasoner,
        ordered,
        outcomes,
        list(world.steps),
        frozenset(world.cited),
        world.sides,
    )
