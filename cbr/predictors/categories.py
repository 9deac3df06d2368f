"""A booster's own categories, for a file or a bare booster, which is given their codes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bcl.errors import InputError, listing
from bcl.space.vocabulary import Feature
from bcl.trained.columns import Column
from bcl.trained.model_parts import Parts
from cbr.casebase import Casebase
from cbr.predictors.matched import Matched


def coded_column(casebase: Casebase, name: str, known: Sequence[str | float]) -> Column:
    """Return the column that gives each value of a feature its place among the categories that the
    model has `known`."""
    feature, codes = _category(casebase, name), dict[int, list[int]]()
    for code, value in enumerate(known):
        with suppress(InputError):  # The casebase need not have every category.
            codes.setdefault(feature.rank(value), []).append(code)
    if odd := [str(feature.value(r)) for r in range(feature.size) if len(codes.get(r, ())) != 1]:
        raise InputError(
            f"the model has no category of {name!r}, or several, for {listing(odd)}. It knows"
            f" {listing(map(repr, known))}. Give the table as the model got it."
        )
    return Column(name, [float(codes[rank][0]) for rank in range(feature.size)])


def _category(casebase: Casebase, name: str) -> Feature:
    """Return the feature that the model takes as a category, or refuse a number."""
    feature = casebase.vocabulary[casebase.vocabulary.index(name)]
    if feature.kind == "numeric":
        raise InputError(
            f"the model takes {name!r} as a category, and it is read as a number. Declare it under"
            " `categories`."
        )
    return feature


def with_subsets(found: Matched, parts: Parts) -> Matched:
    """Add a column of 0 and 1 for each of the model's splits on a set of categories."""
    columns, narrower, blanks = list(found.columns), set(found.narrower), set(found.saw_blanks)
    for at, codes in parts.subsets:
        feature, own = _category(found.casebase, columns[at].feature), np.array(columns[at].codes)
        if (own % 1).any() or (own < 0).any() or not np.isnan(columns[at].blank):
            raise InputError(
                f"the model takes {feature.name!r} as a category, so its codes must be whole"
                " numbers from 0, and its blanks true blanks."
            )
        columns.append(Column(feature.name, np.isin(own, codes).astype(float)))
        if not set(codes) <= set(own.tolist()):
            narrower.add(feature.name)
        if feature.protected:
            blanks.add(feature.name)
    for at, known in zip(parts.categorical, parts.categories):
        if len(known) > _category(found.casebase, columns[at].feature).size:
            narrower.add(columns[at].feature)
    return replace(
        found, columns=columns, narrower=frozenset(narrower), saw_blanks=frozenset(blanks)
    )
