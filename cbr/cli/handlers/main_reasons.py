"""The command `predict` with `--main-reasons`."""

from typing import cast

from bcl.errors import InputError, at
from bcl.space.vocabulary import Situation
from cbr.casebase import Casebase
from cbr.cli.inputs import Inputs
from cbr.files.write import write_sheet
from cbr.gains.ranking import main_reasons
from cbr.inquiries import accounts, predictions
from cbr.present.answers import main_reasons as answers
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.present.wording.trained import is_trained
from cbr.reasoners.base import Reasoner
from cbr.reasoners.scorecard.reasoner import Scorecard


def check_scored(given: Inputs) -> None:
    """Raise `InputError` unless the command's reasoner has one score to find main reasons in."""
    reasoner = given.reasoner
    if is_trained(reasoner) or isinstance(reasoner, Scorecard):
        return
    if wording(reasoner).suggests:
        raise InputError("--main-reasons needs one scorecard for all cases. Leave out --within.")
    raise InputError(
        f"--main-reasons ranks features by how far they move a score, and {reasoner.title} has"
        " none. Give --predictor FILE or --model scorecard, or ask cbr explain --kind cxp what"
        " would change the outcome."
    )


def _add_reasons(given: Inputs, judge: Reasoner, cases: Casebase, reply: Reply, one: bool) -> Reply:
    """Add the main reasons of the `cases` to a `reply` with their predictions by a `judge`. Unless
    there is just `one`, they take the place of its text."""
    wanted = given.why_not or None
    with at("--why-not" if wanted else "--main-reasons"):
        found = main_reasons(judge, cases, given.main_reasons, wanted)
    given.notes += [note for note in found.notes if note not in given.notes]
    entries = cast("list[dict[str, object]]", reply.data["predictions"])
    for entry, case in zip(entries, found, strict=True):
        entry |= {key: value for key, value in case.to_json().items() if key not in entry}
    reply.data["gain_unit"] = found.unit
    scores = [cast("float | None", entry.get("score")) for entry in entries]
    words, casebase = wording(judge), judge.casebase
    if one:
        reply.add(answers.single(casebase, found))
    else:
        cut, limit = judge.cut if is_trained(judge) else None, given.most()
        shown = scores if is_trained(judge) else [None] * len(scores)
        limit = 0 if given.output and not (given.limit or given.everything) else limit
        reply.blocks = answers.batch(casebase, words.name(), found, shown, cut, limit).blocks
        reply.blocks += words.score_meaning() if limit != 0 else []
        reply.blocks += accounts.record(words).blocks
    if given.output:
        write_sheet(given.output, answers.sheet(casebase, found, scores), given.input_files)
        reply.add(given.written())
    return reply


def of_many(given: Inputs) -> Reply:
    """Predict the cases of --cases, or else the casebase's own, and give their main reasons."""
    reasoner = given.reasoner
    cases = given.new_cases(given.cases) if given.cases else reasoner.given
    reply = predictions.batch(reasoner, reasoner.predict_all(cases))
    return _add_reasons(given, reasoner, cases, reply, False)


def of_one(given: Inputs, judge: Reasoner, situation: Situation, reply: Reply) -> Reply:
    """Add the main reasons of one `situation` to the `reply` with its prediction by a `judge`."""
    if is_trained(judge):
        judge, situation = judge.base, judge.in_base(situation)
    cases = judge.casebase.new_cases([situation.to_json()])
    return _add_reasons(given, judge, cases, reply, True)
