"""What turns a model's sum into its answer: a calibration, a threshold, or a scale of grades."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bcl.errors import InputError
from bcl.trained.model_parts import Parts, Scoring, Step, Unmatched, from_cut
from solvers.dominance.bitsets import Array
from solvers.runtime.floats import first_where

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_NEVER = 1e30  # a lead that no model reaches
_MOST_SCORES = 5 * 10**7  # nodes × grades; their scores take 400 MB


def _negated(function: Step, rows: Array) -> Array:
    return -function(rows)


def _winner(probabilities: Step, rows: Array) -> Array:
    found: Array = probabilities(rows).argmax(axis=1)
    return found


@dataclass(frozen=True)
class _Calibration:
    """A fitted `calibrator` of a model's `response`, which has this `dtype`. That is the model's
    own sum or, if the `inner` lead is given, its probability. `sign` is -1 if the calibrator falls
    where the response rises."""

    calibrator: "BaseEstimator"
    response: Step
    dtype: type
    inner: Callable[[float], float] | None
    sign: int

    def _both(self, responses: Array) -> Array:
        """Return the probabilities of both classes for some `responses`."""
        given: Array = responses.astype(self.dtype)
        if hasattr(self.calibrator, "beta_"):  # A temperature takes and gives both classes.
            return np.asarray(
                self.calibrator.predict(np.c_[1 - given, given] if self.inner else given), float
            )
        second = np.asarray(self.calibrator.predict(given), float)
        return np.column_stack([1 - second, np.minimum(second, 1)])

    def probabilities(self, rows: Array) -> Array:
        return self._both(self.response(rows))

    def _reaches(self, probability: float, signed: Array) -> Array:
        return self._both(self.sign * signed)[:, 1] >= probability

    def _edge(self, probability: float) -> float:
        """Return the least response, times the sign, that gives this `probability` or more."""
        low, high = sorted((0, self.sign)) if self.inner else (-_NEVER, _NEVER)
        found = first_where(partial(self._reaches, probability), low, high)
        return -np.inf if found == low else found

    def _lead_at(self, edge: float) -> float:
        if np.isinf(edge) or self.inner is None:
            return float(np.clip(edge, -_NEVER, _NEVER))
        return self.sign * self.inner(float(np.clip(self.sign * edge, 1e-300, 1 - 2**-53)))

    def lead(self, probability: float) -> float:
        """Return the least lead of the second class that gives this `probability` or more."""
        return self._lead_at(self._edge(probability))

    def blur(self, probability: float) -> float:
        """Return how far from the `lead` of a `probability` the rounding may still decide."""
        error = 8 * float(np.finfo(self.dtype).eps)
        low, edge, high = (self._edge(probability + way * error) for way in (-1, 0, 1))
        if (
            np.isclose(getattr(self.calibrator, "y_thresholds_", []), probability, 0, error).sum()
            > 1
        ):
            # The calibration is flat here. In 64 bits it is exactly so, but not in 32.
            if self.dtype is not np.float64:
                raise Unmatched(
                    "The calibration", f"it is flat at {probability:g}, where rounding decides"
                )
            low = high = edge
        if np.isinf(edge) and low == high:
            return 0
        return self._lead_at(high + error) - self._lead_at(low - error)


def calibrated(parts: Parts, wrapper: "BaseEstimator") -> Parts:
    """Return the model that a CalibratedClassifierCV, the `wrapper`, makes of these `parts`."""
    (fold,), scoring = wrapper.calibrated_classifiers_, parts.scoring
    by_sum = hasattr(fold.estimator, "decision_function")
    response = parts.raw if by_sum else scoring and scoring.higher
    if len(wrapper.classes_) != 2 or response is None or (scoring and scoring.level is not None):
        raise Unmatched(parts.title, "its calibration is not of one score for two classes")
    (calibrator,) = fold.calibrators
    falls = getattr(calibrator, "a_", 0) > 0 or not getattr(calibrator, "increasing_", True)
    dtype = response(np.zeros((1, len(parts.names)))).dtype.type
    if hasattr(calibrator, "X_thresholds_"):
        dtype = calibrator.X_thresholds_.dtype.type
    inner = scoring.lead if scoring and not by_sum else None
    link = _Calibration(calibrator, response, dtype, inner, -1 if falls else 1)
    shares = scoring.shares if scoring else None
    own = Scoring(link.probabilities, link.lead, shares, blur=link.blur)
    if falls:
        parts = replace(parts, scoring=None).on_scale(parts.classes, [1, 0])
        own = own._replace(shares=None if shares is None else shares[:, ::-1])
    # A tie between the two probabilities goes to the first class.
    classes = list(map(str, wrapper.classes_))
    parts = replace(parts, classes=classes, scoring=own, raw=None).at_cut(np.nextafter(0.5, 1))
    assert parts.scoring is not None
    scoring = parts.scoring._replace(cut=0.5)
    return replace(parts, predict=partial(_winner, link.probabilities), scoring=scoring)


def _from_sum(parts: Parts, raw: Step, threshold: float) -> Parts:
    """Return the model that gives its second class where its `raw` sum reaches a `threshold`."""
    cut = 0.5
    if parts.scoring and threshold:
        leads = np.vectorize(parts.scoring.lead)
        cut = min(1, first_where(lambda own: leads(own) >= threshold, 1e-300, 1 - 2**-53))
    return replace(parts.from_lead(threshold, cut), predict=partial(from_cut, raw, threshold))


def thresholded(parts: Parts, wrapper: "BaseEstimator") -> Parts:
    """Return the model that a fixed or a tuned threshold, the `wrapper`, makes of these `parts`."""
    if hasattr(wrapper, "best_threshold_"):
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, positive = wrapper.threshold, wrapper.pos_label
    method, classes, raw = wrapper.response_method, parts.classes, parts.raw
    by_sum = method == "decision_function" or not hasattr(wrapper, "predict_proba")
    if isinstance(threshold, str):
        threshold = 0.0 if by_sum else 0.5
    parts = replace(parts, raw=None)
    if swapped := positive is not None and positive == wrapper.classes_[0]:
        parts, raw = parts.on_scale(classes[::-1], [1, 0]), raw and partial(_negated, raw)
    if len(classes) == 2 and by_sum and raw:
        parts = _from_sum(parts, raw, threshold)
    elif not by_sum and parts.scoring and 0 < threshold < 1:
        parts = parts.at_cut(threshold)
    else:
        raise Unmatched(parts.title, f"its threshold of {threshold:g} is on no score that is read")
    return parts.on_scale(classes, [1, 0]) if swapped else parts


def grades_of(amounts: Step, edges: Array, rows: Array) -> Array:
    """Return, for each of the `rows`, how many of the `edges` its amount reaches."""
    return np.searchsorted(edges, np.ravel(amounts(rows)), "right")


def graded(parts: Parts, grades: Sequence[str], edges: Array) -> Parts:
    """Return the classifier that gives a regressor's amount one of these `grades`. Each but the
    first starts at one of the `edges`."""
    assert parts.amount is not None
    if sum(len(tree.left) for tree in parts.trees) * len(grades) > _MOST_SCORES:
        raise Unmatched(parts.title, f"it is too large for {len(grades):,} grades")
    # Each grade outscores the one before by as much as the sum exceeds the edge between them.
    slopes, starts = np.arange(len(grades)), np.r_[0, list(map(parts.amount.lead, edges))]
    if not np.isfinite(starts).all():
        raise InputError(f"{parts.title} gives only positive amounts, and some outcomes lie below.")
    return replace(
        parts,
        classes=grades,
        predict=partial(grades_of, parts.amount.predict, edges),
        base=parts.base[1] * slopes - starts.cumsum(),
        trees=[tree._replace(scores=np.outer(tree.scores[:, 1], slopes)) for tree in parts.trees],
        weights=None if parts.weights is None else np.outer(parts.weights[:, 1], slopes),
    )
