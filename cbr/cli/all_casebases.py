"""What `verify` and `compare` share when they search all casebases."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from bcl.errors import InputError
from bcl.options import option
from cbr.casebase import Casebase
from cbr.cli.code import file_of
from cbr.cli.inputs import Inputs
from cbr.files.load import load
from cbr.files.save import save
from cbr.present.text.reply import Reply
from cbr.reasoners.custom import is_users
from cbr.reasoners.registry import VERIFIED
from cbr.verification.replay import Counterexample
from solvers.runtime.limits import share_of_limits


def stopping_early() -> AbstractContextManager[None]:
    """Stop the search inside this block a little before any --timeout. A long search is slow to
    notice its limit, and the command could then be ended with a counterexample still unsaid."""
    return share_of_limits(0.9)


def bounds(given: Inputs) -> dict[str, Any] | None:
    """Return the keywords of `verify_all` that say which casebases to search, or None if the
    command is about a file."""
    own: dict[str, Any] = {
        "dimensions": given.dimension_count,
        "courts": given.court_count,
        "dates": given.date_count,
        "any_order": given.any_order or None,
        "reasons": False if given.no_reasons else None,
    }
    own = {name: value for name, value in own.items() if value is not None}
    if [bool(given.file), given.feature_count is not None, bool(given.hierarchy)].count(True) != 1:
        raise InputError("give either a casebase file or --features N, or else --hierarchy FILE.")
    if given.file:
        if own or given.max_cases is not None or given.allow_incoherent or given.allow_empty:
            raise InputError(
                "--max-cases, --allow-incoherent, --allow-empty, --dimensions, --courts, --dates,"
                " --any-order and --no-reasons go with --features N."
            )
        return None
    if given.arguing or given.default:
        raise InputError(
            "with --features the default is -, and twins are admitted by --allow-incoherent."
        )
    others = ("predictor", "directions", "at_least", "against_court", "against_as_of")
    unused = {*given.source(), *given.law_options, *filter(given.given.get, others)} - {"path"}
    if unused:
        raise InputError(f"--{min(unused).replace('_', '-')} is for a file, not for --features.")
    features: object = given.feature_count
    if given.hierarchy:
        if (links := load(given.hierarchy).hierarchy) is None:
            raise InputError(f"{given.hierarchy}: it has no hierarchy.")
        features = links.to_json()
    given.facts["model"] = given.model or ("hierarchy" if given.hierarchy else VERIFIED)
    if given.against:
        given.facts["against"] = given.against
        own["against"] = given.resolved(given.against)
    return own | {
        "max_cases": given.max_cases,
        "incoherent": given.allow_incoherent,
        "empty_case": given.allow_empty,
        "features": features,
    }


def _as_filed(found: Counterexample) -> Casebase:
    """Return the cases of a counterexample as a file needs them."""
    if found.synthesised:
        return replace(found.reasoner.casebase, in_force=None)
    cases = found.responsible
    cases = cases.with_vocabulary(found.sides) if found.sides and not cases.within else cases
    return cases if is_users(found.reasoner) else cases.without_courts()


def saved(given: Inputs, found: Counterexample | None) -> Reply:
    """Write the cases of a counterexample, if one was `found` and -o asks for them."""
    if not given.output or found is None:
        return Reply()
    cases = _as_filed(found)
    if cases.within:
        given.notes.append(
            f"{given.output} does not hold each group's learned directions, so it may not show the"
            " failure by itself."
        )
    save(cases, given.output, given.input_files, declared=True)
    law = found.reasoner.casebase.in_force if cases.courts else None
    flags = {
        "model": None
        if given.facts["model"] == VERIFIED and not given.against
        else given.facts["model"],
        "against": given.against,
        "court": law and law.court,
    }
    needed = [option(name, value) for name, value in flags.items() if value]
    needed += ["--cautious"] if given.cautious and file_of(given.model) else []
    if needed:
        given.notes.append(f"To see the failure in {given.output}, add {' '.join(needed)}.")
    return given.written()
