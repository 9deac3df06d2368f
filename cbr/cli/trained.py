"""What the commands do with --predictor."""

from __future__ import annotations

from shlex import quote
from typing import TYPE_CHECKING

from cbr.cli import options as o

if TYPE_CHECKING:
    from cbr.cli.inputs import Inputs
    from cbr.present.text.reply import Reply


def verified(given: Inputs) -> Reply:
    """Verify the property that was named, or else each that applies."""
    from bcl.errors import InputError
    from cbr.present.answers import trained
    from cbr.present.text.reply import NO, Reply
    from cbr.verification.asking import verify
    from cbr.verification.predictors.search import A_FORTIORI, QUESTIONS, as_question

    if not given.file or given.features is not None:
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


@o.command(
    o.file,
    o.option("--predictor", o.PREDICTOR, type=o.PATH, metavar="FILE", required=True),
    o.deployed,
    o.choice("--model models", o.MODELS, "Try only these reasoners.", multiple=True),
    o.output("Write the cases, with the model's predictions as their outcomes."),
    o.reading,
    example=(
        "reproduce examples/applications.csv --schema examples/applications.schema.yaml"
        " --predictor examples/applications.json"
    ),
    unknown={"fidelity": None},
)
def reproduce(given: Inputs) -> Reply:
    """Fit a casebase to a trained model's predictions."""
    from cbr import reproduction
    from cbr.files.save import save
    from cbr.present.answers import trained
    from cbr.present.text.blocks import hint

    found = reproduction.reproduce(given.held, None, given.models or ())
    reply = trained.reproduction(found)
    if given.output:
        save(found.casebase, given.output, given.input_files)
        flags = {
            "predictor": given.predictor,
            "schema": given.schema,
            "model": found.reasoner.model,
        }
        flags |= {"classes": ",".join(given.classes), "predictions": given.predictions}
        flags["cut"] = "" if given.cut is None else str(given.cut)
        words = [
            f"--{key} {quote(str(value))}"
            for key, value in (flags | found.options).items()
            if value
        ]
        command = f"cbr compare {quote(given.output)} {' '.join(words)}"
        reply.add(given.written()).blocks.append(hint(f"To see where they differ: {command}"))
    return reply
