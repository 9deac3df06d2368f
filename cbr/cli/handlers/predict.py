"""The commands `predict`, `implicants` and `prefer`."""

from dataclasses import replace

from bcl.errors import InputError
from bcl.options import default_limit
from bcl.space.vocabulary import Situation
from bcl.syntax.sympy_forms import sympy_text
from cbr.cli.inputs import Inputs
from cbr.inquiries import accounts, predictions
from cbr.present.answers import explanation
from cbr.present.answers.prediction import preference
from cbr.present.text.reply import Listed, Reply
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.reasoners.precedent.arguments import preferring
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.runtime.limits import Enumeration


def _of_one(given: Inputs, name: str, reasoner: Reasoner, situation: Situation) -> Reply:
    """Predict the outcome of the `situation` with this `name`."""
    if not situation.blank:
        predicted = reasoner.predict(situation)
    elif filled := accounts.despite_blanks(wording(reasoner), situation):
        predicted = filled
    else:
        own = (every := given.reasoner.casebase).take([every.row(name)])
        found = reasoner.predict_all(own)
        reply = given.real_decision(reasoner, found[0]).add(predictions.batch(reasoner, found))
        return given.with_authorities(reply, reasoner, situation)
    reply = predictions.single(reasoner, situation, replace(predicted, id=name))
    reply = given.real_decision(reasoner, predicted).add(reply)
    return given.with_authorities(reply, reasoner, situation)


def predict(given: Inputs) -> Reply:
    """Predict the outcome of each case that was given."""

    if given.main_reasons:
        # What finds gains would slow the start of every small command.
        from cbr.cli.handlers.main_reasons import main_reasons

        return main_reasons(given, _of_one)
    if given.why_not or given.output or given.limit or given.everything:
        raise InputError("--why-not, -o, --limit and --all go with --main-reasons N.")
    if given.has_case and given.cases:
        citing = given.reasoner
        citing = citing.best_supported() if isinstance(citing, Precedent) else citing
        cases = given.new_cases(given.cases)
        reply = predictions.batch(given.reasoner, citing.predict_all(cases))
        return given.with_authorities(reply, given.reasoner, cases)
    (judged,) = given.judged()
    return _of_one(given, *judged)


def implicants(given: Inputs) -> Reply:
    """List the rules that the reasoner amounts to for one outcome."""

    classifier = given.reasoner.classifier
    outcome = classifier.vocabulary.label(classifier.vocabulary.outcome(given.outcome))
    if given.sympy:
        return Reply({"text": sympy_text(classifier.to_sympy(outcome)) + "\n"})
    listed = (
        Enumeration(classifier.cover(outcome), given.most())
        if given.cover
        else classifier.implicants(outcome, given.most())
    )
    with default_limit(given.search_seconds):
        found = Listed.of(listed)
    return explanation.rules(given.reasoner, outcome, found, given.cover)


def prefer(given: Inputs) -> Reply:
    """Decide whether the precedents prefer one reason to another."""

    precedent = given.require(Precedent, "a preference")
    ids = preferring(precedent, given.reason, given.over, given.values)
    return preference(precedent, given.reason, given.over, ids)
