"""AA-CBR and its cautiously monotonic variant, over features."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from bcl.circuits.forbidden import forbidden
from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, expect
from bcl.explaining.defeasible import Defeasible
from bcl.space.order import Order
from bcl.space.states import State
from bcl.space.vocabulary import Situation, SituationLike
from bcl.syntax.terms import Term
from cbr.casebase import Casebase
from cbr.definitions.algebra import Algebra, Truth
from cbr.definitions.cases import Cases
from cbr.reasoners.aacbr.dispute import Dispute
from cbr.reasoners.aacbr.framework import DEFAULT, Framework
from cbr.reasoners.aacbr.speedups import ArgumentSpeedups
from cbr.reasoners.aacbr.thresholds import (
    Thresholds,
    learn_thresholds,
    rounding,
    with_thresholds,
)
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner, Takes
from cbr.reasoners.conflicts.twins import Twins
from cbr.reasoners.directions import directed_like, learn_directions
from cbr.reasoners.registry import cautious_form
from cbr.reasoners.speedups import Speedups
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.standing_rules import first_stands
from solvers.runtime.limits import without_collection

INCOHERENT = ("keep", "majority", "drop")
LEARNED = ("numeric", "ordered", "category")  # kinds that get a direction before a tree splits them


class _Subclassed(Speedups["AACBR"]):
    """A user's subclass may predict in any way, so it has the nearest cases, but no speed-ups."""

    def nearest(self, situation: Situation) -> list[int]:
        return self.reasoner.nearest(situation)


class AACBR(Reasoner, encoded=True):
    """AA-CBR on a `casebase` or, if `cautious`, cAA-CBR (Paulino-Passos and Toni, 2020).

    `incoherent` says what becomes of twins: "keep" both, as the definition does, keep the
    "majority" (neither on a tie), or "drop" both. `thresholds` coarsens dimensions: a mapping of
    names to numbers, "learn" for those of a decision tree, or that tree's number of leaves.
    """

    how_to_get = 'Use cbr.fit(casebase, "aacbr").'
    model, takes = "aacbr", Takes(grades=False)
    variant = "aacbr"  # its name in the registry, unless it is cautious
    plain = True  # its attacks are those of Definition 3, as most accelerators assume

    def __init__(
        self,
        casebase: Casebase,
        cautious: bool = False,
        incoherent: str = "keep",
        thresholds: Thresholds | str | int | None = None,
    ) -> None:
        if incoherent not in INCOHERENT:
            raise InputError(
                f"incoherent must be one of {', '.join(INCOHERENT)}, not {incoherent!r}."
            )
        self.model = cautious_form(self.variant) if cautious else self.variant
        self.incoherent = incoherent
        super().__init__(casebase)
        casebase = self.casebase
        self.cautious, self.default = cautious, casebase.default_outcome()
        if isinstance(thresholds, np.integer):
            thresholds = int(thresholds)
        expect(thresholds, (Mapping, str, int, type(None)), "Or give 'learn', or a number.")
        learning = isinstance(thresholds, str | int)
        vocabulary, self.learned = learn_directions(
            casebase, LEARNED if learning else ("numeric", "ordered")
        )
        if isinstance(thresholds, str | int):
            thresholds = learn_thresholds(
                casebase.with_vocabulary(vocabulary), thresholds, self.default
            )
        self.thresholds = thresholds or {}
        vocabulary = with_thresholds(vocabulary, self.thresholds)
        self.casebase = casebase.with_vocabulary(vocabulary)
        # Thresholds are counted from the end of a dimension that favours the default.
        signs = [
            {"factor": 1, "category": 0}.get(f.kind, -1 if f.side == self.default else 1)
            for f in vocabulary
        ]
        self.specificity = Order(vocabulary, signs)
        self.rounding = rounding(self.specificity, self.thresholds)
        self.ranks = self.rounded(self.casebase.ranks)

    def rounded(self, ranks: Array) -> Array:
        """Return `ranks` with each value rounded back to the last threshold that it reaches."""
        result = ranks.copy(order="F") if self.rounding else ranks
        for index, image in self.rounding.items():
            result[:, index] = image[ranks[:, index]]
        return result

    def on(self, casebase: Casebase) -> Self:
        casebase = casebase.set_aside(self.vocabulary.aside)
        casebase = casebase.with_vocabulary(directed_like(casebase, self.vocabulary))
        if type(self).__init__ is not AACBR.__init__:
            return self.refit(casebase)
        other = type(self)(casebase, self.cautious, self.incoherent, self.thresholds)
        other.learned, other._parameters = self.learned, self._parameters
        return other

    def _mined(self, rows: Array) -> Framework:
        """Return the framework mined from these `rows` of the casebase."""
        levels = self.specificity.levels(self.ranks.T.take(rows, axis=1).T)
        return self._framework(levels, rows)

    def _framework(self, levels: Array, rows: Array) -> Framework:
        return Framework(levels, self.casebase.outcomes[rows] != self.default)

    def _conflicts(self) -> Twins:
        names = self.vocabulary.names
        return Twins(self.casebase, {names[index]: image for index, image in self.rounding.items()})

    @cached_property
    def conflicts(self) -> Twins:
        """The twins: cases that reach the same thresholds, and have different outcomes."""
        return self._conflicts()

    def settings(self) -> dict[str, object]:
        thresholds = {name: list(values) for name, values in self.thresholds.items()}
        return {"default": self.vocabulary.outcomes[self.default], "thresholds": thresholds}

    def cases(self, algebra: Algebra, presence: Sequence[Truth] | None = None) -> Cases:
        cases = super().cases(algebra, presence)
        return cases if self.incoherent == "keep" else cases.take(self.admitted)

    @property
    def size(self) -> tuple[int, str]:
        return len(self.framework.connected), "arguments"

    def _speedups(self) -> Speedups[Reasoner]:
        return ArgumentSpeedups(self) if self.is_encoded else _Subclassed(self)

    def included_in(self, situation: Situation) -> Array:
        """Return the rows of the cases that a `situation` includes."""
        levels, asked = self.specificity.levels, self.vocabulary.matrix([situation.ranks])
        return order.rows_above(-levels(self.ranks), -levels(asked))

    def nearest(self, situation: Situation) -> list[int]:
        """Return the rows of the most specific cases that a `situation` includes."""
        return self.most_specific(np.intersect1d(self.included_in(situation), self.admitted))

    def most_specific(self, rows: Array) -> list[int]:
        """Return those of the `rows` that no other of them strictly includes."""
        levels = self.specificity.levels(self.ranks[rows])
        kinds = order.distinct(levels)[1]
        return list(rows[np.isin(kinds, kinds[order.minimal(-levels)])].tolist())

    @cached_property
    def admitted(self) -> Array:
        """The rows that remain after twins are kept or dropped as `incoherent` says."""
        if self.incoherent == "keep":
            return np.arange(len(self.casebase))
        keys = 2 * self.conflicts.kinds + self.casebase.outcomes
        alike = np.bincount(keys)[keys] if self.incoherent == "majority" else 1
        return np.flatnonzero(self.conflict_counts < alike)

    @cached_property
    def full_framework(self) -> Framework:
        """The framework mined from all the `admitted` rows, before any cautious selection."""
        return self._mined(self.admitted)

    @cached_property
    def concise(self) -> Array:
        """The rows of the concise subset. Of duplicates, the first stands for all."""
        full = self.full_framework
        rows: Array = np.sort(self.admitted[full.row[full.concise()[1:]]])
        return rows

    @property
    def unsurprising(self) -> list[str]:
        """The ids of the cases that cAA-CBR leaves out because the others predict them."""
        argument = self.full_framework.argument
        kept = argument[np.searchsorted(self.admitted, self.concise)]
        return self.casebase.ids(self.admitted[~np.isin(argument, kept)])

    @property
    def rows(self) -> Array:
        """The rows that `framework` is mined from."""
        return self.concise if self.cautious else self.admitted

    @cached_property
    def framework(self) -> Framework:
        """The arguments and attacks that it predicts by."""
        return self._mined(self.concise) if self.cautious else self.full_framework

    def row(self, argument: int) -> int:
        """Return the first row that an `argument` stands for. It must not be the default."""
        return int(self.rows[self.framework.row[argument]])

    def name(self, argument: int) -> str:
        """Return the id of the first case that an `argument` stands for, or "default"."""
        return "default" if argument == DEFAULT else self.casebase.ids([self.row(argument)])[0]

    def features(self, argument: int, lacked_by: Situation | None = None) -> Term:
        """Return the conditions that a new case must meet to include this `argument`. With
        `lacked_by`, return only those that this situation fails."""
        if argument == DEFAULT:
            return Term(self.vocabulary, ())
        (low,), (high,) = self.specificity.boxes(self.ranks[[self.row(argument)]], upward=True)
        wanted = (low > 0) | (high < self.specificity.top)
        if lacked_by is not None:
            ranks = np.array(lacked_by.ranks)
            wanted &= (ranks < low) | (ranks > high)
        at = np.flatnonzero(wanted)
        return Term(self.vocabulary, tuple(zip(at.tolist(), low[at].tolist(), high[at].tolist())))

    @property
    def attacks(self) -> list[tuple[str, str]]:
        """Every attack, as a pair of ids with the attacker first."""
        framework = self.framework
        names = ["default", *self.casebase.ids(self.rows[framework.row[1:]])]
        return [(names[a], name) for b, name in enumerate(names) for a in framework.attackers(b)]

    @property
    def spikes(self) -> list[str]:
        """The ids of the distinct cases with no path of attacks, or supports, to the default."""
        framework = self.framework
        return self.casebase.ids(np.sort(self.rows[framework.row[framework.spikes]]))

    def comparable_share(self) -> float:
        """Return the share of cases that strictly include another one, estimated from a sample."""
        levels = self.specificity.levels(self.ranks)
        sample = slice(None, None, max(1, len(levels) // 200))
        below, equal = (
            order.count_above(-levels, -levels[sample]),
            np.bincount(self.conflicts.kinds)[self.conflicts.kinds[sample]],
        )
        return float((below > equal).mean()) if len(levels) else 0.0

    def dispute(self, case: SituationLike) -> Dispute:
        """Return the `Dispute` over a new `case`: its grounded labelling, its nearest cases and its
        dispute tree."""
        return Dispute(self, case)

    def _repr_svg_(self) -> str:
        from cbr.present.pictures.aacbr import attack_graph

        return attack_graph(self).svg

    def _compile(self) -> Classifier:
        def outcomes(state: State) -> tuple[int, int]:
            framework, gate = self.framework, state.circuit.gate
            arguments = framework.connected
            ranks = self.ranks[self.rows[framework.row[arguments[1:]]]]
            cubes = [[], *state.cubes(*self.specificity.boxes(ranks, upward=True))]
            out = [0] * len(framework)
            for argument, operands in zip(reversed(arguments), reversed(cubes)):
                operands += map(out.__getitem__, framework.exceptions(argument))
                out[argument] = -gate(operands)
            return (out[DEFAULT], -out[DEFAULT]) if self.default else (-out[DEFAULT], out[DEFAULT])

        casebase, structure = self.casebase, None
        boxes = forbidden(casebase.constraint, self.vocabulary) if casebase.constraints else []
        if boxes is not None:
            structure = Defeasible(self.specificity, self.framework, self.default, boxes)
        return Classifier(self.vocabulary, outcomes, casebase.constraint, structure, casebase.ranks)

    @cached_property
    def _case_generality(self) -> Array:
        """The framework's `generality`, without the default argument unless some case has the same
        facts and outcome."""
        framework = self.framework
        return framework.generality[0 if DEFAULT in framework.argument else 1 :]

    def _predict(self, situation: Situation) -> Prediction:
        x = self._compiled.outcome(situation)
        by_default = x == self.default
        if by_default:
            levels = self.specificity.levels(self.vocabulary.matrix([situation.ranks]))
            by_default = not len(order.rows_above(self._case_generality, -levels))
        return Prediction(self.vocabulary.outcomes[x], "decided", by_default)

    @without_collection()
    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        framework, labels = self.framework, self.vocabulary.outcomes
        if len(ranks) < 4:  # a batch visits every argument, and one case only those that apply
            situations = map(self.vocabulary.at, ranks)
            return [self._predict(each).for_case(id) for each, id in zip(situations, ids)]
        points = self.specificity.levels(ranks)
        stands, alone = first_stands(framework.levels, framework.exceptions, points)
        by_default = stands & alone & (DEFAULT not in framework.argument)
        other, default = labels[1 - self.default], labels[self.default]
        kinds = [
            Prediction(x, "decided", at == 2) for at, x in enumerate((other, default, default))
        ]
        found = map(kinds.__getitem__, (stands.astype(int) + by_default).tolist())
        return list(map(Prediction.for_case, found, ids))
