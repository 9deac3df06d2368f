"""What is in a casebase, in words."""

import numpy as np

from cbr.phrases import count
from cbr.present.answers.consistency import WORST_TITLE, figures, worst_cases
from cbr.present.answers.directions import model_name
from cbr.present.text.blocks import Block, Weight
from cbr.present.text.details import detail, verbose
from cbr.present.text.reply import STOPPED, Reply
from cbr.present.text.words import columns, outcome, outcome_column, share
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from cbr.rounding import exact


def conflicts(result: Consistency, repaired: int | None) -> Reply:
    """Report how many cases are in conflict, and how many are left once so many are `repaired`.
    That is None if a limit stopped the search for the repair."""
    size = len(result.casebase)
    clean, left = size - result.cases_in_conflict, None if repaired is None else size - repaired
    data = {
        "conflict_pairs": result.conflict_pairs,
        "cases_in_conflict": result.cases_in_conflict,
        "cases_in_no_conflict": clean,
        "cases_left_after_repair": left,
        "worst_offenders": figures(result, []).data["worst_offenders"],
    }
    # In a hierarchy, a case may be inconsistent although it is in no pair.
    fixed = result.casebase.hierarchy is not None and result.casebase.hierarchy.rules
    unpaired = left is None or left < clean or fixed
    unopposed = "Cases in no conflicting pair" if unpaired else "Cases in no conflict"
    rows = [
        ("Conflicting pairs", f"{result.conflict_pairs:,}"),
        (unopposed, share(clean, size)),
    ]
    if left is not None:
        rows += [("Cases left once the fewest are removed to end all conflict", share(left, size))]
    worst: list[Block] = ["", WORST_TITLE, worst_cases(result, shares=True)]
    blocks = verbose(columns(rows)) + (detail(Weight.EXTRA, worst) if result.conflict_pairs else [])
    if left is None:
        line = "The smallest repair is unknown, since a time limit stopped the search for it."
        return Reply(data, [line, *blocks], STOPPED)
    return Reply(data, blocks)


def contents(reasoner: Reasoner) -> Reply:
    """Say how many cases, outcomes and features a reasoner's casebase has."""
    casebase, outcomes = reasoner.casebase, reasoner.vocabulary.outcomes
    tally = dict(zip(outcomes, np.bincount(casebase.outcomes, minlength=len(outcomes)).tolist()))
    split = ", ".join(f"{number:,} {outcome(casebase, label)}" for label, number in tally.items())
    if casebase.has_amounts:
        low, high = map(exact, casebase.scale[[0, -1]].tolist())
        split = f"{outcome_column(casebase)} from {low} to {high}"
    elif len(outcomes) > 12:
        split = f"in {len(outcomes):,} grades"
    title = (
        f"{count(len(casebase), 'case')} ({split}) and"
        f" {count(len(reasoner.vocabulary), 'feature')}, in {model_name(reasoner)}."
    )
    return Reply(
        {"cases": len(casebase), "features": len(reasoner.vocabulary), "outcomes": tally}, [title]
    )
