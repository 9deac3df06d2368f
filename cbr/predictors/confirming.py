"""Checks our reading of a model against its real predictions, and against the decisions."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import numpy as np

from bcl.errors import InputError, at
from bcl.options import option
from bcl.space.vocabulary import Vocabulary
from cbr.casebase import Casebase
from cbr.predictors.binding import outcome_numbers
from cbr.predictors.matched import Doubt, Matched
from cbr.predictors.table_cells import Cell, as_number
from cbr.rounding import percent
from solvers.dominance.bitsets import Array

_ENOUGH = 20  # answers, not all alike, that outweigh a doubt about the units; a guess
_GAIN = 0.1  # the share of the cases that another order of the classes must gain; a guess
_ROUNDING = 1e-5  # by which a score of 32 bits may differ between machines


def real_predictions(
    casebase: Casebase, predictions: str | Iterable[Cell] | None
) -> tuple[Casebase, list[Cell] | None]:
    """Return the real predictions for the cases, and the casebase without the column of them."""
    if predictions is None:
        return casebase, None
    if isinstance(predictions, str):
        table, schema = casebase.origin.table, casebase.origin.schema
        name = table.named(predictions) if table else predictions
        if schema and name == schema.outcome_column:
            return casebase, [case.outcome for case in casebase]
        return casebase.set_aside([name]), casebase.column(name)
    if isinstance(predictions, Mapping) or np.ndim(cells := list(predictions)) != 1:  # type: ignore[arg-type]
        raise InputError("give a column's name, or one answer or score for each case.")
    if len(cells) != len(casebase):
        raise InputError(f"there are {len(cells):,} of them, for {len(casebase):,} cases.")
    return casebase, cells


def _is_blank(cell: Cell) -> bool:
    return cell is None or str(cell).strip().casefold() in ("", "nan", "na", "n/a", "<na>")


def _answers(
    cells: Sequence[Cell], vocabulary: Vocabulary, outcome_of: dict[str, int]
) -> Array | None:
    """Return the outcome that each cell names, or None if the cells are scores."""
    labels, which = np.unique([str(cell).strip() for cell in cells], return_inverse=True)
    numbers = np.array(list(map(as_number, labels)))
    names = [label.removesuffix(".0") for label in labels.tolist()]
    for reading in (outcome_of, {label: x for x, label in enumerate(vocabulary.outcomes)}):
        plain = {label.removesuffix(".0"): x for label, x in reading.items()}
        if set(names) <= plain.keys():
            return np.array([plain[name] for name in names])[which]
    if not np.isnan(numbers).any() and (numbers % 1).any():
        return None
    with suppress(InputError):
        return np.array(outcome_numbers(names, vocabulary))[which]
    return np.array([outcome_numbers([name], vocabulary, some=True)[0] for name in names])[which]


def _decimals(score: float) -> int:
    """Return the number of decimals that a score was rounded to, in 32 bits or in 64."""
    written = str(np.float32(score)) if float(np.float32(score)) == score else repr(score)
    return -int(Decimal(written).as_tuple().exponent) if np.isfinite(score) else 0


def _cut_that_fits(scores: Array, answers: Array) -> str:
    """Return advice on a cut at which the `scores` give these answers, if there is one."""
    low, high = scores[answers == 0].max(initial=0), scores[answers == 1].min(initial=1)
    cuts = (round(float(low + high) / 2, digits) for digits in range(1, 10))
    cut = next((cut for cut in cuts if low < cut <= high and cut < 1), None)
    return "" if cut is None else f" They all agree at {option('cut', cut)}."


def confirm(matched: Matched, cells: Sequence[Cell], outcome_of: dict[str, int]) -> Matched:
    """Refuse a reading that does not give each case the answer or the score in its cell.
    `outcome_of` has the outcome of each of the model's classes."""
    casebase, vocabulary = matched.casebase, matched.casebase.vocabulary
    stated = np.flatnonzero([not _is_blank(cell) for cell in cells])
    cases = casebase.take(stated)
    taken, given = matched.given(cases)
    if not len(taken):
        raise InputError("the predictions are blank for every case that the model can take.")
    real = [cells[row] for row in stated[taken].tolist()]
    with at("the predictions"):
        answers = _answers(real, vocabulary, outcome_of)
    advice = ""
    if answers is not None:
        ours = matched.outcomes(cases)[taken]
        wrong, shown = ours != answers, [str(vocabulary.label(x)) for x in ours.tolist()]
        if wrong.any() and matched.score is not None:
            advice = _cut_that_fits(matched.score(given), answers)
    elif matched.score is None:
        raise InputError(
            f"the predictions are scores, and {matched.title} gives no probability of the higher"
            " of two outcomes. Give its answers."
        )
    else:
        ours, theirs = matched.score(given), np.array(list(map(as_number, real)))
        digits = max(map(_decimals, set(theirs.tolist())))
        wrong = np.abs(ours - theirs) > 0.5 * 10.0**-digits + _ROUNDING
        shown = [f"{score:.6g}" for score in ours.tolist()]
        advice = f" A score is the probability of {vocabulary.outcomes[1]}."
    if wrong.any():
        first = int(wrong.argmax())
        place = casebase.origin.place(int(cases.positions[taken[first]]))
        raise InputError(
            f"as it is read here, the model differs from its real predictions on {wrong.sum():,}"
            f" of {len(wrong):,} cases. At {place}, it gives {shown[first]} and not"
            f" {real[first]}.{advice} Check the cut, the order of the classes, and that the table"
            " holds the columns as the model got them."
        )
    kind = "scores" if answers is None else "answers"
    note = f"The model gives its real {kind} for all {len(taken):,} cases that were compared."
    if len(taken) < len(stated):
        note += f" It takes no blank, so {len(stated) - len(taken):,} others were not."
    telling = len(taken) >= _ENOUGH and len(set(ours.tolist())) > 1
    return replace(matched.noting(note), confirmed=telling)


def misread(matched: Matched, predicted: Array) -> list[Doubt]:
    """Return a doubt if what the model `predicted` fits the decisions so badly that its columns or
    classes may be in another order. If we guessed that order and chance is no excuse, the doubt
    bars a proof."""
    casebase, outcomes = matched.casebase, matched.casebase.vocabulary.outcomes
    counts, known = np.zeros((len(outcomes),) * 2, int), predicted >= 0
    np.add.at(counts, (predicted[known], casebase.outcomes[known]), 1)
    same, total = counts.trace(), counts.sum()
    # Swapping two classes gains little unless they were mixed up.
    gains = counts + counts.T - counts.diagonal() - counts.diagonal()[:, None]
    fits = same * len(outcomes) >= total and gains.max() <= _GAIN * total
    if total < _ENOUGH or fits or matched.confirmed:
        return []
    text = (
        f"The model matches only {percent(same / total)} of the real decisions, so its columns or"
        " its classes may be in another order. Classes numbered from 0 must be"
        f" {', '.join(outcomes)}, in that order. Give another with {option('classes')}."
    )
    return [Doubt(text, matched.guessed if gains.max() > 3 * total**0.5 else "nothing")]
