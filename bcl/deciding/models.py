"""Classifier models as a table of states and a rule for the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from bcl.circuits.encoding import QUANTIFIERS, Encoder, Point
from bcl.circuits.expansion import Checker
from bcl.classifiers.classifier import Classifier
from bcl.space.order import Order
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Ranks, Situation, Vocabulary
from bcl.syntax.formula import TWO_MON, Formula
from bcl.syntax.observations import Observations
from bcl.syntax.printing import UNICODE
from bcl.syntax.terms import Term
from solvers.boolean.circuit import FALSE, TRUE, constant

ABSENT = -2  # the label of a situation outside S, beside the outcomes


def label_text(vocabulary: Vocabulary, label: int) -> str:
    return "not a state" if label == ABSENT else f"t({vocabulary.label(label) or '?'})"


@dataclass(frozen=True)
class Model:
    """A `classifier` model, pointed `at` a state. `table` labels some situations, and `rule`
    tells the others. Any precedents are laid over the monotone labelling `base`."""

    classifier: Classifier
    at: Situation
    table: Mapping[Situation, int]
    rule: str
    base: Classifier | None = None  # a monotone labelling, over which the observations are laid

    def to_json(self) -> dict[str, Any]:
        """As the command prints it."""
        label = self.classifier.vocabulary.label
        rows = self.table.items()
        return {
            "at": self.at.to_json(),
            "states": [s.to_json() | {"outcome": label(x)} for s, x in rows if x != ABSENT],
            "absent": [s.to_json() for s, x in rows if x == ABSENT],
            "rule": self.rule,
        }

    def __str__(self) -> str:
        width = max((len(repr(state)) for state in self.table), default=0)
        rows = [
            f"{'→' if state == self.at else ' '} {state!r:{width}} "
            f" {label_text(state.vocabulary, x)}"
            for state, x in self.table.items()
        ]
        return "\n".join([*rows, self.rule])


class _Optimist(Encoder):
    """Takes every modal part to be as wished, which leaves what a box asks of one state."""

    def quantifier(self, formula: Formula, positive: bool, point: Point) -> int:
        return TRUE


@dataclass(frozen=True)
class Candidate:
    """A model in the making. A situation outside the table takes the first of the `preferred`
    labels that the boxes allow and that, if `monotone`, 2Mon allows."""

    vocabulary: Vocabulary
    table: Mapping[Ranks, int]
    preferred: Sequence[int]
    monotone: bool = False
    observed: Observations | None = None
    boxes: Sequence[tuple[Formula, bool, Term]] = field(default=())

    @property
    def plain(self) -> bool:
        """Only what 2Mon forces is decided, so 2Mon holds if it does within the table."""
        return not self.boxes and self.preferred[0] in (ABSENT, OPEN)

    @cached_property
    def surely_monotone(self) -> bool:
        """2Mon holds, as far as that shows without looking into the observations.

        What they force, laid over a monotone labelling, is monotone again.
        """
        if not self.monotone or self.plain or self.observed is None:
            return self.monotone and self.plain
        return Checker(replace(self, observed=None).classifier).find(TWO_MON, False) is None

    def _forced(self, state: State, x: int) -> int:
        if not self.monotone:
            return FALSE
        rows = self.vocabulary.matrix([ranks for ranks, label in self.table.items() if label == x])
        if self.observed is not None:
            rows = np.vstack([rows, self.observed.ranks[self.observed.landmarks(x)]])
        cubes = state.cubes(*Order.of_strength(self.vocabulary).boxes(rows, upward=x == 1))
        return state.circuit.any(map(state.circuit.gate, cubes))

    def _allowed(self, state: State, label: int) -> int:
        outcomes = constant(label == 0), constant(label == 1)
        point, encoder = (
            Point(state, lambda _: TRUE, lambda _: outcomes),
            _Optimist(self.vocabulary),
        )
        return state.circuit.all(
            state.circuit.or_(
                encoder.encode(formula.args[0], positive, point),
                *(-state.between(*bound) for bound in where.bounds),
            )
            for formula, positive, where in self.boxes
        )

    def _listed(self, state: State, *labels: int) -> int:
        rows = (ranks for ranks, label in self.table.items() if label in labels)
        return state.circuit.any(state.circuit.all(state.literals(ranks)) for ranks in rows)

    def _exists(self, state: State) -> int:
        if self.preferred[0] == ABSENT:
            return self._listed(state, 0, 1, OPEN)
        return -self._listed(state, ABSENT)

    def _outcomes(self, state: State) -> tuple[int, int]:
        circuit = state.circuit
        if self.preferred[0] == ABSENT:
            return self._listed(state, 0), self._listed(state, 1)
        result = [self._forced(state, 0), self._forced(state, 1)]
        if self.monotone and self.plain:
            return result[0], result[1]
        result = [circuit.or_(result[x], self._listed(state, x)) for x in (0, 1)]
        undecided = circuit.and_(-circuit.any(result), -self._listed(state, OPEN))
        for label in self.preferred:
            allowed = self._allowed(state, label)
            if label != OPEN:
                result[label] = circuit.or_(result[label], circuit.and_(undecided, allowed))
            undecided = circuit.and_(undecided, -allowed)
        return result[0], result[1]

    @cached_property
    def classifier(self) -> Classifier:
        return Classifier(self.vocabulary, self._outcomes, self._exists)

    def without(self, ranks: Ranks) -> "Candidate":
        return replace(self, table={r: x for r, x in self.table.items() if r != ranks})

    def _rule(self) -> str:
        if self.preferred[0] == ABSENT:
            return "There is no other state."
        labels = [label_text(self.vocabulary, label) for label in self.preferred]
        rest = labels[0]
        if self.boxes:
            wanted = "; ".join(
                (f"where {where}, " if where.bounds else "")
                + UNICODE.show(formula.args[0])
                + f" is {str(positive).lower()}"
                for formula, positive, where in self.boxes
            )
            modal = any(
                n.op in QUANTIFIERS for box, _, _ in self.boxes for n in box.args[0].nodes()
            )
            part = " (taking modal parts as met)" * modal
            rest = f"the first of {', '.join(labels)} under which{part}: {wanted}"
        if not self.monotone:
            return f"Every other situation is a state, with {rest}."
        source = "the table" if self.observed is None else "the precedents or the table"
        return f"Every other situation is a state, with what {source} force by 2Mon, else {rest}."

    def model(self, at: Ranks, shown: Sequence[Ranks] = ()) -> Model:
        """The table also lists `at` and the `shown` situations, whatever labels them."""
        classifier, table = self.classifier, {}
        for ranks in (at, *sorted({*self.table, *shown})):
            state = self.vocabulary.at(ranks)
            label = self.table.get(ranks)
            if label is None:
                label = classifier.outcome(state) if classifier.admits(state) else ABSENT
            if label != ABSENT or self.preferred[0] != ABSENT:
                table[state] = label
        base = replace(self, observed=None).classifier if self.surely_monotone else None
        return Model(classifier, self.vocabulary.at(at), table, self._rule(), base)
