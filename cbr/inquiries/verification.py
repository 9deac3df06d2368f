"""Whether a reasoner, or a trained model, has a property."""

from collections.abc import Iterable

from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, a_fortiori, respects_precedent
from cbr.inquiries import accounts
from cbr.inquiries.attempts import attempt
from cbr.predictors.held import Held
from cbr.present.answers import counterexample, trained
from cbr.present.answers.verification import verification
from cbr.present.text.blocks import Block
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.present.wording.stages import Stages
from cbr.reasoners.base import Reasoner
from cbr.verification.predictors.faults import NO_BIAS
from cbr.verification.predictors.search import QUESTIONS, RESPECTS_PRECEDENT
from cbr.verification.predictors.vacuity import misfed
from cbr.verification.predictors.violations import bound_rows, defied_rows
from cbr.verification.replay import Counterexample
from cbr.verification.verdict import Verification


def story(found: Counterexample) -> list[Block]:
    """Tell the story of a counterexample, with its reasons if the limits leave room for them."""
    stages = Stages(found)
    return counterexample.story(stages, attempt(lambda: counterexample.why(stages)) or [])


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


def questions(held: Held) -> list[Property]:
    """Return the properties that can be asked of a `held` model."""
    return [question for question in QUESTIONS if question is not NO_BIAS or held.protected]


def of_trained(
    held: Held, property: Property, result: Verification, features: Iterable[str] | None = None
) -> Reply:
    """Report the `result` of verifying a `property` of a trained model, for some `features`."""
    searched, reach = not misfed(held), None
    if searched and property is RESPECTS_PRECEDENT:
        reach = len(bound_rows(held)), len(defied_rows(held))
    return trained.finding(held, property, result, features, searched, reach)


def agreement(held: Held) -> Reply:
    """Report how often a `held` model predicts the real decision."""
    predicted = held.own_outcomes
    same = int((predicted == held.casebase.outcomes).sum())
    return trained.agreement(same, int((predicted >= 0).sum()))
