"""The command `compare`."""

from cbr.cli.inputs import Inputs
from cbr.inquiries import comparison
from cbr.present.answers.directions import model_name
from cbr.present.text.reply import Reply


def compare(given: Inputs) -> Reply:
    """Find where two reasoners, or two versions of a casebase, differ."""

    first, second = given.pair()
    given.facts["against"] = second.model
    names = (
        model_name(r) + (f" on {path}" if given.file2 else "")
        for r, path in ((first, given.file), (second, given.file2))
    )
    return comparison.compared(
        first, second, (next(names), next(names)), given.most(), given.most(5)
    )
