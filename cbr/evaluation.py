"""Cross-validation of the models, side by side."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, cast

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.options import option
from bcl.space.merging import rerank
from bcl.space.vocabulary import OPEN
from cbr.audits.clusters import clusters
from cbr.casebase import Casebase
from cbr.frames import Entries
from cbr.phrases import count
from cbr.reasoners.aacbr.reasoner import AACBR, LEARNED
from cbr.reasoners.aacbr.thresholds import (
    LEAVES,
    Thresholds,
    need_sklearn,
    nested_thresholds,
    numeric_matrix,
)
from cbr.reasoners.base import Reasoner
from cbr.reasoners.custom import is_users
from cbr.reasoners.directions import learn_directions
from cbr.reasoners.fitting import fit
from cbr.reasoners.registry import taking
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time, progress

if TYPE_CHECKING:
    from sklearn.model_selection import GridSearchCV

Learned = tuple[Array, int, str]  # predictions, and the model's size with its unit
Answer = tuple[Array, Array, int, str]  # a fold's real outcomes, and then what was learned
Learner = Callable[[Casebase, Casebase], Learned]
_TUNED_FROM = 100  # cases; with fewer, the folds cannot tell the options apart; a guess
_TREE_SIZES = (2, 4, 6, 8, 12, 16, 32, 64)  # leaves; a guess


@dataclass(frozen=True)
class Score:
    """The cross-validated score of one `model`.

    `accuracy` counts an undecided case as wrong. `decided` is the share of cases decided, and
    `accuracy_when_decided` the accuracy on those. `size` is the model's mean size, in some `unit`.
    `balanced_accuracy` is the mean of its accuracies on the cases of each outcome.
    """

    model: str
    accuracy: float
    decided: float
    accuracy_when_decided: float | None
    size: float
    unit: str
    balanced_accuracy: float


def _folds(casebase: Casebase, folds: int, seed: int) -> Iterator[tuple[Casebase, Casebase]]:
    """Yield the training cases and the held-out cases of each fold, stratified by outcome. Rows
    that are not independent stay together, if there are enough such clusters."""
    together = clusters(casebase)
    units = together.codes if together and together.count >= folds else np.arange(len(casebase))
    outcomes = casebase.outcomes[np.unique(units, return_index=True)[1]]
    shuffled = np.random.default_rng(seed).permutation(len(outcomes))
    fold = np.empty(len(outcomes), int)
    fold[shuffled[np.argsort(outcomes[shuffled], kind="stable")]] = np.arange(len(fold)) % folds
    fold = fold[units]
    for at in range(folds):
        check_time()
        yield casebase.take(np.flatnonzero(fold != at)), casebase.take(np.flatnonzero(fold == at))


def _predicted(reasoner: Reasoner, test: Casebase) -> Array:
    if test.blanks is not None or test.vocabulary.graded or is_users(reasoner):
        labels = (prediction.outcome for prediction in reasoner.predict_all(test))
        return np.array(list(map(test.vocabulary.outcome, labels)))
    return reasoner.classifier.outcomes(rerank(test.ranks, test.vocabulary, reasoner.vocabulary))


def _narrowed(casebase: Casebase, used: set[str]) -> Casebase:
    """Return the `casebase` with only the features `used`. It is left whole if it has constraints,
    which may name other features, or if none is used."""
    if casebase.constraints or not used:
        return casebase
    vocabulary = casebase.vocabulary.with_features(f for f in casebase.vocabulary if f.name in used)
    return casebase.with_vocabulary(vocabulary)


def tuned(casebase: Casebase, model: str, coarsen: bool = False, **options: object) -> Reasoner:
    """Fit an AA-CBR `model` with these `options`, choosing its thresholds by cross-validation
    inside the `casebase`.

    If every feature is a factor, using no thresholds is one of the choices, unless `coarsen` is
    set.
    """

    def make(cases: Casebase, thresholds: Thresholds | int | None) -> Reasoner:
        return fit(cases, model, thresholds=thresholds, **options)

    plain = [] if coarsen or casebase.vocabulary.valued else [None]
    if len(casebase) < _TUNED_FROM:
        return make(casebase, thresholds=None if plain else LEAVES)

    def right(train: Casebase, test: Casebase) -> Iterator[int]:
        """Yield the number of correct predictions for each choice of thresholds. One tree gives the
        thresholds of all the choices."""
        whole = cast(AACBR, make(train, None))
        if plain:
            yield int(np.count_nonzero(_predicted(whole, test) == test.outcomes))
        train = whole.casebase.with_vocabulary(learn_directions(whole.casebase, LEARNED)[0])
        nested, last, count = nested_thresholds(train, _TREE_SIZES, whole.default), None, 0
        train = _narrowed(train, {name for name, cuts in nested[-1].items() if cuts})
        for thresholds in ({name: own[name] for name in train.vocabulary.names} for own in nested):
            if thresholds != last:
                last, predicted = thresholds, _predicted(make(train, thresholds), test)
                count = int(np.count_nonzero(predicted == test.outcomes))
            yield count

    totals = np.sum([list(right(*fold)) for fold in _folds(casebase, 3, 0)], axis=0)
    accuracy = dict(zip((*plain, *_TREE_SIZES), (totals / len(casebase)).tolist()))
    # A larger tree must earn its size: take the first choice within a standard error of the best.
    best = max(accuracy.values())
    enough = best - (best * (1 - best) / len(casebase)) ** 0.5
    return make(casebase, thresholds=next(k for k, own in accuracy.items() if own >= enough))


def _reasoner(
    model: object, options: dict[str, object], train: Casebase, test: Casebase
) -> Learned:
    if train.default is None and not train.ordered:
        train = replace(train, default=int(np.bincount(train.outcomes).argmax()))
    options = {key: value for key, value in options.items() if model in taking(key)}
    tuning = options.get("thresholds") == "auto"
    if tuning:
        del options["thresholds"]
    make: Callable[..., Reasoner] = tuned if tuning and find_spec("sklearn") else fit
    reasoner = make(train, model, **options)
    return _predicted(reasoner, test), *reasoner.size


def _majority(train: Casebase, test: Casebase) -> Learned:
    outcomes, counts = np.unique(train.outcomes, return_counts=True)
    return np.full(len(test), outcomes[counts.argmax()]), 1, "outcome"


def _require_numbers(name: str, *casebases: Casebase) -> None:
    need_sklearn()
    for casebase in casebases:
        casebase.require_no_blanks(name)
        if not len(casebase.vocabulary):
            raise InputError(f"{name} needs at least one feature.")


def tree_search(cases: int) -> "GridSearchCV":
    """Return an unfitted decision tree that chooses its number of leaves by cross-validation.
    `cases` is the number of training cases."""
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.tree import DecisionTreeClassifier

    return GridSearchCV(
        DecisionTreeClassifier(random_state=0),
        {"max_leaf_nodes": [4, 8, 16, 32, 64, 128, 256]},
        cv=KFold(min(3, cases), shuffle=True, random_state=0),
    )


def _tree(train: Casebase, test: Casebase) -> Learned:
    _require_numbers("the tree", train, test)
    vocabulary = learn_directions(train, ["category"])[0]
    known, asked = (numeric_matrix(cases.with_vocabulary(vocabulary)) for cases in (train, test))
    search = tree_search(len(train)).fit(known, train.outcomes)
    return search.predict(asked), search.best_estimator_.tree_.node_count, "nodes"


def _logistic(train: Casebase, test: Casebase) -> Learned:
    _require_numbers("logistic regression", train, test)
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    if not np.ptp(train.outcomes):  # scikit-learn refuses a single class
        return _majority(train, test)[0], 1, "weights"
    categories = [feature.kind == "category" for feature in train.vocabulary]
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), categories), remainder=StandardScaler()
    )
    model = make_pipeline(columns, regression := LogisticRegression(max_iter=1000))
    model.fit(numeric_matrix(train), train.outcomes)
    size = regression.coef_.size + regression.intercept_.size
    return model.predict(numeric_matrix(test)), size, "weights"


_BASELINES: dict[str, Learner] = {"tree": _tree, "logistic": _logistic, "majority": _majority}


@checking_types
def evaluate(
    casebase: Casebase,
    models: object = (),
    folds: int = 5,
    seed: int = 0,
    incoherent: str = "majority",
    thresholds: object = "auto",
) -> Entries[Score]:
    """Return a score for each of the `models` on a `casebase`, by stratified cross-validation in so
    many `folds`, drawn with a `seed`. A model is a name or a reasoner of your own, as for `fit`.

    Directions and thresholds are learned inside each fold. `incoherent` and `thresholds` are as
    for `AACBR`; "auto" tunes the thresholds, if scikit-learn is installed. The baselines are
    "tree" (a tuned decision tree), "logistic" (regression) and "majority" (the commonest outcome).
    """
    *_, scores = fold_by_fold(casebase, models, folds, seed, incoherent, thresholds)
    return scores


def _score(name: str, answers: list[Answer]) -> Score:
    """Return the score of the model with this `name`, from its `answers` in some folds."""
    outcomes, predictions, sizes, units = zip(*answers)
    true, predicted = np.concatenate(outcomes), np.concatenate(predictions)
    right, decided = float((predicted == true).mean()), float((predicted != OPEN).mean())
    balanced = float(np.mean([(predicted[true == x] == x).mean() for x in np.unique(true)]))
    when_decided, size = right / decided if decided else None, float(np.mean(sizes))
    return Score(name, right, decided, when_decided, size, units[0], balanced)


def fold_by_fold(
    casebase: Casebase,
    models: object,
    folds: int,
    seed: int,
    incoherent: str = "majority",
    thresholds: object = "auto",
) -> Iterator[Entries[Score]]:
    """Yield, after each fold, the scores on the cases that have been held out so far. The last are
    those of `evaluate`, whose arguments these are."""
    casebase = casebase.without_courts().unlearned()
    models = list(models) if isinstance(models, list | tuple) else [models]
    casebase = casebase.set_aside([*casebase.protected, *casebase.by])
    asked = casebase.origin.asked
    if asked and {"median", "mode"} & set(asked.fill.values()):
        raise InputError(
            "a median or mode of the whole table has seen the held-out cases. Give"
            f" {option('fill')} a value, or add {option('missing', 'drop')}."
        )
    if not 2 <= folds <= len(casebase) - 2:
        raise InputError(
            f"{count(len(casebase), 'case')} cannot be split into {folds} folds. Use more cases or"
            f" other {option('folds')}."
        )
    if (together := clusters(casebase)) and together.count < folds:
        raise InputError(
            f"{folds} folds need as many clusters, and the cases have {together.count}. Use more"
            f" cases or other {option('folds')}."
        )
    if not models:
        graded, complete = casebase.vocabulary.graded, casebase.blanks is None
        models = ["result"] if graded else ["reason"]
        if not graded and any(casebase.reasons()):
            models += ["result"]
        if casebase.within is None and complete and not graded:
            models += ["aacbr", "cautious"]
        if complete and casebase.model not in (*models, "reason", "aacbr"):
            models += [casebase.model]
        numeric = find_spec("sklearn") and len(casebase.vocabulary) and complete
        models += list(_BASELINES) if numeric else ["majority"]
    options = {"incoherent": incoherent, "thresholds": thresholds}
    names = [m if isinstance(m, str) else fit(casebase.take([0]), m).title for m in models]
    answers: list[list[Answer]] = [[] for _ in models]
    for at, (train, test) in enumerate(_folds(casebase, folds, seed)):
        for model, name, own in zip(models, names, answers):
            progress(f"evaluating {name}", at / folds)
            baseline = _BASELINES.get(model) if isinstance(model, str) else None
            learn = baseline or partial(_reasoner, model, options)
            with warnings.catch_warnings():
                # Many grades are a scale of amounts, and the reader's notes have said so already.
                warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
                own.append((test.outcomes, *learn(train, test)))
        yield Entries(casebase, list(map(_score, names, answers)), kind=Score)
