"""The commands `check`, `repair`, `summary` and `init`."""

from pathlib import Path

from bcl.errors import InputError, at
from cbr.audits.gate import permits
from cbr.audits.repair import repair as smallest_repair
from cbr.certificates.questions import Question
from cbr.cli.certifying import certified
from cbr.cli.inputs import Inputs
from cbr.files.load import DOCUMENTS
from cbr.files.save import save
from cbr.files.write import write_sheet
from cbr.inquiries import audit, gate
from cbr.inquiries.schema_template import schema_text
from cbr.present.text.reply import STOPPED, Reply
from cbr.reasoners.base import Reasoner
from cbr.reasoners.precedent.reasoner import Precedent


def _cautions(given: Inputs) -> Reply:

    reply, notes = audit.cautions(given.reasoner.audited)
    given.notes += notes
    return reply


def _write_findings(given: Inputs, reasoner: Reasoner) -> Reply:
    """Write the sheet with a row for each case, even if the search for a repair is stopped."""
    from cbr.audits.findings import findings  # whose regressions would slow every start

    fix = audit.repair_in_time(reasoner, given.search_seconds)
    write_sheet(given.output, findings(reasoner, given.order_by or None, fix), given.input_files)
    if fix is not None:
        return given.written()
    given.notes.append(
        "The sheet's two columns on the smallest repair are unknown, since its search reached the"
        " time limit. A longer --timeout may fill them."
    )
    return given.written().add(Reply(status=STOPPED))


def check(given: Inputs) -> Reply:
    """Check whether the casebase is consistent, or whether new decisions may be added to it."""

    given.every_court = True
    if given.casebase.in_force:
        # What courts need would slow the start of every small command.
        from cbr.cli.handlers.courts import check_courts

        return check_courts(given)
    reasoner = given.reasoner.audited
    if given.add:
        if given.at_least:
            raise InputError("--add judges whole grades. Leave out --at-least.")
        precedent, added = given.require(Precedent, "--add", reasoner), given.new_cases(given.add)
        with at(given.add):
            update = permits(precedent, added, given.engine)
        reply = gate.judged(precedent, update, given.most())
        assert update.combined is not None and update.consistency is not None
        reasoner, result = update.combined, update.consistency
    else:
        result = reasoner.check(given.engine)
        reply = audit.check(
            reasoner,
            result,
            given.most(),
            bool(given.limit or given.everything),
            not given.json,
            given.order_by or None,
        ).add(_cautions(given))
    reply.blocks[1:1] = audit.caveat(given.reasoner).blocks
    if given.derivation:
        precedent = given.require(Precedent, "--derivation", reasoner)
        reply.add(audit.derivation(precedent, result, given.derivation == "latex"))
    if given.order_by:
        from cbr.inquiries import groups  # whose regressions would slow every start

        with at(given.file):
            earlier = audit.history(reasoner, given.order_by)
            reply.add(groups.trends(given.reasoner.audited, given.order_by)[0]).add(earlier)
    if given.output:
        reply.add(_write_findings(given, reasoner))
    return reply.add(certified(given, result.result, Question("check"))).add(
        given.directions_used()
    )


def repair(given: Inputs) -> Reply:
    """Find the fewest cases to remove or relabel so that no conflict is left."""

    reasoner = given.reasoner.audited
    with at(given.file), audit.searching_for_repair(reasoner, given.search_seconds):
        fix = smallest_repair(
            reasoner, given.relabel, given.weights or None, given.keep, given.steps
        )
    reply = audit.repaired(reasoner, fix, given.most()).add(audit.caveat(given.reasoner))
    if given.output:
        if given.at_least and given.relabel:
            raise InputError("grades that --at-least merged cannot be relabelled in the file.")
        save(fix.casebase, given.output, given.input_files)
        reply.add(given.written())
        if reasoner.casebase.in_force:
            given.notes.append(f"{given.output} holds only the cases of that law.")
        if reasoner.casebase.origin.table and given.output.lower().endswith(DOCUMENTS):
            given.notes.append(
                "Columns that are no features are not in it. Write a table to keep them."
            )
        if reasoner.learned or reasoner.casebase.solved:
            given.notes.append(
                f"{given.output} is consistent under the directions above. Directions learned from"
                " it afresh can differ, so fix them with `cbr init` and --schema."
            )
    return reply.add(given.directions_used())


def summary(given: Inputs) -> Reply:
    """Summarise what is in the casebase."""

    reply = audit.summary(given.reasoner, given.most(5), given.search_seconds)
    return reply.add(_cautions(given)).add(given.directions_used())


def init(given: Inputs) -> Reply:
    """Write a table's schema, with learned directions, to edit."""

    if given.output and Path(given.output).is_file():
        raise InputError(
            f"{given.output}: it exists, and may hold your edits. Remove it or choose another name."
        )
    solved = given.directions == "solve"
    casebase = given.fitted(given.casebase, "reason").casebase if solved else given.filed
    return given.write(schema_text(casebase))
