"""Whether protected columns alone make a difference, in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bcl.space.vocabulary import Situation
from cbr.casebase import Casebase
from cbr.phrases import count, series
from cbr.present.answers.directions import model_name
from cbr.present.text.blocks import Block, Heading, Items, hint
from cbr.present.text.comparing import shared_facts, side_by_side
from cbr.present.text.reply import Reply
from cbr.present.text.words import case_link, cite, columns, outcome, rest
from cbr.present.wording.trained import TrainedWording
from cbr.reasoners.base import Reasoner

if TYPE_CHECKING:
    from cbr.predictors.held import Held


STAND_INS = "That does not show it to be fair: other columns may stand in for a protected one."


@dataclass(frozen=True)
class InTheModel:
    """Whether a change to some columns alone can change a model's answer. If it can, that is shown
    by a `pair` of situations, each with its outcome. `biased` is None if that is left open."""

    biased: bool | None
    pair: Sequence[tuple[Situation, str | None]] = ()

    def to_json(self) -> dict[str, object]:
        """Return it as JSON."""
        pair = [situation.to_json() | {"outcome": x} for situation, x in self.pair]
        return {"biased": self.biased, "pair": pair or None}


@dataclass(frozen=True)
class AmongDecisions:
    """The decisions that differ from the one in a `row` only in some columns.

    The rows that are `opposed` got another outcome, and so many are `agreeing`. So many are `alike`
    even in those columns, and yet got another outcome. `row` is None if no such decision was found.
    """

    row: int | None = None
    opposed: Sequence[int] = ()
    agreeing: int = 0
    alike: int = 0


def _subject(reasoner: Reasoner, of_a_case: bool) -> str:
    return f"{'the outcome' if of_a_case else 'a decision'} in {model_name(reasoner)}"


def _biased(
    reasoner: Reasoner, found: InTheModel, names: Sequence[str], of_a_case: bool
) -> list[Block]:
    """Show two situations that differ only in the columns with these `names`."""
    situations = [situation for situation, _ in found.pair]
    titles = [outcome(reasoner.casebase, x) for _, x in found.pair]
    first = f"A change to {series(names)} alone can change {_subject(reasoner, of_a_case)}:"
    lines = [first, *side_by_side(situations, titles)]
    if not of_a_case and (shared := shared_facts(situations)):
        lines += [Heading("The other facts"), Items(shared)]
    return lines


def in_the_model(
    reasoner: Reasoner, found: InTheModel, names: Sequence[str], of_a_case: bool
) -> list[Block]:
    """Say whether the columns with these `names` alone can change the outcome `of_a_case`, or else
    any decision of the `reasoner`."""
    if found.biased:
        return _biased(reasoner, found, names, of_a_case)
    if found.biased is False:
        return [f"No change to {series(names)} alone can change {_subject(reasoner, of_a_case)}."]
    return [
        f"No change to {series(names)} alone turns one outcome into another in"
        f" {model_name(reasoner)}, but it leaves cases undecided. That is neither bias nor a"
        " clearance."
    ]


def in_a_trained_model(
    held: Held, found: InTheModel, names: Sequence[str], of_a_case: bool, ground: str
) -> Reply:
    """Say the same of a trained model. `ground` is the reason if that is unknown, and otherwise the
    scope of any proof."""
    read, subject = [name for name in names if name in held.vocabulary], _subject(held, of_a_case)
    if found.biased:
        lines = _biased(held, found, read, of_a_case)
    elif found.biased is None:
        lines = [
            f"Unknown whether a change to {series(names)} alone can change {subject}: {ground}."
        ]
    elif read:
        proved = [f"That covers {ground}."] if ground else []
        lines = [*in_the_model(held, found, read, of_a_case), *proved, STAND_INS]
    else:
        lines = [f"The model is not given {series(names, 'or')}.", STAND_INS]
    cut = [TrainedWording(held).cut()] if read else []
    return Reply({"bias": found.to_json()}, lines).add(Reply({}, cut))


def _values(casebase: Casebase, names: Sequence[str], row: int) -> str:
    one = casebase.take([row])
    return ", ".join(f"{name} {one.column(name)[0]}" for name in names)


def among_decisions(
    casebase: Casebase, found: AmongDecisions, names: Sequence[str], of_a_case: bool, id: str | None
) -> list[Block]:
    """Report the real decisions that differ only in the columns with these `names`. The question
    may be `of_a_case`, which may be the past case with this `id`."""
    row, other, same, own = found.row, found.opposed, found.agreeing, found.alike
    changed = series(names)
    if row is None and id is None:
        scope = "No two past cases with these facts" if of_a_case else "No two past cases"
        return [f"{scope} differ only in {changed} and got different outcomes."]
    if row is None:
        where = case_link(str(id)) + f" only in {changed}"
        if not same:
            return ["No past case differs from " + where + "."]
        cases = count(same, "case that differs", "cases that differ")
        return [f"{cases} from " + where + " got its outcome too."]
    lines = [
        cite(casebase, row, True) + f" ({_values(casebase, names, row)}) was decided"
        f" {outcome(casebase, casebase[row].outcome)}, while"
        f" {count(len(other), 'case')} that differ{'s' if len(other) == 1 else ''} only in"
        f" {changed} {'was' if len(other) == 1 else 'were'} decided otherwise:",
        *columns(
            [
                (
                    cite(casebase, r),
                    _values(casebase, names, r),
                    outcome(casebase, casebase[r].outcome),
                )
                for r in other[:5]
            ],
            more=rest(len(other) - 5, "see --json"),
        ),
    ]
    if same or own:
        lines.append(
            f"But {count(same, 'such case')} got the same outcome, and"
            f" {count(own, 'case')} alike even in {changed} got another."
            + hint(" `cbr check --protected` tests whether a group leans.")
        )
    return lines
