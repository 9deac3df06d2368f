"""The command `check`, on a casebase with courts."""

from bcl.errors import InputError, at
from cbr.audits.authorities import rulings
from cbr.audits.court_laws import check_laws
from cbr.audits.grouping import group_columns
from cbr.certificates.questions import Question
from cbr.cli.certifying import certified
from cbr.cli.inputs import Inputs
from cbr.files.write import write_sheet
from cbr.inquiries import audit, courts
from cbr.present.answers.authorities import ruled
from cbr.present.text.reply import Reply
from cbr.reasoners.precedent.reasoner import Precedent


def _added(given: Inputs) -> Reply:
    """Say whether each new decision would follow, overrule, or be per incuriam."""
    for name in ("at_least", "derivation", "certificate"):
        if getattr(given, name):
            raise InputError(f"with courts, --add takes no --{name.replace('_', '-')}.")
    added = given.new_cases(given.add)
    with at(given.add):
        answer = rulings(given.whole.given, added)
    reply = ruled(answer, given.most())
    if given.output:
        write_sheet(given.output, answer.standing.findings(), given.input_files)
        reply.add(given.written())
    return reply


def check_courts(given: Inputs) -> Reply:
    """Give the standing of each case and check the law of each court, or judge new decisions."""
    if given.order_by:
        raise InputError("with courts, the cases' own dates order them. Leave out --order-by.")
    if given.add:
        return _added(given).add(given.directions_used())
    reasoner, chosen = given.reasoner, bool(given.limit or given.everything)
    result = check_laws(reasoner, given.engine)
    reply = courts.check(reasoner, result, given.most(), chosen, not given.json)
    reply.add(audit.left_out(reasoner))
    if group_columns(reasoner.casebase):
        given.notes.append("Groups were not compared. `cbr summary` does that for one court's law.")
    if given.derivation:
        precedent = given.require(Precedent, "--derivation")
        reply.add(audit.derivation(precedent, result, given.derivation == "latex"))
    if given.output:
        write_sheet(given.output, result.standing.findings(), given.input_files)
        reply.add(given.written())
    reply.add(certified(given, result.result, Question("check")))
    return reply.add(given.directions_used())
