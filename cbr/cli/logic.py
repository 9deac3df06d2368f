"""Commands for the logic, and for evidence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from cbr.cli import options as o
from cbr.cli.given import Options, record

if TYPE_CHECKING:
    from cbr.cli.inputs import Inputs
    from cbr.present.text.reply import Reply

_FORMULA = click.argument("formula")
_DECIDING = [
    _FORMULA,
    o.option(
        "--casebase file",
        "Ask over the CMprec models of this casebase.",
        type=o.PATH,
        metavar="FILE",
    ),
    o.option("--atoms", "The vocabulary (default: the formula's atoms).", metavar="A,B"),
    o.names("--pro", "Factors that favour 1."),
    o.names("--con", "Factors that favour 0."),
    o.choice(
        "--models", "CM CMprec", "All classifier models, or those of Compl and 2Mon.", default="CM"
    ),
    o.option(
        "--given premises", "A premise; repeat it for several.", multiple=True, metavar="FORMULA"
    ),
    o.engine,
    o.certificate,
    *o.reasoning,
]


def _decide(given: Inputs, kind: Any) -> Reply:
    from bcl.errors import InputError, listing
    from cbr.certificates.questions import Question
    from cbr.present.answers.directions import model_name
    from cbr.present.answers.logic import decided
    from cbr.verification.scope import cut

    atoms = None if given.atoms is None else tuple(record(given.atoms))
    asked: dict[str, Any] = {"formula": given.formula, "premises": given.premises, "atoms": atoms}
    asked |= {"pro": given.pro, "con": given.con, "models": given.models}
    question = Question(kind, **asked)
    if given.file:
        if atoms is not None or given.pro or given.con:
            raise InputError(
                "the casebase gives the vocabulary. Leave out --atoms, --pro and --con."
            )
        reasoner = given.able(
            "precedents", "a question over all models (for AA-CBR, see `cbr logic holds`)"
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
    reply = decided(
        answer,
        kind == "valid",
        ("given the premises, " if given.premises else "") + models,
        vocabulary,
    )
    reply.data |= {"atoms": names} | ({"reasoner": given.facts["model"]} if given.file else {})
    return reply.add(given.certify(answer.result, kind, **asked))


@o.command(
    _DECIDING,
    example="logic sat 't(1) & <p>~t(1)' --atoms p,q",
    unknown={"result": None, "model": None},
)
def sat(given: Inputs) -> Reply:
    """Is the formula true at some state of some model?"""
    return _decide(given, "sat")


@o.command(
    _DECIDING,
    example=(
        "logic valid 'Imp(deceived & ~reversible, plaintiff)' --casebase"
        " examples/trade-secrets.yaml"
    ),
    unknown={"result": None, "model": None},
)
def valid(given: Inputs) -> Reply:
    """Is the formula true at every state of every model?"""
    return _decide(given, "valid")


@o.command(
    _FORMULA,
    o.option("--casebase file", "The casebase to compile.", type=o.PATH, metavar="FILE"),
    o.option(
        "--states",
        "Or an explicit model: a file that lists its states.",
        type=o.PATH,
        metavar="FILE",
    ),
    o.case,
    o.certificate,
    o.reasoning,
    example="logic holds 'homicide -> t(guilty)' --casebase examples/crimes.yaml",
    unknown={"result": None, "witness": None},
)
def holds(given: Inputs) -> Reply:
    """Is the formula true in the compiled classifier, at one case or at all?"""
    from bcl.errors import InputError
    from cbr.certificates.questions import Question
    from cbr.present.answers import logic
    from cbr.present.answers.directions import model_name
    from cbr.verification.scope import cut

    if given.states and not (given.file or given.cases or given.case_id or given.certificate):
        from cbr.cli.inputs import parse_case
        from cbr.files.listed_states import load_model

        model = load_model(given.states)
        state = (
            None
            if given.case is None
            else model.situation(parse_case(given.case, model.vocabulary))
        )
        return logic.holds(
            model.holds(given.formula, state), model, state, f"the model {given.states}"
        )
    if given.states or not given.file:
        raise InputError("give either --casebase FILE, or --states FILE with at most a --case.")

    from cbr.cli.explaining import really

    reasoner, case = given.one_case()
    asked: dict[str, Any] = {
        "formula": given.formula,
        "case": case and dict.fromkeys(case.facts, True) | case.values,
    }
    answer = Question("holds", **asked).holds(reasoner)
    name = model_name(reasoner) + cut(reasoner.casebase)
    reply = logic.holds(
        answer, reasoner.classifier, case, name, bool(reasoner.casebase.constraints)
    )
    return reply.add(really(given)).add(given.certify(answer.result, "holds", **asked))


logic = click.Group(
    "logic",
    [sat, valid, holds],
    help="Ask any question in the modal logic BCL.",
    epilog="\b\nExample:\n  cbr logic valid '[]p -> p'",
)


@o.command(
    o.file,
    o.choice("--to", "bcl latex dimacs smtlib", "The format (default: bcl).", default="bcl"),
    o.output("Write it here."),
    o.reasoning,
    example="translate examples/trade-secrets.yaml --to dimacs",
)
def translate(given: Inputs) -> Reply:
    """The formula that is satisfiable exactly when the casebase is consistent."""
    from cbr.present.answers.directions import model_name
    from cbr.reasoners.precedent.export import translate

    precedent = given.able("precedents", "the translation")
    given.notes.append(f"Translated in {model_name(precedent)}.")
    return given.write(translate(precedent, given.to))


@o.command(
    o.file,
    o.option(
        "--casebase original", "The file that it should be about.", type=o.PATH, metavar="FILE"
    ),
    example="certificate proof.json",
    unknown={"valid": None},
    light=True,
)
def certificate(given: Options) -> Reply:
    """Check a certificate, without a solver."""
    import json
    from dataclasses import asdict

    from cbr.certificates.opening import check_certificate
    from cbr.present.text.reply import Reply, status_of

    checked = check_certificate(given.file, given.original or None)
    lines = [f"{'Valid' if checked.valid else 'Not valid'}: {checked.why}."]
    if checked.valid:
        asked = {
            key: value
            for key, value in checked.question.items()
            if (value or (key in ("case", "atoms") and value is not None)) and key != "models"
        }
        asked |= (
            {"models": checked.question["models"]}
            if asked["kind"] in ("sat", "valid") and "model" not in asked
            else {}
        )
        lines += [
            f"Question: {json.dumps(asked, ensure_ascii=False)}",
            f"Answer: {'yes' if checked.answer else 'no'}.",
        ]
        if checked.directions:
            lines[-1] = (
                f"{lines[-1][:-1]}, by the certificate's own directions or thresholds. Today"
                f" {checked.matched} teaches others, and may get another answer. The certificate"
                f" has: {json.dumps(checked.directions, ensure_ascii=False)}"
            )
        if checked.scope:
            lines.append(f"Scope: {checked.scope}.")
        if checked.reading:
            lines.append(
                f"The casebase was read with: {json.dumps(checked.reading, ensure_ascii=False)}"
            )
        if checked.matched:
            what = "cases are those" if checked.directions else "casebase is the one"
            lines.append(f"Its {what} in {checked.matched}.")
        elif "model" in asked and asked["kind"] != "verify-all":
            lines.append(
                "It is about the casebase and the directions stored inside it. Compare them with a"
                " file by --casebase FILE."
            )
    return Reply(asdict(checked), lines, status_of(checked.valid))
