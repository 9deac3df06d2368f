"""Which past decisions to look at first."""

from typing import NamedTuple

from cbr.audits.held_out import HeldOut, as_scorecard, held_out
from cbr.audits.review import Review, review
from cbr.casebase import Casebase
from cbr.reasoners.base import Reasoner


class Reviewed(NamedTuple):
    """The decisions of a `casebase` that were `found` most surprising, and how far to `trust` the
    card that found them."""

    casebase: Casebase
    found: Review
    trust: HeldOut


def reviewed(reasoner: Reasoner, limit: int | None) -> Reviewed:
    """Find up to `limit` of a `reasoner`'s past decisions, most surprising first."""
    card = as_scorecard(reasoner)
    return Reviewed(card.casebase, review(card, limit), held_out(card))
