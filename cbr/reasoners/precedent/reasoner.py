"""The result model and the reason model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Self

import numpy as np

from bcl.circuits.forbidden import forbidden
from bcl.circuits.structure import Structure
from bcl.classifiers.classifier import Classifier
from bcl.deciding.problem import Problem
from bcl.errors import InputError
from bcl.explaining.cones import Cones
from bcl.explaining.forced import Forced
from bcl.explaining.grades import Group
from bcl.space.merging import rerank
from bcl.space.states import State
from bcl.space.vocabulary import Situation
from bcl.syntax.formula import COMPL, TWO_MON
from cbr.casebase import Casebase
from cbr.definitions.aspects import note
from cbr.reasoners.answers import Consistency, Prediction, Status
from cbr.reasoners.base import Reasoner, Takes, split_at
from cbr.reasoners.conflicts.base import Conflicts
from cbr.reasoners.conflicts.precedents import PrecedentConflicts
from cbr.reasoners.forcing import Forcing
from cbr.reasoners.precedent.sides import solve_sides
from cbr.reasoners.precedent.speedups import PrecedentSpeedups
from cbr.reasoners.speedups import Speedups
from solvers.boolean.circuit import FALSE, TRUE
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import without_collection

CITED = 20  # forcing precedents cited on each side in a batch of predictions; a matter of taste


class Precedent(Forcing, Reasoner, encoded=True):
    """Horty's "reason" or "result" `model` of a `casebase`.

    Directions that are not declared are taken from the reasoner `like`, or else learned.
    """

    how_to_get = 'Use cbr.fit(casebase, "reason").'
    model, takes = "reason", Takes(blanks=True, within=True, merits=True)

    def __init__(
        self, casebase: Casebase, model: str = "reason", like: "Precedent | None" = None
    ) -> None:
        if model not in ("reason", "result"):
            raise InputError(f"{model!r} is not a model of precedent. Choose 'reason' or 'result'.")
        self.model = model
        note("sides", "reasons" if model == "reason" else "sides")
        Reasoner.__init__(self, casebase)
        Forcing.__init__(self, self.casebase, model, like)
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

    def settings(self) -> dict[str, object]:
        return self.directions_for(self.vocabulary)

    @property
    def size(self) -> tuple[int, str]:
        return len(self.landmarks(0)) + len(self.landmarks(1)), "landmarks"

    def _speedups(self) -> Speedups[Reasoner]:
        return PrecedentSpeedups(self) if self.is_encoded else Speedups(self)

    def _conflicts(self) -> Conflicts:
        return PrecedentConflicts(self.casebase, self)

    def split(self, grade: object) -> Self:
        """Return this reasoner with its grades merged into two outcomes: below `grade`, and `grade`
        or above. The directions stay the same."""
        return self.on(split_at(self.casebase, grade))

    def at_cut(self, cut: int) -> Self:
        """Return the `split` at the grade numbered `cut`, to ask what it forces. A tolerance has no
        part in that, and is left out."""
        return self.on(self.casebase.split(cut))

    def only(self, x: int) -> Self:
        """Return this reasoner with only the cases of the outcome numbered `x`. It is meant for two
        outcomes."""
        return self.on(self.casebase.take(np.flatnonzero(self.casebase.outcomes == x)))

    def torn(self, state: State) -> int:
        """Return the literal for "precedents force the `state` both ways"."""
        return state.circuit.any(map(state.circuit.and_, *(self.forced(state, x) for x in (0, 1))))

    def best_supported(self) -> Self:
        """Return this reasoner with its cases reordered so that the best supported are cited
        first."""
        counts = np.zeros((2, len(self.casebase)))
        for x, (rows, _) in enumerate(self.opposing()):
            counts[:, rows] += self.support(rows, x, len(self.casebase) > 20_000)
        best = np.argsort(-(counts[0] + 1) / (counts[1] + 2), kind="stable")
        return self.on(self.casebase.take(best))

    def refit(self, casebase: Casebase) -> Self:
        if casebase.solved:
            casebase = solve_sides(casebase, self.model).casebase
        # A subclass has a constructor of its own, or else may have been given `like` by position.
        plain = type(self).__init__ is Precedent.__init__
        return type(self)(casebase, self.model) if plain else super().refit(casebase)

    def on(self, casebase: Casebase) -> Self:
        if type(self).__init__ is not Precedent.__init__:
            return super().refit(Forcing(casebase, self.model, self).casebase)
        return type(self)(casebase, self.model, like=self)

    def _check(self, engine: str) -> Consistency:
        forcing = self.without_index() if engine == "smt" else self

        def decided(surely: bool, counts: Array) -> bool:
            # Each SAT solver reserves megabytes, so one takes all groups. Z3 is quicker on each.
            parts = (
                [g.clashing(surely).two_sided for g in forcing.groups]
                if engine == "smt"
                else [forcing.two_sided(surely)]
            )
            problems = (Problem.of(part.formula & COMPL & TWO_MON) for part in parts)
            if (
                all(problem.has_model("smt" if engine == "smt" else "sat") for problem in problems)
                == counts.any()
            ):
                raise AssertionError("the solver's verdict differs from the count of conflicts")
            return not counts.any()

        counts = self.conflict_counts if forcing is self else forcing.side_conflicts().sum(axis=0)
        consistent, possible, unsure = decided(True, counts), None, False
        if self.casebase.blanks is not None:
            possible = forcing.side_conflicts(False).sum(axis=0)
            unsure = consistent and not decided(False, possible)
        return Consistency(
            None if unsure else consistent,
            "blanks decide it" if unsure else "",
            casebase=self.casebase,
            counts=counts,
            opponents=forcing.opponents,
            possible=possible,
        )

    def _prediction(
        self, cited: Sequence[Sequence[str]], id: str, low: int, high: int
    ) -> Prediction:
        labels = self.vocabulary.outcomes
        status: Status = "conflict" if low > high else "decided" if low == high else "open"
        outcome = labels[low] if status == "decided" else None
        if len(labels) == 2:
            return Prediction(outcome, status, None, dict(zip(labels, cited)), id)
        forcing = {f"at least {labels[low]}": cited[1], f"at most {labels[high]}": cited[0]}
        return Prediction(outcome, status, None, forcing, id, labels[low], labels[high])

    def _predict(self, situation: Situation) -> Prediction:
        ceilings, floors = rows = [self.forcing(situation, x) for x in (0, 1)]
        low = self.casebase.outcomes[floors[0]] if len(floors) else 0
        high = self.casebase.outcomes[ceilings[0]] if len(ceilings) else -1
        top = len(self.vocabulary.outcomes)
        return self._prediction(list(map(self.casebase.ids, rows)), "new", low, int(high) % top)

    @without_collection()
    def _predict_all(
        self, ranks: Array, ids: Sequence[str], blanks: Array | None = None, top: bool = False
    ) -> list[Prediction]:
        cited: list[list[list[str]]] = [[[], []] for _ in ids]
        bounds = np.repeat([[len(self.vocabulary.outcomes) - 1], [0]], len(ids), axis=1)
        for group in self.groups:
            members, anchors = self._members(ranks, group), group.anchors
            levels = group.strength(ranks[members], self.casebase)
            if blanks is not None:
                levels = np.where(blanks[members], anchors.strength.top * top, levels)
            for x in (0, 1):
                names, grades = self.casebase.ids(group.side(x)), None
                if self.vocabulary.graded:
                    grades = np.r_[anchors.outcomes, anchors.top * (1 - x)][
                        anchors.setting(x, levels)
                    ]
                asked = anchors.graded(x, levels, grades)
                found = order.some_above(*anchors.forcing(x, asked), CITED)
                bounds[x, members] = (
                    np.equal(list(map(bool, found)), x) if grades is None else grades
                )
                for member, rows in zip(members.tolist(), found):
                    cited[member][x] = list(map(names.__getitem__, rows))
        return list(map(self._prediction, cited, ids, bounds[1].tolist(), bounds[0].tolist()))

    def _predict_incomplete(self, cases: Casebase) -> list[Prediction]:
        """Predict `cases` that have blanks. The floor and the ceiling both rise with a case's
        strength, so the weakest and the strongest filling bound all the others."""
        assert cases.blanks is not None
        blanks = cases.blanks[:, cases.vocabulary.indices(self.vocabulary.names)]
        within = self.casebase.within
        if not self.is_encoded or (within and blanks[:, self.vocabulary.index(within)].any()):
            cases.require_no_blanks("this prediction")
        ranks, found = rerank(cases.ranks, cases.vocabulary, self.vocabulary), []
        for weak, strong in zip(
            *(self._predict_all(ranks, cases.ids(), blanks, top) for top in (False, True))
        ):
            assert weak.forcing is not None and strong.forcing is not None
            # The sides keep their usual order: the floor first for grades, and else the ceiling.
            first, second = list(weak.forcing.items()), list(strong.forcing.items())
            if not self.vocabulary.graded:
                first, second = second, first
            sure = dict([first[0], second[1]])
            ends = [(p.outcome, p.status, p.at_least, p.at_most) for p in (weak, strong)]
            joined = replace(weak, forcing=sure, at_most=strong.at_most)
            found.append(
                joined if ends[0] == ends[1] else replace(joined, outcome=None, status="unknown")
            )
        return found

    def bound(self, x: int) -> Classifier:
        """Return the classifier that maps a situation to its highest floor (`x` is 1) or its lowest
        ceiling (`x` is 0)."""

        def outcomes(state: State) -> list[int]:
            cuts = self.forced(state, x)
            reached = [TRUE, *(cuts if x else (-cut for cut in cuts)), FALSE]
            return [state.circuit.and_(this, -above) for this, above in pairwise(reached)]

        casebase, way = self.casebase, "at least" if x else "at most"
        vocabulary = self.vocabulary.with_outcomes([f"{way} {y}" for y in self.vocabulary.outcomes])
        return Classifier(vocabulary, outcomes, casebase.constraint, None, casebase.ranks)

    def _compile(self) -> Classifier:
        def outcomes(state: State) -> list[int]:
            at_least, at_most = [TRUE, *self.forced(state, 1)], [*self.forced(state, 0), TRUE]
            parts = [at_least, at_most]
            if not self.consistent:  # and it is forced no further either way
                parts += [[*(-x for x in at_least[1:]), TRUE], [TRUE, *(-x for x in at_most[:-1])]]
            return list(map(state.circuit.all, zip(*parts)))

        casebase, examples = self.casebase, self.casebase.ranks
        boxes = forbidden(casebase.constraint, self.vocabulary) if casebase.constraints else []
        structure: Structure | None = None
        if boxes is not None:
            if boxes or casebase.within is not None:
                structure = Forced(self.vocabulary, self.observed_groups(), boxes)
            else:
                structure, examples = Cones(self.whole.anchors), self.whole.anchors.ranks
        return Classifier(self.vocabulary, outcomes, casebase.constraint, structure, examples)

    def observed_groups(self) -> list[Group]:
        """Return each group's anchors, with the bound that confines a situation to that group. The
        bound is None if cases are not grouped."""
        within = self.vocabulary.index(self.casebase.within) if self.casebase.within else 0
        return [
            (g.anchors, None if g.rank is None else (within, g.rank, g.rank)) for g in self.groups
        ]
