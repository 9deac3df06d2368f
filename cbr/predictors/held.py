"""A predictor that was trained elsewhere, beside the casebase that it is held to."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, at, expect
from bcl.explaining.decision import Decision
from bcl.space.merging import rerank
from bcl.space.vocabulary import Situation, SituationLike, as_values
from bcl.trained.cases import flag_of, is_missing
from cbr.casebase import Casebase, Row
from cbr.predictors import blanks
from cbr.predictors.binding import Codes
from cbr.predictors.confirming import misread, real_predictions
from cbr.predictors.matched import Doubt, Matched
from cbr.predictors.matching import Stated, bind, no_cut
from cbr.predictors.table_cells import Cell
from cbr.reading.contents import Case
from cbr.reasoners.answers import Prediction, Predictions, Status
from cbr.reasoners.base import Reasoner, Takes
from cbr.reasoners.fitting import fit, seen_by
from cbr.reasoners.forcing import Forcing
from cbr.reasoners.speedups import AddedCase, Predictor, Speedups
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped


class ModelWarning(UserWarning):
    """A doubt that a trained model is run here as its user runs it."""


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
    """A trained `model`, held to the precedents of a `casebase`, with any `codes`, `classes`, `cut`
    and `predictions`. Make one with `cbr.hold`. It predicts and explains as a `Reasoner` does."""

    model, takes, learns = "predictor", Takes(blanks=True, within=True), False

    def __init__(
        self,
        casebase: Casebase,
        model: object,
        codes: Codes | None = None,
        classes: Sequence[str] | None = None,
        cut: float | None = None,
        predictions: str | Iterable[Cell] | None = None,
    ) -> None:
        expect(casebase, Casebase, Casebase.how_to_get)
        if cut is not None and not (isinstance(cut, Real) and np.isfinite(float(cut))):
            raise no_cut(cut)
        with at("the predictions"):
            casebase, real = real_predictions(casebase, predictions)
        self._source, self._stated = model, Stated(codes or {}, classes, cut and float(cut), real)
        self._column = predictions if isinstance(predictions, str) else None
        self._precedent = fit(casebase, "result" if casebase.model == "result" else "reason")
        self.matched = bind(model, self._precedent.casebase, casebase, self._stated)
        super().__init__(self.matched.casebase)
        self.given, self.learned = casebase, self._precedent.learned
        self.file = Path(model) if isinstance(model, str | PathLike) else None
        self.merits = len(self._precedent.vocabulary)
        self._base: Held | None = None  # that this is a view of, with blanks in its situations
        self._views: dict[tuple[str, ...], Held] = {}
        self.flags: Mapping[int, int] = {}  # a feature, and the factor that says it is missing

    def refit(self, casebase: Casebase) -> Self:
        """Hold the same model to another `casebase`. A list of real predictions is kept only for
        cases from the same source."""
        stated, real = self._stated, None
        if stated.predictions is not None and casebase.origin is self.given.origin:
            known = dict(zip(self.given.positions.tolist(), stated.predictions))
            real = list(map(known.get, casebase.positions.tolist()))
        options = stated.codes, stated.classes, stated.cut, self._column or real
        return type(self)(casebase, self._source, *options)

    @property
    def cut(self) -> float | None:
        """The probability from which the answer is the higher outcome, if that is known."""
        return self.matched.cut

    @cached_property
    def doubts(self) -> list[Doubt]:
        """The reasons to think that the model is not run here as its user runs it."""
        if self._base is not None:
            return self._base.doubts
        return [*self.matched.doubts, *misread(self.matched, self.own_outcomes)]

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out in matching the model, and then each doubt."""
        notes = list(self.matched.notes)
        if self.disregarded:
            notes.append(f"The model is held to the precedents without their {self.disregarded}.")
        if self.casebase.blanks is not None and (left := (self.base.own_outcomes < 0).sum()):
            notes.append(f"The model gives no answer for {left:,} of the cases, which have blanks.")
        return [*notes, *(doubt.text for doubt in self.doubts)]

    @property
    def title(self) -> str:
        """What the model is called in a sentence."""
        return self.matched.title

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
        merits = self.casebase.set_aside(self.vocabulary.names[self.merits :])
        return Forcing(merits, self._precedent.model)

    @property
    def audited(self) -> Reasoner:
        """The past decisions as precedents, without the model."""
        return self._precedent

    @cached_property
    def read(self) -> list[int]:
        """The features that the model is given."""
        read = set(self.matched.inputs.indices) - set(self.vocabulary.indices(self.matched.ignored))
        return sorted(read | {flag for index, flag in self.flags.items() if index in read})

    @property
    def protected(self) -> list[str]:
        """The casebase's protected columns, whether or not the model reads them."""
        flagged = (feature.name for feature in self.vocabulary if feature.protected)
        return list(dict.fromkeys([*self.given.protected, *self.given.marked, *flagged]))

    @property
    def disregarded(self) -> str | None:
        """The name of what else in the casebase may force outcomes and is not read, or None."""
        return {"hierarchy": "hierarchy", "preferences": "tiers"}.get(self.given.model)

    def admitted(self, ranks: Array) -> Array:
        """Flag the rows of `ranks` that meet the constraints."""
        own = self.matched.classifier if self.matched.predict is None else None
        if own is None and not self.casebase.constraints:
            return np.ones(len(ranks), bool)
        return (own := own or self._domain).evaluate([own.domain], ranks)[0]

    def run(self, ranks: Array) -> Array:
        """Return the real model's outcome for each row of `ranks`."""
        if self.matched.predict is None or not len(ranks):
            return self.classifier.outcomes(ranks) if len(ranks) else np.zeros(0, int)
        return self.matched.predict(self.matched.inputs.matrix(ranks))

    def replay(self, ranks: Array) -> Array:
        """Return the outcomes that `run` gives, once a pipeline has given them too when run
        whole."""
        found, whole = self.run(ranks), self.matched.replay
        if whole is not None and (whole(self.matched.inputs.matrix(ranks)) != found).any():
            raise Stopped(f"a counterexample did not replay on the whole {self.title}")
        return found

    def outcomes(self, cases: Casebase) -> Array:
        """Return the real model's outcome for each of the `cases`, or -1 if it takes no blank."""
        return self.matched.outcomes(cases)

    @cached_property
    def own_outcomes(self) -> Array:
        """The `outcomes` of the past cases."""
        return self.outcomes(self.casebase)

    @property
    def has_scores(self) -> bool:
        """Whether the model gives a score, such as the probability of the higher outcome."""
        return self.matched.score is not None

    def _score(self, given: Array) -> Array:
        if self.matched.score is None:
            raise InputError(f"{self.title} gives no probability of two outcomes, so no score.")
        return np.asarray(self.matched.score(given), float) if len(given) else np.zeros(0)

    def run_scores(self, ranks: Array) -> Array:
        """Return the real model's score for each row of `ranks`."""
        return self._score(self.matched.inputs.matrix(ranks))

    def replay_scores(self, ranks: Array) -> Array:
        """Return the scores of `run_scores`, from a pipeline that is run whole if there is one."""
        whole, given = self.matched.replay_score, self.matched.inputs.matrix(ranks)
        return self._score(given) if whole is None else np.asarray(whole(given), float)

    def scores(self, cases: object = None) -> Array:
        """Return the real model's probability of the higher outcome for each of the `cases`, or for
        each past case. It is NaN where a case has a blank that the model does not take."""
        cases = self.casebase if cases is None else self.readable(cases)
        (rows, given), found = self.matched.given(cases), np.full(len(cases), np.nan)
        found[rows] = self._score(given)
        return found

    def readable(self, cases: object) -> Casebase:
        """Return many `cases` as a casebase, or refuse them if they lack a feature that is read."""
        cases = cases if isinstance(cases, Casebase) else self.casebase.new_cases(cases)
        cases = self.casebase if cases is self.given else cases.set_aside(self.vocabulary.aside)
        if lacking := [
            n for i in self.read if (n := self.vocabulary.names[i]) not in cases.vocabulary
        ]:
            raise InputError(f"the cases have no {lacking[0]!r}. Read them with cbr.load_cases.")
        return cases

    def predict_all(self, cases: object) -> Predictions:
        """Return what the model predicts for many `cases`."""
        cases = self.readable(cases)
        labels = map(self.vocabulary.label, self.outcomes(cases).tolist())
        undecided: Status = "open" if cases.blanks is None else "unknown"
        found = (
            Prediction(x, "decided" if x else undecided, id=id)
            for x, id in zip(labels, cases.ids())
        )
        return Predictions(found, cases, self.given)

    def _outcomes(self, situations: Sequence[Situation]) -> list[str | None]:
        if self.matched.predict is None:
            return list(map(self.classifier.predict, situations))
        rows = self.matched.inputs.rows(situations)
        return list(map(self.vocabulary.label, self.matched.predict(rows).tolist()))

    def _predict(self, situation: Situation) -> Prediction:
        return Prediction.of(list(filter(None, self._outcomes([situation]))))

    def _speedups(self) -> Speedups[Reasoner]:
        return _Trained(self)

    # Cases with blanks.

    @property
    def base(self) -> "Held":
        """The model in the casebase's own features, of which this may be a view."""
        return self._base or self

    def _view(self, matched: Matched) -> "Held":
        """Return the same model in the features of another `matched` casebase, with nothing yet
        computed."""
        view = object.__new__(type(self))
        view._source, view._stated, view._column = self._source, self._stated, self._column
        view._precedent, view.given, view.learned = self._precedent, self.given, self.learned
        view.file, view.merits, view.flags = self.file, self.merits, self.flags
        view.matched, view.casebase, view._base, view._views = matched, matched.casebase, self, {}
        return view

    def with_flags(self, names: Sequence[str]) -> "Held":
        """Return a view in which a factor says of each of these `names` that it is missing."""
        if (key := ("flags", *names)) not in self._views:
            view = self._views[key] = self._view(blanks.with_flags(self.matched, names))
            index = view.vocabulary.index
            view.flags = {index(name): index(flag_of(name)) for name in names}
        return self._views[key]

    def _keeping_blanks(self, case: SituationLike) -> Situation:
        """Read a `case` as `situation` does, but keep its blanks."""
        schema, values = self.casebase.origin.schema, as_values(case)
        if isinstance(case, Case):
            case = case.situation
        elif isinstance(case, Situation) and self.named_blanks(case.values):  # such as advice
            values = dict.fromkeys(case.facts, True) | case.values
            return self._situation_with(values, [*case.unknown, *self.named_blanks(values)])
        elif isinstance(values, dict):
            if values is not case or (schema and schema.outcome_column in values):  # a whole row
                row = Row({name: [value] for name, value in values.items()})
                case = self.casebase.new_cases(row)[0].situation
            elif gone := self.named_blanks(values):
                return self._situation_with(values, gone)
        if isinstance(case, Situation) and (case := seen_by(self, case)).blank:
            return case
        return self.situation(case)

    def named_blanks(self, values: Mapping[str, object]) -> list[str]:
        """Return the features whose `values` are None, NaN, or the word for a blank."""
        given = ((own, values[own.name]) for own in self.vocabulary if own.name in values)
        return [own.name for own, x in given if is_missing(x) or x == blanks.word_for_blank(own)]

    def _situation_with(self, values: Mapping[str, object], gone: Sequence[str]) -> Situation:
        blank = tuple(self.vocabulary.indices(gone))
        known = {name: value for name, value in values.items() if name not in gone}
        return replace(self.vocabulary.situation(known, blank), blank=blank)

    def in_base(self, situation: Situation) -> Situation:
        """Return a view's `situation` in the casebase's own features, with its blanks marked."""
        if self._base is None:
            return situation
        values, gone = {}, []
        for index, feature in enumerate(self._base.vocabulary):
            values[feature.name] = situation.value(index)
            own, flag = self.vocabulary[index], self.flags.get(index)
            added = own.kind == "category" and own.values is not feature.values
            if (
                index in situation.blank
                or (flag is not None and situation.ranks[flag])
                or (added and situation.ranks[index] == own.size - 1)
            ):
                gone.append(feature.name)
        return self._base._situation_with(values, gone)

    def taking(self, case: SituationLike, unknown: Iterable[str] = ()) -> tuple["Held", Situation]:
        """Return a view in which the blanks of a `case` are values, and the case in that view. A
        blank stays if the model cannot take it, or if it is to be treated as `unknown`."""
        situation = self._keeping_blanks(case)
        blank = [name for name in situation.unknown if name not in unknown]
        names = [name for name in blank if blanks.can_name_blank(self.matched, name)]
        if not names:
            return self, situation
        if (key := ("values", *names)) not in self._views:
            self._views[key] = self._view(blanks.with_blank_values(self.matched, names))
        view = self._views[key]
        values = dict.fromkeys(situation.facts, True) | situation.values
        values |= {name: view.vocabulary[view.vocabulary.index(name)].values[-1] for name in names}
        return view, view._situation_with(values, [n for n in situation.unknown if n not in names])

    def predict(self, case: SituationLike) -> Prediction:
        """Return the model's answer for a `case`, in which None or NaN is a blank."""
        situation = self._keeping_blanks(case)
        if not situation.blank:
            return self._predict(situation)
        if not all(map(self.matched.takes_blank, situation.unknown)):
            return Prediction(None, "unknown")
        if self.matched.predict is None:  # it reads none of the blanks
            return self._predict(replace(situation, blank=()))
        row = self.matched.inputs.rows([situation])
        for place, column in enumerate(self.matched.columns):
            if column.feature in situation.unknown:
                row[:, place] = column.blank
        return Prediction(self.vocabulary.label(int(self.matched.predict(row)[0])))

    def explain(self, case: SituationLike) -> Decision:
        """Return the decision on a `case`, with its AXps, CXps and other queries. A blank that the
        model takes is explained as the value "missing"."""
        view, situation = self.taking(case)
        if (
            situation.blank
            and view.matched.replay
            and all(map(view.matched.takes_blank, situation.unknown))
        ):
            # A linear model's numbers cannot be listed, so a factor says that one is missing.
            values = dict.fromkeys(situation.facts, True) | situation.values
            return view.classifier.explain(values | dict.fromkeys(situation.unknown))
        return view.classifier.explain(view.situation(situation))

    # Precedents.

    def allowed(self, ranks: Array) -> tuple[Array, Array]:
        """Return the lowest and the highest outcome that precedent allows each row of `ranks`.
        Where a merit is flagged as missing, it allows all."""
        low, high = self.precedents.whole.anchors.bounds(ranks[:, : self.merits])
        flags = [flag for index, flag in self.flags.items() if index < self.merits]
        blank = ranks[:, flags].any(axis=1)
        return np.where(blank, 0, low), np.where(blank, len(self.vocabulary.outcomes) - 1, high)

    def citing(self, situation: Situation, x: int) -> tuple[Array, Array]:
        """Return the rows that back outcome `x` for a `situation`, and those that contradict it,
        however its blanks are filled."""
        if self._base is not None:
            return self._base.citing(self.in_base(situation), x)
        forcing, top = self.precedents, len(self.vocabulary.outcomes) - 1
        ranks = np.array(situation.ranks[: self.merits], int)
        blank = np.isin(np.arange(self.merits), situation.blank)

        # A case whose group is not known is surely bound by no group.
        known = self.casebase.within not in situation.unknown
        group = forcing.group_of(forcing.vocabulary.at(ranks)) if known else None

        def rows(side: int, grade: int, exactly: bool) -> Array:
            if group is None or not 0 <= grade - side < top:
                return np.zeros(0, int)
            own = rerank(ranks[None], forcing.vocabulary, group.anchors.vocabulary)[0]
            merits = group.anchors.strength.filled(own, blank, top=not side)
            found = forcing.forcing_in(group, group.anchors.vocabulary.at(merits), side, grade)
            found = found[self.casebase.outcomes[found] == grade] if exactly else found
            return forcing.best_first(found, side)[0]

        backing = np.r_[rows(1, x, True), rows(0, x, True)]
        backing = backing[np.sort(np.unique(backing, return_index=True)[1])]
        return backing, np.r_[rows(1, x + 1, False), rows(0, x - 1, False)]

    def authority(self, case: SituationLike) -> Authority:
        """Return the past cases that back the prediction for a `case`, and those that contradict
        it."""
        outcome = self.predict(situation := self._keeping_blanks(case)).outcome
        if outcome is None:
            return Authority(None, [], [])
        backing, contradicting = self.citing(situation, self.vocabulary.outcome(outcome))
        return Authority(outcome, self.casebase.ids(backing), self.casebase.ids(contradicting))


class _Trained(Speedups[Held]):
    """A trained model predicts in bulk, and learns nothing from an added case."""

    @property
    def in_bulk(self) -> bool:
        return True

    def predictor(self, added: Sequence[AddedCase] = ()) -> Predictor:
        if added:
            raise InputError(
                f"{self.reasoner.title} is trained already, so adding a case could change nothing."
                " Ask for a-fortiori, respects-precedent or bias. To test how it learns, give it"
                " unfitted to cbr.fit."
            )
        return self.reasoner._outcomes

    def why_not_listed(self, most: int) -> str | None:
        if self.reasoner.casebase.blanks is not None or self.reasoner.matched.saw_blanks:
            return "some cases have blanks"
        return super().why_not_listed(most)


def hold(
    model: object,
    casebase: Casebase,
    codes: Codes | None = None,
    classes: Sequence[str] | None = None,
    *,
    cut: float | None = None,
    predictions: str | Iterable[Cell] | None = None,
) -> Held:
    """Set a trained `model` beside the precedents of a `casebase`, to verify and explain it.

    It may be whatever `bcl.classifier_from_estimator` takes, a `bcl.Classifier`, an object with
    `predict`, or a function from one case, as a dict, to its outcome. Its columns are found by
    name; race_Asian is 1 where race is Asian. `codes` gives the numbers that it takes for text, as
    in {"sex": {"F": 0, "M": 1}}. `classes` gives the outcome of each of its classes, in its order.

    With a `cut`, the answer is the higher outcome where that has at least this probability; a
    function must then return the probability. A regressor gives the outcome that is nearest to its
    amount or, with a `cut`, the higher of two from that amount on. `predictions` names a column
    with the real model's answers or probabilities, or lists them. A model that does not give those
    here is refused, and so is one that does not suit the table's values. Each lesser doubt is a
    `ModelWarning`.
    """
    if not isinstance(model, Held):
        held = Held(casebase.as_law(), model, codes, classes, cut, predictions)
    elif codes or classes or cut is not None or predictions is not None:
        raise InputError("it is held already. Give the options with the model itself.")
    else:
        held = model.refit(casebase)
    for doubt in held.doubts:
        warnings.warn(doubt.text, ModelWarning, stacklevel=2)
    return held


def as_held(model: object, casebase: Casebase | None) -> Held:
    """Return the `model` held to the `casebase`, or as it is if it was held to one already."""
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
