"""From what a user gives as a predictor to one checked way of running it on a casebase."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from bcl.circuits.encoding import proposition
from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, listing
from bcl.options import option
from bcl.space.merging import merged
from bcl.space.states import State
from bcl.space.vocabulary import OPEN
from bcl.trained.classifier import TrainedModel
from bcl.trained.columns import Column
from bcl.trained.deciding import graded, grades_of
from bcl.trained.model_parts import (
    Parts,
    Unmatched,
    after_step,
    as_percent,
    from_cut,
    no_probabilities,
    placed,
    unnamed,
)
from bcl.trained.reading import is_scikit, parts_of
from bcl.trained.thresholds import splits
from cbr.casebase import Casebase
from cbr.predictors import binding
from cbr.predictors.black_box import Running
from cbr.predictors.categories import coded_column, with_subsets
from cbr.predictors.confirming import confirm
from cbr.predictors.dummies import check_dummies, check_names
from cbr.predictors.encoders import encoded_values, pandas_categories
from cbr.predictors.matched import Doubt, Matched
from cbr.predictors.spelling import Spelling, spelling, text_was_meant
from cbr.predictors.table_cells import Cell, as_number, blank_cells
from cbr.predictors.units import (
    check_by_running,
    check_order,
    check_units,
    percent_columns,
    sets_code_apart,
)
from solvers.dominance.bitsets import Array

_CODES = 20  # distinct numbers, beyond which a column of text holds quantities; a guess
_TRIED = 200  # cases on which a way of writing the cells is tried; a guess


@dataclass(frozen=True)
class Stated:
    """What the user says of a model: its `codes` for text, the outcomes of its `classes`, its
    `cut`, and its real `predictions` for the cases."""

    codes: binding.Codes = field(default_factory=dict)
    classes: Sequence[str] | None = None
    cut: float | None = None
    predictions: Sequence[Cell] | None = None

    @property
    def probability(self) -> float | None:
        """The `cut`, for a model whose score is a probability."""
        if self.cut is not None and not 0 < self.cut < 1:
            raise no_cut(self.cut)
        return self.cut


def no_cut(cut: object) -> InputError:
    """Return the refusal of a `cut` that is no probability."""
    return InputError(f"a cut is a probability between 0 and 1, and {cut!r} is not.")


def _match_columns(
    title: str,
    names: Sequence[str],
    merits: Casebase,
    whole: Casebase,
    codes: binding.Codes,
    takes_text: bool = False,
    categories: Mapping[int, Sequence[str | float]] | None = None,
) -> tuple[Matched, list[binding.Source]]:
    """Match a model's columns by their `names`. If it `takes_text`, the matrix holds its ranks.
    It may have kept the `categories` of some columns."""
    own = binding.own_columns(whole)
    guessed = list(names) == unnamed(len(names)) and not set(names) <= set(own)
    if guessed and len(own) != len(names):
        raise InputError(
            f"the model has {len(names)} columns with no names, and the casebase has"
            f" {len(own)}. Train it on a frame with names, or leave others out with"
            f" {option('ignore')}."
        )
    sources = binding.sources(own if guessed else names, whole)
    casebase, columns = binding.with_columns(merits, whole, sources), []
    for at, (name, value) in enumerate(sources):
        feature = casebase.vocabulary[casebase.vocabulary.index(name)]
        if categories and at in categories:
            columns.append(coded_column(casebase, name, categories[at]))
        elif takes_text and feature.kind != "numeric" and value is None and name not in codes:
            columns.append(Column(name, range(feature.size)))
        else:
            columns.append(binding.column(casebase, name, value, codes))
    unknown = binding.unknown_values(casebase, sources)
    found = Matched(title, casebase, columns, unknown_values=unknown)
    if guessed:
        note = f"The model's columns have no names, and are taken to be: {', '.join(own)}."
        found = replace(found.noting(note), guessed="columns")
    for name, values in unknown.items():
        found = found.noting(
            f"The model also knows {name} {listing(values)}, which the casebase lacks. To cover"
            " that, list all the values under `categories`."
        )
    return check_names(found, names, sources), sources


def _match_classes(
    found: Matched, labels: Sequence[str], given: Sequence[str] | None
) -> tuple[Matched, list[int]]:
    """Return the outcome that each class is, and add a note if that is not by its name."""
    vocabulary = found.casebase.vocabulary
    if given is not None:
        numbers = list(map(vocabulary.outcome, given))
        if not len(set(numbers) - {OPEN}) == len(numbers) == len(labels):
            raise InputError(
                f"the model has the classes {listing(labels)}. Give {option('classes')} an outcome"
                " for each."
            )
        return found, numbers
    numbers, outcomes = binding.outcome_numbers(labels, vocabulary), vocabulary.outcomes
    if [outcomes[x] for x in numbers] != list(labels):
        pairs = ", ".join(f"{own} as {outcomes[x]}" for own, x in zip(labels, numbers))
        how = " in the order of the outcomes" if numbers == sorted(numbers) else ""
        found = found.noting(f"The model's classes are read{how}: {pairs}.")
        if found.guessed == "nothing":
            found = replace(found, guessed="classes")
    return found, numbers


def _alike(found: Matched, other: Matched) -> bool:
    """Return whether two readings of a model give every case the same outcome."""
    return bool((found.outcomes(found.casebase) == other.outcomes(found.casebase)).all())


def _require_alike(found: Matched, other: Matched, name: str) -> None:
    """Refuse a model that answers otherwise when a feature's cells are written in `other` ways."""
    if not _alike(found, other):
        raise InputError(
            f"the table writes one value of {name!r}, or its blanks, in several ways, and the model"
            " tells them apart. Write it in one way, and train the model again."
        )


def _with_blank(found: Matched, at: int, blank: float) -> Matched:
    columns = list(found.columns)
    columns[at] = columns[at]._replace(blank=blank)
    return replace(found, columns=columns)


def _with_blank_codes(
    found: Matched, sources: Sequence[binding.Source], cuts: Mapping[int, Array]
) -> Matched:
    """Give the model a code for a blank, such as -1, as the table has it. A model that had true
    blanks in its training gets a true blank. If its `cuts` show neither, that is a doubt."""
    for at, (name, value) in enumerate(sources):
        codes = np.array(list(map(as_number, blank_cells(found.casebase, name))))
        if value is not None or name in found.saw_blanks or np.isnan(codes).all():
            continue
        plain, (found, *others) = found, (_with_blank(found, at, code) for code in codes.tolist())
        for other in others:
            _require_alike(found, other, name)
        if np.isnan(codes[0]):
            continue
        text = f"The model is given a blank {name!r} as {codes[0]:g}."
        shown = not found.takes_missing or sets_code_apart(found, at, cuts.get(at, np.zeros(0)))
        if shown or _alike(found, plain):
            found = found.noting(text)
        else:
            text += " If it was trained on true blanks, give a table that has those."
            found = found.doubting(Doubt(text, "columns"))
    return found


def _confirmed(found: Matched, stated: Stated, outcome_of: dict[str, int]) -> Matched:
    """Check a reading against any real predictions, and drop the doubts that they settle."""
    if stated.predictions is None:
        return found
    found = confirm(found, stated.predictions, outcome_of)
    if found.confirmed:
        return replace(found, doubts=[doubt for doubt in found.doubts if doubt.about == "nothing"])
    return found


def _match_grades(found: Matched, stated: Stated) -> tuple[Matched, list[str], Array]:
    """Return a regressor's outcomes and the amounts at which they start, and say so in a note."""
    labels, edges = binding.grades(found.casebase.vocabulary, stated.classes, stated.cut)
    starts = listing((f"{label} from {edge:g}" for label, edge in zip(labels[1:], edges)), 6)
    rule = f"read as {labels[0]}, or as {starts}"
    found = replace(found, limits=[*found.limits, f"with its amount {rule}"])
    return found.noting(f"The model's amount is {rule}."), labels, edges


def _deciding(parts: Parts, found: Matched, numbers: Sequence[int], stated: Stated) -> Parts:
    """Return the `parts` with their classes as the outcomes with these `numbers`, and at any cut
    that is `stated`."""
    vocabulary = found.casebase.vocabulary
    if parts.amount:
        parts = graded(parts, *binding.grades(vocabulary, stated.classes, stated.cut))
    parts = parts.on_scale(vocabulary.outcomes, numbers)
    return parts if parts.amount or stated.probability is None else parts.at_cut(stated.probability)


def _running(found: Matched, parts: Parts) -> Matched:
    """Return the model that predicts and scores as these `parts` do."""
    if parts.scoring is None:
        return replace(found, predict=parts.predict)
    return replace(found, predict=parts.predict, score=parts.scoring.higher, cut=parts.scoring.cut)


def _provable(found: Matched, parts: Parts) -> Matched:
    """Add the classifier of these `parts`, of which things can be proved."""
    casebase = found.casebase
    schema = casebase.origin.schema
    for name in sorted(found.saw_blanks.intersection(schema.fill if schema else ())):
        text = f"The model takes a blank {name!r} in its own way, but is given the filled values."
        found = found if found.confirmed else found.doubting(Doubt(text))
    complete = slice(None) if casebase.blanks is None else ~casebase.blanks.any(axis=1)
    model = TrainedModel(parts, found.inputs, casebase.constraint, casebase.ranks[complete])
    return replace(found, casebase=casebase.with_vocabulary(model.vocabulary), classifier=model)


def _match_readable(parts: Parts, merits: Casebase, whole: Casebase, stated: Stated) -> Matched:
    """Match a model whose trees or weights can be read."""
    kept = dict(zip(parts.categorical, parts.categories))
    found, sources = _match_columns(
        parts.title, parts.names, merits, whole, stated.codes, False, kept
    )
    labels, known, predict = parts.classes, found.casebase.vocabulary, parts.predict
    if parts.amount:
        found, labels, edges = _match_grades(found, stated)
        predict = partial(grades_of, parts.amount.predict, edges)
    found, numbers = _match_classes(found, labels, stated.classes)
    outcome_of, cuts = dict(zip(labels, numbers)), splits(parts)
    found = replace(
        found.doubting(*map(Doubt, parts.doubts)),
        predict=predict,
        takes_missing=parts.takes_missing,
        saw_blanks=frozenset(sources[at][0] for at in parts.saw_blanks),
    )
    found = check_dummies(_with_blank_codes(found, sources, cuts), parts, sources, cuts)
    found, percent = percent_columns(found, cuts if parts.trees else None)
    # A casebase keeps a number of 32 bits as it prints, and the model got it as it was.
    single = [at for at, index in enumerate(found.inputs.indices) if known[index].single]
    parts = _deciding(parts, found, numbers, stated).in_32_bits(single).in_percent(percent)
    found = _confirmed(_running(found, parts), stated, outcome_of)
    cuts = {at: own for at, own in splits(parts).items() if at < len(sources)}
    found = check_order(check_units(found, parts, sources, cuts), parts)
    found, parts = with_subsets(found, parts), parts.taking_subsets()
    return _provable(_running(found, parts), parts)


def _reordered(
    classifier: Classifier, numbers: Sequence[int], size: int, state: State
) -> list[int]:
    """Return the literals of a `classifier`'s outcomes at a `state`, placed at these `numbers` on a
    scale of this `size`."""
    own = dict(zip(numbers, classifier.outcomes_at(state.seen_as(classifier.vocabulary))))
    return [state.circuit.any([own[x]] if x in own else []) for x in range(size)]


def _match_classifier(
    classifier: Classifier, merits: Casebase, whole: Casebase, stated: Stated
) -> Matched:
    """Match a `Classifier`, which is its own real model."""
    if stated.cut is not None:
        raise InputError("a cut needs a model that gives scores. Leave the cut out.")
    own = classifier.vocabulary
    binding.sources(own.names, whole)
    casebase = binding.with_columns(merits, whole, [(name, None) for name in own.names])
    known = casebase.vocabulary
    vocabulary = merged(
        known, known.with_features([*own, *(f for f in known if f.name not in own)])
    )
    casebase = casebase.with_vocabulary(vocabulary)
    found = Matched("the classifier", casebase, [Column(name) for name in own.names])
    found, numbers = _match_classes(found, own.outcomes, stated.classes)
    outcomes = partial(_reordered, classifier, numbers, len(known.outcomes))

    def domain(state: State) -> int:
        return state.circuit.and_(
            classifier.exists_at(state.seen_as(own)), proposition(casebase.constraint, state)
        )

    model = Classifier(vocabulary, outcomes, domain, None, casebase.ranks)
    return _confirmed(replace(found, classifier=model), stated, dict(zip(own.outcomes, numbers)))


def _first_layer(model: object) -> object:
    """Return the part of a `model` that gets its rows first."""
    if not is_scikit(model):
        return model
    from bcl.trained.wrappers import first_layer  # It imports scikit-learn, which is slow to load.

    return first_layer(model)


def _names(model: object) -> list[str] | None:
    """Return the names of the columns that a `model` was fitted on, if they had any."""
    found = getattr(
        model, "feature_names_in_", getattr(_first_layer(model), "feature_names_in_", ())
    )
    # LightGBM makes names up for a matrix.
    names = list(map(str, found))
    return None if names[:1] in ([], ["Column_0"]) else names


def _spellings(
    found: Matched, owner: object, names: Sequence[str], singly: bool, text_up_to: float
) -> dict[str, Spelling]:
    """Return how to write each of the columns with these `names` for the model."""
    features, casebase = [column.feature for column in found.columns], found.casebase
    first = _first_layer(owner)
    categorical = pandas_categories(first, names, features, casebase)
    known, spellings = encoded_values(owner, _names(owner) or names) | categorical, {}
    for name, column in zip(names, found.columns):
        if column.codes is None or isinstance(column.codes, range):
            spellings[name] = spelling(
                casebase,
                column.feature,
                text_up_to=text_up_to,
                frame=not singly,
                known=known.get(name, ()),
                categorical=name in categorical,
            )
        else:
            spellings[name] = Spelling({}, [None if singly else np.nan])
    return spellings


def _runnable(
    found: Matched,
    owner: object,
    outcome_of: Mapping[str, int],
    stated: Stated,
    edges: Array | None,
    spellings: Mapping[str, Spelling] | None,
) -> Matched:
    """Add the functions that run the model on cells with these `spellings`. A regressor's outcomes
    start at the `edges`."""
    call, vocabulary = getattr(owner, "predict", owner), found.casebase.vocabulary
    assert callable(call)  # `parts_of` refuses anything else
    singly = call is owner
    running, score = Running(found.title, spellings, singly), None
    if edges is not None:
        grades = partial(grades_of, partial(running, call), edges)
        return replace(found, predict=partial(placed, grades, np.array([*outcome_of.values()])))
    cut = stated.probability
    if not vocabulary.graded and singly and cut is not None:
        score = partial(running.scores, call, 1)
    elif not vocabulary.graded and hasattr(owner, "predict_proba"):
        higher = list(outcome_of.values() or (0, 1)).index(1)
        score = partial(running.scores, owner.predict_proba, higher)
    if cut is None:
        predict = partial(running.outcomes, call, vocabulary, outcome_of)
        return replace(found, predict=predict, score=score)
    if score is None:
        raise no_probabilities(found.title)
    return replace(found, predict=partial(from_cut, score, cut), score=score, cut=cut)


def _choose_spellings(
    casebase: Casebase,
    spelt: Callable[[float], dict[str, Spelling]],
    runnable: Callable[[Mapping[str, Spelling]], Matched],
) -> dict[str, Spelling]:
    """Choose how the cells are written. Where the table holds numbers as text, the model is tried
    on the likeliest types first, and gets others if it raises."""
    limits = (_CODES, 0, np.inf) if text_was_meant(casebase) else (0, _CODES, np.inf)

    def runs(tried: Mapping[str, Spelling]) -> bool:
        try:
            runnable(tried).outcomes(casebase.take(range(min(_TRIED, len(casebase)))))
        except InputError:
            return False
        return True

    spellings = next(filter(runs, map(spelt, limits)), None) or spelt(0)
    found = runnable(spellings)
    for name, own in spellings.items():
        for other in own.others():
            _require_alike(found, runnable(spellings | {name: other}), name)
    return spellings


def _match_by_running(
    model: object, read: Parts | str, merits: Casebase, whole: Casebase, stated: Stated
) -> Matched:
    """Match a model that is run on the table's cells. If the parts of its final estimator were
    `read`, its steps are folded into them. Otherwise `read` says why it can only be run."""
    owner = (
        getattr(model, "__self__", model) if getattr(model, "__name__", "") == "predict" else model
    )
    singly, own = not hasattr(owner, "predict"), binding.own_columns(whole)
    title, names = (
        getattr(owner, "__name__", type(owner).__name__),
        own if singly else _names(owner),
    )
    dropped, regresses = set[str](), False
    if is_scikit(owner):
        from sklearn.base import is_regressor

        from bcl.trained.wrappers import dropped_columns

        dropped, regresses = dropped_columns(owner), is_regressor(owner)
        names = names and [name for name in names if name not in dropped]
    width = getattr(
        owner, "n_features_in_", getattr(_first_layer(owner), "n_features_in_", len(own))
    )
    asked = unnamed(width) if names is None else names
    found, sources = _match_columns(title, asked, merits, whole, stated.codes, names is not None)
    found = replace(found, casebase=binding.taking_also(found.casebase, dropped))
    labels, edges = (
        list(map(str, getattr(owner, "classes_", range(len(stated.classes or ()))))),
        None,
    )
    if regresses:
        found, labels, edges = _match_grades(found, stated)
    found = replace(found, why_not=read if isinstance(read, str) else "its steps are not yet read")
    found, numbers = _match_classes(found, labels, stated.classes)
    outcome_of = dict(zip(labels, numbers))
    runnable = partial(_runnable, found, owner, outcome_of, stated, edges)
    if names is None:
        found, spellings, as_text = _with_blank_codes(runnable(None), sources, {}), None, []
    else:
        spelt = partial(_spellings, found, owner, names, singly)
        spellings = _choose_spellings(found.casebase, spelt, runnable)
        as_text = [at for at, own in enumerate(spellings.values()) if own.textual]
        found = runnable(spellings)
    found, percent = percent_columns(found, None, as_text)
    if percent and found.predict is not None:
        before = partial(partial, after_step, as_percent, percent)
        score = found.score and before(found.score)
        found = replace(found, predict=before(found.predict), score=score)
    found = _confirmed(found, stated, outcome_of)
    if not singly and _first_layer(owner) is owner and not hasattr(owner, "steps"):
        check_by_running(found)
    if not is_scikit(owner) or (_first_layer(owner) is owner and isinstance(read, str)):
        return found
    from cbr.predictors.pipelines import fold, trace

    try:
        traced = trace(owner, found, Running(title, spellings, singly), percent)
        found = replace(found, ignored=traced.ignored)
        if isinstance(read, str):
            return found
        known, parts, cuts = fold(found, traced, _deciding(read, found, numbers, stated))
        known = _running(known.doubting(*map(Doubt, parts.doubts)), parts)
        return _provable(check_order(check_units(known, parts, sources, cuts), parts), parts)
    except Unmatched as refusal:
        return replace(found, why_not=read if isinstance(read, str) else refusal.why)


def bind(model: object, merits: Casebase, whole: Casebase, stated: Stated) -> Matched:
    """Match a `model` to the `whole` casebase, of which precedents see only the `merits`."""
    if isinstance(model, TrainedModel) and not (model.parts.prepared or model.parts.amount):
        allowed = {at for at, column in enumerate(model.reads.columns) if column.missing}
        parts = replace(model.parts, saw_blanks=model.parts.saw_blanks | allowed)
        return _match_readable(parts, merits, whole, stated)
    if isinstance(model, Classifier):
        return _match_classifier(model, merits, whole, stated)
    try:
        parts, direct = parts_of(model)
        if direct:
            return _match_readable(parts, merits, whole, stated)
    except Unmatched as refusal:
        return _match_by_running(model, refusal.why, merits, whole, stated)
    return _match_by_running(model, parts, merits, whole, stated)
