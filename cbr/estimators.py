"""scikit-learn estimators. They need the extra: pip install ".[sklearn]"."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.space.numbers import as_printed
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.audits.repair import repair
from cbr.casebase import Casebase
from cbr.reasoners.argumentation.model import AACBR
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.precedent.model import Precedent
from solvers.dominance.bitsets import Array


def _ranks(vocabulary: Vocabulary, matrix: Array) -> Array:
    ranks = np.zeros(matrix.shape, vocabulary.dtype, order="F")
    for index, (feature, column) in enumerate(zip(vocabulary, matrix.T)):
        if feature.kind == "factor":
            ranks[:, index] = column >= 1
        else:
            ranks[:, index] = np.searchsorted(feature.values, column) + np.searchsorted(
                feature.values, column, "right"
            )
    return ranks


def _along_the_data(matrix: Array, classes: Array) -> Array:
    """An order for classes that have none: along the line on which their means differ most."""
    means = np.array([matrix[classes == x].mean(axis=0) for x in range(classes.max() + 1)])
    means = (means - means.mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-12)
    return np.argsort(np.linalg.svd(means, full_matrices=False)[0][:, 0])


class _CaseBased(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Columns of 0 and 1 are factors, present from 1 up; other columns are dimensions.

    After `fit`, `reasoner_` is the reasoner and `classifier_` its compiled `Classifier`.
    """

    default: Any
    _graded = False

    def _reasoner(self, casebase: Casebase) -> Reasoner:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._graded
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Take the rows of `X` as cases, with the outcomes `y`."""
        declared = getattr(getattr(y, "dtype", None), "categories", None)
        declared = declared if getattr(getattr(y, "dtype", None), "ordered", True) else None
        declared = declared if getattr(self, "classes", None) is None else self.classes
        X, y = validate_data(self, X, y, dtype=float)
        X = as_printed(X)
        check_classification_targets(y)
        if type_of_target(y, input_name="y") != "binary" and not self._graded:
            raise ValueError("Only binary classification is supported. Group the classes into two.")
        self.classes_, outcomes = np.unique(y, return_inverse=True)
        if declared is not None:
            if unknown := set(self.classes_.tolist()) - set(declared):
                raise InputError(f"{unknown.pop()!r} is not among the classes.")
            places = np.array([list(declared).index(label) for label in self.classes_.tolist()])
            self._scale = np.argsort(places)
        elif len(self.classes_) > 2 and self.classes_.dtype.kind in "OUS":
            self._scale = _along_the_data(X, outcomes)
        else:
            self._scale = np.arange(len(self.classes_))
        if len(self.classes_) < 2:
            raise ValueError("The data has only one class, and two are needed.")
        if self.default is not None and self.default not in self.classes_.tolist():
            raise InputError(f"default={self.default!r} is not one of the classes.")
        commonest = np.bincount(outcomes).argmax()
        self.default_ = int(
            commonest if self.default is None else self.classes_.tolist().index(self.default)
        )
        grade = np.argsort(self._scale)  # `classes_` stays sorted, as scikit-learn expects
        outcomes, self.default_ = grade[outcomes], int(grade[self.default_])
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        features = (
            (
                Feature(name)
                if np.isin(column, (0, 1)).all()
                else Feature(name, "numeric").with_values(column)
            )
            for name, column in zip(names, X.T)
        )
        vocabulary = Vocabulary(features, [str(label) for label in self.classes_[self._scale]])
        ranks = _ranks(vocabulary, X)
        casebase = Casebase(
            vocabulary,
            ranks,
            outcomes.astype(np.min_scalar_type(-1 - len(grade))),
            np.arange(len(X)),
            default=self.default_,
        )
        self.reasoner_ = self._reasoner(casebase)
        return self

    @property
    def classifier_(self) -> Classifier:
        """The fitted reasoner as a Boolean function."""
        check_is_fitted(self)
        return self.reasoner_.classifier

    def _matrix(self, X: Any) -> Array:
        check_is_fitted(self)
        matrix = as_printed(validate_data(self, X, reset=False, dtype=float))
        return _ranks(self.reasoner_.vocabulary, matrix)

    def _outcomes(self, X: Any) -> Array:
        ranks = self._matrix(X)
        return self.classifier_.outcomes(ranks)

    def predict(self, X: Any) -> Array:
        """The class of each row of `X`."""
        outcomes = self._outcomes(X)
        labels: Array = self.classes_[self._scale[outcomes]]
        return labels


class AACBRClassifier(_CaseBased):
    """AA-CBR. `default` is the commonest class unless given. `incoherent` and `thresholds` are
    as for `AACBR`; "auto" learns them if any column is a dimension."""

    _cautious = False

    def __init__(
        self, default: Any = None, incoherent: str = "majority", thresholds: Any = "auto"
    ) -> None:
        self.default, self.incoherent, self.thresholds = default, incoherent, thresholds

    def _reasoner(self, casebase: Casebase) -> Reasoner:
        thresholds = self.thresholds
        if thresholds == "auto":
            thresholds = "learn" if casebase.vocabulary.valued else None
        return AACBR(casebase, self._cautious, self.incoherent, thresholds)


class CautiousClassifier(AACBRClassifier):
    """cAA-CBR, with `default`, `incoherent` and `thresholds` as for `AACBRClassifier`."""

    _cautious = True


class PrecedentClassifier(_CaseBased):
    """The result model, under learned directions, after a smallest repair unless `repair` is
    off. A case that is not `decided` gets the class nearest to `default` (the commonest, unless
    given) that precedent allows.

    More than two classes are ordered: by `classes`, by an ordered categorical, or as numbers.
    Other words are put in the order that the data suggests.
    """

    _graded = True

    def __init__(self, default: Any = None, repair: bool = True, classes: Any = None) -> None:
        self.default, self.repair, self.classes = default, repair, classes

    def _reasoner(self, casebase: Casebase) -> Reasoner:
        precedent = Precedent(casebase, "result")
        return precedent.on(repair(precedent).casebase) if self.repair else precedent

    def _bounds(self, X: Any) -> tuple[Array, Array]:
        ranks = self._matrix(X)
        return self.reasoner_.precedents.whole.anchors.bounds(ranks)

    def _outcomes(self, X: Any) -> Array:
        low, high = self._bounds(X)
        nearest: Array = np.clip(self.default_, np.minimum(low, high), np.maximum(low, high))
        return nearest

    def decided(self, X: Any) -> Array:
        """Which predictions the precedents force."""
        flags: Array = np.equal(*self._bounds(X))
        return flags
