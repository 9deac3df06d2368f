"""The command `verify`."""

from typing import Any

from bcl.errors import InputError
from bcl.options import default_limit
from cbr.certificates.questions import Question
from cbr.cli.certifying import certified
from cbr.cli.inputs import Inputs
from cbr.definitions.properties import as_property
from cbr.files.save import save
from cbr.inquiries import verification
from cbr.present.text.reply import Reply
from cbr.reasoners.registry import MODELS, VERIFIED
from cbr.verification.search import search_casebase
from cbr.verification.synthesis import verify_all


def verify(given: Inputs) -> Reply:
    """Find a counterexample to a property, or prove that there is none."""

    if given.predictor:
        # What reads trained models would slow the start of every small command.
        from cbr.cli.handlers.verify_trained import verify_trained

        return verify_trained(given)
    if given.vary:
        raise InputError("--vary goes with --predictor.")
    property = as_property(given.question)
    model = given.model or VERIFIED
    bounds: dict[str, Any] = {
        "max_cases": given.max_cases,
        "incoherent": given.allow_incoherent,
        "empty_case": given.allow_empty,
    }
    if bool(given.file) != (given.feature_count is None):
        raise InputError("give either a casebase file or --features N.")
    if not given.file:
        if given.arguing or given.default:
            raise InputError(
                "with --features the default is -, and twins are admitted by --allow-incoherent."
            )
        if reading := sorted(given.source().keys() - {"path"} | given.law_options):
            raise InputError(f"--{reading[0].replace('_', '-')} is for a file, not for --features.")
        given.facts["model"], bounds["features"] = model, given.feature_count
        result = verify_all(model=model, property=property, **bounds)
        reply = verification.reported(result, property, MODELS[model].title)
        asked = Question("verify-all", model=model, property=property.name, options=bounds)
        reply.add(certified(given, result.holds, asked))
    else:
        if given.max_cases is not None or any(bounds.values()):
            raise InputError(
                "--max-cases, --allow-incoherent and --allow-empty go with --features N."
            )
        reasoner = given.verified
        with default_limit(given.search_steps):
            result = search_casebase(reasoner, property, given.most(1))
        reply = verification.of_reasoner(reasoner, property, result)
        reply.add(certified(given, result.holds, Question("verify", property=property.name)))
    if given.output and (found := result.counterexample):
        cases = found.reasoner.casebase if found.synthesised else found.responsible
        if cases.within:
            given.notes.append(
                f"{given.output} does not hold each group's learned directions, so it may not show"
                " the failure by itself."
            )
        cases = cases.with_vocabulary(found.sides) if found.sides and not cases.within else cases
        save(cases.without_courts(), given.output, given.input_files, declared=True)
        reply.add(given.written())
        if found.reasoner.model != VERIFIED:
            given.notes.append(
                f"To see the failure in {given.output}, add --model {found.reasoner.model}."
            )
    return reply
