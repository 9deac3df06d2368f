"""The command `verify`."""

from bcl.errors import InputError
from bcl.options import default_limit
from cbr.certificates.questions import Question
from cbr.cli.all_casebases import bounds, saved, stopping_early
from cbr.cli.certifying import certified
from cbr.cli.inputs import Inputs
from cbr.inquiries import verification
from cbr.present.text.reply import Reply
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
    property, space = given.asked, bounds(given)
    if space is None:
        if given.against:
            raise InputError("--against goes with --features N. On a file, use cbr compare.")
        reasoner = given.verified
        with default_limit(given.search_seconds):
            result = search_casebase(reasoner, property, given.most(1))
        reply = verification.of_reasoner(reasoner, property, result)
        asked = Question("verify", property=property)
    else:
        model = given.resolved(str(given.facts["model"]))
        with stopping_early():
            result = verify_all(model=model, property=property, **space)
        reply = verification.reported(result, property, " against ".join(result.reasoners))
        asked = Question("verify-all", model, space, property)
    reply.add(certified(given, result.holds, asked))
    return reply.add(saved(given, result.counterexample))
