"""Certificates of format 1, whose CNFs came from an encoding that is no longer kept."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cbr.casebase import Casebase
from cbr.certificates.questions import Question
from cbr.certificates.subject import fitted, subject
from cbr.certificates.writing import certify
from cbr.checker.gates import require
from cbr.files.load import load
from cbr.files.save import to_document
from cbr.reading.document import from_entries
from cbr.reading.schema import Schema
from cbr.reasoners.contract import Reasoner

Json = Mapping[str, Any]


def _casebase(document: Json) -> Casebase:
    return Casebase.of(
        from_entries(list(document["cases"]), Schema.parse({**document, "protected": ()}))
    )


def as_it_was_read(old: Json, source: Json) -> Json | None:
    """The declarations with which a file gives its casebase, if any do.

    Its reader knew no bands, remarks or numbered dates, so only such columns may be declared.
    """
    stored, source = old["casebase"], {**source, "protected": ()}
    read = load(**source).vocabulary
    categories = {
        name: values
        for name, values in stored.get("categories", {}).items()
        if name not in read or read[read.index(name)].kind == "ordered"
    }
    dimensions = {
        n: None for n, e in stored.get("dimensions", {}).items() if not e and n not in read
    }
    tries: list[Json] = [{}, {"categories": categories, "dimensions": dimensions}]
    for declared in tries:
        if json.loads(json.dumps(to_document(load(**source, **declared)))) == stored:
            return {key: list(names) for key, names in declared.items() if names}
    return None


def _by_name(formula: str, outcomes: Sequence[str]) -> str:
    """0 and 1 stood for the outcomes in order, even beside one that another number names."""

    def named(found: re.Match[str]) -> str:
        return (
            found[0]
            if found[1] in outcomes
            else json.dumps(outcomes[int(found[1])], ensure_ascii=False)
        )

    misleading = any(label.isdecimal() and label != str(x) for x, label in enumerate(outcomes))
    return re.sub(r"(?<=[(,])\s*([01])\s*(?=\))", named, formula) if misleading else formula


def _check_proofs(answers: list[Json]) -> None:
    """Each stands alone, as a refutation of its own CNF. A model cannot be checked without one."""
    from dratify import check_proof, parse_dimacs

    for answer in answers:
        if "model" in answer:
            size = len(base64.b64decode(answer["model"]))
            require(size == -(-answer["variables"] // 8), "a stored model is not whole")
            continue
        lines = answer["cnf"].splitlines()
        units = [f"{literal} 0" for literal in answer["core"]]
        require(lines[len(lines) - len(units) :] == units, "a stored core is not its CNF's")
        require(
            check_proof(parse_dimacs(answer["cnf"]), str(answer["drat"])).ok,
            "a DRAT proof does not check",
        )


def _check_landmarks(reasoner: Reasoner, ids: list[str]) -> None:
    named = [reasoner.casebase.row(name) for name in ids]
    if reasoner.can("precedents"):
        for group in reasoner.precedents.groups:
            for x, levels in enumerate(group.anchors.levels):
                stored, asked = group.anchors.forcing(x, levels)
                forced = np.zeros(len(asked), bool)
                for landmark in stored[np.isin(group.side(x), named)]:
                    forced |= (landmark >= asked).all(axis=1)
                require(forced.all(), "its landmarks do not force every case")


def _witness(question: Question, reasoner: Reasoner | None, evidence: Json) -> dict[str, Any]:
    if question.kind == "check":
        assert reasoner is not None
        return {
            "method": "conflict",
            "rows": list(map(reasoner.casebase.row, evidence["conflict"])),
        }
    found = {"method": "counterexample", **{k: evidence[k] for k in ("situations", "outcomes")}}
    if question.kind == "verify-all":
        cases = _casebase(evidence["casebase"])
        plain = all(f.kind == "factor" and f.side == 1 for f in cases.vocabulary)
        plain &= not (cases.constraints or cases.within or cases.default or any(cases.reasons()))
        require(
            plain and cases.vocabulary.outcomes == ("-", "+"), "its casebase is not the question's"
        )
        found["cases"] = [[case.situation.to_json(), case.outcome] for case in cases]
    return found


def migrated(old: Json) -> dict[str, Any]:
    """The same claim in format 2. A witness carries over; for any other answer the stored proofs
    are checked, and the question is answered again."""
    question, answer, evidence = Question(**old["question"]), old["answer"], old["evidence"]
    question = replace(question, premises=tuple(question.premises))
    about_casebase = question.model is not None and question.kind != "verify-all"
    require(isinstance(answer, bool) and about_casebase == bool(old["casebase"]), "it is malformed")
    casebase = _casebase(old["casebase"]) if about_casebase else None
    if casebase is not None and question.formula is not None:
        texts = (*question.premises, question.formula)
        *premises, formula = (_by_name(text, casebase.vocabulary.outcomes) for text in texts)
        question = replace(question, premises=tuple(premises), formula=formula)
    reasoner = None if casebase is None else fitted(question, casebase)
    if not answer and question.kind in ("check", "verify", "verify-all"):
        witness = _witness(question, reasoner, evidence) | {"proofs": ()}
        return subject(question, reasoner) | {"answer": False, "evidence": witness}
    if question.kind == "check" and reasoner is not None:
        _check_landmarks(reasoner, evidence["landmarks"])
    else:
        _check_proofs(evidence["solver"])
    new = certify(question, casebase)
    require(new["answer"] == answer, "its question has the opposite answer")
    # Other questions could simplify to a constant in the old encoding alone, and store no proof.
    if question.property == "nearest-cases" and not evidence["solver"]:
        require(not new["evidence"]["proofs"], "its evidence is missing")
    return new
