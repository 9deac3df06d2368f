"""The option `--certificate`, which several commands have."""

from dataclasses import replace

from bcl.errors import InputError
from cbr.certificates.questions import Question
from cbr.cli.inputs import Inputs
from cbr.inquiries.attempts import attempt
from cbr.present.text.reply import STOPPED, Reply


def certified(given: Inputs, result: bool | None, asked: Question) -> Reply:
    """Write a certificate of the `result` of what was `asked`, if `--certificate` asks for one."""
    if not given.certificate:
        return Reply()
    if given.directions == "solve" or given.add or given.case_id or given.at_least:
        raise InputError(
            "a certificate is about one file as it stands. Leave out --directions solve, --add,"
            " --at-least and --id."
        )

    # The checker would add a twentieth to the start of every small command.
    from cbr.certificates.writing import certify, write_certificate

    if given.file:
        asked = replace(
            asked, model=given.resolved(str(given.facts["model"])), options=given.arguing
        )
    made = (
        None
        if result is None
        else attempt(lambda: certify(asked, given.casebase if given.file else None))
    )
    if made is None:
        return Reply(
            {"certificate": None},
            ["No certificate was written: the answer is unknown, or a limit was reached."],
            STOPPED,
        )
    if made["answer"] != result:
        raise AssertionError("the certificate's answer differs")
    write_certificate(given.certificate, made, given.source() if given.file else None)
    return Reply(
        {"certificate": given.certificate}, [f"Wrote the certificate {given.certificate}."]
    )
