"""The one place where the command line chooses a court's law."""

from bcl.errors import InputError, at
from cbr.casebase import Casebase
from cbr.cli.arguments import Arguments
from cbr.present.answers.standing import law_notes
from cbr.reasoners.courts.standing import law, standing


def chosen_law(
    given: Arguments, filed: Casebase, court: str | None, as_of: str | None, model: str
) -> Casebase:
    """Return the law for a `court` `as_of` a date, among the cases that were `filed`, and add the
    notes that say which it is."""
    with at(str(filed.origin.path)):
        if given.directions == "solve":
            raise InputError(
                "--directions solve seeks directions under which no cases conflict, and courts may"
                " overrule each other. Declare the directions, or let them be learned."
            )
        if given.every_court and court is None:
            found = standing(filed, as_of, model).law(None)
        else:
            found = law(filed, court, as_of, model, given.case_id if given.law_by_id else None)
    assert found.in_force is not None
    given.facts = {"court": found.in_force.court, "as_of": as_of} | given.facts
    if not given.every_court:
        given.notes += [note for note in law_notes(found.in_force) if note not in given.notes]
    return found
