"""Bringing two vocabularies together, and rows from one into another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bcl.errors import InputError, listing
from bcl.space.vocabulary import Feature, Vocabulary
from solvers.dominance.bitsets import Array


def rerank(ranks: Array, old: Vocabulary, new: Vocabulary) -> Array:
    """Return rows of `ranks` in the `old` vocabulary as ranks in the `new` one. Factors that only
    `new` has are absent."""
    if old is new:
        return ranks
    result = np.zeros((len(ranks), len(new)), new.dtype, order="F")
    for column, feature in enumerate(old):
        if feature.name in new:
            index = new.index(feature.name)
            if feature.kind == new[index].kind and feature.values is new[index].values:
                result[:, index] = ranks[:, column]
            else:
                result[:, index] = new[index].ranks_of(feature)[ranks[:, column]]
    return result


def _unknown(feature: Feature, other: Feature) -> list[str]:
    """Return the values of `other` that `feature` has under no spelling."""
    found = []
    for value in map(
        other.value, range(other.size if other.kind == "factor" or len(other.values) else 0)
    ):
        try:
            feature.rank(value)
        except InputError:
            found.append(str(value))
    return found


def _merged_scale(own: Feature, other: Feature, unknown: list[str]) -> tuple[str, ...]:
    """Return the values of `own` with the `unknown` ones among them. Refuse if the `other` scale
    leaves their places in doubt."""
    theirs = list(other.values if other.kind == "ordered" and not other.learned_from else ())
    shared = [own.rank(value) for value in theirs if value not in unknown]
    if shared[:1] > shared[-1:] or (len(shared) == 1 and {own.side, other.side} == {0, 1}):
        theirs.reverse()
    values, waiting, last = list[str](), list[str](), -1
    for value in [*theirs, None]:
        if value in unknown:
            waiting.append(str(value))
            continue
        rank = own.size if value is None else own.rank(value)
        if not theirs or rank <= last or (waiting and rank > last + 1):
            raise InputError(
                f"only one side has {listing(map(repr, unknown))} as a value of {own.name!r}, and"
                " its place on the other's scale is not clear. Declare one scale in both."
            )
        values += [*waiting, *own.values[last + 1 : rank + 1]]
        waiting, last = [], rank
    return tuple(values)


def _with_values_of(feature: Feature, other: Feature) -> Feature:
    if other is feature or other.kind == feature.kind == "factor":
        return feature
    if other.kind == feature.kind == "numeric":
        if other.domain != feature.domain:
            raise InputError(
                f"the two casebases declare different ranges for {feature.name!r}. Make them alike."
            )
        return feature.with_values(other.values)
    if "numeric" in (other.kind, feature.kind):
        raise InputError(
            f"{feature.name!r} is a number in only one casebase. Declare it under `dimensions`."
        )
    if not (unknown := _unknown(feature, other)):
        return feature
    if feature.kind == "factor" or other.kind == "factor":
        raise InputError(f"{feature.name!r} is a factor in only one of the two casebases.")
    if feature.kind == "category":
        return replace(feature, values=(*feature.values, *unknown))
    return replace(feature, values=_merged_scale(feature, other, unknown))


def merged_scale(first: Sequence[str], second: Sequence[str]) -> Sequence[str]:
    """Return the grades of both scales if each is of rising numbers, and otherwise those of the
    `first`, without the `second`."""
    try:
        own, other = np.array(first, float), np.array(second, float)
    except ValueError:
        return first
    if max(len(own), len(other)) < 3 or any((np.diff(s) <= 0).any() for s in (own, other)):
        return first
    labels = dict(zip([*other.tolist(), *own.tolist()], [*second, *first]))
    return [labels[value] for value in sorted(labels)]


def merged(first: Vocabulary, second: Vocabulary, factors: bool = True) -> Vocabulary:
    """Return a vocabulary with the features and values of both, and the sides of the `first`.

    Without `factors`, those that only the `second` has are left out.
    """
    features = [
        _with_values_of(f, second[second.index(f.name)]) if f.name in second else f for f in first
    ]
    extra = [f for f in second if f.name not in first and f.name not in first.aside]
    for feature in [*extra, *(f for f in first if f.name not in second)]:
        if feature.kind != "factor":
            raise InputError(
                f"only one of the two casebases has {feature.name!r}. Give it in both."
            )
    scale = merged_scale(first.outcomes, second.outcomes)
    return first.with_features(features + extra if factors else features).with_outcomes(scale)
