"""The result model and the reason model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.explaining.cones import Cones
from bcl.space.states import State
from bcl.space.vocabulary import Situation
from bcl.syntax.formula import COMPL, TWO_MON
from cbr.casebase import Casebase
from cbr.reasoners.answers import Consistency, Prediction, Status
from cbr.reasoners.contract import Proof, Reasoner
from cbr.reasoners.forcing import Broadcast, Forcing
from solvers.dominance import order
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.definitions.language import Property
    from cbr.reasoners.worlds import SymbolicWorld

CITED = 20  # forcing precedents cited on each side in a batch of predictions


class Precedent(Forcing, Reasoner):
    """Horty's "reason" or "result" `model` of a `casebase`.

    Directions that are not declared are taken from the reasoner `like`, or else learned.
    """

    how_to_get = 'Use cbr.fit(casebase, "reason").'
    family, encoded = "precedent", True

    def __init__(
        self, casebase: Casebase, model: str = "reason", like: "Precedent | None" = None
    ) -> None:
        Reasoner.__init__(self, casebase)
        if model not in ("reason", "result"):
            raise InputError(f"{model!r} is not a model of precedent. Choose 'reason' or 'result'.")
        Forcing.__init__(self, casebase, model, like)
        within = casebase.within
        self.learned = [
            replace(direction, group=within and f"{within}={self.group_value(group.rank)}")
            for group in self.groups
            for direction in group.learned
            if direction.feature.name != within
        ]

    @property
    def precedents(self) -> Forcing:
        return self

    def settings(self) -> dict[str, Any]:
        return self.directions_for(self.vocabulary)

    @property
    def size(self) -> tuple[int, str]:
        return len(self.landmarks(0)) + len(self.landmarks(1)), "landmarks"

    def bearing_on(self, situation: Situation) -> list[int]:
        return [row for x in (0, 1) for row in self.forcing(situation, x).tolist()]

    def world(self, selecting: bool = False, lemmas: bool = False) -> "SymbolicWorld":
        from cbr.reasoners.precedent.world import PrecedentWorld

        return PrecedentWorld(self, selecting, lemmas)

    def short_proof(self, property: "Property") -> Proof | None:
        from cbr.reasoners.precedent.world import follows_from_monotonicity

        if self.casebase.within is not None or not follows_from_monotonicity(property, self):
            return None
        evidence = {"method": "monotone_forcing", "consistent": self.consistent}
        return Proof("SAT, from the monotonicity of forcing", evidence)

    def _count_conflicts(self) -> Array:
        return self.count_conflicts()

    def refit(self, casebase: Casebase) -> Self:
        if casebase.solved:
            from cbr.reasoners.precedent.sides import solve_sides

            casebase = solve_sides(casebase, self.model).casebase
        return type(self)(casebase, self.model)

    def on(self, casebase: Casebase) -> Self:
        return type(self)(casebase, self.model, like=self)

    def _check(self, engine: Any) -> Consistency:
        from bcl.deciding.problem import Problem

        formulas = (group.anchors.formula & COMPL & TWO_MON for group in self.groups)
        consistent = all(Problem.of(formula).has_model(engine) for formula in formulas)
        # A second opinion must not rest on the order index for its figures either.
        counter = Broadcast(self) if engine == "smt" else self
        counts = counter.conflict_counts
        if consistent == counts.any():
            raise AssertionError("the solver's verdict differs from the count of conflicts")
        return Consistency(
            consistent, casebase=self.casebase, counts=counts, opponents=counter.opponents
        )

    def _prediction(self, cited: Sequence[Sequence[str]], id: str = "new") -> Prediction:
        labels = self.vocabulary.outcomes
        status: Status = "conflict" if all(cited) else "decided" if any(cited) else "open"
        outcome = labels[bool(cited[1])] if status == "decided" else None
        return Prediction(outcome, status, None, dict(zip(labels, cited)), id)

    def _predict(self, situation: Situation) -> Prediction:
        return self._prediction([self.casebase.ids(self.forcing(situation, x)) for x in (0, 1)])

    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        cited: list[list[list[str]]] = [[[], []] for _ in ids]
        for group in self.groups:
            members = self._members(ranks, group)
            levels = group.strength(ranks[members], self.casebase)
            for x in (0, 1):
                names = self.casebase.ids(group.side(x))
                found = order.some_above(*group.anchors.forcing(x, levels), CITED)
                for member, rows in zip(members.tolist(), found):
                    cited[member][x] = list(map(names.__getitem__, rows))
        return list(map(self._prediction, cited, ids))

    def _compile(self) -> Classifier:
        def outcomes(state: State) -> tuple[int, int]:
            zero, one = self.forced(state, 0), self.forced(state, 1)
            if self.consistent:
                return zero, one
            return state.circuit.and_(zero, -one), state.circuit.and_(one, -zero)

        casebase = self.casebase
        plain = not casebase.constraints and casebase.within is None
        structure = Cones(self.whole.anchors) if plain else None
        examples = self.whole.anchors.ranks if plain else casebase.ranks
        return Classifier(self.vocabulary, outcomes, casebase.constraint, structure, examples)
