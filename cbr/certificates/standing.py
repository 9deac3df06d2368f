"""The part of a certificate that says how its cases come to be a court's law."""

import json
from dataclasses import replace

import numpy as np

from bcl.json_objects import Json
from cbr.casebase import Casebase
from cbr.certificates.subject import stored_casebase
from cbr.checker.gates import require
from cbr.reasoners.courts.standing import InForce, standing


def stored_courts(law: InForce) -> Json:
    """Return all the cases that a `law` comes from, with their courts, dates and standing."""
    found = law.standing
    docket, precedents, lost = found.docket, found.precedents, found.causes >= 0
    cases = (precedents or found.conflicts).casebase
    return {
        "casebase": stored_casebase(cases) | {"ids": cases.ids()},
        "rule": found.rule,
        "settings": precedents.directions_for(cases.vocabulary) if precedents else {},
        "above": {name: list(lower) for name, lower in docket.courts.above.items()},
        "strict": sorted(docket.courts.strict),
        "decided_by": docket.court.tolist(),
        "dates": docket.date.tolist(),
        "named": docket.named.tolist(),
        "court": law.court,
        "until": found.until,
        "overruled": np.flatnonzero(lost & (found.ignored < 0)).tolist(),
        "per_incuriam": np.flatnonzero(lost & (found.ignored >= 0)).tolist(),
    }


def certified_cases(certificate: Json, filed: Casebase) -> Casebase:
    """Return those of the cases that were `filed` that a valid `certificate` is about. Reject it
    unless both have no courts, or both give the same standing on the same grounds."""
    if "courts" not in certificate:
        require(filed.courts is None, "its file has courts, and it does not cover their standing")
        return filed
    part = certificate["courts"]
    require(filed.courts is not None, "it is about courts, and its file has none")
    found = standing(filed, model=certificate["question"]["model"])
    law = replace(found, until=part["until"]).law(part["court"])
    assert law.in_force is not None
    same = json.loads(json.dumps(stored_courts(law.in_force))) == part
    require(same, "its courts, dates, cases or directions are not those of its file")
    return law
