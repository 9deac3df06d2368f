"""A scorecard's numbers, and how a case compares with a precedent in points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bcl.space.vocabulary import Value
from cbr.casebase import Casebase
from cbr.phrases import count, series
from cbr.present.text.blocks import Block, Table
from cbr.present.text.words import case_link, grade_or_amount, named, outcome, outcome_column
from cbr.rounding import apart, exact, percent, percents, roughly

if TYPE_CHECKING:
    from cbr.audits.held_out import HeldOut
    from cbr.reasoners.scorecard.citing import Balance, Fact
    from cbr.reasoners.scorecard.reasoner import Scored


def number(value: float) -> str:
    """Write points or an amount, without the error that adding binary fractions leaves."""
    return exact(float(f"{value:.14g}"), grouped=True)


def signed(value: float) -> str:
    """Write a difference in points with its sign."""
    return ("+" if value > 0 else "") + number(value)


def direction(casebase: Casebase) -> str:
    """Say what more points speak for."""
    if casebase.vocabulary.graded:
        return f"More points speak for a higher {grade_or_amount(casebase)}."
    return f"More points speak for {outcome(casebase, casebase.vocabulary.outcomes[1])}."


def estimate(casebase: Casebase, scored: Scored) -> str:
    """Word what a card says of one case: an outcome with its probability, or an amount with its
    range."""
    if scored.low is not None and scored.high is not None:
        ends = f"{number(scored.low)} to {number(scored.high)}"
        return (
            f"{outcome_column(casebase)} of about {number(scored.amount or 0)} (80% range: {ends})"
        )
    return f"{outcome(casebase, scored.outcome)} ({probability(scored)} likely)"


def briefly(scored: Scored) -> str:
    """Word an `estimate` for a cell of a table."""
    if scored.low is not None and scored.high is not None:
        return f"{number(scored.amount or 0)} ({number(scored.low)} to {number(scored.high)})"
    return f"{scored.outcome} ({probability(scored)} likely)"


def probability(scored: Scored) -> str:
    """Write the probability of a card's outcome, which is never certain."""
    chance = scored.probability or 0
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def record(casebase: Casebase, found: HeldOut) -> str:
    """Say how a card did on cases that it was not fitted to, beside the best constant answer."""
    if not found.cases:
        return "The card has no past case to learn from, so it means nothing."
    lead = f"On {count(found.cases, 'past case')}, each held out of the fit, the card"
    usual = outcome(casebase, found.usual)
    if found.accuracy is not None and found.majority is not None:
        ours, theirs = percents([found.accuracy, found.majority])
        line = f"{lead} is right for {ours}; always saying {usual} is right for {theirs}."
    else:
        line = (
            f"{lead} is off by {roughly(found.error or 0)} on average; always saying the median,"
            f" {usual}, is off by {roughly(found.usual_error or 0)}. Its 80% ranges hold"
            f" {percent(found.covered or 0)} of them."
        )
    if found.better:
        return line
    line += " So the card is not clearly better than that."
    return f"{line} It still ranks cases better than chance." if found.ranks else line


def protected(names: Sequence[str]) -> list[Block]:
    """Warn that a card gives points for the protected features with these `names`, if any."""
    if not names:
        return []
    return [
        f"The card gives points for {series(names)}, which the schema declares as a feature,"
        " although its name marks it as protected."
    ]


def written(*values: Value) -> list[str]:
    """Write some `values` of one feature as a card does, so that different ones look different."""
    numbers = iter(apart([value for value in values if not isinstance(value, str | bool)]))

    def text(value: Value) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, str):
            return "blank" if value == "?" else value
        return next(numbers)

    return list(map(text, values))


def described(casebase: Casebase, fact: Fact) -> list[str]:
    """Write the name of a `fact`, the case's value and the precedent's."""
    vocabulary = casebase.vocabulary
    return [named(vocabulary[vocabulary.index(fact.feature)]), *written(fact.value, fact.theirs)]


def side(casebase: Casebase, balance: Balance) -> str:
    """Return what the precedent of a `balance` is cited for."""
    if casebase.vocabulary.graded:
        return f"a {'higher' if balance.upward else 'lower'} {grade_or_amount(casebase)}"
    return outcome(casebase, balance.outcome)


def standing(casebase: Casebase, balance: Balance, score: float) -> str:
    """Say whether a case with this `score` is as strong as a precedent, and in what sense."""
    aim, doubtful = side(casebase, balance), [*balance.worse, *balance.unknown]
    if not doubtful and not balance.better:
        return "This case is the same in every fact compared."
    if not doubtful:
        return f"This case is at least as strong for {aim} in every fact (a fortiori)."
    verb = "may be" if balance.unknown else "is"
    lead = f"This case {verb} weaker for {aim} in {count(len(doubtful), 'fact')}"
    if score < balance.score if balance.upward else score > balance.score:
        return f"{lead}, and the others do not make up for it."
    if not any(fact.points for fact in doubtful):
        return f"{lead}, but that makes no difference to its points."
    return f"{lead}, but the others make up for it."


def compared(casebase: Casebase, balance: Balance, score: float) -> list[Block]:
    """Set a case with this `score` beside a precedent, with the points of each fact that
    differs."""
    kinds = {"weaker": balance.worse, "not known": balance.unknown, "stronger": balance.better}
    rows = [
        (*described(casebase, f), signed(f.points), kind)
        for kind, facts in kinds.items()
        for f in facts
    ]
    if not rows:
        return [standing(casebase, balance, score)]
    total = "score", number(score), number(balance.score), signed(balance.gained), ""
    header = "fact", "this case", case_link(balance.id), "points", f"for {side(casebase, balance)}"
    lead = standing(casebase, balance, score).removesuffix(".") + ":"
    return [lead, Table([*rows, total], header, result=True)]
