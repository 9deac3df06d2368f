"""The past decisions to look at first, because the other cases make them surprising."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from bcl.errors import InputError, checking_types
from cbr.audits.held_out import as_scorecard, by_card, unseen
from cbr.casebase import Casebase
from cbr.frames import Findings
from cbr.reasoners.base import Reasoner
from cbr.reasoners.scorecard.citing import NONE, Balance
from cbr.reasoners.scorecard.reasoner import Scorecard
from solvers.dominance.bitsets import Array


@dataclass(frozen=True)
class Surprise:
    """The decision of the case with this `id`, which got this `outcome`.

    A scorecard that was fitted without the case `expected` an outcome. `surprise` is 1 less the
    chance that it gave to the real outcome, or to one still further out. `compare_with` is the id
    of the precedent that speaks most against the decision, and `balance` says how the case differs
    from that. Both are None if there is no such precedent.
    """

    id: str
    outcome: str
    expected: str
    surprise: float
    compare_with: str | None
    balance: Balance | None = field(repr=False)

    @property
    def differences(self) -> str:
        """Each fact that differs, with the case's value and then the precedent's."""
        own = self.balance
        facts = [*own.worse, *own.better, *own.unknown] if own else []
        return "; ".join(f"{fact.feature}: {fact.value} against {fact.theirs}" for fact in facts)

    def to_json(self) -> dict[str, object]:
        """Return the entry as plain data."""
        return {**vars(self), "balance": self.balance and self.balance.to_json()}


class Review(list[Surprise]):
    """A list of `surprises`, most surprising first, one for each of the `cases`."""

    def __init__(self, surprises: Iterable[Surprise], cases: Casebase) -> None:
        super().__init__(surprises)
        self.cases = cases

    def to_frame(self, library: str | None = None) -> object:
        """Return a row for each decision, which joins to the cases' own frame. The `library` is
        "pandas" or "polars"."""
        names = "id", "outcome", "expected", "surprise", "compare_with", "differences"
        columns = {name: [getattr(entry, name) for entry in self] for name in names}
        return Findings(self.cases, columns).to_frame(library)


def _against(scorecard: Scorecard, cases: Casebase) -> list[Balance | None]:
    """Return the precedent that speaks most against each of the decided `cases`.

    Where the card's answer is another, it is the precedent that the card cites for moving that way.
    Otherwise it is the best one for the other side.
    """
    citing, card, rows = scorecard.citing, scorecard.card, scorecard.rows(cases)
    actual, expected = cases.outcomes, card.outcomes(rows.totals)
    upward = np.where(actual == expected, actual == 0, actual < expected)
    found = citing.supporting(rows, upward).rows
    if not scorecard.amounts:
        agreed = np.flatnonzero(actual == expected)
        found[agreed] = citing.opposing(rows.take(agreed), upward[agreed]).rows
    else:  # a precedent says nothing against an amount unless its own lies on the other side
        theirs = np.r_[scorecard.casebase.outcomes, 0][found]
        found[np.where(upward, theirs <= actual, theirs >= actual)] = NONE
    return [
        citing.balance(scorecard.situation_with_blanks(case), row, way)
        for case, row, way in zip(cases, found.tolist(), upward.tolist())
    ]


def _first_of_each_kind(cases: Casebase) -> Array:
    """Return the rows of those `cases` whose facts and outcome no earlier one has."""
    columns = [*map(cases.ranks_or_blank, range(len(cases.vocabulary))), cases.outcomes]
    return np.sort(np.unique(np.array(columns).T, axis=0, return_index=True)[1])


@checking_types
def review(subject: Reasoner | Casebase, limit: int | None = 50) -> Review:
    """Return up to `limit` past decisions of a `subject`, most surprising first.

    The subject is a casebase or any reasoner. A decision's surprise is how unlikely its outcome is
    to a scorecard that was fitted without it, by cross-validation in five folds. A surprising
    decision need not be a wrong one: it may rest on a fact that the casebase lacks. Where rows have
    counts and the limit leaves cases out, equal cases are listed once.
    """
    if limit is not None and limit < 0:
        raise InputError(f"the limit cannot be {limit}. Give 0 or more, or None for all.")
    reasoner = as_scorecard(subject)
    found, labels = unseen(reasoner), reasoner.vocabulary.outcomes
    first = np.argsort(found.chances, kind="stable")
    schema = reasoner.casebase.origin.schema
    if limit is not None and limit < len(first) and schema and schema.count:
        first = first[_first_of_each_kind(reasoner.casebase.take(found.rows[first]))]
    first = first[:limit]
    cases = reasoner.casebase.take(found.rows[first])
    balances: dict[int, Balance | None] = {}
    for rows, scorecard in by_card(reasoner, cases):
        balances.update(zip(rows.tolist(), _against(scorecard, cases.take(rows))))
    figures = zip(cases.ids(), cases.outcomes, found.outcomes[first], found.chances[first].tolist())
    surprises = []
    for at, (id, x, expected, chance) in enumerate(figures):
        own = balances[at]
        cited = own.id if own else None
        surprises.append(Surprise(id, labels[x], labels[expected], 1 - chance, cited, own))
    return Review(surprises, cases)
