"""Opening a certificate of any format, and matching it with its casebase's file.

Only a migration from format 1, or a match with a file, imports the search and the table readers.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bcl.errors import InputError, at, checking_types
from bcl.json_objects import Json
from bcl.options import either
from cbr.certificates.own import as_code, probe, require_code, require_names, supplied
from cbr.certificates.paths import FORMAT, VERSION, located, portable
from cbr.checker.claims import Code, check
from cbr.checker.form import OWN
from cbr.checker.gates import Gates, Rejected
from cbr.checker.subject import stored_cases
from cbr.definitions.built_in import ARGUING, PRECEDENT, has_tiers
from cbr.definitions.properties import BUILT_IN, PropertyLike, premise_denied
from cbr.definitions.scopes import all_casebases, changed_cases
from cbr.definitions.spaces import Space
from cbr.definitions.survey import survey
from cbr.reading.days import UNDATED, day_text
from cbr.reading.limits import MAX_TABLE_BYTES, read_bytes
from cbr.reading.schema import Schema

_SHOWN = {
    "conflict": "its two cases conflict, by the definition",
    "every_pair": "no two of its cases conflict, by the definition",
    "counterexample": "its counterexample breaks the property, by the definitions",
    "own_cases": "the definition predicts each case as it was decided",
    "concise_cases": "the definition predicts each concise case as it was decided",
}


@dataclass(frozen=True)
class Checked:
    """Whether a certificate is `valid`, and `why`, with its `question` and `answer`.

    `matched` is the file that was found to hold its casebase. `reading` has the casebase's own
    settings, and the options with which that file was read. `scope` says what the claim leaves out.
    `directions` are those of the certificate's that the file does not teach today.
    """

    valid: bool
    why: str
    question: Json
    answer: bool | None
    matched: str | None = None
    reading: Json | None = None
    scope: str = ""
    directions: Json | None = None


def _each_key_once(pairs: Sequence[tuple[str, object]]) -> Json:
    """Build a JSON object. With a key twice, a reader could see one value and the check another."""
    if len(found := dict(pairs)) < len(pairs):
        raise Rejected("it gives a key twice")
    return found


def _read(path: Path) -> Json:
    """Return the JSON in the file at `path`, or refuse it if it is no certificate of a known
    format."""
    try:
        text = read_bytes(path, MAX_TABLE_BYTES)
        certificate = json.loads(text, object_pairs_hook=_each_key_once)
    except InputError:
        raise
    except (ValueError, RecursionError):
        certificate = None
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        how = either("cbr.certify and cbr.write_certificate", "--certificate FILE")
        raise InputError(f"it is not a certificate. Write one with {how}.")
    if certificate.get("version") not in (1, VERSION):
        raise InputError(f"its format version is neither 1 nor {VERSION}. Upgrade this program.")
    return certificate


def _question(certificate: Json) -> Json:
    """Return the question as it was checked."""
    question = dict(certificate["question"])
    # These options have no bearing on the answer: a casebase is checked with its twins.
    idle = "incoherent" if question["kind"] == "check" else "timeout"
    question["options"] = {k: v for k, v in question["options"].items() if k != idle}
    if question["kind"] in ("sat", "valid") and certificate["casebase"] is not None:
        question["models"] = "CMprec"
    return question


def _scope(certificate: Json, code: Code) -> str:
    """Return the words that say what a certificate's claim leaves out, if anything."""
    question = certificate["question"]
    if question["kind"] == "valid" and question["premises"] and certificate["answer"]:
        return "the states at which the premises are true. It does not show that there are any"
    if question["property"] is None:
        return ""
    property, options = code.property or BUILT_IN[question["property"]], question["options"]
    named = filter(None, [question["model"], options.get("against")])
    models = ["own" if name.startswith(OWN) else name for name in named]
    if question["kind"] == "verify-all":
        space = Space.of(options)
        vocabulary = next(space.frames(False, False)).vocabulary
        asked = survey(property, vocabulary, Gates())
        own = filter(None, [code.model, code.against])
        twins = {*models} <= {*ARGUING, "own"} and all(each.opposes_twins for each in own)
        scope = all_casebases(space, asked, models, twins, any(map(has_tiers, models)))
    else:
        vocabulary = stored_cases(certificate["casebase"]).algebra.vocabulary
        learned = len(vocabulary.valued) or models[0] in PRECEDENT or options.get("thresholds")
        asked = survey(property, vocabulary, Gates())
        scope = changed_cases(asked, models, bool(learned), "courts" in certificate)
    if certificate["answer"] and premise_denied(property, vocabulary, Gates()):
        caveat = "the certificate does not show that the property's premise is ever met"
        return "; ".join(filter(None, [scope, caveat]))
    return scope


def _law(part: Json) -> str:
    """Return the words that say which law a certificate with this `part` on courts is about."""
    whose = "every court" if part["court"] is None else part["court"]
    when = "" if part["until"] == UNDATED else f" as of {day_text(part['until'])}"
    lost = f"{len(part['overruled']):,} overruled and {len(part['per_incuriam']):,} per incuriam"
    return f"the law for {whose}{when}, where of all the decisions there are {lost}"


def _overrides(given: Json, certificate: Json, source: Json) -> bool:
    """Return whether the reading options change what the file, or a table's schema, declares."""
    from cbr.certificates.matching import match
    from cbr.files.load import DOCUMENTS

    declaring = {"factors", "dimensions", "categories", "outcomes", "courts"}
    if source["path"].suffix.lower() in DOCUMENTS:
        own, declaring = ["path"], source.keys() - {"path"}
    elif isinstance(source.get("schema"), Path):
        own = [key for key in source if key not in declaring]
    else:
        return False
    if declaring.isdisjoint(source):
        return False
    try:
        return match(given, certificate, {key: source[key] for key in own}) is None
    except InputError:  # it cannot be read without them
        return False


def _checked(given: Json, source: Json, named: bool, code: Code) -> Checked:
    """Check the certificate that is `given`, and match it with the file of its `source`, which must
    exist if the user `named` it. Raise `Rejected` if either fails. It may be about some `code`."""
    # Any other key of the source is an option of the reader, which refuses those that it lacks.
    Schema.parse(dict.fromkeys(source.keys() - {"path", "schema", "aside", "version"}))
    certificate, migration = given, ""
    if given["version"] == 1:
        from cbr.certificates.format_1 import migrated

        certificate, migration = migrated(given), "it is in format 1, and was checked as format 2; "
    proofs = check(certificate, code)
    if code.model or code.against:
        probe(certificate, code)
    shown = _SHOWN.get(certificate["evidence"]["method"], "the definitions were encoded again")
    if len(set(certificate["evidence"].get("rows", ()))) == 1 and shown == _SHOWN["conflict"]:
        shown = "its one case, with any duplicates, is inconsistent by the definition"
    if code != Code():
        shown += ", with the code that was named"
    if proofs:
        shown += f"; DRAT proofs checked by dratify: {proofs}"
    matched, reading, directions = None, dict[str, object](), None
    if named or ("path" in source and source["path"].is_file()):
        from cbr.certificates.matching import match

        matched = portable(source["path"])
        try:
            found = (
                match(given, supplied(certificate, code), source)
                if certificate["casebase"]
                else None
            )
        except InputError as error:
            why = str(error).removesuffix(".")
            raise Rejected(f"its casebase cannot be read from its file: {why}") from None
        if found is None:
            raise Rejected(f"{matched} does not hold the casebase that it is about")
        # Only reading the file shows that these options give the casebase.
        reading = {key: value for key, value in (given["source"] or {}).items() if key != "path"}
        reading, directions = {**reading, **found.declared}, found.directions or None
        if directions:
            shown += f"; but its directions or thresholds are not those that {matched} teaches"
        elif _overrides(given, supplied(certificate, code), source):
            shown += f"; but its reading options override what is declared for {matched}"
    own = certificate["settings"] | (certificate["casebase"] or {})
    keys = ("default", "within", "tiers", "constraints")
    reading |= {key: own[key] for key in keys if own.get(key)}
    question, answer, scope = (
        _question(certificate),
        certificate["answer"],
        _scope(certificate, code),
    )
    if "courts" in certificate:
        shown += "; the standing of each case was worked out again"
        scope = "; ".join(filter(None, [_law(certificate["courts"]), scope]))
    return Checked(True, migration + shown, question, answer, matched, reading, scope, directions)


@checking_types
def check_certificate(
    path: str | os.PathLike[str],
    casebase: str | os.PathLike[str] | None = None,
    *,
    model: object = None,
    against: object = None,
    property: PropertyLike | None = None,
) -> Checked:
    """Check the certificate at `path`, and that it is about the file `casebase` or, if that is not
    given, about the original file if it is still there.

    A certificate holds no code. If it is about a `model` of your own, one that it is set `against`,
    or a `property` of your own, give those, and it is checked against them.
    """
    try:
        with at(str(path)):
            certificate = _read(Path(path))
    except Rejected as rejection:
        return Checked(False, str(rejection), {}, None)
    if casebase is not None:
        with at(str(casebase)):
            read_bytes(Path(casebase), MAX_TABLE_BYTES)
    question, answer = certificate.get("question", {}), certificate.get("answer")
    code = as_code(model, against, property)
    with suppress(LookupError, TypeError, AttributeError), at(str(path)):  # the check says why
        require_code(question, code)
    try:
        require_names(question, model, against, property)
        source = located(certificate["source"] or {}, Path(path).resolve().parent)
        if casebase is not None:
            source["path"] = Path(casebase)
        return _checked(certificate, source, casebase is not None, code)
    except Rejected as rejection:
        return Checked(False, str(rejection), question, answer)
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        AssertionError,
        ArithmeticError,
        RecursionError,
    ) as error:
        return Checked(False, f"it is malformed ({error})", question, answer)
