"""A predictor that was trained elsewhere, beside the casebase that it is held to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, expect
from bcl.explaining.decision import Decision
from bcl.space.merging import rerank
from bcl.space.vocabulary import OPEN, Situation, SituationLike
from bcl.trained.columns import Inputs
from cbr.casebase import Casebase
from cbr.reasoners.answers import Prediction, Predictions
from cbr.reasoners.contract import AddedCase, Predictor, Reasoner
from cbr.reasoners.fitting import fit
from cbr.reasoners.forcing import Forcing
from cbr.reasoners.registry import able
from cbr.reasoners.trained.binding import Codes
from cbr.reasoners.trained.predictors import bind
from solvers.dominance.bitsets import Array


@dataclass(frozen=True)
class Authority:
    """The ids of the past cases that are `backing` a predicted `outcome`, and of those
    `contradicting` it, best supported first.

    A case backs it when it got that outcome and was no stronger for it. It contradicts it when it
    forces another.
    """

    outcome: str | None
    backing: list[str]
    contradicting: list[str]


class Held(Reasoner):
    """A trained `model`, held to the precedents of a `casebase`, with any `codes` and `classes`.
    Make one with `cbr.hold`. It predicts and explains as a `Reasoner` does."""

    model, family, predicts_in_bulk = "predictor", "trained", True

    def __init__(
        self,
        casebase: Casebase,
        model: Any,
        codes: Codes | None = None,
        classes: Sequence[str] | None = None,
    ) -> None:
        expect(casebase, Casebase, Casebase.how_to_get)
        if casebase.within is not None:
            raise InputError("a trained model needs one set of directions. Leave out --within.")
        precedent = fit(
            casebase, casebase.model if casebase.model in able("precedents") else "reason"
        )
        self.matched = bind(model, precedent.casebase, casebase, codes or {}, classes)
        super().__init__(self.matched.casebase)
        self.given, self.learned, self._rule = casebase, precedent.learned, precedent.model
        self.file = Path(model) if isinstance(model, str | PathLike) else None
        self.merits = len(precedent.vocabulary)

    @property
    def title(self) -> str:
        """What it is called in a sentence."""
        return self.matched.title

    def can(self, ability: str) -> bool:
        """Has it this `ability`? It is "trained", and takes "blanks" in past cases."""
        return ability in ("trained", "blanks")

    @cached_property
    def classifier(self) -> Classifier:
        """The model as a function that can be explained and proved things of."""
        if self.matched.classifier is None:
            raise InputError(
                f"{self.title} can only be run, as {self.matched.why_not}. It can be verified and"
                " reproduced, but not explained or compared."
            )
        return self.matched.classifier

    @cached_property
    def precedents(self) -> Forcing:
        """The cases, read as precedents on the merits, which are the first features."""
        return Forcing(self.casebase.set_aside(self.vocabulary.names[self.merits :]), self._rule)

    @cached_property
    def read(self) -> list[int]:
        """The features that the model is given."""
        return sorted(set(Inputs(self.vocabulary, self.matched.columns).indices))

    @property
    def protected(self) -> list[str]:
        """The casebase's protected columns, whether or not the model reads them."""
        flagged = (feature.name for feature in self.vocabulary if feature.protected)
        return list(dict.fromkeys([*self.given.protected, *self.given.marked, *flagged]))

    @property
    def disregarded(self) -> str | None:
        """What else in the casebase may force outcomes, and is not read."""
        return {"hierarchy": "hierarchy", "preferences": "tiers"}.get(self.given.model)

    def admitted(self, ranks: Array) -> Array:
        """Flags on the rows of `ranks` that meet the constraints."""
        own = self.matched.classifier if self.matched.predict is None else None
        if own is None and not self.casebase.constraints:
            return np.ones(len(ranks), bool)
        return (own := own or self._domain).evaluate([own.domain], ranks)[0]

    def run(self, ranks: Array) -> Array:
        """The real model's outcome for each row of `ranks`."""
        if self.matched.predict is None or not len(ranks):
            return self.classifier.outcomes(ranks) if len(ranks) else np.zeros(0, int)
        return self.matched.predict(Inputs(self.vocabulary, self.matched.columns).matrix(ranks))

    def outcomes(self, cases: Casebase) -> Array:
        """The same for `cases`, by their true values. It is -1 where the model takes no blank."""
        numbers = {f.name: f.values for f in cases.vocabulary if f.kind == "numeric"}
        inputs = Inputs(vocabulary := self.vocabulary.with_values(numbers), self.matched.columns)
        ranks, blanks = rerank(cases.ranks, cases.vocabulary, vocabulary), None
        found, known = np.full(len(cases), OPEN), np.ones(len(cases), bool)
        if cases.blanks is not None:
            blanks = np.zeros(ranks.shape, bool)
            blanks[:, vocabulary.indices(cases.vocabulary.names)] = cases.blanks
            columns = zip(inputs.indices, self.matched.columns)
            missing = [index for index, column in columns if np.isnan(column.blank)]
            known &= ~blanks[:, missing].any(axis=1) | self.matched.takes_missing
        if self.matched.predict is None:
            found[known] = self.run(rerank(cases.ranks, cases.vocabulary, self.vocabulary)[known])
        elif known.any():
            found[known] = self.matched.predict(inputs.matrix(ranks, blanks)[known])
        return found

    @cached_property
    def own_outcomes(self) -> Array:
        """The `outcomes` of the past cases."""
        return self.outcomes(self.casebase)

    def predict_all(self, cases: Casebase | Iterable[SituationLike] | Any) -> Predictions:
        """What the model predicts for many `cases`."""
        cases = cases if isinstance(cases, Casebase) else self.casebase.new_cases(cases)
        cases = self.casebase if cases is self.given else cases.set_aside(self.vocabulary.aside)
        if lacking := [
            n for i in self.read if (n := self.vocabulary.names[i]) not in cases.vocabulary
        ]:
            raise InputError(f"the cases have no {lacking[0]!r}. Read them with cbr.load_cases.")
        labels = map(self.vocabulary.label, self.outcomes(cases).tolist())
        undecided: Any = "open" if cases.blanks is None else "unknown"
        found = (
            Prediction(x, "decided" if x else undecided, id=id)
            for x, id in zip(labels, cases.ids())
        )
        return Predictions(found, cases)

    def _outcomes(self, situations: Sequence[Situation]) -> list[str | None]:
        if self.matched.predict is None:
            return list(map(self.classifier.predict, situations))
        rows = Inputs(self.vocabulary, self.matched.columns).rows(situations)
        return list(map(self.vocabulary.label, self.matched.predict(rows).tolist()))

    def _predict(self, situation: Situation) -> Prediction:
        return Prediction.of(list(filter(None, self._outcomes([situation]))))

    def predictor(self, added: Sequence[AddedCase]) -> Predictor:
        """It learns nothing, so no case may be `added`."""
        if added:
            raise InputError(
                f"{self.title} is trained already, so adding a case could change nothing. Ask for"
                " a-fortiori, respects-precedent or bias. To test how it learns, give it"
                " unfitted to cbr.fit."
            )
        return self._outcomes

    def explain(self, case: SituationLike) -> Decision:
        """The decision on a `case`, with its AXps, CXps and other queries."""
        return self.classifier.explain(self.situation(case))

    def allowed(self, ranks: Array) -> tuple[Array, Array]:
        """The lowest and the highest outcome that precedent allows each row of `ranks`."""
        return self.precedents.whole.anchors.bounds(ranks[:, : self.merits])

    def citing(self, situation: Situation, x: int) -> tuple[Array, Array]:
        """The rows that back outcome `x` for a `situation`, and those that contradict it."""
        forcing, top = self.precedents, len(self.vocabulary.outcomes) - 1
        merits = forcing.vocabulary.at(situation.ranks[: self.merits])

        def rows(side: int, grade: int, exactly: bool) -> Array:
            if not 0 <= grade - side < top:
                return np.zeros(0, int)
            found = forcing.forcing_in(forcing.whole, merits, side, grade)
            found = found[self.casebase.outcomes[found] == grade] if exactly else found
            return forcing.best_first(found, side)[0]

        backing = np.r_[rows(1, x, True), rows(0, x, True)]
        backing = backing[np.sort(np.unique(backing, return_index=True)[1])]
        return backing, np.r_[rows(1, x + 1, False), rows(0, x - 1, False)]

    def authority(self, case: SituationLike) -> Authority:
        """The past cases that back the prediction for a `case`, and those that contradict it."""
        outcome = self.predict(situation := self.situation(case)).outcome
        if outcome is None:
            return Authority(None, [], [])
        backing, contradicting = self.citing(situation, self.vocabulary.outcome(outcome))
        return Authority(outcome, self.casebase.ids(backing), self.casebase.ids(contradicting))


def hold(
    model: Any, casebase: Casebase, codes: Codes | None = None, classes: Sequence[str] | None = None
) -> Held:
    """Set a trained `model` beside the precedents of a `casebase`, to verify and explain it.

    It may be whatever `bcl.classifier_from_estimator` takes, a `bcl.Classifier`, an object with
    `predict`, or a function from one case, as a dict, to its outcome. Its columns are found by
    name; race_Asian is 1 where race is Asian. `codes` gives the numbers that it takes for text, as
    in {"sex": {"F": 0, "M": 1}}. `classes` gives the outcome of each of its classes, in its order.
    """
    if isinstance(model, Held) and (codes or classes):
        raise InputError("it is held already. Give `codes` and `classes` with the model itself.")
    return (
        model.refit(casebase) if isinstance(model, Held) else Held(casebase, model, codes, classes)
    )


def as_held(model: Any, casebase: Casebase | None) -> Held:
    """A model that is held to the `casebase`, or was held to one already."""
    if isinstance(model, Reasoner):
        if casebase is not None or not isinstance(model, Held):
            raise InputError(
                "a reasoner has its own casebase. Give a casebase with a trained model."
            )
        return model
    if casebase is None:
        raise InputError(
            "this needs a reasoner, from cbr.fit(casebase); or a trained model with casebase=…,"
            " which gives the precedents and the directions."
        )
    return hold(model, casebase)
