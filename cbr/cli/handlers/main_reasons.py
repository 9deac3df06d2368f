"""The command `predict` with `--main-reasons`."""

from collections.abc import Callable

from bcl.errors import InputError, at
from bcl.space.vocabulary import Situation
from cbr.cli.inputs import Inputs
from cbr.files.write import write_sheet
from cbr.inquiries.main_reasons import Asked, of_many, of_one
from cbr.present.text.blocks import Forewarning
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.present.wording.trained import is_trained
from cbr.reasoners.base import Reasoner
from cbr.reasoners.scorecard.reasoner import Scorecard

_NEXT_AMOUNT = (
    "Each case is only asked to reach the next amount that a past case got, so almost any reason is"
    " enough. Name an amount with --why-not."
)


def _check_scored(reasoner: Reasoner) -> None:
    """Raise `InputError` unless a `reasoner` has one score to find main reasons in."""
    if is_trained(reasoner) or isinstance(reasoner, Scorecard):
        return
    if wording(reasoner).suggests:
        raise InputError("--main-reasons needs one scorecard for all cases. Leave out --within.")
    raise InputError(
        f"--main-reasons ranks features by how far they move a score, and {reasoner.title} has"
        " none. Give --predictor FILE or --model scorecard, or ask cbr explain --kind cxp what"
        " would change the outcome."
    )


def main_reasons(
    given: Inputs, predict_one: Callable[[Inputs, str, Reasoner, Situation], Reply]
) -> Reply:
    """Give the main reasons of the cases that were given, or else of the casebase's own. The
    prediction for a single case is made by `predict_one`."""
    _check_scored(reasoner := given.reasoner)
    asked = Asked(given.main_reasons, given.why_not or None)
    if asked.wanted:
        with at("--why-not"):
            reasoner.vocabulary.outcome(asked.wanted)
    elif reasoner.casebase.has_amounts:
        given.notes.append(Forewarning(_NEXT_AMOUNT))
    if given.has_case and not given.cases:
        ((name, judge, situation),) = given.judged()
        own = of_one(judge, situation, asked, predict_one(given, name, judge, situation))
    else:
        cases = given.new_cases(given.cases) if given.cases else reasoner.given
        own = of_many(reasoner, cases, asked, given.most(0) if given.output else given.most())
    given.notes += [note for note in own.found.notes if note not in given.notes]
    if given.output:
        write_sheet(given.output, own.sheet(), given.input_files)
        own.reply.add(given.written())
    return own.reply
