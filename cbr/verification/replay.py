"""Counterexamples, replayed on the real reasoner."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from bcl.errors import InputError, listing
from bcl.space.vocabulary import Situation, Vocabulary
from cbr.casebase import Casebase
from cbr.definitions.algebra import Algebra, Point
from cbr.definitions.language import Change, Literals, Property, World
from cbr.files.save import to_document
from cbr.reasoners.base import Reasoner
from cbr.reasoners.custom import blame, is_users
from cbr.reasoners.forcing import Forcing
from cbr.reasoners.registry import MODELS
from cbr.reasoners.speedups import AddedCase, Predictor
from cbr.verification.edits import Edit, as_edits, on_situation
from solvers.boolean.circuit import FALSE, TRUE, Circuit, constant
from solvers.runtime.limits import Stopped

if TYPE_CHECKING:
    from cbr.present.text.drawing import Drawing


_DOING = {
    "add": "given the added case",
    "remove": "without the case",
    "move": "given last the case",
}


@dataclass(frozen=True)
class Step:
    """One prediction that the property asked for: after some `edits` of the casebase, a `situation`
    got an `outcome`. In a property of two reasoners, it may be by the `second`."""

    edits: tuple[Edit, ...]
    situation: Situation
    outcome: str | None
    second: bool = False

    @property
    def added(self) -> tuple[AddedCase, ...]:
        """The (situation, outcome) of each case that had been added."""
        return tuple((e.situation, str(e.outcome)) for e in self.edits if e.kind == "add")


class Replay(World):
    """A world in which every literal is a constant, computed by the reasoner itself. Where that
    predicts in bulk, it is asked about all the `expected` situations at once. A property of two
    reasoners sets it `against` the second."""

    def __init__(
        self, reasoner: Reasoner, sides: Vocabulary | None = None, against: Reasoner | None = None
    ) -> None:
        super().__init__(Algebra(Circuit(), reasoner.vocabulary))
        self.reasoner, self.sides = reasoner, sides
        self.expected: Sequence[Situation] = ()
        self._fitted = cache(lambda edits: (self._predictor(edits), dict[Situation, str | None]()))
        self._literals = cache(self.literals)
        self._asked: list[tuple[tuple[Edit, ...], Situation, str | None, bool]] = []
        self.cited: set[int] = set()
        self._is_second = False
        if against is not None:
            self.second = second = Replay(against, sides)
            second._asked, second.cited, second._is_second = self._asked, self.cited, True

    def _predictor(self, edits: Sequence[Edit]) -> Predictor:
        own = self.reasoner
        if all(edit.is_plain for edit in edits):
            return own.speedups.predictor([(edit.situation, str(edit.outcome)) for edit in edits])
        casebase = own.casebase
        for edit in edits:
            casebase = edit.of(casebase)
        return own.on(casebase).speedups.predictor()

    def predicted(self, edits: tuple[Edit, ...], case: Situation) -> str | None:
        """Return what the real reasoner predicts for a `case`, after these `edits`."""
        asked: list[Situation] = []
        try:
            predictor, known = self._fitted(edits)
            if case not in known:
                asked = [case, *(self.expected if self.reasoner.speedups.in_bulk else ())]
                known |= zip(asked, predictor(asked))
        except Exception as error:
            if self.reasoner.is_encoded:
                raise
            doing = [f"{_DOING[kind]} {s} with outcome {x or 'any'}" for kind, s, x, _ in edits]
            if asked:
                doing.append(f"asked about {listing(asked, 3)}")
            blame(self.reasoner.title, error, f"It was {' and '.join(doing) or 'being fitted'}.")
        outcome: str | None = known[case]
        return outcome

    def changed(self, changes: Sequence[Change], case: Situation) -> Literals:
        edits = as_edits(changes)
        self._asked.append((edits, case, outcome := self.predicted(edits, case), self._is_second))
        return self._literals(outcome)

    def point(self, case: Situation) -> Point:
        return self.algebra.point(case.ranks)

    @property
    def steps(self) -> list[Step]:
        """The predictions that the last test asked for."""
        return [Step(*asked) for asked in dict.fromkeys(self._asked)]

    def _any(self, rows: Iterable[int]) -> int:
        self.cited.update(rows := list(map(int, rows)))
        return constant(rows)

    def contains(self, case: Situation, x: int) -> int:
        flags = on_situation(self.reasoner.casebase, case, self.vocabulary.outcomes[x])
        return self._any(np.flatnonzero(flags))

    def same(self, first: Situation, second: Situation) -> int:
        return constant(first.ranks == second.ranks)

    def nearest(self, case: Situation, x: int) -> int:
        outcomes = self.reasoner.casebase.outcomes
        return self._any(row for row in self.reasoner.speedups.nearest(case) if outcomes[row] == x)

    @cached_property
    def _precedents(self) -> Forcing:
        reasoner, sides = self.reasoner, self.sides
        if sides is not None and any(feature.side is None for feature in reasoner.vocabulary):
            return Forcing(reasoner.casebase.with_vocabulary(sides))
        if reasoner.casebase.within is None:  # otherwise each group has its own sides
            self.sides = reasoner.precedents.whole.anchors.vocabulary
        return reasoner.precedents

    def forced(self, case: Situation, x: int) -> int:
        forcing, top = self._precedents, len(self.vocabulary.outcomes) - 1
        situation = forcing.vocabulary.situation(case)
        if (group := forcing.group_of(situation)) is None:
            return FALSE
        ends = [forcing.forcing_in(group, situation, s, x) for s in (0, 1) if 0 <= x - s < top]
        return self._any(np.concatenate(ends) if all(map(len, ends)) else ())

    def stronger(self, upper: Situation, lower: Situation) -> int:
        order = self._precedents.whole.anchors.strength
        ranks = [order.vocabulary.situation(case).ranks for case in (upper, lower)]
        high, low = order.levels(order.vocabulary.matrix(ranks))
        return constant((high >= low).all())

    def includes(self, larger: Situation, smaller: Situation) -> int:
        if not self.reasoner.is_encoded and self.reasoner.model not in MODELS:
            raise InputError(f"specificity belongs to AA-CBR, and not to {self.reasoner.title}.")
        return self.reasoner.definition.includes(self.point(larger), self.point(smaller)).literal

    def fails(
        self, property: Property, situations: Sequence[Situation], outcomes: Sequence[str]
    ) -> bool:
        """Return whether the `property` fails on these values of its parameters."""
        self._asked.clear()
        self.cited.clear()
        return property.violation(self, situations, list(map(self._literals, outcomes))) == TRUE


@dataclass(frozen=True, eq=False, repr=False)
class Counterexample:
    """The `situations` and `outcomes` on which a `property` of a `reasoner` fails, with the
    predictions asked for as `steps`.

    `cited` are rows that the property asked about, under these `sides`. If it is `synthesised`,
    the search chose its casebase too. A property of two reasoners sets it `against` the second.
    Printing it tells its story, as the command does.
    """

    property: Property
    reasoner: Reasoner
    situations: Mapping[str, Situation]
    outcomes: Mapping[str, str]
    steps: Sequence[Step]
    cited: frozenset[int]  # rows that the property asked about
    sides: Vocabulary | None  # the sides that it used, which must not shift as cases are left out
    synthesised: bool = False
    against: Reasoner | None = field(default=None, kw_only=True)

    def __str__(self) -> str:
        from cbr.inquiries.counterexamples import counterexample_text

        return counterexample_text(self)

    def __repr__(self) -> str:
        values = (f"{name}={value}" for name, value in {**self.situations, **self.outcomes}.items())
        return f"<Counterexample to {self.property.name}: {', '.join(values)}>"

    @cached_property
    def _change(self) -> Step | None:
        return next((step for step in self.steps if step.edits or step.second), None)

    @cached_property
    def added(self) -> AddedCase | None:
        """The (situation, outcome) that is added, if any."""
        return next((case for step in self.steps for case in step.added), None)

    @cached_property
    def query(self) -> Situation | None:
        """The situation whose prediction goes wrong."""
        return (self._change or self.steps[-1]).situation if self.steps else None

    @cached_property
    def before(self) -> str | None:
        """The query's prediction by the first reasoner, before any change to its cases."""
        plain = (step for step in self.steps if not (step.edits or step.second))
        known = [step.outcome for step in plain if step.situation == self.query]
        if known or self.query is None:
            return known[0] if known else None
        return self.reasoner.predict(self.query).outcome

    @cached_property
    def after(self) -> str | None:
        """The query's prediction after the change, or by the second reasoner."""
        return self._change.outcome if self._change else self.before

    @cached_property
    def responsible(self) -> Casebase:
        """A few cases that by themselves give the same predictions and the same failure. For a
        fitted model, such as a scorecard, it is all of them: fewer would give another model."""
        reasoner, casebase = self.reasoner, self.reasoner.casebase
        if reasoner.is_encoded and reasoner.definition.fitted:
            return casebase
        bearing = (
            own.speedups.bearing_on(situation)
            for own in filter(None, [reasoner, self.against])
            for situation in self.situations.values()
        )
        rows = sorted(self.cited.union(*bearing))

        # As if declared, so that each trial is spared their statistics.
        sides = self.sides and self.sides.with_features(
            replace(f, learned_from=None) if f.kind == "factor" else f for f in self.sides
        )

        def suffice(kept: list[int]) -> bool:
            cases, chosen = casebase.take(kept), self.outcomes
            part = Replay(reasoner.on(cases), sides, self.against and self.against.on(cases))
            with suppress(InputError):  # a learner may not run on so few cases
                situations = list(self.situations.values())
                failing = part.fails(
                    self.property, situations, [chosen[n] for n in self.property.outcomes]
                )
                return failing and part.steps == list(self.steps)
            return False

        size, before = len(rows), -1
        with suppress(Stopped):  # out of time, a longer list is still right
            while size > 1 or len(rows) != before:
                size, before = max(1, min(size, len(rows)) // 2), len(rows)
                for start in reversed(range(0, len(rows), size)):
                    if suffice(rest := rows[:start] + rows[start + size :]):
                        rows = rest
        return casebase.take(rows)

    def to_json(self) -> dict[str, object]:
        """Return it as the command prints it with --json."""

        def written(situation: Situation, outcome: str | None) -> dict[str, object]:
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
                | {"after": [edit.to_json() for edit in step.edits], "by_second": step.second}
                for step in self.steps
            ],
            "responsible": self.responsible.ids(),
        }
        return result | (
            {"casebase": to_document(self.reasoner.casebase)} if self.synthesised else {}
        )

    def _repr_svg_(self) -> str:
        return self.drawing().svg

    def drawing(self, most: int = 30) -> "Drawing":
        """Draw the responsible cases at each prediction, with at `most` so many nodes in each."""
        from cbr.inquiries.counterexamples import counterexample_graph

        return counterexample_graph(self, most)


def not_replayed(reasoners: Sequence[Reasoner]) -> NoReturn:
    """Raise the error for a counterexample of the solver's that the real `reasoners` refute."""
    if own := [reasoner.title for reasoner in reasoners if is_users(reasoner)]:
        raise InputError(
            f"{' or '.join(own)} means something else to the solver than in a prediction. It may"
            " count a case that is not `present`, or keep something from one call to the next."
        )
    raise AssertionError("a counterexample did not replay on the reasoner")


def replay(
    property: Property,
    reasoner: Reasoner,
    situations: Mapping[str, Situation],
    outcomes: Mapping[str, str],
    against: Reasoner | None = None,
) -> Counterexample | None:
    """Return the counterexample if the real `reasoner` breaks the `property` on these `situations`
    and `outcomes`, or else None. A property of two reasoners sets it `against` the second."""
    ordered = {
        name: reasoner.vocabulary.situation(situations[name]) for name in property.situations
    }
    world = Replay(reasoner, against=against)
    if not world.fails(property, list(ordered.values()), [outcomes[n] for n in property.outcomes]):
        return None
    return Counterexample(
        property,
        reasoner,
        ordered,
        outcomes,
        world.steps,
        frozenset(world.cited),
        world.sides,
        against=against,
    )
