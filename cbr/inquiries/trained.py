"""What holds of a trained model."""

from collections.abc import Iterable, Sequence

from bcl.space.vocabulary import Situation
from cbr.definitions.language import Property
from cbr.predictors.held import Held
from cbr.present.answers import trained as answers
from cbr.present.answers.bias import InTheModel, in_a_trained_model
from cbr.present.text.reply import Reply
from cbr.verification.asking import verify
from cbr.verification.predictors.faults import NO_BIAS
from cbr.verification.predictors.proof_caveats import constant, doubted, misfed
from cbr.verification.predictors.search import QUESTIONS, RESPECTS_PRECEDENT
from cbr.verification.predictors.violations import bound_rows, defied_rows
from cbr.verification.verdict import Verification


def questions(held: Held) -> list[Property]:
    """Return the properties that can be asked of a `held` model."""
    return [question for question in QUESTIONS if question is not NO_BIAS or held.protected]


def finding(
    held: Held, property: Property, result: Verification, features: Iterable[str] | None = None
) -> Reply:
    """Report the `result` of verifying a `property` of a trained model, for some `features`."""
    searched, reach = not misfed(held), None
    if searched and property is RESPECTS_PRECEDENT:
        reach = len(bound_rows(held)), len(defied_rows(held))
    return answers.finding(held, property, result, features, searched, reach)


def agreement(held: Held) -> Reply:
    """Report how often a `held` model predicts the real decision."""
    predicted = held.own_outcomes
    same = int((predicted == held.casebase.outcomes).sum())
    return answers.agreement(same, int((predicted >= 0).sum()))


def bias(held: Held, names: Sequence[str], case: Situation | None) -> Reply:
    """Find whether these columns alone can change the model's answer, for one `case` or for any."""
    pair, scope = list[tuple[Situation, str | None]](), ""
    if case is None:
        result = verify(held, "no-bias", features=names)
        stopped, scope = result.stopped, result.scope
        if result.counterexample is not None:
            pair = [(step.situation, step.outcome) for step in result.counterexample.steps]
    else:
        stopped = doubted(held.base, names, pairwise=True) or constant(held.base)
        read = [name for name in names if name in held.vocabulary]
        other = held.explain(case).bias(read, True) if read and not misfed(held) else None
        if other is not None:
            pair = [(own, held.classifier.predict(own)) for own in (case, other)]
    found = InTheModel(True if pair else None if stopped else False, pair)
    return in_a_trained_model(held, found, names, case is not None, stopped or scope)
