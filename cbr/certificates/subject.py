"""What a certificate says that it is about, as the checker reads it."""

from base64 import b64encode
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from bcl.space.vocabulary import Feature
from bcl.syntax.formula import conjunction
from cbr.casebase import Casebase
from cbr.certificates.questions import Question
from cbr.definitions.properties import SIDED, as_property
from cbr.reasoners.base import Reasoner
from solvers.dominance.bitsets import Array


def _packed(numbers: Array, kind: str) -> Any:
    """Return `numbers` as a list or, if there are many, in base64, which is far quicker to
    write."""
    if len(numbers) <= 2000:
        return numbers.tolist()
    return {"base64": b64encode(numbers.astype(kind).tobytes()).decode()}


def _column(numbers: Array, below: int) -> Any:
    return (
        (numbers.astype("u1") + 48).tobytes().decode() if below <= 10 else _packed(numbers, "<i4")
    )


def _values(feature: Feature) -> Any:
    numeric = feature.kind == "numeric"
    return _packed(np.asarray(feature.values, float), "<f8") if numeric else list(feature.values)


def stored_casebase(casebase: Casebase) -> dict[str, Any]:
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
    return ({"blanks": blanks} if blanks else {}) | {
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


def subject(question: Question, reasoner: Reasoner | None) -> dict[str, Any]:
    """Return the parts of a certificate that say what it is about. What the `reasoner` learned is
    written out: thresholds in the question, and the rest in the settings."""
    if question.property is not None:
        question = replace(question, property=as_property(question.property).name)
    if reasoner is None:
        return {"question": asdict(question), "casebase": None, "settings": {}}
    settings = reasoner.settings()
    if question.property in SIDED:
        settings |= reasoner.speedups.examined().precedents.directions_for(reasoner.vocabulary)
    options = {key: settings.pop(key, value) for key, value in question.options.items()}
    return {
        "question": asdict(replace(question, options=options)),
        "casebase": stored_casebase(reasoner.casebase),
        "settings": settings,
    }
