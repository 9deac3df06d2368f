"""From what a user gives as a predictor to one way of running it on a casebase's situations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from bcl.circuits.encoding import proposition
from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, listing
from bcl.space.merging import merged
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Vocabulary
from bcl.trained.columns import Column, Inputs
from bcl.trained.model import TrainedModel
from bcl.trained.parts import Parts, Unmatched, unnamed
from bcl.trained.reading import parts_of
from cbr.casebase import Casebase
from cbr.reasoners.trained import binding
from cbr.reasoners.trained.running import Running, spellings
from solvers.dominance.bitsets import Array

Classes = Sequence[str] | None  # the outcomes that a user gives for a model's classes


@dataclass(frozen=True, eq=False)
class Matched:
    """A predictor with a `title`, and the `casebase` with each column that it reads.

    The real model's `predict` takes those `columns`. Proofs need its `classifier`; `why_not` says
    why there is none. `notes` tell what was assumed in matching it to the casebase. It
    has columns for some `unknown_values`, which no situation has.
    """

    title: str
    casebase: Casebase
    columns: Sequence[Column]
    predict: Callable[[Array], Array] | None
    takes_missing: bool = False
    classifier: Classifier | None = None
    why_not: str = ""
    notes: Sequence[str] = ()
    unknown_values: Mapping[str, Sequence[str]] = field(default_factory=dict)


def _read(
    title: str,
    names: Sequence[str],
    merits: Casebase,
    whole: Casebase,
    codes: binding.Codes,
    takes_text: bool = False,
) -> Matched:
    """With its columns, and no way to predict yet. If it `takes_text`, that is given as ranks."""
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
    casebase, columns = binding.with_columns(merits, whole, sources), []
    for name, value in sources:
        feature = casebase.vocabulary[casebase.vocabulary.index(name)]
        text = takes_text and feature.kind != "numeric" and value is None and name not in codes
        columns.append(
            Column(name, range(feature.size)) if text else binding.column(feature, value, codes)
        )
    unknown = binding.unknown_values(casebase.vocabulary, sources)
    notes += [
        f"The model also knows {name} {listing(values)}, which the casebase lacks. To cover that,"
        " list all the values under `categories`."
        for name, values in unknown.items()
    ]
    return Matched(title, casebase, columns, None, notes=notes, unknown_values=unknown)


def _classes(
    labels: Sequence[str], vocabulary: Vocabulary, given: Classes
) -> tuple[list[int], list[str]]:
    """The outcome that each is, and a note if that is not by its name."""
    if given is not None:
        numbers = list(map(vocabulary.outcome, given))
        if not len(set(numbers) - {OPEN}) == len(numbers) == len(labels):
            raise InputError(
                f"the model has the classes {listing(labels)}. Give `classes` an outcome for each."
            )
        return numbers, []
    numbers, outcomes = binding.outcome_numbers(labels, vocabulary), vocabulary.outcomes
    pairs = ", ".join(f"{own} as {outcomes[x]}" for own, x in zip(labels, numbers))
    how = " in the order of the outcomes" if numbers == sorted(numbers) else ""
    renamed = [outcomes[x] for x in numbers] != list(labels)
    return numbers, [f"The model's classes are read{how}: {pairs}."] * renamed


def _imported(
    parts: Parts, merits: Casebase, whole: Casebase, codes: binding.Codes, classes: Classes
) -> Matched:
    found = _read(parts.title, parts.names, merits, whole, codes)
    casebase, known = found.casebase, found.casebase.vocabulary
    numbers, notes = _classes(parts.classes, known, classes)
    inputs = Inputs(known, found.columns)
    # A casebase keeps a number of 32 bits as it prints, and the model got it as it was.
    single = [at for at, index in enumerate(inputs.indices) if known[index].single]
    parts = parts.on_scale(known.outcomes, numbers).in_32_bits(single)
    real = (
        casebase.ranks if casebase.blanks is None else casebase.ranks[~casebase.blanks.any(axis=1)]
    )
    model = TrainedModel(parts, inputs, casebase.constraint, real)
    return replace(
        found,
        casebase=casebase.with_vocabulary(model.vocabulary),
        predict=parts.predict,
        takes_missing=parts.takes_missing,
        classifier=model,
        notes=[*found.notes, *notes],
    )


def _reordered(
    classifier: Classifier, numbers: Sequence[int], size: int, state: State
) -> list[int]:
    own = dict(zip(numbers, classifier.outcomes_at(state.seen_as(classifier.vocabulary))))
    return [state.circuit.any([own[x]] if x in own else []) for x in range(size)]


def _as_is(classifier: Classifier, merits: Casebase, whole: Casebase, classes: Classes) -> Matched:
    """It is its own real model."""
    own = classifier.vocabulary
    binding.sources(own.names, whole)
    casebase = binding.with_columns(merits, whole, [(name, None) for name in own.names])
    known = casebase.vocabulary
    vocabulary = merged(
        known, known.with_features([*own, *(f for f in known if f.name not in own)])
    )
    numbers, _ = _classes(own.outcomes, known, classes)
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
    model: Any,
    refusal: Unmatched,
    merits: Casebase,
    whole: Casebase,
    codes: binding.Codes,
    classes: Classes,
) -> Matched:
    owner = (
        getattr(model, "__self__", model) if getattr(model, "__name__", "") == "predict" else model
    )
    singly, own = not hasattr(owner, "predict"), binding.own_columns(whole)
    title = getattr(owner, "__name__", type(owner).__name__)
    names = own if singly else getattr(owner, "feature_names_in_", None)
    names = None if names is None else list(names)
    asked = unnamed(getattr(owner, "n_features_in_", len(own))) if names is None else names
    found = _read(title, asked, merits, whole, codes, takes_text=names is not None)
    known = found.casebase.vocabulary
    labels = [
        spellings(known[known.index(c.feature)], whole) if isinstance(c.codes, range) else None
        for c in found.columns
    ]
    stated = list(map(str, getattr(owner, "classes_", range(len(classes or ())))))
    numbers, notes = _classes(stated, known, classes)
    call = owner if singly else owner.predict
    running = Running(title, call, known, names, labels, singly, dict(zip(stated, numbers)))
    return replace(found, predict=running, why_not=refusal.why, notes=[*found.notes, *notes])


def bind(
    model: Any, merits: Casebase, whole: Casebase, codes: binding.Codes, classes: Classes
) -> Matched:
    """`merits` is the `whole` casebase as precedents see it."""
    if isinstance(model, Classifier) and not isinstance(model, TrainedModel):
        return _as_is(model, merits, whole, classes)
    try:
        parts = model.parts if isinstance(model, TrainedModel) else parts_of(model)
    except Unmatched as refusal:
        return _run(model, refusal, merits, whole, codes, classes)
    return _imported(parts, merits, whole, codes, classes)
