"""The option `--certificate`, which several commands have."""

from cbr.certificates.questions import Kind

def certified(given: Inputs, result: bool | None, kind: Kind, **question: Any) -> Reply:
    """Write a certificate of the `result`, if `--certificate` asks for one."""
    if not given.certificate:
        return Reply()
    if given.directions == "solve" or given.add or given.case_id or given.at_least:
        raise InputError(
            "a certificate is about one file as it stands. Leave out --directions solve, --add,"
            " --at-least and --id."
        )

    asked = Question(
        kind,
        **({"model": given.facts["model"], "options": given.arguing} if given.file else {})
        | question,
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


