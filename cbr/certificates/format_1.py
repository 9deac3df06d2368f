"""Certificates of format 1, whose CNFs came from an encoding that is no longer kept."""

import base64
import json
import re
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bcl.deciding.problem import Contradictory
from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.space.vocabulary import Feature
from cbr.casebase import Casebase
from cbr.certificates.logic import instances
from cbr.certificates.questions import Question
from cbr.certificates.standing import certified_cases
from cbr.certificates.subject import fitted, subject
from cbr.certificates.writing import answered, proved
from cbr.checker.form import check_question, require_keys
from cbr.checker.gates import check_drat, require
from cbr.definitions.built_in import PRECEDENT
from cbr.definitions.properties import SIDED, as_property
from cbr.files.load import load
from cbr.files.save import to_document
from cbr.reading.document import from_entries
from cbr.reading.schema import Schema
from cbr.reasoners.base import Reasoner
from cbr.reasoners.precedent.reasoner import Precedent

_DECLARATIONS = ("factors", "dimensions", "categories", "default", "constraints", "within")
_KINDS = ("factor", "numeric", "ordered", "category")


def casebase_of(document: Json) -> Casebase:
    """Read the casebase that a certificate of format 1 holds."""
    require_keys(document, "casebase", ("outcomes", "cases"), _DECLARATIONS)
    schema = Schema.parse({**document, "protected": ()})
    casebase = Casebase.of(from_entries(list(document["cases"]), schema))
    plain = casebase.blanks is None and not casebase.vocabulary.graded
    require(plain, "format 1 has no blanks and no grades")
    return casebase


def _directed_feature(casebase: Casebase, index: int) -> Feature:
    """Return the feature at `index` with the direction that format 1 learned for it."""
    feature, ranks = casebase.vocabulary[index], casebase.ranks[:, index].astype(int)
    outcomes = casebase.outcomes.astype(float)
    if feature.kind == "category":
        total, ones = (np.bincount(ranks, w, len(feature.values)) for w in (None, outcomes))
        rates = np.where(total > 0, ones / np.maximum(total, 1), ones.sum() / max(1, len(ranks)))
        return feature.directed(1, [feature.values[at] for at in np.argsort(rates, kind="stable")])
    for row, reason in casebase.reasons():
        if feature.name in reason:
            rank, x = feature.rank(reason[feature.name]), int(outcomes[row])
            if feature.kind == "factor" or rank != ranks[row]:
                return feature.directed(x if rank <= ranks[row] else 1 - x)
    if len(set(ranks)) < 2 or len(set(outcomes)) < 2:
        return feature.directed(1)
    values = feature.numbers(ranks) if feature.kind == "numeric" else ranks
    return feature.directed(int(round(np.corrcoef(values, outcomes)[0, 1], 12) >= 0))


def _directed(casebase: Casebase, kinds: Container[str] = _KINDS) -> Casebase:
    """Return the `casebase` with the directions that format 1 means, for these `kinds` of feature.

    The format stores none, so its rule is fixed here, however directions are learned today: a
    reason decides, or else the sign of the correlation, and a category is ordered by its rates.
    """
    features = (
        _directed_feature(casebase, index) if f.side is None and f.kind in kinds else f
        for index, f in enumerate(casebase.vocabulary)
    )
    return casebase.with_vocabulary(casebase.vocabulary.with_features(features))


def _fitted(question: Question, casebase: Casebase) -> Reasoner:
    """Return the question's reasoner, with the directions that format 1 means."""
    if question.model not in PRECEDENT:
        learning = isinstance(question.options.get("thresholds"), str | int)
        return fitted(question, _directed(casebase, _KINDS[1:] if learning else _KINDS[1:3]))
    if casebase.within is None:
        return fitted(question, _directed(casebase))
    like = question.reasoner(casebase).precedents
    like.groups = [replace(g, casebase=_directed(casebase.take(g.rows))) for g in like.groups]
    return fitted(replace(question, options={"like": like}), casebase)


def _subject(question: Question, reasoner: Reasoner | None) -> Json:
    """Return what a certificate of format 2 would say that it is about."""
    about: Json = {**subject(question, reasoner), "asked": question.options}
    if reasoner and question.property in SIDED and question.model not in PRECEDENT:
        cases = reasoner.speedups.examined().casebase
        about["settings"]["directions"] = [[None, {}]]
        for plain, own in zip(cases.vocabulary, _directed(cases).vocabulary):
            if plain.side is None:
                direction = list(own.values) if plain.kind == "category" else own.side
                about["settings"]["directions"][0][1][plain.name] = direction
    return about


def as_it_was_read(old: Json, source: Json) -> Json | None:
    """Return the declarations with which a file gives the casebase of an `old` certificate, or None
    if none do.

    The reader of format 1 knew no bands, scales, codes, counts, remarks or numbered dates, so only
    such columns may be declared.
    """
    stored, source = old["casebase"], {**source, "protected": ()}
    kinds = {}
    with suppress(InputError):  # a column that is asked about today
        kinds = {feature.name: feature.kind for feature in load(**source).vocabulary}
    categories = {
        name: values
        for name, values in stored.get("categories", {}).items()
        if kinds.get(name) in (None, "ordered")
    }
    dimensions = {
        n: None
        for n, e in stored.get("dimensions", {}).items()
        if not e and kinds.get(n) != "numeric"
    }
    tries: list[Json] = [{"categories": categories, "dimensions": dimensions}]
    tries = [{}, *tries] if kinds else tries
    for declared in tries:
        casebase = certified_cases({}, load(**source, **declared))
        if (schema := casebase.origin.schema) and schema.cluster:  # repeated ids named no cases
            casebase = replace(casebase, origin=replace(casebase.origin, ids=None))
        if json.loads(json.dumps(to_document(casebase))) == stored:
            return {key: list(names) for key, names in declared.items() if names}
    return None


def _by_name(formula: str, outcomes: Sequence[str]) -> str:
    """Write the outcomes of a `formula` by name where needed. In format 1, 0 and 1 stood for the
    outcomes in order, even beside one that another number names."""

    def named(found: re.Match[str]) -> str:
        return (
            found[0]
            if found[1] in outcomes
            else json.dumps(outcomes[int(found[1])], ensure_ascii=False)
        )

    misleading = any(label.isdecimal() and label != str(x) for x, label in enumerate(outcomes))
    return re.sub(r"(?<=[(,])\s*([01])\s*(?=\))", named, formula) if misleading else formula


def _check_proofs(answers: list[Json]) -> None:
    """Check that each stored proof refutes its own CNF. The answer does not rest on them."""
    for answer in answers:
        if "model" in answer:
            require_keys(answer, "model", ("model", "variables"))
            size = len(base64.b64decode(answer["model"]))
            require(size == -(-answer["variables"] // 8), "a stored model is not whole")
            continue
        require_keys(answer, "proof", ("core", "cnf", "drat"))
        lines = answer["cnf"].splitlines()
        units = [f"{literal} 0" for literal in answer["core"]]
        require(lines[len(lines) - len(units) :] == units, "a stored core is not its CNF's")
        check_drat(answer["cnf"], answer["drat"])


def _check_landmarks(reasoner: Reasoner, ids: list[str]) -> None:
    """Reject the landmarks with these `ids` unless together they force every case."""
    named = [reasoner.casebase.row(name) for name in ids]
    if isinstance(reasoner, Precedent):
        for group in reasoner.precedents.groups:
            for x, levels in enumerate(group.anchors.levels):
                stored, asked = group.anchors.forcing(x, levels)
                forced = np.zeros(len(asked), bool)
                for landmark in stored[np.isin(group.side(x), named)]:
                    forced |= (landmark >= asked).all(axis=1)
                require(forced.all(), "its landmarks do not force every case")


def _witness(question: Question, reasoner: Reasoner | None, evidence: Json) -> Json:
    """Return the conflict or the counterexample in old `evidence`, in format 2."""
    if question.kind == "check":
        assert reasoner is not None
        require_keys(evidence, "evidence", ("conflict",))
        return {
            "method": "conflict",
            "rows": list(map(reasoner.casebase.row, evidence["conflict"])),
        }
    own = ["casebase"] if question.kind == "verify-all" else []
    require_keys(evidence, "evidence", ("situations", "outcomes", *own))
    found = {"method": "counterexample", **{k: evidence[k] for k in ("situations", "outcomes")}}
    if question.kind == "verify-all":
        cases = casebase_of(evidence["casebase"])
        plain = all(f.kind == "factor" and f.side == 1 for f in cases.vocabulary)
        plain &= not (cases.constraints or cases.within or cases.default or any(cases.reasons()))
        require(
            plain and cases.vocabulary.outcomes == ("-", "+"), "its casebase is not the question's"
        )
        found["cases"] = [[case.situation.to_json(), case.outcome] for case in cases]
    return found


def migrated(old: Json) -> Json:
    """Return the same claim in format 2. A witness carries over. For any other answer the stored
    proofs are checked, and the question is answered again."""
    keys = ("format", "version", "question", "answer", "source", "casebase", "evidence")
    require_keys(old, "file", keys)
    question, answer, evidence = Question(**old["question"]), old["answer"], old["evidence"]
    if question.property is not None:  # this format kept the name as it was typed
        question = replace(question, property=as_property(question.property).name)
    check_question(vars(question))
    require(question.model in (None, *PRECEDENT, "aacbr", "cautious"), "its model is unknown")
    question = replace(question, premises=tuple(question.premises))
    about_casebase = question.model is not None and question.kind != "verify-all"
    require(isinstance(answer, bool) and about_casebase == bool(old["casebase"]), "it is malformed")
    casebase = casebase_of(old["casebase"]) if about_casebase else None
    if casebase is not None and question.formula is not None:
        texts = (*question.premises, question.formula)
        *premises, formula = (_by_name(text, casebase.vocabulary.outcomes) for text in texts)
        question = replace(question, premises=tuple(premises), formula=formula)
    reasoner = None if casebase is None else _fitted(question, casebase)
    about = _subject(question, reasoner)
    if not answer and question.kind in ("check", "verify", "verify-all"):
        return proved(about, False, _witness(question, reasoner, evidence))
    require_keys(evidence, "evidence", ["landmarks" if question.kind == "check" else "solver"])
    if question.kind == "check" and reasoner is not None:
        _check_landmarks(reasoner, evidence["landmarks"])
    else:
        _check_proofs(evidence["solver"])
    if reasoner and question.property in SIDED and question.model not in PRECEDENT:
        # The search would learn these directions afresh, so the definitions are refuted directly.
        return proved(about, True, {"method": "shared_refutation"})
    try:
        found, shown = answered(question, reasoner)
    except Contradictory:  # such premises are refused today, but the certificate is still true
        found, shown = True, instances(question, reasoner)
    require(found == answer, "its question has the opposite answer")
    new = proved(about, answer, shown)
    # Other questions could simplify to a constant in the old encoding alone, and store no proof.
    if question.property == "nearest-cases" and not evidence["solver"]:
        require(not new["evidence"]["proofs"], "its evidence is missing")
    return new
