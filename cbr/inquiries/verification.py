"""Whether a reasoner, or a trained model, has a property."""

from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, a_fortiori, respects_precedent
from cbr.inquiries import accounts
from cbr.inquiries.attempts import attempt
from cbr.inquiries.counterexamples import story
from cbr.present.answers.verification import agreement, verification
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.verification.synthesis import Agreement
from cbr.verification.verdict import Verification


def _learns_sides(reasoner: Reasoner, property: Property) -> bool:
    """Return whether the `property` needs sides that AA-CBR itself does not."""
    unsided = any(feature.side is None for feature in reasoner.vocabulary)
    return unsided and property.holds in (a_fortiori, respects_precedent)


def reported(result: Verification, property: Property, model: str, trivial: str = "") -> Reply:
    """Report the `result` of verifying a `property` of the `model` with this title."""
    return verification(result, property, model, list(map(story, result.counterexamples)), trivial)


def of_reasoner(reasoner: Reasoner, property: Property, result: Verification) -> Reply:
    """Report the `result` of verifying a `property` of a fitted `reasoner`, and say so if it could
    not have failed."""
    words, trivial = wording(reasoner), None
    if result.holds and property.holds in CUMULATIVE:
        trivial = attempt(lambda: accounts.triviality(words))
    sides = ", with sides learned from the data" if _learns_sides(reasoner, property) else ""
    return reported(result, property, words.name() + sides, trivial or "")


def of_two(found: Agreement) -> Reply:
    """Report how two reasoners were `found` to compare on all casebases."""
    return agreement(found, list(map(story, found.equivalent.counterexamples)))
