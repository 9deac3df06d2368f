"""What a certificate says that it is about, as the checker reads it."""

from base64 import b64encode
from dataclasses import asdict, replace

import numpy as np

from bcl.json_objects import Json
from bcl.space.vocabulary import Feature
from bcl.syntax.formula import conjunction
from cbr.casebase import Casebase
from cbr.certificates.own import as_code, name_of
from cbr.certificates.questions import Question
from cbr.checker.gates import Gates
from cbr.definitions.properties import as_property
from cbr.definitions.survey import survey
from cbr.reasoners.base import Reasoner
from solvers.dominance.bitsets import Array


def _packed(numbers: Array, kind: str) -> object:
    """Return `numbers` as a list or, if there are many, in base64, which is far quicker to
    write."""
    if len(numbers) <= 2000:
        return numbers.tolist()
    return {"base64": b64encode(numbers.astype(kind).tobytes()).decode()}


def _column(numbers: Array, below: int) -> object:
    return (
        (numbers.astype("u1") + 48).tobytes().decode() if below <= 10 else _packed(numbers, "<i4")
    )


def _values(feature: Feature) -> object:
    numeric = feature.kind == "numeric"
    return _packed(np.asarray(feature.values, float), "<f8") if numeric else list(feature.values)


def stored_casebase(casebase: Casebase) -> dict[str, object]:
    """Return a `casebase` as a certificate stores it: by column, as ranks."""
    vocabulary = casebase.vocabulary
    features = [
        {"name": f.name, "kind": f.kind, "side": f.side, "values": _values(f)}
        | ({"alias": f.alias} if f.alias else {})
        | ({key: getattr(f, key) for key in ("integer", "minimum", "maximum")} if f.domain else {})
        for f in vocabulary
    ]
    columns = () if casebase.blanks is None else zip(vocabulary.names, casebase.blanks.T)
    blanks = {name: _packed(np.flatnonzero(flags), "<i4") for name, flags in columns if flags.any()}
    return {
        **({"blanks": blanks} if blanks else {}),
        "outcomes": list(vocabulary.outcomes),
        "features": features,
        "constraints": list(map(repr, casebase.constraints)),
        "ids": casebase.origin.ids and casebase.ids(),
        "decided": _column(casebase.outcomes, len(vocabulary.outcomes)),
        "ranks": [_column(column, f.size) for f, column in zip(vocabulary, casebase.ranks.T)],
        "reasons": [[row, dict(reason)] for row, reason in casebase.reasons()],
    }


def fitted(question: Question, casebase: Casebase) -> Reasoner:
    """Return the question's reasoner, on a grid that has the numbers in its formulas."""
    reasoner = question.reasoner(casebase)
    if question.formula is None:
        return reasoner
    numbers = conjunction(question.formulas(casebase)).thresholds()
    wider = reasoner.vocabulary.with_values(numbers)
    return (
        reasoner
        if wider is reasoner.vocabulary
        else reasoner.on(reasoner.casebase.with_vocabulary(wider))
    )


def named(question: Question) -> Question:
    """Return a `question` with its property, and any code of the user's, given by name."""
    code = as_code(question.model, question.options.get("against"), question.property)
    if question.property is not None:
        property = as_property(question.property)
        question = replace(question, property=name_of(property) if code.property else property.name)
    if code.against:
        question = replace(question, options={**question.options, "against": name_of(code.against)})
    return replace(question, model=name_of(code.model)) if code.model else question


def subject(question: Question, reasoner: Reasoner | None) -> dict[str, Json | None]:
    """Return the parts of a certificate that say what it is about. What the `reasoner` learned is
    written out: thresholds in the question, and the rest in the settings."""
    property, question = question.property, named(question)
    if reasoner is None:
        return {"question": asdict(question), "casebase": None, "settings": {}}
    settings = reasoner.settings()
    if property and "sides" in survey(as_property(property), reasoner.vocabulary, Gates()).reads:
        settings |= reasoner.speedups.examined().precedents.directions_for(reasoner.vocabulary)
    options = {key: settings.pop(key, value) for key, value in question.options.items()}
    return {
        "question": asdict(replace(question, options=options)),
        "casebase": stored_casebase(reasoner.casebase),
        "settings": settings,
    }
