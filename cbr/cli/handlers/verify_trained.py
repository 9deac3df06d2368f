"""The command `verify` with `--predictor`."""

from bcl.errors import InputError
from cbr.cli.code import file_of
from cbr.cli.inputs import Inputs
from cbr.inquiries import trained
from cbr.present.answers import trained as answers
from cbr.present.text.reply import Reply
from cbr.verification.predictors.search import A_FORTIORI, QUESTIONS, as_question


def verify_trained(given: Inputs) -> Reply:
    """Verify the named property of a trained model, or else each property that applies."""

    if not given.file or given.feature_count is not None:
        raise InputError("--predictor goes with a casebase file, and not with --features N.")
    if given.output or given.certificate:
        raise InputError("a trained model has no certificate, and no cases to write. Use --json.")
    held = given.whole_model
    own = given.asked if file_of(given.property_name) else given.property_name
    asked = [as_question(own)] if given.property_name else trained.questions(held)
    if given.vary and not given.property_name:
        asked = [A_FORTIORI]
    if asked[0] not in QUESTIONS:
        raise InputError(
            "a trained model learns nothing from a case. Its properties are respects-precedent,"
            " a-fortiori and bias."
        )
    return answers.findings(trained.examine(held, asked, given.most(1), given.vary or None))
