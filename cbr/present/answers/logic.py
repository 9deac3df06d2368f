"""Answers to questions in BCL, in words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from bcl.classifiers.classifier import Holds
from bcl.space.vocabulary import Situation
from cbr.present.text.blocks import Block, Verbatim
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import columns, label

if TYPE_CHECKING:
    from bcl.deciding.problem import Answer


def decided(answer: Answer, validity: bool, models: str, vocabulary: str) -> Reply:
    """Say whether a formula is valid, or satisfiable."""
    word = "valid" if validity else "satisfiable"
    if answer.result is None:
        lines: list[Block] = [f"Unknown whether it is {word} {models}: {answer.stopped}."]
    else:
        lines = [f"{word.capitalize() if answer.result else f'Not {word}'} {models}."]
    lines += [vocabulary] if vocabulary else []
    if answer.model is not None:
        truth = (
            "A countermodel; the formula is false" if validity else "A model; the formula is true"
        )
        lines += ["", f"{truth} at →:", Verbatim(str(answer.model))]
    data = {"result": answer.result, "model": answer.model and answer.model.to_json()}
    return Reply(data, lines, status_of(answer.result))


def holds(
    answer: Holds,
    outcomes: Mapping[Situation, str | None],
    case: Situation | None,
    model: str,
    constrained: bool = False,
) -> Reply:
    """Say whether a formula holds at a `case`, or at every state of a `model`, which may be
    `constrained`. `outcomes` has the outcome of each state that the `answer` names."""
    where = "at every state" if case is None else f"at {case}"
    if case is None and constrained:
        where += " that meets the constraints"
    if answer.result is None:
        lines: list[Block] = [f"Unknown whether it holds {where}, in {model}: {answer.stopped}."]
    else:
        lines = [f"{'Holds' if answer.result else 'Does not hold'} {where}, in {model}."]
    witness, because = (
        [s.to_json() | {"outcome": outcomes[s]} for s in states if s is not None]
        for states in ([answer.witness], answer.because)
    )
    if answer.witness is not None and case is None:
        outcome = label(outcomes[answer.witness])
        lines.append(f"It fails at {answer.witness}, where the outcome is {outcome}.")
    rows = [(repr(state), label(outcomes[state])) for state in answer.because]
    lines += ["The states that show it:", *columns(rows[:20])] if rows else []
    data = {"result": answer.result, "witness": witness[0] if witness else None, "because": because}
    return Reply(data, lines, status_of(answer.result))
