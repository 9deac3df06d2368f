"""Certificates: a question, its answer, and evidence that is checked without a solver."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bcl.errors import InputError, at, checking_types
from bcl.verdict import Verdict
from cbr.argumentation.model import AACBR
from cbr.casebase import Casebase
from cbr.files.document import from_entries
from cbr.files.limits import MAX_TABLE_BYTES, read_bytes
from cbr.files.load import load
from cbr.files.save import to_document
from cbr.files.schema import Schema
from cbr.files.write import FilePath, write_file
from cbr.precedent.model import Precedent
from cbr.questions import Question
from cbr.reasoner import Reasoner, fit
from cbr.verification.properties import as_property
from cbr.verification.replay import replay
from cbr.verification.search import Verification, examined, search, verify
from cbr.verification.synthesis import verify_all
from solvers.limits import check_time
from solvers.transcript import Rejected, recording, replaying

FORMAT, VERSION = "bcl-cbr certificate", 1


def _casebase(document: Mapping[str, Any] | None) -> Casebase | None:
    return (
        None if document is None else from_entries(list(document["cases"]), Schema.parse(document))
    )


def _answer(question: Question, document: Mapping[str, Any] | None) -> Verdict:
    """Ask from scratch, so that every call to the solver is made here."""
    casebase = _casebase(document)
    reasoner = None if casebase is None else question.reasoner(casebase)
    if question.kind == "verify-all":
        return verify_all(
            model=question.model or "aacbr", property=question.property or "", **question.options
        )
    if question.kind in ("sat", "valid"):
        return question.decide(reasoner)
    if reasoner is None or question.kind not in ("holds", "verify"):
        raise Rejected("the question is incomplete")
    if question.kind == "holds":
        return question.holds(reasoner)
    return search(reasoner, as_property(question.property or ""), 1, plainly=True)


def _consistency_evidence(reasoner: Reasoner) -> tuple[bool, dict[str, Any]]:
    result = reasoner.check()
    if not result:
        return False, {"conflict": result.conflicts(1)[0]}
    rows = (
        [row for x in (0, 1) for row in reasoner.landmarks(x)]
        if isinstance(reasoner, Precedent)
        else []
    )
    return True, {"landmarks": reasoner.casebase.ids(rows)}


def _check_consistency(reasoner: Reasoner, answer: bool, evidence: Mapping[str, Any]) -> bool:
    """By the definitions, with no order index."""
    casebase, outcomes = reasoner.casebase, reasoner.casebase.outcomes
    rows = [casebase.row(name) for name in evidence["landmarks" if answer else "conflict"]]
    if isinstance(reasoner, AACBR):
        cases = {
            (tuple(reasoner.ranks[r].tolist()), outcomes[r])
            for r in (range(len(casebase)) if answer else rows)
        }
        return (len({features for features, _ in cases}) == len(cases)) == answer
    assert isinstance(reasoner, Precedent)
    clash, covered = False, True
    for group in reasoner.groups:
        strength, ones = (
            group.anchors.strength.levels(group.anchors.ranks),
            group.casebase.outcomes == 1,
        )
        forced, named = np.zeros(len(strength), bool), np.isin(group.rows, rows)
        for row in np.flatnonzero(named):
            check_time()
            reached = (strength >= strength[row] if ones[row] else strength <= strength[row]).all(
                axis=1
            )
            clash |= bool((reached & named & (ones != ones[row])).any())
            forced |= reached & (ones == ones[row])
        covered &= bool(forced.all())
    return covered and not clash if answer else clash


def _check_counterexample(
    question: Question, casebase: Casebase | None, evidence: Mapping[str, Any]
) -> bool:
    if question.kind == "verify-all":
        found, bounds = _casebase(evidence["casebase"]), question.options
        assert found is not None
        reasoner = fit(found, question.model)
        plain = not found.vocabulary.valued and not found.constraints and not any(found.reasons())
        if not (
            plain
            and (found.vocabulary.outcomes, found.default, found.within) == (("-", "+"), 0, None)
            and all(feature.side == 1 for feature in found.vocabulary)
            and len(found.vocabulary) <= bounds["features"]
            and (bounds.get("max_cases") is None or len(found) <= bounds["max_cases"])
            and (bounds.get("empty_case") or found.ranks.any(axis=1).all())
            and (bounds.get("incoherent") or not reasoner.conflict_counts.any())
        ):
            return False
    else:
        assert casebase is not None
        reasoner = examined(question.reasoner(casebase))
    situations = {
        name: reasoner.classifier.situation(s) for name, s in evidence["situations"].items()
    }
    return (
        replay(as_property(question.property or ""), reasoner, situations, evidence["outcomes"])
        is not None
    )


@checking_types
def certify(question: Question, casebase: Casebase | None = None) -> dict[str, Any]:
    """Answer the question again, keeping the evidence. Raises `Stopped` if there is no answer."""
    document = None if casebase is None else to_document(casebase)
    if question.model is None and (casebase is not None or question.kind == "verify-all"):
        own = casebase.model if casebase is not None and question.kind != "verify" else "aacbr"
        question = replace(question, model=own)
    if casebase is not None and question.kind == "check":
        result, evidence = _consistency_evidence(question.reasoner(casebase))
    else:
        answer: Verdict | None = None
        if casebase is not None and question.kind == "verify":  # a counterexample needs no record
            answer = verify(question.reasoner(casebase), question.property or "")
        with recording() as transcript:
            if answer is None or answer.result is not False:
                answer = _answer(question, document)
        result, evidence = bool(answer), {"solver": transcript}
        if isinstance(answer, Verification) and answer.counterexample is not None:
            written = answer.counterexample.to_json()
            evidence = {
                key: written[key]
                for key in ("situations", "outcomes", "casebase")
                if key in written
            }
    head = {"format": FORMAT, "version": VERSION, "question": asdict(question), "answer": result}
    return head | {"source": None, "casebase": document, "evidence": evidence}


def _portable(path: FilePath, start: FilePath = ".") -> str:
    """With forward slashes, and relative unless it is on another drive."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return os.path.abspath(path).replace(os.sep, "/")


@checking_types
def write_certificate(
    path: FilePath, certificate: Mapping[str, Any], source: Mapping[str, Any] | None = None
) -> None:
    """`source` holds the arguments with which `load` read the casebase."""
    files = {key: source[key] for key in ("path", "schema") if source and source.get(key)}
    relative = {key: _portable(file, Path(path).resolve().parent) for key, file in files.items()}
    written = {**certificate, "source": source and {**source, **relative}}
    write_file(
        path, json.dumps(written, ensure_ascii=False, separators=(",", ":")) + "\n", files.values()
    )


@dataclass(frozen=True)
class Checked:
    valid: bool
    why: str  # what was checked, or what failed
    question: Mapping[str, Any]
    answer: bool | None
    matched: str | None = None  # the file that was found to hold the certificate's casebase
    reading: Mapping[str, Any] | None = None  # the options with which it was read


def _check_evidence(certificate: Mapping[str, Any]) -> str:
    question, document = Question(**certificate["question"]), certificate["casebase"]
    answer, evidence = certificate["answer"], certificate["evidence"]
    about_casebase = question.model is not None and question.kind != "verify-all"
    if not isinstance(answer, bool) or about_casebase != (document is not None):
        raise Rejected("it is malformed")
    if question.kind == "check":
        casebase = _casebase(document)
        if casebase is None or not _check_consistency(
            question.reasoner(casebase), answer, evidence
        ):
            raise Rejected("its witness does not show that answer")
        return "its witness was checked against the definition"
    if question.kind in ("verify", "verify-all") and not answer:
        if not _check_counterexample(question, _casebase(document), evidence):
            raise Rejected(
                "its counterexample does not replay, or is outside the question's bounds"
            )
        return "its counterexample was replayed on the reasoner"
    with replaying(evidence["solver"]):
        if bool(_answer(question, document)) != answer:
            raise Rejected("its evidence shows the opposite answer")
    proofs = sum("drat" in entry for entry in evidence["solver"])
    models = len(evidence["solver"]) - proofs
    return (
        f"the question was encoded again; DRAT proofs checked by dratify: {proofs}; models checked:"
        f" {models}"
    )


def _matching_file(
    path: Path, certificate: Mapping[str, Any], casebase: FilePath | None
) -> str | None:
    source = dict(certificate["source"] or {})
    for key in ("path", "schema"):
        if source.get(key):
            places = (
                path.resolve().parent / p for p in (source[key].replace("\\", "/"), source[key])
            )
            source[key] = Path(os.path.normpath(max(places, key=Path.exists)))
    source |= {"path": Path(casebase)} if casebase is not None else {}
    if casebase is None and not ("path" in source and source["path"].is_file()):
        return None
    if json.loads(json.dumps(to_document(load(**source)))) != certificate["casebase"]:
        raise Rejected(f"{_portable(source['path'])} does not hold the casebase that it is about")
    return _portable(source["path"])


@checking_types
def check_certificate(path: FilePath, casebase: FilePath | None = None) -> Checked:
    """Check the evidence, and that the casebase is the one in `casebase` or the original file."""
    with at(str(path)):
        try:
            certificate = json.loads(read_bytes(Path(path), MAX_TABLE_BYTES))
        except InputError:
            raise
        except (ValueError, RecursionError):
            certificate = None
        if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
            raise InputError("it is not a certificate. Write one with --certificate FILE.")
        if certificate.get("version") != VERSION:
            raise InputError(f"its format version is not {VERSION}. Upgrade this program.")
    if casebase is not None:
        with at(str(casebase)):
            read_bytes(Path(casebase), MAX_TABLE_BYTES)
    question, answer = certificate.get("question", {}), certificate.get("answer")
    try:
        matched = _matching_file(Path(path), certificate, casebase)
        reading = {
            key: value for key, value in (certificate["source"] or {}).items() if key != "path"
        }
        stored = certificate["casebase"] or {}
        reading |= {key: stored[key] for key in ("default", "within") if key in stored}
        return Checked(True, _check_evidence(certificate), question, answer, matched, reading)
    except Rejected as rejection:
        return Checked(False, str(rejection), question, answer)
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError) as error:
        return Checked(False, f"it is malformed ({error})", question, answer)
