"""Checks that a model was trained on a table's numbers as they are, and not on scaled ones.

An honest model may come from a larger or another table, so its splits need not all lie among the
values of this one. It is refused where the numbers are of another magnitude, or where it fits the
decisions much better once they are scaled. Weaker evidence is a doubt.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice
from typing import Literal

import numpy as np

from bcl.errors import InputError
from bcl.options import either
from bcl.trained.model_parts import Parts, Step, after_step, as_percent
from bcl.trained.thresholds import LARGEST
from cbr.predictors.binding import Source
from cbr.predictors.dummies import check_codes
from cbr.predictors.matched import Doubt, Matched
from cbr.predictors.table_cells import blank_flags, in_percent
from solvers.dominance.bitsets import Array

# These are judgements, which the tests try on both honest and scaled models.
_FEW, _MANY = 8, 20  # cases, below which a range says little, and from which it is telling
_SMALLER, _SMALLER_IF_FEW, _LARGER = 4, 20, 10  # ratios that make another magnitude
_SCALED = 15  # the most that a standard score or a logarithm usually reaches
_TAIL = 0.02  # the share of a column's values that must lie below its splits
_CLEARLY = 12  # the gain in the G statistic by which one reading of the numbers beats another
_SAMPLE = 2000  # cases on which the readings are compared
_SWAPS = 45  # pairs of unnamed columns that are tried the other way round


def _own_answers() -> str:
    """Return the option by which the caller gives the model's real predictions."""
    return either("predictions=COLUMN", "--predictions COLUMN")


def _remedy() -> str:
    """Return the advice for a model that may have been trained on other numbers."""
    return (
        "Give the whole pipeline, or the table as the model got it. If the numbers are right, show"
        f" that with the model's own answers: {_own_answers()}."
    )


def _unscaled() -> InputError:
    """Return the refusal of a model that was trained on scaled numbers."""
    return InputError(
        "the model fits the decisions much better once the table's numbers are scaled, so it seems"
        f" to be the last step of a pipeline. {_remedy()}"
    )


def _values(matched: Matched, at: int) -> Array:
    """Return the numbers of one of the model's columns, for the cases that have a value there."""
    known = ~blank_flags(matched.casebase, matched.columns[at].feature)
    return matched.inputs.numbers(at, matched.casebase.ranks[known, matched.inputs.indices[at]])


def _inside(cuts: Array, values: Array) -> Array:
    flags: Array = (np.nanmin(values) <= cuts) & (cuts < np.nanmax(values))
    return flags


def _beside_code(code: float, cuts: Array, values: Array) -> Array:
    """Flag the cuts that lie between a `code` for blanks and the real `values`."""
    return _inside(cuts, np.array([code, np.clip(code, values.min(), values.max())]))


def sets_code_apart(matched: Matched, at: int, cuts: Array) -> bool:
    """Say whether the `cuts` of a column show that the model was trained on its code for blanks."""
    values = _values(matched, at)
    return bool(len(values) and _beside_code(matched.columns[at].blank, cuts, values).any())


def _telling(matched: Matched, parts: Parts, at: int, cuts: Array, values: Array) -> Array:
    """Return the `cuts` without those that only set blanks apart."""
    column = matched.columns[at]
    cuts = cuts[np.abs(cuts) < LARGEST]
    if not np.isnan(column.blank):
        cuts = cuts[~_beside_code(column.blank, cuts, values)]
    if parts.title == "XGBoost" and blank_flags(matched.casebase, column.feature).any():
        # It puts such a split at twice the greatest value, or as far below the least.
        low, high = values.min() - abs(values.min()), values.max() + abs(values.max())
        cuts = cuts[int(cuts[:1].sum() < low) : len(cuts) - int(cuts[-1:].sum() > high)]
    return cuts


def _on_values(cuts: Array, distinct: Array) -> Array:
    """Flag the cuts that lie on a value or midway between two, as libraries place them."""
    at = np.searchsorted(distinct, cuts)
    below, above = (distinct.take(at + step, mode="clip") for step in (-1, 0))
    near = np.isclose([below, above, (below + above) / 2], cuts, rtol=1e-6, atol=0)
    flags: Array = near.any(axis=0) & _inside(cuts, distinct)
    return flags


def _fit(cuts: Array, values: Array) -> Literal["good", "outside", "far", "wrong"]:
    """Judge how the cuts of one numeric column lie among its values. They may be merely "outside"
    their range, "far" enough to suggest other units, or plainly "wrong"."""
    distinct, sizes = np.unique(values), np.abs(values[values != 0])
    inside, explained = _inside(cuts, distinct), _on_values(cuts, distinct)
    largest, whole = np.abs(cuts).max(), not (distinct % 1).any()
    ratio = _SMALLER if len(values) >= _FEW else _SMALLER_IF_FEW
    # A skewed column may matter only at its low end. No scaler gives cuts as large as these.
    low_end = largest > _SCALED and (sizes <= largest).mean() >= _TAIL if len(sizes) else True
    standard = distinct[0] < 0 and sizes.max() <= _SCALED  # a cut near 0 is then at the centre
    if not (low_end or standard) and np.median(sizes) > ratio * largest and explained.mean() <= 0.5:
        if whole and largest < 10 and np.allclose(2 * cuts, np.round(2 * cuts), atol=1e-5):
            return "outside"  # a count, of which this table has only the high values
        gaps = len(np.unique(np.searchsorted(distinct, cuts)))
        crowded = len(cuts) > 2 * gaps and (whole or largest <= 1)
        beyond = not inside.any() and np.median(sizes) > 2 * ratio * largest
        return "wrong" if crowded or beyond or cuts[0] < 0 <= distinct[0] else "far"
    if len(distinct) > 2 and np.median(np.abs(cuts)) > _LARGER * sizes.max():
        if np.abs(cuts).min() > ratio * sizes.max():
            return "wrong"
        return "good" if explained.any() else "far"
    return "good" if inside.any() or len(values) < _MANY else "outside"


def _association(predicted: Array, outcomes: Array) -> float:
    """Return the G statistic of predictions against decisions. It ignores the classes' order."""
    counts = np.zeros((predicted.max() + 1, outcomes.max() + 1))
    np.add.at(counts, (predicted, outcomes), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(outcomes)
    seen = counts > 0
    return float(2 * counts[seen] @ np.log(counts[seen] / expected[seen]))


def _sample(matched: Matched) -> tuple[Array, Array]:
    """Return what the model is given for some real cases, and their outcomes."""
    size = len(matched.casebase)
    cases = matched.casebase.take(np.arange(0, size, size // _SAMPLE + 1))
    rows, given = matched.given(cases)
    return given, cases.outcomes[rows].astype(int)


def _gain(predict: Step, given: Array, changed: Array, outcomes: Array) -> float:
    return _association(predict(changed), outcomes) - _association(predict(given), outcomes)


def _scalings(given: Array, numeric: list[int]) -> Iterator[Array]:
    """Yield the matrix as the usual scalers would leave it."""
    rows = np.ma.masked_invalid(given)
    for start, unit in ((rows.mean(0), rows.std(0)), (rows.min(0), np.ma.ptp(rows, 0))):
        scaled = (given - start.filled(0)) / np.where(unit.filled(0) > 0, unit.filled(1), 1)
        yield np.where(np.isin(np.arange(given.shape[1]), numeric), scaled, given)
        yield scaled


def _deficit(parts: Parts, given: Array, outcomes: Array) -> float:
    """Return by how much a linear model's score for the real outcome falls short, on average. With
    two classes, the better of their two orders counts."""
    assert parts.weights is not None
    scores, rows = given @ parts.weights + parts.base, np.arange(len(given))
    orders = [outcomes, 1 - outcomes] if scores.shape[1] == 2 else [outcomes]
    return min(float((scores.max(axis=1) - scores[rows, own]).mean()) for own in orders)


def _check_scaling(matched: Matched, parts: Parts, cuts: dict[int, Array]) -> Matched:
    """Refuse a model that looks out of place on the table, and is at home on the scaled table."""
    given, outcomes = _sample(matched)
    numeric = [at for at, column in enumerate(matched.columns) if column.codes is None]
    if not len(given) or not numeric:
        return matched

    def among(rows: Array) -> int:
        return sum(_inside(cuts[at], rows[:, at]).sum() for at in tested)

    tested = [at for at in numeric if at in cuts and not np.isnan(given[:, at]).all()]
    deficit = 0 if parts.weights is None else _deficit(parts, given, outcomes)
    suspect = False
    for scaled in _scalings(given, numeric):
        if parts.weights is None:
            at_home = among(scaled) > among(given)
        else:
            at_home = _deficit(parts, scaled, outcomes) < min(1, deficit / 3) and deficit > 0.5
        if at_home and _gain(parts.predict, given, scaled, outcomes) > _CLEARLY:
            raise _unscaled()
        suspect |= at_home and deficit > 1
    text = f"The model's scores are so extreme that it may expect scaled numbers. {_remedy()}"
    return matched.doubting(Doubt(text, "columns")) if suspect else matched


def check_by_running(matched: Matched) -> None:
    """Refuse a model that can only be run if scaling makes it fit far better, and not by chance."""
    given, outcomes = _sample(matched)
    numeric = [at for at, column in enumerate(matched.columns) if column.codes is None]
    if matched.confirmed or matched.predict is None or not len(given) or not numeric:
        return
    fit, best = _association(matched.predict(given), outcomes), 0.0
    for scaled in _scalings(given, numeric):
        with suppress(InputError):  # it need not take such numbers at all
            best = max(best, _association(matched.predict(scaled), outcomes))
    if best > 2 * (fit + _CLEARLY):
        raise _unscaled()


def check_order(matched: Matched, parts: Parts) -> Matched:
    """Doubt a model with unnamed columns if it fits the decisions far better once two of them are
    swapped. Pairs with a protected column are tried first."""
    if matched.guessed != "columns" or matched.confirmed:
        return matched
    given, outcomes = _sample(matched)
    if len(given) < _MANY:
        return matched
    features = [matched.casebase.vocabulary[index] for index in matched.inputs.indices]
    places = sorted(range(len(features)), key=lambda at: not features[at].protected)
    bar = _association(parts.predict(given), outcomes) * 1.1 + 2 * _CLEARLY
    for a, b in islice(combinations(places, 2), _SWAPS):
        swapped = given.copy()
        swapped[:, [a, b]] = given[:, [b, a]]
        if _association(parts.predict(swapped), outcomes) > bar:
            text = (
                f"The model fits the decisions far better once {features[a].name!r} and"
                f" {features[b].name!r} are swapped, so its columns may be in another order. Train"
                f" it on a frame with names, or show its own answers: {_own_answers()}."
            )
            return matched.doubting(Doubt(text, "columns"))
    return matched


def check_units(
    matched: Matched, parts: Parts, sources: Sequence[Source], splits: dict[int, Array]
) -> Matched:
    """Refuse or doubt a model whose `splits` or weights do not suit the table's numbers."""
    telling = {}
    for at, found in splits.items():
        name, codes = matched.columns[at].feature, matched.columns[at].codes
        if not len(values := _values(matched, at) if codes is None else np.unique(codes)):
            continue
        cuts = _telling(matched, parts, at, found, values)
        if codes is not None:
            if len(cuts) and sources[at][1] is None:
                matched = check_codes(matched, name, values, cuts)
            continue
        if parts.title == "XGBoost" and np.isclose(cuts[-1:], 2 * values.max(), 1e-5).any():
            # It had blanks that this table lacks.
            matched, cuts = replace(matched, saw_blanks=matched.saw_blanks | {name}), cuts[:-1]
        cuts = cuts[(np.abs(cuts) > 2e-5) | (np.abs(values).max() < 1e-3)]  # 0 is 0 in any unit
        if matched.confirmed or not len(cuts):
            continue
        telling[at], fit = cuts, _fit(cuts, values)
        where = (
            f"{name!r} from {cuts[0]:.6g} to {cuts[-1]:.6g}, while the table's values run from"
            f" {values.min():.6g} to {values.max():.6g}"
        )
        if fit == "wrong":
            raise InputError(f"the model splits {where}, so it expects other units. {_remedy()}")
        if fit != "good":
            text = f"The model splits {where}, so it may expect other units. {_remedy()}"
            matched = matched.doubting(Doubt(text, "columns" if fit == "far" else "units"))
    if matched.confirmed or parts.prepared:
        return matched
    return _check_scaling(matched, parts, telling)


def percent_columns(
    matched: Matched, cuts: dict[int, Array] | None, as_text: Sequence[int] = ()
) -> tuple[Matched, list[int]]:
    """Return the columns in which the model takes 22.3 for a cell of 22.3%, and say so in a note.
    Its `cuts` decide that or, if it has no trees, how well it fits the decisions. It gets
    some columns `as_text`, and those need no decision."""
    columns = list(matched.columns)
    found = [
        at
        for at, column in enumerate(columns)
        if at not in as_text and in_percent(matched.casebase, column.feature)
    ]
    if cuts is not None:
        values = {at: _values(matched, at) for at in found if at in cuts}
        found = [
            at
            for at, own in values.items()
            if _inside(cuts[at], 100 * own).sum() > _inside(cuts[at], own).sum()
        ]
    names = ", ".join(repr(matched.columns[at].feature) for at in found)
    if found and cuts is None:
        given, outcomes = _sample(matched)
        changed = after_step(as_percent, found, np.asarray, given)
        assert matched.predict is not None
        gain = _gain(matched.predict, given, changed, outcomes) if len(given) else 0
        if abs(gain) <= _CLEARLY:
            text = (
                f"In {names}, the model is given 50% as 0.5, and nothing shows that it was not"
                f" trained on 50. {_remedy()}"
            )
            return matched.doubting(Doubt(text, "units")), []
        found = found if gain > 0 else []
    if found:
        matched = matched.noting(f"In {names}, the model is given 50% as 50, which suits it best.")
    for at in found:  # a code for blanks is no percentage
        columns[at] = columns[at]._replace(blank=columns[at].blank / 100)
    return replace(matched, columns=columns), found
