"""Classifier models as a table of states and a rule for the rest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bcl.circuits.encoding import QUANTIFIERS, Encoder, Point, cuts
from bcl.circuits.expansion import Checker
from bcl.classifiers.classifier import Classifier
from bcl.space.order import Order
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Ranks, Situation, Vocabulary
from bcl.syntax.formula import TWO_MON, Formula
from bcl.syntax.observations import Observations
from bcl.syntax.operators import Op
from bcl.syntax.printing import UNICODE
from bcl.syntax.terms import Term
from solvers.boolean.circuit import FALSE, TRUE, constant
from solvers.dominance.bitsets import Array

ABSENT = -2  # the label of a situation outside S, beside the outcomes


def label_text(vocabulary: Vocabulary, label: int) -> str:
    """Return a `label` as it is printed: t(x), or "not a state"."""
    return "not a state" if label == ABSENT else f"t({vocabulary.label(label) or '?'})"


def _laid_over(
    state: State, labels: Sequence[int], rows: Sequence[tuple[Array, Array]]
) -> list[int]:
    """Return the `labels` of a `state`, moved into the range that 2Mon allows there. `rows` are the
    ranks and outcomes of the situations that set ceilings, and of those that set floors.

    If the rows are consistent and the labels monotone, so is the result. A middle grade would force
    its neighbours both ways, so t(?) goes to an end of the scale unless both ends are ruled out.
    """
    circuit, strength = state.circuit, Order.of_strength(state.vocabulary)
    bounds = []
    for x, (ranks, grades) in enumerate(rows):
        reached: list[list[int]] = [[] for _ in labels]
        for grade, box in zip(grades.tolist(), state.boxes(*strength.boxes(ranks, upward=x == 1))):
            reached[grade].append(box)
        bounds.append([sides[x] for sides in cuts(circuit, list(map(circuit.any, reached)))])
    ceilings, floors = bounds
    undecided, moved = -circuit.any(labels), list(labels)
    if len(labels) > 2:  # on two outcomes, a bound leaves no choice
        moved[0] = circuit.or_(moved[0], circuit.and_(undecided, ceilings[-1]))
        moved[-1] = circuit.or_(moved[-1], circuit.and_(undecided, floors[0], -ceilings[-1]))
    at_most, at_least = [], [TRUE]
    for (below, above), ceiling, floor in zip(cuts(circuit, moved), ceilings, floors):
        at_most.append(circuit.or_(ceiling, circuit.and_(-floor, below)))
        at_least.append(circuit.or_(floor, circuit.and_(-ceiling, above)))
    return list(map(circuit.and_, at_least, [*at_most, TRUE]))


def under_observations(
    state: State, labels: Sequence[int], observed: Observations | None
) -> Sequence[int]:
    """Return the `labels` of a `state`, changed as far as 2Mon and what is `observed` demand."""
    if observed is None:
        return labels
    rows = map(observed.landmarks, (0, 1))
    return _laid_over(state, labels, [(observed.ranks[at], observed.outcomes[at]) for at in rows])


@dataclass(frozen=True)
class Model:
    """A `classifier` model, pointed `at` a state. `table` gives the labels of some situations, and
    `rule` says in words what labels the others have. Where there are precedents, the model is the
    monotone labelling `base`, changed as far as they force."""

    classifier: Classifier
    at: Situation
    table: Mapping[Situation, int]
    rule: str
    base: Classifier | None = None  # a monotone labelling, over which the observations are laid

    def to_json(self) -> dict[str, object]:
        """Return the model as the command prints it in JSON."""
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
    """An encoder that takes every modal part to be as wished, which leaves what a box asks of one
    state with this `label`."""

    def __init__(self, vocabulary: Vocabulary, label: int) -> None:
        super().__init__(vocabulary)
        self.label = label

    def encode(self, formula: Formula, positive: bool, point: Point) -> int:
        if formula.op is Op.OUTCOME:
            return constant((formula.data == self.label) == positive)
        return super().encode(formula, positive, point)

    def quantifier(self, formula: Formula, positive: bool, point: Point) -> int:
        return TRUE


@dataclass(frozen=True)
class Candidate:
    """A model that the search proposes, and that has not been checked yet. A situation outside the
    `table` takes the first of the `preferred` labels that the `boxes` allow. If it is `monotone`,
    that label is then changed as far as 2Mon demands, first by the table and then by what is
    `observed`."""

    vocabulary: Vocabulary
    table: Mapping[Ranks, int]
    preferred: Sequence[int]
    monotone: bool = False
    observed: Observations | None = None
    boxes: Sequence[tuple[Formula, bool, Term]] = field(default=())

    @property
    def plain(self) -> bool:
        """Whether only what 2Mon forces is decided. Then 2Mon holds if it does within the table."""
        return not self.boxes and self.preferred[0] in (ABSENT, OPEN)

    @cached_property
    def surely_monotone(self) -> bool:
        """Whether 2Mon holds, as far as that shows without looking into the observations.

        What they force, laid over a monotone labelling, is monotone again.
        """
        if not self.monotone or self.plain or self.observed is None:
            return self.monotone and self.plain
        return Checker(replace(self, observed=None).classifier).find(TWO_MON, False) is None

    def _allowed(self, state: State, label: int) -> int:
        """Return the literal that says that the boxes allow this `label` at a `state`."""
        point = Point(state, lambda _: TRUE, lambda _: ())
        encoder = _Optimist(self.vocabulary, label)
        return state.circuit.all(
            state.circuit.or_(
                encoder.encode(formula.args[0], positive, point),
                *(-state.between(*bound) for bound in where.bounds),
            )
            for formula, positive, where in self.boxes
        )

    def _listed(self, state: State) -> defaultdict[int, int]:
        """Return, for each label, the literal that says that the table gives it to the `state`."""
        rows = defaultdict(list)
        for ranks, label in self.table.items():
            rows[label].append(state.circuit.all(state.literals(ranks)))
        return defaultdict(lambda: FALSE, {x: state.circuit.any(at) for x, at in rows.items()})

    def _exists(self, state: State) -> int:
        """Return the literal that says that a `state` is in the model."""
        listed = self._listed(state)
        absent = listed.pop(ABSENT, FALSE)
        return state.circuit.any(listed.values()) if self.preferred[0] == ABSENT else -absent

    def _chosen(self, state: State) -> list[int]:
        """Return the literal for each outcome, by the table and the boxes, with no regard to
        2Mon."""
        circuit, listed = state.circuit, self._listed(state)
        result = [listed[x] for x in range(len(self.vocabulary.outcomes))]
        undecided = -circuit.any([*result, listed[OPEN]])
        for label in () if self.plain else self.preferred:
            allowed = self._allowed(state, label)
            if label != OPEN:
                result[label] = circuit.or_(result[label], circuit.and_(undecided, allowed))
            undecided = circuit.and_(undecided, -allowed)
        return result

    def _outcomes(self, state: State) -> Sequence[int]:
        """Return the literal for each outcome at a `state`."""
        if not self.monotone or self.preferred[0] == ABSENT:
            return self._chosen(state)
        count = len(self.vocabulary.outcomes)
        ranks, grades = self.vocabulary.matrix([*self.table]), np.array([*self.table.values()], int)
        binding = (grades >= 0) & (grades < count - 1), grades > 0
        free = [FALSE] * count if self.plain else self._chosen(state)
        labels = _laid_over(state, free, [(ranks[at], grades[at]) for at in binding])
        return under_observations(state, labels, self.observed)

    @cached_property
    def classifier(self) -> Classifier:
        """The model that this describes."""
        return Classifier(self.vocabulary, self._outcomes, self._exists)

    def without(self, ranks: Ranks) -> "Candidate":
        """Return this candidate without one row of its table."""
        return replace(self, table={r: x for r, x in self.table.items() if r != ranks})

    def _rule(self) -> str:
        """Return a sentence that says how the situations outside the table are labelled."""
        if self.preferred[0] == ABSENT:
            return "There is no other state."
        labels = [label_text(self.vocabulary, label) for label in self.preferred]
        rest, scale = labels[0], self.vocabulary.outcomes
        # Grades are often named by numbers, which the logic's own numbers would be taken for.
        named = replace(UNICODE, outcome=lambda x: self.vocabulary.label(x) or "?")
        notation = named if len(scale) > 2 else UNICODE
        if self.boxes:
            wanted = "; ".join(
                (f"where {where}, " if where.bounds else "")
                + notation.show(formula.args[0])
                + f" is {str(positive).lower()}"
                for formula, positive, where in self.boxes
            )
            modal = any(
                n.op in QUANTIFIERS for box, _, _ in self.boxes for n in box.args[0].nodes()
            )
            part = " (taking modal parts as met)" if modal else ""
            rest = f"the first of {', '.join(labels)} under which{part}: {wanted}"
        if not self.monotone:
            return f"Every other situation is a state, with {rest}."
        if len(scale) > 2:
            setting = "the table sets"
            if self.observed is not None:
                setting = "the table, and then the precedents, set"
            return (
                f"Every other situation is a state, with {rest}, moved to the nearest grade within"
                f" the floors and ceilings that {setting} by"
                f" 2Mon. A ceiling moves t(?) as if it were t({scale[0]}), and a floor alone moves"
                f" it to t({scale[-1]})."
            )
        source = "the table" if self.observed is None else "the precedents or the table"
        return f"Every other situation is a state, with what {source} force by 2Mon, else {rest}."

    def model(self, at: Ranks, shown: Sequence[Ranks] = ()) -> Model:
        """Return the finished model. Its table also lists `at` and the `shown` situations, whatever
        labels them."""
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
