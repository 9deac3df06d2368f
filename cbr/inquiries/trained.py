"""What holds of a trained model."""

from collections.abc import Sequence

from bcl.errors import checking_types
from bcl.space.vocabulary import OPEN, Situation
from cbr.casebase import Casebase
from cbr.definitions.language import Property
from cbr.inquiries.attempts import attempt
from cbr.inquiries.groups import spoken_for
from cbr.model_audit import ModelAudit, audit_model
from cbr.predictors.held import Held, as_held
from cbr.present.answers import trained as answers
from cbr.present.answers.bias import InTheModel, in_a_trained_model
from cbr.present.answers.trained import Examination, Examined
from cbr.present.text.blocks import Forewarning, terminal
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.verification.asking import verify
from cbr.verification.predictors.faults import NO_BIAS
from cbr.verification.predictors.proof_caveats import constant, doubted, misfed
from cbr.verification.predictors.search import QUESTIONS, RESPECTS_PRECEDENT
from cbr.verification.predictors.violations import bound_rows, defied_rows


def questions(held: Held) -> list[Property]:
    """Return the properties that can be asked of a `held` model."""
    return [question for question in QUESTIONS if question is not NO_BIAS or held.protected]


def measure(held: Held) -> ModelAudit | None:
    """Measure a `held` model on the real cases. Return None if it is fed wrongly or answers none of
    them, or if a limit stops the work."""
    if misfed(held) or not (held.own_outcomes != OPEN).any():
        return None
    # The search for bias finds the cases that change, so they need no budget here.
    return attempt(lambda: audit_model(held, budget=0))


def examine(
    held: Held,
    asked: Sequence[Property],
    limit: int | None = 1,
    features: Sequence[str] | None = None,
    audit: ModelAudit | None = None,
) -> Examination:
    """Verify the properties that are `asked` of a `held` model, in any named `features`, with up to
    `limit` counterexamples each. Then measure how much they matter, unless an `audit` has."""
    found = [Examined(own, verify(held, own, limit, features=features), features) for own in asked]
    searched, predicted, reach = not misfed(held), held.own_outcomes, None
    if searched and RESPECTS_PRECEDENT in asked:
        reach = len(bound_rows(held)), held.casebase.ids(defied_rows(held))
    if audit is None and (RESPECTS_PRECEDENT in asked or NO_BIAS in asked):
        audit = measure(held)
    matches = int((predicted == held.casebase.outcomes).sum()), int((predicted != OPEN).sum())
    groups = spoken_for(held.audited.casebase) if audit is not None and audit.gaps else {}
    return Examination(held, found, searched, matches, reach, audit, groups)


@checking_types
def model_summary(model: object, casebase: Casebase | None = None) -> str:
    """Return, as text to print, all that is found of a trained `model`: whether it respects the
    precedents of a `casebase`, is monotone and is free of bias, and how much each matters on the
    real cases. The model is as for `hold`, or one that is held already."""
    held = as_held(model, casebase)
    reply = answers.findings(examine(held, questions(held)))
    notes = wording(held).notes()
    first = Reply({}, [f"Note: {note}" for note in notes if isinstance(note, Forewarning)])
    last = Reply({}, [f"Note: {note}" for note in notes if not isinstance(note, Forewarning)])
    return "\n".join(terminal(first.add(reply).add(last).blocks))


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
