"""Commands that ask whether a casebase is consistent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cbr.cli import options as o
from cbr.reasoners.registry import able

if TYPE_CHECKING:
    from cbr.cli.inputs import Inputs
    from cbr.present.text.reply import Reply


def _cautions(given: Inputs) -> Reply:
    from cbr.present.answers.verdict import cautions

    reply, notes = cautions(given.reasoner)
    given.notes += notes
    return reply


@o.command(
    o.file,
    o.engine,
    o.option("--add", "May the precedents in this file be added?", type=o.PATH, metavar="FILE"),
    o.option(
        "--order-by", "Judge each decision by earlier ones, such as by year.", metavar="COLUMN"
    ),
    o.choice("--derivation", "text latex", "Derive the contradiction from the axioms."),
    o.output("Write a row of findings for each case (.csv, .tsv or .xlsx)."),
    o.certificate,
    o.limits,
    o.reasoning,
    example="check examples/loans.csv --schema examples/loans.schema.yaml",
    unknown={"consistent": None, "cases": None, "cases_in_conflict": None, "conflicts": []},
)
def check(given: Inputs) -> Reply:
    """Is the casebase consistent (for AA-CBR: coherent)?"""
    from bcl.errors import InputError, at
    from cbr.present.answers import consistency

    reasoner = given.reasoner
    if given.add:
        from cbr.audits.gate import permits
        from cbr.present.answers import gate

        if given.at_least:
            raise InputError("--add judges whole grades. Leave out --at-least.")
        precedent, added = given.able("precedents", "--add"), given.new_cases(given.add)
        with at(given.add):
            update = permits(precedent, added, given.engine)
        reply = gate.update(reasoner, update, given.most())
        assert update.combined is not None and update.consistency is not None
        reasoner, result = update.combined, update.consistency
    else:
        result = reasoner.check(given.engine)
        reply = consistency.check(
            reasoner,
            result,
            given.most(),
            bool(given.limit or given.everything),
            not given.json,
            given.order_by or None,
        ).add(_cautions(given))
    if given.derivation:
        precedent = given.able("precedents", "--derivation", reasoner)
        reply.add(consistency.derivation(precedent, result, given.derivation == "latex"))
    if given.order_by:
        from cbr.audits.history import history
        from cbr.present.answers.groups import trends

        with at(given.file):
            statuses = history(reasoner, given.order_by)
            reply.add(trends(given.reasoner, given.order_by))
        reply.add(consistency.history(reasoner.casebase, statuses, given.order_by))
    if given.output:
        from cbr.audits.findings import audit
        from cbr.files.write import write_sheet

        write_sheet(given.output, audit(reasoner, given.order_by or None), given.input_files)
        reply.add(given.written())
    return reply.add(given.certify(result.result, "check")).add(given.directions_used())


@o.command(
    o.file,
    o.flag("--relabel", "Change outcomes instead of removing cases (result model)."),
    o.flag("--steps", "With --relabel: the fewest grade steps, not the fewest cases."),
    o.option("--weights", "The column with each case's weight.", metavar="COLUMN"),
    o.names("--keep", "The ids of cases that must stay."),
    o.output("Write the repaired casebase."),
    o.limits,
    o.reasoning,
    example="repair examples/loans.csv --schema examples/loans.schema.yaml -o repaired.csv",
    unknown={"removed": None},
)
def repair(given: Inputs) -> Reply:
    """Which fewest cases must go?"""
    from bcl.errors import InputError, at
    from cbr.audits.repair import repair
    from cbr.files.load import DOCUMENTS
    from cbr.files.save import save
    from cbr.present.answers.repair import repaired

    precedent = given.able("repair", "a repair")
    with at(given.file):
        fix = repair(precedent, given.relabel, given.weights or None, given.keep, given.steps)
    reply = repaired(precedent, fix, given.most())
    if given.output:
        if given.at_least and given.relabel:
            raise InputError("grades that --at-least merged cannot be relabelled in the file.")
        save(fix.casebase, given.output, given.input_files)
        reply.add(given.written())
        if precedent.casebase.origin.table and given.output.lower().endswith(DOCUMENTS):
            given.notes.append(
                "Columns that are no features are not in it. Write a table to keep them."
            )
        if precedent.learned or precedent.casebase.solved:
            given.notes.append(
                f"{given.output} is consistent under the directions above. Directions learned from"
                " it afresh can differ, so fix them with `cbr init` and --schema."
            )
    return reply.add(given.directions_used())


@o.command(
    o.file,
    o.limits,
    o.reasoning,
    example="summary examples/trade-secrets.yaml",
    unknown={"cases": None},
)
def summary(given: Inputs) -> Reply:
    """What is in the casebase?"""
    from cbr.present.answers.summary import summary

    return summary(given.reasoner, given.most(5)).add(_cautions(given)).add(given.directions_used())


@o.command(
    o.file,
    o.output("Write the schema here."),
    o.choice("--directions", "learn solve", "For undeclared sides: correlation, or SAT."),
    o.reading,
    example="init examples/loans.csv -o my.schema.yaml",
)
def init(given: Inputs) -> Reply:
    """Write a table's schema, with learned directions, to edit."""
    from pathlib import Path

    from bcl.errors import InputError
    from cbr.files.schema_template import schema_text

    if given.output and Path(given.output).is_file():
        raise InputError(
            f"{given.output}: it exists, and may hold your edits. Remove it or choose another name."
        )
    solved = given.directions == "solve"
    casebase = given.fitted(given.casebase, able("sides")[0]).casebase if solved else given.casebase
    return given.write(schema_text(casebase))
