"""scikit-learn estimators. They need the extra: pip install ".[sklearn]"."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.space.vocabulary import Vocabulary
from cbr.audits.repair import repair
from cbr.casebase import Casebase
from cbr.estimators.columns import Columns, Data, declared_order
from cbr.estimators.pruning import pruned
from cbr.estimators.votes import votes
from cbr.evaluation import tuned
from cbr.reasoners.aacbr.reasoner import AACBR
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import fit
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.reasoners.scorecard.card import Odds
from cbr.reasoners.scorecard.reasoner import Scorecard
from solvers.dominance.bitsets import Array

R = TypeVar("R", bound=Reasoner)


def _along_the_data(matrix: Array, classes: Array) -> Array:
    """Order classes that have no order of their own, by the position of their means along the first
    principal component of those means."""
    means = np.array([matrix[classes == x].mean(axis=0) for x in range(classes.max() + 1)])
    means = (means - means.mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-12)
    return np.argsort(np.linalg.svd(means, full_matrices=False)[0][:, 0])


def _weights(given: object, size: int) -> Array:
    """Return the sample weights that are `given` for so many rows, or else 1 for each."""
    weights = np.ones(size) if given is None else np.asarray(given, float)
    if weights.shape != (size,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight needs a number, zero or more, for each of {size:,} rows.")
    if not weights.any():
        raise InputError("sample_weight is zero for every row. Give some row a weight.")
    return weights


class _CaseBased(ClassifierMixin, BaseEstimator, Generic[R]):  # type: ignore[misc]
    """The base of the estimators. A column of 0s and 1s is a factor, which counts as present for
    any value from 1 up. Other numeric columns are dimensions."""

    default: object = None
    max_features: int | None = None

    def _reasoners(self, casebase: Casebase, sparse: bool) -> list[R]:
        raise NotImplementedError

    def _outcomes(self, matrix: Array) -> Array:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _order(self, declared: Collection[object] | None, matrix: Array, outcomes: Array) -> Array:
        """Return the indices of `classes_` in the order of the scale, lowest first."""
        labels = self.classes_.tolist()
        if declared is not None:
            if unknown := set(labels) - set(declared):
                raise InputError(f"{unknown.pop()!r} is not among the classes.")
            return np.argsort([list(declared).index(label) for label in labels])
        if len(labels) > 2 and self.classes_.dtype.kind in "OUS":
            return _along_the_data(matrix, outcomes)
        return np.arange(len(labels))

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Take the rows of `X` as cases, with the outcomes `y`."""
        self.reasoners_ = self._reasoners(self._read(X, y)[0], issparse(X))
        return self

    def _read(self, X: Data, y: ArrayLike, sample_weight: object = None) -> tuple[Casebase, Array]:
        """Return the rows of `X` as cases with the outcomes `y`, and their weights. Rows of no
        weight are left out."""
        most, declared = self.max_features, getattr(self, "classes", None)
        declared = declared_order(y) if declared is None else declared
        if most is not None and not (isinstance(most, Integral) and most > 0):
            raise InputError(f"max_features must be None or a whole number from 1, not {most!r}.")
        columns = Columns(X, self.__sklearn_tags__().input_tags.allow_nan)
        numbers, y = check_X_y(
            columns.numbers(X),
            y,
            "csc",
            dtype=float,
            ensure_all_finite=columns.finite,
            estimator=self,
        )
        validate_data(self, X if hasattr(X, "columns") else numbers, skip_check_array=True)
        check_classification_targets(y)
        y = np.asarray(y)
        weights = _weights(sample_weight, len(y))
        if len(rows := np.flatnonzero(weights)) < len(y):
            numbers, y = numbers[rows], y[rows]
        self.classes_, outcomes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The data has only one class, and two are needed.")
        if self.default is not None and self.default not in self.classes_.tolist():
            raise InputError(f"default={self.default!r} is not one of the classes.")
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        named = getattr(self, "thresholds", None)
        columns.choose(numbers, outcomes, names, most, named if isinstance(named, Mapping) else ())
        self._columns, matrix = columns, columns.dense(numbers)
        self._scale = self._order(declared, matrix, outcomes)
        grade = np.argsort(self._scale)  # `classes_` stays sorted, as scikit-learn expects
        commonest = np.bincount(outcomes).argmax()
        default = commonest if self.default is None else self.classes_.tolist().index(self.default)
        self.default_ = int(grade[default])
        labels = [str(label) for label in self.classes_[self._scale]]
        vocabulary = Vocabulary(columns.features, labels, columns.aside)
        casebase = Casebase(
            vocabulary,
            columns.ranks(vocabulary, matrix),
            grade[outcomes].astype(np.min_scalar_type(-1 - len(grade))),
            rows,
            default=self.default_,
            blanks=np.isnan(matrix),
        )
        return casebase, weights[rows]

    @property
    def reasoner_(self) -> R:
        """The fitted reasoner. With more than two classes AA-CBR has one for each of `classes_`,
        in `reasoners_`."""
        check_is_fitted(self)
        if len(self.reasoners_) > 1:
            raise AttributeError("There is one reasoner for each class. Use reasoners_.")
        return self.reasoners_[0]

    @property
    def classifier_(self) -> Classifier:
        """The fitted reasoner as a Boolean function."""
        return self.reasoner_.classifier

    def _matrix(self, X: Data) -> Array:
        check_is_fitted(self)
        if not any(self._columns.encoders):
            finite = self._columns.finite
            numbers = validate_data(
                self, X, reset=False, accept_sparse="csc", dtype=float, ensure_all_finite=finite
            )
            return self._columns.dense(numbers)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._columns.dense(self._columns.read(X))

    def predict(self, X: Data) -> Array:
        """Return the predicted class of each row of `X`."""
        outcomes = self._outcomes(self._matrix(X))
        labels: Array = self.classes_[self._scale[outcomes]]
        return labels


class _WithCard(_CaseBased[R]):
    """The base of the estimators whose probabilities come from the scorecard in `scorecard_`."""

    scorecard_: Scorecard

    def _by_card(self, matrix: Array) -> Array:
        """Return a column for each outcome, with its probability by the scorecard."""
        card = self.scorecard_.card
        assert isinstance(card.noise, Odds)
        totals = card.totals(self._columns.ranks(card.vocabulary, matrix), np.isnan(matrix))
        return card.noise.probabilities(totals)

    def _probabilities(self, matrix: Array) -> Array:
        """Return a column for each outcome, with its probability. One that is predicted although
        the scorecard finds another likelier is put just ahead of that."""
        found, rows = self._by_card(matrix), np.arange(len(matrix))
        found[rows, self._outcomes(matrix)] = found.max(axis=1) * (1 + 1e-9)
        shares: Array = found / found.sum(axis=1, keepdims=True)
        return shares

    def predict_proba(self, X: Data) -> Array:
        """Return, for each row of `X`, the probability of each of `classes_`."""
        found: Array = self._probabilities(self._matrix(X))[:, np.argsort(self._scale)]
        return found

    def decision_function(self, X: Data) -> Array:
        """Return, for each row of `X`, the log odds of the second of two classes. With more
        classes, return the logarithm of each one's probability."""
        logs = np.log(np.maximum(self.predict_proba(X), 1e-300))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs


class AACBRClassifier(_CaseBased[AACBR]):
    """AA-CBR. `default` is the commonest class unless given. `incoherent` and `thresholds` are
    as for `AACBR`; "auto" chooses thresholds and features by cross-validation inside `fit`. Only
    the `max_features` columns that best tell the classes apart are used; None keeps all.

    Where "auto" learns thresholds, the reasoner keeps only the cases that some prediction on the
    training rows needs, unless `prune` is off. With more than two classes, each is argued against
    the rest.
    """

    _model = "aacbr"

    def __init__(
        self,
        default: object = None,
        incoherent: str = "majority",
        thresholds: str | int | Mapping[str, Sequence[float | str]] | None = "auto",
        max_features: int | None = 500,
        prune: bool = True,
    ) -> None:
        self.default, self.incoherent, self.thresholds = default, incoherent, thresholds
        self.max_features, self.prune = max_features, prune

    def _order(self, declared: Collection[object] | None, matrix: Array, outcomes: Array) -> Array:
        count = len(self.classes_)
        return super()._order(declared, matrix, outcomes) if count == 2 else np.arange(count)

    def _reasoners(self, casebase: Casebase, sparse: bool) -> list[AACBR]:
        self._whole = self._fitted(casebase, sparse)  # every case votes, even if it is pruned
        pruning = self.prune and self.thresholds == "auto"
        return [
            pruned(r) if pruning and r.thresholds and not r.cautious else r for r in self._whole
        ]

    def _fitted(self, casebase: Casebase, sparse: bool) -> list[AACBR]:
        def reasoner(cases: Casebase) -> Reasoner:
            if self.thresholds == "auto":
                return tuned(cases, self._model, sparse, incoherent=self.incoherent)
            return fit(cases, self._model, incoherent=self.incoherent, thresholds=self.thresholds)

        if len(self.classes_) == 2:
            return [cast(AACBR, reasoner(casebase))]
        against_the_rest = (
            replace(
                casebase,
                vocabulary=casebase.vocabulary.with_outcomes([f"not {label}", label]),
                outcomes=(casebase.outcomes == x).astype(np.int8),
                default=int(x == self.default_),
            )
            for x, label in enumerate(casebase.vocabulary.outcomes)
        )
        return [cast(AACBR, reasoner(cases)) for cases in against_the_rest]

    def _outcomes(self, matrix: Array) -> Array:
        if len(self.reasoners_) > 1:
            return np.asarray(self._scores(matrix).argmax(axis=1))
        return self.classifier_.outcomes(self._columns.ranks(self.reasoner_.vocabulary, matrix))

    def decision_function(self, X: Data) -> Array:
        """Return scores for the rows of `X` that agree with `predict`. Rows with the same
        prediction are ranked by the outcomes of similar cases. A score is not a probability."""
        scores = self._scores(self._matrix(X))[:, np.argsort(self._scale)]
        return scores[:, 1] - 1 if len(self.classes_) == 2 else scores

    def _scores(self, matrix: Array) -> Array:
        """Return a column of scores for each outcome: its share of the votes, plus 1 if it is
        predicted."""
        scores = []
        for reasoner, whole in zip(self.reasoners_, self._whole):
            ranks = self._columns.ranks(reasoner.vocabulary, matrix)
            shares = votes(whole.ranks, whole.casebase.outcomes, whole.rounded(ranks))
            scores.append(np.eye(2)[reasoner.classifier.outcomes(ranks)] + shares)
        return scores[0] if len(scores) == 1 else np.column_stack([s[:, 1] for s in scores])


class CautiousClassifier(AACBRClassifier):
    """cAA-CBR, with `default`, `incoherent`, `thresholds` and `max_features` as for
    `AACBRClassifier`. It chooses its own cases, so `prune` has no effect."""

    _model = "cautious"


class PrecedentClassifier(_WithCard[Precedent]):
    """The result model, under learned directions, after a smallest repair unless `repair` is
    off. A case that is not `decided` gets the class that precedent allows and that is nearest to
    a scorecard's, or to `default` if that is given. `max_features` is as for `AACBRClassifier`.

    Its probabilities are the scorecard's. Where the two disagree, the predicted class is given just
    over the probability of the scorecard's, which for two classes is even odds.

    More than two classes are ordered: by `classes`, by an ordered categorical, or as numbers.
    Other words are put in the order that the data suggests.
    """

    def __init__(
        self,
        default: object = None,
        repair: bool = True,
        classes: Collection[object] | None = None,
        max_features: int | None = None,
    ) -> None:
        self.default, self.repair, self.classes = default, repair, classes
        self.max_features = max_features

    def _reasoners(self, casebase: Casebase, sparse: bool) -> list[Precedent]:
        precedent = Precedent(casebase, "result")
        self.scorecard_ = Scorecard(casebase, amounts=False, like=precedent)
        return [precedent.on(repair(precedent).casebase) if self.repair else precedent]

    def _bounds(self, matrix: Array) -> tuple[Array, Array]:
        ranks = self._columns.ranks(self.reasoner_.vocabulary, matrix)
        return self.reasoner_.precedents.whole.anchors.bounds(ranks)

    def _outcomes(self, matrix: Array) -> Array:
        low, high = self._bounds(matrix)
        wanted = self._by_card(matrix).argmax(axis=1) if self.default is None else self.default_
        nearest: Array = np.clip(wanted, np.minimum(low, high), np.maximum(low, high))
        return nearest

    def decided(self, X: Data) -> Array:
        """Return, for each row of `X`, whether the precedents force its prediction."""
        flags: Array = np.equal(*self._bounds(self._matrix(X)))
        return flags


class ScorecardClassifier(_WithCard[Scorecard]):
    """A scorecard: whole points for each column, which never fall along its learned direction. A
    NaN is a blank. The points are in `reasoner_.card`.

    More than two classes are grades on one score. They are ordered by `classes`, or else as for
    `PrecedentClassifier`.
    """

    def __init__(self, classes: Sequence[object] | None = None) -> None:
        self.classes = classes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Data, y: ArrayLike, sample_weight: object = None) -> Self:
        """Take the rows of `X` as cases, with the outcomes `y`. Each counts as so many cases as its
        `sample_weight` says."""
        casebase, weights = self._read(X, y, sample_weight)
        self.scorecard_ = Scorecard(casebase, None if sample_weight is None else weights, False)
        self.reasoners_ = [self.scorecard_]
        return self

    def _outcomes(self, matrix: Array) -> Array:
        likeliest: Array = self._by_card(matrix).argmax(axis=1)
        return likeliest
