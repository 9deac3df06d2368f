"""scikit-learn estimators. They need the extra: pip install ".[sklearn]"."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.space.numbers import as_printed
from bcl.space.vocabulary import OPEN, Feature, Vocabulary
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


class _CaseBased(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Columns of 0 and 1 are factors, present from 1 up; other columns are dimensions.

    After `fit`, `reasoner_` is the reasoner and `classifier_` its compiled `Classifier`.
    """

    default: Any

    def _reasoner(self, casebase: Casebase) -> Reasoner:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Take the rows of `X` as cases, with the outcomes `y`."""
        X, y = validate_data(self, X, y, dtype=float)
        X = as_printed(X)
        check_classification_targets(y)
        if type_of_target(y, input_name="y") != "binary":
            raise ValueError("Only binary classification is supported. Group the classes into two.")
        self.classes_, outcomes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The data has only one class, and two are needed.")
        if self.default is not None and self.default not in self.classes_.tolist():
            raise InputError(f"default={self.default!r} is not one of the classes.")
        commonest = np.bincount(outcomes).argmax()
        self.default_ = int(
            commonest if self.default is None else self.classes_.tolist().index(self.default)
        )
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        features = (
            (
                Feature(name)
                if np.isin(column, (0, 1)).all()
                else Feature(name, "numeric").with_values(column)
            )
            for name, column in zip(names, X.T)
        )
        vocabulary = Vocabulary(features, [str(label) for label in self.classes_])
        ranks = _ranks(vocabulary, X)
        casebase = Casebase(
            vocabulary, ranks, outcomes.astype(np.int8), np.arange(len(X)), default=self.default_
        )
        self.reasoner_ = self._reasoner(casebase)
        return self

    @property
    def classifier_(self) -> Classifier:
        """The fitted reasoner as a Boolean function."""
        check_is_fitted(self)
        return self.reasoner_.classifier

    def _outcomes(self, X: Any) -> Array:
        classifier = self.classifier_
        return classifier.outcomes(
            _ranks(
                classifier.vocabulary, as_printed(validate_data(self, X, reset=False, dtype=float))
            )
        )

    def predict(self, X: Any) -> Array:
        """The class of each row of `X`."""
        outcomes = self._outcomes(X)
        labels: Array = self.classes_[np.where(outcomes == OPEN, self.default_, outcomes)]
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
    off. A case that is not `decided` gets `default`, the commonest class unless given."""

    def __init__(self, default: Any = None, repair: bool = True) -> None:
        self.default, self.repair = default, repair

    def _reasoner(self, casebase: Casebase) -> Reasoner:
        precedent = Precedent(casebase, "result")
        return precedent.on(repair(precedent).casebase) if self.repair else precedent

    def decided(self, X: Any) -> Array:
        """Which predictions the precedents force."""
        flags: Array = self._outcomes(X) != OPEN
        return flags
