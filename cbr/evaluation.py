"""Cross-validation of the models, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.space.merging import rerank
from bcl.space.vocabulary import OPEN
from cbr.casebase import Casebase
from cbr.reasoners.argumentation.thresholds import need_sklearn, numeric_matrix
from cbr.reasoners.directions import learn_directions
from cbr.reasoners.fitting import fit
from cbr.reasoners.registry import able
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress

Learner = Callable[[Casebase, Casebase], tuple[Array, int, str]]  # predictions, size and its unit


@dataclass(frozen=True)
class Score:
    """How a `model` did: its `accuracy`, with an undecided case as wrong; the share `decided`;
    its `accuracy_when_decided`; and its mean `size`, in some `unit`."""

    model: str
    accuracy: float  # over all cases: an undecided one counts as wrong
    decided: float
    accuracy_when_decided: float | None
    size: float  # the mean number of `unit`
    unit: str


def _reasoner(model: str, options: dict[str, Any]) -> Learner:
    def learn(train: Casebase, test: Casebase) -> tuple[Array, int, str]:
        if train.default is None and not train.ordered:
            train = replace(train, default=int(np.bincount(train.outcomes).argmax()))
        reasoner = fit(train, model, **options)
        if test.blanks is not None or test.vocabulary.graded:
            labels = (prediction.outcome for prediction in reasoner.predict_all(test))
            return np.array(list(map(test.vocabulary.outcome, labels))), *reasoner.size
        ranks = rerank(test.ranks, test.vocabulary, reasoner.vocabulary)
        return reasoner.classifier.outcomes(ranks), *reasoner.size

    return learn


def _tuned_tree(train: Casebase, test: Casebase) -> tuple[Array, int, str]:
    """The number of leaves is chosen by cross-validation inside the training cases."""
    need_sklearn()
    train.require_no_blanks("the tree")
    test.require_no_blanks("the tree")
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.tree import DecisionTreeClassifier

    vocabulary = learn_directions(train, ["category"])[0]
    grid = {"max_leaf_nodes": [4, 8, 16, 32, 64, 128, 256]}
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=0),
        grid,
        cv=KFold(min(3, len(train)), shuffle=True, random_state=0),
    )
    search.fit(numeric_matrix(train.with_vocabulary(vocabulary)), train.outcomes)
    return (
        search.predict(numeric_matrix(test.with_vocabulary(vocabulary))),
        search.best_estimator_.tree_.node_count,
        "nodes",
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
    """Stratified cross-validation of `models` on a `casebase`, in so many `folds` drawn from a
    `seed`.

    Directions and thresholds are learned inside each fold. `incoherent` and `thresholds` are as
    for `AACBR`. The model "tree" is a tuned decision tree, as a baseline.
    """
    casebase, models = casebase.unlearned(), [models] if isinstance(models, str) else models
    casebase = casebase.set_aside([*casebase.protected, *casebase.by])
    if not 2 <= folds <= len(casebase) - 2:
        raise InputError(
            f"{len(casebase)} cases cannot be split into {folds} folds. Use more cases or other"
            " --folds."
        )
    if not models:
        graded, complete = casebase.vocabulary.graded, casebase.blanks is None
        models = ["result"] if graded else ["reason", *["result"] * any(casebase.reasons())]
        models += ["aacbr", "cautious"] * (casebase.within is None and complete and not graded)
        models += ["tree"] * bool(find_spec("sklearn") and len(casebase.vocabulary) and complete)
    shuffled = np.random.default_rng(seed).permutation(len(casebase))
    fold = np.empty(len(casebase), int)
    fold[shuffled[np.argsort(casebase.outcomes[shuffled], kind="stable")]] = (
        np.arange(len(casebase)) % folds
    )
    scores = []
    for model in models:
        given = {"incoherent": incoherent, "thresholds": thresholds}
        options = {key: value for key, value in given.items() if model in able(key)}
        learn = _tuned_tree if model == "tree" else _reasoner(model, options)
        predicted, sizes = np.empty(len(casebase), int), []
        for held_out in range(folds):
            progress(f"evaluating {model}", held_out / folds)
            train, test = (
                casebase.take(np.flatnonzero(flags))
                for flags in (fold != held_out, fold == held_out)
            )
            predicted[fold == held_out], size, unit = learn(train, test)
            sizes.append(size)
        right, decided = (
            float((predicted == casebase.outcomes).mean()),
            float((predicted != OPEN).mean()),
        )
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
