"""Cross-validation of the models, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.merging import rerank
from bcl.vocabulary import OPEN
from cbr.argumentation.model import AACBR
from cbr.argumentation.thresholds import need_sklearn, numeric_matrix
from cbr.casebase import Casebase
from cbr.precedent.directions import learn_directions
from cbr.precedent.model import Precedent
from cbr.reasoner import fit
from solvers.bitsets import Array
from solvers.limits import progress

Learner = Callable[[Casebase, Casebase], tuple[Array, int]]  # (predictions, the model's size)


@dataclass(frozen=True)
class Score:
    model: str
    accuracy: float  # over all cases: an undecided one counts as wrong
    decided: float
    accuracy_when_decided: float | None
    size: float  # the mean number of `unit`
    unit: str


def _reasoner(model: str, options: dict[str, Any]) -> Learner:
    def learn(train: Casebase, test: Casebase) -> tuple[Array, int]:
        if train.default is None and not train.ordered:
            train = replace(train, default=int(np.bincount(train.outcomes).argmax()))
        reasoner = fit(train, model, **options)
        outcomes = reasoner.classifier.outcomes(
            rerank(test.ranks, test.vocabulary, reasoner.vocabulary)
        )
        if isinstance(reasoner, AACBR):
            return outcomes, len(reasoner.framework.connected)
        assert isinstance(reasoner, Precedent)
        return outcomes, len(reasoner.landmarks(0)) + len(reasoner.landmarks(1))

    return learn


def _tuned_tree(train: Casebase, test: Casebase) -> tuple[Array, int]:
    """The number of leaves is chosen by cross-validation inside the training cases."""
    need_sklearn()
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.tree import DecisionTreeClassifier

    vocabulary = learn_directions(train, ["category"])[0]
    grid = {"max_leaf_nodes": [4, 8, 16, 32, 64, 128, 256]}
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=0),
        grid,
        cv=KFold(min(3, len(train)), shuffle=True, random_state=0),
    )
    search.fit(numeric_matrix(train.over(vocabulary)), train.outcomes)
    return (
        search.predict(numeric_matrix(test.over(vocabulary))),
        search.best_estimator_.tree_.node_count,
    )


@checking_types
def evaluate(
    casebase: Casebase,
    models: Sequence[str] = (),
    folds: int = 5,
    seed: int = 0,
    incoherent: str = "keep",
    thresholds: Any = None,
) -> list[Score]:
    """Stratified cross-validation. Directions and thresholds are learned inside each fold.

    The model "tree" is a tuned decision tree, as a baseline.
    """
    casebase, models = casebase.unlearned(), [models] if isinstance(models, str) else models
    if not 2 <= folds <= len(casebase) - 2:
        raise InputError(
            f"{len(casebase)} cases cannot be split into {folds} folds. Use more cases or other"
            " --folds."
        )
    if not models:
        models = ["reason", *["result"] * any(casebase.reasons())]
        models += ["aacbr", "cautious"] * (casebase.within is None)
        models += ["tree"] * bool(find_spec("sklearn") and len(casebase.vocabulary))
    shuffled = np.random.default_rng(seed).permutation(len(casebase))
    fold = np.empty(len(casebase), int)
    fold[shuffled[np.argsort(casebase.outcomes[shuffled], kind="stable")]] = (
        np.arange(len(casebase)) % folds
    )
    scores = []
    for model in models:
        arguing = model in ("aacbr", "cautious")
        options = {"incoherent": incoherent, "thresholds": thresholds} if arguing else {}
        learn = _tuned_tree if model == "tree" else _reasoner(model, options)
        predicted, sizes = np.empty(len(casebase), int), []
        for held_out in range(folds):
            progress(f"evaluating {model}", held_out / folds)
            train, test = (
                casebase.take(np.flatnonzero(flags))
                for flags in (fold != held_out, fold == held_out)
            )
            predicted[fold == held_out], size = learn(train, test)
            sizes.append(size)
        right, decided = (
            float((predicted == casebase.outcomes).mean()),
            float((predicted != OPEN).mean()),
        )
        unit = "arguments" if arguing else "nodes" if model == "tree" else "landmarks"
        scores.append(
            Score(
                model,
                right,
                decided,
                right / decided if decided else None,
                float(np.mean(sizes)),
                unit,
            )
        )
    return scores
