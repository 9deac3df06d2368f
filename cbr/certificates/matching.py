"""Matching a valid certificate with a casebase file.

The file must give the same cases and declarations. What the file leaves to be learned is the
certificate's own, so a certificate stays valid when the way of learning changes.
"""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.space.vocabulary import Feature
from bcl.syntax.formula import conjunction
from cbr.casebase import Casebase
from cbr.certificates import format_1
from cbr.certificates.questions import Question
from cbr.certificates.standing import certified_cases
from cbr.certificates.subject import fitted, stored_casebase, subject
from cbr.checker.subject import stored_cases
from cbr.definitions.built_in import PRECEDENT
from cbr.files.load import load
from cbr.reading.bands import band_order


@dataclass(frozen=True)
class Match:
    """The file gives the casebase once these columns are `declared`. `directions` are those of the
    certificate's that the file does not teach today, in words."""

    declared: Json
    directions: Json


def _as_json(value: Json) -> Json:
    """Return a `value` as it would be after it was written and read again."""
    written: Json = json.loads(json.dumps(value))
    return written


def _with_stored_directions(certificate: Json, casebase: Casebase) -> Casebase:
    """Return the file's `casebase`, with the certificate's direction wherever it declares none."""
    question, stored = certificate["question"], stored_cases(certificate["casebase"]).algebra
    # AA-CBR orders a category only to put thresholds on it.
    thresholds = question["options"].get("thresholds", {})

    def directed(own: Feature) -> Feature:
        if own.side is not None or own.name not in stored.vocabulary:
            return own
        theirs = stored.vocabulary[stored.vocabulary.index(own.name)]
        if theirs.side is None:
            return own
        if own.kind != "category":
            return own.directed(theirs.side)
        orderable = question["model"] in PRECEDENT or own.name in thresholds
        same = theirs.kind == "ordered" and set(theirs.values) == set(own.values)
        return own.directed(theirs.side, list(theirs.values)) if orderable and same else own

    vocabulary = casebase.vocabulary
    return casebase.with_vocabulary(vocabulary.with_features(map(directed, vocabulary)))


def _holds_its_cases(certificate: Json, casebase: Casebase) -> bool:
    """Return whether a file's `casebase` is the certificate's, apart from what is learned."""
    if casebase.tolerance:  # the checker compares outcomes exactly
        return False
    question = Question(**certificate["question"])
    reasoner = question.reasoner(_with_stored_directions(certificate, casebase))
    numbers = {f.name: f.values for f in reasoner.vocabulary if f.kind == "numeric"}
    grid = reasoner.given.vocabulary.with_values(numbers)
    if question.formula is not None:
        grid = grid.with_values(conjunction(question.formulas(casebase)).thresholds())
    settings = _as_json(reasoner.settings())
    declared = settings.keys() - {"directions", "thresholds"} | {"node_reasons", "docket"}
    if any(settings.get(key) != certificate["settings"].get(key) for key in declared):
        return False
    found = _as_json(stored_casebase(reasoner.given.with_vocabulary(grid)))
    return bool(found == certificate["casebase"])


def _directions(about: Json) -> dict[str, str]:
    """Return each direction of a certificate's subject in words, and its thresholds."""
    vocabulary, settings = stored_cases(about["casebase"]).algebra.vocabulary, about["settings"]

    def worded(feature: Feature, side: int | list[str] | None) -> str:
        if side is None:
            return "no direction"
        if isinstance(side, list) or feature.kind == "ordered":
            values = side if isinstance(side, list) else feature.values[:: 1 if side else -1]
            return f"{' < '.join(values)}, towards {vocabulary.outcomes[-1]}"
        more = "present" if feature.kind == "factor" else "higher"
        return f"{more} favours {vocabulary.outcomes[-1 if side else 0]}"

    found = {feature.name: worded(feature, feature.side) for feature in vocabulary}
    for rank, directions in settings.get("directions", ()):
        where = ""
        if rank is not None:
            group = vocabulary[vocabulary.index(settings["within"])]
            where = f" where {group.name}={group.value(rank)}"
        for name, side in directions.items():
            found[name + where] = worded(vocabulary[vocabulary.index(name)], side)
    thresholds = about["question"]["options"].get("thresholds", {})
    return found | {f"thresholds on {name}": str(cuts) for name, cuts in thresholds.items()}


def _not_taught(certificate: Json, casebase: Casebase) -> dict[str, str]:
    """Return the certificate's directions and thresholds that differ from those learned today."""
    question = replace(Question(**certificate["question"]), options=certificate["asked"])
    own = _directions(certificate)
    try:
        today = _directions(_as_json(subject(question, fitted(question, casebase))))
    except InputError:  # learning thresholds needs scikit-learn
        today = {}
    names = (name for name in own | today if own.get(name) != today.get(name))
    return {name: own.get(name, "none") for name in names}


def _as_it_was_read(certificate: Json, source: Json) -> tuple[Casebase, Json]:
    """Read a table as the first release did, which knew no scales and no codes.

    Return its casebase, and the columns that had to be declared for that.
    """
    stored = certificate["casebase"]
    declared: Json = defaultdict(list)
    try:
        today: Casebase | None = load(**source)
    except InputError:  # a column of words that is now asked about
        today = None
    read = {f.name: f for f in today.vocabulary if f.name not in today.marked} if today else {}
    asked = today.origin.asked if today else None
    for feature in () if today and (asked is None or asked.features) else stored["features"]:
        name, kind, own = feature["name"], feature["kind"], read.get(feature["name"])
        if kind in ("ordered", "category"):
            if (own is None or own.kind == "ordered") and not band_order(feature["values"]):
                declared["categories"].append(name)
        elif own is None or (kind, own.kind) == ("numeric", "category"):
            declared["factors" if kind == "factor" else "dimensions"].append(name)
    casebase = certified_cases(certificate, load(**source, **declared))
    places = {feature["name"]: at for at, feature in enumerate(stored["features"])}
    features = sorted(
        casebase.vocabulary, key=lambda feature: places.get(feature.name, len(places))
    )
    casebase = casebase.with_vocabulary(casebase.vocabulary.with_features(features))
    # An identifier that repeats named no cases.
    if stored["ids"] is None and casebase.origin.table is not None:
        casebase = replace(casebase, origin=replace(casebase.origin, ids=None))
    return casebase, dict(declared)


def match(given: Json, certificate: Json, source: Json) -> Match | None:
    """Match a certificate as it was `given`, and as a valid `certificate` of format 2, with the
    file that `load` reads from a `source`. Return None if that holds another casebase."""
    if given["version"] == 1:
        declared = format_1.as_it_was_read(given, source)
        casebase = format_1.casebase_of(given["casebase"])
    else:
        declared = None
        with suppress(InputError):  # which is raised again below, unless declarations mend it
            casebase = certified_cases(certificate, load(**source))
            declared = {} if _holds_its_cases(certificate, casebase) else None
        if declared is None:
            casebase, needed = _as_it_was_read(certificate, source)
            declared = needed if _holds_its_cases(certificate, casebase) else None
    return None if declared is None else Match(declared, _not_taught(certificate, casebase))
