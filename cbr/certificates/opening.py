"""Opening a certificate of any format, and matching it with its casebase's file."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bcl.errors import InputError, at, checking_types
from cbr.certificates.paths import FORMAT, VERSION, located, portable
from cbr.checker.claims import check
from cbr.checker.gates import Rejected, require
from cbr.reading.limits import MAX_TABLE_BYTES, read_bytes

Json = Mapping[str, Any]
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

    `matched` is the file that was found to hold its casebase, and `reading` has the options with
    which that was read.
    """

    valid: bool
    why: str
    question: Json
    answer: bool | None
    matched: str | None = None
    reading: Json | None = None


def _read(path: Path) -> Json:
    try:
        certificate = json.loads(read_bytes(path, MAX_TABLE_BYTES))
    except InputError:
        raise
    except (ValueError, RecursionError):
        certificate = None
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        raise InputError("it is not a certificate. Write one with --certificate FILE.")
    if certificate.get("version") not in (1, VERSION):
        raise InputError(f"its format version is neither 1 nor {VERSION}. Upgrade this program.")
    return certificate


def _holds_its_casebase(certificate: Json, source: Json) -> Json | None:
    """If the file gives the same cases, and teaches the same directions and thresholds: any
    declarations that that took."""
    if certificate["version"] == 1:
        from cbr.certificates.format_1 import as_it_was_read

        return as_it_was_read(certificate, source)
    from cbr.certificates.questions import Question
    from cbr.certificates.subject import fitted, subject
    from cbr.files.load import load

    question = Question(**certificate["question"] | {"options": certificate["asked"]})
    found = json.loads(json.dumps(subject(question, fitted(question, load(**source)))))
    return {} if all(certificate[key] == value for key, value in found.items()) else None


def _checked(certificate: Json, source: Json, named: bool) -> Checked:
    matched, migration, declared = None, "", None
    if named or ("path" in source and source["path"].is_file()):
        matched = portable(source["path"])
        declared = certificate["casebase"] and _holds_its_casebase(certificate, source)
        require(declared is not None, f"{matched} does not hold the casebase that it is about")
    reading = {key: value for key, value in (certificate["source"] or {}).items() if key != "path"}
    reading |= declared or {}
    if certificate["version"] == 1:
        from cbr.certificates.format_1 import migrated

        certificate, migration = (
            migrated(certificate),
            "it is in format 1, and was checked as format 2; ",
        )
    proofs = check(certificate)
    shown = _SHOWN.get(certificate["evidence"]["method"], "the definitions were encoded again")
    shown += f"; DRAT proofs checked by dratify: {proofs}" if proofs else ""
    settings = certificate["settings"]
    reading |= {key: settings[key] for key in ("default", "within") if settings.get(key)}
    return Checked(
        True, migration + shown, certificate["question"], certificate["answer"], matched, reading
    )


@checking_types
def check_certificate(
    path: str | os.PathLike[str], casebase: str | os.PathLike[str] | None = None
) -> Checked:
    """Check the certificate at `path`, and that it is about the file `casebase` or, if that is not
    given, about the original file if it is still there."""
    with at(str(path)):
        certificate = _read(Path(path))
    if casebase is not None:
        with at(str(casebase)):
            read_bytes(Path(casebase), MAX_TABLE_BYTES)
    question, answer = certificate.get("question", {}), certificate.get("answer")
    try:
        source = located(certificate["source"] or {}, Path(path).resolve().parent)
        source |= {} if casebase is None else {"path": Path(casebase)}
        return _checked(certificate, source, casebase is not None)
    except Rejected as rejection:
        return Checked(False, str(rejection), question, answer)
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        AssertionError,
        OverflowError,
    ) as error:
        return Checked(False, f"it is malformed ({error})", question, answer)
