"""The user's own code in a certificate. The certificate names it, and its reader supplies it."""

from dataclasses import replace
from itertools import product

from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.options import either
from cbr.checker.claims import Claim, Code
from cbr.checker.form import OWN, own_parts
from cbr.checker.gates import Rejected, require
from cbr.definitions.algebra import Algebra
from cbr.definitions.cases import Definition
from cbr.definitions.language import Property
from cbr.definitions.properties import BUILT_IN, PropertyLike, as_property


def _definition(model: object) -> Definition | None:
    if isinstance(model, str | None):
        return None
    if not isinstance(model, Definition):
        raise InputError(
            "a reasoner that can only be run has no certificate. Write it with cbr.definition."
        )
    return model


def as_code(model: object, against: object, property: PropertyLike | None) -> Code:
    """Return those of a `model`, the one that it is set `against`, and a `property` that are the
    user's own code."""
    own = None if property is None else as_property(property)
    return Code(_definition(model), _definition(against), None if own in BUILT_IN.values() else own)


def name_of(code: Definition | Property) -> str:
    """Return the name by which a certificate refers to some of the user's `code`."""
    return OWN + (code.title if isinstance(code, Definition) else code.name)


def require_code(question: Json, code: Code) -> None:
    """Raise `InputError` unless all the `code` that a `question` names was supplied."""
    if missing := {role: n for role, n in own_parts(question).items() if not getattr(code, role)}:
        flags = " ".join(f"--{role} FILE.py:NAME" for role in missing)
        keywords = " and ".join(f"{role}=" for role in missing)
        raise InputError(
            f"it is about {' and '.join(map(repr, missing.values()))}, and holds no code. Name that"
            f" code with {either(keywords, flags)}, which runs it."
        )


def require_names(
    question: Json, model: object, against: object, property: PropertyLike | None
) -> None:
    """Reject a `question` that is not about the `model`, the one that it is set `against`, and the
    `property`, as far as those are given."""
    code = as_code(model, against, property)
    given = {
        "model": model,
        "against": against,
        "property": property and as_property(property).name,
    }
    for role, name in given.items():
        name = name_of(own) if (own := getattr(code, role)) else name
        stored = question["options"].get(role) if role == "against" else question[role]
        require(name in (None, stored), f"it is not about {str(name).removeprefix(OWN)!r}")


def supplied(certificate: Json, code: Code) -> Json:
    """Return a `certificate` about one casebase, with the user's `code` in place of its names."""
    own = {role: given for role, given in vars(code).items() if given is not None}
    return {**certificate, "question": {**certificate["question"], **own}}


def probe(certificate: Json, code: Code) -> None:
    """Refuse a definition among the `code` that is seen to mean something else in the proof of a
    `certificate` than in a prediction. A solver is used, but only to refuse."""
    from cbr.reasoners.probing import probe_cases  # which needs the solver
    from solvers.boolean.circuit import Circuit

    claim = Claim(certificate, False, code)
    if claim.kind == "verify-all":
        frames = claim.space.frames(tiered=False, symmetric=False)
        each = [frame.cases(Circuit(), frame.candidates) for frame in frames]
    else:
        each = [replace(claim.cases, algebra=Algebra(Circuit(), claim.algebra.vocabulary))]
    for own, cases in product(filter(None, [code.model, code.against]), each):
        try:
            probe_cases(own, cases)
        except InputError as error:
            raise Rejected(str(error).removesuffix(".")) from None
