"""The commands `logic` and `translate`."""

from typing import Literal

from bcl.classifiers.classifier import Classifier, Holds
from bcl.errors import InputError, listing
from bcl.space.vocabulary import Situation
from cbr.certificates.questions import Question
from cbr.cli.arguments import record
from cbr.cli.certifying import certified
from cbr.cli.inputs import Inputs, parse_case
from cbr.files.listed_states import load_model
from cbr.present.answers import logic as answers
from cbr.present.answers.directions import model_name
from cbr.present.text.reply import Reply
from cbr.reasoners.precedent.export import translate as translated
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.verification.scope import cut


def _decide(given: Inputs, kind: Literal["sat", "valid"]) -> Reply:

    atoms = None if given.atoms is None else tuple(record(given.atoms))
    question = Question(
        kind,
        formula=given.formula,
        premises=given.premises,
        atoms=atoms,
        pro=given.pro,
        con=given.con,
        models=given.models,
    )
    if given.file:
        if atoms is not None or given.pro or given.con:
            raise InputError(
                "the casebase gives the vocabulary. Leave out --atoms, --pro and --con."
            )
        reasoner = given.require(
            Precedent, "a question over all models (for AA-CBR, see `cbr logic holds`)"
        )
        name = model_name(reasoner) + cut(reasoner.casebase)
        models, vocabulary = f"over the CMprec models of {given.file}, in {name}", ""
        if reasoner.casebase.constraints:
            vocabulary = (
                "The constraints hold at the state →; modalities range over all situations."
            )
        answer, names = question.decide(reasoner, given.engine), reasoner.vocabulary.names
    else:
        if given.given.get("outcomes"):  # ignoring them would answer for another scale
            raise InputError(
                "with no casebase, the outcomes are 0 and 1. Leave out --outcomes, or add"
                " --casebase FILE."
            )
        premises, formula = question.formulas(None)
        answer, names = (
            question.decide(None, given.engine),
            question.vocabulary(premises & formula).names,
        )
        own = (
            " (the formula's own atoms; --atoms gives more)"
            if atoms is None and not given.pro and not given.con
            else ""
        )
        models, vocabulary = (
            f"in {given.models}",
            f"Vocabulary: {listing(names, 20) or 'empty'}{own}.",
        )
    reply = answers.decided(
        answer,
        kind == "valid",
        ("given the premises, " if given.premises else "") + models,
        vocabulary,
    )
    reply.data |= {"atoms": names} | ({"reasoner": given.facts["model"]} if given.file else {})
    return reply.add(certified(given, answer.result, question))


def sat(given: Inputs) -> Reply:
    """Decide whether the formula is true at some state of some model."""
    return _decide(given, "sat")


def valid(given: Inputs) -> Reply:
    """Decide whether the formula is true at every state of every model."""
    return _decide(given, "valid")


def _outcomes(classifier: Classifier, answer: Holds) -> dict[Situation, str | None]:
    """Return the outcome of each state that an `answer` names."""
    return {s: classifier.predict(s) for s in (answer.witness, *answer.because) if s is not None}


def holds(given: Inputs) -> Reply:
    """Decide whether the formula is true in the compiled classifier, at one case or at all."""

    if given.states and not (given.file or given.cases or given.case_id or given.certificate):
        model = load_model(given.states)
        state = (
            None
            if given.case is None
            else model.situation(parse_case(given.case, model.vocabulary))
        )
        answer = model.holds(given.formula, state)
        return answers.holds(answer, _outcomes(model, answer), state, f"the model {given.states}")
    if given.states or not given.file:
        raise InputError("give either --casebase FILE, or --states FILE with at most a --case.")

    reasoner, case = given.one_case()
    if reasoner.asserted:
        raise InputError(
            "a formula speaks of features and outcomes, so its case cannot assert a finding. Leave"
            " that out, or use `cbr explain`."
        )
    facts = None if case is None else dict.fromkeys(case.facts, True) | case.values
    question = Question("holds", formula=given.formula, case=facts)
    answer = question.holds(reasoner)
    name = model_name(reasoner) + cut(reasoner.casebase)
    reply = answers.holds(
        answer,
        _outcomes(reasoner.classifier, answer),
        case,
        name,
        bool(reasoner.casebase.constraints),
    )
    return reply.add(given.real_decision(reasoner)).add(certified(given, answer.result, question))


def translate(given: Inputs) -> Reply:
    """Write the formula that is satisfiable exactly when the casebase is consistent."""

    precedent = given.require(Precedent, "the translation")
    given.notes.append(f"Translated in {model_name(precedent)}.")
    return given.write(translated(precedent, given.to))
