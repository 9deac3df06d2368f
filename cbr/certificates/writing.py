"""Making certificates: a question, its answer, and evidence that is checked without a solver."""

import json
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.json_objects import Json
from bcl.options import option
from cbr.audits.court_laws import check_laws
from cbr.casebase import Casebase
from cbr.certificates import logic
from cbr.certificates.own import as_code
from cbr.certificates.paths import FORMAT, VERSION, portable
from cbr.certificates.questions import Question
from cbr.certificates.standing import stored_courts
from cbr.certificates.subject import fitted, named, subject
from cbr.checker.claims import Claim, Code
from cbr.checker.form import unread_part
from cbr.checker.gates import Rejected, require
from cbr.definitions.properties import CUMULATIVE, as_property, nearest_cases, own_cases
from cbr.files.write import FilePath, write_file
from cbr.reading.contents import Case
from cbr.reasoners.base import Reasoner
from cbr.reasoners.courts.standing import standing
from cbr.reasoners.registry import MODELS, VERIFIED
from cbr.verification import search
from cbr.verification.synthesis import verify_all
from cbr.verification.verdict import Verification
from solvers.engines.proofs import dimacs, refutation


def _listed(case: Case) -> list[object]:
    """Return a `case` of a counterexample as its situation, its outcome, and any other keys."""
    others = {
        k: v for k, v in case.to_json().items() if k not in ("id", "facts", "values", "outcome")
    }
    return [case.situation.to_json(), case.outcome, *([others] if others else [])]


def _counterexample(result: Verification) -> Json:
    """Return the counterexample of a `result` as a certificate's evidence."""
    found = result.counterexample
    assert found is not None
    situations = {name: situation.to_json() for name, situation in found.situations.items()}
    evidence: dict[str, object] = {
        "method": "counterexample",
        "situations": situations,
        "outcomes": dict(found.outcomes),
    }
    if found.synthesised:
        casebase = found.reasoner.casebase
        evidence["cases"] = list(map(_listed, casebase))
        sides = [feature.side for feature in casebase.vocabulary]
        above = casebase.courts.above if casebase.courts else {}
        frame = {
            "tiers": casebase.stated_tiers(),
            "sides": sides if 0 in sides else None,
            "above": {court: list(lower) for court, lower in above.items()},
        }
        evidence |= {key: value for key, value in frame.items() if value}
    return evidence


def _on_all(question: Question) -> tuple[Question, logic.Answered]:
    """Answer a `question` about all casebases. Return it too, with the bounds of what was really
    searched: the question's own may leave some to the search."""
    property = as_property(question.property or "")
    result = verify_all(model=question.model, property=property, shrink=False, **question.options)
    space, holds = result.space, bool(result)
    assert space is not None
    question = replace(question, options={**question.options, **space.options()})
    if not holds:
        return question, (False, _counterexample(result))
    model = MODELS.get(question.model) if isinstance(question.model, str) else None
    concise = property.holds in CUMULATIVE and model and model.cautious
    return question, (True, {"method": "concise_cases" if concise else "refutation"})


def _verified(question: Question, reasoner: Reasoner) -> logic.Answered:
    """Answer a `question` about a property, and choose the method by which the checker can show
    it."""
    property = as_property(question.property or "")
    examined = reasoner.speedups.examined()
    large = len(examined.casebase) > search.SMALL
    refuting = "shared_refutation" if large else "refutation"
    if as_code(question.model, None, property) != Code():
        result = search.search_casebase(reasoner, property)
        return (True, {"method": refuting}) if result else (False, _counterexample(result))
    if large and (proof := examined.speedups.short_proof(property, quick=True)):
        return True, dict(proof.evidence)
    if not (result := search.search_casebase(reasoner, property)):
        return False, _counterexample(result)
    reduction = examined.speedups.reduction(property) if large else None
    if reduction and reduction.proof:
        return True, dict(reduction.proof.evidence)
    # On few cases a refutation is better evidence than an induction, which the checker trusts.
    if property.holds is not nearest_cases and (proof := examined.speedups.short_proof(property)):
        return True, dict(proof.evidence)
    return True, {"method": "own_cases" if property.holds is own_cases else refuting}


def answered(question: Question, reasoner: Reasoner | None) -> logic.Answered:
    """Return the answer to a `question`, and its evidence without the DRAT proofs."""
    if question.kind in ("sat", "valid"):
        return logic.decided(question, reasoner)
    if question.kind == "verify-all":
        return _on_all(question)[1]
    if question.kind == "verify" and reasoner:
        return _verified(question, reasoner)
    if reasoner is None or question.kind not in ("check", "holds"):
        raise InputError(f"the question {question.kind!r} is unknown, or needs a casebase.")
    if question.kind == "holds":
        return logic.model_checked(question, reasoner)
    if result := check_laws(reasoner) if reasoner.casebase.in_force else reasoner.check():
        return True, {"method": "every_pair"}
    alone = ((row, row) for row in reasoner.conflicts.breaches)
    return False, {"method": "conflict", "rows": list(next(chain(result.pairs(), alone)))}


def proved(about: Json, answer: bool, evidence: Json, code: Code | None = None) -> Json:
    """Return the certificate of an `answer` `about` a subject, with the DRAT proofs that its
    `evidence` needs, for any `code` of the user's. Raise `Rejected` if there are none."""
    proofs: list[dict[str, str]] = []
    made = {"format": FORMAT, "version": VERSION, "answer": answer, "source": None, **about}
    made["evidence"] = {**evidence, "proofs": proofs}
    for clauses in Claim(made, evidence["method"] == "counterexample", code).goals():
        drat = refutation(clauses)
        require(drat is not None, "the definitions do not give its answer")
        proofs.append({"cnf": dimacs(clauses), "drat": str(drat)})
    return made


def _law(question: Question, casebase: Casebase) -> Casebase:
    """Return the law that a `question` about a `casebase` with courts is certified on. A check is
    of every court's law, unless one is inconsistent, which is then enough."""
    source = casebase.in_force
    if source is None and question.kind != "check":
        return casebase.law(model=question.model)
    if source is None:
        return _law(question, standing(casebase, model=question.model).law(None))
    found = source.standing
    whole = np.array_equal(found.rows_of(casebase), np.flatnonzero(source.binding))
    if not whole or found.rule != standing(found.casebase, model=question.model).rule:
        raise InputError(
            "a certificate is about a court's whole law, with the standing that its model gives."
            " Use casebase.law(court, as_of, model) as it is."
        )
    if source.court is not None:
        return casebase
    verdicts = check_laws(question.reasoner(casebase)).courts
    failing = [court for court, consistent in verdicts.items() if consistent is False]
    return found.law(failing[0]) if failing else casebase


@checking_types
def certify(question: Question, casebase: Casebase | None = None) -> Json:
    """Answer a `question`, about a `casebase` if it needs one, and keep the evidence.

    Raises `Stopped` if there is no answer.
    """
    if question.model is None and (casebase is not None or question.kind == "verify-all"):
        own = casebase is not None and (question.kind != "verify" or casebase.tiers)
        model = casebase.model if casebase is not None and own else VERIFIED
        if not isinstance(question.options.get("features", 0), int):
            model = "hierarchy"
        question = replace(question, model=model)
    if casebase is not None and casebase.tolerance:
        raise InputError(
            f"a certificate compares outcomes exactly. Leave out {option('tolerance')}."
        )
    if "cautious" in question.options:
        raise InputError('name the cautious form as the model, as in "cautious-supported".')
    code = as_code(question.model, question.options.get("against"), question.property)
    about = casebase is not None and question.kind != "verify-all"
    if casebase is not None and about and casebase.courts:
        casebase = _law(question, casebase)
    reasoner = fitted(question, casebase) if casebase is not None and about else None
    _ = reasoner and reasoner.definition  # one that has none says why, before any search
    if question.kind == "verify-all":
        question, (answer, evidence) = _on_all(question)
    else:
        answer, evidence = answered(question, reasoner)
    if part := unread_part(vars(question)):
        raise InputError(f"this {question.kind!r} question takes no {part}. Leave it out.")
    if question.model is None and question.options:
        raise InputError("a question about no casebase takes no options. Leave them out.")
    parts = subject(question, reasoner)
    parts["asked"] = named(question).options
    if reasoner and reasoner.casebase.in_force:
        parts["courts"] = stored_courts(reasoner.casebase.in_force)
    try:
        return proved(parts, answer, evidence, code)
    except Rejected as rejection:
        raise AssertionError(f"the checker rejects the search's answer: {rejection}") from None


@checking_types
def write_certificate(path: FilePath, certificate: Json, source: Json | None = None) -> None:
    """Write a `certificate` to `path`. `source` has the arguments that `load` was given."""
    files = {key: source[key] for key in ("path", "schema") if source and source.get(key)}
    files = {key: file for key, file in files.items() if not isinstance(file, Mapping)}
    relative = {key: portable(file, Path(path).resolve().parent) for key, file in files.items()}
    written = {**certificate, "source": source and {**source, **relative}}
    text = json.dumps(written, ensure_ascii=False, separators=(",", ":"))
    write_file(path, text + "\n", files.values())
