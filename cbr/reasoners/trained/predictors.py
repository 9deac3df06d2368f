"""From what a user gives as a predictor to one way of running it on a casebase's situations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from bcl.circuits.encoding import proposition
from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.space.merging import merged
from bcl.space.states import State
from bcl.trained.columns import Column, Inputs
from bcl.trained.model import TrainedModel
from bcl.trained.parts import Parts, Unmatched, unnamed
from bcl.trained.reading import parts_of
from cbr.casebase import Casebase
from cbr.reasoners.trained import binding
from cbr.reasoners.trained.running import Running, spellings
from solvers.dominance.bitsets import Array


@dataclass(frozen=True, eq=False)
class Matched:
    """A predictor with a `title`, and the `casebase` with each column that it reads.

    The real model's `predict` takes those `columns`. Proofs need its `classifier`; `why_not` says
    why there is none. `notes` tell what was assumed in matching it to the casebase.
    """

    title: str
    casebase: Casebase
    columns: Sequence[Column]
    predict: Callable[[Array], Array] | None
    takes_missing: bool = False
    classifier: Classifier | None = None
    why_not: str = ""
    notes: Sequence[str] = ()


def _read(
    names: Sequence[str], merits: Casebase, whole: Casebase, codes: binding.Codes
) -> tuple[Casebase, list[Column], list[str]]:
    notes, own = [], binding.own_columns(whole)
    if list(names) == unnamed(len(names)) and not set(names) <= set(own):
        if len(own) != len(names):
            raise InputError(
                f"the model has {len(names)} columns with no names, and the casebase has"
                f" {len(own)}. Train it on a frame with names, or leave others out with --ignore."
            )
        names = own
        notes.append(f"The model's columns have no names, and are taken to be: {', '.join(own)}.")
    sources = binding.sources(names, whole)
    casebase = binding.with_columns(merits, whole, [name for name, _ in sources])
    features = (casebase.vocabulary[casebase.vocabulary.index(name)] for name, _ in sources)
    return casebase, [binding.column(f, v, codes) for f, (_, v) in zip(features, sources)], notes


def _imported(parts: Parts, merits: Casebase, whole: Casebase, codes: binding.Codes) -> Matched:
    casebase, columns, notes = _read(parts.names, merits, whole, codes)
    outcomes = casebase.vocabulary.outcomes
    numbers = binding.outcome_numbers(parts.classes, casebase.vocabulary)
    if [outcomes[x] for x in numbers] != list(parts.classes):
        pairs = (f"{own} as {outcomes[x]}" for own, x in zip(parts.classes, numbers))
        notes.append(
            f"The model's classes are read in the order of the outcomes: {', '.join(pairs)}."
        )
    parts = parts.on_scale(outcomes, numbers)
    inputs = Inputs(casebase.vocabulary, columns)
    real = (
        casebase.ranks if casebase.blanks is None else casebase.ranks[~casebase.blanks.any(axis=1)]
    )
    model = TrainedModel(parts, inputs, casebase.constraint, real)
    casebase = casebase.with_vocabulary(model.vocabulary)
    return Matched(
        parts.title, casebase, columns, parts.predict, parts.takes_missing, model, "", notes
    )


def _reordered(
    classifier: Classifier, numbers: Sequence[int], size: int, state: State
) -> list[int]:
    own = dict(zip(numbers, classifier.outcomes_at(state.seen_as(classifier.vocabulary))))
    return [state.circuit.any([own[x]] if x in own else []) for x in range(size)]


def _as_is(classifier: Classifier, merits: Casebase, whole: Casebase) -> Matched:
    """It is its own real model."""
    own = classifier.vocabulary
    binding.sources(own.names, whole)
    casebase = binding.with_columns(merits, whole, own.names)
    known = casebase.vocabulary
    vocabulary = merged(
        known, known.with_features([*own, *(f for f in known if f.name not in own)])
    )
    numbers = binding.outcome_numbers(own.outcomes, known)
    outcomes = partial(_reordered, classifier, numbers, len(known.outcomes))

    def domain(state: State) -> int:
        return state.circuit.and_(
            classifier.exists_at(state.seen_as(own)), proposition(casebase.constraint, state)
        )

    casebase = casebase.with_vocabulary(vocabulary)
    model = Classifier(vocabulary, outcomes, domain, None, casebase.ranks)
    return Matched(
        "the classifier", casebase, [Column(name) for name in own.names], None, False, model
    )


def _run(
    model: Any, refusal: Unmatched, merits: Casebase, whole: Casebase, codes: binding.Codes
) -> Matched:
    owner = (
        getattr(model, "__self__", model) if getattr(model, "__name__", "") == "predict" else model
    )
    singly, own = not hasattr(owner, "predict"), binding.own_columns(whole)
    title = getattr(owner, "__name__", type(owner).__name__)
    names = own if singly else getattr(owner, "feature_names_in_", None)
    if names is None:
        width = getattr(owner, "n_features_in_", len(own))
        casebase, columns, notes = _read(unnamed(width), merits, whole, codes)
        labels: list[Any] = []
    else:
        sources = binding.sources(names := list(names), whole)
        casebase = binding.with_columns(merits, whole, [name for name, _ in sources])
        columns, labels, notes = [], [], []
        for name, value in sources:
            feature = casebase.vocabulary[casebase.vocabulary.index(name)]
            as_text = feature.kind != "numeric" and value is None and name not in codes
            labels.append(spellings(feature, whole) if as_text else None)
            columns.append(
                Column(name, range(feature.size))
                if as_text
                else binding.column(feature, value, codes)
            )
    running = Running(
        title, owner if singly else owner.predict, casebase.vocabulary, names, labels, singly
    )
    return Matched(title, casebase, columns, running, why_not=refusal.why, notes=notes)


def bind(model: Any, merits: Casebase, whole: Casebase, codes: binding.Codes) -> Matched:
    """`merits` is the `whole` casebase as precedents see it."""
    if isinstance(model, Classifier) and not isinstance(model, TrainedModel):
        return _as_is(model, merits, whole)
    try:
        parts = model.parts if isinstance(model, TrainedModel) else parts_of(model)
    except Unmatched as refusal:
        return _run(model, refusal, merits, whole, codes)
    return _imported(parts, merits, whole, codes)
