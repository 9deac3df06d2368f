"""Reasons why a proof about a trained model would show less than its reader takes it to."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from bcl.errors import InputError, listing
from bcl.options import option
from bcl.space.vocabulary import OPEN
from bcl.trained.classifier import TrainedModel
from cbr.predictors.binding import plain
from cbr.predictors.held import Held
from cbr.predictors.matched import Doubt
from solvers.dominance.bitsets import Array

_MANY = 20  # cases that are all alike in something, from which that is no accident; a guess
_CHANCE = 1e-4  # below which a group does not share a value by accident; a guess


def left_out(held: Held, blank: Sequence[str] = ()) -> list[str]:
    """Return the clauses of a scope that say what a proof about a `held` model leaves out: values,
    blanks and other cuts. The proof does cover the features in `blank` being missing."""
    matched, parts = held.matched, []
    for name, values in matched.unknown_values.items():
        parts.append(f"with {name} other than {listing(values)}")
    if names := sorted(matched.narrower.difference(matched.unknown_values)):
        parts.append(f"with only the casebase's values of {listing(names, 20)}")
    parts += matched.limits
    if blank:
        parts.append(f"with no value missing except in {listing(blank, 20)}")
    elif matched.takes_missing or held.casebase.blanks is not None:
        parts.append("with no value missing")
    if held.cut is not None:
        parts.append(f"at a cut of {held.cut:g}")
    elif isinstance(matched.classifier, TrainedModel) and not matched.classifier.parts.amount:
        parts.append("where the class with the highest score wins")
    return parts


def _clause(doubt: Doubt) -> str:
    return doubt.text[0].lower() + doubt.text[1:].removesuffix(".")


def misfed(held: Held) -> str:
    """Return why the model may get other numbers than its user gives it, or else "". Then not even
    a counterexample shows anything."""
    return next((_clause(own) for own in held.matched.doubts if own.about == "columns"), "")


def doubted(held: Held, protected: Sequence[str] | None = None, pairwise: bool = False) -> str:
    """Return why a proof may not be about the user's model, or else "".

    A `pairwise` proof is that the model is monotone or, if some features are `protected`, that
    they change nothing. Fewer doubts bear on such a proof than on any other.
    """
    harmless = {"nothing"} if protected is None else {"nothing", "classes"}
    # Other units keep the order of a column's values, which is all that a pair depends on.
    bounded = held.casebase.constraints or any(feature.domain for feature in held.vocabulary)
    if pairwise and not bounded:
        harmless.add("units")
    for doubt in held.doubts:
        if doubt.about not in harmless:
            return _clause(doubt)
    for name in protected or ():
        index = held.vocabulary.index(name) if name in held.vocabulary else None
        if name in held.matched.narrower or (
            index is not None and index in held.read and held.vocabulary[index].size < 2
        ):
            return (
                f"the model knows values of {name} that the casebase lacks, and these were not"
                " tried. List all the values under `categories`"
            )
        if other := _computed_from(held, name, protected or ()):
            return (
                f"the model reads {other}, which seems to be computed from {name}, and so would"
                " change with it. Protect that column too"
            )
    return ""


def _computed_from(held: Held, name: str, varied: Sequence[str]) -> str | None:
    """Return a column that the model reads, and that the data show to follow from the column
    `name`. It is constant in each large group; or it is constant in one, and is named after that
    column or is a product with another group's dummy."""
    members = defaultdict(list)
    with suppress(InputError):  # a protected fact may be one that no case has
        for row, value in enumerate(held.given.column(name)):
            members[value].append(row)
    groups = [rows for rows in members.values() if len(rows) >= _MANY]
    for index in held.read if len(groups) > 1 else ():
        other, ranks = held.vocabulary.names[index], held.casebase.ranks[:, index]
        if other in varied or not np.ptp(ranks[np.concatenate(groups)]):
            continue
        fixed = [not np.ptp(ranks[rows]) for rows in groups]
        if all(fixed) or (any(fixed) and f"_{plain(name)}_" in f"_{plain(other)}_"):
            return other
        if any(fixed):
            inside = np.concatenate(list(compress(groups, np.logical_not(fixed))))
            if _is_product(held, index, inside, np.concatenate(list(compress(groups, fixed)))):
                return other
    return None


def _is_product(held: Held, index: int, inside: Array, outside: Array) -> bool:
    """Return whether the feature at `index` looks like a product with a dummy that is 1 in the rows
    `inside`. It has one value in those `outside`; and inside, it never has that value, or else it
    copies a feature that varies outside too."""
    ranks = held.casebase.ranks
    shared = (ranks[inside, index] == ranks[outside[0], index]).mean()
    if np.ptp(ranks[outside, index]) or shared ** len(outside) > _CHANCE:
        return False
    orders = [np.unique(own, return_inverse=True)[1] for own in ranks[inside].T]
    varying = compress(orders, np.ptp(ranks[outside], axis=0))
    return not shared or any(np.array_equal(own, orders[index]) for own in varying)


def _one_answer(held: Held, answer: str) -> str:
    if held.cut is None:
        return f"the model {answer}, so a proof would show nothing"
    return (
        f"at a cut of {held.cut:g} the model {answer}, so a proof would show nothing. Give the cut"
        f" that is really used, with {option('cut')}"
    )


def constant_on_cases(held: Held, by_form: bool = False) -> str:
    """Return why a proof is empty because the model gives all the cases one answer, or else "".

    If they were all decided that way too, a proof `by_form` still says something, and so does any
    proof beside just a few cases.
    """
    answers = held.own_outcomes[held.own_outcomes != OPEN]
    if len(np.unique(answers)) != 1:
        return ""
    if (held.casebase.outcomes == answers[0]).all() and (by_form or len(answers) < _MANY):
        return ""
    label = held.vocabulary.outcomes[answers[0]]
    return _one_answer(held, f"says {label} for every one of the {len(answers):,} cases")


def constant(held: Held, by_form: bool = False) -> str:
    """Return why a proof is empty because the model gives one answer for all the cases, or in every
    situation, or else "". `by_form` is as in `constant_on_cases`."""
    if why := constant_on_cases(held, by_form):
        return why
    if held.matched.classifier is None:
        return ""
    seen = set(held.own_outcomes.tolist()) - {OPEN}
    for x in range(len(held.vocabulary.outcomes)):
        if len(seen) < 2 and x not in seen and held.classifier.reach((), [x]):
            seen.add(x)
    if len(seen) > 1 or (seen and held.classifier.reach((), [OPEN])):
        return ""
    return _one_answer(held, "gives one answer everywhere")
