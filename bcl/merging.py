"""Bringing two vocabularies together, and rows from one into another."""

from dataclasses import replace

import numpy as np

from bcl.errors import InputError
from bcl.vocabulary import Feature, Vocabulary
from solvers.bitsets import Array


def rerank(ranks: Array, old: Vocabulary, new: Vocabulary) -> Array:
    """Stored rows in another vocabulary. Factors that only `new` has are absent."""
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


def merged(first: Vocabulary, second: Vocabulary, factors: bool = True) -> Vocabulary:
    """A vocabulary with the features and values of both, and the sides of the first.

    Without `factors`, those that only the second has are left out.
    """
    features: list[Feature] = []
    for feature in first:
        other = second[second.index(feature.name)] if feature.name in second else None
        if other is None or other is feature or other.kind == feature.kind == "factor":
            pass
        elif other.kind == feature.kind == "numeric":
            feature = feature.knowing(other.values)
        elif "numeric" in (other.kind, feature.kind):
            raise InputError(f"{feature.name!r} is a number in only one of the two casebases.")
        elif feature.kind == "category" and not set(other.values) <= set(feature.values):
            feature = replace(
                feature, values=tuple(dict.fromkeys([*feature.values, *other.values]))
            )
        features.append(feature)
    extra = [feature for feature in second if feature.name not in first]
    for feature in [*extra, *(f for f in first if f.name not in second)]:
        if feature.kind != "factor":
            raise InputError(
                f"only one of the two casebases has {feature.name!r}. Give it in both."
            )
    return first.with_features(features + extra * factors)
