"""Checks that a column which is taken for 0 and 1, or for the codes of a category, is that."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bcl.errors import InputError, listing
from bcl.trained.model_parts import Parts
from cbr.predictors.binding import Source, own_columns
from cbr.predictors.matched import Doubt, Matched
from cbr.predictors.table_cells import blank_flags
from solvers.dominance.bitsets import Array

_PRODUCT = {"x", "*", "×", ":", "&", "times", "interaction"}
_DERIVED = "If it is computed from other columns, give a function that does so and runs the model."


def _words(text: str) -> str:
    """Return the words and the signs of a product in a name, each between spaces."""
    return " ".join(["", *re.findall(r"[^\W_]+|[*×:&]", text.casefold()), ""])


def check_names(matched: Matched, names: Sequence[str], sources: Sequence[Source]) -> Matched:
    """Refuse a name like sex_M_x_income, which is a product and no third sex, and doubt one that
    may be."""
    casebase = matched.casebase
    table = casebase.origin.table
    columns = table.frame.columns if table else own_columns(casebase)
    for own, (name, value) in zip(names, sources):
        if value not in matched.unknown_values.get(name, ()):
            continue
        feature, words = casebase.vocabulary[casebase.vocabulary.index(name)], _words(str(value))
        values = ("0", "1", "yes", "true") if feature.kind == "factor" else feature.values
        # "No phone service" is an ordinary value beside "No".
        has_value = any(_words(known) in words for known in values if known.casefold() != "no")
        has_column = any(
            _words(other) in words or (len(other) > 3 and other.casefold() in words)
            for other in columns
            if other != name
        )
        has_sign = len(words.split()) > 1 and not _PRODUCT.isdisjoint(words.split())
        if has_value + has_column + has_sign > 1:
            raise InputError(
                f"the model reads {own!r}, which looks like a product of columns, and not like a"
                f" value of {name!r}. {_DERIVED} If it is a value, list them all under"
                " `categories`."
            )
        if has_value or has_column:
            text = (
                f"The model's {own!r} may be computed from other columns, since no case has that"
                f" value of {name!r}. If it is a value, list them all under `categories`."
            )
            matched = matched.doubting(Doubt(text, "columns"))
    return matched


def _tested_together(parts: Parts, dummies: set[int], suspect: int) -> bool:
    """Say whether a tree tests the `suspect` where another of the `dummies` is 1, or the reverse.
    Of one category's dummies, the others are then 0, and no tree would test them."""
    for tree in parts.trees:
        if suspect not in tree.column[tree.left >= 0]:
            continue
        stack = [(0, -1)]  # a node, and the dummy that is 1 there
        while stack:
            node, one = stack.pop()
            if tree.left[node] >= 0:
                column = int(tree.column[node])
                if column in dummies and one not in (-1, column) and suspect in (one, column):
                    return True
                stack.append((tree.left[node], one))
                stack.append((tree.right[node], column if column in dummies else one))
    return False


def check_dummies(
    matched: Matched, parts: Parts, sources: Sequence[Source], cuts: dict[int, Array]
) -> Matched:
    """Refuse a model whose `cuts` show that a column named like race_Asian is no dummy."""
    narrower = set(matched.narrower)
    for at, (name, value) in enumerate(sources):
        if value is None:
            continue
        own, where = parts.names[at], cuts.get(at, np.zeros(0))
        lead = f"the model's {own!r} was taken to be 1 where {name} is {value}, and 0 elsewhere"
        if len(odd := where[(where < 0) | (where >= 1)]):
            raise InputError(
                f"{lead}, but the model splits it at {odd[-1]:.6g}. {_DERIVED} Give such a function"
                " too if the column was scaled, or came in a sparse matrix."
            )
        used = len(where) if parts.weights is None else np.ptp(parts.weights[at])
        if not used or value not in matched.unknown_values.get(name, ()):
            continue
        siblings = {other for other, source in enumerate(sources) if source[0] == name}
        if _tested_together(parts, siblings, at):
            raise InputError(f"{lead}, but it can be 1 beside another value of {name}. {_DERIVED}")
        narrower.add(name)
    return replace(matched, narrower=frozenset(narrower))


def check_codes(matched: Matched, name: str, codes: Array, cuts: Array) -> Matched:
    """Refuse a model that never splits a factor or a category between the `codes` that we give.
    A column with one value shows nothing: an amount that is always 0 is read as a factor."""
    casebase = matched.casebase
    ranks = casebase.ranks[~blank_flags(casebase, name), casebase.vocabulary.index(name)]
    between = (codes.min() <= cuts) & (cuts < codes.max())
    if not between.any() and len(np.unique(ranks)) > 1 and not matched.confirmed:
        raise InputError(
            f"the model splits {name!r} at {listing((f'{cut:.6g}' for cut in cuts), 3)}, and never"
            f" between the numbers that the table gives it: {listing(f'{x:g}' for x in codes)}."
            " It was trained on other codes, on scaled ones, or on a sparse matrix. Give the table"
            " as the model got it or, in Python, give `codes` or the whole pipeline."
        )
    return matched if between.all() else replace(matched, narrower=matched.narrower | {name})
