"""The main reasons for the answers of a trained model or a scorecard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from bcl.space.vocabulary import Situation
from cbr.casebase import Casebase
from cbr.gains.ranking import main_reasons
from cbr.inquiries import accounts, predictions
from cbr.present.answers import main_reasons as answers
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.present.wording.trained import is_trained
from cbr.reasoners.base import Reasoner


@dataclass(frozen=True)
class Asked:
    """A request for up to `most` main reasons for not getting the `wanted` outcome, which by
    default is the next one."""

    most: int
    wanted: str | None


class Reasoned:
    """The main reasons that were `asked` of a `judge` for some `cases`. They are added to the JSON
    of a `reply`, which has the predictions for those cases."""

    def __init__(self, judge: Reasoner, cases: Casebase, asked: Asked, reply: Reply) -> None:
        self.judge, self.reply = judge, reply
        self.found = main_reasons(judge, cases, asked.most, asked.wanted)
        entries = cast("list[dict[str, object]]", reply.data["predictions"])
        for entry, case in zip(entries, self.found, strict=True):
            entry |= {key: value for key, value in case.to_json().items() if key not in entry}
        reply.data["gain_unit"] = self.found.unit
        self.scores = [cast("float | None", entry.get("score")) for entry in entries]

    def sheet(self) -> Mapping[str, Sequence[object]]:
        """Return the columns of a sheet with a row for each case."""
        return answers.sheet(self.judge.casebase, self.found, self.scores)


def of_many(judge: Reasoner, cases: Casebase, asked: Asked, limit: int | None) -> Reasoned:
    """Predict many `cases` and find their main reasons, of which up to `limit` are worded."""
    own = Reasoned(judge, cases, asked, predictions.batch(judge, judge.predict_all(cases)))
    words, cut = wording(judge), judge.cut if is_trained(judge) else None
    scores = own.scores if is_trained(judge) else [None] * len(own.scores)
    own.reply.blocks = answers.batch(judge.casebase, words.name(), own.found, scores, cut, limit)
    own.reply.blocks += words.score_meaning() if limit != 0 else []
    own.reply.blocks += accounts.record(words).blocks
    return own


def of_one(judge: Reasoner, situation: Situation, asked: Asked, reply: Reply) -> Reasoned:
    """Add the main reasons of one `situation` to the `reply` with its prediction by a `judge`."""
    if is_trained(judge):
        judge, situation = judge.base, judge.in_base(situation)
    own = Reasoned(judge, judge.casebase.new_cases([situation.to_json()]), asked, reply)
    reply.add(answers.single(judge.casebase, own.found))
    return own
