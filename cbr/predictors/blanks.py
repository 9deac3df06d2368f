"""Two ways to make a blank part of a model's situations, so that it is reasoned about exactly.

For a search, a factor says that a feature is missing, and the feature keeps its order. For
explaining one case, "missing" is a value of the feature, so that no made-up number is cited.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bcl.errors import InputError
from bcl.space.vocabulary import Feature
from bcl.trained.cases import flag_of
from bcl.trained.classifier import TrainedModel
from bcl.trained.columns import Inputs
from bcl.trained.thresholds import splits
from cbr.predictors.matched import Matched
from cbr.predictors.table_cells import blank_flags
from solvers.dominance.bitsets import Array


def with_flags(matched: Matched, names: Sequence[str]) -> Matched:
    """Return the model with a factor "NAME is missing" for each of these features."""
    casebase, model = matched.casebase, matched.classifier
    if isinstance(model, TrainedModel):
        model = model.allowing_missing(names)
        vocabulary = model.vocabulary
    else:
        flags = (Feature(flag_of(name)) for name in names)
        vocabulary = casebase.vocabulary.with_features([*casebase.vocabulary, *flags])
    casebase = casebase.with_vocabulary(vocabulary)
    ranks = casebase.ranks.copy()
    for name in names:
        ranks[:, vocabulary.index(flag_of(name))] = blank_flags(casebase, name)
    columns = [
        column._replace(missing=flag_of(column.feature)) if column.feature in names else column
        for column in matched.columns
    ]
    casebase = replace(casebase, ranks=ranks)
    return replace(matched, casebase=casebase, columns=columns, classifier=model)


def can_name_blank(matched: Matched, name: str) -> bool:
    """Say whether `with_blank_values` can take this feature. A linear model's numbers cannot be
    listed."""
    model = matched.classifier
    if not isinstance(model, TrainedModel) or not matched.takes_blank(name):
        return False
    return model.vocabulary.index(name) not in model.ensemble.continuous


def word_for_blank(feature: Feature) -> str:
    """Return the value by which an explanation says that a `feature` is blank."""
    taken = feature.kind != "numeric" and "missing" in map(str.casefold, feature.values)
    return "(blank)" if taken else "missing"


def _representatives(matched: Matched, model: TrainedModel, index: int) -> tuple[list[int], Array]:
    """Group the ranks of a number by the model's splits. Return a rank for each group, which is a
    real case's if any lies there, and each rank's group."""
    feature, places = model.vocabulary[index], np.equal(matched.inputs.indices, index)
    groups = np.arange(feature.size) if places.any() else np.zeros(feature.size, int)
    if model.parts.trees and places.any():
        at = int(places.argmax())
        numbers = matched.inputs.numbers(at, groups)
        above = np.searchsorted(splits(model.parts).get(at, []), numbers)
        groups = np.unique(above, return_inverse=True)[1]
    real = np.zeros(feature.size, bool)
    real[matched.casebase.ranks[~blank_flags(matched.casebase, feature.name), index]] = True
    members = np.split(np.arange(feature.size), np.flatnonzero(np.diff(groups)) + 1)
    choices = (own[real[own]] if real[own].any() else own for own in members)
    return [int(own[len(own) // 2]) for own in choices], groups


def with_blank_values(matched: Matched, names: Sequence[str]) -> Matched:
    """Return the model in which each of these features is a category, whose last value is a blank.
    A number keeps one value between each two of the model's splits."""
    casebase, model = matched.casebase, matched.classifier
    assert isinstance(model, TrainedModel)
    if tied := sorted(set(names).intersection(casebase.constraint.names())):
        raise InputError(f"the case's {tied[0]!r} is blank, and a constraint names it. Give it.")
    features, columns = list(casebase.vocabulary), list(matched.columns)
    ranks = casebase.ranks.astype(int)
    blanks = np.zeros(ranks.shape, bool) if casebase.blanks is None else casebase.blanks.copy()
    for index in casebase.vocabulary.indices(names):
        old = features[index]
        kept, groups = list(range(old.size)), np.arange(old.size)
        if old.kind == "numeric":
            kept, groups = _representatives(matched, model, index)
        values = ["no", "yes"] if old.kind == "factor" else [str(old.value(r)) for r in kept]
        values.append(word_for_blank(old))
        features[index] = Feature(
            old.name, "category", None, values, old.description, old.alias, protected=old.protected
        )
        for at in np.flatnonzero(np.equal(matched.inputs.indices, index)).tolist():
            codes = np.r_[matched.inputs.numbers(at, np.array(kept)), columns[at].blank]
            columns[at] = columns[at]._replace(codes=codes)
        ranks[:, index] = np.where(blanks[:, index], len(kept), groups[ranks[:, index]])
        blanks[:, index] = False
    vocabulary = casebase.vocabulary.with_features(features)
    ranks = ranks.astype(vocabulary.dtype)
    inputs = Inputs(vocabulary, columns, model.reads.far)
    model = TrainedModel(model.parts, inputs, model.constraint, ranks[~blanks.any(axis=1)])
    casebase = replace(casebase, vocabulary=vocabulary, ranks=ranks, blanks=blanks)
    casebase = casebase.with_vocabulary(model.vocabulary)
    return replace(matched, casebase=casebase, columns=columns, classifier=model)
