"""The command `review`."""

from bcl.errors import at
from cbr.cli.inputs import Inputs
from cbr.files.write import write_sheet
from cbr.inquiries import audit
from cbr.inquiries.review import reviewed
from cbr.present.answers import review as answers
from cbr.present.text.reply import Reply


def review(given: Inputs) -> Reply:
    """List the past decisions to look at first, most surprising first."""

    given.model = given.model or "scorecard"
    reasoner = given.reasoner
    with at(given.file):
        found = reviewed(reasoner, given.most())
    cautions, notes = audit.cautions(reasoner.audited)
    given.notes += notes
    reply = answers.review(*found).add(cautions).add(audit.left_out(reasoner))
    if given.output:
        write_sheet(given.output, answers.sheet(*found), given.input_files)
        reply.add(given.written())
    return reply
