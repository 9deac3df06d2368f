"""The command `verify` with `--predictor`."""

from bcl.errors import InputError
from cbr.cli.inputs import Inputs
from cbr.inquiries import trained
from cbr.present.text.reply import NO, Reply
from cbr.verification.asking import verify
from cbr.verification.predictors.search import A_FORTIORI, QUESTIONS, as_question


def verify_trained(given: Inputs) -> Reply:
    """Verify the named property of a trained model, or else each property that applies."""

    if not given.file or given.feature_count is not None:
        raise InputError("--predictor goes with a casebase file, and not with --features N.")
    if given.output or given.certificate:
        raise InputError("a trained model has no certificate, and no cases to write. Use --json.")
    held = given.whole_model
    asked = [as_question(given.property_name)] if given.property_name else trained.questions(held)
    if given.vary and not given.property_name:
        asked = [A_FORTIORI]
    if asked[0] not in QUESTIONS:
        raise InputError(
            "a trained model learns nothing from a case. Its properties are respects-precedent,"
            " a-fortiori and bias."
        )
    features, whole = given.vary or None, Reply()
    results = [verify(held, own, given.most(1), features=features) for own in asked]
    replies = [trained.finding(held, own, result, features) for own, result in zip(asked, results)]
    if len(replies) == 1:
        return replies[0]
    for reply in replies:
        whole.add(Reply({}, reply.blocks, reply.status))
    answers = {result.holds for result in results}
    holds = False if False in answers else None if None in answers else True
    whole.data = {"holds": holds, "properties": [reply.data for reply in replies]}
    whole.status = NO if holds is False else whole.status
    return whole
