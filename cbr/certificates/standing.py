"""The part of a certificate that says how its cases come to be a court's law."""

import json
from dataclasses import replace

import numpy as np

from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.options import option
from cbr.casebase import Casebase
from cbr.certificates.subject import stored_casebase
from cbr.checker.gates import require
from cbr.reasoners.courts.standing import InForce, Standing, standing


def _settings(found: Standing) -> Json:
    """Return what the rule for conflicts needs besides the cases, for the standing `found`."""
    if (precedents := found.precedents) is not None:
        return precedents.directions_for(precedents.vocabulary)
    if found.hierarchy is None:
        return {}
    if found.hierarchy.casebase.within is not None:
        raise InputError(f"a hierarchy's standing has no certificate with {option('within')}.")
    settings: Json = {"node_reasons": [], **found.hierarchy.settings()}
    if any(row[-1 - len(found.hierarchy.findings) :].count(-1) for row in settings["findings"]):
        raise InputError(
            "some cases do not record every finding, so their standing has no certificate. Record"
            f" them, or use {option('model', 'result')}."
        )
    return settings


def stored_courts(law: InForce) -> Json:
    """Return all the cases that a `law` comes from, with their courts, dates and standing."""
    found = law.standing
    docket, precedents, lost = found.docket, found.precedents, found.causes >= 0
    cases = (precedents or found.conflicts).casebase
    return {
        "casebase": stored_casebase(cases) | {"ids": cases.ids()},
        "rule": found.rule,
        "settings": _settings(found),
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
