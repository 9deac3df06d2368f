"""The command `compare`."""

from bcl.errors import InputError
from cbr.cli.all_casebases import bounds, saved, stopping_early
from cbr.cli.code import file_of
from cbr.cli.inputs import Inputs
from cbr.inquiries import comparison, verification
from cbr.present.answers.directions import model_name
from cbr.present.answers.standing import law_name
from cbr.present.text.reply import Reply
from cbr.reasoners.base import Reasoner
from cbr.verification.synthesis import compare_all


def _under(reasoner: Reasoner) -> str:
    law = reasoner.casebase.in_force
    return "" if law is None else f" under {law_name(law)}"


def compare(given: Inputs) -> Reply:
    """Find where two reasoners, or two versions of a casebase, differ."""

    if (space := bounds(given)) is not None:
        if not given.against:
            raise InputError("say what to compare it with: --against MODEL.")
        with stopping_early():
            found = compare_all(model=given.resolved(str(given.facts["model"])), **space)
        return verification.of_two(found).add(saved(given, found.counterexample))
    if given.output:
        raise InputError("-o goes with --features N.")
    first, second = given.pair()
    given.facts["against"] = given.against if file_of(given.against) else second.model
    laws = (side.casebase.in_force for side in (first, second))
    if len({law.standing.rule for law in laws if law}) > 1:
        given.notes.append("Each model's own conflicts decide standing, so the laws may differ.")
    names = (
        model_name(r) + (f" on {path}" if given.file2 else "") + _under(r)
        for r, path in ((first, given.file), (second, given.file2))
    )
    return comparison.compared(
        first, second, (next(names), next(names)), given.most(), given.most(5), given.search_seconds
    )
