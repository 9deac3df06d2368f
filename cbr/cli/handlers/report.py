"""The command `report`."""

from copy import copy
from pathlib import Path

from bcl.errors import InputError, at
from cbr.cli.inputs import Inputs
from cbr.inquiries.report import Report
from cbr.inquiries.report_cases import Asked
from cbr.present.text.reply import Reply
from cbr.present.wording.trained import is_trained


def _for_both(given: Inputs) -> list[Asked]:
    """Read the new cases as the trained model does or, if they give only the merits, as the
    reasoner does."""
    model = copy(given)
    model.whole = model.reasoner = given.held
    try:
        return [
            Asked.of_whole(name, given.reasoner, view.in_base(case))
            for name, view, case in model.judged()
            if is_trained(view)
        ]
    except InputError as refusal:
        try:
            return [Asked(*case) for case in given.judged()]
        except InputError:
            raise refusal from None


def report(given: Inputs) -> Reply:
    """Write the whole audit as one HTML page."""

    target = Path(given.output)
    if target.suffix.lower() not in (".html", ".htm") and (target.is_file() or not target.exists()):
        raise InputError(f"{given.output}: the report is a web page. End its name in .html.")
    given.beside, given.law_by_id = True, False
    judged, reasoner = given.judged() if given.has_case else (), given.reasoner
    if given.case_id is not None and reasoner.casebase.in_force:  # it has a law of its own
        with at(f"{given.file}: --id"):
            asked = [Asked.of_id(reasoner, given.case_id)]
    elif given.predictor and given.has_case and given.case_id is None:
        asked = _for_both(given)
    else:
        asked = [Asked(*case, own=given.case_id is not None) for case in judged]
    with at(given.file):
        audit = Report(reasoner, given.budget, given.order_by or None)
    return given.write(audit.page(asked, given.held if given.predictor else None))
